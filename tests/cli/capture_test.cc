// Runs `nfsxdr decode --rpc` on captures, as a user would, and holds what it finds against tshark.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nfsxdr/capture/streams.h"
#include "nfsxdr/json/json_value.h"
#include "nfsxdr/walk/wire.h"
#include "tests/cli/capture_trial.h"
#include "tests/support/subprocess.h"
#include "tests/support/tshark.h"

namespace nfsxdr::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using File = CaptureForm::File;
using Link = CaptureForm::Link;

constexpr const char* kProgram = "nfsxdr/cli/nfsxdr";
constexpr const char* kPcap = "tests/captures/v4.2.pcap";

ProgramResult Shell(const std::string& script) {
  return RunProgram(
      {"bash", "-c", absl::StrCat("PATH=$PWD/nfsxdr/cli:$PATH PCAP=", kPcap, "; ", script)});
}

ProgramResult DecodeCapture(std::string_view capture) {
  return RunProgram({kProgram, "decode", "--rpc", "-"}, capture);
}

std::string Flattened(const internal::JsonValue& value) {
  if (value.key == "packet" || value.key == "time" || value.key == "connection") return "";
  std::string text = std::string(value.key) + "=" + std::string(value.text) + "(";
  for (const internal::JsonValue& child : value.children) text += Flattened(child);
  return text + ")";
}

// The exchanges that the command prints, without what only a capture can tell.
std::multiset<std::string> JsonExchanges(const std::string& files) {
  const ProgramResult result = Shell("nfsxdr decode --rpc --json " + files);
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.err, "");
  const internal::JsonDocument json = internal::ParseJson(result.out).value();
  std::multiset<std::string> exchanges;
  for (const internal::JsonValue& exchange : json.root().children)
    exchanges.insert(Flattened(exchange));
  return exchanges;
}

TEST(Capture, GivesTheJsonOfItsTwoStreams) {
  const std::multiset<std::string> exchanges = JsonExchanges("tests/captures/block-layout.pcap");
  EXPECT_EQ(exchanges.size(), 92);
  EXPECT_TRUE(exchanges == JsonExchanges("tests/captures/block-layout.{calls,replies}"));
}

std::vector<Packet> OneWrite(std::string_view data = "hello") {
  return PacketsOf({{0, WriteCall(1, data)}, {1, WriteReply(1)}}, 1448);
}

TEST(Capture, GivesEachMessageItsTimeAndConnection) {
  const std::string capture = WriteCapture(OneWrite(), {.file = File::kPcapng, .ipv6 = true});
  EXPECT_THAT(RunProgram({kProgram, "decode", "--rpc", "--json", "-"}, capture).out, HasSubstr(R"(
    "reply": {
      "stream": 2,
      "offset": "0",
      "packet": 5,
      "time": "2023-11-14T22:13:20.000500000Z",
      "connection": {
        "number": 1,
        "transport": "tcp",
        "client": "[fd00::a00:1]:900",
        "server": "[2001:db8::c000:201]:2049"
      },
      "rpc_msg": {)"));
}

TEST(Capture, KeepsTextFromTheWireFromTheTerminal) {
  std::string call = WriteCall(1, "\x1b[2J");
  call.replace(44, 8, std::string("\0\0\0\4\x1b[2J", 8));  // The tag.
  const ProgramResult result = DecodeCapture(WriteCapture(PacketsOf({{0, call}}, 1448)));
  EXPECT_THAT(result.out, HasSubstr(R"(tag: "\x1b[2J")"));
  EXPECT_EQ((result.out + result.err).find('\x1b'), std::string::npos);
}

TEST(Capture, IsReadHoweverItIsGiven) {
  const TempFile file(WriteCapture(OneWrite()));
  const std::string expected = DecodeCapture(WriteCapture(OneWrite())).out;
  EXPECT_THAT(expected, HasSubstr("resop: OP_WRITE"));
  for (const char* script : {
           "nfsxdr decode $F",
           "nfsxdr decode --rpc --hex $F",
           "od -An -v -tx1 $F | nfsxdr decode --rpc --hex -",
           "dd if=$F bs=1 status=none | nfsxdr decode --rpc -",
           "nfsxdr decode --rpc <(cat $F)",
           "gzip <$F >$F.gz; nfsxdr decode $F.gz",
           "(head -c 99 $F | gzip; tail -c +100 $F | gzip) | nfsxdr decode --rpc -",
       }) {
    const ProgramResult result = Shell(absl::StrCat("F=", file.path(), "; ", script));
    EXPECT_EQ(result.exit_code, 0) << script << result.err;
    EXPECT_EQ(result.out, expected) << script;
  }
}

TEST(Capture, SaysWhatIsWrongWithIt) {
  const struct {
    const char* input;
    int exit_code;
    const char* complaint;
  } cases[] = {
      {"true", 0, "the input is empty"},
      {"head -c 10 $PCAP", 1, "standard input: in its header: the capture is cut off"},
      {"head -c 24 $PCAP", 1, "the capture has no packets"},
      {"head -c 286 $PCAP", 1, "no RPC message over TCP or UDP is in the capture's 3 packets"},
      {"head -c 700 $PCAP", 1, "after packet 7: the capture is cut off"},
      {"head -c 286 $PCAP; yes", 1, "after packet 3: the capture is corrupt"},
      {"gzip <$PCAP | head -c 900", 1, "its gzip data is cut off"},
      {"gzip <$PCAP | head -c 10; yes", 1, "its gzip data is corrupt"},
      {"echo BZh91AY", 1, "pipe it through bzcat"},
      {R"(printf 'snoop\0\0\0')", 1, "convert it with: editcap"},
      {R"(head -c 20 $PCAP; printf '\x69\0\0\0')", 1, "the link type 802.11, and only Ethernet"},
      {"cat tests/captures/rdma.pcap", 1, "packet 1 may be NFS, but is not read: RDMA (RoCE)"},
  };
  for (const auto& [input, exit_code, complaint] : cases) {
    const ProgramResult result =
        Shell(absl::StrCat("(", input, ") | nfsxdr decode --rpc --json -"));
    EXPECT_EQ(result.exit_code, exit_code) << input;
    EXPECT_THAT(result.err, HasSubstr(complaint));
    EXPECT_TRUE(result.out.empty() || internal::ParseJson(result.out).ok()) << input;
  }
  EXPECT_THAT(Shell("head -c 700 $PCAP | nfsxdr decode --rpc -").out, HasSubstr("reply:"));
  EXPECT_THAT(Shell("nfsxdr decode --rpc $PCAP $PCAP").err, HasSubstr("so give it alone"));
  for (const uint32_t snap_length : {40, 60, 96}) {
    EXPECT_THAT(DecodeCapture(WriteCapture(OneWrite(), {.snap_length = snap_length})).err,
                HasSubstr("snap length is too short"));
  }
}

TEST(Capture, MayHaveInterfacesThatDiffer) {
  const auto section = [](uint32_t client, Link link, uint32_t snap_length) {
    return WriteCapture(PacketsOf({{0, WriteCall(1, "")}, {1, WriteReply(1)}}, 1448, {client}),
                        {.file = File::kPcapng, .link = link, .snap_length = snap_length});
  };
  const std::string radio = section(1, Link{105}, 300);
  const TempFile file(radio + section(2, Link::kRaw, 200) + section(3, Link::kCooked, 65535));
  const ProgramResult result =
      Shell("dd bs=1 status=none <" + file.path() + " | nfsxdr decode --rpc -");
  EXPECT_THAT(result.err, HasSubstr("8 packets in all were not read: the link type 802.11"));
  EXPECT_THAT(result.out, AllOf(HasSubstr("packet: 12\n"), HasSubstr("packet: 21\n")));
}

TEST(Capture, NamesTheNetworkOfAConnection) {
  const std::string capture =
      WriteCapture(OneWrite(), {.tunnels = {{Tunnel::kVxlan, 5001}, {Tunnel::kVlan, 7}}});
  EXPECT_THAT(RunProgram({kProgram, "decode", "--rpc", "--json", "-"}, capture).out,
              HasSubstr(R"("network": "VLAN 7, VXLAN 5001")"));
}

TEST(Capture, GetsNoVerdictIfAPartIsNotRead) {
  const std::string passing = *ReadWholeFile(kPcap);
  const std::vector<Packet> tls = PacketsOf({{0, WriteCall(1, std::string(2048, 'x'))},
                                             {1, WriteReply(1)},
                                             {0, Fields({{0x160301, 3}, {1, 2}, {1, 1}})}},
                                            1448);
  constexpr size_t kFileHeader = 24;
  const std::pair<std::string, const char*> cases[] = {
      {*ReadWholeFile("tests/captures/rdma.pcap"), "RDMA (RoCE)"}, {WriteCapture(tls), "TLS"}};
  EXPECT_EQ(RunProgram({kProgram, "check", "-"}, passing).exit_code, 0);
  for (const auto& [more, name] : cases) {
    const std::string capture = passing + more.substr(kFileHeader);
    const ProgramResult checked = RunProgram({kProgram, "check", "-"}, capture);
    EXPECT_EQ(checked.exit_code, 2) << checked.out;
    EXPECT_THAT(checked.out, AllOf(HasSubstr(name), HasSubstr("may be NFS"),
                                   ::testing::Not(HasSubstr("Passed"))));
    const ProgramResult decoded = DecodeCapture(capture);
    EXPECT_EQ(decoded.exit_code, 1);
    EXPECT_THAT(decoded.err, HasSubstr(name));
  }
}

TEST(Capture, FromAPipeIsPrintedAsItComesAndToTheEndOnAnInterrupt) {
  std::signal(SIGINT, SIG_DFL);
  const TempFile pipe;
  ASSERT_TRUE(unlink(pipe.path().c_str()) == 0 && mkfifo(pipe.path().c_str(), 0600) == 0);
  TcpScript script;
  script.Send(0, WriteCall(1, "answered"));
  script.Send(1, WriteReply(1));
  script.Send(0, WriteCall(2, "unanswered"));
  const std::string capture = WriteCapture(script.packets);
  const int fd = open(pipe.path().c_str(), O_RDWR | O_CLOEXEC);
  ASSERT_EQ(write(fd, capture.data(), capture.size()), capture.size());
  RunningProgram program({kProgram, "decode", "--rpc", pipe.path()});
  EXPECT_EQ(program.FirstLine(), "call:");
  program.Signal(SIGINT);
  const ProgramResult result = program.Wait();
  close(fd);
  EXPECT_THAT(result.out, HasSubstr("\"unanswered\""));
  EXPECT_THAT(result.err, HasSubstr("after packet 3: interrupted"));
}

// Our recordings' records, with three exchanges at a time on their way.
std::vector<SentRecord> Recorded(const std::string& name) {
  const std::string calls = *ReadWholeFile("tests/captures/" + name + ".calls");
  const std::string replies = *ReadWholeFile("tests/captures/" + name + ".replies");
  const auto exchanges =
      capture::ListExchanges(internal::AsBytes(calls), internal::AsBytes(replies));
  std::vector<SentRecord> records;
  for (size_t first = 0; first < exchanges.size(); first += 3) {
    for (const auto part : {&capture::Exchange::call, &capture::Exchange::reply}) {
      for (size_t i = first; i < std::min(first + 3, exchanges.size()); ++i) {
        const capture::Message& message = *(exchanges[i].*part);
        records.push_back({message.place.stream, std::string(internal::AsText(message.wire()))});
      }
    }
  }
  return records;
}

enum Mishap { kReordered = 1, kRepeated = 2, kLost = 4, kMidStream = 8, kCrowded = 16 };

struct Variant {
  const char* name;
  CaptureForm form{};
  int mishaps = 0;
  Route route{};
};

const Variant kVariants[] = {
    {"pcapng", {.file = File::kPcapng}},
    {"big-endian", {.file = File::kBigEndianNanoseconds}},
    {"VLAN", {.vlans = 1}},
    {"two VLANs, IPv6", {.vlans = 2, .ipv6 = true}},
    {"cooked", {.link = Link::kCooked, .options = true}},
    {"cooked 2", {.link = Link::kCooked2, .ipv6 = true, .options = true}},
    {"loopback", {.link = Link::kNull}},
    {"OpenBSD's loopback", {.link = Link::kLoop, .ipv6 = true}},
    {"raw", {.link = Link::kRaw}},
    {"IPoIB", {.link = Link::kIpoib}},
    {"offloaded", {.no_length = true}},
    {"fragments in a tunnel", {.tunnels = {{Tunnel::kGeneve}}, .fragment_size = 1232}},
    {"mirrored, with mishaps",
     {.tunnels = {{Tunnel::kMpls, 20, 21}, {Tunnel::kErspan2}}},
     kReordered | kRepeated | kLost},
    {"fragments", {.ipv6 = true, .fragment_size = 1232}},
    {"UDP", {.fragment_size = 1480}, 0, {.udp = true}},
    {"another port", {}, 0, {.server_port = 20490}},
    {"cut", {.snap_length = 400}},
    {"reordered", {}, kReordered},
    {"repeated", {}, kRepeated},
    {"lost", {}, kLost},
    {"mid-stream", {}, kMidStream, {.server_port = 20490}},
    {"among others", {}, kCrowded},
    {"all at once", {.file = File::kPcapng, .link = Link::kCooked, .ipv6 = true}, 31},
};

// Puts many other connections, of NFS and of noise, between the packets.
std::vector<Packet> Crowded(const std::vector<Packet>& packets, Route route, Entropy& entropy) {
  std::vector<std::vector<Packet>> connections = {packets};
  for (uint32_t i = 1; i <= 30; ++i) {
    route.client_port = 40000 + i;
    route.server_port = i % 2 == 0 ? 2049 : 443;
    std::string noise(3000, '\0');
    for (char& byte : noise) byte = static_cast<char>(entropy.Bits(8));
    connections.push_back(PacketsOf(
        {{0, i % 2 == 0 ? WriteCall(i, noise) : noise}, {1, i % 2 == 0 ? WriteReply(i) : noise}},
        1448, route));
    connections.push_back(
        {{.route = {route.client, route.client_port, 53, true}, .payload = noise.substr(0, i)}});
  }
  std::vector<Packet> mixed;
  for (size_t i = 0; i < packets.size(); ++i) {
    for (const std::vector<Packet>& connection : connections) {
      if (i < connection.size()) mixed.push_back(connection[i]);
    }
  }
  return mixed;
}

// Checks it against the truth too. Each has its own client, so that tshark can read all in one run.
std::string MakeVariant(const Variant& variant, const std::vector<SentRecord>& records,
                        uint32_t client) {
  SCOPED_TRACE(variant.name);
  Entropy entropy(client);
  Route route = variant.route;
  route.client = client;
  std::vector<Packet> packets;
  if (route.udp) {
    for (const SentRecord& record : records) {
      if (record.wire.size() < 60000)
        packets.push_back({route, record.sender, record.wire.substr(4)});
    }
    std::string capture = WriteCapture(packets, variant.form);
    EXPECT_EQ(ReadFindings(capture).messages.size(), packets.size());
    return capture;
  }
  packets = PacketsOf(records, 1448, route);
  if ((variant.mishaps & kMidStream) != 0) {
    const auto is_full = [](const Packet& packet) { return packet.payload.size() == 1448; };
    packets.erase(packets.begin(), std::find_if(packets.begin(), packets.end(), is_full) + 1);
  }
  if ((variant.mishaps & kLost) != 0) Lose(packets, 12, entropy);
  if ((variant.mishaps & kReordered) != 0) Reorder(packets, 5, entropy);
  if ((variant.mishaps & kRepeated) != 0) Repeat(packets, 5, entropy);
  const bool is_crowded = (variant.mishaps & kCrowded) != 0;
  std::string capture =
      WriteCapture(is_crowded ? Crowded(packets, route, entropy) : packets, variant.form);
  Findings found = ReadFindings(capture);
  const size_t others = std::erase_if(found.messages, [](const capture::Message& message) {
    return !message.place.connection->ends[0].ends_with(":900");
  });
  EXPECT_EQ(others, is_crowded ? 30 : 0);
  constexpr size_t kHeaders = 14 + 20 + 24;
  EXPECT_EQ(Judge(records, packets, found, 1000, variant.form.snap_length - kHeaders), "");
  return capture;
}

TEST(Capture, HasEveryMessageThatTsharkFinds) {
  std::deque<TempFile> files;
  std::vector<std::string> names;
  const std::vector<SentRecord> recordings[] = {Recorded("v4.2"), Recorded("block-layout")};
  for (const char* name : {"v4.2", "block-layout"}) {
    files.emplace_back(*ReadWholeFile(absl::StrCat("tests/captures/", name, ".pcap")));
    names.emplace_back(name);
  }
  for (const Variant& variant : kVariants) {
    for (size_t i = 0; i < (variant.mishaps != 0 ? 2 : 1); ++i) {
      files.emplace_back(MakeVariant(variant, recordings[i], files.size()));
      names.emplace_back(variant.name);
    }
  }
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";

  std::string paths;
  for (const TempFile& file : files) paths += " " + file.path();
  const TempFile merged;
  const ProgramResult tshark = Shell(absl::StrCat(
      "mergecap -a -I none -w ", merged.path(), paths, " && tshark -n -r ", merged.path(),
      " -Y rpc -T fields -e frame.interface_id -e rpc.xid -e rpc.msgtyp"));
  ASSERT_EQ(tshark.exit_code, 0) << tshark.err;
  std::vector<std::set<std::string>> theirs(files.size());
  for (const auto line : absl::StrSplit(tshark.out, '\n', absl::SkipEmpty())) {
    const std::vector<std::string> fields = absl::StrSplit(line, '\t');
    const std::vector<std::string> xids = absl::StrSplit(fields.at(1), ',', absl::SkipEmpty());
    const std::vector<std::string> types = absl::StrSplit(fields.at(2), ',');
    for (size_t i = 0; i < xids.size(); ++i)
      theirs.at(std::stoi(fields[0])).insert(xids[i] + " " + types.at(i));
  }
  size_t total = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    std::set<std::string> ours;
    for (const capture::Message& message : ReadFindings(*ReadWholeFile(files[i].path())).messages) {
      ours.insert(absl::StrFormat("0x%08x %d", message.xid().value_or(0), message.is_reply()));
    }
    total += ours.size();
    absl::PrintF("%-20s tshark %3d, nfsxdr %3d\n", names[i], theirs[i].size(), ours.size());
    EXPECT_FALSE(theirs[i].empty()) << names[i];
    for (const std::string& message : theirs[i])
      EXPECT_TRUE(ours.contains(message)) << names[i] << ": " << message;
  }
  EXPECT_EQ(ReadFindings(*ReadWholeFile(merged.path())).messages.size(), total);
}

}  // namespace
}  // namespace nfsxdr::testing
