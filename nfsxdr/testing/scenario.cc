#include "nfsxdr/testing/scenario.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "nfsxdr/walk/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr uint32_t kUnits[] = {8, 1, 2, 3, 4, 5, 16, 24, 32, 64, 100, 512, 4096};
constexpr uint64_t kEdges[] = {uint64_t{1} << 32, uint64_t{1} << 31, uint64_t{1} << 63, UINT64_MAX};
constexpr size_t kEmptyResultSize = 12;
constexpr size_t kOneSegmentResultSize = 32;

uint64_t SaturatingSum(uint64_t a, uint64_t b) { return a + std::min(b, UINT64_MAX - a); }

// Truncated, rewritten from some point on, or both.
SparseFile Changed(const SparseFile& file, Entropy& entropy, uint64_t from, uint32_t unit) {
  SparseFile changed = file;
  changed.Truncate(entropy.OneIn(2) ? file.SeekHole(from) : from);
  AppendArbitraryRuns(changed, entropy, entropy.UpTo(4), unit);
  if (changed.size() < file.size() && entropy.OneIn(2)) changed.Truncate(file.size());
  return changed;
}

void AppendHyper(std::vector<std::byte>& out, uint64_t value) {
  internal::AppendWord(out, static_cast<uint32_t>(value >> 32));
  internal::AppendWord(out, static_cast<uint32_t>(value));
}

}  // namespace

std::string ToString(const Verdict& verdict) {
  std::string text(Describe(verdict, {}), '\0');
  Describe(verdict, {text.data(), text.size() + 1});
  return text;
}

ScenarioPlan ArbitraryPlan(Entropy& entropy, const ScenarioOptions& options) {
  ScenarioPlan plan;
  plan.unit = entropy.Pick(kUnits);
  uint64_t base = entropy.OneIn(4) ? entropy.Pick(kEdges) : 0;
  if (base != 0) base -= entropy.UpTo(uint64_t{plan.unit} * 8);
  plan.file.AppendHole(base);
  const bool many = plan.unit <= 100 && entropy.OneIn(8);
  AppendArbitraryRuns(plan.file, entropy, entropy.UpTo(many ? 48 : 8), plan.unit);
  const uint64_t span = plan.file.size() - base;
  if (entropy.OneIn(16)) plan.file.Truncate(SaturatingSum(plan.file.size(), uint64_t{1} << 40));

  const uint64_t first = base - std::min<uint64_t>(base, plan.unit);
  const auto somewhere = [&] {
    return SaturatingSum(first, entropy.UpTo(base - first + span + 2));
  };
  plan.offset = entropy.OneIn(2) ? somewhere() : first;
  const uint64_t to_end = base + span - std::min(plan.offset, base + span);
  const uint64_t style = entropy.UpTo(3);
  plan.count = static_cast<uint32_t>(
      style == 3 ? entropy.UpTo(to_end) : to_end + (style == 2 ? 0 : entropy.UpTo(plan.unit)));

  // Enough for a segment to each byte.
  plan.budget = kOneSegmentResultSize + size_t{plan.count} * 20;
  if (options.tight_budgets && entropy.OneIn(3)) {
    plan.budget = kEmptyResultSize + entropy.UpTo(entropy.OneIn(2) ? 80 : plan.count + 80);
  }
  if (options.short_reads && entropy.OneIn(6)) plan.short_read_at = somewhere();
  if (options.errors && entropy.OneIn(8)) plan.error_at = somewhere();
  if (options.changes && entropy.OneIn(5)) {
    plan.changed_file = Changed(plan.file, entropy, somewhere(), plan.unit);
    plan.calls_before_change = static_cast<uint32_t>(1 + entropy.UpTo(5));
  }
  return plan;
}

std::vector<std::byte> ArbitraryReadPlusResult(Entropy& entropy, const ScenarioPlan& plan) {
  const SparseFile& file = plan.file;
  const uint64_t end = std::min(SaturatingSum(plan.offset, plan.count), file.size());
  std::vector<std::byte> out(kEmptyResultSize);
  uint32_t count = 0;
  uint64_t at = plan.offset;
  for (; at < end && (count == 0 || !entropy.OneIn(16)); ++count) {
    const uint64_t data = file.SeekData(at);
    const bool is_hole = data > at && !entropy.OneIn(8);
    uint64_t next = data > at ? data : file.SeekHole(at);
    if (!is_hole || entropy.OneIn(2)) next = std::min(next, end);
    if (entropy.OneIn(4)) next = at + 1 + entropy.UpTo(next - at - 1);
    if (is_hole && count == 0) {
      const uint64_t earlier = at - std::min(at, entropy.UpTo(uint64_t{plan.unit} * 2));
      if (file.SeekData(earlier) == data) at = earlier;
    }
    internal::AppendWord(out, is_hole ? 1 : 0);
    AppendHyper(out, at);
    if (is_hole) {
      AppendHyper(out, next - at);
    } else {
      const auto length = static_cast<uint32_t>(next - at);
      internal::AppendWord(out, length);
      const size_t start = out.size();
      out.resize(start + static_cast<size_t>(internal::Padded(length)));
      file.Read(at, std::span(out).subspan(start, length));
    }
    at = next;
  }
  if (count == 0 && entropy.OneIn(2)) {
    const bool is_hole = entropy.OneIn(2);
    internal::AppendWord(out, is_hole ? 1 : 0);
    AppendHyper(out, at);
    out.resize(out.size() + (is_hole ? 8 : 4));
    count = 1;
  }
  const bool eof = std::min(at, SaturatingSum(plan.offset, plan.count)) >= file.size();
  internal::SetWordAt(out, 4, eof ? 1 : 0);
  internal::SetWordAt(out, 8, count);
  return out;
}

ReadScenario::ReadScenario(ScenarioPlan plan)
    : plan_(std::move(plan)), image_(plan_.file.Image(extents_)) {
  if (plan_.changed_file) changed_image_ = plan_.changed_file->Image(changed_extents_);
}

const SparseFile& ReadScenario::NextCall() {
  changed_ = plan_.changed_file && calls_++ >= plan_.calls_before_change;
  return changed_ ? *plan_.changed_file : plan_.file;
}

std::optional<size_t> ReadScenario::Pread(uint64_t offset, std::span<std::byte> destination) {
  const SparseFile& file = NextCall();
  const auto includes = [&](std::optional<uint64_t> place) {
    return place && *place >= offset && *place - offset < destination.size();
  };
  if (includes(plan_.short_read_at) && *plan_.short_read_at != offset) {
    destination = destination.first(static_cast<size_t>(*plan_.short_read_at - offset));
    read_short_ = true;
  }
  if (includes(plan_.error_at)) {
    read_failed_ = true;
    return std::nullopt;
  }
  return file.Read(offset, destination);
}

std::optional<FileRange> ReadScenario::FindHole(FileRange within) {
  const uint64_t begin = SeekHole(within.offset);
  if (begin >= within.end()) return std::nullopt;
  return FileRange{begin, SeekData(begin) - begin};
}

void ReadScenario::Read(DataSlot& slot) {
  std::vector<std::byte> bytes(slot.size());
  const std::optional<size_t> count = Pread(slot.offset(), bytes);
  if (!count) return slot.Fail(Nfsstat4::kIo);
  Bytes rest(bytes.data(), *count);
  for (const iovec& to : slot.fragments()) {
    rest = rest.Slice(rest.CopyTo({static_cast<std::byte*>(to.iov_base), to.iov_len}));
  }
  // Some storage knows that a short read met the end, and some does not.
  const uint64_t size = changed_ ? changed_image_.size : image_.size;
  if (slot.offset() + *count >= size && *count % 2 == 0) return slot.EndOfFile(*count);
  slot.Done(*count);
}

ReadFacts ReadScenario::facts() const {
  return {.file = image_,
          .offset = plan_.offset,
          .count = plan_.count,
          .budget = plan_.budget,
          .changed_file = changed_ ? std::optional(changed_image_) : std::nullopt,
          .allow_error = read_failed_ || plan_.budget < kOneSegmentResultSize,
          .allow_empty = false};
}

void ReadScenario::CheckOrDie(const Verdict& verdict) const {
  if (verdict.ok()) return;
  std::fprintf(stderr, "Rule broken at %s\n%s", testing::ToString(verdict).c_str(),
               ToString().c_str());
  std::abort();
}

std::string ReadScenario::ToString() const {
  std::string text;
  const auto add = [&](const char* label, uint64_t number, const char* end) {
    text.append(label).append(std::to_string(number)).append(end);
  };
  add("  request: offset ", plan_.offset, "");
  add(", count ", plan_.count, "");
  add(", budget ", plan_.budget, "\n");
  text.append("  file: ").append(plan_.file.ToString()).append("\n");
  if (read_short_) add("  a read stopped at ", *plan_.short_read_at, "\n");
  if (read_failed_) add("  a read failed at ", *plan_.error_at, "\n");
  if (changed_) {
    add("  after ", plan_.calls_before_change, " calls to storage: ");
    text.append(plan_.changed_file->ToString()).append("\n");
  }
  return text;
}

}  // namespace nfsxdr::testing
