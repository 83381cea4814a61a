#include "nfsxdr/check/recording.h"

#include <vector>

#include "nfsxdr/check/encoding_rules.h"
#include "nfsxdr/check/envelope.h"
#include "nfsxdr/check/scorecard.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::check {
namespace {

// Whether `reply` is, to the byte, a whole answer to the call. After a loss it would not be.
bool IsWholeAnswer(const capture::Message& call, internal::ByteSpan reply) {
  const std::optional<Envelope> envelope = Envelope::Of(call.bytes());
  if (!envelope || envelope->servers_type == nullptr || envelope->is_callback ||
      envelope->is_encrypted || envelope->has_checksum) {
    return false;
  }
  Decoder decoder(reply);
  ReplyHeader header;
  // Any three words of zeros would pass for a COMPOUND4res.
  return decoder.Get(header) && header.ok() && decoder.rest().size() > 12 &&
         Decodes(*envelope->servers_type, envelope->Open(reply, decoder.offset()));
}

}  // namespace

bool RecordingCheck::MayHideLosses(const capture::Place& place) const {
  return place.connection->kind == capture::Connection::Kind::kSaved && !is_whole_;
}

// If a saved stream loses bytes from inside one message to inside another, the two may pass for one
// record. Only the partner that is left over shows it, so each exchange waits for the next.
void RecordingCheck::OnExchange(const capture::Exchange& exchange) {
  const auto envelope = exchange.call ? Envelope::Of(exchange.call->bytes()) : std::nullopt;
  const bool lacks_call = exchange.call ? !envelope : exchange.earlier_call.empty();
  has_unread_ |= envelope && envelope->is_encrypted;
  if (held_ && !exchange.reply && !IsWholeAnswer(*held_->call, held_->reply->bytes())) {
    if (!first_break_) first_break_ = held_->reply->place;
    held_->reply.reset();
  } else if (held_ && lacks_call) {
    held_->call->damage = capture::Damage::kDoubtful;
  }
  JudgeHeld();
  if (!exchange.reply) lacks_replies_ = true;
  if (exchange.call && exchange.reply && MayHideLosses(exchange.reply->place) &&
      exchange.reply->damage == capture::Damage::kNone) {
    held_ = exchange;
  } else {
    Judge(exchange);
  }
}

void RecordingCheck::JudgeHeld() {
  if (held_) Judge(*held_);
  held_.reset();
}

void RecordingCheck::Judge(const capture::Exchange& exchange) {
  // Where the first message after a gap starts is a guess, so only a right one is believed.
  if (exchange.call && exchange.reply && exchange.reply->place.stream == 1 &&
      after_gap_.erase(exchange.reply->place.connection->number) != 0 &&
      !IsWholeAnswer(*exchange.call, exchange.reply->bytes())) {
    checker_.Judge({.call = exchange.call});
    return;
  }
  const bool is_nfs_reply = checker_.Judge(exchange);
  if (is_whole_ && !exchange.call && exchange.earlier_call.empty() &&
      exchange.reply->place.stream == 1) {
    Scorecard(*exchange.reply, nullptr, findings_)
        .Require(false, Rule::kFraming, 0, "the reply's xid is that of no call (RFC 5531 §9)");
  }
  if (!exchange.reply || !exchange.call) return;
  const capture::Place& place = exchange.reply->place;
  if (is_nfs_reply) {
    if (place.stream == 1) in_step_.insert(place.connection->number);
    if (place.connection->kind != capture::Connection::Kind::kUdp) findings_.Pass(Rule::kFraming);
  } else if (place.stream == 1) {
    JudgeFraming(exchange);
  }
}

void RecordingCheck::JudgeFraming(const capture::Exchange& exchange) {
  const capture::Message& reply = *exchange.reply;
  if (reply.damage == capture::Damage::kDoubtful && !is_whole_) {
    doubtful_ = exchange;
    return JudgeShortMark();
  }
  const bool is_overlapped = reply.damage == capture::Damage::kOverlapped;
  if (!is_overlapped && reply.damage != capture::Damage::kStreamEnds) return;
  const bool was_in_step = in_step_.erase(reply.place.connection->number) != 0;
  after_gap_.insert(reply.place.connection->number);
  // Bytes after a loss may decode by chance. A server that miscounts a record mark is off by only a
  // word or two.
  constexpr uint64_t kLikelyMiscount = 8;
  const bool may_be_loss = MayHideLosses(reply.place);
  const bool is_likely = !may_be_loss || (reply.missing <= kLikelyMiscount && !lacks_replies_);
  if (reply.missing != 0 && ((is_likely && IsWholeAnswer(*exchange.call, reply.bytes())) ||
                             (is_overlapped && was_in_step && !may_be_loss))) {
    Scorecard(reply, nullptr, findings_)
        .Require(false, Rule::kFraming, reply.bytes().size(),
                 "the record mark gives %d bytes, but %s after %d",
                 reply.bytes().size() + reply.missing,
                 is_overlapped ? "the next message starts" : "the message and the stream end",
                 reply.bytes().size());
  } else if (is_overlapped && may_be_loss && !first_break_) {
    first_break_ = reply.place;
  }
}

// In a saved stream a gap may be a loss, unless its bytes are just what the reply before it lacks.
void RecordingCheck::JudgeShortMark() {
  if (!doubtful_ || !gap_ || lacks_replies_) return;
  const capture::Message& reply = *doubtful_->reply;
  if (gap_->place.offset != reply.place.offset + reply.wire().size() ||
      gap_->skipped != gap_->start.size()) {
    return;
  }
  std::vector<std::byte> whole(reply.bytes().begin(), reply.bytes().end());
  internal::Append(whole, gap_->start);
  if (!IsWholeAnswer(*doubtful_->call, whole)) return;
  Scorecard(reply, nullptr, findings_)
      .Require(false, Rule::kFraming, reply.bytes().size(),
               "the record mark gives %d bytes, but the reply has %d", reply.bytes().size(),
               whole.size());
  if (first_break_ && first_break_->offset == gap_->place.offset) first_break_.reset();
  doubtful_.reset();
}

void RecordingCheck::OnGap(const capture::Gap& gap) {
  JudgeHeld();
  const bool from_server = gap.place.stream == 1;
  if (from_server) {
    after_gap_.insert(gap.place.connection->number);
  } else {
    checker_.MissCalls(gap.place);
  }
  const bool was_in_step = from_server && in_step_.erase(gap.place.connection->number) != 0;
  const bool is_break = from_server && gap.cause == capture::Gap::Cause::kFraming;
  if (is_break && MayHideLosses(gap.place)) {
    if (!first_break_) first_break_ = gap.place;
    gap_ = gap;
    JudgeShortMark();
  } else if (is_break && was_in_step && gap.lost == 0) {
    Fault fault = {Rule::kFraming, 0, "no record starts where the one before it ends"};
    return findings_.Break({fault, PlaceText(gap.place), std::nullopt, "", 0, gap.start});
  }
  if (gap.cause == capture::Gap::Cause::kTls) {
    has_unread_ = true;
    return findings_.Skip("streams that are encrypted with TLS");
  }
  findings_.Skip(gap.cause == capture::Gap::Cause::kSnapped
                     ? "stretches that the capture's snap length cut off (tcpdump takes -s 0)"
                     : "stretches that are lost, or in which no message was found");
}

void RecordingCheck::OnUnread(const capture::Unread& unread) {
  has_unread_ = true;
  checker_.MissCalls({.packet = unread.packet});
  findings_.Skip(std::string("packets that may be NFS, but are not read: ").append(unread.what),
                 unread.packets);
}

void RecordingCheck::OnClose(const capture::Connection& connection) {
  JudgeHeld();
  in_step_.erase(connection.number);
  after_gap_.erase(connection.number);
}

void RecordingCheck::Finish() {
  if (findings_.replies() == 0) findings_.GiveUp("no NFS reply could be judged");
  if (first_break_) {
    findings_.GiveUp(PlaceText(*first_break_) +
                     ": bytes were lost or a reply is malformed, and only a packet capture can "
                     "tell which");
  }
  if (has_unread_) {
    findings_.GiveUp(
        "some traffic that may be NFS was not read; filter it out for a verdict on the rest");
  }
  history_.Finish();
  writes_.Finish();
}

}  // namespace nfsxdr::check
