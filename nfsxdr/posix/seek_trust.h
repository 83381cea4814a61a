// Whether what a file system calls a hole surely reads as zeros.
#ifndef NFSXDR_POSIX_SEEK_TRUST_H_
#define NFSXDR_POSIX_SEEK_TRUST_H_

namespace nfsxdr {

// True if `fd` is on a file system whose SEEK_DATA is known to see data that is not yet written
// back. FUSE's does not, nor need that of an NFS server. Where this is false, read the file and
// look for zeros.
bool CanTrustSeeks(int fd);

}  // namespace nfsxdr

#endif  // NFSXDR_POSIX_SEEK_TRUST_H_
