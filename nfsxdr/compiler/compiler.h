// Compiles XDR language (RFC 4506) to C++. It touches no file itself, so tests and fuzzers can call
// it. The limits on input are in source.h.

#ifndef NFSXDR_COMPILER_COMPILER_H_
#define NFSXDR_COMPILER_COMPILER_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {

struct Options {
  // They become one module, after those that the annotations list.
  std::vector<std::string> inputs{};
  // That module's path without an extension, as #include spells it. Default: STEM_xdr, after the
  // last input.
  std::string output{};
  // Default: the one in the annotations, or else the last part of the output's path.
  std::string cpp_namespace{};
  std::string annotations{};           // The path of a side file, if any.
  std::vector<std::string> defines{};  // NAME or NAME=VALUE
};

// Returns the generated files by path. An error in the input reads "FILE:LINE:COLUMN: why".
absl::StatusOr<std::map<std::string, std::string>> Compile(
    const Options& options, const FileReader& read_file,
    std::vector<std::string>* warnings = nullptr);

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_COMPILER_H_
