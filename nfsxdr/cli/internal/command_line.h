// The command-line parser of the nfsxdr command, xdrc and the examples.
#ifndef NFSXDR_CLI_INTERNAL_COMMAND_LINE_H_
#define NFSXDR_CLI_INTERNAL_COMMAND_LINE_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace nfsxdr::internal {

// Flags and operands may come in any order, and after "--" all words are operands. A flag has one
// dash or two. Its value follows "=", or is the next word.
//
// Take each flag that the program knows, then the operands. Then call Finish(), which reports the
// first mistake.
class CommandLine {
 public:
  enum class Repeats { kLastWins, kRefused };

  CommandLine(int argc, char** argv, Repeats repeats = Repeats::kLastWins);

  // `name` includes its dashes.
  bool Switch(const std::string& name);
  // The value, which may be empty, or nothing if the flag is absent.
  std::optional<std::string> Value(const std::string& name);
  // Empty if the flag is absent. An empty value is a mistake.
  std::string Text(const std::string& name);
  // The first of `choices` if the flag is absent.
  std::string Choice(const std::string& name, std::initializer_list<const char*> choices);
  // K and M after the digits multiply by 2^10 and 2^20.
  uint32_t Number(const std::string& name, uint32_t if_absent, uint32_t min, uint32_t max);
  // What follows `prefix` in each flag that starts with it, as in -DNAME=1.
  std::vector<std::string> Prefixed(const std::string& prefix);

  // The next operand. `name` is for the error if there is none.
  std::string Operand(const char* name);
  // All the operands that are left.
  std::vector<std::string> Operands();

  absl::Status Finish();

 private:
  struct Word {
    std::string text;
    bool is_flag = false;
    bool taken = false;
  };

  // Takes each use of the flag.
  std::vector<Word*> Take(const std::string& name);
  void Reject(const std::string& mistake);

  std::vector<Word> words_;
  Repeats repeats_;
  absl::Status mistake_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_CLI_INTERNAL_COMMAND_LINE_H_
