// A server of a few fixed files on the session layer, and a client that sends it what it is told.
#ifndef TESTS_SESSION_TEST_SERVER_H_
#define TESTS_SESSION_TEST_SERVER_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/nfs4/server_call.h"
#include "nfsxdr/session/session_request.h"

namespace nfsxdr {

void PrintTo(Nfsstat4 status, std::ostream* out);

namespace testing {

using Op = NfsArgop4;
using enum Nfsstat4;

// A file's handle is its name: "root", "dir", "link", "fifo", or a letter for a regular file.
// "sizeless" forgets its size, "dated" has a time_metadata and "touched" a time_modify. "twin" is a
// second link to "linked", "A" another spelling of "a", and "sparse" a hole of kSparseSize.
struct World {
  static constexpr uint64_t kSparseSize = 100 << 20;

  explicit World(SessionServerOptions options = {});

  std::vector<std::string> reports;
  SessionServer sessions;
  std::chrono::steady_clock::time_point now{std::chrono::hours(1)};
  std::atomic<int> writes = 0;
  std::atomic<int> opens_begun = 0;
  std::atomic<int> opens_finished = 0;
  std::optional<Nfsstat4> finish_open = kOk;  // without one, the default FinishOpen() runs
  bool accepts_foreign = false;
  // Whether new peers get a server of only READ_PLUS and GETXATTR, which overrides what it must.
  bool read_only = false;
  // How often CREATE, LINK, REMOVE, RENAME or SETXATTR ran.
  int name_changes = 0;
  bool create_sets_current = true;
  // What WRITE answers with.
  Verifier4 verifier{};
  // If there are any, READ_PLUS of "sparse" answers with these.
  std::vector<ReadPlusContent> contents;
  // Every open keeps it.
  std::shared_ptr<void> object = std::make_shared<int>();
  // If set, LINK shows it the request.
  std::function<void(SessionRequest&)> inspect;
};

class TestCall;
class ReadOnlyCall;

class Peer {
 public:
  static constexpr ChannelAttrs4 kChannel = {.maxrequestsize = 4096,
                                             .maxresponsesize = 4096,
                                             .maxresponsesize_cached = 512,
                                             .maxoperations = 8,
                                             .maxrequests = 4};

  explicit Peer(World& world, std::string owner = "client");
  ~Peer();

  // Each gives the COMPOUND's status, or kDelay if it paused, as COMMIT does.
  Nfsstat4 Send(std::initializer_list<Op> operations);
  // After the next SEQUENCE of slot 0.
  Nfsstat4 Do(std::initializer_list<Op> operations);
  // After that and a PUTFH.
  Nfsstat4 On(const char* file, const Op& operation);
  // Answers the COMMIT, and goes on.
  Nfsstat4 Resume();
  // Destroys the server's call object.
  void DropCall();

  Nfsstat4 ExchangeId(uint32_t flags = 0);
  CreateSession4Args NextSession() const;
  Nfsstat4 CreateSession(const CreateSession4Args& args);
  // The two above, and RECLAIM_COMPLETE.
  void Join(bool complete = true);
  Op Sequence(Sequenceid4 id, Slotid4 slot = 0, bool cache = false) const;
  // Of an OPEN that must succeed.
  Stateid4 Open(const char* file, uint32_t access, uint32_t deny = 0, const char* by = "opener");

  // Of the last reply.
  const NfsResop4& last() const { return last_; }
  size_t result_count() const { return result_count_; }
  // Without the record mark and the xid.
  std::string reply_text() const;
  // Of the last operation, if that was a LOCK that succeeded.
  Stateid4 lock_stateid() const { return last_.if_lock()->if_resok4()->lock_stateid; }

  std::string owner;
  Verifier4 verifier{};
  uint32_t uid = 0;
  uint64_t connection = 1;
  uint32_t minor_version = 2;
  Clientid4 clientid = 0;
  Sequenceid4 create_sequence = 0;
  Sessionid4 session{};
  Sequenceid4 sequence = 0;

 private:
  Nfsstat4 Exchange(const Op* first, std::initializer_list<Op> rest);
  Nfsstat4 Take(Served served);

  World& world_;
  uint32_t xid_ = 0;
  InlineXdrBuf<8192> request_;
  InlineXdrBuf<8192> reply_;
  std::unique_ptr<TestCall> call_;
  std::unique_ptr<ReadOnlyCall> read_only_call_;
  NfsResop4 last_;
  size_t result_count_ = 0;
};

inline constexpr uint32_t kReading = kOpen4ShareAccessRead;
inline constexpr uint32_t kWriting = kOpen4ShareAccessWrite;
inline constexpr uint32_t kBoth = kOpen4ShareAccessBoth;
inline constexpr Stateid4 kAnonymous = {};
inline constexpr Stateid4 kCurrent = {.seqid = 1};

inline Op Putfh(const char* file) { return Op::Putfh({file}); }
inline Op Read(const Stateid4& stateid) { return Op::ReadPlus({stateid, 0, 4}); }
inline Op Write(const Stateid4& stateid) { return Op::Write({.stateid = stateid, .data = "text"}); }
inline Op FirstLock(const Stateid4& open, NfsLockType4 type = NfsLockType4::kWrite,
                    uint64_t offset = 0, uint64_t length = 10, const char* by = "locker",
                    bool reclaim = false) {
  return Op::Lock({type, reclaim, offset, length, Locker4::OpenOwner({9, open, 9, {9, by}})});
}
inline Open4Args OpenArgs(uint32_t access, uint32_t deny = 0, const char* by = "opener") {
  return {.share_access = access,
          .share_deny = deny,
          .owner = {0, by},
          .openhow = Openflag4(Opentype4::kNocreate),
          .claim = OpenClaim4(OpenClaimType4::kFh)};
}

}  // namespace testing
}  // namespace nfsxdr

#endif  // TESTS_SESSION_TEST_SERVER_H_
