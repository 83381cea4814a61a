// A directory that is shared with data servers, clients' caches and local programs.
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "nfsxdr/xdr/text.h"
#include "tests/server/recall_fixture.h"

namespace nfsxdr::server {
namespace {

class SharingTest : public RecallFixture {
 protected:
  struct DataServerInstance {
    DataServerInstance(const std::string& path, const DirectoryOptions& options,
                       const SessionServerOptions& sessions)
        : files(path, options),
          core(files, {.is_data_server = true, .sessions = sessions}),
          link(core),
          client(link) {}

    DirectoryFileSystem files;
    ServerCore core;
    DirectTransport link;
    TestClient client;
  };

  void SetUp() override {
    ASSERT_EQ(mkdir(In("").c_str(), 0755), 0);
    WriteFileAt(In("file"), 0, "hello");
    WriteFileAt(In("other"), 0, "other");
    Serve({.writable = true});
  }
  void TearDown() override { Stop(); }

  void Serve(DirectoryOptions options) {
    Stop();
    std::filesystem::remove_all(options_.state_directory);
    data_.emplace(In(""), DirectoryOptions{.writable = true, .layout_locks = options.layout_locks},
                  options_.sessions);
    options.stripe_over = {"192.0.2.1:2049", "192.0.2.2:2049"};
    Start(files_.emplace(In(""), options));
  }
  std::string In(const std::string& name) const { return top_ / ("export/" + name); }

  // The file as the data servers know it.
  Putfh4Args LayOut(uint32_t access) {
    Holder& holder = Join();
    holder.layout_type = Layouttype4::kFiles;
    holder.Open(access | kOpen4ShareAccessWantNoDeleg);
    Nfsv41FileLayout4 layout;
    Insist(holder.GetLayout(access == kToRead ? Layoutiomode4::kRead : Layoutiomode4::kRw) == kOk &&
               DecodeBody(LayoutContent4{holder.layout_type, holder.body}, layout).ok(),
           "LAYOUTGET");
    return {*layout.fh_list.begin()};
  }
  TestClient& data() { return data_->client; }
  Nfsstat4 ReadData(const Putfh4Args& file) {
    return data()
        .Call(file, ReadPlus4Args{holders_.empty() ? Stateid4() : holders_.back().open, 0, 9})
        .status();
  }
  Nfsstat4 WriteData(const Putfh4Args& file, uint64_t offset = 0) {
    return data().Call(file, Write4Args{holders_.back().open, offset, {}, "j"}).status();
  }

  static ReceivedCallback AwaitCallback(Holder& holder) {
    for (int tries = 0;; ++tries) {
      const std::vector<ReceivedCallback> all = holder.link.TakeCallbacks();
      if (!all.empty()) return all[0];
      Insist(tries < 20'000, "waiting for a recall");
      usleep(1000);
    }
  }
  bool HasLeases() const { return files_->traits().max_hold.count() >= 15; }

  std::optional<DirectoryFileSystem> files_;
  std::optional<DataServerInstance> data_;
};

TEST_F(SharingTest, EachWriteToADataServerShowsInTheSizeAndChange) {
  const Putfh4Args file = LayOut(kToWrite);
  Holder& holder = holders_.back();
  Changeid4 change = 0;
  for (uint64_t offset = 5; offset < 50; ++offset) {
    EXPECT_EQ(WriteData(file, offset), kOk);
    Attributes got;
    const auto result = holder.client.Call(holder.file, Getattr4Args{{Attr::kChange, Attr::kSize}});
    ASSERT_TRUE(DecodeAttributes(result->obj_attributes, got).ok());
    EXPECT_EQ(*got.if_size(), offset + 1);
    EXPECT_GT(*got.if_change(), change);
    change = *got.if_change();
  }
  const Verifier4 verifier = data().Call(file, Write4Args{.data = "j"})->writeverf;
  EXPECT_EQ(data().Call(file, Commit4Args{})->writeverf, verifier);
}

TEST_F(SharingTest, ADataServerServesNothingButTheLayout) {
  const Putfh4Args file = LayOut(kToRead);
  const Putfh4Args plain = holders_.back().file;
  EXPECT_EQ(ReadData(file), kOk);
  EXPECT_EQ(WriteData(file), kPnfsNoLayout);
  EXPECT_EQ(data().Call(file, Deallocate4Args{{}, 0, 1}).status(), kPnfsNoLayout);
  EXPECT_EQ(ReadData(plain), kPnfsNoLayout);
  const std::string pass = ToString(file.object.span()).substr(plain.object.size());
  const std::string other = ToString(holders_.back().client.HandleOf("other").span()) + pass;
  EXPECT_EQ(ReadData({Bytes(other)}), kPnfsNoLayout);
  EXPECT_EQ(data().Call(Putfh4Args{Bytes(other)}, Getattr4Args{}).status(), kPnfsNoLayout);
  EXPECT_EQ(data().Call(file, Truncation()).status(), kNotsupp);
  EXPECT_EQ(data().Call(kRoot, Lookup4Args{"file"}).status(), kNotsupp);
  EXPECT_EQ(data().Call(kRoot, Readdir4Args{.maxcount = 999}).status(), kNotsupp);
  EXPECT_EQ(data().Call(kRoot, Remove4Args{"file"}).status(), kNotsupp);
  EXPECT_EQ(data().Call(kRoot, data().OpenArgs("file", kToRead)).status(), kNotsupp);
  EXPECT_EQ(ReadWholeFile(In("file")), "hello");

  ASSERT_EQ(chmod(In("file").c_str(), 0600), 0);
  data().Become(geteuid() + 1, getegid() + 1);
  EXPECT_EQ(ReadData(file), kAccess);
}

TEST_F(SharingTest, ADataServerTakesNoWriteForAReadOnlyServer) {
  Serve({});
  const Putfh4Args file = LayOut(kToRead);
  EXPECT_EQ(holders_.back().GetLayout(), kOpenmode);
  EXPECT_EQ(WriteData(file), kPnfsNoLayout);
}

TEST_F(SharingTest, ADataServerStopsWhenTheLayoutEndsInAnyWay) {
  const std::function<void(Holder&)> ends[] = {
      [](Holder& holder) { holder.ReturnLayout(); }, [](Holder& holder) { holder.Close(); },
      [&](Holder& holder) { core_->Evict(holder.client.clientid()); },
      [&](Holder& holder) {
        holder.client.Send(kRoot, Remove4Args{"file"});
        EXPECT_EQ(holder.OnlyCallback().operation, NfsCbOpnum4::kLayoutrecall);
        Pass(32);
      },
      [&](Holder& /*holder*/) { Stop(); }};
  for (const auto& end : ends) {
    SCOPED_TRACE(&end - ends);
    Serve({.writable = true});
    const Putfh4Args file = LayOut(kToWrite);
    EXPECT_EQ(ReadData(file), kOk);
    end(holders_.back());
    EXPECT_EQ(ReadData(file), kPnfsNoLayout);
    EXPECT_EQ(data().Call(file, Commit4Args{}).status(), kPnfsNoLayout);
  }
}

TEST_F(SharingTest, AReservationEndsAllLayouts) {
  const Putfh4Args file = LayOut(kToRead);
  Holder& holder = holders_.back();
  Holder& denier = Join();
  Open4Args denial = denier.client.OpenArgs("file", kToRead);
  denial.share_deny = kOpen4ShareDenyWrite;
  denier.client.Send(kRoot, denial);
  EXPECT_FALSE(denier.link.has_reply());
  holder.link.Answer(holder.OnlyCallback(), kNomatchingLayout);
  EXPECT_TRUE((denier.client.Receive<Putrootfh4Args, Open4Args>().ok()));
  EXPECT_EQ(ReadData(file), kPnfsNoLayout);
  EXPECT_EQ(holder.GetLayout(Layoutiomode4::kRead), kLayoutunavailable);
}

TEST_F(SharingTest, ADataServerSaysWhyItIsOfNoUse) {
  const Putfh4Args file = LayOut(kToWrite);
  data_.emplace(In(""), DirectoryOptions(), options_.sessions);
  EXPECT_EQ(WriteData(file), kRofs);
  data_.emplace(top_.path(), DirectoryOptions(), options_.sessions);
  EXPECT_EQ(ReadData(file), kStale);
  EXPECT_EQ(holders_.back().client.Call(file).status(), kBadhandle);
  for (const char* text : {"not writable", "other files", "not a data server"})
    EXPECT_NE(reports_.find(text), std::string::npos) << text;
}

TEST_F(SharingTest, ADataServerKeepsTheDescriptorOfItsWritesForTheirCommit) {
  const Putfh4Args file = LayOut(kToWrite);
  EXPECT_EQ(WriteData(file), kOk);
  for (const size_t expected : {1, 0}) {
    for (int second = 0; second < 5; ++second) data_->files.Tick();
    EXPECT_EQ(data_->files.open_files(), expected);
    EXPECT_TRUE(data().Call(file, Commit4Args{}).ok());
  }
}

TEST_F(SharingTest, ADataServerFindsANewFileWithoutASearch) {
  EXPECT_EQ(ReadData(LayOut(kToRead)), kOk);
  EXPECT_EQ(data_->files.searches(), 0U);
}

TEST_F(SharingTest, AnotherProgramsLockIsNoPassAndTheLocksCanLieElsewhere) {
  const std::string locks = top_ / "locks";
  EXPECT_NE(DirectoryFileSystem(In(""), {.layout_locks = locks}).traits().error, "");
  WriteFileAt(locks, 0, "x");
  Serve({.layout_locks = locks});
  const Putfh4Args file = LayOut(kToRead);
  EXPECT_EQ(ReadData(file), kOk);
  EXPECT_EQ(holders_.back().Close(), kOk);
  const OwnedFd fd(open(locks.c_str(), O_RDONLY));
  struct flock whole = {};
  whole.l_type = F_RDLCK;
  ASSERT_EQ(fcntl(fd.get(), F_OFD_SETLK, &whole), 0);
  EXPECT_EQ(ReadData(file), kPnfsNoLayout);
}

TEST_F(SharingTest, RefusesToStripeOverWhatIsNoAddress) {
  for (const char* wrong : {"host:1", "1.2.3.4", "1.2.3.4:0", "1.2.3.4:65536", "::1:1", "[::1]:"}) {
    EXPECT_NE(DirectoryFileSystem(In(""), {.stripe_over = {wrong}}).traits().error.find(wrong),
              std::string::npos);
  }
}

TEST_F(SharingTest, ALocalWriterWaitsForTheDelegation) {
  if (!HasLeases()) GTEST_SKIP() << "the file system of the test's directory has no leases";
  Holder& holder = Join();
  ASSERT_TRUE(holder.Open(kToRead));
  std::atomic<bool> has_written = false;
  std::thread program([&] {
    WriteFileAt(In("file"), 0, "j");
    has_written = true;
  });
  holder.link.Answer(AwaitCallback(holder));
  EXPECT_FALSE(has_written);
  EXPECT_EQ(holder.ReturnDelegation(), kOk);
  program.join();
  EXPECT_EQ(holder.client.Call(holder.file, Read4Args{holder.open, 0, 9})->data, Bytes("jello"));
}

TEST_F(SharingTest, ALocalChangeThatBreaksNoLeaseRecallsToo) {
  if (!HasLeases()) GTEST_SKIP() << "the file system of the test's directory has no leases";
  const std::string file = In("file");
  const std::string other = In("other");
  const std::function<int()> changes[] = {
      [&] { return chmod(file.c_str(), 0600); }, [&] { return unlink(file.c_str()); },
      [&] { return rename(other.c_str(), file.c_str()); },
      [&] { return rename(file.c_str(), other.c_str()); },
      [&] { return close(open(file.c_str(), O_RDONLY | O_TRUNC)); }};
  for (const auto& change : changes) {
    SCOPED_TRACE(&change - changes);
    Serve({.writable = true});
    WriteFileAt(file, 0, "hello");
    Holder& holder = Join();
    ASSERT_TRUE(holder.Open(kToRead));
    EXPECT_EQ(holder.Close(), kOk);
    ASSERT_EQ(change(), 0);
    EXPECT_TRUE(AwaitCallback(holder).stateid == holder.delegation);
    Open4Args claim = holder.client.OpenArgs("", kToRead);
    claim.claim = OpenClaim4::DelegCurFh(holder.delegation);
    EXPECT_TRUE(holder.client.Call(holder.file, claim).ok());
  }
}

TEST_F(SharingTest, NoDelegationWhileALocalProgramCanWrite) {
  if (!HasLeases()) GTEST_SKIP() << "the file system of the test's directory has no leases";
  OwnedFd writer(open(In("file").c_str(), O_WRONLY));
  EXPECT_FALSE(Join().Open(kToRead));
  writer = OwnedFd();
  EXPECT_TRUE(Join().Open(kToRead));
}

TEST_F(SharingTest, TheServersOwnChangesWaitWithoutBlockingOnItsLease) {
  if (!HasLeases()) GTEST_SKIP() << "the file system of the test's directory has no leases";
  const std::function<void(Holder&)> changes[] = {
      [](Holder& by) { by.client.Send(by.file, Allocate4Args{{}, 0, 9}); },
      [](Holder& by) { by.client.Send(by.file, Setxattr4Args{{}, "key", "value"}); },
      [](Holder& by) { by.client.Send(by.file, Savefh4Args{}, kRoot, Link4Args{"link"}); },
      [](Holder& by) {
        by.client.Send(kRoot, Lookup4Args{"other"}, Savefh4Args{}, by.file, Copy4Args{});
      }};
  for (const auto& change : changes) {
    SCOPED_TRACE(&change - changes);
    Serve({.writable = true});
    Holder& holder = Join();
    ASSERT_TRUE(holder.Open(kToRead));
    Holder& changer = Join();
    change(changer);
    EXPECT_FALSE(changer.link.has_reply());
    EXPECT_EQ(holder.ReturnDelegation(), kOk);
    EXPECT_TRUE(changer.link.has_reply());
  }
}

}  // namespace
}  // namespace nfsxdr::server
