// Error: the first thing that went wrong in an encoder or decoder, and where.
#ifndef NFSXDR_XDR_ERROR_H_
#define NFSXDR_XDR_ERROR_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/xdr/internal/inlining.h"

namespace nfsxdr {

// The comments say what Error::value() holds.
enum class ErrorCode : uint8_t {
  kOk,
  // Input that is not valid XDR, or a value that cannot be encoded.
  kTruncated,      // the least number of bytes that are missing
  kTooLong,        // the length or count that exceeds its bound
  kBadBool,        // the word
  kBadEnum,        // the word
  kNoArm,          // the discriminant
  kBadPadding,     // the byte
  kTrailingBytes,  // how many
  kBadValue,       // a value that the protocol forbids here
  // Output that has no room.
  kOverLimit,    // the bytes asked for
  kNoMemory,     // the bytes asked for
  kNoFragments,  // the bytes asked for
  // Calls in the wrong order.
  kOpenReservation,  // how many are open
  kMisuse,
  // Results that do not answer the request.
  kWrongOperation,  // the opcode found
  kMissingResult,   // how many results there are
  kSegmentGap,      // the segment's file offset, here and below
  kSegmentOverlap,
  kSegmentOverflow,
  kSegmentOutsideRequest,
  kUnknownSegment,  // the content type
  // Builders.
  kUnfinishedBuilder,
  kEncoderHeld,
  kUnreadData,  // the status with which reading the data of a WRITE failed
};

// A field's name or, if `name` is null, an array index.
struct PathStep {
  const char* name;
  uint32_t index;
};

// Trivially copyable, and cheap to create. "nfsxdr/xdr/text.h" prints it.
class Error {
 public:
  // A deeper path loses its outermost steps.
  static constexpr size_t kMaxPathSteps = 16;

  // Leaves the details unwritten. Were it constexpr, g++ would clear them all.
  NFSXDR_INLINE Error() {}                     // NOLINT
  constexpr explicit Error(std::nullptr_t) {}  // no error, as a constant
  Error(ErrorCode code, size_t offset, uint64_t value = 0) { Set(code, offset, value); }

  NFSXDR_INLINE bool ok() const { return code_ == ErrorCode::kOk; }
  ErrorCode code() const { return code_; }

  // Where the faulty item starts, counted from the start of the message.
  size_t offset() const { return ok() ? 0 : details_.offset; }
  uint64_t value() const { return ok() ? 0 : details_.value; }

  // The way to the faulty item, outermost step first.
  std::span<const PathStep> path() const {
    if (ok()) return {};
    return std::span(details_.steps).last(details_.depth);
  }

  void Set(ErrorCode code, size_t offset, uint64_t value) {
    code_ = code;
    details_.offset = offset;
    details_.value = value;
    details_.depth = 0;
  }
  NFSXDR_INLINE void Clear() { code_ = ErrorCode::kOk; }

  // Names the field that holds the path so far. `name` must outlive the error; null adds nothing.
  NFSXDR_COLD void Within(const char* name) {
    if (name != nullptr) Prepend({name, 0});
  }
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
