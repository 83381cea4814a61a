// The plain data that an Output keeps and hands out.
#ifndef NFSXDR_XDR_INTERNAL_OUTPUT_STATE_H_
#define NFSXDR_XDR_INTERNAL_OUTPUT_STATE_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>

#include "nfsxdr/xdr/internal/inlining.h"

namespace nfsxdr::internal {

// The start of the unused pages. `offset` may pass the page's end, as a page base does.
struct PageCursor {
  size_t page = 0;
  size_t offset = 0;

  bool operator==(const PageCursor&) const = default;
};

// How pages are cut into fragments. Both are powers of two.
struct PageShape {
  size_t align = 1;  // each fragment starts at a multiple of it
  size_t block = 1;  // each but the last is a multiple of it long
};

// All that truncation restores.
struct OutputState {
  std::byte* pos = nullptr;  // the open run is [run, pos)
  std::byte* run = nullptr;
  std::byte* chunk_end = nullptr;
  size_t closed_size = 0;  // of all before the run, less the framing; may wrap below zero
  PageCursor free_pages;
  uint32_t fragments = 0;
  uint32_t externals = 0;
  uint32_t pages_begin = 0;
  uint32_t pages_end = 0;  // zero until there is a payload
  uint32_t framing = 0;
  bool chunk_is_page_top = false;  // the chunk was the last thing taken from the pages

  size_t size() const { return closed_size + static_cast<size_t>(pos - run); }
};

struct Withheld {
  std::byte* start;
  size_t size;
  bool has_fragment;
  bool was_page_top;
  PageCursor free_pages;
};

// The part of an OutputState that small items and borrowed payloads change, for a loop to keep in
// registers. The loop checks the bytes; the lane checks only its descriptors.
struct Lane {
  std::byte* pos;
  std::byte* run;
  iovec* next;
  iovec* descriptors_end;
  size_t borrowed;
  std::byte* window_end;  // the Output's, when the lane was opened

  // A payload takes two descriptors, and must leave one.
  NFSXDR_INLINE bool CanBorrow() const {
    return reinterpret_cast<uintptr_t>(next) + 2 * sizeof *next <
           reinterpret_cast<uintptr_t>(descriptors_end);
  }

  // The open run must not be empty.
  NFSXDR_INLINE void Borrow(const std::byte* payload, size_t size) {
    next[0] = {run, static_cast<size_t>(pos - run)};
    next[1] = {const_cast<std::byte*>(payload), size};
    next += 2;
    run = pos;
    borrowed += size;
  }
};

// A COMPOUND and its builders share only an Encoder, so that carries what they tell each other.
// nfs4/internal/hold.h gives the numbers their meaning.

// Which operation a builder may write, and where.
struct Task {
  uint32_t operation = 0;  // zero for any
  uint32_t index = 0;
  uint32_t begin = 0;
  uint32_t end = 0;  // zero until a builder has succeeded
};

// Why the message is not what was asked for.
struct Note {
  uint8_t cause;
  uint8_t effect;
  uint16_t operation;
  uint32_t index;
  const char* field;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_OUTPUT_STATE_H_
