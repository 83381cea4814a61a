#include "nfsxdr/pnfs/block_map.h"

#include "nfsxdr/pnfs/internal/extent_table.h"

namespace nfsxdr {
namespace {

using internal::Broken;
using internal::Interval;

// Puts checked extents into a table, and loads each device as it is first named.
class TableFiller {
 public:
  TableFiller(internal::ExtentTable& table, std::span<const Device> devices, bool writable)
      : table_(table), devices_(devices), device_index_(devices), writable_(writable) {
    table.topologies.resize(devices.size());
    for (const Device& device : devices) table.device_ids.push_back(device.id);
  }

  void Add(const BlockExtent& extent) {
    if (extent.state != ExtentState::kNoneData && error_.ok()) error_ = CheckStorage(extent);
    (writable_ && extent.state == ExtentState::kReadData ? table_.sources : table_.chain)
        .push_back({{extent.file_offset, extent.file_offset + extent.length},
                    extent.storage_offset,
                    device_.value_or(0),
                    extent.state});
    ++count_;
  }

  const LayoutError& error() const { return error_; }

 private:
  LayoutError CheckStorage(const BlockExtent& extent) {
    if (!device_ || devices_[*device_].id != extent.vol_id)
      device_ = device_index_.Find(extent.vol_id);
    if (!device_) return Broken(LayoutRule::kMissingDevice, table_.type, count_);
    internal::Topology& topology = table_.topologies[*device_];
    if (!topology.loaded()) {
      const LayoutError error = topology.Load(devices_[*device_], table_.type);
      if (!error.ok()) return internal::InDevice(error, *device_);
    }
    if (extent.storage_offset + extent.length <= topology.size()) return {};
    return Broken(LayoutRule::kExtentOutsideVolume, table_.type, count_, topology.size());
  }

  internal::ExtentTable& table_;
  std::span<const Device> devices_;
  internal::DeviceIndex device_index_;
  bool writable_;
  std::optional<uint32_t> device_;  // of the last extent that had one
  uint32_t count_ = 0;
  LayoutError error_;
};

}  // namespace

LayoutOr<BlockMap> BlockMap::Create(const Layout4& layout, std::span<const Device> devices,
                                    BlockGeometry geometry) {
  const bool writable = layout.iomode == Layoutiomode4::kRw;
  const auto table = std::make_shared<internal::ExtentTable>();
  table->type = layout.content.type;
  table->geometry = geometry;
  table->chain.reserve(layout.content.body.size() / internal::kExtentSize);
  TableFiller filler(*table, devices, writable);
  const LayoutError error =
      WalkExtents(layout, geometry, [&](const BlockExtent& extent) { filler.Add(extent); });
  if (!error.ok()) return error;
  if (!filler.error().ok()) return filler.error();

  const Interval held = Interval::Of({layout.offset, layout.length});
  const Interval extents{table->chain.front().file.begin, table->chain.back().file.end};
  table->readable = extents.Within(held);
  if (table->readable.empty()) return Broken(LayoutRule::kNoExtents, table->type);
  if (writable) {
    // A block of which the layout holds only a part may be another client's to write too.
    const uint64_t mask = geometry.block_size - 1;
    table->writable = table->readable;
    if (held.begin > extents.begin)
      table->writable.begin = FileRange{(held.begin - 1) | mask, 1}.end();
    if (held.end < extents.end) table->writable.end = held.end & ~mask;
  }
  return BlockMap(table);
}

}  // namespace nfsxdr
