#include "tests/server/callbacks.h"

#include <utility>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::server {

ReceivedCallback::ReceivedCallback(const Bytes& message) {
  Decoder decoder(message);
  CallHeader header;
  CbCompound4Args compound;
  Insist(decoder.Get(header) && decoder.Get(compound) && decoder.Finish() &&
             header.vers == kNfsCb && header.proc == kCbCompound && compound.argarray.size() == 2,
         "decoding a callback");
  xid = header.xid;
  program = header.prog;
  if (AuthsysParms user; ParseCredential(header.cred, user).ok()) uid = user.uid;
  for (const NfsCbArgop4& each : compound.argarray) {
    operation = each.argop();
    if (const CbSequence4Args* first = each.if_sequence()) {
      sequence = {first->sessionid, first->sequenceid, first->slotid, 15, 15};
      for (const ReferringCallList4& list : first->referring_call_lists) {
        for (const ReferringCall4& call : list.referring_calls) referring.push_back(call);
      }
    } else if (const CbRecall4Args* recall = each.if_recall()) {
      handle = recall->fh;
      stateid = recall->stateid;
    } else if (const CbLayoutrecall4Args* layout = each.if_layoutrecall()) {
      handle = layout->recall.if_layout()->fh;
      stateid = layout->recall.if_layout()->stateid;
    } else {
      Insist(each.if_notify_lock() != nullptr, "knowing a callback");
      handle = each.if_notify_lock()->fh;
      lock_owner = ToString(each.if_notify_lock()->lock_owner.owner);
    }
  }
}

std::string ReceivedCallback::Reply(Nfsstat4 status, Nfsstat4 of_sequence) const {
  const bool ran = of_sequence == Nfsstat4::kOk;
  InlineXdrBuf<256> buffer;
  Encoder out(buffer);
  const auto mark = BeginRecord(out);
  out.Put(ReplyHeader{.xid = xid});
  out.Put(ran ? status : of_sequence);
  out.Put(uint32_t{0});  // the tag
  out.Put(uint32_t{ran ? 2U : 1U});
  out.Put(NfsCbOpnum4::kSequence);
  out.Put(ran ? CbSequence4Res::Ok(sequence) : CbSequence4Res(of_sequence));
  if (ran) out.Put(operation);
  if (ran) out.Put(status);
  Insist(FinishRecord(out, mark), "encoding the reply to a callback");
  return ToString(buffer.bytes());
}

void CallbackTransport::Poll() {
  direct_->now = now_;
  for (Bytes message; !(message = direct_->Receive()).empty();) {
    if (PeekMessage(message).value_or(MessageStart()).type == MsgType::kCall) {
      callbacks_.emplace_back(message);
    } else {
      replies_.push_back(ToString(message));
    }
  }
}

bool CallbackTransport::has_reply() {
  Poll();
  return !replies_.empty();
}

Bytes CallbackTransport::Receive() {
  if (!has_reply()) return {};
  returned_ = std::move(replies_.front());
  replies_.pop_front();
  return returned_;
}

std::vector<ReceivedCallback> CallbackTransport::TakeCallbacks() {
  Poll();
  return std::exchange(callbacks_, {});
}

void CallbackTransport::Answer(const ReceivedCallback& callback, Nfsstat4 status,
                               Nfsstat4 of_sequence) {
  const std::string record = callback.Reply(status, of_sequence);
  Send(record);
  Poll();
}

void CallbackTransport::Reconnect() {
  direct_.emplace(core_);
  callbacks_.clear();
  replies_.clear();
}

}  // namespace nfsxdr::server
