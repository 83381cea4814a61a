#include "examples/block_client/block_file.h"

#include <algorithm>

#include "nfsxdr/interop/status.h"
#include "nfsxdr/transfer/status.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::examples {
namespace {

constexpr Layouttype4 kType = Layouttype4::kBlockVolume;
constexpr Count4 kMaxCount = 64 << 10;

FileRange WholeBlocks(FileRange range, uint64_t block_size) {
  const uint64_t begin = range.offset / block_size * block_size;
  return {begin, (range.end() - begin + block_size - 1) / block_size * block_size};
}

}  // namespace

absl::Status BlockFile::Read(uint64_t offset, std::span<std::byte> bytes) {
  return Transfer(Layoutiomode4::kRead, {offset, bytes.size()}, {offset, bytes});
}

// The plan fills in what the new bytes leave of their first and last blocks.
absl::Status BlockFile::Write(uint64_t offset, std::span<const std::byte> bytes) {
  const FileRange blocks = WholeBlocks({offset, bytes.size()}, geometry_.block_size);
  std::vector<std::byte> staged(blocks.length);
  std::copy(bytes.begin(), bytes.end(), staged.data() + (offset - blocks.offset));
  return Transfer(Layoutiomode4::kRw, {offset, bytes.size()}, {blocks.offset, staged});
}

absl::Status BlockFile::Transfer(Layoutiomode4 iomode, FileRange range, Window window) {
  absl::Status status;
  while (status.ok() && range.length != 0) {
    status = UseLayout(iomode, range, window);
    status.Update(ReturnLayout());
  }
  return status;
}

absl::Status BlockFile::UseLayout(Layoutiomode4 iomode, FileRange& left, Window window) {
  ASSIGN_OR_RETURN(const BlockMap map, GetLayout(iomode, left));
  uint64_t done = 0;
  if (iomode == Layoutiomode4::kRead) {
    ASSIGN_OR_RETURN(done, CarryOut(map.PlanRead(left, {.size = size_}), left, window));
  } else {
    WriteTracker tracker(map);
    ASSIGN_OR_RETURN(done, CarryOut(tracker.PlanWrite(left, {.size = size_}), left, window));
    RETURN_IF_ERROR(disk_.Sync());
    tracker.RecordWrite({left.offset, done});
    RETURN_IF_ERROR(Commit(tracker));
    size_ = std::max(size_, left.offset + done);
  }
  if (done == 0) return absl::DataLossError("the layout does not map what was asked for");
  left = {left.offset + done, left.length - done};
  return absl::OkStatus();
}

// Returns how much of `range` precedes its first unmapped byte.
template <class Steps>
absl::StatusOr<uint64_t> BlockFile::CarryOut(const Steps& plan, FileRange range, Window window) {
  for (const IoStep& step : plan) {
    if (step.kind == StepKind::kUnmapped) return step.range.offset - range.offset;
    const std::span<std::byte> bytes =
        window.bytes.subspan(step.range.offset - window.offset, step.range.length);
    if (step.kind == StepKind::kRead) {
      RETURN_IF_ERROR(disk_.Read(step.target_offset, bytes));
      counters_.bytes_read += bytes.size();
    } else if (step.kind == StepKind::kWrite) {
      RETURN_IF_ERROR(disk_.Write(step.target_offset, bytes));
      counters_.bytes_written += bytes.size();
    } else {
      std::fill(bytes.begin(), bytes.end(), std::byte{0});
    }
  }
  return range.length;
}

absl::StatusOr<BlockMap> BlockFile::GetLayout(Layoutiomode4 iomode, FileRange range) {
  // Linux grants nothing at an unaligned offset, and no unwritten blocks for a minimum length of 0.
  const FileRange blocks = WholeBlocks(range, geometry_.block_size);
  const Layoutget4Args request{.layout_type = kType,
                               .iomode = iomode,
                               .offset = blocks.offset,
                               .length = blocks.length,
                               .minlength = geometry_.block_size,
                               .stateid = layout_stateid_.value_or(file_.state().stateid()),
                               .maxcount = kMaxCount};
  ASSIGN_OR_RETURN(const auto results,
                   Checked(file_.client().Call(Putfh4Args{file_.state().handle()}, request)));
  const auto& granted = std::get<Layoutget4Resok>(results);
  layout_stateid_ = granted.stateid;
  ++counters_.layouts;
  RETURN_IF_ERROR(
      Within("LAYOUTGET", ToStatus(CheckLayoutGetResult(request, granted, size_, geometry_))));

  // The next call takes the reply's buffer.
  Layout4 layout = *granted.layout.begin();
  const std::string body = ToString(layout.content.body);
  layout.content.body = body;
  const LayoutOr<std::vector<Deviceid4>> ids = DevicesOf(layout);
  RETURN_IF_ERROR(ToStatus(ids.error()));
  std::vector<Device> devices;
  for (const Deviceid4& id : *ids) {
    ASSIGN_OR_RETURN(devices.emplace_back(), GetDevice(id));
  }
  const LayoutOr<BlockMap> map = BlockMap::Create(layout, devices, geometry_);
  RETURN_IF_ERROR(ToStatus(map.error()));
  return *map;
}

absl::StatusOr<Device> BlockFile::GetDevice(const Deviceid4& id) {
  if (!devices_.contains(id)) {
    ASSIGN_OR_RETURN(const auto results,
                     Checked(file_.client().Call(Getdeviceinfo4Args{
                         .device_id = id, .layout_type = kType, .maxcount = kMaxCount})));
    const DeviceAddr4& address = std::get<Getdeviceinfo4Resok>(results).device_addr;
    ASSIGN_OR_RETURN(std::vector<uint64_t> sizes, disk_.Identify(address));
    devices_[id] = {ToString(address.addr_body), std::move(sizes)};
  }
  const KnownDevice& known = devices_[id];
  return Device{.id = id, .address = {kType, known.body}, .volume_sizes = known.volume_sizes};
}

absl::Status BlockFile::Commit(WriteTracker& tracker) {
  while (tracker.NeedsCommit()) {
    std::optional<CommitBatch> batch;
    OpHandle<Layoutcommit4Args> commit;
    const auto build = [&](ClientRequest& request) {
      request.Add(Putfh4Args{file_.state().handle()});
      commit = request.compound().Begin<Layoutcommit4Args>();
      batch = tracker.EncodeCommit(request.encoder(), {.stateid = *layout_stateid_});
    };
    ASSIGN_OR_RETURN(const Bytes reply,
                     Checked(file_.client().Exchange(ClientCall::Effect::kOnce, build)));
    Decoder decoder(reply);
    RETURN_IF_ERROR(Within("LAYOUTCOMMIT", ToStatus(CompoundReply(decoder).Get(commit))));
    if (!batch) return absl::ResourceExhaustedError("no room for LAYOUTCOMMIT");
    tracker.RecordCommit(*batch);
  }
  return absl::OkStatus();
}

absl::Status BlockFile::ReturnLayout() {
  if (!layout_stateid_) return absl::OkStatus();
  const Layoutreturn4Args request{
      .layout_type = kType,
      .iomode = Layoutiomode4::kAny,
      .layoutreturn = Layoutreturn4::File({.length = UINT64_MAX, .stateid = *layout_stateid_})};
  layout_stateid_.reset();
  return Checked(file_.client().Call(Putfh4Args{file_.state().handle()}, request).error());
}

}  // namespace nfsxdr::examples
