// For large file systems in 32-bit programs.
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64  // NOLINT
#endif

#include "nfsxdr/posix/seek_trust.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#include <cstdint>

namespace nfsxdr {

bool CanTrustSeeks(int fd) {
  struct statfs info = {};
  if (fstatfs(fd, &info) != 0) return false;
  switch (static_cast<uint32_t>(info.f_type)) {
    case BTRFS_SUPER_MAGIC:
    case EROFS_SUPER_MAGIC_V1:
    case EXT4_SUPER_MAGIC:  // ext2 and ext3 too
    case SQUASHFS_MAGIC:
    case TMPFS_MAGIC:
    case XFS_SUPER_MAGIC:
      return true;
    case OVERLAYFS_SUPER_MAGIC: {
      // An overlay does not name its layers, but it passes FIEMAP on to the one that holds the
      // file. File systems on a disk answer it, and FUSE does not.
      fiemap question = {};
      question.fm_length = 1;
      return ioctl(fd, FS_IOC_FIEMAP, &question) == 0;
    }
    default:
      return false;
  }
}

}  // namespace nfsxdr
