// CommandLine: --name=value flags and operands, in any order. After "--" all are operands.
#ifndef EXAMPLES_COMMON_COMMAND_LINE_H_
#define EXAMPLES_COMMON_COMMAND_LINE_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace nfsxdr::examples {

// Take each flag that the program knows, then call Finish(), which reports the first mistake.
class CommandLine {
 public:
  explicit CommandLine(std::span<char* const> arguments);

  bool Switch(const std::string& name);
  // Empty if the flag is absent.
  std::string Text(const std::string& name);
  // The first of `choices` if the flag is absent.
  std::string Choice(const std::string& name, std::initializer_list<const char*> choices);
  // K and M after the digits multiply by 2^10 and 2^20.
  uint32_t Number(const std::string& name, uint32_t if_absent, uint32_t min, uint32_t max);
  // The next operand. `name` is for the error if there is none.
  std::string Operand(const char* name);

  absl::Status Finish();

 private:
  void Reject(const std::string& mistake);

  std::map<std::string, std::optional<std::string>> flags_;
  std::vector<std::string> operands_;
  size_t operands_taken_ = 0;
  absl::Status mistake_;
};

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_COMMON_COMMAND_LINE_H_
