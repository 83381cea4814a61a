// ReadTrial: one reply in the making, with a scenario, a buffer, and words before and after it.
#ifndef TESTS_KIT_READ_TRIAL_H_
#define TESTS_KIT_READ_TRIAL_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/testing/scenario.h"

// Records the first condition that does not hold.
#define NFSXDR_VERIFY(trial, condition) (trial).Expect(condition, #condition)

namespace nfsxdr::testing {

struct TrialSetup {
  explicit TrialSetup(Entropy& entropy);

  ScenarioPlan plan;
  ReadPlusPolicy policy;
  size_t words_before;
  // Nothing but the policy, the storage and, if `tight_scratch`, header room limits the reply.
  bool ample;
  bool tight_scratch = false;
  Geometry geometry;
};

class ReadTrial {
 public:
  // Leaves the encoder after the result's status, unless that has no room.
  explicit ReadTrial(const TrialSetup& setup);

  ReadScenario& scenario() { return scenario_; }
  Encoder& encoder() { return encoder_; }

  // Keeps the bytes alive, split or as if a transport would send them.
  Bytes Lend(const Bytes& bytes, Entropy& entropy);
  ExternalPayload LendExternally(const Bytes& bytes);

  // Ends the result as a server would, and checks the message around it. Returns the result.
  std::vector<std::byte> Finish(Nfsstat4 status);
  // The same, and then the oracle and the library's client must agree on it.
  Verdict FinishReadPlus(Nfsstat4 status);
  Verdict FinishRead(Nfsstat4 status);

  // Of the last Finish().
  const std::vector<std::byte>& result() const { return result_; }
  // The part of the request that is in the file.
  uint64_t available() const;

  void Expect(bool holds, const char* condition);
  std::string failure() const;

 private:
  ReadFacts Facts(Nfsstat4 status) const;
  void CheckVerdict(const Verdict& verdict);
  std::vector<std::byte> Message();

  const TrialSetup& setup_;
  ReadScenario scenario_;
  TestBuffer buffer_;
  Encoder encoder_;
  Slot<Nfsstat4> status_;
  Mark body_;
  std::vector<Scattered> lent_;
  std::vector<std::byte> external_;
  std::vector<std::byte> result_;
  std::string failure_;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_KIT_READ_TRIAL_H_
