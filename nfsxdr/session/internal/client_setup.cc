#include "nfsxdr/session/internal/client_setup.h"

#include <algorithm>
#include <array>
#include <bit>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/session/client_file.h"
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

}  // namespace

std::string DurationText(std::chrono::milliseconds duration) {
  const auto count = duration.count();
  return count % 1000 == 0 ? std::to_string(count / 1000) + "s" : std::to_string(count) + "ms";
}

void ClientSetup::NeedSession() {
  // Ending the old session keeps a call that was given up from running after later ones.
  if (step_ == Step::kIdle) step_ = has_session_ ? Step::kDestroyOldSession : Step::kExchangeId;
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
  step_ = Step::kIdle;
  NeedSession();
  return true;
}

bool ClientSetup::StateExpired() {
  if (files_ == nullptr) return false;
  if (ready()) {
    MarkFilesLost();
    step_ = Step::kReopen;
  }
  return true;
}

void ClientSetup::MarkFilesLost() {
  for (ClientFile* file = files_; file != nullptr; file = file->next_open_) file->lost_ = true;
  next_to_open_ = files_;
}

void ClientSetup::Add(ClientFile& file) {
  file.previous_open_ = nullptr;
  file.next_open_ = files_;
  if (files_ != nullptr) files_->previous_open_ = &file;
  files_ = &file;
}

void ClientSetup::Remove(ClientFile& file) {
  if (next_to_open_ == &file) next_to_open_ = file.next_open_;
  if (opening_ == &file) opening_ = nullptr;
  (file.previous_open_ != nullptr ? file.previous_open_->next_open_ : files_) = file.next_open_;
  if (file.next_open_ != nullptr) file.next_open_->previous_open_ = file.previous_open_;
}

bool ClientSetup::ChooseStep() {
  if (step_ == Step::kReclaim || step_ == Step::kReopen) {
    while (next_to_open_ != nullptr && !next_to_open_->lost_) {
      next_to_open_ = next_to_open_->next_open_;
    }
    opening_ = next_to_open_;
    if (opening_ == nullptr)
      step_ = step_ == Step::kReclaim ? Step::kReclaimComplete : Step::kReady;
  }
  if (ready() && closing_ && session_.first_queued_ == nullptr) step_ = Step::kDestroySession;
  return !ready();
}

void ClientSetup::Encode(ClientRequest& request) {
  constexpr uint32_t kCallbackProgram = 0x40000000;
  const ClientOptions& options = session_.options_;
  const std::array<CallbackSecParms4, 1> no_authentication = {};
  CompoundClient& compound = request.compound();
  switch (step_) {
    case Step::kDestroyOldSession:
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
      compound.Add(CreateSession4Args{.clientid = session_.clientid_,
                                      .sequence = create_sequence_,
                                      .fore_chan_attrs = fore,
                                      .back_chan_attrs = ChannelToAskFor(4096, 2, 1),
                                      .cb_program = kCallbackProgram,
                                      .sec_parms = no_authentication});
      break;
    }
    case Step::kReclaim:
      opening_->AddOpenAgain(compound, OpenClaim4::Previous(OpenDelegationType4::kNone));
      break;
    case Step::kReclaimComplete:
      compound.Add(ReclaimComplete4Args{});
      compound.Add(Putrootfh4Args{});
      compound.Add(Getattr4Args{{Attr::kLeaseTime}});
      break;
    case Step::kReopen:
      opening_->AddOpenAgain(compound, OpenClaim4(OpenClaimType4::kFh));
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
  switch (step_) {
    case Step::kDestroyOldSession:
    case Step::kDestroySession:
      // If it fails, the server forgets the session when the lease runs out.
      has_session_ = false;
      step_ = step_ == Step::kDestroySession ? Step::kDestroyClientid : Step::kExchangeId;
      return;
    case Step::kExchangeId:
      return Exchanged(results);
    case Step::kCreateSession:
      return Created(results);
    case Step::kReclaim:
    case Step::kReopen:
      return Reopened(results);
    case Step::kReclaimComplete:
      return Completed(results);
    case Step::kDestroyClientid:
      return Abandon();
    default:
      step_ = Step::kReady;
  }
}

void ClientSetup::OnFailure(const ClientError& error) { session_.Abort(error); }

void ClientSetup::Exchanged(CompoundReply& results) {
  if (results.status() == Nfsstat4::kMinorVersMismatch && session_.minor_version_ == 2) {
    session_.minor_version_ = 1;
    return;
  }
  const auto result = results.Get(OpHandle<ExchangeId4Args>{0});
  if (!result.ok()) return OnFailure(ClientError::Of(result).Within("EXCHANGE_ID"));
  session_.clientid_ = result->clientid;
  create_sequence_ = result->sequenceid;
  step_ = Step::kCreateSession;
}

void ClientSetup::Created(CompoundReply& results) {
  const auto result = results.Get(OpHandle<CreateSession4Args>{0});
  if (result.status() == Nfsstat4::kStaleClientid) {
    step_ = Step::kExchangeId;
    return;
  }
  if (!result.ok()) return OnFailure(ClientError::Of(result).Within("CREATE_SESSION"));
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
  has_session_ = true;
  MarkFilesLost();
  step_ = Step::kReclaim;
}

void ClientSetup::Completed(CompoundReply& results) {
  has_worked_ = true;
  const auto result = results.Get(OpHandle<ReclaimComplete4Args>{1});
  if (!result.ok() && result.status() != Nfsstat4::kCompleteAlready) {
    return OnFailure(ClientError::Of(result).Within("RECLAIM_COMPLETE"));
  }
  const auto got = results.Get(OpHandle<Getattr4Args>{3});
  Attributes attributes;
  if (got.ok() && DecodeAttributes(got->obj_attributes, attributes).ok()) {
    if (const auto* lease = attributes.if_lease_time(); lease != nullptr && *lease != 0) {
      lease_ = std::chrono::seconds(*lease);
    }
  }
  next_to_open_ = files_;
  step_ = Step::kReopen;
}

// What cannot be reclaimed is opened in the ordinary way afterwards. It holds no lock and denies
// nothing, so the two come to the same.
void ClientSetup::Reopened(CompoundReply& results) {
  if (opening_ == nullptr) return;
  const auto result = results.Get(OpHandle<Open4Args>{2});
  // RFC 5661 §8.2.3's invalid stateid, since the old one may by now be another file's.
  opening_->stateid_ = result.ok() ? result->stateid : Stateid4{.seqid = UINT32_MAX};
  opening_->lost_ = !result.ok();
  next_to_open_ = result.status() == Nfsstat4::kNoGrace && step_ == Step::kReclaim
                      ? nullptr
                      : opening_->next_open_;
}

}  // namespace nfsxdr::internal
