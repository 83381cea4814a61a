// The xdrc command: see docs/compiler.md.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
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
  bool help = false;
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
  std::error_code ignored;  // If it matters, fopen fails too.
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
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

// Returns what is wrong with the arguments, or nothing.
std::string ParseArguments(int argc, char** argv, Command& command) {
  Options& options = command.options;
  CLI::App app("", "xdrc");
  app.set_help_flag();
  app.allow_extras()->option_defaults()->disable_flag_override();
  for (const auto& [name, value] : {std::pair("--output", &options.output),
                                    {"--root", &command.root},
                                    {"--namespace", &options.cpp_namespace},
                                    {"--annotations", &options.annotations}}) {
    app.add_option(name, *value)->expected(0, 1)->take_last();
  }
  app.add_option("-D", options.defines)->allow_extra_args(false);
  app.add_flag("--check", command.check);
  app.add_flag("-h,--help", command.help);
  // CLI11 would drop a "--" that follows an optional value.
  char** const end_of_flags = std::find(argv, argv + argc, std::string("--"));
  for (const std::string word : std::span(argv, end_of_flags)) {
    // CLI11 would take the next word for the value.
    if (word.starts_with("--") && word.find('=') == word.size() - 1) return word + " needs a value";
  }
  try {
    app.parse(static_cast<int>(end_of_flags - argv), argv);
  } catch (const CLI::ParseError& error) {
    return error.what();
  }
  for (const CLI::Option* option : app.parse_order()) {
    if (option->results().back().empty()) return option->get_name() + " needs a value";
  }
  options.inputs = app.remaining();
  for (const std::string& word : options.inputs) {
    if (word.starts_with('-')) return "unknown flag " + word;
  }
  if (end_of_flags != argv + argc)
    options.inputs.insert(options.inputs.end(), end_of_flags + 1, argv + argc);
  const bool has_input = !options.inputs.empty() || !options.annotations.empty();
  return has_input || command.help ? "" : "no input file";
}

int Main(int argc, char** argv) {
  Command command;
  if (const std::string mistake = ParseArguments(argc, argv, command); !mistake.empty()) {
    Complain("xdrc: " + mistake + " (see --help)");
    return 2;
  }
  if (command.help) std::fputs(kUsage, stdout);
  return command.help ? 0 : Run(command);
}

}  // namespace
}  // namespace nfsxdr::compiler

int main(int argc, char** argv) {
  try {
    return nfsxdr::compiler::Main(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("xdrc: out of memory\n", stderr);
    return 1;
  }
}
