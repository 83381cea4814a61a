#include "tests/client/cluster_simulation.h"

#include <algorithm>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::testing {
namespace {

constexpr std::chrono::seconds kSilence(10);

ClientOptions Named(ClientOptions options) {
  options.owner = "simulated";
  options.incarnation = 1;
  return options;
}

}  // namespace

ClusterSimulation::ClusterSimulation(Entropy& entropy, const ClusterHabits& habits,
                                     ClusterTally& tally, const ClientOptions& options,
                                     uint64_t max_unflushed)
    : cluster(entropy, habits, tally),
      engine(Named(options), max_unflushed, {.enabled = true, .small_file = 0}),
      health(cluster.servers()),
      entropy_(entropy) {
  Cut(connections_.emplace_back(Connection{.channel = &metadata_}));
}

void ClusterSimulation::MatchPool() {
  std::erase_if(connections_, [&](const Connection& each) {
    return each.channel != &metadata_ && each.data_server.expired();
  });
  for (const auto& [key, server] : engine.layouts.servers.all()) {
    if (std::ranges::count(connections_, &server->channel(), &Connection::channel) != 0) continue;
    // A garbled address leads to none.
    const std::string name = server->name();
    size_t number = cluster.servers();
    for (size_t each = 1; each < cluster.servers(); ++each) {
      if (name == "192.0.2.1:" + std::to_string(each)) number = each;
    }
    Cut(connections_.emplace_back(Connection{&server->channel(), server, number}));
  }
}

void ClusterSimulation::Cut(Connection& connection) {
  cluster.Disconnected(connection.number);
  connection = {connection.channel, connection.data_server, connection.server, ++connections_made_};
  connection.channel->Disconnected();
}

void ClusterSimulation::Cut(size_t server) {
  MatchPool();
  for (Connection& connection : connections_) {
    if (connection.server == server) Cut(connection);
  }
}

void ClusterSimulation::Restart(size_t server) {
  std::erase_if(calls_, [&](const Call& call) { return call.server == server; });
  cluster.Restart(server);
  Cut(server);
}

bool ClusterSimulation::Send(Connection& connection) {
  remote::Channel& channel = *connection.channel;
  if (!channel.awaits_reply(0)) connection.heard_at = cluster.now;
  const Bytes output = channel.Output(cluster.now, 0);
  if (output.empty()) return false;
  if (connection.server == cluster.servers() || health[connection.server] == Health::kRefuses) {
    channel.Abort({ClientError::Kind::kConnection, "cannot connect"});
    return true;
  }
  const size_t count = SomeOf(output.size());
  const bool is_whole = count == output.size();
  connection.sent += ToString(output.Slice(0, count));
  channel.Sent(count, 0);
  if (is_whole) {
    calls_.push_back({std::exchange(connection.sent, "").substr(kRecordMarkSize), connection.server,
                      connection.number});
  }
  return true;
}

bool ClusterSimulation::Deliver(Connection& connection) {
  if (std::string callback = cluster.TakeCallback(connection.number); !callback.empty()) {
    if (callbacks_to_lose == 0) {
      connection.replies.push_back(std::move(callback));
    } else {
      --callbacks_to_lose;
    }
    return true;
  }
  std::string& arriving = connection.arriving;
  if (arriving.empty()) {
    if (connection.replies.empty()) return false;
    const auto chosen =
        connection.replies.begin() + static_cast<int>(entropy_.UpTo(connection.replies.size() - 1));
    arriving = std::move(*chosen);
    connection.replies.erase(chosen);
    if (records_to_garble != 0 && entropy_.OneIn(6)) {
      --records_to_garble;
      char& byte = arriving[arriving.size() - 1 - entropy_.UpTo(arriving.size() - 1)];
      byte = static_cast<char>(entropy_.OneIn(2) ? byte + 1 : entropy_.UpTo(255));
    }
  }
  const Bytes piece = Bytes(arriving).Slice(0, SomeOf(arriving.size()));
  size_t count = 0;
  for (const iovec& buffer : connection.channel->InputBuffers(0))
    count += piece.Slice(count).CopyTo({static_cast<std::byte*>(buffer.iov_base), buffer.iov_len});
  connection.heard_at = cluster.now;
  connection.channel->Received(count, cluster.now, 0);
  arriving.erase(0, count);
  return true;
}

// In any order. A call whose connection has ended is apt to come long after.
bool ClusterSimulation::Serve() {
  std::vector<int> runnable;
  for (int index = 0; index < std::ssize(calls_); ++index) {
    if (health[calls_[index].server] == Health::kWell) runnable.push_back(index);
  }
  if (runnable.empty()) return false;
  const auto chosen = calls_.begin() + entropy_.Pick(runnable);
  const auto from = std::ranges::find(connections_, chosen->connection, &Connection::number);
  const bool is_late = from == connections_.end();
  if (is_late && !entropy_.exhausted() && !entropy_.OneIn(12)) return true;
  const Call call = std::move(*chosen);
  calls_.erase(chosen);
  std::string reply = cluster.Serve(call.server, call.message, call.connection, is_late);
  if (!is_late && !reply.empty()) from->replies.push_back(std::move(reply));
  return true;
}

bool ClusterSimulation::Move() {
  MatchPool();
  for (Connection& connection : connections_) {
    if (connection.channel->broken()) Cut(connection);
  }
  cluster.Tick();
  if (engine.Run(cluster.now) || (entropy_.OneIn(3) && Serve())) return true;
  MatchPool();
  const size_t moves = 2 * connections_.size();
  const size_t first = entropy_.UpTo(moves - 1);
  for (size_t next = first; next < first + moves; ++next) {
    Connection& connection = connections_[next % moves / 2];
    if (next % 2 == 0 ? Send(connection) : Deliver(connection)) return true;
  }
  return engine.Run(cluster.now) || Serve();
}

bool ClusterSimulation::Wait() {
  ClientTime wake_time = std::min(engine.next_deadline(), cluster.wake_time());
  for (Connection& connection : connections_) {
    remote::Channel& channel = *connection.channel;
    wake_time = std::min(wake_time, channel.wake_time());
    if (!channel.awaits_reply(0)) continue;
    if (cluster.now >= connection.heard_at + kSilence) {
      channel.Abort({ClientError::Kind::kConnection, "timed out"});
      return true;
    }
    wake_time = std::min(wake_time, connection.heard_at + kSilence);
  }
  if (wake_time != ClientTime::max()) cluster.now = std::max(cluster.now, wake_time);
  return wake_time != ClientTime::max();
}

bool ClusterSimulation::Step() { return Move() || Wait(); }

bool ClusterSimulation::RunUntil(const std::function<bool()>& done) {
  for (int steps = 0; steps < 200'000 && !done(); ++steps) {
    if (!Step()) break;
  }
  return done();
}

bool ClusterSimulation::Settle() {
  for (int steps = 0; steps < 200'000; ++steps) {
    if (Move()) continue;
    if (engine.idle() && engine.session.idle()) return true;
    if (!Wait()) break;
  }
  return false;
}

}  // namespace nfsxdr::testing
