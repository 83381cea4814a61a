// MockServer: a correct server of one directory in memory, with hooks that make it misbehave.
#ifndef TESTS_CLIENT_MOCK_SERVER_H_
#define TESTS_CLIENT_MOCK_SERVER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::testing {

// A TCP socket on a free port of 127.0.0.1. It refuses connections until it is listened on.
class LoopbackSocket {
 public:
  LoopbackSocket();
  LoopbackSocket(const LoopbackSocket&) = delete;
  LoopbackSocket& operator=(const LoopbackSocket&) = delete;
  ~LoopbackSocket();

  int fd() const { return fd_; }
  uint16_t port() const { return port_; }
  std::string Url(const std::string& path) const;

 private:
  int fd_;
  uint16_t port_ = 0;
};

// Set the public members before Start(), and read them after Stop().
class MockServer {
 public:
  ~MockServer() { Stop(); }

  // Serves `connections`, one after another, on a thread of its own. Any more are refused.
  void Start();
  void Stop();
  uint16_t port() const { return listener_.port(); }
  std::string Url(const std::string& path) const { return listener_.Url(path); }

  // Answers as the server would unscripted.
  void Answer(const NfsArgop4& op, CompoundServer& compound);

  // Sees every operation first, and returns whether it answered it.
  std::function<bool(const NfsArgop4&, CompoundServer&)> script;
  // May change the record of a reply, given its last operation. Empty is silence.
  std::function<void(NfsOpnum4, std::string&)> tamper;
  // Holds back the replies to the first reads until it has this many, then sends them in reverse.
  size_t reads_to_gather = 0;
  // Closes the connection once a reply whose last operation is this has been sent.
  NfsOpnum4 hang_up_after = NfsOpnum4::kIllegal;
  int connections = 1;
  // READDIR gives an error in place of this file's attributes.
  std::string unreadable;
  uint32_t max_minor_version = 2;
  uint32_t slots = 64;
  uint32_t max_io = 1 << 20;

  std::map<std::string, std::string> files;
  std::map<std::string, uint32_t> modes;  // 0640 for a file that has none here
  uint64_t change = 0;                    // of every file
  std::optional<uint64_t> space_used;     // likewise
  uint32_t status_flags = 0;              // of SEQUENCE
  std::map<NfsOpnum4, int> seen;
  std::vector<uint16_t> client_ports;
  uint32_t last_uid = 0;

 private:
  void Serve(int connection);
  std::string Execute(const Bytes& message, NfsOpnum4& last);
  void AnswerSequence(const Sequence4Args& args, CompoundServer& compound);
  void AnswerReadPlus(const ReadPlus4Args& args, CompoundServer& compound);
  void AnswerReaddir(const Readdir4Args& args, CompoundServer& compound);

  LoopbackSocket listener_;
  std::thread thread_;
  std::map<uint32_t, uint32_t> last_in_slot_;
  std::string current_;  // a file's name is its handle; the directory's is "/"
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_MOCK_SERVER_H_
