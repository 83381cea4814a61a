#include "tests/support/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace nfsxdr::testing {

TempFile::TempFile(std::string_view contents) {
  const char* directory = std::getenv("TEST_TMPDIR");
  path_ = std::string(directory != nullptr ? directory : "/tmp") + "/nfsxdr-XXXXXX";
  const int fd = mkstemp(path_.data());
  if (fd < 0 || write(fd, contents.data(), contents.size()) != std::ssize(contents)) {
    std::perror(path_.c_str());
    std::abort();
  }
  close(fd);
}

TempFile::~TempFile() { unlink(path_.c_str()); }

std::optional<std::string> ReadWholeFile(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return std::nullopt;
  std::string contents;
  char chunk[1 << 16];
  for (ssize_t n = 0; (n = read(fd, chunk, sizeof chunk)) > 0;) contents.append(chunk, n);
  close(fd);
  return contents;
}

RunningProgram::RunningProgram(std::vector<std::string> command, std::string_view input)
    : in_(input) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, in_.path().c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out_.path().c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err_.path().c_str(), O_WRONLY, 0);
  std::vector<char*> argv(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  const int error = posix_spawnp(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return;
  pid_ = 0;
  start_error_ = command[0] + ": " + std::strerror(error);
}

RunningProgram::~RunningProgram() {
  Signal(SIGKILL);
  Wait();
}

void RunningProgram::Signal(int number) const {
  if (pid_ != 0) kill(pid_, number);
}

std::optional<std::string> RunningProgram::FirstLine() const {
  for (siginfo_t end = {}; pid_ != 0 && end.si_pid == 0; usleep(1000)) {
    if (waitid(P_PID, pid_, &end, WEXITED | WNOHANG | WNOWAIT) != 0) break;
    const std::string out = *ReadWholeFile(out_.path());
    if (const size_t length = out.find('\n'); length != std::string::npos)
      return out.substr(0, length);
  }
  return std::nullopt;
}

ProgramResult RunningProgram::Wait() {
  if (pid_ == 0) return {-1, "", start_error_};
  int status = 0;
  const bool exited = waitpid(std::exchange(pid_, 0), &status, 0) > 0 && WIFEXITED(status);
  return {exited ? WEXITSTATUS(status) : -1, *ReadWholeFile(out_.path()),
          *ReadWholeFile(err_.path())};
}

ProgramResult RunProgram(std::vector<std::string> command, std::string_view input) {
  return RunningProgram(std::move(command), input).Wait();
}

}  // namespace nfsxdr::testing
