// A READ_PLUS result from buffers that the caller's storage has already filled.
#ifndef NFSXDR_NFS4_READS_FILLED_BUFFERS_H_
#define NFSXDR_NFS4_READS_FILLED_BUFFERS_H_

#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// What a read at the request's offset gave. The file's size need not be known.
struct FilledBuffers {
  Bytes data;        // the bytes that were read
  bool eof = false;  // the file ends where `data` does
};

// Encodes the body of a READ_PLUS result from `buffers`, with the runs of zeros as holes. The other
// data is borrowed, and must stay unchanged until the reply is sent. It is cut to the request and
// to the room in the reply.
//
// Returns kOk; kRepTooBig if not one segment had room; or kServerfault for no data and no eof,
// unless the request is for no bytes. After a failure nothing is written.
//
// If the size of each buffer but the last is a multiple of 4, so is that of each fragment it adds.
[[nodiscard]] Nfsstat4 EncodeReadPlus(Encoder& encoder, const ReadPlus4Args& request,
                                      const FilledBuffers& buffers,
                                      const ReadPlusPolicy& policy = {});

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READS_FILLED_BUFFERS_H_
