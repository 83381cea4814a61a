// Finds zeros in memory, with the widest loads that the processor has.
#ifndef NFSXDR_NFS4_ZERO_SCAN_H_
#define NFSXDR_NFS4_ZERO_SCAN_H_

#include <cstdint>
#include <optional>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/xdr/bytes.h"

namespace nfsxdr {

// Whether every byte is zero; true for no bytes too. It stops soon after the first that is not.
bool IsAllZero(const Bytes& data);

// Finds the first run of at least `min_length` zeros in `data`, which holds a file from `offset`
// on. Returns it as a range of the file, or nullopt if there is none. To go on, pass what follows
// it.
//
// It looks at blocks of `min_length` or 4096 bytes, whichever is less, that are aligned in the file
// as a file system's are. So a run starts and ends at the edge of a block, or of `data`.
std::optional<FileRange> FindZeros(const Bytes& data, uint64_t offset, uint32_t min_length = 4096);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_ZERO_SCAN_H_
