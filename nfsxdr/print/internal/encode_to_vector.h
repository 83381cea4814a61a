// Encodes a value of unknown size on the heap, where speed does not matter.

#ifndef NFSXDR_PRINT_INTERNAL_ENCODE_TO_VECTOR_H_
#define NFSXDR_PRINT_INTERNAL_ENCODE_TO_VECTOR_H_

#include <cstddef>
#include <vector>

#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// Not a template, so that each type adds only a call of Put().
Error EncodeToVector(void (*put)(Encoder&, const void*), const void* value,
                     std::vector<std::byte>& out);

template <class T>
Error EncodeToVector(const T& value, std::vector<std::byte>& out) {
  return EncodeToVector(
      [](Encoder& encoder, const void* erased) { encoder.Put(*static_cast<const T*>(erased)); },
      &value, out);
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_PRINT_INTERNAL_ENCODE_TO_VECTOR_H_
