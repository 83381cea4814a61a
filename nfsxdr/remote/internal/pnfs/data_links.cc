#include "nfsxdr/remote/internal/pnfs/data_links.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

namespace nfsxdr::internal::remote {
namespace {

Addresses ChainOf(const std::vector<SocketAddress>& addresses) {
  struct Chain {
    std::vector<SocketAddress> addresses;
    std::vector<addrinfo> links;
  };
  const auto chain =
      std::make_shared<Chain>(Chain{addresses, std::vector<addrinfo>(addresses.size())});
  for (size_t index = 0; index < addresses.size(); ++index) {
    SocketAddress& address = chain->addresses[index];
    addrinfo& link = chain->links[index];
    link.ai_family = address.storage.ss_family;
    link.ai_addr = reinterpret_cast<sockaddr*>(&address.storage);
    link.ai_addrlen = address.size();
    link.ai_next = index + 1 != addresses.size() ? &link + 1 : nullptr;
  }
  return {chain, chain->links.data()};
}

}  // namespace

DataLinks::DataLinks(ServerPool& pool, const RemoteOptions& options, const EventSet& events,
                     const addrinfo& metadata, const Security& security)
    : pool_(pool), options_(options), events_(events), tls_(security.context) {
  pool.allows_loopback = true;
  for (const addrinfo* each = &metadata; each != nullptr; each = each->ai_next) {
    SocketAddress address;
    std::memcpy(&address.storage, each->ai_addr, each->ai_addrlen);
    pool.allows_loopback = pool.allows_loopback && ReachOf(address) == Reach::kLoopback;
  }
}

// The pool drops a server only to make another.
void DataLinks::MatchPool() {
  if (std::exchange(servers_made_, pool_.made()) == pool_.made()) return;
  std::erase_if(links_, [](const auto& each) { return each.second.server.expired(); });
  for (const auto& [key, server] : pool_.all()) {
    const auto is_its = [found = server.get()](const auto& each) {
      return each.second.server.lock().get() == found;
    };
    if (std::ranges::any_of(links_, is_its)) continue;
    const Security security = {.context = tls_, .nfs_version = server->session() ? 4U : 3U};
    ++last_tag_;
    links_[last_tag_] = {
        server, std::make_unique<Transport>(server->channel(), options_, ChainOf(server->addresses),
                                            security, events_, last_tag_)};
  }
}

void DataLinks::Receive(ClientTime now) {
  MatchPool();
  if (links_.empty()) return;
  epoll_event ready[ServerPool::kMaxServers + ClientOptions::kMaxConnections + 1];
  const int count = epoll_wait(events_.fd(), ready, std::size(ready), 0);
  for (int index = 0; index < count; ++index) {
    const uint32_t tag = ready[index].data.u32;
    if (const auto link = links_.find(tag); link != links_.end())
      link->second.transport->TakeEvents(ready[index].events, now);
  }
  for (const auto& [tag, link] : links_) link.transport->JudgeSilence(now);
}

void DataLinks::Send(ClientTime now) {
  MatchPool();
  for (const auto& [tag, link] : links_) link.transport->Send(now);
}

ClientTime DataLinks::wake_time() const {
  ClientTime time = ClientTime::max();
  for (const auto& [tag, link] : links_) {
    if (!link.server.expired()) time = std::min(time, link.transport->wake_time());
  }
  return time;
}

void DataLinks::Interrupt(ClientTime now) {
  MatchPool();
  for (const auto& [tag, link] : links_) link.transport->Interrupt(now);
}

void DataLinks::Close() {
  MatchPool();
  for (const auto& [tag, link] : links_) {
    if (link.transport->connected()) link.server.lock()->channel().Close();
  }
}

bool DataLinks::idle() const {
  return std::ranges::all_of(pool_.all(),
                             [](const auto& each) { return each.second->channel().idle(); });
}

}  // namespace nfsxdr::internal::remote
