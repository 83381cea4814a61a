#include "examples/server/connection.h"

#include <sys/socket.h>

#include <chrono>
#include <utility>

namespace nfsxdr::server {
namespace {

constexpr auto kTurn = std::chrono::milliseconds(1);

bool WouldBlock(ssize_t result) { return result < 0 && (errno == EAGAIN || errno == EINTR); }

}  // namespace

Connection::Connection(Service& service, Descriptor socket)
    : socket_(std::move(socket)),
      reader_({.max_size = kMaxMessageSize}),
      request_(new std::byte[kMaxMessageSize]),
      handler_(service) {}

Connection::Next Connection::Advance(Worker& worker) {
  const auto end_of_turn = std::chrono::steady_clock::now() + kTurn;
  do {
    if (!sending()) {
      const Progress received = Receive();
      if (received != Progress::kDone)
        return received == Progress::kBlocked ? Next::kReceive : Next::kClose;
      const bool slow_link = handler_.lends() && IsSlowLink(socket());
      if (!handler_.Handle(Bytes(request_.get(), reader_.record_size()), worker, slow_link))
        return Next::kClose;
      reply_.emplace(handler_.reply());
    }
    const Progress sent = Send();
    if (sent != Progress::kDone) return sent == Progress::kBlocked ? Next::kSend : Next::kClose;
  } while (std::chrono::steady_clock::now() < end_of_turn);
  return Next::kReceive;
}

// The record's fragments land one behind the other. WRITE hands its data to the file from there.
Connection::Progress Connection::Receive() {
  while (reader_.ok()) {
    std::span<std::byte> target = reader_.mark_buffer();
    if (target.empty())
      target = std::span(request_.get(), reader_.record_size()).last(reader_.wanted());
    const ssize_t count = recv(socket(), target.data(), target.size(), 0);
    if (count <= 0) return WouldBlock(count) ? Progress::kBlocked : Progress::kBroken;
    if (reader_.Received(static_cast<size_t>(count))) {
      record_start_ = reader_.offset();
      return Progress::kDone;
    }
  }
  return Progress::kBroken;
}

Connection::Progress Connection::Send() {
  const Sent sent = reply_->SendTo(socket());
  if (sent == Sent::kBlocked) return Progress::kBlocked;
  reply_.reset();
  handler_.ReplySent();
  return sent == Sent::kAll ? Progress::kDone : Progress::kBroken;
}

}  // namespace nfsxdr::server
