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

// The size in bytes of the mark before each fragment.
inline constexpr size_t kRecordMarkSize = 4;

namespace internal {
inline constexpr uint32_t kLastFragmentBit = 0x80000000;
}  // namespace internal

// Reserves the record mark, for FinishRecord() to fill. Call it before anything is encoded, or the
// message fails with kMisuse. The mark is sent, but the Encoder's size, limit and offsets do not
// count it.
[[nodiscard]] NFSXDR_INLINE Slot<uint32_t> BeginRecord(Encoder& encoder) {
  if (NFSXDR_UNLIKELY(encoder.size() != 0)) {
    internal::WriterOf(encoder).Fail(ErrorCode::kMisuse, encoder.size());
  }
  return encoder.ReserveFraming();
}

// Fills in the mark from BeginRecord(), and calls Encoder::Finish(). Returns false if the message
// has failed; encoder.error() says why.
[[nodiscard]] NFSXDR_INLINE bool FinishRecord(Encoder& encoder, const Slot<uint32_t>& mark) {
  // The mark may have been truncated away, or reserved twice.
  if (NFSXDR_LIKELY(internal::WriterOf(encoder).state().framing == kRecordMarkSize)) {
    encoder.Patch(mark, internal::kLastFragmentBit | static_cast<uint32_t>(encoder.size()));
  } else {
    internal::WriterOf(encoder).Fail(ErrorCode::kMisuse, 0);
  }
  return encoder.Finish();
}

// The largest record that a reader accepts. A mark that passes a limit fails with kTooLong, before
// its fragment is read.
struct RecordLimits {
  size_t max_size = size_t{16} << 20;  // bytes in all fragments together, without their marks
  size_t max_fragments = 16384;        // fragments in a record; empty ones count too
};

// What RecordReader::Read() returns: the next bytes of a record.
struct RecordPiece {
  Bytes body{};              // a view of the input, which may be empty
  bool ends_record = false;  // whether the record is now complete
};

// Finds the records in one direction of a stream that arrives in pieces of any size. It keeps none
// of their bytes. An error is final, because the next mark cannot be found; its offset counts from
// the start of the stream.
//
// If the bytes are in memory already, use Read(). To receive in place, read up to wanted() bytes,
// into mark_buffer() if that is not empty and else to wherever the body should go, and report them
// with Received().
class RecordReader {
 public:
  // Starts before the first mark of a stream.
  explicit RecordReader(RecordLimits limits = {}) : limits_(limits) {}

  // How many bytes of the current mark or fragment are to come. Zero only after an error.
  size_t wanted() const { return ok() ? wanted_ : 0; }
  // Where to receive the rest of a mark, inside this object. Empty while a fragment is due.
  std::span<std::byte> mark_buffer() { return std::span(mark_).last(in_mark_ ? wanted() : 0); }
  // Reports that `count` bytes have arrived, and returns whether they ended a record. After false,
  // check ok(): more than wanted() is kMisuse, and a mark over the limits is kTooLong.
  bool Received(size_t count);

  // Takes marks and at most one piece of a record off the front of `input`, and returns that piece.
  // Call it until `input` is empty, and then check ok(): an error empties `input` too.
  RecordPiece Read(Bytes& input);

  // Call it at the end of the stream. Returns false after an error, or with kTruncated if the
  // stream ends inside a record.
  [[nodiscard]] bool Finish();

  // The sum of the lengths in the record's marks so far; it stays until the next record starts.
  size_t record_size() const { return record_size_; }
  // Whether the record's last mark has been read, so that record_size() is final.
  bool size_is_final() const { return last_fragment_; }
  // How many bytes have been taken from the stream, marks included.
  uint64_t offset() const { return offset_; }

  // Whether there has been no error.
  bool ok() const { return error_.ok(); }
  // The first error, which is ok() if there was none.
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

// Gives the records of a stream that is all in memory, one by one and without a copy.
class RecordStream {
 public:
  // Borrows `stream` and `pieces` for its lifetime. `pieces` receives the descriptors of a record
  // of several fragments: one for each fragment, and one more wherever `stream` is split inside it.
  // Too few is kNoFragments.
  RecordStream(const Bytes& stream, std::span<iovec> pieces, RecordLimits limits = {})
      : reader_(limits), rest_(stream), pieces_(pieces) {}

  // Returns the next message, without its marks. It borrows the stream, and may borrow `pieces`
  // until the next call. Returns nullopt at the end and after an error; ok() tells which. A last
  // record that is not whole is kTruncated.
  std::optional<Bytes> Next();

  // What follows the last message returned, even after an error.
  Bytes rest() const { return rest_; }

  // Whether there has been no error.
  bool ok() const { return reader_.ok(); }
  // The first error, which is ok() if there was none.
  const Error& error() const { return reader_.error(); }

 private:
  bool Append(const Bytes& body, size_t& used);

  RecordReader reader_;
  Bytes rest_;
  std::span<iovec> pieces_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_RPC_RECORD_H_
