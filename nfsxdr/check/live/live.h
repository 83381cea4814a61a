// Judges a running server: records what it answers to a Probe, and checks that recording.

#ifndef NFSXDR_CHECK_LIVE_LIVE_H_
#define NFSXDR_CHECK_LIVE_LIVE_H_

#include <chrono>
#include <cstddef>
#include <string>

#include "nfsxdr/check/findings.h"
#include "nfsxdr/check/local_copy.h"

namespace nfsxdr::check {

inline constexpr size_t kMaxRecordedBytes = size_t{128} << 20;

// `url` names a file. If `copy` is null, the server's READ says what the file holds.
void CheckServer(const std::string& url, std::chrono::seconds timeout, const LocalCopy* copy,
                 Findings& findings);

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_LIVE_LIVE_H_
