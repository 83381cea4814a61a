#include <algorithm>
#include <map>
#include <vector>

#include "tests/pnfs/models.h"
#include "tests/pnfs/samples.h"
#include "tests/support/require.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr BlockGeometry kGeometry{.block_size = 1024, .sector_size = 512};

bool Precedes(const BlockExtent& a, const BlockExtent& b) {
  return std::pair(a.file_offset, a.state) < std::pair(b.file_offset, b.state);
}

// A valid list, of which one field is then often disturbed.
std::vector<BlockExtent> MakeExtents(Entropy& entropy, bool writable) {
  std::vector<BlockExtent> extents;
  uint64_t end = 0;
  uint64_t source_end = 0;
  for (uint64_t count = 1 + entropy.UpTo(9); count != 0; --count) {
    const bool stored = source_end <= end && entropy.OneIn(2);
    const uint64_t length = (1 + entropy.UpTo(2)) * kK;
    extents.push_back(Extent(
        writable ? (stored ? kReadWrite : kInvalid) : (stored ? kReadOnly : kNone), end, length));
    for (source_end = std::max(source_end, end);
         writable && !stored && source_end < end + length && entropy.OneIn(2);) {
      const uint64_t offset = std::min(source_end + entropy.UpTo(1) * 512, end + length - 512);
      source_end =
          std::min(offset + (1 + entropy.UpTo(3)) * 512, end + length + (count > 1 ? 512 : 0));
      extents.push_back(Extent(kReadOnly, offset, source_end - offset));
    }
    end += length;
  }
  std::sort(extents.begin(), extents.end(), Precedes);
  BlockExtent& victim = extents[entropy.UpTo(extents.size() - 1)];
  switch (entropy.UpTo(7)) {
    case 1:
      victim.state = static_cast<ExtentState>(entropy.UpTo(4));
      break;
    case 2:
      victim.length = entropy.UpTo(8) * 512;
      break;
    case 3:
      victim.file_offset = entropy.UpTo(end / 512) * 512;
      break;
    case 4:
      std::swap(victim, extents[entropy.UpTo(extents.size() - 1)]);
      break;
    default:
      break;
  }
  return extents;
}

bool IsValid(const std::vector<BlockExtent>& extents, bool writable) {
  std::map<uint64_t, std::vector<ExtentState>> sectors;
  for (const BlockExtent& extent : extents) {
    const bool can_write = extent.state == kReadWrite || extent.state == kInvalid;
    if (extent.length == 0 || (can_write && (extent.file_offset | extent.length) % kK != 0))
      return false;
    for (uint64_t done = 0; done < extent.length; done += 512)
      sectors[(extent.file_offset + done) / 512].push_back(extent.state);
  }
  using States = std::vector<ExtentState>;
  const std::vector<States> allowed =
      writable ? std::vector<States>{{kReadWrite}, {kInvalid}, {kReadOnly, kInvalid}}
               : std::vector<States>{{kReadOnly}, {kNone}};
  for (auto& [sector, states] : sectors) {
    std::sort(states.begin(), states.end());
    if (std::find(allowed.begin(), allowed.end(), states) == allowed.end()) return false;
  }
  return std::is_sorted(extents.begin(), extents.end(), Precedes) &&
         sectors.rbegin()->first - sectors.begin()->first + 1 == sectors.size();
}

// Whatever it is given and however little room it has, the builder emits a valid start of the list.
void CheckBuilder(Entropy& entropy, const std::vector<BlockExtent>& extents, Layoutiomode4 iomode,
                  bool valid) {
  Layoutget4Args request{
      .layout_type = Layouttype4::kBlockVolume, .iomode = iomode, .offset = extents[0].file_offset};
  request.minlength = entropy.UpTo(6 * kK);
  request.length = entropy.OneIn(2) ? kToTheEnd : request.minlength + entropy.UpTo(8 * kK);
  request.maxcount = static_cast<uint32_t>(entropy.UpTo(600));
  const bool cramped = entropy.OneIn(2);
  DirtyMessage message({.scratch = static_cast<size_t>(entropy.UpTo(200)),
                        .pages = cramped ? 2U : 32U,
                        .page_size = 100});
  uint64_t needed = 0;
  const auto build = [&] {
    ExtentBuilder builder(message.encoder, request, {}, kGeometry);
    const std::span<const BlockExtent> singly =
        std::span(extents).first(entropy.UpTo(extents.size()));
    if (std::all_of(singly.begin(), singly.end(),
                    [&](const BlockExtent& extent) { return builder.Add(extent); })) {
      builder.AddAll(std::span(extents).subspan(singly.size()));
    }
    const Nfsstat4 status = builder.Finish();
    needed = builder.needed();
    NFSXDR_REQUIRE(message.encoder.ok() &&
                   (status == Nfsstat4::kOk || message.encoder.size() == 0));
    NFSXDR_REQUIRE(!valid || status != Nfsstat4::kServerfault);
    return status;
  };
  Nfsstat4 status = build();
  if (status == Nfsstat4::kToosmall && valid && !cramped) {
    request.maxcount = static_cast<uint32_t>(needed - 1);
    NFSXDR_REQUIRE(build() == Nfsstat4::kToosmall);
    ++request.maxcount;
    status = build();
    NFSXDR_REQUIRE(status == Nfsstat4::kOk);
  }
  if (status != Nfsstat4::kOk) return;

  const std::string wire = message.Finish();
  Decoder decoder(wire);
  Layoutget4Resok result;
  NFSXDR_REQUIRE(decoder.Get(result) && decoder.Finish() && wire.size() - 20 <= request.maxcount);
  NFSXDR_REQUIRE(CheckLayoutGetResult(request, result, UINT64_MAX, kGeometry).ok());
  const Layout4 layout = *result.layout.begin();
  std::vector<BlockExtent> sent;
  NFSXDR_REQUIRE(WalkExtents(layout, kGeometry, [&](const BlockExtent& extent) {
                   sent.push_back(extent);
                 }).ok());
  NFSXDR_REQUIRE(sent.size() <= extents.size() &&
                 std::equal(sent.begin(), sent.end(), extents.begin()));
  // A source that was left out would read as zeros.
  NFSXDR_REQUIRE(sent.size() == extents.size() ||
                 extents[sent.size()].file_offset >= layout.offset + layout.length);
}

}  // namespace

bool RunExtentModel(Entropy& entropy) {
  const bool writable = !entropy.OneIn(4);
  const Layoutiomode4 iomode = writable ? Layoutiomode4::kRw : Layoutiomode4::kRead;
  const std::vector<BlockExtent> extents = MakeExtents(entropy, writable);
  const bool valid = IsValid(extents, writable);
  Samples samples;
  Layout4 layout = samples.Extents(extents, iomode);
  const Pieces pieces(ToString(layout.content.body), entropy.UpTo(100), 1 + entropy.UpTo(100));
  layout.content.body = pieces.bytes();
  std::vector<BlockExtent> visited;
  NFSXDR_REQUIRE(WalkExtents(layout, kGeometry, [&](const BlockExtent& extent) {
                   visited.push_back(extent);
                 }).ok() == valid);
  NFSXDR_REQUIRE(!valid || visited == extents);
  CheckBuilder(entropy, extents, iomode, valid);
  return valid;
}

}  // namespace nfsxdr::testing
