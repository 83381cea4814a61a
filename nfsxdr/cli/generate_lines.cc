#include "nfsxdr/cli/generate_lines.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "nfsxdr/json/json_value.h"
#include "nfsxdr/json/json_writer.h"
#include "nfsxdr/testing/scenario.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::cli {
namespace {

std::string HexAndValue(const schema::Type& type, internal::ByteSpan valid) {
  std::string indented;
  internal::JsonWriter writer(indented);
  WalkAll(type, {}, valid, 0, writer);
  std::string members = absl::StrCat(R"("hex": ")", internal::ToHex(valid), R"(", "value": )");
  // A line break within a string is escaped, so each one here lies between tokens.
  for (const absl::string_view part : absl::StrSplit(indented, '\n')) {
    absl::StrAppend(&members, members.ends_with(',') ? " " : "",
                    absl::StripLeadingAsciiWhitespace(part));
  }
  return members;
}

}  // namespace

std::string ValueLine(const schema::Type& type, internal::ByteSpan valid) {
  return absl::StrCat("{", HexAndValue(type, valid), "}\n");
}

std::string DamageLine(const internal::DamagedEncoding& damaged) {
  return absl::StrCat(R"({"hex": ")", internal::ToHex(damaged.bytes), R"(", "damage": ")",
                      std::string(damaged.kind), R"(", "offset": )", damaged.offset,
                      R"(, "reason": )", internal::QuoteJson(damaged.reason), "}\n");
}

std::string ScenarioLine(testing::Entropy& entropy) {
  const testing::ScenarioPlan plan = testing::ArbitraryPlan(
      entropy, {.tight_budgets = false, .short_reads = false, .errors = false, .changes = false});
  const std::vector<std::byte> result = testing::ArbitraryReadPlusResult(entropy, plan);
  std::vector<testing::FileExtent> extents;
  const testing::Verdict said = testing::JudgeReadPlus(
      {result.data(), result.size()},
      {.file = plan.file.Image(extents), .offset = plan.offset, .count = plan.count});
  std::vector<std::byte> landed(said.bytes);
  plan.file.Read(plan.offset, landed);

  const auto add_extent = [](std::string* out, const testing::FileExtent& extent) {
    absl::StrAppend(out, R"({"offset": ")", extent.offset, R"(", "hex": ")",
                    internal::ToHex(extent.bytes), R"("})");
  };
  return absl::StrCat(R"({"file": {"size": ")", plan.file.size(), R"(", "extents": [)",
                      absl::StrJoin(extents, ", ", add_extent), R"(]}, "offset": ")", plan.offset,
                      R"(", "count": )", plan.count, ", ",
                      HexAndValue(*schema::FindType("READ_PLUS4res"), result), R"(, "landed": ")",
                      internal::ToHex(landed), R"(", "eof": )", said.eof ? "true" : "false", "}\n");
}

}  // namespace nfsxdr::cli
