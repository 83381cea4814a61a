#include "nfsxdr/remote/internal/pnfs/segment.h"

#include <algorithm>

#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/pnfs/flex_route.h"

namespace nfsxdr::internal::remote {
namespace {

ClientError CheckCount(size_t servers) {
  if (servers <= ServerPool::kMaxServers) return {};
  return {ClientError::Kind::kBadReply,
          "the layout has over " + std::to_string(ServerPool::kMaxServers) + " data servers"};
}

void Connect(LayoutSegment::Target& target, const ClientOr<std::shared_ptr<DataServer>>& server) {
  target.unusable = server.error();
  if (server.ok()) target.file.server = *server;
}

LayoutSegment::Target FlexTarget(const FfDataServer4& server, std::span<const Device> devices,
                                 ServerPool& pool) {
  LayoutSegment::Target target = {.file = {.device = server.deviceid}};
  LayoutOr<FlexRoute> route = RouteTo(server, devices);
  if (route.ok() && route->version == 4 && route->minor_version == 0)
    route = RouteTo(server, devices, {.nfs4 = false});
  if (!route.ok()) {
    target.unusable = BadLayout(route.error());
    return target;
  }
  std::optional<LayoutUser> user;
  if (!route->tightly_coupled) {
    if (!route->uid || !route->gid) {
      target.unusable = {ClientError::Kind::kBadReply, "the layout's user or group is no number"};
      return target;
    }
    user = target.file.user = {*route->uid, *route->gid};
  }
  target.file.handle = route->filehandle;
  target.file.stateid = route->stateid;
  target.file.max_read = route->rsize;
  target.file.max_write = route->wsize;
  target.file.may_have_read_plus = route->minor_version >= 2;
  FfDeviceAddr4 device;
  // RouteTo() has found and decoded it.
  static_cast<void>(
      DecodeBody(std::ranges::find(devices, server.deviceid, &Device::id)->address, device));
  Connect(target, pool.Find(device.netaddrs, route->version, user));
  return target;
}

template <class AnyPlan>
std::vector<IoStep> FirstSteps(const AnyPlan& plan) {
  constexpr size_t kMaxUnits = 16;
  std::vector<IoStep> steps;
  size_t units = 0;
  for (const IoStep& step : plan) {
    if (steps.empty() || step.range != steps.back().range) ++units;
    if (step.kind == StepKind::kUnmapped || units > kMaxUnits) break;
    steps.push_back(step);
  }
  return steps;
}

}  // namespace

ClientOr<SegmentPtr> LayoutSegment::Create(const Layout4& layout, std::span<const Device> devices,
                                           ServerPool& pool) {
  auto segment = std::make_shared<LayoutSegment>();
  ClientError error = layout.content.type == Layouttype4::kFiles
                          ? segment->TakeFiles(layout, devices, pool)
                          : segment->TakeFlex(layout, devices, pool);
  if (!error.ok()) return error;
  return segment;
}

ClientError LayoutSegment::TakeFiles(const Layout4& layout, std::span<const Device> devices,
                                     ServerPool& pool) {
  const LayoutOr<FilesMap> map = FilesMap::Create(layout, devices);
  if (!map.ok()) return BadLayout(map.error());
  files_ = *map;
  width_ = map->data_servers().size();
  unit_ = map->layout().util & kNfl4UflgStripeUnitSizeMask;
  commits_through_metadata = (map->layout().util & kNfl4UflgCommitThruMds) != 0;
  if (ClientError error = CheckCount(width_); !error.ok()) return error;
  for (const MultipathList4& addresses : map->data_servers()) {
    Connect(targets.emplace_back(Target{.file = {.device = map->layout().deviceid}}),
            pool.Find(addresses, 4, std::nullopt));
  }
  return {};
}

ClientError LayoutSegment::TakeFlex(const Layout4& layout, std::span<const Device> devices,
                                    ServerPool& pool) {
  const LayoutOr<FlexMap> map = FlexMap::Create(layout, devices);
  if (!map.ok()) return BadLayout(map.error());
  flex_ = *map;
  width_ = map->width();
  unit_ = width_ > 1 ? map->layout().stripe_unit : 0;
  needs_layoutcommit = (map->layout().flags & kFfFlagsNoLayoutcommit) == 0;
  if (ClientError error = CheckCount(map->data_servers().size()); !error.ok()) return error;
  for (const FfDataServer4& server : map->data_servers())
    targets.push_back(FlexTarget(server, devices, pool));
  return {};
}

std::vector<IoStep> LayoutSegment::Plan(StepKind kind, FileRange range) const {
  const bool writes = kind == StepKind::kWrite;
  return files_ ? FirstSteps(writes ? files_->PlanWrite(range) : files_->PlanRead(range))
                : FirstSteps(writes ? flex_->PlanWrite(range) : flex_->PlanRead(range));
}

std::vector<uint32_t> LayoutSegment::MirrorsOf(const IoStep& step) const {
  std::vector<uint32_t> mirrors = {step.target};
  for (size_t other = step.target % width_; other < targets.size(); other += width_) {
    if (other != step.target) mirrors.push_back(static_cast<uint32_t>(other));
  }
  return mirrors;
}

DataFile LayoutSegment::FileOf(const IoStep& step, uint32_t target, const NfsFh4& opened) const {
  DataFile file = targets[target].file;
  if (files_) file.handle = step.filehandle != nullptr ? *step.filehandle : opened;
  return file;
}

size_t LayoutSegment::Window(size_t depth, size_t size) const {
  constexpr uint64_t kMaxWindow = 64;
  const uint64_t each = std::min(std::max<uint64_t>(depth, unit_ / size), kMaxWindow);
  return static_cast<size_t>(std::min(each * width_, kMaxWindow));
}

}  // namespace nfsxdr::internal::remote
