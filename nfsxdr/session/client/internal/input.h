// ClientInput: turns a connection's bytes into replies, and lets the data of reads pass it by.
#ifndef NFSXDR_SESSION_CLIENT_INTERNAL_INPUT_H_
#define NFSXDR_SESSION_CLIENT_INTERNAL_INPUT_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/rpc/record.h"

namespace nfsxdr::internal {

// Takes the last result of SEQUENCE, PUTFH and a read while it arrives.
class ResultStream {
 public:
  // The result starts, or starts again after a lost connection. Without this call, it is whole in
  // the reply; after it, the reply ends with the result's status.
  virtual void Begin() = 0;
  virtual void Take(Bytes piece) = 0;
  // Where the next bytes belong, if they are data. Landed() says that some are there.
  virtual std::span<std::byte> Target() = 0;
  virtual void Landed(size_t count) = 0;

 protected:
  ~ResultStream() = default;
};

class ClientInput {
 public:
  class Streams {
   public:
    // Null unless the call with this xid has one.
    virtual ResultStream* StreamOf(uint32_t xid) = 0;

   protected:
    ~Streams() = default;
  };

  ClientInput(size_t max_message, Streams& streams);

  // Forgets the connection, and any stream.
  void Reset();

  // To receive in place: fill some of Buffers(), and pass what Filled() returns to Next().
  NFSXDR_INLINE std::span<const iovec> Buffers() {
    return between_records_ ? std::span<const iovec>(&buffers_[1], 1) : BuffersWithinRecord();
  }
  Bytes Filled(size_t count);

  // Whether Buffers() has received the usual short reply, a mark and a whole message, in `count`
  // bytes. Then OnlyMessage() is all of it, and there is no need for Filled() or Next().
  NFSXDR_INLINE bool FilledWithOneRecord(size_t count) const {
    const size_t size = count - kRecordMarkSize;
    return between_records_ && size <= kStagedAtStart - kRecordMarkSize &&
           LoadWord<uint32_t>(staging_->bytes) == (kLastFragmentBit | size);
  }
  NFSXDR_INLINE std::span<const std::byte> OnlyMessage(size_t count) const {
    return {staging_->bytes + kRecordMarkSize, count - kRecordMarkSize};
  }

  // Takes bytes off `input`, up to the end of a message. That lasts until the next call.
  std::optional<std::span<const std::byte>> Next(Bytes& input);

  const Error& error() const { return records_.error(); }

 private:
  static constexpr size_t kStagedAtStart = 17 << 10;

  // Copies into it are faster if they start on a cache line.
  struct alignas(64) Staging {
    std::byte bytes[128 << 10];
  };

  void AwaitRecord();
  std::span<const iovec> BuffersWithinRecord();
  void Gather(Bytes piece);

  size_t max_message_;
  Streams& streams_;
  RecordReader records_;
  std::unique_ptr<Staging> staging_;
  std::unique_ptr<std::byte[]> message_;
  size_t gathered_ = 0;
  ResultStream* stream_ = nullptr;
  iovec buffers_[2] = {};  // the stream's memory, which may be empty, and the staging memory
  bool between_records_ = true;
  // The last byte of a record has landed in place, and Next() has yet to say so.
  bool ended_in_place_ = false;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_CLIENT_INTERNAL_INPUT_H_
