#include "nfsxdr/compiler/resolver.h"

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "nfsxdr/compiler/expression.h"
#include "nfsxdr/compiler/lexer.h"
#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/parser.h"
#include "nfsxdr/compiler/preprocessor.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {
namespace {

// Files written for rpcgen use these names from C headers without defining them.
constexpr std::pair<std::string_view, Base> kCScalars[] = {
    {"int8_t", Base::kInt32},        {"int16_t", Base::kInt32},    {"int32_t", Base::kInt32},
    {"enum_t", Base::kInt32},        {"uint8_t", Base::kUint32},   {"uint16_t", Base::kUint32},
    {"uint32_t", Base::kUint32},     {"u_int8_t", Base::kUint32},  {"u_int16_t", Base::kUint32},
    {"u_int32_t", Base::kUint32},    {"u_char", Base::kUint32},    {"u_short", Base::kUint32},
    {"u_int", Base::kUint32},        {"u_long", Base::kUint32},    {"rpcprog_t", Base::kUint32},
    {"rpcvers_t", Base::kUint32},    {"rpcproc_t", Base::kUint32}, {"rpcprot_t", Base::kUint32},
    {"rpcport_t", Base::kUint32},    {"int64_t", Base::kInt64},    {"quad_t", Base::kInt64},
    {"longlong_t", Base::kInt64},    {"uint64_t", Base::kUint64},  {"u_int64_t", Base::kUint64},
    {"u_quad_t", Base::kUint64},     {"u_hyper", Base::kUint64},   {"bool_t", Base::kBool},
    {"u_longlong_t", Base::kUint64}, {"int32", Base::kInt32},      {"uint32", Base::kUint32},
    {"int64", Base::kInt64},         {"uint64", Base::kUint64},
};
constexpr std::pair<std::string_view, std::string_view> kCTypes[] = {
    {"netobj", "typedef opaque netobj<1024>;"},
    {"des_block", "typedef opaque des_block[8];"},
    {"authsys_parms",
     "struct authsys_parms { unsigned stamp; string machinename<255>; unsigned uid; unsigned gid;"
     " unsigned gids<16>; };"},
    {"authunix_parms", "typedef authsys_parms authunix_parms;"},
};
constexpr std::pair<std::string_view, int> kCConstants[] = {
    {"FALSE", 0},    {"TRUE", 1},       {"AUTH_NONE", 0},       {"AUTH_NULL", 0},
    {"AUTH_SYS", 1}, {"AUTH_UNIX", 1},  {"AUTH_SHORT", 2},      {"AUTH_DH", 3},
    {"AUTH_DES", 3}, {"RPCSEC_GSS", 6}, {"MAXNETNAMELEN", 255},
};

class Resolver {
 public:
  Resolver(Model& model, Diagnostics& diagnostics) : model_(model), diagnostics_(diagnostics) {}

  void Run() {
    IndexTypes();
    std::vector<Constant*> repeats;
    for (Constant& constant : model_.constants) {
      if (!model_.constants_by_name.emplace(constant.name, &constant).second) {
        repeats.push_back(&constant);
      }
    }
    for (Constant& constant : model_.constants) {
      if (constant.expression.Only(Token::kString) == nullptr || constant.enumeration != nullptr) {
        ValueOf(constant, constant.location);
      }
    }
    for (Constant* repeat : repeats) SettleRepeat(*repeat);
    // By index, because types from C headers are appended on the way.
    for (size_t i = 0; i != model_.definitions.size(); ++i) Bind(model_.definitions[i]);
    ReportUnknownNames();
  }

 private:
  static constexpr size_t kMostUnknownNamesShown = 100;

  // It goes on, so that one run finds them all.
  void NoteUnknown(const char* kind, const std::string& name, const Location& use) {
    if (unknown_names_.empty() && !diagnostics_.ok()) return;
    if (unknown_names_.insert(name).second && unknown_names_.size() <= kMostUnknownNamesShown) {
      absl::StrAppend(&unknown_lines_, use.ToString(), ": unknown ", kind, " '", name, "'\n");
    }
  }

  // Any error since the first of them may be its echo.
  void ReportUnknownNames() {
    if (unknown_names_.empty()) return;
    if (unknown_names_.size() > kMostUnknownNamesShown) {
      absl::StrAppend(&unknown_lines_, "and ", unknown_names_.size() - kMostUnknownNamesShown,
                      " more\n");
    }
    diagnostics_ = {};
    diagnostics_.ErrorWithoutLocation(
        unknown_lines_ +
        "C headers are not read. Define what is missing with -DNAME=VALUE, or in another .x file "
        "on the command line.");
  }

  void IndexTypes() {
    for (Definition& definition : model_.definitions) {
      if (definition.is_inline) continue;
      const auto [first, added] = model_.types_by_name.emplace(definition.name, &definition);
      if (!added) Redefined(definition.name, definition.location, first->second->location);
    }
    for (Definition& definition : model_.definitions) {
      if (!definition.is_inline) continue;
      while (!model_.types_by_name.emplace(definition.name, &definition).second) {
        definition.name += "_body";
      }
    }
  }

  void Redefined(const std::string& name, const Location& again, const Location& first) {
    diagnostics_.Error(again, "'", name, "' is already defined at ", first.ToString());
  }

  // Versions of a program may share a procedure's name, even under different numbers. Enums
  // may share an enumerator of one value, as two of RFC 7861 do.
  void SettleRepeat(Constant& repeat) {
    const Constant& first = *model_.constants_by_name.at(repeat.name);
    const bool in_one_enum =
        repeat.enumeration != nullptr && repeat.enumeration == first.enumeration;
    if (repeat.value && repeat.value == first.value && !in_one_enum) return;
    if (!repeat.version.empty()) {
      const std::string name = repeat.version + "_" + repeat.name;
      if (model_.constants_by_name.emplace(name, &repeat).second) {
        repeat.name = name;
        return;
      }
    }
    Redefined(repeat.name, repeat.location, first.location);
  }

  // Evaluates the definition of `name`, which is used at `use`.
  Integer Nested(const std::string& name, const Expression& expression, const Location& use) {
    if (evaluating_.contains(&expression)) {
      diagnostics_.Error(use, "the value of '", name, "' depends on itself");
    } else if (evaluating_.size() == kMaxNesting) {
      diagnostics_.Error(use, "constants nest deeper than ", kMaxNesting, " levels");
    }
    if (!diagnostics_.ok()) return 0;
    evaluating_.insert(&expression);
    const Integer value = ValueOf(expression);
    evaluating_.erase(&expression);
    return value;
  }

  Integer ValueOf(Constant& constant, const Location& use) {
    if (constant.value) return *constant.value;
    Integer value = 0;
    if (constant.expression.Only(Token::kString) != nullptr) {
      diagnostics_.Error(use, "'", constant.name, "' is a string, but a number is needed");
    } else if (!constant.expression.tokens.empty()) {
      value = Nested(constant.name, constant.expression, use);
    } else {
      // Counts back to the last enumerator with a value, without recursion.
      const Constant* base = &constant;
      for (; base->previous != nullptr && !base->value && base->expression.tokens.empty();
           base = base->previous) {
        ++value;
      }
      if (base->value) {
        value += *base->value;
      } else if (!base->expression.tokens.empty()) {
        value += Nested(base->name, base->expression, use);
      }
    }
    if (constant.enumeration != nullptr) Word(value, constant.location, "an enumerator");
    constant.value = value;
    return value;
  }

  Integer ValueOf(const Token& name) {
    if (Constant* constant = FindConstant(&name)) return ValueOf(*constant, name.location);
    if (const auto macro = model_.header_macros.find(name.text);
        macro != model_.header_macros.end()) {
      if (!macro_values_.contains(name.text)) {
        const Integer value = Nested(name.text, macro->second, name.location);
        macro_values_[name.text] = value;
      }
      return macro_values_[name.text];
    }
    for (const auto& [spelling, value] : kCConstants) {
      if (name.text == spelling) return value;
    }
    NoteUnknown("constant", name.text, name.location);
    return 1;
  }

  Integer ValueOf(const Expression& expression) {
    // Names go first, so that the depths of constants and of parentheses add and do not multiply.
    for (const Token& token : expression.tokens) {
      if (token.kind == Token::kName) ValueOf(token);
    }
    return Evaluate(expression, [this](const Token& name) { return ValueOf(name); }, diagnostics_);
  }

  Constant* FindConstant(const Token* name) const {
    if (name == nullptr) return nullptr;
    const auto found = model_.constants_by_name.find(name->text);
    return found == model_.constants_by_name.end() ? nullptr : found->second;
  }

  // Signed or not, as flags up to 0x80000000 appear in enums.
  uint32_t Word(Integer value, const Location& where, const char* what) {
    if (value < std::numeric_limits<int32_t>::min() || value > kNoBound) {
      diagnostics_.Error(where, what, " must fit in 32 bits");
    }
    return static_cast<uint32_t>(value);
  }

  void Bind(Definition& definition) {
    std::map<std::string, Location> names;
    for (Declaration* declaration : definition.Declarations()) {
      BindType(*declaration, definition.module);
      BindBound(*declaration, definition.module);
      // RFC 5531 itself names an arm of rejected_reply after the discriminant.
      if (declaration == &definition.subject) continue;
      const auto [first, added] = names.emplace(declaration->name, declaration->location);
      if (!added) Redefined(declaration->name, declaration->location, first->second);
    }
    for (Arm& arm : definition.arms) {
      for (Label& label : arm.labels) {
        label.value = Word(ValueOf(label.expression), label.expression.location, "a case label");
        label.constant = FindConstant(label.expression.Only(Token::kName));
      }
    }
  }

  void BindType(Declaration& declaration, size_t module) {
    if (declaration.base != Base::kNamed || declaration.type != nullptr) return;
    const std::string& name = declaration.type_name;
    if (!model_.types_by_name.contains(name)) {
      for (const auto& [spelling, base] : kCScalars) {
        if (name == spelling) declaration.base = base;
      }
      if (declaration.base != Base::kNamed) return;
      AddCType(name, module);
    }
    const auto found = model_.types_by_name.find(name);
    if (found == model_.types_by_name.end()) {
      NoteUnknown("type", name, declaration.type_location);
    } else if (found->second->module > module) {
      diagnostics_.Error(declaration.type_location, "'", name, "' belongs to a later module");
    } else if (!Sees(module, found->second->module)) {
      diagnostics_.Error(declaration.type_location, "'", name, "' is outside this separate module");
    } else {
      declaration.type = found->second;
    }
  }

  bool Sees(size_t module, size_t other) const {
    return other == module || (other < module && !model_.modules[module].is_separate);
  }

  void AddCType(const std::string& name, size_t module) {
    for (const auto& [spelling, text] : kCTypes) {
      if (name != spelling || !diagnostics_.ok()) continue;
      const auto read = [source = text](const std::string&) { return std::string(source); };
      Parse(Preprocessor(read, diagnostics_).Run("(built in)"), module, model_, diagnostics_);
      model_.types_by_name[name] = &model_.definitions.back();
    }
  }

  void BindBound(Declaration& declaration, size_t module) {
    const Expression& expression = declaration.bound_expression;
    if (expression.tokens.empty()) return;
    const Integer bound = ValueOf(expression);
    if (bound < 0 || bound > kNoBound) {
      diagnostics_.Error(expression.location, "a size must be from 0 to ", kNoBound);
    }
    declaration.bound = static_cast<uint32_t>(bound);
    const Constant* constant = FindConstant(expression.Only(Token::kName));
    if (constant != nullptr && constant->enumeration == nullptr && Sees(module, constant->module)) {
      declaration.bound_constant = constant;
    }
  }

  Model& model_;
  Diagnostics& diagnostics_;
  std::set<const Expression*> evaluating_;
  std::map<std::string, Integer> macro_values_;
  std::set<std::string> unknown_names_;
  std::string unknown_lines_;
};

}  // namespace

void Resolve(Model& model, Diagnostics& diagnostics) { Resolver(model, diagnostics).Run(); }

}  // namespace nfsxdr::compiler
