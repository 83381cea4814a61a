// A client's end of a back channel, which answers only when and how it is told to.
#ifndef TESTS_SERVER_CALLBACKS_H_
#define TESTS_SERVER_CALLBACKS_H_

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tests/server/test_client.h"

namespace nfsxdr::server {

inline constexpr uint32_t kCallbackProgram = 0x40000123;

struct ReceivedCallback {
  // Aborts unless `message` is CB_SEQUENCE and one of the operations below.
  explicit ReceivedCallback(const Bytes& message);

  // The whole record. `status` is that of the operation, which is left out if CB_SEQUENCE fails.
  std::string Reply(Nfsstat4 status = Nfsstat4::kOk, Nfsstat4 of_sequence = Nfsstat4::kOk) const;

  uint32_t xid = 0;
  uint32_t program = 0;
  std::optional<uint32_t> uid;
  CbSequence4Resok sequence;
  std::vector<ReferringCall4> referring;
  NfsCbOpnum4 operation{};  // CB_RECALL, CB_LAYOUTRECALL or CB_NOTIFY_LOCK
  NfsFh4 handle;
  Stateid4 stateid;
  std::string lock_owner;
};

// Puts callbacks aside, so that a TestClient sees only replies.
class CallbackTransport final : public Transport {
 public:
  // `now` is the server's clock.
  CallbackTransport(ServerCore& core, const std::chrono::steady_clock::time_point& now)
      : core_(core), now_(now) {
    Reconnect();
  }
  bool has_back_channel() const override { return true; }
  void Send(const Bytes& record) override { direct_->Send(record); }
  Bytes Receive() override;

  // Runs the server, and returns the callbacks that have come since the last time.
  std::vector<ReceivedCallback> TakeCallbacks();
  void Answer(const ReceivedCallback& callback, Nfsstat4 status = Nfsstat4::kOk,
              Nfsstat4 of_sequence = Nfsstat4::kOk);
  bool has_reply();
  void Reconnect();
  ServerConnection& connection() { return direct_->connection; }

 private:
  void Poll();

  ServerCore& core_;
  const std::chrono::steady_clock::time_point& now_;
  std::optional<DirectTransport> direct_;
  std::vector<ReceivedCallback> callbacks_;
  std::deque<std::string> replies_;
  std::string returned_;
};

}  // namespace nfsxdr::server

#endif  // TESTS_SERVER_CALLBACKS_H_
