// Traits that tie each operation's arguments to its opcode and its result.

#include <set>
#include <string>
#include <vector>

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
};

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
        operations.push_back({
            .opcode_type = spell.Type(set.arguments->subject),
            .opcode = spell.Discriminant(*set.arguments, label.value),
            .arguments = arm.member.is_void()
                             ? result_name.substr(0, result_name.rfind("Res")) + "Args"
                             : arm.member.type->cpp_name,
            .has_arguments = !arm.member.is_void(),
            .result_name = spell.Type(answer->member),
            .result = result,
        });
      }
    }
  }
  return operations;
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
                {{HeaderFor(model, unions)}});

  out.Namespace(model.cpp_namespace);
  out.Line("// For the operations whose arguments are void.");
  for (const Operation& operation : operations) {
    if (!operation.has_arguments) out.Line("struct ", operation.arguments, " {};");
  }

  out.Namespace("nfsxdr::internal");
  out.Line("// Has kOpcode, and the type Res of the result.");
  out.Line("template <class Args>");
  out.Line("struct OpTraits;");
  out.Blank();
  out.Line("// Ok is the arm for success, or else Res itself. Call Body only after a success.");
  out.Line("template <class Res>");
  out.Line("struct ResultTraits;");
  std::set<const Definition*> described;
  for (const Operation& operation : operations) {
    const std::string arguments = spell.Own(operation.arguments);
    out.Blank();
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
    out.Line("using Res = ", operation.result_name, ";");
    out.Close("};");
    if (!described.insert(operation.result).second) continue;
    Strings opcode_tests;
    for (const Operation& other : operations) {
      if (other.result == operation.result) opcode_tests.push_back("op == " + other.opcode);
    }
    EmitResultTraits(operation, opcode_tests, spell, out);
  }
  out.Finish(files);
}

}  // namespace nfsxdr::compiler
