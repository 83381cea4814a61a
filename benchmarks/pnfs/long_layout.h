// A writable block layout of many extents, scattered over one volume.
#ifndef BENCHMARKS_PNFS_LONG_LAYOUT_H_
#define BENCHMARKS_PNFS_LONG_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "nfsxdr/pnfs/pnfs.h"

namespace nfsxdr::bench {

// Of 4 to 32 KiB each; about one in four is INVALID_DATA, in no regular pattern.
inline std::vector<BlockExtent> MakeExtents(size_t count) {
  std::vector<BlockExtent> extents;
  extents.reserve(count);
  for (uint64_t offset = 0, random = 1; extents.size() < count; offset += extents.back().length) {
    random = random * 6364136223846793005 + 1442695040888963407;
    extents.push_back({.file_offset = offset,
                       .length = ((random >> 61) + 1) * 4096,
                       .storage_offset = (random >> 32) * 4096,
                       .state = (random >> 20) % 4 == 0 ? ExtentState::kInvalidData
                                                        : ExtentState::kReadWriteData});
  }
  return extents;
}

// Encodes a LAYOUTGET4resok, and returns its size; 0 on failure.
inline size_t EncodeLayout(std::span<const BlockExtent> extents, std::span<std::byte> wire) {
  iovec fragments[2];
  XdrBuf buf({.scratch = wire, .fragments = fragments});
  Encoder encoder(buf);
  const Layoutget4Args request{.layout_type = Layouttype4::kBlockVolume,
                               .iomode = Layoutiomode4::kRw,
                               .length = UINT64_MAX,
                               .maxcount = UINT32_MAX};
  ExtentBuilder builder(encoder, request, {}, {});
  builder.AddAll(extents);
  return builder.Finish() == Nfsstat4::kOk && encoder.Finish() ? buf.size() : 0;
}

inline std::vector<std::byte> EncodeLayout(std::span<const BlockExtent> extents) {
  std::vector<std::byte> wire(56 + extents.size() * kMinEncodedSize<BlockExtent>);
  wire.resize(EncodeLayout(extents, wire));
  return wire;
}

// The one segment of that result; an invalid one on failure.
inline Layout4 DecodeSegment(const Bytes& wire) {
  Decoder decoder(wire);
  Layoutget4Resok result;
  return decoder.Get(result) && decoder.Finish() && result.layout.size() == 1
             ? *result.layout.begin()
             : Layout4();
}

// On a device of one simple volume.
inline LayoutOr<BlockMap> MapOf(const Bytes& wire, BlockGeometry geometry = {}) {
  constexpr unsigned char kOneLeaf[12] = {0, 0, 0, 1};
  const Device devices[] = {{.address = {Layouttype4::kBlockVolume, kOneLeaf}}};
  return BlockMap::Create(DecodeSegment(wire), devices, geometry);
}

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_PNFS_LONG_LAYOUT_H_
