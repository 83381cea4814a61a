// Tunnels, the traffic that is not read, and the forms of pcapng, with tshark as the judge.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nfsxdr/walk/wire.h"
#include "tests/cli/capture_trial.h"
#include "tests/support/subprocess.h"
#include "tests/support/tshark.h"

namespace nfsxdr::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using File = CaptureForm::File;

std::vector<SentRecord> TwoWrites(char filler = 'x') {
  const std::string data(300, filler);
  return {{0, WriteCall(1, data)}, {1, WriteReply(1)}, {0, WriteCall(2, data)}, {1, WriteReply(2)}};
}

std::vector<std::string> Tshark(const std::string& capture, const std::string& arguments) {
  const TempFile file(capture);
  const ProgramResult result = RunProgram(
      {"bash", "-c", absl::StrCat("tshark -n -r ", file.path(), " -T fields ", arguments)});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  return absl::StrSplit(result.out, '\n', absl::SkipEmpty());
}

// Each message's packet and xid.
std::vector<std::string> Places(const Findings& found) {
  std::vector<std::string> places;
  places.reserve(found.messages.size());
  for (const capture::Message& message : found.messages) {
    places.push_back(absl::StrFormat("%d\t0x%08x", message.place.packet, *message.xid()));
  }
  return places;
}

TEST(Tunnels, GiveTheMessagesThatTsharkFinds) {
  std::vector<CaptureForm> forms;
  for (int kind = 0; kind < Tunnel::kKinds; ++kind) {
    for (const int versions : {0, 1, 2, 3}) {
      forms.push_back({.ipv6 = versions % 2 == 1,
                       .tunnels = {{static_cast<Tunnel::Kind>(kind), 20, 0, versions >= 2}}});
    }
  }
  forms.push_back({.vlans = 3,
                   .tunnels = {{Tunnel::kIpInIp},
                               {Tunnel::kGeneve},
                               {Tunnel::kMpls},
                               {Tunnel::kVlan},
                               {Tunnel::kErspan3}}});
  forms.push_back({.tunnels = {{Tunnel::kNsh}, {Tunnel::kGpe}}});
  forms.push_back({.tunnels = {{Tunnel::kMpls}, {Tunnel::kGre}}});
  std::string capture = CaptureWriter().Header();
  const size_t header = capture.size();
  for (uint32_t i = 0; i < forms.size(); ++i) {
    capture += WriteCapture(PacketsOf(TwoWrites(), 200, {i + 1}), forms[i]).substr(header);
  }
  const Findings found = ReadFindings(capture);
  EXPECT_EQ(found.pairs, 2 * forms.size());
  EXPECT_THAT(found.unread, IsEmpty());
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  EXPECT_EQ(Places(found),
            Tshark(capture, "-d udp.port==8472,vxlan -Y rpc -e frame.number -e rpc.xid"));
}

TEST(Tunnels, NestInAnyOrder) {
  const std::vector<Packet> packets = PacketsOf(TwoWrites(), 200);
  for (int seed = 0; seed < 300; ++seed) {
    Entropy entropy(seed);
    CaptureForm form = {.ipv6 = entropy.OneIn(2),
                        .fragment_size = entropy.OneIn(4) ? 96 : SIZE_MAX};
    for (size_t depth = 2 + entropy.UpTo(4); depth > 0; --depth) {
      form.tunnels.push_back({static_cast<Tunnel::Kind>(entropy.UpTo(Tunnel::kKinds - 1)), 20,
                              entropy.OneIn(3) ? 21U : 0U, entropy.OneIn(2)});
    }
    const Findings found = ReadFindings(WriteCapture(packets, form));
    EXPECT_EQ(Judge(TwoWrites(), packets, found), "") << "seed " << seed;
    EXPECT_EQ(found.pairs, 2) << "seed " << seed;
  }
}

TEST(Tunnels, AreNamedPastTheirLimit) {
  const std::vector<Packet> packets = PacketsOf(TwoWrites(), 1448);
  CaptureForm form = {.tunnels = std::vector<Tunnel>(16)};
  EXPECT_EQ(ReadFindings(WriteCapture(packets, form)).pairs, 2);
  form.tunnels.emplace_back();
  EXPECT_THAT(ReadFindings(WriteCapture(packets, form)).unread,
              ElementsAre(Pair("more than 16 tunnels and tags", packets.size())));
}

// Takes a record from each in turn.
std::string Interleaved(const std::vector<std::pair<std::vector<Packet>, CaptureForm>>& parts) {
  std::multimap<size_t, std::string> records;
  for (const auto& [packets, form] : parts) {
    CaptureWriter writer(form);
    size_t turn = 0;
    for (const Packet& packet : packets) {
      for (std::string& record : writer.Records(packet)) records.emplace(turn++, std::move(record));
    }
  }
  std::string capture = CaptureWriter().Header();
  for (const auto& [turn, record] : records) capture += record;
  return capture;
}

TEST(Tunnels, KeepTenantsWithTheSameAddressesApart) {
  enum Case { kTwins, kOtherNumbers, kMidStream, kUdp };
  const auto packets = [](Case which, char filler) {
    std::vector<Packet> all =
        PacketsOf(TwoWrites(filler), 200, {}, which == kOtherNumbers ? filler * 100 : 1000);
    if (which == kMidStream) all.erase(all.begin(), all.begin() + 3);
    if (which != kUdp) return all;
    all.clear();
    for (const auto& [sender, wire] : TwoWrites(filler))
      all.push_back({{.udp = true}, sender, wire.substr(4)});
    return all;
  };
  for (const Tunnel::Kind kind : {Tunnel::kVlan, Tunnel::kMpls, Tunnel::kIpInIp, Tunnel::kNvgre,
                                  Tunnel::kErspan2, Tunnel::kVxlan, Tunnel::kGeneve}) {
    for (const Case which : {kTwins, kOtherNumbers, kMidStream, kUdp}) {
      for (const uint32_t back : {0, 100}) {
        SCOPED_TRACE(absl::StrCat("kind ", kind, ", case ", which, ", back ", back));
        const auto form = [&](uint32_t id) {
          return CaptureForm{.tunnels = {{kind, id, id + back}}, .fragment_size = 96};
        };
        const Findings found = ReadFindings(
            Interleaved({{packets(which, 'a'), form(20)}, {packets(which, 'b'), form(21)}}));
        EXPECT_EQ(found.pairs, 4);
        std::map<std::string, std::string> written;
        for (const capture::Message& message : found.messages) {
          if (message.is_reply()) continue;
          written[message.place.connection->Host(1)] += internal::AsText(message.bytes().last(300));
        }
        EXPECT_THAT(written, ElementsAre(Pair(HasSubstr("20"), std::string(600, 'a')),
                                         Pair(HasSubstr("21"), std::string(600, 'b'))));
      }
    }
  }
}

TEST(Tunnels, DoNotSplitAConnectionThatShowsInSeveral) {
  const std::vector<Packet> packets = PacketsOf(TwoWrites(), 200);
  const CaptureForm first = {.tunnels = {{Tunnel::kVlan, 20}}};
  const CaptureForm second = {.tunnels = {{Tunnel::kVlan, 21}}};
  const CaptureForm routed = {.hops = 63, .tunnels = second.tunnels};
  std::vector<std::string> captures = {Interleaved({{packets, first}, {packets, {}}}),
                                       Interleaved({{packets, first}, {packets, routed}})};
  // The route changes, at any packet after the first two of data.
  for (auto turn = packets.begin() + 7; turn != packets.end(); ++turn) {
    captures.push_back(
        WriteCapture({packets.begin(), turn}, first) +
        WriteCapture({turn, packets.end()}, second).substr(CaptureWriter().Header().size()));
  }
  for (const std::string& capture : captures) {
    const Findings found = ReadFindings(capture);
    EXPECT_EQ(Judge(TwoWrites(), packets, found), "");
    EXPECT_EQ(found.closed, 1);
  }
}

std::string UdpFrame(uint16_t port, const std::string& payload, uint16_t from = 50000) {
  return IpFrame(17, Fields({{from, 2}, {port, 2}, {8 + payload.size(), 2}, {0, 2}}) + payload);
}

std::string CaptureOf(const std::vector<std::string>& frames) {
  const CaptureWriter writer;
  std::string capture = writer.Header();
  for (const std::string& frame : frames) capture += writer.Record(frame);
  return capture;
}

TEST(Unread, PacketsAreNamed) {
  const std::string noise(60, 'n');
  const std::string nfs = UdpFrame(2049, WriteCall(1, "").substr(4));
  const std::string send = Fields({{0x0400ffff, 4}, {17, 4}, {0, 4}}) + noise;
  const struct {
    std::string frame;
    const char* name;
    const char* tsharks;  // A protocol that tshark finds in it.
  } cases[] = {
      {UdpFrame(4791, send), "RDMA (RoCE)", "infiniband"},
      {EthernetFrame(
           0x8915, Fields({{0x60000000, 4}, {72, 2}, {0x1b40, 2}}) + std::string(32, '\0') + send),
       "RDMA (RoCE)", "infiniband"},
      {IpFrame(50, noise), "IPsec", "esp"},
      {UdpFrame(4500, noise), "IPsec", "esp"},
      {EthernetFrame(0x88e5, Fields({{0x0c00, 2}, {1, 4}}) + noise), "MACsec", "macsec"},
      {UdpFrame(51820, Fields({{0x04000000, 4}}) + noise), "WireGuard", "wg"},
      {UdpFrame(1194, noise), "OpenVPN", "openvpn"},
      {IpFrame(108, noise), "compressed IP", "ipcomp"},
      {IpFrame(132, noise), "IP protocol 132", "sctp"},
      {IpFrame(47, Fields({{0x3001880b, 4}}) + noise), "PPTP", "gre"},
      {IpFrame(47, Fields({{0x883e, 4}}) + noise), "EtherType 0x883e", "gre"},
      {IpFrame(47, Fields({{0x100088be, 4}, {0, 4}}) + noise), "an unknown protocol in ERSPAN",
       "erspan"},
      {UdpFrame(4790, Fields({{0x0c000009, 4}, {0, 4}}) + noise),
       "an unknown protocol in VXLAN-GPE", "udp"},
      {EthernetFrame(0x8847, Fields({{0x14140, 4}}) + std::string(60, 'z')),
       "an unknown protocol in MPLS", "mpls"},
      {EthernetFrame(0x22f3, Fields({{0, 6}}) + nfs), "EtherType 0x22f3", "trill"},
      {UdpFrame(9999, Fields({{0x08000000, 4}, {0x100, 4}}) + nfs), "a tunnel on UDP port 9999",
       "udp"},
      {UdpFrame(2049, noise), "another protocol on NFS's port", "udp"},
      {EthernetFrame(0x0800, "z"), "malformed headers", "ip"},
  };
  std::vector<std::string> frames;
  for (const auto& test : cases) {
    frames.push_back(test.frame);
    const std::string mirrored = IpFrame(47, Fields({{0x88be, 4}}) + test.frame);
    EXPECT_THAT(ReadFindings(CaptureOf({test.frame, mirrored})).unread,
                ElementsAre(Pair(test.name, 2)));
  }
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  const std::vector<std::string> protocols = Tshark(CaptureOf(frames), "-e frame.protocols");
  for (size_t i = 0; i < frames.size(); ++i)
    EXPECT_THAT(protocols.at(i), HasSubstr(cases[i].tsharks));
}

TEST(Unread, ConnectionsAreNamed) {
  const std::string hello = Fields({{0x160301, 3}, {40, 2}}) + std::string(40, 'h');
  const std::string secret = Fields({{0x170303, 3}, {40, 2}}) + std::string(40, 's');
  const std::string probe =
      Fields({{0x80000028, 4}, {1, 4}, {2, 8}, {100003, 4}, {4, 4}, {7, 8}, {0, 4}, {0, 8}});
  const std::string answer =
      Fields({{0x80000020, 4}, {1, 4}, {1, 4}, {0, 8}, {8, 4}}) + "STARTTLS" + Fields({{0, 4}});
  const std::string send = Fields({{46, 2},
                                   {0x4143, 2},
                                   {0, 8},
                                   {5, 4},
                                   {0, 4},
                                   {9, 4},
                                   {1, 4},
                                   {32, 4},
                                   {0, 8},
                                   {0, 8},
                                   {0, 4}});
  const struct {
    std::vector<SentRecord> records;
    uint16_t port;
    bool has_start;
    const char* name;
    uint64_t packets;
  } cases[] = {
      {{{0, probe}, {1, answer}, {0, hello}, {1, hello}, {0, secret}},
       20490,
       true,
       "RPC inside TLS",
       3},
      {{{0, hello}, {1, hello}}, 2049, true, "RPC inside TLS", 2},
      {{{0, secret}, {1, secret}}, 2049, false, "RPC inside TLS", 2},
      {{{0, hello + "\6sunrpc"}, {1, hello}}, 20490, false, "RPC inside TLS", 2},
      {{{0, "MPA ID Req Frame"}, {1, "MPA ID Rep Frame"}, {0, send}},
       20049,
       true,
       "RDMA (iWARP)",
       3},
      {{{0, send}, {1, send}}, 20049, false, "RDMA (iWARP)", 2},
      {{{0, "SSH-2.0-OpenSSH_9.2p1\r\n"}, {1, secret.substr(5)}},
       2049,
       true,
       "another protocol on NFS's port",
       2},
  };
  for (const auto& test : cases) {
    std::vector<Packet> packets = PacketsOf(test.records, 1448, {.server_port = test.port});
    if (!test.has_start) packets.erase(packets.begin(), packets.begin() + 3);
    EXPECT_THAT(ReadFindings(WriteCapture(packets)).unread,
                ElementsAre(Pair(test.name, test.packets)));
  }
  const std::vector<Packet> web = PacketsOf({{0, hello}, {1, secret}}, 1448, {1, 2049, 443});
  EXPECT_THAT(ReadFindings(WriteCapture(web)).unread, IsEmpty());
}

TEST(Unread, IsAPacketWithoutItsHeaders) {
  CaptureWriter writer({.fragment_size = 96});
  const std::vector<std::string> parts =
      writer.Records({{.udp = true}, 0, WriteCall(1, "data").substr(4)});
  const std::string cut = WriteCapture({{}}, {.tunnels = {{Tunnel::kVxlan}}, .snap_length = 68});
  for (const std::string& capture : {writer.Header() + parts.at(1), cut}) {
    EXPECT_THAT(ReadFindings(capture).unread,
                ElementsAre(Pair("headers that are cut off or lost", 1)));
  }
}

TEST(Unread, KindsAreBounded) {
  std::vector<std::string> frames;
  for (uint16_t type = 0x7000; type < 0x7100; ++type) frames.push_back(EthernetFrame(type, "data"));
  const Findings found = ReadFindings(CaptureOf(frames));
  EXPECT_EQ(found.unread.size(), capture::kMaxUnreadKinds);
  EXPECT_EQ(found.unread.at("yet other kinds"), frames.size() - capture::kMaxUnreadKinds + 1);
}

TEST(Unread, IsNoChatter) {
  const std::string noise(60, 'n');
  std::vector<std::string> frames = {
      EthernetFrame(0x0806, noise),
      EthernetFrame(0x88cc, noise),
      EthernetFrame(38, "\x42\x42\x03" + noise),  // Spanning tree.
      EthernetFrame(0x8899, noise).replace(0, 6, 6, '\xff'),
      IpFrame(1, Fields({{0x0303, 2}, {0, 6}}) + UdpFrame(2049, noise).substr(14)),
      IpFrame(112, noise),
      UdpFrame(53, noise, 2049),
      UdpFrame(4789, noise, 53),
      UdpFrame(4500, "\xff"),
      UdpFrame(4789, Fields({{0x08000000, 4}, {0x100, 4}}) + EthernetFrame(0x0806, noise)),
  };
  Entropy entropy(1);
  for (int i = 0; i < 2000; ++i) {
    std::string random(entropy.UpTo(200), '\0');
    for (char& byte : random) byte = static_cast<char>(entropy.Bits(8));
    frames.push_back(UdpFrame(443, random));
  }
  frames.push_back(UdpFrame(4791, WriteReply(1).substr(4), 2049));
  const Findings found = ReadFindings(CaptureOf(frames));
  EXPECT_THAT(found.unread, IsEmpty());
  EXPECT_EQ(found.messages.size(), 1);
}

TEST(Pcapng, IsReadAsByTshark) {
  std::string capture;
  uint32_t client = 0;
  for (const File file : {File::kSimpleBlocks, File::kBigEndianPcapng, File::kPcapng}) {
    for (const uint32_t snap_length : {201, 65535}) {
      capture += WriteCapture(PacketsOf(TwoWrites(), 1448, {++client}),
                              {.file = file, .snap_length = snap_length});
    }
  }
  // Blocks that are no packets. Wireshark gives the second a number.
  capture += PcapngBlock(0x7777, std::string(3 << 20, 'u')) + PcapngBlock(0xbad, "custom block");
  capture +=
      WriteCapture(PacketsOf(TwoWrites(), 1448, {++client}), {.file = File::kBigEndianPcapng});
  const Findings found = ReadFindings(capture);
  EXPECT_TRUE(found.status.ok()) << found.status;
  EXPECT_EQ(found.pairs, 2 * client);
  EXPECT_EQ(found.messages.at(0).wire().size(), 201 - 14 - 20 - 24);
  EXPECT_EQ(found.messages.at(0).damage, capture::Damage::kSnapped);
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  EXPECT_EQ(Places(found), Tshark(capture, "-Y rpc -e frame.number -e rpc.xid"));
}

TEST(Pcapng, HasTheTimesThatTsharkGives) {
  std::string capture;
  for (const bool big : {false, true}) {
    capture += CaptureWriter({.file = big ? File::kBigEndianPcapng : File::kPcapng}).Header();
    uint32_t number = 0;
    for (const uint8_t resolution : {0, 3, 9, 0x8a}) {
      const std::string frame = UdpFrame(2049, WriteCall(++number, "").substr(4));
      const std::string rest =
          Fields({{0, 4}, {123456789, 4}, {frame.size(), 4}, {frame.size(), 4}}, big) + frame;
      capture +=
          PcapngBlock(
              1, Fields({{1, 2}, {0, 6}, {9, 2}, {1, 2}, {resolution, 1}, {0, 3}, {0, 4}}, big),
              big) +
          PcapngBlock(6, Fields({{number, 4}}, big) + rest, big) +
          PcapngBlock(2, Fields({{number, 2}, {5, 2}}, big) + rest, big);
    }
  }
  std::multiset<std::string> times;
  for (const capture::Message& message : ReadFindings(capture).messages) {
    const int64_t time = message.place.time.time_since_epoch().count();
    times.insert(absl::StrFormat("%d.%09d", time / 1'000'000'000, time % 1'000'000'000));
  }
  EXPECT_EQ(times.count("123456.789000000"), 4);
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  EXPECT_THAT(times, ::testing::UnorderedElementsAreArray(Tshark(capture, "-e frame.time_epoch")));
}

TEST(Pcapng, AddsAnInterfacesOffsetToItsTimes) {
  const std::string frame = UdpFrame(2049, WriteCall(1, "").substr(4));
  const Findings found = ReadFindings(
      CaptureWriter({.file = File::kPcapng}).Header() +
      PcapngBlock(1, Fields({{1, 2}, {0, 6}, {14, 2}, {8, 2}, {100, 8}}, false)) +
      PcapngBlock(6, Fields({{1, 4}, {0, 4}, {7, 4}, {frame.size(), 4}, {frame.size(), 4}}, false) +
                         frame));
  EXPECT_EQ(found.messages.at(0).place.time.time_since_epoch().count(), 100'000'007'000);
}

TEST(Pcapng, SaysWhatIsWrongAndKeepsWhatCameBefore) {
  const std::string good = WriteCapture(PacketsOf(TwoWrites(), 1448), {.file = File::kPcapng});
  const std::pair<std::string, const char*> cases[] = {
      {"\6", "after packet 10: the capture is cut off"},
      {Fields({{6, 4}, {0xfffffff0, 4}}, false), "cut off"},
      {Fields({{6, 4}, {8, 4}}, false), "shorter than its header"},
      {Fields({{7, 4}, {12, 4}, {16, 4}}, false), "two lengths differ"},
      {PcapngBlock(0x0a0d0d0a, std::string(16, 'x')), "no byte order"},
      {PcapngBlock(0x0a0d0d0a, Fields({{0x1a2b3c4d, 4}, {2, 4}, {0, 8}}, false)), "version 1"},
      {PcapngBlock(1, ""), "interface's block is too short"},
      {PcapngBlock(1, Fields({{1, 8}, {9, 2}, {99, 2}}, false)), "option passes"},
      {PcapngBlock(1, Fields({{1, 8}, {9, 2}, {1, 2}, {20, 4}}, false)), "ticks are too short"},
      {PcapngBlock(6, ""), "packet's block is too short"},
      {PcapngBlock(6, Fields({{1, 4}, {0, 8}, {0, 8}}, false)), "interface is unknown"},
      {PcapngBlock(3, Fields({{99, 4}}, false)), "packet passes"},
  };
  for (const auto& [bad, complaint] : cases) {
    const Findings found = ReadFindings(good + bad);
    EXPECT_THAT(std::string(found.status.message()), HasSubstr(complaint));
    EXPECT_EQ(found.pairs, 2);
  }
}

}  // namespace
}  // namespace nfsxdr::testing
