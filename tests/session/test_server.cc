#include "tests/session/test_server.h"

#include <string_view>
#include <utility>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/session/session_call.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr {

void PrintTo(Nfsstat4 status, std::ostream* out) { *out << Name(status); }

namespace testing {

World::World(SessionServerOptions options)
    : sessions([&] {
        options.report = [this](std::string_view line) { reports.emplace_back(line); };
        return options;
      }()) {}

template <class Server>
class TestFiles : public SessionCall<Server> {  // NOLINT(bugprone-crtp-constructor-accessibility)
 public:
  using SessionCall<Server>::SessionCall;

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
    if (name == "twin") found.handle = "linked";
    if (name == "A") found.handle = "a";
    return Find(found) == kOk ? kOk : kNoent;
  }
  Nfsstat4 Describe(const ServedFile& file, const Bitmap& wanted, Attributes& attributes) override {
    if (file.type == NfsFtype4::kReg && file.handle != "sizeless") attributes.set_size(4);
    if (file.handle == "dated" && wanted.Has(Attr::kTimeMetadata))
      attributes.set_time_metadata({2, 3});
    if (file.handle == "touched") attributes.set_time_modify({2, 3});
    if (file.handle == "linked") attributes.set_numlinks(2);
    if (file.handle == "root") attributes.set_change(7);
    return kOk;
  }
};

class ReadOnlyCall final : public TestFiles<ReadOnlyCall> {
 public:
  using TestFiles::TestFiles;

  static Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) {
    return answer.From(args, 4, "data");
  }
  static Getxattr4Res On(const Getxattr4Args& /*args*/) { return Getxattr4Res(kNoxattr); }
};

class TestCall final : public TestFiles<TestCall> {
 public:
  TestCall(World& world, XdrBuf& reply) : TestFiles(world.sessions, reply), world_(world) {}

  Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) {
    if (current().handle != "sparse") return answer.From(args, 4, "data");
    if (!world_.contents.empty()) return answer.Reply(ReadPlus4Res::Ok({true, world_.contents}));
    SegmentWriter writer(answer.Begin(), args, World::kSparseSize);
    writer.AppendHole(World::kSparseSize - args.offset);
    return answer.End(writer.Finish());
  }
  Write4Res On(const Write4Args& /*args*/) {
    return Write4Res::Ok(
        {.count = static_cast<uint32_t>(++world_.writes), .writeverf = world_.verifier});
  }
  static WriteSame4Res On(const WriteSame4Args& /*args*/) { return WriteSame4Res(kOk); }
  static Step On(const Copy4Args& /*args*/, Answer<Copy4Res>& answer) {
    answer.Begin().Put(Copy4Resok());
    return answer.End(kOk);
  }
  Step On(const Commit4Args& /*args*/, Answer<Commit4Res>& answer) {
    return commit = answer.Pause();
  }
  Create4Res On(const Create4Args& /*args*/) {
    if (world_.create_sets_current) SetCurrent({"dir", NfsFtype4::kDir});
    return Create4Res(ChangeName());
  }
  Link4Res On(const Link4Args& /*args*/) {
    if (world_.inspect) world_.inspect(*this);
    return Link4Res(ChangeName());
  }
  Remove4Res On(const Remove4Args& /*args*/) { return Remove4Res(ChangeName()); }
  Rename4Res On(const Rename4Args& /*args*/) { return Rename4Res(ChangeName()); }
  Setxattr4Res On(const Setxattr4Args& /*args*/) { return Setxattr4Res(ChangeName()); }
  static Setattr4Res On(const Setattr4Args& /*args*/) { return {}; }
  static Nfsstat4 On(const Clone4Args& /*args*/) { return kOk; }
  static Readdir4Res On(const Readdir4Args& /*args*/) { return Readdir4Res::Ok({}); }
  static Readlink4Res On(const Readlink4Args& /*args*/) { return Readlink4Res::Ok({}); }

  PendingAnswer<Commit4Res> commit;

 private:
  Nfsstat4 ChangeName() {
    ++world_.name_changes;
    return kOk;
  }
  Nfsstat4 FindParent(const ServedFile& directory, ServedFile& parent) override {
    parent.handle = "root";
    return directory.handle == "root" ? kNoent : kOk;
  }
  Nfsstat4 Open(const Open4Args& args, const std::string& name, ServedFile& file,
                Open4Resok& result) override {
    ++world_.opens_begun;
    file.object = world_.object;
    return SessionRequest::Open(args, name, file, result);
  }
  Nfsstat4 FinishOpen(const Open4Args& args, const ServedFile& file, Open4Resok& result) override {
    ++world_.opens_finished;
    return world_.finish_open ? *world_.finish_open
                              : SessionRequest::FinishOpen(args, file, result);
  }
  bool AcceptsForeignStateid(const Stateid4& /*stateid*/, uint32_t access) override {
    return world_.accepts_foreign && access == kReading;
  }

  World& world_;
};

Peer::Peer(World& world, std::string owner) : owner(std::move(owner)), world_(world) { DropCall(); }

Peer::~Peer() = default;

void Peer::DropCall() {
  call_ = std::make_unique<TestCall>(world_, reply_);
  if (world_.read_only) read_only_call_ = std::make_unique<ReadOnlyCall>(world_.sessions, reply_);
}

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
  if (read_only_call_ != nullptr)
    return Take(read_only_call_->Serve(request_.bytes(), world_.now, connection));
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

std::string Peer::reply_text() const { return ToString(reply_.bytes().Slice(8)); }

}  // namespace testing
}  // namespace nfsxdr
