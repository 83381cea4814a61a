// Judges a running server: records what it answers to a Probe, and checks that recording.

#ifndef NFSXDR_CHECK_LIVE_LIVE_H_
#define NFSXDR_CHECK_LIVE_LIVE_H_

#include <cstddef>
#include <string>

#include "nfsxdr/check/findings.h"
#include "nfsxdr/check/local_copy.h"
#include "nfsxdr/remote/remote_types.h"

namespace nfsxdr::check {

inline constexpr size_t kMaxRecordedBytes = size_t{128} << 20;

// `url` names a file. If `copy` is null, the server's READ says what the file holds.
void CheckServer(const std::string& url, RemoteOptions options, const LocalCopy* copy,
                 Findings& findings);

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_LIVE_LIVE_H_
