// Clients that cache under delegations and write under layouts, against a server whose storage
// answers in any order and changes behind its back. Links delay, reorder and are cut, callbacks are
// lost, and some clients never answer one. No client may use a loan that is out of date, and no
// call may wait for ever. It runs 20 seeds, or NFSXDR_SEEDS.
#include <cstdlib>
#include <map>

#include "nfsxdr/testing/entropy.h"
#include "nfsxdr/xdr/text.h"
#include "tests/server/recall_fixture.h"

namespace nfsxdr::server {
namespace {

using std::chrono::seconds;
using Time = std::chrono::steady_clock::time_point;

constexpr uint64_t kFileNumbers[] = {2, 3};
constexpr seconds kToldLease{30};
constexpr seconds kStorageHold{45};

// How often each thing that the simulation is for has happened.
using Tally = std::map<std::string, int>;

// A file's `version` stands for its bytes and attributes, and `moves` for where it lives.
class ChangingFiles : public LendingFiles {
 public:
  void Write(const Caller& /*caller*/, FileId file, uint64_t /*offset*/,
             std::span<const std::byte> data, Done<size_t> done) override {
    ++files[file.number].stat.version;
    Answer(std::move(done), data.size());
  }
  void SetStat(const Caller& /*caller*/, FileId file, const StatChanges& /*changes*/,
               Done<> done) override {
    ++files[file.number].stat.version;
    ++moves[file.number];
    Answer(std::move(done));
  }
  void Locate(const Caller& caller, FileId file, const PlacementRequest& request,
              Done<Placement> done) override {
    placement.mirrors[0][0].user = moves[file.number];
    LendingFiles::Locate(caller, file, request, std::move(done));
  }

  std::map<uint64_t, uint32_t> moves;
};

struct World {
  World(uint64_t seed, const std::string& state, Tally& counts) : entropy(seed), tally(counts) {
    for (const uint64_t number : kFileNumbers)
      files.Add(std::to_string(number), "x").stat.version = 1;
    core.emplace(files, ServerOptions{.state_directory = state,
                                      .sessions = {.report = [](std::string_view) {}}});
  }
  bool Misfortune(uint64_t one_in) { return !is_calm && entropy.OneIn(one_in); }

  testing::Entropy entropy;
  Tally& tally;
  Time now = std::chrono::steady_clock::now();
  bool is_calm = false;
  ChangingFiles files;
  std::optional<ServerCore> core;
};

class ModelClient {
 public:
  // One that is deaf renews its lease and heeds SEQUENCE's flags, but ignores callbacks.
  ModelClient(World& world, bool is_deaf) : world_(world), is_deaf_(is_deaf) {
    CallbackTransport setup(*world.core, world.now);
    TestClient client(setup);
    session_ = client.sequence.sessionid;
    open_ = client.OpenArgs("", 0);
    open_.claim = OpenClaim4(OpenClaimType4::kFh);
    for (const uint64_t number : kFileNumbers)
      handles_[number] = client.HandleOf(std::to_string(number));
    lanes_[0].sequence = client.sequence.sequenceid;
    Cut();
  }

  void Step() {
    testing::Entropy& entropy = world_.entropy;
    if (world_.Misfortune(300)) Cut();
    if (world_.Misfortune(2000)) apart_until_ = world_.now + seconds(entropy.UpTo(70));
    if (world_.now < apart_until_) return;
    if (!to_server_.empty() && entropy.OneIn(2)) {
      link_->Send(to_server_.front());
      to_server_.pop_front();
    }
    link_->now = world_.now;
    for (Bytes message; !(message = link_->Receive()).empty();)
      to_client_.push_back(ToString(message));
    // A client's threads get to what has arrived in any order.
    if (!to_client_.empty() && entropy.OneIn(2)) {
      std::swap(to_client_.front(), to_client_[entropy.UpTo(to_client_.size() - 1)]);
      const std::string message = std::move(to_client_.front());
      to_client_.pop_front();
      const MessageStart start = PeekMessage(message).value_or(MessageStart());
      start.type == MsgType::kCall ? TakeCallback(message) : TakeReply(start.xid, message);
    }
    if (!is_expired_ && lanes_[0].request.empty()) Work();
    if (!is_expired_ && lanes_[1].request.empty()) Tend();
  }

  // As a program on it would, whether or not the server can be reached.
  void UseLoans() {
    if (world_.now >= renewed_ + kToldLease) return;
    for (const auto& [key, loan] : loans_) {
      const auto [file, is_layout] = key;
      ASSERT_EQ(loan.seen,
                is_layout ? world_.files.moves[file] : world_.files.files[file].stat.version)
          << (is_layout ? "a stale layout" : "a stale read");
    }
  }

  bool is_idle() const { return is_expired_ || (!job_ && lanes_[0].request.empty()); }
  // Removes the connection, whose calls may wait for the storage.
  void Disconnect() {
    link_->connection.Close();
    while (link_->connection.status().calls != 0) {
      if (!link_->connection.RunOne()) world_.files.Release();
    }
  }

 private:
  using Key = std::pair<uint64_t, bool>;  // a file, and whether it is a layout
  struct Loan {
    Stateid4 stateid;
    uint64_t seen = 0;
  };
  // A slot: the first for the programs' calls, and the second for keeping state.
  struct Lane {
    Sequenceid4 sequence = 0;
    uint32_t xid = 0;
    std::string request;
    Time sent;
    uint64_t revocations = 0;
  };
  struct Job {
    uint64_t file = 0;
    uint64_t kind = 0;
    Time not_before{};
  };

  void Cut() {
    if (link_ != nullptr) Disconnect();
    link_ = std::make_unique<DirectTransport>(*world_.core);
    to_server_.clear();
    to_client_.clear();
    for (const Lane& lane : lanes_) {
      if (!lane.request.empty()) to_server_.push_back(lane.request);
    }
  }

  std::string Encode(const std::vector<NfsArgop4>& operations) {
    InlineXdrBuf<1024> buffer;
    Encoder out(buffer);
    const auto mark = BeginRecord(out);
    out.Put(CallHeader{++last_xid_, kNfs4Program, kNfsV4, kNfsproc4Compound});
    CompoundClient compound(out);
    for (const NfsArgop4& each : operations) compound.Add(each);
    Insist(FinishRecord(out, mark), "encoding a call");
    return ToString(buffer.bytes());
  }
  void Call(Slotid4 slot, std::vector<NfsArgop4> operations) {
    Lane& lane = lanes_[slot];
    operations.insert(operations.begin(),
                      NfsArgop4::Sequence({session_, ++lane.sequence, slot, 1, true}));
    to_server_.push_back(lane.request = Encode(operations));
    lane.xid = last_xid_;
    lane.sent = world_.now;
    lane.revocations = revocations_;
  }

  void Work() {
    if (!job_ && world_.Misfortune(30))
      job_ = {world_.entropy.Pick(kFileNumbers), world_.entropy.UpTo(kinds_of_job_)};
    if (!job_ || world_.now < job_->not_before) return;
    const Stateid4 current = {.seqid = 1};
    const NfsArgop4 file = NfsArgop4::Putfh({handles_[job_->file]});
    Open4Args open = open_;
    if (job_->kind == 0) {
      open.share_access = kToWrite;
      open.owner.owner = "writer";
      return Call(0, {file, NfsArgop4::Open(open), NfsArgop4::Write({current, 0, {}, "x"}),
                      NfsArgop4::Close({0, current})});
    }
    if (job_->kind == 1) {
      Attributes attributes;
      attributes.set_size(1);
      std::byte room[8];
      return Call(0, {file, NfsArgop4::Setattr({{}, *MakeFattr4(attributes, room)})});
    }
    // A grant that crosses a return of its own is the client's to sort out.
    if (!to_return_.empty() || !lanes_[1].request.empty()) return;
    open.share_access = kToRead;
    Call(0, {file, NfsArgop4::Open(open), NfsArgop4::Getattr({{Attr::kChange}}),
             NfsArgop4::Layoutget({false, Layouttype4::kFlexFiles, Layoutiomode4::kRead, 0,
                                   UINT64_MAX, 1, current, 999})});
  }

  void Tend() {
    if (to_return_.empty()) {
      if (world_.now >= lanes_[1].sent + seconds(10)) Call(1, {});
      return;
    }
    const auto [key, stateid] = *to_return_.begin();
    to_return_.erase(key);
    Call(1,
         {NfsArgop4::Putfh({handles_[key.first]}),
          key.second ? NfsArgop4::Layoutreturn({false, Layouttype4::kFlexFiles, Layoutiomode4::kAny,
                                                Layoutreturn4::File({0, UINT64_MAX, stateid})})
                     : NfsArgop4::Delegreturn({stateid})});
  }

  void Heed(uint32_t flags) {
    ASSERT_EQ(flags & kSeq4StatusBackchannelFault, 0U);
    if ((flags & kSeq4StatusCbPathDown) != 0) {
      to_server_.push_back(
          Encode({NfsArgop4::BindConnToSession({session_, ChannelDirFromClient4::kForeOrBoth})}));
    }
    if ((flags & kSeq4StatusRecallableStateRevoked) == 0) return;
    ++world_.tally["revocations"];
    ++revocations_;
    for (const auto& [key, loan] : std::exchange(loans_, {})) {
      if (!is_deaf_) to_return_[key] = loan.stateid;
    }
  }

  void Accept(const Compound4Res& reply) {
    std::optional<Stateid4> delegation;
    for (const NfsResop4& result : reply.resarray) {
      if (const Open4Res* open = result.if_open(); open != nullptr && open->status() == kOk) {
        if (const auto* read = open->if_resok4()->delegation.if_read()) delegation = read->stateid;
      }
      if (const Getattr4Res* got = result.if_getattr(); got != nullptr && delegation) {
        Attributes attributes;
        ASSERT_TRUE(DecodeAttributes(got->if_resok4()->obj_attributes, attributes).ok());
        loans_[{job_->file, false}] = {*delegation, *attributes.if_change()};
        ++world_.tally["delegations"];
      }
      if (const Layoutget4Res* got = result.if_layoutget();
          got != nullptr && got->status() == kOk) {
        FfLayout4 layout;
        ASSERT_TRUE(DecodeBody((*got->if_resok4()->layout.begin()).content, layout).ok());
        const Bytes user = (*(*layout.mirrors.begin()).data_servers.begin()).user;
        loans_[{job_->file, true}] = {got->if_resok4()->stateid, std::stoull(ToString(user))};
        ++world_.tally["layouts"];
      }
    }
  }

  void TakeReply(uint32_t xid, const std::string& message) {
    Lane* lane = std::ranges::find(lanes_, xid, &Lane::xid);
    if (lane == std::end(lanes_) || lane->request.empty()) return;
    Decoder decoder{Bytes(message)};
    ReplyHeader header;
    Compound4Res reply;
    ASSERT_TRUE(decoder.Get(header) && decoder.Get(reply));
    const Sequence4Res sequence = *(*reply.resarray.begin()).if_sequence();
    if (sequence.status() == kBadsession) {
      is_expired_ = true;
      return;
    }
    ASSERT_EQ(sequence.status(), kOk);
    lane->request.clear();
    if (lane == lanes_ && lane->revocations == revocations_) Accept(reply);
    Heed(sequence.if_resok4()->status_flags);
    renewed_ = std::max(renewed_, lane->sent);
    if (lane != lanes_) return;
    if (job_->kind > 1) return job_.reset();
    if (reply.status == kDelay) {
      job_->not_before = world_.now + seconds(world_.entropy.UpTo(15));
      ++world_.tally["changes put off"];
      return;
    }
    ASSERT_EQ(reply.status, kOk);
    job_.reset();
    ++world_.tally["changes by clients"];
  }

  void TakeCallback(const std::string& message) {
    const ReceivedCallback call{Bytes(message)};
    if (is_deaf_ || world_.Misfortune(8)) return void(++world_.tally["lost callbacks"]);
    Sequenceid4& last = callback_slots_[call.sequence.slotid];
    const auto answer = [&](Nfsstat4 status, Nfsstat4 of_sequence) {
      if (!world_.Misfortune(8)) to_server_.push_back(call.Reply(status, of_sequence));
    };
    if (call.sequence.sequenceid <= last) {
      ++world_.tally["replays"];
      return answer(kOk, call.sequence.sequenceid == last ? kRetryUncachedRep : kSeqMisordered);
    }
    ASSERT_EQ(call.sequence.sequenceid, last + 1);
    if (!lanes_[0].request.empty() &&
        call.referring == std::vector<ReferringCall4>{{lanes_[0].sequence, 0}}) {
      ++world_.tally["recalls that crossed their grant"];
      return answer(kOk, kDelay);
    }
    ++last;
    const bool is_layout = call.operation == NfsCbOpnum4::kLayoutrecall;
    const Key key = {call.handle == handles_[2] ? 2 : 3, is_layout};
    const auto held = loans_.find(key);
    if (held == loans_.end() || held->second.stateid.other != call.stateid.other)
      return answer(is_layout ? kNomatchingLayout : kBadStateid, kOk);
    loans_.erase(held);
    to_return_[key] = call.stateid;
    answer(kOk, kOk);
  }

  World& world_;
  const bool is_deaf_;
  const uint64_t kinds_of_job_ = 2 + world_.entropy.UpTo(60);
  std::unique_ptr<DirectTransport> link_;
  std::deque<std::string> to_server_;
  std::deque<std::string> to_client_;
  Time apart_until_;

  Sessionid4 session_{};
  Open4Args open_;
  std::map<uint64_t, NfsFh4> handles_;
  Lane lanes_[2];
  uint32_t last_xid_ = 0;
  std::map<Slotid4, Sequenceid4> callback_slots_;
  std::optional<Job> job_;
  std::map<Key, Loan> loans_;
  std::map<Key, Stateid4> to_return_;
  Time renewed_;
  uint64_t revocations_ = 0;
  bool is_expired_ = false;
};

// Changes files behind the server's back. As with the kernel's leases, a write goes ahead after
// kStorageHold whatever is out. A move waits for the layouts.
class LocalProgram {
 public:
  explicit LocalProgram(World& world) : world_(world) {}

  void Step() {
    ChangingFiles& files = world_.files;
    // It often goes for what has just been lent.
    steps_since_loan_ = files.loans.size() > loans_ ? 0 : steps_since_loan_ + 1;
    loans_ = files.loans.size();
    const bool pounces = steps_since_loan_ < 4 && loans_ != 0;
    if (is_idle() && world_.Misfortune(pounces ? 6 : 400)) {
      file_ = pounces ? files.loans.back().file : world_.entropy.Pick(kFileNumbers);
      moves_ = pounces ? files.loans.back().is_layout : world_.entropy.OneIn(2);
      files.withheld = {file_};
      since_ = world_.now;
    }
    if (is_idle()) return;
    if (files.RecallAll(file_, moves_) != 0 && (moves_ || world_.now < since_ + kStorageHold))
      return;
    moves_ ? ++files.moves[file_] : ++files.files[file_].stat.version;
    files.withheld = {};
    ++world_.tally["local changes"];
  }
  bool is_idle() const { return world_.files.withheld.empty(); }

 private:
  World& world_;
  uint64_t file_ = 0;
  bool moves_ = false;
  Time since_;
  size_t loans_ = 0;
  int steps_since_loan_ = 0;
};

void Simulate(uint64_t seed, Tally& tally) {
  constexpr int kStepsInASecond = 10;
  constexpr int kTroubledSeconds = 300;
  // A client may be apart for 70 s, a layout takes 62 s to revoke, and a retry waits for 15 s.
  constexpr int kSecondsToFinish = 180;
  const testing::TempDirectory top;
  World world(seed, top / "state", tally);
  LocalProgram program(world);
  std::list<ModelClient> clients;
  for (int i = 0; i < 3; ++i) clients.emplace_back(world, i == 0 && seed % 2 == 0);
  world.files.holds_answers = true;
  const auto is_over = [&] {
    return ::testing::Test::HasFailure() || (world.is_calm && program.is_idle() &&
                                             std::ranges::all_of(clients, &ModelClient::is_idle));
  };
  for (int step = 0; !is_over(); ++step) {
    const int second = step / kStepsInASecond;
    world.is_calm = second >= kTroubledSeconds;
    EXPECT_LT(second, kTroubledSeconds + kSecondsToFinish) << "a call waits for ever";
    world.now += std::chrono::milliseconds(1000 / kStepsInASecond);
    if (step % kStepsInASecond == 0) world.core->Tick(world.now);
    program.Step();
    for (ModelClient& client : clients) {
      client.Step();
      if (!world.files.held.empty())
        world.files.Release(world.entropy.UpTo(world.files.held.size() - 1));
    }
    for (ModelClient& client : clients) client.UseLoans();
  }
  for (ModelClient& client : clients) client.Disconnect();
}

TEST(RecallSimulation, NoLoanIsUsedOutOfDateAndNoCallWaitsForEver) {
  const char* wanted = std::getenv("NFSXDR_SEEDS");
  Tally tally;
  for (uint64_t seed = 0; seed < (wanted != nullptr ? std::stoull(wanted) : 20); ++seed) {
    Simulate(seed, tally);
    ASSERT_FALSE(HasFailure()) << "seed " << seed;
  }
  EXPECT_EQ(tally.size(), 9U) << "something never happened";
  std::printf("%s\n", ::testing::PrintToString(tally).c_str());
}

}  // namespace
}  // namespace nfsxdr::server
