// Lands a READ or READ_PLUS result in the caller's memory, with one copy.
#ifndef NFSXDR_NFS4_LANDING_H_
#define NFSXDR_NFS4_LANDING_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/segment_walk.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

namespace internal {

// Writable fragments, filled in order.
class Destination {
 public:
  explicit Destination(std::span<const iovec> fragments) : rest_(CursorOf(Bytes(fragments))) {}

  size_t size() const { return rest_.size(); }
  void Copy(const Bytes& data);
  void Zero(size_t count);
  void Skip(size_t count) { rest_.Skip(count); }

 private:
  Cursor rest_;
};

ReadOutcome DestinationTooSmall(uint64_t needed);

template <class OnHole>
ReadOutcome Land(const ReadPlusRes4& result, FileRange request, std::span<const iovec> fragments,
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

// In all of these, `destination` stands for `request`, and must be at least as long. After an error
// it is untouched. WalkReadPlus() says what is checked.

// Fills holes with zeros.
ReadOutcome LandReadPlus(const ReadPlusRes4& result, FileRange request,
                         std::span<const iovec> destination);

// Leaves the memory of holes untouched, and calls `on_hole(FileRange)` for each, clipped.
template <class OnHole>
ReadOutcome LandReadPlus(const ReadPlusRes4& result, FileRange request,
                         std::span<const iovec> destination, OnHole on_hole) {
  return internal::Land(result, request, destination,
                        [&](internal::Destination& to, const Segment& hole) {
                          to.Skip(hole.length);
                          on_hole(FileRange{hole.offset, hole.length});
                        });
}

// Rejects more data than was asked for.
ReadOutcome LandRead(const Read4Resok& result, FileRange request,
                     std::span<const iovec> destination);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_LANDING_H_
