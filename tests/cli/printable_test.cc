#include "nfsxdr/xdr/printable.h"

#include <random>
#include <string>
#include <string_view>

#include "gtest/gtest.h"

namespace nfsxdr {
namespace {

std::string Utf8(char32_t code) {
  if (code < 0x80) return std::string(1, static_cast<char>(code));
  const int length = code < 0x800 ? 2 : (code < 0x10000 ? 3 : 4);
  std::string text(length, 0);
  for (int i = length - 1; i > 0; --i, code >>= 6) text[i] = static_cast<char>(0x80 | (code & 63));
  text[0] = static_cast<char>(0xff00 >> length | code);
  return text;
}

TEST(Printable, KeepsHarmlessText) {
  for (const char* text : {"", "a b\\x00\"~", "caf\u00e9\u00a0\u65e5\u672c \u05d0 \U0001f600"}) {
    EXPECT_EQ(Printable(text), text);
  }
}

TEST(Printable, EscapesControlsAndInvisibleCharacters) {
  EXPECT_EQ(Printable(std::string_view("a\0\n\x1b\x7f", 5)), R"(a\x00\x0a\x1b\x7f)");
  EXPECT_EQ(Printable(Utf8(0x9b) + Utf8(0x202e) + Utf8(0xe0041)),
            R"(\xc2\x9b\xe2\x80\xae\xf3\xa0\x81\x81)");
  for (const char32_t code : {0xad, 0x34f, 0x600, 0x115f, 0x180e, 0x2029, 0x2065, 0x3164, 0xfe0f,
                              0xfff9, 0x13430, 0x1d173, 0xe0001, 0xe0100}) {
    EXPECT_EQ(Printable(Utf8(code)).size(), 4 * Utf8(code).size()) << uint32_t{code};
  }
}

TEST(Printable, EscapesAsManyCharactersAsUnicodeHasOfThoseKinds) {
  int escaped = 0;
  for (char32_t code = 0; code <= 0x10ffff; ++code) escaped += !internal::IsPrintable(code);
  // Controls, default-ignorable code points, Zl and Zp, and the rest of Cf.
  EXPECT_EQ(escaped, 65 + 4174 + 2 + 32);
}

TEST(Printable, EscapesWhatIsNotUtf8) {
  EXPECT_EQ(Printable("\xff\x80"), R"(\xff\x80)");
  EXPECT_EQ(Printable("\xc0\x9b"), R"(\xc0\x9b)");                  // overlong
  EXPECT_EQ(Printable("\xed\xa0\x80"), R"(\xed\xa0\x80)");          // a surrogate
  EXPECT_EQ(Printable("\xf4\x90\x80\x80"), R"(\xf4\x90\x80\x80)");  // beyond Unicode
  EXPECT_EQ(Printable("\xe2\x82z\xe2"), R"(\xe2\x82z\xe2)");        // cut short
}

TEST(Printable, ChangesNothingTheSecondTime) {
  constexpr std::string_view kBytes = "\\xa\n\x80\x81\x9b\xa0\xae\xc2\xe2\xf3";
  std::mt19937 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text(random() % 8, 0);
    for (char& byte : text) byte = kBytes[random() % kBytes.size()];
    EXPECT_EQ(Printable(Printable(text)), Printable(text));
  }
}

}  // namespace
}  // namespace nfsxdr
