#include "nfsxdr/capture/tcp_order.h"

#include <algorithm>
#include <utility>

namespace nfsxdr::capture {
namespace {

// A segment that the receiver has got will not be sent again, but the capture may be out of order.
constexpr Progress kReorderWait = {std::chrono::seconds(1), 8 << 20};
// For a capture of one direction, which does not show what the receiver has got.
constexpr Progress kResendWait = {std::chrono::seconds(60), UINT64_MAX};
// How far from the next byte a segment of the same connection can be.
constexpr int64_t kMostBehind = int64_t{64} << 20;
constexpr int64_t kMostAhead = int64_t{1} << 30;
// How far before the first segment to come a SYN that comes late can be.
constexpr int64_t kMostBeforeStart = int64_t{1} << 20;
constexpr size_t kHeldOverhead = 160;

}  // namespace

bool TcpOrder::Fits(const Segment& segment) const {
  // A reset, a keep-alive or a bare acknowledgement may be left over from an earlier connection.
  if (segment.reset || (segment.payload.length <= 1 && !segment.syn)) return true;
  if (!origin_) return !has_ended_;
  const int64_t position = PositionOf(segment.sequence);
  // With data, a SYN is more likely a corrupt packet than a new connection.
  if (segment.syn && segment.payload.length == 0) {
    return syn_ ? segment.sequence == *syn_ : position <= 0 && position > -kMostBeforeStart;
  }
  return position > next_ - kMostBehind && position < next_ + (has_ended_ ? 0 : kMostAhead);
}

std::optional<TcpOrder::Distance> TcpOrder::DistanceOf(uint32_t sequence) const {
  if (!origin_) return std::nullopt;
  const int64_t position = PositionOf(sequence);
  return Distance{position, position - next_, acknowledged_ == position};
}

void TcpOrder::Add(const Segment& segment, Stamp stamp, const Progress& now) {
  const Payload& payload = segment.payload;
  if (segment.reset || has_ended_ || (payload.length == 0 && !segment.syn && !segment.fin)) return;
  if (!origin_) origin_ = segment.sequence;
  const int64_t position = PositionOf(segment.sequence);
  if (segment.syn) {
    if (std::exchange(has_started_, true)) return;
    syn_ = segment.sequence;
    next_ = position;
  }
  if (position >= next_ + kMostAhead) return;
  if (has_started_ && position <= next_) {
    Deliver(position, payload, segment.fin, stamp);
    DeliverHeld();
  } else {
    Hold(position,
         {{payload.bytes.begin(), payload.bytes.end()}, payload.length, segment.fin, stamp, now});
  }
}

// The latest is kept, and not the highest, so that a stray one is soon forgotten.
void TcpOrder::Acknowledge(uint32_t sequence, Stamp stamp) {
  if (!origin_) return;
  const int64_t position = PositionOf(sequence);
  if (position <= next_ - kMostBehind || position >= next_ + kMostAhead) return;
  if (acknowledged_ != position) acknowledged_in_ = stamp;
  acknowledged_ = position;
}

void TcpOrder::Expire(const Progress& now) {
  while (!held_.empty() && (memory_ > kMaxOutOfOrder || IsOverdue(now))) SkipToHeld();
}

void TcpOrder::Flush() {
  while (!held_.empty()) SkipToHeld();
}

void TcpOrder::Finish() {
  Flush();
  // A FIN counts as one byte.
  if (!has_ended_ && acknowledged_ > next_ + 1) {
    output_.OnLoss(*acknowledged_ - next_, false, acknowledged_in_);
  }
  has_ended_ = true;
}

int64_t TcpOrder::PositionOf(uint32_t sequence) const {
  return next_ + static_cast<int32_t>(sequence - *origin_ - static_cast<uint32_t>(next_));
}

void TcpOrder::Hold(int64_t position, Held segment) {
  const auto [entry, is_new] = held_.try_emplace(position);
  Held& held = entry->second;
  const auto extent = [](const Held& it) { return std::pair(it.bytes.size(), it.length + it.fin); };
  if (!is_new && extent(segment) <= extent(held)) return;
  memory_ += segment.bytes.size() - held.bytes.size() + (is_new ? kHeldOverhead : 0);
  held = std::move(segment);
}

bool TcpOrder::IsOverdue(const Progress& now) const {
  const auto& [position, first] = *held_.begin();
  if (!has_started_) return acknowledged_ > position || now.IsPast(first.since, kReorderWait);
  if (!acknowledged_) return now.IsPast(first.since, kResendWait);
  return acknowledged_ >= position && now.IsPast(first.since, kReorderWait);
}

void TcpOrder::SkipToHeld() {
  const auto& [position, first] = *held_.begin();
  if (std::exchange(has_started_, true)) output_.OnLoss(position - next_, false, first.stamp);
  next_ = position;
  DeliverHeld();
}

// Of bytes that come twice, the first to be in order count.
void TcpOrder::Deliver(int64_t position, Payload payload, bool fin, Stamp stamp) {
  const auto seen = static_cast<uint64_t>(next_ - position);
  if (seen > payload.length || has_ended_) return;
  payload = payload.After(seen);
  next_ += static_cast<int64_t>(payload.length);
  has_ended_ = fin;
  if (!payload.bytes.empty()) output_.OnBytes(payload.bytes, stamp);
  if (const size_t cut = payload.length - payload.bytes.size()) output_.OnLoss(cut, true, stamp);
}

void TcpOrder::DeliverHeld() {
  while (!held_.empty() && (held_.begin()->first <= next_ || has_ended_)) {
    const auto node = held_.extract(held_.begin());
    const Held& held = node.mapped();
    memory_ -= held.bytes.size() + kHeldOverhead;
    Deliver(node.key(), {held.bytes, held.length}, held.fin, held.stamp);
  }
}

}  // namespace nfsxdr::capture
