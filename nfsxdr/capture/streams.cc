#include "nfsxdr/capture/streams.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/str_cat.h"
#include "nfsxdr/capture/pairing.h"
#include "nfsxdr/capture/splitter.h"

namespace nfsxdr::capture {
namespace {

// Saved streams have no clock, so this keeps what is found in them and puts it in order: that of
// the client's stream, with what the server began just before the next reply that it sent.
class StreamOrder final : public TrafficSink {
 public:
  void OnExchange(const Exchange& exchange) override {
    const Place& first = (exchange.call ? exchange.call : exchange.reply)->place;
    Step step = {.offset = first.offset, .exchange = exchanges_.size()};
    if (exchange.call && exchange.reply && exchange.reply->place.stream != first.stream) {
      const uint64_t reply = exchange.reply->place.offset;
      if (first.stream == 0) step.server_end = reply;
      if (first.stream == 1) steps_[0].push_back({.offset = reply, .server_end = first.offset + 1});
    }
    steps_[first.stream].push_back(step);
    Exchange& kept = exchanges_.emplace_back(exchange);
    if (exchange.earlier_call.empty()) return;
    kept.earlier_call =
        headers_.emplace_back(exchange.earlier_call.begin(), exchange.earlier_call.end());
  }

  void OnGap(const Gap& gap) override {
    steps_[gap.place.stream].push_back(
        {.offset = gap.place.offset, .gap = &gaps_.emplace_back(gap)});
  }

  void Replay(TrafficSink& sink) {
    for (std::vector<Step>& steps : steps_) {
      std::sort(steps.begin(), steps.end(), [](auto& a, auto& b) { return a.offset < b.offset; });
    }
    const auto send = [&](const Step& step) {
      if (step.gap != nullptr) sink.OnGap(*step.gap);
      // It is moved out, so that fragments that the sink has joined are freed.
      if (step.exchange) sink.OnExchange(std::exchange(exchanges_[*step.exchange], {}));
    };
    auto server = steps_[1].begin();
    for (const Step& step : steps_[0]) {
      while (server != steps_[1].end() && server->offset < step.server_end) send(*server++);
      send(step);
    }
    std::for_each(server, steps_[1].end(), send);
  }

 private:
  struct Step {
    uint64_t offset = 0;
    uint64_t server_end = 0;  // What starts before this in the server's stream goes first.
    std::optional<size_t> exchange{};
    const Gap* gap = nullptr;
  };

  std::vector<Step> steps_[2];
  std::deque<Exchange> exchanges_;
  std::deque<Gap> gaps_;
  std::deque<std::vector<std::byte>> headers_;
};

class SavedStream final : public Splitter::Output {
 public:
  SavedStream(const Input& input, Place place, Pairing& pairing, TrafficSink& sink)
      : input_(input), place_(std::move(place)), pairing_(pairing), sink_(sink) {}

  absl::Status Read() {
    splitter_.Split(input_.bytes, Splitter::Then::kEnd);
    if (input_.bytes.empty() || splitter_.has_messages()) return absl::OkStatus();
    const std::string hint(HintAbout(input_.bytes));
    return absl::NotFoundError(
        absl::StrCat(input_.name, ": this is no packet capture, and its ", input_.bytes.size(),
                     " bytes hold no record-marked RPC message", hint.empty() ? "" : "; ", hint));
  }

  void OnRecord(ByteSpan wire, uint64_t offset, Damage damage, uint64_t missing) override {
    Message message(wire, true, input_.owner);
    message.place = place_;
    message.place.offset = offset;
    message.damage = damage;
    message.missing = missing;
    pairing_.Add(std::move(message));
  }

  void OnGap(Gap gap) override {
    if (gap.skipped == input_.bytes.size()) return;
    gap.place = {place_.connection, place_.stream, gap.place.offset};
    sink_.OnGap(gap);
  }

 private:
  const Input& input_;
  Place place_;
  Pairing& pairing_;
  TrafficSink& sink_;
  Splitter splitter_{Splitter::Source::kSaved, *this};
};

}  // namespace

absl::Status ReadStreams(const Input& from_client, const Input& from_server, TrafficSink& sink) {
  const auto connection =
      std::make_shared<Connection>(Connection{.files = {from_client.name, from_server.name}});
  StreamOrder order;
  Pairing pairing(order, from_server.bytes.empty());
  absl::Status status = SavedStream(from_client, {connection, 0}, pairing, order).Read();
  status.Update(SavedStream(from_server, {connection, 1}, pairing, order).Read());
  pairing.Close(*connection);
  order.Replay(sink);
  sink.OnClose(*connection);
  return status;
}

std::vector<Exchange> ListExchanges(ByteSpan from_client, ByteSpan from_server) {
  struct List final : TrafficSink {
    void OnExchange(const Exchange& exchange) override {
      exchanges.push_back({exchange.call, exchange.reply});
    }
    void OnGap(const Gap&) override {}
    std::vector<Exchange> exchanges;
  } list;
  ReadStreams({"calls", from_client, nullptr}, {"replies", from_server, nullptr}, list)
      .IgnoreError();
  return std::move(list.exchanges);
}

}  // namespace nfsxdr::capture
