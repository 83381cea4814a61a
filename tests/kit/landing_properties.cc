#include <algorithm>
#include <string>
#include <vector>

#include "nfsxdr/nfs4/reads/landing.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/testing/scenario.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/wire.h"
#include "tests/kit/read_properties.h"

namespace nfsxdr::testing {
namespace {

enum class Form : uint8_t { kZeroFill, kReportHoles, kWalk, kFromElements, kFromDecoder };

struct Landed {
  friend bool operator==(const Landed&, const Landed&) = default;

  bool ok = false;
  bool eof = false;
  uint64_t next_offset = 0;
  std::vector<std::byte> bytes{};
  bool kept_the_rest = true;  // of the destination
};

ReadOutcome Land(Form form, Decoder& decoder, FileRange request, const Scattered& destination) {
  const auto fill = [&](uint64_t offset, const Bytes& bytes) {
    std::vector<iovec> rest(destination.fragments().size());
    const Bytes place = destination.bytes().Slice(static_cast<size_t>(offset - request.offset));
    LandRead({.data = bytes}, {0, bytes.size()}, place.ToFragments(rest));
  };
  const auto zero = [&](FileRange hole) {
    const std::vector<std::byte> zeros(static_cast<size_t>(hole.length));
    fill(hole.offset, zeros);
  };
  if (form == Form::kWalk) {
    return WalkReadPlus(decoder, request, [&](const Segment& segment) {
      segment.is_hole ? zero({segment.offset, segment.length}) : fill(segment.offset, segment.data);
    });
  }
  if (form == Form::kFromDecoder) return LandReadPlus(decoder, request, destination.fragments());
  ReadPlusRes4 result;
  if (!decoder.Get(result)) return {.error = decoder.error()};
  const std::vector<ReadPlusContent> elements(result.contents.begin(), result.contents.end());
  if (form == Form::kFromElements) result.contents = elements;
  return form == Form::kReportHoles ? LandReadPlus(result, request, destination.fragments(), zero)
                                    : LandReadPlus(result, request, destination.fragments());
}

Landed Land(Form form, const Bytes& result, const ScenarioPlan& plan, Entropy& entropy) {
  const Scattered destination(ArbitraryLengths(entropy, plan.count, 16));
  Decoder decoder(result.Slice(4), {.keep_unknown_enums = entropy.OneIn(2)});
  const ReadOutcome outcome = Land(form, decoder, {plan.offset, plan.count}, destination);
  const std::vector<std::byte> rest = ToVector(destination.bytes().Slice(outcome.bytes));
  return {.ok = outcome.ok(),
          .eof = outcome.eof,
          .next_offset = outcome.next_offset,
          .bytes = ToVector(destination.bytes().Slice(0, outcome.bytes)),
          .kept_the_rest = rest == std::vector(rest.size(), kPoison)};
}

// The client can tell these without knowing the file.
bool ShowsInTheReply(Rule rule) {
  constexpr Rule kRules[] = {Rule::kTruncated, Rule::kBadBool,           Rule::kUnknownSegment,
                             Rule::kGap,       Rule::kOverlap,           Rule::kWrongStart,
                             Rule::kOverflow,  Rule::kDataOutsideRequest};
  return std::find(std::begin(kRules), std::end(kRules), rule) != std::end(kRules);
}

void Damage(std::vector<std::byte>& result, Entropy& entropy) {
  const size_t at = 4 + 4 * static_cast<size_t>(entropy.UpTo(result.size() / 4 - 2));
  const uint64_t word =
      entropy.OneIn(2) ? internal::WordAt(result, at) + entropy.UpTo(8) - 4 : entropy.Number(32);
  internal::SetWordAt(result, at, static_cast<uint32_t>(word));
}

std::string Fault(const ReadScenario& scenario, std::vector<std::byte>& result, Entropy& entropy) {
  const bool damaged = entropy.OneIn(2);
  if (damaged) Damage(result, entropy);
  const Wire wire(result.data(), result.size());
  const Verdict verdict = JudgeReadPlus(wire, scenario.facts());
  const Landed landed = Land(Form::kZeroFill, result, scenario.plan(), entropy);
  if (!landed.kept_the_rest) return "it wrote more than it reported";
  // A client has no use for the offset of a lone empty segment.
  const bool harmless = verdict.rule == Rule::kWrongStart && landed.bytes.empty() &&
                        verdict.data_segments + verdict.hole_segments == 1 && result.size() <= 32;
  if (landed.ok && !harmless && ShowsInTheReply(verdict.rule)) {
    return ToString(verdict).insert(0, "missed: ");
  }
  if (!damaged || (landed.ok && verdict.ok())) {
    const Verdict landing = JudgeLanding(wire, scenario.facts(), landed.bytes, landed.eof);
    if (!landing.ok()) return ToString(landing);
    if (!landed.ok) return "it refused a valid reply";
  }
  const Scattered split = Split(result, entropy);
  const auto form = static_cast<Form>(entropy.UpTo(4));
  if (Land(form, split.bytes(), scenario.plan(), entropy) != landed) {
    return "another form or split of the landing differs";
  }
  return {};
}

}  // namespace

std::string CheckLanding(Entropy& entropy) {
  const ReadScenario scenario(entropy, {.tight_budgets = false});
  std::vector<std::byte> result = ArbitraryReadPlusResult(entropy, scenario.plan());
  std::string fault = Fault(scenario, result, entropy);
  if (fault.empty()) return fault;
  return fault.append("\n").append(scenario.ToString()).append(internal::ToHex(result));
}

}  // namespace nfsxdr::testing
