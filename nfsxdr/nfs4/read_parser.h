// ReadParser: follows a READ_PLUS or READ result as it arrives, so that its data can go from the
// socket straight into the caller's memory.
#ifndef NFSXDR_NFS4_READ_PARSER_H_
#define NFSXDR_NFS4_READ_PARSER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/internal/read_encoding.h"
#include "nfsxdr/nfs4/segment_walk.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Its input starts just after the result's NFS4_OK, has no record marks, and may be cut anywhere.
// It checks and clips as WalkReadPlus() does, and never names a byte outside the request. Trust
// what it has named only once Finish() succeeds: a later segment may still be faulty.
class ReadParser {
 public:
  static ReadParser ForReadPlus(FileRange request) { return {request, Stage::kReadPlusHead}; }
  static ReadParser ForRead(FileRange request) { return {request, Stage::kReadHead}; }

  // For bytes that are in memory: takes headers, and at most one hole or piece of data, off the
  // front of `input`. Data borrows from `input`. The length is 0 if `input` ran out first, and once
  // wanted() is 0; what follows the result stays in `input`.
  Segment Read(Bytes& input);

  // To receive in place: the next bytes of the input are this range of the file. It is empty while
  // a header or padding comes next. Put any number of them where you like, and call Received().
  FileRange pending() const { return {data_offset_, stage_ == Stage::kData ? wanted_ : 0}; }
  // More than pending() is kMisuse.
  void Received(size_t count);

  // At least this many more bytes belong to the result. Zero at its end, and after an error.
  size_t wanted() const { return wanted_; }
  // How many segments have begun so far. READ's data counts as one.
  uint32_t segments() const { return index_; }
  // Its offset counts from the start of the result.
  const Error& error() const { return error_; }

  // What the result held. Fails with kTruncated if it has not ended.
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
