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

#include "nfsxdr/nfs4/reads/read_source.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/testing/entropy.h"
#include "nfsxdr/testing/oracle.h"
#include "nfsxdr/testing/sparse_file.h"

namespace nfsxdr::testing {

// Returns one line that says where the fault is, and gives the rule in words.
std::string ToString(const Verdict& verdict);

// All that happens in a scenario. ArbitraryPlan() makes one, or fill it in for a case of your own.
struct ScenarioPlan {
  // The file, before any change.
  SparseFile file{};
  uint64_t offset = 0;  // Where the request starts.
  uint32_t count = 0;   // The number of bytes requested.
  // The most bytes that the result may take, from its status on.
  size_t budget = SIZE_MAX;
  // The rough size of the file's runs of data and holes. It suits an encoder as its smallest hole.
  uint32_t unit = 4096;
  // A read that would cross this offset stops there.
  std::optional<uint64_t> short_read_at{};
  // A read that includes this byte fails.
  std::optional<uint64_t> error_at{};
  // If set, it takes the file's place after `calls_before_change` calls to storage.
  std::optional<SparseFile> changed_file{};
  // The number of calls that still see `file`.
  uint32_t calls_before_change = 0;
};

// Which troubles an arbitrary scenario may have.
struct ScenarioOptions {
  bool tight_budgets = true;  // A budget that is too small for the whole reply.
  bool short_reads = true;    // A read that stops early.
  bool errors = true;         // A read that fails.
  bool changes = true;        // A file that changes between two calls.
};

// Returns a plan of at most 48 runs and 100 KiB, which may lie at any offset. The count is at most
// 128 KiB, and the budget at least 12, which holds a result of no segments.
ScenarioPlan ArbitraryPlan(Entropy& entropy, const ScenarioOptions& options = {});

// Returns a valid READ_PLUS4res for testing clients: short or whole, with neighbours of one type,
// zeros as data, and holes that overhang either end. It heeds only the plan's file and request.
std::vector<std::byte> ArbitraryReadPlusResult(Entropy& entropy, const ScenarioPlan& plan);

// Storage that acts out a plan, and records what it did for the oracle. Use a new one for each
// reply.
class ReadScenario final : public ReadSource {
 public:
  // Keeps the plan, or makes one with ArbitraryPlan(). It borrows nothing.
  explicit ReadScenario(ScenarioPlan plan);
  explicit ReadScenario(Entropy& entropy, const ScenarioOptions& options = {})
      : ReadScenario(ArbitraryPlan(entropy, options)) {}
  ReadScenario(const ReadScenario&) = delete;
  ReadScenario& operator=(const ReadScenario&) = delete;

  // The plan, which lasts as long as the scenario.
  const ScenarioPlan& plan() const { return plan_; }
  // The request to answer, with the anonymous stateid.
  ReadPlus4Args args() const { return {.offset = plan_.offset, .count = plan_.count}; }
  // The most bytes that the result may take, from its status on.
  size_t budget() const { return plan_.budget; }

  // Returns the file's size, as fstat() would.
  uint64_t FileSize() { return NextCall().size(); }
  // As SparseFile::SeekData(), on the file as it now is.
  uint64_t SeekData(uint64_t offset, SeekView view = SeekView::kCurrent) {
    return NextCall().SeekData(offset, view);
  }
  // As SparseFile::SeekHole(), on the file as it now is.
  uint64_t SeekHole(uint64_t offset, SeekView view = SeekView::kCurrent) {
    return NextCall().SeekHole(offset, view);
  }
  // Reads as pread() would. Returns the number of bytes, which may be fewer than the file has, or
  // nothing for an I/O error.
  std::optional<size_t> Pread(uint64_t offset, std::span<std::byte> destination);

  // GetSize(), FindHole() and Read() offer the same storage to this library's encoders.
  Size GetSize() override { return {.bytes = FileSize()}; }
  std::optional<FileRange> FindHole(FileRange within) override;
  void Read(DataSlot& slot) override;

  // Whether a read was short or failed, or the file changed, so far.
  bool disturbed() const { return read_short_ || read_failed_ || changed_; }

  // Returns the facts for the oracle. Call it after the encoder has run. They forbid empty replies,
  // and errors unless a read failed or the budget is under 32 bytes. They borrow from the scenario.
  ReadFacts facts() const;

  // Unless the verdict is ok, prints it with the scenario, and aborts.
  void CheckOrDie(const Verdict& verdict) const;
  // Describes the request, the file and the troubles so far, a line for each.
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
