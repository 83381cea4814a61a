#include "tests/kit/read_trial.h"

#include <algorithm>

#include "nfsxdr/nfs4/reads/landing.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr uint32_t kWordBefore = 0x11223344;
constexpr uint32_t kWordAfter = 0x55667788;
constexpr int64_t kExternalHandle = 7;
constexpr size_t kAmpleSegments = 512;

ReadPlusPolicy ArbitraryPolicy(Entropy& entropy, uint32_t unit) {
  ReadPlusPolicy policy;
  policy.min_hole = entropy.OneIn(3) ? static_cast<uint32_t>(entropy.UpTo(2 * unit)) : unit;
  if (entropy.OneIn(3)) policy.max_segments = static_cast<uint32_t>(entropy.UpTo(6));
  policy.single_segment = entropy.OneIn(10);
  policy.scan_for_zeros = !entropy.OneIn(5);
  policy.clip_holes = entropy.OneIn(4);
  if (entropy.OneIn(4)) policy.align = entropy.OneIn(2) ? 512 : size_t{1} << entropy.UpTo(6);
  return policy;
}

}  // namespace

TrialSetup::TrialSetup(Entropy& entropy)
    : plan(ArbitraryPlan(entropy)),
      policy(ArbitraryPolicy(entropy, plan.unit)),
      words_before(static_cast<size_t>(entropy.UpTo(5))),
      ample(entropy.OneIn(3)) {
  if (!ample) {
    geometry = ArbitraryGeometry(entropy, plan.count);
    if (policy.align == 512) {
      for (size_t& length : geometry.pages) length += entropy.UpTo(1024);
    }
    return;
  }
  plan.budget = 1 << 20;
  // Each stretch of data may be widened by a block, and each page must hold its share in blocks.
  geometry = AmpleGeometry(entropy, plan.count + 66 * policy.align, kAmpleSegments);
  for (size_t& length : geometry.pages) length += 2 * (policy.align - 1);
  tight_scratch = entropy.OneIn(3);
  // From the least that holds the status, the result's header, and one segment.
  if (tight_scratch) geometry.scratch = 4 * words_before + 32 + entropy.UpTo(100);
}

ReadTrial::ReadTrial(const TrialSetup& setup)
    : setup_(setup), scenario_(setup.plan), buffer_(setup.geometry), encoder_(buffer_.buf()) {
  for (size_t i = 0; i < setup.words_before; ++i) encoder_.Put(kWordBefore);
  encoder_.SetLimit(encoder_.size() + setup.plan.budget);
  status_ = encoder_.ReserveSlot<Nfsstat4>();
  body_ = encoder_.mark();
}

Bytes ReadTrial::Lend(const Bytes& bytes, Entropy& entropy) {
  return lent_.emplace_back(Split(bytes, ArbitraryLengths(entropy, bytes.size(), 4))).bytes();
}

ExternalPayload ReadTrial::LendExternally(const Bytes& bytes) {
  const size_t offset = external_.size();
  internal::Append(external_, ToVector(bytes));
  return {kExternalHandle, offset, static_cast<uint32_t>(bytes.size())};
}

uint64_t ReadTrial::available() const {
  const ScenarioPlan& plan = setup_.plan;
  return std::min<uint64_t>(plan.count, plan.file.size() - std::min(plan.offset, plan.file.size()));
}

std::vector<std::byte> ReadTrial::Message() {
  std::vector<std::byte> message;
  std::span<const ExternalPayload> externals = buffer_.buf().externals();
  for (const iovec& fragment : buffer_.buf().fragments()) {
    NFSXDR_VERIFY(*this, fragment.iov_len != 0);
    const auto* start = static_cast<const std::byte*>(fragment.iov_base);
    if (start == nullptr) {
      NFSXDR_VERIFY(*this, externals[0].handle == kExternalHandle);
      NFSXDR_VERIFY(*this, externals[0].length == fragment.iov_len);
      start = external_.data() + externals[0].offset;
      externals = externals.subspan(1);
    }
    internal::Append(message, {start, fragment.iov_len});
  }
  NFSXDR_VERIFY(*this, externals.empty() && message.size() == buffer_.buf().size());
  return message;
}

std::vector<std::byte> ReadTrial::Finish(Nfsstat4 status) {
  NFSXDR_VERIFY(*this, status == Nfsstat4::kOk || encoder_.size() == body_.offset());
  encoder_.Patch(status_, status);
  NFSXDR_VERIFY(*this, encoder_.ok());
  const Mark end = encoder_.mark();
  encoder_.SetLimit(SIZE_MAX);
  const bool word_after = encoder_.Put(kWordAfter);
  if (!word_after) encoder_.Truncate(end);
  NFSXDR_VERIFY(*this, encoder_.Finish());
  NFSXDR_VERIFY(*this, buffer_.KeptPageBase());
  if (!failure_.empty()) return {};

  const std::vector<std::byte> message = Message();
  for (size_t i = 0; i < setup_.words_before; ++i) {
    NFSXDR_VERIFY(*this, internal::WordAt(message, 4 * i) == kWordBefore);
  }
  NFSXDR_VERIFY(*this, message.size() == end.offset() + (word_after ? 4 : 0));
  NFSXDR_VERIFY(*this, !word_after || internal::WordAt(message, end.offset()) == kWordAfter);
  result_ = ToVector(Bytes(message).Slice(0, end.offset()).Slice(4 * setup_.words_before));
  return result_;
}

ReadFacts ReadTrial::Facts(Nfsstat4 status) const {
  ReadFacts facts = scenario_.facts();
  // The scenario knows the budget, but not the memory.
  if (status == Nfsstat4::kRepTooBig) facts.allow_error = !setup_.ample;
  if (status != Nfsstat4::kRepTooBig && status != Nfsstat4::kIo) facts.allow_error = false;
  // A short read may end among the bytes that widen its slot.
  if (status == Nfsstat4::kDelay)
    facts.allow_error = scenario_.disturbed() && setup_.plan.offset % setup_.policy.align != 0;
  return facts;
}

void ReadTrial::CheckVerdict(const Verdict& verdict) {
  if (!verdict.ok()) Expect(false, ToString(verdict).c_str());
}

Verdict ReadTrial::FinishReadPlus(Nfsstat4 status) {
  Finish(status);
  const Wire wire(result_.data(), result_.size());
  const Verdict verdict = JudgeReadPlus(wire, Facts(status));
  CheckVerdict(verdict);
  if (!failure_.empty() || status != Nfsstat4::kOk) return verdict;

  Decoder decoder(Bytes(result_).Slice(4));
  ReadPlusRes4 decoded;
  NFSXDR_VERIFY(*this, decoder.Get(decoded));
  std::vector<std::byte> landed(setup_.plan.count, kPoison);
  const iovec to = {landed.data(), landed.size()};
  const ReadOutcome outcome = LandReadPlus(decoded, {setup_.plan.offset, landed.size()}, {&to, 1});
  NFSXDR_VERIFY(*this, outcome.ok());
  CheckVerdict(
      JudgeLanding(wire, Facts(status), std::span(landed).first(outcome.bytes), outcome.eof));
  return verdict;
}

Verdict ReadTrial::FinishRead(Nfsstat4 status) {
  Finish(status);
  const Verdict verdict = JudgeRead({result_.data(), result_.size()}, Facts(status));
  CheckVerdict(verdict);
  return verdict;
}

void ReadTrial::Expect(bool holds, const char* condition) {
  if (!holds && failure_.empty()) failure_ = condition;
}

std::string ReadTrial::failure() const {
  if (failure_.empty()) return {};
  std::string text = failure_;
  text.append("\n").append(scenario_.ToString());
  const auto add = [&](const char* label, size_t number) {
    text.append(label).append(std::to_string(number));
  };
  add("  policy: min_hole ", setup_.policy.min_hole);
  add(", max_segments ", setup_.policy.max_segments);
  add(", single_segment ", setup_.policy.single_segment);
  add(", scan_for_zeros ", setup_.policy.scan_for_zeros);
  add(", clip_holes ", setup_.policy.clip_holes);
  add(", align ", setup_.policy.align);
  add("\n  buffer: words before the status ", setup_.words_before);
  add(", scratch ", setup_.geometry.scratch);
  add(", fragments ", setup_.geometry.fragments);
  add(", externals ", setup_.geometry.externals);
  add(", page base ", setup_.geometry.page_base);
  add(", skew ", setup_.geometry.page_skew);
  text.append(", pages");
  for (const size_t length : setup_.geometry.pages) add(" ", length);
  const auto shown = std::span(result_).first(std::min<size_t>(result_.size(), 128));
  return text.append("\n  result: ").append(internal::ToHex(shown)).append("\n");
}

}  // namespace nfsxdr::testing
