#include "nfsxdr/nfs4/attributes.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/schema/schema.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/xdr/text.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr uint32_t kUnknown = 100;
constexpr Room kSmallRoom = {.scratch = 1024, .pages = 0, .fragments = 4};

std::string EncodedFattr(const Attributes& attributes, const Bitmap& requested,
                         const Room& room = kSmallRoom) {
  DirtyMessage message(room);
  EXPECT_EQ(EncodeAttributes(message.encoder, attributes, requested), Nfsstat4::kOk);
  return message.Finish();
}

template <class T>
T Decoded(const std::string& bytes) {
  Decoder decoder(bytes);
  T value{};
  EXPECT_TRUE(decoder.Get(value) && decoder.Finish()) << ToString(decoder.error());
  return value;
}

// Set out of order, since the wire's order must not depend on that.
Attributes SomeFile() {
  Attributes file;
  file.set_time_modify({.seconds = -2, .nseconds = 9});
  file.set_owner("alice");
  file.set_size(0x100000002);
  file.set_mode(0644);
  file.set_type(NfsFtype4::kReg);
  return file;
}
std::string SomeFileValues() {
  return Words({1, 1, 2, 0644, 5}) + std::string("alice\0\0\0", 8) +
         Words({0xffffffff, 0xfffffffe, 9});
}
constexpr Bitmap kSomeFileMask = {1, 4, 33, 36, 53};

TEST(Attributes, HoldsWhatWasSet) {
  Attributes file = SomeFile();
  EXPECT_EQ(file.mask(), kSomeFileMask);
  EXPECT_EQ(*file.if_size(), 0x100000002U);
  EXPECT_EQ(file.if_change(), nullptr);
  file.Clear(Attr::kSize);
  EXPECT_EQ(file.if_size(), nullptr);
  EXPECT_EQ(*file.if_owner(), "alice");
  file.Clear();
  EXPECT_TRUE(file.mask().empty());
}

TEST(EncodeAttributes, WritesValuesInBitOrder) {
  EXPECT_EQ(EncodedFattr(SomeFile(), kKnownAttributes),
            Words({2, 0x12, 0x200012, 40}) + SomeFileValues());
}

TEST(EncodeAttributes, SendsOnlyWhatIsRequestedAndPresent) {
  EXPECT_EQ(EncodedFattr(SomeFile(), {Attr::kSize, Attr::kChange, Attr::kSecLabel, kUnknown, 200}),
            Words({1, 0x10, 8, 1, 2}));
  EXPECT_EQ(EncodedFattr(SomeFile(), {Attr::kChange}), Words({0, 0}));
}

TEST(EncodeAttributes, ReachesTheThirdWord) {
  Attributes file = SomeFile();
  file.set_xattr_support(true);
  EXPECT_EQ(EncodedFattr(file, {Attr::kXattrSupport, Attr::kType}),
            Words({3, 2, 0, 0x40000, 8, 1, 1}));
}

TEST(EncodeAttributes, NeedsNoMoreRoomThanItUses) {
  const std::string whole = EncodedFattr(SomeFile(), kKnownAttributes);
  for (size_t limit = 0; limit <= whole.size(); ++limit) {
    DirtyMessage message(kSmallRoom);
    message.encoder.SetLimit(limit);
    EXPECT_EQ(EncodeAttributes(message.encoder, SomeFile(), kKnownAttributes),
              limit < whole.size() ? Nfsstat4::kRepTooBig : Nfsstat4::kOk);
    EXPECT_EQ(message.Finish() == whole, limit == whole.size());
  }
}

TEST(EncodeAttributes, BlamesTheServerForABadValue) {
  const std::string too_long(kNfs4Fhsize + 1, 'h');
  Attributes file = SomeFile();
  file.set_filehandle(too_long);
  DirtyMessage message;
  EXPECT_EQ(EncodeAttributes(message.encoder, file, kKnownAttributes), Nfsstat4::kServerfault);
  EXPECT_EQ(PathOf(message.encoder.error()), "filehandle");
  std::array<std::byte, 512> scratch;
  EXPECT_FALSE(MakeFattr4(file, scratch).has_value());
}

TEST(DecodeAttributes, GivesTheSameValuesAtEverySplit) {
  const std::string values = SomeFileValues();
  for (size_t split = 0; split <= values.size(); ++split) {
    const Pieces pieces(values, split);
    Attributes file;
    file.set_change(1);
    ASSERT_TRUE(DecodeAttributes({kSomeFileMask, pieces.bytes()}, file).ok());
    ASSERT_EQ(file.mask(), kSomeFileMask);
    EXPECT_EQ(*file.if_type(), NfsFtype4::kReg);
    EXPECT_EQ(*file.if_size(), 0x100000002U);
    EXPECT_EQ(*file.if_mode(), 0644U);
    EXPECT_EQ(*file.if_owner(), "alice");
    EXPECT_EQ(*file.if_time_modify(), (Nfstime4{.seconds = -2, .nseconds = 9}));
  }
}

TEST(DecodeAttributes, StopsAtAnUnknownAttribute) {
  const std::string values = Words({0, 7, 0xdeadbeef});
  for (const uint32_t unknown : {kUnknown, 127U, 128U, 4000U}) {
    const Fattr4 fattr = {{Attr::kSize, unknown}, values};
    Attributes file;
    ASSERT_TRUE(DecodeAttributes(fattr, file).ok());
    EXPECT_EQ(file.mask(), Bitmap({Attr::kSize}));
    EXPECT_EQ(*file.if_size(), 7U);
    EXPECT_EQ(fattr.attrmask - file.mask(), Bitmap({unknown}));
  }
}

TEST(DecodeAttributes, KeepsUnknownValuesForAProxy) {
  const std::string values = Words({0, 5, 0xaaaa, 0xbbbb});
  Fattr4 received = {{Attr::kSize, kUnknown, kUnknown + 1}, values};
  Attributes attributes;
  ASSERT_TRUE(DecodeAttributes(received, attributes).ok());
  attributes.set_size(7);
  const std::string edited = Words({0, 7, 0xaaaa, 0xbbbb});
  const std::string expected = Encoded(Fattr4{received.attrmask, edited});
  std::byte scratch[64];
  EXPECT_EQ(Encoded(MakeFattr4(attributes, scratch).value()), expected);
  EXPECT_EQ(EncodedFattr(attributes, received.attrmask), expected);

  const std::string size_alone = Words({1, 1 << 4, 8, 0, 7});
  EXPECT_EQ(EncodedFattr(attributes, {Attr::kSize}), size_alone);
  DirtyMessage message(kSmallRoom);
  EXPECT_EQ(EncodeAttributes(message.encoder, attributes, {kUnknown}), Nfsstat4::kServerfault);
  attributes.ClearUnknown();
  EXPECT_EQ(Encoded(MakeFattr4(attributes, scratch).value()), size_alone);

  // A Bitmap cannot hold this bit, so it cannot be sent on.
  received.attrmask = {Attr::kSize, 200};
  ASSERT_TRUE(DecodeAttributes(received, attributes).ok());
  EXPECT_FALSE(MakeFattr4(attributes, scratch));
  ASSERT_TRUE(DecodeAttributes({}, attributes).ok());
  EXPECT_TRUE(MakeFattr4(attributes, scratch).value().attr_vals.empty());
}

TEST(DecodeAttributes, RejectsEveryTruncationAndKeepsNothing) {
  const std::string values = SomeFileValues();
  for (size_t size = 0; size < values.size(); ++size) {
    const Pieces pieces(values.substr(0, size), size);
    Attributes file = SomeFile();
    EXPECT_EQ(DecodeAttributes({kSomeFileMask, pieces.bytes()}, file).code(),
              ErrorCode::kTruncated);
    EXPECT_TRUE(file.mask().empty());
  }
}

TEST(DecodeAttributes, NamesTheFault) {
  const auto fault = [](const Bitmap& mask, const std::string& values, DecodeOptions options = {}) {
    Attributes file;
    return ToString(DecodeAttributes({mask, values}, file, options));
  };
  EXPECT_EQ(fault({Attr::kSize, Attr::kHidden}, Words({0, 0, 2})),
            "offset 8, hidden: 2 is not a bool");
  EXPECT_EQ(fault({Attr::kSize}, Words({0, 0, 0})), "offset 8: 4 bytes are left over");
  EXPECT_EQ(fault({}, Words({0})), "offset 0: 4 bytes are left over");
  EXPECT_EQ(fault({Attr::kType}, Words({99})), "offset 0, type: 99 is not a value of this enum");
  EXPECT_EQ(fault({Attr::kType}, Words({99}), {.keep_unknown_enums = true}), "no error");
  EXPECT_EQ(fault({Attr::kOwner}, Words({1}) + "abcd"), "no error");
  EXPECT_EQ(fault({Attr::kOwner}, Words({1}) + "abcd", {.strict_padding = true}),
            "offset 5, owner: padding holds the byte 98, not 0");
}

// Decodes from pieces and encodes into pages, which takes the flat and the careful tier in turn.
void ExpectRoundTrip(const Bitmap& mask, const std::string& values) {
  DirtyMessage plain({.pages = 0, .fragments = 4});
  plain.encoder.Put(Fattr4{mask & kKnownAttributes, values});
  const std::string expected = plain.Finish();
  for (const size_t piece : {size_t{13}, size_t{200}, values.size() + 256}) {
    const Pieces pieces(values, piece, piece);
    Attributes attributes;
    ASSERT_EQ(ToString(DecodeAttributes({mask, pieces.bytes()}, attributes)), "no error");
    EXPECT_EQ(attributes.mask(), mask);
    const Room room = {.scratch = 0, .pages = expected.size() / piece + 4, .page_size = piece};
    EXPECT_EQ(EncodedFattr(attributes, kKnownAttributes, room), expected);
    std::vector<std::byte> scratch(values.size());
    const std::optional<Fattr4> made = MakeFattr4(attributes, scratch);
    ASSERT_TRUE(made.has_value());
    EXPECT_EQ(*made, (Fattr4{mask, values}));
  }
}

TEST(EveryAttribute, SurvivesARoundTripAloneAndWithOthers) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    Entropy entropy(seed);
    struct {
      Bitmap mask;
      std::string values;
    } all, common;
    for (const schema::BodyCase& attribute : schema::Attributes()) {
      SCOPED_TRACE(attribute.name);
      const std::vector<std::byte> bytes = ArbitraryEncoding(*attribute.type, entropy);
      const std::string value = ToString(Bytes(bytes));
      ExpectRoundTrip({attribute.value}, value);
      all.mask.Set(attribute.value);
      all.values += value;
      if (!internal::AttributeCodec::kCommon.Has(attribute.value)) continue;
      common.mask.Set(attribute.value);
      common.values += value;
    }
    ASSERT_EQ(all.mask, kKnownAttributes);
    ExpectRoundTrip(all.mask, all.values);
    ExpectRoundTrip(common.mask, common.values);
  }
}

TEST(MakeFattr4, FailsInScratchThatIsTooShort) {
  std::array<std::byte, 40> scratch;
  EXPECT_EQ(MakeFattr4(SomeFile(), scratch)->attr_vals, Bytes(std::span(scratch)));
  EXPECT_EQ(ToString(Bytes(scratch)), SomeFileValues());
  for (size_t size = 0; size < scratch.size(); ++size) {
    EXPECT_FALSE(MakeFattr4(SomeFile(), std::span(scratch).first(size)).has_value());
  }
}

TEST(AttributeMask, MayHaveAnyWidth) {
  const std::string narrow = Words({1, 0x10, 8, 0, 5});
  const std::string wide = Words({3, 0x10, 0, 0, 8, 0, 5});
  EXPECT_EQ(Decoded<Fattr4>(narrow), Decoded<Fattr4>(wide));
  EXPECT_EQ(Decoded<Bitmap>(Words({3, 0, 0, 0x100000})), Bitmap({84}));

  Attributes file;
  ASSERT_TRUE(DecodeAttributes(Decoded<Fattr4>(wide), file).ok());
  EXPECT_EQ(EncodedFattr(file, Decoded<Fattr4>(wide).attrmask), narrow);

  std::array<std::byte, 8> scratch;
  Fattr4 widened = *MakeFattr4(file, scratch);
  widened.attrmask.set_min_width(3);
  DirtyMessage message(kSmallRoom);
  message.encoder.Put(widened);
  EXPECT_EQ(message.Finish(), wide);
}

// The numbers are those of the tables in RFC 5661 §5.6 and §5.7, and of later RFCs.
TEST(AttributeRules, MatchTheRfcs) {
  const Bitmap settable = {4, 12, 14, 25, 32, 33, 36, 37, 46, 49, 50, 58, 59, 73, 80, 84, 85};
  EXPECT_EQ(kSetOnlyAttributes, Bitmap({48, 54, 63, 70, 72, 74, 81, 84, 85}));
  EXPECT_EQ(kGetOnlyAttributes, kKnownAttributes - settable - kSetOnlyAttributes);
  for (uint32_t bit = 0; bit < Bitmap::kBits; ++bit) {
    EXPECT_EQ(AttributesOfMinorVersion(0).Has(bit), bit <= 55);
    EXPECT_EQ(AttributesOfMinorVersion(1).Has(bit), bit <= 76);
    EXPECT_EQ(AttributesOfMinorVersion(2).Has(bit), bit <= 86);
  }
  EXPECT_EQ(AttributesOfMinorVersion(UINT32_MAX), kKnownAttributes);
}

TEST(AttributeRules, ForGetting) {
  EXPECT_EQ(CheckAttributesToGet({Attr::kSize, Attr::kType}, 0), Nfsstat4::kOk);
  EXPECT_EQ(CheckAttributesToGet({Attr::kSize, Attr::kTimeModifySet}, 2), Nfsstat4::kInval);
  // What Linux 6.11 asks for when it mounts with 4.1.
  const Bitmap at_mount = {0, 2, 5, 6, 13, 16, 17, 75, 86};
  EXPECT_EQ(CheckAttributesToGet(at_mount, 1), Nfsstat4::kOk);
  EXPECT_EQ(at_mount & AttributesOfMinorVersion(1), at_mount - Bitmap{Attr::kOpenArguments});
  EXPECT_EQ(CheckAttributesToGet({Attr::kDacl, Attr::kModeUmask, 200}, 0), Nfsstat4::kOk);
  EXPECT_EQ(CheckAttributesToGet({Attr::kSecLabel, kUnknown, 200}, 2), Nfsstat4::kOk);
}

TEST(AttributeRules, ForSetting) {
  const Bitmap supported = {Attr::kSize, Attr::kType, Attr::kModeUmask, kUnknown, 200};
  EXPECT_EQ(CheckAttributesToSet({Attr::kSize, Attr::kModeUmask}, supported, 2), Nfsstat4::kOk);
  EXPECT_EQ(CheckAttributesToSet({Attr::kModeUmask}, supported, 1), Nfsstat4::kInval);
  EXPECT_EQ(CheckAttributesToSet({Attr::kType, Attr::kAcl}, supported, 2), Nfsstat4::kInval);
  EXPECT_EQ(CheckAttributesToSet({Attr::kAcl}, supported, 2), Nfsstat4::kAttrnotsupp);
  EXPECT_EQ(CheckAttributesToSet({kUnknown}, supported, 2), Nfsstat4::kAttrnotsupp);
  EXPECT_EQ(CheckAttributesToSet({200}, supported, 2), Nfsstat4::kAttrnotsupp);
}

TEST(Attributes, KeepsItsOwnCopyOfShortStringsAndLists) {
  for (const size_t size : {0, 1, 16, 17, 256}) {
    std::optional<Attributes> first(std::in_place);
    std::string text(size, '5');
    std::vector<Nfsace4> acl = {{.who = std::string_view(text).substr(0, 20)}};
    const std::string encoded_acl = Encoded(Fattr4Acl(acl));
    first->set_owner(text);
    first->set_acl(acl);
    text.assign(size, '6');
    first->set_owner_group(text);
    first->set_owner_group(*first->if_owner_group());
    text.assign(size, '4');
    acl[0] = {};

    const Attributes copy = *first;
    first->set_owner("other");
    first->set_acl(acl);
    EXPECT_EQ(ToString(*copy.if_owner()), std::string(size, '5'));
    EXPECT_EQ(ToString(*copy.if_owner_group()), std::string(size, '6'));
    EXPECT_EQ(Encoded(*copy.if_acl()), encoded_acl);
  }
}

TEST(Attributes, BorrowsALongString) {
  const std::string text(257, 'x');
  Attributes attributes;
  attributes.set_owner(text);
  EXPECT_EQ(ToString(*Attributes(attributes).if_owner()), text);
}

TEST(Attributes, DelegatedTimesCanOnlyBeSet) {
  for (const Attr time : {Attr::kTimeDelegAccess, Attr::kTimeDelegModify}) {
    EXPECT_EQ(CheckAttributesToGet({time}, 2), Nfsstat4::kInval);
    EXPECT_EQ(CheckAttributesToSet({time}, {time}, 2), Nfsstat4::kOk);
  }
}

}  // namespace
}  // namespace nfsxdr::testing
