#include "nfsxdr/server/internal/devices.h"

#include <arpa/inet.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "nfsxdr/server/internal/handles.h"

namespace nfsxdr::internal::serving {
namespace {

#define NFSXDR_MISTAKE(what) "a LAYOUTGET gets SERVERFAULT: Locate() gave " what

const char* MistakeIn(const DataFile& file, const Placement& placement, LayoutKind kind) {
  constexpr size_t kMaxAddresses = 8;
  const DataServer& server = file.server;
  const auto is_address = [](const std::string& text) {
    return UniversalAddressOf(text).has_value();
  };
  if (server.addresses.empty() || server.addresses.size() > kMaxAddresses ||
      !std::ranges::all_of(server.addresses, is_address)) {
    return NFSXDR_MISTAKE("a data server without 1 to 8 addresses such as 10.0.0.1:2049");
  }
  const bool is_nfs3 = server.version == 3 && kind == LayoutKind::kFlexibleFiles;
  if (server.version != 4 && !is_nfs3)
    return NFSXDR_MISTAKE("a version of NFS other than 4 or, for flexible files, 3");
  if (server.max_io_size == 0) return NFSXDR_MISTAKE("a max_io_size of 0");
  if (file.handle.size() > (is_nfs3 ? 64 : 128))
    return NFSXDR_MISTAKE("a handle of over 128 bytes, or 64 for NFSv3");
  if (file.handle.empty() &&
      (is_nfs3 || placement.pass.empty() || placement.pass.size() > kMaxPassSize)) {
    return NFSXDR_MISTAKE("a data file with neither a handle nor a pass of 1 to 64 bytes");
  }
  return nullptr;
}

}  // namespace

std::optional<std::string> UniversalAddressOf(const std::string& endpoint) {
  const size_t colon = endpoint.rfind(':');
  if (colon == std::string::npos || endpoint.find('\0') != std::string::npos) return std::nullopt;
  std::string host = endpoint.substr(0, colon);
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']');
  if (is_ipv6) host = host.substr(1, host.size() - 2);
  in6_addr address = {};
  uint16_t port = 0;
  const char* end = endpoint.data() + endpoint.size();
  if (inet_pton(is_ipv6 ? AF_INET6 : AF_INET, host.c_str(), &address) != 1 ||
      std::from_chars(endpoint.data() + colon + 1, end, port).ptr != end || port == 0) {
    return std::nullopt;
  }
  return host + "." + std::to_string(port >> 8) + "." + std::to_string(port & 0xff);
}

const char* MistakeIn(const Placement& placement, const PlacementRequest& request,
                      LayoutKind kind) {
  const auto& mirrors = placement.mirrors;
  if (placement.range.offset > request.range.offset ||
      placement.range.end() <= request.range.offset) {
    return NFSXDR_MISTAKE("a range without the first byte that was asked for");
  }
  if (placement.stripe_unit == 0 || placement.stripe_unit % 64 != 0)
    return NFSXDR_MISTAKE("a stripe_unit that is no multiple of 64");
  if (mirrors.empty() || mirrors[0].empty() || mirrors.size() * mirrors[0].size() > kMaxDataFiles)
    return NFSXDR_MISTAKE("no data files, or over 256");
  if (kind == LayoutKind::kFiles && mirrors.size() != 1)
    return NFSXDR_MISTAKE("several mirrors, which need LayoutKind::kFlexibleFiles");
  for (const std::vector<DataFile>& mirror : mirrors) {
    if (mirror.size() != mirrors[0].size()) return NFSXDR_MISTAKE("mirrors of unequal widths");
    for (const DataFile& file : mirror) {
      if (const char* mistake = MistakeIn(file, placement, kind)) return mistake;
    }
  }
  return nullptr;
}

#undef NFSXDR_MISTAKE

Device::Device(const Deviceid4& id, std::span<const DataFile> files) : id_(id) {
  for (const DataFile& file : files) {
    std::vector<Netaddr4>& ways = addresses_.emplace_back();
    for (const std::string& endpoint : file.server.addresses) {
      endpoints_.push_back(endpoint);
      ways.push_back({endpoint.starts_with('[') ? Bytes("tcp6") : Bytes("tcp"),
                      texts_.emplace_back(UniversalAddressOf(endpoint).value_or(""))});
    }
    indices_.push_back(static_cast<uint32_t>(paths_.size()));
    paths_.emplace_back(ways);
  }
  const DataServer& server = files[0].server;
  version_ = {server.version, server.version == 3 ? 0 : server.minor_version, server.max_io_size,
              server.max_io_size};
}

DevicePtr Devices::Intern(std::span<const DataFile> files) {
  constexpr size_t kMaxDevices = 4096;
  std::string key;
  for (const DataFile& file : files) {
    const DataServer& server = file.server;
    for (const std::string& address : server.addresses) key += address + ' ';
    for (const uint32_t number : {server.version, server.minor_version, server.max_io_size})
      key += std::to_string(number) + ' ';
  }
  if (const auto known = by_servers_.find(key); known != by_servers_.end()) return known->second;
  if (by_servers_.size() == kMaxDevices) {
    std::erase_if(by_servers_, [](const auto& entry) { return entry.second.use_count() == 1; });
    std::erase_if(by_id_, [](const auto& entry) { return entry.second.expired(); });
    if (by_servers_.size() == kMaxDevices) return nullptr;
  }
  const auto id = std::bit_cast<Deviceid4>(std::array<uint64_t, 2>{run_, ++last_number_});
  const auto device = std::make_shared<const Device>(id, files);
  by_id_[id] = device;
  return by_servers_[key] = device;
}

std::vector<DevicePtr> Devices::Of(const Placement& placement, LayoutKind kind) {
  std::vector<DevicePtr> devices;
  const std::lock_guard lock(mutex_);
  for (const std::span<const DataFile> mirror : placement.mirrors) {
    const size_t step = kind == LayoutKind::kFiles ? mirror.size() : 1;
    for (size_t first = 0; first < mirror.size(); first += step) {
      if (devices.emplace_back(Intern(mirror.subspan(first, step))) == nullptr) return {};
    }
  }
  return devices;
}

DevicePtr Devices::Find(const Deviceid4& id) {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? found->second.lock() : nullptr;
}

void AddPlacement(LayoutBuilder& builder, const Placement& placement, LayoutKind kind,
                  std::span<const DevicePtr> devices, const NfsFh4& own_handle) {
  FileRange range = placement.range;
  if (range.end() == UINT64_MAX) range.length = UINT64_MAX;
  std::vector<NfsFh4> handles;
  for (const std::vector<DataFile>& mirror : placement.mirrors) {
    for (const DataFile& file : mirror) {
      handles.push_back(file.handle.empty() ? WithPass(own_handle, placement.pass)
                                            : NfsFh4(Bytes(file.handle)));
    }
  }
  if (kind == LayoutKind::kFiles) {
    if (std::ranges::count(handles, handles[0]) == std::ssize(handles)) handles.resize(1);
    builder.Add(
        range,
        Nfsv41FileLayout4{
            .deviceid = devices[0]->id(), .util = placement.stripe_unit, .fh_list = handles},
        devices[0]->for_files());
    return;
  }

  std::deque<std::string> names;
  std::vector<FfDataServer4> servers;
  std::vector<FfDeviceAddr4> addresses;
  std::vector<FfMirror4> mirrors;
  servers.reserve(handles.size());
  for (const std::vector<DataFile>& mirror : placement.mirrors) {
    for (const DataFile& file : mirror) {
      const size_t index = servers.size();
      servers.push_back({.deviceid = devices[index]->id(),
                         .fh_vers = std::span(&handles[index], 1),
                         .user = names.emplace_back(std::to_string(file.user)),
                         .group = names.emplace_back(std::to_string(file.group))});
      addresses.push_back(devices[index]->for_flexible_files());
    }
    mirrors.push_back({std::span(servers).last(mirror.size())});
  }
  builder.Add(range,
              FfLayout4{.stripe_unit = placement.mirrors[0].size() > 1 ? placement.stripe_unit : 0,
                        .mirrors = mirrors},
              addresses);
}

}  // namespace nfsxdr::internal::serving
