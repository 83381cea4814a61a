// Linux 6.12's own traffic, replayed: through a server, and through a proxy.

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "benchmarks/codec/exchange.h"
#include "benchmarks/codec/linux_traffic.h"
#include "benchmarks/codec/tirpc.h"

namespace nfsxdr::bench {
namespace {

struct TirpcCall {
  explicit TirpcCall(std::span<const std::byte> bytes) {
    header.rm_call.cb_cred.oa_base = auth[0];
    header.rm_call.cb_verf.oa_base = auth[1];
    TirpcStream in(bytes, XDR_DECODE);
    ok = xdr_callmsg(in.get(), &header) != 0 && xdr_COMPOUND4args(in.get(), &compound) != 0;
  }
  TirpcCall(const TirpcCall&) = delete;
  ~TirpcCall() { TirpcFree(xdr_COMPOUND4args, compound); }

  char auth[2][MAX_AUTH_BYTES];
  rpc_msg header;
  COMPOUND4args compound{};
  bool ok;
};

struct TirpcReply {
  explicit TirpcReply(std::span<const std::byte> bytes)
      : header(ReplyAround(compound)),
        ok(xdr_replymsg(TirpcStream(bytes, XDR_DECODE).get(), &header) != 0) {}
  TirpcReply(const TirpcReply&) = delete;
  ~TirpcReply() { TirpcFree(xdr_COMPOUND4res, compound); }

  COMPOUND4res compound{};
  rpc_msg header;
  bool ok;
};

// Each pass sends every record that it makes, and returns their total size.
class Replay {
 public:
  Replay() {
    for (const LinuxExchange& exchange : traffic_.exchanges()) {
      tirpc_replies_.emplace_back(exchange.reply);
      paged_calls_.emplace_back(exchange.call);
    }
  }

  // All that a pass sends.
  template <class Pass>
  std::vector<std::byte> Sent(Pass pass) {
    std::vector<std::byte> sent;
    sink_ = &sent;
    (this->*pass)();
    sink_ = nullptr;
    return sent;
  }

  size_t Serve() {
    size_t size = 0;
    for (const LinuxExchange& exchange : traffic_.exchanges())
      size += Send(ServeWithResults(exchange.call, exchange.results.data(), buf_));
    return size;
  }

  size_t ServeFromPages() {
    size_t size = 0;
    const Paged* call = paged_calls_.data();
    for (const LinuxExchange& exchange : traffic_.exchanges())
      size += Send(ServeWithResults(call++->fragments(), exchange.results.data(), buf_));
    return size;
  }

  size_t ServeWithTirpc() {
    size_t size = 0;
    auto ready = tirpc_replies_.begin();
    for (const LinuxExchange& exchange : traffic_.exchanges()) {
      const TirpcCall call(exchange.call);
      TirpcUser user;
      if (call.ok && user.Parse(call.header.rm_call.cb_cred)) size += Send(*ready++);
    }
    return size;
  }

  size_t Proxy() {
    size_t size = 0;
    for (const LinuxExchange& exchange : traffic_.exchanges()) {
      size += Send(ProxyCall(exchange.call, buf_));
      size += Send(ProxyReply(exchange.reply, buf_));
    }
    return size;
  }

  size_t ProxyWithTirpc() {
    size_t size = 0;
    for (const LinuxExchange& exchange : traffic_.exchanges()) {
      TirpcCall call(exchange.call);
      size += Send(call);
      TirpcReply reply(exchange.reply);
      size += Send(reply);
    }
    return size;
  }

 private:
  size_t Keep(std::span<const iovec> record, size_t size) {
    if (sink_ == nullptr) return size;
    const std::vector<std::byte> bytes = CopyOf(record);
    sink_->insert(sink_->end(), bytes.begin(), bytes.end());
    return size;
  }
  size_t Send(bool encoded) { return encoded ? Keep(buf_.fragments(), buf_.size()) : 0; }

  template <class Encode>
  size_t SendWithTirpc(Encode encode) {
    TirpcStream out{std::span(scratch_).subspan(kRecordMarkSize), XDR_ENCODE};
    if (!encode(out.get())) return 0;
    const iovec record = MarkedRecord(scratch_.data(), out.done().size());
    return Keep({&record, 1}, record.iov_len);
  }
  size_t Send(TirpcCall& call) {
    return SendWithTirpc([&](XDR* out) {
      return call.ok && xdr_callmsg(out, &call.header) != 0 &&
             xdr_COMPOUND4args(out, &call.compound) != 0;
    });
  }
  size_t Send(TirpcReply& reply) {
    return SendWithTirpc(
        [&](XDR* out) { return reply.ok && xdr_replymsg(out, &reply.header) != 0; });
  }

  LinuxTraffic traffic_{"tests/captures/v4.2"};
  std::deque<TirpcReply> tirpc_replies_;
  std::vector<Paged> paged_calls_;
  std::vector<std::byte> scratch_ = std::vector<std::byte>(2 << 20);
  iovec fragments_[64] = {};
  XdrBuf buf_{{.scratch = scratch_, .fragments = fragments_}};
  std::vector<std::byte>* sink_ = nullptr;
};

using Pass = size_t (Replay::*)();

void AddReplayRow(const char* work, Pass ours, Rival (*rival)(std::string, Work, double),
                  const char* rival_name, Pass theirs, double target = 0) {
  AddRow(std::string("Linux's traffic, 113 calls: ") + work, [=](benchmark::State& state) {
    Replay replay;
    const std::vector<std::byte> sent = replay.Sent(ours);
    if (!Require(state, !sent.empty() && sent == replay.Sent(theirs), "the bytes differ")) return;
    Compare(state, [&] { return (replay.*ours)(); },
            {rival(rival_name, [&] { return (replay.*theirs)(); }, target)});
  });
}

}  // namespace

void AddLinuxRows() {
  AddReplayRow("server decodes and encodes", &Replay::Serve, Peer, "libtirpc",
               &Replay::ServeWithTirpc);
  AddReplayRow("server, from 4 KiB pages", &Replay::ServeFromPages, Floor, "flat input",
               &Replay::Serve, 1.6);
  AddReplayRow("proxy, both directions", &Replay::Proxy, Peer, "libtirpc", &Replay::ProxyWithTirpc);
}

}  // namespace nfsxdr::bench
