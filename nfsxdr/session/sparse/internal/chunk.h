// ReadChunk: reads one range of at most a read's size into memory, and lists its holes.
#ifndef NFSXDR_SESSION_SPARSE_INTERNAL_CHUNK_H_
#define NFSXDR_SESSION_SPARSE_INTERNAL_CHUNK_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "nfsxdr/nfs4/read_parser.h"
#include "nfsxdr/session/client/client_call.h"
#include "nfsxdr/session/client/internal/input.h"

namespace nfsxdr::internal {

class ReadChunk final : public ClientCall, private ResultStream {
 public:
  // What one reply held.
  struct Answer {
    ClientError error{};
    ReadOutcome outcome{};
    uint32_t data_segments = 0;
    uint32_t hole_segments = 0;
  };

  struct Source {
    const NfsFh4& handle;
    const Stateid4& stateid;
    uint32_t max_count;
    bool read_plus;
  };

  class Owner {
   public:
    // For the call that is being encoded.
    virtual Source ChooseSource() = 0;
    virtual std::byte* LendBuffer() = 0;
    // Nothing of it counts until Accept().
    virtual void Answered(ReadChunk& chunk, const Answer& answer) = 0;

   protected:
    ~Owner() = default;
  };

  // Holes beyond `max_holes` are filled with zeros, and pass for data.
  void Prepare(Owner& owner, size_t max_holes);

  // `hole` is known already, and ends where `range` starts. With `memory`, which stands for
  // `range`, holes are filled. Without, a buffer is borrowed from the owner once data comes.
  void Reset(FileRange hole, FileRange range, std::byte* memory);

  FileRange rest() const { return {done_to_, range_.end() - done_to_}; }
  bool asked_read_plus() const { return read_plus_; }
  void Accept(size_t bytes);
  // Until Reset(), what arrives goes nowhere.
  void Discard() { discards_ = true; }

  // The runs, once there is no rest().
  std::optional<Segment> NextRun();
  // The holes that have been accepted, and not filled.
  std::span<const FileRange> holes() const { return std::span(holes_).first(accepted_holes_); }
  // Gives up the buffer that it borrowed, if any.
  std::byte* ReturnBuffer();

 private:
  void Encode(ClientRequest& request) override;
  void OnReply(const ClientReply& reply) override;
  void OnFailure(const ClientError& error) override;
  ResultStream* stream() override { return this; }

  void Begin() override;
  void Take(Bytes piece) override;
  std::span<std::byte> Target() override;
  void Landed(size_t count) override { parser_->Received(count); }

  std::span<std::byte> MemoryOf(FileRange range);

  Owner* owner_ = nullptr;
  FileRange range_;
  FileRange asked_;
  std::byte* memory_ = nullptr;
  bool fills_holes_ = false;
  bool discards_ = false;
  bool read_plus_ = false;
  uint64_t done_to_ = 0;
  std::optional<ReadParser> parser_;
  uint32_t holes_in_reply_ = 0;
  std::vector<FileRange> holes_;  // never grows past its capacity
  size_t accepted_holes_ = 0;
  uint64_t shown_to_ = 0;
  size_t shown_holes_ = 0;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SPARSE_INTERNAL_CHUNK_H_
