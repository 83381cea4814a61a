// VerifierTrail: the write verifiers that a server gives for one file (RFC 5661 §18.32.3).
//
// A verifier that changes once is no fault: that is how a server says that it has restarted, or
// that it could not write back, perhaps for a client that is not in the traffic.

#ifndef NFSXDR_CHECK_WRITES_VERIFIER_TRAIL_H_
#define NFSXDR_CHECK_WRITES_VERIFIER_TRAIL_H_

#include <cstdint>
#include <optional>

#include "nfsxdr/check/writes/change.h"
#include "nfsxdr/check/writes/occasion.h"

namespace nfsxdr::check {

class VerifierTrail {
 public:
  // So many COMMITs in a row that disown their writes, with no restart, are a fault.
  static constexpr int kMaxFailedCommits = 3;

  // What has become of the unstable writes.
  enum class News { kNothing, kMayBeLost, kCommitted };

  // `restarts` counts the signs of a restart in the traffic so far. `change_before` is the file's
  // change attribute, if that has been shown since its last change.
  News Changed(const Change& change, std::optional<uint64_t> change_before, uint64_t restarts,
               const Occasion& occasion);
  News Committed(const Commit4Args& asked, uint64_t restarts, const Occasion& occasion);
  // A GETATTR that ran after all changes.
  void Told(uint64_t size, std::optional<uint64_t> change, const Occasion& occasion);
  // The file may have been cut short.
  void ForgetSize() { promise_.reset(); }

  bool has_unstable_writes() const { return unstable_.has_value(); }

 private:
  struct Sighting {
    Verifier4 verifier{};
    Moment when;
    uint64_t link = 0;
  };
  struct Unstable {
    Sighting last;
    uint64_t begin = 0;
    uint64_t end = 0;
  };
  // The size that unstable writes have given the file.
  struct Promise {
    uint64_t size = 0;
    std::optional<uint64_t> change_before;
    uint64_t restarts = 0;
    std::optional<Moment> committed{};
    bool spans_restart = false;
  };

  News Saw(const Verifier4& verifier, const Occasion& occasion);

  // The first sightings of the last two verifiers.
  std::optional<Sighting> previous_;
  std::optional<Sighting> current_;
  std::optional<Unstable> unstable_;
  std::optional<Promise> promise_;
  int failed_commits_ = 0;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_WRITES_VERIFIER_TRAIL_H_
