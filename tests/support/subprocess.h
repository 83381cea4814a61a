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

// A program that runs beside the test. It is killed with this object, unless it was waited for.
class RunningProgram {
 public:
  // Looks for `command[0]` on the PATH. No shell is involved.
  explicit RunningProgram(std::vector<std::string> command, std::string_view input = {});
  ~RunningProgram();

  int pid() const { return pid_; }
  void Signal(int number) const;
  // Waits for a whole line of standard output, and returns it; nothing if the program ends first.
  std::optional<std::string> FirstLine() const;
  ProgramResult Wait();

 private:
  TempFile in_;
  TempFile out_;
  TempFile err_;
  int pid_ = 0;
  std::string start_error_;
};

ProgramResult RunProgram(std::vector<std::string> command, std::string_view input = {});

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTS_SUPPORT_SUBPROCESS_H_
