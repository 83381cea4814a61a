// CompoundReply and CallbackReply: read a reply's results through the request's handles.
#ifndef NFSXDR_NFS4_CALLING_COMPOUND_REPLY_H_
#define NFSXDR_NFS4_CALLING_COMPOUND_REPLY_H_

#include <cstdint>

#include "nfsxdr/nfs4/calling/compound_client.h"
#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/nfs4/internal/result_reader.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// How one operation of a COMPOUND ended, as its client sees it.
class OpStatus {
 public:
  // Whether the operation ran and succeeded.
  bool ok() const { return status_ == Nfsstat4::kOk; }
  // The operation's own status if it ran, and else that of the failure before it. kBadxdr if the
  // reply is malformed.
  Nfsstat4 status() const { return status_; }
  // Whether the reply has a result for the operation. False if an earlier one failed, if the server
  // did not know the opcode, or if the reply is malformed.
  bool executed() const { return executed_; }
  // What is malformed in the reply; ok() if nothing is. It is valid while the Decoder lives.
  const Error& error() const {
    return status_ == Nfsstat4::kBadxdr && error_ != nullptr ? *error_ : kNoError;
  }

 private:
  template <class Program>
  friend class internal::BasicCompoundReply;

  static constexpr Error kNoError{nullptr};

  Nfsstat4 status_ = Nfsstat4::kOk;
  bool executed_ = true;
  const Error* error_ = nullptr;
};

// One operation's status and result, such as Result<Read4Res>. It borrows the reply's bytes.
template <class Res>
class Result : public OpStatus {
 public:
  using Ok = typename internal::ResultTraits<Res>::Ok;  // the body's type, such as Read4Resok

  // The body of a success, such as Read4Resok. Call it only if ok().
  const Ok& operator*() const { return internal::ResultTraits<Res>::Body(response_); }
  // The same, as a pointer.
  const Ok* operator->() const { return &**this; }

  // The whole result, for an error that has a body, such as a denied lock. Call it only if
  // executed().
  const Res& response() const { return response_; }

 private:
  template <class Program>
  friend class internal::BasicCompoundReply;

  Res response_;
};

namespace internal {

template <class Program>
class BasicCompoundReply {
 public:
  // Reads the COMPOUND's header from `reply`, which must be just past its RPC header. `reply` must
  // outlive this object, and any use of a result's error().
  explicit BasicCompoundReply(Decoder& reply);

  // The whole COMPOUND's status, as the server gives it; kBadxdr if the header is malformed.
  Nfsstat4 status() const { return status_; }
  // The tag that the server sent back. It borrows the reply's bytes.
  const Bytes& tag() const { return tag_; }

  // Decodes the result of the operation that `handle` stands for. It borrows the reply's bytes.
  // Check its ok(), which is false for an NFS error, an operation that did not run, and a malformed
  // reply.
  template <class Args>
  [[nodiscard]] Result<typename OpTraits<Args>::Res> Get(OpHandle<Args> handle) {
    Result<typename OpTraits<Args>::Res> result;
    static_cast<OpStatus&>(result) = GetValue(handle.index, &Is<Args>, result.response_);
    return result;
  }

  // The same, but it gives the result to a ReadPlusLanding, ReadPlusWalk or ReaddirWalk, in one
  // pass.
  template <IsResultReader Reader>
  [[nodiscard]] NFSXDR_INLINE OpStatus Get(OpHandle<typename Reader::Args> handle, Reader& reader) {
    OpStatus outcome = Enter(handle);
    if (outcome.ok()) outcome = Entered(reader.Read(decoder_));
    if (!outcome.ok()) reader.Failed(outcome.status(), next_ > handle.index);
    return outcome;
  }

  // Decodes the next result, whatever its operation, as a proxy needs it. Returns false after the
  // last one, and if the reply is malformed: the Decoder then has the error.
  [[nodiscard]] bool Next(typename Program::ResOp& result);

  // Reads only an operation's opcode and status. If that is ok(), the Decoder stands at the body,
  // for a function such as WalkReadPlus(), which must read all of it before the next result is
  // asked for.
  template <class Args>
  [[nodiscard]] OpStatus Enter(OpHandle<Args> handle) {
    return EnterAt(handle.index, &Is<Args>);
  }

 private:
  friend struct ReplyAccess;
  using Opcode = typename Program::Opcode;
  using OpcodeTest = bool (*)(Opcode);

  template <class Args>
  static bool Is(Opcode opcode) {
    return opcode == OpTraits<Args>::kOpcode;
  }

  // Goes on from result `next`, at which `reply` stands.
  BasicCompoundReply(Decoder& reply, Nfsstat4 status, uint32_t count, uint32_t next)
      : decoder_(reply), status_(status), count_(count), next_(next) {}

  CarefulReader& in() { return ReaderOf(decoder_); }

  template <class Res>
  OpStatus GetValue(uint32_t index, OpcodeTest expected, Res& response) {
    const OpStatus found = Seek(index, expected);
    if (!found.ok()) return found;
    const bool decoded = in().Get(nullptr, response);
    return Ended(decoded, decoded ? ResultTraits<Res>::Status(response) : Nfsstat4::kBadxdr);
  }

  // Reads up to and including the opcode of result `index`.
  OpStatus Seek(uint32_t index, OpcodeTest expected);
  OpStatus EnterAt(uint32_t index, OpcodeTest expected);
  // After a reader has taken the body that Enter() found, and said `status` of it.
  OpStatus Entered(Nfsstat4 status);
  OpStatus Ended(bool decoded, Nfsstat4 status);
  OpStatus Malformed();

  Decoder& decoder_;
  Bytes tag_;
  Nfsstat4 status_ = Nfsstat4::kOk;
  Nfsstat4 failure_ = Nfsstat4::kOk;  // of the results read so far
  uint32_t count_ = 0;
  uint32_t next_ = 0;
};

extern template class BasicCompoundReply<Nfs4Program>;
extern template class BasicCompoundReply<CallbackProgram>;

}  // namespace internal

// Reads the reply to a request that a CompoundClient or CallbackClient encoded. For a call from
// EncodeCall(), use DecodeReply() instead.
//
// Ask for results in the order of their operations; going back is kMisuse. Those not asked for are
// checked and skipped. Enum values that the protocol does not declare are kept.
using CompoundReply = internal::BasicCompoundReply<internal::Nfs4Program>;
// The same for the reply to a CB_COMPOUND.
using CallbackReply = internal::BasicCompoundReply<internal::CallbackProgram>;

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_CALLING_COMPOUND_REPLY_H_
