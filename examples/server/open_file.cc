#include "examples/server/open_file.h"

#include <sys/uio.h>

#include <algorithm>
#include <utility>

namespace nfsxdr::server {

bool ScanHint::MaySkipScan(uint64_t change) {
  if (change_.exchange(change) != change) RecordScan(/*found_zeros=*/true);
  if (skips_left_ <= 0) return false;
  --skips_left_;
  return true;
}

// A scanned read costs about twice an unscanned one, so the longest run keeps scans under 1%.
void ScanHint::RecordScan(bool found_zeros) {
  constexpr int32_t kShortestRun = 16;
  constexpr int32_t kLongestRun = 256;
  const int32_t run = found_zeros ? 0 : std::clamp(run_ * 4, kShortestRun, kLongestRun);
  run_ = run;
  skips_left_ = run;
}

OpenFile::OpenFile(Node node, bool writable, std::atomic<size_t>& census)
    : node_(std::move(node)), writable_(writable), census_(census) {
  ++census_;
}

bool OpenFile::suits_uring() {
  if (suits_uring_ == Answer::kUnknown) {
    // Far past the end, where it starts no read-ahead.
    char byte = 0;
    const iovec target = {&byte, 1};
    const bool refused =
        preadv2(fd(), &target, 1, INT64_MAX - 1, RWF_NOWAIT) < 0 && errno == EOPNOTSUPP;
    suits_uring_ = refused ? Answer::kNo : Answer::kYes;
  }
  return suits_uring_ == Answer::kYes;
}

}  // namespace nfsxdr::server
