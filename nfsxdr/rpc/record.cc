#include "nfsxdr/rpc/record.h"

namespace nfsxdr {

bool RecordReader::Received(size_t count) {
  if (count > wanted()) return Fail(ErrorCode::kMisuse, offset_, count, nullptr);
  if (count == 0) return false;
  if (between_records()) {
    record_size_ = 0;
    last_fragment_ = false;
  }
  offset_ += count;
  wanted_ -= count;
  if (wanted_ == 0 && in_mark_ && !AcceptMark()) return false;
  if (wanted_ != 0) return false;

  in_mark_ = true;
  wanted_ = kRecordMarkSize;
  if (last_fragment_) fragments_ = 0;
  return last_fragment_;
}

bool RecordReader::AcceptMark() {
  const auto mark = internal::LoadWord<uint32_t>(mark_);
  const uint32_t length = mark & ~internal::kLastFragmentBit;
  const uint64_t at = offset_ - kRecordMarkSize;
  if (length > limits_.max_size - record_size_) {
    return Fail(ErrorCode::kTooLong, at, uint64_t{record_size_} + length, "record_size");
  }
  if (fragments_ == limits_.max_fragments) {
    return Fail(ErrorCode::kTooLong, at, uint64_t{fragments_} + 1, "fragment_count");
  }
  ++fragments_;
  record_size_ += length;
  last_fragment_ = mark != length;
  in_mark_ = false;
  wanted_ = length;
  return true;
}

RecordPiece RecordReader::Read(Bytes& input) {
  RecordPiece piece;
  while (ok() && !input.empty() && piece.body.empty() && !piece.ends_record) {
    const Bytes taken = input.Slice(0, wanted_);
    input = input.Slice(taken.size());
    if (in_mark_) {
      taken.CopyTo(mark_buffer());
    } else {
      piece.body = taken;
    }
    piece.ends_record = Received(taken.size());
  }
  if (!ok()) input = {};
  return piece;
}

bool RecordReader::Finish() {
  if (between_records()) return ok();
  return Fail(ErrorCode::kTruncated, offset_, wanted_, in_mark_ ? "record_mark" : "fragment");
}

bool RecordReader::Fail(ErrorCode code, uint64_t at, uint64_t value, const char* field) {
  if (ok()) {
    error_ = Error(code, static_cast<size_t>(at), value);
    error_.Within(field);
  }
  return false;
}

std::optional<Bytes> RecordStream::Next() {
  Bytes input = rest_;
  // A record whose bytes lie in one fragment is a slice of the stream, and needs no descriptors.
  Bytes first;
  size_t used = 0;
  for (RecordPiece piece; !piece.ends_record;) {
    if (input.empty()) {
      static_cast<void>(reader_.Finish());  // error() tells a cut record from a clean end
      return std::nullopt;
    }
    piece = reader_.Read(input);
    if (piece.body.empty()) continue;
    if (first.empty()) {
      first = piece.body;
    } else if ((used == 0 && !Append(first, used)) || !Append(piece.body, used)) {
      return std::nullopt;
    }
  }
  rest_ = input;
  return used == 0 ? first : Bytes(pieces_.first(used));
}

bool RecordStream::Append(const Bytes& body, size_t& used) {
  for (const std::span<const std::byte> chunk : body.chunks()) {
    if (used == pieces_.size()) {
      return reader_.Fail(ErrorCode::kNoFragments, reader_.offset(), body.size(), "fragment");
    }
    pieces_[used++] = {const_cast<std::byte*>(chunk.data()), chunk.size()};
  }
  return true;
}

}  // namespace nfsxdr
