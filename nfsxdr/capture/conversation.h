// What two ports say to each other. It is kept back until it is known to be RPC, since any port may
// carry RPC, and any other protocol may carry a file that holds RPC messages.

#ifndef NFSXDR_CAPTURE_CONVERSATION_H_
#define NFSXDR_CAPTURE_CONVERSATION_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/capture/packet.h"
#include "nfsxdr/capture/pairing.h"

namespace nfsxdr::capture {

inline constexpr char kNotRpcOnNfsPort[] = "another protocol on NFS's port";

// What the conversations of one capture share.
struct Recording {
  std::string file;
  TrafficSink& sink;
  Pairing pairing{sink};
  Progress now{};
  uint64_t connections = 0;
  uint64_t messages = 0;
  std::set<std::string, std::less<>> unread_kinds{};

  void NoteUnread(std::string_view what, uint64_t packet, uint64_t packets = 1);
};

// A side is an index of `ends`. The places that it is given have their side as `stream`.
class Conversation {
 public:
  Conversation(Connection::Kind kind, const std::array<Endpoint, 2>& ends, std::string network,
               Recording& recording)
      : kind_(kind), ends_(ends), network_(std::move(network)), recording_(recording) {}

  void SetClient(int side) { client_ = client_.value_or(side); }
  // The connection began with something other than RPC.
  void SetNotRpc() { is_not_rpc_ = true; }

  void Add(Message message, bool starts_packet);
  void Add(Gap gap);
  // Looks at what a TCP segment carries, for NFS in a form that is not read.
  void Inspect(const Payload& payload, Stamp stamp);
  bool HasPartner(int side, const HeaderGuess& header) const;
  // Drops what is kept back.
  void Forget();
  void Close();

  bool is_rpc() const { return connection_ != nullptr; }
  size_t memory() const { return memory_; }

 private:
  struct Kept {
    std::variant<Message, Gap> event;
    HeaderGuess header{};
    size_t memory = 0;
  };

  std::optional<int> NfsClient() const;
  bool Convinces(const Message& message, const HeaderGuess& header, bool starts_packet) const;
  void Keep(Kept kept);
  void Open(int client);
  Place InConnection(Place place) const;

  Connection::Kind kind_;
  std::array<Endpoint, 2> ends_;
  std::string network_;
  Recording& recording_;
  std::optional<int> client_;
  bool is_not_rpc_ = false;
  std::string_view unread_;    // What it is, if it may be NFS and cannot be read.
  uint64_t first_packet_ = 0;  // Of those that Inspect() has seen.
  uint64_t packets_ = 0;
  std::vector<Kept> kept_;
  size_t memory_ = 0;
  std::shared_ptr<const Connection> connection_;
};

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_CONVERSATION_H_
