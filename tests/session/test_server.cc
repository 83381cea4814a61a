#include "tests/session/test_server.h"

#include <string_view>
#include <utility>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/session/session_call.h"

namespace nfsxdr {

void PrintTo(Nfsstat4 status, std::ostream* out) { *out << Name(status); }

namespace testing {

class TestCall final : public SessionCall<TestCall> {
 public:
  TestCall(World& world, XdrBuf& reply) : SessionCall(world.sessions, reply), world_(world) {}

  static Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) {
    return answer.From(args, 4, "data");
  }
  Write4Res On(const Write4Args& /*args*/) {
    return Write4Res::Ok({.count = static_cast<uint32_t>(++world_.writes)});
  }
  Step On(const Commit4Args& /*args*/, Answer<Commit4Res>& answer) {
    return commit = answer.Pause();
  }
  Link4Res On(const Link4Args& /*args*/) {
    if (world_.inspect) world_.inspect(*this);
    return Link4Res::Ok({});
  }
  static Setattr4Res On(const Setattr4Args& /*args*/) { return {}; }
  static Nfsstat4 On(const Clone4Args& /*args*/) { return kOk; }
  static Rename4Res On(const Rename4Args& /*args*/) { return Rename4Res::Ok({}); }
  static Readlink4Res On(const Readlink4Args& /*args*/) { return Readlink4Res::Ok({}); }

  PendingAnswer<Commit4Res> commit;

 private:
  Nfsstat4 FindRoot(ServedFile& root) override {
    root.handle = "root";
    return kOk;
  }
  Nfsstat4 Find(ServedFile& file) override {
    if (file.handle == "root" || file.handle == "dir") file.type = NfsFtype4::kDir;
    if (file.handle == "link") file.type = NfsFtype4::kLnk;
    if (file.handle == "fifo") file.type = NfsFtype4::kFifo;
    return file.handle == "gone" ? kStale : kOk;
  }
  Nfsstat4 Lookup(const ServedFile& /*directory*/, const std::string& name,
                  ServedFile& found) override {
    found.handle = name;
    return Find(found) == kOk ? kOk : kNoent;
  }
  Nfsstat4 Describe(const ServedFile& file, const Bitmap& wanted, Attributes& attributes) override {
    if (file.type == NfsFtype4::kReg && file.handle != "sizeless") attributes.set_size(4);
    if (file.handle == "dated" && wanted.Has(Attr::kTimeModify)) attributes.set_time_modify({2, 3});
    attributes.set_xattr_support(false);
    return kOk;
  }
  Nfsstat4 Open(const Open4Args& args, const std::string& name, ServedFile& file,
                Open4Resok& result) override {
    ++world_.opens_begun;
    file.object = world_.object;
    return SessionRequest::Open(args, name, file, result);
  }
  Nfsstat4 FinishOpen(const Open4Args& /*args*/, const ServedFile& /*file*/,
                      Open4Resok& /*result*/) override {
    ++world_.opens_finished;
    return world_.finish_open;
  }
  bool AcceptsForeignStateid(const Stateid4& /*stateid*/, uint32_t access) override {
    return world_.accepts_foreign && access == kReading;
  }

  World& world_;
};

Peer::Peer(World& world, std::string owner) : owner(std::move(owner)), world_(world) { DropCall(); }

Peer::~Peer() = default;

void Peer::DropCall() { call_ = std::make_unique<TestCall>(world_, reply_); }

Nfsstat4 Peer::Exchange(const Op* first, std::initializer_list<Op> rest) {
  CallHeader header = {.xid = ++xid_, .prog = kNfs4Program, .vers = 4, .proc = kNfsproc4Compound};
  CredentialStorage credential;
  EXPECT_TRUE(MakeCredential(AuthsysParms{.uid = uid}, credential, header.cred).ok());
  Encoder encoder(request_);
  encoder.Put(header);
  encoder.Put(Bytes());
  encoder.Put(minor_version);
  encoder.Put(static_cast<uint32_t>(rest.size() + (first != nullptr ? 1 : 0)));
  if (first != nullptr) encoder.Put(*first);
  for (const Op& operation : rest) encoder.Put(operation);
  EXPECT_TRUE(encoder.Finish());
  return Take(call_->Serve(request_.bytes(), world_.now, connection));
}

Nfsstat4 Peer::Take(Served served) {
  if (served == Served::kPaused) return kDelay;
  Decoder decoder(reply_.bytes().Slice(kRecordMarkSize));
  ReplyHeader header;
  Compound4Res compound;
  EXPECT_TRUE(served == Served::kReply && decoder.Get(header) && header.ok() &&
              header.xid == xid_ && decoder.Get(compound) && decoder.remaining() == 0);
  result_count_ = compound.resarray.size();
  for (const NfsResop4& result : compound.resarray) last_ = result;
  return compound.status;
}

Nfsstat4 Peer::Send(std::initializer_list<Op> operations) { return Exchange(nullptr, operations); }

Nfsstat4 Peer::Do(std::initializer_list<Op> operations) {
  const Op first = Sequence(++sequence);
  return Exchange(&first, operations);
}

Nfsstat4 Peer::On(const char* file, const Op& operation) { return Do({Putfh(file), operation}); }

Nfsstat4 Peer::Resume() {
  call_->commit.Reply(Commit4Res::Ok({}));
  return Take(call_->Resume());
}

Nfsstat4 Peer::ExchangeId(uint32_t flags) {
  const Nfsstat4 status =
      Send({Op::ExchangeId({{verifier, owner}, flags, StateProtect4A(StateProtectHow4::kNone)})});
  if (status != kOk) return status;
  clientid = last_.if_exchange_id()->if_resok4()->clientid;
  create_sequence = last_.if_exchange_id()->if_resok4()->sequenceid;
  return kOk;
}

CreateSession4Args Peer::NextSession() const {
  return {clientid, create_sequence, 0, kChannel, kChannel};
}

Nfsstat4 Peer::CreateSession(const CreateSession4Args& args) {
  const Nfsstat4 status = Send({Op::CreateSession(args)});
  if (status != kOk) return status;
  session = last_.if_create_session()->if_resok4()->sessionid;
  create_sequence = args.sequence + 1;
  sequence = 0;
  return kOk;
}

void Peer::Join(bool complete) {
  ASSERT_EQ(ExchangeId(), kOk);
  ASSERT_EQ(CreateSession(NextSession()), kOk);
  if (!complete) return;
  ASSERT_EQ(Do({Op::ReclaimComplete({})}), kOk);
}

Op Peer::Sequence(Sequenceid4 id, Slotid4 slot, bool cache) const {
  return Op::Sequence({session, id, slot, slot, cache});
}

Stateid4 Peer::Open(const char* file, uint32_t access, uint32_t deny, const char* by) {
  const Nfsstat4 status = On(file, Op::Open(OpenArgs(access, deny, by)));
  EXPECT_EQ(status, kOk);
  return status == kOk ? last_.if_open()->if_resok4()->stateid : Stateid4();
}

std::string Peer::reply_text() const { return internal::CopyOfBytes(reply_.bytes().Slice(8)); }

}  // namespace testing
}  // namespace nfsxdr
