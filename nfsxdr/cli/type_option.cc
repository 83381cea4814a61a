#include "nfsxdr/cli/type_option.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "nfsxdr/cli/command.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::cli {
namespace {

// So that ReadPlus4Args, the name in C++, finds READ_PLUS4args.
std::string Folded(std::string_view name) {
  constexpr size_t kLongestName = 100;
  std::string folded;
  for (const char c : name.substr(0, kLongestName)) {
    if (absl::ascii_isalnum(c)) folded += absl::ascii_tolower(c);
  }
  return folded;
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::string NearNames(std::string_view name) {
  constexpr size_t kMostSuggestions = 5;
  const std::string wanted = Folded(name);
  std::vector<std::pair<size_t, std::string_view>> near;
  for (const schema::Type* type : schema::Types()) {
    const std::string candidate = Folded(type->name);
    const size_t distance = EditDistance(wanted, candidate);
    const bool is_part = wanted.size() >= 2 && candidate.find(wanted) != std::string::npos;
    if (is_part || distance <= wanted.size() / 3) near.emplace_back(distance, type->name);
  }
  std::sort(near.begin(), near.end());
  near.resize(std::min(near.size(), kMostSuggestions));
  std::string list;
  for (const auto& entry : near) list.append(list.empty() ? "" : ", ").append(entry.second);
  return list;
}

// The schema leaves the link out of a list's node. On its own, a node has it, as in the RFCs.
const schema::Type* WithLink(const schema::Type& node) {
  static const schema::Type rest = {.kind = schema::Kind::kChain, .min_size = 4, .element = &node};
  static const auto* const fields = [&] {
    auto* all = new std::vector<schema::Field>(node.fields.begin(), node.fields.end());
    all->push_back({node.link, &rest});
    return all;
  }();
  static schema::Type whole = node;
  whole.fields = *fields;
  return &whole;
}

}  // namespace

const schema::Type* TypeOption(const std::string& name) {
  if (name.empty()) {
    UsageError("--type=NAME is missing");
    return nullptr;
  }
  if (const schema::Type* type = schema::FindType(name)) {
    return type->link.empty() ? type : WithLink(*type);
  }
  const std::string near = NearNames(name);
  Complain("no type is called " + internal::QuoteStart(name) +
           (near.empty() ? "; use a name from the RFCs, such as COMPOUND4args or fattr4"
                         : "; did you mean " + near + "?"));
  return nullptr;
}

}  // namespace nfsxdr::cli
