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

Changeid4 ChangeOf(const struct statx& info);
// Zero if the file cannot be examined.
Changeid4 ChangeOf(const Node& node);

// Describes one file after another, as READDIR does.
class Describer {
 public:
  // Collects what is the same for all files.
  Nfsstat4 Start(const Service& service, const Bitmap& requested, uint32_t minor_version);
  // Valid until the next call.
  const Attributes& Describe(const struct statx& info, const NfsFh4& handle);

 private:
  Attributes attributes_;
  char owner_[10] = {};
  char group_[10] = {};
};

// What SETATTR, OPEN or CREATE asks for. It is checked whole before any of it takes effect.
struct AttributeChanges {
  Nfsstat4 Parse(const Fattr4& fattr, uint32_t minor_version);
  // All but the size, which needs a descriptor that can write.
  Nfsstat4 ApplyTo(const Node& node) const;

  Bitmap mask;
  std::optional<int64_t> size;
  std::optional<mode_t> mode;
  uid_t owner = static_cast<uid_t>(-1);
  gid_t group = static_cast<gid_t>(-1);
  timespec times[2] = {{0, UTIME_OMIT}, {0, UTIME_OMIT}};  // of access and modification
};

// An exclusive create cannot set times, because they hold its verifier.
inline constexpr Bitmap kExclusiveCreateAttributes = {Attr::kSize, Attr::kMode, Attr::kOwner,
                                                      Attr::kOwnerGroup};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_FILE_ATTRIBUTES_H_
