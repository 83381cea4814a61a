// The two directions of a connection, as queues of records. They carry calls and replies alike.
// Each is for one thread at a time.
#ifndef NFSXDR_SERVER_INTERNAL_STREAMS_H_
#define NFSXDR_SERVER_INTERNAL_STREAMS_H_

#include <sys/uio.h>

#include <cstddef>
#include <deque>
#include <memory>
#include <span>

#include "nfsxdr/server/internal/memory_pool.h"

namespace nfsxdr::internal::serving {

// Cuts a stream into records where it was received. Each becomes one block of memory.
class IncomingRecords {
 public:
  struct Record {
    std::shared_ptr<std::byte> memory;
    std::span<const std::byte> bytes;
  };

  explicit IncomingRecords(size_t max_size) : reader_({.max_size = max_size}) {}

  // Empty if the pool has no buffer.
  std::span<std::byte> Room(MemoryPool& pool, const MemoryPool::Waker& wake);
  // False if the stream is broken.
  bool Received(size_t count);
  bool in_record() const { return reader_.offset() != last_record_end_; }
  // Lets go of the buffer, unless part of a record is in it.
  void Rest() {
    if (size_ == 0) buffer_ = {};
  }
  void Clear() {
    records.clear();
    size_ = 0;
    Rest();
  }

  std::deque<Record> records;

 private:
  RecordReader reader_;
  uint64_t last_record_end_ = 0;
  MemoryPool::Buffer buffer_;
  // What has arrived of the next record.
  size_t start_ = 0;
  size_t size_ = 0;
};

// Short replies are copied one behind the other, which frees their calls. Long ones keep theirs.
class OutgoingRecords {
 public:
  void Add(MemoryPool& pool, MemoryPool::CallPtr call);
  // For a short record. False if the pool has no buffer.
  bool AddCopy(MemoryPool& pool, const Bytes& record);
  std::span<iovec> Front(std::span<iovec> pieces) const;
  const XdrBuf* lent() const;
  void Sent(size_t count);
  void Clear() { Sent(size_); }
  size_t size() const { return size_; }

 private:
  struct Item {
    MemoryPool::Buffer copies{};
    MemoryPool::CallPtr call{};
    size_t size = 0;
  };

  std::deque<Item> items_;
  size_t sent_ = 0;  // of the first
  size_t size_ = 0;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_STREAMS_H_
