// Work that memory bounds: the zero scan, and landing a reply.

#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "benchmarks/codec/rows.h"
#include "benchmarks/support/comparison.h"
#include "benchmarks/support/paged.h"
#include "nfsxdr/nfs4/reads/internal/zero_scan.h"
#include "nfsxdr/nfsxdr.h"
#include "tests/support/shapes.h"

namespace nfsxdr::bench {
namespace {

constexpr size_t kBlock = 4096;
constexpr size_t kSize = size_t{1} << 20;

struct alignas(kBlock) Megabyte {
  std::byte bytes[kSize];
};

template <size_t kWidth>
NFSXDR_INLINE void LoadVectors(const std::byte* start, size_t size) {
  using Vector [[gnu::vector_size(kWidth)]] = uint64_t;
  for (const std::byte* const end = start + size; start != end; start += 8 * kWidth) {
#pragma GCC unroll 8
    for (size_t index = 0; index < 8; ++index) {
      [[maybe_unused]] const Vector loaded = reinterpret_cast<const volatile Vector*>(start)[index];
    }
  }
}

// Loads as wide as the processor has, and does nothing with them. A vector that is wider than a
// register would go through the stack.
#ifdef __x86_64__
[[gnu::target("avx512f")]] void LoadAvx512(const std::byte* start, size_t size) {
  LoadVectors<64>(start, size);
}
[[gnu::target("avx2")]] void LoadAvx2(const std::byte* start, size_t size) {
  LoadVectors<32>(start, size);
}
#endif
void LoadAll(const std::byte* start, size_t size) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return LoadAvx512(start, size);
  if (__builtin_cpu_supports("avx2")) return LoadAvx2(start, size);
#endif
  LoadVectors<16>(start, size);
}

void ScanRow(benchmark::State& state, size_t size) {
  const auto zeros = std::make_unique<Megabyte>();
  const internal::ZeroScan all_zero = internal::FastestZeroScan();
  const auto scan = [&] {
    size_t zero_blocks = 0;
    for (size_t offset = 0; offset < size; offset += kBlock)
      zero_blocks += all_zero(zeros->bytes + offset, kBlock) ? 1 : 0;
    return zero_blocks;
  };
  if (!Require(state, scan() == size / kBlock, "the scan missed zeros")) return;
  Compare(state, scan,
          {Peer(
              "loads alone",
              [&] {
                LoadAll(zeros->bytes, size);
                return 0;
              },
              0.9)});
}

void LandingRow(benchmark::State& state, bool from_pages) {
  const auto file = std::make_unique<Megabyte>();
  testing::FillShape(*testing::FindShape("mixed-4d"), 0, file->bytes);
  InlineXdrBuf<8192, 512> buf;
  Encoder encoder(buf);
  SegmentWriter writer(encoder, {.count = kSize}, kSize);
  while (writer.AppendData(Bytes(file->bytes + writer.offset(), kBlock)) &&
         writer.AppendHole(kBlock) && writer.remaining() != 0) {
  }
  if (!Require(state, writer.Finish() == Nfsstat4::kOk && encoder.Finish(),
               "the reply did not encode"))
    return;
  const std::vector<std::byte> wire = ReplyOf(NfsOpnum4::kReadPlus, buf.bytes());
  const Paged pages(wire);
  const Bytes input = from_pages ? Bytes(pages.fragments()) : Bytes(wire);

  const auto landed = std::make_unique<Megabyte>();
  const auto land = [&] {
    ReadPlusLanding read({0, kSize}, kSize, landed->bytes);
    return DecodeReply(input, 0, read).ok() ? read.bytes() : 0;
  };
  const auto copy_and_set = [&] {
    size_t block = kBlock;
    benchmark::DoNotOptimize(block);  // so that the C library's routines run, as they do for us
    const std::byte* from = wire.data() + kReplyHeaders + 8 + 16;
    for (size_t offset = 0; offset < kSize; offset += 2 * kBlock, from += kBlock + 20 + 16) {
      std::memcpy(landed->bytes + offset, from, block);
      std::memset(landed->bytes + offset + kBlock, 0, block);
    }
    return kSize;
  };
  for (const Work& work : {Work(land), Work(copy_and_set)}) {
    std::memset(landed->bytes, 0xff, kSize);
    work(1);
    if (!Require(state, Bytes(landed->bytes) == file->bytes, "the bytes differ")) return;
  }
  Compare(state, land, {Floor("memcpy + memset", copy_and_set, from_pages ? 0 : 1.1)});
}

}  // namespace

void AddMemoryRows() {
  AddRow("Zero scan of 256 KiB", [](auto& state) { ScanRow(state, kSize / 4); });
  AddRow("Zero scan of 1 MiB", [](auto& state) { ScanRow(state, kSize); });
  AddRow("Landing 1 MiB of mixed-4d", [](auto& state) { LandingRow(state, false); });
  AddRow("Landing 1 MiB of mixed-4d from 4 KiB pages",
         [](auto& state) { LandingRow(state, true); });
}

}  // namespace nfsxdr::bench
