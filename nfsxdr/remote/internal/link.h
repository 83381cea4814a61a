// RemoteLink: drives a ClientSession over TCP, and connects again when the connection ends.
#ifndef NFSXDR_REMOTE_INTERNAL_LINK_H_
#define NFSXDR_REMOTE_INTERNAL_LINK_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "nfsxdr/remote/internal/socket.h"
#include "nfsxdr/remote/internal/url.h"
#include "nfsxdr/remote/remote_client.h"

namespace nfsxdr::internal {

// All that a RemoteClient and its files share.
class RemoteLink {
 public:
  RemoteLink(NfsUrl server, const RemoteOptions& options);
  ~RemoteLink();

  // Blocks until `done()`, which a failure of the session must also make true.
  template <class Done>
  void DriveUntil(Done done) {
    for (Begin(); Send(), !done();) Wait();
  }
  ClientError Finish(const ClientFile& file) {
    DriveUntil([&] { return !file.busy(); });
    return Explain(file.error());
  }
  // Adds to a refusal that the connection's port may be its cause, if so.
  ClientError Explain(ClientError error) const;
  // Sends what can be sent at once.
  void Send();

  // As RemoteClient::Exchange().
  ClientOr<Bytes> Exchange(ClientCall::Effect effect, const RemoteClient::Encode& encode);

  bool interrupted() const { return options_.interrupted && options_.interrupted(); }
  static ClientError Interruption() { return {ClientError::Kind::kCancelled, "interrupted"}; }
  // False after the link has given up, so that cleaning up does not wait all over again.
  bool connected() const { return socket_.is_open() && !session.broken(); }

  const NfsUrl url;
  ClientSession session;
  SparseReader reader;
  SparseWriter writer;
  ReadStats read_stats;  // of the latest read or seek

 private:
  void Begin();
  void Wait();
  bool Receive();
  void Connect(ClientTime now);
  void Lose(ClientError why);
  void GiveUp(const ClientError& why);

  RemoteOptions options_;
  ClientSocket socket_;
  bool has_output_ = false;
  ClientTime active_at_{};  // when a byte last went or came
  // Since the connection ended, with no reply after that.
  std::optional<ClientTime> lost_at_;
  uint64_t replies_when_lost_ = 0;
  ClientError why_lost_;
  ClientTime next_try_{};
  std::vector<std::byte> reply_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_REMOTE_INTERNAL_LINK_H_
