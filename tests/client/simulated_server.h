// SimulatedServer: one file, on a disk that loses what was not committed, behind SessionServer.
#ifndef TESTS_CLIENT_SIMULATED_SERVER_H_
#define TESTS_CLIENT_SIMULATED_SERVER_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "nfsxdr/testing/entropy.h"
#include "nfsxdr/xdr/bytes.h"

namespace nfsxdr::testing {

struct ServerHabits {
  // With kEmpty, SEEK too answers as NFS-Ganesha 4.3 does.
  enum class ReadPlus : uint8_t { kWithHoles, kOnlyData, kEmpty, kNotSupported };

  ReadPlus read_plus = ReadPlus::kWithHoles;
  bool seek = true;
  bool deallocate = true;
  uint32_t max_operations = 64;
  uint32_t max_slots = 64;
  // Whether it has a grace period after a restart, and grants reclaims in it.
  bool reclaims = false;
  // Whether it answers DELAY, and reads and writes less than was asked, now and then.
  bool moody = false;
  std::chrono::seconds grace{5};
  // Whether SEEK and space_used miss what is not committed, as they do for Linux on FUSE.
  bool seeks_on_disk = false;
  // Whether every SEEK gets NXIO, as from old versions of NFS-Ganesha.
  bool seek_finds_nothing = false;
  bool commit = true;
};

class SimulatedServer {
 public:
  using Time = std::chrono::steady_clock::time_point;
  static constexpr size_t kBlock = 4096;
  static constexpr std::chrono::seconds kLease{90};

  SimulatedServer(Entropy& entropy, const ServerHabits& habits);
  ~SimulatedServer();

  // Gives the reply's record. It is empty if there is none.
  std::string Serve(const Bytes& message, Time now, uint64_t connection);
  void Restart(Time now);
  void ExpireLeases(Time now);

  // The file "dir/file" as readers see it, and as a restart leaves it. A block of zeros is a hole.
  std::string cached;
  std::string durable;
  // How often REMOVE ran for each name.
  std::map<std::string, int> removals;
  // How often each byte was in a WRITE, since the caller last cleared this.
  std::vector<uint8_t> times_written;
  uint64_t short_writes = 0;
  // How many operations have changed a file, and how often a file has been looked up.
  uint64_t changes = 0;
  uint64_t uses = 0;
  // If set, the next read or write finds that its open has been dropped.
  bool drop_an_open = false;
  uint64_t opens_dropped = 0;

 private:
  class Run;

  Entropy& entropy_;
  ServerHabits habits_;
  uint64_t restarts_ = 0;
  std::unique_ptr<Run> run_;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_SIMULATED_SERVER_H_
