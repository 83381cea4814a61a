#include <algorithm>
#include <deque>
#include <list>
#include <string>

#include "nfsxdr/remote/internal/pnfs/layout_io.h"
#include "nfsxdr/xdr/text.h"
#include "tests/client/cluster_simulation.h"
#include "tests/client/scenarios.h"

namespace nfsxdr::testing {
namespace {

namespace op = remote::op;

ClusterHabits AnyClusterHabits(Entropy& entropy) {
  ClusterHabits habits = {.type = entropy.OneIn(2) ? Layouttype4::kFiles : Layouttype4::kFlexFiles,
                          .width = 3 - static_cast<uint32_t>(entropy.UpTo(2)),
                          .unit = 448U + 832U * static_cast<uint32_t>(entropy.UpTo(7)),
                          .segment = entropy.OneIn(4) ? 7000U : 0U,
                          .read_plus = static_cast<ServerHabits::ReadPlus>(entropy.UpTo(3)),
                          .seek = entropy.OneIn(2),
                          .deallocate = !entropy.OneIn(4),
                          .moody = entropy.OneIn(2),
                          .delegates = entropy.OneIn(4)};
  if (habits.type == Layouttype4::kFiles) {
    habits.dense = entropy.OneIn(2);
    habits.commits_through_metadata = entropy.OneIn(3);
  } else {
    habits.mirrors = 1 + static_cast<uint32_t>(entropy.UpTo(1));
    habits.nfs3 = static_cast<uint32_t>(entropy.UpTo(63));
    habits.no_layoutcommit = entropy.OneIn(4);
    habits.no_read_io = entropy.OneIn(6);
  }
  return habits;
}

// Changes take effect in the order of their start. So each byte must be that of the latest change
// to it that was acknowledged, or of any after that; and the same goes for the size. Since the
// metadata server refuses nothing for good, a request may fail only if it is cancelled or that is
// given up.
class ManyLayouts {
 public:
  ManyLayouts(Entropy& entropy, ClusterTally& tally)
      : entropy_(entropy),
        run_(entropy, AnyClusterHabits(entropy), tally,
             {.io_size = 4096, .slots = 4, .patience = std::chrono::hours(24)}, 6 * 4096) {}

  std::string Check(bool garbles) {
    garbles_ = garbles;
    changes_.push_back({0, AnyData(1 + entropy_.UpTo(kSize - 1)), true, true, true});
    run_.cluster.storage.Store(changes_.front().data);
    for (remote::FilePtr& file : files_) {
      const auto opened = run_.Finish(op::Open(run_.engine, "file", {.write = true}));
      if (!opened.ok()) return opened.error().message;
      file = *opened;
    }
    run_.records_to_garble = garbles ? 8 : 0;
    int mishaps = static_cast<int>(entropy_.UpTo(12));
    for (int requests = 0, steps = 0; requests < kRequests && fault_.empty(); ++steps) {
      if (pending_ == 0 || (pending_ < 4 && entropy_.OneIn(12))) {
        run_.cluster.now += std::chrono::milliseconds(entropy_.UpTo(700));
        StartAny();
        ++requests;
      }
      if (entropy_.OneIn(300)) run_.engine.Cancel(latest_, {ClientError::Kind::kCancelled});
      if (mishaps != 0 && entropy_.OneIn(80)) {
        --mishaps;
        Mishap();
      }
      TakeRuns();
      if ((!run_.Step() && pending_ != 0) || steps > 400'000) fault_ = Simulation::kStuck;
    }
    End();
    return fault_.empty() && !garbles ? run_.cluster.fault : fault_;
  }

 private:
  using Health = ClusterSimulation::Health;
  static constexpr size_t kSize = 24 << 10;
  static constexpr int kRequests = 30;
  static constexpr char kPoison = '\xee';

  struct Change {
    uint64_t offset;
    std::string data;
    bool sets_size;  // to the end of `data`
    bool acknowledged = false;
    bool stable = false;

    uint64_t end() const { return offset + data.size(); }
  };

  // For each change that had begun at some time, whether it had surely run.
  using Versions = std::vector<bool>;

  struct Walk {
    std::shared_ptr<remote::LayoutReader> reader;
    FileRange range;
    Versions versions;
    std::string seen{};
    std::optional<ClientError> outcome{};
  };

  void Fault(const std::string& what) {
    if (fault_.empty() && !garbles_) fault_ = what;
  }

  std::string AnyData(size_t size) {
    std::string data(size, static_cast<char>(1 + changes_.size()));
    for (size_t at = 0; at < size; at += 61) data[at] = static_cast<char>(64 + at / 61 % 64);
    if (entropy_.OneIn(2)) {
      const size_t start = entropy_.UpTo(size - 1);
      const size_t length = entropy_.OneIn(2) ? size - start : entropy_.UpTo(size - start);
      data.replace(start, length, length, '\0');
    }
    return data;
  }

  Versions Sure(bool Change::* mark) const {
    Versions versions;
    for (const Change& change : changes_) versions.push_back(change.*mark);
    return versions;
  }

  bool MayHold(uint64_t offset, char byte, const Versions& versions) const {
    for (size_t index = changes_.size(); index-- != 0;) {
      const Change& change = changes_[index];
      const bool is_cut_off = change.sets_size && offset >= change.end();
      if (!is_cut_off && (offset < change.offset || offset >= change.end())) continue;
      if (byte == (is_cut_off ? '\0' : change.data[offset - change.offset])) return true;
      if (index < versions.size() && versions[index]) return false;
    }
    return byte == '\0';
  }

  void Compare(const std::string& what, FileRange range, std::string_view got,
               const Versions& versions) {
    uint64_t least = 0;
    uint64_t most = 0;
    for (size_t index = 0; index < changes_.size(); ++index) {
      const Change& change = changes_[index];
      const bool is_sure = index < versions.size() && versions[index];
      most = is_sure && change.sets_size ? change.end() : std::max(most, change.end());
      if (change.sets_size) least = std::min(least, change.end());
      if (is_sure) least = std::max(least, change.end());
    }
    if (range.offset + got.size() < std::min(least, range.end())) Fault(what + " ends too soon");
    if (!got.empty() && range.offset + got.size() > most) Fault(what + " goes past the file's end");
    for (size_t at = 0; at < got.size(); at += at + 14 < got.size() ? 13 : 1) {
      if (!MayHold(range.offset + at, got[at], versions))
        return Fault(what + " has a wrong byte at " + std::to_string(range.offset + at));
    }
  }

  template <class T, class Then>
  void Start(remote::Task<T> task, const Then& then) {
    ++pending_;
    latest_ = run_.engine.Start(std::move(task), [=, this](const T& result) {
      --pending_;
      const ClientError& error = remote::ErrorOf(result);
      using enum ClientError::Kind;
      const bool may_fail = error.kind == kCancelled || error.kind == kChanged ||
                            (error.kind == kConnection && has_given_up_);
      if (!error.ok() && !may_fail) Fault(error.message);
      then(result);
    });
  }

  void StartChange(remote::Task<ClientError> task, const Change& change, bool is_stable,
                   std::string* memory = nullptr) {
    Change& entry = changes_.emplace_back(change);
    Start(std::move(task), [=, &entry](const ClientError& error) {
      if (memory != nullptr) std::ranges::fill(*memory, kPoison);
      entry.acknowledged = error.ok();
      entry.stable = error.ok() && is_stable;
    });
  }

  SparseReadOptions AnyOptions() {
    return {.read_plus = !entropy_.OneIn(8), .seek = entropy_.OneIn(2), .min_seek_hole = 2048};
  }

  void StartRead(const remote::FilePtr& file, FileRange range) {
    std::string& memory = read_memory_.emplace_back(range.length, '?');
    Start(
        op::Read(file, range.offset, std::as_writable_bytes(std::span(memory)), AnyOptions()),
        [=, this, &memory, versions = Sure(&Change::acknowledged)](const ClientOr<size_t>& count) {
          if (count.ok()) Compare("a read", range, {memory.data(), *count}, versions);
          std::ranges::fill(memory, kPoison);
        });
  }

  static remote::Task<ClientError> RunWalk(std::shared_ptr<remote::LayoutReader> reader) {
    co_return co_await reader->Run();
  }

  void StartWalk(const remote::FilePtr& file, FileRange range) {
    const SparseReadOptions options = AnyOptions();
    const size_t window = 1 + entropy_.UpTo(3);
    Walk& walk = walks_.emplace_back(
        Walk{std::make_shared<remote::LayoutReader>(file, range, nullptr, options, window), range,
             Sure(&Change::acknowledged)});
    Start(RunWalk(walk.reader), [&walk](const ClientError& error) { walk.outcome = error; });
  }

  void TakeRuns() {
    walks_.remove_if([&](Walk& walk) {
      while (const std::optional<Segment> run = walk.reader->Next()) {
        if (run->offset != walk.range.offset + walk.seen.size()) Fault("a walk is out of order");
        walk.seen += run->is_hole ? std::string(run->length, '\0') : ToString(run->data);
      }
      if (walk.outcome && walk.outcome->ok())
        Compare("a walk", walk.range, walk.seen, walk.versions);
      return walk.outcome.has_value();
    });
  }

  void StartAny() {
    const remote::FilePtr& file = files_[entropy_.UpTo(1)];
    const uint64_t offset = entropy_.UpTo(kSize - 1);
    const FileRange range = {offset, 1 + entropy_.UpTo(kSize - 1 - offset)};
    const uint64_t kind = entropy_.UpTo(23);
    if (kind < 8) {
      std::string& data = written_memory_.emplace_back(AnyData(range.length));
      const SparseWriteOptions holes = {.holes = true, .min_hole = 4096};
      return StartChange(kind < 2 ? op::WriteBorrowed(file, offset, data, nullptr, holes)
                                  : op::Write(file, offset, data, kind == 2),
                         {offset, data, false}, kind < 3, &data);
    }
    if (kind == 8) {
      std::string& data = written_memory_.emplace_back(AnyData(range.end()));
      StringSource& source = sources_.emplace_back(data);
      return StartChange(op::WriteBorrowed(file, 0, {}, &source, {.min_hole = 4096}),
                         {0, data, true}, true, &data);
    }
    if (kind == 9)
      return StartChange(op::SetAttributes(file, {.size = offset}), {offset, "", true}, true);
    if (kind == 10) {
      return Start(op::Flush(file), [this, before = changes_.size()](const ClientError& error) {
        for (size_t index = 0; error.ok() && index < before; ++index)
          changes_[index].stable = changes_[index].acknowledged;
      });
    }
    if (kind == 11) return Start(OpenUseAndClose(run_.engine), [](const ClientError&) {});
    kind < 16 ? StartWalk(file, range) : StartRead(file, range);
  }

  // Its close gives the layout back, under the other opens' I/O.
  static remote::Task<ClientError> OpenUseAndClose(remote::Engine& engine) {
    remote::Task<ClientOr<remote::FilePtr>> open = op::Open(engine, "file", {});
    const ClientOr<remote::FilePtr> file = co_await open;
    if (!file.ok()) co_return file.error();
    std::byte byte[1];
    remote::Task<ClientOr<size_t>> read = op::Read(*file, 0, byte, {});
    const ClientOr<size_t> count = co_await read;
    const ClientError error = co_await op::Close(*file);
    co_return count.ok() ? error : count.error();
  }

  void Mishap() {
    SimulatedCluster& cluster = run_.cluster;
    const size_t server = 1 + entropy_.UpTo(cluster.servers() - 2);
    switch (entropy_.UpTo(16)) {
      case 0:
        return run_.Cut(server);
      case 1:
        return run_.Restart(server);
      case 2:
        run_.health[server] = Health::kRefuses;
        return run_.Restart(server);
      case 3:
        run_.health[server] = Health::kSleeps;
        return;
      case 4:
      case 5:
        std::ranges::fill(run_.health, Health::kWell);
        if (cluster.wake_time() == ClientTime::max()) cluster.now += remote::Layouts::kDownTime;
        return;
      case 6:
        return run_.Cut(SimulatedCluster::kMetadata);
      case 7:
        run_.Restart(SimulatedCluster::kMetadata);
        return Compare("the disk", {0, kSize}, cluster.storage.Contents(), Sure(&Change::stable));
      case 8:
        cluster.now += 2 * SimulatedCluster::kLease;
        return cluster.ExpireLease();
      case 9:
        return cluster.Revoke();
      case 10:
        return cluster.ReplayCallback();
      case 11:
        cluster.loses_callbacks = true;
        run_.callbacks_to_lose = 1;
        return cluster.Recall();
      case 12:
        return cluster.Recall(entropy_.OneIn(2) ? LayoutrecallType4::kAll
                                                : LayoutrecallType4::kFsid);
      case 13:
        cluster.Recall();
        return run_.Cut(SimulatedCluster::kMetadata);
      case 14:
        has_given_up_ = cluster.loses_callbacks = true;
        return run_.engine.session.Abort({ClientError::Kind::kConnection, "timed out"});
      default:
        return cluster.Recall();
    }
  }

  void End() {
    run_.records_to_garble = 0;
    const auto is_over = [&] {
      TakeRuns();
      return pending_ == 0;
    };
    if (!run_.RunUntil(is_over)) fault_ = Simulation::kStuck;
    for (const remote::FilePtr& file : files_) {
      if (const ClientError error = run_.Finish(op::Close(file)); !error.ok()) Fault(error.message);
    }
    std::ranges::fill(run_.health, Health::kWell);
    if (!run_.Settle()) fault_ = Simulation::kStuck;
    if (run_.cluster.holds_state() && !has_given_up_) Fault("a layout or a delegation is left");
    for (size_t server = 0; server < run_.cluster.servers(); ++server) run_.Restart(server);
    Compare("the closed file", {0, kSize}, run_.cluster.storage.Contents(),
            Sure(&Change::acknowledged));
    for (const std::string& memory : read_memory_) {
      if (memory.find_first_not_of(kPoison) != std::string::npos)
        fault_ = "a read went on after its callback";
    }
  }

  Entropy& entropy_;
  std::string fault_;
  bool garbles_ = false;
  bool has_given_up_ = false;  // on the metadata server
  std::deque<Change> changes_;
  std::deque<std::string> read_memory_;
  std::deque<std::string> written_memory_;
  std::deque<StringSource> sources_;
  RequestId latest_ = 0;
  int pending_ = 0;

  ClusterSimulation run_;
  std::list<Walk> walks_;
  remote::FilePtr files_[2];
};

}  // namespace

std::string CheckManyLayouts(Entropy& entropy, ClusterTally& tally, bool garbles) {
  return ManyLayouts(entropy, tally).Check(garbles);
}

}  // namespace nfsxdr::testing
