// The back channel, delegations and layouts, for any FileSystem.
#include <functional>

#include "tests/server/recall_fixture.h"

namespace nfsxdr::server {
namespace {

class RecallTest : public RecallFixture {
 protected:
  void SetUp() override {
    files_.Add("file", "hello");
    files_.Add("other", "");
    Start(files_);
  }
  void TearDown() override {
    Stop();
    EXPECT_TRUE(files_.loans.empty());
  }
  Holder& Delegated(const std::string& owner = "") {
    Holder& holder = Join(owner);
    EXPECT_TRUE(holder.Open(kToRead));
    return holder;
  }
  Holder& LaidOut() {
    Holder& holder = Join();
    holder.Open(kToWrite);
    EXPECT_EQ(holder.GetLayout(), kOk);
    return holder;
  }
  void RecallDelegations() const { files_.RecallAll(2, /*layouts=*/false); }
  static Nfsstat4 Write(Holder& by) {
    return by.client.Call(by.file, Write4Args{.data = "j"}).status();
  }

  LendingFiles files_;
};

TEST_F(RecallTest, ARecallNamesItsProgramUserAndOpen) {
  Holder& holder = Delegated();
  const ReferringCall4 open = {holder.client.sequence.sequenceid, 0};
  const CallbackSecParms4 user = CallbackSecParms4::Sys({.uid = 7});
  EXPECT_TRUE(holder.client.Call(BackchannelCtl4Args{kCallbackProgram, std::span(&user, 1)}).ok());
  RecallDelegations();
  RecallDelegations();
  const ReceivedCallback recall = holder.OnlyCallback();
  EXPECT_EQ(std::tie(recall.program, recall.uid), std::tuple(kCallbackProgram, 7U));
  EXPECT_TRUE(recall.referring == std::vector{open} && recall.stateid == holder.delegation &&
              recall.handle == holder.file.object && recall.sequence.sequenceid == 1);
  holder.link.Answer(recall);
  Pass(3);
  EXPECT_TRUE(holder.link.TakeCallbacks().empty());
  EXPECT_EQ(holder.ReturnDelegation(), kOk);
  EXPECT_TRUE(files_.loans.empty());
  EXPECT_EQ(holder.ReturnDelegation(), kBadStateid);
}

TEST_F(RecallTest, ACallbackIsRepeatedOnItsSlotOnceThePathIsBack) {
  Holder& holder = Delegated();
  RecallDelegations();
  const ReceivedCallback lost = holder.OnlyCallback();
  holder.link.Reconnect();
  EXPECT_EQ(holder.Flags(), kSeq4StatusCbPathDown | kSeq4StatusCbPathDownSession);
  holder.Bind();
  EXPECT_EQ(holder.Flags(), 0U);
  for (const Nfsstat4 answer : {kDelay, kRetryUncachedRep}) {
    Pass(1);
    const ReceivedCallback again = holder.OnlyCallback();
    EXPECT_TRUE(again.sequence == lost.sequence);
    holder.link.Answer(again, kOk, answer);
  }
  Pass(1);
  EXPECT_EQ(holder.OnlyCallback().sequence.sequenceid, 2U);
}

TEST_F(RecallTest, APathIsDownWhileACallbackIsOverdue) {
  Holder& holder = Delegated();
  Holder& stranger = Delegated();
  RecallDelegations();
  const ReceivedCallback late = holder.OnlyCallback();
  Pass(7);
  EXPECT_TRUE(holder.link.TakeCallbacks().empty());
  EXPECT_NE(holder.Flags() & kSeq4StatusCbPathDown, 0U);
  stranger.link.Answer(late);
  EXPECT_NE(holder.Flags(), 0U) << "another's answer";
  holder.link.Answer(late);
  EXPECT_EQ(holder.Flags(), 0U);
}

TEST_F(RecallTest, AfterAFaultTheRecallGoesToTheNextSession) {
  Holder& holder = Delegated("holder");
  RecallDelegations();
  holder.link.Answer(holder.OnlyCallback(), kOk, kSeqMisordered);
  EXPECT_EQ(holder.Flags(), kSeq4StatusBackchannelFault);
  const DestroySession4Args destroy = {holder.client.sequence.sessionid};
  EXPECT_TRUE(holder.client.CallWithoutSequence(destroy).ok());
  Holder& again = Join("holder", false);
  Pass(1);
  EXPECT_TRUE(again.OnlyCallback().stateid == holder.delegation);
}

TEST_F(RecallTest, CallbacksKeepToTheSlotsThatTheClientHas) {
  Holder& holder = Join();
  for (int i = 0; i < 12; ++i) {
    const std::string name = std::to_string(i);
    files_.Add(name, "");
    EXPECT_TRUE(holder.client.Call(kRoot, holder.client.OpenArgs(name, kToRead)).ok());
  }
  EXPECT_FALSE(core_->TakeBackDelegations());
  std::vector<ReceivedCallback> first = holder.link.TakeCallbacks();
  ASSERT_EQ(first.size(), 8U);
  for (ReceivedCallback& each : first) {
    each.sequence.target_highest_slotid = 0;
    holder.link.Answer(each);
  }
  EXPECT_EQ(holder.OnlyCallback().sequence.slotid, 0U);
  EXPECT_FALSE(holder.Open(kToRead));
}

TEST_F(RecallTest, EachChangeWaitsForTheDelegations) {
  Attributes mode;
  mode.set_mode(0666);
  std::byte room[16];
  const std::function<void(Holder&)> changes[] = {
      [](Holder& by) { by.client.Send(by.file, Write4Args{.data = "j"}); },
      [](Holder& by) { by.client.Send(kRoot, by.client.OpenArgs("file", kToWrite)); },
      [](Holder& by) {
        Open4Args denial = by.client.OpenArgs("file", kToRead);
        denial.share_deny = kOpen4ShareDenyRead;
        by.client.Send(kRoot, denial);
      },
      [&](Holder& by) { by.client.Send(by.file, Truncation()); },
      [&](Holder& by) { by.client.Send(by.file, Setattr4Args{{}, *MakeFattr4(mode, room)}); },
      [](Holder& by) { by.client.Send(kRoot, Savefh4Args{}, Rename4Args{"other", "file"}); },
      [](Holder& by) { by.client.Send(kRoot, Savefh4Args{}, Rename4Args{"file", "other"}); },
      [](Holder& by) { by.client.Send(kRoot, Remove4Args{"file"}); }};
  for (const auto& change : changes) {
    SCOPED_TRACE(&change - changes);
    Holder& holder = Delegated();
    Holder& changer = Join();
    changer.client.Become(0, 0);
    EXPECT_EQ(holder.Close(), kOk);
    change(changer);
    EXPECT_FALSE(changer.link.has_reply());
    holder.link.Answer(holder.OnlyCallback());
    EXPECT_FALSE(changer.link.has_reply());
    EXPECT_EQ(holder.ReturnDelegation(), kOk);
    Decoder reply(changer.link.Receive());
    ReplyHeader header;
    EXPECT_TRUE(reply.Get(header) && CompoundReply(reply).status() == kOk);
    holders_.clear();
    Pass(91);
    files_.Add("file", "hello");
    files_.Add("other", "");
  }
}

TEST_F(RecallTest, InDoubtThereIsNoDelegation) {
  DirectTransport one_way(*core_);
  TestClient unreachable(one_way);
  EXPECT_EQ(unreachable.Call(kRoot, unreachable.OpenArgs("file", kToRead))->delegation.if_read(),
            nullptr);
  EXPECT_FALSE(Join().Open(kToRead | kOpen4ShareAccessWantNoDeleg));
  Holder& writer = Join();
  EXPECT_FALSE(writer.Open(kToWrite));
  EXPECT_FALSE(Join().Open(kToRead));
  EXPECT_EQ(writer.Close(), kOk);
  files_.withheld = {2};
  EXPECT_FALSE(Join().Open(kToRead));
  files_.withheld = {};
  Holder& holder = Delegated();
  RecallDelegations();
  holder.link.Answer(holder.OnlyCallback());
  EXPECT_EQ(holder.ReturnDelegation(), kOk);
  EXPECT_FALSE(holder.Open(kToRead)) << "so soon after a recall";
  Pass(31);
  EXPECT_TRUE(holder.Open(kToRead));
}

TEST_F(RecallTest, AChangeDuringTheOpenPreventsTheDelegation) {
  for (const bool is_behind_its_back : {true, false}) {
    Holder& holder = Join();
    Holder& writer = Join();
    files_.holds_answers = true;
    holder.client.Send(kRoot, holder.client.OpenArgs("file", kToRead));
    while (!holder.link.has_reply() && files_.loans.empty()) files_.Release();
    files_.holds_answers = false;
    is_behind_its_back ? RecallDelegations() : void(Write(writer));
    files_.Release();
    EXPECT_EQ((holder.client.Receive<Putrootfh4Args, Open4Args>()->delegation.if_read()), nullptr);
  }
}

TEST_F(RecallTest, NoDelegationsWithoutAStateDirectoryOrIfTheyAreOff) {
  options_.delegates = false;
  options_.state_directory = top_ / "second";
  Start(files_);
  EXPECT_FALSE(Join().Open(kToRead));
  options_ = {};
  Start(files_);
  EXPECT_FALSE(Join().Open(kToRead));
}

TEST_F(RecallTest, ADelegationReadsAndVouchesForOpensOfItsFile) {
  Holder& holder = Delegated();
  TestClient& client = holder.client;
  EXPECT_EQ(holder.Close(), kOk);
  EXPECT_TRUE(client.Call(holder.file, Read4Args{holder.delegation, 0, 9}).ok());
  EXPECT_EQ(client.Call(holder.file, Write4Args{holder.delegation}).status(), kOpenmode);
  EXPECT_EQ(client.Call(FreeStateid4Args{holder.delegation}).status(), kLocksHeld);
  Open4Args claim = client.OpenArgs("", kToRead);
  claim.claim = OpenClaim4::DelegCurFh(holder.delegation);
  EXPECT_TRUE(client.Call(holder.file, claim).ok());
  claim.claim = OpenClaim4::DelegateCur({holder.delegation, "file"});
  EXPECT_TRUE(client.Call(kRoot, claim).ok());
  claim.claim = OpenClaim4::DelegateCur({holder.delegation, "other"});
  EXPECT_EQ(client.Call(kRoot, claim).status(), kBadStateid);

  const Lockt4Args test = {NfsLockType4::kWrite, 0, 1};
  EXPECT_TRUE(client.Call(holder.file, test).ok());
  EXPECT_EQ(Join().client.Call(holder.file, test).status(), kDelay);
  EXPECT_EQ(holder.OnlyCallback().operation, NfsCbOpnum4::kRecall);
}

TEST_F(RecallTest, AClientThatNeverAnswersIsToldForALeaseWithinTheStoragesHold) {
  Holder& holder = Delegated();
  Holder& writer = Join();
  Attributes told;
  const auto got = holder.client.Call(kRoot, Getattr4Args{{Attr::kLeaseTime}});
  ASSERT_TRUE(DecodeAttributes(got->obj_attributes, told).ok());
  EXPECT_EQ(*told.if_lease_time(), 30U);
  writer.client.Send(writer.file, Write4Args{.data = "j"});
  EXPECT_FALSE(writer.link.has_reply());
  Pass(2, &holder);
  EXPECT_EQ((writer.client.Receive<Putfh4Args, Write4Args>().status()), kDelay);
  Pass(11, &holder);
  EXPECT_NE(holder.Flags() & kSeq4StatusRecallableStateRevoked, 0U);
  EXPECT_EQ(holder.Test(holder.delegation), kDelegRevoked);
  EXPECT_EQ(holder.client.Call(holder.file, Read4Args{holder.delegation}).status(), kDelegRevoked);
  Pass(30, &holder);
  EXPECT_EQ(Write(writer), kDelay);
  Pass(1, &holder);
  EXPECT_EQ(Write(writer), kOk);
  EXPECT_EQ(holder.Flags() & kSeq4StatusRecallableStateRevoked, 0U);
  EXPECT_EQ(holder.Close(), kOk);
}

TEST_F(RecallTest, ASilentClientLosesItsDelegationBeforeItsOpensAndIsToldOnItsReturn) {
  Holder& holder = Delegated();
  Pass(40);
  RecallDelegations();
  Pass(2);
  EXPECT_TRUE(files_.loans.empty());
  Pass(20);
  EXPECT_NE(holder.Flags() & kSeq4StatusRecallableStateRevoked, 0U);
  EXPECT_TRUE(holder.client.Call(FreeStateid4Args{holder.delegation}).ok());
  EXPECT_EQ(holder.Flags() & kSeq4StatusRecallableStateRevoked, 0U);
  EXPECT_EQ(holder.Test(holder.open), kOk);
}

TEST_F(RecallTest, TheReturnOfADelegationThatHasEndedVouchesForNoCache) {
  files_.files[2].stat.version = 256;
  Holder& holder = Delegated();
  const Getattr4Args get = {
      {Attr::kSupportedAttrs, Attr::kType, Attr::kFhExpireType, Attr::kChange, Attr::kSize}};
  for (const Changeid4 expected : {256, 255}) {
    holder.client.Send(holder.file, get, Delegreturn4Args{holder.delegation});
    const auto got = holder.client.Receive<Putfh4Args, Getattr4Args>();
    Attributes told;
    ASSERT_TRUE(DecodeAttributes(got->obj_attributes, told).ok());
    EXPECT_EQ(*told.if_change(), expected);
    EXPECT_EQ(*told.if_size(), 5U);
  }
}

TEST_F(RecallTest, AWaitingCallEndsWithItsConnection) {
  Delegated();
  Holder& writer = Join();
  writer.client.Send(writer.file, Write4Args{.data = "j"});
  EXPECT_FALSE(writer.link.has_reply());
  writer.link.Reconnect();
  EXPECT_EQ(files_.files[2].bytes, "hello");
}

TEST_F(RecallTest, InGraceNothingChangesAFileThatMayHaveBeenDelegated) {
  Delegated("holder");
  const Recall of_last_run = files_.loans.front().recall;
  Start(files_);
  of_last_run();
  Holder& other = Join();
  EXPECT_EQ(other.client.Call(kRoot, Remove4Args{"file"}).status(), kGrace);
  Holder& holder = Join("holder", false);
  Open4Args reclaim = holder.client.OpenArgs("", kToRead);
  reclaim.claim = OpenClaim4::Previous(OpenDelegationType4::kRead);
  EXPECT_EQ(holder.client.Call(holder.file, reclaim)->delegation.if_read(), nullptr);
  EXPECT_TRUE(holder.client.Call(ReclaimComplete4Args{}).ok());
  EXPECT_TRUE(other.client.Call(kRoot, Remove4Args{"file"}).ok());
}

TEST_F(RecallTest, OneClientGetsAQuarterOfTheLoans) {
  options_.state_directory = top_ / "second";
  options_.sessions.max_delegations = options_.sessions.max_layouts = 4;
  Start(files_);
  for (int i = 0; i < 5; ++i) {
    Holder& holder = Join();
    EXPECT_EQ(holder.Open(kToRead), i < 4);
    EXPECT_EQ(holder.GetLayout(Layoutiomode4::kRead), i < 4 ? kOk : kLayoutunavailable);
    EXPECT_EQ(holder.GetLayout(Layoutiomode4::kRead), kLayoutunavailable);
  }
  EXPECT_NE(reports_.find("max_layouts"), std::string::npos);
}

TEST_F(RecallTest, TellsAWaitingOwnerThatALockIsFree) {
  const auto lock = [](Holder& by, NfsLockType4 type, uint64_t offset) {
    const OpenToLockOwner4 owner = {0, by.open, 0, {by.client.clientid(), "locker"}};
    return by.client.Call(by.file, Lock4Args{type, false, offset, 1, Locker4::OpenOwner(owner)});
  };
  Holder& first = Join();
  Holder& waiter = Join();
  Holder& poller = Join();
  for (Holder& each : holders_) each.Open(kToWrite);
  EXPECT_NE(first.client.Call(kRoot, first.client.OpenArgs("other", kToWrite))->rflags &
                kOpen4ResultMayNotifyLock,
            0U);
  EXPECT_TRUE(lock(first, NfsLockType4::kWrite, 5).ok());
  const Stateid4 held = {0, lock(first, NfsLockType4::kWrite, 0)->lock_stateid.other};
  EXPECT_EQ(lock(waiter, NfsLockType4::kWritew, 0).status(), kDenied);
  EXPECT_EQ(lock(waiter, NfsLockType4::kWritew, 0).status(), kDenied);
  EXPECT_EQ(lock(poller, NfsLockType4::kWrite, 0).status(), kDenied);
  EXPECT_TRUE(first.client.Call(first.file, Locku4Args{NfsLockType4::kWrite, 0, held, 5, 1}).ok());
  EXPECT_TRUE(waiter.link.TakeCallbacks().empty());
  EXPECT_EQ(first.Close(), kOk);
  const ReceivedCallback notice = waiter.OnlyCallback();
  EXPECT_TRUE(notice.lock_owner == "locker" && notice.handle == waiter.file.object);
  EXPECT_TRUE(poller.link.TakeCallbacks().empty());
}

TEST_F(RecallTest, GivesStripedMirrorsAndTheirDevices) {
  const DataFile old = {{{"192.0.2.1:2049"}, 3}, "one", 5, 6};
  const DataFile modern = {{{"[2001:db8::1]:258", "192.0.2.2:1"}, 4, 1, 4096}, "two", 7, 8};
  files_.placement = {.stripe_unit = 8192, .mirrors = {{old, modern}, {modern, old}}};
  Holder& holder = LaidOut();
  FfLayout4 layout;
  ASSERT_TRUE(DecodeBody(LayoutContent4{holder.layout_type, holder.body}, layout).ok());
  ASSERT_EQ(std::tuple(layout.stripe_unit, layout.mirrors.size()), std::tuple(8192U, 2U));
  const FfDataServer4 server = *(*std::next(layout.mirrors.begin())).data_servers.begin();
  EXPECT_TRUE(server.user == Bytes("7") && server.group == Bytes("8") &&
              *server.fh_vers.begin() == NfsFh4("two"));

  Getdeviceinfo4Args args = {.layout_type = holder.layout_type, .maxcount = 8};
  EXPECT_EQ(holder.client.Call(args).status(), kNoent);
  args.device_id = server.deviceid;
  EXPECT_EQ(holder.client.Call(args).status(), kToosmall);
  args.maxcount = 4096;
  FfDeviceAddr4 device;
  ASSERT_TRUE(DecodeBody(holder.client.Call(args)->device_addr, device).ok());
  EXPECT_TRUE(*device.netaddrs.begin() == (Netaddr4{"tcp6", "2001:db8::1.1.2"}));
  EXPECT_TRUE(*device.versions.begin() == (FfDeviceVersions4{4, 1, 4096, 4096}));

  const DeviceError4 error = {server.deviceid, kNxio, NfsOpnum4::kWrite};
  const Layouterror4Args report = {1, 2, holder.layout, std::span(&error, 1)};
  EXPECT_TRUE(holder.client.Call(holder.file, report).ok());
  const FfIoerr4 failed = {3, 4, {}, std::span(&error, 1)};
  InlineXdrBuf<256> body;
  Encoder out(body);
  ASSERT_TRUE(out.Put(FfLayoutreturn4{std::span(&failed, 1)}) && out.Finish());
  Layoutreturn4Args back = holder.ReturnArgs();
  back.layoutreturn.if_layout()->body = body.bytes();
  EXPECT_TRUE(holder.client.Call(holder.file, back).ok());
  ASSERT_EQ(files_.failures.size(), 2U);
  EXPECT_TRUE(files_.failures[0].addresses == modern.server.addresses &&
              files_.failures[1].range == (FileRange{3, 4}));
}

TEST_F(RecallTest, NamesTheMistakesOfAPlacement) {
  const std::pair<void (*)(Placement&), const char*> mistakes[] = {
      {[](Placement& made) { made.range = {1, 1}; }, "first byte"},
      {[](Placement& made) { made.stripe_unit = 100; }, "stripe_unit"},
      {[](Placement& made) { made.mirrors = {}; }, "no data files"},
      {[](Placement& made) { made.mirrors.emplace_back(); }, "unequal"},
      {[](Placement& made) { made.mirrors[0][0].server.addresses = {"name:1"}; }, "addresses"},
      {[](Placement& made) { made.mirrors[0][0].server.version = 2; }, "version"},
      {[](Placement& made) { made.mirrors[0][0].handle.resize(65); }, "64 for NFSv3"},
      {[](Placement& made) { made.mirrors[0][0].handle = ""; }, "neither"}};
  Holder& holder = Join();
  holder.Open(kToWrite);
  for (const auto& [spoil, text] : mistakes) {
    spoil(files_.placement = LendingFiles().placement);
    EXPECT_EQ(holder.GetLayout(), kServerfault);
    EXPECT_NE(std::exchange(reports_, "").find(text), std::string::npos) << text;
  }
  EXPECT_TRUE(files_.loans.empty());
}

TEST_F(RecallTest, ALayoutNeedsAnOpenAndTheRightsAndEndsWithTheOpen) {
  Holder& holder = Join();
  EXPECT_EQ(holder.GetLayout(), kBadStateid);
  holder.Open(kToRead | kOpen4ShareAccessWantNoDeleg);
  EXPECT_EQ(holder.GetLayout(), kOpenmode);
  holder.Open(kToWrite);
  holder.client.Become(1000, 1000);
  for (const uint32_t mode : {0644, 0622, 04777}) {
    files_.files[2].stat.mode = mode;
    EXPECT_EQ(holder.GetLayout(), kLayoutunavailable) << mode;
  }
  files_.files[2].stat.mode = 0666;
  Layoutget4Args cramped = holder.LayoutArgs(Layoutiomode4::kRw);
  cramped.maxcount = 8;
  EXPECT_EQ(holder.client.Call(holder.file, cramped).status(), kToosmall);
  EXPECT_TRUE(files_.loans.empty());

  EXPECT_EQ(holder.GetLayout(), kOk);
  EXPECT_EQ(holder.GetLayout(Layoutiomode4::kRead), kOk);
  EXPECT_EQ(holder.layout.seqid, 2U);
  EXPECT_EQ(holder.client.Call(holder.file, Read4Args{holder.layout}).status(), kBadStateid);
  holder.open =
      holder.client.Call(holder.file, OpenDowngrade4Args{holder.open, 0, kToRead, 0})->open_stateid;
  EXPECT_EQ(files_.loans.size(), 1U);
  EXPECT_EQ(holder.Close(), kOk);
  EXPECT_TRUE(files_.loans.empty());
  EXPECT_EQ(holder.Test(holder.layout), kBadStateid);
}

TEST_F(RecallTest, CommitsOnlyWhatTheLayoutLetsBeWritten) {
  files_.placement.range = {0, 1000};
  Holder& holder = LaidOut();
  const auto commit = [&](uint64_t last) {
    return holder.client.Call(
        holder.file,
        Layoutcommit4Args{
            0, 5000, false, holder.layout, Newoffset4::Offset(last), {}, {holder.layout_type}});
  };
  EXPECT_EQ(*commit(999)->newsize.if_size(), 1000U);
  EXPECT_EQ(files_.synced, std::vector<uint64_t>{2});
  EXPECT_EQ(commit(1000).status(), kBadlayout);
  EXPECT_EQ(commit(5000).status(), kInval);
  holder.layout = *holder.client.Call(holder.file, holder.ReturnArgs({100, 100}))->if_stateid();
  EXPECT_EQ(commit(150).status(), kBadlayout);
  EXPECT_EQ(*commit(50)->newsize.if_size(), 1000U);
  EXPECT_FALSE(holder.client.Call(holder.file, holder.ReturnArgs())->present());
  EXPECT_EQ(commit(50).status(), kBadStateid);
}

TEST_F(RecallTest, AReturnDoesNotTakeWhatWasGrantedAfterIt) {
  Holder& holder = LaidOut();
  const Layoutreturn4Args late = holder.ReturnArgs();
  EXPECT_EQ(holder.GetLayout(), kOk);
  EXPECT_TRUE(holder.client.Call(holder.file, late)->present());
  EXPECT_EQ(files_.loans.size(), 1U);
  Layoutreturn4Args all = late;
  all.layoutreturn = Layoutreturn4(LayoutreturnType4::kAll);
  all.iomode = Layoutiomode4::kRead;
  EXPECT_TRUE(holder.client.Call(all).ok() && files_.loans.size() == 1);
  all.iomode = Layoutiomode4::kRw;
  EXPECT_TRUE(holder.client.Call(all).ok());
  EXPECT_TRUE(files_.loans.empty());
}

TEST_F(RecallTest, ATruncationWaitsForTheLayouts) {
  Holder& holder = LaidOut();
  Holder& forgetful = LaidOut();
  Holder& other = Join();
  EXPECT_EQ(Write(other), kOk);
  other.client.Send(other.file, Truncation());
  EXPECT_FALSE(other.link.has_reply());
  const ReceivedCallback recall = holder.OnlyCallback();
  EXPECT_EQ(recall.stateid.seqid, holder.layout.seqid + 1);
  EXPECT_EQ(holder.GetLayout(), kRecallconflict);
  holder.link.Answer(recall);
  holder.layout = recall.stateid;
  EXPECT_EQ(holder.ReturnLayout(), kOk);
  EXPECT_EQ(holder.GetLayout(), kLayouttrylater);
  EXPECT_FALSE(other.link.has_reply());
  forgetful.link.Answer(forgetful.OnlyCallback(), kNomatchingLayout);
  EXPECT_TRUE((other.client.Receive<Putfh4Args, Setattr4Args>().ok()));
  EXPECT_EQ(holder.GetLayout(), kOk);
}

TEST_F(RecallTest, ALayoutThatIsNotReturnedIsRevoked) {
  Holder& holder = LaidOut();
  files_.RecallAll(2, /*layouts=*/true);
  holder.link.Answer(holder.OnlyCallback());
  Pass(30, &holder);
  EXPECT_EQ(holder.Flags(), 0U);
  Pass(1);
  EXPECT_EQ(holder.Flags(), kSeq4StatusRecallableStateRevoked);
  EXPECT_EQ(holder.Test(holder.layout), kDelegRevoked);
  EXPECT_EQ(std::pair(core_->counters().recalls, core_->counters().revocations),
            std::pair(uint64_t{1}, uint64_t{1}));
  EXPECT_EQ(holder.GetLayout(), kLayoutunavailable);
  EXPECT_EQ(files_.loans.size(), 1U);
  EXPECT_TRUE(holder.client.Call(FreeStateid4Args{holder.layout}).ok());
  EXPECT_TRUE(files_.loans.empty());
  EXPECT_EQ(holder.Flags(), 0U);
}

}  // namespace
}  // namespace nfsxdr::server
