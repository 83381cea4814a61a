// Who can use a file after `get` or `put` has made or replaced it.
#include <sys/stat.h>
#include <sys/xattr.h>

#include "nfsxdr/nfs4/attributes.h"
#include "tests/client/client_fixture.h"

namespace nfsxdr::testing {
namespace {

constexpr char kAclName[] = "system.posix_acl_access";

struct stat StatOf(const std::string& path) {
  struct stat info = {};
  EXPECT_EQ(stat(path.c_str(), &info), 0);
  return info;
}

// rw- for the owner, r-- for user 77 and the mask, and nothing for the group and others.
std::string AclForOneUser() {
  const struct {
    uint16_t tag, permissions;
    uint32_t id;
  } entries[] = {{1, 6, ~0U}, {2, 4, 77}, {4, 0, ~0U}, {16, 4, ~0U}, {32, 0, ~0U}};
  return std::string("\2\0\0\0", 4).append(reinterpret_cast<const char*>(entries), sizeof entries);
}

std::string AclOf(const std::string& path) {
  char value[256];
  const ssize_t size = getxattr(path.c_str(), kAclName, value, sizeof value);
  return {value, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

TEST_F(Client, GetKeepsTheOwnerOfTheFileThatItReplaces) {
  WriteFileAt(dst, 0, "old");
  if (chown(dst.c_str(), 1234, 1234) != 0) GTEST_SKIP() << "this user may not give a file away";
  ASSERT_EQ(chmod(dst.c_str(), 0640), 0);
  ASSERT_TRUE(Succeeded(Get()));
  const struct stat now = StatOf(dst);
  EXPECT_EQ(std::tuple(now.st_uid, now.st_gid, now.st_mode & 07777), std::tuple(1234, 1234, 0640));
}

TEST_F(Client, GetKeepsTheAclOfTheFileThatItReplacesAndInheritsNone) {
  const std::string acl = AclForOneUser();
  WriteFileAt(dst, 0, "old");
  if (setxattr(dir.path().c_str(), "system.posix_acl_default", acl.data(), acl.size(), 0) != 0) {
    GTEST_SKIP() << "the file system of the test has no ACLs";
  }
  ASSERT_TRUE(Succeeded(Get()));
  EXPECT_EQ(AclOf(dst), "");
  ASSERT_EQ(removexattr(dir.path().c_str(), "system.posix_acl_default"), 0);
  ASSERT_EQ(setxattr(dst.c_str(), kAclName, acl.data(), acl.size(), 0), 0);
  Reset();
  ASSERT_TRUE(Succeeded(Get()));
  EXPECT_EQ(AclOf(dst), acl);
}

TEST_F(Client, GetWritesAFileWithOtherNamesOnlyInPlace) {
  const std::string old(contents.size() + 5, 'x');
  WriteFileAt(dst, 0, old);
  ASSERT_EQ(link(dst.c_str(), (dir / "link").c_str()), 0);
  EXPECT_TRUE(FailedWith(Get(), "it has other names; --in-place"));
  EXPECT_TRUE(ReadWholeFile(dst) == old);
  Reset();
  EXPECT_TRUE(Succeeded(Get({"--in-place"})));
  EXPECT_TRUE(ReadWholeFile(dir / "link") == contents);
}

TEST_F(Client, PutHeedsTheUmaskForANewFile) {
  server->files.clear();
  const Arguments put = PutArguments();
  ASSERT_EQ(chmod((dir / "src").c_str(), 0466), 0);
  const mode_t before = umask(027);
  EXPECT_TRUE(Succeeded(Run(put)));
  umask(before);
  EXPECT_EQ(server->modes["file"], 0440);
}

class ShareWithoutModes : public Client {
 protected:
  ShareWithoutModes() {
    On(Op::kSetattr, [&](const NfsArgop4& op, CompoundServer& compound) {
      op.if_setattr()->obj_attributes.attrmask.Has(Attr::kMode) ? compound.Fail(Nfsstat4::kPerm)
                                                                : server->Answer(op, compound);
    });
  }

  void GiveNewFiles(uint32_t mode) {
    On(Op::kOpen, [mode, this](const NfsArgop4& op, CompoundServer& compound) {
      server->Answer(op, compound);
      for (auto& [name, given] : server->modes) given = mode;
    });
  }
};

TEST_F(ShareWithoutModes, TakesANewFileWithAWarning) {
  server->files.clear();
  GiveNewFiles(0777);
  const ProgramResult result = Run(PutArguments());
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_NE(result.err.find("warning: /file has the permissions 0777"), std::string::npos);
  EXPECT_TRUE(server->files["file"] == ReadWholeFile(dir / "src"));
}

TEST_F(ShareWithoutModes, HasAFileReplacedIfItCreatesOneWithTheSameMode) {
  EXPECT_TRUE(Succeeded(Run(PutArguments())));
  EXPECT_EQ(server->files.size(), 1);
  EXPECT_EQ(server->modes["file"], 0640);
  EXPECT_TRUE(server->files["file"] == ReadWholeFile(dir / "src"));
}

TEST_F(ShareWithoutModes, HasNoFileReplacedByOneThatOthersCanRead) {
  GiveNewFiles(0777);
  EXPECT_TRUE(FailedWith(Run(PutArguments()), "cannot have its permissions; --in-place"));
  EXPECT_EQ(server->seen[Op::kWrite], 0);
  ExpectOldFileAlone();
}

}  // namespace
}  // namespace nfsxdr::testing
