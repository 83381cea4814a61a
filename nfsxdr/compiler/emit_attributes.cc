// A class that holds any set of attributes, and the code that reads and writes their values.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "nfsxdr/compiler/cpp_writer.h"
#include "nfsxdr/compiler/emit.h"
#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/names.h"

namespace nfsxdr::compiler {
namespace {

// Attributes are tested this many at a time before they are tested one by one.
constexpr uint32_t kGroupSize = 8;

std::string Enumerator(const Attribute& attribute) { return "k" + CamelCase(attribute.name); }

class AttributeEmitter {
 public:
  AttributeEmitter(const Model& model, CppWriter& out)
      : model_(model), spell_(Speller::Local(model)), out_(out) {}

  void Emit() {
    out_.Namespace("nfsxdr::internal");
    out_.Line("struct AttributeCodec;");
    out_.Blank();
    out_.Line("// Values have no length, so all from the first unknown one on stay in one piece.");
    out_.Open("struct UnknownAttributes {");
    out_.Line("Bitmap mask;");
    out_.Line("Bytes values;");
    out_.Close("};");
    out_.Namespace(model_.cpp_namespace);
    EmitNumbers();
    EmitClass();
    out_.Namespace("nfsxdr::internal");
    spell_ = Speller::Internal(model_);
    EmitCodec();
  }

 private:
  std::string Number(const Attribute& attribute) const {
    return spell_.Own("Attr::") + Enumerator(attribute);
  }

  void EmitMask(const std::string& head, const std::function<bool(const Attribute&)>& includes) {
    Strings numbers;
    for (const Attribute& attribute : model_.attributes) {
      if (includes(attribute)) numbers.push_back(Number(attribute));
    }
    out_.Line(head, "{", absl::StrJoin(numbers, ", "), "};");
  }

  void EmitNumbers() {
    out_.Line("// The bits of an attribute mask.");
    out_.Open("enum class Attr : uint32_t {");
    for (const Attribute& attribute : model_.attributes) {
      out_.Line(Enumerator(attribute), " = ", attribute.number, ",");
    }
    out_.Close("};");
    const std::string head = "inline constexpr " + spell_.Runtime("Bitmap ");
    out_.Blank();
    EmitMask(head + "kKnownAttributes", [](const Attribute&) { return true; });
    out_.Blank();
    EmitMask(head + "kGetOnlyAttributes",
             [](const Attribute& attribute) { return attribute.access == Attribute::kGetOnly; });
    out_.Blank();
    EmitMask(head + "kSetOnlyAttributes",
             [](const Attribute& attribute) { return attribute.access == Attribute::kSetOnly; });
  }

  // A copy must not point into the stores of the original.
  void EmitCopying() {
    out_.Function("Attributes(const Attributes& other)", "*this = other;");
    out_.Open("Attributes& operator=(const Attributes& other) {");
    out_.Line("if (this == &other) return *this;");
    out_.Line("const auto* values_end = reinterpret_cast<const char*>(&other.unknown_ + 1);");
    out_.Line("const auto size = values_end - reinterpret_cast<const char*>(&other);");
    out_.Line("std::memcpy(static_cast<void*>(this), &other, static_cast<size_t>(size));");
    for (const Attribute& attribute : model_.attributes) {
      if (!attribute.type->layout.borrows) continue;
      out_.Line("if (const auto* value = other.if_", attribute.name, "()) set_", attribute.name,
                "(*value);");
    }
    out_.Line("return *this;");
    out_.Close();
  }

  void EmitClass() {
    out_.Blank();
    out_.Line(
        "// Any set of attributes. Making one writes only its mask. A setter copies a string or a");
    out_.Line("// list that takes up to 256 bytes as XDR, and borrows a longer one.");
    out_.Line("// nfsxdr/nfs4/attributes.h encodes and decodes it.");
    out_.Open("class Attributes {");
    out_.Access("public:");
    out_.Line("Attributes() {}");
    EmitCopying();
    out_.Blank();
    out_.Line("// The attributes that have a value.");
    out_.Function("const " + spell_.Runtime("Bitmap& mask() const"), "return mask_;");
    out_.Function("void Clear()", "mask_ = {}; has_unknown_ = false;");
    out_.Function("void Clear(Attr attribute)", "mask_.Clear(attribute);");
    out_.Line("// Drops the values that were decoded with these, but are not known.");
    out_.Function("void ClearUnknown()", "has_unknown_ = false;");
    for (const Attribute& attribute : model_.attributes) {
      const std::string type = spell_.Type(*attribute.type);
      out_.Blank();
      out_.Function(absl::StrCat("const ", type, "* if_", attribute.name, "() const"),
                    absl::StrCat("return mask_.Has(", Number(attribute), ") ? &", attribute.name,
                                 "_ : nullptr;"));
      out_.Open("void set_", attribute.name, "(const ", type, "& value) {");
      if (attribute.type->layout.borrows) {
        out_.Line(attribute.name, "_store_.Keep(value, &", attribute.name, "_);");
      } else {
        out_.Line("::new (&", attribute.name, "_) ", type, "(value);");
      }
      out_.Line("mask_.Set(", Number(attribute), ");");
      out_.Close();
    }
    out_.Blank();
    out_.Access("private:");
    out_.Line("friend struct ", spell_.Runtime("internal::AttributeCodec;"));
    out_.Blank();
    out_.Line(spell_.Runtime("Bitmap mask_;"));
    out_.Line("bool has_unknown_ = false;");
    out_.Line("// The unions leave them unwritten. The common ones share a few cache lines.");
    for (const bool common : {true, false}) {
      for (const Attribute& attribute : model_.attributes) {
        if (attribute.type->hot != common) continue;
        out_.Line("union { ", spell_.Type(*attribute.type), " ", attribute.name, "_; };");
      }
    }
    out_.Line("union { ", spell_.Runtime("internal::UnknownAttributes"), " unknown_; };");
    for (const Attribute& attribute : model_.attributes) {
      if (attribute.type->layout.borrows)
        out_.Line(spell_.Runtime("internal::ValueStore "), attribute.name, "_store_;");
    }
    out_.Close("};");
  }

  // `verb` is in.GetArm, out.PutArm or out.Put.
  void EmitStep(const Attribute& attribute, const std::string& verb) {
    out_.Line("if (mask.Has(", Number(attribute), ") && !", verb, "(", Quoted(attribute.name),
              ", a.", attribute.name, "_)) return false;");
  }

  void EmitFunction(const std::string& name, const std::string& verb, bool only_common) {
    const bool reads = verb.starts_with("in.");
    std::map<uint32_t, std::vector<const Attribute*>> groups;
    for (const Attribute& attribute : model_.attributes) {
      if (only_common && !attribute.type->hot) continue;
      groups[attribute.number / kGroupSize * kGroupSize].push_back(&attribute);
    }
    out_.Line("template <class ", reads ? "In" : "Out", ">");
    out_.Open("NFSXDR_INLINE static bool ", name,
              reads ? "(In& in, const Bitmap mask, " : "(Out& out, const Bitmap mask, const ",
              spell_.Own("Attributes& a) {"));
    for (const auto& [first, group] : groups) {
      const uint32_t bits = ((1U << kGroupSize) - 1) << (first % 32);
      if (!only_common) {
        out_.Open("if ((mask.word(", first / 32, ") & 0x", absl::Hex(bits, absl::kZeroPad8),
                  ") != 0) {");
      }
      for (const Attribute* attribute : group) EmitStep(*attribute, verb);
      if (!only_common) out_.Close();
    }
    out_.Line("return true;");
    out_.Close();
    out_.Blank();
  }

  void EmitCodec() {
    uint64_t common_size = 0;
    uint32_t last_version = 0;
    for (const Attribute& attribute : model_.attributes) {
      common_size += attribute.type->hot ? attribute.type->layout.min : 0;
      last_version = std::max(last_version, attribute.minor_version);
    }
    out_.Line("// Reads and writes the values that `mask` names, lowest number first.");
    out_.Open("struct AttributeCodec {");
    out_.Line("// What each minor version adds.");
    out_.Open("static constexpr Bitmap kAddedBy[] = {");
    for (uint32_t version = 0; version <= last_version; ++version) {
      Strings numbers;
      for (const Attribute& attribute : model_.attributes) {
        if (attribute.minor_version == version) numbers.push_back(Number(attribute));
      }
      out_.Line("{", absl::StrJoin(numbers, ", "), "},");
    }
    out_.Close("};");
    out_.Blank();
    out_.Line("// The ...Common functions handle only these, and so test fewer bits.");
    EmitMask("static constexpr Bitmap kCommon",
             [](const Attribute& attribute) { return attribute.type->hot; });
    out_.Line("// What the caller of WriteCommon must have claimed, whatever the mask.");
    out_.Line("static constexpr uint64_t kCommonMinSize = ", common_size, ";");
    out_.Blank();
    out_.Function("NFSXDR_INLINE static Bitmap& MaskOf(" + spell_.Own("Attributes& a)"),
                  "return a.mask_;");
    out_.Function("NFSXDR_INLINE static const UnknownAttributes* UnknownOf(const " +
                      spell_.Own("Attributes& a)"),
                  "return a.has_unknown_ ? &a.unknown_ : nullptr;");
    out_.Open("static void SetUnknown(", spell_.Own("Attributes& a, "),
              "const UnknownAttributes& unknown) {");
    out_.Line("::new (&a.unknown_) UnknownAttributes(unknown);");
    out_.Line("a.has_unknown_ = true;");
    out_.Close();
    out_.Blank();
    EmitFunction("ReadCommon", "in.GetArm", /*only_common=*/true);
    EmitFunction("WriteCommon", "out.Put", /*only_common=*/true);
    EmitFunction("Read", "in.GetArm", /*only_common=*/false);
    EmitFunction("Write", "out.PutArm", /*only_common=*/false);
    out_.Close("};");
  }

  const Model& model_;
  Speller spell_;
  CppWriter& out_;
};

}  // namespace

void EmitAttributes(const Model& model, Files& files) {
  std::vector<const Definition*> types;
  types.reserve(model.attributes.size());
  for (const Attribute& attribute : model.attributes) types.push_back(attribute.type);
  CppWriter out(model.attributes_output + ".h", "Typed attributes.",
                {{"<cstddef>", "<cstdint>", "<cstring>", "<new>"},
                 {HeaderFor(model, types), Quoted("nfsxdr/xdr/internal/value_store.h")}});
  AttributeEmitter(model, out).Emit();
  out.Finish(files);
}

}  // namespace nfsxdr::compiler
