// An NFSv3 data server of a flexible files layout: READ, WRITE and COMMIT on one connection.
#include <algorithm>
#include <functional>
#include <random>

#include "nfsxdr/proto/nfs3.h"
#include "nfsxdr/remote/internal/compound.h"
#include "nfsxdr/remote/internal/pnfs/data_server.h"
#include "nfsxdr/rpc/whole_message.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal::remote {
namespace {

using Kind = ClientError::Kind;

// NFSv4 kept the numbers of NFSv3's errors, and reports of errors need them so (RFC 8435 §9.1.1).
ClientError Refusal(Nfsstat3 status) {
  const auto same = static_cast<Nfsstat4>(status);
  return {Kind::kRefused, std::string(Name(status)), IsDeclared(same) ? same : Nfsstat4::kIo};
}

class Nfs3Server final : public DataServer, Channel, ClientInput::Streams {
 public:
  Nfs3Server(std::vector<SocketAddress> addresses, uint32_t io_size)
      : DataServer(std::move(addresses)), io_size_(io_size), input_(io_size + 1024, *this) {}

  Channel& channel() override { return *this; }

  Task<ClientError> Read(const DataFile& file, const ClientFile& /*open*/, DataRead& read,
                         ReadStats& stats) override {
    for (bool at_end = false; read.count != read.memory.size() && !at_end;) {
      const std::span<std::byte> rest = read.memory.subspan(read.count);
      const auto asked =
          static_cast<uint32_t>(std::min<size_t>({rest.size(), file.max_read, io_size_}));
      Call call;
      Encode(call, file, kNfsproc3Read,
             Read3Args{file.handle.span(), read.offset + read.count, asked});
      call.take = Taking<Read3Res>(call, [&](const Read3Resok& got) -> ClientError {
        if (got.data.size() > asked || got.count != got.data.size())
          return {Kind::kBadReply, "the data is not of the size that was asked for, or told"};
        if (got.count == 0 && !got.eof) return {Kind::kBadReply, "the server makes no progress"};
        read.count += got.data.CopyTo(rest);
        at_end = got.eof;
        return {};
      });
      ++stats.read_calls;
      const ClientError error = co_await Run(call);
      NFSXDR_CO_TRY(error.Within("READ"));
      ++stats.data_segments;
    }
    co_return ClientError();
  }

  Task<ClientOr<DataWritten>> Write(const DataFile& file, const ClientFile& /*open*/,
                                    uint64_t offset, Bytes data, StableHow4 how) override {
    data = data.Slice(0, std::min(file.max_write, io_size_));
    DataWritten written;
    Call call;
    call.is_write = true;
    Encode(call, file, kNfsproc3Write,
           Write3Args{file.handle.span(), offset, static_cast<uint32_t>(data.size()),
                      static_cast<StableHow>(how), data});
    call.take = Taking<Write3Res>(call, [&](const Write3Resok& got) {
      written.count = got.count;
      if (got.committed != StableHow::kFileSync) written.verifier = got.verf;
      return ClientError();
    });
    const ClientError error = co_await Run(call);
    NFSXDR_CO_TRY(error.Within("WRITE"));
    NFSXDR_CO_TRY(CheckWritten(written.count, data.size()));
    co_return written;
  }

  Task<ClientOr<Verifier4>> Commit(const DataFile& file) override {
    Verifier4 verifier{};
    Call call;
    Encode(call, file, kNfsproc3Commit, Commit3Args{.file = file.handle.span()});
    call.take = Taking<Commit3Res>(call, [&](const Commit3Resok& got) {
      verifier = got.verf;
      return ClientError();
    });
    const ClientError error = co_await Run(call);
    NFSXDR_CO_TRY(error.Within("COMMIT"));
    co_return verifier;
  }

 private:
  using Take = std::function<ClientError(const Bytes& reply)>;

  struct Call {
    bool was_sent() const { return sent == record.size(); }

    InlineXdrBuf<512> record;
    uint32_t xid = 0;
    size_t sent = 0;
    bool is_write = false;
    Take take;  // unset once it is cancelled
    std::optional<ClientError> outcome;
  };

  template <class Args>
  void Encode(Call& call, const DataFile& file, uint32_t procedure, const Args& args) {
    CredentialStorage storage;
    call.xid = ++last_xid_;
    const CallHeader header = {.xid = call.xid,
                               .prog = kNfs3Program,
                               .vers = kNfsV3,
                               .proc = procedure,
                               .cred = file.user.Credential(storage)};
    if (const Error error = EncodeRecord(call.record, header, args); !error.ok())
      call.outcome = {Kind::kMisuse, "cannot encode a call: " + ToString(error)};
  }

  template <class Res, class Use>
  static Take Taking(const Call& call, Use use) {
    return [xid = call.xid, use](const Bytes& reply) -> ClientError {
      Res result;
      if (const Error error = DecodeResult(reply, xid, result); !error.ok())
        return {Kind::kBadReply, ToString(error)};
      return result.if_resok() != nullptr ? use(*result.if_resok()) : Refusal(result.status());
    };
  }

  Task<ClientError> Run(Call& call) {
    NFSXDR_CO_TRY(co_await Uncancelled());
    if (!call.outcome) calls_.push_back(&call);
    NFSXDR_CO_TRY(co_await Drain([&] { return call.outcome.has_value(); },
                                 [&](const ClientError& why) {
                                   call.take = {};
                                   if (call.sent == 0) End(call, why);
                                 }));
    co_return *call.outcome;
  }

  void End(Call& call, const ClientError& outcome) {
    call.outcome = outcome;
    std::erase(calls_, &call);
  }

  Call* NextToSend() const {
    const auto next = std::ranges::find_if_not(calls_, &Call::was_sent);
    return next != calls_.end() && next - calls_.begin() < kSlots ? *next : nullptr;
  }

  void TakeReply(const Bytes& reply) {
    Decoder decoder(reply);
    ReplyHeader header;
    if (!decoder.Get(header))
      return Abort({Kind::kBadReply, "bad RPC reply: " + ToString(decoder.error())});
    const auto call = std::ranges::find(calls_, header.xid, &Call::xid);
    if (call == calls_.end() || !(*call)->was_sent())
      return Abort({Kind::kBadReply, "a reply answers no call"});
    if (!header.ok()) return Abort({Kind::kRefused, "RPC refuses a call of NFSv3"});
    ++replies_received_;
    End(**call, (*call)->take ? (*call)->take(reply) : ClientError());
  }

  ResultStream* StreamOf(uint32_t /*xid*/) override { return nullptr; }

  uint32_t connections() const override { return 1; }
  bool idle() const override { return calls_.empty(); }
  ClientTime wake_time() const override { return ClientTime::max(); }
  Bytes Output(ClientTime /*now*/, uint32_t /*connection*/) override {
    const Call* call = broken_ ? nullptr : NextToSend();
    return call != nullptr ? call->record.bytes().Slice(call->sent) : Bytes();
  }
  void Sent(size_t count, uint32_t /*connection*/) override {
    if (count == 0) return;  // the connection may have ended meanwhile
    NextToSend()->sent += count;
    bytes_sent_ += count;
  }
  std::span<const iovec> InputBuffers(uint32_t /*connection*/) override { return input_.Buffers(); }
  void Received(size_t count, ClientTime /*now*/, uint32_t /*connection*/) override {
    bytes_received_ += count;
    for (Bytes input = input_.Filled(count); !broken_;) {
      const auto message = input_.Next(input);
      if (!message) break;
      TakeReply(*message);
    }
    if (!input_.error().ok())
      Abort({Kind::kBadReply, "bad RPC record: " + ToString(input_.error())});
  }
  bool awaits_reply() const override { return !calls_.empty() && calls_.front()->sent != 0; }
  bool awaits_reply(uint32_t /*connection*/) const override { return awaits_reply(); }
  bool broken() const override { return broken_; }

  // A WRITE is not sent again, since NFSv3 cannot keep its first copy from running after a later
  // one. It fails, so that the metadata server is told, and fences the file.
  void Disconnected() override {
    broken_ = false;
    input_.Reset();
    for (Call* call : std::vector(calls_)) {
      if (call->is_write && call->was_sent())
        End(*call, {Kind::kConnection, "the connection was lost"});
      call->sent = 0;
    }
  }
  void Abort(const ClientError& why) override {
    broken_ = true;
    for (Call* call : std::exchange(calls_, {})) call->outcome = why;
  }
  void Close() override {}
  uint64_t replies_received() const override { return replies_received_; }
  uint64_t bytes_sent() const override { return bytes_sent_; }
  uint64_t bytes_received() const override { return bytes_received_; }

  const uint32_t io_size_;
  ClientInput input_;
  std::vector<Call*> calls_;  // those that were sent come first
  uint32_t last_xid_ = std::random_device()();
  bool broken_ = false;
  uint64_t replies_received_ = 0;
  uint64_t bytes_sent_ = 0;
  uint64_t bytes_received_ = 0;
};

}  // namespace

std::unique_ptr<DataServer> MakeNfs3Server(std::vector<SocketAddress> addresses, uint32_t io_size) {
  return std::make_unique<Nfs3Server>(std::move(addresses), io_size);
}

}  // namespace nfsxdr::internal::remote
