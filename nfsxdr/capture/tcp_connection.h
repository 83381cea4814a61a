// Turns the segments of one TCP connection into records and gaps.

#ifndef NFSXDR_CAPTURE_TCP_CONNECTION_H_
#define NFSXDR_CAPTURE_TCP_CONNECTION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "nfsxdr/capture/conversation.h"
#include "nfsxdr/capture/packet.h"
#include "nfsxdr/capture/splitter.h"
#include "nfsxdr/capture/tcp_order.h"

namespace nfsxdr::capture {

// One direction.
class TcpStream final : TcpOrder::Output, Splitter::Output {
 public:
  TcpStream(int side, Conversation& conversation) : side_(side), conversation_(conversation) {}
  TcpStream(const TcpStream&) = delete;
  TcpStream& operator=(const TcpStream&) = delete;

  TcpOrder& order() { return order_; }
  const TcpOrder& order() const { return order_; }

  // Looks again at the bytes that wait, since the other direction may have made sense of them.
  void Retry();
  // Gives up on all that is missing, so as to hold nothing.
  void ReleaseMemory();
  void Finish();

  size_t memory() const;

 private:
  struct Piece {
    uint64_t start = 0;
    Stamp stamp;
  };

  void OnBytes(ByteSpan bytes, Stamp stamp) override;
  void OnLoss(uint64_t count, bool is_snapped, Stamp stamp) override;
  void OnRecord(ByteSpan wire, uint64_t offset, Damage damage, uint64_t missing) override;
  void OnGap(Gap gap) override;
  bool HasPartner(const HeaderGuess& header) const override;

  void Begin();
  void Split(Splitter::Then then);
  std::vector<Piece>::const_iterator PieceAt(uint64_t offset) const;
  Place PlaceOf(uint64_t offset, Stamp stamp) const;

  int side_;
  Conversation& conversation_;
  TcpOrder order_{*this};
  std::optional<Splitter> splitter_;
  // What the splitter has yet to use. A message may share it, since it is then replaced.
  std::shared_ptr<std::vector<std::byte>> bytes_ = std::make_shared<std::vector<std::byte>>();
  std::vector<Piece> pieces_;  // The packets of those bytes, or else the last one.
};

class TcpConnection {
 public:
  explicit TcpConnection(Conversation& conversation)
      : conversation_(conversation), streams_{{0, conversation}, {1, conversation}} {}

  // False if the segment must be of a later connection between the same ports.
  bool Fits(int side, const Segment& segment) const;
  // Whether its numbers show that a segment from another network is of this connection. With
  // `strictly`, it must go on from an earlier one, and not repeat the first.
  bool Claims(int side, const Segment& segment, bool strictly) const;
  void Add(int side, const Segment& segment, Stamp stamp, const Progress& now);
  // Does what time alone brings about.
  void Expire(const Progress& now);
  void ReleaseMemory();
  // Closes the conversation too. Segments that come after this are repeats, and are ignored.
  void Close();

  bool is_closed() const { return is_closed_; }
  bool is_waiting() const;
  size_t memory() const { return streams_[0].memory() + streams_[1].memory(); }

 private:
  Conversation& conversation_;
  TcpStream streams_[2];
  std::optional<Progress> reset_;
  bool is_closed_ = false;
};

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_TCP_CONNECTION_H_
