// What the maps of all layout types share: the devices that go in, and the steps that come out.
#ifndef NFSXDR_PNFS_PLAN_H_
#define NFSXDR_PNFS_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <vector>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

// One device of a layout, as GETDEVICEINFO described it. A map copies what it needs of it.
struct Device {
  Deviceid4 id{};         // as the layout names it
  DeviceAddr4 address{};  // from the result of GETDEVICEINFO
  // Block and SCSI: the size in bytes of each leaf volume, by its index; 0 or absent if unknown.
  // The protocol does not carry them. A concatenation needs them, and extents are checked against
  // any that is given.
  std::span<const uint64_t> volume_sizes{};
};

// Returns the devices that a segment names, each once and in order of appearance: those to ask
// GETDEVICEINFO for. A hole names none. It fails with kXdr for a malformed body, and with
// kWrongType for an unknown layout type.
LayoutOr<std::vector<Deviceid4>> DevicesOf(const Layout4& layout);

// What a client is to do for one step of a Plan.
enum class StepKind : uint8_t {
  kRead,      // read the bytes from the target
  kWrite,     // write them to the target
  kZero,      // the bytes are zeros
  kCached,    // the bytes are in the caller's cache
  kUnmapped,  // the layout does not allow this I/O: get another, or use the metadata server
};

// One step of a Plan: a range of the file, and where its bytes are. The members after `range` are
// set only for kRead and kWrite.
struct IoStep {
  StepKind kind = StepKind::kUnmapped;  // what to do
  // The bytes of the file that it covers. It is never empty.
  FileRange range{};

  // The index of the leaf volume in its device, or that of the data server in its map.
  uint32_t target = 0;
  // Where the bytes start on that volume, or in the data server's file.
  uint64_t target_offset = 0;
  // Block and SCSI: the device's place among those given to Create().
  uint32_t device = 0;
  // Files layouts: the data server's filehandle, which lies in the map. Null stands for the one
  // that OPEN gave.
  const NfsFh4* filehandle = nullptr;

  friend bool operator==(const IoStep&, const IoStep&) = default;
};

// The steps of one read or write, for a range-for. They are made one at a time, with no allocation.
// A plan borrows its map and all else that it was made from. It is its own iterator, and may be run
// through more than once. Name one as BlockReadPlan, BlockWritePlan, FilesPlan or FlexPlan.
template <class Planner>
class Plan {
 public:
  // Internal.
  explicit Plan(const Planner& planner) : planner_(planner) {}

  // begin() and end() are for a range-for.
  Plan begin() const {
    Plan first = *this;
    ++first;
    return first;
  }
  static std::default_sentinel_t end() { return {}; }
  // The current step, valid until the next increment.
  const IoStep& operator*() const { return step_; }
  // The same, as a pointer.
  const IoStep* operator->() const { return &step_; }
  // Whether no step is left.
  bool operator==(std::default_sentinel_t) const { return step_.range.length == 0; }
  // Makes the next step.
  Plan& operator++() {
    step_ = planner_.Next();
    return *this;
  }

 private:
  Planner planner_;  // its Next() gives an empty range at the end
  IoStep step_;
};

namespace internal {

// [begin, end), which is easier to clip than an offset and a length.
struct Interval {
  uint64_t begin = 0;
  uint64_t end = 0;

  static Interval Of(FileRange range) { return {range.offset, range.end()}; }
  bool empty() const { return begin >= end; }
  bool Contains(uint64_t offset) const { return offset >= begin && offset < end; }
  Interval Within(Interval other) const { return {Max(begin, other.begin), Min(end, other.end)}; }
  FileRange range() const { return {begin, end - begin}; }
};

// The step for the start of `left`, which lies outside `mapped`.
inline IoStep Unmapped(Interval left, Interval mapped) {
  if (!mapped.empty() && left.begin < mapped.begin) left.end = Min(left.end, mapped.begin);
  return {.range = left.range()};
}

// Finds devices by their IDs in O(log n). The first of equal IDs counts.
class DeviceIndex {
 public:
  explicit DeviceIndex(std::span<const Device> devices);

  std::optional<uint32_t> Find(const Deviceid4& id) const;

 private:
  std::span<const Device> devices_;
  std::vector<uint32_t> by_id_;
};

inline LayoutError InDevice(LayoutError error, uint32_t device) {
  error.device = device;
  return error;
}

// Makes `bytes` refer to a copy in `storage`, which no peer or caller can change after its check.
void Retain(Bytes& bytes, std::vector<std::byte>& storage);

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_PLAN_H_
