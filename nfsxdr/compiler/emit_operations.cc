// Traits that tie each operation's arguments to its opcode, its facts and its result.

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "nfsxdr/compiler/cpp_writer.h"
#include "nfsxdr/compiler/emit.h"
#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {
namespace {

struct Operation {
  std::string opcode_type;
  std::string opcode;
  std::string arguments;
  bool has_arguments = false;
  std::string result_name;  // As the arm spells it, which may be a typedef.
  const Definition* result = nullptr;
  const OperationSet* set = nullptr;
  std::string arguments_getter;
  std::string result_getter;
  OperationFacts facts;
};

// For a result that has no bound, if the annotations give no usual size.
constexpr uint64_t kAssumedResultSize = 512;
constexpr uint64_t kOpcodeSize = 4;

// A result is a union over its status, or a struct that starts with it.
const Declaration* StatusOf(const Definition* result) {
  if (result == nullptr) return nullptr;
  if (result->kind == Definition::kUnion) return &result->subject;
  return result->members.empty() ? nullptr : result->members.data();
}

std::vector<Operation> CollectOperations(const Model& model, Diagnostics& diagnostics) {
  const Speller spell = Speller::Internal(model);
  std::vector<Operation> operations;
  std::set<const Definition*> argument_types;
  for (const OperationSet& set : model.operation_sets) {
    for (const Arm& arm : set.arguments->arms) {
      for (const Label& label : arm.labels) {
        const Arm* answer = set.results->FindArm(label.value);
        const Definition* result = answer != nullptr ? SingleType(answer->member) : nullptr;
        const Definition* arguments = SingleType(arm.member);
        if (StatusOf(result) == nullptr) {
          diagnostics.Error(label.expression.location,
                            "this operation lacks a result with a status");
          return {};
        }
        if (!arm.member.is_void() &&
            (arguments == nullptr || !argument_types.insert(arguments).second)) {
          diagnostics.Error(arm.member.location, "an operation needs an argument type of its own");
          return {};
        }
        const std::string result_name = answer->member.type->cpp_name;
        const auto facts = model.operation_facts.find(label.constant);
        operations.push_back({
            .opcode_type = spell.Type(set.arguments->subject),
            .opcode = spell.Discriminant(*set.arguments, label.value),
            .arguments = arm.member.is_void()
                             ? result_name.substr(0, result_name.rfind("Res")) + "Args"
                             : arm.member.type->cpp_name,
            .has_arguments = !arm.member.is_void(),
            .result_name = spell.Type(answer->member),
            .result = result,
            .set = &set,
            .arguments_getter = arm.getter,
            .result_getter = answer->getter,
            .facts = facts != model.operation_facts.end() ? facts->second : OperationFacts(),
        });
      }
    }
  }
  return operations;
}

// The bytes of a success, with its opcode.
uint64_t SuccessSize(const Operation& operation) {
  if (operation.facts.usual_size) return *operation.facts.usual_size;
  const Definition& result = *operation.result;
  uint64_t size = result.layout.max;
  if (const Arm* ok = result.kind == Definition::kUnion ? result.FindArm(0) : nullptr) {
    if (ok->member.is_void()) size = 4;
    if (const Definition* body = SingleType(ok->member)) size = 4 + body->layout.max;
  }
  return size < kUnbounded ? kOpcodeSize + size : kAssumedResultSize;
}

void EmitFacts(const Operation& operation, CppWriter& out) {
  const std::set<std::string>& marks = operation.facts.marks;
  Strings members;
  if (!marks.contains("illegal")) {
    members.push_back(absl::StrCat(".minor_version = ", operation.facts.minor_version));
    if (!marks.contains("no_side_effects")) {
      members.push_back(absl::StrCat(".room_to_run = ", SuccessSize(operation)));
    }
  }
  // In the order of OpFacts.
  for (const char* mark : {"starts_compound", "needs_no_session", "stands_alone",
                           "replaced_by_sessions", "makes_filehandle"}) {
    if (marks.contains(mark)) members.push_back(absl::StrCat(".", mark, " = true"));
  }
  out.Line("static constexpr OpFacts kFacts = {", absl::StrJoin(members, ", "), "};");
}

void EmitOpTraits(const Operation& operation, const Speller& spell, CppWriter& out) {
  const std::string arguments = spell.Own(operation.arguments);
  if (!operation.has_arguments) {
    out.Line("template <>");
    out.Open("struct Codec<", arguments, "> : Layout<0, 0, kAnyBitsValid> {");
    out.Line("template <class In> static bool Read(In&, ", arguments, "&) { return true; }");
    out.Line("template <class Out> static bool Write(Out&, ", arguments, ") { return true; }");
    out.Close("};");
  }
  out.Line("template <>");
  out.Open("struct OpTraits<", arguments, "> {");
  out.Line("static constexpr ", operation.opcode_type, " kOpcode = ", operation.opcode, ";");
  EmitFacts(operation, out);
  out.Line("using Res = ", operation.result_name, ";");
  if (operation.has_arguments) {
    out.Line("static constexpr const ", arguments, "* (", spell.Type(*operation.set->arguments),
             "::*kArguments)() const = &", spell.Type(*operation.set->arguments),
             "::", operation.arguments_getter, ";");
  }
  out.Line("static constexpr const Res* (", spell.Type(*operation.set->results),
           "::*kResult)() const = &", spell.Type(*operation.set->results),
           "::", operation.result_getter, ";");
  out.Close("};");
}

void EmitVisitor(const std::vector<Operation>& operations, const OperationSet& set,
                 const Speller& spell, CppWriter& out) {
  out.Blank();
  out.Line("// Calls `visit` with the OpTag of an operation, or `other` if there is none.");
  out.Line("template <class Visit, class Other>");
  out.Open("NFSXDR_INLINE constexpr auto VisitOpcode(", spell.Type(set.arguments->subject),
           " opcode, Visit&& visit, Other&& other) {");
  out.Open("switch (opcode) {");
  for (const Operation& operation : operations) {
    if (operation.set != &set || operation.facts.marks.contains("illegal")) continue;
    out.Line("case ", operation.opcode, ": return visit(OpTag<", spell.Own(operation.arguments),
             ">());");
  }
  out.Line("default: return other();");
  out.Close();
  out.Close();
}

void EmitResultTraits(const Operation& first, const Strings& opcode_tests, const Speller& spell,
                      CppWriter& out) {
  const Definition& result = *first.result;
  const std::string name = spell.Type(result);
  const Declaration& status = *StatusOf(&result);
  const bool is_union = result.kind == Definition::kUnion;
  const Arm* ok = is_union ? result.FindArm(0) : nullptr;
  if (ok != nullptr && ok->member.is_void()) ok = nullptr;
  out.Line("template <>");
  out.Open("struct ResultTraits<", name, "> {");
  out.Line("using Ok = ", ok != nullptr ? spell.Type(ok->member) : name, ";");
  out.Function("static constexpr bool Answers(" + first.opcode_type + " op)",
               "return " + absl::StrJoin(opcode_tests, " || ") + ";");
  out.Function("static " + spell.Type(status) + " Status(const " + name + "& res)",
               "return res." + status.cpp_name + (is_union ? "();" : ";"));
  out.Function("static const Ok& Body(const " + name + "& res)",
               ok != nullptr ? "return *res." + ok->getter + "();" : "return res;");
  out.Close("};");
}

}  // namespace

void EmitOperations(const Model& model, Files& files, Diagnostics& diagnostics) {
  const std::vector<Operation> operations = CollectOperations(model, diagnostics);
  const Speller spell = Speller::Internal(model);
  std::vector<const Definition*> unions;
  for (const OperationSet& set : model.operation_sets) {
    unions.insert(unions.end(), {set.arguments, set.results});
  }
  CppWriter out(model.operations_output + ".h",
                "What ties each operation's arguments to its opcode and its result.",
                {{Quoted("nfsxdr/xdr/internal/op_traits.h"), HeaderFor(model, unions)}});

  out.Namespace(model.cpp_namespace);
  out.Line("// For the operations whose arguments are void.");
  for (const Operation& operation : operations) {
    if (!operation.has_arguments) out.Line("struct ", operation.arguments, " {};");
  }

  out.Namespace("nfsxdr::internal");
  std::set<const Definition*> described;
  for (const Operation& operation : operations) {
    out.Blank();
    EmitOpTraits(operation, spell, out);
    if (!described.insert(operation.result).second) continue;
    Strings opcode_tests;
    for (const Operation& other : operations) {
      if (other.result == operation.result) opcode_tests.push_back("op == " + other.opcode);
    }
    EmitResultTraits(operation, opcode_tests, spell, out);
  }
  for (const OperationSet& set : model.operation_sets) EmitVisitor(operations, set, spell, out);
  out.Finish(files);
}

}  // namespace nfsxdr::compiler
