// One client, whose every job must succeed through all mishaps.
#include <algorithm>

#include "tests/client/scenarios.h"

namespace nfsxdr::testing {
namespace {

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
    return Simulation::kStuck;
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
      entropy.OneIn(2) ? entropy.UpTo(expected.size() + 2 * SimulatedServer::kBlock) : 0;
  if (kind < 2) {
    const FileRange range = {offset, expected.size() + 9 - entropy.UpTo(expected.size() / 2)};
    const SparseReadOptions options = AnyReadOptions(entropy);
    return kind == 0 ? simulation.Read(range, options) : simulation.Walk(range, options);
  }
  const std::string contents = MakeContents(entropy);
  const SparseWriteOptions options = AnyWriteOptions(entropy);
  std::string fault =
      kind == 2 ? simulation.Copy(contents, options) : simulation.Write(offset, contents, options);
  tally.rewrites += simulation.writer.stats().rewrites;
  if (kind == 2) {
    expected = contents;
  } else if (!contents.empty()) {
    expected.resize(std::max<size_t>(expected.size(), offset + contents.size()));
    expected.replace(offset, contents.size(), contents);
  }
  return fault;
}

}  // namespace

std::string CheckOneWriter(Entropy& entropy, SimulationTally& tally) {
  Simulation simulation(entropy, AnyHabits(entropy), AnyClientOptions(entropy));
  simulation.mishaps_left = kMaxMishaps;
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
    if (!simulation.RunUntil([&] { return simulation.session.idle(); })) fault = Simulation::kStuck;
  }
  return simulation.Finish(fault, tally);
}

}  // namespace nfsxdr::testing
