// Backoff: the waits between tries while a server answers NFS4ERR_DELAY or NFS4ERR_GRACE.
#ifndef EXAMPLES_CLIENT_BACKOFF_H_
#define EXAMPLES_CLIENT_BACKOFF_H_

#include <algorithm>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "examples/common/program.h"
#include "examples/common/status.h"
#include "nfsxdr/interop/status.h"

namespace nfsxdr::examples {

inline bool MeansTryLater(Nfsstat4 status) {
  return status == Nfsstat4::kDelay || status == Nfsstat4::kGrace;
}

class Backoff {
 public:
  explicit Backoff(absl::Duration patience) : patience_(patience) {}

  // Sleeps, longer each time. Once the patience is used up it fails with `why` instead.
  absl::Status Wait(Nfsstat4 why) {
    if (waited_ >= patience_) {
      return Within("gave up after " + absl::FormatDuration(patience_), ToStatus(why));
    }
    const absl::Duration pause = std::clamp(waited_, absl::Milliseconds(5), absl::Seconds(1));
    absl::SleepFor(pause);
    waited_ += pause;
    return CheckInterrupt();
  }

  void Reset() { waited_ = absl::ZeroDuration(); }

 private:
  absl::Duration patience_;
  absl::Duration waited_;
};

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_CLIENT_BACKOFF_H_
