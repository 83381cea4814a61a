// sparse_copy as its user meets it: what it copies, what it prints, and how it fails.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/example_output.h"
#include "tests/support/files.h"
#include "tests/support/shapes.h"
#include "tests/support/subprocess.h"

namespace nfsxdr::testing {
namespace {

using Words = std::vector<std::string>;

constexpr char kProgram[] = "examples/sparse_copy";
constexpr uint64_t kMib = 1 << 20;

Words operator+(Words first, const Words& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

uint32_t PermissionsOf(const std::string& path) {
  struct stat info = {};
  return stat(path.c_str(), &info) == 0 ? info.st_mode & 0777 : 0;
}

// The command that runs another without root's right to ignore permissions.
Words Unprivileged() {
  return geteuid() == 0 ? Words{"setpriv", "--bounding-set=-all", "--inh-caps=-all"} : Words{};
}

class SparseCopy : public ::testing::Test {
 protected:
  void MakeSource(const char* shape, uint64_t size, Zeros zeros = Zeros::kHoles) const {
    ASSERT_TRUE(MakeShape(src, *FindShape(shape), size, zeros));
  }

  ProgramResult Copy(const Words& flags = {}, const Words& wrapper = {}) const {
    return RunProgram(wrapper + Words{kProgram, "--json"} + flags + Words{src, dst});
  }

  ProgramResult CopyAndCompare(const Words& flags = {}, const Words& wrapper = {}) const {
    unlink(dst.c_str());
    ProgramResult result = Copy(flags, wrapper);
    EXPECT_TRUE(Succeeded(result));
    EXPECT_TRUE(SameContents(src, dst));
    return result;
  }

  // A byte at a time this takes hours, so the test has all the time it needs to interfere.
  Words EndlessCopy() const {
    MakeSource("hole", kMib << 10);
    WriteFileAt(dst, 0, "old");
    return {kProgram, "--op=read", "--rsize=1", "--save=" + dir / "saved", src, dst};
  }

  // Until its read calls far outnumber those of starting up.
  static void AwaitCopying(const RunningProgram& program) {
    while (true) {
      const std::string io = *ReadWholeFile("/proc/" + std::to_string(program.pid()) + "/io");
      if (std::stoull(io.substr(io.find("syscr:") + 6)) > 1000) return;
      usleep(1000);
    }
  }

  void ExpectOldDestinationAlone() const {
    EXPECT_EQ(ReadWholeFile(dst), "old");
    EXPECT_EQ(dir.Names(), (Words{"dst", "src"}));
  }

  TempDirectory dir;
  const std::string src = dir / "src";
  const std::string dst = dir / "dst";
};

TEST_F(SparseCopy, CopiesEveryShapeWithItsHoles) {
  constexpr uint64_t kSize = 2 * kMib + (64 << 10);
  for (const Shape& shape : kShapes) {
    SCOPED_TRACE(shape.name);
    MakeSource(shape.name, kSize);
    const ProgramResult plus = CopyAndCompare();
    EXPECT_EQ(DataBytes(dst), DataBytes(src));
    const ProgramResult read = CopyAndCompare({"--op=read"});
    EXPECT_EQ(DataBytes(dst), DataBytes(src));

    EXPECT_EQ(ReportedNumber(plus, "file_bytes"), kSize);
    EXPECT_EQ(Reported(plus, "read_wire_bytes"), Reported(read, "wire_bytes"));
    EXPECT_EQ(Reported(plus, "picture"), Reported(read, "picture"));
    EXPECT_EQ(ReportedNumber(read, "hole_segments"), 0);
    if (shape.run < kSize) {
      EXPECT_EQ(ReportedNumber(plus, "data_bytes"), kSize / 2);
      EXPECT_EQ(ReportedNumber(plus, "data_segments"), kSize / shape.run / 2);
      EXPECT_EQ(ReportedNumber(plus, "hole_segments"), kSize / shape.run / 2);
      EXPECT_LT(ReportedNumber(plus, "wire_bytes"), kSize * 51 / 100);
    }
  }
}

TEST_F(SparseCopy, CopiesEmptyFilesAndOddSizes) {
  for (const uint64_t size : {0, 1, 2, 3, 5, 4095, 4097, 8193, (1 << 20) + 3}) {
    for (const char* shape : {"mixed-4d", "mixed-4h"}) {
      SCOPED_TRACE(shape + (" of " + std::to_string(size)));
      MakeSource(shape, size);
      const ProgramResult plus = CopyAndCompare();
      const ProgramResult read = CopyAndCompare({"--op=read"});
      EXPECT_EQ(Reported(plus, "read_wire_bytes"), Reported(read, "wire_bytes"));
    }
  }
}

TEST_F(SparseCopy, TakesAnyChunkSize) {
  MakeSource("mixed-4h", 13001);
  for (const std::string size : {"1", "3", "4097", "4K", "8M"}) {
    SCOPED_TRACE(size);
    const ProgramResult plus = CopyAndCompare({"--rsize=" + size});
    const ProgramResult read = CopyAndCompare({"--rsize=" + size, "--op=read"});
    EXPECT_EQ(Reported(plus, "read_wire_bytes"), Reported(read, "wire_bytes"));
    EXPECT_EQ(DataBytes(dst), DataBytes(src));
  }
}

TEST_F(SparseCopy, TurnsWrittenZerosIntoHoles) {
  MakeSource("mixed-32d", kMib, Zeros::kWritten);
  EXPECT_EQ(ReportedNumber(CopyAndCompare(), "hole_segments"), 16);
  EXPECT_EQ(DataBytes(dst), kMib / 2);
}

TEST_F(SparseCopy, CopiesAnExt4Image) {
  if (access("/sbin/mkfs.ext4", X_OK) != 0) GTEST_SKIP() << "mkfs.ext4 is not installed";
  WriteFileAt(src, 0, "");
  const ProgramResult made =
      RunProgram({"/sbin/mkfs.ext4", "-q", "-d", "/usr/include/linux", src, "48M"});
  ASSERT_EQ(made.exit_code, 0) << made.err;
  const ProgramResult result = CopyAndCompare();
  EXPECT_EQ(RunProgram({"cmp", src, dst}).exit_code, 0);
  EXPECT_GT(ReportedNumber(result, "data_bytes"), kMib);
  EXPECT_LT(ReportedNumber(result, "wire_bytes"), 24 * kMib);
}

TEST_F(SparseCopy, CrossesATebibyteInAFewCalls) {
  constexpr uint64_t kTib = kMib << 20;
  for (const uint64_t offset : {uint64_t{0}, (kMib << 12) - 2, kTib / 2 + 12345, kTib - 4}) {
    WriteFileAt(src, offset, "data");
  }
  const ProgramResult result = CopyAndCompare();
  EXPECT_EQ(ReportedNumber(result, "file_bytes"), kTib);
  EXPECT_LE(ReportedNumber(result, "calls"), 8);
  EXPECT_EQ(DataBytes(dst), DataBytes(src));
}

// The limit is on address space, which is never less than the memory in use.
TEST_F(SparseCopy, NeedsUnder32MibOfMemory) {
  const std::string status = *ReadWholeFile("/proc/self/status");
  if (std::stoull(status.substr(status.find("VmSize:") + 7)) > kMib << 10) {
    GTEST_SKIP() << "a sanitizer reserves terabytes of address space";
  }
  MakeSource("mixed-32d", 80 * kMib);
  WriteFileAt(src, kMib << 20, "end");
  CopyAndCompare({"--rsize=8M", "--save=" + dir / "saved"},
                 {"prlimit", "--as=" + std::to_string(32 * kMib)});
}

TEST_F(SparseCopy, DrawsTheFileAndCountsTheWire) {
  WriteFileAt(src, 0, std::string(8 << 10, 'x'));
  WriteFileAt(src, (512 << 10) - 1, "x");
  const ProgramResult result = RunProgram({kProgram, src, dst});
  EXPECT_EQ(
      result.out.substr(0, result.out.find("time ")),
      "[#" + std::string(62, '.') +
          "+]\n"
          "file      512.0 KiB: 12.0 KiB of data (#), 500.0 KiB of holes (.)\n"
          "wire      12.3 KiB in 1 READ_PLUS call; READ takes 512.2 KiB, 41.67 times as much\n"
          "segments  2 data, 1 hole\n");
  const ProgramResult json = Copy({"--save=" + dir / "saved"});
  EXPECT_EQ(ReportedNumber(json, "wire_bytes"), ReadWholeFile(dir / "saved.calls")->size() +
                                                    ReadWholeFile(dir / "saved.replies")->size());
  EXPECT_TRUE(Succeeded(
      RunProgram({"python3", "-c", "import json, sys; assert json.load(sys.stdin)['seconds'] > 0"},
                 json.out)));
}

TEST_F(SparseCopy, ShowsProgressOnATerminal) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0 || unlockpt(terminal) != 0) GTEST_SKIP() << "no pseudo-terminal";
  MakeSource("data", 2 * kMib);
  CopyAndCompare({}, {"sh", "-c", R"(exec "$@" 2>"$0")", ptsname(terminal)});
  std::string shown(4096, '\0');
  ASSERT_GT(read(terminal, shown.data(), shown.size()), 0);
  EXPECT_TRUE(shown.starts_with("\r[================                ]  50%  1.0 MiB of 2.0 MiB"));
  close(terminal);
}

TEST_F(SparseCopy, ReplacesAFileAndKeepsItsPermissions) {
  MakeSource("mixed-4h", 10000);
  chmod(src.c_str(), 0700);
  CopyAndCompare();
  EXPECT_EQ(PermissionsOf(dst), 0700);

  WriteFileAt(dst, 0, std::string(20000, 'x'));
  chmod(dst.c_str(), 0666);
  EXPECT_TRUE(Succeeded(Copy()));
  EXPECT_TRUE(SameContents(src, dst));
  EXPECT_EQ(PermissionsOf(dst), 0666);
  EXPECT_EQ(dir.Names(), (Words{"dst", "src"}));
}

TEST_F(SparseCopy, WritesThroughASymbolicLink) {
  MakeSource("data", 100);
  ASSERT_EQ(symlink("target", dst.c_str()), 0);
  EXPECT_TRUE(FailedWith(Copy(), "dst: is a symbolic link to nothing"));
  WriteFileAt(dir / "target", 0, "old");
  EXPECT_TRUE(Succeeded(Copy()));
  EXPECT_TRUE(SameContents(src, dir / "target"));
}

TEST_F(SparseCopy, RefusesASourceThatIsNoRegularFile) {
  EXPECT_TRUE(FailedWith(Copy(), "sparse_copy: " + src + ": No such file or directory"));
  ASSERT_EQ(mkfifo(src.c_str(), 0600), 0);
  EXPECT_TRUE(FailedWith(Copy(), "src: is not a regular file"));
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, dir.path(), dst}), "is a directory"));
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, "/proc/self/status", dst}), "more than its size"));
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, "two\nlines", dst}), "two\\x0alines"));
  EXPECT_EQ(dir.Names(), Words{"src"});
}

TEST_F(SparseCopy, HeedsPermissions) {
  MakeSource("data", 100);
  WriteFileAt(dst, 0, "old");
  chmod(src.c_str(), 0);
  if (RunProgram(Unprivileged() + Words{"sh", "-c", R"(! cat "$0")", src}).exit_code != 0) {
    GTEST_SKIP() << "cannot give up root's privileges";
  }
  EXPECT_TRUE(FailedWith(Copy({}, Unprivileged()), "src: Permission denied"));
  chmod(src.c_str(), 0600);
  chmod(dst.c_str(), 0400);
  EXPECT_TRUE(FailedWith(Copy({}, Unprivileged()), "dst: Permission denied"));
  ExpectOldDestinationAlone();
}

TEST_F(SparseCopy, RefusesToOverwriteItsSource) {
  WriteFileAt(src, 0, "precious");
  ASSERT_EQ(link(src.c_str(), (dir / "hard.calls").c_str()), 0);
  ASSERT_EQ(symlink("src", (dir / "soft.replies").c_str()), 0);
  for (const char* name : {"src", "./src", "hard.calls", "soft.replies"}) {
    EXPECT_TRUE(FailedWith(RunProgram({kProgram, src, dir / name}), "is the same file as"));
  }
  EXPECT_TRUE(FailedWith(Copy({"--save=" + dir / "hard"}), "hard.calls: is the same file as"));
  EXPECT_TRUE(FailedWith(Copy({"--save=" + dir / "soft"}), "soft.replies: is the same file as"));
  EXPECT_EQ(ReadWholeFile(src), "precious");
  EXPECT_EQ(dir.Names(), (Words{"hard.calls", "soft.replies", "src"}));
}

TEST_F(SparseCopy, RefusesADestinationThatIsNoRegularFile) {
  MakeSource("data", 100);
  ASSERT_EQ(mkfifo(dst.c_str(), 0600), 0);
  EXPECT_TRUE(FailedWith(Copy(), "dst: is not a regular file"));
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, src, dir.path()}), "is a directory"));
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, src, dir / "new/"}), "No such file or directory"));
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, src, src + "/below"}), "Not a directory"));
  EXPECT_EQ(dir.Names(), (Words{"dst", "src"}));
}

TEST_F(SparseCopy, RefusesADeviceAsDestination) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0) GTEST_SKIP() << "no pseudo-terminal";
  MakeSource("data", 100);
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, src, ptsname(terminal)}), "is not a regular file"));
  close(terminal);
}

TEST_F(SparseCopy, LeavesNothingIfTheStreamsCannotBeSaved) {
  MakeSource("data", 100000);
  WriteFileAt(dst, 0, "old");
  EXPECT_TRUE(FailedWith(Copy({"--save=" + dir / "none/saved"}), "saved.calls: No such file"));
  // The copy would fit under this limit, but the replies do not.
  EXPECT_TRUE(FailedWith(Copy({"--save=" + dir / "saved"}, {"prlimit", "--fsize=100000"}),
                         "saved.replies: File too large"));
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, "--save=" + dir / "a", src, dir / "./a.calls"}),
                         "would be written twice"));
  ExpectOldDestinationAlone();
}

TEST_F(SparseCopy, LeavesNothingIfTheCopyIsTooLarge) {
  MakeSource("data", 100000);
  WriteFileAt(dst, 0, "old");
  EXPECT_TRUE(FailedWith(Copy({}, {"prlimit", "--fsize=50000"}), "dst: File too large"));
  ExpectOldDestinationAlone();
}

TEST_F(SparseCopy, LeavesNothingOnAFullDisk) {
  MakeSource("data", kMib);
  const TempDirectory disk;
  const ProgramResult result = RunProgram({"unshare", "--map-root-user", "--mount", "sh", "-c", R"(
      mount -t tmpfs -o size=64k none "$0" && printf old >"$0/dst" && echo mounted || exit
      "$@" "$0/dst"; echo $?; ls -A "$0"; cat "$0/dst")",
                                           disk.path(), kProgram, src});
  if (!result.out.starts_with("mounted")) GTEST_SKIP() << "cannot mount a tmpfs: " << result.err;
  EXPECT_EQ(result.err, "sparse_copy: " + disk / "dst" + ": No space left on device\n");
  EXPECT_EQ(result.out, "mounted\n1\ndst\nold");
}

TEST_F(SparseCopy, LeavesNothingWhenInterruptedOrKilled) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    RunningProgram program(EndlessCopy());
    AwaitCopying(program);
    ExpectOldDestinationAlone();
    program.Signal(signal);
    const ProgramResult result = program.Wait();
    EXPECT_EQ(result.exit_code, -1);
    EXPECT_EQ(result.err, signal == SIGKILL ? "" : "sparse_copy: interrupted\n");
    ExpectOldDestinationAlone();
  }
}

TEST_F(SparseCopy, FailsIfTheSourceChangesSize) {
  for (const uint64_t size : {uint64_t{10}, kMib << 11}) {
    RunningProgram program(EndlessCopy());
    AwaitCopying(program);
    ASSERT_EQ(truncate(src.c_str(), static_cast<off_t>(size)), 0);
    EXPECT_TRUE(FailedWith(program.Wait(), "src: changed while it was being copied"));
    ExpectOldDestinationAlone();
  }
}

TEST_F(SparseCopy, ExplainsABadCommandLine) {
  MakeSource("data", 100);
  EXPECT_TRUE(FailedWith(Copy({"--op=write"}), "--op=write: expected read_plus or read"));
  for (const std::string size : {"0", "-1", "9M", "1x", "4294967297", "4194304K"}) {
    EXPECT_TRUE(FailedWith(Copy({"--rsize=" + size}), "expected a number from 1 to 8388608"));
  }
  EXPECT_TRUE(FailedWith(Copy({"--save", "--json"}), "--save needs a value"));
  EXPECT_TRUE(FailedWith(Copy({"--json=no"}), "--json takes no value"));
  EXPECT_TRUE(FailedWith(Copy({"--fast"}), "unknown flag --fast"));
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, src}), "DST is missing"));
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, src, dst, "more"}), "extra operand more"));
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, "--", "--json", dst}), "--json: No such file"));
  EXPECT_TRUE(RunProgram({kProgram, "--help"}).out.starts_with("Usage: sparse_copy"));
  EXPECT_EQ(dir.Names(), Words{"src"});
}

}  // namespace
}  // namespace nfsxdr::testing
