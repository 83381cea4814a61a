// FaultyWire: stands between clients and a server on loopback, plants one fault in what passes, and
// captures what the clients see.
#ifndef TESTS_CHECK_FAULTY_WIRE_H_
#define TESTS_CHECK_FAULTY_WIRE_H_

#include <atomic>
#include <cstdint>
#include <list>
#include <string>
#include <thread>

#include "nfsxdr/check/compound.h"
#include "tests/support/capture_writer.h"

namespace nfsxdr::testing {

enum class WireFault {
  kNone,
  kCommitVerifierIsZero,
  kVerifierNeverStays,
  kCreateKeepsDirectoryHandle,
  kOpenKeepsDirectoryHandle,
  kTakesAnyName,
  kWriteCountTooHigh,
  kWriteLessStable,
  kWritesNothing,
  kRetryRunsAgain,
  // These are no faults.
  kLosesOneReply,
  kShortWrites,
  kVerifierChangesOnce,
};

class FaultyWire {
 public:
  FaultyWire(uint16_t server_port, WireFault fault);
  ~FaultyWire() { Finish(); }

  uint16_t port() const { return port_; }
  // Ends, and returns a pcap file of the first 96 MiB.
  std::string Finish();

 private:
  struct Connection {
    int client = -1;
    int server = -1;
    TcpScript tcp;
    std::string call;  // the last
  };

  void Run();
  bool PassCall(Connection& connection);
  bool PassReply(Connection& connection);
  void SpoilCall(std::string& call) const;
  void SpoilReply(const check::Compound& compound, std::string& reply);
  void Capture(Connection& connection, int sender, const std::string& record);

  const uint16_t server_port_;
  const WireFault fault_;
  int listener_ = -1;
  uint16_t port_ = 0;
  std::list<Connection> connections_;
  CaptureWriter writer_;
  std::string capture_ = writer_.Header();
  uint32_t connection_count_ = 0;
  uint32_t commits_ = 0;
  bool has_seen_unstable_write_ = false;
  std::string lost_xid_;
  std::atomic<bool> is_ending_ = false;
  std::thread thread_;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CHECK_FAULTY_WIRE_H_
