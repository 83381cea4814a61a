// The generator's COMPOUNDs and arms, damaged messages, and the round-trip check.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gmock/gmock-matchers.h"
#include "gtest/gtest.h"
#include "nfsxdr/nfs4/serving/compound_server.h"
#include "nfsxdr/print/print.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/testing/internal/arms.h"
#include "nfsxdr/testing/internal/damage.h"
#include "nfsxdr/testing/mutator.h"
#include "nfsxdr/testing/round_trip.h"
#include "nfsxdr/testing/scenario.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::testing {
namespace {

using ::testing::HasSubstr;

std::vector<NfsOpnum4> OpcodesOf(const Compound4Args& call) {
  std::vector<NfsOpnum4> opcodes;
  for (const NfsArgop4& op : call.argarray) opcodes.push_back(op.argop());
  return opcodes;
}

// Whether the library's server hands every operation to its caller. It refuses wrong versions,
// opcodes, arms and places itself.
template <class Server, class ResOp>
bool IsRunToItsEnd(std::span<const std::byte> call, std::set<uint32_t>& opcodes) {
  Decoder request(call);
  InlineXdrBuf<8192> buf;
  Encoder reply(buf);
  Server server(request, reply);
  while (const auto* op = server.Next()) {
    opcodes.insert(static_cast<uint32_t>(op->argop()));
    const ForcedArm answer = ForceArm<ResOp>(op->argop());
    const schema::Type* result = schema::FindArm(*answer.type, answer.discriminant)->type;
    ArbitraryOptions success = {.arms = {answer}};
    if (result->kind == schema::Kind::kUnion) success.arms.push_back({result, 0});
    Entropy none(nullptr, 0);
    server.Reply(*Arbitrary<ResOp>(none, success));
  }
  return server.Finish() && server.status() == Nfsstat4::kOk && server.operation_count() != 0 &&
         server.operation_index() == server.operation_count();
}

TEST(RunnableCompounds, AreRunByTheServerInEachMinorVersion) {
  std::set<uint32_t> opcodes;
  std::set<uint32_t> callbacks;
  Entropy entropy(1);
  for (const std::optional<uint32_t> version : {std::optional<uint32_t>(), {0U}, {1U}, {2U}}) {
    for (int i = 0; i < 300; ++i) {
      const Arbitrary<Compound4Args> call(entropy, {.minor_version = version});
      ASSERT_TRUE((IsRunToItsEnd<CompoundServer, NfsResop4>(call.bytes(), opcodes)))
          << Print(*call);
      ASSERT_TRUE(version ? call->minorversion == version : call->minorversion != 0);
      const Arbitrary<CbCompound4Args> back(entropy, {.minor_version = version});
      ASSERT_TRUE((IsRunToItsEnd<CallbackServer, NfsCbResop4>(back.bytes(), callbacks)))
          << Print(*back);
    }
  }
  // All but ILLEGAL.
  EXPECT_EQ(opcodes.size(), schema::TypeOf<NfsArgop4>().arms.size() - 1);
  EXPECT_EQ(callbacks.size(), schema::TypeOf<NfsCbArgop4>().arms.size() - 1);
}

TEST(RunnableCompounds, HaveRepliesThatFailOnlyAtTheEnd) {
  Entropy entropy(2);
  std::set<bool> outcomes;
  for (int i = 0; i < 300; ++i) {
    const Arbitrary<Compound4Res> reply(entropy);
    uint32_t status = 0;
    for (const NfsResop4& result : reply->resarray) {
      ASSERT_EQ(status, 0U) << Print(*reply);
      std::vector<std::byte> bytes;
      ASSERT_TRUE(internal::EncodeToVector(result, bytes).ok());
      status = internal::WordAt(bytes, 4);
    }
    ASSERT_EQ(static_cast<uint32_t>(reply->status), status);
    outcomes.insert(status == 0);
  }
  EXPECT_EQ(outcomes.size(), 2U);
}

TEST(RunnableCompounds, ReachTheOperationThatIsToFail) {
  ArbitraryOptions options = {.runnable = true};
  ASSERT_EQ(internal::RestrictArms(schema::TypeOf<Compound4Res>(), "READ,NFS4ERR_IO", "", options),
            "");
  Entropy entropy(2);
  for (int i = 0; i < 20; ++i) {
    const Arbitrary<Compound4Res> reply(entropy, options);
    const std::vector<NfsResop4> results(reply->resarray.begin(), reply->resarray.end());
    ASSERT_NE(results.back().if_read(), nullptr) << Print(*reply);
    ASSERT_EQ(results.back().if_read()->status(), Nfsstat4::kIo);
  }
}

TEST(Arms, CanBeChosenAndExcluded) {
  using enum NfsOpnum4;
  const auto seen = [](const ArbitraryOptions& options) {
    std::set<NfsOpnum4> all;
    Entropy entropy(3);
    for (int i = 0; i < 400; ++i) {
      for (const NfsOpnum4 opcode : OpcodesOf(*Arbitrary<Compound4Args>(entropy, options))) {
        all.insert(opcode);
      }
    }
    return all;
  };
  const ForcedArm read = ForceArm<NfsArgop4>(kRead);
  const ForcedArm link = ForceArm<NfsArgop4>(kLink);
  EXPECT_EQ(seen({.arms = {read, link}}), (std::set{kRead, kLink}));
  EXPECT_EQ(seen({.arms = {read, link, ExcludeArm<NfsArgop4>(kPutrootfh)}, .runnable = true}),
            (std::set{kSequence, kPutfh, kSavefh, kRead, kLink}));
  const std::set<NfsOpnum4> others = seen({.arms = {ExcludeArm<NfsArgop4>(kRead)}});
  EXPECT_TRUE(others.contains(kWrite) && !others.contains(kRead));

  Entropy entropy(4);
  for (int i = 0; i < 100; ++i) {
    EXPECT_NE(Arbitrary<Read4Res>(entropy, {.arms = {ExcludeArm<Read4Res>(0)}})->status(),
              Nfsstat4::kOk);
  }
}

TEST(Arms, AreFoundByNameOrRefusedWithTheCause) {
  const auto fault = [](const char* only, const char* exclude, std::optional<uint32_t> minor = {}) {
    ArbitraryOptions options = {.runnable = true, .minor_version = minor};
    return internal::RestrictArms(schema::TypeOf<Compound4Args>(), only, exclude, options);
  };
  EXPECT_EQ(fault("OP_OPEN, read,createhow4:GUARDED4", "nfs_argop4:38,locker4:TRUE"), "");
  EXPECT_EQ(fault("REED", ""), "no union in COMPOUND4args has the arm \"REED\"");
  EXPECT_EQ(fault("fattr4:1", ""), "no union is called \"fattr4\"");
  EXPECT_EQ(fault("nfs_argop4:1", ""), "the union has no arm for 1");
  EXPECT_EQ(fault("READ", "READ"), "no arm of nfs_argop4 is left");
  EXPECT_EQ(fault("SEEK", "", 1), "a server of minor version 1 does not run OP_SEEK");
  EXPECT_EQ(fault("CLAIM_FH", "", 0), "a server of minor version 0 does not run CLAIM_FH");
}

// CI runs it with g++ and with clang, which evaluate arguments in different orders.
TEST(Seeds, GiveTheSameBytesEverywhere) {
  uint64_t hash = 0;
  const auto add = [&](std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) hash = hash * 1000003 + std::to_integer<uint64_t>(byte);
  };
  Entropy entropy(5);
  for (const char* name : {"COMPOUND4args", "COMPOUND4res"}) {
    const schema::Type& type = *schema::FindType(name);
    MutatorOptions options = {.keep_valid = false, .values = {.runnable = true}};
    // Operations that later RFCs leave as they are.
    ASSERT_EQ(internal::RestrictArms(type, "READ_PLUS,WRITE,LOCK,RENAME", "", options.values), "");
    for (int i = 0; i < 100; ++i) {
      std::vector<std::byte> bytes = ArbitraryEncoding(type, entropy, options.values);
      add(internal::DamageOnce(internal::Outline::Of(type, bytes).value(), entropy).bytes);
      const size_t size = Mutate(type, reinterpret_cast<uint8_t*>(bytes.data()), bytes.size(),
                                 bytes.size(), i, options);
      add(std::span(bytes).first(size));
      const ScenarioPlan plan = ArbitraryPlan(entropy);
      add(ArbitraryReadPlusResult(entropy, plan));
    }
  }
  EXPECT_EQ(hash, 2679404864970200788U)
      << "If you changed the generator or nfsstat4, put the new number here.";
}

template <class T>
size_t RecodeWithOurs(std::span<const std::byte> in, std::span<std::byte> out) {
  Decoder decoder(in, {.strict_padding = true});
  T value{};
  std::vector<std::byte> bytes;
  if (!decoder.Get(value) || !decoder.Finish() || !internal::EncodeToVector(value, bytes).ok()) {
    return 0;
  }
  return Bytes(bytes).CopyTo(out);
}

TEST(Damage, IsAlwaysRefusedByAStrictDecoder) {
  Entropy entropy(6);
  std::set<std::string_view> kinds;
  std::vector<std::byte> out(1 << 16);
  for (int i = 0; i < 1500; ++i) {
    const bool call = i % 2 == 0;
    const schema::Type& type = *schema::FindType(call ? "COMPOUND4args" : "COMPOUND4res");
    const std::vector<std::byte> valid = ArbitraryEncoding(type, entropy);
    const auto damaged = internal::DamageOnce(internal::Outline::Of(type, valid).value(), entropy);
    kinds.insert(damaged.kind);
    ASSERT_EQ(
        (call ? RecodeWithOurs<Compound4Args> : RecodeWithOurs<Compound4Res>)(damaged.bytes, out),
        0U)
        << damaged.reason << "\n"
        << internal::ToHex(damaged.bytes);
    ASSERT_EQ(Bytes(valid).Slice(0, damaged.offset), Bytes(damaged.bytes).Slice(0, damaged.offset));
  }
  EXPECT_EQ(kinds, (std::set<std::string_view>{"arm", "bool", "bound", "enum", "length", "padding",
                                               "trailing", "truncated"}));
}

TEST(RoundTripCheck, PassesARightCodecAfterEveryArm) {
  for (const bool call : {true, false}) {
    const schema::Type& type = *schema::FindType(call ? "COMPOUND4args" : "COMPOUND4res");
    std::map<const schema::Arm*, std::set<uint32_t>> seen;
    const auto recode = [&](std::span<const std::byte> in, std::span<std::byte> out) {
      const internal::Outline outline = internal::Outline::Of(type, in).value();
      for (const internal::OutlineNode& node : outline.nodes()) {
        seen[node.type->arms.data()].insert(internal::WordAt(in, node.begin));
      }
      return (call ? RecodeWithOurs<Compound4Args> : RecodeWithOurs<Compound4Res>)(in, out);
    };
    EXPECT_TRUE(CheckRoundTrip(type.name, recode, {.rounds = 1}).ok());
    internal::AnyUnionIn(&type, [&](const schema::Type& inner) {
      for (const schema::Arm& arm : inner.arms) {
        EXPECT_TRUE(seen[inner.arms.data()].contains(arm.value)) << inner.name << " " << arm.value;
      }
      return false;
    });
  }
}

// Right, but for the operations that are `faulty`, with which it fails.
Recoder RefusingCodec(bool (*faulty)(const NfsArgop4&)) {
  return [=](std::span<const std::byte> in, std::span<std::byte> out) -> size_t {
    Decoder decoder(in);
    Compound4Args call;
    if (!decoder.Get(call)) return 0;
    for (const NfsArgop4& op : call.argarray) {
      if (faulty(op)) return 0;
    }
    return Bytes(in).CopyTo(out);
  };
}

TEST(RoundTripCheck, ReportsTheSmallestInputAndTheOtherArms) {
  const Recoder codec = RefusingCodec([](const NfsArgop4& op) {
    return (op.if_lookup() != nullptr && op.if_lookup()->objname.size() > 2) ||
           (op.if_seek() != nullptr && op.if_seek()->offset >> 32 != 0);
  });
  const RoundTrip result = CheckRoundTrip("COMPOUND4args", codec, {.rounds = 8});
  EXPECT_EQ(result.report, R"(This COMPOUND4args is the smallest that fails the round trip:
0000000000000000000000010000000f0000000361616100
tag: ""
minorversion: 0
argarray[0]:
  argop: OP_LOOKUP
  objname: "aaa"
The codec refused it.
Also fails: OP_SEEK: 0000000000000000000000010000004500000000000000000000000000000000000000010000000000000000
)");
  const ArbitraryOptions without = {
      .arms = {ExcludeArm<NfsArgop4>(NfsOpnum4::kLookup), ExcludeArm<NfsArgop4>(NfsOpnum4::kSeek)}};
  EXPECT_TRUE(CheckRoundTrip("COMPOUND4args", codec, {.rounds = 2, .values = without}).ok());
}

TEST(RoundTripCheck, ShrinksAttributeListsAndNamesThePlaceThatDiffers) {
  const auto loses_padding = [](std::span<const std::byte> in, std::span<std::byte> out) {
    const internal::Outline outline = internal::Outline::Of(schema::TypeOf<Fattr4>(), in).value();
    Bytes(in).CopyTo(out);
    for (const internal::OutlineNode& node : outline.nodes()) {
      if (node.name == "owner" && internal::WordAt(in, node.begin) % 4 != 0) {
        out[node.end - 1] = kPoison;
      }
    }
    return in.size();
  };
  const RoundTrip result = CheckRoundTrip("fattr4", loses_padding);
  EXPECT_EQ(internal::ToHex(result.smallest), "000000020000000000000010000000080000000161000000");
  EXPECT_THAT(result.report, HasSubstr("a difference at offset 23, attr_vals.owner"));
}

TEST(RoundTripCheck, FailsIfItCanCheckNothing) {
  const Recoder right = RecodeWithOurs<Compound4Args>;
  EXPECT_THAT(CheckRoundTrip("Compound", right).report, HasSubstr("no type is called"));
  EXPECT_THAT(CheckRoundTrip("entry4", right).report, HasSubstr("node of a list"));
  EXPECT_FALSE(CheckRoundTrip("COMPOUND4args", right, {.rounds = 0}).ok());
  EXPECT_FALSE(CheckRoundTrip("COMPOUND4args", right, {.values = {.minor_version = 3}}).ok());
}

}  // namespace
}  // namespace nfsxdr::testing
