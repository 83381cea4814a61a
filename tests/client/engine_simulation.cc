#include "tests/client/engine_simulation.h"

#include <algorithm>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::testing {

EngineSimulation::Peer& EngineSimulation::AddPeer(ClientOptions options, uint64_t max_unflushed) {
  options.owner = "simulated engine " + std::to_string(peers_.size());
  options.incarnation = 1;
  Peer& peer = peers_.emplace_back(options, max_unflushed);
  Cut(peer);
  return peer;
}

remote::FilePtr EngineSimulation::Open(Peer& peer) {
  const auto file = Finish(peer, remote::op::Open(peer.engine, "dir/file", {.write = true}));
  return file.ok() ? *file : nullptr;
}

bool EngineSimulation::Send(Peer& peer, uint32_t index) {
  Peer::Connection& connection = peer.connections[index];
  const Bytes output = peer.engine.session.Output(now, index);
  if (output.empty()) return false;
  const size_t count = SomeOf(output.size());
  connection.sent += ToString(output.Slice(0, count));
  peer.engine.session.Sent(count, index);
  if (count == output.size()) {
    ++connection.calls;
    calls_.push_back({std::exchange(connection.sent, "").substr(kRecordMarkSize), &connection,
                      connection.number});
  }
  return true;
}

bool EngineSimulation::Deliver(Peer& peer, uint32_t index) {
  std::string& replies = peer.connections[index].replies;
  if (replies.empty()) return false;
  const Bytes piece = Bytes(replies).Slice(0, SomeOf(replies.size()));
  size_t count = 0;
  for (const iovec& buffer : peer.engine.session.InputBuffers(index)) {
    count += piece.Slice(count).CopyTo({static_cast<std::byte*>(buffer.iov_base), buffer.iov_len});
  }
  peer.engine.session.Received(count, now, index);
  replies.erase(0, count);
  return true;
}

// In any order. A call whose connection has ended is apt to come long after.
bool EngineSimulation::Serve() {
  if (calls_.empty() || holds_calls) return false;
  const auto chosen = calls_.begin() + static_cast<int>(entropy_.UpTo(calls_.size() - 1));
  const bool is_orphan = chosen->number != chosen->from->number;
  if (is_orphan && !entropy_.exhausted() && !entropy_.OneIn(12)) return true;
  const Call call = std::move(*chosen);
  calls_.erase(chosen);
  const std::string reply = server.Serve(call.message, now, call.number);
  if (!is_orphan) call.from->replies += reply;
  return true;
}

bool EngineSimulation::Step() {
  bool moved = false;
  ClientTime wake_time = ClientTime::max();
  for (Peer& peer : peers_) {
    if (peer.engine.session.broken()) Cut(peer);
    moved = peer.engine.Run(now) || moved;
  }
  if (moved || (entropy_.OneIn(3) && Serve())) return true;
  const size_t first = entropy_.UpTo(47);
  for (size_t turn = 0; turn < peers_.size(); ++turn) {
    Peer& peer = peers_[(first + turn) % peers_.size()];
    const size_t moves = 2 * peer.connections.size();
    for (size_t next = first / 2; next < first / 2 + moves; ++next) {
      const auto index = static_cast<uint32_t>(next % moves / 2);
      if (next % 2 == 0 ? Send(peer, index) : Deliver(peer, index)) return true;
    }
    if (peer.engine.Run(now)) return true;
    wake_time = std::min({wake_time, peer.engine.session.wake_time(), peer.engine.next_deadline()});
  }
  if (Serve()) return true;
  if (wake_time != ClientTime::max()) now = std::max(now, wake_time);
  return wake_time != ClientTime::max();
}

bool EngineSimulation::RunUntil(const std::function<bool()>& done) {
  for (int steps = 0; steps < 100'000 && !done(); ++steps) {
    if (!Step()) break;
  }
  return done();
}

void EngineSimulation::Cut(Peer& peer) {
  for (Peer::Connection& connection : peer.connections)
    connection = {.number = ++connections_made_, .calls = connection.calls};
  peer.engine.session.Disconnected();
}

void EngineSimulation::GiveUp(Peer& peer) {
  peer.engine.session.Abort({ClientError::Kind::kConnection, "timed out"});
  Cut(peer);
}

void EngineSimulation::Restart() {
  ++restarts;
  calls_.clear();
  server.Restart(now);
  for (Peer& peer : peers_) Cut(peer);
}

void EngineSimulation::Stall() {
  now += 2 * SimulatedServer::kLease;
  server.ExpireLeases(now);
}

}  // namespace nfsxdr::testing
