#include "nfsxdr/testing/internal/damage.h"

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace nfsxdr::internal {
namespace {

using schema::Kind;
using schema::Type;

// One word, and a value that it must not have.
struct WrongWord {
  size_t offset;
  uint32_t value;
  std::string cause;
};

class WrongWordFinder {
 public:
  WrongWordFinder(const Outline& valid, testing::Entropy& entropy)
      : valid_(valid), entropy_(entropy) {}

  // By the kind of damage.
  std::map<std::string_view, std::vector<WrongWord>> Run() {
    for (const OutlineNode& node : valid_.nodes()) {
      if (!valid_.IsInBody(node)) Visit(node);
    }
    return std::move(found_);
  }

 private:
  void Visit(const OutlineNode& node) {
    const Type& type = *node.type;
    switch (type.kind) {
      case Kind::kBool:
      case Kind::kOptional:
        return Flag(node.begin);
      case Kind::kChain:
        return Flag(node.end - 4);
      case Kind::kEnum:
        return Enum(type, node.begin);
      case Kind::kUnion:
        return Discriminant(type, node.begin);
      case Kind::kFixedOpaque:
        return Padding(node, type.bound);
      case Kind::kOpaque:
      case Kind::kString:
        Padding(node, WordAt(valid_.bytes(), node.begin));
        return Length(node, 1);
      case Kind::kArray:
      case Kind::kBitmap:
        return Length(node, type.element->min_size);
      default:
        return;
    }
  }

  void Add(std::string_view kind, size_t offset, uint32_t value, std::string_view cause) {
    found_[kind].push_back({offset, value, std::to_string(value).append(cause)});
  }

  void Flag(size_t offset) {
    constexpr uint32_t kNoBools[] = {2, 0x100, 0x01000000, 0xffffffff};
    Add("bool", offset, entropy_.Pick(kNoBools), " is not a bool");
  }

  // Later RFCs may add to an open enum, so no value of one is wrong.
  void Enum(const Type& type, size_t offset) {
    if (type.open) return;
    int32_t value = entropy_.OneIn(4) ? -1 : 0;
    while (!schema::EnumeratorName(type, value).empty()) ++value;
    Add("enum", offset, value, std::string(" is not a value of ").append(type.name));
  }

  void Discriminant(const Type& type, size_t offset) {
    const Type& of = *type.fields[0].type;
    if (of.kind == Kind::kBool) return Flag(offset);
    if (of.kind == Kind::kEnum) Enum(of, offset);
    if (type.default_arm != nullptr) return;
    uint32_t value = entropy_.OneIn(2) ? 0x7fffffff : 0;
    while (schema::FindArm(type, value) != nullptr) ++value;
    Add("arm", offset, value, std::string(" selects no arm of ").append(type.name));
  }

  void Length(const OutlineNode& node, uint32_t least_each) {
    // The larger ones wrap in a decoder that pads or multiplies them in 32 bits.
    const size_t left = valid_.bytes().size() - node.begin - 4;
    const uint32_t lengths[] = {static_cast<uint32_t>(left / least_each + 1),
                                0x40000000,
                                0x7fffffff,
                                0x80000000,
                                0xfffffffd,
                                0xffffffff};
    Add("length", node.begin, entropy_.Pick(lengths), " is more than the rest of the input holds");
  }

  void Padding(const OutlineNode& node, uint32_t length) {
    if (length % 4 == 0) return;
    const auto byte = static_cast<uint32_t>(1 + entropy_.UpTo(254));
    const uint64_t from_end = entropy_.UpTo(3 - length % 4);
    found_["padding"].push_back({node.end - 4,
                                 WordAt(valid_.bytes(), node.end - 4) | byte << (8 * from_end),
                                 "the padding in this word is not zero"});
  }

  const Outline& valid_;
  testing::Entropy& entropy_;
  std::map<std::string_view, std::vector<WrongWord>> found_;
};

// Those that can be made longer than their bound, with all their bytes present.
std::vector<const OutlineNode*> BoundedValuesOf(const Outline& valid) {
  constexpr uint32_t kLargestBoundToPass = 4096;
  std::vector<const OutlineNode*> found;
  for (const OutlineNode& node : valid.nodes()) {
    const Kind kind = node.type->kind;
    const bool has_element = kind == Kind::kArray && node.end > node.begin + 4;
    if ((kind == Kind::kOpaque || kind == Kind::kString || has_element) &&
        node.type->bound <= kLargestBoundToPass && !valid.IsInBody(node)) {
      found.push_back(&node);
    }
  }
  return found;
}

Encoding OneOverBound(const Outline& valid, const OutlineNode& node) {
  const uint32_t count = node.type->bound + 1;
  if (node.type->kind != Kind::kArray) return EncodeOpaque(Encoding(count, std::byte{'x'}));
  const OutlineNode& first = (&node)[1];
  Encoding array;
  AppendWord(array, count);
  for (uint32_t i = 0; i < count; ++i) {
    Append(array, valid.bytes().first(first.end).subspan(first.begin));
  }
  return array;
}

}  // namespace

DamagedEncoding DamageOnce(const Outline& valid, testing::Entropy& entropy) {
  auto words = WrongWordFinder(valid, entropy).Run();
  const std::vector<const OutlineNode*> bounded = BoundedValuesOf(valid);
  std::vector<std::string_view> kinds = {"truncated", "trailing"};
  if (!bounded.empty()) kinds.emplace_back("bound");
  for (const auto& [kind, places] : words) kinds.push_back(kind);

  DamagedEncoding out = {Encoding(valid.bytes().begin(), valid.bytes().end()),
                         entropy.Pick(kinds),
                         valid.bytes().size(),
                         {}};
  std::string cause;
  if (out.kind == "truncated") {
    out.offset = static_cast<size_t>(entropy.UpTo(out.bytes.size() - 1));
    out.bytes.resize(out.offset);
    cause = "the input ends here";
  } else if (out.kind == "trailing") {
    AppendWord(out.bytes, static_cast<uint32_t>(entropy.Number(32)));
    cause = "4 bytes follow the value";
  } else if (out.kind == "bound") {
    const OutlineNode& node = *entropy.Pick(bounded);
    out.offset = node.begin;
    out.bytes = valid.Replaced(node, OneOverBound(valid, node));
    cause = std::string("the length is one over its bound of ")
                .append(std::to_string(node.type->bound));
  } else {
    const WrongWord& word = entropy.Pick(words[out.kind]);
    out.offset = word.offset;
    SetWordAt(out.bytes, word.offset, word.value);
    cause = word.cause;
  }
  out.reason = valid.PlaceOf(out.offset).append(": ").append(cause);
  return out;
}

}  // namespace nfsxdr::internal
