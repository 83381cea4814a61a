#include "benchmarks/codec/rows.h"

#include <array>
#include <vector>

#include "benchmarks/support/comparison.h"
#include "benchmarks/support/paged.h"
#include "nfsxdr/rpc/header.h"

namespace nfsxdr::bench {

std::vector<std::byte> ReplyOf(NfsOpnum4 opcode, const Bytes& body) {
  InlineXdrBuf<kReplyHeaders> buf;
  Encoder encoder(buf);
  encoder.Put(ReplyHeader());
  encoder.Put(std::array<uint32_t, 5>{0, 0, 1, static_cast<uint32_t>(opcode), 0});
  std::vector<std::byte> reply = encoder.Finish() ? CopyOf(buf.bytes()) : std::vector<std::byte>();
  const std::vector<std::byte> rest = CopyOf(body);
  reply.insert(reply.end(), rest.begin(), rest.end());
  return reply;
}

void ComparePaged(benchmark::State& state, const Bytes& message,
                  const std::function<uint64_t(const Bytes&)>& decode, double at_most) {
  const std::vector<std::byte> copy = CopyOf(message);
  const Paged pages(copy);
  const Bytes flat(copy);
  const Bytes paged(pages.fragments());
  if (!Require(state, decode(flat) != 0 && decode(flat) == decode(paged), "the values differ"))
    return;
  Compare(state, [&] { return decode(paged); },
          {Floor("flat input", [&] { return decode(flat); }, at_most)});
}

void AddRows() {
  AddLinuxRows();
  AddRealServerRows();
  AddSegmentRows();
  AddIoCompoundRows();
  AddOpenRows();
  AddReaddirRows();
  AddMemoryRows();
  AddFileRows();
  AddScalingRows();
}

}  // namespace nfsxdr::bench
