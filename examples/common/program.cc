#include "examples/common/program.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <new>
#include <span>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "nfsxdr/transfer/status.h"
#include "nfsxdr/xdr/printable.h"

namespace nfsxdr::examples {
namespace {

absl::Status Mistake(const std::string& what) {
  return absl::InvalidArgumentError(what + " (see --help)");
}

}  // namespace

CommandLine::CommandLine(int argc, char** argv)
    : app_(std::make_unique<CLI::App>()), words_(argv + 1, argv + argc) {
  app_->set_help_flag();
  app_->allow_extras()->option_defaults()->take_last();
}

CommandLine::~CommandLine() = default;

std::string CommandLine::TakeCommand() {
  const auto word = std::ranges::find_if(words_, [](auto& each) { return !each.starts_with('-'); });
  if (word == words_.end()) return "";
  std::string command = *word;
  words_.erase(word);
  return command;
}

void CommandLine::Switch(const std::string& name, bool& value) {
  app_->add_flag(name, value)->each([name](const std::string& text) {
    if (text != "true") throw CLI::ParseError(name + " takes no value", 1);
  });
}

void CommandLine::Text(const std::string& name, std::string& value) {
  OnValue(name, "", [&value](const std::string& text) { return !(value = text).empty(); });
}

void CommandLine::Choice(const std::string& name, std::string& value,
                         const std::vector<std::string>& choices) {
  value = choices[0];
  OnValue(name, absl::StrJoin(choices, " or "), [&value, choices](const std::string& text) {
    value = text;
    return std::ranges::count(choices, text) != 0;
  });
}

void CommandLine::Seeks(std::optional<bool>& trust) {
  OnValue("--seeks", "auto or trust or distrust", [&trust](const std::string& text) {
    if (text != "auto") trust = text == "trust";
    return text == "auto" || text == "trust" || text == "distrust";
  });
}

void CommandLine::OnNumber(const std::string& name, uint64_t min, uint64_t max,
                           const std::function<void(uint64_t)>& store) {
  OnValue(name, absl::StrFormat("a number from %d to %d", min, max), [=](std::string text) {
    const int shift = text.ends_with('K') ? 10 : (text.ends_with('M') ? 20 : 0);
    if (shift != 0) text.pop_back();
    uint64_t count = 0;
    if (!absl::SimpleAtoi(text, &count) || count > max >> shift) return false;
    store(count << shift);
    return count << shift >= min;
  });
}

void CommandLine::OnValue(const std::string& name, const std::string& expected,
                          const std::function<bool(const std::string&)>& store) {
  app_->add_option_function<std::string>(name, [=](const std::string& text) {
    if (text.empty() || text.starts_with("--")) throw CLI::ValidationError(name + " needs a value");
    if (!store(text)) throw CLI::ValidationError(name + "=" + text, "expected " + expected);
  });
}

absl::Status CommandLine::ParseFlags() {
  for (const std::string& word : words_) {
    // CLI11 would take the next word for the value.
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      return Mistake(word + " needs a value");
    }
  }
  try {
    app_->parse(std::vector(words_.rbegin(), words_.rend()));
  } catch (const CLI::ParseError& error) {
    return Mistake(error.what());
  }
  words_ = app_->remaining();
  const auto end_of_flags = std::ranges::find(words_, "--");
  for (const std::string& word : std::span(words_.begin(), end_of_flags)) {
    if (word.size() > 1 && word[0] == '-') return Mistake("unknown flag " + word);
  }
  if (end_of_flags != words_.end()) words_.erase(end_of_flags);
  return absl::OkStatus();
}

absl::Status CommandLine::TakeOperands(const Operands& operands) {
  auto word = words_.begin();
  for (const auto& [name, value] : operands) {
    if (word == words_.end() || word->empty()) return Mistake(std::string(name) + " is missing");
    *value = *word++;
  }
  return word == words_.end() ? absl::OkStatus() : Mistake("extra operand " + *word);
}

absl::Status CommandLine::Parse(const Operands& operands) {
  RETURN_IF_ERROR(ParseFlags());
  return TakeOperands(operands);
}

int Main(const Program& program, int argc, char** argv) {
  for (const std::string_view word : std::span(argv, argc)) {
    if (word == "--") break;
    if (word == "--help" || word == "-h") return std::fputs(program.help, stdout) < 0 ? 1 : 0;
  }
  CommandLine command_line(argc, argv);
  CatchInterrupts();
  absl::Status status;
  try {
    status = program.run(command_line);
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("out of memory");
  }
  if (std::fflush(stdout) != 0) status.Update(ErrnoError("standard output"));
  if (status.ok()) return 0;
  absl::FPrintF(stderr, "%s: %s\n", program.name, Printable(std::string(status.message())));
  DieIfInterrupted();
  return 1;
}

}  // namespace nfsxdr::examples
