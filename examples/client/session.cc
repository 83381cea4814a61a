#include "examples/client/session.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "examples/client/backoff.h"

namespace nfsxdr::examples {
namespace {

// All of a READ or WRITE message but its data.
constexpr uint32_t kHeaderRoom = 1024;
// Room for that, for the headers of READ_PLUS segments, and for other replies however small the
// reads are.
constexpr uint32_t kMessageRoom = 64 << 10;
constexpr uint32_t kCallbackProgram = 0x40000000;

ChannelAttrs4 Channel(uint32_t message_size, uint32_t operations, uint32_t slots) {
  return {.maxrequestsize = message_size,
          .maxresponsesize = message_size,
          .maxresponsesize_cached = 4096,
          .maxoperations = operations,
          .maxrequests = slots};
}

absl::Status MakeOwnCredential(const char* machine, CredentialStorage& storage, OpaqueAuth& cred) {
  constexpr size_t kMaxGroups = 16;
  std::vector<uint32_t> groups(std::max(getgroups(0, nullptr), 0));
  const int count = getgroups(static_cast<int>(groups.size()), groups.data());
  groups.resize(std::min<size_t>(std::max(count, 0), kMaxGroups));
  const AuthsysParms user = {
      .machinename = machine, .uid = geteuid(), .gid = getegid(), .gids = groups};
  return ToStatus(MakeCredential(user, storage, cred));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Session>> Session::Open(const SessionOptions& options) {
  ASSIGN_OR_RETURN(Connection connection,
                   Connection::Open(options.host, options.port, options.timeout,
                                    options.io_size + kMessageRoom));
  std::unique_ptr<Session> session(new Session(std::move(connection), options));
  RETURN_IF_ERROR(session->Establish(options));
  return session;
}

Session::Session(Connection connection, const SessionOptions& options)
    : connection_(std::move(connection)),
      timeout_(options.timeout),
      io_size_(options.io_size),
      request_page_(options.io_size + kHeaderRoom) {}

Session::~Session() {
  // A server forgets both anyway when the lease runs out.
  if (id_ && Run(/*in_session=*/false, DestroySession4Args{*id_}).ok()) {
    Run(/*in_session=*/false, DestroyClientid4Args{clientid_}).IgnoreError();
  }
}

absl::Status Session::Establish(const SessionOptions& options) {
  utsname machine = {};
  uname(&machine);
  RETURN_IF_ERROR(MakeOwnCredential(machine.nodename, credential_storage_, credential_));

  // Every run is a client of its own, so that runs on one machine do not end each other's state.
  const int64_t now = absl::GetCurrentTimeNanos();
  const std::string owner = absl::StrFormat("nfsxdr %s %d %d", machine.nodename, getpid(), now);
  const ExchangeId4Args hello = {.clientowner = {std::bit_cast<Verifier4>(now), owner},
                                 .flags = options.exchange_flags};
  auto exchanged = Run(/*in_session=*/false, hello);
  if (Nfsstat4Of(exchanged.status()) == Nfsstat4::kMinorVersMismatch) {
    minor_version_ = 1;
    exchanged = Run(/*in_session=*/false, hello);
  }
  RETURN_IF_ERROR(Within("EXCHANGE_ID", exchanged.status()));
  const auto& [client] = *exchanged;
  clientid_ = client.clientid;

  const std::array<CallbackSecParms4, 1> no_authentication = {};
  const CreateSession4Args request = {
      .clientid = clientid_,
      .sequence = client.sequenceid,
      .fore_chan_attrs = Channel(options.io_size + kMessageRoom, 16, options.slots),
      .back_chan_attrs = Channel(4096, 2, 1),
      .cb_program = kCallbackProgram,
      .sec_parms = no_authentication};
  ASSIGN_OR_RETURN(const auto created,
                   Within("CREATE_SESSION", Run(/*in_session=*/false, request)));
  const auto& [granted] = created;
  id_ = granted.sessionid;
  const ChannelAttrs4& channel = granted.fore_chan_attrs;
  const uint32_t message_size = std::min(channel.maxrequestsize, channel.maxresponsesize);
  if (channel.maxrequests == 0 || message_size <= kHeaderRoom) {
    return absl::FailedPreconditionError(
        absl::StrFormat("the server grants too small a session: %d slots of %d bytes",
                        channel.maxrequests, message_size));
  }
  io_size_ = std::min(io_size_, message_size - kHeaderRoom);
  usable_slots_ = std::min(channel.maxrequests, options.slots);
  slots_.resize(usable_slots_);
  return Within("RECLAIM_COMPLETE", Call(ReclaimComplete4Args{}).status());
}

absl::StatusOr<Reply*> Session::Exchange(bool in_session, Build build) {
  while (in_flight_ != 0) RETURN_IF_ERROR(Receive().status());
  for (Backoff backoff(patience());;) {
    if (in_session) {
      RETURN_IF_ERROR(Send(/*slot=*/0, build));
      RETURN_IF_ERROR(Receive().status());
    } else {
      RETURN_IF_ERROR(SendCall(build));
      ASSIGN_OR_RETURN(const uint32_t xid, ReceiveReply());
      if (xid != last_xid_) return Break(absl::DataLossError("a reply answers no call"));
    }
    const Nfsstat4 status = reply_->compound.status();
    if (!MeansTryLater(status)) return &*reply_;
    RETURN_IF_ERROR(backoff.Wait(status));
  }
}

absl::Status Session::Send(uint32_t slot, Build build) {
  RETURN_IF_ERROR(SendCall([&](CompoundClient& compound, Encoder& encoder) {
    compound.Add(Sequence4Args{.sessionid = *id_,
                               .sequenceid = slots_[slot].sequenceid,
                               .slotid = slot,
                               .highest_slotid = static_cast<uint32_t>(slots_.size() - 1)});
    return build(compound, encoder);
  }));
  slots_[slot].xid = last_xid_;
  ++in_flight_;
  return absl::OkStatus();
}

absl::StatusOr<Reply*> Session::Receive() {
  ASSIGN_OR_RETURN(const uint32_t xid, ReceiveReply());
  RETURN_IF_ERROR(Break(ReadSequence(xid)));
  return &*reply_;
}

absl::Status Session::SendCall(Build build) {
  RETURN_IF_ERROR(broken_);
  const iovec pages[] = {{request_page_.data(), request_page_.size()}};
  InlineXdrBuf<kHeaderRoom> buf(pages);
  Encoder encoder(buf);
  const auto mark = BeginRecord(encoder);
  encoder.Put(CallHeader{.xid = ++last_xid_,
                         .prog = kNfs4Program,
                         .vers = kNfsV4,
                         .proc = kNfsproc4Compound,
                         .cred = credential_});
  CompoundClient compound(encoder, {.minor_version = minor_version_});
  RETURN_IF_ERROR(build(compound, encoder));
  if (!FinishRecord(encoder, mark))
    return Within("cannot encode a call", ToStatus(encoder.error()));
  return Break(connection_.Send(buf.fragments()));
}

// Fills `reply_`, and returns its xid.
absl::StatusOr<uint32_t> Session::ReceiveReply() {
  RETURN_IF_ERROR(broken_);
  const absl::StatusOr<Bytes> message = connection_.Receive();
  RETURN_IF_ERROR(Break(message.status()));
  Decoder decoder(*message);
  ReplyHeader header;
  if (!decoder.Get(header)) return Break(Within("bad RPC reply", ToStatus(decoder.error())));
  if (!header.ok()) return Break(Within("the server refused a call", ToStatus(header)));
  reply_.emplace(decoder);
  return header.xid;
}

absl::Status Session::ReadSequence(uint32_t xid) {
  const auto slot = std::find_if(slots_.begin(), slots_.end(),
                                 [&](const Slot& candidate) { return candidate.xid == xid; });
  if (slot == slots_.end()) return absl::DataLossError("a reply answers no call");
  slot->xid.reset();
  --in_flight_;
  reply_->slot = static_cast<uint32_t>(slot - slots_.begin());

  const Result<Sequence4Res> sequence = reply_->compound.Get(OpHandle<Sequence4Args>{0});
  // A SEQUENCE that fails leaves its slot as it was (RFC 5661 §2.10.6.1.2).
  if (MeansTryLater(sequence.status())) return absl::OkStatus();
  if (!sequence.ok()) return Within("SEQUENCE", ToStatus(sequence));
  if (sequence->sessionid != id_ || sequence->slotid != reply_->slot ||
      sequence->sequenceid != slot->sequenceid) {
    return absl::DataLossError("SEQUENCE: the reply is that of another request");
  }
  ++slot->sequenceid;
  usable_slots_ = std::min<uint32_t>(sequence->target_highest_slotid, slots_.size() - 1) + 1;
  return absl::OkStatus();
}

// After a failure in the transport or in SEQUENCE, no later reply can be trusted.
absl::Status Session::Break(absl::Status why) {
  broken_.Update(std::move(why));
  return broken_;
}

std::optional<uint32_t> Session::FreeSlot() const {
  for (uint32_t slot = 0; slot < usable_slots_; ++slot) {
    if (!slots_[slot].xid) return slot;
  }
  return std::nullopt;
}

}  // namespace nfsxdr::examples
