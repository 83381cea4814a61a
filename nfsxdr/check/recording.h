// RecordingCheck: judges the servers in a capture or in saved streams.

#ifndef NFSXDR_CHECK_RECORDING_H_
#define NFSXDR_CHECK_RECORDING_H_

#include <cstdint>
#include <optional>
#include <set>

#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/check/checker.h"
#include "nfsxdr/check/file_history.h"
#include "nfsxdr/check/findings.h"
#include "nfsxdr/check/local_copy.h"

namespace nfsxdr::check {

class RecordingCheck final : public capture::TrafficSink {
 public:
  // Borrows both. `copy` may be null. `is_whole` says that saved streams have lost nothing.
  RecordingCheck(const LocalCopy* copy, Findings& findings, bool is_whole = false,
                 Writers writers = Writers::kAnyone)
      : findings_(findings),
        is_whole_(is_whole),
        history_(copy, findings),
        writes_(writers, findings),
        checker_(findings, history_, writes_) {}

  void OnExchange(const capture::Exchange& exchange) override;
  void OnGap(const capture::Gap& gap) override;
  void OnUnread(const capture::Unread& unread) override;
  void OnClose(const capture::Connection& connection) override;

  // Records what had to wait for the end of the traffic. More traffic may follow.
  void Finish();

 private:
  bool MayHideLosses(const capture::Place& place) const;
  void JudgeHeld();
  void Judge(const capture::Exchange& exchange);
  void JudgeFraming(const capture::Exchange& exchange);
  void JudgeShortMark();

  Findings& findings_;
  bool is_whole_;
  FileHistory history_;
  WriteHistory writes_;
  Checker checker_;
  // The connections whose last message from the server was a whole NFS reply. Any other may be out
  // of step, having taken a file's data for a message.
  std::set<uint64_t> in_step_;
  std::set<uint64_t> after_gap_;  // those in which no reply has yet followed a gap
  bool lacks_replies_ = false;
  bool has_unread_ = false;
  std::optional<capture::Exchange> held_;  // of saved streams: the one that waits for the next
  // Of saved streams: the last reply that no record follows, and the last gap that follows one.
  std::optional<capture::Exchange> doubtful_;
  std::optional<capture::Gap> gap_;
  std::optional<capture::Place> first_break_;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_RECORDING_H_
