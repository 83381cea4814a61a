// Between NFS attributes and what the file system keeps, in both directions.
#ifndef EXAMPLES_SERVER_FILE_ATTRIBUTES_H_
#define EXAMPLES_SERVER_FILE_ATTRIBUTES_H_

#include <sys/stat.h>

#include <cstdint>
#include <optional>

#include "examples/server/node.h"
#include "examples/server/service.h"
#include "nfsxdr/nfs4/attributes.h"

namespace nfsxdr::server {

// An exclusive create cannot set times, because they hold its verifier.
inline constexpr Bitmap kExclusiveCreateAttributes = {Attr::kSize, Attr::kMode, Attr::kOwner,
                                                      Attr::kOwnerGroup};
extern const Bitmap kSupportedAttributes;

NfsFtype4 TypeOf(mode_t mode);

// Adds what is the same for all files to the session layer's defaults.
Nfsstat4 DescribeExport(const Service& service, const Bitmap& wanted, Attributes& attributes);

class Describer {
 public:
  // As Stat(), and sets the file's own attributes but for its handle. They last until the next
  // call.
  Nfsstat4 Describe(Changes& changes, const Descriptor& fd, const char* name, struct statx& info,
                    Attributes& attributes);

 private:
  char owner_[10] = {};
  char group_[10] = {};
};

// What SETATTR, OPEN or CREATE asks for. It is checked whole before any of it takes effect.
struct AttributeChanges {
  Nfsstat4 Parse(const Fattr4& fattr, uint32_t minor_version);
  // Adds each attribute that it sets to `set`. For a size, `node` must be open for writing.
  Nfsstat4 ApplyTo(const Node& node, Bitmap& set) const;
  // The same, but a directory keeps the set-group-ID bit that it has inherited.
  Nfsstat4 ApplyToNew(const Node& node, Bitmap& set) const;
  // The mode to create a file with; `widest`, less the user's umask, if none was given.
  mode_t CreationMode(mode_t widest) const;

  Bitmap mask;
  std::optional<int64_t> size;
  std::optional<mode_t> mode;
  uid_t owner = static_cast<uid_t>(-1);
  gid_t group = static_cast<gid_t>(-1);
  timespec times[2] = {{0, UTIME_OMIT}, {0, UTIME_OMIT}};  // of access and modification
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_FILE_ATTRIBUTES_H_
