#include "examples/server/connection.h"

#include <sys/sendfile.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace nfsxdr::server {
namespace {

constexpr auto kTurn = std::chrono::milliseconds(1);

bool WouldBlock(ssize_t result) { return result < 0 && (errno == EAGAIN || errno == EINTR); }

}  // namespace

Connection::Connection(Descriptor socket)
    : socket_(std::move(socket)),
      reader_({.max_size = kMaxMessageSize}),
      request_(new std::byte[kMaxMessageSize]) {}

Connection::Next Connection::Advance(Handler& handler) {
  const auto end_of_turn = std::chrono::steady_clock::now() + kTurn;
  do {
    if (!sending()) {
      const Progress received = Receive();
      if (received != Progress::kDone)
        return received == Progress::kBlocked ? Next::kReceive : Next::kClose;
      if (!handler.Handle(Bytes(request_.get(), reader_.record_size()), channel_))
        return Next::kClose;
      reply_.assign(channel_.reply().fragments().begin(), channel_.reply().fragments().end());
      unsent_ = reply_;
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

// A fragment without memory stands for the reply's one external payload.
ssize_t Connection::SendSome() {
  if (unsent_.front().iov_base == nullptr) {
    const ExternalPayload& payload = channel_.reply().externals().front();
    auto offset = static_cast<off_t>(payload.offset + payload.length - unsent_.front().iov_len);
    return sendfile(socket(), static_cast<int>(payload.handle), &offset, unsent_.front().iov_len);
  }
  const auto external = std::find_if(unsent_.begin(), unsent_.end(),
                                     [](const iovec& piece) { return piece.iov_base == nullptr; });
  msghdr message = {};
  message.msg_iov = unsent_.data();
  message.msg_iovlen = static_cast<size_t>(external - unsent_.begin());
  return sendmsg(socket(), &message, external != unsent_.end() ? MSG_MORE : 0);
}

Connection::Progress Connection::Send() {
  while (sending()) {
    // If sendfile sends nothing, the file has shrunk below the length that the reply announced.
    // Any filler would be wrong data, so the connection ends and the client asks again.
    const ssize_t count = SendSome();
    if (count <= 0) return WouldBlock(count) ? Progress::kBlocked : Progress::kBroken;
    for (auto left = static_cast<size_t>(count); left != 0;) {
      iovec& piece = unsent_.front();
      const size_t taken = std::min(left, piece.iov_len);
      if (piece.iov_base != nullptr)
        piece.iov_base = static_cast<std::byte*>(piece.iov_base) + taken;
      piece.iov_len -= taken;
      left -= taken;
      if (piece.iov_len == 0) unsent_ = unsent_.subspan(1);
    }
  }
  channel_.lent_file.reset();
  return Progress::kDone;
}

}  // namespace nfsxdr::server
