#include "nfsxdr/server/internal/service.h"

#include <utility>

#include "nfsxdr/server/internal/file_attributes.h"
#include "nfsxdr/session/server/internal/secrets.h"

namespace nfsxdr::internal::serving {
namespace {

SessionServerOptions SessionOptionsOf(Service& service) {
  const ServerOptions& all = service.options;
  SessionServerOptions options = all.sessions;
  options.roles =
      (all.stripes.data_servers.empty() ? kExchgid4FlagUseNonPnfs : kExchgid4FlagUsePnfsMds) |
      (all.stripes.is_data_server ? kExchgid4FlagUsePnfsDs : 0);
  if (!service.traits.error.empty()) {
    service.error = service.traits.error;
  } else if (all.max_memory / 8 < options.max_message_size) {
    service.error = "max_memory must be at least 8 times sessions.max_message_size";
  } else if (all.max_calls_per_connection == 0) {
    service.error = "max_calls_per_connection must not be 0";
  } else if (all.stripes.unit == 0 || all.stripes.unit % 4096 != 0) {
    service.error = "stripes.unit must be a multiple of 4096";
  } else if (!all.state_directory.empty()) {
    service.error = service.client_list.Open(all.state_directory, options);
  }
  return options;
}

}  // namespace

Service::Service(FileSystemRef storage, ServerOptions chosen)
    : can(storage),
      traits(can.files.traits()),
      read_only(traits.read_only ||
                !(can.writes || can.sets_stat || can.adds_names || can.removes_names || can.links)),
      options(std::move(chosen)),
      run(internal::Secrets().Next()),
      supported_attributes(SupportedAttributes(can)),
      opens(can.files),
      sessions(SessionOptionsOf(*this)) {}

}  // namespace nfsxdr::internal::serving
