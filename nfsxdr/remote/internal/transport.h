// Transport: carries a ClientSession over TCP, and connects again when need be. It never blocks.
#ifndef NFSXDR_REMOTE_INTERNAL_TRANSPORT_H_
#define NFSXDR_REMOTE_INTERNAL_TRANSPORT_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "nfsxdr/remote/internal/events.h"
#include "nfsxdr/remote/internal/socket.h"
#include "nfsxdr/remote/remote_types.h"

namespace nfsxdr::internal::remote {

inline ClientError Interruption() { return {ClientError::Kind::kCancelled, "interrupted"}; }

class Transport {
 public:
  // It borrows all but `server` and `security`, and keeps its sockets in `events`.
  Transport(ClientSession& session, const RemoteOptions& options, Addresses server,
            const Security& security, const EventSet& events);

  // Takes what has arrived, and judges silence.
  void Receive(ClientTime now);
  // Sends what can be sent at once, or starts to connect.
  void Send(ClientTime now);
  // When those two have something to do, even if no socket is ready.
  ClientTime wake_time() const;

  // Gives up, unless the server is about to answer.
  void Interrupt(ClientTime now);
  // Adds to a refusal that the connection's port may be its cause, if so.
  ClientError Explain(ClientError error) const;

  // False until the first reply, and after it has given up, so that cleaning up does not wait all
  // over again.
  bool connected() const { return session_.replies_received() != replies_when_given_up_; }
  bool has_sockets() const { return lines_.front().socket.is_open(); }
  // Whether the server may have closed a connection unnoticed.
  bool MayBeStale(ClientTime now) const;

 private:
  struct Line {
    Line(const Security& security, uint32_t index) : socket(security), index(index) {}

    ClientSocket socket;
    const uint32_t index;
    bool connecting = false;
    bool blocked = false;  // the socket has no room, or is not yet connected
    bool watched_for_room = false;
    std::vector<std::byte> gathered;  // short requests, which go out together
    ClientTime active_at{};           // when a byte last came, or one began to be awaited
  };

  bool Expects(const Line& line) const;
  bool is_connecting() const;
  bool HasWork(ClientTime now) const { return !session_.idle() || now >= session_.wake_time(); }

  void Connect(ClientTime now);
  void ConnectFailed(int error, ClientTime now);
  void Ready(Line& line, uint32_t events, ClientTime now);
  bool FinishConnecting(Line& line, ClientTime now);
  void Read(Line& line, ClientTime now);
  bool TakeOutput(Line& line, ClientTime now);
  size_t Write(Line& line, const Bytes& bytes, ClientTime now);
  void WriteGathered(Line& line, ClientTime now);
  void Close();
  void Lose(ClientError why, ClientTime now);
  void GiveUp(const ClientError& why);

  ClientSession& session_;
  const RemoteOptions& options_;
  const Addresses server_;
  const addrinfo* address_;
  const EventSet& events_;
  std::deque<Line> lines_;
  size_t next_line_ = 0;
  uint64_t replies_when_given_up_ = 0;
  // Since a connection ended, with no reply after that.
  std::optional<ClientTime> lost_at_;
  uint64_t replies_when_lost_ = 0;
  ClientError why_lost_;
  ClientTime next_try_{};
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_TRANSPORT_H_
