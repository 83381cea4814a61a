// The oracle on bytes written by hand, and the matchers, mutator, geometries and benchmark fixture.

#include <initializer_list>
#include <set>
#include <string>
#include <vector>

#include "gmock/gmock-matchers.h"
#include "gtest/gtest.h"
#include "nfsxdr/testing/matchers.h"
#include "nfsxdr/testing/mutator.h"
#include "nfsxdr/testing/segment_benchmark.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::testing {
namespace {

using Encoding = std::vector<std::byte>;

constexpr uint32_t kA = 0x41000000;

Encoding FromWords(std::initializer_list<uint32_t> words) {
  Encoding bytes;
  for (const uint32_t word : words) internal::AppendWord(bytes, word);
  return bytes;
}

// "A" and seven zeros.
ReadFacts Facts(uint64_t offset, uint32_t count) {
  static const Encoding file = FromWords({kA, 0});
  return {.file = FileImage::Of(file), .offset = offset, .count = count};
}

// Also in pieces of one byte.
Rule RuleOf(std::initializer_list<uint32_t> words, const ReadFacts& facts) {
  const Encoding bytes = FromWords(words);
  const Verdict flat = JudgeReadPlus({bytes.data(), bytes.size()}, facts);
  const Scattered pieces = Split(bytes, std::vector<size_t>(bytes.size(), 1));
  EXPECT_EQ(ToString(JudgeReadPlus(pieces.fragments(), facts)), ToString(flat));
  return flat.rule;
}

TEST(Oracle, AcceptsWhatTheRfcAllows) {
  EXPECT_EQ(RuleOf({0, 1, 2, 0, 0, 0, 1, kA, 1, 0, 1, 0, 7}, Facts(0, 8)), Rule::kNone);
  EXPECT_EQ(RuleOf({0, 1, 1, 0, 0, 0, 8, kA, 0}, Facts(0, 99)), Rule::kNone) << "zeros as data";
  EXPECT_EQ(RuleOf({0, 0, 1, 0, 0, 0, 1, kA}, Facts(0, 8)), Rule::kNone) << "short";
  EXPECT_EQ(RuleOf({0, 0, 0}, Facts(0, 8)), Rule::kNone) << "as short as can be";
  EXPECT_EQ(RuleOf({0, 0, 1, 1, 0, 1, 0, 7}, Facts(3, 2)), Rule::kNone) << "overhangs";
  EXPECT_EQ(RuleOf({0, 1, 2, 1, 0, 1, 0, 1, 1, 0, 2, 0, 6}, Facts(3, 5)), Rule::kNone);
  EXPECT_EQ(RuleOf({0, 1, 0}, Facts(8, 1)), Rule::kNone);
  EXPECT_EQ(RuleOf({0, 1, 1, 0, 0, 0, 0}, Facts(9, 1)), Rule::kNone);
  EXPECT_EQ(RuleOf({0, 1, 1, 1, 0, 9, 0, 0}, Facts(9, 1)), Rule::kNone);
  EXPECT_EQ(RuleOf({5}, Facts(0, 8)), Rule::kNone);
}

TEST(Oracle, NamesTheRule) {
  const ReadFacts all = Facts(0, 8);
  EXPECT_EQ(RuleOf({0, 0, 1}, all), Rule::kTruncated);
  EXPECT_EQ(RuleOf({0, 0, 0, 0}, all), Rule::kTrailingBytes);
  EXPECT_EQ(RuleOf({0, 2, 0}, all), Rule::kBadBool);
  EXPECT_EQ(RuleOf({0, 0, 1, 0, 0, 0, 1, kA | 1}, all), Rule::kBadPadding);
  EXPECT_EQ(RuleOf({0, 0, 1, 2}, all), Rule::kUnknownSegment);
  EXPECT_EQ(RuleOf({0, 1, 1, 1, 0, 1, 0, 7}, all), Rule::kWrongStart);
  EXPECT_EQ(RuleOf({0, 0, 1, 1, 0, 1, 0, 1}, Facts(4, 1)), Rule::kWrongStart);
  EXPECT_EQ(RuleOf({0, 1, 2, 0, 0, 0, 1, kA, 1, 0, 2, 0, 6}, all), Rule::kGap);
  EXPECT_EQ(RuleOf({0, 1, 2, 0, 0, 0, 2, kA, 1, 0, 1, 0, 7}, all), Rule::kOverlap);
  EXPECT_EQ(RuleOf({0, 0, 1, 1, 0, 1, ~0U, ~0U}, Facts(1, 1)), Rule::kOverflow);
  EXPECT_EQ(RuleOf({0, 0, 1, 0, 0, 0, 2, kA}, Facts(0, 1)), Rule::kDataOutsideRequest);
  EXPECT_EQ(RuleOf({0, 0, 1, 0, 0, 0, 2, kA}, Facts(1, 4)), Rule::kDataOutsideRequest);
  EXPECT_EQ(RuleOf({0, 1, 1, 1, 0, 1, 0, 8}, Facts(1, 9)), Rule::kPastEndOfFile);
  EXPECT_EQ(RuleOf({0, 0, 1, 0, 0, 0, 4, kA | 1}, all), Rule::kWrongData);
  EXPECT_EQ(RuleOf({0, 0, 1, 1, 0, 0, 0, 4}, Facts(1, 1)), Rule::kHoleOverData);
  EXPECT_EQ(RuleOf({0, 1, 1, 0, 0, 0, 1, kA}, all), Rule::kEarlyEof);
  EXPECT_EQ(RuleOf({0, 1, 1, 1, 0, 1, 0, 7}, Facts(1, 2)), Rule::kEarlyEof);
  EXPECT_EQ(RuleOf({0, 0, 1, 1, 0, 1, 0, 7}, Facts(1, 7)), Rule::kMissingEof);
}

TEST(Oracle, RefusesAnEmptySegmentAtAnotherOffset) {
  const ReadFacts facts = {.file = {.size = 1 << 20}, .offset = 32768, .count = 32768};
  EXPECT_EQ(RuleOf({0, 0, 1, 0, 0, 0, 0}, facts), Rule::kWrongStart);
  EXPECT_EQ(RuleOf({0, 0, 1, 1, 0, 0, 0, 0}, facts), Rule::kWrongStart);
  EXPECT_EQ(RuleOf({0, 0, 1, 0, 0, 32769, 0}, facts), Rule::kWrongStart);
  EXPECT_EQ(RuleOf({0, 1, 1, 0, 0, 0, 0}, facts), Rule::kEarlyEof);
  EXPECT_EQ(RuleOf({0, 0, 1, 0, 0, 32768, 0}, facts), Rule::kNone);
}

TEST(Oracle, KnowsJustTheStatusesOfTheProtocol) {
  for (uint32_t status = 1; status < 12400; ++status) {
    const Encoding bytes = FromWords({status});
    const bool declared = !schema::EnumeratorName(schema::TypeOf<Nfsstat4>(), status).empty();
    ASSERT_EQ(JudgeReadPlus({bytes.data(), 4}, {}).rule,
              declared ? Rule::kNone : Rule::kUnknownStatus)
        << status;
    ASSERT_EQ(JudgeRead({bytes.data(), 4}, {}).ok(), declared) << status;
  }
}

TEST(Oracle, HeedsTheOtherFacts) {
  ReadFacts facts = Facts(1, 2);
  facts.allow_error = facts.allow_empty = false;
  facts.lock_end = 4;
  facts.budget = 32;
  EXPECT_EQ(RuleOf({5}, facts), Rule::kNeedlessError);
  EXPECT_EQ(RuleOf({10004}, facts), Rule::kNone);
  EXPECT_EQ(RuleOf({0, 0, 0}, facts), Rule::kNoProgress);
  EXPECT_EQ(RuleOf({0, 0, 1, 1, 0, 1, 0, 4}, facts), Rule::kHoleOutsideLock);
  EXPECT_EQ(RuleOf({0, 0, 1, 1, 0, 1, 0, 3}, facts), Rule::kNone);
  facts.budget = 31;
  EXPECT_EQ(RuleOf({0, 0, 1, 1, 0, 1, 0, 3}, facts), Rule::kOverBudget);

  const Encoding later = FromWords({0x00420000});
  facts = Facts(0, 8);
  facts.changed_file = FileImage::Of(later);
  EXPECT_EQ(RuleOf({0, 1, 1, 0, 0, 0, 4, 0x41420000}, facts), Rule::kNone);
  EXPECT_EQ(RuleOf({0, 1, 1, 0, 0, 0, 4, 0x42420000}, facts), Rule::kWrongData);
}

TEST(Oracle, JudgesTheCompoundAroundTheRead) {
  const auto rule_of = [](std::initializer_list<uint32_t> words) {
    const Encoding bytes = FromWords(words);
    return JudgeCompound({bytes.data(), bytes.size()}, internal::AsBytes("A"), Facts(0, 1)).rule;
  };
  EXPECT_EQ(rule_of({0, 1, kA, 2, 22, 0, 25, 0, 0, 1, kA}), Rule::kNone);
  EXPECT_EQ(rule_of({0, 1, 0x42000000, 1, 25, 0, 0, 1, kA}), Rule::kWrongTag);
  EXPECT_EQ(rule_of({0, 1, kA, 1, 68, 5}), Rule::kWrongCompound);
  EXPECT_EQ(rule_of({5, 1, kA, 2, 22, 5, 68, 5}), Rule::kWrongCompound);
  EXPECT_EQ(rule_of({0, 1, kA, 1, 22, 0}), Rule::kWrongCompound);
  EXPECT_EQ(rule_of({12345, 1, kA, 0}), Rule::kUnknownStatus);
  EXPECT_EQ(rule_of({5, 1, kA, 1, 22, 12345}), Rule::kUnknownStatus);
}

template <class Matcher>
std::string Complaint(const Matcher& matcher, const Encoding& bytes) {
  ::testing::StringMatchResultListener listener;
  const ::testing::Matcher<const Encoding&> erased = matcher;
  return erased.MatchAndExplain(bytes, &listener) ? "matches" : listener.str();
}

TEST(Matchers, SayWhatIsWrong) {
  const Encoding good = FromWords({0, 0, 1, 0, 0, 0, 1, kA});
  const Encoding bad = FromWords({0, 0, 1, 0, 0, 0, 1, kA | 1});
  EXPECT_THAT(good, IsValidReadPlus(Facts(0, 1)));
  EXPECT_THAT(Bytes(bad), IsReadPlusThatBreaks(Rule::kBadPadding, Facts(0, 1)));
  EXPECT_THAT(FromWords({0, 0, 1, kA}), IsValidRead(Facts(0, 1)));
  EXPECT_THAT(good, IsValidXdr<ReadPlus4Res>());
  EXPECT_THAT(FromWords({5}), IsEncodingOf(Putfh4Res{Nfsstat4::kIo}));
  EXPECT_EQ(Complaint(IsValidReadPlus(Facts(0, 1)), bad),
            "byte 29, file offset 1: an opaque must be padded with zeros to a multiple of 4 bytes "
            "(RFC 4506 §4.10)");
  EXPECT_THAT(Complaint(IsValidXdr<ReadPlus4Res>(), bad), ::testing::HasSubstr("padding"));
  EXPECT_THAT(Complaint(IsEncodingOf(Putfh4Res{}), FromWords({5})),
              ::testing::HasSubstr("NFS4ERR_IO"));
}

size_t FlipAndGrow(uint8_t* data, size_t size, size_t max_size) {
  data[0] ^= 1;
  return std::min(size + 1, max_size);
}

// Returns how many of 500 mutations in a row are valid.
template <class T>
int MutateOnAndOn(const MutatorOptions& options, std::set<Encoding>& seen) {
  constexpr size_t kMaxSize = 600;
  Encoding input;
  int valid = 0;
  for (uint64_t seed = 0; seed < 500; ++seed) {
    const size_t size = input.size();
    input.resize(kMaxSize);
    input.resize(Mutate(schema::TypeOf<T>(), reinterpret_cast<uint8_t*>(input.data()), size,
                        kMaxSize, seed, options));
    valid += Complaint(IsValidXdr<T>(), input) == "matches" ? 1 : 0;
    seen.insert(input);
  }
  return valid;
}

TEST(Mutator, KeepsValuesValidUnlessTold) {
  std::set<Encoding> seen;
  EXPECT_EQ(MutateOnAndOn<Compound4Args>({.mutate_bytes = FlipAndGrow}, seen), 500);
  EXPECT_EQ(MutateOnAndOn<Readdir4Resok>({}, seen), 500);
  EXPECT_EQ(MutateOnAndOn<RpcMsg>({.mutate_bytes = FlipAndGrow}, seen), 500);
  EXPECT_GT(seen.size(), 1000U);
  const int valid = MutateOnAndOn<Compound4Res>({.keep_valid = false}, seen);
  EXPECT_GT(valid, 300);
  EXPECT_LT(valid, 480);
}

TEST(Mutator, ChangesOneAttributeInsideTheList) {
  // The size, and an owner of one letter.
  const Encoding before = FromWords({2, 1 << 4, 1 << 4, 16, 0x01020304, 0x05060708, 1, kA});
  int longer_owners = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Encoding after = before;
    after.resize(200);
    after.resize(Mutate(schema::TypeOf<Fattr4>(), reinterpret_cast<uint8_t*>(after.data()),
                        before.size(), after.size(), seed));
    if (after.size() > before.size() && Bytes(after).Slice(16, 8) == Bytes(before).Slice(16, 8) &&
        internal::WordAt(after, 12) == 12 + internal::Padded(internal::WordAt(after, 24))) {
      ++longer_owners;
    }
  }
  EXPECT_GT(longer_owners, 5);
}

TEST(Geometry, SplitsKeepTheBytesAndFreshMemoryIsPoison) {
  const Encoding bytes = FromWords({1, 2, 3, 4, 5, 6, 7});
  std::set<size_t> counts;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Entropy entropy(seed);
    const Scattered pieces = Split(bytes, entropy);
    EXPECT_EQ(ToVector(pieces.bytes()), bytes);
    counts.insert(pieces.fragments().size());
  }
  EXPECT_GT(counts.size(), 8U);
  const Scattered fresh(std::vector<size_t>{2, 0, 1});
  EXPECT_EQ(ToVector(fresh.bytes()), Encoding(3, kPoison));
}

class LastRow : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override { row = runs.back(); }

  Run row;
};

benchmark::BenchmarkReporter::Run TimeEncoder(const Encoding& output) {
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("mine",
                               [&](benchmark::State& state) {
                                 SegmentBenchmark::Compare(
                                     state, [&](const SegmentJob&) { return Bytes(output); });
                               })
      ->Args({2, 1})
      ->Iterations(1);
  LastRow reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "mine");
  return reporter.row;
}

TEST(SegmentBenchmarkFixture, TimesOnlyTheRightBytes) {
  const auto right = TimeEncoder(FromWords({1, 2, 0, 2, 0, 1, 0x01000000, 1, 2, 1, 0, 1}));
  EXPECT_EQ(right.error_message, "");
  EXPECT_EQ(right.counters.size(), 5U);
  const auto wrong = TimeEncoder(FromWords({1, 2, 0, 2, 0, 1, 0x01000001, 1, 2, 1, 0, 1}));
  EXPECT_EQ(wrong.error_message, "your bytes differ from offset 27");
  EXPECT_TRUE(wrong.counters.empty());
}

}  // namespace
}  // namespace nfsxdr::testing
