// Channel: the calls to one server and their replies, as bytes for a Transport to carry.
#ifndef NFSXDR_REMOTE_INTERNAL_CHANNEL_H_
#define NFSXDR_REMOTE_INTERNAL_CHANNEL_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/session/client_session.h"

namespace nfsxdr::internal::remote {

// Each method is as ClientSession's.
class Channel {
 public:
  virtual uint32_t connections() const = 0;
  virtual bool idle() const = 0;
  virtual ClientTime wake_time() const = 0;
  virtual Bytes Output(ClientTime now, uint32_t connection) = 0;
  virtual void Sent(size_t count, uint32_t connection) = 0;
  virtual std::span<const iovec> InputBuffers(uint32_t connection) = 0;
  virtual void Received(size_t count, ClientTime now, uint32_t connection) = 0;
  virtual bool awaits_reply() const = 0;
  virtual bool awaits_reply(uint32_t connection) const = 0;
  virtual bool broken() const = 0;
  virtual void Disconnected() = 0;
  virtual void Abort(const ClientError& why) = 0;
  virtual void Close() = 0;
  virtual uint64_t replies_received() const = 0;
  virtual uint64_t bytes_sent() const = 0;
  virtual uint64_t bytes_received() const = 0;

 protected:
  ~Channel() = default;
};

class SessionChannel final : public Channel {
 public:
  explicit SessionChannel(ClientSession& session) : session_(session) {}

  uint32_t connections() const override { return session_.options().connections; }
  bool idle() const override { return session_.idle(); }
  ClientTime wake_time() const override { return session_.wake_time(); }
  Bytes Output(ClientTime now, uint32_t connection) override {
    return session_.Output(now, connection);
  }
  void Sent(size_t count, uint32_t connection) override { session_.Sent(count, connection); }
  std::span<const iovec> InputBuffers(uint32_t connection) override {
    return session_.InputBuffers(connection);
  }
  void Received(size_t count, ClientTime now, uint32_t connection) override {
    session_.Received(count, now, connection);
  }
  bool awaits_reply() const override { return session_.awaits_reply(); }
  bool awaits_reply(uint32_t connection) const override {
    return session_.awaits_reply(connection);
  }
  bool broken() const override { return session_.broken(); }
  void Disconnected() override { session_.Disconnected(); }
  void Abort(const ClientError& why) override { session_.Abort(why); }
  void Close() override { session_.Close(); }
  uint64_t replies_received() const override { return session_.replies_received(); }
  uint64_t bytes_sent() const override { return session_.bytes_sent(); }
  uint64_t bytes_received() const override { return session_.bytes_received(); }

 private:
  ClientSession& session_;
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_CHANNEL_H_
