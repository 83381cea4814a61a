// Finds what an opaque body holds, from the earlier field that says so.

#ifndef NFSXDR_WALK_SELECTORS_H_
#define NFSXDR_WALK_SELECTORS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::internal {

// Calls `use(bit)` for each bit of a bitmap's words, lowest first, until it returns false.
template <class Use>
void ForEachBit(ByteSpan words, Use use) {
  for (size_t offset = 0; offset < words.size(); offset += 4) {
    for (uint32_t word = WordAt(words, offset); word != 0; word &= word - 1) {
      if (!use(uint64_t{offset} * 8 + __builtin_ctz(word))) return;
    }
  }
}

struct BodyContents {
  std::vector<const schema::BodyCase*> cases;  // In wire order, as far as they are known.
  std::optional<uint64_t> unknown_bit;         // What stopped the list, in a body with a bitmap.
};

// Remembers where the fields of the enclosing structs begin in the encoding.
class Selectors {
 public:
  // Forgets, at its end, the fields that were added during its life.
  class Scope {
   public:
    explicit Scope(Selectors& selectors) : selectors_(selectors), size_(selectors.fields_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { selectors_.fields_.resize(size_); }

   private:
    Selectors& selectors_;
    size_t size_;
  };

  void Add(std::string_view name, size_t offset) { fields_.push_back({name, offset}); }

  // `encoding` must hold the whole selector. Empty if the selector is outside the value at hand.
  BodyContents ContentsOf(const schema::Body& body, ByteSpan encoding) const {
    auto field = fields_.rbegin();
    while (field != fields_.rend() && field->name != body.selector) ++field;
    if (field == fields_.rend()) return {};

    BodyContents contents;
    const auto add = [&](uint64_t value) {
      const schema::BodyCase* found =
          value <= UINT32_MAX ? schema::FindCase(body, static_cast<uint32_t>(value)) : nullptr;
      if (found != nullptr) contents.cases.push_back(found);
      if (found == nullptr && body.by_bitmap) contents.unknown_bit = value;
      return found != nullptr;
    };
    const uint32_t word = WordAt(encoding, field->offset);
    if (body.by_bitmap) {
      ForEachBit(encoding.subspan(field->offset + 4, size_t{word} * 4), add);
    } else {
      add(word);
    }
    return contents;
  }

 private:
  struct Position {
    std::string_view name;
    size_t offset = 0;
  };

  std::vector<Position> fields_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_WALK_SELECTORS_H_
