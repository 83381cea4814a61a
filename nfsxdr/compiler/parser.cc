#include "nfsxdr/compiler/parser.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nfsxdr/compiler/expression.h"
#include "nfsxdr/compiler/lexer.h"
#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {
namespace {

constexpr std::pair<std::string_view, Base> kPlainTypes[] = {
    {"void", Base::kVoid},     {"float", Base::kFloat},   {"double", Base::kDouble},
    {"bool", Base::kBool},     {"opaque", Base::kOpaque}, {"quadruple", Base::kQuadruple},
    {"string", Base::kString},
};

// `program` and `version` are left out, since real files name members so.
bool IsKeyword(const Token& token) {
  static constexpr std::string_view kKeywords[] = {
      "bool", "case",   "const",  "default", "double", "enum",    "float", "hyper",    "int",
      "void", "opaque", "string", "struct",  "switch", "typedef", "union", "unsigned", "quadruple"};
  return std::find(std::begin(kKeywords), std::end(kKeywords), token.text) != std::end(kKeywords);
}

class Parser {
 public:
  Parser(const std::vector<Token>& tokens, size_t module, Model& model, Diagnostics& diagnostics)
      : tokens_(tokens), module_(module), model_(model), diagnostics_(diagnostics) {}

  void ParseFile() {
    while (Peek().kind != Token::kEnd) {
      if (Accept(";")) continue;
      if (Accept("const")) {
        ParseAssignment(AddConstant(ExpectName()));
      } else if (Accept("typedef")) {
        ParseTypedef();
      } else if (Accept("program")) {
        ParseProgram();
      } else if (Accept("pragma")) {
        // Linux's xdrgen has these. None of them changes the wire format.
        while (Peek().kind == Token::kName && !IsKeyword(Peek())) Take();
      } else if (const std::optional<Definition::Kind> kind = AcceptKind()) {
        const Token& name = ExpectName();
        if (!Peek().Is(";")) ParseBody(*kind, name);  // Else it is C's forward declaration.
      } else {
        Expected("const, enum, struct, union, typedef or program");
      }
      Expect(";");
    }
  }

 private:
  // After an error the input seems to end, which ends every loop.
  const Token& Peek(size_t ahead = 0) const {
    return diagnostics_.ok() && next_ + ahead < tokens_.size() ? tokens_[next_ + ahead]
                                                               : tokens_.back();
  }
  const Token& Take() {
    const Token& token = Peek();
    ++next_;
    return token;
  }
  bool Accept(std::string_view spelling) {
    if (!Peek().Is(spelling)) return false;
    ++next_;
    return true;
  }
  void Expected(const std::string& what) {
    diagnostics_.Error(Peek().location, "expected ", what, ", found ", Peek().Describe());
  }
  void Expect(const std::string& spelling) {
    if (!Accept(spelling)) Expected("'" + spelling + "'");
  }
  const Token& ExpectName(const std::string& what = "a name") {
    if (Peek().kind != Token::kName || IsKeyword(Peek())) Expected(what);
    return Take();
  }
  // True while a block goes on; takes its closing brace.
  bool InBlock() {
    if (Peek().kind == Token::kEnd) Expected("'}'");
    return diagnostics_.ok() && !Accept("}");
  }
  std::optional<Definition::Kind> AcceptKind() {
    if (Accept("enum")) return Definition::kEnum;
    if (Accept("struct")) return Definition::kStruct;
    if (Accept("union")) return Definition::kUnion;
    return std::nullopt;
  }

  // Only finds where a value ends: it may name constants that come later.
  Expression ParseExpression() {
    Expression expression{.location = Peek().location, .tokens = {}};
    int depth = 0;
    bool after_operand = false;
    for (const Token* token = &Peek(); token->kind != Token::kEnd; token = &Peek()) {
      const bool is_operand = token->kind != Token::kPunctuation;
      const bool closes = token->Is(">") || token->Is(")");
      if (is_operand ? after_operand : token->text.find_first_of(";,:[]{}") == 0) break;
      if (closes && depth == 0) break;
      if (token->Is("(")) ++depth;
      if (token->Is(")")) --depth;
      after_operand = is_operand || token->Is(")");
      expression.tokens.push_back(Take());
    }
    if (expression.tokens.empty()) Expected("a number or the name of a constant");
    return expression;
  }

  Constant& AddConstant(const Token& name) {
    Constant& constant = model_.constants.emplace_back();
    constant.name = name.text;
    constant.location = name.location;
    constant.module = module_;
    return constant;
  }
  void ParseAssignment(Constant& constant) {
    Expect("=");
    constant.expression = ParseExpression();
  }

  Definition& AddDefinition(Definition::Kind kind, const std::string& name, const Location& where) {
    Definition& definition = model_.definitions.emplace_back();
    definition.kind = kind;
    definition.name = name;
    definition.location = where;
    definition.module = module_;
    return definition;
  }

  Definition& ParseBody(Definition::Kind kind, const Token& name) {
    const size_t first_nested = model_.definitions.size() + 1;
    Definition& definition = AddDefinition(kind, name.text, name.location);
    if (++depth_ > kMaxNesting) {
      diagnostics_.Error(name.location, "bodies nest deeper than ", kMaxNesting, " levels");
    }
    if (kind == Definition::kEnum) ParseEnumBody(definition);
    if (kind == Definition::kStruct) ParseStructBody(definition);
    if (kind == Definition::kUnion) ParseUnionBody(definition);
    --depth_;
    size_t members = definition.enumerators.size() + definition.members.size();
    for (const Arm& arm : definition.arms) members += arm.labels.size();
    if (members > kMaxMembers) {
      diagnostics_.Error(name.location, "this type has more than ", kMaxMembers, " members");
    }
    if (first_nested != model_.definitions.size() && !name.text.empty()) NameBodies(definition);
    return definition;
  }

  // Names the nameless bodies inside `outer` after the members that hold them.
  static void NameBodies(Definition& outer) {
    for (const Declaration* member : outer.Declarations()) {
      if (member->type == nullptr || !member->type->is_inline) continue;
      member->type->name = outer.name + "_" + member->name;
      NameBodies(*member->type);
    }
  }

  void ParseEnumBody(Definition& definition) {
    Expect("{");
    do {
      Constant& enumerator = AddConstant(ExpectName());
      enumerator.enumeration = &definition;
      if (!definition.enumerators.empty()) enumerator.previous = definition.enumerators.back();
      if (Peek().Is("=")) ParseAssignment(enumerator);
      definition.enumerators.push_back(&enumerator);
    } while (Accept(",") && !Peek().Is("}"));
    if (!Accept("}")) Expected("',' or '}'");
  }

  void ParseStructBody(Definition& definition) {
    Expect("{");
    while (InBlock()) {
      Declaration member = ParseDeclaration();
      if (!member.is_void()) definition.members.push_back(std::move(member));
      Expect(";");
    }
  }

  void ParseUnionBody(Definition& definition) {
    Expect("switch");
    Expect("(");
    if (Peek().Is("void")) Expected("the type of the discriminant");
    definition.subject = ParseDeclaration();
    Expect(")");
    Expect("{");
    std::optional<Arm> default_arm;
    do {
      Arm arm;
      bool is_default = false;
      if (!Peek().Is("case") && !Peek().Is("default")) Expected("'case' or 'default'");
      while (Peek().Is("case") || Peek().Is("default")) {
        if (const Token& word = Take(); word.Is("case")) {
          arm.labels.emplace_back().expression = ParseExpression();
        } else if (std::exchange(is_default, true) || default_arm) {
          diagnostics_.Error(word.location, "this union already has a default arm");
        }
        Expect(":");
      }
      arm.member = ParseDeclaration();
      Expect(";");
      if (is_default) {
        arm.labels.clear();
        default_arm = std::move(arm);
      } else {
        definition.arms.push_back(std::move(arm));
      }
    } while (InBlock());
    if (default_arm) definition.arms.push_back(*std::move(default_arm));
  }

  // As in rpcgen, char, short and long all take one word.
  std::optional<Base> AcceptIntegerType() {
    const size_t start = next_;
    const bool is_unsigned = Accept("unsigned");
    if (!is_unsigned && Peek(1).kind == Token::kName && Peek(2).kind == Token::kName) {
      Accept("signed");
    }
    bool is_wide = Accept("hyper");
    if (!is_wide && Accept("long")) {
      is_wide = Peek(1).kind == Token::kName && Accept("long");
    } else if (!is_wide && !Accept("short")) {
      Accept("char");
    }
    Accept("int");
    if (next_ == start) return std::nullopt;
    if (is_wide) return is_unsigned ? Base::kUint64 : Base::kInt64;
    return is_unsigned ? Base::kUint32 : Base::kInt32;
  }

  Declaration ParseType() {
    Declaration declaration;
    declaration.type_location = declaration.location = Peek().location;
    for (const auto& [spelling, base] : kPlainTypes) {
      declaration.base = base;
      if (Accept(spelling)) return declaration;
    }
    declaration.base = AcceptIntegerType().value_or(Base::kNamed);
    if (declaration.base != Base::kNamed) return declaration;

    const std::optional<Definition::Kind> kind = AcceptKind();
    const auto at_body = [&] { return kind && (Peek().Is("{") || Peek().Is("switch")); };
    Token name{.kind = Token::kName, .text = "", .location = Peek().location};
    if (!at_body()) name = ExpectName("a type");
    declaration.type_name = name.text;
    if (kind && at_body()) {
      declaration.type = &ParseBody(*kind, name);
      declaration.type->is_inline = name.text.empty();
    }
    return declaration;
  }

  Declaration ParseDeclaration() {
    Declaration declaration = ParseType();
    if (declaration.is_void()) return declaration;
    if (!declaration.is_bytes() && Accept("*")) declaration.shape = Shape::kOptional;
    const Token& name = ExpectName();
    declaration.name = name.text;
    declaration.location = name.location;
    if (declaration.shape == Shape::kOptional) return declaration;
    if (declaration.base != Base::kString && Accept("[")) {
      declaration.shape = Shape::kFixed;
      declaration.bound_expression = ParseExpression();
      Expect("]");
    } else if (Accept("<")) {
      declaration.shape = Shape::kVariable;
      if (!Peek().Is(">")) declaration.bound_expression = ParseExpression();
      Expect(">");
    } else if (declaration.is_bytes()) {
      Expected(declaration.base == Base::kString ? "'<' after a string"
                                                 : "'[' or '<' after an opaque");
    }
    return declaration;
  }

  void ParseTypedef() {
    if (Peek().Is("void")) Expected("a type");
    Declaration subject = ParseDeclaration();
    const bool only_renames = subject.shape == Shape::kSingle;
    if (only_renames && subject.type_name == subject.name) return;  // C's `typedef struct a a`.
    if (Definition* body = subject.type; body != nullptr && body->is_inline) {
      body->name = only_renames ? subject.name : subject.name + "_item";
      body->is_inline = !only_renames;
      NameBodies(*body);
      if (only_renames) return;
    }
    if (RepeatsTypedef(subject)) return;
    Definition& alias = AddDefinition(Definition::kTypedef, subject.name, subject.location);
    alias.subject = subject;
    model_.typedefs.emplace(alias.name, &alias);
  }

  // C allows it, so files that are joined from several do it.
  bool RepeatsTypedef(const Declaration& again) const {
    const auto found = model_.typedefs.find(again.name);
    if (found == model_.typedefs.end()) return false;
    const Declaration& first = found->second->subject;
    return first.base == again.base && first.shape == again.shape && first.type == again.type &&
           first.type_name == again.type_name &&
           std::ranges::equal(first.bound_expression.tokens, again.bound_expression.tokens, {},
                              &Token::text, &Token::text);
  }

  // No stubs are made: calling a procedure is the business of a transport.
  void ParseProgram() {
    Constant& program = AddConstant(ExpectName());
    Expect("{");
    while (InBlock()) {
      Expect("version");
      Constant& version = AddConstant(ExpectName());
      Expect("{");
      while (InBlock()) ParseProcedure(program, version);
      ParseAssignment(version);
      Expect(";");
    }
    ParseAssignment(program);
  }

  void ParseProcedure(const Constant& program, const Constant& version) {
    const std::string results = ParseProcedureType();
    Constant& procedure = AddConstant(ExpectName());
    procedure.version = version.name;
    Expect("(");
    std::vector<std::string> arguments;
    do {
      if (!Peek().Is(")")) arguments.push_back(ParseProcedureType());
      if (Peek().kind == Token::kName) Take();  // A parameter's name.
    } while (Accept(","));
    model_.procedures.push_back(
        {&program, &version, &procedure, arguments.size() == 1 ? arguments[0] : "", results});
    Expect(")");
    ParseAssignment(procedure);
    Expect(";");
  }

  // Its name, or nothing if it is built in.
  std::string ParseProcedureType() {
    const Declaration declaration = ParseType();
    if (declaration.type != nullptr) {
      diagnostics_.Error(declaration.location, "a procedure needs the name of a type, not a body");
    }
    return Accept("*") ? "" : declaration.type_name;
  }

  const std::vector<Token>& tokens_;
  size_t module_;
  Model& model_;
  Diagnostics& diagnostics_;
  size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

void Parse(const std::vector<Token>& tokens, size_t module, Model& model,
           Diagnostics& diagnostics) {
  Parser(tokens, module, model, diagnostics).ParseFile();
}

}  // namespace nfsxdr::compiler
