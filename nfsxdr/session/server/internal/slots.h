// SessionTable: the sessions, and the slots that make each request run once (RFC 5661 §2.10.6).
//
// SEQUENCE takes no lock and counts no reference. A session's id holds its place in the table, the
// place's generation and a secret. One compare-and-swap checks the generation and takes the slot,
// and a place is used again only when all its slots are free. Slots are never given back to the
// heap.
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_SLOTS_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_SLOTS_H_

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/session/server/internal/records.h"
#include "nfsxdr/session/server/internal/secrets.h"
#include "nfsxdr/session/server/server_options.h"

namespace nfsxdr::internal {

// The last stateid that passed on a slot. It stands while the client's state does not change.
struct PassedStateid {
  uint64_t state_version = 0;
  Stateid4 stateid{};
  uint32_t access = 0;
  // False only if no lock's stateid has been checked since this one, itself included.
  bool may_be_lock = false;
  NfsFh4 handle{};
};

struct alignas(64) ServerSlot {
  static constexpr uint64_t kBusy = uint64_t{1} << 32;
  static constexpr int kGenerationShift = 33;

  // Frees it as `free_word` says.
  NFSXDR_INLINE void Release() { word.store(free_word, std::memory_order_release); }

  // The session's generation, kBusy, and the sequence id. Zero if no session has this slot.
  std::atomic<uint64_t> word = 0;

  // The rest belongs to the request that set kBusy.
  uint64_t free_word = 0;
  uint64_t connection = 0;
  // Of the last request that ran.
  uint64_t principal = 0;
  uint32_t operation_count = 0;  // zero until there is one
  uint32_t reply_size = 0;       // zero if its reply was not kept
  std::span<std::byte> reply;
  PassedStateid passed;
  uint64_t revocation_shown = 0;
};

class alignas(64) ServerSession {
 public:
  // Connection 0 is one that the embedder did not name. It is bound to anything, and not recorded.
  // Returns the channels that the connection has: those from before, if it was bound already. But
  // one that only a SEQUENCE has bound, which is `implied`, can still get the back channel too.
  ChannelDirFromServer4 Bind(uint64_t connection, ChannelDirFromServer4 channels,
                             bool implied = false);
  bool IsBound(uint64_t connection);

  // Read them while holding a slot, or the ClientTable's lock.
  std::shared_ptr<ServerClient> client;
  ChannelAttrs4 limits{};
  std::atomic<uint32_t> status_flags = 0;  // for SEQUENCE, of the back channel

 private:
  friend class SessionTable;

  struct Binding {
    uint64_t connection;
    ChannelDirFromServer4 channels;
    bool implied;
  };

  std::atomic<uint32_t> generation_ = 0;  // zero unless the session is alive
  std::atomic<uint64_t> secret_ = 0;
  std::unique_ptr<ServerSlot[]> slots_;
  std::unique_ptr<std::byte[]> replies_;
  std::mutex bindings_mutex_;
  std::vector<Binding> bindings_;
};

// Find(), TakeSlot() and NameOf() are thread-safe. The rest needs the ClientTable's lock.
class SessionTable {
 public:
  explicit SessionTable(const SessionServerOptions& options);

  NFSXDR_INLINE ServerSession* Find(const Sessionid4& id) const {
    const auto parts = std::bit_cast<IdParts>(id);
    return IsLive(parts) ? &sessions_[parts.place] : nullptr;
  }

  // With kOk the slot is busy, and its `free_word` is as it was found: the request has the slot's
  // sequence id or the next.
  NFSXDR_INLINE Nfsstat4 TakeSlot(const Sequence4Args& args, ServerSession*& session,
                                  ServerSlot*& slot) const {
    const auto parts = std::bit_cast<IdParts>(args.sessionid);
    if (NFSXDR_UNLIKELY(!IsLive(parts))) return Nfsstat4::kBadsession;
    session = &sessions_[parts.place];
    if (NFSXDR_UNLIKELY(args.slotid >= max_slots_)) return Nfsstat4::kBadslot;
    slot = &session->slots_[args.slotid];
    const uint64_t generation = uint64_t{parts.generation} << ServerSlot::kGenerationShift;
    const uint64_t taken = generation | ServerSlot::kBusy | args.sequenceid;
    uint64_t word = generation | static_cast<uint32_t>(args.sequenceid - 1);
    if (NFSXDR_UNLIKELY(
            !slot->word.compare_exchange_strong(word, taken, std::memory_order_acquire))) {
      return TakeAgain(args.sessionid, *slot, taken);
    }
    slot->free_word = word;
    return Nfsstat4::kOk;
  }

  // The request that holds `slot`.
  CallName NameOf(const ServerSession& session, const ServerSlot& slot) const;

  // kDelay if the table is full, and kNospc if the reply cache gets no memory.
  Nfsstat4 Create(const std::shared_ptr<ServerClient>& client, const ChannelAttrs4& limits,
                  Sessionid4& id);
  // False, with nothing changed, if a request holds a slot other than `own`. A client takes the end
  // of a session as proof that none of its calls can still take effect.
  [[nodiscard]] bool Destroy(ServerSession& session, ServerSlot* own);
  // Frees what destroyed sessions hold, if their requests have ended.
  void Sweep();
  static bool IsBusy(const ServerSession& session);

 private:
  struct IdParts {
    uint64_t secret;
    uint32_t place;
    uint32_t generation;
  };

  NFSXDR_INLINE bool IsLive(const IdParts& id) const {
    return NFSXDR_LIKELY(id.place < places_) && NFSXDR_LIKELY(id.generation != 0) &&
           NFSXDR_LIKELY(sessions_[id.place].generation_.load(std::memory_order_acquire) ==
                         id.generation) &&
           NFSXDR_LIKELY(sessions_[id.place].secret_.load(std::memory_order_relaxed) == id.secret);
  }
  Nfsstat4 TakeAgain(Sessionid4 id, ServerSlot& slot, uint64_t taken) const;

  const uint32_t places_;
  const uint32_t max_slots_;
  const std::unique_ptr<ServerSession[]> sessions_;
  alignas(64) uint32_t last_generation_ = 0;
  Secrets secrets_;
  std::vector<ServerSession*> free_;
  std::vector<ServerSession*> destroyed_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_SLOTS_H_
