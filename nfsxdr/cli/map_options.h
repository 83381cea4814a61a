// The command line of nfsxdr map.
#ifndef NFSXDR_CLI_MAP_OPTIONS_H_
#define NFSXDR_CLI_MAP_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "nfsxdr/cli/command.h"
#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/pnfs/extents.h"

namespace nfsxdr::cli {

struct MapOptions {
  BlockGeometry GeometryFor(Layouttype4 type) const;

  std::string layout;
  std::vector<std::string> devices;
  std::vector<std::vector<uint64_t>> volume_sizes;  // for each device
  FileRange range;
  bool write = false;
  bool hex = false;
  bool json = false;
  std::optional<uint32_t> block_size;
  std::optional<uint32_t> sector_size;
  uint64_t file_size = UINT64_MAX;
};

absl::StatusOr<MapOptions> ParseMapOptions(CommandLine& line);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_MAP_OPTIONS_H_
