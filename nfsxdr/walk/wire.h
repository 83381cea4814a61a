// Words and bytes in one flat buffer, for the code that follows the schema at run time.

#ifndef NFSXDR_WALK_WIRE_H_
#define NFSXDR_WALK_WIRE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "nfsxdr/xdr/internal/words.h"

namespace nfsxdr::internal {

using ByteSpan = std::span<const std::byte>;

inline ByteSpan AsBytes(std::string_view text) { return std::as_bytes(std::span(text)); }

inline std::string_view AsText(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline uint32_t WordAt(ByteSpan bytes, size_t offset) { return LoadWord<uint32_t>(&bytes[offset]); }

inline void SetWordAt(std::span<std::byte> bytes, size_t offset, uint32_t word) {
  StoreWord(&bytes[offset], word);
}

inline void AppendWord(std::vector<std::byte>& out, uint32_t word) {
  out.resize(out.size() + 4);
  SetWordAt(out, out.size() - 4, word);
}

inline void Append(std::vector<std::byte>& out, ByteSpan bytes) {
  out.insert(out.end(), bytes.begin(), bytes.end());
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_WALK_WIRE_H_
