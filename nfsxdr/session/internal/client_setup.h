// ClientSetup: the calls that a ClientSession makes for itself, to get, keep and end a session.
#ifndef NFSXDR_SESSION_INTERNAL_CLIENT_SETUP_H_
#define NFSXDR_SESSION_INTERNAL_CLIENT_SETUP_H_

#include <chrono>
#include <cstdint>
#include <string>

#include "nfsxdr/session/client_call.h"

namespace nfsxdr {

class ClientFile;
class ClientSession;

namespace internal {

// Such as "4s" or "250ms".
std::string DurationText(std::chrono::milliseconds duration);

class ClientSetup final : public ClientCall {
 public:
  // All of a READ or WRITE message but its data.
  static constexpr uint32_t kHeaderRoom = 1024;
  // Room for that, for the headers of segments, and for other replies however small the reads are.
  static constexpr uint32_t kMessageRoom = 64 << 10;
  static constexpr uint32_t kOperations = 64;
  // SEQUENCE, PUTFH, OPEN, GETFH and GETATTR.
  static constexpr uint32_t kMinOperations = 5;

  explicit ClientSetup(ClientSession& session) : session_(session) {}

  // Whether other calls may be sent.
  bool ready() const { return step_ == Step::kReady; }
  bool has_step() const { return step_ != Step::kIdle && (!ready() || closing_); }
  // Passes over the steps that have nothing to do. False if none is left.
  bool ChooseStep();
  bool step_is_in_session() const { return step_ >= Step::kReclaim && step_ <= Step::kRenew; }
  ClientTime::duration renewal_period() const { return lease_ / 3; }

  void NeedSession();
  void Renew() { step_ = Step::kRenew; }
  void Close() { closing_ = step_ != Step::kIdle; }
  void Abandon();
  // These return false if starting again is of no use.
  bool SessionLost(bool server_may_have_it);
  bool StateExpired();

  // The files that are open, and so are to be opened again.
  void Add(ClientFile& file);
  void Remove(ClientFile& file);
  uint64_t NewOpenOwner() { return ++open_owners_; }

  void Encode(ClientRequest& request) override;
  void OnReply(const ClientReply& reply) override;
  void OnFailure(const ClientError& error) override;

 private:
  enum class Step : uint8_t {
    kIdle,
    kDestroyOldSession,
    kExchangeId,
    kCreateSession,
    kReclaim,
    kReclaimComplete,
    kReopen,
    kRenew,
    kReady,
    kDestroySession,
    kDestroyClientid,
  };

  void Exchanged(CompoundReply& results);
  void Created(CompoundReply& results);
  void Completed(CompoundReply& results);
  void Reopened(CompoundReply& results);
  void MarkFilesLost();

  ClientSession& session_;
  Step step_ = Step::kIdle;
  bool closing_ = false;
  bool has_session_ = false;
  bool has_worked_ = false;  // a SEQUENCE has succeeded
  Sequenceid4 create_sequence_ = 0;
  ClientTime::duration lease_ = std::chrono::seconds(30);  // until the server says
  ClientFile* files_ = nullptr;
  ClientFile* next_to_open_ = nullptr;
  ClientFile* opening_ = nullptr;
  uint64_t open_owners_ = 0;
};

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_INTERNAL_CLIENT_SETUP_H_
