// What the encoders of READ and READ_PLUS results share: the eof rule, segment headers, and
// payloads that shrink to fit.
#ifndef NFSXDR_NFS4_READS_INTERNAL_READ_ENCODING_H_
#define NFSXDR_NFS4_READS_INTERNAL_READ_ENCODING_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

inline constexpr size_t kReadHeaderSize = 8;  // eof, and a count or length
inline constexpr size_t kDataHeaderSize = 16;
inline constexpr size_t kHoleSize = 20;
inline constexpr size_t kMaxPadding = 3;

// The part of a request that lies inside the file.
struct ReadWindow {
  ReadWindow(FileRange request, uint64_t size)
      : begin(request.offset), end(Max(Min(request.end(), size), begin)), file_size(size) {}

  // Both the request and the reply must reach the end of the file. A hole that overhangs the
  // request to get there does not count (RFC 7862 §15.10.3).
  bool IsEof(uint64_t reply_end) const { return Min(reply_end, end) >= file_size; }
  bool empty() const { return begin == end; }
  size_t size() const { return static_cast<size_t>(end - begin); }

  uint64_t begin;
  uint64_t end;
  uint64_t file_size;
};

NFSXDR_INLINE void StoreReadHeader(std::byte* to, bool eof, size_t count) {
  StoreWord(to, static_cast<uint32_t>(eof));
  StoreWord(to + 4, static_cast<uint32_t>(count));
}

NFSXDR_INLINE void StoreDataHeader(std::byte* to, uint64_t offset, size_t length) {
  StoreWord(to, static_cast<uint32_t>(DataContent4::kData));
  StoreWord(to + 4, offset);
  StoreWord(to + 12, static_cast<uint32_t>(length));
}

NFSXDR_INLINE void StoreHole(std::byte* to, uint64_t offset, uint64_t length) {
  StoreWord(to, static_cast<uint32_t>(DataContent4::kHole));
  StoreWord(to + 4, offset);
  StoreWord(to + 12, length);
}

// Output::Take(), except that lack of room is no error: the reply just ends.
NFSXDR_INLINE std::byte* TryTake(Output& out, size_t size) {
  if (NFSXDR_UNLIKELY(size > out.window()) &&
      !(size <= out.room() && out.TryExtendChunk(size) && size <= out.window())) {
    return nullptr;
  }
  return out.Take(size);
}

// Null if it has no room, which fails the builder.
std::byte* TakeReadHeader(Hold& hold);

// Each appends as much of the payload as fits, padded, and returns how much. One descriptor stays
// free for whatever follows.
size_t AppendFitting(Output& out, const Bytes& payload);
size_t AppendFitting(Output& out, const ExternalPayload& payload);

// Why that was not all of it.
Cause ShortageAfter(const Output& out, const Bytes& payload);
Cause ShortageAfter(const Output& out, const ExternalPayload& payload);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_READS_INTERNAL_READ_ENCODING_H_
