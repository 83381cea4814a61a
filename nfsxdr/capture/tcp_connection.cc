#include "nfsxdr/capture/tcp_connection.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>

namespace nfsxdr::capture {
namespace {

// The longest record, and room to see what follows it.
constexpr size_t kMostUnsplit = kMaxCapturedRecord + (size_t{2} << 20);
// Room is made at once for a record up to this size. A mark alone is not believed beyond it.
constexpr size_t kMostReserved = (size_t{1} << 20) + (size_t{16} << 10);
// Data may be on its way when a reset is sent, and a reset may be a stray that changes nothing.
constexpr Progress kResetWait = {std::chrono::seconds(1), UINT64_MAX};

}  // namespace

void TcpStream::Retry() {
  if (!bytes_->empty()) Split(Splitter::Then::kMore);
}

void TcpStream::ReleaseMemory() {
  order_.Flush();
  if (!bytes_->empty()) Split(Splitter::Then::kNoRoom);
  pieces_.shrink_to_fit();
}

void TcpStream::Finish() {
  order_.Finish();
  if (splitter_) Split(Splitter::Then::kEnd);
  ReleaseMemory();
}

size_t TcpStream::memory() const {
  return order_.memory() + bytes_->capacity() + pieces_.capacity() * sizeof(Piece);
}

void TcpStream::OnBytes(ByteSpan bytes, Stamp stamp) {
  Begin();
  const uint64_t start = splitter_->offset() + bytes_->size();
  if (start == 0 && order_.has_syn() && GuessRecord(bytes).fit == Fit::kNo) {
    conversation_.SetNotRpc();
  }
  pieces_.push_back({start, stamp});
  if (const size_t wanted = splitter_->wanted();
      wanted > bytes_->capacity() && wanted <= kMostReserved) {
    bytes_->reserve(wanted + bytes.size());
  }
  internal::Append(*bytes_, bytes);
  Split(bytes_->size() > kMostUnsplit ? Splitter::Then::kNoRoom : Splitter::Then::kMore);
}

void TcpStream::OnLoss(uint64_t count, bool is_snapped, Stamp stamp) {
  Begin();
  const Splitter::Then why = is_snapped ? Splitter::Then::kSnapped : Splitter::Then::kLost;
  Split(why);
  pieces_ = {{splitter_->offset(), stamp}};
  splitter_->Lose(count, why);
}

void TcpStream::OnRecord(ByteSpan wire, uint64_t offset, Damage damage, uint64_t missing) {
  auto owner = bytes_;
  // A short record must not keep a long buffer alive.
  if (wire.size() < owner->capacity() / 2) {
    wire = *(owner = std::make_shared<std::vector<std::byte>>(wire.begin(), wire.end()));
  }
  Message message(wire, true, std::move(owner));
  message.place = PlaceOf(offset, PieceAt(offset + wire.size() - 1)->stamp);
  message.damage = damage;
  message.missing = missing;
  conversation_.Add(std::move(message), PieceAt(offset)->start == offset);
}

// The splitter is at the end of the gap.
void TcpStream::OnGap(Gap gap) {
  gap.place = PlaceOf(gap.place.offset, PieceAt(splitter_->offset())->stamp);
  conversation_.Add(std::move(gap));
}

bool TcpStream::HasPartner(const HeaderGuess& header) const {
  return conversation_.HasPartner(side_, header);
}

void TcpStream::Begin() {
  if (splitter_) return;
  splitter_.emplace(order_.has_syn() ? Splitter::Source::kCapturedFromStart
                                     : Splitter::Source::kCapturedMidStream,
                    static_cast<Splitter::Output&>(*this));
}

void TcpStream::Split(Splitter::Then then) {
  const size_t used = splitter_->Split(*bytes_, then);
  if (used == 0) return;
  bytes_ = std::make_shared<std::vector<std::byte>>(bytes_->begin() + used, bytes_->end());
  pieces_.erase(pieces_.begin(), PieceAt(splitter_->offset()));
}

std::vector<TcpStream::Piece>::const_iterator TcpStream::PieceAt(uint64_t offset) const {
  return std::prev(std::partition_point(pieces_.begin() + 1, pieces_.end(),
                                        [&](const Piece& piece) { return piece.start <= offset; }));
}

Place TcpStream::PlaceOf(uint64_t offset, Stamp stamp) const {
  return {.stream = side_, .offset = offset, .packet = stamp.packet, .time = stamp.time};
}

bool TcpConnection::Fits(int side, const Segment& segment) const {
  const bool opens = segment.syn && !segment.ack;
  return !(opens && (is_closed_ || reset_)) && streams_[side].order().Fits(segment);
}

bool TcpConnection::Claims(int side, const Segment& segment, bool strictly) const {
  constexpr int64_t kMostInFlight = 4 << 20;
  const auto sent = streams_[side].order().DistanceOf(segment.sequence);
  const auto got = segment.ack ? streams_[1 - side].order().DistanceOf(*segment.ack) : std::nullopt;
  for (const auto& distance : {sent, got}) {
    if (!distance) continue;
    if (segment.syn ? distance->from_start != 0 : std::abs(distance->from_next) > kMostInFlight)
      return false;
  }
  if (!strictly || !sent) return sent || got;
  return sent->from_start != 0 && (sent->from_next == 0 || (got && got->was_acknowledged));
}

void TcpConnection::Add(int side, const Segment& segment, Stamp stamp, const Progress& now) {
  if (is_closed_) return;
  if (segment.syn) conversation_.SetClient(segment.ack ? 1 - side : side);
  if (segment.reset) {
    reset_ = now;
  } else {
    if (segment.payload.length != 0) reset_.reset();
    // What the sender had got when it sent this goes first.
    TcpOrder& other = streams_[1 - side].order();
    if (segment.ack) other.Acknowledge(*segment.ack, stamp);
    other.Expire(now);
    streams_[side].order().Add(segment, stamp, now);
  }
  Expire(now);
  streams_[1 - side].Retry();
}

void TcpConnection::Expire(const Progress& now) {
  for (TcpStream& stream : streams_) stream.order().Expire(now);
  const bool has_ended = streams_[0].order().has_ended() && streams_[1].order().has_ended();
  if (has_ended || (reset_ && now.IsPast(*reset_, kResetWait))) Close();
}

void TcpConnection::ReleaseMemory() {
  for (TcpStream& stream : streams_) stream.ReleaseMemory();
}

void TcpConnection::Close() {
  if (std::exchange(is_closed_, true)) return;
  for (TcpStream& stream : streams_) stream.order().Flush();
  for (TcpStream& stream : streams_) stream.Finish();
  conversation_.Close();
}

bool TcpConnection::is_waiting() const {
  return !is_closed_ &&
         (reset_ || streams_[0].order().is_waiting() || streams_[1].order().is_waiting());
}

}  // namespace nfsxdr::capture
