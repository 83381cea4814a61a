// Lets one fuzz target serve many entry points, each with its own type of input. An input is two
// bytes that pick the entry point, six that seed all other choices, and then the payload.
#ifndef TESTS_FUZZ_ENTRY_POINTS_H_
#define TESTS_FUZZ_ENTRY_POINTS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/testing/entropy.h"
#include "nfsxdr/xdr/xdr.h"
#include "tests/fuzz/seeds.h"

namespace nfsxdr::testing {

using Encoding = std::vector<std::byte>;

struct EntryPoint {
  // The payload's type, which guides mutation. If null, `make` gives a first payload.
  const schema::Type* type = nullptr;
  void (*run)(const EntryPoint& self, Encoding& payload, Entropy& choices) = nullptr;
  Encoding (*make)(Entropy& entropy) = nullptr;
};

// Each target defines it. An entry point that is listed more often gets more of the time.
std::vector<EntryPoint> EntryPoints();

// All that was seen of an input, for comparing.
class Transcript {
 public:
  void Add(uint64_t number);
  void Add(const Bytes& bytes);
  void Add(const Error& error);

  friend bool operator==(const Transcript&, const Transcript&) = default;

 private:
  std::string text_;
};

// Requires the same transcript from `input` in one piece and in many, given the same choices.
void CompareFlatAndSplit(const Encoding& input, Entropy& choices,
                         void (*observe)(const Bytes& input, Entropy& choices, Transcript& seen));

// The same, as an entry point's `run`.
template <auto kObserve>
void FlatAndSplit(const EntryPoint&, Encoding& payload, Entropy& choices) {
  CompareFlatAndSplit(payload, choices, kObserve);
}

// Encodes into plain memory and into an arbitrary geometry. Requires the same bytes from both,
// unless the second has no room, and returns them. Empty if the value cannot be encoded.
Encoding EncodeBothWays(Entropy& choices, void (*put)(Encoder&, const void*), const void* value);

template <class T>
Encoding EncodeBothWays(Entropy& choices, const T& value) {
  return EncodeBothWays(
      choices, [](Encoder& encoder, const void* it) { encoder.Put(*static_cast<const T*>(it)); },
      &value);
}

}  // namespace nfsxdr::testing

#endif  // TESTS_FUZZ_ENTRY_POINTS_H_
