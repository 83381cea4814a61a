// SimulatedCluster: a pNFS metadata server and its data servers, for one client and one file. It is
// as strict as the RFCs allow, and shares no logic with the library's own server.
#ifndef TESTS_CLIENT_SIMULATED_CLUSTER_H_
#define TESTS_CLIENT_SIMULATED_CLUSTER_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/testing/entropy.h"
#include "tests/client/simulated_server.h"
#include "tests/client/striped_storage.h"

namespace nfsxdr::testing {

struct ClusterHabits {
  Layouttype4 type = Layouttype4::kFiles;
  uint32_t width = 2;
  uint32_t unit = 2048;
  uint32_t segment = 0;  // the most that one LAYOUTGET grants; 0 is all
  // For files layouts.
  bool dense = false;
  bool commits_through_metadata = false;
  // For flexible files. Each bit of `nfs3` stands for one data server.
  uint32_t mirrors = 1;
  uint32_t nfs3 = 0;
  bool no_layoutcommit = false;
  bool no_read_io = false;

  ServerHabits::ReadPlus read_plus = ServerHabits::ReadPlus::kWithHoles;  // of data servers
  bool seek = false;
  bool deallocate = true;
  // Whether it answers DELAY and TRYLATER, and reads and writes less than was asked, now and then.
  bool moody = false;
  bool delegates = false;  // although the client wants none
};

// What clusters have been through.
struct ClusterTally {
  uint64_t layouts = 0;
  uint64_t recalls_answered = 0;  // with a return
  uint64_t recalls_crossed = 0;   // by a LAYOUTGET
  uint64_t replays = 0;           // of callbacks
  uint64_t binds = 0;
  uint64_t revocations = 0;
  uint64_t errors_reported = 0;
  uint64_t delegations_returned = 0;
  uint64_t late_writes_fenced = 0;
  // Bytes of data that were read or written.
  uint64_t through_metadata = 0;
  uint64_t through_data_servers = 0;
};

class SimulatedCluster {
 public:
  using Time = std::chrono::steady_clock::time_point;
  static constexpr std::chrono::seconds kLease{90};
  // Data server N, from 1 on, has port N.
  static constexpr size_t kMetadata = 0;

  SimulatedCluster(Entropy& entropy, const ClusterHabits& habits, ClusterTally& tally);

  size_t servers() const { return nodes_.size(); }
  // Takes a call or a callback's reply, and gives the record to send back, if any. A call is late
  // if its connection has ended.
  std::string Serve(size_t server, const Bytes& message, uint64_t connection, bool is_late);
  // The next callback for this connection, if any.
  std::string TakeCallback(uint64_t connection);
  void Disconnected(uint64_t connection);
  // Revokes a layout whose recall is a lease old.
  void Tick();
  Time wake_time() const { return recalled_at_ ? *recalled_at_ + kLease : Time::max(); }

  // Once the layout is back, the data moves.
  void Recall(LayoutrecallType4 scope = LayoutrecallType4::kFile);
  void ReplayCallback();
  void Restart(size_t server);
  void ExpireLease();
  void Revoke();

  bool holds_state() const { return layout_.has_value() || !delegations_.empty(); }

  StripedStorage storage;
  Time now{std::chrono::hours(1)};
  std::string fault;  // the first thing that the client did wrong
  // If set, a recall that gets no answer is no fault of the client's.
  bool loses_callbacks = false;
  // If set, a data server takes a layout that has ended.
  bool fences = true;
  uint32_t status_flags = 0;  // for the metadata server's SEQUENCE, besides its own
  uint64_t sessions_made = 0;

 private:
  struct Slot {
    Sequenceid4 sequenceid = 0;
    std::string reply;
  };
  struct Node {
    uint64_t client = 0;  // zero if it knows none
    bool is_confirmed = false;
    uint64_t verifier = 0;
    std::map<Sessionid4, std::vector<Slot>> sessions;
  };
  struct Call {
    size_t server;
    uint64_t connection;
    bool is_late;
    AuthsysParms user{};
    NfsFh4 current{};
    Slot* slot = nullptr;
  };
  struct Layout {
    Stateid4 stateid;
    bool is_writable = false;
    bool has_errors = false;
  };
  struct Callback {
    NfsCbArgop4 operation;
    std::string record{};
    bool is_sent = false;
  };

  void Fault(const std::string& what);
  bool Sometimes() { return habits_.moody && entropy_.OneIn(12); }
  size_t Shortened(size_t count);
  Stateid4 NewStateid();
  Verifier4 VerifierOf(size_t server) const;

  void AnswerCompound(Call& call, Decoder& in, Encoder& out);
  bool AnswerSession(Call& call, const NfsArgop4& op, CompoundServer& compound);
  void AnswerSequence(Call& call, const Sequence4Args& args, CompoundServer& compound);
  bool AnswerIo(Call& call, const NfsArgop4& op, CompoundServer& compound);
  void AnswerReadPlus(const Call& call, const ReadPlus4Args& args, CompoundServer& compound);
  Nfsstat4 AnswerMetadata(Call& call, const NfsArgop4& op, Encoder& out);
  void AnswerNfs3(Call& call, uint32_t procedure, Decoder& in, Encoder& out);

  Nfsstat4 Admit(const Call& call, const Stateid4* stateid, bool writes);
  std::string View(size_t server) const;
  Read4Resok Read(size_t server, uint64_t offset, uint32_t count);
  Write4Resok Write(size_t server, uint64_t offset, const Bytes& data, StableHow4 how);
  void Commit(size_t server);

  Nfsstat4 CheckLayout(const Stateid4& stateid) const;
  Nfsstat4 GetLayout(const Layoutget4Args& args, Encoder& out);
  Nfsstat4 DescribeDevice(const Getdeviceinfo4Args& args, Encoder& out) const;
  Nfsstat4 ReturnLayout(const Layoutreturn4Args& args, Encoder& out);
  void EndLayout();
  void TakeCallbackReply(const Bytes& message);

  Entropy& entropy_;
  const ClusterHabits habits_;
  ClusterTally& tally_;
  std::vector<Node> nodes_;
  StripedStorage::Disk metadata_cache_;
  uint64_t last_number_ = 0;
  std::string bytes_read_;

  std::set<std::array<std::byte, 12>> opens_;
  std::set<std::array<std::byte, 12>> delegations_;
  std::optional<Layout> layout_;
  std::optional<Stateid4> revoked_;
  // Part of each data file's handle, so that a layout which has ended is fenced.
  uint64_t generation_ = 1;
  std::set<uint64_t> returned_generations_;
  std::optional<Time> recalled_at_;
  bool awaits_bulk_return_ = false;

  Sessionid4 back_session_{};
  uint64_t back_connection_ = 0;
  Sequenceid4 back_sequenceid_ = 0;
  std::deque<Callback> callbacks_;  // the first is on its slot
  std::string last_callback_;
  std::string last_callback_reply_;
  bool replays_ = false;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_SIMULATED_CLUSTER_H_
