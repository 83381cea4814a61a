#include "nfsxdr/nfs4/read_parser.h"

#include <span>

#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

using internal::LoadWord;

Segment ReadParser::Read(Bytes& input) {
  while (wanted_ != 0 && !input.empty()) {
    const Bytes taken = input.Slice(0, wanted_);
    input = input.Slice(taken.size());
    if (stage_ == Stage::kData) {
      const Segment piece = {.offset = data_offset_, .length = taken.size(), .data = taken};
      Received(taken.size());
      return piece;
    }
    header_size_ += taken.CopyTo(std::span(header_).subspan(header_size_));
    consumed_ += taken.size();
    wanted_ -= taken.size();
    if (stage_ == Stage::kSegmentHead) {
      if (const Segment hole = AcceptSegmentHead(); hole.length != 0) return hole;
    } else if (wanted_ == 0) {
      stage_ == Stage::kPadding ? EndSegment() : AcceptHead();
    }
  }
  return {};
}

void ReadParser::Received(size_t count) {
  if (count > pending().length) return Fail(ErrorCode::kMisuse, consumed_, count, nullptr);
  if (count == 0) return;
  data_offset_ += count;
  consumed_ += count;
  wanted_ -= count;
  if (wanted_ == 0) padding_ != 0 ? Expect(Stage::kPadding, padding_) : EndSegment();
}

ReadOutcome ReadParser::Finish() const {
  ReadOutcome outcome;
  if (wanted_ != 0) {
    outcome.error = Error(ErrorCode::kTruncated, consumed_, wanted_);
    if (stage_ == Stage::kData) outcome.error.Within(count_ != 0 ? "d_data" : "data");
  } else if (!error_.ok()) {
    outcome.error = error_;
  } else {
    at_.Describe(eof_, outcome);
  }
  return outcome;
}

void ReadParser::Expect(Stage stage, size_t size) {
  stage_ = stage;
  wanted_ = size;
  header_size_ = 0;
}

void ReadParser::AcceptHead() {
  const bool plus = stage_ == Stage::kReadPlusHead;
  const auto eof = LoadWord<uint32_t>(header_);
  const auto count = LoadWord<uint32_t>(header_ + 4);
  if (eof > 1) return Fail(ErrorCode::kBadBool, 0, eof, plus ? "rpr_eof" : "eof");
  eof_ = eof != 0;
  if (plus) {
    count_ = count;
    return EndSegment();
  }
  if (count > at_.left) return Fail(ErrorCode::kTooLong, 4, count, "data");
  index_ = count != 0 ? 1 : 0;
  BeginData(at_.offset, count);
  at_.offset += count;
  at_.left -= count;
}

// Returns the segment if it is a hole.
Segment ReadParser::AcceptSegmentHead() {
  if (header_size_ < 4) return {};
  const auto type = LoadWord<uint32_t>(header_);
  const bool is_hole = static_cast<DataContent4>(type) == DataContent4::kHole;
  const auto fail = [&](ErrorCode code, uint64_t value) {
    Fail(code, consumed_ - header_size_, value, nullptr);
    error_.WithinElement(index_);
    error_.Within("rpr_contents");
    return Segment();
  };
  if (!is_hole && static_cast<DataContent4>(type) != DataContent4::kData) {
    return fail(ErrorCode::kUnknownSegment, type);
  }
  wanted_ = (is_hole ? internal::kHoleSize : internal::kDataHeaderSize) - header_size_;
  if (wanted_ != 0) return {};

  const auto offset = LoadWord<uint64_t>(header_ + 4);
  const auto data_length = LoadWord<uint32_t>(header_ + 12);
  // The rules look only at the size of the data, which has yet to come.
  const ReadPlusContent content =
      is_hole ? ReadPlusContent::Hole({offset, LoadWord<uint64_t>(header_ + 12)})
              : ReadPlusContent::Data({offset, Bytes(internal::Cursor{.beyond = data_length})});
  const internal::CheckedSegment checked = internal::CheckSegment(content, index_, count_, at_);
  if (checked.code != ErrorCode::kOk) return fail(checked.code, checked.value);
  at_ = checked.after;
  ++index_;
  BeginData(offset, is_hole ? 0 : data_length);
  return is_hole ? checked.segment : Segment();
}

void ReadParser::BeginData(uint64_t offset, uint32_t length) {
  data_offset_ = offset;
  padding_ = (0 - length) % 4;
  length != 0 ? Expect(Stage::kData, length) : EndSegment();
}

void ReadParser::EndSegment() {
  index_ < count_ ? Expect(Stage::kSegmentHead, internal::kDataHeaderSize)
                  : Expect(Stage::kEnded, 0);
}

void ReadParser::Fail(ErrorCode code, size_t offset, uint64_t value, const char* field) {
  Expect(Stage::kEnded, 0);
  if (!error_.ok()) return;
  error_ = Error(code, offset, value);
  error_.Within(field);
}

}  // namespace nfsxdr
