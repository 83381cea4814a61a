// RecordedClients: two clients of one server, whose traffic is held to the rules as it passes.

#ifndef NFSXDR_CHECK_LIVE_RECORDED_CLIENTS_H_
#define NFSXDR_CHECK_LIVE_RECORDED_CLIENTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/check/compound.h"
#include "nfsxdr/check/findings.h"
#include "nfsxdr/check/recording.h"
#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/remote/remote_client.h"

namespace nfsxdr::check {

// A COMPOUND and its reply, whose results answer its operations. It owns what it refers to.
struct Reply {
  bool ok() const { return compound.status == Nfsstat4::kOk; }
  Nfsstat4 status() const { return compound.status; }
  // The result of the operation that was given at that index, if that has run.
  const OpResult& result(size_t index) const { return compound.results[index + 1]; }
  const OpResult& last() const { return compound.results.back(); }
  // The operation that last() answers.
  NfsOpnum4 last_opcode() const { return compound.operations[compound.results.size() - 1].argop(); }
  // Those of a GETATTR that succeeded. None if they are malformed.
  Attributes attributes(size_t index) const;

  capture::Message call;
  capture::Message message;
  Compound compound;
};

class RecordedClients final : private capture::TrafficSink {
 public:
  static constexpr int kCount = 2;

  // Borrows `findings`.
  explicit RecordedClients(Findings& findings);

  ClientError Connect(const std::string& url, RemoteOptions options);
  RemoteClient& client(int index) { return *lines_[index].client; }

  // Runs SEQUENCE and `operations`. A reply that cannot be gone by is kBadReply.
  ClientOr<Reply> Ask(int index, const std::vector<NfsArgop4>& operations);
  // Whether a session has been lost, and with it the opens and perhaps the unstable writes.
  bool has_lost_session() const;
  // Records all that has been seen so far.
  void Settle();

 private:
  struct Line {
    std::string calls;
    std::string replies;
    std::optional<RemoteClient> client;  // It adds to the two above until it is gone.
  };

  // Unless `to_the_end`, a record that is not yet whole waits for its rest.
  void Judge(int index, bool to_the_end);
  void OnExchange(const capture::Exchange& exchange) override;
  void OnGap(const capture::Gap& gap) override { check_.OnGap(gap); }

  RecordingCheck check_;
  std::vector<capture::Exchange> answered_;  // during the present Ask()
  bool is_flooded_ = false;                  // A server may put a call off, or call back, for ever.
  std::array<Line, kCount> lines_;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_LIVE_RECORDED_CLIENTS_H_
