// DecodeReply: a whole COMPOUND reply, from the RPC header to the last result that is wanted.
#ifndef NFSXDR_NFS4_DECODE_REPLY_H_
#define NFSXDR_NFS4_DECODE_REPLY_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "nfsxdr/nfs4/compound_reply.h"
#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/nfs4/internal/result_reader.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// How a whole call ended: what DecodeReply() returns.
class ReplyOutcome {
 public:
  // Whether every result that was asked for is a success.
  NFSXDR_INLINE bool ok() const { return status_ == Nfsstat4::kOk; }
  // kOk, or the status of the first result that failed. It is kBadxdr if the reply is malformed or
  // is another call's, and kServerfault if there is a refusal().
  NFSXDR_INLINE Nfsstat4 status() const { return status_; }
  // How many of the results are successes. After a failure, that is the index of the one that
  // failed.
  uint32_t successes() const { return successes_; }
  // What is malformed in the reply; ok() if nothing is.
  const Error& error() const { return error_; }
  // The RPC header if the server refused the call without running it, and else nullopt.
  const std::optional<ReplyHeader>& refusal() const { return refusal_; }

 private:
  friend struct internal::ReplyAccess;

  NFSXDR_INLINE explicit ReplyOutcome(uint32_t successes) : successes_(successes) {}

  Nfsstat4 status_ = Nfsstat4::kOk;
  uint32_t successes_;
  std::optional<ReplyHeader> refusal_;
  Error error_;
};

namespace internal {

struct ReplyAccess {
  NFSXDR_INLINE static ReplyOutcome Success(uint32_t count) { return ReplyOutcome(count); }

  // Each step reads one result, and calls `rest()` for those that follow. A reader takes delivery
  // only once all of them have proved plain.
  template <class Result, class Rest>
  NFSXDR_INLINE static bool TryFlat(FlatReader& in, Result& result, Rest rest) {
    if constexpr (IsResultReader<Result>) {
      uint64_t start = 0;
      ReaderAccess::Found<Result> found;
      if (!in.Word(start) || start != SuccessOf(OpTraits<typename Result::Args>::kOpcode) ||
          !ReaderAccess::Look(result, in, found) || !rest()) {
        return false;
      }
      ReaderAccess::Deliver(result, found);
      return true;
    } else {
      NfsOpnum4 opcode{};
      return in.Get(nullptr, opcode) && ResultTraits<Result>::Answers(opcode) &&
             LoadWord<uint32_t>(in.pos()) == 0 && in.Get(nullptr, result) && rest();
    }
  }

  NFSXDR_INLINE static bool TryFlatResults(FlatReader& /*in*/) { return true; }
  template <class First, class... Others>
  NFSXDR_INLINE static bool TryFlatResults(FlatReader& in, First& first, Others&... others) {
    return TryFlat(in, first, [&]() NFSXDR_INLINE_LAMBDA { return TryFlatResults(in, others...); });
  }

  template <class Result>
  static constexpr uint64_t LeastSize() {
    if constexpr (IsResultReader<Result>) {
      return 8;
    } else {
      return 4 + kMinEncodedSize<Result>;
    }
  }

  template <class... Results>
  NFSXDR_INLINE static bool TryFlatReply(const Bytes& message, uint32_t xid, Results&... results) {
    // An accepted reply with no verifier, NFS4_OK and an empty tag: all zeros after the type.
    constexpr size_t kHeaders = 36;
    FlatReader in(CursorOf(message).pos, CursorOf(message).end);
    if (!in.Claim((kHeaders + ... + LeastSize<Results>()))) return false;
    const std::byte* header = in.Advance(kHeaders);
    return LoadWord<uint64_t>(header) == (uint64_t{xid} << 32 | uint32_t{1}) &&
           (LoadWord<uint64_t>(header + 8) | LoadWord<uint64_t>(header + 16) |
            LoadWord<uint64_t>(header + 24)) == 0 &&
           LoadWord<uint32_t>(header + 32) >= sizeof...(Results) && TryFlatResults(in, results...);
  }

  // Reads the headers. If no results follow, `outcome` has the reason.
  static CompoundReply Open(Decoder& decoder, uint32_t xid, ReplyOutcome& outcome);
  static void Note(OpStatus status, ReplyOutcome& outcome);

  template <class Result>
  NFSXDR_NOINLINE static OpStatus GetValue(CompoundReply& reply, uint32_t index, Result& result) {
    return reply.GetCarefully(index, &ResultTraits<Result>::Answers, result);
  }

  template <class Result>
  NFSXDR_INLINE static OpStatus Get(CompoundReply& reply, uint32_t index, Result& result) {
    if constexpr (IsResultReader<Result>) {
      return reply.Get({index}, result);
    } else {
      return OnCopy(result, [&](Result& apart) { return GetValue(reply, index, apart); });
    }
  }

  // Inline, and showing no result to code that is not: the results, and whatever a reader's visitor
  // adds to, can then live in registers.
  template <class... Results>
  NFSXDR_INLINE static ReplyOutcome DecodeCarefully(const Bytes& message, uint32_t xid,
                                                    Results&... results) {
    ReplyOutcome outcome(0);
    Decoder decoder(message);
    CompoundReply reply = Open(decoder, xid, outcome);
    uint32_t index = 0;
    (..., (outcome.ok() ? Note(Get(reply, index++, results), outcome) : void()));
    return outcome;
  }
};

}  // namespace internal

// Decodes the reply to call `xid`. `message` is one record without its marks. `results` receive the
// first results, in order, and borrow `message`. Each is a result such as Sequence4Res, or a
// ReadPlusLanding, ReadPlusWalk or ReaddirWalk; to skip one, pass a temporary, such as Putfh4Res().
//
// Check ok() of the outcome. After an NFS error, the result that failed holds that error and its
// body, and those after it mean nothing.
template <class... Results>
[[nodiscard]] NFSXDR_INLINE ReplyOutcome DecodeReply(const Bytes& message, uint32_t xid,
                                                     Results&&... results) {
  constexpr bool kAreResults =
      sizeof...(Results) != 0 &&
      (... && (internal::IsResult<std::remove_reference_t<Results>> ||
               internal::IsResultReader<std::remove_reference_t<Results>>));
  static_assert(kAreResults,
                "DecodeReply() takes whole results that it can write to, such as Sequence4Res");
  if constexpr (kAreResults) {
    if (NFSXDR_LIKELY(internal::ReplyAccess::TryFlatReply(message, xid, results...)))
      return internal::ReplyAccess::Success(sizeof...(Results));
    // Many segments or entries are no rare case, and must not be compiled for size.
    if constexpr (!(... || internal::IsResultReader<std::remove_reference_t<Results>>))
      internal::Rarely();
    return internal::ReplyAccess::DecodeCarefully(message, xid, results...);
  }
}

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_DECODE_REPLY_H_
