#include "nfsxdr/check/read_rules.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_replace.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::check {
namespace {

using OracleRule = testing::Rule;

// Servers keep room for the results that follow, so only with this much is there surely some left.
constexpr size_t kAmpleRoom = 512;

// The errors that servers give for the end of a file.
bool MayMeanTheEnd(Nfsstat4 status) {
  return status == Nfsstat4::kInval || status == Nfsstat4::kNxio || status == Nfsstat4::kFbig;
}

Rule RuleFor(OracleRule broken) {
  switch (broken) {
    case OracleRule::kEarlyEof:
    case OracleRule::kMissingEof:
    case OracleRule::kPastEndOfFile:
      return Rule::kReadEof;
    case OracleRule::kWrongData:
    case OracleRule::kHoleOverData:
      return Rule::kReadData;
    default:
      return Rule::kReadForm;
  }
}

}  // namespace

std::optional<Claim> Claim::Of(const NfsArgop4& operation, const OpResult& result) {
  const NfsOpnum4 opcode = operation.argop();
  if (!result.ok() && !MayMeanTheEnd(result.status)) return std::nullopt;
  if (const auto* asked = operation.if_read()) {
    Claim claim(opcode, result, asked->offset);
    claim.count_ = asked->count;
    if (const Read4Resok* got = result.value.if_read()->if_resok4()) {
      claim.eof_ = got->eof;
      claim.end_ = FileRange{asked->offset, got->data.size()}.end();
      if (!got->data.empty()) claim.data_.push_back({asked->offset, InPlace(got->data)});
    }
    return claim;
  }
  if (const auto* asked = operation.if_read_plus()) {
    Claim claim(opcode, result, asked->offset);
    claim.count_ = asked->count;
    if (const auto* got = result.value.if_read_plus()->if_resok4()) claim.TakeSegments(*got);
    return claim;
  }
  const auto* asked = operation.if_seek();
  if (asked == nullptr || (!result.ok() && result.status != Nfsstat4::kNxio)) return std::nullopt;
  Claim claim(opcode, result, asked->offset);
  claim.seeks_data_ = asked->what == DataContent4::kData;
  if (const SeekRes4* got = result.value.if_seek()->if_resok4()) {
    claim.eof_ = got->eof;
    claim.end_ = got->offset;
  }
  return claim;
}

// Stops at a segment that is out of place, as the oracle will.
void Claim::TakeSegments(const ReadPlusRes4& result) {
  eof_ = result.eof;
  bool has_empty = false;
  for (const ReadPlusContent& segment : result.contents) {
    const Data4* data = segment.if_data();
    const DataInfo4* hole = segment.if_hole();
    if (data == nullptr && hole == nullptr) return;
    const FileRange range = data != nullptr ? FileRange{data->offset, data->data.size()}
                                            : FileRange{hole->offset, hole->length};
    if (range.length == 0) {
      // A read that meets the end of a file that has just shrunk may leave one empty data segment.
      if (result.contents.size() > 1 && (hole != nullptr || has_empty)) has_idle_segment_ = true;
      has_empty = true;
      continue;
    }
    const bool is_first = data_.empty() && holes_.empty();
    if ((!is_first && range.offset != end_) || range.length > UINT64_MAX - range.offset) return;
    if (data != nullptr) {
      data_.push_back({range.offset, InPlace(data->data)});
    } else {
      holes_.push_back(range);
    }
    end_ = range.end();
  }
}

Fault Claim::Worded(Rule rule, size_t at, const std::string& text) const {
  Fault fault = Fault::Worded(rule, at, NameOf(opcode_) + ": " + text);
  if (opcode_ == NfsOpnum4::kRead) {
    fault.rfc = absl::StrReplaceAll(fault.Source(), {{"7862 §15.10.3", "5661 §18.22.3"}});
  }
  return fault;
}

std::optional<Fault> Claim::AskOracle(testing::ReadFacts facts) const {
  facts.offset = offset_;
  facts.count = count_;
  facts.allow_error = facts.allow_empty = true;
  // Padding has a rule of its own, and must not hide what follows it from the oracle.
  internal::ByteSpan wire = result_->bytes;
  const auto judge = opcode_ == NfsOpnum4::kRead ? testing::JudgeRead : testing::JudgeReadPlus;
  testing::Verdict verdict = judge({wire.data(), wire.size()}, facts);
  if (verdict.rule == OracleRule::kBadPadding) {
    std::vector<std::byte> mended(wire.begin(), wire.end());
    for (const testing::FileExtent& extent : data_) {
      const size_t end = extent.bytes.data() + extent.bytes.size() - wire.data();
      std::fill_n(mended.begin() + end, internal::PaddingAfter(extent.bytes.size()), std::byte{0});
    }
    verdict = judge({mended.data(), mended.size()}, facts);
  }
  if (verdict.ok()) return std::nullopt;
  const bool size_is_known = !facts.changed_file || facts.changed_file->size == facts.file.size;
  const bool is_too_long =
      opcode_ == NfsOpnum4::kRead && verdict.rule == OracleRule::kDataOutsideRequest;
  Fault fault = Worded(
      RuleFor(verdict.rule), result_->at + verdict.wire_offset,
      is_too_long ? "data must not pass the requested range" : testing::Explain(verdict.rule));
  absl::StrAppendFormat(&fault.what, "; at file offset %d", verdict.file_offset);
  if (size_is_known) absl::StrAppendFormat(&fault.what, " of %d", facts.file.size);
  return fault;
}

bool Claim::JudgeForm(std::optional<size_t> spare_room, const Scorecard& card) {
  if (!result_->ok()) return true;
  if (is_seek()) {
    if (eof_ || end_ >= offset_) return true;
    return card.Require(false, Rule::kSeek, result_->body_at() + 4,
                        "SEEK: it goes back to offset %d", end_);
  }
  // Only the form is judged, so the file is assumed to hold what the reply says, and perhaps more.
  const bool is_empty = data_.empty() && holes_.empty();
  std::optional<Fault> fault =
      AskOracle({.file = {.size = is_empty ? 0 : end_, .extents = data_},
                 .changed_file = testing::FileImage{.size = UINT64_MAX, .extents = data_}});
  if (fault) fault->rule = Rule::kReadForm;
  if (!card.Record(Rule::kReadForm, fault)) return false;

  const bool had_room =
      spare_room ? *spare_room >= kAmpleRoom : card.message().bytes().size() < kAmpleRoom;
  gets_nowhere_ = end_ == offset_ && !eof_ && count_ != 0 && had_room;
  if (has_idle_segment_) {
    fault = Worded(Rule::kReadProgress, result_->body_at() + 4,
                   "among its segments are some of no bytes, which are neither data nor a hole");
  }
  return (!fault && gets_nowhere_) || card.Record(Rule::kReadProgress, fault);
}

// A read may make no progress if the file shrinks, so this is only for an unchanged file.
std::optional<Fault> Claim::AgainstSteady(const testing::FileImage& file) const {
  std::optional<Fault> fault = AskOracle({.file = file});
  if (fault || !gets_nowhere_) return fault;
  return Worded(Rule::kReadProgress, result_->body_at(),
                "it succeeds with neither a byte nor eof, so a client gets nowhere");
}

std::optional<Fault> Claim::AgainstSize(uint64_t size) const {
  if (is_seek()) return SeekAgainstSize(size);
  if (result_->ok()) return AgainstSteady({.size = size, .extents = data_});
  // Far beyond the end, a file system's own limit may be the reason.
  constexpr uint64_t kNear = 1 << 20;
  if (offset_ < size || offset_ - size > kNear || count_ > kNear) return std::nullopt;
  return Worded(Rule::kReadEof, result_->at,
                absl::StrFormat("at or past the end, %d, it must succeed with eof, but gives %s",
                                size, NameOf(result_->status)));
}

std::optional<Fault> Claim::SeekAgainstSize(uint64_t size) const {
  using absl::StrFormat;
  // The RFC leaves open whether the size itself is beyond the end.
  if (offset_ == size) return std::nullopt;
  if (!result_->ok()) {
    if (offset_ > size) return std::nullopt;
    return Worded(seeks_data_ ? Rule::kSeekNoData : Rule::kSeek, result_->at,
                  StrFormat("NFS4ERR_NXIO is for an offset beyond the end, %d; finding nothing is "
                            "NFS4_OK with sr_eof",
                            size));
  }
  if (offset_ > size) {
    return Worded(Rule::kSeek, result_->at,
                  StrFormat("beyond the end, %d, it must give NFS4ERR_NXIO", size));
  }
  if (eof_ || end_ <= size) return std::nullopt;
  return Worded(Rule::kSeek, result_->body_at() + 4,
                StrFormat("it finds offset %d, beyond the end, %d", end_, size));
}

std::vector<FileRange> Claim::Zeros(uint64_t size) const {
  if (!is_seek()) return holes_;
  if (offset_ >= size) return {};
  const bool found = result_->ok() && !eof_ && end_ < size;
  if (seeks_data_) return {{offset_, (found ? end_ : size) - offset_}};
  if (found) return {{end_, 1}};
  return {};
}

std::optional<Fault> Claim::AgainstContent(const testing::FileImage& file) const {
  if (!is_seek()) return result_->ok() ? AgainstSteady(file) : AgainstSize(file.size);
  for (const FileRange range : Zeros(file.size)) {
    const std::optional<uint64_t> data = FirstNonzero(file, range);
    if (!data) continue;
    return Worded(Rule::kSeek, result_->ok() ? result_->body_at() : result_->at,
                  absl::StrFormat("%s the byte at file offset %d, which is not zero",
                                  seeks_data_ ? "it passes over" : "its hole starts at", *data));
  }
  return SeekAgainstSize(file.size);
}

Fault Claim::WrongByte(const std::byte* given, const std::string& text) const {
  return Worded(Rule::kReadBack,
                result_->at + (given != nullptr ? given - result_->bytes.data() : 0), text);
}

void Claim::CountPasses(const std::optional<Fault>& fault, Findings& findings) const {
  if (fault) return;
  findings.Pass(size_rule());
  if (!is_seek()) findings.Pass(Rule::kReadData);
}

std::optional<uint64_t> FirstNonzero(const testing::FileImage& file, FileRange range) {
  const auto ends_before = [&](const testing::FileExtent& extent) {
    return extent.offset + extent.bytes.size() <= range.offset;
  };
  for (auto extent = std::ranges::partition_point(file.extents, ends_before);
       extent != file.extents.end() && extent->offset < range.end(); ++extent) {
    const std::string_view text =
        internal::AsText(extent->bytes)
            .substr(0, std::min<uint64_t>(extent->bytes.size(), range.end() - extent->offset));
    const size_t found =
        text.find_first_not_of('\0', std::max(range.offset, extent->offset) - extent->offset);
    if (found != std::string_view::npos) return extent->offset + found;
  }
  return std::nullopt;
}

}  // namespace nfsxdr::check
