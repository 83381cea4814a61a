// Valid values of any protocol type, from a seed or from a fuzzer's bytes.
//
//   Entropy entropy(data, size);
//   Arbitrary<Compound4Args> call(entropy);
//   MyDecoder(call.bytes());  // call->argarray, call->tag, ...

#ifndef NFSXDR_TESTING_ARBITRARY_H_
#define NFSXDR_TESTING_ARBITRARY_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/schema/type_of.h"
#include "nfsxdr/testing/entropy.h"  // IWYU pragma: export
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::testing {

// One arm of a union, to be chosen or avoided. Make it with ForceArm() or ExcludeArm().
struct ForcedArm {
  const schema::Type* type = nullptr;  // The union.
  uint32_t discriminant = 0;           // The value that selects the arm.
  bool excluded = false;               // Whether the arm is avoided instead of chosen.
};

// Makes every union of this type take this arm, or any one of several that are forced. Each value
// then holds at least one such union, unless the union lies inside an opaque body or another forced
// arm rules it out. For example ForceArm<NfsArgop4>(NfsOpnum4::kOpen).
template <schema::Described Union, class Discriminant>
ForcedArm ForceArm(Discriminant discriminant) {
  return {&schema::TypeOf<Union>(), static_cast<uint32_t>(discriminant)};
}

// Makes no union of this type take this arm. For example ExcludeArm<NfsArgop4>(NfsOpnum4::kCopy),
// for a codec that lacks COPY.
template <schema::Described Union, class Discriminant>
ForcedArm ExcludeArm(Discriminant discriminant) {
  return {&schema::TypeOf<Union>(), static_cast<uint32_t>(discriminant), true};
}

// Which values are made.
struct ArbitraryOptions {
  // The most elements in each array or linked list. What `runnable` adds to a COMPOUND comes on
  // top.
  uint32_t max_elements = 3;
  // The most bytes in each opaque or string. One with a bound of up to 1024 sometimes fills its
  // bound instead.
  uint32_t max_bytes = 24;
  // Whether a string may hold a NUL. Off by default, because libtirpc holds it as a C string.
  bool nul_in_strings = false;
  // The results of ForceArm() and ExcludeArm(), in any order.
  std::vector<ForcedArm> arms{};
  // Whether a COMPOUND or CB_COMPOUND is one that a server would run, or send in reply: it has
  // operations of its minor version, after SEQUENCE and the filehandles that they need, and only
  // the last result may be a failure. Unless set, this is true if no arm is forced.
  std::optional<bool> runnable{};
  // The minor version of a runnable COMPOUND: 0, 1 or 2. Unless set, it is 1 or 2, but 0 for a
  // forced operation that only 4.0 has.
  std::optional<uint32_t> minor_version{};
};

// Returns the encoding of an arbitrary `type`. Enums have declared values, padding is zero, bitmaps
// have at most 4 words, and attribute lists, layout bodies and credentials hold what their
// selectors say. Session ids, filehandles and stateids are made up. Once it has 16 MiB, all that
// follows is as small as can be. Prints why and aborts if an arm does not exist, or the options
// leave nothing to choose.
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
  // Decodes the result of ArbitraryEncoding(), and aborts as that does. It borrows neither
  // argument.
  explicit Arbitrary(Entropy& entropy, const ArbitraryOptions& options = {})
      : bytes_(ArbitraryEncoding(schema::TypeOf<T>(), entropy, options)) {
    Decoder decoder(bytes_);
    (void)decoder.Get(value_);
    internal::CheckDecodedWhole(decoder);
  }
  Arbitrary(Arbitrary&&) noexcept = default;
  Arbitrary& operator=(Arbitrary&&) noexcept = default;

  // The encoding, which lasts as long as this object.
  std::span<const std::byte> bytes() const { return bytes_; }
  // The value. Its opaques, strings and lists point into the encoding.
  const T& operator*() const { return value_; }
  // Gives access to the value's members.
  const T* operator->() const { return &value_; }

 private:
  std::vector<std::byte> bytes_;
  T value_{};
};

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_ARBITRARY_H_
