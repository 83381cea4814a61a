// Valid values of any protocol type, from a seed or from a fuzzer's bytes.
//
//   Entropy entropy(data, size);
//   Arbitrary<Compound4Args> call(entropy);
//   MyDecoder(call.bytes());  // call->argarray, call->tag, ...

#ifndef NFSXDR_TESTING_ARBITRARY_H_
#define NFSXDR_TESTING_ARBITRARY_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/schema/type_of.h"
#include "nfsxdr/testing/entropy.h"  // IWYU pragma: export
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::testing {

// Every union of this type gets this discriminant, and the choices on the way there lead to at
// least one, unless it lies inside an opaque body or another forced arm rules it out.
struct ForcedArm {
  const schema::Type* type = nullptr;
  uint32_t discriminant = 0;
};

// For example ForceArm<NfsArgop4>(NfsOpnum4::kOpen).
template <schema::Described Union, class Discriminant>
ForcedArm ForceArm(Discriminant discriminant) {
  return {&schema::TypeOf<Union>(), static_cast<uint32_t>(discriminant)};
}

struct ArbitraryOptions {
  uint32_t max_elements = 3;  // In each array or linked list.
  // In each opaque or string. One with a bound of up to 1024 sometimes fills that instead.
  uint32_t max_bytes = 24;
  // Off by default, because libtirpc holds a string as a C string.
  bool nul_in_strings = false;
  std::vector<ForcedArm> arms{};
};

// An encoding in which enums have declared values, padding is zero, bitmaps have at most 4 words,
// and attribute lists, layout bodies and credentials hold what their selectors say. It is valid
// XDR; it need not make sense as NFS. Aborts if a forced arm does not exist.
std::vector<std::byte> ArbitraryEncoding(const schema::Type& type, Entropy& entropy,
                                         const ArbitraryOptions& options = {});

}  // namespace nfsxdr::testing

namespace nfsxdr::internal {
// Prints the decoder's error and aborts, unless it read everything.
void CheckDecodedWhole(Decoder& decoder);
}  // namespace nfsxdr::internal

namespace nfsxdr::testing {

// An arbitrary T, and the encoding that it borrows from. Moving it keeps both valid.
template <schema::Described T>
class Arbitrary {
 public:
  explicit Arbitrary(Entropy& entropy, const ArbitraryOptions& options = {})
      : bytes_(ArbitraryEncoding(schema::TypeOf<T>(), entropy, options)) {
    Decoder decoder(bytes_);
    (void)decoder.Get(value_);
    internal::CheckDecodedWhole(decoder);
  }
  Arbitrary(Arbitrary&&) noexcept = default;
  Arbitrary& operator=(Arbitrary&&) noexcept = default;

  std::span<const std::byte> bytes() const { return bytes_; }
  const T& operator*() const { return value_; }
  const T* operator->() const { return &value_; }

 private:
  std::vector<std::byte> bytes_;
  T value_{};
};

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_ARBITRARY_H_
