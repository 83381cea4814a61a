// ClientTable: client records, their leases, and the making and ending of their sessions
// (RFC 5661 §18.34-18.37, §18.50).
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_CLIENTS_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_CLIENTS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/session/server/internal/grace.h"
#include "nfsxdr/session/server/internal/records.h"
#include "nfsxdr/session/server/internal/secrets.h"
#include "nfsxdr/session/server/internal/slots.h"
#include "nfsxdr/session/server/internal/state.h"
#include "nfsxdr/session/server/server_options.h"

namespace nfsxdr::internal {

// Who sent a request, when, and by which way.
struct RequestOrigin {
  ServerTime now;
  uint64_t connection = 0;
  uint64_t principal = 0;
};

// Thread-safe.
class ClientTable {
 public:
  ClientTable(const SessionServerOptions& options, SessionTable& sessions, StateTable& state,
              Grace& grace, BackChannels& back_channels);

  ExchangeId4Res ExchangeId(const ExchangeId4Args& args, const RequestOrigin& origin,
                            uint32_t minor_version);
  // `own` is the slot of the request that asks, or null.
  CreateSession4Res CreateSession(const CreateSession4Args& args, const RequestOrigin& origin,
                                  ServerSlot* own, uint32_t minor_version);
  BindConnToSession4Res BindConnection(const BindConnToSession4Args& args, uint64_t connection);
  Nfsstat4 DestroySession(const Sessionid4& id, uint64_t connection, ServerSlot* own);
  Nfsstat4 DestroyClient(Clientid4 id, ServerTime now);
  size_t Expire(ServerTime now);
  std::vector<ClientInfo> List();
  Nfsstat4 Evict(Clientid4 id, ServerTime now);

 private:
  struct Record {
    std::shared_ptr<ServerClient> client;
    Verifier4 verifier{};
    uint64_t principal = 0;
    uint64_t serial = 0;  // in the order of arrival
    bool confirmed = false;
    std::vector<ServerSession*> sessions{};
    // The one slot of CREATE_SESSION.
    Sequenceid4 sequence = 0;
    CreateSession4Res last_created{Nfsstat4::kSeqMisordered};
  };

  Record* FindOwner(std::string_view owner, bool confirmed);
  bool HoldsState(const Record& record);
  bool HasExpired(const Record& record, ServerTime now) const;
  size_t ExpireLocked(ServerTime now);
  Nfsstat4 MakeRoom(ServerTime now);
  Record& AddRecord(const ClientOwner4& owner, const RequestOrigin& origin);
  CreateSession4Res MakeSession(Record& record, const CreateSession4Args& args,
                                const RequestOrigin& origin, ServerSlot* own,
                                uint32_t minor_version);
  void BindCreator(const CreateSession4Resok& created, uint64_t connection);
  [[nodiscard]] bool EndSession(const Record& record, ServerSession& session, ServerSlot* own);
  // Unless it returns kOk, the record stays, with its opens and locks.
  Nfsstat4 Forget(Record& record, ServerTime now, ServerSlot* own = nullptr);

  const SessionServerOptions& options_;
  SessionTable& sessions_;
  StateTable& state_;
  Grace& grace_;
  BackChannels& back_channels_;

  alignas(64) std::mutex mutex_;
  std::map<Clientid4, Record> records_;
  std::map<std::pair<std::string_view, bool>, Record*> by_owner_;  // and by `confirmed`
  Secrets secrets_;
  uint64_t last_serial_ = 0;
};

// kNoent if they name a context of RPCSEC_GSS, since this server has none.
Nfsstat4 CheckCallbackSecurity(const List<CallbackSecParms4>& choices);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_CLIENTS_H_
