// Time is linear in size: each row does one message of ten times the usual size, beside ten usual
// ones. It encodes, decodes, and returns how many items came through.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "benchmarks/codec/file_attributes.h"
#include "benchmarks/codec/rows.h"
#include "benchmarks/support/comparison.h"
#include "nfsxdr/nfs4/server_call.h"
#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::bench {
namespace {

struct Memory {
  XdrMemory ForMessage() { return {.scratch = first, .fragments = fragments}; }

  std::vector<std::byte> first = std::vector<std::byte>(size_t{2} << 20);
  std::vector<std::byte> second = std::vector<std::byte>(size_t{64} << 10);
  std::vector<iovec> fragments = std::vector<iovec>(16384);
};

size_t Segments(Memory& memory, uint32_t count) {
  XdrBuf buf(memory.ForMessage());
  Encoder encoder(buf);
  SegmentWriter writer(encoder, {.count = 4 * count}, uint64_t{4} * count);
  while (writer.remaining() != 0 && writer.AppendData("data") && writer.AppendHole(4)) {
  }
  if (writer.Finish() != Nfsstat4::kOk || !encoder.Finish()) return 0;
  size_t seen = 0;
  Decoder decoder(buf.bytes());
  return WalkReadPlus(decoder, {0, uint64_t{4} * count}, [&](const Segment&) { ++seen; }).ok()
             ? seen
             : 0;
}

struct Lookups {
  static Nfsstat4 On(const Lookup4Args& /*args*/) { return Nfsstat4::kOk; }
};

size_t Operations(Memory& memory, uint32_t count) {
  XdrBuf call(memory.ForMessage());
  Encoder request(call);
  request.Put(CallHeader{.prog = kNfs4Program, .vers = kNfsV4, .proc = kNfsproc4Compound});
  CompoundClient client(request, {.minor_version = 0});
  for (uint32_t index = 0; index < count; ++index) client.Add(Lookup4Args{"directory"});
  XdrBuf reply({.scratch = memory.second, .fragments = std::span(memory.fragments).last(2)});
  Lookups handler;
  if (!request.Finish() || ServerCall(reply).Serve(call.bytes(), handler) != Served::kReply)
    return 0;
  Decoder response(reply.bytes().Slice(kRecordMarkSize));
  ReplyHeader header;
  return response.Get(header) && CompoundReply(response).Get(OpHandle<Lookup4Args>{count - 1}).ok()
             ? count
             : 0;
}

size_t Entries(Memory& memory, uint32_t count) {
  XdrBuf buf(memory.ForMessage());
  Encoder encoder(buf);
  ReaddirBuilder builder(encoder, {.maxcount = UINT32_MAX, .attr_request = kListed});
  Attributes attributes;
  Describe({}, attributes);
  for (uint32_t index = 0; index < count; ++index)
    builder.Add(3 + index, "a file's name", attributes);
  if (builder.Finish() != Nfsstat4::kOk || !encoder.Finish()) return 0;
  Decoder decoder(buf.bytes());
  Readdir4Resok result;
  if (!decoder.Get(result)) return 0;
  return static_cast<size_t>(
      std::count_if(result.reply.entries.begin(), result.reply.entries.end(),
                    [](const Entry4& entry) { return Sum(entry.attrs) != 0; }));
}

size_t RecordFragments(Memory& memory, uint32_t count) {
  XdrBuf buf({.scratch = memory.first, .fragments = std::span(memory.fragments).last(1)});
  Encoder encoder(buf);
  for (uint32_t left = count; left != 0; --left) {
    encoder.Put(left == 1 ? 0x80000004U : 4U);
    encoder.Put(left);
  }
  if (!encoder.Finish()) return 0;
  RecordStream stream(buf.bytes(), std::span(memory.fragments).first(count));
  return stream.Next().value_or(Bytes()).size() / 4;
}

void AddScalingRow(const char* items, uint32_t usual, size_t (*work)(Memory&, uint32_t)) {
  AddRow(std::to_string(10 * usual) + " " + items, [=](benchmark::State& state) {
    Memory memory;
    const auto large = [&] { return work(memory, 10 * usual); };
    const auto ten_usual = [&] {
      size_t total = 0;
      for (int message = 0; message < 10; ++message) total += work(memory, usual);
      return total;
    };
    if (!Require(state, large() == size_t{10} * usual && ten_usual() == large(), "items were lost"))
      return;
    Compare(state, large, {Floor("10 of " + std::to_string(usual), ten_usual)});
  });
}

}  // namespace

void AddScalingRows() {
  AddScalingRow("segments in one reply", 256, Segments);
  AddScalingRow("operations in one COMPOUND", 16, Operations);
  AddScalingRow("entries in one READDIR", 1000, Entries);
  AddScalingRow("fragments in one record", 512, RecordFragments);
}

}  // namespace nfsxdr::bench
