// The command and the library, against a MockServer.
#ifndef TESTS_CLIENT_CLIENT_FIXTURE_H_
#define TESTS_CLIENT_CLIENT_FIXTURE_H_

#include <unistd.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/client/mock_server.h"
#include "tests/support/example_output.h"
#include "tests/support/files.h"
#include "tests/support/shapes.h"
#include "tests/support/subprocess.h"

namespace nfsxdr::testing {

using Arguments = std::vector<std::string>;
using Op = NfsOpnum4;
using Handler = std::function<void(const NfsArgop4&, CompoundServer&)>;

inline constexpr char kProgram[] = "nfsxdr/cli/nfsxdr";
inline constexpr uint32_t kChunk = 16 << 10;
inline constexpr int kChunks = 21;

class Client : public ::testing::Test {
 protected:
  Client() : contents((kChunks - 1) * kChunk + 1001, '\0') {
    FillShape(*FindShape("mixed-4d"), 0, std::as_writable_bytes(std::span(contents)));
    Reset();
  }

  void Reset() {
    server.emplace();
    server->max_io = kChunk;
    server->files["file"] = contents;
  }

  void On(Op opcode, const Handler& handler) {
    server->script = [=, earlier = server->script](const NfsArgop4& op, CompoundServer& compound) {
      if (op.argop() != opcode) return earlier && earlier(op, compound);
      handler(op, compound);
      return true;
    };
  }

  // The next `times` requests of this kind fail.
  void FailOn(Op opcode, Nfsstat4 status, int times = 1000) {
    On(opcode, [=, this, until = times](const NfsArgop4& op, CompoundServer& compound) {
      server->seen[opcode] <= until ? compound.Fail(status) : server->Answer(op, compound);
    });
  }

  // Gives every request of this kind the same successful body.
  void AnswerWith(Op opcode, const std::string& body) {
    On(opcode, [=](const NfsArgop4&, CompoundServer& compound) {
      compound.BeginResult().PutFixedOpaque(body);
      compound.EndResult(Nfsstat4::kOk);
    });
  }

  void TamperWith(Op opcode, const std::function<void(std::string&)>& change) {
    server->tamper = [=](Op last, std::string& record) {
      if (last == opcode) change(record);
    };
  }

  ProgramResult Run(Arguments arguments) {
    arguments.insert(arguments.begin(), kProgram);
    server->Start();
    ProgramResult result = RunProgram(arguments);
    server->Stop();
    return result;
  }

  ProgramResult Get(Arguments flags = {}) {
    flags.insert(flags.begin(), {"get", "--json", server->Url("file"), dst});
    return Run(flags);
  }

  ProgramResult GetAndCompare(const Arguments& flags = {}) {
    unlink(dst.c_str());
    ProgramResult result = Get(flags);
    EXPECT_TRUE(Succeeded(result));
    EXPECT_TRUE(ReadWholeFile(dst) == server->files["file"]);
    return result;
  }

  // Leaves a new server for the next case.
  void ExpectGetToFail(const std::string& words, const Arguments& flags = {}) {
    EXPECT_TRUE(FailedWith(Get(flags), words));
    EXPECT_EQ(dir.Names(), Arguments{});
    Reset();
  }

  Arguments PutArguments() {
    EXPECT_TRUE(MakeShape(dir / "src", *FindShape("mixed-8d"), 10 * kChunk));
    return {"put", "--json", "--min-hole=4K", dir / "src", server->Url("file")};
  }

  void ExpectOldFileAlone() {
    EXPECT_EQ(server->files.size(), 1);
    EXPECT_TRUE(server->files["file"] == contents);
  }

  void ExpectPutToFail(const std::string& words) {
    EXPECT_TRUE(FailedWith(Run(PutArguments()), words));
    ExpectOldFileAlone();
    Reset();
  }

  std::string contents;
  std::optional<MockServer> server;
  TempDirectory dir;
  const std::string dst = dir / "dst";
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_CLIENT_FIXTURE_H_
