// Builders of a LAYOUTGET4resok. Neither can emit a layout that breaks a rule or loga_maxcount.
#ifndef NFSXDR_PNFS_LAYOUT_BUILDER_H_
#define NFSXDR_PNFS_LAYOUT_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/pnfs/extents.h"
#include "nfsxdr/pnfs/internal/counted_body.h"
#include "nfsxdr/pnfs/internal/segment_rules.h"
#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/proto/layouts.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// What the server decides about a layout as a whole.
struct LayoutGrant {
  Stateid4 stateid{};            // the layout's
  bool return_on_close = false;  // whether closing the file gives the layout back
  // Grants a writable layout even to a request for reading.
  bool upgrade = false;
  // The file's size. A layout for reading may end there, short of loga_minlength.
  uint64_t file_size = UINT64_MAX;
};

// Checks the arguments of LAYOUTGET, and returns kOk, kBadiomode or kInval. The builders do so too;
// call it first to spare your storage the work.
[[nodiscard]] Nfsstat4 CheckLayoutGet(const Layoutget4Args& request);

namespace internal {

// What the two builders share.
class LayoutGetWriter {
 public:
  // After Finish() has returned kToosmall: the loga_maxcount that would have been enough.
  uint64_t needed() const { return needed_; }
  // After Finish() has returned kServerfault, kBadlayout or kLayouttrylater: the rule that is
  // broken.
  const LayoutError& error() const { return error_; }

 protected:
  LayoutGetWriter(Encoder& encoder, const Layoutget4Args& request, const LayoutGrant& grant);

  const Layoutget4Args& request() const { return segments_.request(); }
  bool Refuse(const LayoutError& error);
  void Conclude(uint32_t segments_written, bool enough_written);

  Hold hold_;
  Encoder& encoder_;
  Slot<uint32_t> segment_count_;
  SegmentSequence segments_;
  Layoutiomode4 iomode_;
  uint64_t file_size_;
  uint64_t needed_ = 4;
  Cause shortage_ = Cause::kNone;  // what the Encoder ran out of
  LayoutError error_;
};

}  // namespace internal

// Encodes the body of a LAYOUTGET result for files and flexible files layouts, and for types that
// the library does not know. Add segments in order until a call returns false, and call Finish().
// Nothing else may write to the Encoder until then. Segments that do not fit are left out, if those
// before them reach loga_minlength.
class LayoutBuilder : public internal::LayoutGetWriter {
 public:
  // Starts the result in `encoder`, which must outlive the builder.
  LayoutBuilder(Encoder& encoder, const Layoutget4Args& request, const LayoutGrant& grant)
      : LayoutGetWriter(encoder, request, grant) {}

  // Appends a copy of a segment of a files layout. `device` is what GETDEVICEINFO gives for the
  // layout's device ID; it is checked, not sent. Returns false if no more segments are wanted, for
  // lack of room or because a rule is broken; Finish() says which.
  bool Add(FileRange range, const Nfsv41FileLayout4& layout, const Nfsv41FileLayoutDsAddr4& device);
  // The same for a flexible files layout, with a device for each data server, mirror after mirror.
  bool Add(FileRange range, const FfLayout4& layout, std::span<const FfDeviceAddr4> devices);
  // The same with the encoded body of a type that is not files, flexible files, block or SCSI.
  bool Add(FileRange range, const Bytes& body);

  // Completes the result. Returns kOk; the status of CheckLayoutGet(); kServerfault for a broken
  // rule; kBadlayout, or kLayouttrylater if loga_minlength is 0, for too short a layout; kToosmall
  // if the minimum passes loga_maxcount; or kRepTooBig if the reply has no room for it. After a
  // failure nothing is written.
  [[nodiscard]] Nfsstat4 Finish();

 private:
  template <class Body>
  bool Put(FileRange range, Layouttype4 type, const Body& body, const LayoutError& checked);
  template <class Body>
  bool PutChecked(FileRange range, Layouttype4 type, const Body& body);

  uint32_t written_ = 0;
  bool enough_written_ = false;
  bool done_ = false;
};

// Encodes the body of a LAYOUTGET result for block and SCSI layouts: one segment, whose range is
// that of its extents. Add extents in order until a call returns false, and call Finish(). Nothing
// else may write to the Encoder until then. The list is cut where the room or loga_length ends, but
// never between an INVALID_DATA extent and the READ_DATA extents that it is copied from.
class ExtentBuilder : public internal::LayoutGetWriter {
 public:
  // Starts the result in `encoder`, which must outlive the builder.
  ExtentBuilder(Encoder& encoder, const Layoutget4Args& request, const LayoutGrant& grant,
                BlockGeometry geometry);

  // Appends a copy of `extent`. Returns false if no more are wanted: the request is covered, there
  // is no room, or a rule is broken. Finish() says which.
  NFSXDR_INLINE bool Add(const BlockExtent& extent) {
    const BlockExtent copy = extent;  // which the stores below cannot be thought to change
    std::byte* to = run_pos_;
    if (NFSXDR_LIKELY(to != run_end_ && reinterpret_cast<uintptr_t>(to) < out_.held_end() &&
                      copy.file_offset < wanted_end_ && extents_.IsUsual(copy, run_offset_))) {
      run_offset_ = copy.file_offset + copy.length;
      run_pos_ = to + internal::kExtentSize;
      internal::StoreExtent(to, copy);
      return true;
    }
    return AddCarefully(extent);
  }

  // Calls Add() for each extent, and returns false as soon as that does. It is faster than a loop
  // of your own.
  bool AddAll(std::span<const BlockExtent> extents);

  // Completes the result, and returns what LayoutBuilder::Finish() would.
  [[nodiscard]] Nfsstat4 Finish();

  // After a Finish() that gave kOk: the range that the client now holds.
  FileRange range() const { return range_; }

 private:
  // The last place at which the list may be cut.
  struct Cut {
    Mark mark;
    uint32_t count = 0;
    uint64_t end = 0;
  };

  bool AddCarefully(const BlockExtent& extent);
  bool AddEntered(const BlockExtent& extent);
  void Complete();
  void CloseRun();
  bool Stop();

  internal::Output& out_;
  internal::ExtentSequence extents_;
  uint32_t count_ = 0;
  // Usual extents go straight into the Encoder's window, and are counted when their run is closed.
  std::byte* run_pos_ = nullptr;
  std::byte* run_end_ = nullptr;
  uint64_t run_offset_ = 0;
  uint64_t wanted_end_;
  uint64_t required_end_;
  Cut cut_;
  bool overflowed_ = false;  // extents are only counted now, for needed()
  bool stopped_ = false;
  FileRange range_;
  Slot<uint64_t> offset_slot_;
  Slot<uint64_t> length_slot_;
  internal::CountedBody body_;
  Slot<uint32_t> count_slot_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_LAYOUT_BUILDER_H_
