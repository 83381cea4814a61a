// Errors and bytes as std::string. Unlike the rest of the core, these functions allocate.
#ifndef NFSXDR_XDR_TEXT_H_
#define NFSXDR_XDR_TEXT_H_

#include <span>
#include <string>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/error.h"

namespace nfsxdr {

// The error's path as text, for example "resarray[2].rpr_contents[7].d_data".
inline std::string PathOf(const Error& error) {
  std::string path;
  for (const PathStep& step : error.path()) {
    if (step.name == nullptr) {
      path.append("[").append(std::to_string(step.index)).append("]");
    } else {
      path.append(path.empty() ? "" : ".").append(step.name);
    }
  }
  return path;
}

namespace internal {

// The words on either side of Error::value(), which is left out if `after` is null.
struct CauseText {
  const char* before;
  const char* after = nullptr;
};

constexpr CauseText CauseTextOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kOk:
      return {"no error"};
    case ErrorCode::kTruncated:
      return {"input ends ", " or more bytes too early"};
    case ErrorCode::kTooLong:
      return {"length ", " exceeds its bound"};
    case ErrorCode::kBadBool:
      return {"", " is not a bool"};
    case ErrorCode::kBadEnum:
      return {"", " is not a value of this enum"};
    case ErrorCode::kNoArm:
      return {"the union has no arm for ", ""};
    case ErrorCode::kBadPadding:
      return {"padding holds the byte ", ", not 0"};
    case ErrorCode::kTrailingBytes:
      return {"", " bytes are left over"};
    case ErrorCode::kBadValue:
      return {"the value ", " is not allowed here"};
    case ErrorCode::kOverLimit:
      return {"", " more bytes would pass the size limit"};
    case ErrorCode::kNoMemory:
      return {"the buffer has no memory for ", " more bytes"};
    case ErrorCode::kNoFragments:
      return {"the buffer has no descriptors for ", " more bytes"};
    case ErrorCode::kOpenReservation:
      return {"", " reservations are not committed"};
    case ErrorCode::kMisuse:
      return {"a call came out of order, or with an argument out of range"};
    case ErrorCode::kWrongOperation:
      return {"operation ", " is not the one that was sent"};
    case ErrorCode::kMissingResult:
      return {"a successful reply ends after only ", " results"};
    case ErrorCode::kSegmentGap:
      return {"a gap precedes the segment at file offset ", ""};
    case ErrorCode::kSegmentOverlap:
      return {"the segment at file offset ", " overlaps the one before"};
    case ErrorCode::kSegmentOverflow:
      return {"the segment at file offset ", " ends past 2^64"};
    case ErrorCode::kSegmentOutsideRequest:
      return {"the segment at file offset ", " is outside the requested range"};
    case ErrorCode::kUnknownSegment:
      return {"segment type ", " is neither data nor hole"};
    case ErrorCode::kUnfinishedBuilder:
      return {"a builder is still open: call its Commit() or Finish()"};
    case ErrorCode::kEncoderHeld:
      return {"the encoder was used while a builder was open"};
    case ErrorCode::kUnreadData:
      return {"reading the data to be written failed with NFS status ", ""};
    case ErrorCode::kLateWrite:
      return {"Linux would store wrong bytes for a WRITE whose data starts at byte ",
              ", past 4096: send it in a call of its own, or call AllowLateWrites()"};
  }
  return {"unknown error"};
}

}  // namespace internal

// What went wrong, without the place: for example "input ends 4 or more bytes too early".
inline std::string CauseOf(const Error& error) {
  const auto [before, after] = internal::CauseTextOf(error.code());
  if (after == nullptr) return before;
  return std::string(before).append(std::to_string(error.value())).append(after);
}

// The place and the cause, for example "offset 96, resarray[2].rpr_eof: 7 is not a bool".
inline std::string ToString(const Error& error) {
  if (error.ok()) return CauseOf(error);
  std::string text = std::string("offset ").append(std::to_string(error.offset()));
  if (!error.path().empty()) text.append(", ").append(PathOf(error));
  return text.append(": ").append(CauseOf(error));
}

// The text of anything that has a Describe() method, such as a Problem, cut to 256 bytes.
template <class Described>
  requires requires(const Described& described, std::span<char> text) { described.Describe(text); }
std::string ToString(const Described& described) {
  char text[256];
  return std::string(described.Describe(text));
}

// A copy of the bytes as they are. Escape it before you print a peer's text on a terminal.
inline std::string ToString(const Bytes& bytes) {
  std::string text(bytes.size(), '\0');
  bytes.CopyTo(std::as_writable_bytes(std::span(text)));
  return text;
}

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_TEXT_H_
