// The tables that nfsxdr/schema/schema.h declares, and the lists of types for tests.

#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "nfsxdr/compiler/analyzer.h"
#include "nfsxdr/compiler/cpp_writer.h"
#include "nfsxdr/compiler/emit.h"
#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/names.h"

namespace nfsxdr::compiler {
namespace {

std::string TableName(const Definition& type, const std::string& part = "Type") {
  return "k" + type.cpp_name + part;
}

class TableEmitter {
 public:
  TableEmitter(const Model& model, CppWriter& out) : model_(model), out_(out) {}

  void Emit() {
    out_.Namespace("nfsxdr::schema");
    out_.Line("namespace {");
    out_.Blank();
    out_.Open("constexpr Type Typedef(std::string_view name, Type type) {");
    out_.Line("type.name = name;");
    out_.Line("return type;");
    out_.Close();
    out_.Blank();
    out_.Line("// The types that opaque bodies hold, which may come after their use.");
    std::set<std::string> held;
    for (const Definition* type : model_.types) {
      for (const Declaration& member : type->members) {
        if (!member.body) continue;
        for (const BodyCase& body_case : member.body->cases) {
          held.insert(TableName(*body_case.type));
        }
      }
    }
    for (const std::string& name : held) out_.Line("extern const Type ", name, ";");
    for (const Definition* type : model_.types) EmitType(*type);

    Strings entries;
    for (const auto& [name, type] : model_.types_by_name) entries.push_back("&" + TableName(*type));
    out_.Blank();
    out_.List("constexpr const Type* kTypes[] = {", entries, ",", "};");
    out_.Blank();
    out_.Line("}  // namespace");
    out_.Blank();
    out_.Function("std::span<const Type* const> Types()", "return kTypes;");
    EmitProcedures();
  }

 private:
  void EmitProcedures() {
    const auto number = [](const Constant* constant) {
      return static_cast<uint32_t>(constant->value.value_or(0));
    };
    const auto entry = [&](const std::string& name) {
      const auto found = model_.types_by_name.find(name);
      return found != model_.types_by_name.end() ? "&schema::" + TableName(*found->second)
                                                 : "nullptr";
    };
    Strings entries;
    for (const Procedure& procedure : model_.procedures) {
      entries.push_back(absl::StrCat("{", number(procedure.program), ", ",
                                     number(procedure.version), ", ", number(procedure.number),
                                     ", ", entry(procedure.arguments), ", ",
                                     entry(procedure.results), "}"));
    }
    out_.Namespace("nfsxdr::internal");
    out_.Open("std::span<const Procedure> Procedures() {");
    if (!entries.empty()) out_.List("static constexpr Procedure kAll[] = {", entries, ",", "};");
    out_.Line(entries.empty() ? "return {};" : "return kAll;");
    out_.Close();
  }

  // Emits the entry of a scalar on its first use.
  std::string ElementEntry(const Declaration& declaration) {
    if (declaration.type != nullptr) return TableName(*declaration.type);
    static constexpr struct {
      Base base;
      const char* kind;
      int size;
    } kScalars[] = {{Base::kInt32, "kInt32", 4},          {Base::kUint32, "kUint32", 4},
                    {Base::kInt64, "kInt64", 8},          {Base::kUint64, "kUint64", 8},
                    {Base::kFloat, "kFloat", 4},          {Base::kDouble, "kDouble", 8},
                    {Base::kQuadruple, "kQuadruple", 16}, {Base::kBool, "kBool", 4}};
    for (const auto& [base, kind, size] : kScalars) {
      if (base != declaration.base) continue;
      if (scalars_.insert(base).second) {
        out_.Line("constexpr Type ", kind, " = {.kind = Kind::", kind, ", .min_size = ", size,
                  "};");
      }
      return kind;
    }
    return "";
  }

  // An expression for the type of a declaration.
  std::string TypeValue(const Declaration& declaration) {
    std::string element = ElementEntry(declaration);
    if (declaration.shape == Shape::kSingle) return element;
    const bool is_fixed = declaration.shape == Shape::kFixed;
    std::string kind = is_fixed ? "kFixedArray" : "kArray";
    if (declaration.base == Base::kOpaque) kind = is_fixed ? "kFixedOpaque" : "kOpaque";
    if (declaration.base == Base::kString) kind = "kString";
    if (declaration.storage == Storage::kBitmap) kind = "kBitmap";
    if (declaration.shape == Shape::kOptional) kind = "kOptional";
    if (declaration.shape == Shape::kChain) kind = "kChain";
    const uint32_t bound = declaration.shape == Shape::kOptional ? 1
                           : declaration.shape == Shape::kChain  ? kNoBound
                                                                 : declaration.bound;
    return absl::StrCat("{.kind = Kind::", kind,
                        ", .bound = ", bound == kNoBound ? "kNoBound" : absl::StrCat(bound),
                        ", .min_size = ", LayoutOf(declaration).min,
                        element.empty() ? "" : ", .element = &" + element, "}");
  }

  // An initializer for a Field, after the tables that it points to.
  std::string FieldValue(const Definition& owner, const Declaration& member) {
    if (member.is_void()) return "{}";
    const std::string stem = TableName(owner, "_" + CamelCase(member.name));
    std::string type = TypeValue(member);
    if (member.shape != Shape::kSingle) {
      out_.Line("constexpr Type ", stem, " = ", std::exchange(type, stem), ";");
    }
    if (!member.body) return "{" + Quoted(member.name) + ", &" + type + "}";
    Strings cases;
    for (const BodyCase& body_case : member.body->cases) {
      cases.push_back(absl::StrCat("{", body_case.value, ", ", Quoted(body_case.name), ", &",
                                   TableName(*body_case.type), "}"));
    }
    out_.List("constexpr BodyCase " + stem + "Cases[] = {", cases, ",", "};");
    out_.Line("constexpr Body ", stem, "Body = {", Quoted(member.body->selector), ", ",
              member.body->by_bitmap ? "true" : "false", ", ", stem, "Cases};");
    return "{" + Quoted(member.name) + ", &" + type + ", &" + stem + "Body}";
  }

  // Emits an array, unless it is empty, and adds the member that points to it to `parts`.
  void EmitArray(const Definition& type, const std::string& element, const std::string& member,
                 const Strings& items, Strings& parts) {
    if (items.empty()) return;
    const std::string name = TableName(type, CamelCase(member));
    out_.List("constexpr " + element + " " + name + "[] = {", items, ",", "};");
    parts.push_back("." + member + " = " + name);
  }

  void EmitType(const Definition& type) {
    out_.Blank();
    // A typedef has members only if an annotation has given one of them a body.
    if (type.kind == Definition::kTypedef && type.members.empty()) {
      const std::string value = TypeValue(type.subject);
      out_.Line("constexpr Type ", TableName(type), " = Typedef(", Quoted(type.name), ", ", value,
                ");");
      return;
    }
    Strings enumerators;
    for (const Constant* enumerator : type.enumerators) {
      enumerators.push_back(
          absl::StrCat("{", Quoted(enumerator->name), ", ",
                       static_cast<int32_t>(static_cast<uint32_t>(*enumerator->value)), "}"));
    }
    Strings fields;
    if (type.kind == Definition::kUnion) fields.push_back(FieldValue(type, type.subject));
    for (const Declaration& member : type.members) fields.push_back(FieldValue(type, member));
    Strings arms;
    std::string default_arm;
    for (const Arm& arm : type.arms) {
      const std::string field = FieldValue(type, arm.member);
      if (arm.is_default()) default_arm = field;
      for (const Label& label : arm.labels) {
        arms.push_back(absl::StrCat("{", label.value, ", ", field, "}"));
      }
    }

    Strings parts = {".name = " + Quoted(type.name),
                     type.kind == Definition::kEnum    ? ".kind = Kind::kEnum"
                     : type.kind == Definition::kUnion ? ".kind = Kind::kUnion"
                                                       : ".kind = Kind::kStruct"};
    if (type.open) parts.emplace_back(".open = true");
    parts.push_back(absl::StrCat(".min_size = ", type.layout.min));
    EmitArray(type, "Enumerator", "enumerators", enumerators, parts);
    EmitArray(type, "Field", "fields", fields, parts);
    EmitArray(type, "Arm", "arms", arms, parts);
    if (!default_arm.empty()) {
      out_.Line("constexpr Field ", TableName(type, "Default"), " = ", default_arm, ";");
      parts.push_back(".default_arm = &" + TableName(type, "Default"));
    }
    if (type.link) parts.push_back(".link = " + Quoted(type.link->name));
    out_.Line("constexpr Type ", TableName(type), " = {", absl::StrJoin(parts, ", "), "};");
  }

  const Model& model_;
  CppWriter& out_;
  std::set<Base> scalars_;
};

void EmitTypeList(const Model& model, const std::string& macro, bool enums, CppWriter& out) {
  const Speller spell = Speller::Local(model, /*qualified=*/true);
  out.Blank();
  std::string line = "#define " + macro + "(X)";
  for (const Definition* type : model.types) {
    if (type->kind == Definition::kTypedef || (type->kind == Definition::kEnum) != enums) continue;
    out.Line(line, " \\");
    line = "  X(" + spell.Type(*type) + ", " + Quoted(type->name) + ")";
  }
  out.Line(line);
}

}  // namespace

void EmitSchema(const Model& model, Files& files) {
  CppWriter tables(
      model.schema_output + "/tables.cc", "The description of every type.",
      {{"<span>", "<string_view>"},
       {Quoted("nfsxdr/schema/internal/procedures.h"), Quoted("nfsxdr/schema/schema.h")}});
  TableEmitter(model, tables).Emit();
  tables.Finish(files);

  Strings headers;
  for (const Module& module : model.modules) headers.push_back(Quoted(module.output + ".h"));
  CppWriter list(model.schema_output + "/type_list.h",
                 "Macros that expand X(C++ type, \"XDR name\") for every type.", {headers});
  EmitTypeList(model, "NFSXDR_FOR_EACH_ENUM", /*enums=*/true, list);
  EmitTypeList(model, "NFSXDR_FOR_EACH_STRUCT_AND_UNION", /*enums=*/false, list);
  list.Finish(files);
}

}  // namespace nfsxdr::compiler
