// Simulation: ClientSessions and a SessionServer, joined by links that may drop, hold and cut.
#ifndef TESTS_CLIENT_SIMULATION_H_
#define TESTS_CLIENT_SIMULATION_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "nfsxdr/nfs4/zero_scan.h"
#include "nfsxdr/session/client_file.h"
#include "nfsxdr/session/sparse_reader.h"
#include "nfsxdr/session/sparse_writer.h"
#include "nfsxdr/testing/entropy.h"
#include "tests/client/simulated_server.h"

namespace nfsxdr::testing {

class StringSource final : public ReadSource {
 public:
  explicit StringSource(const Bytes& contents) : contents_(contents) {}

  Size GetSize() override { return {.bytes = contents_.size()}; }
  // It knows only of the longer holes.
  std::optional<FileRange> FindHole(FileRange within) override {
    const auto hole =
        FindZeros(contents_.Slice(within.offset), within.offset, 3 * SimulatedServer::kBlock);
    return hole && hole->offset < within.end() ? hole : std::nullopt;
  }
  void Read(DataSlot& slot) override {
    const iovec to = slot.fragments().front();
    slot.Done(
        contents_.Slice(slot.offset()).CopyTo({static_cast<std::byte*>(to.iov_base), to.iov_len}));
  }

 private:
  Bytes contents_;
};

// A client, and its link.
struct SimulatedClient {
  SimulatedClient(const ClientOptions& options, uint64_t connection)
      : session(options), connection(connection) {}

  ClientSession session;
  ClientFile file{session};
  SparseReader reader{session};
  SparseWriter writer{session};

  // Raise it when all of the client's calls have ended. None may then run after a later one.
  uint64_t era = 0;
  uint64_t era_of_giving_up = 0;
  uint64_t newest_era_served = 0;

  uint64_t connection;
  std::string sent;  // of a record that is not yet whole
  std::string replies;
  bool drops_replies = false;
  bool is_stalled = false;  // a reply may never come
};

// What simulations have been through.
struct SimulationTally {
  uint64_t cuts = 0;
  uint64_t drops = 0;
  uint64_t orphan_calls = 0;           // that arrived after their connection had ended
  uint64_t calls_after_giving_up = 0;  // or after their sender had reported a failure
  uint64_t restarts = 0;
  uint64_t expiries = 0;
  uint64_t opens_dropped = 0;
  uint64_t rewrites = 0;
  uint64_t uncertain_calls = 0;
  uint64_t cancelled_requests = 0;
  uint64_t refusals_for_lost_locks = 0;
};

class Simulation {
 public:
  static constexpr char kStuck[] = "it never ends";

  // With one client.
  Simulation(Entropy& entropy, const ServerHabits& habits, const ClientOptions& options);
  ~Simulation();
  SimulatedClient& AddClient(ClientOptions options);

  // False if nothing can happen any more, or it goes on without end.
  [[nodiscard]] bool RunUntil(const std::function<bool()>& done);

  // Each of these runs on the first client to its end, and returns what went wrong or nothing.
  std::string Open();
  // Both compare with the server's file.
  std::string Read(FileRange range, const SparseReadOptions& options = {});
  std::string Walk(FileRange range, const SparseReadOptions& options = {});
  std::string Write(uint64_t offset, const Bytes& data, const SparseWriteOptions& options = {});
  std::string Copy(const std::string& source, const SparseWriteOptions& options = {});

  void Cut(SimulatedClient& client);
  void DeliverHeldCalls();
  void Restart();
  // The clients do nothing for longer than their lease.
  void Stall();
  // Returns `fault`, or what else has gone wrong.
  std::string Finish(std::string fault, SimulationTally& tally);

  // How many more mishaps may come by chance.
  int mishaps_left = 0;
  SimulationTally mishaps;
  // The link keeps the next call for long. If it `delivers_held_calls`, that ends by chance.
  bool hold_next_call = false;
  bool delivers_held_calls = true;
  // Whether a client that gets no reply fails its calls, or else connects again.
  bool clients_give_up = false;
  std::function<void()> after_call;
  ClientTime now{std::chrono::hours(1)};
  // If set, `client_allocations` sums what it counts while the session runs.
  size_t (*count_allocations)() = nullptr;
  size_t client_allocations = 0;

  SimulatedServer server;
  std::deque<SimulatedClient> clients;
  uint64_t connections_made = 0;
  // The first client's.
  ClientSession& session;
  ClientFile& file = clients.front().file;
  SparseReader& reader = clients.front().reader;
  SparseWriter& writer = clients.front().writer;

 private:
  struct Call {
    std::string message;
    SimulatedClient* from;
    uint64_t connection;
    uint64_t era;
  };

  template <class Work>
  auto AsClient(Work work);
  std::string FinishWrite();
  size_t SomeOf(size_t size);
  bool Send(SimulatedClient& client);
  bool Serve(SimulatedClient& client);
  bool Deliver(SimulatedClient& client);
  void Run(const Call& call);
  void GiveUp(SimulatedClient& client);
  void MaybeMishap();
  bool Move();
  bool Wait();

  Entropy& entropy_;
  std::deque<Call> calls_;
  std::deque<Call> held_;
  bool ran_late_ = false;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_SIMULATION_H_
