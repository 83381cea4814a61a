#include "nfsxdr/testing/arbitrary.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "nfsxdr/print/internal/selectors.h"
#include "nfsxdr/print/internal/wire.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::testing {
namespace {

using internal::AppendWord;
using internal::Selectors;
using schema::Field;
using schema::Kind;
using schema::Type;

constexpr uint32_t kLargestBoundToFill = 1024;

[[noreturn]] void Die(const std::string& message) {
  std::fprintf(stderr, "nfsxdr::testing::Arbitrary: %s\n", message.c_str());
  std::abort();
}

// A typedef is a copy of its union, with the same arms.
bool IsSameUnion(const Type& a, const Type& b) {
  return a.kind == Kind::kUnion && a.arms.data() == b.arms.data();
}

bool Holds(const Type* type, const Type& target) {
  if (type == nullptr) return false;
  return IsSameUnion(*type, target) || Holds(type->element, target) ||
         (type->default_arm != nullptr && Holds(type->default_arm->type, target)) ||
         std::any_of(type->fields.begin(), type->fields.end(),
                     [&](const Field& field) { return Holds(field.type, target); }) ||
         std::any_of(type->arms.begin(), type->arms.end(),
                     [&](const schema::Arm& arm) { return Holds(arm.field.type, target); });
}

// The body, among a struct's members, whose bitmap is `field`.
const schema::Body* BodySelectedBy(const Type& type, const Field& field) {
  for (const Field& other : type.fields) {
    const schema::Body* body = other.body;
    if (body != nullptr && body->by_bitmap && body->selector == field.name) return body;
  }
  return nullptr;
}

class Generator {
 public:
  Generator(Entropy& entropy, const ArbitraryOptions& options)
      : entropy_(&entropy), options_(options), unmet_(options.arms) {}

  std::vector<std::byte> Run(const Type& type) {
    Value(type);
    return std::move(out_);
  }

 private:
  void Value(const Type& type) {
    switch (type.kind) {
      case Kind::kInt32:
      case Kind::kUint32:
      case Kind::kBool:
      case Kind::kEnum:
        return AppendWord(out_, Word(type));
      case Kind::kInt64:
      case Kind::kUint64: {
        const uint64_t number = entropy_->Number(64);
        AppendWord(out_, static_cast<uint32_t>(number >> 32));
        return AppendWord(out_, static_cast<uint32_t>(number));
      }
      case Kind::kFloat:
      case Kind::kDouble:
      case Kind::kQuadruple:
        return Fill(type, type.min_size);
      case Kind::kFixedOpaque:
        return Fill(type, type.bound);
      case Kind::kOpaque:
      case Kind::kString:
        return Fill(type, Count(type, type.bound, options_.max_bytes));
      case Kind::kBitmap:
        return Repeat(*type.element, Count(type, Bitmap::kWords, Bitmap::kWords));
      case Kind::kOptional:
        return Repeat(*type.element, Count(type, 1, 1));
      case Kind::kFixedArray:
        return Repeat(*type.element, type.bound);
      case Kind::kArray:
        return Repeat(*type.element, Count(type, type.bound, options_.max_elements));
      case Kind::kChain:
        for (uint64_t left = entropy_->UpTo(options_.max_elements); left != 0; --left) {
          AppendWord(out_, 1);
          Value(*type.element);
        }
        return AppendWord(out_, 0);
      case Kind::kStruct:
        return Members(type);
      case Kind::kUnion: {
        const uint32_t discriminant = Discriminant(type);
        AppendWord(out_, discriminant);
        if (const Type* arm = schema::FindArm(type, discriminant)->type) Value(*arm);
      }
    }
  }

  uint32_t Word(const Type& type) {
    if (type.kind == Kind::kEnum) return entropy_->Pick(type.enumerators).value;
    return type.kind == Kind::kBool ? entropy_->UpTo(1) : entropy_->Number(32);
  }

  // Chooses a length, count or presence flag, and writes it.
  uint32_t Count(const Type& type, uint32_t bound, uint32_t usual) {
    const bool fill = bound > usual && bound <= kLargestBoundToFill && entropy_->OneIn(16);
    auto count = static_cast<uint32_t>(fill ? bound : entropy_->UpTo(std::min(bound, usual)));
    if (count == 0 && LeadsToUnmetArm(type.element)) count = 1;
    AppendWord(out_, count);
    return count;
  }

  void Repeat(const Type& element, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) Value(element);
  }

  void Fill(const Type& type, uint32_t length) {
    const bool is_text = type.kind == Kind::kString;
    const bool readable = is_text && !entropy_->OneIn(4);
    constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCXYZ0123456789._-@ ";
    for (uint32_t i = 0; i < length; ++i) {
      auto byte = static_cast<uint8_t>(readable ? entropy_->Pick(kLetters) : entropy_->Bits(8));
      if (is_text && byte == 0 && !options_.nul_in_strings) byte = 1;
      out_.push_back(std::byte{byte});
    }
    out_.resize(internal::Padded(out_.size()));
  }

  void Members(const Type& type) {
    const Selectors::Scope scope(selectors_);
    for (const Field& field : type.fields) {
      selectors_.Add(field.name, out_.size());
      if (const schema::Body* body = BodySelectedBy(type, field)) {
        KnownBits(*body);
      } else if (field.body != nullptr) {
        Body(field);
      } else {
        Value(*field.type);
      }
    }
  }

  void KnownBits(const schema::Body& body) {
    Bitmap bitmap;
    if (entropy_->OneIn(16)) {
      for (const schema::BodyCase& value : body.cases) bitmap.Set(value.value);
    }
    for (uint64_t left = entropy_->UpTo(6); left != 0; --left) {
      bitmap.Set(entropy_->Pick(body.cases).value);
    }
    if (entropy_->OneIn(4)) bitmap.set_min_width(entropy_->UpTo(Bitmap::kWords));
    AppendWord(out_, bitmap.width());
    for (uint32_t i = 0; i < bitmap.width(); ++i) AppendWord(out_, bitmap.word(i));
  }

  void Body(const Field& field) {
    const internal::BodyContents contents = selectors_.ContentsOf(*field.body, out_);
    if (contents.cases.empty() && !field.body->by_bitmap) return Value(*field.type);
    AppendWord(out_, 0);
    const size_t start = out_.size();
    for (const schema::BodyCase* value : contents.cases) Value(*value->type);
    if (out_.size() - start > field.type->bound) {
      // With no entropy, every choice is the smallest.
      out_.resize(start);
      Entropy none(nullptr, 0);
      Entropy* const entropy = std::exchange(entropy_, &none);
      for (const schema::BodyCase* value : contents.cases) Value(*value->type);
      entropy_ = entropy;
    }
    internal::SetWordAt(out_, start - 4, static_cast<uint32_t>(out_.size() - start));
  }

  uint32_t Discriminant(const Type& type) {
    const auto is_for_this = [&](const ForcedArm& arm) { return IsSameUnion(type, *arm.type); };
    const auto forced = std::find_if(options_.arms.begin(), options_.arms.end(), is_for_this);
    if (forced != options_.arms.end()) {
      std::erase_if(unmet_, is_for_this);
      return forced->discriminant;
    }
    std::vector<uint32_t> leads;
    for (const schema::Arm& arm : type.arms) {
      if (LeadsToUnmetArm(arm.field.type)) leads.push_back(arm.value);
    }
    if (!leads.empty()) return entropy_->Pick(leads);
    // Any value of the discriminant mostly selects the default arm, which is seldom of interest.
    if (type.default_arm != nullptr && entropy_->OneIn(4)) return Word(*type.fields[0].type);
    return entropy_->Pick(type.arms).value;
  }

  bool LeadsToUnmetArm(const Type* type) const {
    return std::any_of(unmet_.begin(), unmet_.end(),
                       [&](const ForcedArm& arm) { return Holds(type, *arm.type); });
  }

  Entropy* entropy_;
  const ArbitraryOptions& options_;
  std::vector<ForcedArm> unmet_;
  Selectors selectors_;
  std::vector<std::byte> out_;
};

}  // namespace

std::vector<std::byte> ArbitraryEncoding(const Type& type, Entropy& entropy,
                                         const ArbitraryOptions& options) {
  for (const ForcedArm& arm : options.arms) {
    if (arm.type == nullptr || schema::FindArm(*arm.type, arm.discriminant) == nullptr) {
      Die(std::string("the union has no arm to force for ") + std::to_string(arm.discriminant));
    }
  }
  return Generator(entropy, options).Run(type);
}

}  // namespace nfsxdr::testing

namespace nfsxdr::internal {

void CheckDecodedWhole(Decoder& decoder) {
  if (!decoder.Finish()) testing::Die(ToString(decoder.error()));
}

}  // namespace nfsxdr::internal
