// Checker: holds each message of a server to the rules that apply to it.

#ifndef NFSXDR_CHECK_CHECKER_H_
#define NFSXDR_CHECK_CHECKER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/check/compound.h"
#include "nfsxdr/check/envelope.h"
#include "nfsxdr/check/file_history.h"
#include "nfsxdr/check/findings.h"
#include "nfsxdr/check/layout_rules.h"
#include "nfsxdr/check/read_rules.h"
#include "nfsxdr/check/sessions.h"
#include "nfsxdr/check/writes/name_rules.h"
#include "nfsxdr/check/writes/write_history.h"
#include "nfsxdr/rpc/header.h"

namespace nfsxdr::check {

class Checker {
 public:
  // Borrows all three.
  Checker(Findings& findings, FileHistory& history, WriteHistory& writes)
      : findings_(findings), history_(history), writes_(writes) {}

  // Exchanges must come in the order that TrafficSink describes. Returns whether it is of a known
  // procedure, and has a whole reply whose RPC header decodes.
  bool Judge(const capture::Exchange& exchange);
  // Some calls are not in the traffic, and may have changed any file.
  void MissCalls(const capture::Place& place);

 private:
  // What has been made of an exchange so far. It borrows the exchange's bytes.
  struct Judged {
    bool has_header = false;
    Compound compound;
    bool is_sound = false;  // the reply is a whole COMPOUND4res
    // By operation: the reads and SEEKs whose form is right. They borrow from `compound`.
    std::vector<std::optional<Claim>> claims;
  };
  // The exchange of a COMPOUND. `reply` is null if it has no results that can be judged.
  struct Visit {
    const capture::Exchange& exchange;
    Body call;
    const Body* reply;
    std::string server;
  };

  std::optional<Body> OpenReply(const capture::Exchange& exchange, const Envelope& envelope,
                                Judged& judged);
  void JudgeCompound(const Visit& visit, Judged& judged);
  void JudgeOperations(const Visit& visit, const Scorecard& card, Judged& judged);
  void Remember(const Visit& visit, const Judged& judged, const Sessions::Turn& turn);
  void JudgeWrites(const Visit& visit, const Judged& judged, const Sessions::Turn& turn,
                   const std::vector<FileKey>& trail);
  void MissChange(const FileKey& file, const Moment& when);
  void RememberLoneReply(const capture::Message& reply);
  Moment MomentOf(const capture::Exchange& exchange, uint64_t oldest_in_flight) const;

  Findings& findings_;
  FileHistory& history_;
  WriteHistory& writes_;
  Sessions sessions_;
  NameRules names_;
  LayoutRules layouts_;
  uint64_t serial_ = 0;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_CHECKER_H_
