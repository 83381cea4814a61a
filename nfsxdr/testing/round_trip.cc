#include "nfsxdr/testing/round_trip.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <optional>
#include <utility>

#include "nfsxdr/print/print.h"
#include "nfsxdr/testing/internal/arms.h"
#include "nfsxdr/testing/internal/outline.h"
#include "nfsxdr/testing/internal/shrink.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::testing {
namespace {

using internal::Encoding;
using internal::Outline;
using schema::Type;

constexpr size_t kLeastWays = 50;

// Empty if the codec failed.
Encoding Recoded(const Recoder& recode, const Encoding& input) {
  // A copy with no spare capacity: ASan then sees an overrun, and decoding in place does no harm.
  const Encoding exact(input.begin(), input.end());
  Encoding out(2 * input.size() + 1024, std::byte{0xa5});
  const size_t size = recode(exact, out);
  out.resize(size <= out.size() ? size : 0);
  return out;
}

// The arms that the value has, such as "OP_OPEN, OPEN4_NOCREATE, CLAIM_FH".
std::string ArmsOfValue(const Outline& outline) {
  std::string names;
  for (const internal::OutlineNode& node : outline.nodes()) {
    if (node.type->kind != schema::Kind::kUnion) continue;
    const uint32_t arm = internal::WordAt(outline.bytes(), node.begin);
    names.append(names.empty() ? "" : ", ").append(internal::NameOfArm(*node.type, arm));
  }
  return names.empty() ? "no arm" : names;
}

std::string Outcome(const Outline& input, const Encoding& output) {
  if (output.empty()) return "The codec refused it.\n";
  const auto same = std::ranges::mismatch(output, input.bytes()).in1 - output.begin();
  return std::string("It came back with a difference at ")
      .append(input.PlaceOf(static_cast<size_t>(same)))
      .append(":\n")
      .append(internal::ToHex(output))
      .append("\n");
}

// The smallest failing input for each set of arms.
using FailuresByArms = std::map<std::string, Encoding>;

FailuresByArms FindFailures(const Type& type, const Recoder& recode,
                            const RoundTripOptions& options) {
  FailuresByArms failures;
  Entropy entropy(options.seed);
  const std::vector<ArbitraryOptions> ways = internal::EveryWayThrough(type, options.values);
  const size_t rounds = options.rounds * ((kLeastWays + ways.size() - 1) / ways.size());
  for (const ArbitraryOptions& way : ways) {
    for (size_t round = 0; round < rounds; ++round) {
      Encoding input = ArbitraryEncoding(type, entropy, way);
      const Encoding output = Recoded(recode, input);
      if (output == input) continue;
      input = internal::Shrink(type, std::move(input), options.values, [&](const Encoding& less) {
        const Encoding other = Recoded(recode, less);
        return other != less && other.empty() == output.empty();
      });
      Encoding& kept = failures[ArmsOfValue(Outline::Of(type, input).value())];
      if (kept.empty() || internal::IsSmallerEncoding(input, kept)) kept = std::move(input);
      break;
    }
  }
  return failures;
}

RoundTrip RunRoundTrip(std::string_view name, const Recoder& recode,
                       const RoundTripOptions& options) {
  const Type* type = schema::FindType(name);
  std::string fault = internal::FaultOfTypeName(name);
  if (fault.empty()) fault = internal::FaultOfOptions(*type, options.values);
  if (fault.empty() && options.rounds == 0) fault = "rounds is 0";
  if (!fault.empty()) return {.report = fault.insert(0, "Nothing was checked: ").append(".\n")};

  FailuresByArms failures = FindFailures(*type, recode, options);
  if (failures.empty()) return {};
  const auto least = std::ranges::min_element(failures, internal::IsSmallerEncoding,
                                              &FailuresByArms::value_type::second);
  RoundTrip result = {.smallest = std::move(least->second)};
  failures.erase(least);
  result.report.append("This ")
      .append(name)
      .append(" is the smallest that fails the round trip:\n")
      .append(internal::ToHex(result.smallest))
      .append("\n")
      .append(Print(*type, result.smallest))
      .append(
          Outcome(Outline::Of(*type, result.smallest).value(), Recoded(recode, result.smallest)));
  for (const auto& [arms, input] : failures) {
    result.report.append("Also fails: ").append(arms).append(": ");
    result.report.append(internal::ToHex(input)).append("\n");
  }
  return result;
}

}  // namespace

RoundTrip CheckRoundTrip(std::string_view type, const Recoder& recode,
                         const RoundTripOptions& options) {
  RoundTrip result = RunRoundTrip(type, recode, options);
  std::fputs(result.report.c_str(), stderr);
  return result;
}

}  // namespace nfsxdr::testing
