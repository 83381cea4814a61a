#include "nfsxdr/compiler/expression.h"

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "nfsxdr/compiler/lexer.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {
namespace {

constexpr Integer kLowest = std::numeric_limits<int64_t>::min();
constexpr Integer kHighest = std::numeric_limits<uint64_t>::max();

// Higher binds tighter; 0 for what is not a binary operator.
int Precedence(const Token& token) {
  static constexpr std::pair<std::string_view, int> kOperators[] = {
      {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
      {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
      {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  for (const auto& [spelling, precedence] : kOperators) {
    if (token.Is(spelling)) return precedence;
  }
  return 0;
}

Integer Magnitude(Integer value) { return value < 0 ? -value : value; }

// Yields some value beyond the range of Integer where the product would overflow.
Integer Multiply(Integer a, Integer b) {
  return b != 0 && Magnitude(a) > kHighest / Magnitude(b) ? kHighest + 1 : a * b;
}

bool Test(std::string_view op, Integer a, Integer b) {
  if (op == "||") return a != 0 || b != 0;
  if (op == "&&") return a != 0 && b != 0;
  if (op == "!=") return a != b;
  return (a == b && op.ends_with('=')) || (a < b && op[0] == '<') || (a > b && op[0] == '>');
}

class Evaluator {
 public:
  Evaluator(const Expression& expression, absl::FunctionRef<Integer(const Token&)> value_of,
            Diagnostics& diagnostics)
      : expression_(expression), value_of_(value_of), diagnostics_(diagnostics) {
    end_.location =
        expression.tokens.empty() ? expression.location : expression.tokens.back().location;
  }

  Integer Run() {
    const Integer value = Binary(1, 0);
    if (Peek().kind != Token::kEnd) Fail(Peek(), "unexpected " + Peek().Describe() + " in a value");
    return diagnostics_.ok() ? value : 0;
  }

 private:
  const Token& Peek() const {
    return diagnostics_.ok() && next_ < expression_.tokens.size() ? expression_.tokens[next_]
                                                                  : end_;
  }
  const Token& Take() {
    const Token& token = Peek();
    ++next_;
    return token;
  }
  Integer Fail(const Token& token, const std::string& why) {
    diagnostics_.Error(token.location, why);
    return 0;
  }
  Integer InRange(const Token& token, Integer value) {
    return value < kLowest || value > kHighest ? Fail(token, "this value needs more than 64 bits")
                                               : value;
  }

  Integer Number(const Token& token) {
    const std::string digits = token.text.substr(0, token.text.find_last_not_of("uUlL") + 1);
    char* end = nullptr;
    errno = 0;
    const uint64_t value = std::strtoull(digits.c_str(), &end, 0);
    if (*end != '\0') return Fail(token, token.Describe() + " is not a number");
    return InRange(token, errno == ERANGE ? kHighest + 1 : Integer{value});
  }

  Integer Unary(int depth) {
    const Token& token = Take();
    if (depth > kMaxNesting) {
      return Fail(token, absl::StrCat("a value nests deeper than ", kMaxNesting, " levels"));
    }
    if (token.kind == Token::kNumber) return Number(token);
    if (token.kind == Token::kName) return value_of_(token);
    if (token.kind == Token::kInvalid) return Fail(token, token.text);
    if (token.Is("+")) return Unary(depth + 1);
    if (token.Is("-")) return InRange(token, -Unary(depth + 1));
    if (token.Is("~")) return InRange(token, ~Unary(depth + 1));
    if (token.Is("!")) return Unary(depth + 1) == 0 ? 1 : 0;
    if (!token.Is("(")) return Fail(token, "expected a number or the name of a constant");
    const Integer value = Binary(1, depth + 1);
    return Take().Is(")") ? value : Fail(token, "this '(' has no ')'");
  }

  Integer Binary(int lowest_precedence, int depth) {
    Integer value = Unary(depth);
    while (Precedence(Peek()) >= lowest_precedence) {
      const Token& op = Take();
      value = InRange(op, Apply(op, value, Binary(Precedence(op) + 1, depth)));
    }
    return value;
  }

  Integer Apply(const Token& op, Integer a, Integer b) {
    if (op.Is("+")) return a + b;
    if (op.Is("-")) return a - b;
    if (op.Is("*")) return Multiply(a, b);
    if (op.Is("|")) return a | b;
    if (op.Is("^")) return a ^ b;
    if (op.Is("&")) return a & b;
    if (op.Is("/") || op.Is("%")) {
      if (b == 0) return Fail(op, "division by zero");
      return op.Is("/") ? a / b : a % b;
    }
    if (op.Is("<<") || op.Is(">>")) {
      if (b < 0 || b > 63) return Fail(op, "a shift must be by 0 to 63 bits");
      const int bits = static_cast<int>(b);
      return op.Is("<<") ? Multiply(a, Integer{1} << bits) : a >> bits;
    }
    return Test(op.text, a, b) ? 1 : 0;
  }

  const Expression& expression_;
  absl::FunctionRef<Integer(const Token&)> value_of_;
  Diagnostics& diagnostics_;
  size_t next_ = 0;
  Token end_;
};

}  // namespace

Integer Evaluate(const Expression& expression, absl::FunctionRef<Integer(const Token&)> value_of,
                 Diagnostics& diagnostics) {
  return Evaluator(expression, value_of, diagnostics).Run();
}

}  // namespace nfsxdr::compiler
