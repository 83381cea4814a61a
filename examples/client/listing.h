// Lists a remote directory.
#ifndef EXAMPLES_CLIENT_LISTING_H_
#define EXAMPLES_CLIENT_LISTING_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "examples/client/remote_file.h"

namespace nfsxdr::examples {

// By name.
using Listing = std::map<std::string, FileInfo>;

absl::StatusOr<Listing> ListDirectory(Session& session, const NfsFh4& directory);

// A line for each: type and permissions, size, space used, modification time in UTC, and name.
void PrintListing(const Listing& listing);

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_CLIENT_LISTING_H_
