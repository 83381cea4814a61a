// Cuts saved TCP streams into RPC records (RFC 5531 section 11), and pairs replies with calls.
// Unlike a transport, this keeps a record that was cut short, so that its start can be shown.

#ifndef NFSXDR_CLI_CONVERSATION_H_
#define NFSXDR_CLI_CONVERSATION_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace nfsxdr::cli {

// One record, borrowed from its stream.
struct Record {
  int stream = 0;  // 0 for the client's stream, 1 for the server's.
  size_t offset = 0;
  std::span<const std::byte> marked;  // With its record marks.
  bool complete = false;              // False if the stream ends inside it.

  // The message without its record marks, or at most the first `limit` bytes of it.
  std::vector<std::byte> Message(size_t limit = static_cast<size_t>(-1)) const;

  // Where in the stream a byte of Message() lies.
  size_t StreamOffset(size_t message_offset) const;
};

// A call and its reply, or one of them alone. A record that is neither stands as a call.
struct Exchange {
  std::optional<Record> call;
  std::optional<Record> reply;
};

// Every record of both streams, once. Either stream may hold calls; the other holds their replies,
// unless `from_server` is empty, in which case `from_client` may hold both.
std::vector<Exchange> PairRecords(std::span<const std::byte> from_client,
                                  std::span<const std::byte> from_server);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_CONVERSATION_H_
