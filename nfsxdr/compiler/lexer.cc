#include "nfsxdr/compiler/lexer.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {
namespace {

constexpr size_t kNotFound = std::string::npos;

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// Turns CRLF and a lone CR into LF.
std::string WithPlainLineEnds(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\r\n")) continue;
    plain += text[i] == '\r' ? '\n' : text[i];
  }
  return plain;
}

// Blanks all but what follows `///`, so that lines and columns still match the file.
// Returns false, with the text untouched, if no line has that prefix.
bool ExtractRfcCode(std::string& text) {
  std::string code = text;
  bool found = false;
  for (size_t start = 0; start < code.size();) {
    const size_t end = std::min(code.find('\n', start), code.size());
    const size_t first = std::min(code.find_first_not_of(" \t", start), end);
    const bool is_code = code.compare(first, 3, "///") == 0;
    const size_t blanks = (is_code ? first + 3 : end) - start;
    code.replace(start, blanks, blanks, ' ');
    found |= is_code;
    start = end + 1;
  }
  if (found) text = std::move(code);
  return found;
}

bool StartsXdr(const Token& token) {
  return token.kind == Token::kDirective || token.kind == Token::kPassThrough ||
         token.Is("const") || token.Is("enum") || token.Is("struct") || token.Is("union") ||
         token.Is("typedef") || token.Is("program");
}

Token Invalid(Token token, std::string why) {
  token.kind = Token::kInvalid;
  token.text = std::move(why);
  return token;
}

}  // namespace

std::string Token::Describe() const {
  if (kind == kEnd) return "the end of the input";
  if (kind == kString) return "a string";
  return absl::StrCat("'", absl::CEscape(text), "'");
}

Lexer::Lexer(std::string text, Location start, bool at_line_start)
    : text_(std::move(text)), location_(std::move(start)), at_line_start_(at_line_start) {}

Lexer Lexer::ForFile(const std::string& path, std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  Lexer lexer(WithPlainLineEnds(text), {.file = std::make_shared<const std::string>(path)}, true);
  // In a file that starts as XDR, `///` is a comment.
  if (!StartsXdr(Lexer(lexer).Next())) ExtractRfcCode(lexer.text_);
  return lexer;
}

Lexer Lexer::ForLine(const Token& line) {
  Location start = line.location;
  ++start.column;
  return {line.text, std::move(start), false};
}

void Lexer::Advance(size_t count) {
  for (const char c : remaining().substr(0, count)) {
    ++position_;
    ++location_.column;
    if (c == '\n') {
      ++location_.line;
      location_.column = 1;
    }
  }
}

bool Lexer::SkipSpaceAndComments() {
  for (std::string_view rest = remaining(); !rest.empty(); rest = remaining()) {
    if (rest.starts_with("/*")) {
      const size_t end = rest.find("*/", 2);
      if (end == kNotFound) return false;
      Advance(end + 2);
    } else if (rest.starts_with("//")) {
      Advance(rest.find('\n'));
    } else if (rest.starts_with("\\\n")) {
      Advance(2);
    } else if (absl::ascii_isspace(rest[0])) {
      at_line_start_ |= rest[0] == '\n';
      Advance(1);
    } else {
      break;
    }
  }
  return true;
}

std::string Lexer::TakeLine(bool comments_join_lines) {
  const std::string_view rest = remaining();
  size_t end = 0;
  while (end < rest.size() && rest[end] != '\n') {
    if (comments_join_lines && rest.substr(end).starts_with("//")) comments_join_lines = false;
    if (comments_join_lines && rest.substr(end).starts_with("/*")) {
      end = std::min(rest.find("*/", end + 2), rest.size()) + 2;
    } else {
      end += rest.substr(end).starts_with("\\\n") ? 2 : 1;
    }
  }
  Advance(end);
  return std::string(rest.substr(0, end));
}

Token Lexer::TakeString(Token token) {
  const std::string_view rest = remaining();
  size_t end = 1;
  while (end < rest.size() && rest[end] != '"' && rest[end] != '\n') {
    end += rest[end] == '\\' ? 2 : 1;
  }
  Advance(end);
  if (!remaining().starts_with('"')) return Invalid(token, "this string has no closing quote");
  Advance(1);
  token.kind = Token::kString;
  if (!absl::CUnescape(std::string(rest.substr(1, end - 1)), &token.text)) {
    return Invalid(token, "this string has an invalid escape sequence");
  }
  return token;
}

Token Lexer::Next() {
  const bool comments_end = SkipSpaceAndComments();
  Token token{.kind = Token::kEnd, .text = "", .location = location_};
  if (!comments_end) {
    Advance(kNotFound);
    return Invalid(token, "this comment has no closing */");
  }
  const std::string_view rest = remaining();
  if (rest.empty()) return token;
  const char first = rest[0];
  if (std::exchange(at_line_start_, false) && (first == '#' || first == '%')) {
    Advance(1);
    token.kind = first == '#' ? Token::kDirective : Token::kPassThrough;
    token.text = TakeLine(/*comments_join_lines=*/first == '#');
    return token;
  }
  if (first == '"') return TakeString(token);

  size_t length = 1;
  if (IsWordCharacter(first)) {
    token.kind = absl::ascii_isdigit(first) ? Token::kNumber : Token::kName;
    while (length < rest.size() && IsWordCharacter(rest[length])) ++length;
  } else {
    token.kind = Token::kPunctuation;
    for (const std::string_view pair : {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}) {
      if (rest.starts_with(pair)) length = 2;
    }
  }
  token.text = rest.substr(0, length);
  Advance(length);
  if (length > kMaxNameLength) {
    return Invalid(token, absl::StrCat("this word is longer than ", kMaxNameLength, " bytes"));
  }
  if (!absl::ascii_isgraph(first)) {
    return Invalid(token, absl::StrCat("unexpected byte 0x", absl::BytesToHexString(token.text),
                                       "; outside comments, XDR is ASCII text"));
  }
  return token;
}

}  // namespace nfsxdr::compiler
