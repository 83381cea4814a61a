// Between NFS attributes and a FileStat, in both directions.
#ifndef NFSXDR_SERVER_INTERNAL_FILE_ATTRIBUTES_H_
#define NFSXDR_SERVER_INTERNAL_FILE_ATTRIBUTES_H_

#include <cstdint>

#include "nfsxdr/server/file_system.h"

namespace nfsxdr::internal::serving {

struct Service;

// An exclusive create cannot set times, because they hold its verifier.
inline constexpr Bitmap kExclusiveCreateAttributes = {Attr::kSize, Attr::kMode, Attr::kOwner,
                                                      Attr::kOwnerGroup};
inline constexpr Bitmap kSpaceAttributes = {Attr::kFilesAvail, Attr::kFilesFree, Attr::kFilesTotal,
                                            Attr::kSpaceAvail, Attr::kSpaceFree, Attr::kSpaceTotal};

Bitmap SupportedAttributes(const FileSystemRef& can);
Changeid4 ChangeOf(const Service& service, const FileStat& stat);
// The bits that make a program run as its owner or group.
uint32_t SetIdBitsOf(const FileStat& file);
// Adds what is the same for all files to the session layer's defaults.
void DescribeService(const Service& service, const StorageSpace& space, Attributes& attributes);

class Describer {
 public:
  // Sets the file's own attributes, but for its handle. They last until the next call.
  void Describe(const Service& service, const FileStat& stat, Attributes& attributes);

 private:
  char owner_[10] = {};
  char group_[10] = {};
};

// What SETATTR, OPEN or CREATE asks for. It is checked whole before any of it takes effect.
struct WantedChanges : StatChanges {
  Nfsstat4 Parse(const Fattr4& fattr, uint32_t minor_version);
  // Applies the rules of chown(2), chmod(2) and utimensat(2), which may drop a set-group-ID bit.
  // The right to write, which a size or the present time needs, is left to the caller.
  Nfsstat4 Permit(const Caller& caller, const FileStat& file);

  Bitmap mask;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_FILE_ATTRIBUTES_H_
