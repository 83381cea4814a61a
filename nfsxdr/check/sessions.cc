#include "nfsxdr/check/sessions.h"

#include <algorithm>
#include <functional>
#include <string_view>

#include "nfsxdr/check/file_trail.h"
#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::check {

Sessions::Session& Sessions::Find(const std::string& server, const Sessionid4& id) {
  if (entries_ >= kMaxEntries) {
    sessions_.clear();
    entries_ = 0;
  }
  const auto [entry, is_new] = sessions_.try_emplace({server, id});
  entries_ += is_new ? 1 : 0;
  return entry->second;
}

Sessions::Turn Sessions::TakeTurn(const std::string& server, const Compound& compound,
                                  const Body& call, uint64_t serial) {
  Turn turn = {.oldest_in_flight = serial};
  const Sequence4Args* sequence = compound.sequence();
  if (sequence == nullptr || sequence->slotid >= kMaxSlots) return turn;
  auto& slots = Find(server, sequence->sessionid).slots;
  const auto [entry, is_new] = slots.try_emplace(sequence->slotid);
  entries_ += is_new ? 1 : 0;

  // A client has had its reply when it uses the slot again, or names a lower one as its highest.
  SlotUse& slot = entry->second;
  slot.in_flight = serial;
  for (auto& [id, other] : slots) {
    if (id > std::max(sequence->highest_slotid, sequence->slotid)) other.in_flight.reset();
    turn.oldest_in_flight = std::min(turn.oldest_in_flight, other.in_flight.value_or(serial));
  }

  // The start tells calls apart, without reading all the data of a WRITE.
  const size_t hash = std::hash<std::string_view>()(internal::AsText(call.bytes).substr(0, 1024)) +
                      call.bytes.size();
  turn.is_retry = slot.sequenceid == sequence->sequenceid;
  turn.is_false_retry = turn.is_retry && slot.call_hash != hash;
  const bool refused = !compound.results.empty() && !compound.results[0].ok();
  if (!turn.is_retry && !refused) {
    slot.sequenceid = sequence->sequenceid;
    slot.call_hash = hash;
    slot.answer.reset();
  }
  return turn;
}

void Sessions::JudgeReplay(const std::string& server, const Compound& compound, const Turn& turn,
                           const Scorecard& card) {
  const Sequence4Args* sequence = compound.sequence();
  if (sequence == nullptr || sequence->slotid >= kMaxSlots || compound.results.empty()) return;
  const auto session = sessions_.find({server, sequence->sessionid});
  if (session == sessions_.end() || !session->second.slots.contains(sequence->slotid)) return;
  std::optional<Answer>& first = session->second.slots[sequence->slotid].answer;
  const bool is_uncached = compound.status == Nfsstat4::kRetryUncachedRep;
  // DELAY may say that the first copy is still running.
  if ((!compound.results[0].ok() && !is_uncached) || compound.status == Nfsstat4::kDelay) return;
  // A reply that need not be cached may be made again, if that does no harm.
  const auto has_effect = [](const NfsArgop4& one) {
    return EffectOf(one.argop(), &one) != Effect::kNone;
  };
  if (!sequence->cachethis &&
      (is_uncached || std::ranges::none_of(compound.operations, has_effect))) {
    return;
  }
  Answer answer = {card.message().xid().value_or(0), compound.status};
  for (const OpResult& result : std::span(compound.results).subspan(1)) {
    answer.hash = answer.hash * 31 + std::hash<std::string_view>()(internal::AsText(result.bytes));
  }
  if (!first || !turn.is_retry) {
    if (!is_uncached && compound.status != Nfsstat4::kRepTooBigToCache) first = answer;
    return;
  }
  // A slot that the server has taken away starts again at 1.
  if (sequence->sequenceid <= 1 && answer.xid != first->xid) return;
  card.Require(answer.hash == first->hash && answer.status == first->status, Rule::kReplay,
               compound.reply_at,
               "a retry on slot %d gets other results than the call did, with %s after %s",
               sequence->slotid, NameOf(answer.status), NameOf(first->status));
}

void Sessions::Created(const std::string& server, const CreateSession4Resok& granted) {
  Find(server, granted.sessionid) = {.channel = granted.fore_chan_attrs, .slots = {}};
}

std::optional<size_t> Sessions::JudgeLimits(const std::string& server, const Compound& compound,
                                            size_t call_size, const Scorecard& card) const {
  const Sequence4Args* sequence = compound.sequence();
  if (sequence == nullptr || compound.results.empty() || !compound.results[0].ok()) {
    return std::nullopt;
  }
  const auto session = sessions_.find({server, sequence->sessionid});
  if (session == sessions_.end() || !session->second.channel) {
    card.findings().Skip("sizes of replies whose session was made before the traffic starts");
    return std::nullopt;
  }
  const ChannelAttrs4& channel = *session->second.channel;
  const uint32_t count = *compound.operation_count;
  const internal::SessionLimits limits(channel, sequence->cachethis, call_size, count);

  // The refusal may come on any operation, and another error may come first.
  card.Require(limits.status == Nfsstat4::kOk || compound.status != Nfsstat4::kOk,
               Rule::kRequestLimit, compound.reply_at,
               "a call of %d bytes and %d operations ran, but the session allows %d and %d",
               call_size, count, channel.maxrequestsize, channel.maxoperations);
  const size_t size = card.message().bytes().size();
  const bool admitted =
      compound.status == Nfsstat4::kRepTooBig || compound.status == Nfsstat4::kRepTooBigToCache;
  card.Require(size <= limits.reply_size || admitted, Rule::kReplyLimit, compound.reply_at,
               "the reply takes %d bytes, but the session's ca_maxresponsesize%s is %d", size,
               limits.cache_binds ? "_cached" : "", limits.reply_size);
  return limits.reply_size - std::min<size_t>(size, limits.reply_size);
}

}  // namespace nfsxdr::check
