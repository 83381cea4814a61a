#include "nfsxdr/check/live/recorded_clients.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "nfsxdr/capture/streams.h"
#include "nfsxdr/check/envelope.h"
#include "nfsxdr/check/live/live.h"
#include "nfsxdr/walk/wire.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::check {
namespace {

size_t SizeOfWholeRecords(const std::string& stream) {
  constexpr uint32_t kLastFragment = 0x80000000;
  size_t whole = 0;
  for (size_t at = 0; stream.size() - at >= kRecordMarkSize;) {
    const uint32_t mark = internal::WordAt(internal::AsBytes(stream), at);
    if ((mark & ~kLastFragment) > stream.size() - at - kRecordMarkSize) break;
    at += kRecordMarkSize + (mark & ~kLastFragment);
    if ((mark & kLastFragment) != 0) whole = at;
  }
  return whole;
}

capture::Input TakeStart(std::string name, std::string& stream, size_t size) {
  const auto start = std::make_shared<std::string>(std::exchange(stream, stream.substr(size)));
  return {std::move(name), internal::AsBytes(*start).first(size), start};
}

// Nothing unless the reply ends in `body`.
std::optional<Reply> ReplyWith(const Bytes& body, const capture::Exchange& exchange) {
  Reply reply = {*exchange.call, *exchange.reply, {}};
  const internal::ByteSpan bytes = reply.message.bytes();
  const std::optional<Envelope> envelope = Envelope::Of(reply.call.bytes());
  if (!envelope || !envelope->is_compound || bytes.size() < body.size() ||
      Bytes(bytes.last(body.size())) != body) {
    return std::nullopt;
  }
  reply.compound = Compound::Parse(envelope->Open(reply.call.bytes(), envelope->call_header_size),
                                   envelope->Open(bytes, bytes.size() - body.size()));
  return reply;
}

// An operation that fails may be answered as ILLEGAL.
bool CanBeGoneBy(const Compound& compound) {
  const std::vector<OpResult>& results = compound.results;
  if (results.empty() || results.size() != compound.result_count ||
      results.size() > compound.operations.size() || results.back().status != compound.status ||
      !std::all_of(results.begin(), results.end() - 1, std::mem_fn(&OpResult::ok))) {
    return false;
  }
  const bool is_ok = compound.status == Nfsstat4::kOk;
  return compound.answered() >= (is_ok ? compound.operations.size() : results.size() - 1);
}

}  // namespace

Attributes Reply::attributes(size_t index) const {
  Attributes values;
  const Fattr4& given = result(index).value.if_getattr()->if_resok4()->obj_attributes;
  static_cast<void>(DecodeAttributes(given, values));
  return values;
}

RecordedClients::RecordedClients(Findings& findings)
    : check_(nullptr, findings, /*is_whole=*/true, Writers::kModelled) {}

ClientError RecordedClients::Connect(const std::string& url, RemoteOptions options) {
  options.session.slots = 1;
  for (int index = 0; index < kCount; ++index) {
    Line& line = lines_[index];
    options.watch = [this, index, &line](RemoteOptions::Traffic what, const Bytes& bytes) {
      if (what == RemoteOptions::Traffic::kConnected) return Judge(index, /*to_the_end=*/true);
      if (is_flooded_) return;
      (what == RemoteOptions::Traffic::kSent ? line.calls : line.replies) += ToString(bytes);
      is_flooded_ |= line.calls.size() + line.replies.size() > kMaxRecordedBytes;
    };
    ClientOr<RemoteClient> client = RemoteClient::Connect(url, options);
    Judge(index, !client.ok());
    if (!client.ok()) return client.error();
    line.client = *std::move(client);
  }
  return {};
}

void RecordedClients::Judge(int index, bool to_the_end) {
  if (is_flooded_) return;
  Line& line = lines_[index];
  const auto take = [&](const char* name, std::string& stream) {
    return TakeStart(absl::StrCat(name, index + 1), stream,
                     to_the_end ? stream.size() : SizeOfWholeRecords(stream));
  };
  const capture::Input calls = take("the call of client ", line.calls);
  const capture::Input replies = take("the reply to client ", line.replies);
  answered_.clear();
  // The client says why, if the server sent no message.
  capture::ReadStreams(calls, replies, *this).IgnoreError();
}

void RecordedClients::OnExchange(const capture::Exchange& exchange) {
  check_.OnExchange(exchange);
  if (exchange.call && exchange.reply) answered_.push_back({exchange.call, exchange.reply});
}

ClientOr<Reply> RecordedClients::Ask(int index, const std::vector<NfsArgop4>& operations) {
  using Effect = ClientCall::Effect;
  const bool only_reads = std::ranges::all_of(operations, [](const NfsArgop4& operation) {
    return ClientCall::EffectOf(operation.argop()) == Effect::kNone;
  });
  const ClientOr<Bytes> body = client(index).Exchange(
      only_reads ? Effect::kNone : Effect::kOnce, [&](ClientRequest& request) {
        for (const NfsArgop4& operation : operations) request.compound().Add(operation);
      });
  if (is_flooded_) {
    return ClientError{ClientError::Kind::kConnection,
                       "one call took more than 128 MiB of traffic"};
  }
  Judge(index, !body.ok());
  if (!body.ok()) return body.error();
  for (size_t i = answered_.size(); i-- > 0;) {
    std::optional<Reply> reply = ReplyWith(*body, answered_[i]);
    if (reply && CanBeGoneBy(reply->compound)) return *std::move(reply);
  }
  return ClientError{ClientError::Kind::kBadReply, "a reply is malformed"};
}

bool RecordedClients::has_lost_session() const {
  return std::ranges::any_of(
      lines_, [](const Line& line) { return line.client->session().sessions_made() > 1; });
}

void RecordedClients::Settle() {
  for (int index = 0; index < kCount; ++index) Judge(index, /*to_the_end=*/false);
  check_.Finish();
}

}  // namespace nfsxdr::check
