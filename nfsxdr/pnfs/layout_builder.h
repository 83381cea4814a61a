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
  Stateid4 stateid{};
  bool return_on_close = false;
  // Grants a writable layout even to a request for reading.
  bool upgrade = false;
  // A layout for reading may end here, short of loga_minlength.
  uint64_t file_size = UINT64_MAX;
};

// kBadiomode, kInval or kOk. The builders call it too; call it first to spare the storage the work.
[[nodiscard]] Nfsstat4 CheckLayoutGet(const Layoutget4Args& request);

namespace internal {

// What the two builders share.
class LayoutGetWriter {
 public:
  // The size of logr_layout, which loga_maxcount limits, that a result of kToosmall needed.
  uint64_t needed() const { return needed_; }
  // The rule behind a result of kServerfault, kBadlayout or kLayouttrylater.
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

// For files and flexible files layouts, and types that the library does not know. Add segments in
// order until a call returns false. It holds the Encoder until Finish(). Segments that
// do not fit are left out if those before them reach loga_minlength.
class LayoutBuilder : public internal::LayoutGetWriter {
 public:
  LayoutBuilder(Encoder& encoder, const Layoutget4Args& request, const LayoutGrant& grant)
      : LayoutGetWriter(encoder, request, grant) {}

  // `device` is what GETDEVICEINFO gives for the layout's device ID. It is checked, not sent.
  bool Add(FileRange range, const Nfsv41FileLayout4& layout, const Nfsv41FileLayoutDsAddr4& device);
  // The same, with a device for each data server, mirror after mirror.
  bool Add(FileRange range, const FfLayout4& layout, std::span<const FfDeviceAddr4> devices);
  // The body of a layout type that is none of the four.
  bool Add(FileRange range, const Bytes& body);

  // Unless it returns kOk, the Encoder is as it was before the builder. A broken rule is
  // kServerfault, too short a layout kBadlayout or kLayouttrylater, and no room kToosmall or
  // kRepTooBig.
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

// For block and SCSI layouts: one segment, whose range is that of its extents. Add extents in order
// until a call returns false. It holds the Encoder until Finish(). The list is cut
// where room or loga_length ends, but never between an INVALID_DATA extent and its READ_DATA
// sources.
class ExtentBuilder : public internal::LayoutGetWriter {
 public:
  ExtentBuilder(Encoder& encoder, const Layoutget4Args& request, const LayoutGrant& grant,
                BlockGeometry geometry);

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

  // Add() for each, until it returns false. It is faster than a loop of your own.
  bool AddAll(std::span<const BlockExtent> extents);

  // As LayoutBuilder::Finish().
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
