// pNFS. The first byte chooses between the two models, and a layout4 with its device_addr4 as a
// hostile server might send them, followed by the choices of ranges to plan.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/fuzz/seeds.h"
#include "tests/pnfs/models.h"
#include "tests/pnfs/samples.h"
#include "tests/support/require.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

// The least first byte of each mode. The disk model is slow, and so rare.
enum Mode : uint8_t { kWire = 0, kExtents = 128, kDisk = 255 };

// Reads tile the range. A write's steps stay within a block of it.
template <class Steps>
void CheckPlan(const Steps& plan, FileRange range, bool is_read, uint64_t slack) {
  uint64_t next = range.offset;
  int steps = 0;
  for (const IoStep& step : plan) {
    NFSXDR_REQUIRE(step.range.length <= UINT64_MAX - step.range.offset &&
                   step.range.length <= UINT64_MAX - step.target_offset);
    NFSXDR_REQUIRE(!is_read || (step.range.offset == next && step.kind != StepKind::kWrite));
    NFSXDR_REQUIRE((FileRange{step.range.offset, slack}.end() >= range.offset));
    NFSXDR_REQUIRE((step.range.end() <= FileRange{range.end(), slack}.end()));
    next = step.range.end();
    if (++steps == 200) return;
  }
  NFSXDR_REQUIRE(!is_read || next == range.end());
}

template <class Planner>
void CheckPlans(const Planner& planner, FileRange range, uint64_t slack = 0) {
  CheckPlan(planner.PlanRead(range), range, true, 0);
  CheckPlan(planner.PlanWrite(range), range, false, slack);
}

void CheckCommit(const WriteTracker& tracker, BlockGeometry geometry) {
  DirtyMessage message({.scratch = 300, .pages = 0});
  NFSXDR_REQUIRE(tracker.EncodeCommit(message.encoder, {}).has_value() == tracker.NeedsCommit());
  if (!tracker.NeedsCommit()) return;
  const std::string wire = message.Finish();
  Decoder decoder(wire);
  Layoutcommit4Args request;
  NFSXDR_REQUIRE(decoder.Get(request) && CheckLayoutCommit(request, geometry).ok());
}

void RunWire(const Bytes& input) {
  Decoder decoder(input);
  Layout4 layout;
  Device device;
  if (!decoder.Get(layout) || !decoder.Get(device.address)) return;
  Entropy entropy(std::hash<std::string>()(ToString(decoder.rest())));
  const BlockGeometry geometry{.block_size = 512U << entropy.UpTo(3)};
  const uint64_t sizes[] = {entropy.Number(64), entropy.Number(64)};
  if (entropy.OneIn(2)) device.volume_sizes = sizes;
  std::vector<Device> devices;
  if (const auto ids = DevicesOf(layout); ids.ok()) {
    for (size_t index = 0; index < ids->size() && index < 4; ++index)
      devices.emplace_back(device).id = (*ids)[index];
  }

  const LayoutOr<FilesMap> files = FilesMap::Create(layout, devices);
  const LayoutOr<FlexMap> flex = FlexMap::Create(layout, devices);
  const LayoutOr<BlockMap> block = BlockMap::Create(layout, devices, geometry);
  const Layoutcommit4Args commit{.layoutupdate = {layout.content.type, layout.content.body}};
  for (const LayoutError& error :
       {files.error(), flex.error(), block.error(), CheckLayoutCommit(commit),
        CheckLayoutGetResult({.layout_type = layout.content.type, .minlength = entropy.Number(64)},
                             {.layout = std::span(&layout, 1)}, 0)}) {
    NFSXDR_REQUIRE(ToString(error) != "unknown rule");
  }
  if (flex.ok()) {
    const LayoutOr<FlexRoute> route = RouteTo(entropy.Pick(flex->data_servers()), devices);
    NFSXDR_REQUIRE(!route.ok() || (route->rsize != 0 && route->wsize != 0 &&
                                   (route->version == 4 || route->filehandle.size() <= 64)));
  }
  std::optional<WriteTracker> tracker;
  if (block.ok()) tracker.emplace(*block);
  for (int turn = 0; turn < 8; ++turn) {
    const FileRange range{entropy.Number(64) + (entropy.OneIn(2) ? layout.offset : 0),
                          entropy.Number(64)};
    if (files.ok()) CheckPlans(*files, range);
    if (flex.ok()) CheckPlans(*flex, range);
    if (!tracker) continue;
    CheckPlans(*tracker, range, geometry.block_size);
    tracker->RecordWrite(range);
    CheckCommit(*tracker, geometry);
  }
}

std::vector<std::byte> MakeSeed(Entropy& entropy) {
  std::vector<std::byte> seed = RandomSeed(entropy);
  if (entropy.OneIn(2)) return seed;
  Samples samples;
  const FilesExample files;
  const FlexExample flex;
  const Layouttype4 type = entropy.OneIn(2) ? Layouttype4::kScsi : Layouttype4::kBlockVolume;
  const uint64_t base = entropy.OneIn(2) ? 0 : UINT64_MAX - 16 * kK + 1;
  const std::pair<Layout4, Device> examples[] = {
      {samples.LayoutOf(files.layout()), samples.DeviceOf(files.device())},
      {samples.LayoutOf(flex.layout()), samples.DeviceOf(flex.device())},
      {samples.Extents(
           {Extent(kReadWrite, base, 4 * kK), Extent(kInvalid, base + 4 * kK, 8 * kK, base, 1),
            Extent(kReadOnly, base + 5 * kK, kK)},
           Layoutiomode4::kRw, type),
       samples.Volumes({Samples::Leaf(), Samples::Leaf(), Samples::Slice(0, kK, 8 * kK),
                        samples.Stripe(kK, {2, 1}), samples.Concat({3, 0})},
                       type)},
  };
  const auto& [layout, device] = entropy.Pick(examples);
  const std::string wire =
      std::string(1, kWire) + Encoded(layout) + Encoded(device.address) + Encoded(entropy.Bits(64));
  seed.resize(wire.size());
  Bytes(wire).CopyTo(seed);
  return seed;
}

}  // namespace
}  // namespace nfsxdr::testing

NFSXDR_FUZZ_SEEDS(nfsxdr::testing::MakeSeed)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace testing = nfsxdr::testing;
  if (size == 0) return 0;
  testing::Entropy entropy(data + 1, size - 1);
  if (data[0] == testing::kDisk) {
    testing::RunDiskModel(entropy);
  } else if (data[0] >= testing::kExtents) {
    testing::RunExtentModel(entropy);
  } else {
    testing::RunWire({data + 1, size - 1});
  }
  return 0;
}
