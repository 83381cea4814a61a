#include "nfsxdr/cli/internal/command_line.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace nfsxdr::internal {
namespace {

std::string WithoutValue(const std::string& flag) { return flag.substr(0, flag.find('=')); }

std::string WithoutDashes(const std::string& flag) {
  return flag.substr(flag.starts_with("--") ? 2 : 1);
}

std::string NeedsValue(const std::string& name) {
  return absl::StrCat(name, " needs a value, as in ", name, "=VALUE");
}

}  // namespace

CommandLine::CommandLine(int argc, char** argv, Repeats repeats) : repeats_(repeats) {
  bool flags_ended = false;
  for (int i = 1; i < argc; ++i) {
    const std::string text = argv[i];
    const bool is_flag = !flags_ended && text.size() > 1 && text[0] == '-';
    const bool ends_flags = is_flag && text == "--";
    words_.push_back({.text = text, .is_flag = is_flag, .taken = ends_flags});
    flags_ended |= ends_flags;
  }
}

bool CommandLine::Switch(const std::string& name) {
  const std::vector<Word*> uses = Take(name);
  for (const Word* use : uses) {
    if (WithoutValue(use->text) != use->text) Reject(name + " takes no value");
  }
  return !uses.empty();
}

std::optional<std::string> CommandLine::Value(const std::string& name) {
  std::optional<std::string> value;
  for (Word* use : Take(name)) {
    if (const size_t equals = use->text.find('='); equals != std::string::npos) {
      value = use->text.substr(equals + 1);
    } else if (use == &words_.back() || use[1].taken || use[1].text.starts_with("--")) {
      Reject(NeedsValue(name));
    } else {
      use[1].taken = true;
      value = use[1].text;
    }
  }
  return value;
}

std::string CommandLine::Text(const std::string& name) {
  const std::optional<std::string> value = Value(name);
  if (value == "") Reject(NeedsValue(name));
  return value.value_or("");
}

std::string CommandLine::Choice(const std::string& name,
                                std::initializer_list<const char*> choices) {
  std::string value = Text(name);
  if (value.empty()) return *choices.begin();
  if (std::find(choices.begin(), choices.end(), value) == choices.end()) {
    Reject(absl::StrCat(name, "=", value, ": expected ", absl::StrJoin(choices, " or ")));
  }
  return value;
}

uint32_t CommandLine::Number(const std::string& name, uint32_t if_absent, uint32_t min,
                             uint32_t max) {
  const std::string text = Text(name);
  if (text.empty()) return if_absent;
  absl::string_view digits = text;
  uint64_t unit = 1;
  if (absl::ConsumeSuffix(&digits, "K")) {
    unit = 1 << 10;
  } else if (absl::ConsumeSuffix(&digits, "M")) {
    unit = 1 << 20;
  }
  uint32_t count = 0;
  if (!absl::SimpleAtoi(digits, &count) || count * unit < min || count * unit > max) {
    Reject(absl::StrCat(name, "=", text, ": expected a number from ", min, " to ", max));
  }
  return static_cast<uint32_t>(count * unit);
}

std::vector<std::string> CommandLine::Prefixed(const std::string& prefix) {
  std::vector<std::string> values;
  for (Word& word : words_) {
    if (word.taken || !word.is_flag || !word.text.starts_with(prefix)) continue;
    word.taken = true;
    values.push_back(word.text.substr(prefix.size()));
  }
  return values;
}

std::string CommandLine::Operand(const char* name) {
  const auto word = std::find_if(words_.begin(), words_.end(),
                                 [](const Word& each) { return !each.taken && !each.is_flag; });
  if (word == words_.end() || word->text.empty()) {
    Reject(absl::StrCat(name, " is missing"));
    return "";
  }
  word->taken = true;
  return word->text;
}

std::vector<std::string> CommandLine::Operands() {
  std::vector<std::string> operands;
  for (Word& word : words_) {
    if (word.taken || word.is_flag) continue;
    word.taken = true;
    operands.push_back(word.text);
  }
  return operands;
}

absl::Status CommandLine::Finish() {
  for (const Word& word : words_) {
    if (!word.taken && word.is_flag) Reject("unknown flag " + WithoutValue(word.text));
  }
  for (const std::string& operand : Operands()) Reject("extra operand " + operand);
  return mistake_;
}

std::vector<CommandLine::Word*> CommandLine::Take(const std::string& name) {
  std::vector<Word*> uses;
  for (Word& word : words_) {
    if (word.taken || !word.is_flag) continue;
    word.taken = WithoutDashes(WithoutValue(word.text)) == WithoutDashes(name);
    if (word.taken) uses.push_back(&word);
  }
  if (uses.size() > 1 && repeats_ == Repeats::kRefused) Reject(name + " is given twice");
  return uses;
}

void CommandLine::Reject(const std::string& mistake) {
  mistake_.Update(absl::InvalidArgumentError(absl::CHexEscape(mistake) + " (see --help)"));
}

}  // namespace nfsxdr::internal
