#include "nfsxdr/posix/errno_status.h"

#include <cerrno>

namespace nfsxdr {

Nfsstat4 StatusOfErrno(int error) {
  switch (error) {
    case 0:
      return Nfsstat4::kOk;
    case EPERM:
      return Nfsstat4::kPerm;
    case ENOENT:
      return Nfsstat4::kNoent;
    case ENXIO:
      return Nfsstat4::kNxio;
    case EACCES:
      return Nfsstat4::kAccess;
    case EEXIST:
      return Nfsstat4::kExist;
    case EXDEV:
      return Nfsstat4::kXdev;
    case ENOTDIR:
      return Nfsstat4::kNotdir;
    case EISDIR:
      return Nfsstat4::kIsdir;
    case EINVAL:
      return Nfsstat4::kInval;
    case EFBIG:
      return Nfsstat4::kFbig;
    case ENOSPC:
      return Nfsstat4::kNospc;
    case EROFS:
      return Nfsstat4::kRofs;
    case EMLINK:
      return Nfsstat4::kMlink;
    case ENAMETOOLONG:
      return Nfsstat4::kNametoolong;
    case ENOTEMPTY:
      return Nfsstat4::kNotempty;
    case EDQUOT:
      return Nfsstat4::kDquot;
    case ESTALE:
      return Nfsstat4::kStale;
    case ELOOP:
      return Nfsstat4::kSymlink;
    case EOPNOTSUPP:
      return Nfsstat4::kNotsupp;
    // Only the calls for extended attributes give these two (RFC 8276 §8.3).
    case ENODATA:
      return Nfsstat4::kNoxattr;
    case E2BIG:
      return Nfsstat4::kXattr2big;
    case EAGAIN:
    case EMFILE:
    case ENFILE:
    case ENOMEM:
      return Nfsstat4::kDelay;
    default:
      return Nfsstat4::kIo;
  }
}

}  // namespace nfsxdr
