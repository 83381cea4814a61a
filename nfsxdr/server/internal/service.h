// Service: what the calls of one server share.
#ifndef NFSXDR_SERVER_INTERNAL_SERVICE_H_
#define NFSXDR_SERVER_INTERNAL_SERVICE_H_

#include <atomic>
#include <bit>
#include <cstdint>
#include <string>

#include "nfsxdr/server/file_system.h"
#include "nfsxdr/server/internal/client_list.h"
#include "nfsxdr/server/internal/coordination.h"
#include "nfsxdr/server/internal/devices.h"
#include "nfsxdr/server/server_options.h"
#include "nfsxdr/session/session_server.h"

namespace nfsxdr::internal::serving {

struct Service {
  Service(FileSystemRef storage, ServerOptions chosen);

  Verifier4 VerifierAfter(uint64_t failures) const {
    return std::bit_cast<Verifier4>(run + failures);
  }

  bool delegates() const { return (loan_kinds & KindsOf(StateKind::kDelegation)) != 0; }

  const FileSystemRef can;
  const FileSystemTraits traits;
  const bool read_only;
  const ServerOptions options;
  const uint64_t run;  // random
  const Bitmap supported_attributes;
  const Layouttype4 layout_type;  // unless `traits` has no layouts
  const StateKinds loan_kinds;    // those that it grants
  const RecallTimes recall_times;
  const bool serves_only_data;
  std::string error;

  // Each may have lost unstable writes, so the write verifier moves with it.
  std::atomic<uint64_t> failed_syncs = 0;
  alignas(64) std::atomic<uint64_t> changes = 0;  // for files that have no version of their own
  std::atomic<uint64_t> connections_made = 0;
  struct {
    std::atomic<uint64_t> compounds, reads, read_pluses, read_bytes, sendfiles, written_bytes,
        layouts, delegations;
  } counters{};

  Turns name_changes;
  SyncRounds syncs;
  OpenCounts opens;
  Devices devices;
  ClientList client_list;
  SessionServer sessions;  // last, since its opens refer to the rest
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_SERVICE_H_
