// JSON text in and out. Only json_value.cc includes the JSON library, which is slow to compile.

#ifndef NFSXDR_JSON_JSON_VALUE_H_
#define NFSXDR_JSON_JSON_VALUE_H_

#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace nfsxdr::internal {

// The protocol's deepest value needs less than half of this.
inline constexpr size_t kMaxJsonDepth = 64;

struct JsonValue;

// The elements of an array or the members of an object, in order. A key that is given twice is here
// twice. It is its own iterator.
class JsonChildren {
 public:
  JsonChildren() = default;
  JsonChildren(std::string_view nodes, bool has_keys) : nodes_(nodes), has_keys_(has_keys) {}

  // Takes linear time.
  size_t size() const;

  JsonChildren begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return nodes_.empty(); }
  JsonValue operator*() const;
  JsonChildren& operator++();

 private:
  JsonValue TakeFirst();

  std::string_view nodes_;
  bool has_keys_ = false;
};

// Borrows from its JsonDocument.
struct JsonValue {
  enum class Kind : char { kNull, kBool, kNumber, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  std::string_view key{};   // In an object.
  std::string_view text{};  // A string's contents; else the literal, so that no digit is lost.
  JsonChildren children{};
};

// Parsed JSON, in about three times the size of its text at most.
struct JsonDocument {
  JsonValue root() const { return *JsonChildren(nodes, false); }

  // A node is its kind, a length of 4 bytes, and then its text or the nodes of its children. Before
  // each member of an object comes a node for its key.
  std::string nodes;
};

// Errors give the line and column. `text` must be less than 1 GiB.
absl::StatusOr<JsonDocument> ParseJson(std::string_view text);

// A string literal in printable ASCII. `text` must be valid UTF-8.
std::string QuoteJson(std::string_view text);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_JSON_JSON_VALUE_H_
