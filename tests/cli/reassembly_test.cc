// What the capture reader finds in connections whose true messages are known.

#include <malloc.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nfsxdr/walk/wire.h"
#include "tests/cli/capture_trial.h"

namespace nfsxdr::testing {
namespace {

using ::testing::HasSubstr;

// WRITEs and READs, up to three at a time. With `plant`, their data holds records of other xids.
std::vector<SentRecord> Workload(Entropy& entropy, bool plant) {
  const auto data = [&] {
    std::string bytes(entropy.UpTo(4000), entropy.OneIn(2) ? 'x' : '\0');
    const auto xid = static_cast<uint32_t>(0x70000000 + entropy.Bits(24));
    if (plant)
      bytes.insert(entropy.UpTo(bytes.size()), WriteCall(xid, "a") + WriteReply(xid))
          .append(8, 'y');
    return bytes;
  };
  std::vector<SentRecord> records;
  for (uint32_t xid = 1; xid < 40;) {
    const bool writes = entropy.OneIn(2);
    const uint32_t first = std::exchange(xid, xid + 1 + entropy.UpTo(2));
    for (uint32_t i = first; i < xid; ++i)
      records.push_back({0, WriteCall(i, writes ? data() : "")});
    for (uint32_t i = first; i < xid; ++i)
      records.push_back({1, writes ? WriteReply(i) : ReadReply(i, data())});
  }
  return records;
}

TEST(Reassembly, FindsEveryWholeMessageAndNoOther) {
  for (int seed = 0; seed < 120; ++seed) {
    Entropy entropy(seed);
    const bool plant = seed % 2 == 1;
    const std::vector<SentRecord> records = Workload(entropy, plant);
    const uint32_t first_sequence = entropy.OneIn(2) ? 1000 : 0xffffc000;
    const Route route = {.server_port = static_cast<uint16_t>(entropy.OneIn(2) ? 2049 : 20490)};
    std::vector<Packet> packets =
        PacketsOf(records, entropy.OneIn(2) ? 1448 : 536, route, first_sequence);
    if (!plant && entropy.OneIn(2))
      packets.erase(packets.begin(), packets.begin() + 3 + entropy.UpTo(30));
    if (entropy.OneIn(3)) packets.resize(packets.size() - 3 - entropy.UpTo(10));
    // Each side's first packet stays, and stays first. Before it, there is no telling.
    auto rest = packets.begin();
    for (bool sent[2] = {}; rest != packets.end() && !(sent[0] && sent[1]); ++rest)
      sent[rest->sender] |= !rest->payload.empty();
    std::vector<Packet> later(rest, packets.end());
    packets.erase(rest, packets.end());
    if (!entropy.OneIn(4)) Lose(later, entropy.OneIn(2) ? 5 : 30, entropy);
    if (entropy.OneIn(2)) Reorder(later, 6, entropy);
    if (entropy.OneIn(2)) Repeat(later, 6, entropy);
    packets.insert(packets.end(), later.begin(), later.end());
    EXPECT_EQ(Judge(records, packets, ReadFindings(WriteCapture(packets)), first_sequence), "")
        << "seed " << seed;
  }
}

std::vector<SentRecord> ThreeWrites(uint32_t xid = 1) {
  std::vector<SentRecord> records;
  for (uint32_t i = xid; i < xid + 3; ++i) {
    records.insert(records.end(), {{0, WriteCall(i, std::string(2048, 'x'))}, {1, WriteReply(i)}});
  }
  return records;
}

TEST(Reassembly, TakesOneByteAtATime) {
  const std::vector<Packet> packets = PacketsOf(ThreeWrites(), 1, {.server_port = 5});
  EXPECT_EQ(Judge(ThreeWrites(), packets, ReadFindings(WriteCapture(packets))), "");
}

TEST(Reassembly, StartsAtAnyByte) {
  const std::vector<Packet> whole = PacketsOf(ThreeWrites(), 1448);
  for (size_t cut = 1; cut < 100; ++cut) {
    std::vector<Packet> packets(whole.begin() + 3, whole.end());
    packets[0].sequence += cut;
    packets[0].payload.erase(0, cut);
    EXPECT_EQ(Judge(ThreeWrites(), packets, ReadFindings(WriteCapture(packets))), "") << cut;
  }
  std::vector<Packet> swapped(whole.begin() + 3, whole.end());
  std::swap(swapped[0], swapped[1]);
  EXPECT_EQ(ReadFindings(WriteCapture(swapped)).pairs, 3);
}

TEST(Reassembly, NamesEachLossWithItsPlace) {
  // After the handshake, each exchange is two packets and one.
  const auto without = [](size_t index) {
    std::vector<Packet> packets = PacketsOf(ThreeWrites(), 1448);
    packets.erase(packets.begin() + index);
    return ReadFindings(WriteCapture(packets));
  };
  Findings found = without(6);
  ASSERT_EQ(found.gaps.size(), 1);
  EXPECT_EQ(found.gaps[0].place.Name(), "test: packet 9, 10.0.0.1:900 > 192.0.2.1:2049");
  EXPECT_EQ(found.gaps[0].place.offset, 2140);
  EXPECT_EQ(found.gaps[0].Text(),
            "lost 1448 bytes in packets that the capture lacks; skipped 692 bytes more");
  EXPECT_EQ(found.messages.size(), 5);

  found = without(7);
  EXPECT_EQ(found.pairs, 3);
  EXPECT_EQ(
      found.messages.at(2).DamageText(),
      "a packet of the record at offset 2140 was lost, so the last 692 bytes cannot be decoded");

  // Only an acknowledgement shows this one.
  std::vector<Packet> packets = PacketsOf(ThreeWrites(), 1448);
  packets.resize(13);
  packets.erase(packets.begin() + 11);
  found = ReadFindings(WriteCapture(packets));
  ASSERT_EQ(found.gaps.size(), 1);
  EXPECT_EQ(found.gaps[0].lost, 64);
}

TEST(Reassembly, WaitsForASegmentThatIsSentAgain) {
  TcpScript script;
  script.Open();
  script.Send(0, WriteCall(1, std::string(4000, 'x')));
  std::vector<Packet> packets = script.packets;
  std::rotate(packets.begin() + 3, packets.begin() + 4, packets.end());
  packets.back().delay = 30'000'000;
  const Findings found = ReadFindings(WriteCapture(packets));
  EXPECT_TRUE(found.gaps.empty());
  EXPECT_EQ(found.messages.at(0).damage, capture::Damage::kNone);
}

TEST(Reassembly, TellsConnectionsOnTheSamePortsApart) {
  for (const int ending : {0, 1, 2}) {
    SCOPED_TRACE(ending);
    std::vector<Packet> packets = PacketsOf(ThreeWrites(), 1448);
    std::vector<Packet> next = PacketsOf(ThreeWrites(), 1448, {}, 0x90000000);
    if (ending == 1) packets.resize(packets.size() - 3);
    if (ending == 2) next.erase(next.begin(), next.begin() + 3);
    packets.push_back(packets[3]);
    packets.insert(packets.end(), next.begin(), next.end());
    const Findings found = ReadFindings(WriteCapture(packets));
    EXPECT_EQ(found.pairs, 6);
    ASSERT_EQ(found.messages.size(), 12);
    EXPECT_EQ(found.messages.back().place.connection->number, 2);
    EXPECT_EQ(found.closed, 2);
  }
}

TEST(Reassembly, IgnoresStrayPackets) {
  for (const uint8_t flags : {Packet::kSyn, Packet::kReset, Packet::kAck}) {
    std::vector<Packet> packets = PacketsOf(ThreeWrites(), 1448);
    const std::vector<Packet> real = packets;
    Packet stray = packets[5];
    stray.flags = flags;
    stray.ack += 1000000;
    packets.insert(packets.begin() + 7, stray);
    const Findings found = ReadFindings(WriteCapture(packets));
    EXPECT_EQ(Judge(ThreeWrites(), real, found), "");
    EXPECT_TRUE(found.gaps.empty());
  }
}

TEST(Reassembly, TakesNoFileOfAnotherProtocolForRpc) {
  TcpScript web = {.route = {.client_port = 40000, .server_port = 80}};
  web.Open();
  web.Send(0, "GET /calls HTTP/1.0\r\n\r\n");
  web.Send(1, "HTTP/1.0 200 OK\r\n\r\n");
  for (const SentRecord& record : ThreeWrites()) web.Send(1, record.wire);
  web.Close();
  EXPECT_THAT(std::string(ReadFindings(WriteCapture(web.packets)).status.message()),
              HasSubstr("no RPC message"));

  // But calls that are answered are real, whatever came before them.
  TcpScript proxy = {.route = {.server_port = 3128}};
  proxy.Open();
  proxy.Send(0, "CONNECT server:2049 HTTP/1.0\r\n\r\n");
  proxy.Send(1, "HTTP/1.0 200 OK\r\n\r\n");
  for (const SentRecord& record : ThreeWrites()) proxy.Send(record.sender, record.wire);
  EXPECT_EQ(ReadFindings(WriteCapture(proxy.packets)).pairs, 3);
}

TEST(Reassembly, JoinsIpFragmentsInAnyOrderAndNamesALostOne) {
  for (const bool ipv6 : {false, true}) {
    CaptureWriter writer({.ipv6 = ipv6, .fragment_size = 1480});
    const auto call = [&](uint32_t xid) {
      return writer.Records(
          {.route = {.udp = true}, .payload = WriteCall(xid, std::string(4000, 'x')).substr(4)});
    };
    const std::vector<std::string> a = call(1);
    const std::vector<std::string> b = call(2);
    const Findings found =
        ReadFindings(writer.Header() + a[2] + b[0] + a[1] + a[1] + b[2] + a[0] + a[0]);
    ASSERT_EQ(found.messages.size(), 2);
    EXPECT_TRUE(internal::AsText(found.messages[0].bytes()) ==
                WriteCall(1, std::string(4000, 'x')).substr(4));
    EXPECT_EQ(found.messages[1].DamageText(),
              "a packet of the datagram was lost, so the last 2616 bytes cannot be decoded");
  }
}

TEST(Reassembly, GoesOnAfterARecordThatIsTooLong) {
  const std::vector<SentRecord> records = {
      {0, WriteCall(1, std::string(16 << 20, 'x'))}, {0, WriteCall(2, "")}, {1, WriteReply(2)}};
  const Findings found = ReadFindings(WriteCapture(PacketsOf(records, 60000)));
  ASSERT_EQ(found.messages.size(), 3);
  EXPECT_EQ(found.pairs, 1);
  EXPECT_EQ(found.messages[2].damage, capture::Damage::kTooLong);
}

TEST(Reassembly, KeepsAnRpcConnectionThroughAFloodOfOthers) {
  std::vector<Packet> packets = PacketsOf(ThreeWrites(), 1448);
  const std::vector<Packet> real = packets;
  for (uint32_t client = 2; client < 100; ++client) {
    packets.insert(packets.begin() + 7, {.route = {client}, .flags = Packet::kSyn});
  }
  EXPECT_EQ(Judge(ThreeWrites(), real, ReadFindings(WriteCapture(packets), {.flows = 8})), "");
}

// A capture that is made as it is read. It notes the most heap in use, in each half.
class EndlessCapture final : public capture::Source {
 public:
  EndlessCapture(std::function<std::string(CaptureWriter&, uint32_t)> next, const CaptureForm& form)
      : Source("endless"), next_(std::move(next)), writer_(form), pending_(writer_.Header()) {}

  size_t peaks[2] = {};

 private:
  static constexpr uint32_t kSteps = 9000;

  absl::StatusOr<size_t> Fetch(std::span<std::byte> to) override {
    while (pending_.size() < to.size() && step_ < kSteps) pending_ += next_(writer_, step_++);
    size_t& peak = peaks[step_ > kSteps / 2];
    peak = std::max(peak, mallinfo2().uordblks + mallinfo2().hblkhd);
    const size_t count = pending_.copy(reinterpret_cast<char*>(to.data()), to.size());
    pending_.erase(0, count);
    return count;
  }

  std::function<std::string(CaptureWriter&, uint32_t)> next_;
  CaptureWriter writer_;
  std::string pending_;
  uint32_t step_ = 0;
};

TEST(Reassembly, TakesNoMoreMemoryForALongerCapture) {
  if (mallinfo2().uordblks == 0) GTEST_SKIP() << "a sanitizer's heap has no statistics";
  const std::string data(1000, 'x');
  const uint32_t size = WriteCall(0, data).size();
  const std::pair<const char*, std::function<Packet(uint32_t)>> cases[] = {
      {"calls that get no reply",
       [&](uint32_t i) { return Packet{{}, 0, WriteCall(i, data), i * size}; }},
      {"a connection for each packet",
       [&](uint32_t i) { return Packet{{i}, 0, WriteCall(i, data + data).substr(0, size)}; }},
      {"every other segment lost",
       [&](uint32_t i) { return Packet{{}, 0, WriteCall(i, data), 2 * i * size}; }},
      {"no RPC", [&](uint32_t i) { return Packet{{.server_port = 80}, 0, data, i * 1000}; }},
      {"only first IP fragments",
       [&](uint32_t i) { return Packet{{.udp = true}, 0, WriteCall(i, data + data).substr(4)}; }},
  };
  struct : capture::TrafficSink {
    void OnExchange(const capture::Exchange&) override {}
    void OnGap(const capture::Gap&) override {}
  } sink;
  for (const auto& test : cases) {
    EndlessCapture capture(
        [&](CaptureWriter& writer, uint32_t i) { return writer.Records(test.second(i))[0]; },
        {.fragment_size = 1480});
    const absl::Status status = capture::ReadCapture(
        capture, sink, {.flows = 64, .unfinished = 256 << 10, .unanswered = 256 << 10});
    EXPECT_EQ(status.ok(), test.first != std::string("no RPC")) << status;
    EXPECT_LT(capture.peaks[1], capture.peaks[0] + (128 << 10)) << test.first;
  }
}

}  // namespace
}  // namespace nfsxdr::testing
