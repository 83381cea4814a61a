// Connection: a non-blocking socket that takes a request, sends its reply, and only then takes the
// next. A peer that does not read its replies therefore costs no more memory.
#ifndef EXAMPLES_SERVER_CONNECTION_H_
#define EXAMPLES_SERVER_CONNECTION_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "examples/server/handler.h"
#include "examples/server/system.h"
#include "nfsxdr/rpc/rpc.h"

namespace nfsxdr::server {

class Connection {
 public:
  enum class Next : uint8_t { kReceive, kSend, kClose };

  explicit Connection(Descriptor socket);

  // Does what can be done without waiting, up to a fair share, and says what to wait for.
  Next Advance(Handler& handler);

  int socket() const { return socket_.get(); }
  // Whether a request or a reply is partly across.
  bool in_message() const { return sending() || reader_.offset() != record_start_; }
  bool has_session() const { return channel_.session != nullptr; }

 private:
  enum class Progress : uint8_t { kDone, kBlocked, kBroken };

  bool sending() const { return !unsent_.empty(); }
  Progress Receive();
  Progress Send();
  ssize_t SendSome();

  Descriptor socket_;
  RecordReader reader_;
  uint64_t record_start_ = 0;
  std::unique_ptr<std::byte[]> request_;
  Channel channel_;
  std::vector<iovec> reply_;
  std::span<iovec> unsent_;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_CONNECTION_H_
