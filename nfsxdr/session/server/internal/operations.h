// SessionOperations: the operations that the session layer answers, as a handler for ServerCall,
// and the checks that it makes before any operation. What a read or write passes through is inline.
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_OPERATIONS_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_OPERATIONS_H_

#include <cstdint>
#include <cstring>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/server_call.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/session/server/internal/needs.h"
#include "nfsxdr/session/session_request.h"

namespace nfsxdr::internal {

// The base of a server that has BeginOperation() and EndOperation(). It ends paused ones itself.
struct WatchesOperations {};

class SessionOperations {
 public:
  NFSXDR_INLINE explicit SessionOperations(SessionRequest& request) : request_(request) {}

  // A principal is a user of AUTH_SYS, or nobody.
  NFSXDR_INLINE void Begin(const AuthsysParms* user) {
    request_.origin_.principal = user != nullptr ? user->uid : UINT64_MAX;
  }

  template <class Args>
  NFSXDR_INLINE Nfsstat4 Admit(const Args& args) {
    constexpr NfsOpnum4 kOpcode = OpTraits<Args>::kOpcode;
    if constexpr (kOpcode == NfsOpnum4::kSequence) return Nfsstat4::kOk;
    if (NFSXDR_UNLIKELY(request_.obstacle_ != Obstacle::kNone)) return Refuse();
    Nfsstat4 status = Check(request_.current_, NeedOfCurrent(kOpcode));
    if (NFSXDR_LIKELY(status == Nfsstat4::kOk))
      status = Check(request_.saved_, NeedOfSaved(kOpcode));
    if (NFSXDR_UNLIKELY(status != Nfsstat4::kOk)) return status;
    if constexpr (AccessNeeded(kOpcode) != 0) {
      return CheckForIo(args.stateid, AccessNeeded(kOpcode));
    } else if constexpr (requires { AdmitArguments(args); }) {
      return AdmitArguments(args);
    } else {
      return Nfsstat4::kOk;
    }
  }

  // Comes between Admit() and the server's own On(), after which another thread may have the call.
  template <class Server, class Args>
  NFSXDR_INLINE void Prepare(const Args& args, uint32_t operation) {
    if constexpr (ChangesCurrent(OpTraits<Args>::kOpcode)) {
      request_.obstacle_ = Obstacle::kNoNewCurrent;
    } else if constexpr (HasWriteVerifier(OpTraits<Args>::kOpcode) && TakesAnswer<Server, Args>) {
      request_.may_lack_verifier_ = true;
    } else if constexpr (std::is_same_v<Args, Open4Args>) {
      if (args.claim.if_file() != nullptr) request_.obstacle_ = Obstacle::kNoNewCurrent;
    } else if constexpr (std::is_same_v<Args, ReadPlus4Args>) {
      if (NFSXDR_UNLIKELY(request_.slot_->passed.may_be_lock || is_data_server()))
        BoundHoles(ReadPlus4Args(args), operation);
    }
  }

  bool is_data_server() const { return (server().options_.roles & kExchgid4FlagUsePnfsDs) != 0; }

  // The result of a RENAME whose two names stand for one file, and which so does nothing.
  std::optional<Rename4Resok> RenameOntoItself(const Rename4Args& args);

  // Comes before anything sees the finished reply.
  NFSXDR_INLINE void Amend() {
    if (NFSXDR_UNLIKELY(!request_.hole_bounds_.empty()))
      ClipHoles(request_.reply_buffer_, request_.hole_bounds_);
    if (NFSXDR_UNLIKELY(request_.may_lack_verifier_))
      FillVerifiers(request_.reply_buffer_, server().write_verifier_.value());
  }

  NFSXDR_INLINE void End(const FinishedReply& reply) {
    if (NFSXDR_UNLIKELY(request_.caches_reply_)) {
      ServerSlot& slot = *request_.slot_;
      slot.reply_size = static_cast<uint32_t>(reply.CopyTo(slot.reply).value_or(0));
    }
    request_.EndRequest();
  }

  // ---- Clients and sessions.

  // RFC 5661 §18.46. An error leaves the slot and the lease as they were.
  NFSXDR_INLINE Step On(const Sequence4Args& args, Answer<Sequence4Res>& answer) {
    ServerSession* session = nullptr;
    ServerSlot* slot = nullptr;
    Nfsstat4 status = server().sessions_.TakeSlot(args, session, slot);
    if (NFSXDR_UNLIKELY(status != Nfsstat4::kOk)) return answer.Fail(status);
    const RequestOrigin& origin = request_.origin_;
    const bool is_retry = static_cast<uint32_t>(slot->free_word) == args.sequenceid;
    if (NFSXDR_UNLIKELY(args.highest_slotid >= session->limits.maxrequests)) {
      status = Nfsstat4::kBadHighSlot;
    } else if (NFSXDR_UNLIKELY(is_retry && slot->operation_count == 0)) {
      status = Nfsstat4::kSeqMisordered;
    } else if (NFSXDR_UNLIKELY(is_retry && (slot->principal != origin.principal ||
                                            slot->operation_count != answer.operation_count()))) {
      status = Nfsstat4::kSeqFalseRetry;
    } else {
      status = answer.ApplySessionLimits(session->limits, args.cachethis);
    }
    if (NFSXDR_UNLIKELY(status != Nfsstat4::kOk)) {
      slot->Release();
      return answer.Fail(status);
    }

    request_.session_ = session;
    request_.slot_ = slot;
    request_.minor_version_ = answer.minor_version();
    session->client->RenewLease(origin.now);
    if (NFSXDR_UNLIKELY(slot->connection != origin.connection)) BindConnection();
    if (NFSXDR_UNLIKELY(is_retry)) {
      if (slot->reply_size != 0) return answer.Replay(slot->reply.first(slot->reply_size));
      request_.obstacle_ = Obstacle::kRetry;
    } else {
      slot->free_word = (slot->free_word & ~uint64_t{UINT32_MAX}) | args.sequenceid;
      slot->principal = origin.principal;
      slot->operation_count = answer.operation_count();
      slot->reply_size = 0;
      request_.caches_reply_ = args.cachethis;
    }
    const Slotid4 highest = session->limits.maxrequests - 1;
    uint32_t flags = session->status_flags;
    if (NFSXDR_UNLIKELY(session->client->revocation != 0)) flags |= ShowRevocation(is_retry);
    return answer.Reply(Sequence4Res::Ok({.sessionid = args.sessionid,
                                          .sequenceid = args.sequenceid,
                                          .slotid = args.slotid,
                                          .highest_slotid = highest,
                                          .target_highest_slotid = highest,
                                          .status_flags = flags}));
  }

  NFSXDR_INLINE Step On(const ExchangeId4Args& args, Answer<ExchangeId4Res>& answer) {
    // The result names the server twice.
    if (!answer.HasRoomFor(64 + 2 * server().options_.owner.size())) {
      return answer.Fail(Nfsstat4::kRepTooBig);
    }
    return answer.Reply(
        server().clients_.ExchangeId(args, request_.origin_, answer.minor_version()));
  }
  NFSXDR_INLINE Step On(const CreateSession4Args& args, Answer<CreateSession4Res>& answer) {
    return answer.Reply(server().clients_.CreateSession(args, request_.origin_, request_.slot_,
                                                        answer.minor_version()));
  }
  BindConnToSession4Res On(const BindConnToSession4Args& args) {
    return server().clients_.BindConnection(args, request_.origin_.connection);
  }
  NFSXDR_INLINE Step On(const DestroySession4Args& args, Answer<DestroySession4Res>& answer) {
    return answer.Reply(
        {DestroySession(args.sessionid, answer.operation_index() + 1 == answer.operation_count())});
  }
  Nfsstat4 On(const DestroyClientid4Args& args) {
    return server().clients_.DestroyClient(args.clientid, request_.origin_.now);
  }
  Nfsstat4 On(const BackchannelCtl4Args& args) {
    const Nfsstat4 status = CheckCallbackSecurity(args.sec_parms);
    if (status == Nfsstat4::kOk)
      server().back_channels_.SetProgram(*request_.session_, args.cb_program, args.sec_parms);
    return status;
  }
  // No client has chosen SP4_SSV (RFC 5661 §18.47.3).
  static SetSsv4Res On(const SetSsv4Args& /*args*/) { return SetSsv4Res(Nfsstat4::kInval); }

  // ---- Filehandles, names and attributes: server_file_operations.cc.

  NFSXDR_INLINE Nfsstat4 On(const Putfh4Args& args) {
    Position& current = request_.current_;
    current.Clear();
    // In place, which copies only the bytes that the handle has.
    ::new (&current.file.handle) NfsFh4(args.object.span());
    current.file.type = NfsFtype4::kReg;
    current.stateid = {};
    current.is_set = true;
    return request_.Find(current.file);
  }
  Nfsstat4 On(const Putrootfh4Args& args);
  Nfsstat4 On(const Putpubfh4Args& /*args*/) { return On(Putrootfh4Args{}); }
  Getfh4Res On(const Getfh4Args& /*args*/) { return Getfh4Res::Ok({request_.current().handle}); }
  Nfsstat4 On(const Savefh4Args& args);
  Nfsstat4 On(const Restorefh4Args& args);
  Nfsstat4 On(const Lookup4Args& args);
  Nfsstat4 On(const Lookupp4Args& args);
  Secinfo4Res On(const Secinfo4Args& args);
  Secinfo4Res On(const SecinfoNoName4Args& style);
  Access4Res On(const Access4Args& args);
  NFSXDR_INLINE Step On(const Getattr4Args& args, Answer<Getattr4Res>& answer) {
    Attributes attributes;
    const Nfsstat4 status =
        request_.GetAttributes(request_.current(), args.attr_request, attributes);
    return status == Nfsstat4::kOk ? answer.From(args, attributes) : answer.Fail(status);
  }
  Nfsstat4 On(const Verify4Args& args) {
    return Compare(args.obj_attributes, Nfsstat4::kOk, Nfsstat4::kNotSame);
  }
  Nfsstat4 On(const Nverify4Args& args) {
    return Compare(args.obj_attributes, Nfsstat4::kSame, Nfsstat4::kOk);
  }

  // ---- Opens, locks and their stateids: server_state_operations.cc.

  Nfsstat4 On(const ReclaimComplete4Args& args);
  Open4Res On(const Open4Args& args);
  Nfsstat4 CheckOpen(const Open4Args& args, std::string& name);
  void UndoOpen(const ServedFile& file) {
    server().state_.UndoOpen({client(), HandleText(file.handle)}, request_.granted_);
  }
  OpenDowngrade4Res On(const OpenDowngrade4Args& args);
  Close4Res On(const Close4Args& args);
  Lock4Res On(const Lock4Args& args);
  Lockt4Res On(const Lockt4Args& args);
  Locku4Res On(const Locku4Args& args);
  Nfsstat4 On(const FreeStateid4Args& args);
  NFSXDR_INLINE Step On(const TestStateid4Args& args, Answer<TestStateid4Res>& answer) {
    TestStateids(args, answer.Begin());
    return answer.End(Nfsstat4::kOk);
  }

  // ---- For a server that answers the operations of delegations and layouts.

  StateTable::Subject subject() const { return {client(), HandleText(request_.current().handle)}; }
  CallName call_name() const {
    return server().sessions_.NameOf(*request_.session_, *request_.slot_);
  }
  Nfsstat4 CheckGrace(bool reclaims) const {
    return server().grace_.Admit(client(), reclaims, request_.origin_.now);
  }
  bool is_in_grace() const { return server().grace_.Lasts(request_.origin_.now); }

 private:
  using Obstacle = SessionRequest::Obstacle;
  using Position = SessionRequest::Position;

  NFSXDR_INLINE SessionServer& server() const { return request_.server_; }
  NFSXDR_INLINE ServerClient& client() const { return *request_.session_->client; }

  NFSXDR_INLINE static Nfsstat4 Check(const Position& at, FileNeed need) {
    if (need == FileNeed::kNone) return Nfsstat4::kOk;
    return NFSXDR_LIKELY(at.is_set) ? CheckFileType(at.file.type, need) : Nfsstat4::kNofilehandle;
  }

  NFSXDR_INLINE Nfsstat4 CheckForIo(const Stateid4& stateid, uint32_t access) {
    const PassedStateid& passed = request_.slot_->passed;
    if (NFSXDR_LIKELY(
            passed.stateid.seqid == stateid.seqid &&
            std::memcmp(&passed.stateid.other, &stateid.other, sizeof stateid.other) == 0 &&
            (passed.access & access) != 0 && passed.state_version == client().state_version &&
            IsSameHandle(passed.handle, request_.current().handle))) {
      return Nfsstat4::kOk;
    }
    Rarely();
    return request_.CheckStateid(Stateid4(stateid), access);
  }

  // server_admission.cc
  Nfsstat4 AdmitArguments(const Setattr4Args& args);
  Nfsstat4 AdmitArguments(const Copy4Args& args);
  Nfsstat4 AdmitArguments(const Clone4Args& args);
  Nfsstat4 AdmitArguments(const Layoutreturn4Args& args);
  Nfsstat4 AdmitCopy(const Stateid4* source, const Stateid4& target);
  static Nfsstat4 AdmitArguments(const Create4Args& args);
  static Nfsstat4 AdmitArguments(const Open4Args& args);
  static Nfsstat4 AdmitArguments(const Rename4Args& args);
  static Nfsstat4 AdmitArguments(const Link4Args& args) { return AdmitName(args.newname); }
  static Nfsstat4 AdmitArguments(const Lookup4Args& args) { return AdmitName(args.objname); }
  static Nfsstat4 AdmitArguments(const Remove4Args& args) { return AdmitName(args.target); }
  static Nfsstat4 AdmitArguments(const Secinfo4Args& args) { return AdmitName(args.name); }
  static Nfsstat4 AdmitArguments(const Getxattr4Args& args) { return AdmitText(args.name); }
  static Nfsstat4 AdmitArguments(const Setxattr4Args& args) { return AdmitText(args.key); }
  static Nfsstat4 AdmitArguments(const Removexattr4Args& args) { return AdmitText(args.name); }
  Nfsstat4 AdmitArguments(const Getattr4Args& args) { return AdmitRequest(args.attr_request); }
  Nfsstat4 AdmitArguments(const Readdir4Args& args) { return AdmitRequest(args.attr_request); }
  Nfsstat4 AdmitArguments(const Verify4Args& args) {
    return AdmitRequest(args.obj_attributes.attrmask);
  }
  Nfsstat4 AdmitArguments(const Nverify4Args& args) {
    return AdmitRequest(args.obj_attributes.attrmask);
  }
  static Nfsstat4 AdmitName(const Bytes& name);
  static Nfsstat4 AdmitText(const Bytes& text);
  Nfsstat4 AdmitRequest(const Bitmap& wanted) const {
    return CheckAttributesToGet(wanted, request_.minor_version_);
  }
  void BoundHoles(const ReadPlus4Args& args, uint32_t operation);
  [[gnu::cold]] Nfsstat4 Refuse() const;

  // A client sends a slot's next request only once it has the last reply.
  uint32_t ShowRevocation(bool is_retry) {
    const uint64_t latest = client().revocation;
    if (!is_retry && std::exchange(request_.slot_->revocation_shown, latest) == latest)
      client().revocation_heard = latest;
    return kSeq4StatusRecallableStateRevoked;
  }
  void BindConnection() {
    request_.slot_->connection = request_.origin_.connection;
    request_.session_->Bind(request_.origin_.connection, ChannelDirFromServer4::kFore,
                            /*implied=*/true);
  }
  // RFC 5661 §18.37.3.
  Nfsstat4 DestroySession(const Sessionid4& id, bool is_last) {
    if (!is_last && server().sessions_.Find(id) == request_.session_) return Nfsstat4::kNotOnlyOp;
    return server().clients_.DestroySession(id, request_.origin_.connection, request_.slot_);
  }

  Secinfo4Res ListFlavors(Nfsstat4 status);
  Nfsstat4 Compare(const Fattr4& given, Nfsstat4 same, Nfsstat4 differs);

  Nfsstat4 OpenFile(const Open4Args& args, Open4Resok& result);
  Stateid4 ResolveWithSeqid(const Stateid4& stateid) const;
  template <class Attempt>
  Nfsstat4 DespiteExpiredClients(Nfsstat4 conflict, const char* over_limit, Attempt attempt);
  void TestStateids(const TestStateid4Args& args, Encoder& result);

  SessionRequest& request_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_OPERATIONS_H_
