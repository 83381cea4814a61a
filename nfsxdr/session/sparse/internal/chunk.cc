#include "nfsxdr/session/sparse/internal/chunk.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal {

void ReadChunk::Prepare(Owner& owner, size_t max_holes) {
  owner_ = &owner;
  holes_.reserve(max_holes);
}

void ReadChunk::Reset(FileRange hole, FileRange range, std::byte* memory) {
  range_ = range;
  memory_ = memory;
  discards_ = false;
  fills_holes_ = memory != nullptr;
  done_to_ = range.offset;
  holes_.clear();
  if (hole.length != 0) holes_.push_back(hole);
  accepted_holes_ = holes_.size();
  shown_to_ = hole.offset;
  shown_holes_ = 0;
}

void ReadChunk::Accept(size_t bytes) {
  done_to_ += bytes;
  accepted_holes_ = holes_.size();
}

std::optional<Segment> ReadChunk::NextRun() {
  // A 32-bit size_t cannot hold every hole.
  constexpr uint64_t kMaxRun = SIZE_MAX / 2 + 1;
  const uint64_t offset = shown_to_;
  if (offset == range_.end()) return std::nullopt;
  const FileRange hole =
      shown_holes_ < accepted_holes_ ? holes_[shown_holes_] : FileRange{range_.end(), 0};
  if (offset < hole.offset) {
    const std::span<std::byte> data = MemoryOf({offset, hole.offset - offset});
    shown_to_ = hole.offset;
    return Segment{.offset = offset, .length = data.size(), .data = data};
  }
  const auto length = static_cast<size_t>(std::min(hole.end() - offset, kMaxRun));
  shown_to_ += length;
  if (shown_to_ == hole.end()) ++shown_holes_;
  return Segment{.offset = offset, .length = length, .is_hole = true, .data = {}};
}

std::byte* ReadChunk::ReturnBuffer() {
  return fills_holes_ ? nullptr : std::exchange(memory_, nullptr);
}

std::span<std::byte> ReadChunk::MemoryOf(FileRange range) {
  if (memory_ == nullptr) memory_ = owner_->LendBuffer();
  return {memory_ + (range.offset - range_.offset), static_cast<size_t>(range.length)};
}

void ReadChunk::Encode(ClientRequest& request) {
  const Source source = owner_->ChooseSource();
  const auto count = static_cast<uint32_t>(std::min<uint64_t>(rest().length, source.max_count));
  asked_ = {done_to_, count};
  read_plus_ = source.read_plus;
  parser_.reset();
  request.Add(Putfh4Args{source.handle});
  if (read_plus_) {
    request.Add(ReadPlus4Args{source.stateid, done_to_, count});
  } else {
    request.Add(Read4Args{source.stateid, done_to_, count});
  }
}

void ReadChunk::Begin() {
  parser_ = read_plus_ ? ReadParser::ForReadPlus(asked_) : ReadParser::ForRead(asked_);
  holes_.resize(accepted_holes_);
  holes_in_reply_ = 0;
}

void ReadChunk::Take(Bytes piece) {
  for (Segment run; (run = parser_->Read(piece)).length != 0;) {
    if (discards_) continue;
    const FileRange range = {run.offset, run.length};
    if (!run.is_hole) {
      run.data.CopyTo(MemoryOf(range));
      continue;
    }
    ++holes_in_reply_;
    if (fills_holes_ || holes_.size() == holes_.capacity()) {
      std::memset(MemoryOf(range).data(), 0, run.length);
    } else {
      holes_.push_back(range);
    }
  }
}

std::span<std::byte> ReadChunk::Target() {
  const FileRange pending = parser_->pending();
  return pending.length != 0 && !discards_ ? MemoryOf(pending) : std::span<std::byte>();
}

void ReadChunk::OnReply(const ClientReply& reply) {
  Decoder decoder(reply.body());
  CompoundReply results(decoder);
  const OpStatus status = read_plus_ ? results.Enter(OpHandle<ReadPlus4Args>{2})
                                     : results.Enter(OpHandle<Read4Args>{2});
  if (!status.ok()) return OnFailure(ClientError::Of(status));
  if (!decoder.rest().empty() || !parser_) {
    Begin();
    Take(decoder.rest());
  }
  const ReadOutcome outcome = parser_->Finish();
  if (outcome.ok()) {
    return owner_->Answered(*this, {.outcome = outcome,
                                    .data_segments = parser_->segments() - holes_in_reply_,
                                    .hole_segments = holes_in_reply_});
  }
  OnFailure({ClientError::Kind::kBadReply, outcome.error.code() == ErrorCode::kTooLong
                                               ? "asked for " + std::to_string(asked_.length) +
                                                     " bytes, and got " +
                                                     std::to_string(outcome.error.value())
                                               : ToString(outcome.error)});
}

void ReadChunk::OnFailure(const ClientError& error) { owner_->Answered(*this, {.error = error}); }

}  // namespace nfsxdr::internal
