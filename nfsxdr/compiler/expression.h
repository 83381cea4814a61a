// Integer expressions with C's operators. XDR has only numbers and names, but macros bring more.

#ifndef NFSXDR_COMPILER_EXPRESSION_H_
#define NFSXDR_COMPILER_EXPRESSION_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "nfsxdr/compiler/lexer.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {

// From -2^63 to 2^64 - 1.
using Integer = absl::int128;

struct Expression {
  Location location;
  std::vector<Token> tokens;

  // The token, if there is only one and it is of that kind.
  const Token* Only(Token::Kind kind) const {
    return tokens.size() == 1 && tokens[0].kind == kind ? tokens.data() : nullptr;
  }
};

// Returns 0 after an error.
Integer Evaluate(const Expression& expression, absl::FunctionRef<Integer(const Token&)> value_of,
                 Diagnostics& diagnostics);

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_EXPRESSION_H_
