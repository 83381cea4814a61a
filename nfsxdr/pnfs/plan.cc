#include "nfsxdr/pnfs/plan.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "nfsxdr/pnfs/body.h"

namespace nfsxdr {
namespace {

class DeviceList {
 public:
  void Add(const Deviceid4& id) {
    if (seen_.insert(id).second) ids_.push_back(id);
  }

  void AddFrom(const Nfsv41FileLayout4& layout) { Add(layout.deviceid); }
  void AddFrom(const FfLayout4& layout) {
    for (const FfMirror4& mirror : layout.mirrors) {
      for (const FfDataServer4& server : mirror.data_servers) Add(server.deviceid);
    }
  }
  template <class ExtentLayout>
  void AddFrom(const ExtentLayout& layout) {
    for (const auto& extent : layout.extents) {
      if (extent.state != decltype(extent.state)::kNoneData) Add(extent.vol_id);
    }
  }

  template <class Body>
  static LayoutOr<std::vector<Deviceid4>> Of(const Layout4& layout) {
    Body body;
    if (const LayoutError error = DecodeBody(layout.content, body); !error.ok()) return error;
    DeviceList list;
    list.AddFrom(body);
    return std::move(list.ids_);
  }

 private:
  std::set<Deviceid4> seen_;
  std::vector<Deviceid4> ids_;
};

}  // namespace

LayoutOr<std::vector<Deviceid4>> DevicesOf(const Layout4& layout) {
  switch (layout.content.type) {
    case Layouttype4::kFiles:
      return DeviceList::Of<Nfsv41FileLayout4>(layout);
    case Layouttype4::kFlexFiles:
      return DeviceList::Of<FfLayout4>(layout);
    case Layouttype4::kBlockVolume:
      return DeviceList::Of<PnfsBlockLayout4>(layout);
    case Layouttype4::kScsi:
      return DeviceList::Of<PnfsScsiLayout4>(layout);
    default:
      return internal::WrongType(layout.content.type);
  }
}

namespace internal {

DeviceIndex::DeviceIndex(std::span<const Device> devices)
    : devices_(devices), by_id_(devices.size()) {
  std::iota(by_id_.begin(), by_id_.end(), 0);
  std::sort(by_id_.begin(), by_id_.end(), [&](uint32_t a, uint32_t b) {
    return devices[a].id != devices[b].id ? devices[a].id < devices[b].id : a < b;
  });
}

std::optional<uint32_t> DeviceIndex::Find(const Deviceid4& id) const {
  const auto found = std::partition_point(by_id_.begin(), by_id_.end(),
                                          [&](uint32_t index) { return devices_[index].id < id; });
  if (found == by_id_.end() || devices_[*found].id != id) return std::nullopt;
  return *found;
}

void Retain(Bytes& bytes, std::vector<std::byte>& storage) {
  storage.resize(bytes.size());
  bytes.CopyTo(storage);
  bytes = storage;
}

}  // namespace internal
}  // namespace nfsxdr
