// What the layer does for a server whose author has not thought of it.
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/nfsxdr.h"
#include "tests/session/test_server.h"

namespace nfsxdr::testing {
namespace {

struct Mount {
  explicit Mount(bool read_only = false) {
    world.read_only = read_only;
    peer.DropCall();
    peer.Join();
  }

  Attributes Get(const char* file, Attr wanted) {
    Attributes got;
    if (peer.On(file, Op::Getattr({{wanted}})) != kOk ||
        !DecodeAttributes(peer.last().if_getattr()->if_resok4()->obj_attributes, got).ok()) {
      ADD_FAILURE() << "GETATTR of " << file;
    }
    return got;
  }
  Bitmap Supported() { return *Get("root", Attr::kSupportedAttrs).if_supported_attrs(); }
  uint32_t Access(const char* file) {
    EXPECT_EQ(peer.On(file, Op::Access({0x1ff})), kOk);
    return peer.last().if_access()->if_resok4()->access;
  }
  // With the root as the saved and the current file.
  Nfsstat4 InRoot(const Op& operation) {
    return peer.Do({Putfh("root"), Op(NfsOpnum4::kSavefh), operation});
  }
  Verifier4 WriteVerifier() {
    EXPECT_EQ(peer.On("a", Write({})), kOk);
    return peer.last().if_write()->if_resok4()->writeverf;
  }
  bool Reported(const char* word) const {
    return !world.reports.empty() && world.reports.back().find(word) != std::string::npos;
  }

  World world{{.instance = 1}};
  Peer peer{world};
};

Op MakeDirectory(const Bytes& name) { return Op::Create({Createtype4(NfsFtype4::kDir), name}); }

TEST(Defaults, AWriteVerifierIsTheSameForOneRunOnly) {
  Mount run, next_run;
  Peer& peer = run.peer;
  const Verifier4 verifier = run.WriteVerifier();
  EXPECT_NE(verifier, Verifier4());
  EXPECT_NE(verifier, next_run.WriteVerifier());
  peer.On("a", Op::Commit({}));
  ASSERT_EQ(peer.Resume(), kOk);
  EXPECT_EQ(peer.last().if_commit()->if_resok4()->writeverf, verifier);
  ASSERT_EQ(peer.On("a", Op::WriteSame({})), kOk);
  EXPECT_EQ(peer.last().if_write_same()->if_resok4()->writeverf, verifier);
  ASSERT_EQ(peer.Do({Putfh("a"), Op(NfsOpnum4::kSavefh), Op::Copy({})}), kOk);
  EXPECT_EQ(peer.last().if_copy()->if_resok4()->response.writeverf, verifier);
  run.world.verifier[7] = std::byte{1};
  EXPECT_EQ(run.WriteVerifier(), run.world.verifier);
}

TEST(Defaults, SupportedAttributesFollowWhatIsServed) {
  using enum Attr;
  Mount writable, read_only(true);
  const Bitmap settable = {kTimeAccessSet, kTimeModifySet, kOwner, kOwnerGroup};
  EXPECT_EQ(writable.Supported() & (settable | Bitmap{kXattrSupport}), settable);
  EXPECT_NE(writable.Get("a", kOwner).if_owner(), nullptr);
  EXPECT_EQ(read_only.Supported() & (settable | Bitmap{kXattrSupport}), Bitmap{kXattrSupport});
  read_only.peer.minor_version = 1;
  EXPECT_FALSE(read_only.Supported().Has(kXattrSupport));
}

TEST(Defaults, AFileThatMayHaveChangedSeemsTo) {
  for (const bool read_only : {false, true}) {
    Mount mount(read_only);
    const auto change = [&](const char* file) {
      return *mount.Get(file, Attr::kChange).if_change();
    };
    for (const char* file : {"a", "dir", "touched"}) EXPECT_NE(change(file), change(file)) << file;
    for (const char* file : {"root", "dated"}) EXPECT_EQ(change(file), change(file)) << file;
  }
}

TEST(Defaults, EachAccessBitFollowsItsOperation) {
  Mount writable, read_only(true);
  constexpr uint32_t kChange = kAccess4Read | kAccess4Modify | kAccess4Extend | kAccess4Xawrite;
  EXPECT_EQ(writable.Access("a"), kChange | kAccess4Execute);
  EXPECT_EQ(writable.Access("dir"), kChange | kAccess4Lookup | kAccess4Delete);
  EXPECT_EQ(read_only.Access("a"), kAccess4Read | kAccess4Execute | kAccess4Xaread);
  EXPECT_EQ(read_only.peer.last().if_access()->if_resok4()->supported, 0x1edU);
  read_only.peer.minor_version = 1;
  EXPECT_EQ(read_only.Access("dir"), kAccess4Read | kAccess4Lookup);
}

TEST(Defaults, NoHandlerSeesABadName) {
  Mount mount;
  const std::pair<std::string, Nfsstat4> names[] = {
      {"", kInval},      {".", kBadname},         {"..", kBadname},
      {"a/b", kBadchar}, {{"a\0b", 3}, kBadchar}, {std::string(256, 'a'), kNametoolong}};
  for (const auto& [name, status] : names) {
    for (const Op& by : {MakeDirectory(name), Op::Remove({name}), Op::Rename({name, "b"}),
                         Op::Rename({"b", name})}) {
      EXPECT_EQ(mount.InRoot(by), status) << name;
    }
    EXPECT_EQ(mount.peer.Do({Putfh("a"), Op(NfsOpnum4::kSavefh), Putfh("root"), Op::Link({name})}),
              status);
  }
  for (const Bytes& text : {Bytes(), Bytes("a\0b", 3)}) {
    EXPECT_EQ(mount.InRoot(Op::Setxattr({.key = text})), kInval);
    EXPECT_EQ(mount.InRoot(Op::Create({Createtype4::Lnk(text), "b"})), kInval);
  }
  EXPECT_EQ(mount.world.name_changes, 0);
  EXPECT_EQ(mount.InRoot(Op::Setxattr({.key = "a/.."})), kOk);
}

TEST(Defaults, ACreateWithoutSetCurrentIsNamed) {
  Mount mount;
  for (const bool sets_current : {true, false, true}) {
    mount.world.create_sets_current = sets_current;
    mount.world.reports.clear();
    EXPECT_EQ(mount.peer.Do({Putfh("root"), MakeDirectory("dir"), Op(NfsOpnum4::kGetfh)}),
              sets_current ? kOk : kServerfault);
    EXPECT_EQ(mount.Reported("SetCurrent()"), !sets_current);
  }
}

TEST(Defaults, NoParentIsGuessed) {
  Mount mount(true);
  EXPECT_EQ(mount.peer.On("root", Op(NfsOpnum4::kLookupp)), kNoent);
  EXPECT_EQ(mount.peer.On("dir", Op(NfsOpnum4::kLookupp)), kServerfault);
  EXPECT_TRUE(mount.Reported("FindParent()"));
}

TEST(Defaults, AnOpenThatMayCreateFindsAFileThatExists) {
  const auto open = [](Mount& mount, const char* name, const Createhow4& how, uint32_t access) {
    Open4Args args = OpenArgs(access);
    args.claim = OpenClaim4::Null(name);
    args.openhow = Openflag4::Create(how);
    return mount.InRoot(Op::Open(args));
  };
  Mount mount(true), writable;
  const Createhow4 truncating = Createhow4::Unchecked({{Attr::kSize}, {"\0\0\0\0\0\0\0\0", 8}});
  EXPECT_EQ(open(mount, "a", Createhow4::Unchecked({}), kReading), kOk);
  EXPECT_EQ(open(mount, "gone", Createhow4::Unchecked({}), kReading), kRofs);
  EXPECT_EQ(open(mount, "a", Createhow4::Guarded({}), kReading), kExist);
  EXPECT_EQ(open(mount, "a", Createhow4::Exclusive({}), kReading), kExist);
  EXPECT_EQ(open(mount, "a", truncating, kReading), kInval);
  EXPECT_EQ(open(writable, "a", truncating, kWriting), kOk);
  writable.world.finish_open.reset();
  EXPECT_EQ(open(writable, "a", truncating, kWriting), kServerfault);
  EXPECT_TRUE(writable.Reported("FinishOpen()"));
  EXPECT_EQ(open(writable, "a", Createhow4::Unchecked({}), kWriting), kOk);
}

TEST(Defaults, TheDelegatedTimesCannotBeAskedFor) {
  Mount mount;
  for (const Attr time : {Attr::kTimeDelegAccess, Attr::kTimeDelegModify}) {
    for (const Op& by : {Op::Getattr({{time}}), Op::Verify({{{time}}}), Op::Nverify({{{time}}}),
                         Op::Readdir({.attr_request = {time}})}) {
      EXPECT_EQ(mount.InRoot(by), kInval);
    }
  }
}

TEST(Defaults, ARenameOfAFileOntoItselfReachesNoHandler) {
  Mount mount;
  for (const Op& rename :
       {Op::Rename({"a", "a"}), Op::Rename({"dir", "dir"}), Op::Rename({"linked", "twin"})}) {
    ASSERT_EQ(mount.InRoot(rename), kOk);
    EXPECT_TRUE(*mount.peer.last().if_rename()->if_resok4() ==
                (Rename4Resok{{true, 7, 7}, {true, 7, 7}}));
  }
  EXPECT_EQ(mount.world.name_changes, 0);
  for (const Op& rename :
       {Op::Rename({"a", "b"}), Op::Rename({"gone", "gone"}), Op::Rename({"a", "A"})})
    mount.InRoot(rename);
  EXPECT_EQ(mount.world.name_changes, 3);
}

TEST(Defaults, AHoleEndsWithTheReadersLock) {
  Mount mount;
  Peer& peer = mount.peer;
  const Stateid4 open = peer.Open("sparse", kBoth);
  ASSERT_EQ(peer.On("sparse", FirstLock(open, NfsLockType4::kRead, 100, 65436)), kOk);
  const Stateid4 lock = peer.lock_stateid();
  const auto read = [&](const Stateid4& stateid, uint64_t offset, uint32_t count) {
    const Op operation = Op::ReadPlus({stateid, offset, count});
    if (peer.Do({Putfh("sparse"), operation, operation}) != kOk) return std::string("failed");
    const auto& result = *peer.last().if_read_plus()->if_resok4();
    std::string text;
    for (const ReadPlusContent& content : result.contents) {
      const auto* hole = content.if_hole();
      text += hole != nullptr
                  ? std::to_string(hole->offset) + "+" + std::to_string(hole->length) + " "
                  : "data ";
    }
    return text + (result.eof ? "eof" : "more");
  };
  EXPECT_EQ(read(lock, 100, 4096), "100+65436 more");
  EXPECT_EQ(read(lock, 65535, 1), "65535+1 more");
  EXPECT_EQ(read(lock, 65535, 2), "65535+104792065 more") << "the lock does not cover it";
  EXPECT_EQ(read(open, 100, 4096), "100+104857500 more");
  mount.world.contents = {ReadPlusContent::Hole({0, 200}), ReadPlusContent::Data({200, "odd"}),
                          ReadPlusContent::Hole({203, 1 << 20})};
  EXPECT_EQ(read(lock, 150, 4096), "100+100 data 203+65333 more");
}

TEST(Defaults, ADataServersHoleEndsWithTheRequest) {
  World world({.roles = kExchgid4FlagUsePnfsDs});
  Peer peer(world);
  peer.Join();
  ASSERT_EQ(peer.On("sparse", Op::ReadPlus({peer.Open("sparse", kBoth), 100, 4096})), kOk);
  const auto& contents = peer.last().if_read_plus()->if_resok4()->contents;
  ASSERT_EQ(contents.size(), 1);
  EXPECT_EQ((*contents.begin()).if_hole()->length, 4096);
}

TEST(Defaults, AHoleIsClippedBehindAnExternalPayload) {
  std::byte scratch[512];
  iovec fragments[8];
  ExternalPayload externals[1];
  XdrBuf reply({.scratch = scratch, .fragments = fragments, .externals = externals});
  Encoder encoder(reply);
  const auto mark = BeginRecord(encoder);
  encoder.Put(ReplyHeader{});
  for (const uint32_t word : {0U, 0U, 1U, static_cast<uint32_t>(NfsOpnum4::kReadPlus), 0U})
    encoder.Put(word);
  SegmentWriter writer(encoder, {.count = 100}, 1000);
  ASSERT_TRUE(writer.AppendData(ExternalPayload{3, 0, 9}) && writer.AppendHole(991));
  ASSERT_TRUE(writer.Finish() == kOk && FinishRecord(encoder, mark));
  const internal::HoleBounds bounds = {.first = 0, .last = 208};
  internal::ClipHoles(reply, {&bounds, 1});
  const iovec& last = reply.fragments().back();
  EXPECT_EQ(static_cast<const uint8_t*>(last.iov_base)[last.iov_len - 2], 0);
  EXPECT_EQ(static_cast<const uint8_t*>(last.iov_base)[last.iov_len - 1], 200);
}

}  // namespace
}  // namespace nfsxdr::testing
