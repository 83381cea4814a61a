// The C forms of the kit give what the C++ ones do. The manual's programs use them from C.

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "examples/fuzz_encoder/harness.h"
#include "gtest/gtest.h"
#include "nfsxdr/c/testing.h"
#include "nfsxdr/testing/arbitrary.h"

extern "C" decltype(my_encode_reply) stale_pad_encode_reply, eof_kept_encode_reply,
    wrong_room_encode_reply;

namespace nfsxdr::testing {
namespace {

TEST(CGenerator, MakesTheSameValuesOrSaysWhyNot) {
  nfsxdr_entropy from_c = nfsxdr_entropy_from_seed(7);
  Entropy entropy(7);
  nfsxdr_values values{};
  values.only = "READ";
  values.flags = NFSXDR_MINOR_VERSION_1;
  std::vector<std::byte> out(4096);
  nfsxdr_error error;
  const size_t size = nfsxdr_generate("COMPOUND4args", &from_c, &values, out.data(), 4096, &error);
  const Arbitrary<Compound4Args> call(
      entropy,
      {.arms = {ForceArm<NfsArgop4>(NfsOpnum4::kRead)}, .runnable = true, .minor_version = 1});
  EXPECT_EQ(Bytes(out.data(), size), Bytes(call.bytes()));

  const auto refusal = [&](const char* type, size_t capacity) {
    EXPECT_EQ(nfsxdr_generate(type, &from_c, &values, out.data(), capacity, &error), 0U);
    return error.code;
  };
  EXPECT_EQ(refusal("COMPOUND4args", 8), NFSXDR_NO_ROOM);
  EXPECT_EQ(refusal(nullptr, 4096), NFSXDR_MISUSE);
  EXPECT_EQ(refusal("stateid4", 4096), NFSXDR_MISUSE);
  EXPECT_STREQ(error.text, "no union in stateid4 has the arm \"READ\"");
  values.flags |= NFSXDR_ANY_COMPOUND;
  EXPECT_EQ(refusal("COMPOUND4args", 4096), NFSXDR_MISUSE);

  from_c = nfsxdr_entropy_from_input(nullptr, 0);
  EXPECT_EQ(nfsxdr_generate("stateid4", &from_c, nullptr, out.data(), 16, nullptr), 16U);
}

TEST(CRoundTrip, TellsARightCodecFromAWrongOne) {
  nfsxdr_recoder* const copy = [](void* lost, const void* in, size_t size, void* out, size_t) {
    std::memcpy(out, in, size - *static_cast<size_t*>(lost));
    return size;
  };
  size_t lost = 0;
  EXPECT_TRUE(nfsxdr_check_round_trip("READ4res", copy, &lost, 1, nullptr));
  EXPECT_FALSE(nfsxdr_check_round_trip("READ5res", copy, &lost, 1, nullptr));
  lost = 1;
  EXPECT_FALSE(nfsxdr_check_round_trip("READ4res", copy, &lost, 1, nullptr));
}

using CScenario = std::unique_ptr<nfsxdr_scenario, decltype(&nfsxdr_scenario_free)>;

nfsxdr_verdict VerdictFromC(decltype(my_encode_reply)* encode, nfsxdr_scenario* scenario) {
  static constexpr auto kIt = [](void* it) { return static_cast<nfsxdr_scenario*>(it); };
  const my_file file = {
      scenario, [](void* it) { return nfsxdr_scenario_size(kIt(it)); },
      [](void* it, uint64_t at, bool) { return nfsxdr_scenario_seek_data(kIt(it), at); },
      [](void* it, uint64_t at, bool) { return nfsxdr_scenario_seek_hole(kIt(it), at); },
      [](void* it, uint64_t at, char* to, uint32_t count) {
        return nfsxdr_scenario_pread(kIt(it), to, count, at);
      }};
  const nfsxdr_scenario_request asked = nfsxdr_scenario_get_request(scenario);
  const my_request request = {"tag", 3, asked.offset, asked.count, asked.budget};
  std::string out(MY_REPLY_OVERHEAD + 4 + asked.budget, '\xa5');
  const iovec reply = {out.data(), encode(&file, &request, out.data(), out.size())};
  const nfsxdr_facts facts = nfsxdr_scenario_facts(scenario);
  nfsxdr_verdict verdict;
  nfsxdr_judge_compound(&reply, 1, "tag", 3, &facts, &verdict);
  return verdict;
}

TEST(CScenarios, PassTheExampleAndFindPlantedFaults) {
  const auto first_broken_rule = [](decltype(my_encode_reply)* encode, uint32_t flags) {
    const char* rule = nullptr;
    for (uint64_t seed = 0; seed < 500 && rule == nullptr; ++seed) {
      nfsxdr_entropy entropy = nfsxdr_entropy_from_seed(seed);
      const CScenario scenario(nfsxdr_scenario_new(&entropy, flags), nfsxdr_scenario_free);
      rule = VerdictFromC(encode, scenario.get()).rule;
    }
    return rule;
  };
  EXPECT_STREQ(first_broken_rule(my_encode_reply, 0), nullptr);
  EXPECT_STREQ(first_broken_rule(stale_pad_encode_reply, 0), Explain(Rule::kBadPadding));
  EXPECT_STREQ(first_broken_rule(eof_kept_encode_reply, 0), Explain(Rule::kEarlyEof));
  EXPECT_STREQ(first_broken_rule(wrong_room_encode_reply, 0), Explain(Rule::kOverBudget));
  EXPECT_STREQ(first_broken_rule(wrong_room_encode_reply, NFSXDR_NO_TIGHT_BUDGETS), nullptr);
}

TEST(CScenarios, JudgeAClient) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    nfsxdr_entropy entropy = nfsxdr_entropy_from_seed(seed);
    const CScenario scenario(nfsxdr_scenario_new(&entropy, 0), nfsxdr_scenario_free);
    const iovec result = nfsxdr_scenario_result(scenario.get(), &entropy);
    const nfsxdr_facts facts = nfsxdr_scenario_facts(scenario.get());
    const my_request request = {"", 0, facts.offset, facts.count, 0};
    std::string landed(facts.count + 1, '\xa5');
    bool eof = false;
    const auto size = static_cast<size_t>(my_land(static_cast<char*>(result.iov_base),
                                                  result.iov_len, &request, landed.data(), &eof));
    nfsxdr_verdict verdict;
    ASSERT_TRUE(nfsxdr_judge_landing(&result, 1, landed.data(), size, eof, &facts, &verdict));
    nfsxdr_scenario_check_or_die(scenario.get(), &verdict);
    ASSERT_FALSE(nfsxdr_judge_landing(&result, 1, landed.data(), size + 1, eof, &facts, &verdict));
    if (seed == 0) {
      EXPECT_DEATH(nfsxdr_scenario_check_or_die(scenario.get(), &verdict),
                   "a client must deliver.*\n  request: offset");
    }
  }
}

}  // namespace
}  // namespace nfsxdr::testing
