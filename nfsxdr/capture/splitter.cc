#include "nfsxdr/capture/splitter.h"

#include <algorithm>
#include <utility>

namespace nfsxdr::capture {
namespace {

constexpr size_t kGapBytesKept = 32;
// How many records without an RPC header, and of how many fragments, may lie between good ones.
constexpr int kMostOddRecords = 16;
constexpr size_t kMostOddFragments = 64;
// After this much work, record marks are trusted without a search. Real traffic needs far less.
constexpr uint64_t kFreeSteps = 1 << 20;
constexpr uint64_t kStepsPerByte = 4;

// A handshake record, with which RFC 9289 goes on after its probe.
bool StartsTls(ByteSpan bytes) {
  return bytes.size() >= kMarkSize && internal::WordAt(bytes, 0) >> 10 == 0x16030000 >> 10;
}

Gap::Cause CauseOf(Splitter::Then then) {
  if (then == Splitter::Then::kNoRoom) return Gap::Cause::kTooLong;
  return then == Splitter::Then::kSnapped ? Gap::Cause::kSnapped : Gap::Cause::kLost;
}

Damage DamageOf(Splitter::Then then) {
  if (then == Splitter::Then::kEnd) return Damage::kStreamEnds;
  if (then == Splitter::Then::kNoRoom) return Damage::kTooLong;
  return then == Splitter::Then::kSnapped ? Damage::kSnapped : Damage::kLost;
}

}  // namespace

Splitter::Splitter(Source source, Output& output)
    : output_(output), is_saved_(source == Source::kSaved), state_(State::kAtRecord) {
  if (source == Source::kCapturedMidStream) StartSearch(Gap::Cause::kStart);
}

size_t Splitter::Split(ByteSpan bytes, Then then) {
  if (then == Then::kMore && offset_ + bytes.size() < wanted_end_) return 0;
  wanted_end_ = 0;
  rest_ = bytes;
  then_ = then;
  for (bool going = true; going && !rest_.empty();) {
    switch (state_) {
      case State::kAtRecord:
        going = ReadRecord();
        break;
      case State::kInCutRecord:
        going = PassCutRecord();
        break;
      case State::kSearching:
        going = SearchForRecord();
        break;
      case State::kEncrypted:
        Pass(rest_.size());
        break;
    }
  }
  if (then == Then::kEnd) CloseGap();
  return bytes.size() - std::exchange(rest_, {}).size();
}

void Splitter::Lose(uint64_t count, Then why) {
  if (state_ == State::kInCutRecord) {
    const auto inside = static_cast<uint32_t>(std::min<uint64_t>(count, cut_.missing));
    if (gap_) gap_->lost += inside;
    offset_ += inside;
    count -= inside;
    cut_.missing -= inside;
    if (cut_.missing == 0 && cut_.is_last) state_ = State::kAtRecord;
  }
  if (count != 0 && state_ != State::kEncrypted) {
    StartSearch(CauseOf(why));
    gap_->lost += count;
    at_packet_ = true;
  }
  offset_ += count;
}

bool Splitter::ReadRecord() {
  if (has_messages_ && StartsTls(rest_)) {
    CloseGap();
    output_.OnGap({.place = {.offset = offset_}, .cause = Gap::Cause::kTls});
    state_ = State::kEncrypted;
    return true;
  }
  const HeaderGuess header = GuessRecord(rest_);
  if (header.fit == Fit::kNo) return ReadOddRecord(Measure(rest_, kMostOddFragments));
  const RecordExtent extent = MeasureFirstRecord();
  if (!extent.complete()) return ReadCutRecord(extent, header);
  history_.Add(header);
  const bool is_followed = RecordFollows(extent.size);
  const SearchResult inner =
      is_followed ? SearchResult{} : FindInsideRecord(extent.size, extent.size);
  if (inner.found && !LeadsTo(inner.offset, extent.size)) {
    Emit(inner.offset, Damage::kOverlapped, extent.size - inner.offset);
    return true;
  }
  const bool in_doubt =
      is_saved_ && !is_followed && GuessRecord(rest_.subspan(extent.size)).fit == Fit::kNo;
  Emit(extent.size, in_doubt ? Damage::kDoubtful : Damage::kNone, 0);
  return true;
}

// It has no RPC header. It is a bad message if its marks keep in step, and otherwise no record.
bool Splitter::ReadOddRecord(const RecordExtent& extent) {
  if (then_ == Then::kMore && !extent.complete() && extent.size == rest_.size() &&
      extent.promised_size() <= kMaxCapturedRecord) {
    wanted_end_ = offset_ + extent.promised_size();
    return false;
  }
  if (RecordFollows(0)) {
    Emit(extent.size, Damage::kNone, 0);
  } else {
    StartSearch(is_saved_ && offset_ == 0 ? Gap::Cause::kStart : Gap::Cause::kFraming);
    Pass(1);
  }
  return true;
}

bool Splitter::ReadCutRecord(const RecordExtent& extent, const HeaderGuess& header) {
  const bool too_long = !is_saved_ && (extent.promised_size() > kMaxCapturedRecord + kMarkSize ||
                                       extent.fragments == kMaxCapturedFragments);
  if (then_ == Then::kMore && (!too_long || header.fit == Fit::kSoFar)) {
    if (!too_long) wanted_end_ = offset_ + extent.promised_size();
    return false;
  }
  history_.Add(header);
  // A known loss explains why the record is cut. Otherwise its mark may be to blame.
  if (too_long || then_ == Then::kEnd) {
    const SearchResult inner = FindInsideRecord(extent.size, extent.promised_size());
    if (inner.found) {
      Emit(inner.offset, Damage::kOverlapped,
           extent.tail.is_last ? extent.promised_size() - inner.offset : 0);
      return true;
    }
    if (too_long) {
      const size_t size = std::max(inner.offset, std::min(kMarkSize, extent.size));
      Emit(size, Damage::kTooLong, extent.promised_size() - size);
      StartSearch(Gap::Cause::kTooLong);
      return true;
    }
  }
  const bool is_likely =
      header.has_xid && (header.fit == Fit::kYes || extent.tail.missing <= kMaxCapturedRecord);
  if (is_likely || (then_ == Then::kEnd && has_messages_)) {
    Emit(extent.size, DamageOf(then_), extent.tail.missing);
  } else {
    OpenGap(CauseOf(then_));
    Pass(extent.size);
  }
  if (extent.tail.has_mark) {
    state_ = State::kInCutRecord;
    cut_ = extent.tail;
  } else {
    StartSearch(CauseOf(then_));
  }
  return true;
}

bool Splitter::PassCutRecord() {
  if (cut_.missing == 0) {
    if (rest_.size() < kMarkSize) {
      if (then_ != Then::kMore) StartSearch(CauseOf(then_));
      return then_ != Then::kMore;
    }
    cut_ = MeasureRecord(rest_.first(kMarkSize)).tail;
    Pass(kMarkSize);
  }
  const auto count = static_cast<uint32_t>(std::min<size_t>(cut_.missing, rest_.size()));
  Pass(count);
  cut_.missing -= count;
  if (cut_.missing == 0 && cut_.is_last) state_ = State::kAtRecord;
  return true;
}

bool Splitter::SearchForRecord() {
  const bool knows_losses = !is_saved_ && gap_;
  const SearchResult result =
      Find(0, rest_.size(),
           knows_losses ? std::optional(gap_->lost + gap_->skipped + rest_.size()) : std::nullopt);
  if (result.offset != 0) Pass(result.offset);
  if (result.found) state_ = State::kAtRecord;
  return result.found;
}

RecordExtent Splitter::Measure(ByteSpan bytes, size_t max_fragments) {
  const RecordExtent extent = MeasureRecord(bytes, max_fragments);
  steps_ += extent.fragments;
  return extent;
}

// Goes on from where it last stopped, since a record may arrive one fragment at a time.
RecordExtent Splitter::MeasureFirstRecord() {
  const size_t max_fragments = is_saved_ ? SIZE_MAX : kMaxCapturedFragments;
  RecordExtent extent = Measure(rest_.subspan(measured_size_), max_fragments - measured_fragments_);
  extent.size += measured_size_;
  extent.fragments += measured_fragments_;
  measured_size_ += extent.tail_offset;
  measured_fragments_ = extent.fragments - 1;
  return extent;
}

// Whether one of the records that start at `from` ends at `end`.
bool Splitter::LeadsTo(size_t from, size_t end) {
  while (from < end) from += Measure(rest_.subspan(from)).size;
  return from == end;
}

// Whether a sure record or the end of the bytes is at `at`, or a few other records further on.
bool Splitter::RecordFollows(size_t at) {
  for (int odd = 0; odd < kMostOddRecords; ++odd) {
    const ByteSpan bytes = rest_.subspan(at);
    if (bytes.empty() || StartsTls(bytes)) return true;
    const Fit fit = GuessRecord(bytes).fit;
    if (fit == Fit::kSoFar && then_ != Then::kEnd) return true;
    const RecordExtent extent = Measure(bytes, kMostOddFragments);
    if (extent.empty_fragments > kMostEmptyFragments) return false;
    // A header counts for little behind a mark that is not the last, or of an unlikely length.
    if (fit == Fit::kYes && extent.tail.is_last && extent.tail.missing <= kMaxCapturedRecord) {
      return true;
    }
    if (!extent.complete()) return false;
    at += extent.size;
  }
  return false;
}

SearchResult Splitter::Find(size_t from, size_t before, std::optional<uint64_t> distance) {
  const auto has_partner = [this](const HeaderGuess& header) { return output_.HasPartner(header); };
  return FindMessage({.bytes = rest_,
                      .from = from,
                      .before = before,
                      .more_follows = then_ == Then::kMore,
                      .starts_at_packet = at_packet_ && from == 0,
                      .distance = distance,
                      .history = history_,
                      .has_partner = has_partner,
                      .steps = steps_});
}

// Looks for a message inside the first record, whose mark may be wrong. After a find the same bytes
// are measured again, so without a budget nested records would take quadratic time.
SearchResult Splitter::FindInsideRecord(size_t size, uint64_t distance) {
  if (steps_ > kFreeSteps + kStepsPerByte * used_) return {.found = false, .offset = size};
  return Find(kMarkSize, size, distance);
}

void Splitter::Emit(size_t size, Damage damage, uint64_t missing) {
  CloseGap();
  has_messages_ = true;
  output_.OnRecord(rest_.first(size), offset_, damage, missing);
  Pass(size);
}

// Uses bytes, which count as skipped if a gap is open.
void Splitter::Pass(size_t size) {
  if (gap_) {
    gap_->skipped += size;
    internal::Append(gap_->start, rest_.first(std::min(size, kGapBytesKept - gap_->start.size())));
  }
  rest_ = rest_.subspan(size);
  offset_ += size;
  used_ += size;
  measured_size_ = measured_fragments_ = 0;
  at_packet_ = false;
}

void Splitter::OpenGap(Gap::Cause cause) {
  if (!gap_) gap_ = Gap{.place = {.offset = offset_}, .cause = cause};
}

void Splitter::CloseGap() {
  std::optional<Gap> gap = std::exchange(gap_, std::nullopt);
  if (gap && gap->lost + gap->skipped != 0) output_.OnGap(*std::move(gap));
}

void Splitter::StartSearch(Gap::Cause cause) {
  OpenGap(cause);
  state_ = State::kSearching;
}

}  // namespace nfsxdr::capture
