// The .x compiler. An input is the main file, then a line "----" and its annotations, then the same
// and a file to include.

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "nfsxdr/compiler/compiler.h"
#include "tests/support/require.h"

namespace nfsxdr::testing {
namespace {

constexpr std::string_view kSeparator = "\n----\n";

void CompileInput(std::string_view input) {
  std::map<std::string, std::string> files;
  for (const char* name : {"main.x", "main.annotations", "other.x"}) {
    const size_t end = input.find(kSeparator);
    files[name] = input.substr(0, end);
    if (end == std::string_view::npos) break;
    input.remove_prefix(end + kSeparator.size());
  }
  const compiler::Options options = {
      .inputs = {"main.x"},
      .annotations = files.contains("main.annotations") ? "main.annotations" : "",
      .defines = {"GIVEN", "FOUR=4"}};
  const auto output = compiler::Compile(options, [&](const std::string& path) {
    return files.contains(path) ? std::optional(files[path]) : std::nullopt;
  });
  NFSXDR_REQUIRE(output.ok() ? !output->empty() : !output.status().message().empty());
}

}  // namespace
}  // namespace nfsxdr::testing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nfsxdr::testing::CompileInput({reinterpret_cast<const char*>(data), size});
  return 0;
}
