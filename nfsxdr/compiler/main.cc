// The xdrc command: see docs/compiler.md.

#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <map>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/cli/internal/command_line.h"
#include "nfsxdr/compiler/compiler.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {
namespace {

constexpr char kUsage[] = R"(Usage: xdrc [OPTION]... FILE.x...
Compiles XDR language to one C++ header and one source file.

  --output=PATH       their path without an extension, as #include spells it
                      (default: FILE_xdr)
  --root=DIR          the directory that PATH starts from (default: .)
  --namespace=NAME    the C++ namespace (default: the last part of PATH)
  --annotations=FILE  a side file of annotations, which may list the inputs itself
  -DNAME[=VALUE]      define a macro
  --check             write nothing; fail if a file is missing or differs
)";

using Files = std::map<std::string, std::string>;

struct Command {
  Options options;
  std::string root;
  bool check = false;
};

// Stops soon after `limit` bytes, since a device may have no end.
std::optional<std::string> ReadFile(const std::string& path, size_t limit) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return std::nullopt;
  std::string text;
  char block[1 << 16];
  while (text.size() <= limit && std::feof(file) == 0 && std::ferror(file) == 0) {
    text.append(block, std::fread(block, 1, sizeof block, file));
  }
  const bool failed = std::ferror(file) != 0;
  std::fclose(file);
  return failed ? std::nullopt : std::optional(std::move(text));
}

bool WriteFile(const std::string& path, const std::string& text) {
  for (size_t slash = path.find('/', 1); slash != std::string::npos;
       slash = path.find('/', slash + 1)) {
    mkdir(path.substr(0, slash).c_str(), 0777);  // If this matters, fopen fails too.
  }
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return false;
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  return std::fclose(file) == 0 && written;
}

// No file is replaced until all are written.
bool WriteFiles(const Files& files) {
  const auto temporary = [](const std::string& path) { return path + ".xdrc-new"; };
  const auto fail = [&](const std::string& path) {
    std::fprintf(stderr, "%s: cannot write: %s\n", path.c_str(), std::strerror(errno));
    for (const auto& [other, text] : files) std::remove(temporary(other).c_str());
    return false;
  };
  for (const auto& [path, text] : files) {
    if (!WriteFile(temporary(path), text)) return fail(path);
  }
  for (const auto& [path, text] : files) {
    if (std::rename(temporary(path).c_str(), path.c_str()) != 0) return fail(path);
  }
  return true;
}

int Run(const Command& command) {
  std::vector<std::string> warnings;
  const auto generated = Compile(
      command.options, [](const std::string& path) { return ReadFile(path, kMaxFileSize); },
      &warnings);
  for (const std::string& warning : warnings) std::fprintf(stderr, "%s\n", warning.c_str());
  if (!generated.ok()) {
    std::fprintf(stderr, "%s\n", std::string(generated.status().message()).c_str());
    return 1;
  }
  // Files that are up to date keep their time stamps.
  Files stale;
  for (const auto& [name, text] : *generated) {
    const std::string path = command.root.empty() ? name : command.root + "/" + name;
    if (ReadFile(path, text.size()) == text) continue;
    stale[path] = text;
    if (command.check) std::fprintf(stderr, "%s: out of date\n", path.c_str());
  }
  return (command.check ? stale.empty() : WriteFiles(stale)) ? 0 : 1;
}

int Main(internal::CommandLine line) {
  if (line.Switch("--help") || line.Switch("-h")) {
    std::fputs(kUsage, stdout);
    return 0;
  }
  Command command;
  command.options.output = line.Value("--output").value_or("");
  command.root = line.Value("--root").value_or("");
  command.options.cpp_namespace = line.Value("--namespace").value_or("");
  command.options.annotations = line.Value("--annotations").value_or("");
  command.check = line.Switch("--check");
  command.options.defines = line.Prefixed("-D");
  command.options.inputs = line.Operands();
  absl::Status usage = line.Finish();
  if (command.options.inputs.empty() && command.options.annotations.empty()) {
    usage.Update(absl::InvalidArgumentError("no input file (see --help)"));
  }
  if (usage.ok()) return Run(command);
  std::fprintf(stderr, "xdrc: %s\n", std::string(usage.message()).c_str());
  return 2;
}

}  // namespace
}  // namespace nfsxdr::compiler

int main(int argc, char** argv) {
  try {
    return nfsxdr::compiler::Main({argc, argv});
  } catch (const std::bad_alloc&) {
    std::fputs("xdrc: out of memory\n", stderr);
    return 1;
  }
}
