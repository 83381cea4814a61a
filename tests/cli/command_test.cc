// Runs the nfsxdr command as a user would.

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "nfsxdr/json/json_value.h"
#include "nfsxdr/version.h"
#include "tests/support/subprocess.h"

namespace nfsxdr::testing {
namespace {

constexpr const char* kProgram = "nfsxdr/cli/nfsxdr";

ProgramResult Nfsxdr(std::vector<std::string> words, std::string_view input = {}) {
  words.insert(words.begin(), kProgram);
  return RunProgram(words, input);
}

std::string Squeezed(const std::string& text) {
  return absl::StrReplaceAll(text, {{" ", ""}, {"\n", ""}});
}

std::string Binary(const std::string& hex) { return absl::HexStringToBytes(Squeezed(hex)); }

ProgramResult DecodeHex(const std::string& type, const std::string& hex) {
  return Nfsxdr({"decode", "--type=" + type, "--hex", "-"}, hex);
}

// Checks that the bytes come back from their JSON, and returns that without its white space.
std::string JsonOf(const std::string& type, const std::string& hex) {
  const ProgramResult json = Nfsxdr({"decode", "--json", "--type", type, "-"}, Binary(hex));
  EXPECT_EQ(json.exit_code, 0) << json.err;
  const ProgramResult back = Nfsxdr({"encode", "--type=" + type, "-"}, json.out);
  EXPECT_TRUE(back.out == Binary(hex)) << back.err;
  return Squeezed(json.out);
}

::testing::AssertionResult Holds(const std::string& text,
                                 const std::vector<std::string_view>& parts) {
  size_t from = 0;
  for (const std::string_view part : parts) {
    from = text.find(part, from);
    if (from == std::string::npos) {
      return ::testing::AssertionFailure() << "no " << part << " at its place in:\n" << text;
    }
    from += part.size();
  }
  return ::testing::AssertionSuccess();
}

// PUTFH, then READ_PLUS with a hole and five bytes of data.
const std::string kReadPlusReply =
    "00000000 00000000 00000002 00000016 00000000 00000044 00000000 00000001 00000002"
    "00000001 0000000000000000 0000000000001000 00000000 0000000000001000 00000005 "
    "68656c6c6f000000";

TEST(Decode, PrintsOneFieldALine) {
  const TempFile file(Binary(kReadPlusReply));
  const ProgramResult result = Nfsxdr({"decode", "--type=COMPOUND4res", file.path()});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.out, R"text(status: NFS4_OK
tag: ""
resarray[0]:
  resop: OP_PUTFH
  status: NFS4_OK
resarray[1]:
  resop: OP_READ_PLUS
  rp_status: NFS4_OK
  rpr_eof: true
  rpr_contents[0]:
    rpc_content: NFS4_CONTENT_HOLE
    rpc_hole:
      di_offset: 0
      di_length: 4096
  rpr_contents[1]:
    rpc_content: NFS4_CONTENT_DATA
    rpc_data:
      d_offset: 4096
      d_data: 68656c6c6f (5 bytes) "hello"
)text");
}

TEST(Decode, OpensAttributesAndLayoutBodies) {
  EXPECT_EQ(
      DecodeHex("fattr4", "00000002 00000010 00000002 0000000c 0000000000000007 000001a4").out,
      "attrmask: {size, mode} (2 words)\nattr_vals:\n  size: 7\n  mode: 0644\n");
  EXPECT_EQ(DecodeHex("layouthint4", "00000003 00000008 000000000000001e").out,
            "loh_type: LAYOUT4_BLOCK_VOLUME\nloh_body:\n  blh_maximum_io_time: 30\n");
}

TEST(Decode, TakesTypedefsEnumsAndAListNode) {
  EXPECT_EQ(DecodeHex("nfsstat4", "00002734").out, "NFS4ERR_BADXDR\n");
  EXPECT_EQ(DecodeHex("nfsstat4", "00000003").out, "3\n");
  EXPECT_EQ(DecodeHex("pathname4", "00000001 00000001 61000000").out, "[0]: \"a\"\n");
  const std::string entry = "0000000000000001 00000001 61000000 00000000 00000000";
  EXPECT_TRUE(Holds(JsonOf("entry4", entry + "00000001" + entry + "00000000"),
                    {R"("nextentry":[{"cookie":"1")"}));
}

TEST(Decode, EscapesWhatCouldControlATerminal) {
  // ESC, DEL, a quote, CSI, a right-to-left override, a stray byte, and a harmless letter.
  EXPECT_EQ(DecodeHex("component4", "0000000b 1b7f22 c29b e280ae ff c3a9 00").out,
            R"("\x1b\x7f\"\xc2\x9b\xe2\x80\xae\xff)"
            "\xc3\xa9\"\n");
  EXPECT_EQ(JsonOf("component4", "00000004 1b7fc29b"), R"("\u001b\u007f\u009b")");
  // A tag character and a soft hyphen, neither of which shows.
  EXPECT_EQ(DecodeHex("component4", "00000006 f3a08181 c2ad0000").out,
            R"("\xf3\xa0\x81\x81\xc2\xad")"
            "\n");
  EXPECT_EQ(JsonOf("component4", "00000006 f3a08181 c2ad0000"), R"("\udb40\udc41\u00ad")");
}

TEST(Programs, EscapeTheNamesOfFiles) {
  const std::string name = "a\n\x1b\xc2\x9b\xf3\xa0\x81\x81.x";
  for (const ProgramResult& result :
       {Nfsxdr({"decode", "--rpc", name}), Nfsxdr({"encode", "--type=count4", name}),
        Nfsxdr({"check", name}), Nfsxdr({"check", "--file", name, "-"}),
        Nfsxdr({"map", "--layout", name, "--device=b", "--read=0:1"}),
        RunProgram({"nfsxdr/compiler/xdrc", "--output=a", name})}) {
    EXPECT_TRUE(Holds(result.out + result.err, {R"(a\x0a\x1b\xc2\x9b\xf3\xa0\x81\x81.x)"}));
  }
}

TEST(Decode, PrintsWhatDecodedAndThenTheError) {
  std::string bytes = Binary(kReadPlusReply);
  bytes.resize(bytes.size() - 4);
  const std::string error =
      "nfsxdr: standard input: offset 68, resarray[1].rpr_contents[1].d_data: input ends 4 or more "
      "bytes too early\n";
  const ProgramResult text = Nfsxdr({"decode", "--type=COMPOUND4res", "-"}, bytes);
  EXPECT_EQ(text.exit_code, 1);
  EXPECT_TRUE(text.out.ends_with("      d_offset: 4096\n")) << text.out;
  EXPECT_EQ(text.err, error);

  const ProgramResult json = Nfsxdr({"decode", "--type=COMPOUND4res", "--json", "-"}, bytes);
  EXPECT_EQ(json.exit_code, 1);
  EXPECT_TRUE(Squeezed(json.out).ends_with(R"({"d_offset":"4096"}}]}}}]})")) << json.out;
  EXPECT_EQ(json.err, error);
}

TEST(Decode, NamesEachKindOfBadInput) {
  const char* const cases[][3] = {
      {"stateid4", "", "offset 0, seqid: input ends 4 or more bytes too early"},
      {"count4", "00000001 00000000", "offset 4: 4 bytes are left over"},
      {"READ4resok", "00000002", "offset 0, eof: 2 is not a bool"},
      {"nfs_ftype4", "00000000", "offset 0: 0 is not a value of this enum"},
      {"nfs_argop4", "00000002", "offset 0, argop: the union has no arm for 2"},
      {"nfs_fh4", "00000081", "offset 0: length 129 exceeds its bound"},
      {"pathname4", "ffffffff", "offset 4, [0]: input ends 4 or more bytes too early"},
      {"bitmap4", "ffffffff", "offset 0: input ends 17179869180 or more bytes too early"},
      {"count4", "0000000z", "line 1, column 1: \"0000000z\" is not hex"},
  };
  for (const auto& [type, hex, error] : cases) {
    const ProgramResult result = DecodeHex(type, hex);
    EXPECT_EQ(result.exit_code, 1) << type;
    EXPECT_EQ(result.err, absl::StrFormat("nfsxdr: standard input: %s\n", error));
  }
}

TEST(Decode, RecognisesTheWrongKindOfFile) {
  EXPECT_TRUE(Holds(Nfsxdr({"decode", "--type=fattr4", "-"}, "00000000\n").err, {"add --hex"}));
  EXPECT_TRUE(Holds(Nfsxdr({"decode", "--type=fattr4", "-"}, Binary("d4c3b2a1 02000400")).err,
                    {"this is a packet capture"}));
  EXPECT_EQ(Nfsxdr({"decode", "--type=fattr4", "absent"}).err,
            "nfsxdr: absent: No such file or directory\n");
  EXPECT_EQ(Nfsxdr({"decode", "--type=fattr4", "."}).err, "nfsxdr: .: Is a directory\n");
}

TEST(Json, LosesNothing) {
  EXPECT_EQ(JsonOf("fsid4", "ffffffffffffffff 0020000000000001"),
            R"({"major":"18446744073709551615","minor":"9007199254740993"})");
  EXPECT_EQ(JsonOf("nfstime4", "8000000000000000 ffffffff"),
            R"({"seconds":"-9223372036854775808","nseconds":4294967295})");
  EXPECT_EQ(JsonOf("component4", "00000002 61ff0000"), R"({"hex":"61ff"})");
  EXPECT_EQ(JsonOf("component4", "00000003 eda08000"), R"({"hex":"eda080"})");
  EXPECT_EQ(JsonOf("component4", "00000002 61000000"), R"("a\u0000")");
  EXPECT_EQ(JsonOf("component4", "00000001 61000700"), R"({"hex":"61","padding":"000700"})");
  EXPECT_EQ(JsonOf("bitmap4", "00000006 00000001 00000000 00000000 00000000 80000000 00000000"),
            "[1,0,0,0,2147483648,0]");
  EXPECT_EQ(JsonOf("layouthint4", "00000063 00000004 01020304"),
            R"({"loh_type":99,"loh_body":"01020304"})");
}

TEST(Json, KeepsBodiesThatDoNotDecodeAndSaysWhy) {
  const char* const cases[][4] = {
      {"fattr4", "00000003 00000002 00000000 80000000 00000008 00000001 abcdef01",
       R"({"type":"NF4REG","undecoded":"abcdef01"})",
       "offset 24, attr_vals: nothing is known of bit 95"},
      {"fattr4", "00000001 00000012 00000008 00000001 00000007",
       R"({"type":"NF4REG","undecoded":"00000007"})", "offset 16, attr_vals.size: input ends"},
      {"fattr4", "00000000 00000004 00000001", R"({"undecoded":"00000001"})",
       "offset 8, attr_vals: 4 bytes are left over"},
      {"fattr4", "00000000 00000001 07000000", R"("attr_vals":"07")",
       "not a whole number of words"},
      {"layouthint4", "00000004 00000004 00000002", R"("loh_body":"00000002")",
       "offset 8, loh_body.fflh_mirrors_hint.ffmc_valid: 2 is not a bool"},
  };
  for (const auto& [type, hex, json, warning] : cases) {
    EXPECT_TRUE(Holds(JsonOf(type, hex), {json}));
    EXPECT_TRUE(Holds(DecodeHex(type, hex).err, {"warning: ", warning}));
  }
}

TEST(Json, TakesALongLinkedList) {
  std::string hex;
  for (int i = 0; i < 30000; ++i) {
    absl::StrAppendFormat(&hex, "00000001%016x000000000000000000000000", i);
  }
  EXPECT_TRUE(Holds(JsonOf("dirlist4", hex + "0000000000000001"), {R"("29999")", R"("eof":true)"}));
}

TEST(Encode, TakesJsonAsPeopleWriteIt) {
  const ProgramResult result =
      Nfsxdr({"encode", "--hex", "--type=LOCKT4args", "-"},
             "\xef\xbb\xbf{ // members in any order\r\n"
             R"("owner": {"owner": "AB", "clientid": "0x10"}, "locktype": 2,
                                         "length": 18446744073709551615, "offset": 7})");
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.out,
            "000000020000000000000007ffffffffffffffff000000000000001000000001ab000000\n");
}

TEST(Encode, RefusesWhatItWouldHaveToGuess) {
  const std::string cases[][3] = {
      {"fsid4", "", "bad JSON: parse error at line 1, column 1"},
      {"fsid4", "{\n\"major\": 1,\n}", "bad JSON: parse error at line 3, column 1"},
      {"count4", "1 2", "bad JSON"},
      {"count4", std::string("12\0003", 4), "bad JSON: a NUL at offset 2"},
      {"fsid4", std::string(1000000, '['), "nesting is deeper than 64 levels"},
      {"fsid4", "[]", "expected an object, but found an array"},
      {"fsid4", R"({"major": 1})", R"("minor" is missing)"},
      {"fsid4", R"({"major": 1, "\u001b": 2})",
       R"("\x1b" does not belong here; expected: major, minor)"},
      {"fsid4", R"({"major": 1, "minor": 2, "major": 3})", R"("major" is given twice)"},
      {"fsid4", R"({"major": 18446744073709551616, "minor": 0})", "major: expected an integer"},
      {"count4", "4294967296", "expected an integer from 0 to 4294967295"},
      {"count4", "-1", "but found -1"},
      {"count4", "1.5", "but found 1.5"},
      {"mode4", R"("0644")", R"(but found "0644")"},
      {"nfstime4", R"({"seconds": "0x-1", "nseconds": 0})", R"(but found "0x-1")"},
      {"fattr4_hidden", R"("true")", "expected true or false"},
      {"nfs_ftype4", "0", R"(expected a value of nfs_ftype4, such as "NF4REG")"},
      {"verifier4", R"("00")", "expected 8 bytes, but found 1"},
      {"verifier4", R"("0g")", "expected a string of hex digits in pairs"},
      {"nfs_fh4", '"' + std::string(258, '0') + '"', "129 bytes exceed the bound of 128"},
      {"component4", R"({"hex": "61", "padding": "01"})", "1 bytes take 3 of padding, not 1"},
      {"nfs_argop4", R"({"argop": 2})", "nfs_argop4 has no arm for 2"},
      {"nfs_argop4", R"({"argop": "OP_GETFH", "opread": {}})", R"("opread" does not belong)"},
      {"COMPOUND4args",
       R"({"tag": "", "minorversion": 2, "argarray": [{"argop": "OP_LOOKUP", "oplookup": {"objname": 1}}]})",
       "argarray[0].objname: expected a string, but found 1"},
      {"fattr4", R"({"attrmask": [16], "attr_vals": {}})", R"(attr_vals: "size" is missing)"},
      {"fattr4", R"({"attrmask": [], "attr_vals": {"size": 1}})", "expected by attrmask: nothing"},
      {"fattr4", R"({"attrmask": [0, 0, 0, 1], "attr_vals": {}})",
       "bit 96 of attrmask is not known"},
      {"layouthint4", R"({"loh_type": 99, "loh_body": {}})", "this loh_type has no known body"},
  };
  for (const auto& [type, json, error] : cases) {
    const ProgramResult result = Nfsxdr({"encode", "--type=" + type, "-"}, json);
    EXPECT_EQ(result.exit_code, 1) << error;
    EXPECT_EQ(result.out, "");
    EXPECT_TRUE(Holds(result.err, {error}));
  }
}

std::string Record(const std::string& hex, bool last = true) {
  const std::string body = Binary(hex);
  return Binary(absl::StrFormat("%08x", body.size() | (last ? 1u << 31 : 0))) + body;
}

std::string Call(int xid, const std::string& body, const char* program = "000186a3 00000004",
                 const char* credential = "00000000 00000000") {
  return absl::StrFormat("%08x 00000000 00000002 %s 00000001 %s 00000000 00000000 %s", xid, program,
                         credential, body);
}

std::string Reply(int xid, const std::string& body) {
  return absl::StrFormat("%08x 00000001 00000000 00000000 00000000 00000000 %s", xid, body);
}

const std::string kSavefhCall = "00000000 00000002 00000001 00000020";
const std::string kSavefhReply = "00000000 00000000 00000001 00000020 00000000";

ProgramResult DecodeRpc(const std::string& calls, const std::string& replies) {
  const TempFile file(replies);
  const ProgramResult json = Nfsxdr({"decode", "--rpc", "--json", "-", file.path()}, calls);
  EXPECT_TRUE(internal::ParseJson(json.out).ok()) << json.out;
  return Nfsxdr({"decode", "--rpc", "-", file.path()}, calls);
}

TEST(Rpc, PairsRepliesThatComeOutOfOrderAndCallbacks) {
  // The callback has the xid of a call.
  const std::string recall_slot = "00000000 00000001 00000000 00000001 0000000a 00000007";
  const ProgramResult result =
      DecodeRpc(Record(Call(1, kSavefhCall)) + Record(Call(2, kSavefhCall)) +
                    Record(Reply(1, "00000000 00000000 00000001 0000000a 00000000")),
                Record(Reply(2, kReadPlusReply)) + Record(Reply(1, kSavefhReply)) +
                    Record(Call(1, recall_slot, "00000007 00000001")));
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_TRUE(
      Holds(result.out,
            {"call:\n  stream: 1\n  offset: 0\n", "xid: 0x1", "argop: OP_SAVEFH",
             "reply:\n  stream: 2\n  offset: 108\n", "resop: OP_SAVEFH", "call:", "xid: 0x2",
             "reply:", "resop: OP_READ_PLUS", "call:\n  stream: 2", "rsa_target_highest_slotid: 7",
             "reply:\n  stream: 1", "resop: OP_CB_RECALL_SLOT"}));
}

TEST(Rpc, TakesOneStreamOfCallsOrRepliesOrBoth) {
  const std::string call = Record(Call(1, kSavefhCall));
  const std::string reply = Record(Reply(1, kSavefhReply));
  const auto decode = [](const std::string& stream) {
    return Nfsxdr({"decode", "--rpc", "-"}, stream).out;
  };
  EXPECT_TRUE(Holds(decode(call), {"argop: OP_SAVEFH"}));
  EXPECT_TRUE(Holds(decode(reply), {"resop: OP_SAVEFH"}));
  EXPECT_TRUE(Holds(decode(call + Record(Call(2, kSavefhCall)) + reply),
                    {"xid: 0x1", "reply:", "xid: 0x1", "call:", "xid: 0x2"}));
  EXPECT_EQ(Nfsxdr({"decode", "--rpc", "--json", "-"}).out, "[]\n");
}

TEST(Rpc, GoesOnAfterABadMessageAndGivesOffsetsInTheFile) {
  const std::string bad = Squeezed(Call(1, "00000000 00000002 00000001 00000002"));
  const ProgramResult result =
      DecodeRpc(Record(bad.substr(0, 6), false) + Record("", false) + Record(bad.substr(6)) +
                    Record(Call(2, kSavefhCall)).substr(0, 58),
                Record(Reply(1, kSavefhReply)));
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(Holds(result.out, {"xid: 0x1", "resop: OP_SAVEFH", "xid: 0x2", "minorversion: 2"}));
  EXPECT_EQ(result.err,
            "nfsxdr: standard input: offset 64, argarray[0].argop: the union has no arm for 2\n"
            "nfsxdr: standard input: offset 124, argarray[0].argop: input ends 2 or more bytes too "
            "early; the stream ends inside the record at offset 68\n");
  EXPECT_TRUE(Holds(DecodeRpc(Record(Call(1, kSavefhCall), false), "").err,
                    {"offset 60: the stream ends inside the record at offset 0"}));
}

// Twenty WRITE calls of 2 KB, with xids from 1. The third ends with `planted`, at `from_end`.
std::string Writes(const std::string& planted, size_t from_end, char filler) {
  std::string stream;
  for (int xid = 1; xid <= 20; ++xid) {
    std::string data(2048, filler);
    if (xid == 3) data.replace(data.size() - from_end - planted.size(), planted.size(), planted);
    stream += Record(Call(xid, "00000000 00000002 00000001 00000026" + std::string(56, '0') +
                                   "00000800" + absl::BytesToHexString(data)));
  }
  return stream;
}

TEST(Rpc, NamesALossAndGoesOnAtTheNextRealMessage) {
  constexpr size_t kSize = 2140;
  const struct {
    size_t start, end;  // Of the loss.
    int first, last;    // The calls that it takes away.
    const char* complaint;
  } losses[] = {
      {2 * kSize + 100, 2 * kSize + 1548, 0, 0, "the record at offset 4280 has lost 1448 bytes"},
      {3 * kSize - 14, 3 * kSize, 0, 0, "the record at offset 4280 has lost 14 bytes"},
      {3 * kSize - 16, 3 * kSize, 0, 0, "the record at offset 4280 has lost 16 bytes"},
      {0, 2 * kSize + 100, 1, 3,
       "offset 0: the stream starts inside a message; skipped 2040 bytes"},
      {2 * kSize, 2 * kSize + 100, 3, 3, "offset 4280: no record starts here, so bytes were lost"},
      {2 * kSize - 50, 2 * kSize + 98, 3, 3, "no record follows the record at offset 2140"},
      {18 * kSize + 99, 20 * kSize - 2200, 0, 0, "the record at offset 38520 has lost 1981 bytes"},
  };
  const std::string records = Record(Call(0x7001, kSavefhCall)) + Record(Call(0x7002, kSavefhCall));
  const std::string streams[] = {Writes("", 0, 'x'), Writes("", 0, '\0'), Writes(records, 100, 'x'),
                                 Writes(records, 0, '\0'), Writes(records.substr(0, 120), 0, 'x')};
  for (const std::string& stream : streams) {
    for (const auto& [start, end, first, last, complaint] : losses) {
      SCOPED_TRACE(absl::StrFormat("stream %d, %s", &stream - streams, complaint));
      const ProgramResult result =
          Nfsxdr({"decode", "--rpc", "-"}, stream.substr(0, start) + stream.substr(end));
      std::vector<int> expected;
      for (int xid = 1; xid <= 20; ++xid) {
        if (xid < first || xid > last) expected.push_back(xid);
      }
      std::vector<int> found;
      for (size_t at = 0; (at = result.out.find("xid: ", at)) != std::string::npos; ++at) {
        found.push_back(std::stoi(result.out.substr(at + 5, 12), nullptr, 16));
      }
      EXPECT_EQ(found, expected);
      EXPECT_TRUE(Holds(result.err + result.out, {complaint}));
      EXPECT_EQ(result.exit_code, 1);
    }
  }
}

TEST(Rpc, PrintsNfs3) {
  // GETATTR has the procedure number of COMPOUND.
  const ProgramResult result = DecodeRpc(Record(Call(1, "00000002 f00d0000", "000186a3 00000003")),
                                         Record(Reply(1, "00000046")));
  EXPECT_EQ(result.err, "");
  EXPECT_TRUE(
      Holds(result.out, {"GETATTR3args:", "object: f00d", "GETATTR3res:", "NFS3ERR_STALE"}));
}

TEST(Rpc, ShowsRefusalsOtherProgramsAndGss) {
  const auto gss = [](int service) {
    return absl::StrFormat("00000006 00000014 00000001 00000000 00000009 %08x 00000000", service);
  };
  const ProgramResult result =
      DecodeRpc(Record(Call(1, kSavefhCall)) + Record(Call(2, "0badcafe", "000186a3 00000002")) +
                    Record(Call(3, "00000014 00000009" + kSavefhCall + "00000001 ff000000",
                                "000186a3 00000004", gss(2).c_str())) +
                    Record(Call(4, "00000004 feedf00d", "000186a3 00000004", gss(3).c_str())),
                Record("00000001 00000001 00000001 00000001 00000005") +
                    Record("00000004 00000001 00000000 00000006 00000004 040405ff 00000000"));
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_TRUE(Holds(result.out, {"auth_error: AUTH_TOOWEAK", "undecoded: 0badcafe",
                                 "rpc_gss_integ_data:", "argop: OP_SAVEFH", "checksum: ff",
                                 "undecoded: 00000004feedf00d"}));
}

TEST(Rpc, PrintsLinuxTrafficWithoutComplaint) {
  const std::string path = "tests/captures/v4.2";
  const ProgramResult result = Nfsxdr({"decode", "--rpc", path + ".calls", path + ".replies"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.err, "");
  EXPECT_TRUE(Holds(result.out, {"argop: OP_READ_PLUS", "resop: OP_READ_PLUS"}));
}

TEST(CommandLine, HasHelpAndAVersion) {
  EXPECT_TRUE(Nfsxdr({"decode", "--help"}).out.starts_with("Usage:"));
  EXPECT_EQ(Nfsxdr({"--version"}).out, absl::StrFormat("nfsxdr %d.%d.%d\n", NFSXDR_VERSION_MAJOR,
                                                       NFSXDR_VERSION_MINOR, NFSXDR_VERSION_PATCH));
}

TEST(CommandLine, SaysWhatIsWrongWithIt) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{}, "a subcommand is missing"},
      {{"dump"}, "not expected: dump"},
      {{"decode", "-"}, "--type=NAME is missing"},
      {{"decode", "--type"}, "--type: 1 required"},
      {{"decode", "--type=fattr4"}, "takes one FILE"},
      {{"decode", "--type=fattr4", "--rpc", "-"}, "--type excludes --rpc"},
      {{"decode", "--rpc"}, "give a CAPTURE, or CALLS"},
      {{"decode", "--rpc", "a", "b", "c"}, "not expected: c"},
      {{"decode", "--rpc", "-", "-"}, R"(only one file may be "-")"},
      {{"decode", "--hex=no"}, "hex was given a disallowed flag override"},
      {{"decode", "--type=a", "--type=b"}, "--type: At Most 1"},
      {{"decode", "-hex", "--rpc", "-"}, "not expected: -ex"},
      {{"encode", "--json"}, "not expected: --json"},
      {{"encode", "--\x1b[2J"}, R"(not expected: --\x1b[2J)"},
      {{"decode", "--type", "--hex", "-"}, "--type needs a value"},
      {{"check", "--file=", "calls", "replies"}, "--file= needs a value"},
      {{"check", "--timeout=0", "a"}, "--timeout takes a number from 1 to 3600"},
      {{"generate", "--seed=17592186044416M"}, "--seed takes a number"},
      {{"decode", "--type=compound4res", "-"}, "did you mean COMPOUND4res,"},
      {{"decode", "--type=ReadPlus4Args", "-"}, "did you mean READ_PLUS4args"},
      {{"encode", "--type=statid4", "-"}, "did you mean stateid4"},
      {{"encode", "--type=zzzzzz", "-"}, "use a name from the RFCs"},
  };
  for (const auto& [words, error] : cases) {
    const ProgramResult result = Nfsxdr(words);
    EXPECT_EQ(result.exit_code, 2) << error;
    EXPECT_TRUE(Holds(result.err, {error}));
    EXPECT_EQ(result.err.find('\n'), result.err.size() - 1);
  }
}

TEST(CommandLine, TakesOperandsAndNumbersAsTheyAre) {
  for (const std::string name : {"map", "help", "[a,b]", "-"}) {
    EXPECT_TRUE(Holds(Nfsxdr({"decode", "--type=count4", name}).err,
                      {name == "-" ? "standard input" : name + ": No such file"}));
  }
  EXPECT_TRUE(Holds(Nfsxdr({"decode", "--rpc", "--", "--json"}).err, {"--json: No such file"}));
  EXPECT_EQ(RunProgram({"nfsxdr/compiler/xdrc", "--output", "a", "--", "-b.x"}).err,
            "-b.x: cannot read this file\n");
  EXPECT_EQ(std::ranges::count(Nfsxdr({"generate", "--type=count4", "--count=010"}).out, '\n'), 10);
}

TEST(CommandLine, ReadsAPipeAndReportsAFullDisk) {
  const std::string command =
      std::string("echo 00000007 | ") + kProgram + " decode --type=count4 --hex -";
  EXPECT_EQ(RunProgram({"sh", "-c", command}).out, "7\n");
  const std::string other_spellings =
      std::string("echo 00000007 | ") + kProgram + " decode --hex --type count4 -- -";
  EXPECT_EQ(RunProgram({"sh", "-c", other_spellings}).out, "7\n");
  const ProgramResult full = RunProgram({"sh", "-c", command + " > /dev/full"});
  EXPECT_EQ(full.exit_code, 1);
  EXPECT_EQ(full.err, "nfsxdr: standard output: No space left on device\n");
}

}  // namespace
}  // namespace nfsxdr::testing
