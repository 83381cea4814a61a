// ClusterSimulation: a client's engine and a SimulatedCluster, joined by connections that may fail.
#ifndef TESTS_CLIENT_CLUSTER_SIMULATION_H_
#define TESTS_CLIENT_CLUSTER_SIMULATION_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/remote/internal/operations.h"
#include "tests/client/simulated_cluster.h"
#include "tests/client/simulation.h"

namespace nfsxdr::testing {

namespace remote = internal::remote;

class ClusterSimulation {
 public:
  // A server that kRefuses is dead. One that kSleeps runs the calls that it was sent when it wakes.
  enum class Health : uint8_t { kWell, kRefuses, kSleeps };

  ClusterSimulation(Entropy& entropy, const ClusterHabits& habits, ClusterTally& tally,
                    const ClientOptions& options = {.io_size = 4096},
                    uint64_t max_unflushed = 1 << 20);

  // Makes one move, or lets time pass. False if nothing will ever happen.
  bool Step();
  [[nodiscard]] bool RunUntil(const std::function<bool()>& done);
  // Runs until only time could change anything.
  [[nodiscard]] bool Settle();

  template <class T>
  T Finish(remote::Task<T> task) {
    std::optional<T> result;
    const RequestId id =
        engine.Start(std::move(task), [&](T given) { result.emplace(std::move(given)); });
    if (!RunUntil([&] { return result.has_value(); }))
      engine.Cancel(id, {ClientError::Kind::kTimedOut, Simulation::kStuck});
    return *std::move(result);
  }

  void Cut(size_t server);
  void Restart(size_t server);

  SimulatedCluster cluster;
  remote::Engine engine;
  std::vector<Health> health;
  // So many more callbacks vanish, and so many more records have a byte changed.
  int callbacks_to_lose = 0;
  int records_to_garble = 0;

 private:
  struct Connection {
    remote::Channel* channel = nullptr;
    std::weak_ptr<remote::DataServer> data_server{};
    size_t server = 0;
    uint64_t number = 0;
    std::string sent{};                  // of a record that is not yet whole
    std::vector<std::string> replies{};  // which may leave in any order
    std::string arriving{};
    ClientTime heard_at{};
  };
  struct Call {
    std::string message;
    size_t server;
    uint64_t connection;
  };

  size_t SomeOf(size_t size) { return entropy_.OneIn(4) ? 1 + entropy_.UpTo(size - 1) : size; }
  void MatchPool();
  void Cut(Connection& connection);
  bool Move();
  bool Send(Connection& connection);
  bool Deliver(Connection& connection);
  bool Serve();
  bool Wait();

  Entropy& entropy_;
  remote::SessionChannel metadata_{engine.session};
  std::vector<Connection> connections_;
  std::deque<Call> calls_;
  uint64_t connections_made_ = 0;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_CLUSTER_SIMULATION_H_
