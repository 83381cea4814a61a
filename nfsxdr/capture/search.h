// Finds the next real message in a stream whose record marks are out of step.
//
// A header is not enough, since a file that is read or written may itself hold RPC records. Two
// things tell those apart: their marks stop leading to more records where the file's data ends,
// and their xids do not belong to the series that the stream counts through.

#ifndef NFSXDR_CAPTURE_SEARCH_H_
#define NFSXDR_CAPTURE_SEARCH_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "nfsxdr/capture/marks.h"

namespace nfsxdr::capture {

// The xids that a stream has had.
class XidHistory {
 public:
  struct Series {
    uint32_t last = 0;
    bool counts = false;    // The last two xids were close, as when a client counts up.
    bool scatters = false;  // They were far apart, as random ones are.
  };

  void Add(const HeaderGuess& header);
  // That of calls or of replies, or else the other.
  const std::optional<Series>& Of(bool is_reply) const {
    return series_[series_[is_reply] ? is_reply : !is_reply];
  }

 private:
  std::optional<Series> series_[2];
};

struct SearchRequest {
  ByteSpan bytes;
  size_t from = 0;
  size_t before = 0;              // A message must start before this.
  bool more_follows = false;      // More bytes will be added to `bytes`.
  bool starts_at_packet = false;  // `from` is the start of a packet, where messages tend to start.
  // The most bytes that can lie between the last message and `from`, if that is known.
  std::optional<uint64_t> distance;
  const XidHistory& history;
  // Whether the partner of a message with this header has been seen.
  absl::FunctionRef<bool(const HeaderGuess&)> has_partner;
  uint64_t& steps;  // Grows by one for each fragment that is read, and each 16 bytes looked ahead.
};

struct SearchResult {
  bool found = false;
  // Where the message starts. Without one: `before`, or where to search again with more bytes.
  size_t offset = 0;
};

// Its time is linear in the bytes that it passes, plus a look ahead of about 1 MiB.
SearchResult FindMessage(const SearchRequest& request);

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_SEARCH_H_
