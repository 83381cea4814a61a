// Puts the segments of one direction of a TCP connection in order, and decides when one is lost.
//
// Wherever a byte goes, its packet goes with it; and a loss is reported and passed. libtins, the
// library that Debian has for this job, does neither.

#ifndef NFSXDR_CAPTURE_TCP_ORDER_H_
#define NFSXDR_CAPTURE_TCP_ORDER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "nfsxdr/capture/packet.h"

namespace nfsxdr::capture {

// What may wait behind a segment that is missing.
inline constexpr size_t kMaxOutOfOrder = size_t{32} << 20;

class TcpOrder {
 public:
  class Output {
   public:
    virtual ~Output() = default;
    virtual void OnBytes(ByteSpan bytes, Stamp stamp) = 0;
    // `stamp` is the packet that shows the loss.
    virtual void OnLoss(uint64_t count, bool is_snapped, Stamp stamp) = 0;
  };

  explicit TcpOrder(Output& output) : output_(output) {}

  // False if the segment must be of a later connection between the same ports.
  bool Fits(const Segment& segment) const;
  // How far a sequence number is from the stream's start, and from its next byte, if it has begun.
  struct Distance {
    int64_t from_start = 0;
    int64_t from_next = 0;
    bool was_acknowledged = false;  // It is the latest acknowledgement.
  };
  std::optional<Distance> DistanceOf(uint32_t sequence) const;
  void Add(const Segment& segment, Stamp stamp, const Progress& now);
  // Takes an acknowledgement from the other direction.
  void Acknowledge(uint32_t sequence, Stamp stamp);

  // Gives up on the missing segments that have had their time.
  void Expire(const Progress& now);
  // Gives up on all that are before one that is here.
  void Flush();
  // Also on those after the last, which only an acknowledgement shows.
  void Finish();

  bool has_syn() const { return syn_.has_value(); }
  bool has_ended() const { return has_ended_; }
  bool is_waiting() const { return !held_.empty(); }
  size_t memory() const { return memory_; }

 private:
  struct Held {
    std::vector<std::byte> bytes;
    size_t length = 0;
    bool fin = false;
    Stamp stamp;
    Progress since;
  };

  // Sequence numbers wrap, and positions do not.
  int64_t PositionOf(uint32_t sequence) const;
  void Hold(int64_t position, Held segment);
  bool IsOverdue(const Progress& now) const;
  void SkipToHeld();
  void Deliver(int64_t position, Payload payload, bool fin, Stamp stamp);
  void DeliverHeld();

  Output& output_;
  std::optional<uint32_t> origin_;  // The sequence number of position 0.
  int64_t next_ = 0;
  std::optional<uint32_t> syn_;
  bool has_started_ = false;  // Without a SYN, the first segment to come may not be the first.
  bool has_ended_ = false;
  std::optional<int64_t> acknowledged_;
  Stamp acknowledged_in_;
  std::map<int64_t, Held> held_;
  size_t memory_ = 0;
};

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_TCP_ORDER_H_
