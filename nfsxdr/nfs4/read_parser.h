// ReadParser: follows a READ_PLUS or READ result as it arrives, so that its data can go from the
// socket straight into the caller's memory.
#ifndef NFSXDR_NFS4_READ_PARSER_H_
#define NFSXDR_NFS4_READ_PARSER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/reads/internal/read_encoding.h"
#include "nfsxdr/nfs4/reads/segment_walk.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Parses the body of a READ_PLUS or READ result piece by piece, as it arrives. Its input starts
// just after the result's NFS4_OK, has no record marks, and may be cut anywhere. It checks and
// clips as WalkReadPlus() does, and never gives a range outside the request. Trust the data only
// once Finish() succeeds: a later segment may still be faulty.
class ReadParser {
 public:
  // A parser for the answer to a READ_PLUS of `request`.
  static ReadParser ForReadPlus(FileRange request) { return {request, Stage::kReadPlusHead}; }
  // A parser for the answer to a READ of `request`.
  static ReadParser ForRead(FileRange request) { return {request, Stage::kReadHead}; }

  // For bytes that are in memory: takes headers, and at most one hole or piece of data, off the
  // front of `input`, and returns that piece. Its data borrows what `input` does. Its length is 0
  // if `input` ran out first, or wanted() is 0. What follows the result stays in `input`.
  Segment Read(Bytes& input);

  // To receive in place: the range of the file that the next bytes of the input hold. Put any
  // number of them where you like, and call Received(). It is empty while a header or padding comes
  // next, which must go through Read().
  FileRange pending() const { return {data_offset_, stage_ == Stage::kData ? wanted_ : 0}; }
  // Reports that `count` bytes of pending() have been received. More than that is kMisuse.
  void Received(size_t count);

  // At least this many more bytes belong to the result. Zero at its end, and after an error.
  size_t wanted() const { return wanted_; }
  // How many segments have begun so far. READ's data counts as one.
  uint32_t segments() const { return index_; }
  // What is malformed; ok() if nothing is so far. Its offset counts from the start of the input.
  const Error& error() const { return error_; }

  // Returns what the result held, or its error: kTruncated if it has not ended.
  ReadOutcome Finish() const;

 private:
  enum class Stage : uint8_t { kReadPlusHead, kReadHead, kSegmentHead, kData, kPadding, kEnded };

  ReadParser(FileRange request, Stage first) : at_(request), stage_(first) {}

  void Expect(Stage stage, size_t size);
  void AcceptHead();
  Segment AcceptSegmentHead();
  void BeginData(uint64_t offset, uint32_t length);
  void EndSegment();
  void Fail(ErrorCode code, size_t offset, uint64_t value, const char* field);

  internal::SegmentPosition at_;
  Stage stage_;
  bool eof_ = false;
  size_t wanted_ = internal::kReadHeaderSize;
  size_t consumed_ = 0;
  uint32_t count_ = 0;
  uint32_t index_ = 0;
  uint64_t data_offset_ = 0;
  size_t padding_ = 0;
  size_t header_size_ = 0;
  std::byte header_[internal::kHoleSize] = {};
  Error error_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READ_PARSER_H_
