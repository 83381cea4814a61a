#include "nfsxdr/testing/mutator.h"

#include <algorithm>
#include <optional>
#include <span>

#include "nfsxdr/testing/internal/outline.h"

namespace nfsxdr::testing {
namespace {

using internal::ByteSpan;
using internal::Encoding;
using internal::Outline;
using internal::OutlineNode;
using schema::Kind;
using schema::Type;

constexpr int kAttempts = 8;

class Mutation {
 public:
  Mutation(const Outline& input, Entropy& entropy, const MutatorOptions& options)
      : input_(input), entropy_(entropy), options_(options) {}

  // The result may pass a bound.
  Encoding Run() {
    const OutlineNode& node = entropy_.Pick(input_.nodes());
    const bool in_list = input_.ParentIs(node, Kind::kArray) || input_.ParentIs(node, Kind::kChain);
    if (in_list && entropy_.OneIn(2)) {
      if (entropy_.OneIn(3)) return input_.Without(node);
      const Encoding added = NewValue(*node.type);
      return input_.With(added, node, entropy_.OneIn(2));
    }
    std::optional<Encoding> edited;
    if (options_.mutate_bytes != nullptr && !entropy_.OneIn(4)) edited = WithOtherBytes(node);
    return input_.Replaced(node, edited ? *edited : NewValue(*node.type));
  }

 private:
  // A value from elsewhere in the input, such as a stateid that is in use, or a fresh one.
  Encoding NewValue(const Type& type) {
    for (int i = 0; i < kAttempts; ++i) {
      const OutlineNode& other = entropy_.Pick(input_.nodes());
      if (other.type == &type && entropy_.OneIn(2)) return Copy(other.begin, other.end);
    }
    return ArbitraryEncoding(type, entropy_, options_.values);
  }

  Encoding Copy(size_t begin, size_t end) const {
    const ByteSpan bytes = input_.bytes().first(end).subspan(begin);
    return {bytes.begin(), bytes.end()};
  }

  std::optional<Encoding> WithOtherBytes(const OutlineNode& node) const {
    const Kind kind = node.type->kind;
    if (kind == Kind::kOpaque || kind == Kind::kString) {
      const size_t length = internal::WordAt(input_.bytes(), node.begin);
      Encoding body = Copy(node.begin + 4, node.begin + 4 + length);
      body.resize(std::min<size_t>(node.type->bound, 2 * length + 16));
      body.resize(MutateBytes(body, length));
      if (kind == Kind::kString && !options_.values.nul_in_strings) {
        std::replace(body.begin(), body.end(), std::byte{0}, std::byte{1});
      }
      return internal::EncodeOpaque(body);
    }
    const bool is_integer = kind == Kind::kInt32 || kind == Kind::kUint32 || kind == Kind::kInt64 ||
                            kind == Kind::kUint64;
    if (!is_integer && kind != Kind::kFixedOpaque) return std::nullopt;
    Encoding value = Copy(node.begin, node.end);
    const size_t size = is_integer ? value.size() : node.type->bound;
    MutateBytes(std::span(value).first(size), size);
    return value;
  }

  size_t MutateBytes(std::span<std::byte> room, size_t size) const {
    if (room.empty()) return 0;
    return options_.mutate_bytes(reinterpret_cast<uint8_t*>(room.data()), size, room.size());
  }

  const Outline& input_;
  Entropy& entropy_;
  const MutatorOptions& options_;
};

Encoding MutateValid(const Type& type, ByteSpan input, size_t max_size, Entropy& entropy,
                     const MutatorOptions& options) {
  const std::optional<Outline> outline = Outline::Of(type, input);
  for (int i = 0; i < kAttempts; ++i) {
    Encoding out = outline ? Mutation(*outline, entropy, options).Run()
                           : ArbitraryEncoding(type, entropy, options.values);
    if (out.size() <= max_size && !std::equal(out.begin(), out.end(), input.begin(), input.end()) &&
        Outline::Of(type, out)) {
      return out;
    }
  }
  // With no entropy, every choice is the smallest.
  Entropy none(nullptr, 0);
  ArbitraryOptions smallest = options.values;
  smallest.runnable = false;
  Encoding least = ArbitraryEncoding(type, none, smallest);
  return least.size() <= max_size ? least : Encoding();
}

// Cuts it short, or puts a troublesome number in one word.
size_t Scramble(std::span<std::byte> bytes, Entropy& entropy) {
  if (bytes.size() < 4) return bytes.size();
  if (entropy.OneIn(3)) return static_cast<size_t>(entropy.UpTo(bytes.size() - 1));
  const auto word = static_cast<size_t>(entropy.UpTo(bytes.size() / 4 - 1));
  internal::SetWordAt(bytes, word * 4, static_cast<uint32_t>(entropy.Number(32)));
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
  return damages ? Scramble({bytes, out.size()}, entropy) : out.size();
}

}  // namespace nfsxdr::testing
