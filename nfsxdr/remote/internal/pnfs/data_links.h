// DataLinks: a Transport for each data server that a client knows.
#ifndef NFSXDR_REMOTE_INTERNAL_PNFS_DATA_LINKS_H_
#define NFSXDR_REMOTE_INTERNAL_PNFS_DATA_LINKS_H_

#include <cstdint>
#include <map>
#include <memory>

#include "nfsxdr/remote/internal/pnfs/server_pool.h"
#include "nfsxdr/remote/internal/transport.h"

namespace nfsxdr::internal::remote {

class DataLinks {
 public:
  // It borrows all but the last two, which are the metadata server's. If that has TLS, so have all.
  DataLinks(ServerPool& pool, const RemoteOptions& options, const EventSet& events,
            const addrinfo& metadata, const Security& security);

  // As Transport's.
  void Receive(ClientTime now);
  void Send(ClientTime now);
  ClientTime wake_time() const;
  void Interrupt(ClientTime now);

  // Begins to end the sessions of those that have not failed.
  void Close();
  bool idle() const;

 private:
  struct Link {
    std::weak_ptr<DataServer> server;
    std::unique_ptr<Transport> transport;
  };

  void MatchPool();

  const ServerPool& pool_;
  const RemoteOptions& options_;
  const EventSet& events_;
  std::shared_ptr<const TlsContext> tls_;
  std::map<uint32_t, Link> links_;  // by their tag in `events_`
  uint32_t last_tag_ = ClientOptions::kMaxConnections;
  uint64_t servers_made_ = 0;
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_PNFS_DATA_LINKS_H_
