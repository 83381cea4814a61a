// Simulation: a ClientSession and a SessionServer, joined by a link that may drop, delay and cut.
#ifndef TESTS_CLIENT_SIMULATION_H_
#define TESTS_CLIENT_SIMULATION_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>

#include "nfsxdr/session/client_file.h"
#include "nfsxdr/session/sparse_reader.h"
#include "nfsxdr/session/sparse_writer.h"
#include "nfsxdr/testing/entropy.h"
#include "tests/client/simulated_server.h"

namespace nfsxdr::testing {

class Simulation {
 public:
  struct Mishaps {
    uint64_t cuts = 0;
    uint64_t drops = 0;
    uint64_t late_calls = 0;  // that ran after their connection had ended
    uint64_t restarts = 0;
    uint64_t expiries = 0;
  };

  Simulation(Entropy& entropy, const ServerHabits& habits, ClientOptions options);

  // False if nothing can happen any more, or it goes on without end.
  [[nodiscard]] bool RunUntil(const std::function<bool()>& done);

  // Each of these runs to its end, and returns what went wrong or nothing.
  std::string Open();
  // Both compare with the server's file.
  std::string Read(FileRange range, const SparseReadOptions& options = {});
  std::string Walk(FileRange range, const SparseReadOptions& options = {});
  std::string Write(uint64_t offset, const Bytes& data, const SparseWriteOptions& options = {});
  std::string Copy(const std::string& source, const SparseWriteOptions& options = {});

  void Cut();
  void Restart();
  // The client does nothing for longer than its lease.
  void Stall();

  // How many more mishaps may come by chance.
  int mishaps_left = 0;
  Mishaps mishaps;
  ClientTime now{std::chrono::hours(1)};
  // If set, `client_allocations` sums what it counts while the session runs.
  size_t (*count_allocations)() = nullptr;
  size_t client_allocations = 0;

  SimulatedServer server;
  ClientSession session;
  ClientFile file{session};
  SparseReader reader{session};
  SparseWriter writer{session};

 private:
  struct Call {
    std::string message;
    uint64_t connection;
  };

  template <class Work>
  auto AsClient(Work work);
  std::string FinishWrite();
  size_t SomeOf(size_t size);
  bool Send();
  bool Serve();
  bool Deliver();
  void MaybeMishap();

  Entropy& entropy_;
  uint64_t connection_ = 1;
  std::string sent_;  // of a record that is not yet whole
  std::deque<Call> calls_;
  std::string replies_;
  bool drops_replies_ = false;
};

// What the runs of CheckSimulation() have been through.
struct SimulationTally {
  Simulation::Mishaps mishaps;
  uint64_t rewrites = 0;
  uint64_t uncertain_calls = 0;
};

// Makes up a server, a client and their work, with mishaps. Returns a complaint, or nothing.
std::string CheckSimulation(Entropy& entropy, SimulationTally& tally);

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_SIMULATION_H_
