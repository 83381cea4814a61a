// Error: the first thing that went wrong in an encoder or decoder, and where.
#ifndef NFSXDR_XDR_ERROR_H_
#define NFSXDR_XDR_ERROR_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/xdr/internal/inlining.h"

namespace nfsxdr {

// What went wrong. Where Error::value() has a meaning, it follows the colon.
enum class ErrorCode : uint8_t {
  kOk,                     // no error
  kTruncated,              // the input ends too early: the least number of bytes missing
  kTooLong,                // a length or count exceeds its bound: that length or count
  kBadBool,                // a bool is neither 0 nor 1: the word
  kBadEnum,                // an enum has no such value: the word
  kNoArm,                  // a union has no arm for its discriminant: the discriminant
  kBadPadding,             // padding is not zero: the byte
  kTrailingBytes,          // input is left over: how many bytes
  kBadValue,               // the protocol forbids a value here: the value
  kOverLimit,              // the message would pass its size limit: the bytes asked for
  kNoMemory,               // scratch and pages are full: the bytes asked for
  kNoFragments,            // no iovec or external entry is free: the bytes asked for
  kOpenReservation,        // reservations are not committed: how many
  kMisuse,                 // a call came out of order, or with an argument out of range
  kWrongOperation,         // a result is not for the operation sent: the opcode found
  kMissingResult,          // a successful reply lacks results: how many it has
  kSegmentGap,             // a gap precedes a READ_PLUS segment: its file offset
  kSegmentOverlap,         // a segment overlaps the one before: its file offset
  kSegmentOverflow,        // a segment ends past 2^64: its file offset
  kSegmentOutsideRequest,  // a segment is outside the range asked for: its file offset
  kUnknownSegment,         // a segment is neither data nor hole: its content type
  kUnfinishedBuilder,      // a builder's Commit() or Finish() was not called
  kEncoderHeld,            // the Encoder was used while a builder was open
  kUnreadData,             // the data for a WRITE could not be read: the NFS status
  kLateWrite,              // a WRITE's data would start past byte 4096 of the call: where
};

// One step on the way from a message to the item that is wrong.
struct PathStep {
  const char* name;  // a field's name, or null for an element of an array
  uint32_t index;    // the element's index, if `name` is null
};

// What went wrong in encoding or decoding, and where; or nothing, if ok(). It is trivially
// copyable, and does not borrow the message. ToString() in "nfsxdr/xdr/text.h" prints it.
class Error {
 public:
  // The most steps in path(). A deeper path loses its outermost ones.
  static constexpr size_t kMaxPathSteps = 16;

  // No error. It is not constexpr, because g++ would then clear all the details.
  Error() {}  // NOLINT
  // No error, as a constant.
  constexpr explicit Error(std::nullptr_t) {}
  // An error at byte `offset`, with an empty path.
  Error(ErrorCode code, size_t offset, uint64_t value = 0) { Set(code, offset, value); }

  // Whether nothing went wrong.
  bool ok() const { return code_ == ErrorCode::kOk; }
  // What went wrong.
  ErrorCode code() const { return code_; }

  // Where the faulty item starts, counted from the start of the message. Zero if ok().
  size_t offset() const { return ok() ? 0 : details_.offset; }
  // The number that goes with code(); see ErrorCode. Zero if ok().
  uint64_t value() const { return ok() ? 0 : details_.value; }

  // The fields and indices that lead to the faulty item, outermost first. It borrows this Error.
  std::span<const PathStep> path() const {
    if (ok()) return {};
    return std::span(details_.steps).last(details_.depth);
  }

  // Replaces the error, and empties the path.
  void Set(ErrorCode code, size_t offset, uint64_t value) {
    code_ = code;
    details_.offset = offset;
    details_.value = value;
    details_.depth = 0;
  }
  // Makes it ok().
  void Clear() { code_ = ErrorCode::kOk; }

  // Puts a field's name at the front of the path. `name` must outlive the error; null adds nothing.
  NFSXDR_COLD void Within(const char* name) {
    if (name != nullptr) Prepend({name, 0});
  }
  // Puts an array index at the front of the path.
  NFSXDR_COLD void WithinElement(size_t index) { Prepend({nullptr, static_cast<uint32_t>(index)}); }

 private:
  struct Details {
    size_t offset;
    uint64_t value;
    size_t depth;
    PathStep steps[kMaxPathSteps];
  };

  void Prepend(PathStep step) {
    if (!ok() && details_.depth < kMaxPathSteps) {
      details_.steps[kMaxPathSteps - ++details_.depth] = step;
    }
  }

  ErrorCode code_ = ErrorCode::kOk;
  union {
    char none_ = 0;
    Details details_;
  };
};

namespace internal {

inline bool IsLackOfRoom(const Error& error) {
  return error.code() == ErrorCode::kOverLimit || error.code() == ErrorCode::kNoMemory ||
         error.code() == ErrorCode::kNoFragments;
}

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_XDR_ERROR_H_
