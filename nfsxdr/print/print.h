// Any protocol value as text, for logs and test failures. The text may change between releases.

#ifndef NFSXDR_PRINT_PRINT_H_
#define NFSXDR_PRINT_PRINT_H_

#include <cstddef>
#include <string>
#include <vector>

#include "nfsxdr/print/internal/encode_to_vector.h"
#include "nfsxdr/schema/schema.h"
#include "nfsxdr/schema/type_of.h"
#include "nfsxdr/xdr/text.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Decodes `encoding` as `type`, and returns it as text: one field a line, as `nfsxdr decode` prints
// it. If the encoding is malformed, the last line is the error.
std::string Print(const schema::Type& type, const Bytes& encoding);

// The same for a struct, union or enum of the protocol. For a value that cannot be encoded, the
// text is the error.
template <schema::Described T>
std::string Print(const T& value) {
  std::vector<std::byte> encoding;
  const Error error = internal::EncodeToVector(value, encoding);
  if (!error.ok()) return std::string("error: ").append(ToString(error)).append("\n");
  return Print(schema::TypeOf<T>(), encoding);
}

}  // namespace nfsxdr

#endif  // NFSXDR_PRINT_PRINT_H_
