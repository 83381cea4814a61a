// Handler: turns an RPC message into its reply. No socket is involved.
#ifndef EXAMPLES_SERVER_HANDLER_H_
#define EXAMPLES_SERVER_HANDLER_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "examples/server/ring.h"
#include "examples/server/service.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::server {

// What one connection keeps from message to message: its session, and its last reply.
class Channel {
 public:
  Channel();

  // A whole record. The handle of an external payload is a file descriptor.
  XdrBuf& reply() { return reply_; }

  std::shared_ptr<Session> session;
  // Keeps an external payload's descriptor open. Reset it once the reply is sent.
  OpenFilePtr lent_file;
  bool slow_link = false;

 private:
  // Left uninitialised, so that only what is used takes memory.
  struct Memory {
    alignas(4096) std::byte pages[kMaxMessageSize];
    std::byte scratch[16 << 10];
    iovec fragments[UIO_MAXIOV];
    iovec page_list[1];
    ExternalPayload externals[32];
  };

  std::unique_ptr<Memory> memory_;
  XdrBuf reply_;
};

struct Counters {
  uint64_t compounds = 0;
  uint64_t reads = 0;
  uint64_t read_pluses = 0;
  uint64_t read_bytes = 0;  // the size of READ and READ_PLUS results
  uint64_t sendfiles = 0;
  uint64_t written_bytes = 0;
  uint64_t layouts = 0;

  Counters& operator+=(const Counters& other);
};

// One for each thread.
class Handler {
 public:
  explicit Handler(Service& service) : service_(service), ring_(service.options.use_uring) {}

  // Fills channel.reply(). Returns false if `message` is not one that can be answered.
  bool Handle(const Bytes& message, Channel& channel);

  bool lends() const { return service_.options.read == Sending::kSendfile; }
  const Counters& counters() const { return counters_; }

 private:
  void RunCompound(Decoder& arguments, Encoder& results, Channel& channel);

  Service& service_;
  Ring ring_;
  Counters counters_;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_HANDLER_H_
