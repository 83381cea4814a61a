// Traits that tie each type that an opaque body may hold to its carrier and its selector.

#include <set>

#include "nfsxdr/compiler/cpp_writer.h"
#include "nfsxdr/compiler/emit.h"
#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {

void EmitBodies(const Model& model, Files& files, Diagnostics& diagnostics) {
  Strings headers;
  for (const Module& module : model.modules) {
    if (!module.is_separate) headers = {Quoted(module.output + ".h")};
  }
  CppWriter out(model.bodies_output + ".h", "What carries each typed body, and what selects it.",
                {headers});
  out.Namespace("nfsxdr::internal");
  out.Line("template <class Body>");
  out.Line("struct BodyTraits;");
  const Speller spell = Speller::Internal(model);
  std::set<const Definition*> described;
  for (const Definition* type : model.types) {
    for (const Declaration& member : type->members) {
      if (!member.body || !model.body_selectors.contains(member.body->selector_type)) continue;
      const Body& body = *member.body;
      for (const BodyCase& body_case : body.cases) {
        const Constant* selector = body.selector_type->FindEnumerator(body_case.value);
        if (selector == nullptr || !described.insert(body_case.type).second) {
          return diagnostics.Error(member.location, "the body for ", body_case.name,
                                   " needs a type of its own, and an enumerator");
        }
        out.Blank();
        out.Line("template <>");
        out.Open("struct BodyTraits<", spell.Type(*body_case.type), "> {");
        out.Line("using Carrier = ", spell.Type(*body.carrier), ";");
        out.Line("static constexpr auto kType = ", spell.Type(*body.selector_type),
                 "::", selector->cpp_name, ";");
        out.Close("};");
      }
    }
  }
  out.Finish(files);
}

}  // namespace nfsxdr::compiler
