// Devices: the data servers that a server's layouts have named, and the wire form of a Placement.
#ifndef NFSXDR_SERVER_INTERNAL_DEVICES_H_
#define NFSXDR_SERVER_INTERNAL_DEVICES_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/pnfs/layout_builder.h"
#include "nfsxdr/server/placement.h"

namespace nfsxdr::internal::serving {

inline constexpr size_t kMaxDataFiles = 256;

// Of text such as "10.0.0.1:2049" or "[fd00::1]:2049".
std::optional<std::string> UniversalAddressOf(const std::string& endpoint);
// The report for a Placement that breaks a rule, or null.
const char* MistakeIn(const Placement& placement, const PlacementRequest& request, LayoutKind kind);

// The stripes of a files layout, or one data server of a flexible files layout. It never changes.
class Device {
 public:
  Device(const Deviceid4& id, std::span<const DataFile> files);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const Deviceid4& id() const { return id_; }
  const std::vector<std::string>& endpoints() const { return endpoints_; }
  Nfsv41FileLayoutDsAddr4 for_files() const { return {indices_, paths_}; }
  FfDeviceAddr4 for_flexible_files() const { return {paths_[0], std::span(&version_, 1)}; }

 private:
  Deviceid4 id_;
  std::vector<std::string> endpoints_;
  std::deque<std::string> texts_;
  std::deque<std::vector<Netaddr4>> addresses_;
  std::vector<MultipathList4> paths_;
  std::vector<uint32_t> indices_;
  FfDeviceVersions4 version_;
};
using DevicePtr = std::shared_ptr<const Device>;

// Thread-safe. No id is used twice, so clients may keep what they have learnt of one.
class Devices {
 public:
  explicit Devices(uint64_t run) : run_(run) {}

  // Those that a checked Placement needs. Empty if there is no room for them.
  std::vector<DevicePtr> Of(const Placement& placement, LayoutKind kind);
  DevicePtr Find(const Deviceid4& id);

 private:
  DevicePtr Intern(std::span<const DataFile> files);

  const uint64_t run_;
  std::mutex mutex_;
  std::map<std::string, DevicePtr> by_servers_;
  std::map<Deviceid4, std::weak_ptr<const Device>> by_id_;
  uint64_t last_number_ = 0;
};

// `own_handle` is what this server knows the file by.
void AddPlacement(LayoutBuilder& builder, const Placement& placement, LayoutKind kind,
                  std::span<const DevicePtr> devices, const NfsFh4& own_handle);

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_DEVICES_H_
