#include "nfsxdr/testing/oracle.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace nfsxdr::testing {
namespace {

using ByteSpan = std::span<const std::byte>;

// From RFC 7863, and not from the generated code, which is among the things judged.
constexpr uint32_t kNotSupported = 10004;
constexpr uint32_t kContentData = 0;
constexpr uint32_t kContentHole = 1;
enum Opcode : uint32_t {
  kGetattr = 9,
  kGetfh = 10,
  kLookup = 15,
  kPutfh = 22,
  kPutpubfh = 23,
  kPutrootfh = 24,
  kRead = 25,
  kSequence = 53,
  kReadPlus = 68,
};
constexpr size_t kSequenceBodySize = 36;

// The numbers of RFC 7863 and RFC 8276.
bool IsNfsStatus(uint32_t status) {
  constexpr uint32_t kLow[] = {0,  1,  2,  5,  6,  13, 17, 18, 20, 21,
                               22, 27, 28, 30, 31, 63, 66, 69, 70};
  if (status > 10000) return status <= 10096 && status != 10002 && status != 10073;
  return std::binary_search(std::begin(kLow), std::end(kLow), status);
}

// The run that holds `offset`: stored bytes, or zeros if `bytes` is null.
struct Run {
  const std::byte* bytes;
  uint64_t length;
};

Run RunAt(const FileImage& file, uint64_t offset) {
  if (offset < file.start.size()) {
    return {file.start.data() + offset, file.start.size() - offset};
  }
  const auto next = std::partition_point(
      file.extents.begin(), file.extents.end(),
      [&](const FileExtent& extent) { return extent.offset + extent.bytes.size() <= offset; });
  if (next == file.extents.end()) return {nullptr, file.size - offset};
  if (next->offset > offset) return {nullptr, next->offset - offset};
  const uint64_t inside = offset - next->offset;
  return {next->bytes.data() + inside, next->bytes.size() - inside};
}

// Null stands for zeros.
uint64_t CommonPrefix(const std::byte* a, const std::byte* b, uint64_t length) {
  if (a == nullptr) std::swap(a, b);
  if (a == nullptr) return length;
  const auto size = static_cast<size_t>(length);
  if (b != nullptr ? std::memcmp(a, b, size) == 0
                   : a[0] == std::byte{0} && std::memcmp(a, a + 1, size - 1) == 0) {
    return length;
  }
  size_t same = 0;
  while (a[same] == (b != nullptr ? b[same] : std::byte{0})) ++same;
  return same;
}

// How many of the claimed bytes, or zeros if `claim` is null, the file has from `offset` on.
uint64_t Agreeing(const FileImage& file, uint64_t offset, const std::byte* claim, uint64_t length) {
  uint64_t done = 0;
  while (done < length && offset + done < file.size) {
    const Run run = RunAt(file, offset + done);
    const uint64_t step = std::min({run.length, length - done, file.size - offset - done});
    const uint64_t same = CommonPrefix(run.bytes, claim != nullptr ? claim + done : nullptr, step);
    done += same;
    if (same != step) break;
  }
  return done;
}

uint64_t Agreeing(const ReadFacts& facts, uint64_t offset, const std::byte* claim,
                  uint64_t length) {
  uint64_t done = 0;
  for (uint64_t step = 1; step != 0 && done < length; done += step) {
    const std::byte* rest = claim != nullptr ? claim + done : nullptr;
    step = Agreeing(facts.file, offset + done, rest, length - done);
    if (step == 0 && facts.changed_file) {
      step = Agreeing(*facts.changed_file, offset + done, rest, length - done);
    }
  }
  return done;
}

// Every method returns false once a rule is broken.
class Judge {
 public:
  Judge(const Wire& wire, const ReadFacts& facts)
      : fragments_(wire.fragments()),
        facts_(facts),
        request_end_(facts.offset + std::min<uint64_t>(facts.count, UINT64_MAX - facts.offset)),
        at_(facts.offset) {
    for (const iovec& fragment : fragments_) size_ += fragment.iov_len;
    const uint64_t other = facts.changed_file ? facts.changed_file->size : facts.file.size;
    least_size_ = std::min(facts.file.size, other);
    greatest_size_ = std::max(facts.file.size, other);
  }

  Verdict Finish() {
    item_ = read_;
    if (verdict_.ok() && read_ != size_) Break(Rule::kTrailingBytes);
    return verdict_;
  }

  bool Result(Opcode opcode) {
    const size_t start = read_;
    if (!Status(verdict_.status)) return false;
    if (verdict_.status != 0) {
      return facts_.allow_error || verdict_.status == kNotSupported || Break(Rule::kNeedlessError);
    }
    uint32_t eof = 0;
    if (!Word(eof)) return false;
    if (eof > 1) return Break(Rule::kBadBool);
    verdict_.eof = eof == 1;
    if (!(opcode == kReadPlus ? Segments() : ReadData())) return false;

    item_ = start + 4;
    if (at_ < facts_.offset) return Break(Rule::kWrongStart);
    const uint64_t reached = std::min(at_, request_end_);
    verdict_.bytes = static_cast<uint32_t>(reached - facts_.offset);
    if (verdict_.eof && reached < least_size_) return Break(Rule::kEarlyEof);
    if (!verdict_.eof && reached >= greatest_size_) return Break(Rule::kMissingEof);
    if (!facts_.allow_empty && !verdict_.eof && verdict_.bytes == 0 && facts_.count != 0) {
      return Break(Rule::kNoProgress);
    }
    item_ = start;
    return read_ - start <= facts_.budget || Break(Rule::kOverBudget);
  }

  bool Compound(ByteSpan tag) {
    uint32_t overall = 0;
    uint32_t count = 0;
    if (!Status(overall) || !Tag(tag) || !Word(count)) return false;
    uint32_t status = 0;
    bool has_read = false;
    for (uint32_t i = 0; i < count; ++i) {
      uint32_t opcode = 0;
      if (!Word(opcode)) return false;
      if (status != 0) return Break(Rule::kWrongCompound);
      if ((opcode == kRead || opcode == kReadPlus) && !has_read) {
        has_read = true;
        if (!Result(static_cast<Opcode>(opcode))) return false;
        status = verdict_.status;
      } else if (!OtherResult(opcode, status)) {
        return false;
      }
    }
    item_ = 0;
    if (count != 0 && overall != status) return Break(Rule::kWrongCompound);
    if (has_read) return true;
    verdict_.status = overall;
    if (overall == 0) return Break(Rule::kWrongCompound);
    return facts_.allow_error || Break(Rule::kNeedlessError);
  }

 private:
  bool Break(Rule rule) {
    verdict_.rule = rule;
    verdict_.wire_offset = item_;
    verdict_.file_offset = at_;
    return false;
  }

  // Gives `use` the next bytes piece by piece, until it returns false.
  template <class Use>
  bool Take(uint64_t length, Use use) {
    item_ = read_;
    if (length > size_ - read_) return Break(Rule::kTruncated);
    while (length != 0) {
      while (inside_ == fragments_[0].iov_len) {
        fragments_ = fragments_.subspan(1);
        inside_ = 0;
      }
      const auto step =
          static_cast<size_t>(std::min<uint64_t>(length, fragments_[0].iov_len - inside_));
      if (!use(ByteSpan(static_cast<const std::byte*>(fragments_[0].iov_base) + inside_, step))) {
        return false;
      }
      inside_ += step;
      read_ += step;
      length -= step;
    }
    return true;
  }

  bool Skip(uint64_t length) {
    return Take(length, [](ByteSpan) { return true; });
  }

  template <class Unsigned>
  bool Word(Unsigned& value) {
    value = 0;
    return Take(sizeof value, [&](ByteSpan piece) {
      for (const std::byte byte : piece) value = value << 8 | std::to_integer<Unsigned>(byte);
      return true;
    });
  }

  bool Status(uint32_t& status) {
    return Word(status) && (IsNfsStatus(status) || Break(Rule::kUnknownStatus));
  }

  bool PaddingAfter(uint32_t length) {
    return Take((4 - length % 4) % 4, [&](ByteSpan piece) {
      return CommonPrefix(piece.data(), nullptr, piece.size()) == piece.size() ||
             Break(Rule::kBadPadding);
    });
  }

  bool Opaque() {
    uint32_t length = 0;
    return Word(length) && Skip(length) && PaddingAfter(length);
  }

  bool Tag(ByteSpan tag) {
    uint32_t length = 0;
    if (!Word(length)) return false;
    if (length != tag.size()) return Break(Rule::kWrongTag);
    const auto compare = [&](ByteSpan piece) {
      const bool same = std::memcmp(piece.data(), tag.data(), piece.size()) == 0;
      tag = tag.subspan(piece.size());
      return same || Break(Rule::kWrongTag);
    };
    return Take(length, compare) && PaddingAfter(length);
  }

  bool OtherResult(uint32_t opcode, uint32_t& status) {
    uint32_t words = 0;
    switch (opcode) {
      case kLookup:
      case kPutfh:
      case kPutpubfh:
      case kPutrootfh:
        return Status(status);
      case kSequence:
        return Status(status) && (status != 0 || Skip(kSequenceBodySize));
      case kGetfh:
        return Status(status) && (status != 0 || Opaque());
      case kGetattr:
        return Status(status) &&
               (status != 0 || (Word(words) && Skip(uint64_t{words} * 4) && Opaque()));
      default:
        return Break(Rule::kWrongCompound);
    }
  }

  bool ReadData() {
    uint32_t length = 0;
    return Word(length) && Data(length);
  }

  bool Segments() {
    uint32_t count = 0;
    if (!Word(count)) return false;
    for (uint32_t i = 0; i < count; ++i) {
      if (!Segment(i, count)) return false;
    }
    return true;
  }

  bool Segment(uint32_t index, uint32_t count) {
    const size_t start = read_;
    uint32_t content = 0;
    if (!Word(content)) return false;
    if (content != kContentData && content != kContentHole) return Break(Rule::kUnknownSegment);
    const bool is_hole = content == kContentHole;
    uint64_t offset = 0;
    uint64_t length = 0;
    uint32_t data_length = 0;
    if (!Word(offset) || !(is_hole ? Word(length) : Word(data_length))) return false;
    length += data_length;
    ++(is_hole ? verdict_.hole_segments : verdict_.data_segments);

    item_ = start;
    if (length == 0 && count == 1) {
      // Where there is nothing to read, the RFC asks for a length of zero and names no offset.
      const bool nothing_to_read = verdict_.eof || facts_.count == 0;
      return offset == at_ || nothing_to_read || Break(Rule::kWrongStart);
    }
    if (length == 0 && !facts_.allow_empty) return Break(Rule::kNoProgress);
    if (length > UINT64_MAX - offset) return Break(Rule::kOverflow);
    if (offset > at_) return Break(index == 0 ? Rule::kWrongStart : Rule::kGap);
    if (offset < at_ && index != 0) return Break(Rule::kOverlap);
    at_ = offset;
    return is_hole ? Hole(length) : Data(data_length);
  }

  bool InsideFile(uint64_t length) {
    return length == 0 || at_ + length <= greatest_size_ || Break(Rule::kPastEndOfFile);
  }

  bool Hole(uint64_t length) {
    if (!InsideFile(length)) return false;
    if (at_ < facts_.lock_begin || at_ + length > facts_.lock_end) {
      return Break(Rule::kHoleOutsideLock);
    }
    const uint64_t zeros = Agreeing(facts_, at_, nullptr, length);
    at_ += zeros;
    return zeros == length || Break(Rule::kHoleOverData);
  }

  bool Data(uint32_t length) {
    if (length != 0 && (at_ < facts_.offset || at_ > request_end_ || length > request_end_ - at_)) {
      return Break(Rule::kDataOutsideRequest);
    }
    const auto compare = [&](ByteSpan piece) {
      const auto same = static_cast<size_t>(Agreeing(facts_, at_, piece.data(), piece.size()));
      at_ += same;
      item_ = read_ + same;
      return same == piece.size() || Break(Rule::kWrongData);
    };
    return InsideFile(length) && Take(length, compare) && PaddingAfter(length);
  }

  std::span<const iovec> fragments_;
  size_t inside_ = 0;  // of fragments_[0]
  size_t size_ = 0;
  size_t read_ = 0;
  size_t item_ = 0;  // where the item that is being judged starts
  const ReadFacts& facts_;
  uint64_t request_end_;
  uint64_t least_size_;
  uint64_t greatest_size_;
  uint64_t at_;  // in the file
  Verdict verdict_;
};

}  // namespace

const char* Explain(Rule rule) {
  switch (rule) {
    case Rule::kNone:
      return "no rule is broken";
    case Rule::kTruncated:
      return "the bytes end inside an item or its padding (RFC 4506 §3, §4.10)";
    case Rule::kTrailingBytes:
      return "bytes are left over after the result (RFC 7862 §15.10.2)";
    case Rule::kBadBool:
      return "eof must be 0 or 1 (RFC 4506 §4.4)";
    case Rule::kBadPadding:
      return "an opaque must be padded with zeros to a multiple of 4 bytes (RFC 4506 §4.10)";
    case Rule::kUnknownSegment:
      return "a segment must be data or a hole (RFC 7862 §15.10.3)";
    case Rule::kWrongStart:
      return "the segments must start at the requested offset, or with a hole that reaches it "
             "(RFC 7862 §15.10.3)";
    case Rule::kGap:
      return "segments must be contiguous, but there is a gap (RFC 7862 §15.10.3)";
    case Rule::kOverlap:
      return "segments must be contiguous, but two overlap (RFC 7862 §15.10.3)";
    case Rule::kOverflow:
      return "a segment must end within 64 bits (RFC 7862 §15.10.2)";
    case Rule::kDataOutsideRequest:
      return "only a hole may pass the requested range (RFC 7862 §15.10.3)";
    case Rule::kPastEndOfFile:
      return "a segment must not pass the end of the file (RFC 7862 §15.10.3)";
    case Rule::kWrongData:
      return "data must equal the file's bytes (RFC 7862 §15.10.3)";
    case Rule::kHoleOverData:
      return "a hole must cover only bytes that read as zeros (RFC 7862 §6.1, §15.10.3)";
    case Rule::kHoleOutsideLock:
      return "a hole must stay inside the owner's locked range (RFC 7862 §15.10.3)";
    case Rule::kEarlyEof:
      return "eof must be false unless both the request and the reply reach the end of the file "
             "(RFC 7862 §15.10.3)";
    case Rule::kMissingEof:
      return "eof must be true when the read reaches the end of the file (RFC 7862 §15.10.3)";
    case Rule::kOverBudget:
      return "the result must fit the reply's size limit (RFC 5661 §2.10.6.4)";
    case Rule::kNeedlessError:
      return "the read failed although storage and room were in order (allow_error is off; "
             "RFC 7862 §15.10.3)";
    case Rule::kNoProgress:
      return "an empty reply or segment gets the client nowhere (allow_empty is off; "
             "RFC 7862 §15.10.3)";
    case Rule::kWrongTag:
      return "the reply should repeat the request's tag (RFC 5661 §16.2.3)";
    case Rule::kWrongCompound:
      return "results must answer the operations, stop at a failure, and give the COMPOUND the "
             "last one's status (RFC 5661 §16.2.3)";
    case Rule::kWrongLanding:
      return "a client must deliver the reply's part of the requested range, with zeros for holes "
             "(RFC 7862 §15.10.3)";
    case Rule::kUnknownStatus:
      return "a status must be one that NFSv4 defines (RFC 4506 §4.3, RFC 7863 §2)";
  }
  return "an unknown rule";
}

size_t Describe(const Verdict& verdict, std::span<char> text) {
  return static_cast<size_t>(
      verdict.ok()
          ? std::snprintf(text.data(), text.size(), "%s", Explain(verdict.rule))
          : std::snprintf(text.data(), text.size(), "byte %zu, file offset %" PRIu64 ": %s",
                          verdict.wire_offset, verdict.file_offset, Explain(verdict.rule)));
}

Verdict JudgeReadPlus(const Wire& result, const ReadFacts& facts) {
  Judge judge(result, facts);
  judge.Result(kReadPlus);
  return judge.Finish();
}

Verdict JudgeRead(const Wire& result, const ReadFacts& facts) {
  Judge judge(result, facts);
  judge.Result(kRead);
  return judge.Finish();
}

Verdict JudgeCompound(const Wire& reply, std::span<const std::byte> tag, const ReadFacts& facts) {
  Judge judge(reply, facts);
  judge.Compound(tag);
  return judge.Finish();
}

Verdict JudgeLanding(const Wire& result, const ReadFacts& facts, std::span<const std::byte> landed,
                     bool eof) {
  Verdict verdict = JudgeReadPlus(result, facts);
  if (!verdict.ok()) return verdict;
  const uint64_t same =
      Agreeing(facts, facts.offset, landed.data(), std::min<size_t>(landed.size(), verdict.bytes));
  if (same != verdict.bytes || same != landed.size()) {
    verdict.rule = Rule::kWrongLanding;
  } else if (eof != verdict.eof) {
    verdict.rule = eof ? Rule::kEarlyEof : Rule::kMissingEof;
  } else {
    return verdict;
  }
  verdict.wire_offset = static_cast<size_t>(same);
  verdict.file_offset = facts.offset + same;
  return verdict;
}

}  // namespace nfsxdr::testing
