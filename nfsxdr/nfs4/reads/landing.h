// Copies the data of a READ or READ_PLUS result to the caller's memory, which is called landing it.
#ifndef NFSXDR_NFS4_READS_LANDING_H_
#define NFSXDR_NFS4_READS_LANDING_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/reads/segment_walk.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

namespace internal {

// Writable fragments, filled in order.
class Destination {
 public:
  explicit Destination(std::span<const iovec> fragments) : rest_(CursorOf(Bytes(fragments))) {}
  explicit Destination(std::span<std::byte> memory)
      : rest_{memory.data(), memory.data() + memory.size()} {}

  size_t size() const { return rest_.size(); }
  NFSXDR_INLINE void Take(const Segment& segment) {
    segment.is_hole ? Zero(segment.length) : Copy(segment.data);
  }
  NFSXDR_INLINE void Copy(const Bytes& data) {
    Cursor from = CursorOf(data);
    if (NFSXDR_LIKELY(from.beyond == 0 && from.window() - 1 < rest_.window())) {
      std::memcpy(const_cast<std::byte*>(rest_.pos), from.pos, from.window());
      rest_.pos += from.window();
    } else {
      CopyPieces(from);
    }
  }
  NFSXDR_INLINE void Zero(size_t count) {
    rest_.Consume(count, [](const std::byte* to, size_t length) {
      std::memset(const_cast<std::byte*>(to), 0, length);
    });
  }
  void Skip(size_t count) { rest_.Skip(count); }

 private:
  void CopyPieces(Cursor from);

  Cursor rest_;
};

ReadOutcome DestinationTooSmall(uint64_t needed);

// False for a READ_PLUS that gave no bytes although the file has some.
NFSXDR_INLINE bool IsBelievable(const ReadOutcome& got, FileRange request, uint64_t file_size) {
  return got.bytes != 0 || request.length == 0 || (got.eof && request.offset >= file_size);
}

// Checks and lands each segment in turn. Any error is the Decoder's too.
ReadOutcome LandAtOnce(Decoder& decoder, FileRange request, Destination to);

template <class Result, class OnHole>
ReadOutcome Land(Result& result, FileRange request, std::span<const iovec> fragments,
                 OnHole on_hole) {
  Destination destination(fragments);
  if (destination.size() < request.length) return DestinationTooSmall(request.length);
  return WalkReadPlus(result, request, [&](const Segment& segment) {
    if (segment.is_hole) {
      on_hole(destination, segment);
    } else {
      destination.Copy(segment.data);
    }
  });
}

}  // namespace internal

// Copies the data of `result` to `destination`, and fills holes with zeros. The first byte of
// `destination` receives the one at `request.offset`. If `destination` is shorter than the request
// (kNoMemory), or WalkReadPlus() would reject `result`, the outcome has the error and `destination`
// is untouched.
//
// Use ReadPlusLanding instead, unless your memory must stay untouched after a malformed reply: it
// makes fewer passes, and knows when to fall back to READ.
ReadOutcome LandReadPlus(const ReadPlusRes4& result, FileRange request,
                         std::span<const iovec> destination);

// The same with one pass fewer, from a Decoder that stands at the body of a READ_PLUS result, as
// after CompoundReply::Enter().
ReadOutcome LandReadPlus(Decoder& decoder, FileRange request, std::span<const iovec> destination);

// As the first form, but it leaves the memory of holes untouched, and calls `on_hole(FileRange)`
// for the part of each that is in the request.
template <class OnHole>
ReadOutcome LandReadPlus(const ReadPlusRes4& result, FileRange request,
                         std::span<const iovec> destination, OnHole on_hole) {
  return internal::Land(result, request, destination,
                        [&](internal::Destination& to, const Segment& hole) {
                          to.Skip(hole.length);
                          on_hole(FileRange{hole.offset, hole.length});
                        });
}

// Copies the data of a READ to `destination`. If that is shorter than the request (kNoMemory), or
// the server sent more than was asked for (kTooLong), the outcome has the error and `destination`
// is untouched.
ReadOutcome LandRead(const Read4Resok& result, FileRange request,
                     std::span<const iovec> destination);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READS_LANDING_H_
