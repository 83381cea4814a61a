// Splits XDR text into tokens.

#ifndef NFSXDR_COMPILER_LEXER_H_
#define NFSXDR_COMPILER_LEXER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {

struct Token {
  enum Kind : uint8_t {
    kEnd,
    kName,
    kNumber,
    kString,  // The text lacks the quotes.
    kPunctuation,
    kDirective,    // A line that starts with '#'; the text is the rest of it.
    kPassThrough,  // The same for '%'.
    kInvalid,      // The text says why. It is an error only if a conditional does not skip it.
  };

  Kind kind = kEnd;
  std::string text;
  Location location;

  bool Is(std::string_view spelling) const {
    return (kind == kName || kind == kPunctuation) && text == spelling;
  }
  // For messages: "'foo'" or "the end of the input".
  std::string Describe() const;
};

class Lexer {
 public:
  // A whole file. Drops a byte-order mark, and the prose around the `///` lines of an RFC.
  static Lexer ForFile(const std::string& path, std::string text);
  // The text of a directive or pass-through token.
  static Lexer ForLine(const Token& line);

  Token Next();
  // What is left, untouched.
  std::string_view remaining() const { return std::string_view(text_).substr(position_); }

 private:
  Lexer(std::string text, Location start, bool at_line_start);

  void Advance(size_t count);
  // Returns false at a comment that never ends.
  bool SkipSpaceAndComments();
  std::string TakeLine(bool comments_join_lines);
  Token TakeString(Token token);

  std::string text_;
  size_t position_ = 0;
  Location location_;
  bool at_line_start_;
};

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_LEXER_H_
