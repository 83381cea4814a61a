// A block layout of 10,000 extents, beside rpcgen and libtirpc. We check every rule of the extent
// list; they check none, and are spared the copy of the body that their layout4 would make.

#include <cstdlib>
#include <cstring>
#include <vector>

#include "benchmarks/pnfs/long_layout.h"
#include "benchmarks/support/comparison.h"
#include "benchmarks/support/paged.h"
#include "tests/reference/reference.h"

namespace nfsxdr::bench {
namespace {

constexpr size_t kExtentCount = 10'000;
constexpr u_int kBodyOffset = 52;  // in a LAYOUTGET4resok of one segment

uint64_t Digest(const void* device_id, uint64_t offset, uint64_t length, uint64_t storage,
                uint32_t state) {
  uint64_t id[2];
  std::memcpy(id, device_id, sizeof id);
  return (id[0] ^ id[1]) + (offset ^ length) + (storage ^ state);
}

uint64_t Decode(const Bytes& wire) {
  uint64_t sum = 0;
  const LayoutError error = WalkExtents(DecodeSegment(wire), {}, [&](const BlockExtent& extent) {
    sum += Digest(extent.vol_id.data(), extent.file_offset, extent.length, extent.storage_offset,
                  static_cast<uint32_t>(extent.state));
  });
  return error.ok() ? sum : 0;
}

bool ReferenceCodec(std::span<std::byte> wire, xdr_op direction, pnfs_block_layout4& layout) {
  XDR xdr;
  xdrmem_create(&xdr, reinterpret_cast<char*>(wire.data()) + kBodyOffset,
                static_cast<u_int>(wire.size()) - kBodyOffset, direction);
  return xdr_pnfs_block_layout4(&xdr, &layout) != 0;
}

uint64_t ReferenceDecode(std::span<std::byte> wire) {
  pnfs_block_layout4 layout{};
  uint64_t sum = 0;
  if (!ReferenceCodec(wire, XDR_DECODE, layout)) return 0;
  for (const pnfs_block_extent4& extent :
       std::span(layout.blo_extents.blo_extents_val, layout.blo_extents.blo_extents_len)) {
    sum += Digest(extent.bex_vol_id, extent.bex_file_offset, extent.bex_length,
                  extent.bex_storage_offset, extent.bex_state);
  }
  std::free(layout.blo_extents.blo_extents_val);  // faster than an XDR_FREE pass
  return sum;
}

void CompareEncoding(benchmark::State& state) {
  const std::vector<BlockExtent> extents = MakeExtents(kExtentCount);
  std::vector<std::byte> ours = EncodeLayout(extents);
  std::vector<std::byte> theirs = ours;
  pnfs_block_layout4 layout{};
  const bool decoded = !ours.empty() && ReferenceCodec(ours, XDR_DECODE, layout);
  if (decoded) std::memset(theirs.data() + kBodyOffset, 0, theirs.size() - kBodyOffset);
  const auto reference = [&] { return ReferenceCodec(theirs, XDR_ENCODE, layout); };
  if (Require(state, decoded && reference() && ours == theirs, "the encodings differ")) {
    Compare(state, [&] { return EncodeLayout(extents, ours); }, {Peer("libtirpc", reference, 10)});
  }
  std::free(layout.blo_extents.blo_extents_val);
}

void CompareDecoding(benchmark::State& state, bool from_pages) {
  std::vector<std::byte> wire = EncodeLayout(MakeExtents(kExtentCount));
  const Paged paged(wire);
  const auto flat = [&] { return Decode(wire); };
  const auto in_pages = [&] { return Decode(paged.fragments()); };
  const auto reference = [&] { return ReferenceDecode(wire); };
  if (!Require(state, flat() != 0 && flat() == reference() && flat() == in_pages(),
               "the values differ"))
    return;
  if (from_pages) {
    Compare(state, in_pages, {Floor("flat input", flat, 1.15)});
  } else {
    Compare(state, flat, {Peer("libtirpc", reference, 10)});
  }
}

}  // namespace

void AddRows() {
  AddRow("layout, 10,000 extents: encode", CompareEncoding);
  AddRow("layout, 10,000 extents: decode",
         [](benchmark::State& state) { CompareDecoding(state, false); });
  AddRow("layout, 10,000 extents: decode from 4 KiB pages",
         [](benchmark::State& state) { CompareDecoding(state, true); });
}

}  // namespace nfsxdr::bench
