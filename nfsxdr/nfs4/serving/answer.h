// Answer and PendingAnswer: how a handler answers an operation, now or later. docs/servers.md shows
// them in use.
#ifndef NFSXDR_NFS4_SERVING_ANSWER_H_
#define NFSXDR_NFS4_SERVING_ANSWER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/nfs4/internal/result_reader.h"
#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/nfs4/reads/read_source.h"
#include "nfsxdr/nfs4/serving/compound_server.h"
#include "nfsxdr/nfs4/serving/internal/call_state.h"
#include "nfsxdr/nfs4/serving/internal/flat_results.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

template <class Res>
class Answer;  // NOLINT(bugprone-tagged-union-member-count)
template <class Res>
class PendingAnswer;

namespace internal {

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
  friend class Answer;  // NOLINT(bugprone-tagged-union-member-count)
  template <class Res>
  friend class PendingAnswer;

  Step(Nfsstat4 status, bool paused) : status_(status), paused_(paused) {}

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
    server_->ReplyErased(&filled);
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
  using Server = internal::BasicCompoundServer<internal::ProgramOf<Res>>;

  explicit PendingAnswer(Server& server) : server_(&server) {}

  Server* server_ = nullptr;
};

// The way to answer one operation, whose result is a Res such as Read4Res. It is valid only until
// On() returns; to answer later, call Pause(). The first answer stands, and later ones are ignored.
//
// Answering cannot fail. The client gets REP_TOO_BIG or its like if the result has no room, and
// SERVERFAULT if it cannot be encoded; ServerCall::problem() then says why.
template <class Res>
class Answer {  // NOLINT(bugprone-tagged-union-member-count): a State is no tag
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
      server.ReplyErased(&apart);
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
  Step From(const ReadPlus4Args& args, ReadSource& source, const ReadPlusPolicy& policy = {}) {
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
    if (NFSXDR_LIKELY(state_ == State::kFlat && !call_->record.has_encoder)) {
      const internal::SessionLimits limits(channel, cache_this, call_->request_size,
                                           call_->at.count);
      if (NFSXDR_UNLIKELY(limits.status != Nfsstat4::kOk)) return limits.status;
      call_->cache_this = cache_this;
      if (NFSXDR_LIKELY(limits.reply_size < call_->record.limit())) {
        call_->record.LowerLimit(limits.reply_size, call_->out);
        call_->cache_binds = limits.cache_binds;
      }
      if (NFSXDR_LIKELY(internal::AmplyFits(4 + kMaxEncodedSize<Res>, call_->out.size())))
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
    return (is_flat() && internal::AmplyFits(size, call_->out.size())) || server().HasRoomFor(size);
  }

  // The COMPOUND's minor version.
  uint32_t minor_version() const {
    return is_flat() ? call_->at.minor_version : server_->minor_version();
  }
  // This operation's place in the COMPOUND, from 0.
  uint32_t operation_index() const { return index_; }
  // How many operations the COMPOUND says that it has.
  uint32_t operation_count() const {
    return is_flat() ? call_->at.count : server_->operation_count();
  }

  // Internal. For an operation that ServerCall's loop has read.
  Answer(internal::CallState& call, NfsOpnum4 opcode)
      : call_(&call), opcode_(opcode), state_(State::kFlat), index_(call.at.index) {}
  // Internal. For the operation that `server` has given out.
  explicit Answer(internal::BasicCompoundServer<internal::ProgramOf<Res>>& server)
      : server_(&server), state_(State::kOnServer), index_(server.operation_index()) {}
  // Internal. Whether the flat tier has written the result. If not, the server now has the call.
  NFSXDR_INLINE bool EndedFlat() {
    if (NFSXDR_LIKELY(state_ == State::kFlatAnswered)) return true;
    server();
    return false;
  }
  // Internal. How the operation stands, whatever the handler has returned.
  Step step() const { return {status_, state_ == State::kPaused}; }

 private:
  using Program = internal::ProgramOf<Res>;
  using Opcode = typename Program::Opcode;
  using Server = internal::BasicCompoundServer<Program>;
  enum class State : uint32_t { kFlat, kFlatAnswered, kOnServer, kAnswered, kPaused };

  bool is_flat() const { return state_ < State::kOnServer; }

  template <class Write>
  NFSXDR_INLINE bool TryFlat(Nfsstat4 status, Write write) {
    if (state_ != State::kFlat || !call_->record.template TryFor<Res>(call_->out, write))
      return false;
    status_ = status;
    state_ = State::kFlatAnswered;
    return true;
  }

  NFSXDR_INLINE Server& server() {
    if constexpr (std::is_same_v<Program, internal::Nfs4Program>) {
      if (is_flat()) {
        const bool open = state_ == State::kFlat;
        if (!open) call_->Answered(status_);
        server_ = &call_->HandOver(open ? opcode_ : Opcode::kIllegal);
        state_ = open ? State::kOnServer : State::kAnswered;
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

  union {
    internal::CallState* call_;  // while is_flat()
    Server* server_;
  };
  Opcode opcode_{};
  State state_;
  uint32_t index_;
  Nfsstat4 status_ = Nfsstat4::kOk;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SERVING_ANSWER_H_
