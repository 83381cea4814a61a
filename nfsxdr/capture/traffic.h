// Reads the RPC traffic in the files that a command line names.

#ifndef NFSXDR_CAPTURE_TRAFFIC_H_
#define NFSXDR_CAPTURE_TRAFFIC_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/capture/input/input.h"

namespace nfsxdr::capture {

// `files` is a capture, one saved stream, or the client's and the server's. One may be "-", and
// each may be packed with gzip.
//
// kInvalidArgument means a wrong command line. Any other error starts with a file's name: it cannot
// be opened (kUnavailable), it is cut off or corrupt, or it is not empty and holds no RPC message.
// `sink` has then been given all that came before the fault.
absl::Status ReadTraffic(std::span<const std::string> files, InputFormat format, TrafficSink& sink);

// Whether the path names a regular file that is a capture, or is packed as a capture might be.
bool IsCapture(const std::string& path);

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_TRAFFIC_H_
