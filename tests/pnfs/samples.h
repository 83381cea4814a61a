// Layouts and devices for tests, encoded by the generated codecs, which check no rule.
#ifndef TESTS_PNFS_SAMPLES_H_
#define TESTS_PNFS_SAMPLES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/pnfs/pnfs.h"
#include "nfsxdr/xdr/text.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {

inline constexpr uint64_t kK = 1024;
inline constexpr uint64_t kToTheEnd = UINT64_MAX;
inline constexpr ExtentState kReadWrite = ExtentState::kReadWriteData;
inline constexpr ExtentState kReadOnly = ExtentState::kReadData;
inline constexpr ExtentState kInvalid = ExtentState::kInvalidData;
inline constexpr ExtentState kNone = ExtentState::kNoneData;

inline Deviceid4 Id(size_t number) { return {static_cast<std::byte>(number)}; }

inline BlockExtent Extent(ExtentState state, uint64_t offset, uint64_t length, uint64_t storage = 0,
                          size_t device = 0) {
  return {Id(device), offset, length, storage, state};
}

// Owns what the values that it makes borrow.
class Samples {
 public:
  Bytes Keep(std::string bytes) { return bytes_.emplace_back(std::move(bytes)); }

  template <class Body>
  Layout4 LayoutOf(const Body& body, Layoutiomode4 iomode = Layoutiomode4::kRw,
                   FileRange range = {0, kToTheEnd}) {
    return {range.offset,
            range.length,
            iomode,
            {internal::BodyTraits<Body>::kType, Keep(Encoded(body))}};
  }
  template <class Body>
  Device DeviceOf(const Body& body, size_t id = 0) {
    return {Id(id), {internal::BodyTraits<Body>::kType, Keep(Encoded(body))}};
  }

  // Unlike the codec, it takes any state.
  Layout4 Extents(const std::vector<BlockExtent>& extents,
                  Layoutiomode4 iomode = Layoutiomode4::kRw,
                  Layouttype4 type = Layouttype4::kBlockVolume) {
    std::string body = Encoded(static_cast<uint32_t>(extents.size()));
    for (const BlockExtent& extent : extents) {
      body += Encoded(extent.vol_id) +
              Encoded(std::array{extent.file_offset, extent.length, extent.storage_offset}) +
              Encoded(static_cast<uint32_t>(extent.state));
    }
    return {0, kToTheEnd, iomode, {type, Keep(body)}};
  }

  // A SCSI device differs only in its leaves.
  Device Volumes(const std::vector<PnfsBlockVolume4>& volumes,
                 Layouttype4 type = Layouttype4::kBlockVolume, size_t id = 0) {
    std::string body = Encoded(static_cast<uint32_t>(volumes.size()));
    for (const PnfsBlockVolume4& volume : volumes) {
      body += type == Layouttype4::kScsi && volume.if_simple_info() != nullptr ? Encoded(ScsiLeaf())
                                                                               : Encoded(volume);
    }
    return {Id(id), {type, Keep(body)}};
  }

  static PnfsBlockVolume4 Leaf() { return {}; }
  static PnfsScsiVolume4 ScsiLeaf() {
    return PnfsScsiVolume4::Base(
        {PnfsScsiCodeSet::kBinary, PnfsScsiDesignatorType::kNaa, "01234567", 0x1122334455667788});
  }
  static PnfsBlockVolume4 Slice(uint32_t volume, uint64_t start, uint64_t length) {
    return PnfsBlockVolume4::Slice({start, length, volume});
  }
  PnfsBlockVolume4 Concat(std::vector<uint32_t> members) {
    return PnfsBlockVolume4::Concat({indices_.emplace_back(std::move(members))});
  }
  PnfsBlockVolume4 Stripe(uint64_t unit, std::vector<uint32_t> members) {
    return PnfsBlockVolume4::Stripe({unit, indices_.emplace_back(std::move(members))});
  }

 private:
  std::deque<std::string> bytes_;
  std::deque<std::vector<uint32_t>> indices_;
};

// The device of RFC 5661 §13.4.2: data servers {A, B, C, D}, {E} and {F, G}.
struct FilesExample {
  Nfsv41FileLayoutDsAddr4 device() const { return {stripes, servers}; }
  Nfsv41FileLayout4 layout() const {
    return {Id(0), util, first_stripe, pattern_offset, filehandles};
  }

  std::vector<Netaddr4> abcd = {{"tcp", "A"}, {"tcp", "B"}, {"tcp", "C"}, {"tcp", "D"}};
  std::vector<Netaddr4> e = {{"tcp", "E"}};
  std::vector<Netaddr4> fg = {{"tcp", "F"}, {"tcp", "G"}};
  std::vector<MultipathList4> servers = {abcd, e, fg};
  std::vector<uint32_t> stripes = {2, 0, 1, 0};
  uint32_t util = 4096;
  uint32_t first_stripe = 2;
  uint64_t pattern_offset = 0;
  std::vector<NfsFh4> filehandles = {"\x36", "\x87", "\x67"};
};

// Two mirrors of two stripes, on one NFSv3 device.
struct FlexExample {
  FfDeviceAddr4 device() const { return {addresses, versions}; }
  FfLayout4 layout() const { return {stripe_unit, mirrors, flags, 0}; }
  FfDataServer4 Server(uint32_t efficiency) const {
    return {Id(0), efficiency, {}, filehandles, "1000", "100"};
  }

  std::vector<Netaddr4> addresses = {{"tcp", "127.0.0.1.8.1"}};
  std::vector<FfDeviceVersions4> versions = {{3, 0, 65536, 65536, false}};
  std::vector<NfsFh4> filehandles = {"flex"};
  std::vector<FfDataServer4> first = {Server(9), Server(1)};
  std::vector<FfDataServer4> second = {Server(5), Server(5)};
  std::vector<FfMirror4> mirrors = {{first}, {second}};
  uint64_t stripe_unit = 1000;
  uint32_t flags = 0;
};

// For example "read 0:100 1@4096; zero 100:50", with the target before the @.
template <class Steps>
std::string Show(const Steps& plan) {
  constexpr const char* kNames[] = {"read", "write", "zero", "cached", "unmapped"};
  std::string text;
  for (const IoStep& step : plan) {
    text.append(text.empty() ? "" : "; ")
        .append(kNames[static_cast<size_t>(step.kind)])
        .append(" ");
    text.append(std::to_string(step.range.offset))
        .append(":")
        .append(std::to_string(step.range.length));
    if (step.kind > StepKind::kWrite) continue;
    text.append(" ")
        .append(std::to_string(step.target))
        .append("@")
        .append(std::to_string(step.target_offset));
    if (step.device != 0) text.append(" on ").append(std::to_string(step.device));
  }
  return text;
}

}  // namespace nfsxdr::testing

#endif  // TESTS_PNFS_SAMPLES_H_
