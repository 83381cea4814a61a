// Drives a ServerConnection with little memory. The stream is cut anywhere and its records into
// fragments, the storage answers in any order, and replies are taken in any pieces. Unless the
// stream was damaged or closed, each call gets one whole reply. A layout is recalled meanwhile, and
// the callbacks get answers that are right, wrong or damaged.
#include <netinet/in.h>

#include <string>

#include "nfsxdr/rpc/tls.h"
#include "nfsxdr/testing/entropy.h"
#include "nfsxdr/xdr/text.h"
#include "tests/fuzz/seeds.h"
#include "tests/server/callbacks.h"
#include "tests/server/lending_files.h"
#include "tests/support/require.h"

namespace nfsxdr::server {
namespace {

using testing::Entropy;

struct Recorder final : Transport {
  explicit Recorder(Entropy& source) : entropy(source) {}

  void Send(const Bytes& record) override {
    Bytes rest = record.Slice(kRecordMarkSize);
    for (bool last = false; !last;) {
      last = entropy.exhausted() || !entropy.OneIn(4);
      const size_t size = last ? rest.size() : entropy.UpTo(rest.size());
      const uint32_t mark = htonl(static_cast<uint32_t>(size) | (last ? 1U << 31 : 0));
      stream += ToString(Bytes(&mark, sizeof mark)) + ToString(rest.Slice(0, size));
      rest = rest.Slice(size);
    }
    ++calls;
  }
  Bytes Receive() override { return {}; }

  Entropy& entropy;
  std::string stream;
  size_t calls = 0;
};

Layoutget4Args LayoutRequest(const Stateid4& stateid) {
  return {false, Layouttype4::kFlexFiles, Layoutiomode4::kRw, 0, UINT64_MAX, 0, stateid, 999};
}

// All but the record mark, the xid and the type may be damaged.
std::string AnswerTo(Entropy& entropy, const ReceivedCallback& callback) {
  using enum Nfsstat4;
  static constexpr Nfsstat4 kStatuses[] = {kOk, kOk, kDelay, kNomatchingLayout, kRetryUncachedRep};
  constexpr size_t kKept = 12;
  const Nfsstat4 status = entropy.Pick(kStatuses);
  std::string record = callback.Reply(status, entropy.Pick(kStatuses));
  if (entropy.OneIn(4)) record.resize(kKept + 8 + entropy.UpTo(200));
  while (entropy.OneIn(2))
    record[kKept + entropy.UpTo(record.size() - kKept - 1)] = static_cast<char>(entropy.Bits(8));
  return record;
}

void SendCall(Entropy& entropy, TestClient& client, const Putfh4Args& file,
              const Stateid4& layout) {
  static const std::string filler(30'000, 'w');
  static constexpr const char* kNames[] = {"file", "a", "b"};
  const auto name = [&] { return Bytes(std::string_view(kNames[entropy.UpTo(2)])); };
  const uint64_t offset = entropy.Number(17);
  const auto count = static_cast<uint32_t>(entropy.Number(19));
  const Putrootfh4Args root;
  switch (entropy.UpTo(12)) {
    case 0:
      return client.Send(file, Read4Args{{}, offset, count});
    case 1:
      return client.Send(file, ReadPlus4Args{{}, offset, count});
    case 2:
      return client.Send(
          file, Write4Args{
                    {}, offset, static_cast<StableHow4>(count % 3), Bytes(filler).Slice(0, count)});
    case 3:
      return client.Send(file, Commit4Args{});
    case 4:
      return client.Send(root, Create4Args{Createtype4(NfsFtype4::kDir), name()});
    case 5:
      return client.Send(root, Savefh4Args{}, Rename4Args{name(), name()});
    case 6:
      return client.Send(root, Remove4Args{name()});
    case 7:
      return client.Send(root,
                         client.OpenArgs(name(), kOpen4ShareAccessBoth, Createhow4::Unchecked({})));
    case 8:
      return client.Send(file, LayoutRequest(layout));
    case 9:
      return client.Send(file,
                         Layoutreturn4Args{false, Layouttype4::kFlexFiles, Layoutiomode4::kAny,
                                           Layoutreturn4::File({offset, count, layout})});
    case 10:
      return client.Send(FreeStateid4Args{layout});
    case 11:
      return client.Send(BackchannelCtl4Args{count});
    default:
      return client.Send(root, Readdir4Args{.maxcount = count});
  }
}

void FuzzConnection(Entropy& entropy) {
  LendingFiles files;
  files.Add("file", std::string(100'000, '\0') + std::string(200'000, 'x'));
  ServerCore core(files, {.max_calls_per_connection = 1 + static_cast<unsigned>(entropy.UpTo(7)),
                          .max_memory = 9 << 20,
                          .sessions = {.max_sessions = 2, .report = [](std::string_view) {}}});
  auto now = std::chrono::steady_clock::now();
  const auto last_tick = now + std::chrono::seconds(70);  // within the lease
  CallbackTransport transport(core, now);
  TestClient first(transport);
  const Putfh4Args file = {first.HandleOf("file")};
  const Stateid4 layout = first
                              .Call(Putrootfh4Args{}, first.OpenArgs("file", kOpen4ShareAccessBoth),
                                    LayoutRequest({.seqid = 1}))
                              ->stateid;
  Recorder recorder(entropy);
  for (uint32_t slot = 1, end = 1 + entropy.UpTo(15); slot < end; ++slot) {
    TestClient client(recorder, first, slot);
    SendCall(entropy, client, file, layout);
  }
  bool is_whole = recorder.stream.empty() || !entropy.OneIn(4);
  if (!is_whole)
    recorder.stream[entropy.UpTo(recorder.stream.size() - 1)] = static_cast<char>(entropy.Bits(8));

  ServerConnection& connection = transport.connection();
  files.holds_answers = true;
  if (entropy.OneIn(2)) files.RecallAll(2, /*layouts=*/true);
  const size_t calls = recorder.calls;
  size_t fed = 0;
  std::string output;
  size_t replies = 0;
  const auto read_output = [&] {
    iovec pieces[1];
    RecordStream records(output, pieces);
    size_t used = 0;
    while (const std::optional<Bytes> message = records.Next()) {
      used += kRecordMarkSize + message->size();
      if (PeekMessage(*message).value_or(MessageStart()).type == MsgType::kCall) {
        const std::string answer = AnswerTo(entropy, ReceivedCallback(*message));
        while (entropy.OneIn(2)) recorder.Send(answer);
        continue;
      }
      Decoder reply(*message);
      ReplyHeader header;
      Compound4Res results;
      NFSXDR_REQUIRE(!is_whole ||
                     (reply.Get(header) && reply.Get(results) && reply.Finish() &&
                      results.status != Nfsstat4::kServerfault && results.resarray.size() > 1));
      ++replies;
    }
    output.erase(0, used);
  };
  // Returns whether it did anything.
  const auto act = [&](uint64_t action, size_t most) {
    if (action == 0 && fed != recorder.stream.size()) {
      const std::span<std::byte> room = connection.Input();
      const size_t count = Bytes(recorder.stream).Slice(fed, most).CopyTo(room);
      if (!room.empty()) connection.Received(count, now);
      fed += count;
      return count != 0;
    }
    if (action == 1 && !files.held.empty()) {
      files.Release(most % files.held.size());
      return true;
    }
    if (iovec room[3]; action == 2) {
      const std::span<const iovec> pieces = connection.Output(room);
      const std::string piece = ToString(Bytes(pieces).Slice(0, most));
      connection.Sent(piece.size());
      output += piece;
      read_output();
      return !piece.empty();
    }
    return connection.RunOne();
  };
  for (int step = 0; step < 500 && !entropy.exhausted(); ++step) {
    act(entropy.UpTo(3), entropy.Number(16));
    if (now < last_tick && entropy.OneIn(4)) core.Tick(now += std::chrono::seconds(1));
    if (entropy.Bits(12) != 1) continue;
    connection.Close();
    is_whole = false;
  }
  // Two ticks end any call's wait for a recall.
  for (size_t round = 0; round <= 2 * calls; ++round) {
    while (act(0, SIZE_MAX) || act(1, 0) || act(2, SIZE_MAX) || act(3, 0)) {
    }
    core.Tick(now);
  }
  connection.Close();
  NFSXDR_REQUIRE(connection.status().calls == 0);
  NFSXDR_REQUIRE(!is_whole || (output.empty() && replies == calls));
}

// A server that requires TLS runs no operation without it, whatever a call's header says.
void FuzzClearText(Entropy& entropy) {
  LendingFiles files;
  ServerCore core(files, {.tls = {.certificate = "never read"}, .max_memory = 9 << 20});
  ServerConnection connection(core, {Trust::kAll}, [] {});
  Recorder recorder(entropy);
  for (uint64_t left = entropy.UpTo(4); left != 0; --left) {
    InlineXdrBuf<256> call;
    const bool is_probe = entropy.OneIn(3);
    Encoder out(call);
    const Slot<uint32_t> mark = BeginRecord(out);
    out.Put(is_probe ? TlsProbe(1, kNfs4Program, 4)
                     : CallHeader{.prog = kNfs4Program, .vers = 4, .proc = 1});
    if (!is_probe) out.Put(Compound4Args{.minorversion = 2});
    NFSXDR_REQUIRE(FinishRecord(out, mark));
    std::string record = ToString(call.bytes());
    while (entropy.OneIn(3) && !entropy.exhausted())
      record[entropy.UpTo(record.size() - 1)] = static_cast<char>(entropy.Bits(8));
    recorder.Send(record);
  }
  Bytes input = recorder.stream;
  for (std::span<std::byte> room; !input.empty() && !(room = connection.Input()).empty();) {
    const size_t count = input.Slice(0, 1 + entropy.UpTo(100)).CopyTo(room);
    connection.Received(count);
    input = input.Slice(count);
    while (connection.RunOne()) connection.Sent(connection.status().unsent);
  }
  const ServerConnection::Status status = connection.status();
  NFSXDR_REQUIRE(input.empty() || status.is_over || status.wants_handshake);
  NFSXDR_REQUIRE(core.counters().compounds == 0);
}

}  // namespace
}  // namespace nfsxdr::server

NFSXDR_FUZZ_SEEDS(nfsxdr::testing::RandomSeed)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nfsxdr::testing::Entropy entropy(data, size);
  (size % 8 == 7 ? nfsxdr::server::FuzzClearText : nfsxdr::server::FuzzConnection)(entropy);
  return 0;
}
