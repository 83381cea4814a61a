#include "nfsxdr/check/writes/known_bytes.h"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "absl/strings/str_format.h"
#include "nfsxdr/nfs4/zero_scan.h"

namespace nfsxdr::check {
namespace {

// Null stands for zeros. Returns `count` if there is no difference.
uint64_t CountEqualBytes(const std::byte* one, const std::byte* other, uint64_t count) {
  if (one == nullptr) std::swap(one, other);
  if (one == nullptr ||
      (other != nullptr ? std::memcmp(one, other, count) == 0 : IsAllZero(Bytes(one, count)))) {
    return count;
  }
  uint64_t equal = 0;
  while (one[equal] == (other != nullptr ? other[equal] : std::byte{0})) ++equal;
  return equal;
}

}  // namespace

std::string KnownBytes::Difference::Text() const {
  return absl::StrFormat(
      "it gives %s at file offset %d, which should hold 0x%02x",
      given != nullptr ? absl::StrFormat("0x%02x", std::to_integer<int>(*given)) : "a hole", offset,
      std::to_integer<int>(known));
}

KnownBytes::Runs::const_iterator KnownBytes::FirstThatEndsAfter(uint64_t offset) const {
  const auto next = runs_.upper_bound(offset);
  return next != runs_.begin() && std::prev(next)->second.end > offset ? std::prev(next) : next;
}

void KnownBytes::CutAt(uint64_t offset) {
  const auto next = runs_.lower_bound(offset);
  if (next == runs_.begin()) return;
  auto& [start, head] = *std::prev(next);
  if (head.end <= offset) return;
  Run tail = {head.end, head.version};
  head.end = offset;
  if (!head.bytes.empty()) {
    const auto cut = head.bytes.begin() + static_cast<ptrdiff_t>(offset - start);
    tail.bytes.assign(cut, head.bytes.end());
    head.bytes = std::vector(head.bytes.begin(), cut);
  }
  runs_.emplace_hint(next, offset, std::move(tail));
}

void KnownBytes::Forget(FileRange range) {
  if (range.length == 0) return;
  CutAt(range.offset);
  CutAt(range.end());
  auto run = runs_.lower_bound(range.offset);
  for (; run != runs_.end() && run->first < range.end(); run = runs_.erase(run)) {
    stored_ -= run->second.bytes.size();
  }
}

void KnownBytes::PutZeros(FileRange range, uint64_t version) {
  Forget(range);
  if (range.end() != range.offset) runs_[range.offset] = {range.end(), version};
}

void KnownBytes::Put(uint64_t offset, internal::ByteSpan bytes, uint64_t version) {
  const FileRange range = {offset, bytes.size()};
  Forget(range);
  for (uint64_t at = offset, count = 0; at < range.end(); at += count) {
    count = std::min<uint64_t>(kMaxDataRun, range.end() - at);
    const internal::ByteSpan piece = bytes.subspan(at - offset, count);
    Run& run = runs_[at] = {at + count, version};
    if (!IsAllZero(piece)) run.bytes.assign(piece.begin(), piece.end());
    stored_ += run.bytes.size();
  }
}

std::optional<std::vector<std::byte>> KnownBytes::Get(FileRange range, uint64_t since) const {
  std::vector<std::byte> bytes(range.length);
  uint64_t at = range.offset;
  for (auto entry = FirstThatEndsAfter(at); at < range.end(); ++entry) {
    if (entry == runs_.end() || entry->first > at || entry->second.version < since) {
      return std::nullopt;
    }
    const auto& [start, run] = *entry;
    const uint64_t end = std::min(run.end, range.end());
    if (!run.bytes.empty())
      std::memcpy(&bytes[at - range.offset], &run.bytes[at - start], end - at);
    at = end;
  }
  return bytes;
}

KnownBytes::Comparison KnownBytes::Compare(FileRange range, const std::byte* given,
                                           uint64_t since) const {
  Comparison result;
  for (auto entry = FirstThatEndsAfter(range.offset);
       entry != runs_.end() && entry->first < range.end(); ++entry) {
    const auto& [start, run] = *entry;
    const uint64_t at = std::max(start, range.offset);
    const uint64_t count = std::min(run.end, range.end()) - at;
    if (run.version < since || count == 0) continue;
    result.has_known_bytes = true;
    const std::byte* const known = run.bytes.empty() ? nullptr : &run.bytes[at - start];
    const std::byte* const other = given != nullptr ? given + (at - range.offset) : nullptr;
    const uint64_t equal = CountEqualBytes(known, other, count);
    if (equal == count) continue;
    result.first = {at + equal, known != nullptr ? known[equal] : std::byte{0},
                    other != nullptr ? other + equal : nullptr};
    break;
  }
  return result;
}

KnownBytes::Comparison KnownBytes::Compare(const Claim& claim, uint64_t size,
                                           uint64_t since) const {
  Comparison result;
  const auto add = [&](FileRange range, const std::byte* given) {
    if (result.first) return;
    const Comparison part = Compare(range, given, since);
    result = {result.has_known_bytes || part.has_known_bytes, part.first};
  };
  for (const testing::FileExtent& data : claim.data()) {
    add({data.offset, data.bytes.size()}, data.bytes.data());
  }
  for (const FileRange hole : claim.Zeros(size)) add(hole, nullptr);
  return result;
}

}  // namespace nfsxdr::check
