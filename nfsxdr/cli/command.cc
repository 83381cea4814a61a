#include "nfsxdr/cli/command.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "nfsxdr/print/internal/escape.h"

namespace nfsxdr::cli {

absl::StatusOr<Arguments> ParseArguments(std::span<const std::string_view> words,
                                         std::span<const std::string_view> known) {
  const auto is_known = [&](const std::string& name) {
    return std::find(known.begin(), known.end(), name) != known.end();
  };
  Arguments arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      arguments.files.insert(arguments.files.end(), word + 1, words.end());
      break;
    }
    if (*word == "-" || !word->starts_with('-')) {
      arguments.files.emplace_back(*word);
      continue;
    }
    const std::string_view flag = word->substr(0, word->find('='));
    const std::string name(flag.substr(flag.starts_with("--") ? 2 : 1));
    const auto refuse = [&](const char* why) {
      return absl::InvalidArgumentError(internal::QuoteStart(flag) + why);
    };
    const bool has_value = flag.size() < word->size();
    std::string_view value;
    if (is_known(name + '=')) {
      if (!has_value && word + 1 == words.end()) return refuse(" needs a value");
      value = has_value ? word->substr(flag.size() + 1) : *++word;
    } else if (!is_known(name)) {
      return refuse(" is not an option of this subcommand");
    } else if (has_value) {
      return refuse(" takes no value");
    }
    if (!arguments.options.emplace(name, value).second) return refuse(" is given twice");
  }
  if (std::count(arguments.files.begin(), arguments.files.end(), "-") > 1) {
    return absl::InvalidArgumentError("only one file may be \"-\"");
  }
  return arguments;
}

void Write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0) {
    std::perror("nfsxdr: standard output");
    std::exit(kExitBadInput);
  }
}

void Complain(std::string_view message) {
  std::fprintf(stderr, "nfsxdr: %s\n", std::string(message).c_str());
}

int BadInput(const absl::Status& status) {
  Complain(std::string(status.message()));
  return kExitBadInput;
}

int UsageError(std::string_view message) {
  Complain(message);
  Complain("see nfsxdr --help");
  return kExitUsage;
}

}  // namespace nfsxdr::cli
