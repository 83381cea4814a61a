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

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "nfsxdr/cli/internal/command_line.h"
#include "nfsxdr/compiler/compiler.h"
#include "nfsxdr/compiler/source.h"
#include "nfsxdr/xdr/printable.h"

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

void Complain(const std::string& line) { std::fprintf(stderr, "%s\n", Printable(line).c_str()); }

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
    const int error = errno;
    Complain(path + ": cannot write: " + std::strerror(error));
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
  std::map<std::string, std::string> printable_paths;
  const auto read = [&](const std::string& path) {
    printable_paths[path] = Printable(path);
    return ReadFile(path, kMaxFileSize);
  };
  const auto generated = Compile(command.options, read, &warnings);
  for (const std::string& warning : warnings) Complain(warning);
  if (!generated.ok()) {
    // An error may have several lines, but a line break in a file's name must not start one.
    const std::string error = absl::StrReplaceAll(generated.status().message(), printable_paths);
    for (const absl::string_view line : absl::StrSplit(error, '\n')) Complain(std::string(line));
    return 1;
  }
  // Files that are up to date keep their time stamps.
  Files stale;
  for (const auto& [name, text] : *generated) {
    const std::string path = command.root.empty() ? name : command.root + "/" + name;
    if (ReadFile(path, text.size()) == text) continue;
    stale[path] = text;
    if (command.check) Complain(path + ": out of date");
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
  Complain("xdrc: " + std::string(usage.message()));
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
