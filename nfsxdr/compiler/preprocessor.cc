#include "nfsxdr/compiler/preprocessor.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "nfsxdr/compiler/expression.h"
#include "nfsxdr/compiler/lexer.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {
namespace {

// The same string for "a/./b.x" and "a/c/../b.x".
std::string Normalized(const std::string& path) {
  std::vector<std::string> parts;
  for (const auto part : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    if (part == ".." && !parts.empty() && parts.back() != "..") {
      parts.pop_back();
    } else if (part != ".") {
      parts.emplace_back(part);
    }
  }
  return (path.starts_with('/') ? "/" : "") + absl::StrJoin(parts, "/");
}

// What stands between quotes or angle brackets; empty if nothing does.
std::string IncludedName(std::string_view rest) {
  const size_t open = rest.find_first_of("\"<");
  if (open == std::string_view::npos) return "";
  const size_t close = rest.find_first_of("\">", open + 1);
  if (close == std::string_view::npos) return "";
  return std::string(rest.substr(open + 1, close - open - 1));
}

}  // namespace

Preprocessor::Preprocessor(FileReader read_file, Diagnostics& diagnostics)
    : read_file_(std::move(read_file)), diagnostics_(diagnostics) {
  Predefine("RPC_HDR");
}

void Preprocessor::Predefine(const std::string& definition) {
  std::string text = definition;
  if (const size_t equals = text.find('='); equals != std::string::npos) {
    text[equals] = ' ';
  } else {
    text += " 1";
  }
  Lexer lexer = Lexer::ForFile("(command line)", text);
  Define(lexer);
}

std::vector<Token> Preprocessor::Run(const std::string& path) {
  if (!ReadFile(path)) diagnostics_.ErrorWithoutLocation(path + ": cannot read this file");
  output_.push_back({.kind = Token::kEnd, .text = "", .location = end_of_file_});
  return std::exchange(output_, {});
}

bool Preprocessor::ReadFile(const std::string& path) {
  if (files_read_.contains(Normalized(path))) return true;
  std::optional<std::string> text = read_file_(path);
  if (!text) return false;
  files_read_.insert(Normalized(path));
  if (text->size() > kMaxFileSize) {
    diagnostics_.ErrorWithoutLocation(absl::StrCat(path, ": larger than ", kMaxFileSize, " bytes"));
    return true;
  }
  Lexer lexer = Lexer::ForFile(path, *std::move(text));
  std::vector<Conditional> open;
  Token token = lexer.Next();
  for (; token.kind != Token::kEnd && diagnostics_.ok(); token = lexer.Next()) {
    const bool active = open.empty() || open.back().active;
    if (token.kind == Token::kDirective) {
      Lexer rest = Lexer::ForLine(token);
      const Token word = rest.Next();
      if (!HandleConditional(word, rest, open) && active) HandleDirective(word, rest);
    } else if (active && token.kind == Token::kPassThrough) {
      HandlePassThrough(token);
    } else if (active) {
      Expand(token, token.location, output_);
    }
  }
  if (!open.empty()) diagnostics_.Error(open.back().location, "this conditional has no #endif");
  end_of_file_ = token.location;
  return true;
}

void Preprocessor::Include(const Token& line, const std::string& name, bool required) {
  if (++include_depth_ > kMaxNesting) {
    diagnostics_.Error(line.location, "includes nest deeper than ", kMaxNesting, " levels");
  } else if (!ReadFile(PathBeside(*line.location.file, name)) &&
             !ReadFile(PathBeside(*line.location.file, BaseName(name))) && required) {
    diagnostics_.Error(line.location, "cannot read '", absl::CEscape(name), "' beside this file");
  }
  --include_depth_;
}

bool Preprocessor::HandleConditional(const Token& word, Lexer& rest,
                                     std::vector<Conditional>& open) {
  if (word.Is("if") || word.Is("ifdef") || word.Is("ifndef")) {
    const bool skipped = !open.empty() && !open.back().active;
    const bool active = !skipped && Holds(word, rest);
    open.push_back({.location = word.location, .active = active, .settled = skipped || active});
    return true;
  }
  if (!word.Is("elif") && !word.Is("else") && !word.Is("endif")) return false;
  if (open.empty()) {
    diagnostics_.Error(word.location, "#", word.text, " without #if");
  } else if (word.Is("endif")) {
    open.pop_back();
  } else if (Conditional& top = open.back(); top.after_else) {
    diagnostics_.Error(word.location, "#", word.text, " after #else");
  } else {
    top.after_else = word.Is("else");
    top.active = !top.settled && (top.after_else || Holds(word, rest));
    top.settled |= top.active;
  }
  return true;
}

bool Preprocessor::Holds(const Token& word, Lexer& rest) {
  if (word.Is("ifdef") || word.Is("ifndef")) {
    const Token name = rest.Next();
    if (name.kind != Token::kName) diagnostics_.Error(name.location, "expected a macro's name");
    return macros_.contains(name.text) == word.Is("ifdef");
  }
  Expression condition{.location = word.location, .tokens = {}};
  for (Token token = rest.Next(); token.kind != Token::kEnd && diagnostics_.ok();
       token = rest.Next()) {
    if (token.Is("defined")) {
      Token name = rest.Next();
      const bool parenthesized = name.Is("(");
      if (parenthesized) name = rest.Next();
      if (name.kind != Token::kName || (parenthesized && !rest.Next().Is(")"))) {
        diagnostics_.Error(token.location, "expected defined(NAME)");
      }
      token.kind = Token::kNumber;
      token.text = macros_.contains(name.text) ? "1" : "0";
    }
    Expand(token, token.location, condition.tokens);
  }
  return Evaluate(condition, [](const Token&) { return Integer{0}; }, diagnostics_) != 0;
}

void Preprocessor::HandleDirective(const Token& word, Lexer& rest) {
  if (word.Is("define")) {
    Define(rest);
  } else if (word.Is("undef")) {
    macros_.erase(rest.Next().text);
  } else if (word.Is("include")) {
    // A C header holds nothing that XDR could use.
    const std::string name = IncludedName(rest.remaining());
    if (name.empty()) diagnostics_.Error(word.location, "expected #include \"FILE\"");
    if (!name.empty() && !name.ends_with(".h")) Include(word, name, /*required=*/true);
  } else if (word.Is("error")) {
    diagnostics_.Error(word.location, "#error", absl::CEscape(std::string(rest.remaining())));
  } else if (word.kind == Token::kName && !word.Is("pragma") && !word.Is("line") &&
             !word.Is("ident") && !word.Is("warning")) {
    diagnostics_.Error(word.location, "unknown directive #", word.text);
  }
}

void Preprocessor::HandlePassThrough(const Token& line) {
  Lexer rest = Lexer::ForLine(line);
  if (!rest.Next().Is("#")) return;
  const Token word = rest.Next();
  if (word.Is("define")) {
    const Token name = rest.Next();
    header_macros_[name.text] = {.location = name.location, .tokens = TokensOf(rest)};
  } else if (word.Is("include")) {
    // The header that rpcgen makes from a neighbouring file stands for that file's types.
    const std::string name = BaseName(IncludedName(rest.remaining()));
    if (name.ends_with(".h")) {
      Include(line, name.substr(0, name.size() - 1) + "x", /*required=*/false);
    }
  }
}

void Preprocessor::Define(Lexer& rest) {
  const Token name = rest.Next();
  if (name.kind != Token::kName) diagnostics_.Error(name.location, "expected a macro's name");
  macros_[name.text] = {.has_parameters = rest.remaining().starts_with('('),
                        .tokens = TokensOf(rest)};
}

bool Preprocessor::CountToken(const Location& where) {
  if (++tokens_seen_ > kMaxTokens) diagnostics_.Error(where, "more than ", kMaxTokens, " tokens");
  return diagnostics_.ok();
}

std::vector<Token> Preprocessor::TokensOf(Lexer& line) {
  std::vector<Token> tokens;
  for (Token token = line.Next(); token.kind != Token::kEnd && CountToken(token.location);
       token = line.Next()) {
    tokens.push_back(token);
  }
  return tokens;
}

void Preprocessor::Expand(const Token& token, const Location& use, std::vector<Token>& out) {
  if (token.kind == Token::kInvalid) diagnostics_.Error(token.location, token.text);
  if (!CountToken(use)) return;
  const auto macro = token.kind == Token::kName ? macros_.find(token.text) : macros_.end();
  if (macro == macros_.end() || macro->second.expanding) {
    out.push_back({.kind = token.kind, .text = token.text, .location = use});
  } else if (macro->second.has_parameters) {
    diagnostics_.Error(use, "macro '", token.text, "' has parameters, which are not supported");
  } else if (macro_depth_ == kMaxNesting) {
    diagnostics_.Error(use, "macros nest deeper than ", kMaxNesting, " levels");
  } else {
    macro->second.expanding = true;
    ++macro_depth_;
    for (const Token& part : macro->second.tokens) Expand(part, use, out);
    --macro_depth_;
    macro->second.expanding = false;
  }
}

}  // namespace nfsxdr::compiler
