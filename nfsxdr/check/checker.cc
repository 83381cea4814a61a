#include "nfsxdr/check/checker.h"

#include <algorithm>
#include <functional>
#include <string_view>

#include "nfsxdr/check/compound_rules.h"
#include "nfsxdr/check/encoding_rules.h"
#include "nfsxdr/check/file_trail.h"
#include "nfsxdr/check/scorecard.h"
#include "nfsxdr/walk/wire.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::check {
namespace {

// The bytes before a known loss are right. A saved stream may have lost some anywhere.
bool MayBeGarbled(const capture::Message& message) {
  return message.damage == capture::Damage::kOverlapped ||
         message.damage == capture::Damage::kDoubtful ||
         message.damage == capture::Damage::kStreamEnds;
}

// Whether the reply goes on with an operation that is newer than our tables, as the call may.
bool EndsInUnknownOperation(const Compound& compound) {
  if (!compound.undecoded_result || IsDeclared(*compound.undecoded_result)) return false;
  const size_t index = compound.results.size();
  if (index == compound.operations.size() && compound.undecoded_operation) {
    return compound.undecoded_operation == compound.undecoded_result;
  }
  return index >= compound.operations.size() &&
         index < compound.operation_count.value_or(UINT32_MAX);
}

bool GoesOnAfterItsReply(const OpResult& result) {
  if (!result.ok()) return false;
  if (const auto* copy = result.value.if_copy()) {
    return copy->if_resok4()->response.callback_id.has_value();
  }
  const auto* same = result.value.if_write_same();
  return same != nullptr && same->if_resok4()->callback_id.has_value();
}

bool GrantsStripes(const NfsArgop4& operation, const OpResult& result) {
  const Layoutget4Args* asked = operation.if_layoutget();
  return asked != nullptr && result.ok() &&
         (asked->layout_type == Layouttype4::kFiles ||
          asked->layout_type == Layouttype4::kFlexFiles);
}

}  // namespace

bool Checker::Judge(const capture::Exchange& exchange) {
  ++serial_;
  Judged judged;
  if (!exchange.call) {
    findings_.Skip("replies whose call is missing, or was answered before");
    if (exchange.earlier_call.empty()) RememberLoneReply(*exchange.reply);
    return false;
  }
  const capture::Message& call = *exchange.call;
  const std::optional<Envelope> envelope = Envelope::Of(call.bytes());
  const bool is_unseen = envelope ? envelope->changes_unseen : call.place.stream == 0;
  if (is_unseen || MayBeGarbled(call)) MissChange({}, MomentOf(exchange, serial_));
  if (!envelope || envelope->is_encrypted) {
    findings_.Skip(envelope ? "calls that are encrypted, and their replies"
                            : "messages that are no RPC call, or whose header is cut off");
    return false;
  }
  const Body arguments = envelope->Open(call.bytes(), envelope->call_header_size);
  const schema::Type* type = envelope->servers_type;
  if (envelope->is_callback) {
    findings_.Skip("callbacks, but for their XDR and padding");
    // A matching reply proves that the call is a real message, and not file data that looks like
    // one.
    if (type != nullptr && call.damage == capture::Damage::kNone && exchange.reply &&
        !HasUnknownOperation(*type, arguments)) {
      JudgeEncoding(*type, arguments, Scorecard(call, nullptr, findings_));
    }
    return false;
  }
  if (type == nullptr) return false;

  const std::optional<Body> results = OpenReply(exchange, *envelope, judged);
  if (envelope->is_compound) {
    JudgeCompound({exchange, arguments, results ? &*results : nullptr,
                   call.place.connection->Host(1 - call.place.stream)},
                  judged);
  } else if (results) {
    findings_.CountReply();
    findings_.Skip("NFSv3 and MOUNT replies, but for their XDR and padding");
    JudgeEncoding(*type, *results, Scorecard(*exchange.reply, nullptr, findings_));
  }
  return judged.has_header;
}

std::optional<Body> Checker::OpenReply(const capture::Exchange& exchange, const Envelope& envelope,
                                       Judged& judged) {
  if (!exchange.reply) {
    findings_.Skip("calls that have no reply, or only a doubtful one");
    return std::nullopt;
  }
  const capture::Message& reply = *exchange.reply;
  if (reply.damage != capture::Damage::kNone || MayBeGarbled(*exchange.call)) {
    findings_.Skip("replies that lack bytes, or whose call may");
    return std::nullopt;
  }
  // RFC 2203 and others add values to auth_stat.
  Decoder decoder(reply.bytes(), {.keep_unknown_enums = true});
  ReplyHeader header;
  if (!decoder.Get(header)) {
    const Error& error = decoder.error();
    Scorecard(reply, nullptr, findings_)
        .Require(false, Rule::kXdr, error.offset(), "the RPC header's %s: %s (RFC 5531 §9)",
                 PathOf(error), CauseOf(error));
    return std::nullopt;
  }
  judged.has_header = true;
  if (header.ok()) return envelope.Open(reply.bytes(), decoder.offset());
  findings_.Skip("calls that the server refused at the level of RPC");
  return std::nullopt;
}

void Checker::JudgeCompound(const Visit& visit, Judged& judged) {
  judged.compound = Compound::Parse(visit.call, visit.reply != nullptr ? *visit.reply : Body());
  const Compound& compound = judged.compound;
  Sessions::Turn turn = sessions_.TakeTurn(visit.server, compound, visit.call, serial_);
  if (compound.sequence() == nullptr) turn.is_retry = visit.exchange.call->repeats;
  if (visit.reply == nullptr) {
    // A call without a usable reply may still have run, and changed a file.
  } else if (compound.result_count > Compound::kMaxOperations &&
             compound.results.size() == Compound::kMaxOperations) {
    findings_.Skip("replies with more than 1024 results");
  } else if (EndsInUnknownOperation(compound)) {
    findings_.Skip("replies with an operation that is newer than this program");
  } else {
    static const schema::Type& type = *schema::FindType("COMPOUND4res");
    const Scorecard card(*visit.exchange.reply, &compound, findings_);
    findings_.CountReply();
    judged.is_sound = JudgeEncoding(type, *visit.reply, card);
    if (turn.is_false_retry) {
      findings_.Skip("results of calls that wrongly reuse a sequence ID");
    } else if (judged.is_sound) {
      JudgeOperations(visit, card, judged);
      sessions_.JudgeReplay(visit.server, compound, turn, card);
    }
  }
  Remember(visit, judged, turn);
}

void Checker::JudgeOperations(const Visit& visit, const Scorecard& card, Judged& judged) {
  const Compound& compound = judged.compound;
  JudgeResults(compound, card);
  const std::optional<size_t> spare_room =
      sessions_.JudgeLimits(visit.server, compound, visit.exchange.call->bytes().size(), card);
  judged.claims.resize(compound.answered());
  for (size_t i = 0; i < judged.claims.size(); ++i) {
    const NfsArgop4& operation = compound.operations[i];
    const OpResult& result = compound.results[i];
    JudgeOperation(operation, result, card);
    layouts_.Judge(visit.server, operation, result, card);
    if (const auto* created = result.value.if_create_session(); created != nullptr && result.ok()) {
      sessions_.Created(visit.server, *created->if_resok4());
    }
    std::optional<Claim> claim = Claim::Of(operation, result);
    if (claim && claim->JudgeForm(spare_room, card)) judged.claims[i] = std::move(claim);
  }
}

void Checker::Remember(const Visit& visit, const Judged& judged, const Sessions::Turn& turn) {
  const Compound& compound = judged.compound;
  const Moment when = MomentOf(visit.exchange, turn.oldest_in_flight);
  const std::vector<FileKey> trail = FollowFiles(visit.server, compound);
  JudgeWrites(visit, judged, turn, trail);
  // An operation that failed may have had an effect, but none after it ran.
  const size_t ran = judged.is_sound && !turn.is_false_retry ? compound.results.size() : SIZE_MAX;
  for (size_t i = 0; i < std::min(ran, compound.operations.size()); ++i) {
    const NfsArgop4& operation = compound.operations[i];
    const OpResult* result = i < judged.claims.size() ? &compound.results[i] : nullptr;
    Moment until = when;
    if (result != nullptr && GoesOnAfterItsReply(*result)) until.answered = UINT64_MAX;
    const Effect effect = EffectOf(operation.argop(), &operation);
    if (effect == Effect::kOnNames) history_.NamesChanged(until);
    if (effect == Effect::kOnContent) history_.Changed(trail[i], until);
    if (result == nullptr) continue;
    if (GrantsStripes(operation, *result)) history_.Striped();
    if (result->ok()) history_.Named(trail[i]);
    if (turn.is_retry) continue;
    if (const auto* got = result->value.if_getattr(); got != nullptr && result->ok()) {
      history_.Told(trail[i], got->if_resok4()->obj_attributes, when);
    }
    if (judged.claims[i]) {
      const Scorecard card(*visit.exchange.reply, &compound, findings_);
      history_.Claimed(trail[i], *judged.claims[i], when, card);
    }
  }
  // Of the operations that did not decode, only the first one's file is known.
  const size_t first_unknown = compound.operations.size();
  for (size_t i = first_unknown; i < compound.results.size(); ++i) {
    const Effect effect = EffectOf(compound.results[i].value.resop(), nullptr);
    if (effect == Effect::kOnNames) history_.NamesChanged(when);
    if (effect == Effect::kOnContent)
      MissChange(i == first_unknown ? trail.back() : FileKey(), when);
  }
  if (!judged.is_sound && first_unknown < compound.operation_count.value_or(1)) {
    MissChange({}, when);
  }
}

void Checker::JudgeWrites(const Visit& visit, const Judged& judged, const Sessions::Turn& turn,
                          const std::vector<FileKey>& trail) {
  const Compound& compound = judged.compound;
  const capture::Place& place = visit.exchange.call->place;
  Occasion occasion = {MomentOf(visit.exchange, turn.oldest_in_flight), place.connection->number};
  if (const Sequence4Args* sequence = compound.sequence()) {
    occasion.link = std::hash<std::string_view>()(internal::AsText(sequence->sessionid));
  }
  // Without slots, saved streams do not show which calls were in flight together.
  if (place.packet == 0 && compound.minor_version == 0) occasion.when.sent = 0;
  std::optional<Scorecard> card;
  if (!judged.claims.empty()) card.emplace(*visit.exchange.reply, &compound, findings_);
  const size_t ran = judged.is_sound && !turn.is_false_retry ? compound.results.size() : SIZE_MAX;
  size_t saved = SIZE_MAX;
  for (size_t i = 0; i < std::min(ran, compound.operations.size()); ++i) {
    const NfsArgop4& operation = compound.operations[i];
    if (operation.argop() == NfsOpnum4::kSavefh) saved = i;
    const bool has_result = i < judged.claims.size() && !turn.is_retry;
    occasion.result = has_result ? &compound.results[i] : nullptr;
    occasion.card = has_result ? &*card : nullptr;
    writes_.Note(operation, trail[i], saved != SIZE_MAX ? trail[saved] : FileKey(), occasion);
    if (!has_result) continue;
    if (judged.claims[i]) writes_.Claimed(trail[i], *judged.claims[i], occasion);
    names_.Judge(compound, i, trail, *card);
  }
}

void Checker::MissChange(const FileKey& file, const Moment& when) {
  history_.Changed(file, when);
  writes_.MissChange(when);
}

void Checker::MissCalls(const capture::Place& place) {
  ++serial_;
  const uint64_t now = place.packet != 0 ? place.packet : serial_;
  history_.Changed({}, {serial_, now, now});
  writes_.MissCalls({serial_, now, now});
}

// A reply without its call cannot be judged, but may show that some file changed.
void Checker::RememberLoneReply(const capture::Message& reply) {
  Decoder decoder(reply.bytes());
  if (ReplyHeader header; !decoder.Get(header)) return;
  const Compound compound = Compound::Parse({}, {reply.bytes().subspan(decoder.offset())});
  const Moment when = MomentOf({.reply = reply}, serial_);
  for (const OpResult& result : compound.results) {
    const Effect effect = EffectOf(result.value.resop(), nullptr);
    if (effect == Effect::kOnNames) history_.NamesChanged(when);
    if (effect != Effect::kOnContent) continue;
    history_.Changed({}, when);
    writes_.MissCalls(when);
  }
}

// A capture orders exchanges by packet number. Saved streams order them by their sessions' slots.
Moment Checker::MomentOf(const capture::Exchange& exchange, uint64_t oldest_in_flight) const {
  const capture::Place& first = (exchange.call ? exchange.call : exchange.reply)->place;
  const capture::Place& last = (exchange.reply ? exchange.reply : exchange.call)->place;
  if (first.packet == 0) return {serial_, oldest_in_flight, serial_ + 1};
  return {serial_, first.packet, std::max(first.packet, last.packet)};
}

}  // namespace nfsxdr::check
