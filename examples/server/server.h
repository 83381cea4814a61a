// Server: listens on TCP, and gives each connection to the pool.
#ifndef EXAMPLES_SERVER_SERVER_H_
#define EXAMPLES_SERVER_SERVER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <thread>

#include "examples/server/options.h"
#include "examples/server/pool.h"
#include "examples/server/service.h"

namespace nfsxdr::server {

class Server {
 public:
  // Null, with `error` set, if it cannot start. Makes the process ignore SIGPIPE and SIGXFSZ, and
  // raises its limit on descriptors, to which it fits the limits in `options`.
  static std::unique_ptr<Server> Start(Options options, std::string& error);
  ~Server() { Stop(); }

  uint16_t port() const { return port_; }
  // Closes all connections, and returns what was done.
  Counters Stop();

 private:
  Server() = default;
  bool Listen(std::string& error);
  void AcceptUntilStopped();

  std::unique_ptr<Service> service_;
  std::unique_ptr<Pool> pool_;
  Descriptor listener_;
  uint16_t port_ = 0;
  std::thread acceptor_;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_SERVER_H_
