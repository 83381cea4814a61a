// Report: counts what a transfer moves, shows its progress on a terminal, and prints the result.
#ifndef NFSXDR_TRANSFER_REPORT_H_
#define NFSXDR_TRANSFER_REPORT_H_

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "nfsxdr/nfs4/file_range.h"

namespace nfsxdr::transfer {

struct Traffic {
  const char* op = "";
  uint64_t calls = 0;
  uint64_t wire_bytes = 0;       // of calls and replies, with their record marks
  uint64_t read_wire_bytes = 0;  // what READ takes for the same file; 0 if that is beside the point
  uint64_t data_segments = 0;
  uint64_t hole_segments = 0;
  // Of a read from a server: its calls, the way that it took, and why if that was not READ_PLUS.
  std::vector<std::pair<const char*, uint64_t>> calls_by_op{};
  std::string_view method{};
  std::string_view fallback{};
  std::string_view unproved{};  // why holes that SEEK named were read all the same
  uint64_t sessions = 0;        // of a transfer to or from a server
  // As in RemoteStats.
  uint64_t data_servers = 0;
  uint64_t layout_failures = 0;
  std::string latest_failure{};
};

class Report {
 public:
  // Starts the clock.
  explicit Report(uint64_t file_bytes);
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report() { EraseProgress(); }

  Traffic& traffic() { return traffic_; }

  // For a file whose size shows only as it is read.
  void GrowTo(uint64_t file_bytes);
  // Each byte of the file is to be added once, in any order.
  void AddData(FileRange range);
  void AddHole(FileRange range) { done_bytes_ += range.length; }

  // Cheap enough to call for every reply.
  void ShowProgress();
  void EraseProgress();

  void Print(bool as_json, std::FILE* to = stdout);

 private:
  std::string Picture() const;

  uint64_t file_bytes_;
  uint64_t cell_bytes_;
  std::vector<uint64_t> data_in_cell_;
  uint64_t data_bytes_ = 0;
  uint64_t done_bytes_ = 0;
  Traffic traffic_;
  absl::Time start_;
  absl::Time next_progress_;
  bool progress_shown_ = false;
};

}  // namespace nfsxdr::transfer

#endif  // NFSXDR_TRANSFER_REPORT_H_
