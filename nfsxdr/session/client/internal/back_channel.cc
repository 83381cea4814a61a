#include "nfsxdr/session/client/internal/back_channel.h"

#include <algorithm>

#include "nfsxdr/session/client/internal/opens.h"
#include "nfsxdr/session/client_session.h"

namespace nfsxdr::internal {
namespace {

BackChannel::Record CopyOf(const Bytes& bytes) {
  BackChannel::Record record(bytes.size());
  bytes.CopyTo(record);
  return record;
}

ReplyHeader HeaderFor(const CallHeader& call) {
  if (call.prog != kNfs4Callback) return {.xid = call.xid, .accept_stat = AcceptStat::kProgUnavail};
  // RFC 5661 says version 4, and its errata and most servers say 1.
  if (call.vers != kNfsCb && call.vers != kNfsV4)
    return ReplyHeader::ProgMismatch(call.xid, {kNfsCb, kNfsCb});
  return {.xid = call.xid,
          .accept_stat = call.proc > kCbCompound ? AcceptStat::kProcUnavail : AcceptStat::kSuccess};
}

}  // namespace

void BackChannel::Expect() {
  expected_ = true;
  granted_ = must_bind_ = false;
}

void BackChannel::Open(bool granted) {
  expected_ = false;
  granted_ = granted;
  slots_ = {};
}

void BackChannel::Disconnected() {
  must_bind_ = true;
  bind_xid_.reset();
}

BackChannel::Record BackChannel::Bind(uint32_t xid) {
  must_bind_ = false;
  bind_xid_ = xid;
  InlineXdrBuf<1024> buf;
  // It fits, since the session has cut the credential to its bound.
  static_cast<void>(EncodeCall(
      buf,
      {.xid = xid, .cred = session_.options_.credential, .minor_version = session_.minor_version_},
      BindConnToSession4Args{session_.id_, ChannelDirFromClient4::kForeOrBoth}));
  return CopyOf(buf.bytes());
}

bool BackChannel::EndsBind(uint32_t xid) {
  if (bind_xid_ != xid) return false;
  bind_xid_.reset();
  return true;
}

BackChannel::Record BackChannel::Answer(const Bytes& message) {
  Decoder request(message);
  CallHeader call;
  if (!request.Get(call)) return {};
  InlineXdrBuf<kLimits.maxresponsesize + 256> buf;
  Encoder reply(buf);
  const auto mark = BeginRecord(reply);
  const ReplyHeader header = HeaderFor(call);
  reply.Put(header);
  if (header.ok() && call.proc == kCbCompound) AnswerCompound(request, reply);
  return FinishRecord(reply, mark) ? CopyOf(buf.bytes()) : Record();
}

// Every operation is answered at once, and every reply is kept for a replay.
void BackChannel::AnswerCompound(Decoder& request, Encoder& reply) {
  CallbackServer compound(request, reply, {.min_minor_version = 1});
  Slot* slot = nullptr;
  while (const NfsCbArgop4* operation = compound.Next()) {
    if (const CbSequence4Args* sequence = operation->if_sequence()) {
      slot = AnswerSequence(*sequence, compound);
    } else {
      const Nfsstat4 status = Run(*operation);
      compound.BeginResult();
      compound.EndResult(status);
    }
  }
  if (!compound.Finish() || slot == nullptr) return;
  slot->reply.resize(kLimits.maxresponsesize);
  slot->reply.resize(compound.CopyReplyTo(slot->reply).value_or(0));
}

// Returns the slot, if the request is a new one.
BackChannel::Slot* BackChannel::AnswerSequence(const CbSequence4Args& args,
                                               CallbackServer& compound) {
  const auto refuse = [&](Nfsstat4 status) {
    compound.Fail(status);
    return nullptr;
  };
  // A callback may overtake the reply that names its session.
  if (expected_) return refuse(Nfsstat4::kDelay);
  if (!granted_ || args.sessionid != session_.id_) return refuse(Nfsstat4::kBadsession);
  if (args.slotid >= slots_.size()) return refuse(Nfsstat4::kBadslot);
  Slot& slot = slots_[args.slotid];
  if (args.sequenceid == slot.sequenceid && !slot.reply.empty()) {
    compound.Replay(slot.reply);
    return nullptr;
  }
  if (args.sequenceid != slot.sequenceid + 1) return refuse(Nfsstat4::kSeqMisordered);
  const Nfsstat4 status = compound.ApplySessionLimits(kLimits, args.cachethis);
  if (status != Nfsstat4::kOk) return refuse(status);
  ++slot.sequenceid;
  constexpr Slotid4 kHighest = kLimits.maxrequests - 1;
  compound.Reply(
      CbSequence4Res::Ok({args.sessionid, args.sequenceid, args.slotid, kHighest, kHighest}));
  return &slot;
}

Nfsstat4 BackChannel::Run(const NfsCbArgop4& operation) {
  if (const CbRecall4Args* recall = operation.if_recall())
    return GiveBack(recall->fh, recall->stateid) ? Nfsstat4::kOk : Nfsstat4::kDelay;
  switch (operation.argop()) {
    case NfsCbOpnum4::kGetattr:
      return Nfsstat4::kBadhandle;  // no write delegation is kept
    case NfsCbOpnum4::kPushDeleg:
      return Nfsstat4::kRejectDeleg;
    case NfsCbOpnum4::kRecallSlot:
      return Nfsstat4::kOk;  // the next SEQUENCE gives the same target
    default:
      return session_.options_.on_callback(operation);
  }
}

void BackChannel::GiveBack(const NfsFh4& file, const OpenDelegation4& granted) {
  if (const auto* read = granted.if_read()) GiveBack(file, read->stateid);
  if (const auto* write = granted.if_write()) GiveBack(file, write->stateid);
}

// False if too many wait already.
bool BackChannel::GiveBack(const NfsFh4& file, const Stateid4& stateid) {
  constexpr size_t kMaxWaiting = 1024;
  const auto is_same = [&](const Delegation& each) { return each.stateid.other == stateid.other; };
  if (std::ranges::any_of(to_return_, is_same)) return true;
  if (to_return_.size() == kMaxWaiting) return false;
  to_return_.push_back({file, stateid});
  if (to_return_.size() == 1) session_.Submit(*this, Effect::kRepeatable);
  return true;
}

void BackChannel::Encode(ClientRequest& request) {
  const Delegation& delegation = to_return_.front();
  CompoundClient& compound = request.compound();
  if (delegation.is_revoked) {
    compound.Add(FreeStateid4Args{delegation.stateid});
  } else {
    compound.Add(Putfh4Args{delegation.file});
    compound.Add(Delegreturn4Args{delegation.stateid});
  }
}

void BackChannel::OnReply(const ClientReply& reply) {
  Decoder decoder(reply.body());
  const Nfsstat4 status = CompoundReply(decoder).status();
  if (MeansRevoked(status) && !to_return_.front().is_revoked) {
    to_return_.front().is_revoked = true;
  } else {
    to_return_.erase(to_return_.begin());
  }
  if (!to_return_.empty()) session_.Submit(*this, Effect::kRepeatable);
}

}  // namespace nfsxdr::internal
