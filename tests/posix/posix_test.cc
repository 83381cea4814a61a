#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

#include "gtest/gtest.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/posix/errno_status.h"
#include "nfsxdr/posix/file_source.h"
#include "nfsxdr/posix/payload_io.h"
#include "tests/nfs4/memory_source.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr size_t kMiB = 1 << 20;

class PosixFile : public ::testing::Test {
 protected:
  PosixFile() : fd_(mkstemp(path_.data())) {}
  ~PosixFile() override {
    close(fd_);
    unlink(path_.c_str());
  }

  void Write(size_t offset, const std::string& bytes) {
    ASSERT_EQ(WriteAt(fd_, offset, bytes).bytes, bytes.size());
    if (model_.size() < offset + bytes.size()) model_.resize(offset + bytes.size());
    model_.replace(offset, bytes.size(), bytes);
  }
  void Resize(size_t size) {
    ASSERT_EQ(ftruncate(fd_, static_cast<off_t>(size)), 0);
    model_.resize(size);
  }
  bool KeepsHoles() const {
    return CanTrustSeeks(fd_) && lseek(fd_, 0, SEEK_HOLE) < static_cast<off_t>(model_.size());
  }

  std::string Answer(uint64_t offset, uint32_t count, const Room& room = {.pages = 256}) {
    DirtyMessage message(room);
    FileSource source(fd_);
    const Nfsstat4 status =
        EncodeReadPlus(message.encoder, {.offset = offset, .count = count}, source);
    return status == Nfsstat4::kOk ? Describe(message.Finish(), model_) : std::string(Name(status));
  }

  std::string path_ = ::testing::TempDir() + "posix_XXXXXX";
  int fd_;
  std::string model_;
};

TEST_F(PosixFile, SendsUnflushedDataAsData) {
  Resize(kMiB);
  Write(0, "x");
  EXPECT_EQ(Answer(0, 1), "data 0+1 more");
  Write(kMiB / 2, "y");
  EXPECT_EQ(Answer(4096, kMiB), "hole 4096+520192 data 524288+4096 hole 528384+520192 eof");
}

TEST_F(PosixFile, SendsUnflushedDataInPreallocatedBlocksAsData) {
  if (fallocate(fd_, 0, 0, kMiB) != 0) GTEST_SKIP() << "this file system cannot preallocate";
  model_.resize(kMiB);
  Write(kMiB / 2, "y");
  EXPECT_EQ(Answer(0, kMiB), "hole 0+524288 data 524288+4096 hole 528384+520192 eof");
}

TEST_F(PosixFile, FindsWrittenZerosAndShortHoles) {
  Write(0, Blocks("d0d"));
  Write(16384, "tail");
  EXPECT_EQ(Answer(0, kMiB),
            "data 0+4096 hole 4096+4096 data 8192+4096 hole 12288+4096 data 16384+4 eof");
}

TEST_F(PosixFile, SeeksPastALongHoleWithoutPages) {
  Write(8 * kMiB, "x");
  Resize(16 * kMiB);
  if (!KeepsHoles()) GTEST_SKIP() << "this file system does not report holes";
  EXPECT_EQ(Answer(5, kMiB, {.pages = 0}), "hole 5+8388603 more");
  EXPECT_EQ(Answer(8 * kMiB, kMiB, {.pages = 128}), "data 8388608+4096 hole 8392704+8384512 more");
  EXPECT_EQ(Answer(15 * kMiB, kMiB, {.pages = 0}), "hole 15728640+1048576 eof");
}

TEST_F(PosixFile, ReadsHolesWhenToldNotToTrustSeeks) {
  Resize(16 * kMiB);
  FileSource source(fd_, {.trust_seeks = false});
  ASSERT_EQ(source.GetSize().bytes, 16 * kMiB);
  EXPECT_EQ(source.FindHole({0, kMiB}), std::nullopt);
}

TEST_F(PosixFile, AnswersSeek) {
  Write(2 * kMiB, Pattern(2 * kMiB));
  Resize(8 * kMiB);
  if (!KeepsHoles()) GTEST_SKIP() << "this file system does not report holes";
  const auto seek = [&](uint64_t offset, DataContent4 what) {
    return Encoded(FileSource(fd_).Seek({.offset = offset, .what = what}));
  };
  EXPECT_EQ(seek(5, DataContent4::kData), Words({0, 0, 0, 2 * kMiB}));
  EXPECT_EQ(seek(5, DataContent4::kHole), Words({0, 0, 0, 5}));
  EXPECT_EQ(seek(3 * kMiB, DataContent4::kHole), Words({0, 0, 0, 4 * kMiB}));
  EXPECT_EQ(seek(4 * kMiB, DataContent4::kData), Words({0, 1, 0, 8 * kMiB}));
  EXPECT_EQ(seek(8 * kMiB, DataContent4::kHole), Encoded(Nfsstat4::kNxio));
  EXPECT_EQ(seek(UINT64_MAX, DataContent4::kData), Encoded(Nfsstat4::kNxio));
  EXPECT_EQ(seek(0, static_cast<DataContent4>(7)), Encoded(Nfsstat4::kUnionNotsupp));
}

TEST_F(PosixFile, DoesNotTakeTheEndOfATruncatedFileForAHole) {
  Write(0, Pattern(kMiB));
  FileSource source(fd_);
  ASSERT_EQ(source.GetSize().bytes, kMiB);
  Resize(0);
  EXPECT_EQ(source.FindHole({0, kMiB}), std::nullopt);
}

TEST_F(PosixFile, ForgetsThatAFileWasBlankAsSoonAsItIsWritten) {
  for (const bool through_mapping : {false, true}) {
    Resize(0);
    Resize(kMiB);
    if (!KeepsHoles()) GTEST_SKIP() << "this file system does not report holes";
    void* mapping = mmap(nullptr, kMiB, PROT_READ | PROT_WRITE, MAP_SHARED, fd_, 0);
    ASSERT_NE(mapping, MAP_FAILED);
    FileSource source(fd_);
    for (int reply = 0; reply < 2; ++reply) {
      ASSERT_EQ(source.GetSize().bytes, kMiB);
      EXPECT_EQ(source.FindHole({0, 4096}), (FileRange{0, kMiB}));
    }
    if (through_mapping) {
      *static_cast<char*>(mapping) = 'x';
    } else {
      Write(0, "x");
    }
    ASSERT_EQ(source.GetSize().bytes, kMiB);
    EXPECT_EQ(source.FindHole({0, 4096}), std::nullopt);
    munmap(mapping, kMiB);
  }
}

TEST_F(PosixFile, EndsWhereAFileThatShrankEnds) {
  Write(0, Pattern(20000));
  FileSource source(fd_);
  DirtyMessage message;
  ReadBuilder builder(message.encoder, {.count = 20000}, source.GetSize().bytes);
  Resize(5001);
  source.Read(builder.slot());
  ASSERT_EQ(builder.Commit(), Nfsstat4::kOk);
  EXPECT_EQ(message.Finish(), Words({1, 5001}) + model_ + std::string(3, 0));
}

TEST_F(PosixFile, ReadsAndWritesMoreFragmentsThanOneCallTakes) {
  model_ = Pattern(30000);
  EXPECT_EQ(WriteAt(fd_, 0, Pieces(model_, 7, 7).bytes()).bytes, model_.size());
  EXPECT_EQ(Answer(0, kMiB, {.pages = 3000, .page_size = 10, .fragments = 4000}),
            "data 0+30000 eof");
}

TEST_F(PosixFile, ReportsWhatItCannotReadOrWrite) {
  Write(0, "x");
  const auto status_of = [](const char* path, int flags) {
    const int fd = open(path, flags);
    DirtyMessage message;
    FileSource source(fd);
    const Nfsstat4 status = EncodeReadPlus(message.encoder, {.count = 1}, source);
    close(fd);
    return status;
  };
  EXPECT_EQ(status_of("/", O_RDONLY), Nfsstat4::kIsdir);
  EXPECT_EQ(status_of("/dev/null", O_RDONLY), Nfsstat4::kWrongType);
  EXPECT_EQ(status_of(path_.c_str(), O_WRONLY), Nfsstat4::kIo);
  const std::string link = path_ + ".link";
  ASSERT_EQ(symlink(path_.c_str(), link.c_str()), 0);
  EXPECT_EQ(status_of(link.c_str(), O_PATH | O_NOFOLLOW), Nfsstat4::kSymlink);
  unlink(link.c_str());

  EXPECT_EQ(WriteAt(-1, 0, "x").error, EBADF);
  EXPECT_EQ(StatusOfErrno(WriteAt(fd_, UINT64_MAX, "x").error), Nfsstat4::kFbig);
  EXPECT_EQ(StatusOfErrno(ENODATA), Nfsstat4::kNoxattr);
  EXPECT_EQ(StatusOfErrno(E2BIG), Nfsstat4::kXattr2big);
}

}  // namespace
}  // namespace nfsxdr::testing
