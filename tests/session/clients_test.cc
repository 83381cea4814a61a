// Clients, sessions, slots and leases: RFC 5661 §2.10, §18.33-18.37, §18.46, §18.47 and §18.50.
#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "tests/session/test_server.h"
#include "tests/support/allocations.h"

namespace nfsxdr::testing {
namespace {

using std::chrono::seconds;

constexpr uint32_t kUpdate = kExchgid4FlagUpdConfirmedRecA;

TEST(ExchangeId, HasTheNineCases) {
  enum Before : uint8_t { kNothing, kUnconfirmed, kInSession, kOnlyOpen, kIdle, kSilent };
  const struct {
    const char* name;
    Before before;
    bool new_verifier, new_user;
    uint32_t flags;
    Nfsstat4 status;
    bool same_client, old_session_lives;
  } cases[] = {
      {"new owner", kNothing, false, false, 0, kOk, false, false},
      {"again", kInSession, false, false, 0, kOk, true, true},
      {"collision with a session", kInSession, false, true, 0, kClidInuse, false, true},
      {"collision with an open", kOnlyOpen, true, true, 0, kClidInuse, false, false},
      {"collision with no state", kIdle, false, true, 0, kOk, false, false},
      {"collision with an ended lease", kSilent, false, true, 0, kOk, false, false},
      {"unconfirmed is replaced", kUnconfirmed, false, false, 0, kOk, false, false},
      {"restart", kInSession, true, false, 0, kOk, false, true},
      {"update", kInSession, false, false, kUpdate, kOk, true, true},
      {"update of nothing", kNothing, false, false, kUpdate, kNoent, false, false},
      {"update of the unconfirmed", kUnconfirmed, false, false, kUpdate, kNoent, false, false},
      {"update, wrong verifier", kInSession, true, true, kUpdate, kNotSame, false, true},
      {"update, wrong user", kInSession, false, true, kUpdate, kPerm, false, true},
  };
  for (const auto& test : cases) {
    SCOPED_TRACE(test.name);
    World world;
    Peer old(world), peer(world);
    if (test.before == kUnconfirmed) old.ExchangeId();
    if (test.before >= kInSession) old.Join();
    if (test.before == kOnlyOpen) old.Open("a", kReading);
    if (test.before == kOnlyOpen || test.before == kIdle)
      old.Send({Op::DestroySession({old.session})});
    if (test.before == kSilent) world.now += seconds(91);
    peer.verifier[0] = std::byte{test.new_verifier};
    peer.uid = test.new_user ? 7 : 0;
    ASSERT_EQ(peer.ExchangeId(test.flags), test.status);
    EXPECT_EQ(old.Do({}), test.old_session_lives ? kOk : kBadsession);
    if (test.before == kUnconfirmed) {
      EXPECT_EQ(old.CreateSession(old.NextSession()), test.status == kOk ? kStaleClientid : kOk);
    }
    if (test.status != kOk) continue;
    EXPECT_EQ(peer.clientid == old.clientid, test.same_client);
    EXPECT_EQ(peer.last().if_exchange_id()->if_resok4()->flags,
              kExchgid4FlagUseNonPnfs | (test.same_client ? kExchgid4FlagConfirmedR : 0));
  }
}

TEST(ExchangeId, RefusesUndefinedFlagsAndStateProtection) {
  World world({.owner = "server"});
  Peer peer(world);
  for (peer.minor_version = 1; peer.minor_version <= 2; ++peer.minor_version) {
    const uint32_t defined = peer.minor_version == 1 ? 0x70103 : 0x70107;
    for (uint32_t flag = 1; flag != 0; flag <<= 1) {
      EXPECT_EQ(peer.ExchangeId(flag), flag == kUpdate         ? kNoent
                                       : (flag & defined) != 0 ? kOk
                                                               : kInval)
          << flag;
    }
  }
  peer.minor_version = 2;
  for (const StateProtect4A& how : {StateProtect4A::MachCred({}), StateProtect4A::Ssv({})}) {
    EXPECT_EQ(peer.Send({Op::ExchangeId({.state_protect = how})}), kInval);
  }
  peer.ExchangeId();
  EXPECT_TRUE(peer.last().if_exchange_id()->if_resok4()->server_scope == Bytes("server"));
  peer.minor_version = 0;
  EXPECT_EQ(peer.Send({Op(NfsOpnum4::kPutrootfh)}), kMinorVersMismatch);
}

TEST(CreateSession, RefusesAndChangesNothing) {
  static const CallbackSecParms4 gss[] = {
      CallbackSecParms4::RpcsecGss({.service = RpcGssSvcT::kNone})};
  using Args = CreateSession4Args;
  const struct {
    void (*change)(Args&);
    Nfsstat4 status;
    bool takes_sequence;
  } cases[] = {
      {[](Args& args) { ++args.clientid; }, kStaleClientid, false},
      {[](Args& args) { --args.sequence; }, kSeqMisordered, false},
      {[](Args& args) { ++args.sequence; }, kSeqMisordered, false},
      {[](Args& args) { args.flags = 8; }, kInval, true},
      {[](Args& args) { args.fore_chan_attrs.maxrequests = 0; }, kInval, true},
      {[](Args& args) { args.fore_chan_attrs.maxoperations = 0; }, kInval, true},
      {[](Args& args) { args.fore_chan_attrs.maxrequestsize = 87; }, kToosmall, true},
      {[](Args& args) { args.fore_chan_attrs.maxresponsesize = 79; }, kToosmall, true},
      {[](Args& args) { args.back_chan_attrs.maxrequestsize = 95; }, kToosmall, true},
      {[](Args& args) { args.back_chan_attrs.maxresponsesize = 75; }, kToosmall, true},
      {[](Args& args) { args.sec_parms = gss; }, kNoent, true},
  };
  for (const auto& test : cases) {
    SCOPED_TRACE(&test - cases);
    World world;
    Peer before_restart(world), peer(world);
    before_restart.Join();
    const Stateid4 open = before_restart.Open("a", kBoth, kBoth);
    peer.verifier[0] = std::byte{1};
    peer.ExchangeId();
    Args args = peer.NextSession();
    test.change(args);
    EXPECT_EQ(peer.CreateSession(args), test.status);
    EXPECT_EQ(before_restart.On("a", Write(open)), kOk);
    if (test.takes_sequence) {
      EXPECT_EQ(peer.CreateSession(peer.NextSession()), test.status) << "from the cache";
      ++peer.create_sequence;
    }
    EXPECT_EQ(peer.CreateSession(peer.NextSession()), kOk);
    EXPECT_EQ(before_restart.Do({}), kBadsession);
    EXPECT_EQ(peer.On("a", Write(open)), kBadStateid);
    EXPECT_EQ(peer.On("a", Write(kAnonymous)), kOk) << "the reservation has ended";
  }
}

TEST(CreateSession, IsConfirmedOnlyByItsOwnUserAndRunsOnce) {
  World world;
  Peer peer(world);
  peer.ExchangeId();
  const CreateSession4Args args = peer.NextSession();
  peer.uid = 7;
  EXPECT_EQ(peer.CreateSession(args), kClidInuse);
  peer.uid = 0;
  ASSERT_EQ(peer.CreateSession(args), kOk);
  const std::string first = peer.reply_text();
  const Sessionid4 id = peer.session;
  ASSERT_EQ(peer.CreateSession(args), kOk);
  EXPECT_EQ(peer.reply_text(), first);
  ASSERT_EQ(peer.Do({Op::CreateSession(args)}), kOk);
  EXPECT_TRUE(peer.last().if_create_session()->if_resok4()->sessionid == id);
  ASSERT_EQ(peer.CreateSession(peer.NextSession()), kOk);
  EXPECT_TRUE(peer.session != id);
  EXPECT_EQ(peer.CreateSession(args), kSeqMisordered);
}

TEST(CreateSession, OnlyLowersWhatIsAsked) {
  const auto numbers = [](const ChannelAttrs4& channel) {
    return std::vector<uint32_t>{channel.headerpadsize,       channel.maxrequestsize,
                                 channel.maxresponsesize,     channel.maxresponsesize_cached,
                                 channel.maxoperations,       channel.maxrequests,
                                 channel.rdma_ird.value_or(0)};
  };
  World world({.max_message_size = 5000});
  Peer peer(world);
  peer.ExchangeId();
  CreateSession4Args args = peer.NextSession();
  args.flags = 7;
  args.fore_chan_attrs = args.back_chan_attrs = {9, 9000, 4000, 8000, 700, 600, 5};
  ASSERT_EQ(peer.CreateSession(args), kOk);
  const CreateSession4Resok& granted = *peer.last().if_create_session()->if_resok4();
  EXPECT_EQ(granted.sequence, args.sequence);
  EXPECT_EQ(granted.flags, 0U);
  EXPECT_EQ(numbers(granted.fore_chan_attrs), numbers({0, 5000, 4000, 4096, 64, 64}));
  EXPECT_EQ(numbers(granted.back_chan_attrs), numbers({0, 5000, 4000, 4096, 700, 600}));
}

TEST(Sequence, AnErrorLeavesTheSlotAndTheLease) {
  static const std::string big(4096, 'x');
  const struct {
    Nfsstat4 (*send)(Peer&);
    Nfsstat4 status;
  } cases[] = {
      {[](Peer& peer) { return peer.Send({Op::Sequence({{}, 3})}); }, kBadsession},
      {[](Peer& peer) { return peer.Send({peer.Sequence(1, 4)}); }, kBadslot},
      {[](Peer& peer) { return peer.Send({peer.Sequence(1, UINT32_MAX)}); }, kBadslot},
      {[](Peer& peer) { return peer.Send({Op::Sequence({peer.session, 3, 0, 4})}); }, kBadHighSlot},
      {[](Peer& peer) { return peer.Send({peer.Sequence(1)}); }, kSeqMisordered},
      {[](Peer& peer) { return peer.Send({peer.Sequence(4)}); }, kSeqMisordered},
      {[](Peer& peer) { return peer.Send({peer.Sequence(0, 1)}); }, kSeqMisordered},
      {[](Peer& peer) { return peer.Send({peer.Sequence(2, 1)}); }, kSeqMisordered},
      {[](Peer& peer) { return peer.Send({peer.Sequence(2)}); }, kSeqFalseRetry},
      {[](Peer& peer) {
         peer.uid = 7;
         return peer.Send({peer.Sequence(2), Putfh("a"), Write({})});
       },
       kSeqFalseRetry},
      {[](Peer& peer) { return peer.Send({peer.Sequence(3), Op::Lookup({big})}); }, kReqTooBig},
      {[](Peer& peer) {
         const Op put = Putfh("a");
         return peer.Send({peer.Sequence(3), put, put, put, put, put, put, put, put});
       },
       kTooManyOps},
      {[](Peer& peer) { return peer.Send({Putfh("a")}); }, kOpNotInSession},
      {[](Peer& peer) { return peer.Send({Op::DestroySession({peer.session}), Putfh("a")}); },
       kNotOnlyOp},
  };
  for (const auto& test : cases) {
    for (const bool lease_is_tested : {false, true}) {
      SCOPED_TRACE(&test - cases);
      World world;
      Peer peer(world);
      peer.Join();
      ASSERT_EQ(peer.Send({peer.Sequence(2, 0, true), Putfh("a"), Write({})}), kOk);
      const std::string kept = peer.reply_text();
      world.now += seconds(60);
      EXPECT_EQ(test.send(peer), test.status);
      EXPECT_EQ(peer.result_count(), 1U);
      if (lease_is_tested) {
        EXPECT_EQ(world.sessions.ExpireLeases(world.now + seconds(31)), 1U);
        continue;
      }
      peer.uid = 0;
      EXPECT_EQ(peer.Send({peer.Sequence(2, 0, true), Putfh("a"), Write({})}), kOk);
      EXPECT_EQ(peer.reply_text(), kept);
      EXPECT_EQ(world.writes, 1);
      EXPECT_EQ(peer.Send({peer.Sequence(3)}), kOk);
    }
  }
}

TEST(Sequence, WrapsAround) {
  internal::SessionTable table({.max_sessions = 1});
  Sequence4Args args = {.sequenceid = 1};
  ASSERT_EQ(table.Create(nullptr, Peer::kChannel, args.sessionid), kOk);
  internal::ServerSession* session = nullptr;
  internal::ServerSlot* slot = nullptr;
  ASSERT_EQ(table.TakeSlot(args, session, slot), kOk);
  slot->free_word |= UINT32_MAX;
  for (const Sequenceid4 id : {UINT32_MAX, 0U}) {
    slot->Release();
    for (const Sequenceid4 misordered : {UINT32_MAX - 1, 1U}) {
      args.sequenceid = misordered;
      EXPECT_EQ(table.TakeSlot(args, session, slot), kSeqMisordered);
    }
    args.sequenceid = id;
    ASSERT_EQ(table.TakeSlot(args, session, slot), kOk);
  }
}

TEST(Sequence, RunsNothingWhoseReplyCannotBeSentOrKept) {
  World world;
  Peer peer(world);
  peer.ExchangeId();
  CreateSession4Args args = peer.NextSession();
  args.fore_chan_attrs.maxresponsesize = 100;
  args.fore_chan_attrs.maxresponsesize_cached = 0;
  ASSERT_EQ(peer.CreateSession(args), kOk);
  EXPECT_EQ(peer.Send({peer.Sequence(1, 0, true), Putfh("a"), Write({})}), kRepTooBigToCache);
  EXPECT_EQ(peer.Send({peer.Sequence(1), Putfh("a"), Write({})}), kRepTooBig);
  EXPECT_EQ(world.writes, 0);
}

TEST(Sequence, EchoesItsArguments) {
  World world;
  Peer peer(world);
  peer.Join();
  ASSERT_EQ(peer.Send({peer.Sequence(1, 2)}), kOk);
  const Sequence4Resok& result = *peer.last().if_sequence()->if_resok4();
  EXPECT_TRUE(result.sessionid == peer.session && result.sequenceid == 1 && result.slotid == 2);
  EXPECT_TRUE(result.highest_slotid == 3 && result.target_highest_slotid == 3);
  EXPECT_EQ(peer.Send({peer.Sequence(1, 2)}), kOk) << "never RETRY_UNCACHED_REP by itself";
  EXPECT_EQ(peer.Do({peer.Sequence(2, 2)}), kSequencePos);
}

TEST(Sequence, ARetryRunsNothingAgain) {
  World world;
  Peer peer(world);
  peer.Join();
  ASSERT_EQ(peer.Send({peer.Sequence(2, 0, true), Putfh("a"), Write({})}), kOk);
  ASSERT_EQ(peer.Send({peer.Sequence(3), Putfh("a"), Write({})}), kOk);
  EXPECT_EQ(peer.Send({peer.Sequence(3, 0, true), Putfh("a"), Write({})}), kRetryUncachedRep);
  EXPECT_EQ(peer.result_count(), 2U);
  EXPECT_EQ(peer.Send({peer.Sequence(3), Op::Renew({}), Write({})}), kNotsupp);
  EXPECT_EQ(peer.Send({peer.Sequence(3), Op(NfsOpnum4::kIllegal), Write({})}), kOpIllegal);
  EXPECT_EQ(world.writes, 2);

  // A reply that was cut short for the cache's sake is kept, too.
  const std::string name(128, 'a');
  const Op getfh(NfsOpnum4::kGetfh);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_EQ(peer.Send({peer.Sequence(4, 0, true), Putfh(name.c_str()), Write({}), getfh, getfh,
                         getfh, getfh}),
              kRepTooBigToCache);
  }
  EXPECT_EQ(world.writes, 3);
}

TEST(Sequence, APausedCallHoldsItsSlotItsLeaseAndItsSession) {
  World world({.max_sessions = 1});
  Peer peer(world), twin(world), other(world, "other");
  peer.Join();
  twin.session = peer.session;
  const auto send = [](Peer& by, Sequenceid4 id) {
    return by.Send({by.Sequence(id, 0, true), Putfh("a"), Op::Commit({}), Write({})});
  };
  send(peer, 2);
  EXPECT_EQ(send(twin, 2), kDelay);
  EXPECT_EQ(twin.result_count(), 1U);
  EXPECT_EQ(send(twin, 9), kSeqMisordered);
  EXPECT_EQ(twin.Send({twin.Sequence(1, 1)}), kOk);
  EXPECT_EQ(world.sessions.ExpireLeases(world.now + seconds(500)), 0U);
  ASSERT_EQ(peer.Resume(), kOk);
  ASSERT_EQ(send(twin, 2), kOk);
  EXPECT_EQ(twin.reply_text(), peer.reply_text());
  EXPECT_EQ(world.writes, 1);

  send(peer, 3);
  peer.DropCall();
  EXPECT_EQ(send(twin, 3), kRetryUncachedRep);

  send(peer, 4);
  const Op destroy = Op::DestroySession({peer.session});
  EXPECT_EQ(twin.Send({destroy}), kDelay);
  EXPECT_EQ(twin.Send({twin.Sequence(2, 1), destroy}), kDelay);
  EXPECT_EQ(peer.Resume(), kOk);
  EXPECT_EQ(twin.Send({destroy}), kOk);
  EXPECT_EQ(twin.Send({twin.Sequence(3, 1)}), kBadsession);
  other.ExchangeId();
  EXPECT_EQ(other.CreateSession(other.NextSession()), kOk);
  EXPECT_EQ(twin.Send({twin.Sequence(1, 3)}), kBadsession) << "though its place is in use again";
  EXPECT_EQ(other.Send({other.Sequence(0)}), kSeqMisordered);
}

TEST(Sequence, APausedCallIsNotOvertakenByItsClientsRestart) {
  World world;
  Peer peer(world), restarted(world);
  peer.Join();
  peer.Send({peer.Sequence(1, 3), Putfh("a"), Op::Commit({}), Write({})});
  restarted.verifier[0] = std::byte{1};
  restarted.ExchangeId();
  EXPECT_EQ(restarted.CreateSession(restarted.NextSession()), kDelay);
  ASSERT_EQ(peer.Resume(), kOk);
  for (const Slotid4 slot : {1, 2}) EXPECT_EQ(peer.Send({peer.Sequence(1, slot)}), kOk);
  EXPECT_EQ(restarted.CreateSession(restarted.NextSession()), kOk);
}

// A bit that is random differs from the last id's in about half of 200; to be outside 40 to 160 has
// a chance of 10^-17. A counter has one such bit at most.
TEST(Ids, CannotBeGuessedFromOthers) {
  World world({.instance = 1});
  std::array<int, 4> random_bits{};
  std::array<std::array<int, 128>, 4> flips{};
  std::array<std::array<uint8_t, 16>, 4> before{};
  const auto count = [&](size_t kind, const auto& id) {
    std::array<uint8_t, 16> now{};
    std::memcpy(now.data(), &id, sizeof id);
    for (size_t bit = 0; bit < 128; ++bit)
      flips[kind][bit] += (now[bit / 8] ^ before[kind][bit / 8]) >> bit % 8 & 1;
    before[kind] = now;
  };
  for (int round = 0; round < 200; ++round) {
    Peer peer(world, std::to_string(round));
    peer.Join();
    count(0, peer.clientid);
    count(1, peer.create_sequence);
    count(2, peer.session);
    count(3, peer.Open("a", kReading).other);
  }
  for (size_t kind = 0; kind < 4; ++kind) {
    for (const int times : flips[kind]) random_bits[kind] += times >= 40 && times <= 160 ? 1 : 0;
  }
  EXPECT_EQ(random_bits[0], 64);
  EXPECT_EQ(random_bits[1], 31);
  EXPECT_GE(random_bits[2], 64);
  EXPECT_EQ(random_bits[3], 96);
}

TEST(Sequence, NoIdOutlastsARestart) {
  World first({.instance = 1}), second({.instance = 1});
  Peer before(first), after(second), returning(second, "returning");
  before.Join();
  after.Join();
  after.Open("a", kBoth);
  returning.session = before.session;
  EXPECT_EQ(returning.Do({}), kBadsession);
  EXPECT_EQ(returning.CreateSession(before.NextSession()), kStaleClientid);
  EXPECT_EQ(after.On("a", Read(before.Open("a", kBoth))), kBadStateid);
}

TEST(Lease, IsRenewedBySequenceAndEndsAllThatTheClientHas) {
  World world({.lease = seconds(10)});
  Peer peer(world);
  peer.Join();
  peer.Open("a", kReading);
  world.now += seconds(9);
  EXPECT_EQ(peer.Do({}), kOk);
  EXPECT_EQ(world.sessions.ExpireLeases(world.now + seconds(10)), 0U);
  EXPECT_EQ(world.object.use_count(), 2);
  EXPECT_EQ(world.sessions.ExpireLeases(world.now + seconds(11)), 1U);
  EXPECT_EQ(world.object.use_count(), 1);
  EXPECT_EQ(peer.Do({}), kBadsession);
  EXPECT_EQ(peer.CreateSession(peer.NextSession()), kStaleClientid);
}

TEST(BindConnToSession, GivesWhatIsAskedAndNeverChangesIt) {
  using Asked = ChannelDirFromClient4;
  constexpr int kFore = 1, kBack = 2, kEither = 3, kRefused = 0;
  const Asked asks[] = {Asked::kFore, Asked::kBack, Asked::kForeOrBoth, Asked::kBackOrBoth};
  // By what was asked first, and second.
  const int expected[4][4] = {{kFore, kRefused, kFore, kRefused},
                              {kRefused, kBack, kRefused, kBack},
                              {kRefused, kRefused, kEither, kEither},
                              {kRefused, kRefused, kEither, kEither}};
  World world;
  Peer peer(world);
  peer.Join();
  const auto bind = [&](Asked asked) {
    const Nfsstat4 status = peer.Send({Op::BindConnToSession({peer.session, asked, true})});
    if (status == kInval) return kRefused;
    const BindConnToSession4Resok& bound = *peer.last().if_bind_conn_to_session()->if_resok4();
    EXPECT_TRUE(bound.sessid == peer.session && !bound.use_conn_in_rdma_mode);
    return static_cast<int>(bound.dir);
  };
  EXPECT_EQ(bind(Asked::kForeOrBoth), kFore) << "as CREATE_SESSION bound it";
  for (int first = 0; first < 4; ++first) {
    for (int second = 0; second < 4; ++second) {
      ++peer.connection;
      EXPECT_EQ(bind(asks[first]), expected[first][first]);
      EXPECT_EQ(bind(asks[second]), expected[first][second]) << first << second;
    }
  }
  EXPECT_EQ(peer.Send({Op::BindConnToSession({{}, Asked::kFore})}), kBadsession);
  EXPECT_EQ(peer.Do({Op::BindConnToSession({peer.session, Asked::kFore})}), kNotOnlyOp);
}

TEST(DestroySession, NeedsABoundConnectionAndComesLastInItsOwn) {
  World world;
  Peer peer(world), other(world, "other");
  peer.Join();
  other.Join();
  const Stateid4 open = peer.Open("a", kReading);
  const Op destroy = Op::DestroySession({peer.session});
  ++peer.connection;
  EXPECT_EQ(peer.Send({destroy}), kConnNotBoundToSession);
  EXPECT_EQ(peer.Do({destroy, Putfh("a")}), kNotOnlyOp);
  EXPECT_EQ(peer.Do({Op::DestroySession({other.session}), Putfh("a")}), kConnNotBoundToSession);
  peer.connection = 1;
  EXPECT_EQ(peer.Do({Op::DestroySession({other.session}), Putfh("a")}), kOk);
  peer.connection = 2;
  EXPECT_EQ(peer.Send({peer.Sequence(1, 1, true), destroy}), kOk);
  EXPECT_EQ(peer.Send({destroy}), kBadsession);
  ASSERT_EQ(peer.CreateSession(peer.NextSession()), kOk);
  EXPECT_EQ(peer.On("a", Read(open)), kOk) << "opens belong to the client";
}

TEST(DestroyClientid, IsRefusedWhileAnythingIsHeld) {
  World world;
  Peer peer(world);
  peer.Join();
  const Op destroy = Op::DestroyClientid({peer.clientid});
  EXPECT_EQ(peer.Do({destroy}), kClientidBusy);
  const Stateid4 open = peer.Open("a", kReading);
  peer.Send({Op::DestroySession({peer.session})});
  EXPECT_EQ(peer.Send({destroy}), kClientidBusy);
  peer.CreateSession(peer.NextSession());
  EXPECT_EQ(peer.Do({Putfh("a"), Op::Close({0, open}), Op::DestroySession({peer.session})}), kOk);
  EXPECT_EQ(peer.Send({destroy}), kOk);
  EXPECT_EQ(peer.Send({destroy}), kStaleClientid);
  peer.Join();
  world.now += seconds(91);
  EXPECT_EQ(peer.Send({Op::DestroyClientid({peer.clientid})}), kOk);
}

TEST(Security, ThereIsNoGssContextAndNoSsv) {
  World world;
  Peer peer(world);
  peer.Join();
  const CallbackSecParms4 choices[] = {
      CallbackSecParms4::Sys({}), CallbackSecParms4::RpcsecGss({.service = RpcGssSvcT::kNone})};
  EXPECT_EQ(peer.Do({Op::BackchannelCtl({1, std::span(choices, 1)})}), kOk);
  EXPECT_EQ(peer.Do({Op::BackchannelCtl({1, choices})}), kNoent);
  EXPECT_EQ(peer.Do({Op::SetSsv({})}), kInval);
}

TEST(Limits, BoundClientsAndSessions) {
  World world({.max_clients = 3, .max_sessions = 3, .max_sessions_per_client = 2});
  Peer a(world, "a"), b(world, "b"), idle(world, "idle"), c(world, "c"), d(world, "d");
  a.Join();
  EXPECT_EQ(a.CreateSession(a.NextSession()), kOk);
  EXPECT_EQ(a.CreateSession(a.NextSession()), kNospc);
  b.Join();
  idle.ExchangeId();
  EXPECT_EQ(c.ExchangeId(), kOk);
  EXPECT_EQ(idle.CreateSession(idle.NextSession()), kStaleClientid);
  EXPECT_EQ(c.CreateSession(c.NextSession()), kDelay);
  b.verifier[0] = std::byte{1};
  b.Join();  // in the place of its earlier self
  a.Send({Op::DestroySession({a.session})});
  c.Join();
  EXPECT_EQ(d.ExchangeId(), kDelay);
  world.now += seconds(91);
  d.Join();
}

TEST(Allocation, NoneForAReadOrAWrite) {
  World world;
  Peer peer(world), other(world, "other");
  peer.Join();
  other.Join();
  other.Open("a", kReading);
  const Stateid4 a = peer.Open("a", kBoth), b = peer.Open("b", kBoth, kBoth);
  int failures = 0;
  EXPECT_EQ(CountAllocations([&] {
              for (Slotid4 slot = 1; slot < 4; ++slot) {
                failures += peer.Send({peer.Sequence(1, slot, true), Putfh("a"), Read(a), Write(a),
                                       Write(kAnonymous), Putfh("b"), Write(b)}) != kOk;
              }
            }),
            0U);
  EXPECT_EQ(failures, 0);
}

// Two threads send every request of one slot, while others make and end sessions, opens and leases.
TEST(Threads, NoRequestRunsTwice) {
  constexpr Sequenceid4 kRequests = 1000;
  World world({.max_sessions = 4});
  Peer owner(world);
  owner.Join();
  const Stateid4 open = owner.Open("a", kBoth);
  std::vector<std::jthread> threads;
  for (int index = 0; index < 2; ++index) {
    threads.emplace_back([&, index] {
      Peer peer(world);
      peer.session = owner.session;
      peer.connection = 2 + index;
      for (Sequenceid4 id = 1; id <= kRequests; ++id) {
        while (peer.Send({peer.Sequence(id, 1, true), Putfh("a"), Write(open)}) == kDelay) {
          std::this_thread::yield();
        }
      }
    });
    threads.emplace_back([&, index] {
      Peer peer(world, std::to_string(index));
      for (int round = 0; round < 100; ++round) {
        peer.verifier[0] = static_cast<std::byte>(round);
        peer.Join();
        EXPECT_EQ(peer.On("a", Read(peer.Open("a", kReading))), kOk);
        world.sessions.ExpireLeases(world.now);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(world.writes, static_cast<int>(kRequests));
}

}  // namespace
}  // namespace nfsxdr::testing
