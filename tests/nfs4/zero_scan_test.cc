#include "nfsxdr/nfs4/reads/internal/zero_scan.h"

#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/nfs4/zero_scan.h"
#include "tests/support/wire.h"

namespace nfsxdr::internal {
namespace {

struct Path {
  const char* name;
  ZeroScanKind kind;
};

// Only the paths that are compiled for this architecture.
constexpr Path kPaths[] = {
    {"Portable", ZeroScanKind::kPortable},
#if defined(__x86_64__) || defined(__i386__)
    {"Avx2", ZeroScanKind::kAvx2},
    {"Avx512", ZeroScanKind::kAvx512},
#elif defined(__aarch64__)
    {"Neon", ZeroScanKind::kNeon},
#endif
};

class ZeroScanPath : public ::testing::TestWithParam<Path> {};

TEST_P(ZeroScanPath, FindsOneSetBitAnywhereAndLooksAtNothingElse) {
  const ZeroScan scan = ZeroScanOf(GetParam().kind);
  if (scan == nullptr) GTEST_SKIP() << "this processor lacks " << GetParam().name;
  const ZeroScan portable = ZeroScanOf(ZeroScanKind::kPortable);
  for (const size_t size : {0U, 1U, 63U, 64U, 65U, 127U, 128U, 129U, 255U, 256U, 257U, 511U, 512U,
                            513U, 1100U, 4096U}) {
    for (const size_t before : {0U, 1U, 37U}) {
      std::vector memory(before + size + 1, std::byte{0});
      std::fill_n(memory.begin(), before, std::byte{0xff});
      memory.back() = std::byte{0xff};
      std::byte* start = memory.data() + before;
      ASSERT_TRUE(scan(start, size)) << size;
      for (size_t position = 0; position < size; position += size < 4096 ? 1 : 7) {
        start[position] = std::byte{1} << (position % 8);
        ASSERT_FALSE(scan(start, size)) << size << " " << position;
        ASSERT_EQ(scan(start, size / 2), portable(start, size / 2)) << size << " " << position;
        start[position] = std::byte{0};
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(ZeroScan, ZeroScanPath, ::testing::ValuesIn(kPaths),
                         [](const auto& path) { return std::string(path.param.name); });

TEST(ZeroScan, PrefersAVectorPath) {
  bool has_vector_path = false;
  for (const Path& path : kPaths) {
    has_vector_path = has_vector_path ||
                      (path.kind != ZeroScanKind::kPortable && ZeroScanOf(path.kind) != nullptr);
  }
  EXPECT_EQ(FastestZeroScan() != ZeroScanOf(ZeroScanKind::kPortable), has_vector_path);
}

TEST(ZeroScan, FindsRunsOfWholeBlocksHoweverTheDataIsSplit) {
  const struct {
    size_t size;
    std::vector<size_t> set;  // positions in the data
    uint64_t offset;
    uint32_t min_length;
    std::optional<FileRange> run;
  } cases[] = {
      {0, {}, 0, 4096, std::nullopt},
      {4095, {}, 0, 4096, std::nullopt},
      {5000, {}, 7, 4096, FileRange{7, 5000}},
      {16384, {0, 16383}, 0, 4096, FileRange{4096, 8192}},
      {8192, {0, 8191}, 0, 4096, std::nullopt},
      {8192, {0, 8191}, 2048, 4096, FileRange{4096, 4096}},
      {20480, {4096}, 0, 8192, FileRange{8192, 12288}},
      {2048, {600}, uint64_t{1} << 40, 512, FileRange{uint64_t{1} << 40, 512}},
      {4, {0, 3}, 0, 0, FileRange{1, 2}},
  };
  for (const auto& [size, set, offset, min_length, run] : cases) {
    std::string data(size, 0);
    for (const size_t position : set) data[position] = 1;
    for (const size_t piece : {5U, 4096U, 100000U}) {
      const testing::Pieces pieces(data, piece, piece);
      EXPECT_EQ(FindZeros(pieces.bytes(), offset, min_length), run) << size << " " << piece;
      EXPECT_EQ(IsAllZero(pieces.bytes()), set.empty()) << size << " " << piece;
    }
  }
}

}  // namespace
}  // namespace nfsxdr::internal
