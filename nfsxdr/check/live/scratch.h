// Scratch: the folders that `check --write` has made, and their removal.
//
// A faulty server may answer CREATE or LOOKUP with the handle of another's folder. So nothing here
// follows a name: entries are removed only from folders that were shown to be new and empty.

#ifndef NFSXDR_CHECK_LIVE_SCRATCH_H_
#define NFSXDR_CHECK_LIVE_SCRATCH_H_

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nfsxdr/check/live/recorded_clients.h"

namespace nfsxdr::check {

struct Listing {
  std::vector<std::string> names;  // sorted, without "." and ".."
  std::optional<Reply> reply;      // the last
};

// Reads a directory in small pieces. It stops at a READDIR that fails, and after 256 entries or
// calls, which no folder here needs.
ClientOr<Listing> List(RecordedClients& clients, int client, const NfsFh4& directory);

class Scratch {
 public:
  // Borrows `clients`. `outside` is the user's directory.
  Scratch(RecordedClients& clients, const NfsFh4& outside)
      : clients_(clients), folders_({{outside}}) {}

  const NfsFh4& outside() const { return folders_.front().handle; }
  // Whether it is the user's directory, or a folder that has been adopted.
  bool Knows(const NfsFh4& handle) const;
  // For a folder that is new and empty.
  void Adopt(const NfsFh4& folder) { folders_.push_back({folder}); }
  void Drop(const NfsFh4& folder);
  // A rename may give a folder another handle.
  void Moved(const NfsFh4& from, const NfsFh4& to);
  // Call it before trying to make a name, since that may work even if no reply says so.
  void Expect(const NfsFh4& folder, const std::string& name);
  // The name is not there, or is not ours.
  void Disown(const NfsFh4& folder, const std::string& name);

  // Empties all folders but the first `kept`, of which the user's directory is the first, and then
  // removes from the last of those what was made in it.
  ClientError Clear(size_t kept);

 private:
  struct Folder {
    NfsFh4 handle;
    std::set<std::string> names{};
  };

  Folder* Find(const NfsFh4& handle);
  ClientError RemoveNames(Folder& folder);

  RecordedClients& clients_;
  std::vector<Folder> folders_;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_LIVE_SCRATCH_H_
