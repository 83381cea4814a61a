// Building a 1 MiB READ_PLUS reply from a cached file, beside a plain pread of the same range.

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "benchmarks/codec/rows.h"
#include "benchmarks/support/comparison.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/posix/file_source.h"
#include "tests/support/shapes.h"

namespace nfsxdr::bench {
namespace {

constexpr uint32_t kRead = 1 << 20;

// Well beyond the processor's caches, as a server's page cache is.
uint64_t FileSize() { return uint64_t{Rounds() > 1 ? 128U : 2U} * kRead; }

class CachedFile {
 public:
  explicit CachedFile(const testing::Shape& shape) {
    const char* directory = std::getenv("TMPDIR");
    std::string path =
        std::string(directory != nullptr ? directory : "/var/tmp") + "/nfsxdr-bench-XXXXXX";
    close(mkstemp(path.data()));
    if (testing::MakeShape(path, shape, FileSize())) fd_ = open(path.c_str(), O_RDONLY);
    unlink(path.c_str());
    fsync(fd_);
    for (uint64_t offset = 0; offset < FileSize(); offset += kRead) ReadPlain();
  }
  CachedFile(const CachedFile&) = delete;
  CachedFile& operator=(const CachedFile&) = delete;
  ~CachedFile() { close(fd_); }

  // Each takes the next range of the file, into the same memory.
  ssize_t ReadPlain() { return pread(fd_, memory_->page, kRead, static_cast<off_t>(NextOffset())); }
  Bytes BuildReply() {
    const iovec page = {memory_->page, kRead};
    XdrBuf buf({.scratch = memory_->scratch, .fragments = memory_->fragments, .pages = {&page, 1}});
    Encoder encoder(buf);
    FileSource source(fd_);
    const bool built =
        EncodeReadPlus(encoder, {.offset = NextOffset(), .count = kRead}, source) == Nfsstat4::kOk;
    return built && encoder.Finish() ? buf.bytes() : Bytes();
  }

  bool ReplyEqualsRead() {
    std::vector<std::byte> landed(kRead, std::byte{0xff});
    const iovec destination = {landed.data(), kRead};
    offset_ = 0;
    Decoder decoder(BuildReply());
    ReadPlusRes4 result;
    if (!decoder.Get(result) || LandReadPlus(result, {0, kRead}, {&destination, 1}).bytes != kRead)
      return false;
    offset_ = 0;
    return ReadPlain() == kRead && Bytes(landed) == memory_->page;
  }

 private:
  struct alignas(4096) Memory {
    std::byte page[kRead];
    std::byte scratch[16384];
    iovec fragments[1024];
  };

  uint64_t NextOffset() { return std::exchange(offset_, (offset_ + kRead) % size_); }

  std::unique_ptr<Memory> memory_ = std::make_unique<Memory>();
  uint64_t size_ = FileSize();
  int fd_ = -1;
  uint64_t offset_ = 0;
};

void FileRow(benchmark::State& state, const testing::Shape& shape) {
  CachedFile file(shape);
  if (!Require(state, file.ReplyEqualsRead(), "the bytes differ")) return;
  const Work plain = [&] { return file.ReadPlain(); };
  const bool all_hole = shape.run > FileSize() && !shape.starts_with_data;
  Compare(state, [&] { return file.BuildReply().size(); },
          {all_hole ? Peer("pread", plain) : Floor("pread", plain, 1.25)});
}

}  // namespace

void AddFileRows() {
  for (const testing::Shape& shape : testing::kShapes) {
    AddRow(std::string("1 MiB reply from a cached file: ") + shape.name,
           [&shape](auto& state) { FileRow(state, shape); });
  }
}

}  // namespace nfsxdr::bench
