// Where each value lies in an encoding, for the code that changes one: the mutator, the shrinker
// and the maker of damaged messages.
#ifndef NFSXDR_TESTING_INTERNAL_OUTLINE_H_
#define NFSXDR_TESTING_INTERNAL_OUTLINE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::internal {

using Encoding = std::vector<std::byte>;

struct OutlineNode {
  static constexpr size_t kNoParent = SIZE_MAX;

  const schema::Type* type;
  size_t begin;
  size_t end;
  size_t parent;
  std::string_view name;
  uint32_t index;  // in a list; in a body, the selector's value or bit
};

// Borrows the encoding.
class Outline {
 public:
  // Nothing unless `bytes` is one whole, valid `type`.
  static std::optional<Outline> Of(const schema::Type& type, ByteSpan bytes);

  ByteSpan bytes() const { return bytes_; }
  // Each value stands before those inside it. The children of an opaque are what its body holds.
  const std::vector<OutlineNode>& nodes() const { return nodes_; }

  bool ParentIs(const OutlineNode& node, schema::Kind kind) const;
  bool IsInBody(const OutlineNode& node) const;
  // For example "offset 96, resarray[2].rpr_eof", with the path of the innermost value there.
  std::string PlaceOf(size_t offset) const;

  // A copy with other bytes for [begin, end), which lies inside the node `parent`. The lengths of
  // the bodies around it are kept right.
  Encoding Spliced(size_t parent, size_t begin, size_t end, ByteSpan replacement) const;
  Encoding Replaced(const OutlineNode& node, ByteSpan replacement) const {
    return Spliced(node.parent, node.begin, node.end, replacement);
  }
  // Copies without an element of an array or linked list, and with a new one beside it.
  Encoding Without(const OutlineNode& element) const;
  Encoding With(ByteSpan added, const OutlineNode& beside, bool before) const;

 private:
  ByteSpan bytes_;
  std::vector<OutlineNode> nodes_;
};

// A variable-length opaque: its length, `body` and the padding.
Encoding EncodeOpaque(ByteSpan body);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_TESTING_INTERNAL_OUTLINE_H_
