#include "nfsxdr/testing/mutator.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "nfsxdr/print/internal/selectors.h"
#include "nfsxdr/print/internal/wire.h"

namespace nfsxdr::testing {
namespace {

using internal::ByteSpan;
using schema::Kind;
using schema::Type;
using Encoding = std::vector<std::byte>;

constexpr size_t kNone = SIZE_MAX;
constexpr int kAttempts = 8;

// One value in an encoding.
struct Node {
  const Type* type;
  size_t begin;
  size_t end;
  size_t parent;
};

// Lists the values of a valid encoding, each before those inside it.
class Outliner {
 public:
  static std::optional<std::vector<Node>> Run(const Type& type, ByteSpan bytes) {
    Outliner outliner(bytes);
    if (!outliner.Value(type, kNone) || outliner.at_ != bytes.size()) return std::nullopt;
    return std::move(outliner.nodes_);
  }

 private:
  explicit Outliner(ByteSpan bytes) : bytes_(bytes) {}

  bool Skip(uint64_t size) {
    if (internal::Padded(size) > bytes_.size() - at_) return false;
    at_ += static_cast<size_t>(internal::Padded(size));
    return true;
  }

  bool Word(uint32_t& word) {
    if (!Skip(4)) return false;
    word = internal::WordAt(bytes_, at_ - 4);
    return true;
  }

  bool Scalar(const Type& type, uint32_t& word) {
    if (!Word(word)) return false;
    if (type.kind == Kind::kBool) return word <= 1;
    return type.kind != Kind::kEnum || type.open ||
           !schema::EnumeratorName(type, static_cast<int32_t>(word)).empty();
  }

  bool Value(const Type& type, size_t parent) {
    const size_t self = nodes_.size();
    nodes_.push_back({&type, at_, at_, parent});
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
        while (Word(word)) {
          if (word != 1) return word == 0;
          if (!Value(*type.element, self)) break;
        }
        return false;
      case Kind::kStruct:
        return Members(type, self);
      case Kind::kUnion: {
        if (!Scalar(*type.fields[0].type, word)) return false;
        const schema::Field* arm = schema::FindArm(type, word);
        return arm != nullptr && (arm->type == nullptr || Value(*arm->type, self));
      }
      default:
        return Skip(type.min_size);
    }
  }

  bool Repeat(const Type& type, uint32_t count, size_t self) {
    if (count > bytes_.size() - at_) return false;
    for (uint32_t i = 0; i < count; ++i) {
      if (!Value(*type.element, self)) return false;
    }
    return true;
  }

  bool Members(const Type& type, size_t self) {
    const internal::Selectors::Scope scope(selectors_);
    for (const schema::Field& field : type.fields) {
      selectors_.Add(field.name, at_);
      const size_t member = nodes_.size();
      if (!Value(*field.type, self)) return false;
      if (field.body != nullptr) TryBody(*field.body, member);
    }
    return true;
  }

  // A body that does not hold what its selector says is still a valid opaque.
  void TryBody(const schema::Body& body, size_t opaque) {
    const size_t end = std::exchange(at_, nodes_[opaque].begin + 4);
    const size_t length = internal::WordAt(bytes_, at_ - 4);
    const ByteSpan whole = std::exchange(bytes_, bytes_.first(at_ + length));
    bool valid = true;
    for (const schema::BodyCase* value : selectors_.ContentsOf(body, whole).cases) {
      valid = valid && Value(*value->type, opaque);
    }
    if (!valid || at_ != end) nodes_.resize(opaque + 1);
    bytes_ = whole;
    at_ = end;
  }

  ByteSpan bytes_;
  size_t at_ = 0;
  std::vector<Node> nodes_;
  internal::Selectors selectors_;
};

class Mutation {
 public:
  Mutation(ByteSpan input, const std::vector<Node>& nodes, Entropy& entropy,
           const MutatorOptions& options)
      : out_(input.begin(), input.end()), nodes_(nodes), entropy_(entropy), options_(options) {}

  // The result may pass a bound.
  Encoding Run() {
    const Node& node = entropy_.Pick(nodes_);
    const Kind parent = node.parent != kNone ? nodes_[node.parent].type->kind : Kind::kStruct;
    if ((parent == Kind::kArray || parent == Kind::kChain) && entropy_.OneIn(2)) {
      EditList(node, parent == Kind::kChain ? 4 : 0);
    } else if (options_.mutate_bytes == nullptr || entropy_.OneIn(4) || !EditBytes(node)) {
      Splice(node.parent, node.begin, node.end, NewValue(*node.type));
    }
    return std::move(out_);
  }

 private:
  // A value from elsewhere in the input, such as a stateid that is in use, or a fresh one.
  Encoding NewValue(const Type& type) {
    for (int i = 0; i < kAttempts; ++i) {
      const Node& other = entropy_.Pick(nodes_);
      if (other.type == &type && entropy_.OneIn(2)) return Copy(other.begin, other.end);
    }
    return ArbitraryEncoding(type, entropy_, options_.values);
  }

  Encoding Copy(size_t begin, size_t end) const {
    const ByteSpan bytes = ByteSpan(out_).first(end).subspan(begin);
    return {bytes.begin(), bytes.end()};
  }

  // Each element of a linked list has a word before it.
  void EditList(const Node& element, size_t prefix) {
    const size_t begin = element.begin - prefix;
    const bool removes = entropy_.OneIn(3);
    if (prefix == 0) Adjust(nodes_[element.parent].begin, removes ? SIZE_MAX : 1);
    if (removes) return Splice(element.parent, begin, element.end, {});
    Encoding added = Copy(begin, element.begin);
    internal::Append(added, NewValue(*element.type));
    const size_t at = entropy_.OneIn(2) ? begin : element.end;
    Splice(element.parent, at, at, added);
  }

  bool EditBytes(const Node& node) {
    const Kind kind = node.type->kind;
    if (kind == Kind::kOpaque || kind == Kind::kString) {
      const size_t length = internal::WordAt(out_, node.begin);
      Encoding body = Copy(node.begin + 4, node.begin + 4 + length);
      body.resize(std::min<size_t>(node.type->bound, 2 * length + 16));
      body.resize(MutateBytes(body, length));
      if (kind == Kind::kString && !options_.values.nul_in_strings) {
        std::replace(body.begin(), body.end(), std::byte{0}, std::byte{1});
      }
      Encoding opaque;
      internal::AppendWord(opaque, static_cast<uint32_t>(body.size()));
      internal::Append(opaque, body);
      opaque.resize(static_cast<size_t>(internal::Padded(opaque.size())));
      Splice(node.parent, node.begin, node.end, opaque);
      return true;
    }
    const bool is_integer = kind == Kind::kInt32 || kind == Kind::kUint32 || kind == Kind::kInt64 ||
                            kind == Kind::kUint64;
    if (!is_integer && kind != Kind::kFixedOpaque) return false;
    const size_t size = is_integer ? node.end - node.begin : node.type->bound;
    MutateBytes(std::span(out_).subspan(node.begin, size), size);
    return true;
  }

  size_t MutateBytes(std::span<std::byte> room, size_t size) const {
    if (room.empty()) return 0;
    return options_.mutate_bytes(reinterpret_cast<uint8_t*>(room.data()), size, room.size());
  }

  // Adds modulo 2^32.
  void Adjust(size_t word, size_t change) {
    internal::SetWordAt(out_, word, internal::WordAt(out_, word) + static_cast<uint32_t>(change));
  }

  // Keeps the lengths of the bodies around it right.
  void Splice(size_t parent, size_t begin, size_t end, const Encoding& replacement) {
    for (; parent != kNone; parent = nodes_[parent].parent) {
      if (nodes_[parent].type->kind == Kind::kOpaque) {
        Adjust(nodes_[parent].begin, replacement.size() - (end - begin));
      }
    }
    Encoding spliced = Copy(0, begin);
    internal::Append(spliced, replacement);
    internal::Append(spliced, ByteSpan(out_).subspan(end));
    out_ = std::move(spliced);
  }

  Encoding out_;
  const std::vector<Node>& nodes_;
  Entropy& entropy_;
  const MutatorOptions& options_;
};

Encoding MutateValid(const Type& type, ByteSpan input, size_t max_size, Entropy& entropy,
                     const MutatorOptions& options) {
  const std::optional<std::vector<Node>> nodes = Outliner::Run(type, input);
  for (int i = 0; i < kAttempts; ++i) {
    Encoding out = nodes ? Mutation(input, *nodes, entropy, options).Run()
                         : ArbitraryEncoding(type, entropy, options.values);
    if (out.size() <= max_size && !std::equal(out.begin(), out.end(), input.begin(), input.end()) &&
        Outliner::Run(type, out)) {
      return out;
    }
  }
  // With no entropy, every choice is the smallest.
  Entropy none(nullptr, 0);
  Encoding least = ArbitraryEncoding(type, none, options.values);
  return least.size() <= max_size ? least : Encoding();
}

// Cuts it short, or puts a troublesome number in one word.
size_t Damage(std::span<std::byte> bytes, Entropy& entropy) {
  if (bytes.size() < 4) return bytes.size();
  if (entropy.OneIn(3)) return static_cast<size_t>(entropy.UpTo(bytes.size() - 1));
  internal::SetWordAt(bytes, static_cast<size_t>(entropy.UpTo(bytes.size() / 4 - 1)) * 4,
                      static_cast<uint32_t>(entropy.Number(32)));
  return bytes.size();
}

}  // namespace

size_t Mutate(const Type& type, uint8_t* data, size_t size, size_t max_size, uint64_t seed,
              const MutatorOptions& options) {
  Entropy entropy(seed);
  const bool damages = !options.keep_valid && entropy.OneIn(4);
  if (damages && options.mutate_bytes != nullptr && max_size != 0 && entropy.OneIn(2)) {
    return options.mutate_bytes(data, std::min(size, max_size), max_size);
  }
  auto* const bytes = reinterpret_cast<std::byte*>(data);
  const Encoding out = MutateValid(type, {bytes, size}, max_size, entropy, options);
  std::copy(out.begin(), out.end(), bytes);
  return damages ? Damage({bytes, out.size()}, entropy) : out.size();
}

}  // namespace nfsxdr::testing
