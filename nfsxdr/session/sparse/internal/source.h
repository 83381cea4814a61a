// Reading the ReadSource of a copy, with failures as ClientError.
#ifndef NFSXDR_SESSION_SPARSE_INTERNAL_SOURCE_H_
#define NFSXDR_SESSION_SPARSE_INTERNAL_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "nfsxdr/nfs4/reads/read_source.h"
#include "nfsxdr/session/client/client_error.h"

namespace nfsxdr::internal {

inline ClientError SourceFailure(Nfsstat4 status, uint64_t offset) {
  return {ClientError::Kind::kSource,
          "the source cannot be read at offset " + std::to_string(offset) + ": " +
              (status == Nfsstat4::kOk ? "it ends there" : ClientError::Of(status).message),
          status};
}

inline ClientOr<uint64_t> SizeOf(ReadSource& source) {
  const ReadSource::Size size = source.GetSize();
  if (size.status == Nfsstat4::kOk) return size.bytes;
  if (size.status != Nfsstat4::kWrongType) return SourceFailure(size.status, 0);
  return ClientError{ClientError::Kind::kSource, "the source is not a regular file of a known size",
                     size.status};
}

// An error unless it still has `size` bytes.
inline ClientError CheckSizeOf(ReadSource& source, uint64_t size) {
  const ClientOr<uint64_t> now = SizeOf(source);
  if (!now.ok() || *now == size) return now.error();
  return {ClientError::Kind::kSource, "the source changed its size while it was being copied"};
}

// Reads `wanted`, or a first part of it that is not empty, into `to`.
inline ClientOr<size_t> ReadFrom(ReadSource& source, FileRange wanted, std::byte* to) {
  const iovec pages[] = {{to, static_cast<size_t>(wanted.length)}};
  InlineXdrBuf<16> buf(pages);
  Encoder encoder(buf);
  DataSlot slot = SlotState::Make(wanted, 0, encoder.ReserveSpaceVec(pages[0].iov_len));
  source.Read(slot);
  const size_t filled = SlotState::Filled(slot);
  if (filled == 0 || (filled < wanted.length && SlotState::AtEof(slot)))
    return SourceFailure(SlotState::Status(slot), wanted.offset + filled);
  return filled;
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SPARSE_INTERNAL_SOURCE_H_
