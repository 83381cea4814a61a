// A READ_PLUS result from buffers that the caller's storage has already filled.
#ifndef NFSXDR_NFS4_FILLED_BUFFERS_H_
#define NFSXDR_NFS4_FILLED_BUFFERS_H_

#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// What a read at the request's offset gave. The file's size need not be known.
struct FilledBuffers {
  Bytes data;
  bool eof = false;  // the file ends where `data` does
};

// Encodes a read_plus_res4 in which the runs of zeros are holes. It borrows the rest of the data,
// which must stay unchanged until the reply is sent, and cuts it to the request and the room. No
// data and no eof is kServerfault, unless the request is for no bytes.
//
// If the size of each buffer but the last is a multiple of 4, so is that of each fragment it adds.
[[nodiscard]] Nfsstat4 EncodeReadPlus(Encoder& encoder, const ReadPlus4Args& request,
                                      const FilledBuffers& buffers,
                                      const ReadPlusPolicy& policy = {});

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_FILLED_BUFFERS_H_
