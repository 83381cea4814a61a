// Who may do what in a DirectoryFileSystem.
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#include <string>

#include "tests/server/directory_fixture.h"

namespace nfsxdr::server {
namespace {

constexpr uint32_t kAlice = 1001;
constexpr uint32_t kBob = 1002;
constexpr uint32_t kStaff[] = {50};

class PermissionsTest : public HandlerTest {
 protected:
  void SetUp() override {
    if (chown(top_.path().c_str(), kAlice, kAlice) != 0 || chown(top_.path().c_str(), 0, 0) != 0)
      GTEST_SKIP() << "files of several users need root";
    HandlerTest::SetUp();
    file_ = At("file");
    dir_ = At("dir");
  }

  void Give(const std::string& name, uint32_t owner, uint32_t group, mode_t mode) {
    ASSERT_EQ(chown(In(name).c_str(), owner, group), 0);
    ASSERT_EQ(chmod(In(name).c_str(), mode), 0);
  }
  mode_t ModeOf(const std::string& name) { return StatOf(name).st_mode & ALLPERMS; }
  Nfsstat4 Set(const Putfh4Args& file, auto change) {
    Attributes attributes;
    change(attributes);
    return client().Call(file, Setattr4Args{{}, Encoded(attributes)}).status();
  }
  Open4Args Creating(const Bytes& name, mode_t mode) {
    Attributes attributes;
    attributes.set_mode(mode);
    return client().OpenArgs(name, kOpen4ShareAccessBoth, Createhow4::Guarded(Encoded(attributes)));
  }

  Putfh4Args file_;
  Putfh4Args dir_;
};

TEST_F(PermissionsTest, AStrangerGetsNothingOfRoots) {
  Give("dir", 0, 0, 0700);
  Give("file", 0, 0, 0600);
  for (const uint32_t id : {kNobody, UINT32_MAX}) {
    client().Become(id, id);
    EXPECT_STATUS(kAccess, dir_, Lookup4Args{"inner"});
    EXPECT_STATUS(kAccess, dir_, Readdir4Args{.maxcount = 999});
    EXPECT_STATUS(kAccess, dir_, Creating("new", 0644));
    EXPECT_STATUS(kAccess, kRoot, Creating("new", 0644));
    EXPECT_STATUS(kAccess, kRoot, Remove4Args{"file"});
    EXPECT_STATUS(kAccess, kRoot, Savefh4Args{}, Rename4Args{"file", "new"});
    EXPECT_STATUS(kAccess, kRoot, client().OpenArgs("file", kOpen4ShareAccessRead));
    EXPECT_STATUS(kAccess, file_, Read4Args{.count = 1});
    EXPECT_STATUS(kAccess, file_, ReadPlus4Args{.count = 1});
    EXPECT_STATUS(kAccess, file_, Seek4Args{});
    EXPECT_STATUS(kAccess, file_, Write4Args{.data = "x"});
    EXPECT_STATUS(kAccess, file_, Deallocate4Args{.length = 1});
    EXPECT_STATUS(kAccess, file_, Getxattr4Args{"key"});
    EXPECT_EQ(Set(file_, [](Attributes& to) { to.set_size(0); }), kAccess);
    EXPECT_EQ(Set(file_, [](Attributes& to) { to.set_mode(0666); }), kPerm);
    EXPECT_EQ(client().Call(file_, Access4Args{kAccess4Read | kAccess4Modify})->access, 0U);
  }
}

TEST_F(PermissionsTest, AClaimCountsAsFarAsTheConnectionIsTrusted) {
  const auto may_read = [&](Trust trust, uint32_t id) {
    DirectTransport transport(instance_->core, trust);
    TestClient reader(transport);
    reader.Become(id, id);
    return reader.Call(file_, Read4Args{.count = 1}).ok();
  };
  Give("file", kAlice, 0, 0640);
  EXPECT_TRUE(may_read(Trust::kAll, 0));
  EXPECT_FALSE(may_read(Trust::kAllButRoot, 0));
  EXPECT_TRUE(may_read(Trust::kAllButRoot, kAlice));
  EXPECT_FALSE(may_read(Trust::kNobody, kAlice));
}

TEST_F(PermissionsTest, AnOpenKeepsItsRightsAndGivesNoOthers) {
  Give("dir", 0, 0, 0777);
  client().Become(kAlice, kAlice);
  const Stateid4 made = client().Call(dir_, Creating("new", 0444))->stateid;
  EXPECT_EQ(StatOf("dir/new").st_uid, kAlice);
  EXPECT_STATUS(kOk, At("dir/new"), Write4Args{.stateid = made, .data = "x"});
  EXPECT_STATUS(kAccess, At("dir/new"), Write4Args{.data = "x"});

  Give("file", 0, 0, 0622);
  const Stateid4 blind =
      client().Call(kRoot, client().OpenArgs("file", kOpen4ShareAccessWrite))->stateid;
  EXPECT_STATUS(kAccess, file_, Read4Args{blind, 0, 1});
  EXPECT_STATUS(kAccess, file_, Savefh4Args{}, At("dir/new"), Copy4Args{blind, made});
}

TEST_F(PermissionsTest, TheVerifierOfAnExclusiveCreateOpensNothing) {
  Attributes secret;
  secret.set_mode(0600);
  const Open4Args create = client().OpenArgs("new", kOpen4ShareAccessBoth,
                                             Createhow4::Exclusive41({{}, Encoded(secret)}));
  EXPECT_STATUS(kOk, kRoot, create);
  client().Become(kBob, kBob);
  EXPECT_STATUS(kAccess, kRoot, create);
}

TEST_F(PermissionsTest, AStickyDirectoryGuardsItsEntries) {
  Give("dir", 0, 0, 01777);
  Give("dir/inner", kAlice, kAlice, 0666);
  client().Become(kBob, kBob);
  EXPECT_STATUS(kOk, dir_, Creating("own", 0644));
  EXPECT_STATUS(kPerm, dir_, Remove4Args{"inner"});
  EXPECT_STATUS(kPerm, dir_, Savefh4Args{}, Rename4Args{"inner", "new"});
  EXPECT_STATUS(kPerm, dir_, Savefh4Args{}, Rename4Args{"own", "inner"});
  EXPECT_STATUS(kPerm, file_, Savefh4Args{}, dir_, Link4Args{"pinned"});
  client().Become(kAlice, kAlice);
  EXPECT_STATUS(kOk, dir_, Remove4Args{"inner"});
}

TEST_F(PermissionsTest, OwnersGroupsAndSetIdBitsGoByTheLocalRules) {
  Give("file", kAlice, 0, 0666);
  client().Become(kAlice, kAlice, kStaff);
  EXPECT_EQ(Set(file_, [](Attributes& to) { to.set_owner("1002"); }), kPerm);
  EXPECT_EQ(Set(file_, [](Attributes& to) { to.set_owner_group("1002"); }), kPerm);
  EXPECT_EQ(Set(file_, [](Attributes& to) { to.set_mode(06777); }), kOk);
  EXPECT_EQ(ModeOf("file"), 04777U);
  EXPECT_EQ(Set(file_, [](Attributes& to) { to.set_owner_group("50"); }), kOk);
  EXPECT_EQ(Set(file_, [](Attributes& to) { to.set_mode(06777); }), kOk);
  EXPECT_EQ(ModeOf("file"), 06777U);
  client().Become(kBob, kBob);
  EXPECT_STATUS(kOk, file_, Write4Args{.data = "x"});
  EXPECT_EQ(ModeOf("file"), 0777U);
  EXPECT_EQ(
      Set(file_, [](Attributes& to) { to.set_time_modify_set(Settime4::ClientTime({1, 0})); }),
      kPerm);
}

TEST_F(PermissionsTest, OnlyRootMakesDevices) {
  Give("dir", 0, 0, 0777);
  client().Become(kAlice, kAlice);
  EXPECT_STATUS(kPerm, dir_, Create4Args{Createtype4::Chr({1, 3}), "device"});
  EXPECT_STATUS(kOk, dir_, Create4Args{Createtype4(NfsFtype4::kFifo), "pipe"});
  EXPECT_STATUS(kOk, dir_, Create4Args{Createtype4(NfsFtype4::kSock), "socket"});
  EXPECT_TRUE(S_ISFIFO(StatOf("dir/pipe").st_mode) && S_ISSOCK(StatOf("dir/socket").st_mode));
}

TEST_F(PermissionsTest, ADirectoryThatCannotBeSearchedGivesNoHandles) {
  Give("dir", 0, 0, 0744);
  client().Become(kAlice, kAlice);
  EXPECT_STATUS(kOk, dir_, Readdir4Args{.maxcount = 999});
  EXPECT_STATUS(kAccess, dir_, Readdir4Args{.maxcount = 999, .attr_request = {Attr::kFilehandle}});
}

TEST_F(PermissionsTest, AnAccessControlListCounts) {
  const struct {
    posix_acl_xattr_header header = {POSIX_ACL_XATTR_VERSION};
    posix_acl_xattr_entry entries[5] = {{ACL_USER_OBJ, 6, 0},
                                        {ACL_USER, 0, kBob},
                                        {ACL_GROUP_OBJ, 4, 0},
                                        {ACL_MASK, 4, 0},
                                        {ACL_OTHER, 4, 0}};
  } list;
  if (setxattr(In("file").c_str(), "system.posix_acl_access", &list, sizeof list, 0) != 0)
    GTEST_SKIP() << "the temporary directory has no access control lists";
  client().Become(kAlice, kAlice);
  EXPECT_EQ(Read(file_), "hello");
  client().Become(kBob, kBob);
  EXPECT_STATUS(kAccess, file_, Read4Args{.count = 1});
}

TEST_F(PermissionsTest, AServerThatIsNotRootsMakesNoProgramThatRunsAsItself) {
  Give("dir", kAlice, kAlice, 0777);
  const OwnedFd root(open(In("").c_str(), O_PATH));
  root_path_ = ProcPath(root);  // the directories above are closed to others
  ASSERT_EQ(seteuid(kAlice), 0);
  Restart();
  client().Become(kBob, kBob);
  EXPECT_STATUS(kOk, dir_, Creating("program", 06755));
  EXPECT_EQ(Set(At("dir/program"), [](Attributes& to) { to.set_time_modify_set(Settime4()); }),
            kOk);
  ASSERT_EQ(seteuid(0), 0);
  EXPECT_EQ(StatOf("dir/program").st_uid, kAlice);
  EXPECT_EQ(ModeOf("dir/program"), 0755U);
}

}  // namespace
}  // namespace nfsxdr::server
