#include "nfsxdr/session/client/internal/setup.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/session/client/internal/back_channel.h"
#include "nfsxdr/session/client_session.h"

namespace nfsxdr::internal {
namespace {

ChannelAttrs4 ChannelToAskFor(uint32_t message_size, uint32_t operations, uint32_t slots) {
  return {.maxrequestsize = message_size,
          .maxresponsesize = message_size,
          .maxresponsesize_cached = 4096,
          .maxoperations = operations,
          .maxrequests = slots};
}

// Whether no request of the session can run any more.
bool MeansSessionIsGone(Nfsstat4 status) {
  return status == Nfsstat4::kBadsession || status == Nfsstat4::kDeadsession ||
         status == Nfsstat4::kStaleClientid || status == Nfsstat4::kExpired ||
         status == Nfsstat4::kMinorVersMismatch;
}

}  // namespace

std::string DurationText(std::chrono::milliseconds duration) {
  const auto count = duration.count();
  return count % 1000 == 0 ? std::to_string(count / 1000) + "s" : std::to_string(count) + "ms";
}

void ClientSetup::NeedSession() {
  if (step_ != Step::kIdle) return;
  if (has_session_) return EndSession();
  step_ = creating_ ? Step::kCreateSession : Step::kExchangeId;
}

void ClientSetup::EndSession() {
  next_doubt_ = 0;
  step_ = has_doubts() ? Step::kSettleSlot : Step::kDestroySession;
}

void ClientSetup::Close() {
  if (has_session_) NeedSession();
  closing_ = step_ != Step::kIdle;
}

void ClientSetup::Abandon() {
  step_ = Step::kIdle;
  closing_ = false;
}

bool ClientSetup::SessionLost(bool server_may_have_it) {
  // A server whose sessions never work is not waited for.
  constexpr uint64_t kMaxFalseStarts = 8;
  if (!has_worked_ && session_.sessions_made() > kMaxFalseStarts) return false;
  has_session_ = has_session_ && server_may_have_it;
  if (!has_session_) in_doubt_.clear();
  step_ = Step::kIdle;
  NeedSession();
  return true;
}

// RFC 5661 §18.46.3. The other flags are about the path of callbacks, layouts, or migration.
void ClientSetup::HeedFlags(uint32_t raised) {
  constexpr uint32_t kRevoked = kSeq4StatusExpiredAllStateRevoked |
                                kSeq4StatusExpiredSomeStateRevoked | kSeq4StatusAdminStateRevoked;
  if ((raised & kRevoked) != 0) RepairOpens();
  if ((raised & kSeq4StatusRestartReclaimNeeded) != 0 && step_ > Step::kReclaimComplete) {
    must_reclaim_ = true;
  }
  // A server that finds fault with every session is left with that one.
  constexpr uint32_t kMaxReplacements = 8;
  if ((raised & kSeq4StatusBackchannelFault) != 0 && session_.back_channel_->granted() &&
      replacements_ < kMaxReplacements) {
    ++replacements_;
    must_replace_ = true;
  }
}

bool ClientSetup::WantsBackChannel() const {
  return session_.options_.on_callback && (session_.server_flags_ & kExchgid4FlagUsePnfsMds) != 0;
}

void ClientSetup::BeginReclaim() {
  must_reclaim_ = false;
  files.BeginReclaim();
  step_ = Step::kReclaim;
}

bool ClientSetup::ChooseStep() {
  constexpr uint32_t kMaxTested = 128;
  const uint32_t max_tested = std::clamp(session_.io_size() / 32, 1U, kMaxTested);
  for (;;) {
    if (step_ == Step::kReclaim && !files.ChooseCall(max_tested)) step_ = Step::kReclaimComplete;
    if (step_ == Step::kRepair && !files.ChooseCall(max_tested)) step_ = Step::kReady;
    if (step_ != Step::kReady) return true;
    if (must_reclaim_) {
      files.LoseAll();
      BeginReclaim();
    } else if (must_repair_ || files.has_stateids_to_release()) {
      std::exchange(must_repair_, false) ? files.BeginRepair() : files.BeginRelease();
      step_ = Step::kRepair;
    } else if (std::exchange(must_replace_, false) || (closing_ && !session_.has_waiting_calls())) {
      EndSession();
    } else {
      return false;
    }
  }
}

void ClientSetup::Encode(ClientRequest& request) {
  const ClientOptions& options = session_.options_;
  const std::array<CallbackSecParms4, 1> no_authentication = {};
  CompoundClient& compound = request.compound();
  switch (step_) {
    case Step::kSettleSlot:
      compound.Add(in_doubt_[next_doubt_]);
      break;
    case Step::kBindConnection:
      compound.Add(BindConnToSession4Args{session_.id_, ChannelDirFromClient4::kFore});
      break;
    case Step::kDestroySession:
      compound.Add(DestroySession4Args{session_.id_});
      break;
    case Step::kExchangeId:
      compound.Add(ExchangeId4Args{
          .clientowner = {std::bit_cast<Verifier4>(options.incarnation), options.owner},
          .flags = options.exchange_flags});
      break;
    case Step::kCreateSession: {
      ChannelAttrs4 fore =
          ChannelToAskFor(options.io_size + kMessageRoom, kOperations, options.slots);
      if (options.max_reply_size != 0) fore.maxresponsesize = options.max_reply_size;
      compound.Add(
          CreateSession4Args{.clientid = session_.clientid_,
                             .sequence = create_sequence_,
                             .flags = WantsBackChannel() ? kCreateSession4FlagConnBackChan : 0,
                             .fore_chan_attrs = fore,
                             .back_chan_attrs = BackChannel::kLimits,
                             .cb_program = kNfs4Callback,
                             .sec_parms = no_authentication});
      break;
    }
    case Step::kReclaim:
    case Step::kRepair:
      files.Encode(request);
      break;
    case Step::kReclaimComplete:
      compound.Add(ReclaimComplete4Args{});
      compound.Add(Putrootfh4Args{});
      compound.Add(Getattr4Args{{Attr::kLeaseTime}});
      break;
    case Step::kDestroyClientid:
      compound.Add(DestroyClientid4Args{session_.clientid_});
      break;
    default:
      break;
  }
}

void ClientSetup::OnReply(const ClientReply& reply) {
  Decoder decoder(reply.body());
  CompoundReply results(decoder);
  const Nfsstat4 status = results.status();
  put_off_by_ = Nfsstat4::kOk;
  if (step_ == Step::kSettleSlot) return Settled(results);
  if (status == Nfsstat4::kDelay || status == Nfsstat4::kGrace ||
      status == Nfsstat4::kRetryUncachedRep) {
    put_off_by_ = status;
    return;
  }
  switch (step_) {
    case Step::kBindConnection:
      if (status != Nfsstat4::kOk) return Destroyed(status);
      step_ = Step::kDestroySession;
      return;
    case Step::kDestroySession:
      if (status != Nfsstat4::kConnNotBoundToSession) return Destroyed(status);
      step_ = Step::kBindConnection;  // §18.37.3
      put_off_by_ = status;
      return;
    case Step::kExchangeId:
      return Exchanged(results);
    case Step::kCreateSession:
      return Created(results);
    case Step::kReclaim:
    case Step::kRepair:
      return files.Take(results);
    case Step::kReclaimComplete:
      return Completed(results);
    case Step::kDestroyClientid:
      return Abandon();
    default:
      step_ = Step::kReady;
  }
}

void ClientSetup::OnFailure(const ClientError& error) { session_.Abort(error); }

// A lone SEQUENCE in the place of a request that was given up. If that request has not arrived, it
// can now only count as a retry; if it is still running, the answer is DELAY (§2.10.6.2).
// DESTROY_SESSION alone would not do, since some servers let a running request outlive its session.
void ClientSetup::Settled(CompoundReply& results) {
  const Nfsstat4 status = results.Get(OpHandle<Sequence4Args>{0}).status();
  if (status == Nfsstat4::kDelay) {
    put_off_by_ = status;
    return;
  }
  if (MeansSessionIsGone(status)) return Destroyed(status);
  if (status == Nfsstat4::kOk || status == Nfsstat4::kRetryUncachedRep ||
      status == Nfsstat4::kSeqFalseRetry) {
    in_doubt_[next_doubt_] = in_doubt_.back();
    in_doubt_.pop_back();
  } else {
    ++next_doubt_;
  }
  if (next_doubt_ == in_doubt_.size()) step_ = Step::kDestroySession;
}

// A session that cannot be destroyed is left to its lease, unless a request may still run in it.
void ClientSetup::Destroyed(Nfsstat4 status) {
  if (has_doubts() && status != Nfsstat4::kOk && !MeansSessionIsGone(status)) {
    return OnFailure(ClientError::Of(status).Within(
        "an earlier call may still run, and its session cannot be ended"));
  }
  in_doubt_.clear();
  has_session_ = false;
  const bool is_last =
      closing_ && !session_.has_waiting_calls() && !files.has_stateids_to_release();
  step_ = is_last ? Step::kDestroyClientid : Step::kExchangeId;
}

void ClientSetup::Exchanged(CompoundReply& results) {
  if (results.status() == Nfsstat4::kMinorVersMismatch && session_.minor_version_ == 2) {
    session_.minor_version_ = 1;
    return;
  }
  if (results.status() == Nfsstat4::kMinorVersMismatch) {
    return OnFailure(ClientError::Of(results.status())
                         .Within("the server has only NFSv4.0, and this client needs 4.1 or 4.2"));
  }
  const auto result = results.Get(OpHandle<ExchangeId4Args>{0});
  if (!result.ok()) return OnFailure(ClientError::Of(result).Within("EXCHANGE_ID"));
  if (result->clientid != session_.clientid_ || (result->flags & kExchgid4FlagConfirmedR) == 0) {
    files.LoseAll();
    ++session_.state_losses_;
  }
  session_.clientid_ = result->clientid;
  session_.server_flags_ = result->flags;
  session_.back_channel_->Expect();
  creating_ = true;
  create_sequence_ = result->sequenceid;
  step_ = Step::kCreateSession;
}

void ClientSetup::Created(CompoundReply& results) {
  const auto result = results.Get(OpHandle<CreateSession4Args>{0});
  creating_ = false;
  if (result.status() == Nfsstat4::kStaleClientid || result.status() == Nfsstat4::kSeqMisordered) {
    step_ = Step::kExchangeId;
    put_off_by_ = result.status();
    return;
  }
  if (!result.ok()) return OnFailure(ClientError::Of(result).Within("CREATE_SESSION"));
  // The server took the call for a replay of another session's.
  if (session_.options_.is_id_taken && session_.options_.is_id_taken(result->sessionid)) {
    step_ = Step::kExchangeId;
    put_off_by_ = Nfsstat4::kSeqMisordered;
    return;
  }
  const ChannelAttrs4& channel = result->fore_chan_attrs;
  const uint32_t message_size = std::min(channel.maxrequestsize, channel.maxresponsesize);
  if (channel.maxrequests == 0 || message_size <= kHeaderRoom ||
      channel.maxoperations < kMinOperations) {
    return OnFailure(
        {ClientError::Kind::kBadReply,
         "the server grants too small a session: " + std::to_string(channel.maxrequests) +
             " slots of " + std::to_string(message_size) + " bytes and " +
             std::to_string(channel.maxoperations) + " operations"});
  }
  session_.Adopt(*result);
  session_.back_channel_->Open(WantsBackChannel() &&
                               (result->flags & kCreateSession4FlagConnBackChan) != 0);
  has_session_ = true;
  must_replace_ = false;
  BeginReclaim();
}

void ClientSetup::Completed(CompoundReply& results) {
  has_worked_ = true;
  const auto result = results.Get(OpHandle<ReclaimComplete4Args>{1});
  // A data server has nothing to reclaim, and need not know the operation (§13.6).
  const bool is_data_server = session_.options_.exchange_flags == kExchgid4FlagUsePnfsDs;
  if (!result.ok() && result.status() != Nfsstat4::kCompleteAlready && !is_data_server) {
    return OnFailure(ClientError::Of(result).Within("RECLAIM_COMPLETE"));
  }
  const auto got = results.Get(OpHandle<Getattr4Args>{3});
  Attributes attributes;
  if (got.ok() && DecodeAttributes(got->obj_attributes, attributes).ok()) {
    if (const auto* lease = attributes.if_lease_time(); lease != nullptr && *lease != 0) {
      lease_ = std::chrono::seconds(*lease);
    }
  }
  files.EndReclaim();
  RepairOpens();
  step_ = Step::kReady;
}

}  // namespace nfsxdr::internal
