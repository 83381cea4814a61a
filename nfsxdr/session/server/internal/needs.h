// What each operation needs of the current and the saved filehandle (RFC 5661 §15.2, §18).
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_NEEDS_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_NEEDS_H_

#include <cstdint>

#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr::internal {

enum class FileNeed : uint8_t {
  kNone,
  kAny,
  kRegular,
  kDirectory,
  kDirectoryOnPath,  // where a symbolic link is something for the client to follow
  kNotDirectory,
  kSymlink,
};

constexpr FileNeed NeedOfCurrent(NfsOpnum4 opcode) {
  using enum NfsOpnum4;
  switch (opcode) {
    case kBackchannelCtl:
    case kBindConnToSession:
    case kCreateSession:
    case kDelegpurge:
    case kDestroyClientid:
    case kDestroySession:
    case kExchangeId:
    case kFreeStateid:
    case kGetdeviceinfo:
    case kLayoutreturn:  // its arguments decide
    case kPutfh:
    case kPutpubfh:
    case kPutrootfh:
    case kReclaimComplete:
    case kRestorefh:
    case kSequence:
    case kSetSsv:
    case kTestStateid:
      return FileNeed::kNone;
    case kAllocate:
    case kClone:
    case kCommit:
    case kCopy:
    case kDeallocate:
    case kIoAdvise:
    case kLock:
    case kLockt:
    case kLocku:
    case kRead:
    case kReadPlus:
    case kSeek:
    case kWrite:
    case kWriteSame:
      return FileNeed::kRegular;
    case kCreate:
    case kLink:
    case kReaddir:
    case kRemove:
    case kRename:
    case kSecinfo:
      return FileNeed::kDirectory;
    case kLookup:
    case kLookupp:
      return FileNeed::kDirectoryOnPath;
    case kReadlink:
      return FileNeed::kSymlink;
    default:
      return FileNeed::kAny;
  }
}

constexpr FileNeed NeedOfSaved(NfsOpnum4 opcode) {
  using enum NfsOpnum4;
  if (opcode == kRename) return FileNeed::kDirectory;
  if (opcode == kClone) return FileNeed::kRegular;
  if (opcode == kLink) return FileNeed::kNotDirectory;
  // The source of a COPY may lie on another server.
  return opcode == kCopy || opcode == kRestorefh ? FileNeed::kAny : FileNeed::kNone;
}

// Whether success makes another file the current one. For OPEN its claim decides.
constexpr bool ChangesCurrent(NfsOpnum4 opcode) {
  using enum NfsOpnum4;
  return opcode == kCreate || opcode == kLookup || opcode == kLookupp || opcode == kOpenattr ||
         opcode == kPutfh || opcode == kPutpubfh || opcode == kPutrootfh || opcode == kRestorefh;
}

constexpr bool HasWriteVerifier(NfsOpnum4 opcode) {
  using enum NfsOpnum4;
  return opcode == kWrite || opcode == kCommit || opcode == kCopy || opcode == kWriteSame;
}

// The access that the operation's one stateid must give to the current file, or zero.
constexpr uint32_t AccessNeeded(NfsOpnum4 opcode) {
  using enum NfsOpnum4;
  if (opcode == kRead || opcode == kReadPlus || opcode == kSeek) return kOpen4ShareAccessRead;
  return opcode == kWrite || opcode == kAllocate || opcode == kDeallocate || opcode == kWriteSame
             ? kOpen4ShareAccessWrite
             : 0;
}

NFSXDR_INLINE constexpr Nfsstat4 CheckFileType(NfsFtype4 type, FileNeed need) {
  using enum NfsFtype4;
  switch (need) {
    case FileNeed::kRegular:
      if (NFSXDR_LIKELY(type == kReg || type == kNamedattr)) return Nfsstat4::kOk;
      if (type == kDir) return Nfsstat4::kIsdir;
      return type == kLnk ? Nfsstat4::kSymlink : Nfsstat4::kWrongType;
    case FileNeed::kDirectory:
    case FileNeed::kDirectoryOnPath:
      if (type == kDir || type == kAttrdir) return Nfsstat4::kOk;
      return type == kLnk && need == FileNeed::kDirectoryOnPath ? Nfsstat4::kSymlink
                                                                : Nfsstat4::kNotdir;
    case FileNeed::kNotDirectory:
      return type == kDir ? Nfsstat4::kIsdir : Nfsstat4::kOk;
    case FileNeed::kSymlink:
      return type == kLnk ? Nfsstat4::kOk : Nfsstat4::kWrongType;
    default:
      return Nfsstat4::kOk;
  }
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_NEEDS_H_
