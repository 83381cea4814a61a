// The xdrc command: see docs/compiler.md.

#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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
  const auto generated = Compile(
      command.options, [](const std::string& path) { return ReadFile(path, kMaxFileSize); });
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

int Main(const std::vector<std::string>& arguments) {
  Command command;
  const std::pair<std::string_view, std::string*> settings[] = {
      {"--output", &command.options.output},
      {"--root", &command.root},
      {"--namespace", &command.options.cpp_namespace},
      {"--annotations", &command.options.annotations},
  };
  const auto misuse = [](const std::string& why) {
    std::fprintf(stderr, "xdrc: %s\n%s", why.c_str(), kUsage);
    return 2;
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    const std::string name = argument.substr(0, argument.find('='));
    std::string* setting = nullptr;
    for (const auto& [flag, target] : settings) {
      if (name == flag) setting = target;
    }
    if (setting != nullptr) {
      if (name == argument && i + 1 == arguments.size()) return misuse(name + " needs a value");
      *setting = name == argument ? arguments[++i] : argument.substr(name.size() + 1);
    } else if (argument == "--help" || argument == "-h") {
      std::fputs(kUsage, stdout);
      return 0;
    } else if (argument == "--check") {
      command.check = true;
    } else if (argument.starts_with("-D")) {
      command.options.defines.push_back(argument.substr(2));
    } else if (argument.starts_with('-')) {
      return misuse("unknown option " + argument);
    } else {
      command.options.inputs.push_back(argument);
    }
  }
  if (command.options.inputs.empty() && command.options.annotations.empty()) {
    return misuse("no input file");
  }
  return Run(command);
}

}  // namespace
}  // namespace nfsxdr::compiler

int main(int argc, char** argv) { return nfsxdr::compiler::Main({argv + 1, argv + argc}); }
