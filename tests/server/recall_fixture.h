// A server whose clock the test moves, and clients with back channels.
#ifndef TESTS_SERVER_RECALL_FIXTURE_H_
#define TESTS_SERVER_RECALL_FIXTURE_H_

#include <chrono>
#include <list>
#include <optional>
#include <string>

#include "nfsxdr/pnfs/pnfs.h"
#include "nfsxdr/xdr/text.h"
#include "tests/server/callbacks.h"
#include "tests/server/directory_fixture.h"
#include "tests/server/lending_files.h"

namespace nfsxdr::server {

inline constexpr uint32_t kToRead = kOpen4ShareAccessRead;
inline constexpr uint32_t kToWrite = kOpen4ShareAccessBoth;

class RecallFixture : public ::testing::Test {
 protected:
  // A client, and its view of "file".
  struct Holder {
    Holder(RecallFixture& test, const std::string& owner, bool completes_reclaim)
        : link(*test.core_, test.now_),
          client(link, TestClient::kAmple, owner, completes_reclaim),
          file{client.HandleOf("file")} {}

    // Returns whether a delegation came with it.
    bool Open(uint32_t access) {
      const auto opened = client.Call(kRoot, client.OpenArgs("file", access));
      Insist(opened.ok(), "OPEN");
      open = opened->stateid;
      const OpenReadDelegation4* given = opened->delegation.if_read();
      if (given != nullptr) delegation = given->stateid;
      return given != nullptr;
    }
    Nfsstat4 Close() { return client.Call(file, Close4Args{0, open}).status(); }
    Nfsstat4 ReturnDelegation() { return client.Call(file, Delegreturn4Args{delegation}).status(); }

    Layoutget4Args LayoutArgs(Layoutiomode4 iomode) const {
      return {false, layout_type, iomode, 0, UINT64_MAX, 1, open, 4096};
    }
    Nfsstat4 GetLayout(Layoutiomode4 iomode = Layoutiomode4::kRw) {
      const auto got = client.Call(file, LayoutArgs(iomode));
      if (!got.ok()) return got.status();
      layout = got->stateid;
      body = ToString((*got->layout.begin()).content.body);
      return kOk;
    }
    Layoutreturn4Args ReturnArgs(FileRange range = {0, UINT64_MAX}) const {
      return {false, layout_type, Layoutiomode4::kAny,
              Layoutreturn4::File({range.offset, range.length, layout})};
    }
    Nfsstat4 ReturnLayout() { return client.Call(file, ReturnArgs()).status(); }

    uint32_t Flags() {
      client.Send();
      return client.Receive<Sequence4Args>(0)->status_flags;
    }
    Nfsstat4 Test(const Stateid4& stateid) {
      return *client.Call(TestStateid4Args{std::span(&stateid, 1)})->status_codes.begin();
    }
    void Bind() {
      const BindConnToSession4Args args = {client.sequence.sessionid,
                                           ChannelDirFromClient4::kForeOrBoth};
      EXPECT_EQ(client.CallWithoutSequence(args)->dir, ChannelDirFromServer4::kBoth);
    }
    ReceivedCallback OnlyCallback() {
      const std::vector<ReceivedCallback> all = link.TakeCallbacks();
      Insist(all.size() == 1, "one callback, and not " + std::to_string(all.size()));
      return all[0];
    }

    CallbackTransport link;
    TestClient client;
    Putfh4Args file;
    Layouttype4 layout_type = Layouttype4::kFlexFiles;
    Stateid4 open, delegation, layout;
    std::string body;
  };

  RecallFixture() {
    options_.state_directory = top_ / "state";
    options_.sessions.report = [this](std::string_view line) { reports_ += line; };
  }

  void Start(FileSystemRef files) {
    Stop();
    ASSERT_EQ(core_.emplace(files, options_).error(), "");
    core_->Tick(now_);
  }
  void Stop() {
    holders_.clear();
    core_.reset();
  }
  Holder& Join(const std::string& owner = "", bool completes_reclaim = true) {
    return holders_.emplace_back(*this, owner, completes_reclaim);
  }
  // `renewing` goes on calling meanwhile.
  void Pass(int seconds, Holder* renewing = nullptr) {
    while (seconds-- > 0) {
      core_->Tick(now_ += std::chrono::seconds(1));
      if (renewing != nullptr) renewing->Flags();
    }
  }
  Setattr4Args Truncation(uint64_t size = 0) {
    Attributes attributes;
    attributes.set_size(size);
    return {{}, *MakeFattr4(attributes, scratch_)};
  }

  testing::TempDirectory top_;
  ServerOptions options_;
  std::string reports_;
  std::chrono::steady_clock::time_point now_ = std::chrono::steady_clock::now();
  std::optional<ServerCore> core_;
  std::list<Holder> holders_;
  std::byte scratch_[64] = {};
};

}  // namespace nfsxdr::server

#endif  // TESTS_SERVER_RECALL_FIXTURE_H_
