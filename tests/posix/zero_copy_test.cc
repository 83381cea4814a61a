// Replies whose data stays in the file, from FileSource through SendCursor to a socket.
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/nfs4/server_call.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/posix/file_source.h"
#include "nfsxdr/posix/internal/extent_gaps.h"
#include "nfsxdr/posix/send_cursor.h"
#include "tests/nfs4/memory_source.h"
#include "tests/support/files.h"

namespace nfsxdr::testing {
namespace {

// The kernel counts a read when it starts it.
template <class Work>
int64_t KibFromDiskFor(Work work) {
  rusage before = {};
  rusage after = {};
  getrusage(RUSAGE_THREAD, &before);
  work();
  getrusage(RUSAGE_THREAD, &after);
  return (after.ru_inblock - before.ru_inblock) / 2;
}

class ZeroCopy : public ::testing::Test {
 protected:
  static constexpr uint32_t kKiB = 1 << 10;
  static constexpr uint32_t kAll = 2 << 20;

  ZeroCopy() {
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends);
    socket_ = ends[0];
    peer_ = ends[1];
    const int small = 5000;
    setsockopt(socket_, SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
  }
  ~ZeroCopy() override {
    for (const int fd : {fd_, socket_, peer_}) close(fd);
  }

  // `unit` bytes for each letter: data, a hole, or written zeros.
  void Make(const std::string& letters, size_t unit) {
    close(fd_);
    fd_ = open(path_.c_str(), O_RDWR | O_CREAT | O_TRUNC, 0600);
    model_.clear();
    for (const char letter : letters) {
      const std::string part = letter == 'd' ? Pattern(unit, model_.size()) : std::string(unit, 0);
      if (letter != 'h') WriteFileAt(path_, model_.size(), part);
      model_ += part;
    }
    ASSERT_EQ(ftruncate(fd_, static_cast<off_t>(model_.size())), 0);
    fsync(fd_);  // or else what FIEMAP shows would depend on how far write-back has come
  }
  static std::string Times(size_t count, const std::string& text) {
    std::string all;
    while (count-- != 0) all += text;
    return all;
  }
  bool MapsHoles() {
    Make("hd", size_t{64} * kKiB);
    return CanTrustSeeks(fd_) && internal::ExtentGaps(fd_, {0, kAll}).Next();
  }

  void Encode(const ReadPlus4Args& request, FileOptions options = {.zero_copy = true},
              const ReadPlusPolicy& policy = {}, size_t externals = 64) {
    buf_.emplace(XdrMemory{.scratch = scratch_,
                           .fragments = fragments_,
                           .pages = {&page_, 1},
                           .externals = std::span(externals_).first(externals)});
    Encoder encoder(*buf_);
    FileSource source(fd_, options);
    ASSERT_EQ(EncodeReadPlus(encoder, request, source, policy), Nfsstat4::kOk);
    ASSERT_TRUE(encoder.Finish());
  }

  Sent SendRest(SendCursor& cursor) {
    for (Sent sent = cursor.SendTo(socket_);; sent = cursor.SendTo(socket_)) {
      char piece[3001];
      for (ssize_t size = 0; (size = read(peer_, piece, sizeof piece)) > 0;)
        received_.append(piece, static_cast<size_t>(size));
      if (sent != Sent::kBlocked) return sent;
      ++waits_;
    }
  }

  // How many payloads were lent, and what the peer got.
  std::string Deliver() {
    received_.clear();
    SendCursor cursor(buf());
    EXPECT_EQ(SendRest(cursor), Sent::kAll);
    EXPECT_EQ(cursor.left(), 0U);
    return std::to_string(buf().externals().size()) + " lent: " + Describe(received_, model_);
  }

  const XdrBuf& buf() const { return *buf_; }  // NOLINT(bugprone-unchecked-optional-access)

  TempDirectory directory_;
  std::string path_ = directory_ / "file";
  std::string model_;
  int fd_ = -1;
  int socket_;
  int peer_;
  std::string received_;
  int waits_ = 0;

  std::vector<std::byte> scratch_{size_t{32} * kKiB};
  std::vector<iovec> fragments_{2048};
  std::vector<std::byte> memory_{kAll};
  iovec page_ = {memory_.data(), memory_.size()};
  std::vector<ExternalPayload> externals_{64};
  std::optional<XdrBuf> buf_;
};

TEST_F(ZeroCopy, LendsWhatIsBetweenLongHolesAndScansOnlyWhenThatPays) {
  if (!MapsHoles()) GTEST_SKIP() << "this file system does not map holes";
  const struct {
    std::string letters;
    uint32_t unit;
    const char* on_a_fast_link;
    const char* on_a_slow_link;  // if it differs
  } cases[] = {
      {"d", 64 * kKiB + 1, "1 lent: data 0+65537 eof", nullptr},
      {"d", 5, "0 lent: data 0+5 eof", nullptr},
      {"h", 64 * kKiB, "0 lent: hole 0+65536 eof", nullptr},
      {"z", 64 * kKiB, "0 lent: hole 0+65536 eof", nullptr},
      {"hdhd", 32 * kKiB, "1 lent: data 0+131072 eof",
       "2 lent: hole 0+32768 data 32768+32768 hole 65536+32768 data 98304+32768 eof"},
      {"hhdhhd", 32 * kKiB,
       "2 lent: hole 0+65536 data 65536+32768 hole 98304+65536 data 163840+32768 eof", nullptr},
      {"dh", 64 * kKiB, "1 lent: data 0+65536 hole 65536+65536 eof", nullptr},
      {"dddhdddddd", 4 * kKiB, "1 lent: data 0+40960 eof",
       "0 lent: data 0+12288 hole 12288+4096 data 16384+24576 eof"},
      {"dzd", 64 * kKiB, "1 lent: data 0+196608 eof",
       "0 lent: data 0+65536 hole 65536+65536 data 131072+65536 eof"},
  };
  for (const auto& [letters, unit, fast, slow] : cases) {
    Make(letters, unit);
    Encode({.count = kAll});
    EXPECT_EQ(Deliver(), fast) << letters;
    Encode({.count = kAll}, {.zero_copy = true, .slow_link = true});
    EXPECT_EQ(Deliver(), slow != nullptr ? slow : fast) << letters;
    Encode({.count = kAll}, {});
    EXPECT_TRUE(buf().externals().empty()) << letters;
  }
  EXPECT_GT(waits_, 0);
}

TEST_F(ZeroCopy, DoesNotTakeAFileThatIsHalfZerosForAllZeros) {
  for (const uint32_t unit : {4 * kKiB, 8 * kKiB, 16 * kKiB}) {
    Make(Times(512 * kKiB / unit, "zd"), unit);
    for (uint32_t count = 32 * kKiB; count <= 1024 * kKiB; count *= 2) {
      Encode({.count = count});
      EXPECT_EQ(buf().externals().size(), 1U) << unit << " " << count;
    }
  }
}

TEST_F(ZeroCopy, SendsDirtyPagesOverUnwrittenExtentsAsData) {
  if (!MapsHoles()) GTEST_SKIP() << "this file system does not map holes";
  Make("hhhh", size_t{64} * kKiB);
  if (fallocate(fd_, 0, 0, off_t{192} * kKiB) != 0) GTEST_SKIP() << "cannot preallocate here";
  ASSERT_EQ(pwrite(fd_, "x", 1, off_t{128} * kKiB), 1);
  model_[size_t{128} * kKiB] = 'x';
  Encode({.count = kAll});
  const std::string reply = Deliver();
  EXPECT_TRUE(reply.starts_with("1 lent: hole 0+131072 data 131072+")) << reply;
  EXPECT_EQ(reply.find("WRONG"), std::string::npos) << reply;
}

TEST_F(ZeroCopy, ReadsAheadOverHolesOnlyForAReaderThatGoesInOrder) {
  if (!MapsHoles()) GTEST_SKIP() << "this file system does not map holes";
  constexpr uint32_t kRequest = 512 * kKiB;
  for (const bool zero_copy : {true, false}) {
    Make(Times(32, "hhhd"), kRequest / 4);
    Encode({.count = kRequest}, {.zero_copy = zero_copy});  // loads the code and the extents
    posix_fadvise(fd_, 0, 0, POSIX_FADV_DONTNEED);
    const auto kib_read_for = [&](uint32_t index) {
      return KibFromDiskFor([&] {
        Encode({.offset = index * kRequest, .count = kRequest}, {.zero_copy = zero_copy});
      });
    };
    const auto after_a_jump = kib_read_for(16);
    if (after_a_jump == 0) GTEST_SKIP() << "reads from the disk are not counted here";
    EXPECT_GE(after_a_jump, 128) << zero_copy;
    EXPECT_LT(after_a_jump, 2 * 128) << zero_copy;
    EXPECT_GE(kib_read_for(17), 5 * 128) << zero_copy;
    EXPECT_TRUE(Deliver().ends_with("hole 8912896+393216 data 9306112+131072 more")) << zero_copy;
  }
}

TEST_F(ZeroCopy, ReadsAnUncachedRequestWholeUnlessSkippingPays) {
  if (!MapsHoles()) GTEST_SKIP() << "this file system does not map holes";
  constexpr uint32_t kUnit = 128 * kKiB;
  const auto is_cached = [&](uint32_t unit) {
    void* map = mmap(nullptr, 1, PROT_READ, MAP_SHARED, fd_, off_t{unit} * kUnit);
    unsigned char bits = 0;
    EXPECT_EQ(mincore(map, 1, &bits), 0);
    munmap(map, 1);
    return (bits & 1) != 0;
  };
  const auto evict = [&](const char* letters) {
    Make(Times(8, letters), kUnit);
    posix_fadvise(fd_, 0, 0, POSIX_FADV_DONTNEED);
  };
  evict("hddd");
  if (is_cached(3) || KibFromDiskFor([&] { Encode({.offset = kUnit, .count = 1}); }) == 0)
    GTEST_SKIP() << "reads from the disk are not counted here";
  const auto answer = [&](const char* letters, FileOptions options) {
    evict(letters);
    Encode({.count = 4 * kUnit}, options);
    const std::string reply = Deliver();
    return reply + (is_cached(0) ? ", hole read" : "");
  };
  EXPECT_EQ(answer("hddd", {.zero_copy = true}), "1 lent: data 0+524288 more, hole read");
  EXPECT_EQ(answer("hddd", {}), "0 lent: hole 0+131072 data 131072+393216 more, hole read");
  EXPECT_EQ(answer("hddd", {.zero_copy = true, .slow_link = true}),
            "1 lent: hole 0+131072 data 131072+393216 more");
  EXPECT_EQ(answer("hhhd", {.zero_copy = true}), "1 lent: hole 0+393216 data 393216+131072 more");
  EXPECT_EQ(answer("hhhd", {}), "0 lent: hole 0+393216 data 393216+131072 more");
}

TEST_F(ZeroCopy, KeepsToThePolicyAndTheRoom) {
  if (!MapsHoles()) GTEST_SKIP() << "this file system does not map holes";
  Make("dhdhhd", size_t{64} * kKiB);
  const auto answer = [&](const ReadPlusPolicy& policy, size_t externals = 64) {
    Encode({.offset = 1, .count = 256 * kKiB - 1}, {.zero_copy = true}, policy, externals);
    return Deliver();
  };
  const std::string start = "2 lent: data 1+65535 hole 65536+65536 data 131072+";
  EXPECT_EQ(answer({}), start + "65536 hole 196608+131072 more");
  EXPECT_EQ(answer({.clip_holes = true}), start + "65536 hole 196608+65536 more");
  EXPECT_EQ(answer({.max_segments = 3}), start + "131072 more");
  EXPECT_EQ(answer({.min_hole = 128 * kKiB}), "1 lent: data 1+196607 hole 196608+131072 more");
  EXPECT_EQ(answer({.single_segment = true}), "1 lent: data 1+262143 more");
  EXPECT_EQ(answer({}, 1), "1 lent: data 1+262143 more");
  EXPECT_EQ(answer({}, 0), "0" + start.substr(1) + "65536 hole 196608+65536 more");
  Encode({.count = 256 * kKiB}, {.trust_seeks = false, .zero_copy = true});
  EXPECT_EQ(Deliver(), "1 lent: data 0+262144 more");
}

TEST_F(ZeroCopy, SendsManyPayloadsWithAPipeOrWithoutOne) {
  if (!MapsHoles()) GTEST_SKIP() << "this file system does not map holes";
  Make(Times(20, "dhh"), size_t{32} * kKiB);
  Encode({.count = kAll}, {});
  const std::string copied = ToString(buf().bytes());
  Encode({.count = kAll});
  EXPECT_TRUE(Deliver().starts_with("20 lent"));
  EXPECT_TRUE(received_ == copied);

  rlimit limit = {};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
  const rlimit none = {0, limit.rlim_max};
  received_.clear();
  SendCursor cursor(buf());
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
  const Sent first = cursor.SendTo(socket_);
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
  EXPECT_EQ(first, Sent::kBlocked);
  EXPECT_EQ(SendRest(cursor), Sent::kAll);
  EXPECT_TRUE(received_ == copied);
}

TEST_F(ZeroCopy, SendsMoreFragmentsThanOneCallTakes) {
  Make(Times(600, "dz"), kKiB);
  Encode({.count = kAll}, {}, {.min_hole = kKiB, .max_segments = 2000});
  ASSERT_GT(buf().fragments().size(), 1024U);
  Deliver();
  EXPECT_TRUE(received_ == ToString(buf().bytes()));
}

TEST_F(ZeroCopy, NeverCompletesAMessageWhoseFileHasShrunk) {
  for (const std::string& letters : {Times(30, "d"), Times(15, "hhd")}) {
    for (const bool midway : {false, true}) {
      Make(letters, size_t{32} * kKiB);
      Encode({.count = kAll});
      received_.clear();
      SendCursor cursor(buf());
      if (midway) {
        ASSERT_EQ(cursor.SendTo(socket_), Sent::kBlocked);
      }
      ASSERT_EQ(ftruncate(fd_, static_cast<off_t>(model_.size() - 100)), 0);
      EXPECT_EQ(SendRest(cursor), Sent::kFileShrank) << letters << midway;
      EXPECT_EQ(cursor.SendTo(socket_), Sent::kFileShrank);
      EXPECT_LT(received_.size(), buf().size());
    }
  }
}

TEST_F(ZeroCopy, ReportsAPeerThatHasGoneWithoutASignal) {
  for (const std::string& letters : {Times(4, "d"), Times(10, "hhd"), Times(10, "zd")}) {
    Make(letters, size_t{32} * kKiB);
    Encode({.count = kAll}, {.zero_copy = letters[0] != 'z'});
    int ends[2] = {-1, -1};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    const int small = 5000;
    setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
    SendCursor cursor(buf());
    ASSERT_EQ(cursor.SendTo(ends[0]), Sent::kBlocked);
    close(ends[1]);
    EXPECT_EQ(cursor.SendTo(ends[0]), Sent::kFailed);
    EXPECT_EQ(cursor.error(), EPIPE);
    close(ends[0]);
  }
}

TEST_F(ZeroCopy, LendsForReadUnlessSendfileWouldFail) {
  Make("d", size_t{64} * kKiB);
  for (const int flags : {O_RDONLY, O_WRONLY}) {
    const int fd = open(path_.c_str(), flags);
    DirtyMessage message;
    FileSource source(fd, {.zero_copy = true});
    const Nfsstat4 status = EncodeRead(message.encoder, {.offset = 3, .count = kAll}, source);
    EXPECT_EQ(status, flags == O_RDONLY ? Nfsstat4::kOk : Nfsstat4::kIo);
    if (status == Nfsstat4::kOk) {
      ASSERT_TRUE(message.encoder.Finish());
      EXPECT_EQ(message.buf.externals().size(), 1U);
      SendCursor cursor(message.buf);
      EXPECT_EQ(SendRest(cursor), Sent::kAll);
      EXPECT_TRUE(received_ == Words({1, 65533}) + model_.substr(3) + std::string(3, 0));
    }
    close(fd);
  }
}

TEST_F(ZeroCopy, AHandlerLendsOnlyForTheLastOperation) {
  struct Handler {
    Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) {
      return answer.From(args, file);
    }
    Step On(const Read4Args& args, Answer<Read4Res>& answer) { return answer.From(args, file); }
    static Sequence4Res On(const Sequence4Args&) { return Sequence4Res::Ok({}); }
    FileSource file;
  };
  Make("ddd", size_t{32} * kKiB);
  Handler handler = {FileSource(fd_, {.zero_copy = true})};
  DirtyMessage call;
  CompoundClient compound(call.encoder);
  compound.Add(Sequence4Args{});
  compound.Add(Read4Args{.count = 32 * kKiB});
  compound.Add(ReadPlus4Args{.offset = 1, .count = 32 * kKiB});
  compound.Add(ReadPlus4Args{.offset = 2, .count = 32 * kKiB});
  const std::string message = Words({7, 0, 2, kNfs4Program, 4, 1, 0, 0, 0, 0}) + call.Finish();
  DirtyMessage reply({.pages = 32});
  ASSERT_EQ(ServerCall(reply.buf).Serve(message, handler), Served::kReply);
  ASSERT_EQ(reply.buf.externals().size(), 1U);
  EXPECT_EQ(reply.buf.externals()[0].offset, 2U);
}

TEST_F(ZeroCopy, TakesAPacedSocketForASlowLink) {
  EXPECT_FALSE(IsSlowLink(socket_));
  const int tcp = socket(AF_INET, SOCK_STREAM, 0);
  EXPECT_FALSE(IsSlowLink(tcp));
  const uint32_t gigabit = 125'000'000;
  ASSERT_EQ(setsockopt(tcp, SOL_SOCKET, SO_MAX_PACING_RATE, &gigabit, sizeof gigabit), 0);
  EXPECT_TRUE(IsSlowLink(tcp));
  close(tcp);
}

}  // namespace
}  // namespace nfsxdr::testing
