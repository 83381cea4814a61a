#include "examples/server/service.h"

#include <fcntl.h>
#include <sys/random.h>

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
  uint64_t random = 0;
  if (getrandom(&random, sizeof random, 0) < 0) return fail("cannot get a random number");
  return std::make_unique<Service>(options, std::move(root), random);
}

Service::Service(Options chosen, NodePtr root, uint64_t random)
    : options(std::move(chosen)),
      identity("nfsxdr-" + std::to_string(random)),
      write_epoch(random),
      tree(std::move(root)),
      registry(static_cast<uint32_t>(random)) {}

}  // namespace nfsxdr::server
