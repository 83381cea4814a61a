// The NFS status that answers a failed system call.
#ifndef NFSXDR_POSIX_ERRNO_STATUS_H_
#define NFSXDR_POSIX_ERRNO_STATUS_H_

#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

// Returns the status that answers a failed system call: kOk for 0, and kIo if NFS has none for that
// errno.
Nfsstat4 StatusOfErrno(int error);

}  // namespace nfsxdr

#endif  // NFSXDR_POSIX_ERRNO_STATUS_H_
