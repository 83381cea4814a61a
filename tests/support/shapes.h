// The files on which READ_PLUS is tested and measured. `data` has no hole and `hole` has no data;
// `mixed-Nd` and `mixed-Nh` alternate N KiB of each, starting with data (d) or a hole (h);
// `rare-holes` has a hole of 4 KiB about every 4 MiB; `mostly-data` and `mostly-hole` are seven
// eighths of the one, in long stretches.
#ifndef TESTS_SUPPORT_SHAPES_H_
#define TESTS_SUPPORT_SHAPES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace nfsxdr::testing {

struct Shape {
  constexpr bool HasDataAt(uint64_t offset) const {
    return (offset % period() < run) == starts_with_data;
  }

  constexpr uint64_t period() const { return run == UINT64_MAX ? run : run + second_run; }

  const char* name;
  uint64_t run;  // the length of the first stretch, of data or hole
  bool starts_with_data;
  uint64_t second_run = run;  // and that of the second, after which they repeat
};

inline constexpr Shape kShapes[] = {
    {"data", UINT64_MAX, true},     {"hole", UINT64_MAX, false},    {"mixed-4d", 4 << 10, true},
    {"mixed-4h", 4 << 10, false},   {"mixed-8d", 8 << 10, true},    {"mixed-8h", 8 << 10, false},
    {"mixed-16d", 16 << 10, true},  {"mixed-16h", 16 << 10, false}, {"mixed-32d", 32 << 10, true},
    {"mixed-32h", 32 << 10, false},
};

// These need larger files than most tests make.
inline constexpr Shape kCoarseShapes[] = {
    {"mixed-256d", 256 << 10, true},
    {"mixed-256h", 256 << 10, false},
    {"rare-holes", (4 << 20) + (60 << 10), true, 4 << 10},
    {"mostly-data", 1400 << 10, true, 200 << 10},
    {"mostly-hole", 100 << 10, true, 700 << 10},
};

std::optional<Shape> FindShape(std::string_view name);

// What the file holds from `offset` on. Data depends on its offset, and no byte of it is zero.
void FillShape(const Shape& shape, uint64_t offset, std::span<std::byte> contents);

enum class Zeros : uint8_t { kHoles, kWritten };

// Creates or replaces the file. After a failure errno says why.
[[nodiscard]] bool MakeShape(const std::string& path, const Shape& shape, uint64_t size,
                             Zeros zeros = Zeros::kHoles);

}  // namespace nfsxdr::testing

#endif  // TESTS_SUPPORT_SHAPES_H_
