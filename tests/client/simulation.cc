#include "tests/client/simulation.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::testing {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

}  // namespace

Simulation::Simulation(Entropy& entropy, const ServerHabits& habits, const ClientOptions& options)
    : server(entropy, habits), session(AddClient(options).session), entropy_(entropy) {}

// Busy files and writers tell their session as they end.
Simulation::~Simulation() {
  for (SimulatedClient& client : clients) client.session.Abort({ClientError::Kind::kCancelled});
}

SimulatedClient& Simulation::AddClient(ClientOptions options) {
  options.owner = "simulated client " + std::to_string(clients.size());
  options.incarnation = 1;
  return clients.emplace_back(options, ++connections_made);
}

template <class Work>
auto Simulation::AsClient(Work work) {
  const size_t before = count_allocations != nullptr ? count_allocations() : 0;
  const auto result = work();
  if (count_allocations != nullptr) client_allocations += count_allocations() - before;
  return result;
}

size_t Simulation::SomeOf(size_t size) {
  if (!entropy_.OneIn(3)) return size;
  return 1 + entropy_.UpTo((entropy_.OneIn(2) ? std::min<size_t>(size, 128) : size) - 1);
}

bool Simulation::Send(SimulatedClient& client) {
  const Bytes output = AsClient([&] { return client.session.Output(now); });
  if (output.empty()) return false;
  const size_t count = SomeOf(output.size());
  client.sent += ToString(output.Slice(0, count));
  client.session.Sent(count);
  if (count == output.size()) {
    Call call = {client.sent.substr(kRecordMarkSize), &client, client.connection, client.era};
    client.sent.clear();
    client.is_stalled = client.is_stalled || hold_next_call;
    (std::exchange(hold_next_call, false) ? held_ : calls_).push_back(std::move(call));
  }
  return true;
}

// Calls run in any order, also after their connection has ended.
bool Simulation::Serve(SimulatedClient& /*client*/) {
  if (calls_.empty()) return false;
  const auto chosen =
      calls_.begin() + static_cast<int>(entropy_.OneIn(4) ? entropy_.UpTo(calls_.size() - 1) : 0);
  const Call call = std::move(*chosen);
  calls_.erase(chosen);
  Run(call);
  return true;
}

void Simulation::Run(const Call& call) {
  SimulatedClient& client = *call.from;
  const uint64_t changes = server.changes;
  const uint64_t uses = server.uses;
  const std::string reply = server.Serve(call.message, now, call.connection);
  if (server.changes != changes && call.era < client.newest_era_served) ran_late_ = true;
  if (server.uses != uses) client.newest_era_served = std::max(client.newest_era_served, call.era);
  if (call.era < client.era_of_giving_up) ++mishaps.calls_after_giving_up;
  if (call.connection != client.connection) {
    ++mishaps.orphan_calls;
  } else if (!client.drops_replies) {
    client.replies += reply;
  }
  if (after_call) after_call();
}

void Simulation::DeliverHeldCalls() {
  for (const Call& call : std::exchange(held_, {})) Run(call);
}

bool Simulation::Deliver(SimulatedClient& client) {
  if (client.replies.empty()) return false;
  const Bytes piece = Bytes(client.replies).Slice(0, SomeOf(client.replies.size()));
  const size_t count = AsClient([&] {
    size_t filled = 0;
    for (const iovec& buffer : client.session.InputBuffers()) {
      filled +=
          piece.Slice(filled).CopyTo({static_cast<std::byte*>(buffer.iov_base), buffer.iov_len});
    }
    client.session.Received(filled, now);
    return filled;
  });
  client.replies.erase(0, count);
  return true;
}

void Simulation::Cut(SimulatedClient& client) {
  ++mishaps.cuts;
  client.connection = ++connections_made;
  client.sent.clear();
  client.replies.clear();
  client.drops_replies = client.is_stalled = false;
  std::erase_if(calls_,
                [&](const Call& call) { return call.from == &client && entropy_.OneIn(2); });
  client.session.Disconnected();
}

void Simulation::GiveUp(SimulatedClient& client) {
  client.era_of_giving_up = ++client.era;
  client.session.Abort({ClientError::Kind::kConnection, "timed out"});
  Cut(client);
}

void Simulation::Restart() {
  ++mishaps.restarts;
  calls_.clear();
  server.Restart(now);
  for (SimulatedClient& client : clients) Cut(client);
}

void Simulation::Stall() {
  ++mishaps.expiries;
  now += 2 * SimulatedServer::kLease;
  server.ExpireLeases(now);
}

void Simulation::MaybeMishap() {
  if (mishaps_left == 0 || !entropy_.OneIn(40)) return;
  --mishaps_left;
  SimulatedClient& client = clients[entropy_.UpTo(clients.size() - 1)];
  switch (entropy_.UpTo(11)) {
    case 0:
    case 1:
      return Restart();
    case 2:
      return Stall();
    case 3:
      ++mishaps.drops;
      client.drops_replies = client.is_stalled = true;
      return;
    case 4:
      now += milliseconds(entropy_.UpTo(10'000));
      return;
    case 5:
      server.drop_an_open = true;
      return;
    case 6:
    case 7:
    case 8:
      hold_next_call = true;
      return;
    default:
      return Cut(client);
  }
}

bool Simulation::Move() {
  constexpr bool (Simulation::* kMoves[])(SimulatedClient&) = {
      &Simulation::Send, &Simulation::Serve, &Simulation::Deliver};
  const size_t choices = 3 * clients.size();
  for (size_t first = entropy_.UpTo(choices - 1), next = first; next != first + choices; ++next) {
    if ((this->*kMoves[next % 3])(clients[next / 3 % clients.size()])) return true;
  }
  return false;
}

// Lets time pass until a client does something. False if none ever will.
bool Simulation::Wait() {
  ClientTime wake_time = ClientTime::max();
  for (SimulatedClient& client : clients) {
    if (client.is_stalled && client.session.awaits_reply()) {
      now += seconds(10);
      clients_give_up ? GiveUp(client) : Cut(client);
      return true;
    }
    wake_time = std::min(wake_time, client.session.wake_time());
  }
  if (wake_time != ClientTime::max()) now = std::max(now, wake_time);
  return wake_time != ClientTime::max();
}

bool Simulation::RunUntil(const std::function<bool()>& done) {
  for (int steps = 0; steps < 1'000'000; ++steps) {
    for (SimulatedClient& client : clients) {
      if (client.session.broken()) Cut(client);
    }
    if (done()) return true;
    MaybeMishap();
    if (!held_.empty() && delivers_held_calls && entropy_.OneIn(100)) DeliverHeldCalls();
    // `done` may start more work.
    if (!Move() && !done() && !Move() && !Wait()) return false;
  }
  return false;
}

std::string Simulation::Open() {
  file.Open("dir/file", {.write = true});
  return RunUntil([&] { return !file.busy(); }) ? file.error().message : kStuck;
}

std::string Simulation::Read(FileRange range, const SparseReadOptions& options) {
  std::string memory(range.length, '?');
  const auto into = std::as_writable_bytes(std::span(memory));
  if (!AsClient([&] { return reader.Start(file, range.offset, into, options); }) ||
      !RunUntil([&] { return !reader.busy(); })) {
    return kStuck;
  }
  if (!reader.error().ok()) return reader.error().message;
  std::string expected = ToString(Bytes(server.cached).Slice(range.offset, range.length));
  if (reader.range().length != expected.size()) return "a read has the wrong length";
  expected.resize(range.length, '?');
  return memory == expected ? "" : "a read gives other bytes";
}

std::string Simulation::Walk(FileRange range, const SparseReadOptions& options) {
  std::string seen;
  bool in_order = true;
  const auto take_runs = [&] {
    // The reader must keep what its caller is slow to take.
    while (!entropy_.OneIn(4) || session.idle()) {
      const std::optional<Segment> run = AsClient([&] { return reader.Next(); });
      if (!run) break;
      in_order = in_order && run->offset == range.offset + seen.size() && run->length != 0;
      run->is_hole ? seen.append(run->length, '\0') : seen.append(ToString(run->data));
    }
    return !reader.busy();
  };
  if (!AsClient([&] { return reader.Start(file, range, options); }) || !RunUntil(take_runs)) {
    return kStuck;
  }
  if (!reader.error().ok()) return reader.error().message;
  const Bytes expected = Bytes(server.cached).Slice(range.offset, range.length);
  return in_order && Bytes(seen) == expected ? "" : "a walk gives other bytes";
}

std::string Simulation::Write(uint64_t offset, const Bytes& data,
                              const SparseWriteOptions& options) {
  return AsClient([&] { return writer.Start(file, offset, data, options); }) ? FinishWrite()
                                                                             : kStuck;
}

std::string Simulation::Copy(const std::string& source, const SparseWriteOptions& options) {
  StringSource reading(source);
  return AsClient([&] { return writer.Start(file, reading, options); }) ? FinishWrite() : kStuck;
}

std::string Simulation::FinishWrite() {
  server.times_written.clear();
  const uint64_t sessions = session.sessions_made();
  const uint64_t short_writes = server.short_writes;
  if (!RunUntil([&] { return !writer.busy(); })) return kStuck;
  // What follows a short WRITE in its run is sent again on purpose. So is a last byte that extends
  // the file, if its hole is then refused.
  if (!server.times_written.empty()) server.times_written.pop_back();
  if (session.sessions_made() == sessions && server.short_writes == short_writes &&
      std::ranges::any_of(server.times_written, [](uint8_t times) { return times > 1; })) {
    return "a WRITE ran twice in one session";
  }
  return writer.error().message;
}

std::string Simulation::Finish(std::string fault, SimulationTally& tally) {
  DeliverHeldCalls();
  for (const auto& [name, times] : server.removals) {
    if (times > 1) fault = "a REMOVE ran twice";
  }
  if (ran_late_) fault = "a call ran after one that was made when it had ended";
  tally.cuts += mishaps.cuts;
  tally.drops += mishaps.drops;
  tally.orphan_calls += mishaps.orphan_calls;
  tally.calls_after_giving_up += mishaps.calls_after_giving_up;
  tally.restarts += mishaps.restarts;
  tally.expiries += mishaps.expiries;
  tally.opens_dropped += server.opens_dropped;
  return fault;
}

}  // namespace nfsxdr::testing
