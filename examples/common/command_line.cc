#include "examples/common/command_line.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace nfsxdr::examples {

CommandLine::CommandLine(std::span<char* const> arguments) {
  bool flags_ended = false;
  for (const std::string argument : arguments) {
    if (flags_ended || argument.size() < 2 || argument[0] != '-') {
      operands_.push_back(argument);
    } else if (argument == "--") {
      flags_ended = true;
    } else if (const size_t equals = argument.find('='); equals != std::string::npos) {
      flags_[argument.substr(0, equals)] = argument.substr(equals + 1);
    } else {
      flags_[argument] = std::nullopt;
    }
  }
}

bool CommandLine::Switch(const std::string& name) {
  const auto flag = flags_.extract(name);
  if (flag && flag.mapped()) Reject(name + " takes no value");
  return !flag.empty();
}

std::string CommandLine::Text(const std::string& name) {
  const auto flag = flags_.extract(name);
  if (!flag) return "";
  std::string value = flag.mapped().value_or("");
  if (value.empty()) Reject(absl::StrCat(name, " needs a value, as in ", name, "=VALUE"));
  return value;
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

std::string CommandLine::Operand(const char* name) {
  if (operands_taken_ == operands_.size() || operands_[operands_taken_].empty()) {
    Reject(absl::StrCat(name, " is missing"));
    return "";
  }
  return operands_[operands_taken_++];
}

absl::Status CommandLine::Finish() {
  if (!flags_.empty()) Reject("unknown flag " + flags_.begin()->first);
  if (operands_taken_ < operands_.size()) Reject("extra operand " + operands_[operands_taken_]);
  return mistake_;
}

void CommandLine::Reject(const std::string& mistake) {
  mistake_.Update(absl::InvalidArgumentError(mistake + " (see --help)"));
}

}  // namespace nfsxdr::examples
