// A hole is sent only on proof, on a file system whose seeks and attributes prove nothing.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "nfsxdr/c/nfsxdr.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/posix/file_source.h"
#include "tests/nfs4/memory_source.h"
#include "tests/posix/fuse_mount.h"
#include "tests/support/subprocess.h"

namespace nfsxdr::testing {
namespace {

enum class Writing : uint8_t { kMapping, kWriteBackCache };

// A sparse file of 4 MiB.
class OnFuse : public ::testing::TestWithParam<Writing> {
 protected:
  static constexpr size_t kMiB = 1 << 20;

  void SetUp() override {
    if (!mount_.failure().empty()) GTEST_SKIP() << mount_.failure();
    // Programs inherit it, because closing it would write the dirty pages back.
    fd_ = open(mount_.file().c_str(), O_RDWR);
    ASSERT_EQ(ftruncate(fd_, 4 * kMiB), 0);
    mapping_ = mmap(nullptr, model_.size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd_, 0);
    ASSERT_NE(mapping_, MAP_FAILED);
  }
  ~OnFuse() override {
    if (mapping_ != MAP_FAILED) munmap(mapping_, model_.size());
    close(fd_);
  }

  // Leaves a block at 1 MiB in the kernel's cache, where the file system's seeks do not see it.
  void DirtyABlock() {
    const std::string block = Pattern(4096);
    model_.replace(kMiB, block.size(), block);
    if (GetParam() == Writing::kMapping) {
      std::memcpy(static_cast<char*>(mapping_) + kMiB, block.data(), block.size());
    } else {
      ASSERT_EQ(pwrite(fd_, block.data(), block.size(), kMiB), 4096);
    }
  }

  std::string Answer(FileSource& source) {
    DirtyMessage message({.pages = 256});
    const Nfsstat4 status =
        EncodeReadPlus(message.encoder, {.offset = kMiB, .count = kMiB}, source);
    return status == Nfsstat4::kOk ? Describe(message.Finish(), model_) : std::string(Name(status));
  }

  FuseMount mount_{GetParam() == Writing::kWriteBackCache};
  std::string model_ = std::string(4 * kMiB, 0);
  int fd_ = -1;
  void* mapping_ = MAP_FAILED;
};

TEST_P(OnFuse, ReadPlusSendsDirtyPagesAsData) {
  DirtyABlock();
  FileSource source(fd_);
  EXPECT_EQ(Answer(source), "data 1048576+4096 hole 1052672+1044480 more");
}

TEST_P(OnFuse, AKeptSourceForgetsThatTheFileWasBlank) {
  FileSource source(fd_);
  EXPECT_EQ(Answer(source), "hole 1048576+1048576 more");
  DirtyABlock();
  fsync(fd_);
  EXPECT_EQ(Answer(source), "data 1048576+4096 hole 1052672+1044480 more");
}

TEST_P(OnFuse, SparseCopyCopiesDirtyPages) {
  const TempDirectory target;
  DirtyABlock();
  EXPECT_EQ(RunProgram({"examples/sparse_copy", mount_.file(), target / "copy"}).err, "");
  EXPECT_TRUE(ReadWholeFile(target / "copy") == model_);
}

TEST_P(OnFuse, PutCopiesDirtyPages) {
  const TempDirectory target;
  RunningProgram server(
      {"nfsxdr/cli/nfsxdr", "serve", "--port=0", "--writable", "--root=" + target.path()});
  const std::string line = server.FirstLine().value_or("");
  const std::string port = std::to_string(std::stoi(line.substr(line.rfind(':') + 1)));
  DirtyABlock();
  EXPECT_EQ(
      RunProgram({"nfsxdr/cli/nfsxdr", "put", mount_.file(), "nfs://127.0.0.1:" + port + "/copy"})
          .err,
      "");
  EXPECT_TRUE(ReadWholeFile(target / "copy") == model_);
}

TEST_P(OnFuse, SeekCallsAllOfTheFileData) {
  DirtyABlock();
  EXPECT_FALSE(CanTrustSeeks(fd_));
  FileSource source(fd_);
  EXPECT_EQ(Encoded(source.Seek({.offset = 7, .what = DataContent4::kData})), Words({0, 0, 0, 7}));
  EXPECT_EQ(Encoded(source.Seek({.offset = 7, .what = DataContent4::kHole})),
            Words({0, 1, 0, 4 * kMiB}));
}

TEST_P(OnFuse, ASourceThatIsToldToTrustSeeksAsksAgainForEachReply) {
  FileSource source(fd_, {.trust_seeks = true});
  EXPECT_EQ(Answer(source), "hole 1048576+3145728 more");
  DirtyABlock();
  fsync(fd_);
  EXPECT_EQ(Answer(source), "data 1048576+4096 hole 1052672+3141632 more");
}

TEST_P(OnFuse, CallersInCAndOnTheCommandLineCanOverrule) {
  // With no pages, a hole can be sent only on the word of a seek.
  const auto status_with = [&](uint32_t flags) {
    std::byte scratch[64];
    iovec fragments[4];
    nfsxdr_memory memory = {};
    memory.scratch = scratch;
    memory.scratch_size = sizeof scratch;
    memory.fragments = fragments;
    memory.fragment_capacity = std::size(fragments);
    nfsxdr_buffer buffer;
    nfsxdr_buffer_init(&buffer, &memory);
    nfsxdr_policy policy = {};
    policy.flags = flags;
    return static_cast<Nfsstat4>(nfsxdr_read_plus_from_fd(&buffer, 0, kMiB, fd_, &policy));
  };
  EXPECT_EQ(status_with(0), Nfsstat4::kRepTooBig);
  EXPECT_EQ(status_with(NFSXDR_POLICY_TRUST_SEEKS), Nfsstat4::kOk);
  EXPECT_EQ(status_with(NFSXDR_POLICY_TRUST_SEEKS | NFSXDR_POLICY_DISTRUST_SEEKS),
            Nfsstat4::kRepTooBig);

  const TempDirectory target;
  const auto report_with = [&](const char* flag) {
    return RunProgram({"examples/sparse_copy", flag, mount_.file(), target / "copy"}).out;
  };
  EXPECT_NE(report_with("--seeks=auto").find(" in 4 READ_PLUS"), std::string::npos);
  EXPECT_NE(report_with("--seeks=trust").find(" in 1 READ_PLUS"), std::string::npos);
}

TEST_P(OnFuse, AnOverlayIsTrustedOnlyAsFarAsTheLayerThatHoldsTheFile) {
  const TempDirectory local;
  const TempDirectory merged;
  WriteFileAt(local / "local", 0, "x");
  const std::string layers = "lowerdir=" + local.path() + ":" + mount_.directory();
  if (mount("test", merged.path().c_str(), "overlay", 0, layers.c_str()) != 0)
    GTEST_SKIP() << "an overlay cannot be mounted here";
  const auto trusted = [](const std::string& path) {
    const int fd = open(path.c_str(), O_RDONLY);
    EXPECT_GE(fd, 0) << path;
    const bool answer = CanTrustSeeks(fd);
    close(fd);
    return answer;
  };
  EXPECT_FALSE(trusted(merged / "file"));
  // tmpfs has no FIEMAP, by which an overlay's layers are known.
  if (RunProgram({"stat", "-fc%T", local.path()}).out == "ext2/ext3\n") {
    EXPECT_TRUE(trusted(merged / "local"));
  }
  umount2(merged.path().c_str(), MNT_DETACH);
}

INSTANTIATE_TEST_SUITE_P(Dirtied, OnFuse,
                         ::testing::Values(Writing::kMapping, Writing::kWriteBackCache),
                         [](const auto& writing) {
                           return writing.param == Writing::kMapping ? "ThroughAMapping"
                                                                     : "ByWrite";
                         });

}  // namespace
}  // namespace nfsxdr::testing
