// Simulations whose server, clients, work and mishaps are made up. Each returns a complaint, or
// nothing.
#ifndef TESTS_CLIENT_SCENARIOS_H_
#define TESTS_CLIENT_SCENARIOS_H_

#include <optional>
#include <string>

#include "tests/client/simulated_cluster.h"
#include "tests/client/simulation.h"

namespace nfsxdr::testing {

std::string CheckOneWriter(Entropy& entropy, SimulationTally& tally);
std::string CheckManyWriters(Entropy& entropy, SimulationTally& tally);
// Requests of every kind on one file, some cancelled, over several connections and beside a rival
// for its lock.
std::string CheckManyRequests(Entropy& entropy, SimulationTally& tally);
// Requests of every kind through layouts, which are recalled and revoked while servers fail. If it
// `garbles`, the servers' bytes are changed too, and all must only come to an end.
std::string CheckManyLayouts(Entropy& entropy, ClusterTally& tally, bool garbles);

// A writer gives up on a round that is lost more often.
inline constexpr int kMaxMishaps = 8;

ServerHabits AnyHabits(Entropy& entropy);
ClientOptions AnyClientOptions(Entropy& entropy);
SparseReadOptions AnyReadOptions(Entropy& entropy);
SparseWriteOptions AnyWriteOptions(Entropy& entropy);
// Runs of data and zeros, most of them whole blocks.
std::string MakeContents(Entropy& entropy);

// An operation that must not run twice, and after it one that the server may put off.
class Removal final : public ClientCall {
 public:
  void Encode(ClientRequest& request) override {
    request.Add(Putrootfh4Args{}, Remove4Args{name}, Getattr4Args{{Attr::kSize}});
  }
  void OnReply(const ClientReply& reply) override {
    outcome = ClientError::Of(reply.Decode(Putrootfh4Res(), Remove4Res()));
  }
  void OnFailure(const ClientError& error) override { outcome = error; }

  std::string name;
  std::optional<ClientError> outcome;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_SCENARIOS_H_
