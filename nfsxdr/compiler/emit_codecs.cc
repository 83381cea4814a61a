// The specializations of internal::Codec: see nfsxdr/xdr/codec.h.

#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "nfsxdr/compiler/cpp_writer.h"
#include "nfsxdr/compiler/emit.h"
#include "nfsxdr/compiler/model.h"

namespace nfsxdr::compiler {
namespace {

// The words in which Read and Write differ.
struct Direction {
  bool reads;
  const char* function;
  const char* stream_type;
  const char* stream;
  const char* verb;
};
constexpr Direction kDirections[] = {{true, "Read", "In", "in", "in.Get"},
                                     {false, "Write", "Out", "out", "out.Put"}};

std::string LayoutBase(const Layout& layout) {
  return absl::StrCat("Layout<", layout.min, ", ",
                      layout.max == kUnbounded ? "kUnboundedSize" : absl::StrCat(layout.max),
                      layout.has_payload      ? ", kHasPayload"
                      : layout.any_bits_valid ? ", kAnyBitsValid"
                                              : "",
                      ">");
}

std::string Parameters(const Definition& type, const Speller& spell, const Direction& direction,
                       const char* reference = "&") {
  const bool uses_them = type.kind == Definition::kUnion || !type.members.empty();
  return absl::StrCat(direction.function, "(", direction.stream_type, reference,
                      uses_them ? absl::StrCat(" ", direction.stream) : "", ", ",
                      direction.reads ? "" : "const ", spell.Type(type), uses_them ? "& v)" : "&)");
}

void EmitStructBody(const Definition& type, const Direction& direction, CppWriter& out) {
  Strings steps;
  for (const Declaration& member : type.members) {
    steps.push_back(
        absl::StrCat(direction.verb, "(", Quoted(member.name), ", v.", member.cpp_name, ")"));
  }
  out.List("return ", steps.empty() ? Strings{"true"} : steps, " &&", ";");
}

void EmitArmBody(const Definition& type, const Arm& arm, const Speller& spell,
                 const Direction& direction, CppWriter& out) {
  std::string value = "v." + arm.storage;
  if (direction.reads && !arm.member.is_void() && arm.labels.size() == 1) {
    value = "v." + arm.labels[0].emplacer + "()";
  } else if (direction.reads) {
    out.Line("  v.", type.subject_storage, " = which;");
    if (!arm.member.is_void()) out.Line("  ", spell.New(arm.member, value), ";");
  }
  if (arm.member.is_void()) return out.Line("  return true;");
  // An arm with members of its own adds nothing to an error's path.
  const Definition* inner = SingleType(arm.member);
  const bool is_silent = inner != nullptr && inner->kind != Definition::kEnum;
  out.Line("  return ", direction.verb, "Arm(", is_silent ? "nullptr" : Quoted(arm.member.name),
           ", ", value, ");");
}

void EmitUnionBody(const Definition& type, const Speller& spell, const Direction& direction,
                   CppWriter& out) {
  const std::string name = Quoted(type.subject.name);
  if (direction.reads) {
    out.Line(spell.Type(type.subject), " which{};");
  } else {
    out.Line("const ", spell.Type(type.subject), " which = v.", type.subject_storage, ";");
  }
  out.Line("if (!", direction.verb, "(", name, ", which)) return false;");
  out.Open("switch (", Speller::Switchable(type, "which"), ") {");
  for (const Arm& arm : type.arms) {
    for (const Label& label : arm.labels) out.Line(spell.Case(type, label));
    if (arm.is_default()) out.Line("default:");
    EmitArmBody(type, arm, spell, direction, out);
  }
  if (type.default_arm() == nullptr) {
    out.Line("default:");
    out.Line("  return ", direction.stream, ".NoArm(", name, ", which);");
  }
  out.Close();
}

void EmitFunction(const std::string& head, const Definition& type, const Speller& spell,
                  const Direction& direction, CppWriter& out) {
  out.Line("template <class ", direction.stream_type, ">");
  // Out of line, the compiler must be told that no store to the value or the message changes the
  // stream, or it reloads the stream's position after each.
  out.Open(head, Parameters(type, spell, direction, type.hot ? "&" : "& __restrict"), " {");
  if (type.kind == Definition::kUnion) {
    EmitUnionBody(type, spell, direction, out);
  } else {
    EmitStructBody(type, direction, out);
  }
  out.Close();
}

}  // namespace

void EmitCodecs(const Model& model, size_t module, CppWriter& header, CppWriter& source) {
  header.Namespace("nfsxdr::internal");
  source.Namespace("nfsxdr::internal");
  const Speller spell = Speller::Internal(model);
  for (const Definition* type : model.types) {
    if (type->module != module || type->kind == Definition::kTypedef) continue;
    const std::string name = spell.Type(*type);
    header.Blank();
    header.Line("template <>");
    if (type->kind == Definition::kEnum) {
      header.Line("struct Codec<", name, "> : ", type->open ? "Open" : "", "EnumCodec<", name,
                  "> {};");
      continue;
    }
    header.Open("struct Codec<", name, "> : ", LayoutBase(type->layout), " {");
    if (!type->hot) source.Blank();
    for (const Direction& direction : kDirections) {
      if (type->hot) {
        EmitFunction("NFSXDR_INLINE static bool ", *type, spell, direction, header);
      } else {
        header.Line("template <class ", direction.stream_type, "> static bool ",
                    Parameters(*type, spell, direction), ";");
        EmitFunction("bool Codec<" + name + ">::", *type, spell, direction, source);
      }
    }
    header.Close("};");
    if (!type->hot) source.Line("NFSXDR_INSTANTIATE_CODEC(", name, ");");
  }
}

}  // namespace nfsxdr::compiler
