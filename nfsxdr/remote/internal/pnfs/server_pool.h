// ServerPool: the data servers that a client knows, and which addresses a layout may name.
#ifndef NFSXDR_REMOTE_INTERNAL_PNFS_SERVER_POOL_H_
#define NFSXDR_REMOTE_INTERNAL_PNFS_SERVER_POOL_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "nfsxdr/remote/internal/pnfs/data_server.h"

namespace nfsxdr::internal::remote {

// Where an address leads.
enum class Reach : uint8_t {
  kNetwork,
  kLoopback,
  kNowhere,  // unspecified, multicast, broadcast or link-local, or port 0
};
Reach ReachOf(const SocketAddress& address);

class ServerPool {
 public:
  static constexpr size_t kMaxServers = 256;
  static constexpr size_t kMaxAddresses = 4;  // of one

  ServerPool(const ClientSession& metadata, std::chrono::milliseconds patience)
      : metadata_(metadata), patience_(patience) {}

  // Returns the server that there is, or a new one. With no `user`, calls are the client's own.
  ClientOr<std::shared_ptr<DataServer>> Find(const List<Netaddr4>& offered, uint32_t version,
                                             std::optional<LayoutUser> user);

  const std::map<std::string, std::shared_ptr<DataServer>>& all() const { return servers_; }
  // Whether a session other than `asking` has this ID.
  bool IsTaken(const Sessionid4& id, const ClientSession* asking) const;
  // Of all that there have been.
  uint64_t made() const { return made_; }
  uint64_t bytes_sent() const;
  uint64_t bytes_received() const;

  // A server elsewhere must not be able to aim the client at its own machine's private services.
  bool allows_loopback = false;

 private:
  std::shared_ptr<DataServer> Make(std::vector<SocketAddress> addresses, uint32_t version,
                                   std::optional<LayoutUser> user);
  void DropUnused();

  const ClientSession& metadata_;
  std::chrono::milliseconds patience_;
  std::map<std::string, std::shared_ptr<DataServer>> servers_;
  uint64_t made_ = 0;
  uint64_t sent_by_dropped_ = 0;
  uint64_t received_by_dropped_ = 0;
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_PNFS_SERVER_POOL_H_
