#include "nfsxdr/capture/input/hex.h"

#include <string>
#include <string_view>

#include "gtest/gtest.h"
#include "nfsxdr/capture/input/input.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::capture {
namespace {

using namespace std::string_view_literals;  // NOLINT(google-build-using-namespace)

// The bytes as plain hex, or the error.
std::string Parsed(std::string_view text) {
  const auto bytes = ParseHex(text);
  return bytes.ok() ? internal::ToHex(*bytes) : std::string(bytes.status().message());
}

TEST(Hex, TakesAnySeparatorsAndPrefixes) {
  for (const char* text : {
           "0000000aCAFEf00d",
           "0000000a cafef00d\n",
           "0000 000a cafe f00d",
           "00 00 00 0A\r\nCA FE F0 0D\r\n",
           "00 00 00 0a\rca fe f0 0d\r",
           "00:00:00:0a:ca:fe:f0:0d",
           "0000:000a:cafe:f00d",
           "00-00-00-0A-CA-FE-F0-0D",
           "0x0000000acafef00d",
           "0x0000000a, 0XCAFEF00D,",
           "0x0,0x0,0x0,0xa,0xca,0xfe,0xf0,0xd",
           "\t0000000a\xc2\xa0\xc2\xa0 cafef00d",
           "0000000a ca fe f0 0d",
           "0000000a  ca fe f0 0d",
           "# a note\n0000000a // length\ncafef00d /* data 00 */",
           R"("\x00\x00\x00\x0a" \
              "\xca\xfe\xf0\x0d")",
           "char peer0_0[] = { /* Packet 4 */\n0x00, 0x00, 0x00, 0x0a,\n0xca, 0xfe, 0xf0, 0x0d };",
           R"(unsigned char a[] = {0x00, 0x00, 0x00, 0x0a, 0xca, 0xfe, 0xf0, 0x0d};
              unsigned int a_len = 8;)",
       }) {
    EXPECT_EQ(Parsed(text), "0000000acafef00d") << text;
  }
  EXPECT_EQ(Parsed(" \n"), "");
  EXPECT_EQ(Parsed("00112233445566778\n899"), "00112233445566778899");
}

TEST(Hex, DoesNotTakeALeadingWordForAnOffset) {
  EXPECT_EQ(Parsed("00000000 00000001\n00000004 00000002"), "00000000000000010000000400000002");
  EXPECT_EQ(Parsed("00000000 61 62 63 64"), "0000000061626364");
  EXPECT_EQ(Parsed("00000000\n00000000\n"), "0000000000000000");
}

// The characters of these bytes look like hex themselves.
TEST(Hex, TakesDumps) {
  for (const char* text : {
           // xxd, xxd -g1, xxd -g4 -u and xxd -s
           "00000000: 6162 2063 6420 0000 0001 7c02 3132 3334  ab cd ....|.1234\n"
           "00000010: 6361 6665                                cafe\n",
           "00000000: 61 62 20 63 64 20 00 00 00 01 7c 02 31 32 33 34  ab cd ....|.1234\r\n"
           "00000010: 63 61 66 65                                      cafe\r\n",
           "00000000: 61622063 64200000 00017C02 31323334  ab cd ....|.1234\n"
           "00000010: 63616665                             cafe\n",
           "0000002c: 6162 2063 6420 0000 0001 7c02 3132 3334  ab cd ....|.1234\n"
           "0000003c: 6361 6665                                cafe",
           // After a web page has squeezed the spaces
           "00000000: 6162 2063 6420 0000 0001 7c02 3132 3334 ab cd ....|.1234\n"
           "00000010: 6361 6665 cafe\n",
           // After an edit of the digits alone
           "00000000: 6162 2063 6420 0000 0001 7c02 3132 3334  zz cd ....|.1234\n"
           "00000010: 6361 6665                                cafd\n",
           // Wireshark: a packet's bytes with and without characters, and a followed stream
           "0000   61 62 20 63 64 20 00 00 00 01 7c 02 31 32 33 34   ab cd ....|.1234\n"
           "0010   63 61 66 65                                       cafe\n",
           "0000   61 62 20 63 64 20 00 00 00 01 7c 02 31 32 33 34\n0010   63 61 66 65\n",
           "    00000000  61 62 20 63 64 20 00 00  00 01 7c 02 31 32 33 34   ab cd .. ..|.1234\n"
           "    00000010  63 61 66 65                                        cafe\n",
           // text2pcap
           "000000 61 62 20 63 64 20 00 00 00 01 7c 02 31 32 33 34\n000010 63 61 66 65\n",
           // hexdump -C
           "00000000  61 62 20 63 64 20 00 00  00 01 7c 02 31 32 33 34  |ab cd ....|.1234|\n"
           "00000010  63 61 66 65                                       |cafe|\n00000014\n",
           // od -tx1z
           "0000000 61 62 20 63 64 20 00 00 00 01 7c 02 31 32 33 34  >ab cd ....|.1234<\n"
           "0000020 63 61 66 65                                      >cafe<\n0000024\n",
           // tcpdump -X
           "\t0x0000:  6162 2063 6420 0000 0001 7c02 3132 3334  ab.cd.....|.1234\n"
           "\t0x0010:  6361 6665                                cafe\n",
       }) {
    EXPECT_EQ(Parsed(text), "616220636420000000017c023132333463616665") << text;
  }
  EXPECT_EQ(Parsed("00000000: 6361 6665  cafe"), "63616665");
  EXPECT_EQ(Parsed("00000000: 6361 6665 cafe"), "63616665");
  EXPECT_EQ(Parsed("00000000: 00000000 01000001"), "0000000001000001");
  EXPECT_EQ(Parsed("0000   00 00 00 01"), "00000001");
  EXPECT_EQ(Parsed("0000   30 30 30 30 00 00"), "303030300000");
}

TEST(Hex, RepeatsALineForAStar) {
  EXPECT_EQ(Parsed("00000000  01 02  |..|\n*\n00000006  03  |.|\n00000007\n"), "01020102010203");
  EXPECT_EQ(Parsed("00000000  01 02  |..|\n*\n"),
            "line 2, column 1: no offset says where this \"*\" ends");
  EXPECT_EQ(Parsed("00000000  01 02  |..|\n*\nffffffff\n"),
            "line 3, column 1: a \"*\" may fill only the first 64 MiB; dump with -v");
}

TEST(Hex, SaysWhereAndWhyItFails) {
  EXPECT_EQ(Parsed("00 11\r\n22 3g"), "line 2, column 4: \"3g\" is not hex");
  EXPECT_EQ(Parsed("00 \x1b[2J"), "line 1, column 4: \"\\x1b[2J\" is not hex");
  EXPECT_EQ(Parsed("0x"), "line 1, column 1: \"0x\" is not hex");
  EXPECT_EQ(Parsed("00 123 4"), "line 1, column 4: \"123\" has an odd number of digits");
  EXPECT_EQ(Parsed("0000: 00 11 2z 33"), "line 1, column 13: \"2z\" is not hex");
  EXPECT_EQ(Parsed("0000: 00 11\nend"), "line 2, column 1: this line of the dump has no offset");
  EXPECT_EQ(Parsed("0000: 00 11\n0004: 22 33"),
            "line 2, column 1: offset 0004 does not follow the 2 bytes before it; a line is "
            "missing, or this is a second dump");
  EXPECT_EQ(Parsed("0000000 0000 0100\n0000004\n"),
            "line 1, column 1: hexdump and od print words in the host's byte order; use hexdump -C "
            "or xxd");
}

TEST(Hex, RefusesWhatCouldMeanAnotherValue) {
  const char* const cases[][2] = {
      {"{10, 20, 30, 40}", "column 2: \"10\" has no 0x"},
      {"[10, 20]", "has no 0x"},
      {"10, 0x20", "has no 0x"},
      {"char a[] = \"cafe\";", "has no 0x"},
      {"-0x01", "column 1: a byte cannot be negative"},
      {"{0x01,-0x01}", "cannot be negative"},
      {"0x02-0x01", "cannot be negative"},
      {"10 -20", "cannot be negative"},
      {"{0x1, 0x00000002}", "\"0x1\" is among longer numbers"},
      {"static const uint32_t a[] = {0x1, 0x2};", "is not hex"},
      {"unsigned int a[] = {0x01}; 0x02", "is not hex"},
      {R"('\x00\x04abcd')", "column 6: each byte of a string"},
      {R"("\x00 \x01")", "each byte of a string"},
      {R"("\x00#\x01")", "each byte of a string"},
      {"00: 61 62\n02: 63 64", "\"00\" looks like an offset"},
      {"0x7ffe1000: 0x00 0x01", "looks like an offset"},
      {"0000 00 01", "could be an offset or data"},
      {"cafe  f0 0d", "could be an offset or data"},
      // od -Ax -tx4
      {"000000 64636261 01000000\n000008\n", "in the host's byte order"},
      // xxd -e, with letters and without, and xxd -e -g2
      {"00000000: 64636261 01000000                    abcd....\n", "use xxd without -e"},
      {"00000000: 01000000 02000000                    ........\n", "use xxd without -e"},
      {"00000000: 6261 6463                                abcd\n", "use xxd without -e"},
  };
  for (const auto& [text, error] : cases) {
    EXPECT_NE(Parsed(text).find(error), std::string::npos) << text << " gives " << Parsed(text);
  }
}

std::string TextOf(std::string_view file) {
  const absl::StatusOr<Input> input =
      ReadInput(*OpenMemory({"a", internal::AsBytes(file), nullptr}), InputFormat::kText);
  return input.ok() ? std::string(internal::AsText(input->bytes)) : "an error";
}

TEST(Text, IsUtf8UnlessItsMarkSaysUtf16) {
  EXPECT_EQ(TextOf("\xef\xbb\xbf{}"), "{}");
  EXPECT_EQ(TextOf("\xff\xfe{\0\xe9\0"sv), "{\xc3\xa9");
  EXPECT_EQ(TextOf("\xfe\xff\0{\0}"sv), "{}");
  EXPECT_EQ(TextOf("1\0"sv), "1\0"sv);
  EXPECT_EQ(TextOf("\xff\xfe{"), "an error");
}

}  // namespace
}  // namespace nfsxdr::capture
