#include "nfsxdr/cli/traffic/traffic.h"

#include <utility>

#include "nfsxdr/cli/traffic/streams.h"

namespace nfsxdr::cli {

absl::Status ReadTraffic(std::span<const std::string> files, InputFormat format,
                         TrafficSink& sink) {
  if (files.empty() || files.size() > 2) {
    return absl::InvalidArgumentError("give a CAPTURE, or CALLS and perhaps REPLIES");
  }
  if (files.size() == 2 && files[0] == "-" && files[1] == "-") {
    return absl::InvalidArgumentError("only one file may be \"-\"");
  }
  Input streams[2];
  for (size_t i = 0; i < files.size(); ++i) {
    absl::StatusOr<Input> input = ReadInput(files[i], format);
    if (!input.ok()) return absl::UnavailableError(input.status().message());
    streams[i] = *std::move(input);
  }
  return ReadStreams(streams[0], streams[1], sink);
}

}  // namespace nfsxdr::cli
