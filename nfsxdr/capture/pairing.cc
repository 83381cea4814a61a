#include "nfsxdr/capture/pairing.h"

#include <algorithm>
#include <utility>

#include "nfsxdr/capture/marks.h"

namespace nfsxdr::capture {
namespace {

size_t MemoryOf(const Message& message) {
  constexpr size_t kBookkeeping = 512;
  return message.wire().size() + kBookkeeping;
}

}  // namespace

void Pairing::Add(Message message, uint64_t now) {
  if (!message.xid()) return sink_.OnExchange({.call = std::move(message)});
  const Key key = KeyOf(message);
  const bool is_reply = message.is_reply();
  const auto first = waiting_.lower_bound(key);
  const bool is_known = first != waiting_.end() && first->first == key;
  const bool has_partner = is_known && first->second->message.is_reply() != is_reply;
  const auto recent = recent_.find(key);
  message.repeats = !is_reply && (recent != recent_.end() || (is_known && !has_partner));

  if (has_partner) {
    Message partner = Take(first->second).message;
    if (!is_reply) std::swap(message, partner);
    return Send({.call = std::move(partner), .reply = std::move(message)});
  }
  memory_ += MemoryOf(message);
  Queue& queue = queues_[is_reply];
  queue.push_back({std::move(message), now, next_rank_++,
                   is_reply && recent != recent_.end() ? recent->second : nullptr});
  waiting_.emplace(key, std::prev(queue.end()));
}

bool Pairing::Awaits(const Connection& connection, int stream, uint32_t xid, bool is_reply) const {
  const auto found = waiting_.find(KeyOf(connection, stream, xid, is_reply));
  return found != waiting_.end() && found->second->message.is_reply() != is_reply;
}

void Pairing::GiveUpBefore(uint64_t time, bool replies) {
  Queue& queue = queues_[replies];
  while (!queue.empty() && queue.front().since < time) SendAlone(queue.begin());
}

void Pairing::GiveUpBeyond(size_t memory) {
  auto& [calls, replies] = queues_;
  while (memory_ > memory) {
    const bool call_is_older =
        replies.empty() || (!calls.empty() && calls.front().rank < replies.front().rank);
    SendAlone(call_is_older ? calls.begin() : replies.begin());
  }
}

void Pairing::Close(const Connection& connection) {
  std::vector<Queue::iterator> left;
  const auto end = waiting_.lower_bound({connection.number + 1, 0, 0});
  for (auto at = waiting_.lower_bound({connection.number, 0, 0}); at != end; ++at) {
    left.push_back(at->second);
  }
  std::sort(left.begin(), left.end(), [](auto a, auto b) { return a->rank < b->rank; });
  for (const Queue::iterator waiting : left) SendAlone(waiting);
  sink_.OnClose(connection);
}

Pairing::Key Pairing::KeyOf(const Connection& connection, int stream, uint32_t xid,
                            bool is_reply) const {
  return {connection.number, is_reply && !one_stream_ ? 1 - stream : stream, xid};
}

Pairing::Key Pairing::KeyOf(const Message& message) const {
  return KeyOf(*message.place.connection, message.place.stream, message.xid().value_or(0),
               message.is_reply());
}

// Of those with one key, the oldest is always the one that is taken.
Pairing::Waiting Pairing::Take(Queue::iterator waiting) {
  waiting_.erase(waiting_.lower_bound(KeyOf(waiting->message)));
  memory_ -= MemoryOf(waiting->message);
  Waiting taken = std::move(*waiting);
  queues_[taken.message.is_reply()].erase(waiting);
  return taken;
}

void Pairing::SendAlone(Queue::iterator waiting) {
  Waiting taken = Take(waiting);
  Exchange exchange;
  if (taken.earlier_call) exchange.earlier_call = *taken.earlier_call;
  (taken.message.is_reply() ? exchange.reply : exchange.call) = std::move(taken.message);
  Send(exchange);
}

void Pairing::Send(const Exchange& exchange) {
  sink_.OnExchange(exchange);
  if (!exchange.call) return;
  const Key key = KeyOf(*exchange.call);
  const auto [entry, is_new] = recent_.try_emplace(key);
  entry->second = std::make_shared<std::vector<std::byte>>(exchange.call->Start(kMaxRpcHeader));
  if (is_new) recent_order_.push_back(key);
  if (recent_order_.size() > kRecentCalls) {
    recent_.erase(recent_order_.front());
    recent_order_.pop_front();
  }
}

}  // namespace nfsxdr::capture
