#include "nfsxdr/testing/internal/shrink.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "nfsxdr/walk/walker.h"

namespace nfsxdr::internal {
namespace {

using schema::Kind;
using schema::Type;

class Shrinker {
 public:
  Shrinker(const Type& type, Encoding input, testing::ArbitraryOptions options,
           const std::function<bool(const Encoding&)>& fails)
      : type_(type), best_(std::move(input)), options_(std::move(options)), fails_(fails) {
    options_.runnable = false;
  }

  Encoding Run() {
    for (bool shrank = true; shrank;) {
      shrank = false;
      // A step changes no node before its own, so the pass goes on from there.
      size_t index = 0;
      while (ShrinkFrom(index)) {
        best_ = std::move(next_);
        shrank = true;
      }
    }
    return std::move(best_);
  }

 private:
  bool ShrinkFrom(size_t& index) {
    const std::optional<Outline> outline = Outline::Of(type_, best_);
    for (; outline && index < outline->nodes().size(); ++index) {
      if (Drop(*outline, index) || Simplify(*outline, index)) return true;
    }
    return false;
  }

  bool Try(Encoding candidate) {
    return IsSmallerEncoding(candidate, best_) && Keep(std::move(candidate));
  }

  // A body must still hold what its selector says, or a codec might fail for that reason instead.
  bool Keep(Encoding candidate) {
    Visitor silent;
    const WalkResult walk = WalkAll(type_, {}, candidate, 0, silent);
    if (walk.error || !walk.warnings.empty() || !fails_(candidate)) return false;
    next_ = std::move(candidate);
    return true;
  }

  bool Drop(const Outline& outline, size_t index) {
    const OutlineNode& node = outline.nodes()[index];
    if (outline.ParentIs(node, Kind::kArray) || outline.ParentIs(node, Kind::kChain) ||
        outline.ParentIs(node, Kind::kBitmap)) {
      return Try(outline.Without(node));
    }
    if (!outline.ParentIs(node, Kind::kOpaque) || node.name.empty()) return false;
    // An attribute goes with its bit, in the bitmap that stands before the body.
    size_t mask = node.parent;
    while (outline.nodes()[mask].type->kind != Kind::kBitmap) --mask;
    const size_t word = outline.nodes()[mask].begin + 4 + size_t{node.index} / 32 * 4;
    Encoding without = outline.Replaced(node, {});
    SetWordAt(without, word, WordAt(without, word) & ~(uint32_t{1} << node.index % 32));
    return Try(std::move(without));
  }

  bool Simplify(const Outline& outline, size_t index) {
    const OutlineNode& node = outline.nodes()[index];
    const Kind kind = node.type->kind;
    const bool is_opaque = kind == Kind::kOpaque || kind == Kind::kString;
    const bool holds_body = is_opaque && index + 1 < outline.nodes().size() &&
                            outline.nodes()[index + 1].parent == index;
    if (holds_body) return false;
    testing::Entropy none(nullptr, 0);
    if (Try(outline.Replaced(node, ArbitraryEncoding(*node.type, none, options_)))) return true;
    if (is_opaque) return SimplifyOpaque(outline, node);
    if (kind == Kind::kUint32 || kind == Kind::kInt32 || kind == Kind::kUint64 ||
        kind == Kind::kInt64) {
      return LowerNumber(node);
    }
    return false;
  }

  bool SimplifyOpaque(const Outline& outline, const OutlineNode& node) {
    const ByteSpan body = outline.bytes().subspan(node.begin + 4, WordAt(best_, node.begin));
    const auto attempt = [&](ByteSpan other) {
      return Try(outline.Replaced(node, EncodeOpaque(other)));
    };
    for (size_t cut = body.size() - body.size() / 2; cut != 0; cut /= 2) {
      if (attempt(body.first(body.size() - cut)) || attempt(body.subspan(cut))) return true;
    }
    // A fault may hang on the length of the padding.
    if (body.size() > 4 && attempt(body.first(body.size() - 4))) return true;
    if (node.type->kind == Kind::kOpaque) return attempt(Encoding(body.size()));
    // Text stays readable. No other step makes it anything but shorter, so this one cannot recur.
    Encoding plain = outline.Replaced(node, EncodeOpaque(Encoding(body.size(), std::byte{'a'})));
    return plain != best_ && Keep(std::move(plain));
  }

  // Halves it, or clears one bit.
  bool LowerNumber(const OutlineNode& node) {
    const bool wide = node.end - node.begin == 8;
    const uint64_t number =
        wide ? LoadWord<uint64_t>(&best_[node.begin]) : WordAt(best_, node.begin);
    const auto attempt = [&](uint64_t lower) {
      Encoding candidate = best_;
      if (wide) SetWordAt(candidate, node.begin, static_cast<uint32_t>(lower >> 32));
      SetWordAt(candidate, node.end - 4, static_cast<uint32_t>(lower));
      return Try(std::move(candidate));
    };
    if (attempt(number / 2)) return true;
    for (uint64_t bits = number; bits != 0; bits &= bits - 1) {
      if (attempt(number & ~(bits & -bits))) return true;
    }
    return false;
  }

  const Type& type_;
  Encoding best_;
  Encoding next_;
  testing::ArbitraryOptions options_;
  const std::function<bool(const Encoding&)>& fails_;
};

}  // namespace

bool IsSmallerEncoding(const Encoding& a, const Encoding& b) {
  return a.size() != b.size() ? a.size() < b.size() : std::ranges::lexicographical_compare(a, b);
}

Encoding Shrink(const Type& type, Encoding input, const testing::ArbitraryOptions& options,
                const std::function<bool(const Encoding&)>& fails) {
  return Shrinker(type, std::move(input), options, fails).Run();
}

}  // namespace nfsxdr::internal
