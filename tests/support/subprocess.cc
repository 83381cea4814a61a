#include "tests/support/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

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

ProgramResult RunProgram(std::vector<std::string> command, std::string_view input) {
  const TempFile in(input);
  const TempFile out;
  const TempFile err;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, in.path().c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.path().c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.path().c_str(), O_WRONLY, 0);
  std::vector<char*> argv(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, command[0].c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {-1, "", command[0] + ": " + std::strerror(error)};
  int status = 0;
  const bool exited = waitpid(pid, &status, 0) == pid && WIFEXITED(status);
  return {exited ? WEXITSTATUS(status) : -1, *ReadWholeFile(out.path()),
          *ReadWholeFile(err.path())};
}

}  // namespace nfsxdr::testing
