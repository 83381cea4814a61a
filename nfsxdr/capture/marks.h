// Reads the record marks (RFC 5531 section 11) and the RPC header at a place in a stream, and
// judges whether a message starts there. Unlike a transport, it also reads what is cut short.

#ifndef NFSXDR_CAPTURE_MARKS_H_
#define NFSXDR_CAPTURE_MARKS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "nfsxdr/walk/wire.h"

namespace nfsxdr::capture {

using internal::ByteSpan;

inline constexpr size_t kMarkSize = 4;
// A call's fixed words, and a credential and a verifier of 400 bytes each.
inline constexpr size_t kMaxRpcHeader = 840;

// Zeros in a file read as empty fragments, so only a few of those are believed.
inline constexpr size_t kMostEmptyFragments = 2;

struct Fragment {
  ByteSpan data{};
  uint32_t missing = 0;  // Of the length in its mark.
  bool is_last = false;
  bool has_mark = false;  // False if the bytes end inside the mark.
};

// Takes one fragment, or as much of it as there is, off the front of `rest`.
Fragment TakeFragment(ByteSpan& rest);

// The first `limit` bytes of the record at the start of `bytes`, without its marks.
std::vector<std::byte> JoinFragments(ByteSpan bytes, size_t limit = SIZE_MAX);

struct RecordExtent {
  size_t size = 0;  // As far as it is there, with its marks.
  size_t fragments = 0;
  size_t empty_fragments = 0;
  Fragment tail{};         // The last fragment that was read.
  size_t tail_offset = 0;  // Of its mark.

  bool complete() const { return tail.is_last && tail.missing == 0; }
  uint64_t promised_size() const { return uint64_t{size} + tail.missing; }
};

// The record at the start of `bytes`, up to its end, their end or `max_fragments`.
RecordExtent MeasureRecord(ByteSpan bytes, size_t max_fragments = SIZE_MAX);

enum class Fit {
  kNo,
  kSoFar,  // The bytes end inside what could be a header.
  kYes,
};

struct HeaderGuess {
  Fit fit = Fit::kNo;
  bool has_xid = false;  // It is long enough to have an xid, a type and the word after them.
  uint32_t xid = 0;
  bool is_reply = false;
  bool is_callback = false;  // A call to a program whose number its owner chose.
};

// Whether `message` starts with a header that a real peer could send. `is_whole` says that no more
// of it follows.
HeaderGuess GuessMessage(ByteSpan message, bool is_whole);

// The same for the record at the start of `bytes`.
HeaderGuess GuessRecord(ByteSpan bytes);

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_MARKS_H_
