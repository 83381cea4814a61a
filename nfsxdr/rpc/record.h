// Record marking (RFC 5531 §11), which delimits messages on a byte stream. A record is one or more
// fragments, each behind a 4-byte mark. Nothing here copies a record's bytes or allocates.
#ifndef NFSXDR_RPC_RECORD_H_
#define NFSXDR_RPC_RECORD_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

inline constexpr size_t kRecordMarkSize = 4;

namespace internal {
inline constexpr uint32_t kLastFragmentBit = 0x80000000;
}  // namespace internal

// Makes the message a record of one fragment. Call it before anything is encoded. The mark is
// sent, but the Encoder's size, limit and offsets do not count it.
[[nodiscard]] NFSXDR_INLINE Slot<uint32_t> BeginRecord(Encoder& encoder) {
  if (NFSXDR_UNLIKELY(encoder.size() != 0)) {
    internal::WriterOf(encoder).Fail(ErrorCode::kMisuse, encoder.size());
  }
  return encoder.ReserveFraming();
}

// Fills in the mark, and calls Encoder::Finish().
[[nodiscard]] NFSXDR_INLINE bool FinishRecord(Encoder& encoder, const Slot<uint32_t>& mark) {
  // The mark may have been truncated away, or reserved twice.
  if (NFSXDR_LIKELY(internal::WriterOf(encoder).state().framing == kRecordMarkSize)) {
    encoder.Patch(mark, internal::kLastFragmentBit | static_cast<uint32_t>(encoder.size()));
  } else {
    internal::WriterOf(encoder).Fail(ErrorCode::kMisuse, 0);
  }
  return encoder.Finish();
}

// A record at a limit is accepted. The mark that passes one is kTooLong, before its body is read.
struct RecordLimits {
  size_t max_size = size_t{16} << 20;  // of all fragments together, without their marks
  size_t max_fragments = 16384;        // empty ones count too
};

// A run of a record's bytes, which may be empty.
struct RecordPiece {
  Bytes body{};
  bool ends_record = false;
};

// Follows one direction of a stream, cut up in any way. An error is final, because the next mark
// cannot be found; its offset counts from the start of the stream.
class RecordReader {
 public:
  explicit RecordReader(RecordLimits limits = {}) : limits_(limits) {}

  // To receive in place: read up to wanted() bytes, into mark_buffer() if that is not empty and
  // else to wherever the body should go, and report them with Received().

  // How many bytes of the current mark or fragment are to come. Zero only after an error.
  size_t wanted() const { return ok() ? wanted_ : 0; }
  std::span<std::byte> mark_buffer() { return std::span(mark_).last(in_mark_ ? wanted() : 0); }
  // Returns whether these bytes ended a record. More than wanted() is kMisuse.
  bool Received(size_t count);

  // For bytes that are already in memory: takes marks and at most one piece of body off the front
  // of `input`. Call it until `input` is empty, which it is after an error.
  RecordPiece Read(Bytes& input);

  // For the end of the stream. Fails with kTruncated inside a record.
  [[nodiscard]] bool Finish();

  // The sum of the lengths in the record's marks so far; it stays until the next record starts.
  size_t record_size() const { return record_size_; }
  // Whether the last mark has been read, so that record_size() is final.
  bool size_is_final() const { return last_fragment_; }
  // The bytes taken from the stream, marks included.
  uint64_t offset() const { return offset_; }

  bool ok() const { return error_.ok(); }
  const Error& error() const { return error_; }

 private:
  friend class RecordStream;

  bool between_records() const { return fragments_ == 0 && wanted_ == kRecordMarkSize; }
  bool AcceptMark();
  bool Fail(ErrorCode code, uint64_t at, uint64_t value, const char* field);

  RecordLimits limits_;
  uint64_t offset_ = 0;
  size_t wanted_ = kRecordMarkSize;
  size_t record_size_ = 0;
  size_t fragments_ = 0;  // whose marks have been read; zero again when the record ends
  bool in_mark_ = true;
  bool last_fragment_ = false;
  std::byte mark_[kRecordMarkSize] = {};
  Error error_;
};

// The records of a stream that is in memory.
class RecordStream {
 public:
  // `pieces` receives the descriptors of a record whose bytes lie in several fragments: one for
  // each fragment, and one more for each edge of `stream` inside it. Too few is kNoFragments.
  RecordStream(const Bytes& stream, std::span<iovec> pieces, RecordLimits limits = {})
      : reader_(limits), rest_(stream), pieces_(pieces) {}

  // The next message, which may borrow `pieces` until the next call. Nothing at the end of the
  // stream or after an error. A last record that is not whole is kTruncated.
  std::optional<Bytes> Next();

  // What follows the last message returned, even after an error.
  Bytes rest() const { return rest_; }

  bool ok() const { return reader_.ok(); }
  const Error& error() const { return reader_.error(); }

 private:
  bool Append(const Bytes& body, size_t& used);

  RecordReader reader_;
  Bytes rest_;
  std::span<iovec> pieces_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_RPC_RECORD_H_
