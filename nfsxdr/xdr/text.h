// Errors and bytes as std::string. Unlike the rest of the core, these functions allocate.
#ifndef NFSXDR_XDR_TEXT_H_
#define NFSXDR_XDR_TEXT_H_

#include <string>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/error.h"

namespace nfsxdr {

// For example "resarray[2].rpr_contents[7].d_data".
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

// For example "input ends 4 bytes too early".
inline std::string CauseOf(const Error& error) {
  const auto with_value = [&](const char* before, const char* after) {
    return std::string(before).append(std::to_string(error.value())).append(after);
  };
  switch (error.code()) {
    case ErrorCode::kOk:
      return "no error";
    case ErrorCode::kTruncated:
      return with_value("input ends ", " or more bytes too early");
    case ErrorCode::kTooLong:
      return with_value("length ", " exceeds its bound");
    case ErrorCode::kBadBool:
      return with_value("", " is not a bool");
    case ErrorCode::kBadEnum:
      return with_value("", " is not a value of this enum");
    case ErrorCode::kNoArm:
      return with_value("the union has no arm for ", "");
    case ErrorCode::kBadPadding:
      return with_value("padding holds the byte ", ", not 0");
    case ErrorCode::kTrailingBytes:
      return with_value("", " bytes are left over");
    case ErrorCode::kBadValue:
      return with_value("the value ", " is not allowed here");
    case ErrorCode::kOverLimit:
      return with_value("", " more bytes would pass the size limit");
    case ErrorCode::kNoMemory:
      return with_value("the buffer has no memory for ", " more bytes");
    case ErrorCode::kNoFragments:
      return with_value("the buffer has no descriptors for ", " more bytes");
    case ErrorCode::kOpenReservation:
      return with_value("", " reservations are not committed");
    case ErrorCode::kMisuse:
      return "a call came out of order, or with an argument out of range";
    case ErrorCode::kWrongOperation:
      return with_value("operation ", " is not the one that was sent");
    case ErrorCode::kMissingResult:
      return with_value("a successful reply ends after only ", " results");
    case ErrorCode::kSegmentGap:
      return with_value("a gap precedes the segment at file offset ", "");
    case ErrorCode::kSegmentOverlap:
      return with_value("the segment at file offset ", " overlaps the one before");
    case ErrorCode::kSegmentOverflow:
      return with_value("the segment at file offset ", " ends past 2^64");
    case ErrorCode::kSegmentOutsideRequest:
      return with_value("the segment at file offset ", " is outside the requested range");
    case ErrorCode::kUnknownSegment:
      return with_value("segment type ", " is neither data nor hole");
  }
  return "unknown error";
}

// For example "offset 96, resarray[2].rpr_eof: 7 is not a bool".
inline std::string ToString(const Error& error) {
  if (error.ok()) return CauseOf(error);
  std::string text = std::string("offset ").append(std::to_string(error.offset()));
  if (!error.path().empty()) text.append(", ").append(PathOf(error));
  return text.append(": ").append(CauseOf(error));
}

// A copy of the bytes, unescaped.
inline std::string ToString(const Bytes& bytes) {
  std::string text(bytes.size(), '\0');
  bytes.CopyTo(std::as_writable_bytes(std::span(text)));
  return text;
}

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_TEXT_H_
