#include "nfsxdr/remote/internal/journal.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace nfsxdr::internal::remote {

// The least also pays for an entry.
size_t CopyPool::Cost(size_t size) { return std::bit_ceil(std::max<size_t>(size, 1024)); }

CopyPool::Copy CopyPool::Make(const Bytes& data) {
  const size_t cost = Cost(data.size());
  std::unique_ptr<std::byte[]> memory;
  if (auto& idle = idle_[cost]; !idle.empty()) {
    memory = std::move(idle.back());
    idle.pop_back();
    idle_bytes_ -= cost;
  } else {
    if (used_ + idle_bytes_ + cost > limit_) {
      idle_.clear();
      idle_bytes_ = 0;
    }
    memory = std::make_unique_for_overwrite<std::byte[]>(cost);
  }
  data.CopyTo({memory.get(), data.size()});
  used_ += cost;
  return {memory.release(), [this, cost](std::byte* returned) {
            used_ -= cost;
            idle_bytes_ += cost;
            idle_[cost].emplace_back(returned);
          }};
}

Journal::Entry Journal::Entry::Part(uint64_t from, uint64_t to) const {
  Entry part = *this;
  part.offset = from;
  part.data = data.Slice(static_cast<size_t>(from - offset), static_cast<size_t>(to - from));
  return part;
}

void Journal::Add(Entry entry, uint64_t session) {
  if (empty()) verifier_ = entry.verifier;
  Saw(entry.verifier, session);
  Remove(entry.range());
  entry.serial = ++last_serial_;
  const uint64_t end = entry.end();
  entries_.emplace(end, std::move(entry));
}

void Journal::Remove(FileRange range) {
  while (Overlaps(range)) {
    const Entry old = std::move(entries_.extract(entries_.upper_bound(range.offset)).mapped());
    if (old.offset < range.offset)
      entries_.emplace(range.offset, old.Part(old.offset, range.offset));
    if (old.end() > range.end()) entries_.emplace(old.end(), old.Part(range.end(), old.end()));
  }
}

bool Journal::Overlaps(FileRange range) const {
  const auto first = entries_.upper_bound(range.offset);
  return range.length != 0 && first != entries_.end() && first->second.offset < range.end();
}

void Journal::Saw(const std::optional<Verifier4>& verifier, uint64_t session) {
  if (verifier_ != verifier) verifier_.reset();
  session_ = session;
}

}  // namespace nfsxdr::internal::remote
