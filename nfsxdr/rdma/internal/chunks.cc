#include "nfsxdr/rdma/internal/chunks.h"

#include "nfsxdr/rdma/limits.h"

namespace nfsxdr::internal {

Error ChunkError(const char* field, ErrorCode code, uint64_t value) {
  Error error(code, 0, value);
  error.Within(field);
  return error;
}

Error ChunkError(const char* field, size_t index, ErrorCode code, uint64_t value) {
  Error error(code, 0, value);
  error.WithinElement(index);
  error.Within(field);
  return error;
}

uint64_t LengthOf(const RdmaSegments& segments) {
  uint64_t length = 0;
  for (const RdmaSegment& segment : segments) length += segment.length;
  return length;
}

Error CheckChunkBounds(const RdmaChunks& chunks) {
  if (chunks.writes.size() > kMaxRdmaWriteChunks) {
    return ChunkError("writes", ErrorCode::kTooLong, chunks.writes.size());
  }
  size_t count = 0;
  Error error;
  const auto check = [&](const RdmaSegment& segment) {
    ++count;
    if (segment.length > UINT64_MAX - segment.offset) {
      error = ChunkError("offset", ErrorCode::kBadValue, segment.offset);
    }
  };
  for (const RdmaReadSegment& read : chunks.reads) check(read.target);
  for (const RdmaWriteChunk& chunk : chunks.writes) {
    for (const RdmaSegment& segment : chunk.segments) check(segment);
  }
  for (const RdmaSegment& segment : chunks.reply.value_or(RdmaSegments())) check(segment);
  return count > kMaxRdmaSegments ? ChunkError("segments", ErrorCode::kTooLong, count) : error;
}

size_t HeaderSizeOf(const RdmaChunks& chunks) {
  constexpr size_t kWithoutChunks = 28;
  constexpr size_t kSegment = kMinEncodedSize<RdmaSegment>;
  size_t size = kWithoutChunks + chunks.reads.size() * (8 + kSegment);
  for (const RdmaWriteChunk& chunk : chunks.writes) size += 8 + chunk.segments.size() * kSegment;
  return size + (chunks.reply ? 4 + chunks.reply->size() * kSegment : 0);
}

Error FinishSend(Encoder& send, const RdmaHeader& header, std::span<const Bytes> pieces) {
  send.Put(header);
  for (const Bytes& piece : pieces) {
    if (!piece.empty()) send.Attach(piece);
  }
  return send.Finish() ? Error() : send.error();
}

bool MessageJoiner::Insert(uint64_t position, const Bytes& payload) {
  if (position < size_ || position - size_ > rest_.size()) return false;
  const auto before = static_cast<size_t>(position - size_);
  Append(rest_.Slice(0, before));
  rest_ = rest_.Slice(before);
  Append(payload);
  static constexpr std::byte kPadding[3] = {};
  Append(Bytes(kPadding, PaddingAfter(payload.size())));
  return true;
}

Bytes MessageJoiner::Whole() {
  const size_t count = count_;
  const uint64_t size = size_;
  Append(rest_);
  const std::span<const iovec> whole = storage_.first(Min(count_, storage_.size()));
  count_ = count;
  size_ = size;
  return whole;
}

Error MessageJoiner::error() const {
  if (most_needed_ <= storage_.size()) return {};
  return ChunkError("storage", ErrorCode::kNoFragments, most_needed_ * sizeof(iovec));
}

void MessageJoiner::Append(const Bytes& bytes) {
  for (const std::span<const std::byte> piece : bytes.chunks()) {
    if (count_ < storage_.size()) {
      storage_[count_] = {const_cast<std::byte*>(piece.data()), piece.size()};
    }
    ++count_;
  }
  most_needed_ = Max(most_needed_, count_);
  size_ += bytes.size();
}

}  // namespace nfsxdr::internal
