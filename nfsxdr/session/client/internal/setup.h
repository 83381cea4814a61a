// ClientSetup: the calls that a ClientSession makes for itself, to get, keep and end a session.
#ifndef NFSXDR_SESSION_CLIENT_INTERNAL_SETUP_H_
#define NFSXDR_SESSION_CLIENT_INTERNAL_SETUP_H_

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "nfsxdr/session/client/client_call.h"
#include "nfsxdr/session/client/internal/opens.h"

namespace nfsxdr {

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
  bool ready() const {
    return step_ == Step::kReady && !must_reclaim_ && !must_repair_ && !must_replace_;
  }
  bool has_step() const {
    return step_ != Step::kIdle && (!ready() || closing_ || files.has_stateids_to_release());
  }
  // Passes over the steps that have nothing to do. False if none is left.
  bool ChooseStep();
  bool step_is_in_session() const { return step_ >= Step::kReclaim && step_ <= Step::kRenew; }
  // Whether there is a session, which is not being ended.
  bool keeps_session() const { return step_ >= Step::kReclaim && step_ <= Step::kReady; }
  ClientTime::duration renewal_period() const { return lease_ / 3; }

  void NeedSession();
  void Renew() { step_ = Step::kRenew; }
  void Close();
  void Abandon();
  // Returns false if starting again is of no use.
  bool SessionLost(bool server_may_have_it);
  // Has every open tested before any other call is sent.
  void RepairOpens() { must_repair_ = true; }
  // Takes the bits of sr_status_flags that have just come on.
  void HeedFlags(uint32_t raised);

  // Notes a request that was given up and may yet run. No new session begins until it cannot.
  void AddDoubt(const Sequence4Args& request) {
    if (has_session_) in_doubt_.push_back(request);
  }
  bool has_doubts() const { return !in_doubt_.empty(); }

  void Encode(ClientRequest& request) override;
  void OnReply(const ClientReply& reply) override;
  void OnFailure(const ClientError& error) override;
  // After OnReply(): kOk, or the status that calls for a pause before the next step.
  Nfsstat4 put_off_by() const { return put_off_by_; }

  OpenFiles files;

 private:
  enum class Step : uint8_t {
    kIdle,
    kSettleSlot,
    kBindConnection,
    kDestroySession,
    kExchangeId,
    kCreateSession,
    kReclaim,
    kReclaimComplete,
    kRepair,
    kRenew,
    kReady,
    kDestroyClientid,
  };

  void EndSession();
  void Settled(CompoundReply& results);
  void Destroyed(Nfsstat4 status);
  void Exchanged(CompoundReply& results);
  void Created(CompoundReply& results);
  void Completed(CompoundReply& results);
  void BeginReclaim();
  bool WantsBackChannel() const;

  ClientSession& session_;
  Step step_ = Step::kIdle;
  Nfsstat4 put_off_by_ = Nfsstat4::kOk;
  bool closing_ = false;
  bool has_session_ = false;
  bool has_worked_ = false;  // a SEQUENCE has succeeded
  bool must_reclaim_ = false;
  bool must_repair_ = false;
  bool must_replace_ = false;  // the session, whose back channel is beyond repair
  uint32_t replacements_ = 0;
  // CREATE_SESSION is unanswered. Sending the same again finds the session that it may have made.
  bool creating_ = false;
  Sequenceid4 create_sequence_ = 0;
  ClientTime::duration lease_ = std::chrono::seconds(30);  // until the server says
  std::vector<Sequence4Args> in_doubt_;
  size_t next_doubt_ = 0;
};

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_INTERNAL_SETUP_H_
