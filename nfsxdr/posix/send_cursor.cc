// For files over 2 GiB in 32-bit programs; no off_t crosses this file's interface.
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64  // NOLINT
#endif

#include "nfsxdr/posix/send_cursor.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <ctime>

namespace nfsxdr {
namespace {

// Each sendfile is a trip through TCP. From this many on it is faster to gather them in a pipe.
constexpr size_t kMinPipedExternals = 8;
constexpr int kPipeSize = 1 << 20;
constexpr size_t kMaxBatch = 512;

// sendfile and splice take no MSG_NOSIGNAL.
class SigpipeBlock {
 public:
  SigpipeBlock() {
    sigemptyset(&sigpipe_);
    sigaddset(&sigpipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe_, &before_);
  }
  SigpipeBlock(const SigpipeBlock&) = delete;
  SigpipeBlock& operator=(const SigpipeBlock&) = delete;
  ~SigpipeBlock() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  void DiscardPending() const {
    const timespec no_wait = {};
    sigtimedwait(&sigpipe_, nullptr, &no_wait);
  }

 private:
  sigset_t sigpipe_ = {};
  sigset_t before_ = {};
};

}  // namespace

Sent SendCursor::SendTo(int socket) {
  if (state_ != Sent::kBlocked) return state_;
  if (!started_ && externals_.size() >= kMinPipedExternals) OpenPipe();
  started_ = true;
  if (externals_.empty() && last_external_.length == 0) return state_ = SendRest(socket);

  const SigpipeBlock block;
  state_ = CheckFiles();
  if (state_ == Sent::kAll) state_ = SendRest(socket);
  if (state_ == Sent::kFailed) block.DiscardPending();
  if (state_ != Sent::kBlocked) ClosePipe();
  return state_;
}

// Truncation zeroes the end of a page even if it is queued already. If that happened while the
// socket was full, it is not too late to leave the message unfinished.
Sent SendCursor::CheckFiles() {
  struct stat info = {};
  const bool shrank =
      last_external_.length != 0 && fstat(static_cast<int>(last_external_.handle), &info) == 0 &&
      S_ISREG(info.st_mode) &&
      static_cast<uint64_t>(info.st_size) < last_external_.offset + last_external_.length;
  return shrank ? Sent::kFileShrank : Sent::kAll;
}

Sent SendCursor::SendRest(int socket) {
  while (left_ != 0) {
    ssize_t count = -1;
    if (!fragments_.empty()) count = Put(has_pipe() ? pipe_[1] : socket);
    if (count < 0 && in_pipe_ != 0 && (fragments_.empty() || errno == EAGAIN))
      count = DrainPipe(socket);
    if (count == 0) return Sent::kFileShrank;
    if (count > 0 || errno == EINTR) continue;
    if (errno == EAGAIN) return Sent::kBlocked;
    error_ = errno;
    return Sent::kFailed;
  }
  return Sent::kAll;
}

// Writes the next external payload, or all the memory that precedes it.
ssize_t SendCursor::Put(int destination) {
  ssize_t count = 0;
  if (fragments_.front().iov_base == nullptr) {
    last_external_ = externals_.front();
    const int file = static_cast<int>(last_external_.handle);
    auto offset = static_cast<off_t>(last_external_.offset + into_fragment_);
    const size_t size = last_external_.length - into_fragment_;
    count = has_pipe() ? splice(file, &offset, destination, nullptr, size, SPLICE_F_NONBLOCK)
                       : sendfile(destination, file, &offset, size);
  } else {
    iovec batch[kMaxBatch];
    size_t pieces = 0;
    for (const iovec& fragment : fragments_.first(std::min(fragments_.size(), kMaxBatch))) {
      if (fragment.iov_base == nullptr) break;
      batch[pieces++] = fragment;
    }
    batch[0] = {static_cast<std::byte*>(fragments_.front().iov_base) + into_fragment_,
                fragments_.front().iov_len - into_fragment_};
    msghdr message = {};
    message.msg_iov = batch;
    message.msg_iovlen = pieces;
    const int more = pieces < fragments_.size() ? MSG_MORE : 0;
    count = has_pipe() ? writev(destination, batch, static_cast<int>(pieces))
                       : sendmsg(destination, &message, MSG_NOSIGNAL | more);
  }
  if (count > 0) Advance(static_cast<size_t>(count));
  return count;
}

ssize_t SendCursor::DrainPipe(int socket) {
  const ssize_t count =
      splice(pipe_[0], nullptr, socket, nullptr, in_pipe_, fragments_.empty() ? 0 : SPLICE_F_MORE);
  if (count > 0) {
    in_pipe_ -= static_cast<size_t>(count);
    left_ -= static_cast<size_t>(count);
  }
  return count;
}

void SendCursor::Advance(size_t count) {
  if (has_pipe()) {
    in_pipe_ += count;
  } else {
    left_ -= count;
  }
  into_fragment_ += count;
  while (!fragments_.empty() && into_fragment_ >= fragments_.front().iov_len) {
    into_fragment_ -= fragments_.front().iov_len;
    if (fragments_.front().iov_base == nullptr) externals_ = externals_.subspan(1);
    fragments_ = fragments_.subspan(1);
  }
}

// O_DIRECT keeps a write from being merged into the page before it. Without it, kernels that have
// CVE-2022-0847 would write a header into the file's own page.
void SendCursor::OpenPipe() {
  if (pipe2(pipe_, O_CLOEXEC | O_NONBLOCK | O_DIRECT) != 0) return;
  if (fcntl(pipe_[1], F_SETPIPE_SZ, kPipeSize) < 0) ClosePipe();
}

void SendCursor::ClosePipe() {
  for (int& end : pipe_) {
    if (end >= 0) close(end);
    end = -1;
  }
}

bool IsSlowLink(int socket) {
  constexpr uint64_t kScanBytesPerSecond = 1'250'000'000;
  // TCP paces a little above what the path has carried lately. This is the start of Linux's
  // tcp_info, of which the C library may declare less.
  struct {
    std::byte earlier[104];
    uint64_t pacing_rate;
  } info = {};
  socklen_t size = sizeof info;
  if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return false;
  return info.pacing_rate < kScanBytesPerSecond;
}

}  // namespace nfsxdr
