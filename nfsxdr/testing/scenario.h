// ReadScenario: a sparse file, a request and a budget, on storage that may read short, fail, or
// change between two calls. Let an encoder answer from it, and then ask for the verdict.
#ifndef NFSXDR_TESTING_SCENARIO_H_
#define NFSXDR_TESTING_SCENARIO_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/nfs4/read_source.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/testing/entropy.h"
#include "nfsxdr/testing/oracle.h"
#include "nfsxdr/testing/sparse_file.h"

namespace nfsxdr::testing {

// One line: where the fault is, and the rule in words.
std::string ToString(const Verdict& verdict);

struct ScenarioPlan {
  SparseFile file{};
  uint64_t offset = 0;
  uint32_t count = 0;
  size_t budget = SIZE_MAX;  // see ReadFacts
  // The size of the file's features: a fitting smallest hole for the encoder.
  uint32_t unit = 4096;
  // A read that would cross this offset stops there.
  std::optional<uint64_t> short_read_at{};
  // A read that includes this byte fails.
  std::optional<uint64_t> error_at{};
  // Takes the file's place after that many calls to storage.
  std::optional<SparseFile> changed_file{};
  uint32_t calls_before_change = 0;
};

struct ScenarioOptions {
  bool tight_budgets = true;
  bool short_reads = true;
  bool errors = true;
  bool changes = true;
};

// At most 48 runs and 100 KiB, which may lie at any offset. The count is at most 128 KiB, and the
// budget at least 12, which holds a result of no segments.
ScenarioPlan ArbitraryPlan(Entropy& entropy, const ScenarioOptions& options = {});

// A valid READ_PLUS4res for testing clients: short or whole, with neighbours of one type, zeros as
// data, and holes that overhang either end. It heeds only the plan's file and request.
std::vector<std::byte> ArbitraryReadPlusResult(Entropy& entropy, const ScenarioPlan& plan);

// One serves one reply.
class ReadScenario final : public ReadSource {
 public:
  explicit ReadScenario(ScenarioPlan plan);
  explicit ReadScenario(Entropy& entropy, const ScenarioOptions& options = {})
      : ReadScenario(ArbitraryPlan(entropy, options)) {}
  ReadScenario(const ReadScenario&) = delete;
  ReadScenario& operator=(const ReadScenario&) = delete;

  const ScenarioPlan& plan() const { return plan_; }
  ReadPlus4Args args() const { return {.offset = plan_.offset, .count = plan_.count}; }
  size_t budget() const { return plan_.budget; }

  // Storage as POSIX has it; see SparseFile. Pread() gives nothing for an I/O error.
  uint64_t FileSize() { return NextCall().size(); }
  uint64_t SeekData(uint64_t offset, SeekView view = SeekView::kCurrent) {
    return NextCall().SeekData(offset, view);
  }
  uint64_t SeekHole(uint64_t offset, SeekView view = SeekView::kCurrent) {
    return NextCall().SeekHole(offset, view);
  }
  std::optional<size_t> Pread(uint64_t offset, std::span<std::byte> destination);

  // The same storage, for this library's encoders.
  Size GetSize() override { return {.bytes = FileSize()}; }
  std::optional<FileRange> FindHole(FileRange within) override;
  void Read(DataSlot& slot) override;

  // Whether a read was short or failed, or the file changed, so far.
  bool disturbed() const { return read_short_ || read_failed_ || changed_; }

  // For the oracle, once the encoder has run. They forbid empty replies, and errors unless a read
  // failed or the budget is under 32 bytes. They borrow from the scenario.
  ReadFacts facts() const;

  // Unless the verdict is ok, prints it with the scenario, and aborts.
  void CheckOrDie(const Verdict& verdict) const;
  std::string ToString() const;

 private:
  const SparseFile& NextCall();

  ScenarioPlan plan_;
  std::vector<FileExtent> extents_;
  std::vector<FileExtent> changed_extents_;
  FileImage image_;
  FileImage changed_image_;
  uint64_t calls_ = 0;
  bool read_short_ = false;
  bool read_failed_ = false;
  bool changed_ = false;
};

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_SCENARIO_H_
