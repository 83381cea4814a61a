// Runs generated code: that for dialect.x, and that for spec/ where no peer can judge it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "gtest/gtest.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/schema/schema.h"
#include "nfsxdr/schema/type_of.h"
#include "nfsxdr/xdr/text.h"
#include "tests/compiler/dialect.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

// The error, or else the bytes that the decoded value encodes to.
template <class T>
std::string Reencoded(const Bytes& input) {
  Decoder decoder(input);
  T value{};
  return decoder.Get(value) && decoder.Finish() ? Encoded(value) : ToString(decoder.error());
}
template <class T>
std::string Fault(const std::string& input) {
  return Reencoded<T>(input);
}

template <class T>
void ExpectWireForm(const T& value, const std::string& wire) {
  EXPECT_EQ(Encoded(value), wire);
  EXPECT_GE(wire.size(), kMinEncodedSize<T>);
  EXPECT_LE(wire.size(), kMaxEncodedSize<T>);
  for (size_t size = 0; size <= wire.size(); ++size) {
    EXPECT_EQ(Reencoded<T>(Pieces(wire, size).bytes()), wire);
    if (size == wire.size()) continue;
    const std::string outcome = Reencoded<T>(Pieces(wire.substr(0, size), size).bytes());
    EXPECT_NE(outcome.find("too early"), std::string::npos) << outcome;
  }
}

TEST(Dialect, Constants) {
  EXPECT_EQ(dialect::kGreeting, "tab\t, quote \" and ?\?/");
  EXPECT_EQ(dialect::kBiggest, UINT64_MAX);
  EXPECT_EQ(dialect::kLowest, INT64_MIN);
  EXPECT_EQ(dialect::kOctal, 8U);
  EXPECT_EQ(dialect::kDemo, 0x20000001U);
  EXPECT_EQ(dialect::kDemoV2, 2U);
  EXPECT_EQ(dialect::kDemoNull, 0U);
  EXPECT_EQ(dialect::kDemoGet, 1U);
  EXPECT_EQ(dialect::kDemoV2DemoGet, 2U);
}

TEST(Dialect, Scalars) {
  static_assert(kMinEncodedSize<dialect::Scalars> == 68 && kMaxEncodedSize<dialect::Scalars> == 68);
  ExpectWireForm(
      dialect::Scalars{-1, 2, -3, 4, 5, -6, 7, 1.5F, -2.0, {.high = 8, .low = 9}, true},
      Words({~0U, 2, ~2U, 4, 5, ~0U, ~5U, 0, 7, 0x3fc00000, 0xc0000000, 0, 0, 8, 0, 9, 1}));
}

TEST(Dialect, Containers) {
  static_assert(kMinEncodedSize<dialect::Containers> == 32);
  static_assert(kMaxEncodedSize<dialect::Containers> == 4 + 8 + 8 + 12 + 8 + 8 + 1028);
  const std::array<int32_t, 2> numbers = {3, 4};
  ExpectWireForm(dialect::Containers{.odd = {std::byte{1}, std::byte{2}, std::byte{3}},
                                     .text = "hi",
                                     .fixed = {{{1}, {2}}},
                                     .bounded = numbers,
                                     .pointer = dialect::Later{5},
                                     .object = "abcd"},
                 Words({0x01020300, 2, 0x68690000, 1, 2, 2, 3, 4, 1, 5, 0, 4, 0x61626364}));
  EXPECT_EQ(Fault<dialect::Containers>(Words({0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0})),
            "offset 16, bounded: length 3 exceeds its bound");
}

TEST(Dialect, EnumeratorsCountOn) {
  using dialect::Counted;
  EXPECT_EQ(Encoded(Counted::kOne), Words({1}));
  EXPECT_EQ(Encoded(Counted::kEleven), Words({11}));
  ExpectWireForm(Counted::kTop, Words({0x80000000}));
  EXPECT_EQ(Name(Counted::kAlsoTen), "TEN");
  EXPECT_EQ(Name(Counted{2}), "");
  for (int32_t value = -1; value <= 12; ++value) {
    EXPECT_EQ(IsDeclared(Counted{value}), value == 0 || value == 1 || value == 10 || value == 11);
  }
}

TEST(Dialect, NamesThatWouldClash) {
  static_assert(std::is_same_v<dialect::Name_, int32_t>);
  ExpectWireForm(dialect::Class{.new_ = 1, .errno_ = 2, .foo_bar = 3, .foo_bar_ = 4},
                 Words({1, 2, 3, 4}));
  ExpectWireForm(dialect::Shadow::One(5), Words({1, 5}));
}

TEST(Dialect, InlineBodies) {
  using dialect::OuterChoice;
  const dialect::OuterChoiceInner inner = {.side = dialect::OuterChoiceInnerSide::kRight};
  ExpectWireForm(dialect::Outer{OuterChoice::Inner1(inner)}, Words({1, 2}));
  ExpectWireForm(dialect::Outer{OuterChoice::InnerMinus1(inner)}, Words({~0U, 2}));
  ExpectWireForm(dialect::Outer{OuterChoice(2)}, Words({2}));
  EXPECT_EQ(OuterChoice().delete_(), -1);
  EXPECT_NE(OuterChoice(1).if_inner(), nullptr);
  EXPECT_EQ(OuterChoice(2).if_inner(), nullptr);
  EXPECT_EQ(Fault<dialect::Outer>(Words({1, 3})),
            "offset 4, choice.side: 3 is not a value of this enum");
  EXPECT_EQ(Fault<dialect::Outer>(Words({3})),
            "offset 0, choice.delete: the union has no arm for 3");
  EXPECT_EQ(Encoded(OuterChoice(3)), "offset 4, delete: the union has no arm for 3");
}

TEST(Dialect, ADefaultArmWithAValue) {
  dialect::Fallback value(9);
  EXPECT_EQ(*value.if_rest(), 0);
  *value.if_rest() = 4;
  ExpectWireForm(value, Words({9, 0, 4}));
  EXPECT_EQ(dialect::Fallback().if_rest(), nullptr);
}

TEST(Dialect, AUnionOverBool) {
  ExpectWireForm(dialect::MaybeText(), Words({0}));
  ExpectWireForm(dialect::MaybeText::Text("abcd"), Words({1, 4}) + "abcd");
  EXPECT_EQ(Fault<dialect::MaybeText>(Words({2})), "offset 0, present: 2 is not a bool");
}

TEST(Dialect, LinkedListsByPointerAndByValue) {
  const std::array<dialect::Node, 2> nodes = {{{5}, {6}}};
  ExpectWireForm(
      dialect::Lists{.possibly_empty = nodes, .never_empty = {.first = {4}, .next = nodes}},
      Words({1, 5, 1, 6, 0, 4, 1, 5, 1, 6, 0}));
}

TEST(Dialect, LinkedListsWhoseLinkComesFirst) {
  const std::array<dialect::BackwardNode, 2> nodes = {{{"last"}, {""}}};
  constexpr uint32_t kLast = 0x6c617374;
  ExpectWireForm(dialect::BackwardLists{.possibly_empty = nodes, .never_empty = {.next = nodes}},
                 Words({1, 1, 0, 4, kLast, 0, 1, 1, 0, 4, kLast, 0, 0}));
}

TEST(Dialect, LinkedListsWhoseLinkIsInTheMiddle) {
  const std::array<dialect::SplitNode, 2> fronts = {{{5}, {6}}};
  const std::array<dialect::SplitNodeBack, 2> backs = {{{"last"}, {""}}};
  constexpr uint32_t kLast = 0x6c617374;
  static_assert(internal::Codec<dialect::SplitLists>::kFlags == internal::kHasPayload);
  ExpectWireForm(dialect::SplitLists{.possibly_empty = {fronts, backs},
                                     .never_empty = {{4}, {fronts, backs}, {"last"}}},
                 Words({1, 5, 1, 6, 0, 4, kLast, 0, 4, 1, 5, 1, 6, 0, 4, kLast, 0, 4, kLast}));
  ExpectWireForm(dialect::SplitLists{}, Words({0, 0, 0, 0}));

  DirtyMessage message;
  EXPECT_FALSE(message.encoder.Put(dialect::SplitLists{.possibly_empty = {.fronts = fronts}}));
  EXPECT_EQ(message.encoder.error().code(), ErrorCode::kBadValue);
}

TEST(Dialect, Annotations) {
  using dialect::Annotated;
  static_assert(std::is_same_v<decltype(Annotated::data), Payload>);
  static_assert(std::is_same_v<decltype(Annotated::handle), SmallOpaque<8>>);
  static_assert(internal::Codec<Annotated>::kFlags == internal::kHasPayload);
  ExpectWireForm(Annotated{.kind = dialect::Extensible{99}, .bits = {1, 32}, .new_name = 7},
                 Words({99, 0, 0, 2, 2, 1, 7}));
}

// Stands in for a reader, and adds up what the runtime says of each member. Memory safety rests on
// the compiler having reached the same sum.
struct MemberSum {
  template <class T>
  bool Get(const char*, T&) {
    size += kMinEncodedSize<T>;
    any_bits_valid &= (internal::Codec<T>::kFlags & internal::kAnyBitsValid) != 0;
    return true;
  }

  uint64_t size = 0;
  bool any_bits_valid = true;
};

template <class T>
void ExpectLayoutOfMembers() {
  MemberSum sum;
  T value;
  internal::Codec<T>::Read(sum, value);
  EXPECT_EQ(sum.size, kMinEncodedSize<T>);
  EXPECT_EQ(sum.any_bits_valid, internal::Codec<T>::kFlags == internal::kAnyBitsValid);
}

TEST(Spec, LeastSizesAgreeWithTheRuntime) {
  ExpectLayoutOfMembers<dialect::Annotated>();
  ExpectLayoutOfMembers<AuthsysParms>();
  ExpectLayoutOfMembers<Dirlist4>();
  ExpectLayoutOfMembers<Entry4>();
  ExpectLayoutOfMembers<Open4Args>();
  ExpectLayoutOfMembers<PnfsBlockExtent4>();
  ExpectLayoutOfMembers<Read4Args>();
  ExpectLayoutOfMembers<Sequence4Args>();
  ExpectLayoutOfMembers<Write4Args>();
}

#define NFSXDR_CHECK_TRIVIAL(type, name) static_assert(std::is_trivially_copyable_v<type>);
NFSXDR_FOR_EACH_STRUCT_AND_UNION(NFSXDR_CHECK_TRIVIAL)
#undef NFSXDR_CHECK_TRIVIAL

TEST(Spec, UnionsStartOutValid) {
  EXPECT_NE(Read4Res().if_resok4(), nullptr);
  EXPECT_EQ(Read4Res(Nfsstat4::kIo).if_resok4(), nullptr);
  EXPECT_EQ(NfsArgop4().argop(), NfsOpnum4::kAccess);
  EXPECT_EQ(Createtype4().type(), NfsFtype4::kLnk);
  EXPECT_EQ(Encoded(NfsArgop4(NfsOpnum4::kCommit)), Words({5, 0, 0, 0}));
}

TEST(Spec, OperationTraits) {
  using internal::OpTraits;
  using internal::ResultTraits;
  static_assert(OpTraits<Getfh4Args>::kOpcode == NfsOpnum4::kGetfh);
  static_assert(OpTraits<CbRecallAny4Args>::kOpcode == NfsCbOpnum4::kRecallAny);
  static_assert(OpTraits<CbRecallableObjAvail4Args>::kOpcode == NfsCbOpnum4::kRecallableObjAvail);
  static_assert(std::is_same_v<OpTraits<SecinfoNoName4Args>::Res, Secinfo4Res>);
  static_assert(std::is_same_v<ResultTraits<Lockt4Res>::Ok, Lockt4Res>);
  static_assert(ResultTraits<Secinfo4Res>::Answers(NfsOpnum4::kSecinfo) &&
                ResultTraits<Secinfo4Res>::Answers(NfsOpnum4::kSecinfoNoName) &&
                !ResultTraits<Secinfo4Res>::Answers(NfsOpnum4::kRead));
  EXPECT_EQ(ResultTraits<Setattr4Res>::Status({.status = Nfsstat4::kIo}), Nfsstat4::kIo);
  const Write4Res written = Write4Res::Ok({.count = 5});
  EXPECT_EQ(ResultTraits<Write4Res>::Body(written).count, 5U);
  EXPECT_EQ(Encoded(Getfh4Args{}), "");
}

TEST(Schema, FindsEveryTypeByItsName) {
  for (const schema::Type* type : schema::Types()) EXPECT_EQ(schema::FindType(type->name), type);
  EXPECT_EQ(schema::FindType("READ4"), nullptr);
  EXPECT_EQ(schema::FindType(""), nullptr);
  EXPECT_EQ(schema::FindType("~"), nullptr);
  EXPECT_EQ(schema::TypeOf<ReadPlus4Args>().name, "READ_PLUS4args");
}

TEST(Schema, DescribesTypes) {
  using schema::Kind;
  EXPECT_EQ(schema::FindType("nfs_fh4")->bound, 128U);
  EXPECT_EQ(schema::FindType("component4")->kind, Kind::kString);
  EXPECT_EQ(schema::FindType("fattr4_supported_attrs")->kind, Kind::kBitmap);
  EXPECT_EQ(schema::TypeOf<Dirlist4>().fields[0].type->kind, Kind::kChain);
  EXPECT_EQ(schema::TypeOf<Entry4>().fields.size(), 3U);
  EXPECT_TRUE(schema::TypeOf<Nfsstat4>().open);
  EXPECT_EQ(schema::EnumeratorName(schema::TypeOf<Nfsstat4>(), 10036), "NFS4ERR_BADXDR");
  EXPECT_EQ(schema::FindArm(schema::TypeOf<Lock4Res>(), 10010)->name, "denied");
  EXPECT_EQ(schema::FindArm(schema::TypeOf<Lock4Res>(), 5)->type, nullptr);
  EXPECT_EQ(schema::FindArm(schema::TypeOf<Netloc4>(), 4), nullptr);

  const schema::Body& body = *schema::TypeOf<LayoutContent4>().fields[1].body;
  EXPECT_EQ(body.selector, "loc_type");
  EXPECT_EQ(schema::FindCase(body, 5)->type->name, "pnfs_scsi_layout4");
  EXPECT_EQ(schema::FindCase(body, 2), nullptr);
  EXPECT_EQ(schema::Attributes()[4].name, "size");
}

}  // namespace
}  // namespace nfsxdr::testing
