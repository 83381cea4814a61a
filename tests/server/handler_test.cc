// The operations on a DirectoryFileSystem, without sockets.
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <chrono>
#include <climits>
#include <csignal>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/server/directory/internal/tree.h"
#include "nfsxdr/server/internal/handles.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/xdr/text.h"
#include "tests/server/directory_fixture.h"
#include "tests/support/files.h"
#include "tests/support/subprocess.h"

namespace nfsxdr::server {
namespace {

// While it lasts, this thread has no special rights, even if it is root's.
class Unprivileged {
 public:
  Unprivileged() {
    Insist(syscall(SYS_capget, &header_, before_) == 0, "capget");
    __user_cap_data_struct none[] = {before_[0], before_[1]};
    none[0].effective = none[1].effective = 0;
    Insist(syscall(SYS_capset, &header_, none) == 0, "capset");
  }
  ~Unprivileged() { syscall(SYS_capset, &header_, before_); }

 private:
  __user_cap_header_struct header_ = {_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct before_[2] = {};
};

TEST_F(HandlerTest, NoOperationTakesANameThatLeavesItsDirectory) {
  const std::pair<std::string, Nfsstat4> names[] = {{"..", kBadname},
                                                    {".", kBadname},
                                                    {"", kInval},
                                                    {"../secret", kBadchar},
                                                    {top_ / "secret", kBadchar},
                                                    {std::string("..\0x", 4), kBadchar},
                                                    {std::string(NAME_MAX + 1, 'x'), kNametoolong}};
  for (const auto& [name, status] : names) {
    SCOPED_TRACE(name);
    EXPECT_STATUS(status, kRoot, Lookup4Args{name});
    EXPECT_STATUS(status, kRoot, Secinfo4Args{name});
    EXPECT_STATUS(status, kRoot, Remove4Args{name});
    EXPECT_STATUS(status, kRoot, Create4Args{Createtype4(NfsFtype4::kDir), name});
    EXPECT_STATUS(status, kRoot, client().OpenArgs(name, kOpen4ShareAccessRead));
    EXPECT_STATUS(status, kRoot,
                  client().OpenArgs(name, kOpen4ShareAccessBoth, Createhow4::Unchecked({})));
    EXPECT_STATUS(status, At("file"), Savefh4Args{}, kRoot, Link4Args{name});
    EXPECT_STATUS(status, kRoot, Savefh4Args{}, Rename4Args{name, "new"});
    EXPECT_STATUS(status, kRoot, Savefh4Args{}, Rename4Args{"file", name});
  }
  EXPECT_STATUS(kNoent, kRoot, Lookupp4Args{});
  EXPECT_EQ(client().Call(At("dir"), Lookupp4Args{}, Getfh4Args{}).status(), kOk);
  EXPECT_STATUS(kNoent, At("dir"), Lookupp4Args{}, Lookupp4Args{});
  EXPECT_EQ(top_.Names(), (std::vector<std::string>{"export", "secret"}));
}

TEST_F(HandlerTest, FollowsNoSymbolicLink) {
  EXPECT_STATUS(kOk, kRoot, Create4Args{Createtype4::Lnk(".."), "up"});
  EXPECT_STATUS(kOk, kRoot, Create4Args{Createtype4::Lnk("../secret"), "link"});
  EXPECT_STATUS(kOk, kRoot, Create4Args{Createtype4::Lnk("../new"), "dangling"});
  EXPECT_EQ(ToString(client().Call(At("link"), Readlink4Args{})->link), "../secret");

  EXPECT_STATUS(kSymlink, At("up"), Lookup4Args{"secret"});
  EXPECT_STATUS(kNotdir, At("up"), Remove4Args{"secret"});
  EXPECT_STATUS(kNotdir, At("up"), Savefh4Args{}, kRoot, Rename4Args{"secret", "new"});
  EXPECT_STATUS(kNotdir, At("up"), Readdir4Args{.maxcount = 4096});
  EXPECT_STATUS(kSymlink, At("link"), Read4Args{.count = 9});
  EXPECT_STATUS(kSymlink, At("link"), Write4Args{.data = "x"});
  for (const char* name : {"link", "dangling"}) {
    EXPECT_STATUS(kSymlink, kRoot,
                  client().OpenArgs(name, kOpen4ShareAccessBoth, Createhow4::Unchecked({})));
  }

  struct stat before = {};
  struct stat after = {};
  ASSERT_EQ(stat((top_ / "secret").c_str(), &before), 0);
  Attributes changes;
  changes.set_mode(0777);
  const std::string owner = std::to_string(geteuid());
  changes.set_owner(owner);
  changes.set_time_modify_set(Settime4::ClientTime({1, 0}));
  EXPECT_STATUS(kOk, At("link"), Setattr4Args{{}, Encoded(changes)});
  EXPECT_STATUS(kOk, At("link"), Savefh4Args{}, kRoot, Link4Args{"second"});
  EXPECT_TRUE(S_ISLNK(StatOf("second").st_mode));
  EXPECT_STATUS(kPerm, At("link"), Setxattr4Args{{}, "key", "value"});
  ASSERT_EQ(stat((top_ / "secret").c_str(), &after), 0);
  EXPECT_EQ(std::tie(after.st_mode, after.st_ctim.tv_nsec, after.st_mtime),
            std::tie(before.st_mode, before.st_ctim.tv_nsec, before.st_mtime));
  EXPECT_EQ(top_.Names(), (std::vector<std::string>{"export", "secret"}));
}

TEST_F(HandlerTest, NoMadeUpHandleLeadsOutside) {
  const FileId root = instance_->files.traits().root;
  for (const std::string& path : {top_ / "secret", top_.path()}) {
    internal::serving::Node outside;
    ASSERT_EQ(MakeNode(OwnedFd(open(path.c_str(), O_PATH)), outside), kOk);
    EXPECT_STATUS(kStale, Putfh4Args{internal::serving::MakeHandle(
                              root, outside.id, internal::serving::TypeOfMode(outside.type))});
  }
  ASSERT_EQ(mkfifo(In("pipe").c_str(), 0666), 0);
  const FileId pipe = internal::serving::IdInHandle(client().HandleOf("pipe"));
  EXPECT_STATUS(kStale, Putfh4Args{internal::serving::MakeHandle(root, pipe, FileType::kRegular)},
                Read4Args{.count = 1});
  const NfsFh4 good = client().HandleOf("file");
  for (size_t i = 0; i < good.size(); ++i) {
    std::string damaged = ToString(good.span());
    damaged[i] ^= 1;
    EXPECT_STATUS(kStale, Putfh4Args{damaged});
    EXPECT_STATUS(kBadhandle, Putfh4Args{good.span().first(i)});
  }
}

TEST_F(HandlerTest, AHandleIsStaleOnceItsFileHasLeft) {
  const Putfh4Args inner = At("dir/inner");
  const Putfh4Args file = At("file");
  ASSERT_EQ(rename(In("dir").c_str(), (top_ / "dir").c_str()), 0);
  ASSERT_EQ(symlink("../dir", In("dir").c_str()), 0);
  EXPECT_STATUS(kStale, inner);
  ASSERT_EQ(unlink(In("file").c_str()), 0);
  WriteFileAt(In("file"), 0, "probably the same inode");
  EXPECT_STATUS(kStale, file);
}

TEST_F(HandlerTest, HandlesSurviveRenamesAndRestartsAndWorkOnOtherInstances) {
  const Putfh4Args inner = At("dir/inner");
  EXPECT_STATUS(kOk, kRoot, Savefh4Args{}, Rename4Args{"dir", "second"});
  EXPECT_EQ(At("second/inner"), inner);
  ASSERT_EQ(rename(In("second").c_str(), In("third").c_str()), 0);
  EXPECT_EQ(Read(inner), "inner");
  Restart();
  EXPECT_EQ(Read(inner), "inner");
  EXPECT_EQ(Instance(*this).client.Call(inner).status(), kOk);
}

TEST_F(HandlerTest, AFileThatMovesDuringASearchIsNeverStale) {
  for (const char* directory : {"a", "z"}) {
    ASSERT_EQ(mkdir(In(directory).c_str(), 0755), 0);
    for (int i = 0; i < 200; ++i) WriteFileAt(In(directory + ("/" + std::to_string(i))), 0, "");
  }
  const Putfh4Args inner = At("dir/inner");
  // The file moves, and then its directory does.
  for (const std::string home : {"dir/inner", "dir"}) {
    const std::jthread mover([&](const std::stop_token& stop) {
      const std::string places[] = {In(home), In("a/moved"), In("z/moved")};
      for (int i = 0; i % 3 != 0 || !stop.stop_requested(); ++i, usleep(100))
        ASSERT_EQ(rename(places[i % 3].c_str(), places[(i + 1) % 3].c_str()), 0);
    });
    for (int round = 0; round < 30; ++round) {
      Restart();
      const Nfsstat4 status = client().Call(inner).status();
      ASSERT_TRUE(status == kOk || status == kDelay) << home << " " << static_cast<int>(status);
    }
  }
}

TEST_F(HandlerTest, AMissingFileCostsOneSearchAndIsFoundWhenItReturns) {
  const Putfh4Args file = At("file");
  ASSERT_EQ(rename(In("file").c_str(), (top_ / "away").c_str()), 0);
  for (int i = 0; i < 3; ++i) EXPECT_STATUS(kStale, file);
  EXPECT_EQ(instance_->files.searches(), 1U);
  ASSERT_EQ(rename((top_ / "away").c_str(), In("dir/back").c_str()), 0);
  EXPECT_EQ(At("dir/back"), file);
  ASSERT_EQ(rename(In("dir/back").c_str(), In("again").c_str()), 0);
  EXPECT_EQ(Read(file), "hello");
}

TEST_F(HandlerTest, HandlesWorkAtAnyDepth) {
  Putfh4Args deepest = At("dir");
  for (int depth = 0; depth < 200; ++depth) {
    const auto made =
        client().Call(deepest, Create4Args{Createtype4(NfsFtype4::kDir), "d"}, Getfh4Args{});
    ASSERT_TRUE(made.ok()) << depth;
    deepest = {made->object};
  }
  Restart();
  EXPECT_STATUS(kOk, deepest, Lookupp4Args{});
}

TEST_F(HandlerTest, PlacesThatFormALoopAreSearchedPast) {
  ASSERT_EQ(mkdir(In("dir/below").c_str(), 0755), 0);
  internal::serving::NodePtr root = std::make_shared<internal::serving::Node>();
  ASSERT_EQ(MakeNode(OwnedFd(open(In("").c_str(), O_RDONLY)), *root), kOk);
  internal::serving::Tree tree(root, 0);
  internal::serving::NodePtr dir;
  internal::serving::NodePtr below;
  internal::serving::NodePtr inner;
  ASSERT_EQ(tree.Lookup(*root, "dir", dir), kOk);
  ASSERT_EQ(tree.Lookup(*dir, "below", below), kOk);
  ASSERT_EQ(tree.Lookup(*dir, "inner", inner), kOk);
  tree.Remember(dir->id, *below, "dir");
  struct statx info = {};
  EXPECT_EQ(tree.Find(inner->id, inner, info), kOk);
  EXPECT_EQ(info.stx_size, 5U);
}

TEST_F(HandlerTest, OpensNoPipe) {
  ASSERT_EQ(mkfifo(In("pipe").c_str(), 0666), 0);
  EXPECT_STATUS(kWrongType, At("pipe"), ReadPlus4Args{.count = 1});
  EXPECT_STATUS(kIsdir, kRoot, ReadPlus4Args{.count = 1});
  EXPECT_STATUS(kBadtype, kRoot, Create4Args{Createtype4(NfsFtype4::kReg), "new"});
}

TEST_F(HandlerTest, ChangesNothingUnlessWritable) {
  options_.writable = false;
  Restart();
  EXPECT_STATUS(kRofs, At("file"), Write4Args{.data = "x"});
  EXPECT_STATUS(kRofs, At("file"), Setattr4Args{});
  EXPECT_STATUS(kRofs, At("file"), Allocate4Args{.length = 9});
  EXPECT_STATUS(kRofs, At("file"), Deallocate4Args{.length = 9});
  EXPECT_STATUS(kRofs, kRoot, Remove4Args{"file"});
  EXPECT_STATUS(kRofs, kRoot, Savefh4Args{}, Rename4Args{"file", "new"});
  EXPECT_STATUS(kRofs, kRoot, Create4Args{Createtype4(NfsFtype4::kDir), "new"});
  EXPECT_STATUS(kRofs, kRoot, client().OpenArgs("file", kOpen4ShareAccessWrite));
  EXPECT_STATUS(kRofs, kRoot,
                client().OpenArgs("new", kOpen4ShareAccessRead, Createhow4::Guarded({})));
  EXPECT_STATUS(kRofs, At("file"), Savefh4Args{}, kRoot, Link4Args{"new"});
  EXPECT_STATUS(kRofs, At("file"), Setxattr4Args{{}, "key", "value"});
  EXPECT_STATUS(kRofs, At("file"), Removexattr4Args{"key"});
  EXPECT_STATUS(kRofs, At("file"), Savefh4Args{}, At("dir/inner"), Copy4Args{});
  EXPECT_STATUS(kOk, At("file"), Commit4Args{});
  EXPECT_STATUS(kNofilehandle, Read4Args{});
  EXPECT_EQ(Read(At("file")), "hello");
}

TEST_F(HandlerTest, ARetryIsNeverRunAgain) {
  for (const bool cached : {true, false}) {
    WriteFileAt(In("victim"), 0, "first");
    client().sequence.cachethis = cached;
    EXPECT_STATUS(kOk, kRoot, Remove4Args{"victim"});
    WriteFileAt(In("victim"), 0, "again");
    --client().sequence.sequenceid;
    EXPECT_STATUS(cached ? kOk : kRetryUncachedRep, kRoot, Remove4Args{"victim"});
    EXPECT_EQ(ReadWholeFile(In("victim")), "again");
  }
  ++client().sequence.sequenceid;
  EXPECT_STATUS(kSeqMisordered, kRoot);
  client().sequence.slotid = TestClient::kAmple.maxrequests;
  EXPECT_STATUS(kBadslot, kRoot);
}

TEST_F(HandlerTest, KeepsToTheSessionsLimitsAndLease) {
  WriteFileAt(In("file"), 0, std::string(8192, 'x'));
  const Putfh4Args file = At("file");
  TestClient small(instance_->transport, {0, 512, 1024, 100, 3, 1, {}});
  EXPECT_EQ(small.Call(file, Read4Args{.count = 8192})->data.size(), 1024U - 24 - 12 - 44 - 8 - 16);
  const std::string data(512, 'y');
  EXPECT_EQ(small.Call(file, Write4Args{.data = data}).status(), kReqTooBig);
  --small.sequence.sequenceid;
  EXPECT_EQ(small.Call(file, file, file).status(), kTooManyOps);
  --small.sequence.sequenceid;
  small.sequence.cachethis = true;
  EXPECT_EQ(small.Call(file, Getfh4Args{}).status(), kRepTooBigToCache);

  EXPECT_STATUS(kOk, kRoot, client().OpenArgs("file", kOpen4ShareAccessRead));
  EXPECT_EQ(Read(At("dir/inner")), "inner");
  EXPECT_EQ(instance_->files.open_files(), 2U);
  for (int second = 0; second < 3; ++second) instance_->core.Tick(std::chrono::steady_clock::now());
  EXPECT_EQ(instance_->files.open_files(), 1U);
  instance_->core.Tick(std::chrono::steady_clock::now() + 2 * server_options_.sessions.lease);
  EXPECT_EQ(small.Call(file).status(), kBadsession);
  EXPECT_EQ(instance_->files.open_files(), 0U);
}

TEST_F(HandlerTest, KeepsAnUncommittedFileOpenOnlyWhileItHasAName) {
  EXPECT_STATUS(kOk, At("file"), Write4Args{.stable = StableHow4::kUnstable, .data = "new"});
  for (int second = 0; second < 5; ++second) instance_->files.Tick();
  EXPECT_EQ(instance_->files.open_files(), 1U);
  ASSERT_EQ(unlink(In("file").c_str()), 0);
  instance_->files.Tick();
  EXPECT_EQ(instance_->files.open_files(), 0U);
}

TEST_F(HandlerTest, RefusesAnOpenThatHasNoDescriptor) {
  options_.max_open_files = 1;
  Restart();
  const Stateid4 stateid =
      client().Call(kRoot, client().OpenArgs("file", kOpen4ShareAccessRead))->stateid;
  const Open4Args create = client().OpenArgs("new", kOpen4ShareAccessBoth, Createhow4::Guarded({}));
  EXPECT_STATUS(kServerfault, kRoot, create);
  EXPECT_EQ(Read(At("dir/inner")), "inner");
  EXPECT_STATUS(kOk, At("file"), Close4Args{0, stateid});
  EXPECT_STATUS(kOk, kRoot, create);
}

TEST_F(HandlerTest, AnOpenThatDeniesWritingKeepsOthersFromChangingTheFile) {
  Open4Args guard = client().OpenArgs("file", kOpen4ShareAccessRead);
  guard.share_deny = kOpen4ShareDenyWrite;
  const Stateid4 stateid = client().Call(kRoot, guard)->stateid;
  TestClient other(instance_->transport);
  Attributes empty;
  empty.set_size(0);
  const Open4Args truncate =
      other.OpenArgs("file", kOpen4ShareAccessWrite, Createhow4::Unchecked(Encoded(empty)));
  EXPECT_EQ(other.Call(kRoot, truncate).status(), kShareDenied);
  EXPECT_EQ(other.Call(At("file"), Write4Args{.data = "x"}).status(), kLocked);
  EXPECT_EQ(ReadWholeFile(In("file")), "hello");
  EXPECT_STATUS(kOk, At("file"), Close4Args{0, stateid});
  EXPECT_EQ(other.Call(kRoot, truncate)->attrset, Bitmap{Attr::kSize});
  EXPECT_EQ(ReadWholeFile(In("file")), "");
}

TEST_F(HandlerTest, ASecondOpenWidensTheFirstAndOutlastsTheName) {
  const Putfh4Args file = At("file");
  EXPECT_STATUS(kOk, kRoot, client().OpenArgs("file", kOpen4ShareAccessRead));
  const Stateid4 stateid =
      client().Call(kRoot, client().OpenArgs("file", kOpen4ShareAccessWrite))->stateid;
  EXPECT_STATUS(kOk, kRoot, Remove4Args{"file"});
  EXPECT_STATUS(kOk, file, Write4Args{.stateid = stateid, .data = "j"});
  EXPECT_EQ(Read(file), "jello");
  EXPECT_STATUS(kOk, file, Close4Args{0, stateid});
  EXPECT_STATUS(kStale, file);
  EXPECT_EQ(instance_->files.searches(), 0U);
}

TEST_F(HandlerTest, ALockKeepsAnotherClientOut) {
  const auto lock = [&](TestClient& locker, uint64_t offset) {
    const OpenToLockOwner4 first = {.open_stateid = {.seqid = 1},
                                    .lock_owner = {locker.clientid(), "locker"}};
    Lock4Args args = {.locktype = NfsLockType4::kWrite, .offset = offset, .length = 2};
    args.locker = Locker4::OpenOwner(first);
    return locker.Call(kRoot, locker.OpenArgs("file", kOpen4ShareAccessBoth), args).status();
  };
  TestClient other(instance_->transport);
  EXPECT_EQ(lock(client(), 0), kOk);
  EXPECT_EQ(lock(other, 1), kDenied);
  EXPECT_EQ(lock(other, 2), kOk);
}

TEST_F(HandlerTest, RefusesWhatTheProtocolLeavesUndefined) {
  const ExchangeId4Args exchange = {.clientowner = {.ownerid = "new"}, .flags = 0x4000};
  EXPECT_EQ(client().CallWithoutSequence(exchange).status(), kInval);
  const ExchangeId4Resok exchanged =
      *client().CallWithoutSequence(ExchangeId4Args{.clientowner = {.ownerid = "new"}});
  const CreateSession4Args no_back_channel = {.clientid = exchanged.clientid,
                                              .sequence = exchanged.sequenceid,
                                              .flags = kCreateSession4FlagConnBackChan,
                                              .fore_chan_attrs = TestClient::kAmple};
  EXPECT_EQ(client().CallWithoutSequence(no_back_channel).status(), kToosmall);
  EXPECT_STATUS(kInval, kRoot, client().OpenArgs("file", kOpen4ShareAccessRead | 0x10));
  EXPECT_STATUS(kLocksHeld, kRoot, client().OpenArgs("file", kOpen4ShareAccessRead),
                FreeStateid4Args{{.seqid = 1}});
  const Open4Args no_delegation =
      client().OpenArgs("file", kOpen4ShareAccessRead | kOpen4ShareAccessWantNoDeleg);
  EXPECT_EQ(client().Call(kRoot, no_delegation)->delegation.delegation_type(),
            OpenDelegationType4::kNoneExt);
  EXPECT_STATUS(kNotOnlyOp, DestroySession4Args{client().sequence.sessionid}, kRoot);
}

TEST_F(HandlerTest, Verifies) {
  Attributes attributes;
  for (const uint64_t size : {5, 6}) {
    attributes.set_size(size);
    EXPECT_STATUS(size == 5 ? kOk : kNotSame, At("file"), Verify4Args{Encoded(attributes)});
    EXPECT_STATUS(size == 5 ? kSame : kOk, At("file"), Nverify4Args{Encoded(attributes)});
  }
}

TEST_F(HandlerTest, HasEveryAttributeThatItSaysItSupports) {
  const Bitmap supported = *Get(At("file"), {Attr::kSupportedAttrs}).if_supported_attrs();
  const Attributes all = Get(At("file"), supported - kSetOnlyAttributes);
  EXPECT_TRUE(*all.if_link_support());
  timespec tick = {};
  clock_getres(CLOCK_REALTIME_COARSE, &tick);
  EXPECT_GE(all.if_time_delta()->seconds * 1'000'000'000 + all.if_time_delta()->nseconds,
            tick.tv_nsec);
}

TEST_F(HandlerTest, AFileKeepsItsHandleWhileItHasAnyName) {
  const Putfh4Args file = At("file");
  EXPECT_STATUS(kOk, file, Savefh4Args{}, At("dir"), Link4Args{"second"});
  EXPECT_STATUS(kOk, file, Savefh4Args{}, At("dir"), Link4Args{"third"});
  EXPECT_STATUS(kExist, file, Savefh4Args{}, At("dir"), Link4Args{"inner"});
  EXPECT_STATUS(kIsdir, At("dir"), Savefh4Args{}, kRoot, Link4Args{"loop"});
  EXPECT_EQ(*Get(file, {Attr::kNumlinks}).if_numlinks(), 3U);
  EXPECT_STATUS(kOk, kRoot, Remove4Args{"file"}, At("dir"), Remove4Args{"third"});
  EXPECT_STATUS(kOk, file);
  EXPECT_STATUS(kOk, At("dir"), Savefh4Args{}, Rename4Args{"inner", "second"});
  EXPECT_STATUS(kStale, file);
}

TEST_F(HandlerTest, ARenameOfAFileOntoItselfChangesNothing) {
  ASSERT_EQ(link(In("file").c_str(), In("twin").c_str()), 0);
  const Putfh4Args root = At("");
  const Changeid4 before = *Get(root, {Attr::kChange}).if_change();
  for (const char* name : {"file", "twin"}) {
    const auto renamed = client().Call(root, Savefh4Args{}, Rename4Args{"file", name});
    ASSERT_TRUE(renamed.ok());
    EXPECT_TRUE(renamed->target_cinfo == (ChangeInfo4{true, before, before}));
  }
  EXPECT_EQ(*Get(root, {Attr::kChange}).if_change(), before);
  EXPECT_EQ(StatOf("file").st_nlink, 2U);
}

TEST_F(HandlerTest, KeepsExtendedAttributesAmongTheUsersOwn) {
  using enum SetxattrOption4;
  if (setxattr(In("file").c_str(), "user.a", "1", 1, 0) != 0)
    GTEST_SKIP() << "the temporary directory has no extended attributes";
  setxattr(In("file").c_str(), "trusted.hidden", "1", 1, 0);  // only root can
  const Putfh4Args file = At("file");
  const std::string value = std::string(2000, '\0') + "end";
  EXPECT_TRUE(*Get(file, {Attr::kXattrSupport}).if_xattr_support());
  EXPECT_STATUS(kNoxattr, file, Setxattr4Args{kReplace, "b", value});
  EXPECT_STATUS(kOk, file, Setxattr4Args{kCreate, "b", value});
  EXPECT_STATUS(kExist, file, Setxattr4Args{kCreate, "b", "other"});
  EXPECT_EQ(*client().Call(file, Getxattr4Args{"b"}), Bytes(value));
  EXPECT_STATUS(kNoxattr, file, Getxattr4Args{"trusted.hidden"});
  const std::string huge(70'000, 'x');
  EXPECT_STATUS(kXattr2big, file, Setxattr4Args{kEither, "c", huge});
  EXPECT_STATUS(kNametoolong, file, Getxattr4Args{Bytes(huge).Slice(0, 251)});
  EXPECT_STATUS(kInval, file, Getxattr4Args{Bytes("a\0b", 3)});

  std::multiset<std::string> names;
  Listxattrs4Args list = {.maxcount = 24};  // one name at a time
  for (bool eof = false; !eof;) {
    const auto page = client().Call(file, list);
    ASSERT_TRUE(page.ok());
    for (const Bytes& name : page->names) names.insert(ToString(name));
    list.cookie = page->cookie;
    eof = page->eof;
  }
  EXPECT_EQ(names, (std::multiset<std::string>{"a", "b"}));
  EXPECT_STATUS(kOk, file, Removexattr4Args{"a"});
  EXPECT_STATUS(kNoxattr, file, Removexattr4Args{"a"});
}

TEST_F(HandlerTest, ASetattrThatFailsSaysWhatItSet) {
  const Putfh4Args file = At("file");
  const auto set = [&](const Attributes& attributes) {
    const Unprivileged unprivileged;
    client().Send(file, Setattr4Args{{}, Encoded(attributes)});
    Decoder reply(instance_->transport.Receive());
    ReplyHeader header;
    Compound4Res results;
    Insist(reply.Get(header) && reply.Get(results), "decoding");
    Setattr4Res last;
    for (const NfsResop4& result : results.resarray) {
      if (result.if_setattr() != nullptr) last = *result.if_setattr();
    }
    return last;
  };
  Attributes attributes;
  attributes.set_size(0);
  attributes.set_owner("1");
  const Setattr4Res refused = set(attributes);
  EXPECT_NE(refused.status, kOk);
  EXPECT_EQ(refused.attrsset, Bitmap());
  EXPECT_EQ(ReadWholeFile(In("file")), "hello");

  attributes.Clear(Attr::kOwner);
  attributes.set_mode(0600);
  attributes.set_size(2 << 20);
  rlimit before = {};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small = {1 << 20, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  EXPECT_EQ(set(attributes), (Setattr4Res{kFbig, {Attr::kMode}}));
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
  EXPECT_EQ(StatOf("file").st_mode & ALLPERMS, 0600U);
}

TEST_F(HandlerTest, ANewDirectoryInheritsTheSetGroupIdBit) {
  ASSERT_EQ(chmod(In("dir").c_str(), 02777), 0);
  for (const mode_t mode : {0700, 0775, 01777}) {
    Attributes attributes;
    attributes.set_mode(mode);
    const std::string name = std::to_string(mode);
    const auto made = client().Call(
        At("dir"), Create4Args{Createtype4(NfsFtype4::kDir), name, Encoded(attributes)});
    ASSERT_TRUE(made.ok());
    EXPECT_EQ(made->attrset, Bitmap{Attr::kMode});
    EXPECT_EQ(*Get(At("dir/" + name), {Attr::kMode}).if_mode(), mode | S_ISGID);
  }
}

// ramfs stamps files with a clock that ticks every few milliseconds.
TEST_F(HandlerTest, TheChangeAttributeMovesWithinOneTickOfTheClock) {
  const std::jthread with_mounts_of_its_own([&] {
    if (unshare(CLONE_NEWNS) != 0 || mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("", In("").c_str(), "ramfs", 0, nullptr) != 0) {
      GTEST_SKIP() << "mounting a ramfs needs root";
    }
    WriteFileAt(In("file"), 0, "hello");
    Restart();
    const Putfh4Args file = At("file");
    const Putfh4Args root = At("");
    Attributes empty;
    empty.set_size(0);
    const auto expect_change = [&](const Putfh4Args& watched, const auto&... operations) {
      const Changeid4 before = *Get(watched, {Attr::kChange}).if_change();
      ASSERT_TRUE(client().Call(operations...).ok());
      const Changeid4 after = *Get(watched, {Attr::kChange}).if_change();
      EXPECT_GT(after, before);
      EXPECT_EQ(*Get(watched, {Attr::kChange}).if_change(), after);
    };
    for (int round = 0; round < 10; ++round) {
      expect_change(file, file, Write4Args{.data = "x"});
      expect_change(file, file, Setattr4Args{{}, Encoded(empty)});
      expect_change(
          file, root,
          client().OpenArgs("file", kOpen4ShareAccessBoth, Createhow4::Unchecked(Encoded(empty))));
      expect_change(file, file, Savefh4Args{}, root, Link4Args{"a"});
      expect_change(file, root, Savefh4Args{}, Rename4Args{"a", "b"});
      expect_change(file, root, Remove4Args{"b"});
      expect_change(root, root, Create4Args{Createtype4(NfsFtype4::kDir), "a"});
      expect_change(root, root, Savefh4Args{}, Rename4Args{"a", "b"});
      expect_change(root, root, Remove4Args{"b"});
    }
  });
}

TEST_F(HandlerTest, AListingGivesWhatItCanOfEntriesThatCannotBeExamined) {
  ASSERT_EQ(chmod(In("dir").c_str(), 0444), 0);
  const Putfh4Args directory = At("dir");
  const auto list = [&](const Bitmap& wanted, Attributes& attributes) {
    const Unprivileged unprivileged;
    const auto page =
        client().Call(directory, Readdir4Args{.maxcount = 999, .attr_request = wanted});
    if (!page.ok()) return page.status();
    const Entry4 entry = *page->reply.entries.begin();
    EXPECT_EQ(entry.name, Bytes("inner"));
    EXPECT_TRUE(DecodeAttributes(entry.attrs, attributes).ok());
    return kOk;
  };
  Attributes got;
  EXPECT_EQ(list({Attr::kType, Attr::kSize}, got), kAccess);
  EXPECT_EQ(list({Attr::kFileid}, got), kOk);
  EXPECT_EQ(list({Attr::kFileid, Attr::kSize, Attr::kRdattrError}, got), kOk);
  ASSERT_EQ(chmod(In("dir").c_str(), 0755), 0);
  ASSERT_EQ(got.mask(), (Bitmap{Attr::kFileid, Attr::kRdattrError}));
  EXPECT_EQ(*got.if_fileid(), StatOf("dir/inner").st_ino);
  EXPECT_EQ(*got.if_rdattr_error(), kAccess);
}

TEST_F(HandlerTest, ChecksStateids) {
  const Stateid4 stateid =
      client().Call(kRoot, client().OpenArgs("file", kOpen4ShareAccessRead))->stateid;
  EXPECT_STATUS(kOk, At("file"), Read4Args{stateid, 0, 1});
  EXPECT_STATUS(kOpenmode, At("file"), Write4Args{.stateid = stateid, .data = "x"});
  EXPECT_STATUS(kBadStateid, At("dir/inner"), Read4Args{stateid, 0, 1});
  EXPECT_STATUS(kOk, At("file"), Close4Args{0, stateid});
  EXPECT_STATUS(kBadStateid, At("file"), Read4Args{stateid, 0, 1});
  EXPECT_EQ(instance_->files.open_files(), 0U);
}

TEST_F(HandlerTest, AnExclusiveCreateSucceedsAgainOnlyWithItsVerifier) {
  const auto create = [&](std::byte verifier) {
    return client()
        .Call(kRoot, client().OpenArgs("new", kOpen4ShareAccessBoth,
                                       Createhow4::Exclusive41({{verifier}})))
        .status();
  };
  EXPECT_EQ(create(std::byte{1}), kOk);
  Restart();
  EXPECT_EQ(create(std::byte{1}), kOk);
  EXPECT_EQ(create(std::byte{2}), kExist);
}

TEST_F(HandlerTest, WritesAndChangesItsVerifierOnRestart) {
  const Write4Resok written =
      *client().Call(At("file"), Write4Args{{}, 1, StableHow4::kFileSync, "ELL"});
  EXPECT_EQ(written.count, 3U);
  EXPECT_EQ(written.committed, StableHow4::kFileSync);
  EXPECT_EQ(ReadWholeFile(In("file")), "hELLo");
  EXPECT_EQ(client().Call(At("file"), Commit4Args{})->writeverf, written.writeverf);
  Restart();
  EXPECT_NE(client().Call(At("file"), Commit4Args{})->writeverf, written.writeverf);
  EXPECT_STATUS(kFbig, At("file"), Write4Args{.offset = UINT64_MAX, .data = "x"});
}

TEST_F(HandlerTest, ReadPlusIsTheSameThroughUringAndPreadv) {
  WriteFileAt(In("sparse"), 0,
              std::string(4096, 'a') + std::string(4096, '\0') + std::string(4096, 'b'));
  WriteFileAt(In("sparse"), 768 << 10, "end");
  for (const bool use_uring : {true, false}) {
    options_.use_uring = use_uring;
    Restart();
    EXPECT_EQ(Segments("sparse", 1 << 20),
              "data 0+4096 hole 4096+4096 data 8192+4096 hole 12288+774144 data 786432+3 eof");
  }
}

TEST_F(HandlerTest, UnflushedDataIsNoHole) {
  WriteFileAt(In("new"), 0, "");
  EXPECT_STATUS(kOk, At("new"), Write4Args{.data = "x"});
  EXPECT_EQ(Segments("new", 1), "data 0+1 eof");
  EXPECT_EQ(*client().Call(At("new"), Seek4Args{.what = DataContent4::kData}),
            (SeekRes4{false, 0}));
}

TEST_F(HandlerTest, Seeks) {
  constexpr uint64_t kMiB = 1 << 20;
  const auto seek = [&](const char* path, uint64_t offset, DataContent4 what) {
    const auto found = client().Call(At(path), Seek4Args{{}, offset, what});
    return found.ok() ? std::optional(*found) : std::nullopt;
  };
  EXPECT_EQ(seek("file", 0, DataContent4::kHole), (SeekRes4{true, 5}));
  EXPECT_STATUS(kNxio, At("file"), Seek4Args{{}, 6, DataContent4::kHole});
  EXPECT_STATUS(kNxio, At("file"), Seek4Args{{}, UINT64_MAX, DataContent4::kData});
  WriteFileAt(In("sparse"), 2 * kMiB, std::string(2 * kMiB, 'x'));
  ASSERT_EQ(truncate(In("sparse").c_str(), 8 * kMiB), 0);
  EXPECT_EQ(seek("sparse", 0, DataContent4::kData), (SeekRes4{false, 2 * kMiB}));
  EXPECT_EQ(seek("sparse", 2 * kMiB, DataContent4::kHole), (SeekRes4{false, 4 * kMiB}));
  EXPECT_EQ(seek("sparse", 4 * kMiB, DataContent4::kData), (SeekRes4{true, 8 * kMiB}));
}

TEST_F(HandlerTest, ACopyKeepsHolesAndClearsWhatLayUnderThem) {
  constexpr uint64_t kMiB = 1 << 20;
  WriteFileAt(In("sparse"), kMiB, std::string(4096, 'x'));
  ASSERT_EQ(truncate(In("sparse").c_str(), 1024 * kMiB), 0);
  WriteFileAt(In("copy"), 0, std::string(2 * kMiB, 'o'));
  const auto copied = client().Call(At("sparse"), Savefh4Args{}, At("copy"), Copy4Args{});
  ASSERT_TRUE(copied.ok());
  EXPECT_EQ(copied->response.count, 1024 * kMiB);
  EXPECT_TRUE(testing::SameContents(In("sparse"), In("copy")));
  EXPECT_LE(testing::DataBytes(In("copy")), 64U << 10);
  EXPECT_STATUS(kInval, At("file"), Savefh4Args{}, Copy4Args{.dst_offset = 2});
  EXPECT_STATUS(kInval, At("file"), Savefh4Args{}, At("copy"), Copy4Args{.count = 6});
  EXPECT_STATUS(kOk, At("file"), Savefh4Args{}, Copy4Args{.src_offset = 1, .dst_offset = 5});
  EXPECT_EQ(Read(At("file")), "helloello");
}

TEST_F(HandlerTest, AReadOfAFileThatIsTruncatedAndWrittenBackHasNoZeros) {
  const std::string contents(256 << 10, 'x');
  const Putfh4Args file = At("file");
  const std::jthread writer([&](const std::stop_token& stop) {
    const OwnedFd fd(open(In("file").c_str(), O_WRONLY));
    while (!stop.stop_requested()) {
      ASSERT_GT(pwrite(fd.get(), contents.data(), contents.size(), 0), 0);
      ASSERT_EQ(ftruncate(fd.get(), 100), 0);
    }
  });
  for (int round = 0; round < 5000; ++round) {
    const auto read = client().Call(file, Read4Args{.count = 256 << 10});
    ASSERT_TRUE(read.ok());
    ASSERT_EQ(ToString(read->data).find('\0'), std::string::npos) << round;
  }
}

TEST_F(HandlerTest, AListingResumesAcrossRestarts) {
  std::multiset<std::string> expected = {"inner"};
  for (int i = 0; i < 50; ++i) WriteFileAt(In("dir/" + *expected.insert(std::to_string(i))), 0, "");
  std::multiset<std::string> listed;
  Readdir4Args args = {.maxcount = 200};
  for (bool eof = false; !eof; Restart()) {
    const auto page = client().Call(At("dir"), args);
    ASSERT_TRUE(page.ok());
    for (const Entry4& entry : page->reply.entries) {
      listed.insert(ToString(entry.name));
      args.cookie = entry.cookie;
    }
    eof = page->reply.eof;
  }
  EXPECT_EQ(listed, expected);
}

// The kit makes up the session and the filehandles, so the test puts in its own and uses the root.
TEST_F(HandlerTest, RunsTheCompoundsThatTheKitMakes) {
  const std::set<Nfsstat4> refusals = {
      kBadxdr,    kOpIllegal, kMinorVersMismatch, kSequencePos, kOpNotInSession, kNofilehandle,
      kRestorefh, kBadslot,   kBadHighSlot,       kNotOnlyOp,   kBadname,        kBadchar};
  const testing::ArbitraryOptions options = {
      .arms = {testing::ExcludeArm<NfsArgop4>(NfsOpnum4::kPutfh),
               // These could lock the test out of its folder, or fill the disk.
               testing::ExcludeArm<NfsArgop4>(NfsOpnum4::kSetattr),
               testing::ExcludeArm<Openflag4>(Opentype4::kCreate),
               testing::ExcludeArm<NfsArgop4>(NfsOpnum4::kCreate)}};
  testing::Entropy entropy(1);
  int succeeded = 0;
  for (int i = 0; i < 500; ++i) {
    const testing::Arbitrary<Compound4Args> made(entropy, options);
    std::vector<NfsArgop4> operations(made->argarray.begin(), made->argarray.end());
    if (operations[0].argop() == NfsOpnum4::kSequence) {
      Sequence4Args sequence = *operations[0].if_sequence();
      sequence.sessionid = client().sequence.sessionid;
      sequence.sequenceid = ++client().sequence.sequenceid;
      operations[0] = NfsArgop4::Sequence(sequence);
    }
    InlineXdrBuf<16 << 10> request;
    Encoder encoder(request);
    const auto mark = BeginRecord(encoder);
    encoder.Put(client().header);
    encoder.Put(Compound4Args{made->tag, made->minorversion, operations});
    ASSERT_TRUE(FinishRecord(encoder, mark));
    instance_->transport.Send(request.bytes());

    Decoder reply(instance_->transport.Receive());
    ReplyHeader header;
    Compound4Res results;
    ASSERT_TRUE(reply.Get(header) && reply.Get(results) && reply.Finish());
    ASSERT_FALSE(refusals.contains(results.status)) << Name(results.status) << " for call " << i;
    ASSERT_GE(results.resarray.size(), std::min<size_t>(operations.size(), 2)) << i;
    succeeded += results.status == kOk ? 1 : 0;
  }
  EXPECT_GT(succeeded, 10);
}

}  // namespace
}  // namespace nfsxdr::server
