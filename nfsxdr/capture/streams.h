// Reads the saved TCP streams of one connection.

#ifndef NFSXDR_CAPTURE_STREAMS_H_
#define NFSXDR_CAPTURE_STREAMS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/capture/input/input.h"

namespace nfsxdr::capture {

// Either stream may hold calls. The other holds their replies, unless `from_server` is empty, in
// which case `from_client` may hold both. Fails, after reading the other, if a stream that is not
// empty holds no message.
absl::Status ReadStreams(const Input& from_client, const Input& from_server, TrafficSink& sink);

// The same exchanges as a list, without the gaps. They borrow the bytes.
std::vector<Exchange> ListExchanges(std::span<const std::byte> from_client,
                                    std::span<const std::byte> from_server);

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_STREAMS_H_
