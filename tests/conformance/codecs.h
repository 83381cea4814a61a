// Our typed codec and rpcgen's, each called by a type's name.

#ifndef NFSXDR_TESTS_CONFORMANCE_CODECS_H_
#define NFSXDR_TESTS_CONFORMANCE_CODECS_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::testing {

struct TypedCodec {
  std::string_view name;
  // Decodes one value and, if that works, encodes it.
  void (*copy)(Decoder&, Encoder&);
};

// One for each struct and union in spec/.
std::span<const TypedCodec> TypedCodecs();
const TypedCodec& TypedCodecOf(std::string_view name);

struct Recoded {
  Error error;
  size_t consumed = 0;
  std::vector<std::byte> bytes;
};

// Decodes one value and encodes it again. A `fragment_size` other than 0 cuts both the input and
// the output's memory into pieces of that size, which takes the codec off its fast path.
Recoded Recode(const TypedCodec& codec, std::span<const std::byte> input, size_t fragment_size = 0);

// Every type that rpcgen made a routine for, and the RPC types that libtirpc has its own for.
bool ReferenceHas(std::string_view name);

// The same round through that routine. Nothing if it fails, or leaves bytes unread.
std::optional<std::vector<std::byte>> RecodeByReference(std::string_view name,
                                                        std::span<const std::byte> input);

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTS_CONFORMANCE_CODECS_H_
