#include "tests/support/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace nfsxdr::testing {
namespace {

void AbortUnless(bool condition, const std::string& path) {
  if (condition) return;
  std::perror(path.c_str());
  std::abort();
}

template <class Visit>
void ForEachExtent(int fd, Visit visit) {
  for (off_t begin = 0, end = 0; (begin = lseek(fd, end, SEEK_DATA)) >= 0;) {
    end = lseek(fd, begin, SEEK_HOLE);
    visit(begin, end);
  }
}

std::string ReadAt(int fd, off_t offset, off_t length) {
  std::string data(length, '\0');
  data.resize(std::max<ssize_t>(pread(fd, data.data(), data.size(), offset), 0));
  return data;
}

}  // namespace

TempDirectory::TempDirectory() {
  const char* parent = std::getenv("TEST_TMPDIR");
  path_ = std::string(parent != nullptr ? parent : "/tmp") + "/nfsxdr-XXXXXX";
  AbortUnless(mkdtemp(path_.data()) != nullptr, path_);
}

TempDirectory::~TempDirectory() {
  const auto remove = [](const char* path, const struct stat*, int, FTW*) {
    return std::remove(path);
  };
  nftw(path_.c_str(), remove, /*nopenfd=*/16, FTW_DEPTH | FTW_PHYS);
}

std::vector<std::string> TempDirectory::Names() const {
  DIR* directory = opendir(path_.c_str());
  AbortUnless(directory != nullptr, path_);
  std::vector<std::string> names;
  while (const dirent* entry = readdir(directory)) {
    const std::string name = entry->d_name;
    if (name != "." && name != "..") names.push_back(name);
  }
  closedir(directory);
  std::sort(names.begin(), names.end());
  return names;
}

void WriteFileAt(const std::string& path, uint64_t offset, std::string_view data) {
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
  AbortUnless(pwrite(fd, data.data(), data.size(), static_cast<off_t>(offset)) == std::ssize(data),
              path);
  close(fd);
}

bool SameContents(const std::string& path, const std::string& other_path) {
  constexpr off_t kChunk = 1 << 20;
  const int a = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int b = open(other_path.c_str(), O_RDONLY | O_CLOEXEC);
  bool same = a >= 0 && b >= 0 && lseek(a, 0, SEEK_END) == lseek(b, 0, SEEK_END);
  for (const int fd : {a, b}) {
    ForEachExtent(fd, [&](off_t begin, off_t end) {
      for (off_t at = begin; same && at < end; at += kChunk) {
        const off_t length = std::min(kChunk, end - at);
        same = ReadAt(a, at, length) == ReadAt(b, at, length);
      }
    });
  }
  close(a);
  close(b);
  return same;
}

uint64_t DataBytes(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  AbortUnless(fd >= 0, path);
  uint64_t bytes = 0;
  ForEachExtent(fd, [&](off_t begin, off_t end) { bytes += end - begin; });
  close(fd);
  return bytes;
}

}  // namespace nfsxdr::testing
