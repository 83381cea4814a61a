// CompoundServer and CallbackServer: hand a request's operations to the caller one at a time, and
// build a reply that is valid whatever the request and however little room there is.
#ifndef NFSXDR_NFS4_COMPOUND_SERVER_H_
#define NFSXDR_NFS4_COMPOUND_SERVER_H_

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <span>
#include <type_traits>

#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/nfs4/problem.h"
#include "nfsxdr/nfs4/write_verifier.h"  // IWYU pragma: export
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

template <class Program>
class BasicCompoundServer;

namespace internal {

// How far ServerCall's flat loop has come.
struct CompoundProgress {
  std::byte* status_at;  // in the reply, before the tag and the count
  size_t start_offset;   // of the same
  size_t outer_limit;
  Bytes tag;
  OpPosition at;
  Nfsstat4 status;
  bool cache_this;
  bool cache_binds;
  WriteVerifier* write_verifier;
};

// Reply(), with `result` of the current operation's result type.
template <class Program>
void ReplyOutOfLine(BasicCompoundServer<Program>& server, const void* result);
template <class Program>
void ReplyWithUnion(BasicCompoundServer<Program>& server, const typename Program::ResOp& result);

}  // namespace internal

// Gives out a request's operations one at a time, and encodes their results. Name it as
// CompoundServer or CallbackServer. Use ServerCall instead, unless you do the RPC layer yourself or
// need your own loop, as a proxy may.
//
// Call Next(), and answer the operation with Reply(), Fail(), or BeginResult() and EndResult(). Go
// on until Next() returns null, and then call Finish(). The caller may pause, or change threads,
// between any two calls. An operation's first answer stands.
//
// The library itself answers a wrong minor version, illegal opcodes, bad XDR, operations out of
// place, and results that have no room; it checks the room before it gives out an operation that
// has side effects. It answers the caller's mistakes with SERVERFAULT, and problem() names them.
template <class Program>
class BasicCompoundServer {
 public:
  using ArgOp = typename Program::ArgOp;  // NfsArgop4, or NfsCbArgop4 for callbacks

  // Reads the COMPOUND's header, and starts the reply. `request` and `reply` must outlive the
  // server. Each must start at its RPC header, which the session's limits count, and stand just
  // past it. The reply stays within the limit that `reply` has now.
  NFSXDR_INLINE BasicCompoundServer(Decoder& request, Encoder& reply,
                                    const CompoundServerOptions& options = {})
      : in_(internal::ReaderOf(request)),
        reply_(reply),
        out_(internal::WriterOf(reply)),
        options_(options),
        outer_limit_(reply.limit()),
        limit_(outer_limit_),
        start_offset_(reply.size()) {
    ExpectNoBuilder();
    if (NFSXDR_LIKELY(TryStart())) return;
    internal::Rarely();
    Start();
  }
  // Internal. `running` is the operation that was handed out, or kIllegal if there is none.
  BasicCompoundServer(Decoder& request, Encoder& reply, const internal::CompoundProgress& progress,
                      typename Program::Opcode running);
  BasicCompoundServer(const BasicCompoundServer&) = delete;
  BasicCompoundServer& operator=(const BasicCompoundServer&) = delete;

  // Decodes the next operation. It is valid until the next call, and its names and data borrow the
  // request. Returns null when the COMPOUND is over: all operations are answered, or one has
  // failed.
  NFSXDR_INLINE const ArgOp* Next() {
    if (NFSXDR_LIKELY(stage_ == Stage::kBetween)) {
      if (answered_ == count_) return nullptr;
      if (NFSXDR_LIKELY(in_.TryFlat([&](internal::FlatReader& flat)
                                        NFSXDR_INLINE_LAMBDA { return TryCommon(flat); }))) {
        stage_ = Stage::kRunning;
        return &op_;
      }
    }
    return NextCarefully();
  }

  // For SEQUENCE, before the session's slot is changed: checks the request's size and operation
  // count against `channel`, and limits the reply to what `channel` allows. Returns kOk, or the
  // status to Fail() with. A reply that passes both of the channel's limits gets the status of the
  // lower.
  [[nodiscard]] NFSXDR_INLINE Nfsstat4 ApplySessionLimits(const ChannelAttrs4& channel,
                                                          bool cache_this) {
    const internal::SessionLimits limits(
        channel, cache_this, in_.offset() + in_.remaining() + options_.request_overhead, count_);
    if (NFSXDR_UNLIKELY(limits.status != Nfsstat4::kOk)) return limits.status;
    cache_this_ = cache_this;
    const size_t limit =
        limits.reply_size - internal::Min(limits.reply_size, options_.reply_overhead);
    if (limit < limit_) {
      out_.SetLimit(limit_ = limit);
      cache_binds_ = limits.cache_binds;
    }
    constexpr size_t kSequenceResult = 4 + kMaxEncodedSize<typename Program::SequenceRes>;
    return HasRoomFor(kSequenceResult) ? Nfsstat4::kOk : NoRoomFor(kSequenceResult);
  }

  // Whether a result of `size` bytes, opcode and status included, is sure to fit. Next() has
  // checked that for results of the usual size. If yours may be longer, ask before the operation
  // takes effect.
  NFSXDR_INLINE bool HasRoomFor(size_t size) const {
    return NFSXDR_LIKELY(internal::AmplyFits(size, out_.window())) || HasRoomCarefully(size);
  }

  // Answers the operation with a result such as Putfh4Res, whatever its status. File data in it is
  // borrowed until the reply is sent, and all else is copied. The client gets SERVERFAULT for
  // another operation's result, and REP_TOO_BIG or its like if there is no room.
  // A write verifier of all zeros is replaced: see WriteVerifier.
  template <internal::IsResult Res>
  NFSXDR_INLINE void Reply(const Res& result) {
    ReplyUnchanged(internal::WithVerifier(result, options_.write_verifier));
  }

  // The same with a result of any type, such as the NfsResop4 that a proxy has decoded. Its
  // write verifier is sent as it is.
  void Reply(const typename Program::ResOp& result) { internal::ReplyWithUnion(*this, result); }
  // Internal. It turns a wrong type into a compiler error that says what to write.
  template <class Other>
  void Reply(const Other&) {
    static_assert(internal::IsResult<Other>,
                  "Reply() takes an operation's whole result: write X4Res::Ok(body), or "
                  "Fail(status) for an error");
  }

  // Answers the operation with an error, which ends the COMPOUND. If the result has a body for that
  // error, an empty one is added. kRepTooBig and kResource become the status that the minor version
  // and the limit call for.
  [[gnu::cold]] void Fail(Nfsstat4 status);

  // Starts a result that a builder writes: appends the opcode and kOk, and returns the Encoder to
  // give to the builder.
  NFSXDR_INLINE Encoder& BeginResult() {
    // The last result need leave no room for another.
    if (NFSXDR_LIKELY(stage_ == Stage::kRunning && answered_ + 1 == count_ && out_.window() >= 8)) {
      ::new (&result_start_) Mark(reply_.mark());
      stage_ = Stage::kBuilding;
      internal::StoreWord(out_.Take(8), static_cast<uint64_t>(op_.argop()) << 32);
      internal::Expect(out_, internal::ResultFor(op_.argop()), answered_);
    } else {
      BeginCarefully();
    }
    return reply_;
  }
  // Ends what BeginResult() started, and keeps it if `status` is kOk and it had room. Otherwise it
  // is as if Fail() had been called instead of BeginResult(). No I/O into the result's pages may
  // still be running.
  NFSXDR_INLINE void EndResult(Nfsstat4 status) {
    if (NFSXDR_UNLIKELY(status != Nfsstat4::kOk || stage_ != Stage::kBuilding || withholding_ ||
                        !reply_.ok() || out_.task().end != out_.size())) {
      return EndCarefully(status);
    }
    ExpectNoBuilder();
    ++answered_;
    stage_ = Stage::kBetween;
  }
  // Drops the result that was begun, so that Reply() can give one with an error body instead.
  void CancelResult();

  // Answers the first operation, and so the whole COMPOUND, with a copy of what CopyReplyTo()
  // stored. For any other operation, the answer is SERVERFAULT.
  void Replay(const Bytes& stored);

  // Completes the COMPOUND; call FinishRecord() or Encoder::Finish() next. Returns false if not
  // even an error had room.
  NFSXDR_INLINE bool Finish() {
    if (NFSXDR_UNLIKELY(stage_ > Stage::kOver)) EndForgotten();
    out_.task().operation = 0;
    stage_ = Stage::kOver;
    if (NFSXDR_LIKELY(count_at_ != nullptr)) {
      internal::StoreWord(status_at_, static_cast<uint32_t>(status_));
      internal::StoreWord(count_at_, answered_);
    }
    end_offset_ = out_.size();
    out_.SetLimit(outer_limit_);
    return reply_.ok();
  }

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

 private:
  friend void internal::ReplyOutOfLine<Program>(BasicCompoundServer&, const void*);
  friend void internal::ReplyWithUnion<Program>(BasicCompoundServer&,
                                                const typename Program::ResOp&);
  using Opcode = typename Program::Opcode;
  using Rules = internal::AnyOperation<Program>;
  // kDiscarding: a result was begun with no operation to answer.
  enum class Stage : uint8_t { kBetween, kOver, kRunning, kBuilding, kDiscarding };

  template <internal::IsResult Res>
  NFSXDR_INLINE void ReplyUnchanged(const Res& result) {
    using Traits = internal::ResultTraits<Res>;
    const auto opcode = op_.argop();
    if (NFSXDR_UNLIKELY(stage_ != Stage::kRunning || !Traits::Answers(opcode)))
      return ReplyWithWrongType();
    const Nfsstat4 status = Traits::Status(result);
    if (NFSXDR_LIKELY(
            status == Nfsstat4::kOk &&
            out_.template TryFlatFor<Res>([&](internal::FlatWriter& flat) NFSXDR_INLINE_LAMBDA {
              return flat.Claim(4 + internal::kMaxFailureSize + kMinEncodedSize<Res>) &&
                     flat.Put(nullptr, opcode) && flat.Put(nullptr, result);
            }))) {
      ++answered_;
      stage_ = Stage::kBetween;
    } else if (internal::IsTooBig(status)) {
      Fail(status);
    } else {
      internal::Rarely();
      Open();
      out_.Put(nullptr, internal::Detached(result));
      Close(status);
    }
  }

  NFSXDR_INLINE void ExpectNoBuilder() { out_.task() = {.operation = internal::kNoOpcode}; }

  NFSXDR_INLINE internal::OpPosition position() const {
    return {minor_version_, answered_, count_};
  }

  template <class In>
  NFSXDR_INLINE bool ReadHeader(In& in) {
    uint32_t callback_ident = 0;
    return in.GetArm("tag", tag_) && in.GetArm("minorversion", minor_version_) &&
           internal::ServesMinorVersion(minor_version_, options_.min_minor_version,
                                        options_.max_minor_version) &&
           (!Program::kHasCallbackIdent || in.GetArm("callback_ident", callback_ident)) &&
           in.GetArm("argarray", count_);
  }

  // Between operations there is always room for the next one to fail.
  NFSXDR_INLINE bool TryStart() {
    return in_.TryFlat([&](internal::FlatReader& in) NFSXDR_INLINE_LAMBDA {
      return ReadHeader(in) && out_.TryFlat([&](internal::FlatWriter& out) NFSXDR_INLINE_LAMBDA {
        if (!out.Claim(12 + internal::kMaxFailureSize)) return false;
        status_at_ = out.pos();
        if (!out.Word(static_cast<uint32_t>(Nfsstat4::kServerfault)) || !out.Put(nullptr, tag_))
          return false;
        count_at_ = out.pos();
        return out.Word(uint32_t{0});
      });
    });
  }

  // Decodes an operation of the I/O path in line.
  NFSXDR_INLINE bool TryCommon(internal::FlatReader& in) {
    if constexpr (std::is_same_v<Program, internal::Nfs4Program>) {
      const auto take = [&](auto& args) NFSXDR_INLINE_LAMBDA {
        return in.GetArm(nullptr, args) && internal::RunsAsItIs(args, position(), out_.window());
      };
      Opcode opcode{};
      if (!in.GetArm(nullptr, opcode)) return false;
      if (opcode == Opcode::kSequence) return take(op_.emplace_sequence());
      if (opcode == Opcode::kPutfh) return take(op_.emplace_putfh());
      if (opcode == Opcode::kReadPlus) return take(op_.emplace_read_plus());
      if (opcode == Opcode::kRead) return take(op_.emplace_read());
      if (opcode == Opcode::kWrite) return take(op_.emplace_write());
      if (opcode == Opcode::kGetattr) return take(op_.emplace_getattr());
      if (opcode == Opcode::kOpen) return take(op_.emplace_open());
    }
    return false;
  }

  bool TryPagedWrite();
  [[gnu::cold]] void ReplyWithWrongType();
  void Start();
  bool PutHeader(const Bytes& tag);
  const ArgOp* NextCarefully();
  Nfsstat4 Admit();
  Opcode PeekOpcode() const;
  size_t RoomForNextFailure() const;
  bool HasRoomCarefully(size_t size) const;
  Nfsstat4 TooBigStatus() const;
  void BeginCarefully();
  void Open();
  void Close(Nfsstat4 status);
  void EndOpen();
  void EndCarefully(Nfsstat4 status);
  void DropResult();
  void EndDiscarding();
  [[gnu::cold]] void EndForgotten();
  [[gnu::cold]] Nfsstat4 NoRoomFor(size_t size);
  [[gnu::cold]] void Fault(Problem::Cause cause);
  [[gnu::cold]] void Note(Problem::Cause cause, const char* field = nullptr);
  [[gnu::cold]] void NoteNoOperation();
  Problem CurrentProblem() const;
  void PutFailure(Nfsstat4 status);

  internal::CarefulReader& in_;
  Encoder& reply_;
  internal::CarefulWriter& out_;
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
  // Written only off the common path.
  union {
    Mark header_start_;
  };
  union {
    Mark result_start_;
  };
  union {
    internal::Withheld withheld_;
  };
  ArgOp op_;
};

extern template class BasicCompoundServer<internal::Nfs4Program>;
extern template class BasicCompoundServer<internal::CallbackProgram>;

// Serves a client's COMPOUND.
using CompoundServer = BasicCompoundServer<internal::Nfs4Program>;
// Serves a server's CB_COMPOUND, in a client.
using CallbackServer = BasicCompoundServer<internal::CallbackProgram>;

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_COMPOUND_SERVER_H_
