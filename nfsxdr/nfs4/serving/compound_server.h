// CompoundServer and CallbackServer: hand a request's operations to the caller one at a time, and
// build a reply that is valid whatever the request and however little room there is.
#ifndef NFSXDR_NFS4_SERVING_COMPOUND_SERVER_H_
#define NFSXDR_NFS4_SERVING_COMPOUND_SERVER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/nfs4/problem.h"
#include "nfsxdr/nfs4/serving/write_verifier.h"  // IWYU pragma: export
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Settings for a CompoundServer or CallbackServer.
struct CompoundServerOptions {
  // A minor version outside min_minor_version to max_minor_version gets MINOR_VERS_MISMATCH. By
  // default all are served.
  uint32_t min_minor_version = 0;
  uint32_t max_minor_version = internal::kNewestMinorVersion;
  // Bytes that the session's limits count but the Decoder does not hold, as RPCSEC_GSS wrapping
  // adds.
  uint32_t request_overhead = 0;
  // The same for the reply and the Encoder.
  uint32_t reply_overhead = 0;
  // Fills in the results whose write verifier is all zeros. If null, the process's does.
  WriteVerifier* write_verifier = nullptr;
};

namespace internal {

// A reply that ServerCall's flat loop has begun.
struct FlatStart {
  std::byte* status_at;  // in the reply, before the tag and the count
  size_t offset;         // of the same
  size_t outer_limit;
  Bytes tag;
  OpPosition at;
  bool cache_this;
  bool cache_binds;
  WriteVerifier* write_verifier;
};

template <class Program>
class BasicCompoundServer {
 public:
  using ArgOp = typename Program::ArgOp;  // NfsArgop4, or NfsCbArgop4 for callbacks

  // Reads the COMPOUND's header, and starts the reply. `request` and `reply` must outlive the
  // server. Each must start at its RPC header, which the session's limits count, and stand just
  // past it. The reply stays within the limit that `reply` has now.
  BasicCompoundServer(Decoder& request, Encoder& reply, const CompoundServerOptions& options = {});
  // Internal.
  BasicCompoundServer(Decoder& request, Encoder& reply, const FlatStart& start);
  BasicCompoundServer(const BasicCompoundServer&) = delete;
  BasicCompoundServer& operator=(const BasicCompoundServer&) = delete;

  // Decodes the next operation. It is valid until the next call, and its names and data borrow the
  // request. Returns null when the COMPOUND is over: all operations are answered, or one has
  // failed.
  const ArgOp* Next();

  // For SEQUENCE, before the session's slot is changed: checks the request's size and operation
  // count against `channel`, and limits the reply to what `channel` allows. Returns kOk, or the
  // status to Fail() with. A reply that passes both of the channel's limits gets the status of the
  // lower.
  [[nodiscard]] Nfsstat4 ApplySessionLimits(const ChannelAttrs4& channel, bool cache_this);

  // Whether a result of `size` bytes, opcode and status included, is sure to fit. Next() has
  // checked that for results of the usual size. If yours may be longer, ask before the operation
  // takes effect.
  bool HasRoomFor(size_t size) const;

  // Answers the operation with a result such as Putfh4Res, whatever its status. File data in it is
  // borrowed until the reply is sent, and all else is copied. The client gets SERVERFAULT for
  // another operation's result, and REP_TOO_BIG or its like if there is no room.
  // A write verifier of all zeros is replaced: see WriteVerifier.
  template <IsResult Res>
  void Reply(const Res& result) {
    ReplyUnchanged(WithVerifier(result, options_.write_verifier));
  }

  // The same with a result of any type, such as the NfsResop4 that a proxy has decoded. Its
  // write verifier is sent as it is.
  void Reply(const typename Program::ResOp& result) { ReplyWithUnion(result); }
  // Internal. It turns a wrong type into a compiler error that says what to write.
  template <class Other>
  void Reply(const Other&) {
    static_assert(IsResult<Other>,
                  "Reply() takes an operation's whole result: write X4Res::Ok(body), or "
                  "Fail(status) for an error");
  }

  // Answers the operation with an error, which ends the COMPOUND. If the result has a body for that
  // error, an empty one is added. kRepTooBig and kResource become the status that the minor version
  // and the limit call for.
  void Fail(Nfsstat4 status);

  // Starts a result that a builder writes: appends the opcode and kOk, and returns the Encoder to
  // give to the builder.
  Encoder& BeginResult();
  // Ends what BeginResult() started, and keeps it if `status` is kOk and it had room. Otherwise it
  // is as if Fail() had been called instead of BeginResult(). No I/O into the result's pages may
  // still be running.
  void EndResult(Nfsstat4 status);
  // Drops the result that was begun, so that Reply() can give one with an error body instead.
  void CancelResult();

  // Answers the first operation, and so the whole COMPOUND, with a copy of what CopyReplyTo()
  // stored. For any other operation, the answer is SERVERFAULT.
  void Replay(const Bytes& stored);

  // Completes the COMPOUND; call FinishRecord() or Encoder::Finish() next. Returns false if not
  // even an error had room.
  bool Finish();

  // After Finish(): copies the reply, without its RPC header, into `storage`, for Replay(). Returns
  // its size, or nullopt if it is longer than `storage` or holds an external payload.
  std::optional<size_t> CopyReplyTo(std::span<std::byte> storage);

  // The request's minor version.
  uint32_t minor_version() const { return minor_version_; }
  // The request's tag, which borrows the request.
  const Bytes& tag() const { return tag_; }
  // How many operations the request says that it has.
  uint32_t operation_count() const { return count_; }
  // How many have been answered, which is the index of the one that now waits for its answer.
  uint32_t operation_index() const { return answered_; }
  // The COMPOUND's status so far.
  Nfsstat4 status() const { return status_; }
  // Why the library failed an operation with SERVERFAULT or REP_TOO_BIG, or sent a result that is
  // shorter or less sparse than it could be. It is the latest such problem, and tests false if
  // there was none.
  Problem problem() const { return ProblemOf(reply_); }
  // Whether the current result may hold an ExternalPayload, which is read only when the reply is
  // sent. True if no later operation could change the file, and the reply is not to be cached.
  bool may_lend() const { return answered_ + 1 == count_ && !cache_this_; }

  // Internal.
  WriteVerifier* write_verifier() const { return options_.write_verifier; }
  // Internal. Goes on at operation `index`: `running` if that has been read, and else kIllegal.
  void MoveTo(uint32_t index, typename Program::Opcode running, Nfsstat4 status);
  // Internal. Ends an operation that was left unanswered, and says whether another is to run.
  bool HasMore();
  // Internal. Reply(), with a result of the current operation's type, whose encoder is out of line.
  void ReplyErased(const void* result);

 private:
  using Opcode = typename Program::Opcode;
  using Rules = AnyOperation<Program>;
  // kDiscarding: a result was begun with no operation to answer.
  enum class Stage : uint8_t { kBetween, kOver, kRunning, kBuilding, kDiscarding };

  template <class Res>
  void ReplyUnchanged(const Res& result) {
    using Traits = ResultTraits<Res>;
    if (stage_ != Stage::kRunning || !Traits::Answers(op_.argop())) return ReplyWithWrongType();
    const Nfsstat4 status = Traits::Status(result);
    if (IsTooBig(status)) return Fail(status);
    Open();
    out_.Put(nullptr, result);
    Close(status);
  }

  void ExpectNoBuilder() { out_.task() = {.operation = kNoOpcode}; }
  Opcode PeekOpcode() const { return internal::PeekOpcode<Opcode>(in_.cursor()); }

  [[gnu::cold]] void ReplyWithWrongType();
  void ReplyWithUnion(const typename Program::ResOp& result);
  bool ReadHeader();
  bool PutHeader(const Bytes& tag);
  Nfsstat4 Admit();
  size_t RoomForNextFailure() const;
  Nfsstat4 TooBigStatus() const;
  void Open();
  void Close(Nfsstat4 status);
  void EndOpen();
  void DropResult();
  void EndDiscarding();
  [[gnu::cold]] void EndForgotten();
  [[gnu::cold]] Nfsstat4 NoRoomFor(size_t size);
  [[gnu::cold]] void Fault(Problem::Cause cause);
  [[gnu::cold]] void Note(Problem::Cause cause, const char* field = nullptr);
  [[gnu::cold]] void NoteNoOperation();
  Problem CurrentProblem() const;
  void PutFailure(Nfsstat4 status);

  CarefulReader& in_;
  Encoder& reply_;
  CarefulWriter& out_;
  CompoundServerOptions options_;
  size_t outer_limit_;
  size_t limit_;
  size_t start_offset_;
  size_t end_offset_ = 0;
  std::byte* status_at_ = nullptr;
  std::byte* count_at_ = nullptr;
  Bytes tag_;
  uint32_t minor_version_ = 0;
  uint32_t count_ = 0;
  uint32_t answered_ = 0;
  Nfsstat4 status_ = Nfsstat4::kOk;
  Stage stage_ = Stage::kBetween;
  Stage stage_before_discarding_ = Stage::kOver;
  bool cache_this_ = false;
  bool cache_binds_ = false;
  bool header_is_flat_ = true;
  bool withholding_ = false;
  // Unwritten until they are needed.
  union {
    Mark header_start_;
  };
  union {
    Mark result_start_;
  };
  union {
    Withheld withheld_;
  };
  ArgOp op_;
};

extern template class BasicCompoundServer<Nfs4Program>;
extern template class BasicCompoundServer<CallbackProgram>;

}  // namespace internal

// Gives out a request's operations one at a time, and encodes their results. Use ServerCall
// instead, unless you do the RPC layer yourself or need your own loop, as a proxy may.
//
// Call Next(), and answer the operation with Reply(), Fail(), or BeginResult() and EndResult(). Go
// on until Next() returns null, and then call Finish(). The caller may pause, or change threads,
// between any two calls. An operation's first answer stands.
//
// The library itself answers a wrong minor version, illegal opcodes, bad XDR, operations out of
// place, and results that have no room; it checks the room before it gives out an operation that
// has side effects. It answers the caller's mistakes with SERVERFAULT, and problem() names them.
using CompoundServer = internal::BasicCompoundServer<internal::Nfs4Program>;
// The same for a server's CB_COMPOUND, in a client.
using CallbackServer = internal::BasicCompoundServer<internal::CallbackProgram>;

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SERVING_COMPOUND_SERVER_H_
