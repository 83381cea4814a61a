// Several clients on one file, each with two writers, a reader and a call of its own at once.
#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "tests/client/file_model.h"
#include "tests/client/scenarios.h"

namespace nfsxdr::testing {
namespace {

// The work of one client.
class FileUser {
 public:
  FileUser(SimulatedClient& client, Entropy& entropy, FileModel& model, SimulationTally& tally)
      : client_(client), entropy_(entropy), model_(model), tally_(tally) {}
  FileUser(const FileUser&) = delete;
  FileUser& operator=(const FileUser&) = delete;
  ~FileUser() { client_.session.Abort({ClientError::Kind::kCancelled}); }

  // Judges the jobs that have ended. Returns whether any is left.
  bool Poll() {
    for (int index = 0; index < 2; ++index) {
      if (writes_[index] != nullptr && !writers_[index]->busy()) EndWrite(index);
    }
    if (read_began_ != 0 && !client_.reader.busy()) EndRead();
    if (removing_ && removal_.outcome) EndRemoval();
    const bool busy = writes_[0] != nullptr || writes_[1] != nullptr || read_began_ != 0 ||
                      removing_ || files_[0]->busy() || files_[1]->busy();
    if (!busy) ++client_.era;
    return busy;
  }

  // Returns whether it has started a job.
  bool TryToStart() {
    for (ClientFile* file : files_) {
      if (!file->is_open() && !file->busy()) file->Open("dir/file", {.write = true});
    }
    if (files_[0]->busy() || files_[1]->busy()) return false;
    const uint64_t kind = entropy_.UpTo(5);
    const uint64_t offset = entropy_.OneIn(2) ? entropy_.UpTo(24) * SimulatedServer::kBlock
                                              : entropy_.UpTo(24 * SimulatedServer::kBlock);
    if (kind < 4) return StartWrite(static_cast<int>(kind % 2), offset);
    return kind == 4 ? StartRead(offset / 2) : StartRemoval();
  }

  std::string fault;

 private:
  bool StartWrite(int index, uint64_t offset) {
    if (writes_[index] != nullptr) return false;
    writes_[index] = &model_.Begin(offset, MakeContents(entropy_));
    return writers_[index]->Start(*files_[entropy_.UpTo(1)], offset, writes_[index]->data,
                                  AnyWriteOptions(entropy_));
  }

  void EndWrite(int index) {
    FileModel::Write& write = *std::exchange(writes_[index], nullptr);
    tally_.rewrites += writers_[index]->stats().rewrites;
    write.acknowledged = Judge(writers_[index]->error(), write.began, !write.data.empty());
    if (write.acknowledged) {
      write.ended = model_.Now();
    } else {
      given_up_.emplace_back(&write, model_.Now());
    }
  }

  bool StartRead(uint64_t offset) {
    if (read_began_ != 0) return false;
    read_began_ = model_.Now();
    read_offset_ = offset;
    memory_.assign(1 + entropy_.UpTo(40 * SimulatedServer::kBlock), '?');
    return client_.reader.Start(client_.file, offset, std::as_writable_bytes(std::span(memory_)),
                                AnyReadOptions(entropy_));
  }

  void EndRead() {
    const uint64_t began = std::exchange(read_began_, 0);
    if (!Judge(client_.reader.error(), began, true) || !fault.empty()) return;
    fault =
        model_.CheckRead({read_offset_, memory_.size()},
                         std::string_view(memory_).substr(0, client_.reader.range().length), began);
  }

  bool StartRemoval() {
    if (std::exchange(removing_, true)) return false;
    removal_.name = std::to_string(model_.Now());
    removal_.outcome.reset();
    client_.session.Submit(removal_, ClientCall::Effect::kOnce);
    return true;
  }

  void EndRemoval() {
    removing_ = false;
    if (removal_.outcome->kind != ClientError::Kind::kUncertain) Judge(*removal_.outcome, 0, false);
  }

  // Only a silent link may fail a job. One that gets through ends what was given up before it.
  bool Judge(const ClientError& error, uint64_t began, bool made_a_call) {
    if (!error.ok() && error.kind != ClientError::Kind::kConnection) fault = error.message;
    if (!error.ok() || !made_a_call) return error.ok();
    for (const auto& [write, failed] : given_up_) {
      if (failed < began) write->ended = std::min(write->ended, began - 1);
    }
    return true;
  }

  SimulatedClient& client_;
  Entropy& entropy_;
  FileModel& model_;
  SimulationTally& tally_;
  ClientFile second_file_{client_.session};
  SparseWriter second_writer_{client_.session};
  ClientFile* const files_[2] = {&client_.file, &second_file_};
  SparseWriter* const writers_[2] = {&client_.writer, &second_writer_};

  FileModel::Write* writes_[2] = {};
  std::vector<std::pair<FileModel::Write*, uint64_t>> given_up_;  // and when
  uint64_t read_began_ = 0;
  uint64_t read_offset_ = 0;
  std::string memory_;
  Removal removal_;
  bool removing_ = false;
};

}  // namespace

std::string CheckManyWriters(Entropy& entropy, SimulationTally& tally) {
  Simulation simulation(entropy, AnyHabits(entropy), AnyClientOptions(entropy));
  for (uint64_t more = 1 + entropy.UpTo(1); more != 0; --more) {
    simulation.AddClient(AnyClientOptions(entropy));
  }
  simulation.mishaps_left = kMaxMishaps;
  simulation.clients_give_up = !entropy.OneIn(4);
  SimulatedServer& server = simulation.server;
  server.cached = server.durable = entropy.OneIn(2) ? MakeContents(entropy) : "";
  FileModel model(server.cached);
  std::deque<FileUser> users;
  for (SimulatedClient& client : simulation.clients)
    users.emplace_back(client, entropy, model, tally);

  int jobs_left = 16;
  const bool ended = simulation.RunUntil([&] {
    bool busy = false;
    for (FileUser& user : users) {
      // It may start one at any time, and does if it has nothing else to do.
      const bool has_work = user.Poll();
      const bool starts = jobs_left != 0 && (!has_work || entropy.OneIn(16));
      if (starts && user.TryToStart()) --jobs_left;
      busy = busy || has_work || starts;
    }
    return !busy;
  });
  std::string fault = ended ? "" : Simulation::kStuck;
  for (const FileUser& user : users) {
    if (!user.fault.empty()) fault = user.fault;
  }
  simulation.DeliverHeldCalls();
  for (const std::string* contents : {&server.cached, &server.durable}) {
    if (fault.empty()) fault = model.CheckRead({0, UINT64_MAX}, *contents, model.Now());
  }
  return simulation.Finish(fault, tally);
}

}  // namespace nfsxdr::testing
