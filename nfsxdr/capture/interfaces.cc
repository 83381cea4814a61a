#include "nfsxdr/capture/interfaces.h"

#include <algorithm>

#include "nfsxdr/walk/wire.h"

namespace nfsxdr::capture {
namespace {

constexpr uint32_t kSectionBlock = 0x0a0d0d0a;
constexpr uint32_t kInterfaceBlock = 1;
constexpr uint32_t kOldPacketBlock = 2;
constexpr uint32_t kSimplePacketBlock = 3;
constexpr uint32_t kPacketBlock = 6;
constexpr size_t kLeastBlock = 12;

}  // namespace

size_t Interfaces::Disguise(std::span<std::byte> bytes) {
  size_t done = 0;
  while (to_next_block_ <= bytes.size() - done) {
    done += to_next_block_;
    const std::optional<uint64_t> length = ReadBlock(bytes.subspan(done));
    to_next_block_ = length.value_or(0);
    if (!length) return done;
  }
  to_next_block_ -= bytes.size() - done;
  return bytes.size();
}

std::optional<int> Interfaces::TakeLinkType() {
  if (packets_.empty()) return std::nullopt;
  const int type = packets_.front();
  packets_.pop_front();
  return type;
}

// What is wrong with a block is left for libpcap to find.
std::optional<uint64_t> Interfaces::ReadBlock(std::span<std::byte> block) {
  if (block.size() < kLeastBlock) return std::nullopt;
  if (internal::WordAt(block, 0) == kSectionBlock) {
    is_big_endian_ = internal::WordAt(block, 8) == 0x1a2b3c4d;
    link_types_.clear();
  }
  if (!is_big_endian_) return UINT64_MAX;
  const bool big = *is_big_endian_;
  const auto word = [&](size_t offset) {
    const uint32_t value = internal::WordAt(block, offset);
    return big ? value : __builtin_bswap32(value);
  };
  const uint32_t type = word(0);
  const auto first_half = static_cast<uint16_t>(big ? word(8) >> 16 : word(8));
  if (type == kInterfaceBlock) {
    if (block.size() < 16) return std::nullopt;
    link_types_.push_back(first_half);
    internal::SetWordAt(block, 8, big ? 0x00010000 : 0x01000000);  // Ethernet
    internal::SetWordAt(block, 12, 0);                             // No snap length.
  } else if (type == kPacketBlock || type == kOldPacketBlock || type == kSimplePacketBlock) {
    const size_t number =
        type == kPacketBlock ? word(8) : (type == kOldPacketBlock ? first_half : 0);
    packets_.push_back(number < link_types_.size() ? link_types_[number] : 0);
  }
  return std::max<uint64_t>(word(4), kLeastBlock);
}

}  // namespace nfsxdr::capture
