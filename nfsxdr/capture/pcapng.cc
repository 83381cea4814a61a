#include "nfsxdr/capture/pcapng.h"

#include <algorithm>

namespace nfsxdr::capture {
namespace {

constexpr uint32_t kSectionBlock = 0x0a0d0d0a;
constexpr uint32_t kInterfaceBlock = 1;
constexpr uint32_t kOldPacketBlock = 2;
constexpr uint32_t kSimplePacketBlock = 3;
constexpr uint32_t kPacketBlock = 6;
// Entries of systemd's journal, events of sysdig, and custom blocks.
constexpr uint32_t kNumberedBlocks[] = {9, 0x204, 0x216, 0x221, 0xbad, 0x40000bad};
constexpr uint32_t kByteOrderMark = 0x1a2b3c4d;

uint64_t Padded(uint64_t size) { return (size + 3) / 4 * 4; }

}  // namespace

std::optional<Pcapng::Record> Pcapng::Next() {
  while (error_.empty() && ReadBlock()) {
    if (type_ == kSectionBlock) StartSection();
    if (type_ == kInterfaceBlock) AddInterface();
    if (type_ == kPacketBlock || type_ == kOldPacketBlock || type_ == kSimplePacketBlock) {
      return ReadPacket();
    }
    if (std::ranges::count(kNumberedBlocks, type_) != 0) return Record{.time = time_};
  }
  return std::nullopt;
}

bool Pcapng::ReadBlock() {
  const int first = std::getc(file_);
  if (first == EOF && std::ferror(file_) == 0) return false;
  std::ungetc(first, file_);
  size_t done = 8;
  if (!Read(0, done)) return false;
  type_ = NumberAt(0, 4);
  if (type_ == kSectionBlock) {
    if (!Read(done, 4)) return false;
    done += 4;
    is_big_endian_ = internal::WordAt(block_, 8) == kByteOrderMark;
    if (!Require(NumberAt(8, 4) == kByteOrderMark, "a section has no byte order")) return false;
  }
  // Some writers leave the padding out of the length.
  const uint64_t whole = Padded(NumberAt(4, 4));
  if (!Require(whole >= done + 4, "a block is shorter than its header")) return false;
  length_ = whole - 4;
  const size_t kept = std::min<uint64_t>(length_, kMaxBlock);
  if (!Read(done, kept - done)) return false;
  for (uint64_t at = kept; at < length_; at += kMaxBlock) {
    if (!Read(kept, std::min<uint64_t>(length_ - at, kMaxBlock))) return false;
  }
  if (!Read(kept, 4)) return false;
  const uint64_t again = Padded(NumberAt(kept, 4));
  block_.resize(kept);
  return Require(again == whole, "a block's two lengths differ");
}

bool Pcapng::Read(size_t at, size_t size) {
  block_.resize(at + size);
  return Require(std::fread(block_.data() + at, 1, size, file_) == size, "truncated");
}

void Pcapng::StartSection() {
  interfaces_.clear();
  Require(length_ >= 24 && NumberAt(12, 2) == 1, "a section is not of pcapng's version 1");
}

void Pcapng::AddInterface() {
  constexpr uint64_t kResolution = 9, kTimeOffset = 14;
  if (!Require(length_ >= 16, "an interface's block is too short") ||
      !Require(interfaces_.size() < kMaxInterfaces, "a section has over 65,536 interfaces")) {
    return;
  }
  Interface added = {static_cast<int>(NumberAt(8, 2)), static_cast<uint32_t>(NumberAt(12, 4))};
  for (size_t at = 16; at + 4 <= block_.size() && NumberAt(at, 2) != 0;) {
    const uint64_t option = NumberAt(at, 2);
    const size_t size = NumberAt(at + 2, 2);
    if (!Require(at + 4 + size <= block_.size(), "an option passes its block's end")) return;
    if (option == kTimeOffset && size == 8) added.first_second = NumberAt(at + 4, 8);
    if (option == kResolution && size == 1) {
      const uint64_t power = NumberAt(at + 4, 1) & 0x7f;
      const uint64_t base = NumberAt(at + 4, 1) == power ? 10 : 2;
      if (!Require(power < (base == 10 ? 20 : 64), "a clock's ticks are too short")) return;
      added.ticks_per_second = 1;
      for (uint64_t i = 0; i < power; ++i) added.ticks_per_second *= base;
    }
    at += 4 + Padded(size);
  }
  interfaces_.push_back(added);
}

std::optional<Pcapng::Record> Pcapng::ReadPacket() {
  const bool is_simple = type_ == kSimplePacketBlock;
  const size_t start = is_simple ? 12 : 28;
  if (!Require(length_ >= start, "a packet's block is too short")) return std::nullopt;
  const uint64_t number = is_simple ? 0 : NumberAt(8, type_ == kPacketBlock ? 4 : 2);
  if (!Require(number < interfaces_.size(), "a packet's interface is unknown")) return std::nullopt;
  const Interface& from = interfaces_[number];
  const size_t length = NumberAt(start - 4, 4);
  size_t captured = is_simple ? length : NumberAt(20, 4);
  if (is_simple && from.snap_length != 0) captured = std::min<size_t>(length, from.snap_length);
  if (!Require(captured <= length_ - start, "a packet passes its block's end")) return std::nullopt;
  if (!is_simple) {
    constexpr int64_t kFar = int64_t{1} << 60;  // Keeps the sum from overflowing.
    const uint64_t ticks = NumberAt(12, 4) << 32 | NumberAt(16, 4);
    const auto seconds =
        static_cast<int64_t>(std::min<uint64_t>(ticks / from.ticks_per_second, kFar));
    time_ =
        TimeOf(seconds + std::clamp(from.first_second, -kFar, kFar),
               static_cast<int64_t>(ticks % from.ticks_per_second * 1e9L / from.ticks_per_second));
  }
  const ByteSpan bytes = Payload{block_}.After(start).First(captured).bytes;
  return Record{from.link_type, {bytes, std::max(length, captured)}, time_};
}

uint64_t Pcapng::NumberAt(size_t offset, size_t size) const {
  uint64_t number = 0;
  for (size_t i = 0; i < size; ++i) {
    number = number << 8 |
             std::to_integer<uint8_t>(block_[offset + (is_big_endian_ ? i : size - 1 - i)]);
  }
  return number;
}

bool Pcapng::Require(bool holds, const char* error) {
  if (!holds) error_ = error;
  return holds;
}

}  // namespace nfsxdr::capture
