#include "nfsxdr/session/client_session.h"

#include <algorithm>
#include <bit>
#include <random>
#include <string>
#include <utility>

#include "nfsxdr/rpc/header.h"
#include "nfsxdr/rpc/record.h"
#include "nfsxdr/session/client/internal/back_channel.h"
#include "nfsxdr/session/client/internal/setup.h"
#include "nfsxdr/session/client_file.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr {
namespace {

using Kind = ClientError::Kind;
using internal::ClientSetup;

constexpr uint32_t kPathDown = kSeq4StatusCbPathDown | kSeq4StatusCbPathDownSession;

ClientOptions Completed(ClientOptions options) {
  std::random_device entropy;
  std::uniform_int_distribution<uint64_t> any(1);
  if (options.incarnation == 0) options.incarnation = any(entropy);
  if (options.owner.empty()) options.owner = "nfsxdr " + std::to_string(any(entropy));
  options.io_size = std::clamp(options.io_size, 1U, ClientOptions::kMaxIoSize);
  if (options.slots == 0) options.slots = ClientOptions::kMaxSlots;
  options.slots = std::min(options.slots, ClientOptions::kMaxSlots);
  options.connections = std::clamp(options.connections, 1U, ClientOptions::kMaxConnections);
  return options;
}

ClientError RefusalIn(const ReplyHeader& header) {
  std::string_view why = Name(header.accept_stat);
  if (header.reply_stat == ReplyStat::kDenied) {
    why = header.reject_stat == RejectStat::kAuthError ? Name(header.auth_stat)
                                                       : Name(header.reject_stat);
  }
  if (header.reply_stat != ReplyStat::kDenied && header.accept_stat == AcceptStat::kProgMismatch) {
    return {Kind::kRefused,
            "the server has only NFSv3 or older, and this client needs NFSv4.1 or 4.2",
            Nfsstat4::kMinorVersMismatch};
  }
  return {Kind::kRefused, std::string("the server refused a call: ").append(why)};
}

ClientError Uncertain(Nfsstat4 why) {
  ClientError error = ClientError::Of(why).Within("the call may or may not have run");
  error.kind = Kind::kUncertain;
  return error;
}

NFSXDR_COLD void FailToEncode(ClientCall& call, const Error& error) {
  call.OnFailure({Kind::kMisuse, "cannot encode a call: " + ToString(error)});
}

NFSXDR_COLD void FailAsWithdrawn(ClientCall& call) {
  call.OnFailure({Kind::kCancelled, "cancelled"});
}

NFSXDR_COLD void FailForLostLock(ClientCall& call) { call.OnFailure(internal::LostLock()); }

NFSXDR_COLD void AbortForBadReply(ClientSession& session, std::string_view why) {
  session.Abort({Kind::kBadReply, std::string(why)});
}

NFSXDR_INLINE bool IsSame(const Sessionid4& a, const Sessionid4& b) {
  struct Halves {
    uint64_t first, second;
    bool operator==(const Halves&) const = default;
  };
  return std::bit_cast<Halves>(a) == std::bit_cast<Halves>(b);
}

// That of an accepted reply with no verifier.
constexpr size_t kPlainRpcHeaderSize = 24;

// Reads such a header, NFS4_OK, an empty tag, the count of results and a successful SEQUENCE.
NFSXDR_INLINE bool ReadUsualStart(internal::FlatReader& in, uint32_t& xid, uint32_t& count,
                                  Sequence4Resok& sequence) {
  using internal::LoadWord;
  if (!in.Claim(kPlainRpcHeaderSize + 12 + 8 + kMinEncodedSize<Sequence4Resok>)) return false;
  in.Word(xid);
  const auto type = static_cast<MsgType>(LoadWord<uint32_t>(in.Advance(4)));
  const std::byte* const zeros = in.Advance(24);
  in.Word(count);
  return type == MsgType::kReply &&
         (LoadWord<uint64_t>(zeros) | LoadWord<uint64_t>(zeros + 8) |
          LoadWord<uint64_t>(zeros + 16)) == 0 &&
         count != 0 &&
         LoadWord<uint64_t>(in.Advance(8)) == internal::SuccessOf(NfsOpnum4::kSequence) &&
         in.Get(nullptr, sequence);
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
  Slot() {}  // NOLINT: leaves `request` untouched

  ClientCall* call = nullptr;
  const Lane* lane = nullptr;
  ClientTime begun_at{};
  uint64_t bit = 0;
  uint32_t index = 0;
  uint32_t xid = 0;
  Sequenceid4 sequenceid = 1;
  bool in_session = false;
  // An earlier copy of the request may have reached the server.
  bool is_replay = false;
  ClientRequest request;
};

ClientSession::ClientSession(const ClientOptions& options)
    : options_(Completed(options)),
      setup_(std::make_unique<ClientSetup>(*this)),
      back_channel_(std::make_unique<internal::BackChannel>(*this)),
      transfer_depth_(options.slots == 0 ? 8 : options_.slots),
      io_size_(options_.io_size),
      max_operations_(ClientSetup::kOperations),
      max_request_size_(options_.io_size + ClientSetup::kMessageRoom),
      slots_(options_.slots),
      last_xid_(static_cast<uint32_t>(options_.incarnation)) {
  options_.credential.body = Bytes(credential_.data(), options.credential.body.CopyTo(credential_));
  setup_->effect_ = ClientCall::Effect::kRepeatable;
  lanes_.reserve(options_.connections);
  while (lanes_.size() < options_.connections) {
    lanes_.push_back({.input = {options_.io_size + ClientSetup::kMessageRoom, *this}});
  }
  for (Slot& slot : slots_) {
    slot.index = static_cast<uint32_t>(&slot - slots_.data());
    slot.bit = uint64_t{1} << slot.index;
  }
}

ClientSession::~ClientSession() = default;

// Its request must have been sent whole, or else the connection given up.
NFSXDR_INLINE ClientCall& ClientSession::Release(Slot& slot) {
  busy_slots_ &= ~slot.bit;
  return *std::exchange(slot.call, nullptr);
}

// Those whose requests have been sent whole.
NFSXDR_INLINE uint64_t ClientSession::AwaitedSlots() const {
  return busy_slots_ & ~slots_to_resend_ & ~sending_slots_;
}

void ClientSession::Withdraw(ClientCall& call) {
  call.withdrawn_ = true;
  for (ClientCall** link : {&first_queued_, &first_put_off_}) {
    for (ClientCall* before = nullptr; *link != nullptr; before = *link, link = &before->next_) {
      if (*link != &call) continue;
      *link = call.next_;
      if (last_queued_ == &call) last_queued_ = before;
      return FailAsWithdrawn(call);
    }
  }
}

void ClientSession::ResetLanes() {
  sending_slots_ = 0;
  for (Lane& lane : lanes_) {
    lane.unsent = lane.sending_bit = 0;
    lane.input.Reset();
    lane.waiting_records.clear();
  }
  back_channel_->Disconnected();
  replies_when_disconnected_ = replies_received_;
}

void ClientSession::Close() {
  if (has_waiting_calls()) setup_->NeedSession();
  setup_->Close();
}

void ClientSession::Abort(const ClientError& why) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a handler may overwrite `why`
  const ClientError error = why;
  broken_ = true;
  flowing_ = false;
  ResetLanes();
  setup_->Abandon();
  EndPauses(ClientTime::max());
  setup_->retries_.reset();
  slots_to_resend_ = 0;
  for (Slot& slot : slots_) {
    if (slot.call == nullptr) continue;
    Doubt(slot);
    Enqueue(Release(slot));
  }
  // Calls that the handlers submit go to a queue of their own.
  last_queued_ = nullptr;
  for (ClientCall* next = std::exchange(first_queued_, nullptr); next != nullptr;) {
    ClientCall& call = *std::exchange(next, next->next_);
    if (&call != setup_.get()) call.OnFailure(error);
  }
}

void ClientSession::Doubt(const Slot& slot) {
  if (!slot.in_session || slot.call->effect_ == ClientCall::Effect::kNone) return;
  setup_->AddDoubt({id_, slot.sequenceid, slot.index, /*highest_slotid=*/slot.index});
}

bool ClientSession::has_call_in_doubt() const { return setup_->has_doubts(); }

bool ClientSession::has_locks() const { return setup_->files.has_locks(); }

bool ClientSession::idle() const {
  return busy_slots_ == 0 && !has_waiting_calls() && !setup_->has_step() && !has_waiting_records();
}

bool ClientSession::has_waiting_records() const {
  return std::ranges::any_of(lanes_, [](const Lane& lane) {
    return !lane.waiting_records.empty() || (lane.unsent != 0 && lane.sending == nullptr);
  });
}

bool ClientSession::has_fresh_lease(ClientTime now) const {
  return setup_->ready() && replies_received_ != replies_when_disconnected_ &&
         now < surely_renewed_at_ + 2 * setup_->renewal_period();
}

bool ClientSession::awaits_reply() const {
  for (uint32_t connection = 0; connection < lanes_.size(); ++connection) {
    if (awaits_reply(connection)) return true;
  }
  return false;
}

bool ClientSession::awaits_reply(uint32_t connection) const {
  const Lane& lane = lanes_[connection];
  for (uint64_t awaited = AwaitedSlots(); awaited != 0; awaited &= awaited - 1) {
    if (slots_[std::countr_zero(awaited)].lane == &lane) return true;
  }
  return lane.unsent != 0 && lane.sending != nullptr && lane.unsent != lane.sending->request.size();
}

ClientTime ClientSession::RenewalTime() const {
  return idle() && setup_->ready() ? renewed_at_ + setup_->renewal_period() : ClientTime::max();
}

ClientTime ClientSession::wake_time() const {
  if (paused_until_ != ClientTime::min() && !idle()) return paused_until_;
  ClientTime time = first_put_off_ != nullptr ? first_put_off_->retries_->next_try : RenewalTime();
  for (uint64_t paused = paused_slots_; paused != 0; paused &= paused - 1) {
    time = std::min(time, slots_[std::countr_zero(paused)].call->retries_->next_try);
  }
  return time;
}

void ClientSession::Disconnected() {
  broken_ = flowing_ = false;
  for (Slot& slot : slots_) {
    if ((AwaitedSlots() & slot.bit) != 0) slot.is_replay = true;
  }
  ResetLanes();
  slots_to_resend_ = busy_slots_;
}

void ClientSession::Adopt(const CreateSession4Resok& granted) {
  // The most that SEQUENCE and the headers, and that a WRITE, add to a reply that is cached.
  constexpr uint32_t kCachedHead = 128;
  constexpr uint32_t kCachedWrite = 24;
  const ChannelAttrs4& channel = granted.fore_chan_attrs;
  const uint32_t cached = std::max(channel.maxresponsesize_cached, 2 * kCachedHead) - kCachedHead;
  id_ = granted.sessionid;
  io_size_ = std::min(options_.io_size, std::min(channel.maxrequestsize, channel.maxresponsesize) -
                                            ClientSetup::kHeaderRoom);
  max_operations_ =
      std::min({ClientSetup::kOperations, channel.maxoperations, cached / kCachedWrite + 2});
  max_request_size_ = channel.maxrequestsize;
  usable_slots_ = granted_slots_ = std::min(options_.slots, channel.maxrequests);
  for (Slot& slot : slots_) {
    slot.sequenceid = 1;
    Prepare(slot, /*in_session=*/true);
  }
  status_flags_ = 0;
  ++sessions_made_;
}

// ---- Sending ----

void ClientSession::Prepare(Slot& slot, bool in_session) {
  const Sequence4Args sequence = {.sessionid = id_, .slotid = slot.index};
  slot.in_session = in_session;
  slot.request.Prepare(
      {.cred = options_.credential, .minor_version = minor_version_, .max_size = max_request_size_},
      in_session ? &sequence : nullptr);
}

// A step of the set-up goes alone, once every other call has been answered.
bool ClientSession::SetupGoesNext(ClientTime now) {
  if (first_queued_ != nullptr) {
    setup_->NeedSession();
  } else if (now >= RenewalTime()) {
    setup_->Renew();
    if ((status_flags_ & kPathDown) != 0) back_channel_->PathIsDown();
  }
  if (setup_->has_step() && (busy_slots_ != 0 || setup_->ChooseStep())) return busy_slots_ == 0;
  setup_->retries_.reset();
  return false;
}

NFSXDR_INLINE bool ClientSession::HasFreeSlot() const {
  return static_cast<uint32_t>(std::countr_one(busy_slots_)) < usable_slots_;
}

NFSXDR_INLINE ClientCall& ClientSession::Dequeue() {
  ClientCall& call = *std::exchange(first_queued_, first_queued_->next_);
  if (first_queued_ == nullptr) last_queued_ = nullptr;
  return call;
}

NFSXDR_INLINE void ClientSession::BeginToSend(Slot& slot, size_t size, Lane& lane) {
  slot.lane = &lane;
  lane.sending = &slot;
  lane.unsent = size;
  sending_slots_ |= lane.sending_bit = slot.bit;
}

// Every request is built here, on the lowest free slot. Returns that, or null if the call fails.
NFSXDR_INLINE ClientSession::Slot* ClientSession::Start(ClientCall& call, bool in_session,
                                                        Lane& lane, ClientTime now) {
  if (NFSXDR_UNLIKELY(call.file_ != nullptr && call.file_->has_lost_lock())) {
    FailForLostLock(call);
    return nullptr;
  }
  const uint64_t in_use = busy_slots_ | uint64_t{1} << (usable_slots_ - 1);
  Slot& slot = slots_[std::countr_one(busy_slots_)];
  ClientRequest& request = slot.request;
  slot.xid = ++last_xid_;
  slot.is_replay = false;
  slot.begun_at = now;
  if (in_session) {
    request.SetSequence(slot.sequenceid, static_cast<uint32_t>(std::bit_width(in_use) - 1),
                        call.effect_ != ClientCall::Effect::kNone);
  }
  request.Begin(slot.xid, in_session);
  call.Encode(request);
  const size_t size = request.Finish();
  if (NFSXDR_UNLIKELY(size == 0)) {
    FailToEncode(call, request.encoder().error());
    return nullptr;
  }
  slot.call = &call;
  busy_slots_ |= slot.bit;
  BeginToSend(slot, size, lane);
  return &slot;
}

Bytes ClientSession::Output(ClientTime now, uint32_t connection) {
  Lane& lane = lanes_[connection];
  // The usual case is a caller's call that can go at once.
  if (NFSXDR_LIKELY(flowing_ && first_queued_ != nullptr && lane.unsent == 0 && HasFreeSlot())) {
    const Slot* slot = Start(Dequeue(), /*in_session=*/true, lane, now);
    if (NFSXDR_LIKELY(slot != nullptr && slot->request.is_flat()))
      return slot->request.flat_record();
  }
  return AnyOutput(now, lane);
}

NFSXDR_NOINLINE Bytes ClientSession::AnyOutput(ClientTime now, Lane& lane) {
  EndPauses(now);
  ChooseOutput(now, lane);
  flowing_ = setup_->ready() && !broken_ && paused_until_ == ClientTime::min() &&
             slots_to_resend_ == 0 && first_put_off_ == nullptr && !has_waiting_records() &&
             !back_channel_->must_bind();
  if (lane.unsent == 0) return {};
  const Bytes record = lane.sending != nullptr ? lane.sending->request.record() : lane.record;
  return record.Slice(record.size() - lane.unsent);
}

void ClientSession::EndPauses(ClientTime now) {
  if (now >= paused_until_) paused_until_ = ClientTime::min();
  while (first_put_off_ != nullptr && now >= first_put_off_->retries_->next_try) {
    Enqueue(*std::exchange(first_put_off_, first_put_off_->next_));
  }
  for (uint64_t paused = paused_slots_; paused != 0; paused &= paused - 1) {
    const Slot& slot = slots_[std::countr_zero(paused)];
    if (now >= slot.call->retries_->next_try) paused_slots_ &= ~slot.bit;
  }
}

// These go before any call, since the server may be holding that until it hears from them.
void ClientSession::ChooseRecord(Lane& lane) {
  if (&lane == lanes_.data() && back_channel_->must_bind() && setup_->keeps_session()) {
    lane.record = back_channel_->Bind(++last_xid_);
  } else if (!lane.waiting_records.empty()) {
    lane.record = std::move(lane.waiting_records.front());
    lane.waiting_records.erase(lane.waiting_records.begin());
  } else {
    return;
  }
  lane.sending = nullptr;
  lane.unsent = lane.record.size();
}

// The set-up keeps to the first connection, which it may have to bind.
void ClientSession::ChooseOutput(ClientTime now, Lane& lane) {
  const bool is_first = &lane == lanes_.data();
  if (!broken_ && lane.unsent == 0) ChooseRecord(lane);
  while (!broken_ && lane.unsent == 0 && paused_until_ == ClientTime::min()) {
    if (const uint64_t due = slots_to_resend_ & ~paused_slots_; due != 0) {
      Slot& slot = slots_[std::countr_zero(due)];
      if (slot.call == setup_.get() && !is_first) break;
      slots_to_resend_ &= ~slot.bit;
      BeginToSend(slot, slot.request.size(), lane);
    } else if (is_first && SetupGoesNext(now)) {
      // The step before a caller's call is always in the session, and so leaves the slot fit for
      // it.
      Prepare(slots_.front(), setup_->step_is_in_session());
      Start(*setup_, setup_->step_is_in_session(), lane, now);
    } else if (first_queued_ != nullptr && setup_->ready() && HasFreeSlot()) {
      Start(Dequeue(), /*in_session=*/true, lane, now);
    } else {
      break;
    }
  }
}

// ---- Receiving ----

// The reply names its slot too. But by that number, all that follows would wait for the reply's
// bytes to be loaded, and with few calls in flight that takes longer than this search.
NFSXDR_INLINE ClientSession::Slot* ClientSession::SlotAwaiting(uint32_t xid) {
  for (uint64_t awaited = AwaitedSlots(); awaited != 0; awaited &= awaited - 1) {
    if (Slot& slot = slots_[std::countr_zero(awaited)]; NFSXDR_LIKELY(slot.xid == xid))
      return slot.lane == receiving_ ? &slot : nullptr;
  }
  return nullptr;
}

// Returns whether the operations after it are to be looked at.
NFSXDR_INLINE bool ClientSession::AcceptSequence(Slot& slot, const Sequence4Resok& sequence,
                                                 ClientTime now) {
  if (NFSXDR_UNLIKELY(!IsSame(sequence.sessionid, id_) || sequence.slotid != slot.index ||
                      sequence.sequenceid != slot.sequenceid)) {
    AbortForBadReply(*this, "SEQUENCE: the reply is that of another request");
    return false;
  }
  ++slot.sequenceid;
  renewed_at_ = now;
  surely_renewed_at_ = slot.begun_at;
  usable_slots_ = granted_slots_;
  if (NFSXDR_UNLIKELY(std::min(sequence.highest_slotid, sequence.target_highest_slotid) <
                      granted_slots_ - 1)) {
    UseFewerSlots(slot.index, sequence.highest_slotid, sequence.target_highest_slotid);
  }
  if (NFSXDR_UNLIKELY(sequence.status_flags != status_flags_))
    TakeStatusFlags(sequence.status_flags);
  return true;
}

NFSXDR_NOINLINE void ClientSession::TakeStatusFlags(uint32_t flags) {
  constexpr uint32_t kLosses = kSeq4StatusExpiredAllStateRevoked |
                               kSeq4StatusExpiredSomeStateRevoked | kSeq4StatusAdminStateRevoked |
                               kSeq4StatusRecallableStateRevoked | kSeq4StatusRestartReclaimNeeded |
                               kSeq4StatusBackchannelFault | kPathDown;
  const uint32_t raised = flags & ~std::exchange(status_flags_, flags);
  if ((raised & kLosses) != 0) ++state_losses_;
  if ((raised & kPathDown) != 0) back_channel_->PathIsDown();
  setup_->HeedFlags(raised);
  flowing_ = false;
}

NFSXDR_NOINLINE void ClientSession::UseFewerSlots(uint32_t answered, Slotid4 highest,
                                                  Slotid4 target) {
  usable_slots_ = std::min(highest, target) + 1;
  // The server has forgotten these, so they start again (§2.10.6.1).
  for (uint64_t index = uint64_t{highest} + 1; index < granted_slots_; ++index) {
    if (slots_[index].call == nullptr || index == answered) slots_[index].sequenceid = 1;
  }
}

// The usual reply, to a caller's COMPOUND that has succeeded, needs no Decoder. Returns false, and
// changes nothing, for any other.
NFSXDR_INLINE bool ClientSession::TakeUsualMessage(std::span<const std::byte> message,
                                                   ClientTime now) {
  internal::FlatReader in(message.data(), message.data() + message.size());
  uint32_t xid = 0;
  uint32_t count = 0;
  Sequence4Resok sequence;
  if (NFSXDR_UNLIKELY(!flowing_ || !ReadUsualStart(in, xid, count, sequence))) return false;
  Slot* const slot = SlotAwaiting(xid);
  if (NFSXDR_UNLIKELY(slot == nullptr)) return false;
  ++replies_received_;
  if (AcceptSequence(*slot, sequence, now)) {
    Release(*slot).OnReply({message, xid, kPlainRpcHeaderSize, in.pos(), count});
  }
  return true;
}

void ClientSession::Received(size_t count, ClientTime now, uint32_t connection) {
  receiving_ = &lanes_[connection];
  bytes_received_ += count;
  if (NFSXDR_LIKELY(receiving_->input.FilledWithOneRecord(count) &&
                    TakeUsualMessage(receiving_->input.OnlyMessage(count), now))) {
    return;
  }
  internal::Rarely();
  if (!broken_) TakePieces(count, now);
}

NFSXDR_NOINLINE void ClientSession::TakePieces(size_t count, ClientTime now) {
  for (Bytes input = receiving_->input.Filled(count); !broken_;) {
    const std::optional<std::span<const std::byte>> message = receiving_->input.Next(input);
    if (!message) break;
    if (!TakeUsualMessage(*message, now)) TakeAnyMessage(*message, now);
  }
  if (!receiving_->input.error().ok())
    AbortForBadReply(*this, "bad RPC record: " + ToString(receiving_->input.error()));
}

internal::ResultStream* ClientSession::StreamOf(uint32_t xid) {
  const Slot* slot = SlotAwaiting(xid);
  return slot != nullptr ? slot->call->stream() : nullptr;
}

void ClientSession::TakeCallback(const Bytes& message) {
  // Far more than the back channel's slots, so only a server that ignores them gets there.
  constexpr size_t kMaxWaiting = 64;
  std::vector<std::byte> reply = back_channel_->Answer(message);
  if (reply.empty()) return AbortForBadReply(*this, "a callback is malformed");
  if (receiving_->waiting_records.size() == kMaxWaiting)
    return AbortForBadReply(*this, "the server sends callbacks, and takes no replies");
  receiving_->waiting_records.push_back(std::move(reply));
}

void ClientSession::TakeAnyMessage(const Bytes& message, ClientTime now) {
  flowing_ = false;
  if (const auto start = PeekMessage(message); start && options_.on_callback) {
    if (start->type == MsgType::kCall) return TakeCallback(message);
    // If it failed, SEQUENCE tells of the path that is down, or of the session that is gone.
    if (back_channel_->EndsBind(start->xid)) return;
  }
  Decoder decoder(message);
  ReplyHeader header;
  if (!decoder.Get(header)) {
    return AbortForBadReply(*this, "bad RPC reply: " + ToString(decoder.error()));
  }
  Slot* const slot = SlotAwaiting(header.xid);
  if (slot == nullptr) return AbortForBadReply(*this, "a reply answers no call");
  // Whether the slot has moved on is unknown.
  if (!header.ok()) return Abort(RefusalIn(header));
  ++replies_received_;

  const ClientReply reply(message, header.xid, decoder.offset(), internal::CursorOf(message).pos,
                          /*flat_count=*/0);
  CompoundReply results(decoder);
  if (slot->in_session && !TakeSequence(*slot, results, now)) return;
  ClientCall& call = Release(*slot);
  if (&call == setup_.get()) {
    call.OnReply(reply);
    if (setup_->put_off_by() != Nfsstat4::kOk) TryAgain(call, setup_->put_off_by(), now);
    return;
  }
  const Nfsstat4 status = results.status();
  if (status == Nfsstat4::kRetryUncachedRep) {
    if (call.effect_ == ClientCall::Effect::kOnce) return call.OnFailure(Uncertain(status));
    return TryAgain(call, status, now);
  }
  if (MayWorkLater(call, status, now) && !HadEffect(reply.body())) {
    return TryAgain(call, status, now);
  }
  call.OnReply(reply);
}

// Whether the cause of `status` may pass. A lost open is repaired meanwhile.
bool ClientSession::MayWorkLater(ClientCall& call, Nfsstat4 status, ClientTime now) {
  if (status == Nfsstat4::kDelay || status == Nfsstat4::kGrace || status == Nfsstat4::kFileOpen) {
    return true;
  }
  if (!internal::MeansLostOpen(status) || setup_->files.empty()) return false;
  if (!call.retries_) call.retries_ = {.since = now};
  // If the last repair opened nothing, the fault is in the call's own stateid, or it lasts.
  const uint64_t reopens = setup_->files.reopens();
  if (std::exchange(call.retries_->reopens, reopens) == reopens) return false;
  setup_->RepairOpens();
  return true;
}

// As AcceptSequence(), for any result.
bool ClientSession::TakeSequence(Slot& slot, CompoundReply& results, ClientTime now) {
  const Result<Sequence4Res> sequence = results.Get(OpHandle<Sequence4Args>{0});
  if (sequence.ok()) return AcceptSequence(slot, *sequence, now);
  if (!sequence.error().ok()) {
    Abort(ClientError::Of(sequence).Within("SEQUENCE"));
    return false;
  }
  if (sequence.status() == Nfsstat4::kRetryUncachedRep && results.status() == sequence.status()) {
    ++slot.sequenceid;
    return true;
  }
  SequenceFailed(slot, sequence.status(), now);
  return false;
}

// A SEQUENCE that fails leaves its slot as it was (§2.10.6.1.2).
void ClientSession::SequenceFailed(Slot& slot, Nfsstat4 status, ClientTime now) {
  if (status == Nfsstat4::kDelay) {
    // The first copy may still be running, so the same request stays on the same slot.
    if (!Pause(*slot.call, status, now)) return Abort(GaveUp(*slot.call, status));
    slots_to_resend_ |= slot.bit;
    paused_slots_ |= slot.bit;
    return;
  }
  // The first copy of a replay may yet arrive, so its slot cannot be used for another request.
  bool ends_session = slot.is_replay;
  bool may_pass = true;
  switch (status) {
    case Nfsstat4::kBadslot:
    case Nfsstat4::kBadHighSlot:
      usable_slots_ = std::clamp(slot.index, 1U, usable_slots_);
      break;
    case Nfsstat4::kBadsession:
    case Nfsstat4::kDeadsession:
    case Nfsstat4::kExpired:
    case Nfsstat4::kStaleClientid:
    case Nfsstat4::kConnNotBoundToSession:
    case Nfsstat4::kMinorVersMismatch:
    case Nfsstat4::kSeqMisordered:
    case Nfsstat4::kSeqFalseRetry:
      ends_session = true;
      break;
    default:
      may_pass = false;
  }
  if (slot.is_replay) Doubt(slot);
  if (status == Nfsstat4::kBadslot) slot.sequenceid = 1;
  if (ends_session && !setup_->SessionLost(status != Nfsstat4::kBadsession)) may_pass = false;
  ClientCall& call = Release(slot);
  if (slot.is_replay && call.effect_ == ClientCall::Effect::kOnce) {
    return call.OnFailure(Uncertain(status));
  }
  if (!may_pass) return call.OnFailure(ClientError::Of(status).Within("SEQUENCE"));
  TryAgain(call, status, now);
}

std::chrono::milliseconds ClientSession::PatienceOf(const ClientCall& call, Nfsstat4 why) const {
  // Another client has the file open. That passes at once, if it is only closing it, or not soon.
  constexpr std::chrono::milliseconds kForOpenFile(1000);
  if (why == Nfsstat4::kFileOpen) return std::min(options_.patience, kForOpenFile);
  return call.retries_->met_grace ? std::max(options_.patience, options_.grace_patience)
                                  : options_.patience;
}

// Sets the next try for as long from now as the call has been put off, from 5 ms to 1 s. False once
// the patience is used up.
bool ClientSession::Pause(ClientCall& call, Nfsstat4 why, ClientTime now) {
  if (!call.retries_) call.retries_ = {.since = now};
  if (why == Nfsstat4::kGrace) call.retries_->met_grace = true;
  const ClientTime::duration waited = now - call.retries_->since;
  if (waited >= PatienceOf(call, why)) return false;
  call.retries_->next_try =
      now + std::clamp<ClientTime::duration>(waited, std::chrono::milliseconds(5),
                                             std::chrono::seconds(1));
  return true;
}

ClientError ClientSession::GaveUp(const ClientCall& call, Nfsstat4 why) const {
  return ClientError::Of(why).Within("gave up after " +
                                     internal::DurationText(PatienceOf(call, why)));
}

void ClientSession::TryAgain(ClientCall& call, Nfsstat4 why, ClientTime now) {
  if (call.withdrawn_) return FailAsWithdrawn(call);
  if (!Pause(call, why, now)) return call.OnFailure(GaveUp(call, why));
  const ClientTime next_try = call.retries_->next_try;
  // A new session is not made at once either, since it may be lost as fast.
  if (&call == setup_.get() || !setup_->ready()) paused_until_ = std::max(paused_until_, next_try);
  if (&call == setup_.get()) return;
  ClientCall** link = &first_put_off_;
  while (*link != nullptr && (*link)->retries_->next_try <= next_try) link = &(*link)->next_;
  call.next_ = std::exchange(*link, &call);
}

}  // namespace nfsxdr
