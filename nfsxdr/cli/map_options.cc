#include "nfsxdr/cli/map_options.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <string_view>

#include "absl/strings/str_split.h"
#include "nfsxdr/pnfs/internal/segment_rules.h"
#include "nfsxdr/print/internal/escape.h"

namespace nfsxdr::cli {
namespace {

std::vector<std::string> Split(const std::string& text, char separator) {
  return absl::StrSplit(text, separator);
}

// Decimal, or hex after "0x".
bool ParseNumber(std::string_view text, uint64_t& number) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data() + (hex ? 2 : 0), end, number, hex ? 16 : 10);
  return result.ec == std::errc() && result.ptr == end;
}

bool ParseRange(const std::string& text, FileRange& range) {
  const std::vector<std::string> parts = Split(text, ':');
  return parts.size() == 2 && ParseNumber(parts[0], range.offset) &&
         ParseNumber(parts[1], range.length) && !internal::Overflows(range);
}

bool ParseUnit(const std::string& text, std::optional<uint32_t>& unit) {
  uint64_t number = 0;
  if (!ParseNumber(text, number) || !std::has_single_bit(number) || number < 512 ||
      number > UINT32_MAX)
    return false;
  unit = static_cast<uint32_t>(number);
  return true;
}

bool ParseVolumeSizes(const std::string& text, std::vector<std::vector<uint64_t>>& sizes) {
  const std::vector<std::string> lists = Split(text, '/');
  if (lists.size() != sizes.size()) return false;
  for (size_t device = 0; device < lists.size(); ++device) {
    for (const std::string& size : Split(lists[device], ',')) {
      if (!ParseNumber(size, sizes[device].emplace_back())) return false;
    }
  }
  return true;
}

absl::Status ParseValue(const std::string& name, const std::string& value, MapOptions& options) {
  const char* expected = nullptr;
  if ((name == "read" || name == "write") && !ParseRange(value, options.range)) {
    expected = "OFFSET:LENGTH, with a sum below 2^64";
  } else if ((name == "block-size" && !ParseUnit(value, options.block_size)) ||
             (name == "sector-size" && !ParseUnit(value, options.sector_size))) {
    expected = "a power of two from 512 to 2^31";
  } else if (name == "file-size" && !ParseNumber(value, options.file_size)) {
    expected = "a number of bytes";
  } else if (name == "volume-sizes" && !ParseVolumeSizes(value, options.volume_sizes)) {
    expected = "BYTES,BYTES... for each device, with / between devices";
  }
  if (expected == nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError("--" + name + " takes " + expected + ", not " +
                                    internal::QuoteStart(value));
}

}  // namespace

// A SCSI layout's alignment is that of its disks' blocks.
BlockGeometry MapOptions::GeometryFor(Layouttype4 type) const {
  const BlockGeometry usual;
  const uint32_t sector = sector_size.value_or(
      type == Layouttype4::kScsi ? block_size.value_or(usual.sector_size) : usual.sector_size);
  return {.block_size = block_size.value_or(std::max(usual.block_size, sector)),
          .sector_size = sector};
}

absl::StatusOr<MapOptions> ParseMapOptions(CommandLine& line) {
  std::map<std::string, std::string> values;
  for (const std::string name : {"layout", "device", "read", "write", "block-size", "sector-size",
                                 "file-size", "volume-sizes"}) {
    if (const std::optional<std::string> value = line.Value("--" + name)) values[name] = *value;
  }
  MapOptions options;
  options.hex = line.Switch("--hex");
  options.json = line.Switch("--json");
  const bool has_operands = !line.Operands().empty();
  if (absl::Status usage = line.Finish(); !usage.ok()) return usage;
  if (has_operands || !values.contains("layout") || !values.contains("device")) {
    return absl::InvalidArgumentError("map takes its files as --layout=FILE and --device=FILE");
  }
  options.write = values.contains("write");
  if (values.contains("read") == options.write) {
    return absl::InvalidArgumentError(
        "map takes either --read=OFFSET:LENGTH or --write=OFFSET:LENGTH");
  }
  options.layout = values.at("layout");
  const std::string& devices = values.at("device");
  // A file's own name may hold a comma.
  options.devices = access(devices.c_str(), F_OK) == 0 ? std::vector{devices} : Split(devices, ',');
  if (std::count(options.devices.begin(), options.devices.end(), "-") +
          (options.layout == "-" ? 1 : 0) >
      1) {
    return absl::InvalidArgumentError("only one file may be \"-\"");
  }
  options.volume_sizes.resize(options.devices.size());
  for (const auto& [name, value] : values) {
    if (absl::Status status = ParseValue(name, value, options); !status.ok()) return status;
  }
  if (options.block_size && options.sector_size > options.block_size) {
    return absl::InvalidArgumentError("--sector-size exceeds --block-size");
  }
  return options;
}

}  // namespace nfsxdr::cli
