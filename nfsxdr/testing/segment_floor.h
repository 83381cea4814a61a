// The floor for READ_PLUS codecs: byte-swapped loads and stores with no checks at all, and payloads
// by reference. It is for timing against, and is unsafe on anything but its own valid input.
#ifndef NFSXDR_TESTING_SEGMENT_FLOOR_H_
#define NFSXDR_TESTING_SEGMENT_FLOOR_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "nfsxdr/xdr/internal/words.h"

namespace nfsxdr::testing {

// One segment to encode. It starts where the one before it ends.
struct PlainSegment {
  const std::byte* data = nullptr;  // Its bytes, borrowed; null for a hole.
  uint32_t length = 0;              // Its length in the file.
};

// Encodes a read_plus_res4, and returns how many of `fragments` describe it. It needs 8 bytes of
// `headers` and 20 for each segment, and one fragment and two for each data segment.
inline size_t FloorEncodeSegments(uint64_t offset, std::span<const PlainSegment> segments, bool eof,
                                  std::byte* headers, iovec* fragments) {
  using internal::StoreWord;
  iovec* next = fragments;
  std::byte* run = headers;
  StoreWord(headers, static_cast<uint32_t>(eof));
  StoreWord(headers + 4, static_cast<uint32_t>(segments.size()));
  headers += 8;
  for (const PlainSegment segment : segments) {
    StoreWord(headers + 4, offset);
    offset += segment.length;
    if (segment.data == nullptr) {
      StoreWord(headers, uint32_t{1});
      StoreWord(headers + 12, uint64_t{segment.length});
      headers += 20;
      continue;
    }
    StoreWord(headers, uint32_t{0});
    StoreWord(headers + 12, segment.length);
    headers += 16;
    *next++ = {run, static_cast<size_t>(headers - run)};
    *next++ = {const_cast<std::byte*>(segment.data), segment.length};
    run = headers;
    if (segment.length % 4 != 0) {
      std::memset(headers, 0, 4);
      headers += internal::PaddingAfter(segment.length);
    }
  }
  if (headers != run) *next++ = {run, static_cast<size_t>(headers - run)};
  return static_cast<size_t>(next - fragments);
}

// Calls `visit(offset, length, data)` for each segment of a contiguous read_plus_res4, with null
// data for a hole, and returns eof.
template <class Visit>
bool FloorDecodeSegments(const std::byte* from, Visit visit) {
  using internal::LoadWord;
  const bool eof = LoadWord<uint32_t>(from) != 0;
  uint32_t count = LoadWord<uint32_t>(from + 4);
  for (from += 8; count != 0; --count) {
    const auto offset = LoadWord<uint64_t>(from + 4);
    if (LoadWord<uint32_t>(from) == 0) {
      const auto length = LoadWord<uint32_t>(from + 12);
      visit(offset, uint64_t{length}, from + 16);
      from += 16 + internal::Padded(length);
    } else {
      visit(offset, LoadWord<uint64_t>(from + 12), static_cast<const std::byte*>(nullptr));
      from += 20;
    }
  }
  return eof;
}

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_SEGMENT_FLOOR_H_
