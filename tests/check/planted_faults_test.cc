// `check` finds each fault that tests/kit/plant_faults.sh puts in an encoder, and none without.

#include <string>

#include "examples/fuzz_encoder/harness.h"
#include "gtest/gtest.h"
#include "nfsxdr/check/report.h"
#include "tests/check/script.h"
#include "tests/support/wire.h"

extern "C" {
decltype(my_encode_reply) untrimmed_encode_reply, stale_pad_encode_reply, missing_pad_encode_reply,
    stale_tag_pad_encode_reply, eof_kept_encode_reply, trusts_old_seek_encode_reply,
    looks_empty_encode_reply, unflushed_hole_encode_reply, misplaced_patch_encode_reply,
    wrong_room_encode_reply, page_base_lost_encode_reply;
}

namespace nfsxdr::testing::script {
namespace {

// Checks a session in which `encode` answers PUTFH, READ_PLUS and GETATTR, with the scenario's
// budget as the session's limit. The file is given unless it changes.
check::Findings CheckEncoder(decltype(my_encode_reply)* encode, uint64_t seed) {
  Entropy entropy(seed);
  ReadScenario scenario(entropy);
  const ScenarioPlan& plan = scenario.plan();
  const my_file file = example::FileOf(scenario);
  const auto budget = static_cast<uint32_t>(std::min<size_t>(plan.budget, 1 << 20));
  const my_request request = {"tag", 3, plan.offset, plan.count, budget};
  std::string reply(MY_REPLY_OVERHEAD + 4 + budget, '\xff');
  reply.resize(encode(&file, &request, reply.data(), static_cast<uint32_t>(reply.size())));
  constexpr size_t kLastByteOfCount = 15;
  ++reply[kLastByteOfCount];
  reply.insert(kLastByteOfCount + 1, Sequence(1).result);

  constexpr uint32_t kAroundResult = 24 + 16 + 44 + 8 + 4 + 16;
  Script script;
  script.Add({CreateSession(kAroundResult + budget, 0)});
  script.AddBodies(Opaque("tag") + Words({2, 4}) + Sequence(1).call + Putfh().call +
                       ReadPlus(plan.offset, plan.count, false, {}).call + Words({9, 0}),
                   reply);
  const ReadFacts facts = scenario.facts();
  const check::LocalCopy copy = {"copy",
                                 "--file",
                                 facts.file.size,
                                 {facts.file.extents.begin(), facts.file.extents.end()},
                                 nullptr};
  return script.Check(facts.changed_file ? nullptr : &copy);
}

bool Breaks(decltype(my_encode_reply)* encode, const std::string& rule) {
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    if (VerdictText(CheckEncoder(encode, seed)) == rule) return true;
  }
  return false;
}

TEST(PlantedFaults, TheCodecAsWrittenPasses) {
  int passed = 0;
  for (uint64_t seed = 0; seed < 500; ++seed) {
    const check::Findings findings = CheckEncoder(my_encode_reply, seed);
    ASSERT_EQ(findings.broken(), 0) << "seed " << seed << "\n" << AsText(findings);
    passed += VerdictText(findings) == "passed" ? 1 : 0;
  }
  EXPECT_GT(passed, 400);
}

TEST(PlantedFaults, EachOfAnEncoderIsFound) {
  EXPECT_TRUE(Breaks(untrimmed_encode_reply, "xdr"));
  EXPECT_TRUE(Breaks(stale_pad_encode_reply, "padding"));
  EXPECT_TRUE(Breaks(missing_pad_encode_reply, "xdr"));
  EXPECT_TRUE(Breaks(stale_tag_pad_encode_reply, "padding"));
  EXPECT_TRUE(Breaks(eof_kept_encode_reply, "read-eof"));
  EXPECT_TRUE(Breaks(trusts_old_seek_encode_reply, "read-progress"));
  EXPECT_TRUE(Breaks(looks_empty_encode_reply, "read-eof"));
  EXPECT_TRUE(Breaks(unflushed_hole_encode_reply, "read-data"));
  EXPECT_TRUE(Breaks(misplaced_patch_encode_reply, "xdr"));
  EXPECT_TRUE(Breaks(wrong_room_encode_reply, "reply-limit"));
  EXPECT_TRUE(Breaks(page_base_lost_encode_reply, "read-data"));
}

}  // namespace
}  // namespace nfsxdr::testing::script
