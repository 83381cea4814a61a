// GoogleTest matchers for encoded bytes: a Bytes, or a vector, string or span of bytes or iovecs.
//
//   EXPECT_THAT(result, IsValidReadPlus(scenario.facts()));
//   EXPECT_THAT(call, IsValidXdr<Compound4Args>());
//   EXPECT_THAT(bytes, IsEncodingOf(Putfh4Res{Nfsstat4::kOk}));
#ifndef NFSXDR_TESTING_MATCHERS_H_
#define NFSXDR_TESTING_MATCHERS_H_

#include <algorithm>
#include <cstddef>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/print/print.h"
#include "nfsxdr/schema/type_of.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/testing/oracle.h"
#include "nfsxdr/testing/scenario.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal {

// `fault(bytes)` says what is wrong, or nothing. GoogleTest knows a matcher by its members, so this
// header needs none of GoogleTest's.
template <class Fault>
class BytesMatcher {
 public:
  using is_gtest_matcher = void;

  BytesMatcher(std::string description, Fault fault)
      : description_(std::move(description)), fault_(std::move(fault)) {}

  template <class Container>
  bool MatchAndExplain(const Container& bytes, std::ostream* explanation) const {
    const std::string fault = fault_(testing::ToVector(Bytes(bytes)));
    if (explanation != nullptr) *explanation << fault;
    return fault.empty();
  }
  void DescribeTo(std::ostream* out) const { *out << "is " << description_; }
  void DescribeNegationTo(std::ostream* out) const { *out << "is not " << description_; }

 private:
  std::string description_;
  Fault fault_;
};

inline auto OracleMatcher(std::string description, auto judge, const testing::ReadFacts& facts,
                          testing::Rule expected) {
  return BytesMatcher(std::move(description), [=](const std::vector<std::byte>& bytes) {
    const testing::Verdict verdict = judge(testing::Wire(bytes.data(), bytes.size()), facts);
    return verdict.rule == expected ? std::string() : testing::ToString(verdict);
  });
}

}  // namespace nfsxdr::internal

namespace nfsxdr::testing {

// Matches a READ_PLUS4res that JudgeReadPlus() accepts. What `facts` borrows must outlive it.
inline auto IsValidReadPlus(const ReadFacts& facts) {
  return internal::OracleMatcher("a valid READ_PLUS4res", JudgeReadPlus, facts, Rule::kNone);
}
// Matches a READ4res that JudgeRead() accepts. What `facts` borrows must outlive it.
inline auto IsValidRead(const ReadFacts& facts) {
  return internal::OracleMatcher("a valid READ4res", JudgeRead, facts, Rule::kNone);
}
// Matches a READ_PLUS4res whose first fault is `rule`. What `facts` borrows must outlive it.
inline auto IsReadPlusThatBreaks(Rule rule, const ReadFacts& facts) {
  return internal::OracleMatcher(std::string("a READ_PLUS4res against: ").append(Explain(rule)),
                                 JudgeReadPlus, facts, rule);
}

// Matches the encoding of one whole T, with zeros for padding and nothing after it.
template <schema::Described T>
auto IsValidXdr() {
  return internal::BytesMatcher(std::string("a valid ").append(schema::TypeOf<T>().name),
                                [](const std::vector<std::byte>& bytes) {
                                  Decoder decoder(bytes, {.strict_padding = true});
                                  T value{};
                                  const bool valid = decoder.Get(value) && decoder.Finish();
                                  return valid ? std::string() : nfsxdr::ToString(decoder.error());
                                });
}

// Matches exactly the bytes that `value` encodes to, and shows a mismatch field by field. It does
// not borrow `value`. If that cannot be encoded, nothing matches.
template <schema::Described T>
auto IsEncodingOf(const T& value) {
  std::vector<std::byte> expected;
  const bool encodable = internal::EncodeToVector(value, expected).ok();
  return internal::BytesMatcher(
      std::string("the encoding of\n").append(Print(value)),
      [=](const std::vector<std::byte>& bytes) {
        if (encodable && bytes == expected) return std::string();
        const auto differs =
            std::mismatch(bytes.begin(), bytes.end(), expected.begin(), expected.end()).first;
        return std::string("which differs from byte ")
            .append(std::to_string(differs - bytes.begin()))
            .append(" on, and holds\n")
            .append(Print(schema::TypeOf<T>(), bytes));
      });
}

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_MATCHERS_H_
