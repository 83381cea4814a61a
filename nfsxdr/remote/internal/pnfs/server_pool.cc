#include "nfsxdr/remote/internal/pnfs/server_pool.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal::remote {
namespace {

Reach ReachOfIpv4(uint32_t in_network_order) {
  const uint32_t host = ntohl(in_network_order);
  if (host >> 24 == 127) return Reach::kLoopback;
  const bool is_link_local = host >> 16 == 0xa9fe;
  return host >> 24 == 0 || host >> 24 >= 224 || is_link_local ? Reach::kNowhere : Reach::kNetwork;
}

}  // namespace

Reach ReachOf(const SocketAddress& address) {
  if (address.storage.ss_family == AF_INET) {
    sockaddr_in v4;
    std::memcpy(&v4, &address.storage, sizeof v4);
    return v4.sin_port == 0 ? Reach::kNowhere : ReachOfIpv4(v4.sin_addr.s_addr);
  }
  sockaddr_in6 v6;
  std::memcpy(&v6, &address.storage, sizeof v6);
  const in6_addr* const host = &v6.sin6_addr;
  if (v6.sin6_port == 0 || IN6_IS_ADDR_UNSPECIFIED(host) || IN6_IS_ADDR_MULTICAST(host) ||
      IN6_IS_ADDR_LINKLOCAL(host)) {
    return Reach::kNowhere;
  }
  if (IN6_IS_ADDR_V4MAPPED(host)) return ReachOfIpv4(host->s6_addr32[3]);
  return IN6_IS_ADDR_LOOPBACK(host) ? Reach::kLoopback : Reach::kNetwork;
}

ClientOr<std::shared_ptr<DataServer>> ServerPool::Find(const List<Netaddr4>& offered,
                                                       uint32_t version,
                                                       std::optional<LayoutUser> user) {
  std::string key = std::to_string(version);
  // A session has one credential.
  if (user && version != 3)
    key += " " + std::to_string(user->uid) + ":" + std::to_string(user->gid);
  std::vector<SocketAddress> addresses;
  for (const Netaddr4& each : offered) {
    SocketAddress address;
    if (addresses.size() == kMaxAddresses || (each.r_netid != "tcp" && each.r_netid != "tcp6") ||
        !ParseUniversalAddress(each.r_addr, address).ok()) {
      continue;
    }
    const Reach reach = ReachOf(address);
    if (reach == Reach::kNowhere || (reach == Reach::kLoopback && !allows_loopback)) continue;
    addresses.push_back(address);
    key += " " + ToString(each.r_addr);
  }
  if (addresses.empty()) {
    return ClientError{ClientError::Kind::kConnection,
                       "a data server has no TCP address that this client may connect to"};
  }
  if (const auto found = servers_.find(key); found != servers_.end()) return found->second;
  if (servers_.size() == kMaxServers) DropUnused();
  if (servers_.size() == kMaxServers) {
    return ClientError{ClientError::Kind::kConnection,
                       "the layouts name over " + std::to_string(kMaxServers) + " data servers"};
  }
  ++made_;
  return servers_.emplace(key, Make(std::move(addresses), version, user)).first->second;
}

std::shared_ptr<DataServer> ServerPool::Make(std::vector<SocketAddress> addresses, uint32_t version,
                                             std::optional<LayoutUser> user) {
  const ClientOptions& own = metadata_.options();
  if (version == 3) return MakeNfs3Server(std::move(addresses), own.io_size);
  CredentialStorage storage;
  const auto made = std::make_shared<const ClientSession*>();
  // A data server knows the client's opens by its name (RFC 5661 §13.1).
  const ClientOptions options = {
      .owner = user ? "" : own.owner,
      .incarnation = own.incarnation,
      .credential = user ? user->Credential(storage) : own.credential,
      .io_size = own.io_size,
      .slots = DataServer::kSlots,
      .patience = patience_,
      .exchange_flags = kExchgid4FlagUsePnfsDs,
      .grace_patience = patience_,
      .is_id_taken = [this, made](const Sessionid4& id) { return IsTaken(id, *made); }};
  std::shared_ptr<DataServer> server = MakeNfs4Server(std::move(addresses), options);
  *made = server->session();
  return server;
}

// Their sessions are left to their leases.
void ServerPool::DropUnused() {
  std::erase_if(servers_, [&](const auto& each) {
    if (each.second.use_count() != 1) return false;
    sent_by_dropped_ += each.second->channel().bytes_sent();
    received_by_dropped_ += each.second->channel().bytes_received();
    return true;
  });
}

bool ServerPool::IsTaken(const Sessionid4& id, const ClientSession* asking) const {
  const auto has_it = [&](const ClientSession* session) {
    return session != nullptr && session != asking && session->sessions_made() != 0 &&
           session->id() == id;
  };
  return has_it(&metadata_) || std::ranges::any_of(servers_, [&](const auto& each) {
           return has_it(each.second->session());
         });
}

uint64_t ServerPool::bytes_sent() const {
  uint64_t sum = sent_by_dropped_;
  for (const auto& [key, server] : servers_) sum += server->channel().bytes_sent();
  return sum;
}

uint64_t ServerPool::bytes_received() const {
  uint64_t sum = received_by_dropped_;
  for (const auto& [key, server] : servers_) sum += server->channel().bytes_received();
  return sum;
}

}  // namespace nfsxdr::internal::remote
