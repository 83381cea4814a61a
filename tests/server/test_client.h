// A client that sends exactly what it is told to, through a socket or straight into a
// ServerConnection.
#ifndef TESTS_SERVER_TEST_CLIENT_H_
#define TESTS_SERVER_TEST_CLIENT_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/server/internal/system.h"
#include "nfsxdr/server/server_connection.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::server {

using internal::serving::OwnedFd;

class Transport {
 public:
  virtual ~Transport() = default;
  virtual void Send(const Bytes& record) = 0;
  // The next message; empty if there will be none.
  virtual Bytes Receive() = 0;
  virtual bool has_back_channel() const { return false; }
};

// Calls run on the thread that receives.
class DirectTransport final : public Transport {
 public:
  explicit DirectTransport(ServerCore& core, Trust trust = Trust::kAll)
      : connection(core, {trust}, [] {}) {}
  void Send(const Bytes& record) override;
  Bytes Receive() override;

  ServerConnection connection;
  std::optional<std::chrono::steady_clock::time_point> now;  // in place of the real clock

 private:
  void Feed();

  std::string unsent_;
  std::string received_;
  size_t returned_ = 0;
};

// To a port of the loopback interface. Aborts if it cannot connect, or waits for 40 seconds.
class SocketTransport final : public Transport {
 public:
  explicit SocketTransport(uint16_t port, int receive_buffer_size = 0);
  void Send(const Bytes& record) override;
  Bytes Receive() override;
  void AwaitFirstByte();
  int socket_fd() const { return socket_.get(); }

 private:
  bool ReceiveExactly(std::span<std::byte> target);

  OwnedFd socket_;
  std::vector<std::byte> buffer_;
};

// The result of the last operation.
template <class... Args>
using LastResult = decltype((std::declval<CompoundReply>().Get(OpHandle<Args>()), ...));

class TestClient {
 public:
  static constexpr ChannelAttrs4 kAmple = {.maxrequestsize = 2 << 20,
                                           .maxresponsesize = 2 << 20,
                                           .maxresponsesize_cached = 2 << 20,
                                           .maxoperations = 64,
                                           .maxrequests = 16};

  // Sets up a session, or aborts. Without an `owner` it is a new client.
  explicit TestClient(Transport& transport, const ChannelAttrs4& limits = kAmple,
                      std::string owner = "", bool completes_reclaim = true);
  // Shares the session of `other`.
  TestClient(Transport& transport, const TestClient& other, Slotid4 slot);

  // Results last until the next call. After a failure, status() is that of the failed operation.
  template <class... Args>
  LastResult<Args...> CallWithoutSequence(const Args&... operations) {
    SendWithoutSequence(operations...);
    return Receive<Args...>(0);
  }
  template <class... Args>
  LastResult<Args...> Call(const Args&... operations) {
    Send(operations...);
    return Receive<Args...>();
  }

  template <class... Args>
  void Send(const Args&... operations) {
    ++sequence.sequenceid;
    SendWithoutSequence(sequence, operations...);
  }
  template <class... Args>
  LastResult<Args...> Receive(uint32_t first_index = 1) {
    using Last = typename decltype((std::type_identity<Args>(), ...))::type;
    return NextReply().Get(
        OpHandle<Last>{first_index + static_cast<uint32_t>(sizeof...(Args)) - 1});
  }

  // Of a path below the root; empty if there is no such file.
  NfsFh4 HandleOf(const std::string& path);
  Open4Args OpenArgs(const Bytes& name, uint32_t access,
                     const std::optional<Createhow4>& how = {}) const;
  Clientid4 clientid() const { return clientid_; }

  // Later calls claim to be this user's. At first they claim the process's own.
  void Become(uint32_t uid, uint32_t gid, std::span<const uint32_t> groups = {});

  Sequence4Args sequence = {};  // as last sent
  CallHeader header = {.prog = kNfs4Program, .vers = kNfsV4, .proc = kNfsproc4Compound};

 private:
  template <class... Args>
  void SendWithoutSequence(const Args&... operations) {
    Encoder encoder(request_);
    const auto mark = BeginRecord(encoder);
    encoder.Put(header);
    CompoundClient compound(encoder);
    (compound.Add(operations), ...);
    SendRequest(FinishRecord(encoder, mark));
  }
  void SendRequest(bool encoded);
  CompoundReply& NextReply();

  Transport& transport_;
  Clientid4 clientid_ = 0;
  CredentialStorage credential_ = {};
  InlineXdrBuf<72 << 10> request_;
  std::optional<Decoder> decoder_;
  std::optional<CompoundReply> reply_;
};

// Aborts, saying `what`, unless `condition` holds.
void Insist(bool condition, const std::string& what);

}  // namespace nfsxdr::server

#endif  // TESTS_SERVER_TEST_CLIENT_H_
