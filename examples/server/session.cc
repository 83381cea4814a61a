#include "examples/server/session.h"

namespace nfsxdr::server {

Session::Admission Session::Admit(Slotid4 slot_id, Sequenceid4 sequence) {
  if (slot_id >= slots_.size()) return {.status = Nfsstat4::kBadslot};
  const std::lock_guard lock(mutex_);
  SlotState& slot = slots_[slot_id];
  if (slot.used && sequence == slot.sequence) {
    if (slot.busy) return {.status = Nfsstat4::kDelay};
    return {.is_retry = true, .cached_reply = slot.reply};
  }
  if (slot.busy || sequence != slot.sequence + 1) return {.status = Nfsstat4::kSeqMisordered};
  slot.sequence = sequence;
  slot.used = slot.busy = true;
  return {};
}

void Session::Release(Slotid4 slot_id, std::span<const std::byte> reply_to_keep) {
  const std::lock_guard lock(mutex_);
  slots_[slot_id].reply.assign(reply_to_keep.begin(), reply_to_keep.end());
  slots_[slot_id].busy = false;
}

}  // namespace nfsxdr::server
