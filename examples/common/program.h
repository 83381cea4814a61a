// What surrounds an example's work: its arguments, signals, the error line and the exit status.
#ifndef EXAMPLES_COMMON_PROGRAM_H_
#define EXAMPLES_COMMON_PROGRAM_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "nfsxdr/transfer/interrupt.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace nfsxdr::examples {

// The examples share their local files and reports with `nfsxdr get` and `put`.
using namespace transfer;  // NOLINT(google-build-using-namespace)

// Ties flags and operands to variables, which Parse() then sets. An absent flag leaves its variable
// as it is. CLI11 does the parsing, in program.cc alone because it is slow to compile.
class CommandLine {
 public:
  using Operands = std::vector<std::pair<const char*, std::string*>>;

  CommandLine(int argc, char** argv);
  ~CommandLine();

  // Removes the first word that is not a flag, and returns it. Empty if there is none.
  std::string TakeCommand();

  void Switch(const std::string& name, bool& value);
  void Text(const std::string& name, std::string& value);
  // The first of `choices` is the default.
  void Choice(const std::string& name, std::string& value, const std::vector<std::string>& choices);
  // --seeks=auto|trust|distrust
  void Seeks(std::optional<bool>& trust);
  // In decimal. K and M after the digits multiply by 2^10 and 2^20.
  void OnNumber(const std::string& name, uint64_t min, uint64_t max,
                const std::function<void(uint64_t)>& store);
  template <class T>
  void Number(const std::string& name, T& value, uint64_t min, uint64_t max) {
    OnNumber(name, min, max, [&value](uint64_t number) { value = static_cast<T>(number); });
  }

  // Parses the flags, and keeps the operands for TakeOperands().
  absl::Status ParseFlags();
  // There must be exactly these operands. Their names are for the error.
  absl::Status TakeOperands(const Operands& operands);
  // Both of those.
  absl::Status Parse(const Operands& operands);

 private:
  // `store` returns false if the value is not what `expected` says.
  void OnValue(const std::string& name, const std::string& expected,
               const std::function<bool(const std::string&)>& store);

  std::unique_ptr<CLI::App> app_;
  std::vector<std::string> words_;
};

struct Program {
  const char* name;
  const char* help;
  absl::Status (*run)(CommandLine& command_line);
};

// Returns main()'s result. After an interrupt it lets `run` clean up, then dies of the signal.
int Main(const Program& program, int argc, char** argv);

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_COMMON_PROGRAM_H_
