// What the session layers add to a SEQUENCE + PUTFH + READ_PLUS exchange, and how it scales.
//
// Every contender sends the same records, with AUTH_SYS, and copies each once into its receiver's
// memory, as a socket would. The server borrows the data, and the client walks the segments.
// Without the layers it is EncodeCall(), a ServerCall that keeps no state, and DecodeReply().
#include <sched.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "benchmarks/support/comparison.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/session/client_file.h"
#include "nfsxdr/session/client_session.h"
#include "nfsxdr/session/session_call.h"

namespace nfsxdr::bench {
namespace {

constexpr uint64_t kFileSize = 1 << 30;
constexpr uint64_t kOffset = 1 << 20;
constexpr std::chrono::steady_clock::time_point kNow(std::chrono::hours(1));

struct Storage {
  Nfsstat4 Check(const NfsFh4& given) const {
    return given.size() == handle.size() ? Nfsstat4::kOk : Nfsstat4::kStale;
  }

  NfsFh4 handle{"0123456789abcdef0123456789ab"};
  std::vector<std::byte> data;
};

class LayeredServer final : public SessionCall<LayeredServer> {
 public:
  LayeredServer(SessionServer& sessions, XdrBuf& reply, const Storage& storage)
      : SessionCall(sessions, reply), storage_(storage) {}

  Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) {
    return answer.From(args, kFileSize, storage_.data);
  }
  Served Take(const Bytes& message) { return Serve(message, kNow, /*connection=*/1); }

 private:
  Nfsstat4 FindRoot(ServedFile& /*root*/) override { return Nfsstat4::kOk; }
  Nfsstat4 Find(ServedFile& file) override { return storage_.Check(file.handle); }
  Nfsstat4 Lookup(const ServedFile& /*directory*/, const std::string& /*name*/,
                  ServedFile& found) override {
    found.handle = storage_.handle;
    return Nfsstat4::kOk;
  }
  Nfsstat4 Describe(const ServedFile& /*file*/, const Bitmap& /*wanted*/,
                    Attributes& attributes) override {
    attributes.set_size(kFileSize);
    return Nfsstat4::kOk;
  }

  const Storage& storage_;
};

// It keeps no slot, lease or stateid.
class BareServer {
 public:
  BareServer(XdrBuf& reply, const Storage& storage) : call_(reply), storage_(storage) {}

  Step On(const Sequence4Args& args, Answer<Sequence4Res>& answer) const {
    const Nfsstat4 status = answer.ApplySessionLimits(channel_, args.cachethis);
    if (status != Nfsstat4::kOk) return answer.Fail(status);
    const Slotid4 highest = channel_.maxrequests - 1;
    return answer.Reply(
        Sequence4Res::Ok({args.sessionid, args.sequenceid, args.slotid, highest, highest}));
  }
  Nfsstat4 On(const Putfh4Args& args) const { return storage_.Check(args.object); }
  Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) {
    return answer.From(args, kFileSize, storage_.data);
  }
  Served Take(const Bytes& message) { return call_.Serve(message, *this); }

 private:
  ServerCall call_;
  const Storage& storage_;
  ChannelAttrs4 channel_ = {0, 1 << 20, 1 << 20, 4096, 64, ClientOptions().slots};
};

// One client with an open file, and the servers that it can talk to. Each exchange returns how many
// bytes of data the client saw.
class alignas(64) Link final : ClientCall {
 public:
  Link(SessionServer& sessions, const std::string& name, uint32_t size)
      : storage_{.data = std::vector(size, std::byte{'p'})},
        size_(size),
        layered_(sessions, reply_, storage_),
        bare_(reply_, storage_),
        session_({.owner = name, .credential = MakeUser()}) {
    file_.Open("file");
    while (file_.busy() && Pump()) {
    }
    // The bare client takes the session's last slot, which the other leaves unused.
    BothLayers();
    Decoder decoder(Bytes(request_).Slice(kRecordMarkSize));
    CallHeader header;
    Compound4Args compound;
    if (!decoder.Get(header) || !decoder.Get(compound)) return;

    sequence_.sessionid = (*compound.argarray.begin()).if_sequence()->sessionid;
    sequence_.slotid = sequence_.highest_slotid = session_.options().slots - 1;
  }

  size_t BothLayers() {
    seen_ = 0;
    session_.Submit(*this, Effect::kNone);
    Pump();
    return seen_;
  }
  size_t ServersLayer() {
    ++sequence_.sequenceid;
    return WithBareClient(layered_);
  }
  size_t NoLayer() { return WithBareClient(bare_); }

  size_t bytes_moved() const { return request_size_ + reply_.size(); }

 private:
  OpaqueAuth MakeUser() {
    const uint32_t groups[] = {4, 24, 27};
    OpaqueAuth user;
    (void)MakeCredential(
        AuthsysParms{.machinename = "client", .uid = 1000, .gid = 1000, .gids = groups},
        credential_, user);
    return user;
  }

  void Encode(ClientRequest& request) override {
    request.Add(Putfh4Args{file_.handle()}, ReadPlus4Args{file_.stateid(), kOffset, size_});
  }
  void OnReply(const ClientReply& reply) override {
    size_t seen = 0;
    ReadPlusWalk read({kOffset, size_}, kFileSize,
                      [&](const Segment& segment) { seen += segment.data.size(); });
    if (reply.Decode(Putfh4Res(), read).ok()) seen_ = seen;
  }
  void OnFailure(const ClientError& /*error*/) override {}

  template <class Server>
  NFSXDR_INLINE bool Deliver(const Bytes& record, Server& server) {
    request_size_ = record.CopyTo(request_);
    return server.Take({request_ + kRecordMarkSize, request_size_ - kRecordMarkSize}) ==
           Served::kReply;
  }

  NFSXDR_INLINE bool Pump() {
    const Bytes record = session_.Output(kNow);
    if (record.empty() || !Deliver(record, layered_)) return false;
    session_.Sent(request_size_);
    const iovec& into = session_.InputBuffers().front();
    session_.Received(reply_.bytes().CopyTo({static_cast<std::byte*>(into.iov_base), into.iov_len}),
                      kNow);
    return true;
  }

  template <class Server>
  size_t WithBareClient(Server& server) {
    InlineXdrBuf<512> call;
    const Error error =
        EncodeCall(call, {.xid = ++xid_, .cred = session_.options().credential}, sequence_,
                   Putfh4Args{file_.handle()}, ReadPlus4Args{file_.stateid(), kOffset, size_});
    if (!error.ok() || !Deliver(call.bytes(), server)) return 0;

    const auto reply = std::span<const std::byte>(received_, reply_.bytes().CopyTo(received_));
    size_t seen = 0;
    Sequence4Res sequence;
    ReadPlusWalk read({kOffset, size_}, kFileSize,
                      [&](const Segment& segment) { seen += segment.data.size(); });
    return DecodeReply(reply.subspan(kRecordMarkSize), xid_, sequence, Putfh4Res(), read).ok()
               ? seen
               : 0;
  }

  Storage storage_;
  uint32_t size_;
  CredentialStorage credential_{};
  InlineXdrBuf<2048> reply_;
  LayeredServer layered_;
  BareServer bare_;
  ClientSession session_;
  ClientFile file_{session_};
  uint32_t xid_ = 0;
  Sequence4Args sequence_;
  size_t seen_ = 0;
  size_t request_size_ = 0;
  alignas(64) std::byte request_[2048];
  alignas(64) std::byte received_[8192];
};

void AddLayerRow(const std::string& layers, size_t (Link::*exchange)(), uint32_t size) {
  AddRow(
      "READ_PLUS of " + std::to_string(size) + " bytes, " + layers, [=](benchmark::State& state) {
        SessionServer sessions;
        Link link(sessions, "client", size);
        const bool arrived = link.NoLayer() == size;
        const size_t moved = link.bytes_moved();
        const auto same = [&] { return (link.*exchange)() == size && link.bytes_moved() == moved; };
        if (!Require(state, arrived && same(), "the exchanges differ")) return;
        Compare(state, [&] { return (link.*exchange)(); },
                {Floor("no session layer", [&] { return link.NoLayer(); }, 1.5)});
        (void)Require(state, same(), "the session was lost");
      });
}

// Left to itself, the scheduler may keep two new threads on one processor.
std::jthread RunOn(int index, Link& link, bool& failed) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  int to_pass = index % CPU_COUNT(&allowed);
  int processor = 0;
  while (!CPU_ISSET(processor, &allowed) || to_pass-- != 0) ++processor;
  CPU_ZERO(&allowed);
  CPU_SET(processor, &allowed);
  return std::jthread([allowed, &link, &failed] {
    sched_setaffinity(0, sizeof allowed, &allowed);
    for (int left = Rounds() == 1 ? 100 : 40'000; left != 0; --left) {
      if (link.BothLayers() == 0) failed = true;
    }
  });
}

// Two clients of one server: side by side, or one after the other. With a server each they share
// nothing, which shows how much of a shortfall is the machine's.
void AddThreadRow() {
  AddRow("READ_PLUS of 64 bytes, both session layers, two threads", [](benchmark::State& state) {
    SessionServer sessions;
    Link first(sessions, "first", 64);
    Link second(sessions, "second", 64);
    SessionServer other_sessions;
    Link apart(other_sessions, "second", 64);
    bool failed[2] = {};
    const auto beside_first = [&](Link& other) {
      return [&] {
        const std::jthread threads[] = {RunOn(1, other, failed[1]), RunOn(0, first, failed[0])};
        return true;
      };
    };
    const auto in_turn = [&] {
      RunOn(0, first, failed[0]);
      RunOn(1, second, failed[1]);
      return true;
    };
    Compare(state, beside_first(second),
            {Peer("one thread", in_turn, 1.8), Floor("a server each", beside_first(apart))});
    (void)Require(state, !failed[0] && !failed[1], "an exchange failed");
  });
}

// A file that many owners have open, each with a write lock of its own and a read lock of the rest.
class CrowdedFile {
 public:
  explicit CrowdedFile(uint64_t owners) : owners_(owners) {
    for (uint64_t index = 0; index < owners; ++index) ok_ &= Join(index).has_value();
  }

  // One more owner opens it, takes its two locks in the middle of the others, and closes it.
  bool Visit() {
    const std::optional<Stateid4> open = Join(owners_ / 2, "visitor");
    return ok_ && open && table_.Close({client_, "file"}, *open) == Nfsstat4::kOk;
  }

 private:
  std::optional<Stateid4> Join(uint64_t index, const std::string& prefix = "") {
    const std::string owner = prefix + std::to_string(index);
    internal::StateTable::Granted open;
    const auto lock = [&](NfsLockType4 type, uint64_t offset, uint64_t length) {
      Stateid4 stateid = open.stateid;
      Lock4Denied denied;
      std::string holder;
      return table_.Lock(
                 {client_, "file"},
                 {type, false, offset, length, Locker4::OpenOwner({0, stateid, 0, {0, owner}})},
                 stateid, {denied, holder}) == Nfsstat4::kOk;
    };
    const Open4Args args = {.share_access = kOpen4ShareAccessBoth, .owner = {0, owner}};
    const bool joined = table_.Open({client_, "file"}, args, nullptr, open) == Nfsstat4::kOk &&
                        lock(NfsLockType4::kWrite, 2 * index + (prefix.empty() ? 0 : 1), 1) &&
                        lock(NfsLockType4::kRead, kFileSize + index, UINT64_MAX);
    return joined ? std::optional(open.stateid) : std::nullopt;
  }

  uint64_t owners_;
  bool ok_ = true;
  SessionServerOptions options_;
  internal::ServerClient client_;
  internal::BackChannels back_channels_;
  internal::StateTable table_{options_, back_channels_};
};

// Logarithmic time would give a ratio of 1.3 before cache misses, and linear time 10.
void AddCrowdRow() {
  AddRow("OPEN, two LOCKs and CLOSE among 30,000 owners", [](benchmark::State& state) {
    CrowdedFile many(30'000);
    CrowdedFile few(3000);
    if (!Require(state, many.Visit() && few.Visit(), "an open or a lock was refused")) return;
    Compare(state, [&] { return many.Visit(); },
            {Floor("3000 owners", [&] { return few.Visit(); }, 3)});
  });
}

}  // namespace

void AddRows() {
  for (const uint32_t size : {4096, 64}) {
    AddLayerRow("both session layers", &Link::BothLayers, size);
    AddLayerRow("the server's session layer", &Link::ServersLayer, size);
  }
  AddThreadRow();
  AddCrowdRow();
}

}  // namespace nfsxdr::bench
