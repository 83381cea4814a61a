// Pairs replies with calls by their xid, whichever comes first.

#ifndef NFSXDR_CAPTURE_PAIRING_H_
#define NFSXDR_CAPTURE_PAIRING_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "nfsxdr/capture/exchange.h"

namespace nfsxdr::capture {

// How many calls are remembered after they have gone out, for retransmissions.
inline constexpr size_t kRecentCalls = 4096;

class Pairing {
 public:
  // With `one_stream`, a call and its reply are in the same stream.
  explicit Pairing(TrafficSink& sink, bool one_stream = false)
      : sink_(sink), one_stream_(one_stream) {}

  // Gives the sink an exchange if this completes one. `now` is any clock that does not go back.
  void Add(Message message, uint64_t now = 0);

  // Whether the partner of such a message is waiting.
  bool Awaits(const Connection& connection, int stream, uint32_t xid, bool is_reply) const;

  // These give up on partners, and give the sink the messages alone.
  void GiveUpBefore(uint64_t time, bool replies);
  void GiveUpBeyond(size_t memory);
  void Close(const Connection& connection);

 private:
  // The connection, the stream of the call, and the xid.
  using Key = std::tuple<uint64_t, int, uint32_t>;
  using Header = std::shared_ptr<const std::vector<std::byte>>;

  struct Waiting {
    Message message;
    uint64_t since = 0;
    uint64_t rank = 0;
    Header earlier_call;
  };
  using Queue = std::list<Waiting>;

  Key KeyOf(const Connection& connection, int stream, uint32_t xid, bool is_reply) const;
  Key KeyOf(const Message& message) const;
  Waiting Take(Queue::iterator waiting);
  void SendAlone(Queue::iterator waiting);
  void Send(const Exchange& exchange);

  TrafficSink& sink_;
  bool one_stream_;
  Queue queues_[2];  // Calls and replies, the oldest first.
  // An xid may come again, in a retransmission. All that wait under one key are of one type.
  std::multimap<Key, Queue::iterator> waiting_;
  size_t memory_ = 0;
  uint64_t next_rank_ = 0;
  absl::flat_hash_map<Key, Header> recent_;
  std::deque<Key> recent_order_;
};

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_PAIRING_H_
