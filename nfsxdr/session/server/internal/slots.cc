#include "nfsxdr/session/server/internal/slots.h"

#include <algorithm>
#include <new>

namespace nfsxdr::internal {

ChannelDirFromServer4 ServerSession::Bind(uint64_t connection, ChannelDirFromServer4 channels,
                                          bool implied) {
  constexpr size_t kMaxBindings = 64;
  if (connection == 0) return channels;
  const std::lock_guard lock(bindings_mutex_);
  const auto found = std::ranges::find(bindings_, connection, &Binding::connection);
  if (found != bindings_.end()) {
    if (found->implied && channels == ChannelDirFromServer4::kBoth)
      *found = {connection, channels, implied};
    return found->channels;
  }
  // Nobody tells the session when a connection closes, so the oldest gives way.
  if (bindings_.size() == kMaxBindings) bindings_.erase(bindings_.begin());
  bindings_.push_back({connection, channels, implied});
  return channels;
}

bool ServerSession::IsBound(uint64_t connection) {
  const std::lock_guard lock(bindings_mutex_);
  return connection == 0 ||
         std::ranges::find(bindings_, connection, &Binding::connection) != bindings_.end();
}

SessionTable::SessionTable(const SessionServerOptions& options)
    : places_(options.max_sessions),
      max_slots_(options.max_slots),
      sessions_(std::make_unique<ServerSession[]>(places_)) {
  destroyed_.reserve(places_);
  free_.reserve(places_);
  for (uint32_t place = places_; place-- > 0;) free_.push_back(&sessions_[place]);
}

// The slot was not free at the sequence id before the request's.
Nfsstat4 SessionTable::TakeAgain(Sessionid4 id, ServerSlot& slot, uint64_t taken) const {
  uint64_t word = slot.word.load(std::memory_order_relaxed);
  do {
    if ((word ^ taken) >> ServerSlot::kGenerationShift != 0) {
      return Find(id) != nullptr ? Nfsstat4::kBadslot : Nfsstat4::kBadsession;
    }
    if (static_cast<uint32_t>(taken - word) > 1) return Nfsstat4::kSeqMisordered;
    // Even for the next sequence id: what holds the slot may be a late copy of the last request.
    if ((word & ServerSlot::kBusy) != 0) return Nfsstat4::kDelay;
  } while (!slot.word.compare_exchange_weak(word, taken, std::memory_order_acquire));
  slot.free_word = word;
  return Nfsstat4::kOk;
}

CallName SessionTable::NameOf(const ServerSession& session, const ServerSlot& slot) const {
  const IdParts id = {session.secret_, static_cast<uint32_t>(&session - sessions_.get()),
                      session.generation_};
  return {std::bit_cast<Sessionid4>(id),
          {static_cast<Sequenceid4>(slot.free_word),
           static_cast<Slotid4>(&slot - session.slots_.get())}};
}

Nfsstat4 SessionTable::Create(const std::shared_ptr<ServerClient>& client,
                              const ChannelAttrs4& limits, Sessionid4& id) {
  Sweep();
  if (free_.empty()) return Nfsstat4::kDelay;
  ServerSession& session = *free_.back();
  const size_t reply_size = limits.maxresponsesize_cached;
  if (session.slots_ == nullptr) session.slots_.reset(new (std::nothrow) ServerSlot[max_slots_]);
  // Left uninitialised, so that only what is used takes memory.
  session.replies_.reset(new (std::nothrow) std::byte[reply_size * limits.maxrequests]);
  if (session.slots_ == nullptr || session.replies_ == nullptr) return Nfsstat4::kNospc;
  free_.pop_back();

  session.client = client;
  session.limits = limits;
  session.status_flags = 0;
  session.bindings_.clear();
  last_generation_ = last_generation_ % INT32_MAX + 1;
  for (uint32_t index = 0; index < limits.maxrequests; ++index) {
    ServerSlot& slot = session.slots_[index];
    slot.connection = slot.operation_count = slot.reply_size = 0;
    slot.passed = {};
    slot.revocation_shown = 0;
    slot.reply = {session.replies_.get() + index * reply_size, reply_size};
    slot.free_word = uint64_t{last_generation_} << ServerSlot::kGenerationShift;
    slot.Release();
  }
  session.secret_ = secrets_.Next();
  session.generation_.store(last_generation_, std::memory_order_release);
  const auto place = static_cast<uint32_t>(&session - sessions_.get());
  id = std::bit_cast<Sessionid4>(IdParts{session.secret_, place, last_generation_});
  return Nfsstat4::kOk;
}

// It takes every slot, so that no request starts between the check and the end.
bool SessionTable::Destroy(ServerSession& session, ServerSlot* own) {
  const std::span slots(session.slots_.get(), session.limits.maxrequests);
  const auto busy = std::ranges::find_if(slots, [&](ServerSlot& slot) {
    return &slot != own && (slot.word.fetch_or(ServerSlot::kBusy) & ServerSlot::kBusy) != 0;
  });
  if (busy != slots.end()) {
    for (ServerSlot& slot : std::span(slots.begin(), busy)) {
      if (&slot != own) slot.word &= ~ServerSlot::kBusy;
    }
    return false;
  }
  session.generation_ = 0;
  for (ServerSlot& slot : slots) {
    if (&slot == own) {
      slot.free_word = 0;
    } else {
      slot.word = 0;
    }
  }
  destroyed_.push_back(&session);
  Sweep();
  return true;
}

void SessionTable::Sweep() {
  std::erase_if(destroyed_, [&](ServerSession* session) {
    if (IsBusy(*session)) return false;
    session->client.reset();
    session->replies_.reset();
    free_.push_back(session);
    return true;
  });
}

bool SessionTable::IsBusy(const ServerSession& session) {
  return std::ranges::any_of(
      std::span(session.slots_.get(), session.limits.maxrequests),
      [](const ServerSlot& slot) { return (slot.word & ServerSlot::kBusy) != 0; });
}

}  // namespace nfsxdr::internal
