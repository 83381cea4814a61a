// The NFS status that answers a failed system call.
#ifndef NFSXDR_POSIX_ERRNO_STATUS_H_
#define NFSXDR_POSIX_ERRNO_STATUS_H_

#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

// kOk for 0, and kIo for an error that NFS has no word for.
Nfsstat4 StatusOfErrno(int error);

}  // namespace nfsxdr

#endif  // NFSXDR_POSIX_ERRNO_STATUS_H_
