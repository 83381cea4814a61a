// Where text comes from, and how errors in it are reported.

#ifndef NFSXDR_COMPILER_SOURCE_H_
#define NFSXDR_COMPILER_SOURCE_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace nfsxdr::compiler {

// Limits on input. Each one, when passed, gives an error that names it.
inline constexpr size_t kMaxFileSize = 16 << 20;
inline constexpr size_t kMaxTokens = 1 << 20;  // In all files, counting those that macros yield.
// Each on its own: includes, macros, parentheses, inline bodies, and definitions that use others.
inline constexpr int kMaxNesting = 64;
inline constexpr size_t kMaxMembers = 4096;  // Members, cases or enumerators in one type.
inline constexpr size_t kMaxNameLength = 255;
inline constexpr size_t kMaxFixedSize = 16 << 20;  // The shortest encoding of one type.

// Returns the content of a file, or nothing if it cannot be read.
using FileReader = std::function<std::optional<std::string>(const std::string& path)>;

struct Location {
  std::shared_ptr<const std::string> file;
  int line = 1;
  int column = 1;  // In bytes.

  std::string ToString() const { return absl::StrCat(file ? *file : "", ":", line, ":", column); }
};

// Keeps the first error. Later ones are mostly its echoes, so every pass just winds down.
class Diagnostics {
 public:
  template <class... Parts>
  void Error(const Location& where, const Parts&... parts) {
    if (ok()) message_ = absl::StrCat(where.ToString(), ": ", parts...);
  }
  void ErrorWithoutLocation(std::string message) {
    if (ok()) message_ = std::move(message);
  }

  bool ok() const { return message_.empty(); }
  const std::string& message() const { return message_; }

 private:
  std::string message_;
};

// The path of `name` as seen from the file `neighbor`.
inline std::string PathBeside(const std::string& neighbor, const std::string& name) {
  return name.starts_with('/') ? name : neighbor.substr(0, neighbor.rfind('/') + 1) + name;
}

inline std::string BaseName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_SOURCE_H_
