// EngineSimulation: clients' engines and a SimulatedServer, joined by connections that may fail.
#ifndef TESTS_CLIENT_ENGINE_SIMULATION_H_
#define TESTS_CLIENT_ENGINE_SIMULATION_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/remote/internal/operations.h"
#include "tests/client/simulation.h"

namespace nfsxdr::testing {

namespace remote = internal::remote;

class EngineSimulation {
 public:
  struct Peer {
    struct Connection {
      uint64_t number = 0;
      std::string sent{};  // of a record that is not yet whole
      std::string replies{};
      uint64_t calls = 0;
    };

    Peer(const ClientOptions& options, uint64_t max_unflushed)
        : engine(options, max_unflushed), connections(options.connections) {}

    remote::Engine engine;
    std::vector<Connection> connections;
  };

  EngineSimulation(Entropy& entropy, const ServerHabits& habits)
      : server(entropy, habits), entropy_(entropy) {}

  Peer& AddPeer(ClientOptions options, uint64_t max_unflushed = 1 << 20);
  // Makes one move, or lets time pass. False if nothing will ever happen.
  bool Step();
  [[nodiscard]] bool RunUntil(const std::function<bool()>& done);

  template <class T>
  T Finish(Peer& peer, remote::Task<T> task) {
    std::optional<T> result;
    const RequestId id =
        peer.engine.Start(std::move(task), [&](T given) { result.emplace(std::move(given)); });
    if (!RunUntil([&] { return result.has_value(); })) {
      peer.engine.Cancel(id, {ClientError::Kind::kTimedOut, Simulation::kStuck});
    }
    return *std::move(result);
  }
  // Null if it fails.
  remote::FilePtr Open(Peer& peer);

  // Calls that were on their way may still arrive.
  void Cut(Peer& peer);
  void GiveUp(Peer& peer);
  void Restart();
  // The clients do nothing for longer than their lease.
  void Stall();

  // While it is set, calls are not served.
  bool holds_calls = false;
  size_t calls_on_their_way() const { return calls_.size(); }

  SimulatedServer server;
  ClientTime now{std::chrono::hours(1)};
  uint64_t restarts = 0;

 private:
  struct Call {
    std::string message;
    Peer::Connection* from;
    uint64_t number;  // of that connection, when it was sent
  };

  size_t SomeOf(size_t size) { return entropy_.OneIn(4) ? 1 + entropy_.UpTo(size - 1) : size; }
  bool Send(Peer& peer, uint32_t index);
  bool Deliver(Peer& peer, uint32_t index);
  bool Serve();

  Entropy& entropy_;
  std::deque<Peer> peers_;
  std::deque<Call> calls_;
  uint64_t connections_made_ = 0;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_ENGINE_SIMULATION_H_
