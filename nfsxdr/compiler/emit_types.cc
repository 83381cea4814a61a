// Constants, enums, structs, unions and typedefs.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "nfsxdr/compiler/cpp_writer.h"
#include "nfsxdr/compiler/emit.h"
#include "nfsxdr/compiler/model.h"

namespace nfsxdr::compiler {
namespace {

void EmitConstant(const Constant& constant, CppWriter& out) {
  if (!constant.value) {
    // An escaped '?' cannot start a trigraph.
    const std::string& text = constant.expression.tokens[0].text;
    out.Line("inline constexpr std::string_view ", constant.cpp_name, "{",
             Quoted(absl::StrReplaceAll(absl::CEscape(text), {{"?", "\\?"}})), ", ", text.size(),
             "};");
    return;
  }
  const Integer value = *constant.value;
  const bool is_wide = value < std::numeric_limits<int32_t>::min() || value > kNoBound;
  const Token* literal = constant.expression.Only(Token::kNumber);
  std::string number = absl::StrCat(static_cast<uint64_t>(value), is_wide ? "U" : "");
  if (value == std::numeric_limits<int64_t>::min()) {
    number = "INT64_MIN";
  } else if (value < 0) {
    number = absl::StrCat(static_cast<int64_t>(value));
  } else if (literal != nullptr && literal->text.starts_with("0x")) {
    number = absl::StrCat("0x", absl::Hex(static_cast<uint64_t>(value), absl::kZeroPad8));
  }
  out.Line("inline constexpr ", value < 0 ? "int" : "uint", is_wide ? "64_t " : "32_t ",
           constant.cpp_name, " = ", number, ";");
}

// Tests for the declared values, one for each run of them.
Strings RangeTests(const std::map<int32_t, const Constant*>& values) {
  std::vector<std::pair<int32_t, int32_t>> runs;
  for (const auto& [value, enumerator] : values) {
    if (runs.empty() || runs.back().second + 1 != value) runs.emplace_back(value, value);
    runs.back().second = value;
  }
  Strings tests;
  for (const auto& [low, high] : runs) {
    const std::string range = absl::StrCat("n >= ", low, " && n <= ", high);
    tests.push_back(low == high        ? absl::StrCat("n == ", low)
                    : runs.size() == 1 ? range
                                       : "(" + range + ")");
  }
  return tests;
}

void EmitEnum(const Definition& type, CppWriter& header, CppWriter& source) {
  std::map<int32_t, const Constant*> values;
  if (type.open) header.Line("// Undeclared values decode too.");
  header.Open("enum class ", type.cpp_name, " : int32_t {");
  for (const Constant* enumerator : type.enumerators) {
    const auto value = static_cast<int32_t>(static_cast<uint32_t>(*enumerator->value));
    values.emplace(value, enumerator);
    header.Line(enumerator->cpp_name, " = ", value, ",  // ", enumerator->name);
  }
  header.Close("};");
  header.Open("constexpr bool IsDeclared(", type.cpp_name, " value) {");
  header.Line("const int64_t n = static_cast<int32_t>(value);");
  header.List("return ", RangeTests(values), " ||", ";");
  header.Close();
  header.Line("std::string_view Name(", type.cpp_name, " value);");

  source.Blank();
  source.Open("std::string_view Name(", type.cpp_name, " value) {");
  source.Open("switch (value) {");
  for (const auto& [value, enumerator] : values) {
    source.Line("case ", type.cpp_name, "::", enumerator->cpp_name, ": return ",
                Quoted(enumerator->name), ";");
  }
  source.Close();
  source.Line("return {};");
  source.Close();
}

void EmitStruct(const Definition& type, const Speller& spell, CppWriter& out) {
  if (type.link) out.Line("// A node of a Chain, which stands in for ", type.link->name, ".");
  out.Open("struct ", type.cpp_name, " {");
  for (const Declaration& member : type.members) {
    out.Line(spell.Type(member), " ", member.cpp_name, "{};",
             member.cpp_name == member.name ? "" : "  // " + member.name);
  }
  if (type.layout.comparable) {
    if (!type.members.empty()) out.Blank();
    out.Line("bool operator==(const ", type.cpp_name, "&) const = default;");
  }
  out.Close("};");
}

class UnionEmitter {
 public:
  UnionEmitter(const Definition& type, const Speller& spell, CppWriter& out)
      : type_(type), spell_(spell), out_(out), discriminant_(spell.Type(type.subject)) {
    for (const Arm& arm : type.arms) {
      if (!arm.member.is_void()) filled_arms_.push_back(&arm);
    }
  }

  void Emit() {
    out_.Open("class ", type_.cpp_name, " {");
    out_.Access("public:");
    EmitConstructors();
    out_.Blank();
    out_.Function(absl::StrCat(discriminant_, " ", type_.subject.cpp_name, "() const"),
                  "return " + type_.subject_storage + ";");
    for (const Arm* arm : filled_arms_) EmitArm(*arm);
    out_.Blank();
    out_.Access("private:");
    out_.Line("friend struct ", spell_.Runtime("internal::Codec<"), type_.cpp_name, ">;");
    out_.Blank();
    out_.Line(discriminant_, " ", type_.subject_storage, ";");
    if (!filled_arms_.empty()) {
      out_.Open("union {");
      for (const Arm* arm : filled_arms_) {
        out_.Line(spell_.Type(arm->member), " ", arm->storage, ";");
      }
      out_.Close("};");
    }
    out_.Close("};");
  }

 private:
  // Zero if that is valid, or else the first value that is.
  uint32_t InitialDiscriminant() const {
    const Definition* enumeration = SingleType(type_.subject);
    const bool declared =
        enumeration == nullptr || enumeration->open || enumeration->FindEnumerator(0) != nullptr;
    if (declared && type_.FindArm(0) != nullptr) return 0;
    if (!type_.arms[0].is_default()) return type_.arms[0].labels[0].value;
    return enumeration != nullptr ? static_cast<uint32_t>(*enumeration->enumerators[0]->value) : 0;
  }

  std::string Construct(const Arm& arm) const { return spell_.New(arm.member, arm.storage) + ";"; }

  void EmitConstructors() {
    const uint32_t initial = InitialDiscriminant();
    const Arm& initial_arm = *type_.FindArm(initial);
    // Not by a member initialiser, for which g++ would first clear all of the arm.
    out_.Function(absl::StrCat(type_.cpp_name, "() : ", type_.subject_storage, "(",
                               spell_.Discriminant(type_, initial), ")"),
                  initial_arm.member.is_void() ? "" : Construct(initial_arm));
    const std::string head = absl::StrCat("explicit ", type_.cpp_name, "(", discriminant_,
                                          " which) : ", type_.subject_storage, "(which) {");
    if (filled_arms_.empty()) return out_.Line(head, "}");
    const bool default_is_filled = filled_arms_.back()->is_default();
    out_.Open(head);
    out_.Open("switch (", Speller::Switchable(type_, "which"), ") {");
    for (const Arm& arm : type_.arms) {
      if (arm.member.is_void() && !default_is_filled) continue;
      for (const Label& label : arm.labels) out_.Line(spell_.Case(type_, label));
      if (arm.is_default()) out_.Line("default:");
      if (!arm.member.is_void()) out_.Line("  ", Construct(arm));
      out_.Line("  break;");
    }
    if (!default_is_filled) {
      out_.Line("default:");
      out_.Line("  break;");
    }
    out_.Close();
    out_.Close();
  }

  // The condition under which `arm` is the active one.
  std::string Selects(const Arm& arm) const {
    Strings tests;
    for (const Arm& other : type_.arms) {
      if (!arm.is_default() && &other != &arm) continue;
      for (const Label& label : other.labels) {
        tests.push_back(type_.subject_storage + (arm.is_default() ? " != " : " == ") +
                        spell_.Discriminant(type_, label.value));
      }
    }
    return tests.empty() ? "true" : absl::StrJoin(tests, arm.is_default() ? " && " : " || ");
  }

  void EmitArm(const Arm& arm) {
    const std::string arm_type = spell_.Type(arm.member);
    const std::string get = "return " + Selects(arm) + " ? &" + arm.storage + " : nullptr;";
    out_.Blank();
    if (arm.getter != "if_" + arm.member.name) out_.Line("// ", arm.member.name);
    out_.Function("const " + arm_type + "* " + arm.getter + "() const", get);
    out_.Function(arm_type + "* " + arm.getter + "()", get);
    for (const Label& label : arm.labels) {
      out_.Open(arm_type, "& ", label.emplacer, "() {");
      out_.Line(type_.subject_storage, " = ", spell_.Discriminant(type_, label.value), ";");
      out_.Line("return *", Construct(arm));
      out_.Close();
      out_.Open("static ", type_.cpp_name, " ", label.factory, "(const ", arm_type, "& value) {");
      out_.Line(type_.cpp_name, " made;");
      out_.Line("made.", label.emplacer, "() = value;");
      out_.Line("return made;");
      out_.Close();
    }
  }

  const Definition& type_;
  const Speller& spell_;
  CppWriter& out_;
  std::string discriminant_;
  std::vector<const Arm*> filled_arms_;
};

bool FactoriesHideTypes(const Definition& type, const std::set<std::string>& type_names) {
  return std::any_of(type.arms.begin(), type.arms.end(), [&](const Arm& arm) {
    return std::any_of(arm.labels.begin(), arm.labels.end(),
                       [&](const Label& label) { return type_names.contains(label.factory); });
  });
}

}  // namespace

void EmitTypes(const Model& model, size_t module, CppWriter& header, CppWriter& source) {
  header.Namespace(model.cpp_namespace);
  source.Namespace(model.cpp_namespace);
  for (const Constant& constant : model.constants) {
    // A constant that only repeats another has no C++ name.
    if (constant.module == module && constant.enumeration == nullptr &&
        !constant.cpp_name.empty()) {
      EmitConstant(constant, header);
    }
  }
  header.Blank();
  header.Line("// g++ warns, wrongly, of copying a union whose arm does not fill it.");
  header.Line("#pragma GCC diagnostic push");
  header.Line("#ifndef __clang__");
  header.Line("#pragma GCC diagnostic ignored \"-Wmaybe-uninitialized\"");
  header.Line("#endif");
  std::set<std::string> type_names;
  for (const Definition* type : model.types) type_names.insert(type->cpp_name);
  const Speller spell = Speller::Local(model);
  bool after_typedef = false;
  for (const Definition* type : model.types) {
    if (type->module != module) continue;
    const bool is_typedef = type->kind == Definition::kTypedef;
    if (!std::exchange(after_typedef, is_typedef) || !is_typedef) header.Blank();
    if (is_typedef) {
      header.Line("using ", type->cpp_name, " = ", spell.Type(type->subject), ";  // ", type->name);
      continue;
    }
    header.Line("// ", type->name);
    if (type->kind == Definition::kEnum) EmitEnum(*type, header, source);
    if (type->kind == Definition::kStruct) EmitStruct(*type, spell, header);
    if (type->kind == Definition::kUnion) {
      const Speller in_class = Speller::Local(model, FactoriesHideTypes(*type, type_names));
      UnionEmitter(*type, in_class, header).Emit();
    }
  }
  header.Blank();
  header.Line("#pragma GCC diagnostic pop");
}

}  // namespace nfsxdr::compiler
