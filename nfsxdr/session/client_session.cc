#include "nfsxdr/session/client_session.h"

#include <algorithm>
#include <utility>

#include "nfsxdr/rpc/header.h"
#include "nfsxdr/rpc/record.h"
#include "nfsxdr/session/internal/client_setup.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr {
namespace {

using Kind = ClientError::Kind;
using internal::ClientSetup;

// Holds all of a request but its payloads.
using RequestBuffer = InlineXdrBuf<16 << 10, 2 * ClientSetup::kOperations + 8>;

ClientOptions WithinLimits(ClientOptions options) {
  options.io_size = std::clamp(options.io_size, 1U, ClientOptions::kMaxIoSize);
  options.slots = std::clamp(options.slots, 1U, ClientOptions::kMaxSlots);
  return options;
}

ClientError RefusalIn(const ReplyHeader& header) {
  std::string_view why = Name(header.accept_stat);
  if (header.reply_stat == ReplyStat::kDenied) {
    why = header.reject_stat == RejectStat::kAuthError ? Name(header.auth_stat)
                                                       : Name(header.reject_stat);
  }
  return {Kind::kRefused, std::string("the server refused a call: ").append(why)};
}

ClientError Uncertain(Nfsstat4 why) {
  ClientError error = ClientError::Of(why).Within("the call may or may not have run");
  error.kind = Kind::kUncertain;
  return error;
}

// Whether a COMPOUND that failed has changed something all the same.
bool HadEffect(const Bytes& body) {
  Decoder decoder(body, {.keep_unknown_enums = true});
  Compound4Res reply;
  if (!decoder.Get(reply)) return true;
  size_t left = reply.resarray.size();
  for (const NfsResop4& result : reply.resarray) {
    if (--left != 0 && ClientCall::EffectOf(result.resop()) != ClientCall::Effect::kNone) {
      return true;
    }
  }
  return false;
}

}  // namespace

struct ClientSession::Slot {
  Slot() {}  // NOLINT: leaves `request` untouched, so that unused slots take no memory

  ClientCall* call = nullptr;
  uint32_t xid = 0;
  Sequenceid4 sequenceid = 1;
  size_t sent = 0;
  bool in_session = false;
  // An earlier copy of the request may have reached the server.
  bool is_replay = false;
  RequestBuffer request;
};

ClientSession::ClientSession(const ClientOptions& options)
    : options_(WithinLimits(options)),
      setup_(std::make_unique<ClientSetup>(*this)),
      input_(options_.io_size + ClientSetup::kMessageRoom, *this),
      io_size_(options_.io_size),
      max_request_(options_.io_size + ClientSetup::kMessageRoom),
      max_operations_(ClientSetup::kOperations),
      slots_(options_.slots),
      last_xid_(static_cast<uint32_t>(options_.incarnation)) {
  options_.credential.body = Bytes(credential_.data(), options.credential.body.CopyTo(credential_));
  setup_->effect_ = ClientCall::Effect::kRepeatable;
}

ClientSession::~ClientSession() = default;

void ClientSession::Submit(ClientCall& call, ClientCall::Effect effect) {
  call.effect_ = effect;
  call.put_off_since_.reset();
  Enqueue(call);
}

void ClientSession::Close() {
  if (first_queued_ != nullptr) setup_->NeedSession();
  setup_->Close();
}

void ClientSession::Abort(const ClientError& why) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a handler may overwrite `why`
  const ClientError error = why;
  broken_ = true;
  input_.Reset();
  setup_->Abandon();
  setup_->put_off_since_.reset();
  paused_until_ = ClientTime::min();
  for (Slot& slot : slots_) {
    if (slot.call != nullptr) Enqueue(Release(slot));
  }
  // Calls that the handlers submit go to a queue of their own.
  last_queued_ = nullptr;
  for (ClientCall* next = std::exchange(first_queued_, nullptr); next != nullptr;) {
    ClientCall& call = *std::exchange(next, next->next_);
    if (&call != setup_.get()) call.OnFailure(error);
  }
}

bool ClientSession::idle() const {
  return busy_slots_ == 0 && first_queued_ == nullptr && !setup_->has_step();
}

bool ClientSession::awaits_reply() const {
  return std::ranges::any_of(
      slots_, [](const Slot& slot) { return slot.call != nullptr && slot.sent != 0; });
}

ClientTime ClientSession::wake_time() const {
  if (paused_until_ != ClientTime::min() && !idle()) return paused_until_;
  return idle() && setup_->ready() ? renewed_at_ + setup_->renewal_period() : ClientTime::max();
}

void ClientSession::Disconnected() {
  broken_ = false;
  input_.Reset();
  sending_ = nullptr;
  for (Slot& slot : slots_) {
    if (slot.call != nullptr && slot.sent == slot.request.size()) slot.is_replay = true;
    slot.sent = 0;
  }
}

void ClientSession::Adopt(const CreateSession4Resok& granted) {
  // The most that SEQUENCE and the headers, and that a WRITE, add to a reply that is cached.
  constexpr uint32_t kCachedHead = 128;
  constexpr uint32_t kCachedWrite = 24;
  const ChannelAttrs4& channel = granted.fore_chan_attrs;
  const uint32_t cached = std::max(channel.maxresponsesize_cached, 2 * kCachedHead) - kCachedHead;
  id_ = granted.sessionid;
  max_request_ = channel.maxrequestsize;
  io_size_ = std::min(options_.io_size, std::min(channel.maxrequestsize, channel.maxresponsesize) -
                                            ClientSetup::kHeaderRoom);
  max_operations_ =
      std::min({ClientSetup::kOperations, channel.maxoperations, cached / kCachedWrite + 2});
  usable_slots_ = granted_slots_ = std::min(options_.slots, channel.maxrequests);
  for (Slot& slot : slots_) slot.sequenceid = 1;
  ++sessions_made_;
}

// ---- Sending ----

void ClientSession::Enqueue(ClientCall& call) {
  call.next_ = nullptr;
  (last_queued_ != nullptr ? last_queued_->next_ : first_queued_) = &call;
  last_queued_ = &call;
}

ClientCall& ClientSession::Dequeue() {
  ClientCall& call = *std::exchange(first_queued_, first_queued_->next_);
  if (first_queued_ == nullptr) last_queued_ = nullptr;
  return call;
}

Bytes ClientSession::Output(ClientTime now) {
  if (broken_) return {};
  if (sending_ == nullptr) {
    if (now < paused_until_) return {};
    paused_until_ = ClientTime::min();
    if (first_queued_ == nullptr && now >= wake_time()) setup_->Renew();
    StartCalls();
    uint32_t unseen = busy_slots_;
    for (Slot* slot = slots_.data(); unseen != 0 && sending_ == nullptr; ++slot) {
      if (slot->call == nullptr) continue;
      --unseen;
      if (slot->sent == 0) sending_ = slot;
    }
    if (sending_ == nullptr) return {};
  }
  const Bytes request = sending_->request.fragments();
  return sending_->sent == 0 ? request : request.Slice(sending_->sent);
}

void ClientSession::Sent(size_t count) {
  if (sending_ == nullptr) return;
  count = std::min(count, sending_->request.size() - sending_->sent);
  bytes_sent_ += count;
  sending_->sent += count;
  if (sending_->sent == sending_->request.size()) sending_ = nullptr;
}

// A step of the set-up goes alone, once every other call has been answered.
void ClientSession::StartCalls() {
  if (!setup_->ready() && first_queued_ != nullptr) setup_->NeedSession();
  if (setup_->has_step()) {
    if (busy_slots_ != 0) return;
    if (setup_->ChooseStep()) return Start(slots_.front(), *setup_, setup_->step_is_in_session());
    setup_->put_off_since_.reset();
  }
  for (uint32_t index = 0; index < usable_slots_ && first_queued_ != nullptr && setup_->ready();) {
    if (slots_[index].call != nullptr) {
      ++index;
    } else {
      Start(slots_[index], Dequeue(), /*in_session=*/true);
    }
  }
}

// Every request is built here.
void ClientSession::Start(Slot& slot, ClientCall& call, bool in_session) {
  Encoder encoder(slot.request);
  const auto mark = BeginRecord(encoder);
  encoder.SetLimit(max_request_);
  encoder.Put(CallHeader{.xid = ++last_xid_,
                         .prog = kNfs4Program,
                         .vers = kNfsV4,
                         .proc = kNfsproc4Compound,
                         .cred = options_.credential});
  CompoundClient compound(encoder, {.minor_version = minor_version_});
  if (in_session) {
    uint32_t highest = granted_slots_ - 1;
    while (highest >= usable_slots_ && slots_[highest].call == nullptr) --highest;
    compound.Add(Sequence4Args{.sessionid = id_,
                               .sequenceid = slot.sequenceid,
                               .slotid = static_cast<uint32_t>(&slot - slots_.data()),
                               .highest_slotid = highest,
                               .cachethis = call.effect_ != ClientCall::Effect::kNone});
  }
  call.Encode(compound, encoder);
  if (!FinishRecord(encoder, mark)) {
    return call.OnFailure({Kind::kMisuse, "cannot encode a call: " + ToString(encoder.error())});
  }
  slot.call = &call;
  slot.xid = last_xid_;
  slot.sent = 0;
  slot.in_session = in_session;
  slot.is_replay = false;
  ++busy_slots_;
}

ClientCall& ClientSession::Release(Slot& slot) {
  --busy_slots_;
  if (sending_ == &slot) sending_ = nullptr;
  return *std::exchange(slot.call, nullptr);
}

// ---- Receiving ----

void ClientSession::Received(size_t count, ClientTime now) {
  bytes_received_ += count;
  if (!broken_) TakeInput(input_.Filled(count), now);
}

void ClientSession::Receive(Bytes input, ClientTime now) {
  bytes_received_ += input.size();
  TakeInput(input, now);
}

void ClientSession::TakeInput(Bytes input, ClientTime now) {
  while (!broken_) {
    const std::optional<Bytes> message = input_.Next(input);
    if (!message) break;
    TakeMessage(*message, now);
  }
  if (!input_.error().ok()) Abort({Kind::kBadReply, "bad RPC record: " + ToString(input_.error())});
}

ClientSession::Slot* ClientSession::SlotAwaiting(uint32_t xid) {
  for (Slot& slot : slots_) {
    if (slot.xid == xid && slot.call != nullptr && slot.sent == slot.request.size()) return &slot;
  }
  return nullptr;
}

internal::ResultStream* ClientSession::StreamOf(uint32_t xid) {
  const Slot* slot = SlotAwaiting(xid);
  return slot != nullptr ? slot->call->stream() : nullptr;
}

void ClientSession::TakeMessage(const Bytes& message, ClientTime now) {
  Decoder decoder(message);
  ReplyHeader header;
  if (!decoder.Get(header)) {
    return Abort({Kind::kBadReply, "bad RPC reply: " + ToString(decoder.error())});
  }
  Slot* const slot = SlotAwaiting(header.xid);
  if (slot == nullptr) return Abort({Kind::kBadReply, "a reply answers no call"});
  // Whether the slot has moved on is unknown.
  if (!header.ok()) return Abort(RefusalIn(header));
  ++replies_received_;

  const Bytes body = decoder.rest();
  CompoundReply results(decoder);
  if (slot->in_session && !TakeSequence(*slot, results, now)) return;
  ClientCall& call = Release(*slot);
  const Nfsstat4 status = results.status();
  if (status == Nfsstat4::kRetryUncachedRep) {
    if (call.effect_ == ClientCall::Effect::kOnce) return call.OnFailure(Uncertain(status));
    return TryAgain(call, status, now);
  }
  const bool expired = status == Nfsstat4::kExpired && setup_->StateExpired();
  if ((expired || status == Nfsstat4::kDelay || status == Nfsstat4::kGrace) &&
      (&call == setup_.get() || !HadEffect(body))) {
    return TryAgain(call, status, now);
  }
  ClientReply reply = {body, decoder, results};
  call.OnReply(reply);
  if (&call != setup_.get()) return;
  if (setup_->ready()) call.put_off_since_.reset();
  // The set-up has gone back a step, and must not spin.
  if (status == Nfsstat4::kStaleClientid && setup_->has_step()) TryAgain(call, status, now);
}

// Returns whether the operations after it are to be looked at.
bool ClientSession::TakeSequence(Slot& slot, CompoundReply& results, ClientTime now) {
  const Result<Sequence4Res> sequence = results.Get(OpHandle<Sequence4Args>{0});
  if (!sequence.error().ok()) {
    Abort(ClientError::Of(sequence).Within("SEQUENCE"));
    return false;
  }
  if (sequence.status() == Nfsstat4::kRetryUncachedRep && results.status() == sequence.status()) {
    ++slot.sequenceid;
    return true;
  }
  if (!sequence.ok()) {
    SequenceFailed(slot, sequence.status(), now);
    return false;
  }
  if (sequence->sessionid != id_ ||
      sequence->slotid != static_cast<size_t>(&slot - slots_.data()) ||
      sequence->sequenceid != slot.sequenceid) {
    Abort({Kind::kBadReply, "SEQUENCE: the reply is that of another request"});
    return false;
  }
  ++slot.sequenceid;
  renewed_at_ = now;
  const uint32_t highest = std::min(sequence->highest_slotid, granted_slots_ - 1);
  usable_slots_ = std::min(highest, sequence->target_highest_slotid) + 1;
  // The server has forgotten these, so they start again (§2.10.6.1).
  for (uint32_t index = highest + 1; index < granted_slots_; ++index) {
    if (slots_[index].call == nullptr || &slots_[index] == &slot) slots_[index].sequenceid = 1;
  }
  return true;
}

// A SEQUENCE that fails leaves its slot as it was (§2.10.6.1.2).
void ClientSession::SequenceFailed(Slot& slot, Nfsstat4 status, ClientTime now) {
  const auto index = static_cast<uint32_t>(&slot - slots_.data());
  switch (status) {
    case Nfsstat4::kDelay:
      // The first copy may still be running, so the same request stays on the same slot.
      if (!Pause(*slot.call, now)) return Abort(GaveUp(status));
      slot.sent = 0;
      return;
    case Nfsstat4::kBadslot:
    case Nfsstat4::kBadHighSlot:
      usable_slots_ = std::clamp(index, 1U, usable_slots_);
      if (status == Nfsstat4::kBadslot) slot.sequenceid = 1;
      break;
    case Nfsstat4::kBadsession:
    case Nfsstat4::kDeadsession:
    case Nfsstat4::kExpired:
    case Nfsstat4::kStaleClientid:
    case Nfsstat4::kConnNotBoundToSession:
    case Nfsstat4::kSeqMisordered:
    case Nfsstat4::kSeqFalseRetry:
      if (setup_->SessionLost(/*server_may_have_it=*/status != Nfsstat4::kBadsession)) break;
      [[fallthrough]];
    default:
      return Release(slot).OnFailure(ClientError::Of(status).Within("SEQUENCE"));
  }
  ClientCall& call = Release(slot);
  if (slot.is_replay && call.effect_ == ClientCall::Effect::kOnce) {
    return call.OnFailure(Uncertain(status));
  }
  TryAgain(call, status, now);
}

// Holds back all sending for as long as the call has been put off, from 5 ms to 1 s. False once the
// patience is used up.
bool ClientSession::Pause(ClientCall& call, ClientTime now) {
  if (!call.put_off_since_) call.put_off_since_ = now;
  const ClientTime::duration waited = now - *call.put_off_since_;
  if (waited >= options_.patience) return false;
  paused_until_ = std::max(
      paused_until_, now + std::clamp<ClientTime::duration>(waited, std::chrono::milliseconds(5),
                                                            std::chrono::seconds(1)));
  return true;
}

ClientError ClientSession::GaveUp(Nfsstat4 why) const {
  return ClientError::Of(why).Within("gave up after " + internal::DurationText(options_.patience));
}

void ClientSession::TryAgain(ClientCall& call, Nfsstat4 why, ClientTime now) {
  if (!Pause(call, now)) return call.OnFailure(GaveUp(why));
  if (&call != setup_.get()) Enqueue(call);
}

}  // namespace nfsxdr
