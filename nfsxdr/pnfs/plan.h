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

// A result of GETDEVICEINFO. A map copies what it needs of it.
struct Device {
  Deviceid4 id{};
  DeviceAddr4 address{};
  // Block and SCSI: the size of each leaf volume, by its index; 0 or absent if unknown. The
  // protocol does not carry them. Concatenation needs them, and any that is given bounds the
  // extents.
  std::span<const uint64_t> volume_sizes{};
};

// The distinct devices that a layout names, in order of appearance. A hole names none.
LayoutOr<std::vector<Deviceid4>> DevicesOf(const Layout4& layout);

enum class StepKind : uint8_t {
  kRead,      // from the target
  kWrite,     // to the target
  kZero,      // the bytes are zeros
  kCached,    // the bytes are in the caller's cache
  kUnmapped,  // the layout does not allow this I/O: get another, or use the metadata server
};

struct IoStep {
  StepKind kind = StepKind::kUnmapped;
  // Never empty.
  FileRange range{};

  // The rest is only for kRead and kWrite.
  // The index of the leaf volume in its device, or that of the data server in its map.
  uint32_t target = 0;
  uint64_t target_offset = 0;
  // Block and SCSI: the device's place among those given to Create().
  uint32_t device = 0;
  // Files: it lives in the map. Null stands for the filehandle that OPEN gave.
  const NfsFh4* filehandle = nullptr;

  friend bool operator==(const IoStep&, const IoStep&) = default;
};

// Steps, made one at a time as a loop asks for them, with no allocation. A plan borrows its map and
// all else that it was made from. It is its own iterator, and may be run through more than once.
// Name one as BlockReadPlan, BlockWritePlan, FilesPlan or FlexPlan.
template <class Planner>
class Plan {
 public:
  explicit Plan(const Planner& planner) : planner_(planner) {}

  Plan begin() const {
    Plan first = *this;
    ++first;
    return first;
  }
  static std::default_sentinel_t end() { return {}; }
  const IoStep& operator*() const { return step_; }
  const IoStep* operator->() const { return &step_; }
  bool operator==(std::default_sentinel_t) const { return step_.range.length == 0; }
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
