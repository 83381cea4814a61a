// Answer and PendingAnswer: how a handler answers an operation, now or later. docs/server.md shows
// them in use.
#ifndef NFSXDR_NFS4_ANSWER_H_
#define NFSXDR_NFS4_ANSWER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/compound_server.h"
#include "nfsxdr/nfs4/internal/call_state.h"
#include "nfsxdr/nfs4/internal/flat_results.h"
#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/nfs4/internal/result_reader.h"
#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/nfs4/read_source.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

template <class Res>
class Answer;
template <class Res>
class PendingAnswer;

namespace internal {

struct AnswerAccess;

template <class Res>
using ProgramOf = std::conditional_t<requires { ResultTraits<Res>::Answers(NfsOpnum4()); },
                                     Nfs4Program, CallbackProgram>;

inline constexpr auto kAttributesToGet = [] {
  std::array<Bitmap, kNewestMinorVersion + 1> all;
  for (uint32_t version = 0; version < all.size(); ++version)
    all[version] = AttributesOfMinorVersion(version) - kSetOnlyAttributes;
  return all;
}();

// Whether a GETATTR asks for nothing that is to be refused or left out.
NFSXDR_INLINE bool IsPlainRequest(const Bitmap& requested, uint32_t minor_version) {
  return (requested - kAttributesToGet[minor_version]).empty();
}

// Each answers the server's current operation with a builder.
void AnswerFrom(CompoundServer& server, const Read4Args& args, ReadSource& source);
void AnswerFrom(CompoundServer& server, const Read4Args& args, uint64_t file_size,
                const Bytes& data);
void AnswerFrom(CompoundServer& server, const ReadPlus4Args& args, ReadSource& source,
                const ReadPlusPolicy& policy = {});
void AnswerFrom(CompoundServer& server, const ReadPlus4Args& args, uint64_t file_size,
                const Bytes& data);
void AnswerFrom(CompoundServer& server, const Getattr4Args& args, const Attributes& attributes);

}  // namespace internal

// What a handler's On() returns to show that it has answered its operation, or paused. Only the
// methods of Answer make one, so a handler that forgets to answer does not compile.
class [[nodiscard]] Step {
 public:
  // Whether the answer was left for later, by Answer::Pause().
  bool paused() const { return paused_; }
  // The status that the client gets for the operation; kOk if it is paused.
  Nfsstat4 status() const { return status_; }

 private:
  template <class Res>
  friend class Answer;
  template <class Res>
  friend class PendingAnswer;

  NFSXDR_INLINE Step(Nfsstat4 status, bool paused) : status_(status), paused_(paused) {}

  Nfsstat4 status_;
  bool paused_;
};

// The way to answer an operation later; Answer::Pause() gives one. Answer once, on any thread, and
// then call ServerCall::Resume(), or ServeOperations() again. It may be copied, and is valid until
// the call is resumed. One that was made by default answers nothing.
template <class Res>
class PendingAnswer {
 public:
  PendingAnswer() = default;

  // As Answer::Reply(): file data in `result` is borrowed until the reply is sent.
  void Reply(const Res& result) const {
    if (server_ == nullptr) return;
    server_->CancelResult();
    const Res& filled = internal::WithVerifier(result, server_->write_verifier());
    internal::ReplyOutOfLine(*server_, &filled);
  }
  // As Answer::Fail().
  void Fail(Nfsstat4 status) const {
    if (server_ != nullptr) server_->Fail(status);
  }
  // As Answer::From(), with the same arguments.
  template <class Args, class... Source>
  void From(const Args& args, Source&&... source) const {
    static_assert(std::is_same_v<typename internal::OpTraits<Args>::Res, Res>,
                  "From() takes the arguments of the operation that is being answered");
    if (server_ != nullptr) internal::AnswerFrom(*server_, args, source...);
  }
  // As Answer::Begin(). Do not call it on one that was made by default.
  Encoder& Begin() const { return server_->BeginResult(); }
  // As Answer::End(). Begin() may have been called on the Answer, before the pause.
  void End(Nfsstat4 status) const {
    if (server_ != nullptr) server_->EndResult(status);
  }

  // A paused Step, so that a handler can return this.
  operator Step() const { return {Nfsstat4::kOk, true}; }  // NOLINT(*-explicit-*)

 private:
  friend class Answer<Res>;
  using Server = BasicCompoundServer<internal::ProgramOf<Res>>;

  explicit PendingAnswer(Server& server) : server_(&server) {}

  Server* server_ = nullptr;
};

// The way to answer one operation, whose result is a Res such as Read4Res. It is valid only until
// On() returns; to answer later, call Pause(). The first answer stands, and later ones are ignored.
//
// Answering cannot fail. The client gets REP_TOO_BIG or its like if the result has no room, and
// SERVERFAULT if it cannot be encoded; ServerCall::problem() then says why.
template <class Res>
class Answer {
 public:
  Answer(const Answer&) = delete;
  Answer& operator=(const Answer&) = delete;

  // Answers with `result`, whatever its status. File data in it is borrowed until the reply is
  // sent, and all else is copied. A write verifier of all zeros is replaced: see WriteVerifier.
  NFSXDR_INLINE Step Reply(const Res& given) {
    const Res& result = internal::WithVerifier(
        given, is_flat() ? call_->options.write_verifier : server_->write_verifier());
    const Nfsstat4 status = internal::ResultTraits<Res>::Status(result);
    if (NFSXDR_LIKELY((NFSXDR_LIKELY(status == Nfsstat4::kOk) || !internal::IsTooBig(status)) &&
                      TryFlat(status, [&](internal::FlatWriter& out) NFSXDR_INLINE_LAMBDA {
                        return out.Claim(4 + kMinEncodedSize<Res> + internal::kMaxFailureSize) &&
                               out.Put(nullptr, opcode_) && out.Put(nullptr, result);
                      }))) {
      return step();
    }
    internal::Rarely();
    return WithServer([&](Server& server) NFSXDR_INLINE_LAMBDA {
      const Res& apart = internal::Detached(result);
      server.CancelResult();
      internal::ReplyOutOfLine(server, &apart);
    });
  }

  // Answers with an error, which ends the COMPOUND. If the result has a body for that error, such
  // as SETATTR's bitmap, an empty one is added.
  NFSXDR_INLINE Step Fail(Nfsstat4 status) {
    return WithServer([&](Server& server) NFSXDR_INLINE_LAMBDA { server.Fail(status); });
  }

  // Answers READ or READ_PLUS by reading from `source`, which blocks, and is needed only during
  // this call. The read shrinks to what the reply can hold. If `source` fails, its status is the
  // answer.
  NFSXDR_INLINE Step From(const Read4Args& args, ReadSource& source) {
    return FromBuilder(args, source);
  }
  NFSXDR_INLINE Step From(const ReadPlus4Args& args, ReadSource& source,
                          const ReadPlusPolicy& policy = {}) {
    return FromBuilder(args, source, policy);
  }

  // Answers READ or READ_PLUS with `data`, which starts at the request's offset, and is borrowed
  // until the reply is sent. It is cut to the request, to `file_size` and to the room in the reply.
  // It is not searched for zeros. No data, where the file has some, is SERVERFAULT.
  NFSXDR_INLINE Step From(const Read4Args& args, uint64_t file_size, const Bytes& data) {
    return FromBytes(args, file_size, data);
  }
  NFSXDR_INLINE Step From(const ReadPlus4Args& args, uint64_t file_size, const Bytes& data) {
    return FromBytes(args, file_size, data);
  }

  // Answers GETATTR with a copy of the requested attributes that have a value and that the minor
  // version has. The answer is INVAL if CheckAttributesToGet() refuses the request.
  NFSXDR_INLINE Step From(const Getattr4Args& args, const Attributes& attributes) {
    if (NFSXDR_UNLIKELY(!internal::IsPlainRequest(args.attr_request, minor_version()))) {
      internal::Rarely();
      return FromBuilder(args, attributes);
    }
    return FromFlatOrBuilder(args, attributes);
  }

  // Starts a result that a builder writes, such as ReaddirBuilder. Give the builder the Encoder
  // that this returns, and End() the builder's final status.
  NFSXDR_INLINE Encoder& Begin() { return server().BeginResult(); }
  // Ends what Begin() started. Unless `status` is kOk, what the builder wrote is removed, and the
  // answer is that error. Reply() or Fail() in place of End() removes it too.
  NFSXDR_INLINE Step End(Nfsstat4 status) {
    return WithServer([&](Server& server) NFSXDR_INLINE_LAMBDA { server.EndResult(status); });
  }

  // Leaves the answer for later, before or after Begin(). Return the result from On(), and keep a
  // copy to answer through.
  NFSXDR_INLINE PendingAnswer<Res> Pause() {
    PendingAnswer<Res> pending(server());
    state_ = State::kPaused;
    return pending;
  }

  // For SEQUENCE, before the session's slot is changed: checks the request's size and operation
  // count against `channel`, and limits the reply to what `channel` allows. Returns kOk, or the
  // status to Fail() with.
  [[nodiscard]] NFSXDR_INLINE Nfsstat4 ApplySessionLimits(const ChannelAttrs4& channel,
                                                          bool cache_this) {
    static_assert(std::is_same_v<Res, typename Program::SequenceRes>, "only for SEQUENCE");
    if (NFSXDR_LIKELY(state_ == State::kFlat)) {
      const internal::SessionLimits limits(channel, cache_this, call_->request_size, call_->count);
      if (NFSXDR_UNLIKELY(limits.status != Nfsstat4::kOk)) return limits.status;
      call_->cache_this = cache_this;
      if (NFSXDR_LIKELY(limits.reply_size < call_->record.limit())) {
        call_->record.LowerLimit(limits.reply_size, out_);
        call_->cache_binds = limits.cache_binds;
      }
      if (NFSXDR_LIKELY(internal::AmplyFits(4 + kMaxEncodedSize<Res>, out_.size())))
        return Nfsstat4::kOk;
      internal::Rarely();
    }
    return server().ApplySessionLimits(channel, cache_this);
  }

  // For a SEQUENCE that repeats its slot's last one: answers the whole COMPOUND with a copy of what
  // FinishedReply::CopyTo() stored. For any operation but the first, the answer is SERVERFAULT.
  NFSXDR_INLINE Step Replay(const Bytes& stored) {
    return WithServer([&](Server& server) NFSXDR_INLINE_LAMBDA { server.Replay(stored); });
  }

  // Whether a result of `size` bytes, opcode and status included, is sure to fit. The library has
  // checked that for results of the usual size. If yours may be longer, ask before the operation
  // takes effect.
  NFSXDR_INLINE bool HasRoomFor(size_t size) {
    return NFSXDR_LIKELY(internal::AmplyFits(size, out_.size())) || server().HasRoomFor(size);
  }

  // The COMPOUND's minor version.
  uint32_t minor_version() const {
    return is_flat() ? call_->minor_version : server_->minor_version();
  }
  // This operation's place in the COMPOUND, from 0.
  uint32_t operation_index() const { return index_; }
  // How many operations the COMPOUND says that it has.
  uint32_t operation_count() const { return is_flat() ? call_->count : server_->operation_count(); }

 private:
  friend struct internal::AnswerAccess;
  using Program = internal::ProgramOf<Res>;
  using Opcode = typename Program::Opcode;
  using Server = BasicCompoundServer<Program>;
  enum class State : uint32_t { kFlat, kFlatAnswered, kOnServer, kAnswered, kPaused };

  // In the flat loop. It holds copies of the loop's locals, so that they stay in registers even if
  // the handler is not inlined.
  NFSXDR_INLINE Answer(internal::CallState& call, Opcode opcode, uint32_t index,
                       const std::byte* in, internal::OutWindow out)
      : call_(&call), in_(in), out_(out), opcode_(opcode), state_(State::kFlat), index_(index) {}
  NFSXDR_INLINE explicit Answer(Server& server)
      : server_(&server), state_(State::kOnServer), index_(server.operation_index()) {}

  NFSXDR_INLINE bool is_flat() const { return state_ < State::kOnServer; }
  NFSXDR_INLINE Step step() const { return {status_, state_ == State::kPaused}; }

  template <class Write>
  NFSXDR_INLINE bool TryFlat(Nfsstat4 status, Write write) {
    if (state_ != State::kFlat || !call_->record.template TryFor<Res>(out_, write)) return false;
    status_ = status;
    state_ = State::kFlatAnswered;
    return true;
  }

  NFSXDR_INLINE Server& server() {
    if constexpr (std::is_same_v<Program, internal::Nfs4Program>) {
      if (is_flat()) {
        const bool open = state_ == State::kFlat;
        server_ = &call_->HandOver(in_, out_.pos, open ? index_ : index_ + 1,
                                   open ? opcode_ : Opcode::kIllegal, status_);
        state_ = open ? State::kOnServer : State::kAnswered;
        out_ = {};
      }
    }
    return *server_;
  }

  template <class Use>
  NFSXDR_INLINE Step WithServer(Use use) {
    if (state_ == State::kFlat || state_ == State::kOnServer) {
      use(server());
      status_ = server_->status();
      state_ = State::kAnswered;
    }
    return step();
  }

  template <class Args, class... Source>
  NFSXDR_INLINE Step FromBuilder(const Args& args, Source&... source) {
    static_assert(std::is_same_v<typename internal::OpTraits<Args>::Res, Res>,
                  "From() takes the arguments of the operation that is being answered");
    return WithServer([&](Server& server) NFSXDR_INLINE_LAMBDA {
      internal::AnswerFrom(server, internal::Detached(args), source...);
    });
  }

  template <class Args, class... Source>
  NFSXDR_INLINE Step FromFlatOrBuilder(const Args& args, const Source&... source) {
    if (NFSXDR_LIKELY(TryFlat(Nfsstat4::kOk, [&](internal::FlatWriter& out) NFSXDR_INLINE_LAMBDA {
          return out.Claim(8 + internal::kMaxFailureSize) &&
                 out.Word(internal::SuccessOf(internal::OpTraits<Args>::kOpcode)) &&
                 internal::WriteResult(out, args, source...);
        }))) {
      return step();
    }
    internal::Rarely();
    return [&](const auto&... apart) NFSXDR_INLINE_LAMBDA {
      return FromBuilder(args, apart...);
    }(internal::Detached(source)...);
  }

  template <class Args>
  NFSXDR_INLINE Step FromBytes(const Args& args, uint64_t file_size, const Bytes& data) {
    if constexpr (internal::kAddressSanitizer) {
      // The flat tier would copy a short payload, and so hide one that dangles.
      const internal::ReadWindow window({args.offset, args.count}, file_size);
      if (internal::Min(window.size(), data.size()) <= internal::kMaxCopiedPayload)
        return FromBuilder(args, file_size, data);
    }
    return FromFlatOrBuilder(args, file_size, data);
  }

  internal::CallState* call_ = nullptr;  // while it is flat
  Server* server_ = nullptr;
  const std::byte* in_ = nullptr;
  internal::OutWindow out_;
  Opcode opcode_{};
  State state_;
  uint32_t index_;
  Nfsstat4 status_ = Nfsstat4::kOk;
};

// The loops' side of an Answer.
struct internal::AnswerAccess {
  template <class Res, class... Place>
  NFSXDR_INLINE static Answer<Res> Make(Place&&... place) {
    return Answer<Res>(place...);
  }

  template <class Res>
  NFSXDR_INLINE static bool Paused(const Answer<Res>& answer) {
    return answer.state_ == Answer<Res>::State::kPaused;
  }

  // Whether the flat loop may go on, and if so where, and with what status. If not, the call has
  // been handed over.
  template <class Res>
  NFSXDR_INLINE static bool StayedFlat(Answer<Res>& answer, OutWindow& out, Nfsstat4& status) {
    if (NFSXDR_LIKELY(answer.state_ == Answer<Res>::State::kFlatAnswered)) {
      out = answer.out_;
      status = answer.status_;
      return true;
    }
    answer.server();
    return false;
  }
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_ANSWER_H_
