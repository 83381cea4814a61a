// CompoundClient and CallbackClient: encode a request, and give a typed handle to each result.
#ifndef NFSXDR_NFS4_CALLING_COMPOUND_CLIENT_H_
#define NFSXDR_NFS4_CALLING_COMPOUND_CLIENT_H_

#include <cstdint>
#include <optional>
#include <type_traits>

#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Stands for one operation of a request. CompoundClient::Add() gives it, and CompoundReply::Get()
// takes it and returns that operation's result, with the right type.
template <class Args>
struct OpHandle {
  uint32_t index = 0;  // the operation's place in the COMPOUND, from 0
};

// What a COMPOUND or CB_COMPOUND starts with.
struct CompoundHeader {
  uint32_t minor_version = internal::kNewestMinorVersion;  // 2 by default
  Bytes tag{};                                             // any text, which the reply repeats
  uint32_t callback_ident = 0;                             // sent only in a callback
};

namespace internal {

// The last offset in a call at which Linux's server finds a WRITE's data.
inline constexpr size_t kLastSafeWriteData = 4096;

template <class Program>
class BasicCompoundClient {
 public:
  // Appends `header` to `request`, which must be just past its RPC header and outlive the client.
  explicit BasicCompoundClient(Encoder& request, const CompoundHeader& header = {})
      : request_(request), out_(WriterOf(request)) {
    if (out_.Put("tag", header.tag) && out_.Put("minorversion", header.minor_version) &&
        (!Program::kHasCallbackIdent || out_.Put("callback_ident", header.callback_ident))) {
      count_at_ = request.ReserveSpace(4).data();
    }
    out_.set_count_at(count_at_);
    Expect(out_, kNoOpcode | kOfArguments, 0);
  }

  // Appends an operation; one without arguments is an empty struct, such as Getfh4Args. WRITE's
  // data is borrowed until the call is sent, and all else is copied. If it has no room or cannot be
  // encoded, the Encoder fails.
  template <IsArguments Args>
  OpHandle<Args> Add(const Args& args) {
    if constexpr (std::is_same_v<Args, Write4Args>) {
      if (!args.data.empty()) RefuseLateWrite();
    }
    if (out_.error().ok() && !(out_.Put("argop", OpcodeOf<Args>()) && out_.Put(nullptr, args))) {
      out_.error().WithinElement(count());
      out_.error().Within("argarray");
    }
    return Counted<Args>();
  }

  // The same for an operation of any type, such as the NfsArgop4 that a proxy has decoded. A late
  // WRITE is passed on as it came.
  OpHandle<typename Program::ArgOp> Add(const typename Program::ArgOp& operation) {
    if (out_.error().ok() && !out_.PutElement(count(), operation)) out_.error().Within("argarray");
    return Counted<typename Program::ArgOp>();
  }
  // Internal. It turns a wrong type into a compiler error that says what to write.
  template <class Other>
  void Add(const Other&) {
    static_assert(IsArguments<Other>,
                  "Add() takes the arguments of an operation, such as Putfh4Args{handle}");
  }

  // As Add(), but if the operation has no room, or is a late WRITE, it returns nullopt, and the
  // request is as before. An operation that cannot be encoded at all gives nullopt too, and fails
  // the Encoder.
  template <class Args>
  std::optional<OpHandle<Args>> TryAdd(const Args& args) {
    const Mark before = request_.mark();
    const OpHandle<Args> handle = Add(args);
    if (request_.ok()) return handle;
    if (IsLackOfRoom(request_.error()) || request_.error().code() == ErrorCode::kLateWrite)
      request_.Truncate(before);
    return std::nullopt;
  }

  // Appends only the opcode. A builder, such as WriteBuilder, must then write the arguments.
  template <class Args>
  OpHandle<Args> Begin() {
    if constexpr (std::is_same_v<Args, Write4Args>) RefuseLateWrite();
    out_.Put("argop", OpcodeOf<Args>());
    Expect(out_, ArgumentsFor(OpcodeOf<Args>()), count());
    return Counted<Args>();
  }

  // Lets a WRITE's data start past byte 4096 of the call, which otherwise fails with kLateWrite.
  // Linux's server (6.1 and 6.12 at least) reports success for such a WRITE, and stores wrong
  // bytes.
  void AllowLateWrites() { allow_late_writes_ = true; }

 private:
  template <class Args>
  static constexpr typename Program::Opcode OpcodeOf() {
    return OpTraits<Args>::kOpcode;
  }

  void RefuseLateWrite() {
    const size_t data_at = out_.size() + 4 + kMinEncodedSize<Write4Args>;
    if (data_at > kLastSafeWriteData && !allow_late_writes_)
      out_.Fail(ErrorCode::kLateWrite, data_at);
  }

  // False if the header had no room, or has been truncated away.
  bool HasHeader() const { return count_at_ != nullptr && count_at_ == out_.count_at(); }
  uint32_t count() const { return HasHeader() ? LoadWord<uint32_t>(count_at_) : 0; }

  // The count lives in the request, which is therefore whole after every operation and truncation.
  template <class Args>
  OpHandle<Args> Counted() {
    const uint32_t index = count();
    if (HasHeader()) {
      StoreWord(count_at_, index + 1);
    } else {
      out_.Fail(ErrorCode::kMisuse, 0);
    }
    return {index};
  }

  Encoder& request_;
  CarefulWriter& out_;
  std::byte* count_at_ = nullptr;
  bool allow_late_writes_ = false;
};

}  // namespace internal

// Encodes a request one operation at a time. Use
// EncodeCall() instead, unless the operations are known only at run time, or the call needs a tag,
// RPCSEC_GSS or RDMA.
//
// The request is complete after each Add(). Errors go to the Encoder, so check its Finish().
using CompoundClient = internal::BasicCompoundClient<internal::Nfs4Program>;
// The same for a server's CB_COMPOUND.
using CallbackClient = internal::BasicCompoundClient<internal::CallbackProgram>;

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_CALLING_COMPOUND_CLIENT_H_
