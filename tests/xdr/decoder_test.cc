#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/xdr/text.h"
#include "nfsxdr/xdr/xdr.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

enum class Colour : int32_t { kRed = 2, kBlue = -5 };
constexpr bool IsDeclared(Colour colour) {
  return colour == Colour::kRed || colour == Colour::kBlue;
}

}  // namespace
}  // namespace nfsxdr::testing

template <>
struct nfsxdr::internal::Codec<nfsxdr::testing::Colour> : EnumCodec<nfsxdr::testing::Colour> {};

namespace nfsxdr::testing {
namespace {

static_assert(!std::is_constructible_v<Bytes, std::string>, "it would dangle");
static_assert(!std::is_constructible_v<Payload, std::vector<iovec>>, "it would dangle");
static_assert(!std::is_constructible_v<List<uint32_t>, std::vector<uint32_t>>, "it would dangle");
static_assert(std::is_trivially_copyable_v<Error> && std::is_trivially_copyable_v<Chain<Bytes>>);

// One value of each kind in RFC 4506. Unions and structs are generated, and tested with the
// compiler.
struct Everything {
  int32_t small{};
  uint64_t large{};
  int64_t negative{};
  bool flag{};
  Colour colour{};
  float single{};
  double twice{};
  Quadruple quadruple{};
  std::array<std::byte, 5> fixed{};
  BoundedBytes<8> text{};
  Payload payload{};
  SmallOpaque<16> handle{};
  std::array<Bytes, 2> pair{};
  List<uint32_t> numbers{};
  List<List<Bytes>, 4> nested{};
  std::optional<Bytes> present{};
  std::optional<Bytes> absent{};
  Chain<Bytes> chain{};
  Bitmap bitmap{};

  template <class Use>
  bool EachField(Use use) {
    return use("small", small) && use("large", large) && use("negative", negative) &&
           use("flag", flag) && use("colour", colour) && use("single", single) &&
           use("twice", twice) && use("quadruple", quadruple) && use("fixed", fixed) &&
           use("text", text) && use("payload", payload) && use("handle", handle) &&
           use("pair", pair) && use("numbers", numbers) && use("nested", nested) &&
           use("present", present) && use("absent", absent) && use("chain", chain) &&
           use("bitmap", bitmap);
  }
  bool Decode(Decoder& decoder) {
    return EachField([&](const char* name, auto& value) { return decoder.Get(name, value); }) &&
           decoder.Finish();
  }
  std::string Encode(const Room& room = {.pages = 0}) {
    DirtyMessage message(room);
    EachField([&](const char* name, auto& value) { return message.encoder.Put(name, value); });
    return message.Finish();
  }
};

std::string EverythingBytes() {
  return Words({0xfffffffe, 1, 2, 0xffffffff, 0xfffffffd, 1, 0xfffffffb, 0x3fc00000, 0xc0040000, 0,
                0x3fff0000, 0, 0, 1}) +
         Words({0x01020304, 0x05000000, 3, 0x61006200, 4, 0x61626364, 2, 0x66680000, 1, 0x78000000,
                0, 2, 7, 8}) +
         Words({2, 0, 2, 1, 0x70000000, 5, 0x71717171, 0x71000000, 1, 1, 0x7a000000, 0}) +
         Words({1, 1, 0x6d000000, 1, 0, 0, 6, 0x10, 0, 0x100000, 0, 0, 0});
}

// What decoding gives: the value encoded again, or the error.
std::string Outcome(const Bytes& input, DecodeOptions options = {}) {
  Decoder decoder(input, options);
  Everything value;
  return value.Decode(decoder) ? value.Encode() : ToString(decoder.error());
}

std::string WithWord(size_t offset, uint32_t word) {
  return EverythingBytes().replace(offset, 4, Words({word}));
}
std::string OutcomeWithWord(size_t offset, uint32_t word, DecodeOptions options = {}) {
  const std::string bytes = WithWord(offset, word);
  return Outcome(bytes, options);
}

TEST(Decoder, ReadsEveryType) {
  const std::string bytes = EverythingBytes();
  Decoder decoder(bytes);
  Everything value;
  ASSERT_TRUE(value.Decode(decoder)) << ToString(decoder.error());
  EXPECT_EQ(value.small, -2);
  EXPECT_EQ(value.large, 0x100000002U);
  EXPECT_EQ(value.negative, -3);
  EXPECT_TRUE(value.flag);
  EXPECT_EQ(value.colour, Colour::kBlue);
  EXPECT_EQ(value.single, 1.5F);
  EXPECT_EQ(value.twice, -2.5);
  EXPECT_EQ(value.quadruple, (Quadruple{0x3fff000000000000, 1}));
  EXPECT_EQ(Bytes(value.fixed), "\1\2\3\4\5");
  EXPECT_EQ(ToString(value.text), std::string("a\0b", 3));
  EXPECT_EQ(value.handle, SmallOpaque<16>("fh"));
  EXPECT_EQ(value.pair[0], "x");
  EXPECT_EQ(std::vector(value.numbers.begin(), value.numbers.end()), (std::vector<uint32_t>{7, 8}));
  const std::vector<List<Bytes>> nested(value.nested.begin(), value.nested.end());
  EXPECT_EQ(std::vector(nested[1].begin(), nested[1].end()), (std::vector<Bytes>{"p", "qqqqq"}));
  EXPECT_EQ(value.present, Bytes("z"));
  EXPECT_FALSE(value.absent.has_value());
  EXPECT_EQ(std::vector(value.chain.begin(), value.chain.end()), (std::vector<Bytes>{"m", ""}));
  EXPECT_EQ(value.bitmap, (Bitmap{4, 84}));
  EXPECT_EQ(value.Encode(), bytes);
  for (size_t page_size = 1; page_size < 10; ++page_size) {
    EXPECT_EQ(value.Encode({.scratch = 0, .pages = 300, .page_size = page_size}), bytes);
  }
}

TEST(Decoder, GivesTheSameResultAtEverySplitOfEveryTruncation) {
  const std::string whole = EverythingBytes();
  for (size_t size = 0; size <= whole.size(); ++size) {
    const std::string bytes = whole.substr(0, size);
    const std::string flat = Outcome(bytes);
    EXPECT_EQ(flat.find("too early") == std::string::npos, size == whole.size()) << size;
    for (size_t split = 0; split <= size; ++split) {
      ASSERT_EQ(Outcome(Pieces(bytes, split).bytes()), flat) << size << " split at " << split;
    }
    ASSERT_EQ(Outcome(Pieces(bytes, 1, 1).bytes()), flat) << size;
  }
}

TEST(Decoder, GivesTheSameResultAtEverySplitOfDamagedInput) {
  for (size_t offset = 0; offset < EverythingBytes().size(); offset += 4) {
    for (const uint32_t word : {0U, 2U, 0x40000001U, 0xfffffffdU}) {
      const std::string bytes = WithWord(offset, word);
      const std::string flat = Outcome(bytes);
      for (size_t piece = 1; piece < 24; ++piece) {
        ASSERT_EQ(Outcome(Pieces(bytes, piece, piece).bytes()), flat) << offset << " " << word;
      }
    }
  }
}

TEST(Decoder, NamesTheOffsetPathAndCause) {
  EXPECT_EQ(OutcomeWithWord(20, 2), "offset 20, flag: 2 is not a bool");
  EXPECT_EQ(OutcomeWithWord(24, 3), "offset 24, colour: 3 is not a value of this enum");
  EXPECT_EQ(OutcomeWithWord(64, 9), "offset 64, text: length 9 exceeds its bound");
  EXPECT_EQ(OutcomeWithWord(80, 17), "offset 80, handle: length 17 exceeds its bound");
  EXPECT_EQ(OutcomeWithWord(100, 1000),
            "offset 100, numbers: input ends 3892 or more bytes too early");
  EXPECT_EQ(OutcomeWithWord(132, 0xffffffff),
            "offset 132, nested[1][1]: input ends 4294967220 or more bytes too early");
  EXPECT_EQ(OutcomeWithWord(172, 7), "offset 172, chain[1]: 7 is not a bool");
  const std::string longer = EverythingBytes() + "x";
  EXPECT_EQ(Outcome(longer), "offset 212: 1 bytes are left over");
}

TEST(Decoder, KeepsUnknownEnumsIfAsked) {
  EXPECT_EQ(OutcomeWithWord(24, 3, {.keep_unknown_enums = true}), WithWord(24, 3));
}

TEST(Decoder, AcceptsStalePaddingUnlessStrictAndNeverPassesItOn) {
  const std::string clean = EverythingBytes();
  EXPECT_EQ(OutcomeWithWord(128, 0x7000ffff), clean);
  EXPECT_EQ(OutcomeWithWord(128, 0x7000ffff, {.strict_padding = true}),
            "offset 130, nested[1][0]: padding holds the byte 255, not 0");
  EXPECT_EQ(OutcomeWithWord(60, 0x05000001, {.strict_padding = true}),
            "offset 63, fixed: padding holds the byte 1, not 0");
  EXPECT_EQ(Outcome(clean, {.strict_padding = true}), clean);
}

TEST(Decoder, KeepsOnlyTheFirstError) {
  const std::string bytes = Words({5, 1});
  Decoder decoder(bytes);
  bool flag = false;
  Bytes body;
  EXPECT_FALSE(decoder.Get("first", flag));
  EXPECT_FALSE(decoder.Get("second", flag));
  EXPECT_FALSE(decoder.GetFixedOpaque(0, body));
  EXPECT_FALSE(decoder.Finish());
  EXPECT_EQ(ToString(decoder.error()), "offset 0, first: 5 is not a bool");
}

TEST(Decoder, ReturnsJustThePayloadByReference) {
  const std::string bytes = Words({1, 4}) + "abcd" + Words({9});
  for (size_t split = 0; split <= bytes.size(); ++split) {
    const Pieces pieces(bytes, split);
    Decoder decoder(pieces.bytes());
    bool eof = false;
    Payload data;
    ASSERT_TRUE(decoder.Get(eof) && decoder.Get(data));
    EXPECT_EQ(data, "abcd");
    EXPECT_EQ((*data.chunks()).data(), (*pieces.bytes().Slice(8).chunks()).data());
  }
}

TEST(Decoder, TakesAFixedOpaqueAndItsPadding) {
  const std::string bytes = Words({0x61626300, 7});
  Decoder decoder(bytes);
  Bytes body;
  ASSERT_TRUE(decoder.GetFixedOpaque(3, body));
  EXPECT_EQ(body, "abc");
  EXPECT_FALSE(decoder.GetFixedOpaque(5, body));
  EXPECT_EQ(ToString(decoder.error()), "offset 4: input ends 4 or more bytes too early");
}

TEST(Decoder, WalksALongChainWithoutRecursion) {
  std::string bytes;
  for (uint32_t index = 0; index < 200000; ++index) bytes += Words({1, index});
  bytes += Words({0});
  Decoder decoder(bytes);
  Chain<uint32_t> chain;
  ASSERT_TRUE(decoder.Get(chain));
  uint32_t expected = 0;
  for (const uint32_t value : chain) ASSERT_EQ(value, expected++);
  EXPECT_EQ(expected, 200000U);
}

TEST(List, StaysInBoundsIfItsMemoryChanges) {
  std::string bytes = Words({2, 1, 0x61000000, 1, 0x62000000});
  Decoder decoder(bytes);
  List<Bytes> list;
  ASSERT_TRUE(decoder.Get(list));
  bytes[14] = 1;
  EXPECT_EQ(std::vector(list.begin(), list.end()), (std::vector<Bytes>{"a"}));
  DirtyMessage message;
  EXPECT_FALSE(message.encoder.Put(list));
}

TEST(Bytes, SlicesComparesAndFlattensAlikeHoweverItIsSplit) {
  const std::string text = "0123456789";
  for (size_t piece = 1; piece <= text.size(); ++piece) {
    const Pieces pieces(text, piece, piece);
    const Bytes bytes = pieces.bytes();
    EXPECT_EQ(bytes, Pieces(text, 3, 4).bytes());
    EXPECT_NE(bytes, "0123456780");
    EXPECT_EQ(bytes.Slice(3, 4), "3456");
    EXPECT_EQ(bytes.Slice(8, 4), "89");
    EXPECT_TRUE(bytes.Slice(11).empty());
    char scratch[10];
    EXPECT_EQ(bytes.Flatten(scratch), text);
    EXPECT_EQ(bytes.Flatten(std::span(scratch).first(9)), std::nullopt);
    iovec two[2];
    EXPECT_EQ(Bytes(bytes.ToFragments(two)), bytes.Slice(0, 2 * piece));
  }
}

TEST(Bitmap, ComparesByBitsAndEncodesInTheWidthAskedFor) {
  const auto decode = [](const std::string& bytes) {
    Decoder decoder(bytes);
    Bitmap bitmap;
    EXPECT_TRUE(decoder.Get(bitmap) && decoder.Finish());
    return bitmap;
  };
  const auto encode = [](const Bitmap& bitmap) {
    DirtyMessage message({.pages = 0});
    message.encoder.Put(bitmap);
    return message.Finish();
  };
  EXPECT_EQ(decode(Words({1, 0x10})), decode(Words({3, 0x10, 0, 0})));
  EXPECT_TRUE(decode(Words({3, 0, 0, 0x100000})).Has(84));
  EXPECT_TRUE(decode(Words({5, 0, 0, 0, 0, 1})).overflowed());
  Bitmap bitmap = (Bitmap{4, 40, 127} - Bitmap{127}) & (Bitmap{4} | Bitmap{127});
  EXPECT_EQ(encode(bitmap), Words({1, 0x10}));
  bitmap.set_min_width(3);
  EXPECT_EQ(encode(bitmap), Words({3, 0x10, 0, 0}));
  EXPECT_EQ(encode(Bitmap{127}), Words({4, 0, 0, 0, 0x80000000}));
  EXPECT_EQ(bitmap.lowest(), 4U);
  bitmap.Clear(4);
  EXPECT_TRUE(bitmap.empty());
  EXPECT_EQ(bitmap.lowest(), Bitmap::kBits);
}

}  // namespace
}  // namespace nfsxdr::testing
