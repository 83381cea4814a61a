#include "nfsxdr/c/zeros.h"

#include <cstddef>
#include <cstdint>
#include <optional>

#include "nfsxdr/c/internal/bridge.h"
#include "nfsxdr/nfs4/reads/filled_buffers.h"
#include "nfsxdr/nfs4/zero_scan.h"

bool nfsxdr_is_all_zero(const void* data, size_t size) { return nfsxdr::IsAllZero({data, size}); }

bool nfsxdr_find_zeros(const iovec* data, size_t data_count, uint64_t offset, uint64_t from,
                       uint32_t min_length, nfsxdr_range* run) {
  const nfsxdr::Bytes bytes = nfsxdr::internal::BytesOf(data, data_count);
  from = nfsxdr::internal::Max(from, offset);
  if (from - offset >= bytes.size()) return false;
  const std::optional<nfsxdr::FileRange> found =
      FindZeros(bytes.Slice(static_cast<size_t>(from - offset)), from,
                min_length != 0 ? min_length : nfsxdr::ReadPlusPolicy().min_hole);
  if (found) *run = {found->offset, found->length};
  return found.has_value();
}

nfsxdr_status nfsxdr_read_plus_from_buffers(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                                            const iovec* data, size_t data_count, bool eof,
                                            const nfsxdr_policy* policy) {
  namespace internal = nfsxdr::internal;
  return static_cast<nfsxdr_status>(EncodeReadPlus(
      internal::EncoderOf(buffer), {.offset = offset, .count = count},
      nfsxdr::FilledBuffers{internal::BytesOf(data, data_count), eof}, internal::PolicyOf(policy)));
}
