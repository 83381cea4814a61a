#include "nfsxdr/server/internal/streams.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace nfsxdr::internal::serving {

std::span<std::byte> IncomingRecords::Room(MemoryPool& pool, const MemoryPool::Waker& wake) {
  const size_t needed =
      in_record() ? reader_.record_size() + MemoryPool::kLookAhead : MemoryPool::kSmallSize / 2;
  const bool is_large = needed > MemoryPool::kSmallSize;
  const bool suits = buffer_.size >= needed && is_large == (buffer_.size > MemoryPool::kSmallSize);
  const bool is_unshared = suits && buffer_.memory.use_count() == 1;
  if (!suits || start_ + needed > buffer_.size || (is_unshared && start_ != 0)) {
    MemoryPool::Buffer next = is_unshared ? buffer_ : pool.TakeBuffer(needed, &wake);
    if (next.memory == nullptr) return {};
    if (size_ != 0) std::memmove(next.memory.get(), buffer_.memory.get() + start_, size_);
    buffer_ = std::move(next);
    start_ = 0;
  }
  // What follows a large record would have to be copied.
  const size_t end = is_large ? start_ + needed : buffer_.size;
  return {buffer_.memory.get() + start_ + size_, end - start_ - size_};
}

bool IncomingRecords::Received(size_t count) {
  constexpr size_t kShortestMessage = 16;
  std::byte* const base = buffer_.memory.get();
  for (Bytes input(base + start_ + size_, count); !input.empty();) {
    const RecordPiece piece = reader_.Read(input);
    if (!piece.body.empty()) {
      const std::byte* const at = (*piece.body.chunks().begin()).data();
      if (size_ == 0) start_ = static_cast<size_t>(at - base);
      // A later fragment moves over its mark.
      if (at != base + start_ + size_) std::memmove(base + start_ + size_, at, piece.body.size());
      size_ += piece.body.size();
    }
    if (!piece.ends_record) continue;
    if (size_ < kShortestMessage) return false;
    records.push_back({buffer_.memory, {base + start_, size_}});
    start_ += std::exchange(size_, 0);
    last_record_end_ = reader_.offset();
  }
  return reader_.ok();
}

void OutgoingRecords::Add(MemoryPool& pool, MemoryPool::CallPtr call) {
  constexpr size_t kMaxCopied = 17 << 10;
  const XdrBuf& reply = *call->reply();
  const size_t size = reply.size();
  if (size <= kMaxCopied && reply.externals().empty() && AddCopy(pool, reply.bytes())) return;
  items_.push_back({.call = std::move(call), .size = size});
  size_ += size;
}

bool OutgoingRecords::AddCopy(MemoryPool& pool, const Bytes& record) {
  const size_t size = record.size();
  if (items_.empty() || items_.back().size + size > items_.back().copies.size) {
    MemoryPool::Buffer buffer = pool.TakeBuffer(size, nullptr);
    if (buffer.memory == nullptr) return false;
    items_.push_back({.copies = std::move(buffer)});
  }
  Item& last = items_.back();
  last.size += record.CopyTo({last.copies.memory.get() + last.size, size});
  size_ += size;
  return true;
}

std::span<iovec> OutgoingRecords::Front(std::span<iovec> pieces) const {
  size_t count = 0;
  size_t skip = sent_;
  for (const Item& item : items_) {
    const iovec copies = {item.copies.memory.get(), item.size};
    if (item.call != nullptr && !item.call->reply()->externals().empty()) break;
    for (const iovec& piece :
         item.call != nullptr ? item.call->reply()->fragments() : std::span(&copies, 1)) {
      if (count == pieces.size()) return pieces;
      const size_t skipped = std::min(skip, piece.iov_len);
      skip -= skipped;
      if (skipped == piece.iov_len) continue;
      pieces[count++] = {static_cast<std::byte*>(piece.iov_base) + skipped,
                         piece.iov_len - skipped};
    }
  }
  return pieces.first(count);
}

const XdrBuf* OutgoingRecords::lent() const {
  if (items_.empty() || items_.front().call == nullptr) return nullptr;
  const XdrBuf* reply = items_.front().call->reply();
  return reply->externals().empty() ? nullptr : reply;
}

void OutgoingRecords::Sent(size_t count) {
  count = std::min(count, size_);
  size_ -= count;
  for (sent_ += count; !items_.empty() && sent_ >= items_.front().size; items_.pop_front())
    sent_ -= items_.front().size;
}

}  // namespace nfsxdr::internal::serving
