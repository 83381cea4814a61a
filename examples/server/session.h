// Session: the slots that make each request run once, and the replies they keep (RFC 5661 §2.10.6).
#ifndef EXAMPLES_SERVER_SESSION_H_
#define EXAMPLES_SERVER_SESSION_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "examples/server/client.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr::server {

// Thread-safe.
class Session {
 public:
  struct Admission {
    Nfsstat4 status = Nfsstat4::kOk;
    bool is_retry = false;
    std::vector<std::byte> cached_reply{};  // of a retry; empty if none was kept
  };

  Session(const Sessionid4& id, std::shared_ptr<Client> client, const ChannelAttrs4& limits)
      : id_(id), client_(std::move(client)), limits_(limits), slots_(limits.maxrequests) {}

  const Sessionid4& id() const { return id_; }
  Client& client() const { return *client_; }
  const ChannelAttrs4& limits() const { return limits_; }

  bool destroyed() const { return destroyed_; }
  void Destroy() { destroyed_ = true; }

  // A request that is admitted, and is no retry, holds its slot until Release().
  Admission Admit(Slotid4 slot_id, Sequenceid4 sequence);
  void Release(Slotid4 slot_id, std::span<const std::byte> reply_to_keep);

 private:
  struct SlotState {
    Sequenceid4 sequence = 0;
    bool used = false;
    bool busy = false;
    std::vector<std::byte> reply;
  };

  const Sessionid4 id_;
  const std::shared_ptr<Client> client_;
  const ChannelAttrs4 limits_;
  std::atomic<bool> destroyed_ = false;

  std::mutex mutex_;
  std::vector<SlotState> slots_;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_SESSION_H_
