// file_exerciser FILE MODEL SEED ROUNDS: puts FILE through a seeded mix of writes, punches,
// truncates, seeks and reads, direct and buffered, and checks every answer against a model in
// memory. At the end it stores the model in MODEL.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "nfsxdr/testing/entropy.h"

namespace {

constexpr size_t kMaxOffset = 2 << 20;
constexpr size_t kMaxLength = 256 << 10;
constexpr size_t kBlock = 4096;

class Exerciser {
 public:
  Exerciser(const char* path, uint64_t seed)
      : entropy_(seed),
        buffered_(open(path, O_RDWR | O_CREAT | O_EXCL, 0644)),
        direct_(open(path, O_RDWR | O_DIRECT)) {
    Require(buffered_ >= 0 && direct_ >= 0, "open");
  }

  void Step() {
    ++round_;
    const bool direct = entropy_.OneIn(2);
    fd_ = direct ? direct_ : buffered_;
    const size_t unit = direct || entropy_.OneIn(2) ? kBlock : 1;
    offset_ = entropy_.UpTo(kMaxOffset / unit) * unit;
    length_ = (1 + entropy_.UpTo((entropy_.OneIn(3) ? kMaxLength : 4 * kBlock) / unit - 1)) * unit;
    switch (entropy_.UpTo(15)) {
      case 0:
        return Truncate();
      case 1:
        return Allocate();
      case 2:
      case 3:
        return Punch();
      case 4:
        return Seek();
      case 5:
        return DropCache();
      case 6:
      case 7:
      case 8:
      case 9:
      case 10:
        return Write();
      default:
        return Read();
    }
  }

  void Finish(const char* model_path) {
    DropCache();
    fd_ = buffered_;
    length_ = kMaxLength;
    for (offset_ = 0; offset_ <= model_.size(); offset_ += length_) Read();
    const int out = open(model_path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    Require(Bytes(write(out, model_.data(), model_.size())) == model_.size() && close(out) == 0,
            "storing the model");
  }

 private:
  static size_t Bytes(ssize_t count) { return static_cast<size_t>(count); }

  void Require(bool condition, const char* what) const {
    if (condition) return;
    std::fprintf(stderr,
                 "file_exerciser: round %d: %s of %zu bytes at %zu, %s, went wrong (errno: %s)\n",
                 round_, what, length_, offset_, fd_ == direct_ ? "direct" : "buffered",
                 std::strerror(errno));
    std::exit(1);
  }

  void Grow() { model_.resize(std::max(model_.size(), offset_ + length_)); }
  size_t Inside(size_t offset) const { return std::min(offset, model_.size()); }

  void Write() {
    const uint64_t pattern = entropy_.OneIn(8) ? 0 : entropy_.Bits(32) | 1;
    for (size_t i = 0; i < length_; ++i) buffer_[i] = static_cast<char>(pattern * (i + 1) >> 24);
    Require(Bytes(pwrite(fd_, buffer_, length_, offset_)) == length_, "write");
    Grow();
    std::memcpy(&model_[offset_], buffer_, length_);
  }

  void Read() {
    std::memset(buffer_, 0xff, length_);
    const size_t expected = Inside(offset_ + length_) - Inside(offset_);
    Require(Bytes(pread(fd_, buffer_, length_, offset_)) == expected, "read");
    Require(std::equal(buffer_, buffer_ + expected, model_.begin() + Inside(offset_)),
            "the data of a read");
  }

  void Truncate() {
    Require(ftruncate(fd_, offset_) == 0, "truncate");
    model_.resize(offset_);
  }

  void Allocate() {
    Require(fallocate(fd_, 0, offset_, length_) == 0, "allocate");
    Grow();
  }

  void Punch() {
    Require(fallocate(fd_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset_, length_) == 0,
            "punch");
    std::fill(model_.begin() + Inside(offset_), model_.begin() + Inside(offset_ + length_), 0);
  }

  // Only zeros may be passed over.
  void Seek() {
    const off_t data = lseek(fd_, offset_, SEEK_DATA);
    Require(data < 0 ? errno == ENXIO : Bytes(data) >= offset_ && Bytes(data) < model_.size(),
            "seek");
    Require(std::all_of(model_.begin() + Inside(offset_), model_.begin() + Inside(Bytes(data)),
                        [](char byte) { return byte == 0; }),
            "the result of a seek");
  }

  void DropCache() {
    Require(fsync(buffered_) == 0 && posix_fadvise(buffered_, 0, 0, POSIX_FADV_DONTNEED) == 0,
            "sync");
  }

  alignas(kBlock) char buffer_[kMaxLength] = {};
  nfsxdr::testing::Entropy entropy_;
  std::vector<char> model_;
  int buffered_;
  int direct_;
  int fd_ = -1;
  int round_ = 0;
  size_t offset_ = 0;
  size_t length_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::fputs("usage: file_exerciser FILE MODEL SEED ROUNDS\n", stderr);
    return 2;
  }
  Exerciser exerciser(argv[1], std::strtoull(argv[3], nullptr, 10));
  for (uint64_t left = std::strtoull(argv[4], nullptr, 10); left != 0; --left) exerciser.Step();
  exerciser.Finish(argv[2]);
  return 0;
}
