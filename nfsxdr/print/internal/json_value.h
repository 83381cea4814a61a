// JSON text in and out. Only json_value.cc includes the JSON library, which is slow to compile.

#ifndef NFSXDR_PRINT_INTERNAL_JSON_VALUE_H_
#define NFSXDR_PRINT_INTERNAL_JSON_VALUE_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace nfsxdr::internal {

// The protocol's deepest value needs less than half of this.
inline constexpr size_t kMaxJsonDepth = 64;

struct JsonValue {
  enum class Kind { kNull, kBool, kNumber, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  std::string key{};   // In an object.
  std::string text{};  // A string's contents; else the literal, so that no digit is lost.
  std::vector<JsonValue> children{};  // In order. A key that is given twice is here twice.
};

// Errors give the line and column.
absl::StatusOr<JsonValue> ParseJson(std::string_view text);

// A string literal in printable ASCII. `text` must be valid UTF-8.
std::string QuoteJson(std::string_view text);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_PRINT_INTERNAL_JSON_VALUE_H_
