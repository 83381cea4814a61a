// Reads a pcap or pcapng file.

#ifndef NFSXDR_CAPTURE_CAPTURE_H_
#define NFSXDR_CAPTURE_CAPTURE_H_

#include "absl/status/status.h"
#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/capture/input/source.h"
#include "nfsxdr/capture/packet_reader.h"

namespace nfsxdr::capture {

// Errors start with the source's name. After one, `sink` has been given all that came before it.
// A capture without an RPC message is an error too.
absl::Status ReadCapture(Source& source, TrafficSink& sink, const CaptureLimits& limits = {});

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_CAPTURE_H_
