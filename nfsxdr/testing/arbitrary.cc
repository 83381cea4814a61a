#include "nfsxdr/testing/arbitrary.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "nfsxdr/testing/internal/arms.h"
#include "nfsxdr/testing/internal/runnable.h"
#include "nfsxdr/walk/selectors.h"
#include "nfsxdr/walk/wire.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::testing {
namespace {

using internal::AppendWord;
using internal::Selectors;
using schema::Field;
using schema::Kind;
using schema::Type;

constexpr uint32_t kLargestBoundToFill = 1024;
// Nested lists multiply, so generous options could otherwise use up all memory.
constexpr size_t kLargestToGrow = size_t{16} << 20;

[[noreturn]] void Die(const std::string& message) {
  std::fprintf(stderr, "nfsxdr::testing::Arbitrary: %s\n", message.c_str());
  std::abort();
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
      : entropy_(&entropy), options_(options) {
    for (const ForcedArm& arm : options.arms) {
      if (!arm.excluded) unmet_.push_back(arm.type);
    }
  }

  std::vector<std::byte> Run(const Type& type) {
    const Type* operations = internal::OperationsToRun(type, options_);
    operations != nullptr ? RunnableCompound(type, *operations) : Value(type);
    return std::move(out_);
  }

 private:
  void Value(const Type& type) {
    if (out_.size() >= kLargestToGrow) entropy_ = &none_;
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
        return Chain(*type.element);
      case Kind::kStruct:
        return Members(type);
      case Kind::kUnion:
        return Arm(type, Discriminant(type));
    }
  }

  void Chain(const Type& element) {
    uint64_t left = entropy_->UpTo(options_.max_elements);
    if (left == 0 && LeadsToUnmetArm(&element)) left = 1;
    for (; left != 0; --left) {
      AppendWord(out_, 1);
      Value(element);
    }
    AppendWord(out_, 0);
  }

  void Arm(const Type& type, uint32_t discriminant) {
    AppendWord(out_, discriminant);
    if (const Type* arm = schema::FindArm(type, discriminant)->type) Member({.type = arm});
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
        Member(field);
      }
    }
  }

  void Member(const Field& field) {
    if (!operation_ || !operation_->AppendSensible(field, *entropy_, out_)) Value(*field.type);
  }

  void KnownBits(const schema::Body& body) {
    Bitmap bitmap;
    if (entropy_->OneIn(16)) {
      for (const schema::BodyCase& value : body.cases) bitmap.Set(value.value);
    }
    for (uint64_t left = entropy_->UpTo(6); left != 0; --left) {
      bitmap.Set(entropy_->Pick(body.cases).value);
    }
    if (operation_ && body.selector == "attrmask") bitmap = operation_->Sensible(bitmap, *entropy_);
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
      out_.resize(start);
      Entropy* const entropy = std::exchange(entropy_, &none_);
      for (const schema::BodyCase* value : contents.cases) Value(*value->type);
      entropy_ = entropy;
    }
    internal::SetWordAt(out_, start - 4, static_cast<uint32_t>(out_.size() - start));
  }

  uint32_t Discriminant(const Type& type) {
    std::optional<uint32_t> minor_version;
    if (operation_) minor_version = operation_->minor_version;
    const std::vector<uint32_t> choices = ArmsToChooseFrom(type, minor_version);
    // Any value of the discriminant mostly selects the default arm, which is seldom of interest.
    if (type.default_arm != nullptr && !internal::HasForcedArm(type, options_) &&
        !LeadsToUnmetArm(&type) && entropy_->OneIn(4)) {
      const uint32_t any = Word(*type.fields[0].type);
      if (!internal::IsExcluded(type, any, options_)) return any;
    }
    if (choices.size() == 1 && internal::HasForcedArm(type, options_)) return choices[0];
    return entropy_->Pick(choices);
  }

  // Of those that are allowed, the ones that lead on to a forced arm, if any do.
  std::vector<uint32_t> ArmsToChooseFrom(const Type& type, std::optional<uint32_t> minor_version) {
    std::erase_if(unmet_, [&](const Type* other) { return internal::IsSameUnion(type, *other); });
    const std::vector<uint32_t> allowed = internal::AllowedArms(type, options_, minor_version);
    std::vector<uint32_t> leads;
    for (const uint32_t arm : allowed) {
      if (LeadsToUnmetArm(schema::FindArm(type, arm)->type)) leads.push_back(arm);
    }
    return leads.empty() ? allowed : leads;
  }

  bool LeadsToUnmetArm(const Type* type) const {
    return !unmet_.empty() && internal::AnyUnionIn(type, [&](const Type& inner) {
      return std::any_of(unmet_.begin(), unmet_.end(),
                         [&](const Type* other) { return internal::IsSameUnion(inner, *other); });
    });
  }

  void RunnableCompound(const Type& type, const Type& operations) {
    const internal::CompoundPlan plan = internal::PlanCompound(
        operations, ArmsToChooseFrom(operations, options_.minor_version), options_, *entropy_);
    const bool is_reply = type.fields[0].name == "status";
    for (const Field& field : type.fields.first(type.fields.size() - 1)) {
      field.name == "minorversion" ? AppendWord(out_, plan.minor_version) : Value(*field.type);
    }
    const size_t count_at = out_.size();
    AppendWord(out_, 0);
    uint32_t count = 0;
    uint32_t status = 0;
    while (count < plan.opcodes.size() && status == 0) {
      const uint32_t opcode = plan.opcodes[count++];
      operation_ = internal::OperationInCompound::Of(operations, opcode, plan.minor_version);
      AppendWord(out_, opcode);
      const size_t start = out_.size();
      const Type* arm = schema::FindArm(operations, opcode)->type;
      // A failure ends the reply, so only the last result may take a forced one.
      if (is_reply && (count < plan.opcodes.size() || (entropy_->OneIn(2) && !IsSteered(*arm)))) {
        Success(*arm);
      } else if (arm != nullptr) {
        Value(*arm);
      }
      if (is_reply) status = internal::WordAt(out_, start);
    }
    internal::SetWordAt(out_, count_at, count);
    if (is_reply) internal::SetWordAt(out_, 0, status);
  }

  bool IsSteered(const Type& result) const {
    return internal::HasForcedArm(result, options_) || LeadsToUnmetArm(&result);
  }

  // An operation's result with NFS4_OK, unless that is excluded.
  void Success(const Type& result) {
    const size_t start = out_.size();
    if (result.kind == Kind::kStruct) {
      Value(result);
      if (result.name != "ILLEGAL4res" && result.name != "CB_ILLEGAL4res") {
        internal::SetWordAt(out_, start, 0);
      }
    } else if (internal::IsExcluded(result, 0, options_)) {
      Value(result);
    } else {
      Arm(result, 0);
    }
  }

  Entropy* entropy_;
  Entropy none_{nullptr, 0};  // With it, every choice is the smallest.
  const ArbitraryOptions& options_;
  std::vector<const Type*> unmet_;  // unions with a forced arm
  std::optional<internal::OperationInCompound> operation_;
  Selectors selectors_;
  std::vector<std::byte> out_;
};

}  // namespace

std::vector<std::byte> ArbitraryEncoding(const Type& type, Entropy& entropy,
                                         const ArbitraryOptions& options) {
  if (const std::string fault = internal::FaultOfOptions(type, options); !fault.empty()) Die(fault);
  return Generator(entropy, options).Run(type);
}

}  // namespace nfsxdr::testing

namespace nfsxdr::internal {

void CheckDecodedWhole(Decoder& decoder) {
  if (!decoder.Finish()) testing::Die(ToString(decoder.error()));
}

}  // namespace nfsxdr::internal
