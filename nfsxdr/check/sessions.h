// Sessions: the limits and slots of each session in the traffic (RFC 5661 §2.10.6).

#ifndef NFSXDR_CHECK_SESSIONS_H_
#define NFSXDR_CHECK_SESSIONS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "nfsxdr/check/compound.h"
#include "nfsxdr/check/scorecard.h"

namespace nfsxdr::check {

class Sessions {
 public:
  // Of sessions and slots together. Beyond it, all are forgotten.
  static constexpr size_t kMaxEntries = 65536;
  static constexpr uint32_t kMaxSlots = 1024;

  struct Turn {
    // The call repeats its slot's sequence ID, so the reply may have been made long before.
    bool is_retry = false;
    // It is another call all the same, and the reply may be that of the first (§2.10.6.1.3.1).
    bool is_false_retry = false;
    // The least `serial` of this session's calls that may still have been in flight.
    uint64_t oldest_in_flight = 0;
  };

  // Notes a call. `serial` counts the calls, and `server` tells one server from another.
  Turn TakeTurn(const std::string& server, const Compound& compound, const Body& call,
                uint64_t serial);
  // Holds the reply to a retry to the first reply. It must have decoded, and follow TakeTurn().
  void JudgeReplay(const std::string& server, const Compound& compound, const Turn& turn,
                   const Scorecard& card);
  void Created(const std::string& server, const CreateSession4Resok& granted);

  // Holds the exchange to the limits of its session, if those are known. Returns how many bytes
  // longer the reply could have been, or nothing if that is not known.
  std::optional<size_t> JudgeLimits(const std::string& server, const Compound& compound,
                                    size_t call_size, const Scorecard& card) const;

 private:
  struct Answer {
    uint32_t xid = 0;
    Nfsstat4 status{};
    size_t hash = 0;  // of the results after SEQUENCE's, which may be made anew
  };
  struct SlotUse {
    std::optional<uint32_t> sequenceid;  // of the last call that the server took
    size_t call_hash = 0;
    std::optional<Answer> answer;
    std::optional<uint64_t> in_flight;
  };
  struct Session {
    std::optional<ChannelAttrs4> channel;
    std::map<uint32_t, SlotUse> slots;
  };

  Session& Find(const std::string& server, const Sessionid4& id);

  std::map<std::pair<std::string, Sessionid4>, Session> sessions_;
  size_t entries_ = 0;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_SESSIONS_H_
