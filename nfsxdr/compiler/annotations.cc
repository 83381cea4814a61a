#include "nfsxdr/compiler/annotations.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/names.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {
namespace {

using Words = std::span<const Word>;

constexpr uint32_t kAttributeLimit = 128;  // What a Bitmap holds.

std::pair<Word, Word> Split(const Word& word, char separator) {
  const size_t at = std::min(word.text.find(separator), word.text.size());
  Word second{.text = word.text.substr(std::min(at + 1, word.text.size())),
              .location = word.location};
  second.location.column += static_cast<int>(at) + 1;
  return {{.text = word.text.substr(0, at), .location = word.location}, second};
}

bool HasArguments(const Directive& directive, size_t least, Diagnostics& diagnostics) {
  if (directive.arguments.size() < least) {
    diagnostics.Error(directive.name.location, "'", directive.name.text, "' needs at least ", least,
                      least == 1 ? " argument" : " arguments");
  }
  return diagnostics.ok();
}

// A failed look-up reports an error and yields a spare object, which keeps the handlers straight.
class Annotator {
 public:
  Annotator(Model& model, Diagnostics& diagnostics) : model_(model), diagnostics_(diagnostics) {}

  void Apply(const Directive& directive) {
    struct Handler {
      std::string_view name;
      size_t leading;  // Arguments that come before the list.
      void (Annotator::*apply)(Words leading, const Word& item);
    };
    static constexpr Handler kHandlers[] = {
        {"strip_prefixes_except", 0, &Annotator::KeepWord},
        {"keep_member_names", 0, &Annotator::KeepMemberNames},
        {"enum_prefix", 1, &Annotator::AddPrefix},
        {"rename", 0, &Annotator::Rename},
        {"hot", 0, &Annotator::MarkHot},
        {"open", 0, &Annotator::MarkOpen},
        {"distinct", 0, &Annotator::MakeDistinct},
        {"payload", 0, &Annotator::MarkPayload},
        {"small", 0, &Annotator::MarkSmall},
        {"bitmap", 0, &Annotator::MarkBitmap},
        {"text", 0, &Annotator::MarkText},
        {"body", 2, &Annotator::AddBodyCase},
        {"schema", 0, &Annotator::WantSchema},
        {"operations", 1, &Annotator::AddOperations},
        {"no_side_effects", 0, &Annotator::MarkOperation},
        {"starts_compound", 0, &Annotator::MarkOperation},
        {"needs_no_session", 0, &Annotator::MarkOperation},
        {"stands_alone", 0, &Annotator::MarkOperation},
        {"replaced_by_sessions", 0, &Annotator::MarkOperation},
        {"makes_filehandle", 0, &Annotator::MarkOperation},
        {"illegal", 0, &Annotator::MarkOperation},
        {"usual_result_size", 0, &Annotator::SetUsualSize},
        {"bodies", 1, &Annotator::WantBodies},
        {"attributes", 3, &Annotator::AddAttributes},
        {"get_and_set", 0, &Annotator::SetAccess<Attribute::kGetAndSet>},
        {"set_only", 0, &Annotator::SetAccess<Attribute::kSetOnly>},
        {"minor_version", 1, &Annotator::SetMinorVersion},
    };
    const std::string& name = directive.name.text;
    if (name == "namespace" || name == "module" || name == "separate_module") return;
    if (name == "strip_prefixes" && directive.arguments.empty()) {
      model_.strip_prefixes = true;
      return;
    }
    for (const Handler& handler : kHandlers) {
      if (handler.name != name) continue;
      if (!HasArguments(directive, handler.leading + 1, diagnostics_)) return;
      directive_name_ = handler.name;
      const Words arguments = directive.arguments;
      for (const Word& item : arguments.subspan(handler.leading)) {
        if (diagnostics_.ok()) (this->*handler.apply)(arguments.first(handler.leading), item);
      }
      return;
    }
    Fail(directive.name, "is not a directive, or takes no arguments");
  }

 private:
  void Fail(const Word& word, const std::string& why) {
    diagnostics_.Error(word.location, "'", absl::CEscape(word.text), "' ", why);
  }
  void Require(bool holds, const Word& word, const std::string& what) {
    if (!holds) Fail(word, "is not " + what);
  }

  Definition& Type(const Word& name) {
    const auto found = model_.types_by_name.find(name.text);
    Require(found != model_.types_by_name.end(), name, "a type");
    return diagnostics_.ok() ? *found->second : spare_;
  }

  // TYPE.MEMBER, or the name of a typedef.
  Declaration& Member(const Word& path) {
    const auto [type_name, member_name] = Split(path, '.');
    Definition& type = Type(type_name);
    if (type.kind == Definition::kTypedef && member_name.text.empty()) return type.subject;
    for (Declaration* member : type.Declarations()) {
      if (member->name == member_name.text) return *member;
    }
    Fail(path, "is not a member or a typedef");
    return spare_.subject;
  }

  Declaration& Opaque(const Word& path) {
    Declaration& member = Member(path);
    Require(member.is_bytes() && member.shape == Shape::kVariable, path, "a variable opaque");
    return member;
  }

  Attribute& FindAttribute(const Word& name) {
    for (Attribute& attribute : model_.attributes) {
      if (attribute.name == name.text) return attribute;
    }
    Fail(name, "is not an attribute");
    return spare_attribute_;
  }

  // An enumerator of an enum that `operations` has switched on, or else null.
  const Constant* IfOpcode(const Word& name) const {
    const auto found = model_.constants_by_name.find(name.text);
    if (found == model_.constants_by_name.end()) return nullptr;
    for (const OperationSet& set : model_.operation_sets) {
      if (SingleType(set.arguments->subject) == found->second->enumeration) return found->second;
    }
    return nullptr;
  }

  OperationFacts& Operation(const Word& name) {
    const Constant* opcode = IfOpcode(name);
    Require(opcode != nullptr, name, "an opcode of an earlier 'operations'");
    return model_.operation_facts[opcode];
  }

  void KeepWord(Words, const Word& word) {
    model_.strip_prefixes = true;
    model_.words_to_keep.push_back(word.text);
  }

  void KeepMemberNames(Words, const Word& path) {
    const auto module = std::ranges::find(model_.modules, path.text, &Module::output);
    if (module == model_.modules.end()) return Fail(path, "is not the path of a module");
    module->keeps_member_names = true;
  }

  void AddPrefix(Words leading, const Word& prefix) {
    Definition& type = Type(leading[0]);
    Require(type.kind == Definition::kEnum, leading[0], "an enum");
    type.prefixes.push_back(prefix.text);
  }

  void Rename(Words, const Word& pair) {
    const auto [from, to] = Split(pair, '=');
    Require(IsIdentifier(to.text), to, "a C++ name");
    if (const auto constant = model_.constants_by_name.find(from.text);
        constant != model_.constants_by_name.end()) {
      constant->second->cpp_name = to.text;
    } else if (from.text.find('.') != std::string::npos) {
      Member(from).cpp_name = to.text;
    } else {
      Type(from).cpp_name = to.text;
    }
  }

  void MarkHot(Words, const Word& name) { Type(name).hot = true; }

  void MarkOpen(Words, const Word& name) {
    Require(Type(name).kind == Definition::kEnum, name, "an enum");
    Type(name).open = true;
  }

  void MakeDistinct(Words, const Word& name) {
    Definition& alias = Type(name);
    const Definition* target =
        alias.kind == Definition::kTypedef ? SingleType(alias.subject) : nullptr;
    if (target == nullptr || target->kind != Definition::kStruct) {
      Fail(name, "is not a typedef of a struct");
      return;
    }
    alias.kind = Definition::kStruct;
    alias.members = target->members;
    alias.subject = {};
  }

  void MarkPayload(Words, const Word& path) {
    Require(Opaque(path).bound == kNoBound, path, "unbounded");
    Opaque(path).storage = Storage::kPayload;
  }

  void MarkSmall(Words, const Word& path) {
    Require(Opaque(path).bound - 1 < 4096, path, "bounded by 1 to 4096 bytes");
    Opaque(path).storage = Storage::kSmall;
  }

  void MarkBitmap(Words, const Word& path) {
    Declaration& member = Member(path);
    Require(member.base == Base::kUint32 && member.shape == Shape::kVariable &&
                member.bound == kNoBound,
            path, "an unbounded array of unsigned int");
    member.storage = Storage::kBitmap;
  }

  void MarkText(Words, const Word& path) { Opaque(path).base = Base::kString; }

  // Lets one struct hold different bodies under different names. In C++ they stay one type.
  void CopyMembersIfAlias(Definition& alias) {
    if (alias.kind != Definition::kTypedef || !alias.members.empty()) return;
    if (const Definition* target = SingleType(alias.subject)) alias.members = target->members;
  }

  void AddCase(const Word& path, const Word& selector, BodyCase body_case) {
    Definition& owner = Type(Split(path, '.').first);
    CopyMembersIfAlias(owner);
    Declaration& member = Member(path);
    const Declaration& underlying = Underlying(member);
    Require(underlying.is_bytes() && underlying.shape == Shape::kVariable, path, "an opaque");
    Require(!owner.members.empty(), path, "in a struct");
    const Declaration& chooser = Member(selector);
    Body& body = member.body ? *member.body : member.body.emplace();
    body.selector = chooser.name;
    body.carrier = &Type(Split(selector, '.').first);
    body.selector_type = SingleType(chooser);
    body.by_bitmap = Underlying(chooser).storage == Storage::kBitmap;
    const auto later = std::find_if(body.cases.begin(), body.cases.end(),
                                    [&](const BodyCase& c) { return c.value >= body_case.value; });
    if (later != body.cases.end() && later->value == body_case.value) {
      Fail(path, "has two cases with the value of " + body_case.name);
    }
    body.cases.insert(later, std::move(body_case));
  }

  void AddBodyCase(Words leading, const Word& pair) {
    const auto [name, type] = Split(pair, '=');
    const auto found = model_.constants_by_name.find(name.text);
    Require(found != model_.constants_by_name.end() && found->second->value, name, "a constant");
    if (!diagnostics_.ok()) return;
    AddCase(leading[0], leading[1],
            {static_cast<uint32_t>(*found->second->value), name.text, &Type(type)});
  }

  void WantSchema(Words, const Word& output) { model_.schema_output = output.text; }

  void AddOperations(Words leading, const Word& pair) {
    const auto [arguments, results] = Split(pair, ':');
    model_.operations_output = leading[0].text;
    model_.operation_sets.push_back({.arguments = &Type(arguments), .results = &Type(results)});
    for (const Word& name : {arguments, results}) {
      const Definition* opcode = SingleType(Type(name).subject);
      Require(Type(name).kind == Definition::kUnion && opcode != nullptr, name,
              "a union over an enum");
    }
  }

  void MarkOperation(Words, const Word& name) { Operation(name).marks.emplace(directive_name_); }

  void SetUsualSize(Words, const Word& pair) {
    const auto [name, number] = Split(pair, '=');
    uint32_t size = 0;
    Require(absl::SimpleAtoi(number.text, &size) && size >= 8 && size < 65536, number,
            "a size from 8 to 65535");
    Operation(name).usual_size = size;
  }

  void WantBodies(Words leading, const Word& selector) {
    Require(Type(selector).kind == Definition::kEnum, selector, "an enum");
    model_.bodies_output = leading[0].text;
    model_.body_selectors.insert(&Type(selector));
  }

  // The constant PREFIX_NAME numbers the attribute whose type is prefix_name.
  void AddAttributes(Words leading, const Word& prefix) {
    model_.attributes_output = leading[0].text;
    for (const auto& [name, constant] : model_.constants_by_name) {
      if (!name.starts_with(prefix.text)) continue;
      const Word type{.text = absl::AsciiStrToLower(name), .location = constant->location};
      const Integer number = constant->value.value_or(-1);
      if (number < 0 || number >= kAttributeLimit) Fail(type, "needs a number from 0 to 127");
      const Attribute& added =
          model_.attributes.emplace_back(Attribute{.name = type.text.substr(prefix.text.size()),
                                                   .number = static_cast<uint32_t>(number),
                                                   .type = &Type(type)});
      AddCase(leading[1], leading[2], {added.number, added.name, added.type});
    }
    Require(!model_.attributes.empty(), prefix, "the prefix of any constant");
    std::sort(model_.attributes.begin(), model_.attributes.end(),
              [](const Attribute& a, const Attribute& b) { return a.number < b.number; });
  }

  template <Attribute::Access kAccess>
  void SetAccess(Words, const Word& name) {
    FindAttribute(name).access = kAccess;
  }

  void SetMinorVersion(Words leading, const Word& first_name) {
    uint32_t version = 0;
    Require(absl::SimpleAtoi(leading[0].text, &version) && version < 256, leading[0], "a version");
    if (const Constant* first = IfOpcode(first_name)) {
      for (const Constant* opcode : first->enumeration->enumerators) {
        if (opcode->value >= first->value) model_.operation_facts[opcode].minor_version = version;
      }
      return;
    }
    const uint32_t first = FindAttribute(first_name).number;
    for (Attribute& attribute : model_.attributes) {
      if (attribute.number >= first) attribute.minor_version = version;
    }
  }

  Model& model_;
  Diagnostics& diagnostics_;
  std::string_view directive_name_;
  Definition spare_;
  Attribute spare_attribute_;
};

}  // namespace

std::vector<Directive> ParseAnnotations(const std::string& path, const std::string& text,
                                        Diagnostics& diagnostics) {
  std::vector<Directive> directives;
  Location location{.file = std::make_shared<const std::string>(path), .line = 0};
  const size_t start = text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  for (const auto line : absl::StrSplit(text.substr(start), '\n')) {
    ++location.line;
    for (const auto word : absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t\r"),
                                          absl::SkipEmpty())) {
      location.column = static_cast<int>(word.data() - line.data()) + 1;
      if (location.column == 1) {
        directives.push_back({.name = {std::string(word), location}, .arguments = {}});
      } else if (directives.empty()) {
        diagnostics.Error(location, "a directive must start in the first column");
      } else {
        directives.back().arguments.push_back({std::string(word), location});
      }
    }
  }
  return directives;
}

void ApplyInputAnnotations(const std::vector<Directive>& directives, Model& model,
                           Diagnostics& diagnostics) {
  for (const Directive& directive : directives) {
    const Words arguments = directive.arguments;
    const bool is_separate = directive.name.text == "separate_module";
    if (directive.name.text == "namespace" && HasArguments(directive, 1, diagnostics)) {
      if (arguments.size() > 1) diagnostics.Error(arguments[1].location, "one name is enough");
      model.cpp_namespace = arguments[0].text;
    } else if ((directive.name.text == "module" || is_separate) &&
               HasArguments(directive, 2, diagnostics)) {
      Module& module = model.modules.emplace_back();
      module.is_separate = is_separate;
      module.output = arguments[0].text;
      for (const Word& input : arguments.subspan(1)) {
        module.inputs.push_back(PathBeside(*input.location.file, input.text));
      }
    }
  }
}

void ApplyTypeAnnotations(const std::vector<Directive>& directives, Model& model,
                          Diagnostics& diagnostics) {
  Annotator annotator(model, diagnostics);
  for (const Directive& directive : directives) annotator.Apply(directive);
}

}  // namespace nfsxdr::compiler
