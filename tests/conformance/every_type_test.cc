// Seeded values of every struct, union and arm go through the typed codec, rpcgen's and JSON.

#include <set>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/json/json_to_xdr.h"
#include "nfsxdr/json/json_writer.h"
#include "nfsxdr/print/print.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/walk/escape.h"
#include "tests/conformance/codecs.h"
#include "tests/reference/reference.h"

namespace nfsxdr::testing {
namespace {

using internal::ByteSpan;
using internal::ToHex;
using internal::WalkResult;
using internal::WordAt;
using schema::FindType;
using schema::Kind;
using schema::Type;
using ByteVector = std::vector<std::byte>;

// Each case label and, if there is a default arm, a value that selects it.
std::vector<uint32_t> Discriminants(const Type& type) {
  std::vector<uint32_t> values;
  for (const schema::Arm& arm : type.arms) values.push_back(arm.value);
  if (type.default_arm == nullptr) return values;
  const Type& discriminant = *type.fields[0].type;
  const bool any_number = discriminant.kind != Kind::kEnum || discriminant.open;
  for (uint32_t value = 0; value < 100; ++value) {
    if (schema::FindArm(type, value) == type.default_arm &&
        (any_number || !schema::EnumeratorName(discriminant, value).empty())) {
      values.push_back(value);
      break;
    }
  }
  return values;
}

struct Sample {
  const TypedCodec& codec;
  const Type& type;
  ByteVector bytes;

  std::string Label() const { return std::string(type.name) + " " + ToHex(bytes); }
};

std::vector<Sample> MakeSamples(bool nul_in_strings) {
  constexpr int kPerArm = 6;
  constexpr int kPerStruct = 12;
  std::vector<Sample> samples;
  Entropy entropy(1);
  for (const TypedCodec& codec : TypedCodecs()) {
    const Type& type = *FindType(codec.name);
    ArbitraryOptions options = {.nul_in_strings = nul_in_strings};
    const auto add = [&](int count) {
      while (count-- > 0)
        samples.push_back({codec, type, ArbitraryEncoding(type, entropy, options)});
    };
    if (type.kind == Kind::kStruct) add(kPerStruct);
    for (const uint32_t discriminant : Discriminants(type)) {
      options.arms = {{&type, discriminant}};
      add(kPerArm);
    }
  }
  return samples;
}

WalkResult ToJson(const Type& type, ByteSpan bytes, std::string& json) {
  internal::JsonWriter writer(json);
  return WalkAll(type, {}, bytes, 0, writer);
}

void ExpectJsonGivesBack(const Type& type, const std::string& json, ByteSpan bytes) {
  const auto back = internal::XdrFromJson(type, json);
  ASSERT_TRUE(back.ok()) << back.status() << "\n" << json;
  ASSERT_EQ(ToHex(*back), ToHex(bytes)) << json;
}

TEST(EveryType, SamplesReachEveryArmOfEveryUnion) {
  std::set<const schema::Field*> reached;
  for (const Sample& sample : MakeSamples(false)) {
    if (sample.type.kind != Kind::kUnion) continue;
    reached.insert(schema::FindArm(sample.type, WordAt(sample.bytes, 0)));
  }
  for (const Type* type : schema::Types()) {
    for (const schema::Arm& arm : type->arms) {
      EXPECT_TRUE(reached.contains(&arm.field)) << type->name << " " << arm.value;
    }
    if (type->default_arm == nullptr || reached.contains(type->default_arm)) continue;
    // Nothing selects a default arm if every value of a closed enum has a case.
    const Type& discriminant = *type->fields[0].type;
    EXPECT_TRUE(!discriminant.open && discriminant.enumerators.size() == type->arms.size())
        << type->name << " default";
  }
  // With ILLEGAL: 69 operations of RFC 7863, 4 of RFC 8276 and 1 of RFC 9766, and 13 callbacks.
  for (const char* name : {"nfs_argop4", "nfs_resop4"}) EXPECT_EQ(FindType(name)->arms.size(), 75u);
  for (const char* name : {"nfs_cb_argop4", "nfs_cb_resop4"}) {
    EXPECT_EQ(FindType(name)->arms.size(), 14u);
  }
}

TEST(EveryType, AgreesWithRpcgenBothWays) {
  std::set<std::string_view> not_compared;
  for (Sample& sample : MakeSamples(false)) {
    const std::string_view name = sample.type.name;
    if (!ReferenceHas(name)) {
      not_compared.insert(name);
      continue;
    }
    // libtirpc's own routine refuses other RPC versions.
    if (name == "rpc_msg" && WordAt(sample.bytes, 4) == CALL)
      internal::SetWordAt(sample.bytes, 8, 2);
    // The C type holds its link, which our lists keep to themselves.
    const auto by_reference = [&](ByteVector bytes) {
      const size_t link = sample.type.link.empty() ? 0 : 4;
      bytes.resize(bytes.size() + link);
      const auto result = RecodeByReference(name, bytes);
      return result ? ByteVector(result->begin(), result->end() - link) : ByteVector();
    };
    const ByteVector ours = Recode(sample.codec, sample.bytes).bytes;
    const ByteVector theirs = by_reference(sample.bytes);
    ASSERT_EQ(ours, sample.bytes) << sample.Label();
    ASSERT_EQ(by_reference(ours), ours) << sample.Label();
    ASSERT_EQ(Recode(sample.codec, theirs).bytes, theirs) << sample.Label();
  }
  // Parts of rpc_msg, which is compared whole.
  const std::set<std::string_view> rpc_parts = {
      "accepted_reply", "accepted_reply_data", "call_body",    "rejected_reply",
      "reply_body",     "rpc_msg_body",        "version_range"};
  EXPECT_EQ(not_compared, rpc_parts);
}

TEST(EveryType, IsTheSameWhenSplit) {
  for (const Sample& sample : MakeSamples(true)) {
    for (const size_t fragment_size : {0, 1, 7, 16, 61}) {
      const Recoded result = Recode(sample.codec, sample.bytes, fragment_size);
      ASSERT_TRUE(result.error.ok()) << ToString(result.error) << " in " << sample.Label();
      ASSERT_EQ(result.consumed, sample.bytes.size()) << sample.Label();
      ASSERT_EQ(result.bytes, sample.bytes) << fragment_size << " " << sample.Label();
    }
  }
}

TEST(EveryType, SurvivesJsonWithEveryBodyOpened) {
  for (const Sample& sample : MakeSamples(true)) {
    std::string json;
    const WalkResult result = ToJson(sample.type, sample.bytes, json);
    ASSERT_FALSE(result.error) << result.error->ToString() << " in " << sample.Label();
    ASSERT_TRUE(result.warnings.empty()) << result.warnings[0].ToString() << " " << sample.Label();
    ASSERT_NO_FATAL_FAILURE(ExpectJsonGivesBack(sample.type, json, sample.bytes));
  }
}

// Damage makes bad padding, unknown attributes and broken bodies, all of which JSON must keep.
TEST(EveryType, AfterDamageTheCommandAndTheLibraryJudgeAlike) {
  Entropy entropy(2);
  int accepted = 0;
  int refused = 0;
  for (Sample& sample : MakeSamples(true)) {
    sample.bytes[entropy.UpTo(sample.bytes.size() - 1)] ^= std::byte{1} << entropy.UpTo(7);
    const Recoded typed = Recode(sample.codec, sample.bytes);
    std::string json;
    const WalkResult walked = ToJson(sample.type, sample.bytes, json);
    ASSERT_EQ(!walked.error, typed.consumed == sample.bytes.size()) << sample.Label();
    if (!walked.error) {
      ++accepted;
      ASSERT_NO_FATAL_FAILURE(ExpectJsonGivesBack(sample.type, json, sample.bytes));
    } else if (typed.consumed == 0 && typed.error.code() != ErrorCode::kTruncated) {
      // The library sees sooner than the command that input is too short.
      ++refused;
      ASSERT_EQ(walked.error->offset, typed.error.offset()) << sample.Label();
      ASSERT_EQ(walked.error->path, PathOf(typed.error)) << sample.Label();
    }
  }
  EXPECT_GT(accepted, 1000);
  EXPECT_GT(refused, 100);
}

// A round trip would not notice two members of one size that had changed places both ways.
template <class Theirs>
class DecodedByRpcgen {
 public:
  DecodedByRpcgen(bool_t (*routine)(XDR*, Theirs*), ByteSpan bytes) : routine_(routine) {
    std::string copy(internal::AsText(bytes));
    XDR xdr;
    xdrmem_create(&xdr, copy.data(), copy.size(), XDR_DECODE);
    EXPECT_TRUE(routine_(&xdr, &value_));
  }
  ~DecodedByRpcgen() {
    XDR xdr = {};
    xdr.x_op = XDR_FREE;
    routine_(&xdr, &value_);
  }
  const Theirs* operator->() const { return &value_; }

 private:
  bool_t (*routine_)(XDR*, Theirs*);
  Theirs value_ = {};
};

TEST(Members, OfFixedStructsHoldWhatRpcgensDo) {
  Entropy entropy(3);
  for (int round = 0; round < 20; ++round) {
    const Arbitrary<Sequence4Resok> sequence(entropy);
    const DecodedByRpcgen c_sequence(xdr_SEQUENCE4resok, sequence.bytes());
    EXPECT_EQ(sequence->sequenceid, c_sequence->sr_sequenceid);
    EXPECT_EQ(sequence->slotid, c_sequence->sr_slotid);
    EXPECT_EQ(sequence->highest_slotid, c_sequence->sr_highest_slotid);
    EXPECT_EQ(sequence->target_highest_slotid, c_sequence->sr_target_highest_slotid);
    EXPECT_EQ(sequence->status_flags, c_sequence->sr_status_flags);

    const Arbitrary<Copy4Args> copy(entropy);
    const DecodedByRpcgen c_copy(xdr_COPY4args, copy.bytes());
    EXPECT_EQ(copy->src_stateid.seqid, c_copy->ca_src_stateid.seqid);
    EXPECT_EQ(copy->dst_stateid.seqid, c_copy->ca_dst_stateid.seqid);
    EXPECT_EQ(copy->src_offset, c_copy->ca_src_offset);
    EXPECT_EQ(copy->dst_offset, c_copy->ca_dst_offset);
    EXPECT_EQ(copy->count, c_copy->ca_count);
    EXPECT_EQ(copy->consecutive, c_copy->ca_consecutive != 0);
    EXPECT_EQ(copy->synchronous, c_copy->ca_synchronous != 0);
  }
}

TEST(Members, OfListsHoldWhatRpcgensDo) {
  Entropy entropy(4);
  for (int round = 0; round < 20; ++round) {
    const Arbitrary<ReadPlusRes4> read(entropy);
    const DecodedByRpcgen c_read(xdr_read_plus_res4, read.bytes());
    ASSERT_EQ(read->contents.size(), c_read->rpr_contents.rpr_contents_len);
    const read_plus_content* c_segment = c_read->rpr_contents.rpr_contents_val;
    for (const ReadPlusContent& segment : read->contents) {
      const auto& [c_data, c_hole] = std::pair(&c_segment->read_plus_content_u.rpc_data,
                                               &c_segment->read_plus_content_u.rpc_hole);
      ASSERT_EQ(static_cast<int>(segment.content()), (c_segment++)->rpc_content);
      if (const Data4* data = segment.if_data()) {
        EXPECT_EQ(data->offset, c_data->d_offset);
        EXPECT_TRUE(data->data == Bytes(c_data->d_data.d_data_val, c_data->d_data.d_data_len));
      } else {
        EXPECT_EQ(*segment.if_hole(), (DataInfo4{c_hole->di_offset, c_hole->di_length}));
      }
    }

    const Arbitrary<Dirlist4> list(entropy);
    const DecodedByRpcgen c_list(xdr_dirlist4, list.bytes());
    const entry4* c_entry = c_list->entries;
    for (const Entry4& entry : list->entries) {
      ASSERT_NE(c_entry, nullptr);
      EXPECT_EQ(entry.cookie, c_entry->cookie);
      EXPECT_TRUE(entry.name == Bytes(c_entry->name.utf8string_val, c_entry->name.utf8string_len));
      c_entry = c_entry->nextentry;
    }
    EXPECT_EQ(c_entry, nullptr);
  }
}

TEST(Members, OfNewerRfcsDecodeByName) {
  const auto print = [](const char* type, std::initializer_list<uint32_t> words) {
    ByteVector bytes;
    for (const uint32_t word : words) internal::AppendWord(bytes, word);
    return Print(*FindType(type), bytes);
  };
  const std::pair<std::string, const char*> cases[] = {
      {print("COMPOUND4res", {0, 0, 2, 18, 0, 1, 2, 3, 4, 1, 0,  5, 0, 6,     0x10, 0,  //
                              4, 1, 2, 3,  4, 0, 0, 0, 0, 0, 10, 0, 4, 0xf00d}),
       "OP_GETFH"},
      {print("open_delegation4", {5, 1, 2, 3, 4, 0, 1, 0, 99, 0, 0, 0, 0}), "filesize: 99"},
      {print("open_claim4", {1, 5}), "OPEN_DELEGATE_WRITE_ATTRS_DELEG"},
      {print("fattr4", {3, 0, 0, 0x780000, 52, 1, 0, 1, 2, 0, 3, 4, 0, 0, 1, 1 << 20, 0, 0}),
       "{OPEN_ARGS_SHARE_ACCESS_WANT_DELEG_TIMESTAMPS}"},
      {print("threshold_item4", {1, 1, 2, 8, 0, 512}), "TH4_WRITE_SIZE: 512"},
      {print("CB_NOTIFY4args", {0, 0, 0, 0, 0, 1, 1, 4, 20, 0, 0, 0, 0, 77}),
       "nrm_old_entry_cookie: 77"},
      {print("CB_NOTIFY_DEVICEID4args", {1, 1, 4, 20, 4, 0, 0, 0, 0}),
       "ndd_layouttype: LAYOUT4_FLEX_FILES"},
      {print("LAYOUT_WCC4args", {0, 0, 0, 0, 4, 8, 1, 0}), "ffmw_data_servers: []"},
      {print("rejected_reply", {1, 15}), "RPCSEC_GSS_INNER_CREDPROBLEM"},
  };
  for (const auto& [text, part] : cases) {
    EXPECT_NE(text.find(part), std::string::npos) << text;
    EXPECT_EQ(text.find("error: offset"), std::string::npos) << text;
  }
}

TEST(Arbitrary, RepeatsForASeedAndDiffersBetweenSeeds) {
  const auto make = [](uint64_t seed) {
    Entropy entropy(seed);
    return ArbitraryEncoding(*FindType("OPEN4args"), entropy);
  };
  EXPECT_EQ(make(1), make(1));
  EXPECT_NE(make(1), make(2));
}

TEST(Arbitrary, MakesValidValuesFromAnyFuzzerInput) {
  Entropy source(5);
  std::vector<uint8_t> noise(300);
  for (uint8_t& byte : noise) byte = source.Bits(8);
  const std::vector<uint8_t> inputs[] = {{}, {0xff}, std::vector<uint8_t>(300, 0xff), noise};
  for (const std::vector<uint8_t>& input : inputs) {
    for (const Type* type : schema::Types()) {
      Entropy entropy(input.data(), input.size());
      internal::Visitor silent;
      const WalkResult result = WalkAll(*type, {}, ArbitraryEncoding(*type, entropy), 0, silent);
      ASSERT_TRUE(!result.error && result.warnings.empty()) << type->name;
    }
  }
}

TEST(Arbitrary, FindsItsWayToAForcedArm) {
  Entropy entropy(6);
  for (int round = 0; round < 20; ++round) {
    Arbitrary<Compound4Args> made(entropy,
                                  {.arms = {ForceArm<Createhow4>(Createmode4::kExclusive)}});
    const Arbitrary<Compound4Args> call = std::move(made);
    const NfsArgop4 first = *call->argarray.begin();
    ASSERT_NE(first.if_open(), nullptr);
    ASSERT_NE(first.if_open()->openhow.if_how(), nullptr);
    EXPECT_EQ(first.if_open()->openhow.if_how()->mode(), Createmode4::kExclusive);
  }
}

TEST(Arbitrary, ReachesEveryAttributeAndLayoutType) {
  Entropy entropy(7);
  std::string text;
  for (int round = 0; round < 200; ++round) {
    text += Print(*Arbitrary<Fattr4>(entropy)) + Print(*Arbitrary<Layout4>(entropy));
  }
  std::vector<std::string_view> names = {"nfl_util", "blo_extents", "sl_extents", "ffl_flags"};
  for (const schema::BodyCase& attribute : schema::Attributes()) names.push_back(attribute.name);
  for (const std::string_view name : names) {
    EXPECT_NE(text.find(std::string("  ").append(name)), std::string::npos) << name;
  }
}

TEST(Arbitrary, KeepsBodiesWithinTheirBounds) {
  Entropy entropy(8);
  for (int round = 0; round < 200; ++round) {
    EXPECT_LE(Arbitrary<OpaqueAuth>(entropy, {.max_bytes = 2000})->body.size(), 400u);
  }
}

}  // namespace
}  // namespace nfsxdr::testing
