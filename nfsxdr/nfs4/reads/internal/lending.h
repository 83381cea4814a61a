// READ and READ_PLUS results whose data a ReadSource lends to the transport.
#ifndef NFSXDR_NFS4_READS_INTERNAL_LENDING_H_
#define NFSXDR_NFS4_READS_INTERNAL_LENDING_H_

#include <cstdint>
#include <optional>

#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/nfs4/reads/read_source.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// Each returns nothing, and has written nothing, if the data is to be copied.
std::optional<Nfsstat4> TryLending(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                                   ReadSource& source);
std::optional<Nfsstat4> TryLending(Encoder& encoder, const ReadPlus4Args& request,
                                   uint64_t file_size, ReadSource& source,
                                   const ReadPlusPolicy& policy);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_READS_INTERNAL_LENDING_H_
