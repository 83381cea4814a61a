// Connection: RPC records over TCP.
#ifndef EXAMPLES_CLIENT_CONNECTION_H_
#define EXAMPLES_CLIENT_CONNECTION_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "examples/common/descriptor.h"
#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::examples {

// After an error it is of no further use.
class Connection {
 public:
  // `timeout` is how long the server may keep silent, now or later. `max_record` bounds a reply.
  static absl::StatusOr<Connection> Open(const std::string& host, uint16_t port,
                                         absl::Duration timeout, size_t max_record);

  absl::Status Send(std::span<const iovec> record);

  // The next message, in the buffer that the kernel copied it to. Valid until the next call.
  absl::StatusOr<Bytes> Receive();

  uint64_t bytes_sent() const { return bytes_sent_; }
  // In both directions.
  uint64_t wire_bytes() const { return bytes_sent_ + reader_.offset(); }

 private:
  Connection(absl::Duration timeout, size_t max_record)
      : timeout_(timeout), reader_({.max_size = max_record}), record_(max_record) {}

  void ApplyTimeout();
  void HurryIfInterrupted();
  absl::Status SocketError(const char* doing) const;

  Descriptor socket_;
  absl::Duration timeout_;
  RecordReader reader_;
  std::vector<std::byte> record_;
  uint64_t bytes_sent_ = 0;
};

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_CLIENT_CONNECTION_H_
