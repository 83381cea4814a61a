#include <algorithm>
#include <deque>
#include <string>

#include "tests/client/engine_simulation.h"
#include "tests/client/scenarios.h"

namespace nfsxdr::testing {
namespace {

namespace op = remote::op;

// The file is a row of cells. Each change fills some with a byte of its own, or with zeros. Changes
// to a cell take effect in the order of their start, so it may hold the byte of the latest that
// surely ran, or of any after that.
class ManyRequests {
 public:
  ManyRequests(Entropy& entropy, SimulationTally& tally)
      : entropy_(entropy), tally_(tally), run_(entropy, AnyHabits(entropy)) {}

  std::string Check() {
    const ClientOptions options = {.io_size = 2 * kCell,
                                   .slots = 1 + static_cast<uint32_t>(entropy_.UpTo(7)),
                                   .connections = 1 + static_cast<uint32_t>(entropy_.UpTo(2))};
    peer_ = &run_.AddPeer(options, entropy_.OneIn(2) ? 6 * kCell : 1 << 20);
    rival_ = &run_.AddPeer({.io_size = kCell, .slots = 1});
    files_[0] = run_.Open(*peer_);
    files_[1] = run_.Open(*peer_);
    rivals_file_ = run_.Open(*rival_);
    if (!files_[0] || !files_[1] || !rivals_file_) return "the file cannot be opened";
    changes_.push_back({{0, kCells * kCell}, 0, /*acknowledged=*/true, /*stable=*/true});

    int mishaps = static_cast<int>(entropy_.UpTo(5));
    for (int requests = 0; requests < kRequests && fault_.empty();) {
      if (pending_ == 0 || (pending_ < 6 && entropy_.OneIn(6))) {
        StartAny();
        ++requests;
      }
      if (entropy_.OneIn(60))
        peer_->engine.Cancel(
            started_[started_.size() - 1 - entropy_.UpTo(std::min<size_t>(started_.size() - 1, 3))],
            {ClientError::Kind::kCancelled});
      if (mishaps != 0 && entropy_.OneIn(70)) {
        --mishaps;
        Mishap();
      }
      if ((!run_.Step() && pending_ != 0) || ++steps_ > 200'000) fault_ = Simulation::kStuck;
    }
    End();
    return fault_;
  }

 private:
  static constexpr size_t kCell = 2048;
  static constexpr size_t kCells = 8;
  static constexpr int kRequests = 40;
  static constexpr char kPoison = '\xee';

  struct Change {
    FileRange range;
    char byte;
    bool acknowledged = false;
    bool stable = false;
  };

  void Fault(const std::string& what) {
    if (fault_.empty()) fault_ = what;
  }

  // For each cell, the latest change that has this mark.
  std::vector<size_t> Floors(bool Change::* mark) const {
    std::vector<size_t> floors(kCells);
    for (size_t index = 0; index < changes_.size(); ++index) {
      const Change& change = changes_[index];
      if (change.*mark)
        std::fill_n(&floors[change.range.offset / kCell], change.range.length / kCell, index);
    }
    return floors;
  }

  // What lies past the end of `got` counts as zeros.
  void Compare(const char* what, FileRange range, std::string_view got,
               const std::vector<size_t>& floors) {
    for (uint64_t offset = range.offset; offset < range.end(); offset += kCell / 4 - 1) {
      const char byte = offset - range.offset < got.size() ? got[offset - range.offset] : '\0';
      const auto explains = [&](const Change& change) {
        return change.byte == byte && offset >= change.range.offset && offset < change.range.end();
      };
      if (std::none_of(changes_.begin() + static_cast<int>(floors[offset / kCell]), changes_.end(),
                       explains)) {
        return Fault(std::string(what) + " has the byte " + std::to_string(byte) + " at " +
                     std::to_string(offset));
      }
    }
  }

  // Once the client knows of a loss, which Close() must report, only what was stable is sure.
  uint64_t NoteLosses() {
    const uint64_t losses = files_[0]->shared->losses;
    if (std::exchange(losses_, losses) != losses) {
      for (Change& change : changes_) change.acknowledged = change.stable;
    }
    return losses;
  }

  template <class T, class Then>
  void Start(remote::Task<T> task, bool is_under_lock, const Then& then) {
    ++pending_;
    const uint64_t spell = is_under_lock && lock_is_taken_ ? spell_ : 0;
    started_.push_back(peer_->engine.Start(std::move(task), [=, this](const T& result) {
      --pending_;
      NoteLosses();
      const ClientError& error = remote::ErrorOf(result);
      using enum ClientError::Kind;
      if (error.kind == kCancelled || error.kind == kTimedOut) ++tally_.cancelled_requests;
      if (error.kind == kLockLost) ++tally_.refusals_for_lost_locks;
      if (error.kind == kBadReply || error.kind == kMisuse) Fault(error.message);
      if (error.ok() && spell == spell_) Fault("I/O went on under a lost lock");
      then(result);
    }));
    if (entropy_.OneIn(12))
      peer_->engine.SetDeadline(started_.back(),
                                run_.now + std::chrono::milliseconds(entropy_.UpTo(20)));
  }

  void StartChange(remote::Task<ClientError> task, size_t open, Change change,
                   std::string* memory = nullptr) {
    const bool stable = std::exchange(change.stable, false);
    Change& entry = changes_.emplace_back(change);
    Start(std::move(task), open == 0,
          [=, this, &entry, losses = NoteLosses()](const ClientError& error) {
            if (memory != nullptr) std::ranges::fill(*memory, kPoison);
            entry.stable = error.ok() && stable;
            entry.acknowledged = entry.stable || (error.ok() && losses == losses_);
          });
  }

  void StartRead(size_t open, FileRange range) {
    std::string& memory = read_memory_.emplace_back(range.length, '?');
    const uint64_t losses = NoteLosses();
    Start(
        op::Read(files_[open], range.offset, std::as_writable_bytes(std::span(memory)), {}),
        open == 0,
        [=, this, &memory, floors = Floors(&Change::acknowledged)](const ClientOr<size_t>& count) {
          if (count.ok() && losses == losses_)
            Compare("a read", range, {memory.data(), *count}, floors);
          std::ranges::fill(memory, kPoison);
        });
  }

  void StartFlush(size_t open) {
    Start(op::Flush(files_[open]), false,
          [this, before = changes_.size()](const ClientError& error) {
            if (error.ok() && losses_ != 0) Fault("a flush hides a loss");
            for (size_t index = 0; error.ok() && index < before; ++index)
              changes_[index].stable = changes_[index].acknowledged;
          });
  }

  // A spell lasts from one Lock() or Unlock() to the next.
  void ToggleLock() {
    const uint64_t spell = ++spell_;
    lock_is_taken_ = false;
    if (std::exchange(has_lock_, false)) {
      Start(op::Unlock(files_[0], remote::kWholeFile), false, [](const ClientError&) {});
    } else {
      Start(op::Lock(files_[0], remote::kWholeFile, LockKind::kExclusive), false,
            [=, this](const ClientError& error) { has_lock_ = spell == spell_ && error.ok(); });
    }
  }

  // If the rival gets the lock, the client's is lost. A server that restarts may forget that.
  void TryRival() {
    const uint64_t spell = has_lock_ ? spell_ : 0;
    const uint64_t restarts = run_.restarts;
    rival_->engine.Start(op::Lock(rivals_file_, {0, 1}, LockKind::kShared),
                         [=, this](const ClientError& error) {
                           if (error.ok() && spell == spell_ && restarts == run_.restarts)
                             lock_is_taken_ = true;
                         });
    rival_->engine.Start(op::Unlock(rivals_file_, {0, 1}), [](const ClientError&) {});
  }

  void StartAny() {
    const size_t open = entropy_.OneIn(3) ? 1 : 0;
    const remote::FilePtr& file = files_[open];
    const size_t first = entropy_.UpTo(kCells - 1);
    const FileRange range = {first * kCell,
                             (1 + entropy_.UpTo(std::min<size_t>(kCells - 1 - first, 4))) * kCell};
    const uint64_t kind = entropy_.UpTo(19);
    if (kind < 10) {
      const auto byte = static_cast<char>(changes_.size());
      std::string& data = written_memory_.emplace_back(range.length, byte);
      return StartChange(kind == 0 ? op::WriteBorrowed(file, range.offset, data, nullptr, {})
                                   : op::Write(file, range.offset, data, kind == 1),
                         open, {range, byte, false, kind < 2}, &data);
    }
    if (kind == 10) return StartChange(op::PunchHole(file, range), open, {range, 0, false, true});
    if (kind == 11) {
      return StartChange(op::SetAttributes(file, {.size = range.offset}), open,
                         {{range.offset, kCells * kCell - range.offset}, 0, false, true});
    }
    if (kind == 12) return StartFlush(open);
    if (kind == 13) return ToggleLock();
    if (kind == 14) TryRival();
    StartRead(open, range);
  }

  void Mishap() {
    switch (entropy_.UpTo(6)) {
      case 0:
        ++tally_.cuts;
        return run_.Cut(*peer_);
      case 1:
        ++tally_.calls_after_giving_up;
        return run_.GiveUp(*peer_);
      case 2:
        ++tally_.expiries;
        run_.Stall();
        return TryRival();
      case 3:
        run_.server.drop_an_open = true;
        return;
      default:
        ++tally_.restarts;
        ++spell_;
        lock_is_taken_ = false;
        run_.Restart();
        Compare("the disk", {0, kCells * kCell}, run_.server.durable, Floors(&Change::stable));
    }
  }

  void End() {
    if (!run_.RunUntil([&] { return pending_ == 0; })) Fault(Simulation::kStuck);
    for (const remote::FilePtr& file : files_) {
      const ClientError error = run_.Finish(*peer_, op::Close(file));
      if (error.ok() != (NoteLosses() == 0)) Fault("closing gives \"" + error.message + "\"");
    }
    if (!run_.RunUntil([&] {
          return run_.calls_on_their_way() == 0 && rival_->engine.idle() && peer_->engine.idle();
        }))
      Fault(Simulation::kStuck);
    tally_.rewrites += files_[0]->shared->rewrites;
    run_.Restart();
    Compare("the closed file", {0, kCells * kCell}, run_.server.durable,
            Floors(&Change::acknowledged));
    for (const std::string& memory : read_memory_) {
      if (memory.find_first_not_of(kPoison) != std::string::npos)
        Fault("a read went on after its callback");
    }
  }

  Entropy& entropy_;
  SimulationTally& tally_;
  std::string fault_;
  std::deque<Change> changes_;
  std::deque<std::string> read_memory_;
  std::deque<std::string> written_memory_;
  std::vector<RequestId> started_;
  int pending_ = 0;
  int steps_ = 0;
  uint64_t losses_ = 0;
  uint64_t spell_ = 1;
  bool has_lock_ = false;
  bool lock_is_taken_ = false;

  EngineSimulation run_;
  EngineSimulation::Peer* peer_ = nullptr;
  EngineSimulation::Peer* rival_ = nullptr;
  remote::FilePtr files_[2];  // only the first is ever locked
  remote::FilePtr rivals_file_;
};

}  // namespace

std::string CheckManyRequests(Entropy& entropy, SimulationTally& tally) {
  return ManyRequests(entropy, tally).Check();
}

}  // namespace nfsxdr::testing
