// ClientTable: client records, their leases, and the making and ending of their sessions
// (RFC 5661 §18.34-18.37, §18.50).
#ifndef NFSXDR_SESSION_INTERNAL_SERVER_CLIENTS_H_
#define NFSXDR_SESSION_INTERNAL_SERVER_CLIENTS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/session/internal/server_records.h"
#include "nfsxdr/session/internal/server_slots.h"
#include "nfsxdr/session/internal/server_state.h"
#include "nfsxdr/session/server_options.h"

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
  ClientTable(const SessionServerOptions& options, SessionTable& sessions, StateTable& state);

  ExchangeId4Res ExchangeId(const ExchangeId4Args& args, const RequestOrigin& origin,
                            uint32_t minor_version);
  CreateSession4Res CreateSession(const CreateSession4Args& args, const RequestOrigin& origin);
  BindConnToSession4Res BindConnection(const BindConnToSession4Args& args, uint64_t connection);
  Nfsstat4 DestroySession(const Sessionid4& id, uint64_t connection);
  Nfsstat4 DestroyClient(Clientid4 id, ServerTime now);
  size_t Expire(ServerTime now);

 private:
  struct Record {
    std::shared_ptr<ServerClient> client;
    Verifier4 verifier{};
    uint64_t principal = 0;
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
  Record* AddRecord(const ClientOwner4& owner, const RequestOrigin& origin);
  CreateSession4Res MakeSession(Record& record, const CreateSession4Args& args,
                                const RequestOrigin& origin);
  void EndSessions(Record& record);
  void Forget(Record& record);

  const SessionServerOptions& options_;
  SessionTable& sessions_;
  StateTable& state_;

  alignas(64) std::mutex mutex_;
  std::map<Clientid4, Record> records_;
  std::map<std::pair<std::string_view, bool>, Record*> by_owner_;  // and by `confirmed`
  Clientid4 last_id_;
};

// kNoent if they name a context of RPCSEC_GSS, since this server has none.
Nfsstat4 CheckCallbackSecurity(const List<CallbackSecParms4>& choices);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_INTERNAL_SERVER_CLIENTS_H_
