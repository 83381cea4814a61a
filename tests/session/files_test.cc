// Filehandles, attributes, stateids, opens and locks: RFC 5661 §5.6, §8.2, §8.4, §9, §16.2.3.1, and
// the operations' own sections.
#include <array>
#include <random>
#include <set>
#include <string>

#include "tests/session/test_server.h"

namespace nfsxdr::testing {
namespace {

using enum NfsLockType4;

Op Bare(NfsOpnum4 opcode) { return Op(opcode); }
Op CloseOf(const Stateid4& stateid) { return Op::Close({0, stateid}); }
Stateid4 WithSeqid(const Stateid4& stateid, uint32_t seqid) { return {seqid, stateid.other}; }

Op NextLock(const Stateid4& lock, uint64_t offset) {
  return Op::Lock({kWrite, false, offset, 1, Locker4::LockOwner({lock, 9})});
}
Op Unlock(const Stateid4& lock, uint64_t offset = 0, uint64_t length = UINT64_MAX) {
  return Op::Locku({kRead, 9, lock, offset, length});
}
Op TestLock(const char* by, uint64_t offset = 0, uint64_t length = UINT64_MAX,
            NfsLockType4 type = kWrite) {
  return Op::Lockt({type, offset, length, {9, by}});
}
Stateid4 LockOf(Peer& peer, const Op& lock) {
  const Nfsstat4 status = peer.On("a", lock);
  EXPECT_EQ(status, kOk);
  return status == kOk ? peer.lock_stateid() : Stateid4();
}
Op OpenBy(const OpenClaim4& claim, uint32_t access = kReading, uint32_t deny = 0) {
  Open4Args args = OpenArgs(access, deny);
  args.claim = claim;
  return Op::Open(args);
}
Op Reclaim(uint32_t access, uint32_t deny = 0) {
  return OpenBy(OpenClaim4::Previous(OpenDelegationType4::kNone), access, deny);
}

class Files : public ::testing::Test {
 protected:
  Files() {
    peer.Join();
    other.Join();
  }

  Nfsstat4 Get(const char* file, const Bitmap& wanted, Attributes& got) {
    const Nfsstat4 status = peer.On(file, Op::Getattr({wanted}));
    if (status != kOk) return status;
    return DecodeAttributes(peer.last().if_getattr()->if_resok4()->obj_attributes, got).ok()
               ? kOk
               : kBadxdr;
  }

  World world;
  Peer peer{world};
  Peer other{world, "other"};
};

TEST_F(Files, OperationsNeedAFileOfTheirType) {
  const std::array<Nfsstat4, 4> regular = {kOk, kIsdir, kSymlink, kWrongType};
  const std::array<Nfsstat4, 4> any = {kOk, kOk, kOk, kOk};
  const std::array<Nfsstat4, 4> on_path = {kNotdir, kOk, kSymlink, kNotdir};
  const std::array<Nfsstat4, 4> directory = {kNotdir, kOk, kNotdir, kNotdir};
  const std::array<Nfsstat4, 4> no_state = {kBadStateid, kIsdir, kSymlink, kWrongType};
  const struct {
    Op operation;
    std::array<Nfsstat4, 4> statuses;
  } cases[] = {
      {Read({}), regular},
      {Write({}), regular},
      {Op::Setattr({{}, {{Attr::kSize}}}), regular},
      {Op::Open(OpenArgs(kReading)), regular},
      {TestLock("x"), regular},
      {FirstLock({}), no_state},
      {Unlock({}), no_state},
      {CloseOf({}), {kBadStateid, kBadStateid, kBadStateid, kBadStateid}},
      {Op::OpenDowngrade({{}, 0, kReading}), {kBadStateid, kBadStateid, kBadStateid, kBadStateid}},
      {Op::Lookup({"a"}), on_path},
      {Bare(NfsOpnum4::kLookupp), on_path},
      {OpenBy(OpenClaim4::Null("a")), on_path},
      {Op::Secinfo({"a"}), directory},
      {Op::SecinfoNoName(SecinfoStyle4::kParent), directory},
      {Bare(NfsOpnum4::kReadlink), {kWrongType, kWrongType, kOk, kWrongType}},
      {Op::SecinfoNoName(SecinfoStyle4::kCurrentFh), any},
      {Op::Setattr({kCurrent, {{Attr::kMode}}}), any},
      {Bare(NfsOpnum4::kGetfh), any},
      {Bare(NfsOpnum4::kSavefh), any},
      {Op::Getattr({}), any},
      {Op::Access({}), any},
      {Op::Verify({}), any},
      {Op::ReclaimComplete({true}), any},
  };
  for (const auto& test : cases) {
    SCOPED_TRACE(&test - cases);
    EXPECT_EQ(peer.Do({test.operation}), kNofilehandle);
    size_t index = 0;
    for (const char* file : {"a", "dir", "link", "fifo"}) {
      EXPECT_EQ(peer.On(file, test.operation), test.statuses[index++]) << file;
    }
  }
}

TEST_F(Files, TheCurrentAndSavedFilehandlesMove) {
  const Op root = Bare(NfsOpnum4::kPutrootfh), getfh = Bare(NfsOpnum4::kGetfh),
           save = Bare(NfsOpnum4::kSavefh), restore = Bare(NfsOpnum4::kRestorefh),
           up = Bare(NfsOpnum4::kLookupp);
  const auto ends_at = [&](std::initializer_list<Op> operations, const char* file) {
    return peer.Do(operations) == kOk && peer.last().if_getfh()->if_resok4()->object == file;
  };
  EXPECT_TRUE(ends_at({Bare(NfsOpnum4::kPutpubfh), getfh}, "root"));
  EXPECT_TRUE(ends_at({root, Op::Lookup({"a"}), getfh}, "a"));
  EXPECT_TRUE(ends_at({root, OpenBy(OpenClaim4::Null("b")), getfh}, "b"));
  EXPECT_TRUE(ends_at({Putfh("dir"), up, getfh}, "root"));
  EXPECT_TRUE(ends_at({Putfh("a"), save, root, restore, getfh}, "a"));
  EXPECT_EQ(peer.Do({root, restore}), kNofilehandle);
  EXPECT_EQ(peer.Do({root, up}), kNoent);
  EXPECT_EQ(peer.Do({root, Op::SecinfoNoName(SecinfoStyle4::kParent)}), kNoent);
  EXPECT_EQ(peer.Do({root, Op::Secinfo({"a"}), getfh}), kNofilehandle);
  EXPECT_EQ(peer.Do({root, Op::SecinfoNoName(SecinfoStyle4::kCurrentFh), getfh}), kNofilehandle);
  EXPECT_EQ(peer.Do({Putfh("gone")}), kStale);
  EXPECT_EQ(peer.Do({root, Op::Rename({})}), kNofilehandle);
  EXPECT_EQ(peer.Do({Putfh("a"), save, root, Op::Rename({})}), kNotdir);
  EXPECT_EQ(peer.Do({root, save, Op::Rename({"a", "b"})}), kOk);
  EXPECT_EQ(peer.Do({root, save, Op::Link({})}), kIsdir);
  EXPECT_EQ(peer.Do({root, Op::Openattr({})}), kNotsupp);

  const std::pair<std::string, Nfsstat4> names[] = {{"", kInval},
                                                    {".", kBadname},
                                                    {"..", kBadname},
                                                    {"a/b", kBadchar},
                                                    {"gone", kNoent},
                                                    {{"a\0b", 3}, kBadchar},
                                                    {std::string(256, 'a'), kNametoolong}};
  for (const auto& [name, status] : names) {
    for (const Op& by : {Op::Lookup({name}), Op::Secinfo({name}), OpenBy(OpenClaim4::Null(name))}) {
      EXPECT_EQ(peer.Do({root, by}), status) << name;
    }
  }
}

TEST_F(Files, EveryMandatoryAttributeHasAValue) {
  using enum Attr;
  const Bitmap mandatory = {kSupportedAttrs, kType,
                            kFhExpireType,   kChange,
                            kSize,           kLinkSupport,
                            kSymlinkSupport, kNamedAttr,
                            kFsid,           kUniqueHandles,
                            kLeaseTime,      kRdattrError,
                            kFilehandle,     kSuppattrExclcreat};
  Attributes got;
  ASSERT_EQ(Get("dir", mandatory | Bitmap{kAcl}, got), kOk);
  EXPECT_TRUE(got.mask() == mandatory && (mandatory - *got.if_supported_attrs()).empty());
  EXPECT_TRUE(*got.if_type() == NfsFtype4::kDir && *got.if_filehandle() == "dir");
  EXPECT_TRUE(*got.if_link_support() && *got.if_lease_time() == 90);

  ASSERT_EQ(Get("dated", {kChange}, got), kOk);
  EXPECT_EQ(*got.if_change(), 2'000'000'003U);
  EXPECT_EQ(Get("sizeless", {kSize}, got), kServerfault);
  EXPECT_EQ(world.reports.size(), 1U);
  EXPECT_EQ(Get("a", {kTimeModifySet}, got), kInval);
}

TEST_F(Files, VerifyAndNverifyCompare) {
  const Bytes four("\0\0\0\0\0\0\0\4", 8), five("\0\0\0\0\0\0\0\5", 8);
  const struct {
    Fattr4 given;
    Nfsstat4 verify, nverify;
  } cases[] = {{{{Attr::kSize}, four}, kOk, kSame},
               {{{Attr::kSize}, five}, kNotSame, kOk},
               {{{Attr::kFilehandle}, {"\0\0\0\1a\0\0\0", 8}}, kOk, kSame},
               {{{Attr::kFilehandle}, {"\0\0\0\0", 4}}, kNotSame, kOk},
               {{{Attr::kSize}, four.Slice(4)}, kBadxdr, kBadxdr},
               {{{Attr::kSpaceUsed}, four}, kAttrnotsupp, kAttrnotsupp},
               {{{Attr::kRdattrError}, four.Slice(0, 4)}, kInval, kInval},
               {{{Attr::kTimeModifySet}, four.Slice(0, 4)}, kInval, kInval}};
  for (const auto& test : cases) {
    EXPECT_EQ(peer.On("a", Op::Verify({test.given})), test.verify) << &test - cases;
    EXPECT_EQ(peer.On("a", Op::Nverify({test.given})), test.nverify) << &test - cases;
  }
}

TEST_F(Files, StateidsAreCheckedForIoAndByTestStateid) {
  peer.Open("a", kBoth);
  const Stateid4 open = peer.Open("a", kReading);
  ASSERT_EQ(open.seqid, 2U);
  Stateid4 bypass = {.seqid = UINT32_MAX};
  bypass.other.fill(std::byte{0xff});
  const struct {
    Stateid4 stateid;
    Nfsstat4 read, write, test;
  } cases[] = {
      {open, kOk, kOk, kOk},
      {WithSeqid(open, 0), kOk, kOk, kOk},
      {WithSeqid(open, 1), kOldStateid, kOldStateid, kOldStateid},
      {WithSeqid(open, 3), kBadStateid, kBadStateid, kBadStateid},
      {WithSeqid(open, UINT32_MAX), kBadStateid, kBadStateid, kBadStateid},
      {peer.Open("a", kReading, 0, "reader"), kOk, kOpenmode, kOk},
      {peer.Open("a", kWriting, 0, "writer"), kOk, kOk, kOk},
      {LockOf(peer, FirstLock(open)), kOk, kOk, kOk},
      {LockOf(peer, FirstLock(peer.Open("a", kReading, 0, "2"), kRead)), kOk, kOpenmode, kOk},
      {peer.Open("b", kBoth), kBadStateid, kBadStateid, kOk},
      {other.Open("a", kBoth), kBadStateid, kBadStateid, kBadStateid},
      {kAnonymous, kOk, kOk, kBadStateid},
      {bypass, kOk, kOk, kBadStateid},
      {kCurrent, kBadStateid, kBadStateid, kBadStateid},
      {{.seqid = 2}, kBadStateid, kBadStateid, kBadStateid},
      {{.seqid = UINT32_MAX}, kBadStateid, kBadStateid, kBadStateid},
      {WithSeqid(bypass, 0), kBadStateid, kBadStateid, kBadStateid},
  };
  for (const auto& test : cases) {
    SCOPED_TRACE(&test - cases);
    EXPECT_EQ(peer.On("a", Read(test.stateid)), test.read);
    EXPECT_EQ(peer.On("a", Write(test.stateid)), test.write);
    EXPECT_EQ(peer.On("a", Op::Setattr({test.stateid, {{Attr::kSize}}})), test.write);
    const Op save = Bare(NfsOpnum4::kSavefh);
    EXPECT_EQ(peer.Do({Putfh("a"), save, Putfh("c"), Op::Clone({test.stateid, {}})}), test.read);
    EXPECT_EQ(peer.Do({Putfh("c"), save, Putfh("a"), Op::Clone({{}, test.stateid})}), test.write);
    ASSERT_EQ(peer.Do({Op::TestStateid({std::span(&test.stateid, 1)})}), kOk);
    EXPECT_EQ(*peer.last().if_test_stateid()->if_resok4()->status_codes.begin(), test.test);
  }
  world.accepts_foreign = true;
  EXPECT_EQ(other.On("a", Read(open)), kOk);
  EXPECT_EQ(other.On("a", Write(open)), kBadStateid);
}

TEST_F(Files, AStateidThatPassedIsCheckedAgainAfterAnyChange) {
  peer.Open("a", kReading);
  const Stateid4 open = WithSeqid(peer.Open("a", kWriting), 0);
  EXPECT_EQ(peer.Do({Putfh("a"), Write(open), Putfh("b"), Write(open)}), kBadStateid);
  EXPECT_EQ(peer.Do({Putfh("a"), Write(open), Op::OpenDowngrade({open, 0, kReading}), Write(open)}),
            kOpenmode);
  EXPECT_EQ(peer.Do({Putfh("a"), Read(open), CloseOf(open), Read(open)}), kBadStateid);
  EXPECT_EQ(peer.result_count(), 5U);
}

TEST_F(Files, AStateidThatPassedIsNoGoodForAHandleThatDiffersAnywhere) {
  for (const size_t size : {15, 16, 17, 31, 32, 33, 128}) {
    const std::string handle(size, 'h');
    const Stateid4 open = peer.Open(handle.c_str(), kReading);
    for (size_t at = 0; at <= size; ++at) {
      const std::string other =
          at < size ? std::string(handle).replace(at, 1, "x") : handle.substr(1);
      ASSERT_EQ(peer.On(handle.c_str(), Read(open)), kOk);
      EXPECT_EQ(peer.On(other.c_str(), Read(open)), kBadStateid) << other;
    }
  }
}

TEST_F(Files, TheCurrentStateidFollowsTheFilehandle) {
  const Op open = Op::Open(OpenArgs(kBoth)), put = Putfh("a");
  const Op save = Bare(NfsOpnum4::kSavefh), restore = Bare(NfsOpnum4::kRestorefh);
  const Op free = Op::FreeStateid({kCurrent});
  EXPECT_EQ(peer.Do({put, open, Read(kCurrent), Write(kCurrent), CloseOf(kCurrent)}), kOk);
  EXPECT_TRUE(*peer.last().if_close()->if_open_stateid() == Stateid4{.seqid = UINT32_MAX});
  EXPECT_EQ(peer.Do({put, open, CloseOf(kCurrent), Read(kCurrent)}), kBadStateid);
  EXPECT_EQ(peer.Do({put, open, put, Read(kCurrent)}), kBadStateid);
  EXPECT_EQ(peer.Do({put, open, save, Putfh("b"), restore, Read(kCurrent)}), kOk);
  EXPECT_EQ(peer.Do({put, open, Op::OpenDowngrade({kCurrent, 0, kBoth}), CloseOf(kCurrent)}), kOk);
  EXPECT_EQ(peer.Do({put, open, FirstLock(kCurrent), Write(kCurrent), Unlock(kCurrent), free}),
            kOk);
  EXPECT_EQ(peer.Do({put, open, FirstLock(kCurrent), free}), kLocksHeld);
  EXPECT_EQ(peer.Do({put, open, free}), kLocksHeld);
  EXPECT_EQ(peer.Do({free}), kBadStateid);
  // CLOSE keeps the seqid that I/O drops.
  EXPECT_EQ(peer.Do({put, open, save, open, restore, Read(kCurrent), CloseOf(kCurrent)}),
            kOldStateid);
}

TEST_F(Files, OpenIsRefusedBeforeTheFileIsTouched) {
  Open4Args creating = OpenArgs(kBoth);
  creating.openhow = Openflag4::Create(Createhow4::Guarded({}));
  const std::pair<Op, Nfsstat4> cases[] = {
      {Op::Open(OpenArgs(0)), kInval},
      {Op::Open(OpenArgs(kOpen4ShareAccessWantNoDeleg)), kInval},
      {Op::Open(OpenArgs(kReading | 4)), kInval},
      {Op::Open(OpenArgs(kReading | 0x600)), kInval},
      {Op::Open(OpenArgs(kReading | 0x40000)), kInval},
      {Op::Open(OpenArgs(kReading, 4)), kInval},
      {Op::Open(creating), kInval},
      {Reclaim(kReading), kNoGrace},
      {OpenBy(OpenClaim4::DelegCurFh({})), kBadStateid},
      {OpenBy(OpenClaim4::DelegateCur({{}, "a"})), kBadStateid},
      {OpenBy(OpenClaim4::DelegatePrev("a")), kNotsupp},
      {OpenBy(OpenClaim4(OpenClaimType4::kDelegPrevFh)), kNotsupp},
  };
  for (const auto& test : cases) EXPECT_EQ(peer.On("a", test.first), test.second) << &test - cases;
  EXPECT_EQ(world.opens_begun, 0);
  EXPECT_EQ(peer.On("root", OpenBy(OpenClaim4::Null("dir"))), kIsdir);
  creating.claim = OpenClaim4::Null("gone");
  EXPECT_EQ(peer.On("root", Op::Open(creating)), kRofs);

  World metadata({.roles = kExchgid4FlagUsePnfsMds});
  Peer pnfs(metadata);
  pnfs.Join();
  creating.openhow = Openflag4::Create(Createhow4::Exclusive({}));
  EXPECT_EQ(pnfs.On("root", Op::Open(creating)), kInval);
}

TEST_F(Files, OpenSaysWhyThereIsNoDelegation) {
  using Why = WhyNoDelegation4;
  const std::pair<uint32_t, std::optional<Why>> cases[] = {
      {0, std::nullopt},
      {kOpen4ShareAccessWantPushDelegWhenUncontended, std::nullopt},
      {kOpen4ShareAccessWantDelegTimestamps | kOpen4ShareAccessWantOpenXorDelegation, std::nullopt},
      {kOpen4ShareAccessWantNoDeleg, Why::kNotWanted},
      {kOpen4ShareAccessWantCancel, Why::kCancelled},
      {kOpen4ShareAccessWantReadDeleg, Why::kNotSuppFtype},
      {kOpen4ShareAccessWantAnyDeleg | kOpen4ShareAccessWantSignalDelegWhenResrcAvail,
       Why::kNotSuppFtype}};
  for (const auto& [want, why] : cases) {
    peer.Open("a", kReading | want);
    const Open4Resok& result = *peer.last().if_open()->if_resok4();
    const OpenNoneDelegation4* none = result.delegation.if_whynone();
    EXPECT_TRUE((none != nullptr ? std::optional(none->why()) : std::nullopt) == why) << want;
    EXPECT_EQ(result.rflags, kOpen4ResultLocktypePosix);
  }
}

TEST_F(Files, ShareReservationsConflictEvenWithTheOwnersOwn) {
  Stateid4 bypass = {.seqid = UINT32_MAX};
  bypass.other.fill(std::byte{0xff});
  for (uint32_t held = 4; held < 16; ++held) {
    for (uint32_t asked = 4; asked < 16; ++asked) {
      for (Peer* second : {&peer, &other}) {
        SCOPED_TRACE(held * 100 + asked);
        const Stateid4 first = peer.Open("a", held / 4, held % 4);
        EXPECT_EQ(second->On("a", Read(kAnonymous)), (held & kReading) != 0 ? kLocked : kOk);
        EXPECT_EQ(second->On("a", Write(bypass)), (held & kWriting) != 0 ? kLocked : kOk);
        EXPECT_EQ(second->On("a", Read(bypass)), kOk);
        EXPECT_EQ(peer.On("a", Read(first)), kOk);
        const bool conflict = (asked / 4 & held % 4) != 0 || (asked % 4 & held / 4) != 0;
        world.opens_finished = 0;
        EXPECT_EQ(
            second->Do({Putfh("a"), Op::Open(OpenArgs(asked / 4, asked % 4)), CloseOf(kCurrent)}),
            conflict ? kShareDenied : kOk);
        EXPECT_EQ(world.opens_finished, conflict ? 0 : 1) << "no truncation before the grant";
        peer.On("a", CloseOf(WithSeqid(first, 0)));
      }
    }
  }
  EXPECT_EQ(world.object.use_count(), 1);
  const Stateid4 writer = peer.Open("a", kWriting);
  other.Open("a", kWriting, kReading);
  EXPECT_EQ(peer.On("a", Read(writer)), kLocked);
}

TEST_F(Files, AnOpenThatFailsAtTheEndIsUndone) {
  const Stateid4 open = peer.Open("a", kReading);
  world.finish_open = kIo;
  EXPECT_EQ(peer.On("a", Op::Open(OpenArgs(kWriting, kWriting))), kIo);
  EXPECT_EQ(peer.On("b", Op::Open(OpenArgs(kBoth, kBoth))), kIo);
  EXPECT_EQ(peer.On("a", Write(open)), kOpenmode);
  EXPECT_EQ(other.Do({Putfh("a"), Write({}), Putfh("b"), Write({})}), kOk);
  EXPECT_EQ(world.object.use_count(), 2);
}

TEST_F(Files, DowngradeGoesOnlyToWhatWasOpened) {
  const struct {
    uint32_t access, deny;
    Nfsstat4 status;
  } cases[] = {{kBoth, kReading, kOk}, {kWriting, 0, kOk},
               {kReading, 0, kInval},  {kWriting, kBoth, kInval},
               {0, 0, kInval},         {kWriting | 4, 0, kInval},
               {kWriting, 4, kInval},  {kWriting | 0x400, 0, kOk}};
  for (const auto& test : cases) {
    SCOPED_TRACE(&test - cases);
    peer.Open("a", kWriting);
    const Stateid4 open = peer.Open("a", kBoth, kReading);
    EXPECT_EQ(peer.On("a", Op::OpenDowngrade({WithSeqid(open, 1), 0, kBoth})), kOldStateid);
    ASSERT_EQ(peer.On("a", Op::OpenDowngrade({open, 9, test.access, test.deny})), test.status);
    EXPECT_EQ(other.On("a", Read({})), test.status == kOk && test.deny == 0 ? kOk : kLocked);
    EXPECT_EQ(peer.On("a", CloseOf(WithSeqid(open, test.status == kOk ? 3 : 2))), kOk);
  }
}

TEST_F(Files, LocksNeedARangeAModeAndTheRightKindOfStateid) {
  const Stateid4 open = peer.Open("a", kBoth);
  const Stateid4 lock = LockOf(peer, FirstLock(open));
  EXPECT_EQ(lock.seqid, 1U);
  const std::pair<Op, Nfsstat4> cases[] = {
      {FirstLock(open, kWrite, 0, 0), kInval},
      {FirstLock(open, kWrite, 2, UINT64_MAX - 1), kInval},
      {TestLock("x", 0, 0), kInval},
      {TestLock("x", 2, UINT64_MAX - 1), kInval},
      {Unlock(lock, 0, 0), kInval},
      {Unlock(lock, 2, UINT64_MAX - 1), kInval},
      {FirstLock(lock), kBadStateid},
      {NextLock(open, 0), kBadStateid},
      {Unlock(open), kBadStateid},
      {CloseOf(lock), kBadStateid},
      {Op::OpenDowngrade({lock, 0, kBoth}), kBadStateid},
      {FirstLock(peer.Open("a", kReading, 0, "reader"), kWritew), kOpenmode},
      {FirstLock(peer.Open("a", kWriting, 0, "writer"), kReadw), kOpenmode},
      {FirstLock(open, kWrite, 0, 1, "locker", true), kNoGrace},
      {FirstLock(open, kRead, 9, 1, "another"), kDenied},
      {TestLock("locker"), kOk},
      {Op::FreeStateid({lock}), kLocksHeld},
      {NextLock(lock, 10), kOk},
      {NextLock(lock, 11), kOldStateid},
      {Op::FreeStateid({lock}), kOldStateid},
      {FirstLock(open, kWrite, UINT64_MAX, UINT64_MAX), kOk},
      {Unlock(WithSeqid(lock, 3), 11), kOk},
  };
  for (const auto& test : cases) EXPECT_EQ(peer.On("a", test.first), test.second) << &test - cases;

  ASSERT_EQ(other.On("a", TestLock("locker", 5, 1, kReadw)), kDenied);
  const Lock4Denied& denied = *other.last().if_lockt()->if_denied();
  EXPECT_TRUE(denied.offset == 0 && denied.length == 11 && denied.locktype == kWrite);
  EXPECT_TRUE(denied.owner.clientid == peer.clientid && denied.owner.owner == Bytes("locker"));
  EXPECT_EQ(other.On("a", Write({})), kOk) << "locks are advisory";
  EXPECT_EQ(peer.On("a", CloseOf(open)), kOk);
  EXPECT_EQ(other.On("a", TestLock("x")), kOk);
  EXPECT_EQ(peer.On("a", Read(WithSeqid(lock, 0))), kBadStateid);
}

// Each client's one owner locks through two opens. The last byte stands for all that follow.
TEST_F(Files, LocksAgreeWithATableOfBytes) {
  constexpr uint64_t kBytes = 12;
  Peer* const peers[] = {&peer, &other};
  Stateid4 opens[2][2], locks[2][2];
  for (int who = 0; who < 2; ++who) {
    for (int which = 0; which < 2; ++which) {
      opens[who][which] = peers[who]->Open("a", kBoth, 0, which == 0 ? "x" : "y");
      locks[who][which] = WithSeqid(LockOf(*peers[who], FirstLock(opens[who][which])), 0);
      peers[who]->On("a", Unlock(locks[who][which]));
    }
  }
  int held[2][kBytes] = {};  // 0 is free, 1 is for reading, 2 is for writing
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const uint64_t who = random() % 2, which = random() % 2, first = random() % kBytes;
    const uint64_t end = std::min(kBytes, first + 1 + random() % 5);
    const uint64_t length = end == kBytes ? UINT64_MAX : end - first;
    const int mode = static_cast<int>(random() % 3);
    const bool conflict = mode != 0 && std::any_of(held[1 - who] + first, held[1 - who] + end,
                                                   [&](int theirs) { return theirs + mode > 2; });
    const Op change = mode == 0
                          ? Unlock(locks[who][which], first, length)
                          : FirstLock(opens[who][which], mode == 1 ? kRead : kWrite, first, length);
    ASSERT_EQ(peers[who]->On("a", change), conflict ? kDenied : kOk) << round;
    if (!conflict) std::fill(held[who] + first, held[who] + end, mode);
    for (uint64_t byte = 0; byte < kBytes; ++byte) {
      int seen = 0;
      if (peers[1 - who]->On("a", TestLock("locker", byte, 1)) == kDenied) {
        seen = peers[1 - who]->last().if_lockt()->if_denied()->locktype == kRead ? 1 : 2;
      }
      ASSERT_EQ(seen, held[who][byte]) << round << " " << byte;
    }
  }
}

TEST(Expiry, AnEndedLeaseIsInNobodysWay) {
  for (int way = 0; way < 4; ++way) {
    World world;
    Peer silent(world), peer(world, "other");
    silent.Join();
    peer.Join();
    const Stateid4 open = peer.Open("a", kReading);
    LockOf(silent, FirstLock(silent.Open("a", kBoth, kWriting)));
    const Op attempts[] = {Op::Open(OpenArgs(kWriting)), Write({}), FirstLock(open, kRead),
                           TestLock("x")};
    const Nfsstat4 refusals[] = {kShareDenied, kLocked, kDenied, kDenied};
    world.now += std::chrono::seconds(90);
    EXPECT_EQ(peer.On("a", attempts[way]), refusals[way]);
    world.now += std::chrono::seconds(1);
    EXPECT_EQ(peer.On("a", attempts[way]), kOk);
    EXPECT_EQ(silent.Do({}), kBadsession);
  }
}

TEST(Grace, OnlyListedClientsReclaimAndNobodyElseLocks) {
  std::set<std::string> listed;
  World world({.grace_end = std::chrono::steady_clock::time_point(std::chrono::seconds(3610)),
               .may_reclaim = [](std::string_view owner) { return owner != "stranger"; },
               .record_client =
                   [&](std::string_view owner, bool stays) {
                     stays ? void(listed.emplace(owner)) : void(listed.erase(std::string(owner)));
                   }});
  Peer peer(world), late(world, "late"), stranger(world, "stranger");
  for (Peer* each : {&peer, &late, &stranger}) each->Join(/*complete=*/false);
  EXPECT_EQ(stranger.On("a", Reclaim(kReading)), kNoGrace);
  ASSERT_EQ(peer.On("a", Reclaim(kBoth, kWriting)), kOk);
  const Stateid4 open = peer.last().if_open()->if_resok4()->stateid;
  EXPECT_EQ(peer.On("a", FirstLock(open, kWrite, 0, 1, "x", true)), kOk);
  EXPECT_EQ(late.On("a", Reclaim(kWriting)), kReclaimConflict);
  EXPECT_EQ(late.Do({Putfh("a"), Reclaim(kReading), FirstLock(kCurrent, kRead, 0, 1, "x", true)}),
            kReclaimConflict);
  EXPECT_EQ(peer.On("a", Op::ReclaimComplete({true})), kOk);
  EXPECT_TRUE(listed.empty());
  EXPECT_EQ(peer.Do({Op::ReclaimComplete({})}), kOk);
  EXPECT_EQ(peer.Do({Op::ReclaimComplete({})}), kCompleteAlready);
  EXPECT_TRUE(listed == std::set<std::string>{"client"});
  EXPECT_EQ(peer.On("b", Reclaim(kReading)), kNoGrace);
  EXPECT_EQ(peer.On("a", Write(open)), kOk);
  for (const Nfsstat4 status : {kGrace, kOk}) {
    for (const Op& fresh : {Op::Open(OpenArgs(kReading)), FirstLock(WithSeqid(open, 0), kRead, 5),
                            TestLock("y", 50), Read({})}) {
      EXPECT_EQ(peer.On("a", fresh), status);
    }
    world.now += std::chrono::seconds(10);
  }
  EXPECT_EQ(late.On("b", Reclaim(kReading)), kNoGrace);
  EXPECT_EQ(late.On("b", Op::Open(OpenArgs(kReading))), kGrace) << "before RECLAIM_COMPLETE";
  world.sessions.ExpireLeases(world.now + std::chrono::seconds(91));
  EXPECT_TRUE(listed.empty());
}

SessionServerOptions AfterARestart(size_t recorded_clients) {
  return {.grace_end = std::chrono::steady_clock::time_point(std::chrono::seconds(3690)),
          .may_reclaim = [](std::string_view owner) { return owner != "stranger"; },
          .recorded_clients = recorded_clients};
}

TEST(Grace, EndsOnceEveryRecordedClientIsDone) {
  World world(AfterARestart(3));
  Peer peer(world), late(world, "late"), leaving(world, "leaving"), stranger(world, "stranger");
  stranger.Join();
  for (const std::byte boot : {std::byte{1}, std::byte{2}, std::byte{3}}) {
    peer.verifier[0] = boot;
    peer.Join();
  }
  leaving.Join(/*complete=*/false);
  leaving.Send({Op::DestroySession({leaving.session})});
  ASSERT_EQ(leaving.Send({Op::DestroyClientid({leaving.clientid})}), kOk);
  late.Join(/*complete=*/false);
  const Op fresh[] = {Op::Open(OpenArgs(kReading)), TestLock("x"), Read({})};
  for (const Op& each : fresh) EXPECT_EQ(stranger.On("a", each), kGrace);
  EXPECT_EQ(late.On("a", Reclaim(kReading)), kOk);
  EXPECT_EQ(late.Do({Op::ReclaimComplete({})}), kOk);
  for (const Op& each : fresh) EXPECT_EQ(stranger.On("a", each), kOk);

  World first_run(AfterARestart(0));
  Peer first(first_run, "stranger");
  first.Join();
  first.Open("a", kReading);
}

TEST(Grace, AListThatCannotBeWrittenIsTheClientsAnswer) {
  Nfsstat4 disk = kNospc;
  World world({.record_client = [&](std::string_view, bool) { return disk; }});
  Peer peer(world), other(world, "other");
  peer.Join(/*complete=*/false);
  EXPECT_EQ(peer.Do({Op::ReclaimComplete({})}), kNospc);
  EXPECT_EQ(peer.Do({Op::ReclaimComplete({})}), kNospc);
  EXPECT_EQ(peer.On("a", Op::Open(OpenArgs(kBoth))), kNospc);
  disk = kOk;
  peer.Open("a", kBoth, kBoth);
  other.Join();

  // While it is listed, a restart would let it reclaim what another had been given.
  disk = kIo;
  world.now += std::chrono::seconds(91);
  EXPECT_EQ(other.On("a", Op::Open(OpenArgs(kBoth))), kShareDenied);
  EXPECT_EQ(peer.Send({Op::DestroyClientid({peer.clientid})}), kIo);
  disk = kOk;
  other.Open("a", kBoth);
}

TEST(Limits, AllowWhatABusyClientHolds) {
  internal::ServerClient client;
  const SessionServerOptions defaults;
  internal::BackChannels back_channels;
  internal::StateTable table(defaults, back_channels);
  Lock4Denied denied;
  std::string holder;
  for (uint64_t index = 0; index < 100'000; ++index) {
    const std::string owner = std::to_string(index);
    internal::StateTable::Granted open;
    ASSERT_EQ(table.Open({client, "a"}, OpenArgs(kBoth, 0, owner.c_str()), nullptr, open), kOk);
    if (index % 16 != 0) continue;
    const Op lock = FirstLock(open.stateid, kWrite, index, 1, owner.c_str());
    ASSERT_EQ(table.Lock({client, "a"}, *lock.if_lock(), open.stateid, {denied, holder}), kOk);
  }
}

TEST(Limits, BoundOpensAndLocks) {
  World world(
      {.max_opens = 3, .max_opens_per_client = 2, .max_locks = 5, .max_locks_per_client = 3});
  Peer peer(world), other(world, "other");
  peer.Join();
  other.Join();
  for (int round = 0; round < 2; ++round) {
    const Stateid4 mine = peer.Open("a", kBoth), theirs = other.Open("a", kBoth);
    peer.Open("b", kBoth);
    peer.Open("b", kBoth);
    EXPECT_EQ(peer.On("c", Op::Open(OpenArgs(kBoth))), kServerfault);
    Open4Args creating = OpenArgs(kBoth);
    creating.claim = OpenClaim4::Null("new");
    creating.openhow = Openflag4::Create(Createhow4::Guarded({}));
    world.opens_begun = 0;
    EXPECT_EQ(other.On("root", Op::Open(creating)), kServerfault);
    EXPECT_EQ(world.opens_begun, 0) << "no file is created";

    const Stateid4 lock = WithSeqid(LockOf(peer, FirstLock(mine)), 0);
    EXPECT_EQ(peer.On("a", NextLock(lock, 20)), kOk);
    EXPECT_EQ(peer.On("a", NextLock(lock, 30)), kServerfault);
    EXPECT_EQ(peer.On("a", NextLock(lock, 21)), kOk) << "it joins its neighbour";
    EXPECT_EQ(peer.On("a", Unlock(lock, 4, 1)), kServerfault);
    EXPECT_EQ(other.On("a", FirstLock(theirs, kWrite, 100)), kOk);
    EXPECT_EQ(other.On("a", FirstLock(theirs, kWrite, 200)), kServerfault);
    EXPECT_EQ(other.On("a", FirstLock(theirs, kWrite, 200, 1, "new")), kServerfault);
    const std::vector<std::string> reports = std::exchange(world.reports, {});
    ASSERT_EQ(reports.size(), 6U);
    for (size_t index = 0; index < reports.size(); ++index)
      EXPECT_NE(reports[index].find(index < 2 ? "max_opens" : "max_locks"), std::string::npos);
    EXPECT_EQ(peer.On("a", CloseOf(mine)), kOk);
    EXPECT_EQ(other.On("a", CloseOf(theirs)), kOk);
  }
}

TEST(Embedder, SeesItsClientsDataAndOpens) {
  int made = 0;
  World world({.make_client_data = [&] { return std::make_shared<int>(++made); }});
  Peer peer(world), other(world, "other");
  peer.Join();
  other.Join();
  peer.Open("a", kReading, 0, "reader");
  const std::shared_ptr<void> reader = std::exchange(world.object, std::make_shared<int>());
  peer.Open("a", kReading);
  const std::shared_ptr<void> narrow = std::exchange(world.object, std::make_shared<int>());
  peer.Open("a", kWriting);
  EXPECT_EQ(narrow.use_count(), 1) << "the open for writing took its place";
  std::vector<int> seen;
  world.inspect = [&](SessionRequest& request) {
    seen.push_back(*static_cast<int*>(request.client_data()));
    const bool first = request.client_id() == peer.clientid;
    EXPECT_TRUE(request.FindOpenObject("a") == (first ? world.object : nullptr));
    EXPECT_TRUE(request.saved().handle == "a" && request.current().handle == "dir");
  };
  for (Peer* each : {&peer, &other}) {
    each->Do({Putfh("a"), Bare(NfsOpnum4::kSavefh), Putfh("dir"), Op::Link({"b"})});
  }
  EXPECT_EQ(seen, (std::vector{1, 2}));
}

}  // namespace
}  // namespace nfsxdr::testing
