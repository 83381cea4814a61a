// A server of a small directory, and a client of it, without sockets.
#ifndef TESTS_SERVER_DIRECTORY_FIXTURE_H_
#define TESTS_SERVER_DIRECTORY_FIXTURE_H_

#include <sys/stat.h>

#include <memory>
#include <string>

#include "gtest/gtest.h"
#include "nfsxdr/server/directory_file_system.h"
#include "nfsxdr/xdr/text.h"
#include "tests/server/test_client.h"
#include "tests/support/files.h"
#include "tests/support/subprocess.h"

#define EXPECT_STATUS(expected, ...) EXPECT_EQ(client().Call(__VA_ARGS__).status(), expected)

namespace nfsxdr::server {

using enum Nfsstat4;
using testing::ReadWholeFile;
using testing::WriteFileAt;

inline constexpr Putrootfh4Args kRoot;

// The export is top/export, and top/secret lies outside it.
class HandlerTest : public ::testing::Test {
 protected:
  struct Instance {
    explicit Instance(const HandlerTest& test)
        : files(test.root_path_, test.options_),
          core(files, test.server_options_),
          transport(core),
          client(transport) {}

    DirectoryFileSystem files;
    ServerCore core;
    DirectTransport transport;
    TestClient client;
  };

  void SetUp() override {
    ASSERT_EQ(mkdir(In("").c_str(), 0755), 0);
    ASSERT_EQ(mkdir(In("dir").c_str(), 0755), 0);
    WriteFileAt(In("dir/inner"), 0, "inner");
    WriteFileAt(In("file"), 0, "hello");
    WriteFileAt(top_ / "secret", 0, "secret");
    Restart();
  }

  void Restart() {
    instance_.reset();
    instance_ = std::make_unique<Instance>(*this);
  }
  std::string In(const std::string& name) const { return top_ / ("export/" + name); }
  TestClient& client() { return instance_->client; }
  Putfh4Args At(const std::string& path) { return {client().HandleOf(path)}; }
  Fattr4 Encoded(const Attributes& attributes) { return *MakeFattr4(attributes, scratch_); }

  struct stat StatOf(const std::string& name) const {
    struct stat info = {};
    EXPECT_EQ(lstat(In(name).c_str(), &info), 0) << name;
    return info;
  }

  // Those that borrow bytes last until the next call.
  Attributes Get(const Putfh4Args& file, const Bitmap& wanted) {
    Attributes attributes;
    const auto got = client().Call(file, Getattr4Args{wanted});
    Insist(got.ok() && DecodeAttributes(got->obj_attributes, attributes).ok() &&
               attributes.mask() == wanted,
           "GETATTR");
    return attributes;
  }

  std::string Read(const Putfh4Args& file) {
    const auto read = client().Call(file, Read4Args{.count = 100});
    return read.ok() ? ToString(read->data)
                     : "status " + std::to_string(static_cast<int>(read.status()));
  }

  // Such as "data 0+4096 hole 4096+8192 eof".
  std::string Segments(const std::string& path, uint32_t count) {
    const auto read = client().Call(At(path), ReadPlus4Args{.count = count});
    if (!read.ok()) return "failed";
    std::string text;
    const ReadOutcome outcome = WalkReadPlus(*read, {0, count}, [&](const Segment& segment) {
      text += (segment.is_hole ? "hole " : "data ") + std::to_string(segment.offset) + "+" +
              std::to_string(segment.length) + " ";
    });
    return text + (outcome.eof ? "eof" : "more");
  }

  testing::TempDirectory top_;
  std::string root_path_ = In("");
  DirectoryOptions options_ = {.writable = true};
  ServerOptions server_options_;
  std::unique_ptr<Instance> instance_;
  std::byte scratch_[256];
};

}  // namespace nfsxdr::server

#endif  // TESTS_SERVER_DIRECTORY_FIXTURE_H_
