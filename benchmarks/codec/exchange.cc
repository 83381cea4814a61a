#include "benchmarks/codec/exchange.h"

#include <algorithm>
#include <memory>

namespace nfsxdr::bench {
namespace {

enum Leg : uint8_t { kCall = 1, kServe = 2, kReadReply = 4, kAllLegs = 7 };

std::span<const std::byte> AfterMark(std::span<const std::byte> record) {
  return record.subspan(std::min(record.size(), kRecordMarkSize));
}

struct Recording {
  explicit Recording(const Legs& legs)
      : call_record(CopyOf(legs.call(scene, *space))),
        call(AfterMark(call_record)),
        reply_record(CopyOf(legs.serve(scene, call, *space))),
        reply(AfterMark(reply_record)),
        server_sum(space->sum),
        client_sum(legs.read_reply(scene, reply)) {}

  bool SameAs(const Recording& other) const {
    return call_record == other.call_record && reply_record == other.reply_record &&
           server_sum == other.server_sum && client_sum == other.client_sum && client_sum != 0;
  }

  template <Leg kLegs>
  Work Replay(const Legs& legs) {
    return [this, legs] {
      uint64_t result = 0;
      if constexpr ((kLegs & kCall) != 0) result += legs.call(scene, *space).size();
      if constexpr ((kLegs & kServe) != 0) result += legs.serve(scene, call, *space).size();
      if constexpr ((kLegs & kReadReply) != 0) result += legs.read_reply(scene, reply);
      return result;
    };
  }

  Scene scene;
  std::unique_ptr<Workspace> space = std::make_unique<Workspace>();
  std::vector<std::byte> call_record;
  std::span<const std::byte> call;
  std::vector<std::byte> reply_record;
  std::span<const std::byte> reply;
  uint64_t server_sum;
  uint64_t client_sum;
};

template <Leg kLegs>
void AddLegRow(const Exchange& exchange, const char* legs) {
  AddRow(exchange.name + ": " + legs, [exchange](benchmark::State& state) {
    const bool has_floor = exchange.floor.call != nullptr;
    Recording recording(exchange.ours);
    if (!Require(state,
                 recording.SameAs(Recording(exchange.tirpc)) &&
                     (!has_floor || recording.SameAs(Recording(exchange.floor))),
                 "the bytes or values differ")) {
      return;
    }
    std::vector<Rival> rivals = {
        Peer("libtirpc", recording.Replay<kLegs>(exchange.tirpc), kLegs == kAllLegs ? 10 : 5)};
    if (has_floor)
      rivals.push_back(
          Floor("floor", recording.Replay<kLegs>(exchange.floor), kLegs == kAllLegs ? 1.8 : 0));
    Compare(state, recording.Replay<kLegs>(exchange.ours), rivals);
  });
}

}  // namespace

void AddExchangeRows(const Exchange& exchange) {
  AddLegRow<kAllLegs>(exchange, "call and reply, both sides");
  AddLegRow<kCall>(exchange, "client encodes");
  AddLegRow<kServe>(exchange, "server decodes and encodes");
  AddLegRow<kReadReply>(exchange, "client decodes");
  AddRow(exchange.name + ": both decode from 4 KiB pages", [exchange](benchmark::State& state) {
    Recording recording(exchange.ours);
    const Paged call_pages(recording.call);
    const Paged reply_pages(recording.reply);
    const auto decode_both = [&](const Bytes& call, const Bytes& reply) {
      return [&, call, reply] {
        exchange.serve_any(recording.scene, call, *recording.space);
        return recording.space->sum + exchange.read_any_reply(recording.scene, reply);
      };
    };
    const auto paged = decode_both(call_pages.fragments(), reply_pages.fragments());
    if (!Require(state, paged() == recording.server_sum + recording.client_sum,
                 "the values differ"))
      return;
    const double at_most = exchange.floor.call != nullptr ? 2 : 0;
    Compare(state, paged,
            {Floor("flat input", decode_both(recording.call, recording.reply), at_most)});
  });
}

}  // namespace nfsxdr::bench
