#include "nfsxdr/server/internal/service.h"

#include <algorithm>
#include <utility>

#include "nfsxdr/server/internal/file_attributes.h"
#include "nfsxdr/session/server/internal/secrets.h"

namespace nfsxdr::internal::serving {
namespace {

FileSystemTraits TraitsOf(const FileSystemRef& can) {
  FileSystemTraits traits = can.files.traits();
  if (!can.locates) traits.layouts = LayoutKind::kNone;
  return traits;
}

// Without a state directory there is no grace, so after a crash others could change a file whose
// delegation a client still relies on.
StateKinds LoanKindsOf(const Service& service) {
  const bool delegates = service.can.watches && service.options.delegates &&
                         !service.options.state_directory.empty() &&
                         service.traits.max_hold >= std::chrono::seconds(15);
  return (delegates ? KindsOf(StateKind::kDelegation) : 0) |
         (service.traits.layouts != LayoutKind::kNone ? KindsOf(StateKind::kLayout) : 0);
}

// A client may rely on a delegation until one lease after its revocation, and that must be over
// while the storage still holds a change back. Opens and locks last the full lease all the same.
RecallTimes RecallTimesOf(const Service& service) {
  constexpr std::chrono::seconds kLateTicks{3};
  const std::chrono::seconds full = service.options.sessions.lease;
  const std::chrono::seconds hold = service.traits.max_hold;
  if (!service.delegates()) return {full, full};
  const std::chrono::seconds lease = std::min(full, hold / 3 * 2);
  return {lease, std::min(lease, hold - lease - kLateTicks)};
}

SessionServerOptions SessionOptionsOf(Service& service) {
  const ServerOptions& all = service.options;
  SessionServerOptions options = all.sessions;
  const bool gives_layouts = service.traits.layouts != LayoutKind::kNone;
  options.roles = (gives_layouts ? kExchgid4FlagUsePnfsMds : 0) |
                  (all.is_data_server ? kExchgid4FlagUsePnfsDs : 0);
  if (options.roles == 0) options.roles = kExchgid4FlagUseNonPnfs;
  if (!service.traits.error.empty()) {
    service.error = service.traits.error;
  } else if (all.max_memory / 8 < options.max_message_size) {
    service.error = "max_memory must be at least 8 times sessions.max_message_size";
  } else if (all.max_calls_per_connection == 0) {
    service.error = "max_calls_per_connection must not be 0";
  } else if (!all.state_directory.empty()) {
    service.error = service.client_list.Open(all.state_directory, options);
  }
  return options;
}

}  // namespace

Service::Service(FileSystemRef storage, ServerOptions chosen)
    : can(storage),
      traits(TraitsOf(can)),
      read_only(traits.read_only ||
                !(can.writes || can.sets_stat || can.adds_names || can.removes_names || can.links)),
      options(std::move(chosen)),
      run(internal::Secrets().Next()),
      supported_attributes(SupportedAttributes(can)),
      layout_type(traits.layouts == LayoutKind::kFlexibleFiles ? Layouttype4::kFlexFiles
                                                               : Layouttype4::kFiles),
      loan_kinds(LoanKindsOf(*this)),
      recall_times(RecallTimesOf(*this)),
      serves_only_data(options.is_data_server && traits.layouts == LayoutKind::kNone),
      opens(can.files),
      devices(run),
      sessions(SessionOptionsOf(*this)) {}

}  // namespace nfsxdr::internal::serving
