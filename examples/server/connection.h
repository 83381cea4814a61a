// Connection: a non-blocking socket that takes a request, sends its reply, and only then takes the
// next. A peer that does not read its replies therefore costs no more memory.
#ifndef EXAMPLES_SERVER_CONNECTION_H_
#define EXAMPLES_SERVER_CONNECTION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "examples/server/handler.h"
#include "examples/server/system.h"
#include "nfsxdr/posix/send_cursor.h"
#include "nfsxdr/rpc/rpc.h"

namespace nfsxdr::server {

class Connection {
 public:
  enum class Next : uint8_t { kReceive, kSend, kClose };

  Connection(Service& service, Descriptor socket);

  // Does what can be done without waiting, up to a fair share, and says what to wait for.
  Next Advance(Worker& worker);

  int socket() const { return socket_.get(); }
  // Whether a request or a reply is partly across.
  bool in_message() const { return sending() || reader_.offset() != record_start_; }
  bool has_session() const { return handler_.had_session(); }

 private:
  enum class Progress : uint8_t { kDone, kBlocked, kBroken };

  bool sending() const { return reply_.has_value(); }
  Progress Receive();
  Progress Send();

  Descriptor socket_;
  RecordReader reader_;
  uint64_t record_start_ = 0;
  std::unique_ptr<std::byte[]> request_;
  Handler handler_;
  std::optional<SendCursor> reply_;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_CONNECTION_H_
