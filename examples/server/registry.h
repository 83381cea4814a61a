// Registry: all clients and sessions (RFC 5661 §18.35-18.37, §18.50). A connection remembers its
// session, so it comes here, to the one lock that clients share, only when that changes.
#ifndef EXAMPLES_SERVER_REGISTRY_H_
#define EXAMPLES_SERVER_REGISTRY_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "examples/server/client.h"
#include "examples/server/session.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr::server {

// Thread-safe.
class Registry {
 public:
  // `boot` keeps the ids of one run apart from those of another.
  explicit Registry(uint32_t boot) : last_id_(uint64_t{boot} << 32) {}

  // Sets the result's clientid and sequenceid, and adds CONFIRMED_R to its flags.
  Nfsstat4 ExchangeId(const ExchangeId4Args& args, ExchangeId4Resok& result);
  Nfsstat4 CreateSession(const CreateSession4Args& args, CreateSession4Resok& result);
  std::shared_ptr<Session> FindSession(const Sessionid4& id);
  Nfsstat4 DestroySession(const Sessionid4& id);
  Nfsstat4 DestroyClient(Clientid4 id);

  // Call it once a second. Forgets clients whose leases have run out.
  void Tick();

 private:
  struct Record {
    std::shared_ptr<Client> client;
    std::string owner;
    Verifier4 verifier;
    size_t sessions = 0;
    // The answer to the last CREATE_SESSION. Having one is what makes a client confirmed.
    std::optional<CreateSession4Resok> last_created{};

    Sequenceid4 next_sequence() const { return last_created ? last_created->sequence + 1 : 1; }
  };

  Record* FindOwner(const Bytes& owner, bool confirmed);
  bool MakeRoomForClient();
  void Forget(Clientid4 id);

  std::mutex mutex_;
  std::map<Clientid4, Record> records_;
  std::map<Sessionid4, std::shared_ptr<Session>> sessions_;
  uint64_t last_id_;
};

// A copy of `bytes`.
std::string ToStdString(const Bytes& bytes);

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_REGISTRY_H_
