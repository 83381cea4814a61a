// Runs a program to its end, and the files that this takes.

#ifndef NFSXDR_TESTS_SUPPORT_SUBPROCESS_H_
#define NFSXDR_TESTS_SUPPORT_SUBPROCESS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nfsxdr::testing {

// A file in the test's temporary directory, removed with this object.
class TempFile {
 public:
  explicit TempFile(std::string_view contents = {});
  TempFile(const TempFile&) = delete;
  TempFile& operator=(const TempFile&) = delete;
  ~TempFile();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// Nothing if the file cannot be opened.
std::optional<std::string> ReadWholeFile(const std::string& path);

struct ProgramResult {
  int exit_code = -1;  // -1 if the program did not start, or died of a signal.
  std::string out;
  std::string err;
};

// Looks for `command[0]` on the PATH. No shell is involved.
ProgramResult RunProgram(std::vector<std::string> command, std::string_view input = {});

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTS_SUPPORT_SUBPROCESS_H_
