#include "nfsxdr/testing/internal/runnable.h"

#include <algorithm>
#include <string_view>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/testing/internal/arms.h"
#include "nfsxdr/testing/internal/outline.h"

namespace nfsxdr::internal {
namespace {

using schema::Type;
using testing::ArbitraryOptions;
using testing::Entropy;

bool IsOfCallbacks(const Type& operations) {
  return operations.fields[0].type->name == "nfs_cb_opnum4";
}

OpFacts FactsOfArm(const Type& operations, uint32_t opcode) {
  const auto facts = []<class Args>(OpTag<Args>) { return OpTraits<Args>::kFacts; };
  const auto none = [] { return OpFacts(); };
  return IsOfCallbacks(operations) ? VisitOpcode(static_cast<NfsCbOpnum4>(opcode), facts, none)
                                   : VisitOpcode(static_cast<NfsOpnum4>(opcode), facts, none);
}

// ILLEGAL has the same number in both programs.
bool IsIllegalOpcode(uint32_t opcode) {
  return static_cast<NfsOpnum4>(opcode) == NfsOpnum4::kIllegal;
}

// Puts before each operation what it needs.
class CompoundLayout {
 public:
  CompoundLayout(const Type& operations, const ArbitraryOptions& options, Entropy& entropy)
      : operations_(operations), options_(options), entropy_(entropy) {}

  void AddSequence() {
    IsOfCallbacks(operations_) ? AddIfAllowed(NfsCbOpnum4::kSequence)
                               : AddIfAllowed(NfsOpnum4::kSequence);
  }

  void Add(uint32_t opcode) {
    if (!IsOfCallbacks(operations_)) AddFilehandlesFor(static_cast<NfsOpnum4>(opcode));
    opcodes.push_back(opcode);
  }

  std::vector<uint32_t> opcodes;

 private:
  bool AddIfAllowed(auto opcode) {
    if (IsExcluded(operations_, static_cast<uint32_t>(opcode), options_)) return false;
    opcodes.push_back(static_cast<uint32_t>(opcode));
    return true;
  }

  void AddFilehandlesFor(NfsOpnum4 opcode) {
    using enum NfsOpnum4;
    if (!has_current_ && opcode != kPutfh && opcode != kPutrootfh && opcode != kPutpubfh) {
      const bool root = entropy_.OneIn(4);
      if (!AddIfAllowed(root ? kPutrootfh : kPutfh)) AddIfAllowed(root ? kPutfh : kPutrootfh);
    }
    if (opcode == kRestorefh || opcode == kLink || opcode == kRename || opcode == kCopy ||
        opcode == kClone) {
      AddIfAllowed(kSavefh);
    }
    // These two use the current filehandle up (RFC 5661 §2.6.3.1.1.8).
    has_current_ = opcode != kSecinfo && opcode != kSecinfoNoName;
  }

  const Type& operations_;
  const ArbitraryOptions& options_;
  Entropy& entropy_;
  bool has_current_ = false;
};

Bitmap SomeAttributesOf(const Bitmap& allowed, Entropy& entropy) {
  std::vector<uint32_t> bits;
  for (const schema::BodyCase& attribute : schema::Attributes()) {
    if (allowed.Has(static_cast<Attr>(attribute.value))) bits.push_back(attribute.value);
  }
  Bitmap some;
  for (uint64_t left = entropy.UpTo(4); left != 0; --left) some.Set(entropy.Pick(bits));
  return some;
}

}  // namespace

const Type* OperationsToRun(const Type& type, const ArbitraryOptions& options) {
  const bool forces = !std::ranges::all_of(options.arms, &testing::ForcedArm::excluded);
  const bool is_compound =
      type.name.ends_with("COMPOUND4args") || type.name.ends_with("COMPOUND4res");
  return is_compound && options.runnable.value_or(!forces) ? type.fields.back().type->element
                                                           : nullptr;
}

bool IsInMinorVersion(const Type& type, uint32_t discriminant, uint32_t minor_version) {
  if (type.fields[0].type->name.ends_with("opnum4")) {
    if (IsIllegalOpcode(discriminant)) return true;
    const OpFacts facts = FactsOfArm(type, discriminant);
    return facts.minor_version <= minor_version &&
           (minor_version == 0 || !facts.replaced_by_sessions);
  }
  if (minor_version != 0) return true;
  if (type.name == "open_claim4") {
    return discriminant <= static_cast<uint32_t>(OpenClaimType4::kDelegatePrev);
  }
  if (type.name == "open_delegation4") {
    return discriminant <= static_cast<uint32_t>(OpenDelegationType4::kWrite);
  }
  return type.name != "createhow4" ||
         discriminant <= static_cast<uint32_t>(Createmode4::kExclusive);
}

CompoundPlan PlanCompound(const Type& operations, std::vector<uint32_t> goals,
                          const ArbitraryOptions& options, Entropy& entropy) {
  const auto runs_in = [&](uint32_t opcode, uint32_t minor_version) {
    return IsInMinorVersion(operations, opcode, minor_version);
  };
  const auto is_unusual = [&](uint32_t opcode) {
    return IsIllegalOpcode(opcode) || !runs_in(opcode, options.minor_version.value_or(2));
  };
  if (!HasForcedArm(operations, options) && !std::ranges::all_of(goals, is_unusual)) {
    std::erase_if(goals, is_unusual);
  }
  const uint32_t last = entropy.Pick(goals);
  uint32_t usual_version = runs_in(last, 2) ? 2 : 0;
  if (runs_in(last, 1) && entropy.OneIn(4)) usual_version = 1;
  const uint32_t minor_version = options.minor_version.value_or(usual_version);

  const OpFacts facts = FactsOfArm(operations, last);
  if (facts.starts_compound || facts.stands_alone ||
      (facts.needs_no_session && !entropy.OneIn(4))) {
    return {minor_version, {last}};
  }
  std::vector<uint32_t> others = AllowedArms(operations, options, minor_version);
  std::erase_if(others, [&](uint32_t opcode) {
    const OpFacts other = FactsOfArm(operations, opcode);
    return IsIllegalOpcode(opcode) || !runs_in(opcode, minor_version) || other.starts_compound ||
           other.needs_no_session;
  });
  CompoundLayout layout(operations, options, entropy);
  if (minor_version != 0) layout.AddSequence();
  if (!others.empty() && options.max_elements > 1) {
    for (uint64_t left = entropy.UpTo(options.max_elements - 1); left != 0; --left) {
      layout.Add(entropy.Pick(others));
    }
  }
  layout.Add(last);
  return {minor_version, layout.opcodes};
}

OperationInCompound OperationInCompound::Of(const Type& operations, uint32_t opcode,
                                            uint32_t minor_version) {
  using enum NfsOpnum4;
  const auto known = static_cast<NfsOpnum4>(opcode);
  const bool sets =
      !IsOfCallbacks(operations) && (known == kSetattr || known == kCreate || known == kOpen);
  // RFC 5661 §18.31.3: VERIFY and NVERIFY refuse rdattr_error.
  const Bitmap refused = sets ? kGetOnlyAttributes : kSetOnlyAttributes;
  const Bitmap never =
      known == kVerify || known == kNverify ? Bitmap{Attr::kRdattrError} : Bitmap();
  return {minor_version, AttributesOfMinorVersion(minor_version) - refused - never};
}

Bitmap OperationInCompound::Sensible(const Bitmap& wanted, Entropy& entropy) const {
  return (wanted & attributes) | SomeAttributesOf(attributes, entropy);
}

bool OperationInCompound::AppendSensible(const schema::Field& field, Entropy& entropy,
                                         std::vector<std::byte>& out) const {
  if (field.type->name == "slotid4") {
    AppendWord(out, 0);
  } else if (field.name == "share_access") {
    AppendWord(out, static_cast<uint32_t>(1 + entropy.UpTo(2)));
  } else if (field.name == "share_deny") {
    AppendWord(out, static_cast<uint32_t>(entropy.UpTo(3)));
  } else if (field.name == "attr_request") {
    const Bitmap mask = SomeAttributesOf(attributes, entropy);
    AppendWord(out, mask.width());
    for (uint32_t i = 0; i < mask.width(); ++i) AppendWord(out, mask.word(i));
  } else if (field.type->name == "component4") {
    Encoding name(static_cast<size_t>(1 + entropy.UpTo(11)));
    for (std::byte& letter : name) letter = static_cast<std::byte>('a' + entropy.UpTo(25));
    Append(out, EncodeOpaque(name));
  } else if (field.type->name == "stateid4" && !entropy.OneIn(2)) {
    out.resize(out.size() + field.type->min_size);  // the anonymous stateid
  } else {
    return false;
  }
  return true;
}

}  // namespace nfsxdr::internal
