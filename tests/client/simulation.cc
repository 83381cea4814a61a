#include "tests/client/simulation.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "nfsxdr/nfs4/zero_scan.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::testing {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr char kStuck[] = "it never ends";
constexpr size_t kSimulatedBlock = SimulatedServer::kBlock;

ClientOptions Named(ClientOptions options) {
  options.owner = "simulated client";
  return options;
}

class StringSource final : public ReadSource {
 public:
  explicit StringSource(const Bytes& contents) : contents_(contents) {}

  Size GetSize() override { return {.bytes = contents_.size()}; }
  // It knows only of the longer holes.
  std::optional<FileRange> FindHole(FileRange within) override {
    const auto hole = FindZeros(contents_.Slice(within.offset), within.offset, 3 * kSimulatedBlock);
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

}  // namespace

Simulation::Simulation(Entropy& entropy, const ServerHabits& habits, ClientOptions options)
    : server(entropy, habits), session(Named(std::move(options))), entropy_(entropy) {}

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

bool Simulation::Send() {
  const Bytes output = AsClient([&] { return session.Output(now); });
  if (output.empty()) return false;
  const size_t count = SomeOf(output.size());
  sent_ += ToString(output.Slice(0, count));
  session.Sent(count);
  if (count == output.size()) {
    calls_.push_back({sent_.substr(kRecordMarkSize), connection_});
    sent_.clear();
  }
  return true;
}

// Calls run in any order, also after their connection has ended.
bool Simulation::Serve() {
  if (calls_.empty()) return false;
  const auto chosen =
      calls_.begin() + static_cast<int>(entropy_.OneIn(4) ? entropy_.UpTo(calls_.size() - 1) : 0);
  const Call call = std::move(*chosen);
  calls_.erase(chosen);
  const std::string reply = server.Serve(call.message, now, call.connection);
  if (call.connection != connection_) {
    ++mishaps.late_calls;
  } else if (!drops_replies_) {
    replies_ += reply;
  }
  return true;
}

bool Simulation::Deliver() {
  if (replies_.empty()) return false;
  const Bytes piece = Bytes(replies_).Slice(0, SomeOf(replies_.size()));
  const size_t count = AsClient([&] {
    size_t filled = 0;
    for (const iovec& buffer : session.InputBuffers()) {
      filled +=
          piece.Slice(filled).CopyTo({static_cast<std::byte*>(buffer.iov_base), buffer.iov_len});
    }
    session.Received(filled, now);
    return filled;
  });
  replies_.erase(0, count);
  return true;
}

void Simulation::Cut() {
  ++mishaps.cuts;
  ++connection_;
  sent_.clear();
  replies_.clear();
  drops_replies_ = false;
  std::erase_if(calls_, [&](const Call&) { return entropy_.OneIn(2); });
  session.Disconnected();
}

void Simulation::Restart() {
  ++mishaps.restarts;
  calls_.clear();
  server.Restart(now);
  Cut();
}

void Simulation::Stall() {
  ++mishaps.expiries;
  now += 2 * SimulatedServer::kLease;
  server.ExpireLeases(now);
}

void Simulation::MaybeMishap() {
  if (mishaps_left == 0 || !entropy_.OneIn(40)) return;
  --mishaps_left;
  switch (entropy_.UpTo(7)) {
    case 0:
    case 1:
      return Restart();
    case 2:
      return Stall();
    case 3:
      ++mishaps.drops;
      drops_replies_ = true;
      return;
    case 4:
      now += milliseconds(entropy_.UpTo(10'000));
      return;
    default:
      return Cut();
  }
}

bool Simulation::RunUntil(const std::function<bool()>& done) {
  constexpr bool (Simulation::* kMoves[])() = {&Simulation::Send, &Simulation::Serve,
                                               &Simulation::Deliver};
  for (int steps = 0; steps < 1'000'000; ++steps) {
    if (session.broken()) Cut();
    if (done()) return true;
    MaybeMishap();
    bool moved = false;
    for (size_t move = entropy_.UpTo(2), tried = 0; tried < 3 && !moved; ++tried) {
      moved = (this->*kMoves[(move + tried) % 3])();
    }
    if (moved || done()) continue;
    if (drops_replies_ && session.awaits_reply()) {
      now += seconds(10);
      Cut();
    } else if (session.wake_time() != ClientTime::max()) {
      now = std::max(now, session.wake_time());
    } else {
      return false;
    }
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
  // What follows a short WRITE in its run is sent again on purpose.
  if (session.sessions_made() == sessions && server.short_writes == short_writes &&
      std::ranges::any_of(server.times_written, [](uint8_t times) { return times > 1; })) {
    return "a WRITE ran twice in one session";
  }
  return writer.error().message;
}

namespace {

// Runs of data and zeros, most of them whole blocks.
std::string MakeContents(Entropy& entropy) {
  std::string contents;
  for (uint64_t runs = entropy.UpTo(6); runs != 0; --runs) {
    const bool zeros = entropy.OneIn(2);
    const size_t length = entropy.OneIn(4) ? entropy.UpTo(2 * kSimulatedBlock)
                                           : (1 + entropy.UpTo(zeros ? 9 : 3)) * kSimulatedBlock;
    const size_t start = contents.size();
    contents.resize(start + length, zeros ? '\0' : static_cast<char>(1 + entropy.UpTo(254)));
    for (size_t at = start; !zeros && at < contents.size(); at += 61)
      contents[at] = static_cast<char>(at);
  }
  return contents;
}

// An operation that must not run twice, and after it one that the server may put off.
class Removal final : public ClientCall {
 public:
  void Encode(ClientRequest& request) override {
    request.Add(Putrootfh4Args{}, Remove4Args{name}, Getattr4Args{{Attr::kSize}});
  }
  void OnReply(const ClientReply& reply) override {
    outcome = ClientError::Of(reply.Decode(Putrootfh4Res(), Remove4Res()));
  }
  void OnFailure(const ClientError& error) override { outcome = error; }

  std::string name;
  std::optional<ClientError> outcome;
};

std::string CheckRemovals(Simulation& simulation, int job, SimulationTally& tally) {
  Removal removals[3];
  const auto sessions_lost = [&] {
    return simulation.mishaps.restarts + simulation.mishaps.expiries;
  };
  for (Removal& removal : removals) {
    removal.name = std::to_string(job * 3 + (&removal - removals));
    simulation.session.Submit(removal, ClientCall::Effect::kOnce);
  }
  const bool ended = simulation.RunUntil([&] {
    return std::ranges::all_of(removals,
                               [](const Removal& one) { return one.outcome.has_value(); });
  });
  if (!ended) {
    simulation.session.Abort({ClientError::Kind::kCancelled});
    return kStuck;
  }
  for (const Removal& removal : removals) {
    if (removal.outcome->kind == ClientError::Kind::kUncertain && sessions_lost() != 0) {
      ++tally.uncertain_calls;
    } else if (!removal.outcome->ok()) {
      return removal.outcome->message;
    } else if (simulation.server.removals[removal.name] == 0) {
      return "a REMOVE succeeded without running";
    }
  }
  return "";
}

std::string CheckJob(Simulation& simulation, Entropy& entropy, int job, std::string& expected,
                     SimulationTally& tally) {
  const uint64_t kind = entropy.UpTo(4);
  if (kind == 4) return CheckRemovals(simulation, job, tally);
  const uint64_t offset =
      entropy.OneIn(2) ? entropy.UpTo(expected.size() + 2 * kSimulatedBlock) : 0;
  if (kind < 2) {
    const FileRange range = {offset, expected.size() + 9 - entropy.UpTo(expected.size() / 2)};
    const SparseReadOptions options = {.read_plus = !entropy.OneIn(8),
                                       .seek = !entropy.OneIn(8),
                                       .skip_holes = !entropy.OneIn(8),
                                       .min_seek_hole = 4096U << entropy.UpTo(2)};
    return kind == 0 ? simulation.Read(range, options) : simulation.Walk(range, options);
  }
  const std::string contents = MakeContents(entropy);
  const SparseWriteOptions options = {.commit_bytes = kSimulatedBlock << (5 - entropy.UpTo(5)),
                                      .pack_writes = entropy.OneIn(2)};
  std::string fault =
      kind == 2 ? simulation.Copy(contents, options) : simulation.Write(offset, contents, options);
  tally.rewrites += simulation.writer.stats().rewrites;
  if (kind == 2) {
    expected = contents;
  } else if (!contents.empty()) {
    expected.resize(std::max<size_t>(expected.size(), offset + contents.size()));
    expected.replace(offset, contents.size(), contents);
  }
  // So that the reads which follow know of the holes.
  simulation.file.Refresh();
  if (!simulation.RunUntil([&] { return !simulation.file.busy(); })) return kStuck;
  return fault;
}

}  // namespace

std::string CheckSimulation(Entropy& entropy, SimulationTally& tally) {
  const ServerHabits habits = {.read_plus = static_cast<ServerHabits::ReadPlus>(entropy.UpTo(3)),
                               .seek = !entropy.OneIn(4),
                               .deallocate = !entropy.OneIn(4),
                               .max_operations = entropy.OneIn(2) ? 5U : 64U,
                               .max_slots = static_cast<uint32_t>(8 - entropy.UpTo(7)),
                               .reclaims = entropy.OneIn(2),
                               .moody = entropy.OneIn(2)};
  // A fuzzer's server may be busy for as long as its input lasts.
  Simulation simulation(entropy, habits,
                        {.io_size = entropy.OneIn(8) ? 3001U : 4096U << entropy.UpTo(3),
                         .slots = static_cast<uint32_t>(8 - entropy.UpTo(7)),
                         .patience = std::chrono::hours(24)});
  simulation.mishaps_left = 8;  // the writer gives up on a round that is lost more often
  SimulatedServer& server = simulation.server;
  std::string expected = server.cached = server.durable = MakeContents(entropy);

  std::string fault = simulation.Open();
  for (int job = 0; job < 6 && fault.empty(); ++job) {
    fault = CheckJob(simulation, entropy, job, expected, tally);
    if (fault.empty() && server.durable != expected) fault = "a committed byte is not on the disk";
    if (fault.empty() && server.cached != expected) fault = "the file holds other bytes";
    if (!fault.empty()) fault.insert(0, "job " + std::to_string(job) + ": ");
  }
  if (fault.empty()) {
    simulation.file.Close();
    simulation.session.Close();
    if (!simulation.RunUntil([&] { return simulation.session.idle(); })) fault = kStuck;
  }
  for (const auto& [name, times] : server.removals) {
    if (times > 1) fault = "a REMOVE ran twice";
  }
  tally.mishaps.cuts += simulation.mishaps.cuts;
  tally.mishaps.drops += simulation.mishaps.drops;
  tally.mishaps.late_calls += simulation.mishaps.late_calls;
  tally.mishaps.restarts += simulation.mishaps.restarts;
  tally.mishaps.expiries += simulation.mishaps.expiries;
  return fault;
}

}  // namespace nfsxdr::testing
