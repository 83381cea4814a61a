#include "tests/support/shapes.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace nfsxdr::testing {
namespace {

uint64_t DataWord(uint64_t index) {
  const uint64_t mixed = (index + 1) * 0x9e3779b97f4a7c15;
  return (mixed ^ (mixed >> 29)) | 0x0101010101010101;
}

void FillData(uint64_t offset, std::span<std::byte> contents) {
  while (!contents.empty()) {
    const uint64_t word = DataWord(offset / 8);
    const size_t count = std::min<size_t>(8 - offset % 8, contents.size());
    if (count == 8) {
      std::memcpy(contents.data(), &word, 8);
    } else {
      std::memcpy(contents.data(), reinterpret_cast<const char*>(&word) + offset % 8, count);
    }
    offset += count;
    contents = contents.subspan(count);
  }
}

uint64_t LeftInRun(const Shape& shape, uint64_t offset) {
  const uint64_t phase = offset % shape.period();
  return (phase < shape.run ? shape.run : shape.period()) - phase;
}

bool WriteShape(int fd, const Shape& shape, uint64_t size, Zeros zeros) {
  std::vector<std::byte> buffer(1 << 20);
  for (uint64_t offset = 0; offset < size;) {
    const uint64_t run = std::min(LeftInRun(shape, offset), size - offset);
    if (zeros == Zeros::kHoles && !shape.HasDataAt(offset)) {
      offset += run;
      continue;
    }
    const auto part = std::span(buffer).first(std::min<uint64_t>(run, buffer.size()));
    FillShape(shape, offset, part);
    const ssize_t written = pwrite(fd, part.data(), part.size(), static_cast<off_t>(offset));
    if (written <= 0) return false;
    offset += written;
  }
  return ftruncate(fd, static_cast<off_t>(size)) == 0;
}

}  // namespace

std::optional<Shape> FindShape(std::string_view name) {
  for (const Shape& shape : kShapes) {
    if (shape.name == name) return shape;
  }
  for (const Shape& shape : kCoarseShapes) {
    if (shape.name == name) return shape;
  }
  return std::nullopt;
}

void FillShape(const Shape& shape, uint64_t offset, std::span<std::byte> contents) {
  while (!contents.empty()) {
    const auto run = contents.first(std::min<uint64_t>(LeftInRun(shape, offset), contents.size()));
    if (shape.HasDataAt(offset)) {
      FillData(offset, run);
    } else {
      std::memset(run.data(), 0, run.size());
    }
    offset += run.size();
    contents = contents.subspan(run.size());
  }
}

bool MakeShape(const std::string& path, const Shape& shape, uint64_t size, Zeros zeros) {
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  if (fd < 0) return false;
  const bool written = WriteShape(fd, shape, size, zeros);
  return close(fd) == 0 && written;
}

}  // namespace nfsxdr::testing
