#include "tests/fuzz/entry_points.h"

#include <algorithm>

#include "nfsxdr/print/print.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/testing/mutator.h"
#include "nfsxdr/walk/wire.h"
#include "nfsxdr/xdr/text.h"
#include "tests/support/require.h"

namespace nfsxdr::testing {
namespace {

constexpr size_t kSelectorSize = 2;
constexpr size_t kHeaderSize = 8;

const std::vector<EntryPoint>& AllEntryPoints() {
  static const std::vector<EntryPoint> all = EntryPoints();
  return all;
}

const EntryPoint& EntryPointOf(const uint8_t* input) {
  return AllEntryPoints()[Entropy(input, kSelectorSize).Bits(16) % AllEntryPoints().size()];
}

Encoding NewInput(Entropy& entropy) {
  Encoding input(kHeaderSize);
  for (std::byte& byte : input) byte = static_cast<std::byte>(entropy.Bits(8));
  const EntryPoint& entry = EntryPointOf(reinterpret_cast<const uint8_t*>(input.data()));
  internal::Append(
      input, entry.type != nullptr ? ArbitraryEncoding(*entry.type, entropy) : entry.make(entropy));
  return input;
}

size_t MutateInput(uint8_t* data, size_t size, size_t max_size, Entropy& entropy) {
  if (size < kHeaderSize || max_size <= kHeaderSize || entropy.OneIn(32)) {
    const Encoding input = NewInput(entropy);
    return Bytes(input).CopyTo({reinterpret_cast<std::byte*>(data), max_size});
  }
  data[kSelectorSize + entropy.UpTo(kHeaderSize - kSelectorSize - 1)] ^=
      entropy.OneIn(2) ? entropy.Bits(8) : 0;
  const schema::Type* type = EntryPointOf(data).type;
  data += kHeaderSize;
  size = std::min(size, max_size) - kHeaderSize;
  max_size -= kHeaderSize;
  if (type == nullptr) return kHeaderSize + LLVMFuzzerMutate(data, size, max_size);
  return kHeaderSize + Mutate(*type, data, size, max_size, entropy.Bits(64),
                              {.mutate_bytes = LLVMFuzzerMutate,
                               .keep_valid = false,
                               .values = {.nul_in_strings = true}});
}

void RunInput(const uint8_t* data, size_t size) {
  if (size < kHeaderSize) return;
  Entropy choices(Entropy(data, kHeaderSize).Bits(64));
  Encoding payload = ToVector(Bytes(data + kHeaderSize, size - kHeaderSize));
  const EntryPoint& entry = EntryPointOf(data);
  entry.run(entry, payload, choices);
}

}  // namespace

void Transcript::Add(uint64_t number) { text_.append(std::to_string(number)).append(";"); }

void Transcript::Add(const Bytes& bytes) {
  Add(bytes.size());
  text_.append(ToString(bytes));
}

void Transcript::Add(const Error& error) { text_.append(ToString(error)).append(";"); }

void CompareFlatAndSplit(const Encoding& input, Entropy& choices,
                         void (*observe)(const Bytes&, Entropy&, Transcript&)) {
  const size_t size = input.size();
  const Scattered forms[] = {Split(input, {&size, 1}), Split(input, choices)};
  Transcript seen[2];
  for (int i = 0; i < 2; ++i) {
    Entropy same = choices;
    observe(forms[i].bytes(), same, seen[i]);
  }
  NFSXDR_REQUIRE(seen[0] == seen[1]);
}

Encoding EncodeBothWays(Entropy& choices, void (*put)(Encoder&, const void*), const void* value) {
  Encoding plain;
  const bool encodable = internal::EncodeToVector(put, value, plain).ok();
  TestBuffer buffer(ArbitraryGeometry(choices, plain.size()));
  Encoder encoder(buffer.buf());
  put(encoder, value);
  if (encoder.Finish()) {
    NFSXDR_REQUIRE(encodable && buffer.buf().bytes() == Bytes(plain));
  } else {
    const ErrorCode code = encoder.error().code();
    NFSXDR_REQUIRE(!encodable || code == ErrorCode::kNoMemory || code == ErrorCode::kNoFragments);
  }
  return encodable ? plain : Encoding();
}

}  // namespace nfsxdr::testing

NFSXDR_FUZZ_SEEDS(nfsxdr::testing::NewInput,
                  std::max<size_t>(256, nfsxdr::testing::AllEntryPoints().size() * 2))

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  nfsxdr::testing::Entropy entropy(seed);
  return nfsxdr::testing::MutateInput(data, size, max_size, entropy);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nfsxdr::testing::RunInput(data, size);
  return 0;
}
