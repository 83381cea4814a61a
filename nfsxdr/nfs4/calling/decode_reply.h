// DecodeReply: a whole COMPOUND reply, from the RPC header to the last result that is wanted.
#ifndef NFSXDR_NFS4_CALLING_DECODE_REPLY_H_
#define NFSXDR_NFS4_CALLING_DECODE_REPLY_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "nfsxdr/nfs4/calling/compound_reply.h"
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
  bool ok() const { return status_ == Nfsstat4::kOk; }
  // kOk, or the status of the first result that failed. It is kBadxdr if the reply is malformed or
  // is another call's, and kServerfault if there is a refusal().
  Nfsstat4 status() const { return status_; }
  // How many operations have succeeded, counted from the COMPOUND's first, which is SEQUENCE in a
  // session. After a failure, that is the index of the one that failed.
  uint32_t successes() const { return successes_; }
  // What is malformed in the reply; ok() if nothing is.
  const Error& error() const { return error_; }
  // The RPC header if the server refused the call without running it, and else nullopt.
  const std::optional<ReplyHeader>& refusal() const { return refusal_; }

 private:
  friend struct internal::ReplyAccess;

  explicit ReplyOutcome(uint32_t successes) : successes_(successes) {}

  Nfsstat4 status_ = Nfsstat4::kOk;
  uint32_t successes_;
  std::optional<ReplyHeader> refusal_;
  Error error_;
};

namespace internal {

// How far a reply has been read.
struct ReplyPlace {
  SizedCursor rest;
  uint32_t count = 0;               // of its results
  Nfsstat4 status = Nfsstat4::kOk;  // the COMPOUND's
};

// Reads a reply item by item: a success on the flat tier, and any other through a CompoundReply.
// The functions that are out of line get only copies, so that the place, the results and whatever a
// visitor adds to can stay in registers.
struct ReplyAccess {
  template <class... Results>
  NFSXDR_INLINE static ReplyOutcome Decode(const Bytes& message, uint32_t xid,
                                           Results&... results) {
    ReplyOutcome outcome(sizeof...(Results));
    ReplyPlace place = {SizedCursor(CursorOf(message))};
    if (NFSXDR_LIKELY(TryFlatHeaders(place, xid)) || ReadHeaders(place, xid, 0, outcome))
      ReadResults(message, place, 0, outcome, results...);
    return outcome;
  }

  // The same from the result after SEQUENCE. If `count` is not zero, the caller has found it at
  // `second` in the first fragment, and the COMPOUND has succeeded.
  template <class... Results>
  NFSXDR_INLINE static ReplyOutcome DecodeAfterSequence(const Bytes& message, uint32_t xid,
                                                        const std::byte* second, uint32_t count,
                                                        Results&... results) {
    ReplyOutcome outcome(1 + sizeof...(Results));
    ReplyPlace place = {SizedCursor(CursorOf(message)), count};
    if (NFSXDR_LIKELY(count != 0)) place.rest.Advance(static_cast<size_t>(second - place.rest.pos));
    if (count != 0 || ReadHeaders(place, xid, 1, outcome))
      ReadResults(message, place, 1, outcome, results...);
    return outcome;
  }

 private:
  // A CompoundReply that stands at result `index` of a message of `size` bytes.
  struct Careful {
    NFSXDR_INLINE Careful(const ReplyPlace& place, size_t size, uint32_t index)
        : decoder(Bytes(place.rest.cursor()), {.keep_unknown_enums = true}),
          reply(decoder, place.status, place.count, index) {
      ReaderOf(decoder).set_offset(size - decoder.remaining());
    }

    Decoder decoder;
    CompoundReply reply;
  };

  // An accepted reply with no verifier, NFS4_OK and an empty tag: all zeros after the type.
  NFSXDR_INLINE static bool TryFlatHeaders(ReplyPlace& place, uint32_t xid) {
    const std::byte* const at = place.rest.pos;
    if (place.rest.window < 36 || LoadWord<uint64_t>(at) != (uint64_t{xid} << 32 | 1) ||
        (LoadWord<uint64_t>(at + 8) | LoadWord<uint64_t>(at + 16) | LoadWord<uint64_t>(at + 24)) !=
            0) {
      return false;
    }
    place.count = LoadWord<uint32_t>(at + 32);
    place.rest.Advance(36);
    return true;
  }

  // Reads the headers, and passes over SEQUENCE if `first` is 1. If that fails, `outcome` says why.
  static bool ReadHeadersApart(ReplyPlace& place, uint32_t xid, uint32_t first,
                               ReplyOutcome& outcome);
  NFSXDR_INLINE static bool ReadHeaders(ReplyPlace& place, uint32_t xid, uint32_t first,
                                        ReplyOutcome& outcome) {
    ReplyPlace apart = place;
    const bool read = ReadHeadersApart(apart, xid, first, outcome);
    place = apart;
    return read;
  }

  template <class... Results>
  NFSXDR_INLINE static void ReadResults(const Bytes& message, ReplyPlace& place, uint32_t index,
                                        ReplyOutcome& outcome, Results&... results) {
    static_cast<void>((... && ReadResult(message, place, index++, outcome, results)));
  }

  template <class Result>
  NFSXDR_INLINE static bool ReadResult(const Bytes& message, ReplyPlace& place, uint32_t index,
                                       ReplyOutcome& outcome, Result& result) {
    if (NFSXDR_LIKELY(index < place.count && TryFlat(place.rest, result))) return true;
    if constexpr (IsResultReader<Result>) {
      // Many segments or entries are no rare case, so this stays inline, with the visitor.
      Careful careful(place, message.size(), index);
      const bool read = Check(careful.reply.Get({index}, result), index, outcome);
      place.rest = SizedCursor(CursorOf(careful.decoder.rest()));
      return read;
    } else {
      Rarely();
      ReplyPlace moved = place;
      const bool read = OnCopy(result, [&](Result& apart) NFSXDR_INLINE_LAMBDA {
        return ReadValue(moved, message.size(), index, apart, outcome);
      });
      place.rest = moved.rest;
      return read;
    }
  }

  template <class Result>
  NFSXDR_INLINE static bool TryFlat(SizedCursor& rest, Result& result) {
    if constexpr (IsResultReader<Result>) {
      if (rest.window < 8 ||
          LoadWord<uint64_t>(rest.pos) != SuccessOf(OpTraits<typename Result::Args>::kOpcode))
        return false;
      SizedCursor body = rest;
      body.Advance(8);
      if (!result.TryFlat(body)) return false;
      rest = body;
      return true;
    } else {
      FlatReader in(rest.pos, rest.pos + rest.window);
      NfsOpnum4 opcode{};
      if (!in.Claim(4 + kMinEncodedSize<Result>) || !in.Get(nullptr, opcode) ||
          !ResultTraits<Result>::Answers(opcode) || !HasWord(in.pos(), Nfsstat4::kOk) ||
          !in.Get(nullptr, result)) {
        return false;
      }
      rest.pos = in.pos();
      rest.window = in.unclaimed();
      return true;
    }
  }

  template <class Result>
  NFSXDR_NOINLINE static bool ReadValue(ReplyPlace& place, size_t size, uint32_t index,
                                        Result& result, ReplyOutcome& outcome) {
    // A success of a fixed size, such as SEQUENCE's, is quickest to copy into one piece.
    using Ok = typename ResultTraits<Result>::Ok;
    if constexpr ((Codec<Ok>::kFlags & kAnyBitsValid) != 0) {
      std::byte whole[(std::is_same_v<Ok, Result> ? 4 : 8) + kMinEncodedSize<Ok>];
      SizedCursor joined({whole, whole + sizeof whole});
      if (Cursor rest = place.rest.cursor(); index < place.count && rest.size() >= sizeof whole) {
        rest.CopyOut(whole, sizeof whole);
        rest.Refill();
        if (TryFlat(joined, result)) {
          place.rest = SizedCursor(rest);
          return true;
        }
      }
    }
    Careful careful(place, size, index);
    const OpStatus status = careful.reply.GetValue(index, &ResultTraits<Result>::Answers, result);
    place.rest = SizedCursor(CursorOf(careful.decoder.rest()));
    return Check(status, index, outcome);
  }

  // Returns `status.ok()`, and else makes it the outcome.
  static bool Check(const OpStatus& status, uint32_t index, ReplyOutcome& outcome);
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
  if constexpr (kAreResults) return internal::ReplyAccess::Decode(message, xid, results...);
}

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_CALLING_DECODE_REPLY_H_
