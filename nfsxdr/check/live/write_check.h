// `check --write`: changes files in a folder of its own, and holds the server to a model.

#ifndef NFSXDR_CHECK_LIVE_WRITE_CHECK_H_
#define NFSXDR_CHECK_LIVE_WRITE_CHECK_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "nfsxdr/check/findings.h"
#include "nfsxdr/remote/remote_types.h"

namespace nfsxdr::check {

struct WriteCheck {
  // Each round starts in an empty folder.
  static constexpr size_t kStepsInARound = 100;

  uint32_t seed = 0;
  uint32_t steps = 1500;
  std::vector<Rule> ignored{};           // Their faults neither end the run nor get a sequence.
  std::chrono::seconds shrink_time{30};  // The search for short sequences ends after so long.
};

// `url` names a directory. Once `options.interrupted` returns true, it removes its folder and ends.
void CheckWrites(const std::string& url, RemoteOptions options, const WriteCheck& what,
                 Findings& findings);

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_LIVE_WRITE_CHECK_H_
