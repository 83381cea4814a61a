// Reads a pcap or pcapng file, with libpcap.

#ifndef NFSXDR_CLI_TRAFFIC_CAPTURE_H_
#define NFSXDR_CLI_TRAFFIC_CAPTURE_H_

#include "absl/status/status.h"
#include "nfsxdr/cli/source.h"
#include "nfsxdr/cli/traffic/exchange.h"
#include "nfsxdr/cli/traffic/packet_reader.h"

namespace nfsxdr::cli {

// Errors start with the source's name. After one, `sink` has been given all that came before it.
// A capture without an RPC message is an error too.
absl::Status ReadCapture(Source& source, TrafficSink& sink, const CaptureLimits& limits = {});

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_TRAFFIC_CAPTURE_H_
