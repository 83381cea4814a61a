#include "nfsxdr/testing/internal/outline.h"

#include <utility>

#include "nfsxdr/walk/selectors.h"
#include "nfsxdr/walk/shape.h"

namespace nfsxdr::internal {
namespace {

using schema::Kind;
using schema::Type;

class Outliner {
 public:
  explicit Outliner(ByteSpan bytes) : bytes_(bytes) {}

  std::optional<std::vector<OutlineNode>> Run(const Type& type) {
    if (!Value(type, OutlineNode::kNoParent) || at_ != bytes_.size()) return std::nullopt;
    return std::move(nodes_);
  }

 private:
  bool Skip(uint64_t size) {
    if (Padded(size) > bytes_.size() - at_) return false;
    at_ += static_cast<size_t>(Padded(size));
    return true;
  }

  bool Word(uint32_t& word) {
    if (!Skip(4)) return false;
    word = WordAt(bytes_, at_ - 4);
    return true;
  }

  bool Scalar(const Type& type, uint32_t& word) {
    if (!Word(word)) return false;
    if (type.kind == Kind::kBool) return word <= 1;
    return type.kind != Kind::kEnum || type.open ||
           !schema::EnumeratorName(type, static_cast<int32_t>(word)).empty();
  }

  bool Value(const Type& type, size_t parent, std::string_view name = {}, uint32_t index = 0) {
    const size_t self = nodes_.size();
    nodes_.push_back({&type, at_, at_, parent, name, index});
    if (!Inside(type, self)) return false;
    nodes_[self].end = at_;
    return true;
  }

  bool Inside(const Type& type, size_t self) {
    uint32_t word = 0;
    switch (type.kind) {
      case Kind::kBool:
      case Kind::kEnum:
        return Scalar(type, word);
      case Kind::kOpaque:
      case Kind::kString:
        return Word(word) && word <= type.bound && Skip(word);
      case Kind::kFixedArray:
        return Repeat(type, type.bound, self);
      case Kind::kArray:
      case Kind::kBitmap:
        return Word(word) && word <= type.bound && Repeat(type, word, self);
      case Kind::kOptional:
        return Word(word) && word <= 1 && Repeat(type, word, self);
      case Kind::kChain:
        for (uint32_t i = 0; Word(word); ++i) {
          if (word != 1) return word == 0;
          if (!Value(*type.element, self, {}, i)) break;
        }
        return false;
      case Kind::kStruct:
        return Members(type, self);
      case Kind::kUnion: {
        if (!Scalar(*type.fields[0].type, word)) return false;
        const schema::Field* arm = schema::FindArm(type, word);
        return arm != nullptr &&
               (arm->type == nullptr || Value(*arm->type, self, NameInPath(*arm)));
      }
      default:
        return Skip(type.min_size);
    }
  }

  bool Repeat(const Type& type, uint32_t count, size_t self) {
    if (count > bytes_.size() - at_) return false;
    for (uint32_t i = 0; i < count; ++i) {
      if (!Value(*type.element, self, {}, i)) return false;
    }
    return true;
  }

  bool Members(const Type& type, size_t self) {
    const Selectors::Scope scope(selectors_);
    for (const schema::Field& field : type.fields) {
      selectors_.Add(field.name, at_);
      const size_t member = nodes_.size();
      if (!Value(*field.type, self, field.name)) return false;
      if (field.body != nullptr) TryBody(*field.body, member);
    }
    return true;
  }

  // A body that does not hold what its selector says is still a valid opaque.
  void TryBody(const schema::Body& body, size_t opaque) {
    const size_t end = std::exchange(at_, nodes_[opaque].begin + 4);
    const size_t length = WordAt(bytes_, at_ - 4);
    const ByteSpan whole = std::exchange(bytes_, bytes_.first(at_ + length));
    bool valid = true;
    for (const schema::BodyCase* value : selectors_.ContentsOf(body, whole).cases) {
      valid = valid && Value(*value->type, opaque, body.by_bitmap ? value->name : "", value->value);
    }
    if (!valid || at_ != end) nodes_.resize(opaque + 1);
    bytes_ = whole;
    at_ = end;
  }

  ByteSpan bytes_;
  size_t at_ = 0;
  std::vector<OutlineNode> nodes_;
  Selectors selectors_;
};

// Modulo 2^32.
void AddToWord(Encoding& bytes, size_t offset, size_t change) {
  SetWordAt(bytes, offset, WordAt(bytes, offset) + static_cast<uint32_t>(change));
}

}  // namespace

std::optional<Outline> Outline::Of(const Type& type, ByteSpan bytes) {
  std::optional<std::vector<OutlineNode>> nodes = Outliner(bytes).Run(type);
  if (!nodes) return std::nullopt;
  Outline outline;
  outline.bytes_ = bytes;
  outline.nodes_ = std::move(*nodes);
  return outline;
}

bool Outline::ParentIs(const OutlineNode& node, Kind kind) const {
  return node.parent != OutlineNode::kNoParent && nodes_[node.parent].type->kind == kind;
}

bool Outline::IsInBody(const OutlineNode& node) const {
  return node.parent != OutlineNode::kNoParent &&
         (ParentIs(node, Kind::kOpaque) || IsInBody(nodes_[node.parent]));
}

std::string Outline::PlaceOf(size_t offset) const {
  std::string path;
  for (const OutlineNode& node : nodes_) {
    if (offset < node.begin || offset >= node.end) continue;
    const auto add = [&](std::string_view name) {
      if (!name.empty()) path.append(path.empty() ? "" : ".").append(name);
    };
    if (ParentIs(node, Kind::kArray) || ParentIs(node, Kind::kFixedArray) ||
        ParentIs(node, Kind::kChain)) {
      path.append("[").append(std::to_string(node.index)).append("]");
    }
    add(node.name);
    if (node.type->kind == Kind::kUnion && offset < node.begin + 4) add(node.type->fields[0].name);
  }
  std::string place = std::string("offset ").append(std::to_string(offset));
  return path.empty() ? place : place.append(", ").append(path);
}

Encoding Outline::Spliced(size_t parent, size_t begin, size_t end, ByteSpan replacement) const {
  Encoding out;
  Append(out, bytes_.first(begin));
  Append(out, replacement);
  Append(out, bytes_.subspan(end));
  for (; parent != OutlineNode::kNoParent; parent = nodes_[parent].parent) {
    if (nodes_[parent].type->kind == Kind::kOpaque) {
      AddToWord(out, nodes_[parent].begin, replacement.size() - (end - begin));
    }
  }
  return out;
}

// Each element of a linked list has a word before it, where an array has one count.
Encoding Outline::Without(const OutlineNode& element) const {
  const bool linked = ParentIs(element, Kind::kChain);
  Encoding out = Spliced(element.parent, element.begin - (linked ? 4 : 0), element.end, {});
  if (!linked) AddToWord(out, nodes_[element.parent].begin, SIZE_MAX);
  return out;
}

Encoding Outline::With(ByteSpan added, const OutlineNode& beside, bool before) const {
  const bool linked = ParentIs(beside, Kind::kChain);
  Encoding element;
  if (linked) AppendWord(element, 1);
  Append(element, added);
  const size_t at = before ? beside.begin - (linked ? 4 : 0) : beside.end;
  Encoding out = Spliced(beside.parent, at, at, element);
  if (!linked) AddToWord(out, nodes_[beside.parent].begin, 1);
  return out;
}

Encoding EncodeOpaque(ByteSpan body) {
  Encoding opaque;
  AppendWord(opaque, static_cast<uint32_t>(body.size()));
  Append(opaque, body);
  opaque.resize(static_cast<size_t>(Padded(opaque.size())));
  return opaque;
}

}  // namespace nfsxdr::internal
