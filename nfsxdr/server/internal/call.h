// Call: the one handler that serves a FileSystem. The session layer answers for sessions, opens and
// locks, and checks names, types and stateids. Each other operation is a Task.
#ifndef NFSXDR_SERVER_INTERNAL_CALL_H_
#define NFSXDR_SERVER_INTERNAL_CALL_H_

#include <sys/uio.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/server/internal/file_attributes.h"
#include "nfsxdr/server/internal/handles.h"
#include "nfsxdr/server/internal/service.h"
#include "nfsxdr/server/internal/task.h"
#include "nfsxdr/server/server_connection.h"
#include "nfsxdr/session/session_call.h"

namespace nfsxdr::internal::serving {

class Call;

// The connection of a call.
class CallOrigin {
 public:
  // The storage has answered. Any thread calls it.
  virtual void Continue(Call& call) = 0;

  Peer peer;
  uint64_t number = 0;

 protected:
  ~CallOrigin() = default;
};

// Left uninitialised, so that only what is used takes memory.
struct ReplySpace {
  explicit ReplySpace(size_t size);

  std::unique_ptr<std::byte[]> pages;
  iovec page_list[1];
  std::byte scratch[16 << 10];
  iovec fragments[UIO_MAXIOV];
  ExternalPayload externals[32];
  XdrBuf buffer;
};

class Call final : private ReplySpace,
                   public SessionCall<Call>,
                   public Strand,
                   public internal::WatchesOperations {
 public:
  explicit Call(Service& service);

  // With kNone the call is over, and reply() is a whole record, or empty if it was no call.
  Pause Start(CallOrigin& origin, std::shared_ptr<std::byte> memory,
              std::span<const std::byte> request, std::chrono::steady_clock::time_point now);
  Pause Continue();
  const XdrBuf* reply() const { return served_ == Served::kReply ? &buffer : nullptr; }
  bool had_session() const { return had_session_; }
  // Lets go of what the reply borrows.
  void Clear();

  void OnCall(const CallHeader& header, const AuthsysParms* user);
  void OnReply(const FinishedReply& reply);
  void BeginOperation(NfsOpnum4 operation) {
    if (service_.options.observe) operation_ = {operation, std::chrono::steady_clock::now()};
  }
  void EndOperation(Nfsstat4 status) {
    if (service_.options.observe) Observe(status);
  }

// On() pauses at once, and Continue() runs the task. If that fails, its status is the answer.
#define NFSXDR_OPERATION(Name)                                  \
  Task Run(Name##4Args args, PendingAnswer<Name##4Res> answer); \
  Step On(const Name##4Args & args, Answer<Name##4Res> & answer) { return Defer(args, answer); }
  // lookup_operations.cc
  NFSXDR_OPERATION(Lookup)
  NFSXDR_OPERATION(Lookupp)
  NFSXDR_OPERATION(Secinfo)
  NFSXDR_OPERATION(SecinfoNoName)
  NFSXDR_OPERATION(Access)
  NFSXDR_OPERATION(Getattr)
  NFSXDR_OPERATION(Verify)
  NFSXDR_OPERATION(Nverify)
  NFSXDR_OPERATION(Readdir)
  NFSXDR_OPERATION(Readlink)
  // name_operations.cc
  NFSXDR_OPERATION(Create)
  NFSXDR_OPERATION(Link)
  NFSXDR_OPERATION(Remove)
  NFSXDR_OPERATION(Rename)
  // open_operations.cc
  NFSXDR_OPERATION(Open)
  // read_operations.cc
  NFSXDR_OPERATION(Read)
  NFSXDR_OPERATION(ReadPlus)
  NFSXDR_OPERATION(Seek)
  // write_operations.cc
  NFSXDR_OPERATION(Write)
  NFSXDR_OPERATION(Commit)
  NFSXDR_OPERATION(Setattr)
  NFSXDR_OPERATION(Allocate)
  NFSXDR_OPERATION(Deallocate)
  // copy_operations.cc
  NFSXDR_OPERATION(Copy)
  NFSXDR_OPERATION(Clone)
  // xattr_operations.cc
  NFSXDR_OPERATION(Getxattr)
  NFSXDR_OPERATION(Listxattrs)
  NFSXDR_OPERATION(Setxattr)
  NFSXDR_OPERATION(Removexattr)
  // layout_operations.cc
  NFSXDR_OPERATION(Layoutget)
  NFSXDR_OPERATION(Layoutcommit)
#undef NFSXDR_OPERATION
  Task Run(Putfh4Args args, PendingAnswer<Putfh4Res> answer);
  Step On(const Putfh4Args& args, Answer<Putfh4Res>& answer);
  // layout_operations.cc
  Layoutreturn4Res On(const Layoutreturn4Args& args);
  Step On(const Getdeviceinfo4Args& args, Answer<Getdeviceinfo4Res>& answer);
  Nfsstat4 On(const Layouterror4Args& args);
  Nfsstat4 On(const Layoutstats4Args& args) { return CheckLayoutStateid(args.stateid); }
  // recall_operations.cc
  Nfsstat4 On(const Delegreturn4Args& args);

 private:
  class ReaddirListing;
  static constexpr size_t kMaxSlots = 32;

  // RFC 5661 §13.6 and RFC 7862 §3.3.1. Each of these checks the pass.
  static constexpr bool IsForDataServers(NfsOpnum4 opcode) {
    using enum NfsOpnum4;
    return opcode == kRead || opcode == kReadPlus || opcode == kSeek || opcode == kWrite ||
           opcode == kCommit || opcode == kAllocate || opcode == kDeallocate ||
           opcode == kGetattr || opcode == kPutfh;
  }

  template <class Args, class Res>
  Step Defer(const Args& args, Answer<Res>& answer) {
    if (!IsForDataServers(OpTraits<Args>::kOpcode) && serves_only_data_)
      return answer.Fail(Nfsstat4::kNotsupp);
    is_last_operation_ = answer.operation_index() + 1 == answer.operation_count();
    const PendingAnswer<Res> pending = answer.Pause();
    Begin(Answering(Run(args, pending), pending));
    return pending;
  }
  template <class Res>
  static Task Answering(Task operation, PendingAnswer<Res> answer) {
    const Nfsstat4 status = co_await operation;
    if (status != Nfsstat4::kOk) answer.Fail(status);
    co_return status;
  }

  // call.cc
  void Wake() override { origin_->Continue(*this); }
  Nfsstat4 Blame(const char* line) override;
  void Report(const char* line) const { service_.sessions.options().report(line); }
  void Observe(Nfsstat4 status);
  ServedFile ServedFileOf(const FileStat& stat) const;
  Nfsstat4 RequireWritable() const { return service_.read_only ? Nfsstat4::kRofs : Nfsstat4::kOk; }
  Nfsstat4 CheckStat(const ServedFile& file, const FileStat& stat);
  Nfsstat4 CheckId(const FileStat& stat);
  Task Look(const ServedFile& file, FileStat& stat);
  Task Require(const FileStat& file, uint32_t rights);
  Task RequireToOpen(const FileStat& file, uint32_t access);
  // Describes `file`, without its times, if the caller may use it so under `stateid`.
  Task PrepareIo(const ServedFile& file, const Stateid4& stateid, uint32_t access, FileStat& stat);
  Task Sync(FileId file, bool data_only = false);
  // Follows a change to `file`: puts it on disk, and says what came of it.
  Task Settle(const FileStat& before, ChangeInfo4& info);

  // lookup_operations.cc. The session layer's questions get what a task has fetched.
  Nfsstat4 FindRoot(ServedFile& root) override;
  Nfsstat4 Find(ServedFile& file) override;
  Nfsstat4 FindParent(const ServedFile& directory, ServedFile& parent) override;
  Nfsstat4 Lookup(const ServedFile& directory, const std::string& name, ServedFile& found) override;
  Nfsstat4 Describe(const ServedFile& file, const Bitmap& wanted, Attributes& attributes) override;
  Task FetchChild(const FileStat& directory, const std::string& name, FileStat& child);
  Task FetchEntry(Bytes name);
  Task FetchParent();
  Task FetchAttributes(Bitmap wanted);
  template <class Args, class Res>
  Nfsstat4 ReplyByDefault(const Args& args, PendingAnswer<Res> answer) {
    const Res result{AnswerByDefault(args)};
    answer.Reply(result);
    if constexpr (requires { result.status(); }) {
      return result.status();
    } else {
      return result.status;
    }
  }

  // name_operations.cc
  Task TakeTurn(Turns::Held& turn);
  Task Make(const std::string& name, NewFile file, WantedChanges wanted, FileStat& made,
            ChangeInfo4& info);
  Nfsstat4 CheckSticky(const FileStat& directory, const FileStat& entry) const;
  Task RequireEmpty(const FileStat& file);
  Task RequireOutside(FileStat directory, FileId moved);
  void NoteLostName(const FileStat& file);

  // open_operations.cc
  Nfsstat4 Open(const Open4Args& args, const std::string& name, ServedFile& file,
                Open4Resok& result) override;
  bool AcceptsForeignStateid(const Stateid4& stateid, uint32_t access) override;
  struct Opening;
  Task FindOrCreate(const Createhow4& how, const std::string& name, Opening& opening);

  // read_operations.cc
  template <class Args, class Res>
  Task ReadLent(const Args& args, PendingAnswer<Res> answer);
  bool MayLend() const;
  Task Fill(FileId file, std::span<DataSlot> slots);
  Task FindFirstHole(FileId file, FileRange range, std::optional<FileRange>& hole);

  // write_operations.cc
  Task DropSetId(FileStat& file, bool even_for_root = false);
  Task Apply(FileStat& file, const WantedChanges& wanted, Bitmap& set);
  Task ChangeSpace(Stateid4 stateid, FileRange range, bool punches);
  // As Sync(), but kDelay if any sync has failed since there were `failures`.
  Task SyncWrites(FileId file, bool data_only, uint64_t failures);

  // copy_operations.cc
  struct Copying;
  template <class Args>
  Task PrepareCopy(const Args& args, Copying& copying);
  Task CopyByHand(Copying& copying);
  Task CopyZeros(Copying& copying, FileRange range);
  Task WriteAll(FileId file, uint64_t offset, std::span<const std::byte> data);

  // xattr_operations.cc
  Task PrepareXattr(uint32_t right, const Bytes& key, FileStat& file);

  // layout_operations.cc
  Nfsstat4 CheckLayoutType(Layouttype4 type) const;
  Nfsstat4 CheckLayoutStateid(const Stateid4& stateid);
  Task RequireForLayout(bool to_write);
  Nfsstat4 ReturnLayouts(const Layoutreturn4Args& args, std::optional<Stateid4>& left);
  void NoteFailures(FileRange range, const List<DeviceError4>& errors, size_t& noted);
  Nfsstat4 AdmitHandleOfLayout(const NfsFh4& handle);
  // Of the current file, if its handle has one.
  Task RequirePass(bool to_write);

  // recall_operations.cc. The first two come before a change, and may end in DELAY.
  Task AwaitReturns(FileId file, StateKinds kinds);
  Task MakeWay(const FileStat& file, bool ends_layouts = false);
  Task Delegate(FileId directory, const std::string& name, OpenDelegation4& delegation);

  Service& service_;
  FileSystem& files_;
  CallOrigin* origin_ = nullptr;
  std::shared_ptr<std::byte> request_memory_;
  std::shared_ptr<ReadSource> lender_;
  Served served_ = Served::kNoReply;
  bool had_session_ = false;
  bool is_last_operation_ = false;
  bool outdates_changes_ = false;
  bool serves_only_data_ = false;     // for the rest of the call
  std::vector<ChangeGuard> changes_;  // of the operation
  std::pair<NfsOpnum4, std::chrono::steady_clock::time_point> operation_{};
  Caller caller_;
  std::array<uint32_t, 16> groups_{};

  FileStat fetched_;
  std::shared_ptr<void> fetched_open_;
  StorageSpace space_;
  Describer describer_;
  Attributes attributes_;
  std::array<DataSlot, kMaxSlots> slots_;
  std::array<ReadPiece, kMaxSlots> pieces_;
  std::array<FileRange, kMaxSlots> holes_;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_CALL_H_
