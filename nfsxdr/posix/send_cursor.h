// SendCursor: sends a finished message to a stream socket, its external payloads without a copy.
#ifndef NFSXDR_POSIX_SEND_CURSOR_H_
#define NFSXDR_POSIX_SEND_CURSOR_H_

#include <sys/types.h>
#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/xdr/xdr_buf.h"

namespace nfsxdr {

// How far SendCursor::SendTo() came. After kFileShrank and kFailed the peer has only part of a
// message, so close the socket; a client will ask again.
enum class Sent : uint8_t {
  kAll,         // the socket has taken the whole message
  kBlocked,     // the socket is full: call again when it can be written
  kFileShrank,  // a file no longer has the bytes that the message promises
  kFailed,      // a system call failed, and SendCursor::error() is its errno
};

// Sends one finished message to a stream socket, blocking or not, and its external payloads without
// a copy. The handle of each of those must be a file descriptor. For a message with many, it holds
// a pipe while it sends, if it can get one.
class SendCursor {
 public:
  // Borrows `message`, all that it borrows, and its file descriptors, until SendTo() returns
  // anything but kBlocked.
  explicit SendCursor(const XdrBuf& message)
      : fragments_(message.fragments()), externals_(message.externals()), left_(message.size()) {}
  SendCursor(const SendCursor&) = delete;
  SendCursor& operator=(const SendCursor&) = delete;
  ~SendCursor() { ClosePipe(); }

  // Sends as much as the socket takes. It raises no SIGPIPE, and goes on after other signals. Once
  // it has returned anything but kBlocked, it returns that again.
  [[nodiscard]] Sent SendTo(int socket);

  // How many bytes the socket has yet to take.
  size_t left() const { return left_; }
  // The errno after kFailed, and else 0.
  int error() const { return error_; }

 private:
  Sent SendRest(int socket);
  Sent CheckFiles();
  ssize_t Put(int destination);
  ssize_t DrainPipe(int socket);
  void Advance(size_t count);
  void OpenPipe();
  void ClosePipe();
  bool has_pipe() const { return pipe_[0] >= 0; }

  // What has gone neither to the socket nor to the pipe, less `into_fragment_` bytes.
  std::span<const iovec> fragments_;
  std::span<const ExternalPayload> externals_;
  size_t into_fragment_ = 0;
  size_t left_;
  ExternalPayload last_external_;  // that was begun
  int pipe_[2] = {-1, -1};
  size_t in_pipe_ = 0;
  Sent state_ = Sent::kBlocked;
  bool started_ = false;
  int error_ = 0;
};

// Whether a TCP socket now sends more slowly than a file can be copied and scanned for zeros, which
// is at about 10 Gb/s. False for any other descriptor. For FileOptions::slow_link.
bool IsSlowLink(int socket);

}  // namespace nfsxdr

#endif  // NFSXDR_POSIX_SEND_CURSOR_H_
