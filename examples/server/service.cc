#include "examples/server/service.h"

#include <fcntl.h>

#include <cstring>
#include <utility>

namespace nfsxdr::server {

std::unique_ptr<Service> Service::Create(const Options& options, std::string& error) {
  const auto fail = [&](const std::string& what) {
    error = what + ": " + std::strerror(errno);
    return nullptr;
  };
  auto root = std::make_shared<Node>();
  if (MakeNode(Descriptor(open(options.root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)), *root) !=
      Nfsstat4::kOk) {
    return fail("cannot serve " + options.root);
  }
  if (access(ProcPath(root->fd).c_str(), F_OK) != 0) return fail("cannot use /proc/self/fd");
  return std::make_unique<Service>(options, std::move(root));
}

Service::Service(Options chosen, NodePtr root)
    : options(std::move(chosen)), tree(std::move(root)), sessions(SessionOptions()) {}

// Each run has an owner of its own, which tells clients that two instances share no state.
SessionServerOptions Service::SessionOptions() {
  return {
      .roles = (options.data_servers.empty() ? kExchgid4FlagUseNonPnfs : kExchgid4FlagUsePnfsMds) |
               (options.is_data_server ? kExchgid4FlagUsePnfsDs : 0),
      .lease = kLease,
      .max_io_size = kMaxIoSize,
      .max_message_size = kMaxMessageSize,
      .make_client_data = [this] {
        const auto files = std::make_shared<RecentFiles>();
        const std::lock_guard lock(mutex_);
        recent_files_.push_back(files);
        return files;
      }};
}

void Service::Tick(std::chrono::steady_clock::time_point now) {
  sessions.ExpireLeases(now);
  const std::lock_guard lock(mutex_);
  std::erase_if(recent_files_, [](const std::weak_ptr<RecentFiles>& weak) {
    const std::shared_ptr<RecentFiles> files = weak.lock();
    if (files != nullptr) files->Tick();
    return files == nullptr;
  });
}

}  // namespace nfsxdr::server
