#include "tests/client/simulated_server.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "nfsxdr/nfs4/zero_scan.h"
#include "nfsxdr/session/session_call.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::testing {

struct RunMemory {
  explicit RunMemory(const SessionServerOptions& options) : sessions(options) {}

  SessionServer sessions;
  InlineXdrBuf<16 << 10, 256> reply;
};

class SimulatedServer::Run final : public RunMemory, public SessionCall<Run> {
 public:
  Run(SimulatedServer& server, const SessionServerOptions& options)
      : RunMemory(options),
        SessionCall(sessions, reply),
        server_(server),
        habits_(server.habits_),
        file_(server.cached),
        verifier_(std::bit_cast<Verifier4>(server.restarts_)) {}

  Step On(const Read4Args& args, Answer<Read4Res>& answer) {
    if (DropsOpen(args.stateid)) return answer.Fail(DroppedStatus());
    if (IsBusy()) return answer.Fail(Nfsstat4::kDelay);
    return answer.From(args, file_.size(), Bytes(file_).Slice(args.offset, Shortened(args.count)));
  }

  Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) {
    if (DropsOpen(args.stateid)) return answer.Fail(DroppedStatus());
    using enum ServerHabits::ReadPlus;
    if (habits_.read_plus == kNotSupported) return answer.Fail(Nfsstat4::kNotsupp);
    if (habits_.read_plus == kEmpty) return answer.Reply(ReadPlus4Res::Ok({.eof = true}));
    if (IsBusy()) return answer.Fail(Nfsstat4::kDelay);
    const uint64_t end = std::min<uint64_t>(args.offset + Shortened(args.count), file_.size());
    contents_.clear();
    for (uint64_t offset = args.offset, next = 0; offset < end; offset = next) {
      next = habits_.read_plus == kWithHoles ? Next(offset, DataContent4::kData) : offset;
      if (next != offset) {
        contents_.push_back(ReadPlusContent::Hole({offset, next - offset}));
        continue;
      }
      next = habits_.read_plus == kWithHoles ? Next(offset, DataContent4::kHole, end) : end;
      contents_.push_back(
          ReadPlusContent::Data({offset, Bytes(file_).Slice(offset, next - offset)}));
    }
    return answer.Reply(ReadPlus4Res::Ok({.eof = end == file_.size(), .contents = contents_}));
  }

  Step On(const Seek4Args& args, Answer<Seek4Res>& answer) {
    if (DropsOpen(args.stateid)) return answer.Fail(DroppedStatus());
    if (!habits_.seek) return answer.Fail(Nfsstat4::kNotsupp);
    if (IsBusy()) return answer.Fail(Nfsstat4::kDelay);
    if (habits_.seek_finds_nothing) return answer.Fail(Nfsstat4::kNxio);
    const uint64_t found = Next(args.offset, args.what);
    if (found >= file_.size() && args.what == DataContent4::kData)
      return habits_.read_plus == ServerHabits::ReadPlus::kEmpty
                 ? answer.Reply(Seek4Res::Ok({true, args.offset}))
                 : answer.Fail(Nfsstat4::kNxio);
    return answer.Reply(Seek4Res::Ok({.eof = found >= file_.size(), .offset = found}));
  }

  Step On(const Write4Args& args, Answer<Write4Res>& answer) {
    if (DropsOpen(args.stateid)) return answer.Fail(DroppedStatus());
    if (IsBusy()) return answer.Fail(Nfsstat4::kDelay);
    ++server_.changes;
    const uint32_t count = Shortened(args.data.size());
    if (count != args.data.size()) ++server_.short_writes;
    const size_t end = args.offset + count;
    file_.resize(std::max(file_.size(), end));
    args.data.CopyTo(std::as_writable_bytes(std::span(file_)).subspan(args.offset, count));
    server_.times_written.resize(std::max(server_.times_written.size(), end));
    uint8_t* const times = server_.times_written.data();
    for (size_t offset = args.offset; offset < end; ++offset) ++times[offset];
    if (args.stable != StableHow4::kUnstable) server_.durable = file_;
    return answer.Reply(Write4Res::Ok({count, args.stable, verifier_}));
  }

  Nfsstat4 On(const Deallocate4Args& args) {
    if (!habits_.deallocate) return Nfsstat4::kNotsupp;
    if (IsBusy()) return Nfsstat4::kDelay;
    if (DropsOpen(args.stateid)) return DroppedStatus();
    ++server_.changes;
    if (args.offset < file_.size()) {
      const size_t length = std::min<uint64_t>(args.length, file_.size() - args.offset);
      file_.replace(args.offset, length, length, '\0');
    }
    return Nfsstat4::kOk;
  }

  Step On(const Setattr4Args& args, Answer<Setattr4Res>& answer) {
    Attributes attributes;
    if (!DecodeAttributes(args.obj_attributes, attributes).ok() ||
        attributes.if_size() == nullptr) {
      return answer.Fail(Nfsstat4::kInval);
    }
    ++server_.changes;
    file_.resize(*attributes.if_size());
    return answer.Reply({Nfsstat4::kOk, attributes.mask()});
  }

  Step On(const Commit4Args& /*args*/, Answer<Commit4Res>& answer) {
    if (IsBusy()) return answer.Fail(Nfsstat4::kDelay);
    if (!habits_.commit) return answer.Fail(Nfsstat4::kRofs);
    server_.durable = file_;
    return answer.Reply(Commit4Res::Ok({verifier_}));
  }

  Step On(const Remove4Args& args, Answer<Remove4Res>& answer) {
    if (IsBusy()) return answer.Fail(Nfsstat4::kDelay);
    ++server_.changes;
    ++server_.removals[ToString(args.target)];
    return answer.Reply(Remove4Res::Ok({}));
  }

 private:
  Nfsstat4 FindRoot(ServedFile& root) override {
    root.handle = "root";
    return Nfsstat4::kOk;
  }

  Nfsstat4 Find(ServedFile& file) override {
    ++server_.uses;
    file.type = file.handle == NfsFh4("file") ? NfsFtype4::kReg : NfsFtype4::kDir;
    return Nfsstat4::kOk;
  }

  Nfsstat4 Lookup(const ServedFile& /*directory*/, const std::string& name,
                  ServedFile& found) override {
    if (name != "dir" && name != "file") return Nfsstat4::kNoent;
    found.handle = name;
    return IsBusy() ? Nfsstat4::kDelay : Find(found);
  }

  Nfsstat4 Describe(const ServedFile& /*file*/, const Bitmap& wanted,
                    Attributes& attributes) override {
    attributes.set_size(file_.size());
    if ((wanted & Bitmap{Attr::kSpaceUsed}) != Bitmap()) {
      uint64_t used = 0;
      for (uint64_t offset = 0; offset < file_.size(); offset += kBlock) {
        if (!IsHoleAt(offset)) used += kBlock;
      }
      attributes.set_space_used(used);
    }
    return IsBusy() ? Nfsstat4::kDelay : Nfsstat4::kOk;
  }

  bool IsBusy() { return habits_.moody && server_.entropy_.OneIn(12); }

  bool DropsOpen(const Stateid4& stateid) {
    if (!std::exchange(server_.drop_an_open, false)) return false;
    ++server_.opens_dropped;
    internal::SessionOperations(*this).On(Close4Args{.open_stateid = stateid});
    return true;
  }

  Nfsstat4 DroppedStatus() {
    return server_.entropy_.OneIn(2) ? Nfsstat4::kBadStateid : Nfsstat4::kAdminRevoked;
  }

  uint32_t Shortened(uint32_t count) {
    if (count == 0 || !habits_.moody || !server_.entropy_.OneIn(12)) return count;
    return count - server_.entropy_.UpTo(count - 1);
  }

  bool IsHoleAt(uint64_t offset) const {
    return IsAllZero(Bytes(habits_.seeks_on_disk ? server_.durable : file_)
                         .Slice(offset / kBlock * kBlock, kBlock));
  }

  uint64_t Next(uint64_t offset, DataContent4 what, uint64_t limit = UINT64_MAX) const {
    limit = std::min<uint64_t>(limit, file_.size());
    while (offset < limit && IsHoleAt(offset) != (what == DataContent4::kHole)) {
      offset = (offset / kBlock + 1) * kBlock;
    }
    return std::min(offset, limit);
  }

  SimulatedServer& server_;
  const ServerHabits& habits_;
  std::string& file_;
  Verifier4 verifier_;
  std::vector<ReadPlusContent> contents_;
};

SimulatedServer::SimulatedServer(Entropy& entropy, const ServerHabits& habits)
    : entropy_(entropy), habits_(habits) {
  Restart({});
}

SimulatedServer::~SimulatedServer() = default;

std::string SimulatedServer::Serve(const Bytes& message, Time now, uint64_t connection) {
  if (run_->Serve(message, now, connection) != Served::kReply) return {};
  return ToString(run_->reply.bytes());
}

void SimulatedServer::Restart(Time now) {
  cached = durable;
  SessionServerOptions options = {.owner = "simulated",
                                  .instance = ++restarts_,
                                  .lease = kLease,
                                  .max_operations = habits_.max_operations,
                                  .max_slots = habits_.max_slots};
  if (habits_.reclaims && run_ != nullptr) {
    options.grace_end = now + habits_.grace;
    options.may_reclaim = [](std::string_view) { return true; };
    options.record_client = [](std::string_view, bool) {};
    options.report = [](std::string_view) {};  // it tells that grace never ends early
  }
  run_ = std::make_unique<Run>(*this, options);
}

void SimulatedServer::ExpireLeases(Time now) { run_->sessions.ExpireLeases(now); }

}  // namespace nfsxdr::testing
