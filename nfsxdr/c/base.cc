#include "nfsxdr/c/base.h"

#include <cinttypes>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <span>

#include "nfsxdr/c/internal/bridge.h"
#include "nfsxdr/version.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal {
namespace {

nfsxdr_code CodeOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kOk:
      return NFSXDR_OK;
    case ErrorCode::kTruncated:
    case ErrorCode::kTooLong:
    case ErrorCode::kBadBool:
    case ErrorCode::kBadEnum:
    case ErrorCode::kNoArm:
    case ErrorCode::kBadPadding:
    case ErrorCode::kTrailingBytes:
    case ErrorCode::kBadValue:
      return NFSXDR_BAD_XDR;
    case ErrorCode::kOverLimit:
    case ErrorCode::kNoMemory:
    case ErrorCode::kNoFragments:
      return NFSXDR_NO_ROOM;
    case ErrorCode::kWrongOperation:
    case ErrorCode::kMissingResult:
    case ErrorCode::kSegmentGap:
    case ErrorCode::kSegmentOverlap:
    case ErrorCode::kSegmentOverflow:
    case ErrorCode::kSegmentOutsideRequest:
    case ErrorCode::kUnknownSegment:
      return NFSXDR_BAD_REPLY;
    case ErrorCode::kOpenReservation:
    case ErrorCode::kMisuse:
    case ErrorCode::kUnfinishedBuilder:
    case ErrorCode::kEncoderHeld:
    case ErrorCode::kUnreadData:
    case ErrorCode::kLateWrite:
      break;
  }
  return NFSXDR_MISUSE;
}

// ToString(error), without the heap.
void Describe(const Error& error, std::span<char> text) {
  const auto append = [&](const char* format, auto... values) {
    const int length = std::snprintf(text.data(), text.size(), format, values...);
    text = text.subspan(Min(static_cast<size_t>(length), text.size() - 1));
  };
  append("offset %zu%s", error.offset(), error.path().empty() ? "" : ", ");
  for (const PathStep& step : error.path()) {
    if (step.name == nullptr) {
      append("[%" PRIu32 "]", step.index);
    } else {
      append("%s%s", &step == error.path().data() ? "" : ".", step.name);
    }
  }
  const CauseText cause = CauseTextOf(error.code());
  append(": %s", cause.before);
  if (cause.after != nullptr) append("%" PRIu64 "%s", error.value(), cause.after);
}

}  // namespace

nfsxdr_code Report(const Error& error, nfsxdr_error* to) {
  const nfsxdr_code code = CodeOf(error.code());
  if (code != NFSXDR_OK && to != nullptr) {
    to->code = code;
    to->offset = error.offset();
    Describe(error, to->text);
  }
  return code;
}

}  // namespace nfsxdr::internal

using nfsxdr::Bytes;
using nfsxdr::internal::Held;

int nfsxdr_version(void) { return NFSXDR_VERSION; }

size_t nfsxdr_bytes_copy(const nfsxdr_bytes* bytes, void* to, size_t capacity) {
  return Held<const Bytes>(bytes).CopyTo({static_cast<std::byte*>(to), capacity});
}

size_t nfsxdr_bytes_fragments(const nfsxdr_bytes* bytes, iovec* to, size_t capacity) {
  size_t count = 0;
  for (const std::span<const std::byte> chunk : Held<const Bytes>(bytes).chunks()) {
    if (count < capacity) to[count] = {const_cast<std::byte*>(chunk.data()), chunk.size()};
    ++count;
  }
  return count;
}
