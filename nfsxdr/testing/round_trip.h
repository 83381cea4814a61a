// Checks that a codec gives back the bytes of every operation and arm of a type.
//
//   const bool ok = CheckRoundTrip("COMPOUND4args", [](auto in, auto out) {
//     return MyEncode(MyDecode(in), out);
//   }).ok();
#ifndef NFSXDR_TESTING_ROUND_TRIP_H_
#define NFSXDR_TESTING_ROUND_TRIP_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nfsxdr/testing/arbitrary.h"  // IWYU pragma: export

namespace nfsxdr::testing {

// Decodes `in`, encodes the value into `out`, and returns the number of bytes, or 0 if either step
// fails. `out` is more than twice as long as `in`, and is filled with 0xa5. Both last for the call.
using Recoder = std::function<size_t(std::span<const std::byte> in, std::span<std::byte> out)>;

// Which inputs CheckRoundTrip() tries.
struct RoundTripOptions {
  // The same seed gives the same inputs.
  uint64_t seed = 1;
  // The number of inputs for each way through the type's unions; at least 1. There are at least 50
  // times as many in all.
  uint32_t rounds = 20;
  // Exclude here the operations and arms that the codec does not have.
  ArbitraryOptions values{};
};

// The outcome of CheckRoundTrip(). It owns its members.
struct RoundTrip {
  // Whether the check ran, and every input came back the same.
  bool ok() const { return report.empty(); }

  // The smallest input that was found to fail; empty if none did, or the arguments were wrong.
  std::vector<std::byte> smallest{};
  // What was printed: that input in hex and by field, what became of it, and the other arms that
  // fail.
  std::string report{};
};

// Gives `recode` inputs with every operation and arm of `type`, a name from the RFCs, and shrinks
// those that do not come back the same. A failure, an unknown type or impossible options make a
// report, which is also printed to standard error. A crash in `recode` is not caught.
RoundTrip CheckRoundTrip(std::string_view type, const Recoder& recode,
                         const RoundTripOptions& options = {});

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_ROUND_TRIP_H_
