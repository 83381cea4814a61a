// What a FileSystem speaks of: callers, files, and what is asked of them.
#ifndef NFSXDR_SERVER_FILE_TYPES_H_
#define NFSXDR_SERVER_FILE_TYPES_H_

#include <algorithm>
#include <chrono>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/server/placement.h"  // IWYU pragma: export

namespace nfsxdr {

// The user and group id of a caller whose claim is not believed.
inline constexpr uint32_t kNobody = 65534;

// Who asks, once ServerOptions::trust has been applied to the claim.
struct Caller {
  uint32_t uid = kNobody;              // 0 is root
  uint32_t gid = kNobody;              // the primary group
  std::span<const uint32_t> groups{};  // up to 16 further ones

  // Whether `group` is any of the caller's.
  bool IsIn(uint32_t group) const {
    return group == gid || std::ranges::find(groups, group) != groups.end();
  }
};

// Names one file for as long as it exists, across renames and restarts. Clients hold it in their
// filehandles and can send any value, so answer ESTALE for one that you do not know.
struct FileId {
  uint64_t number = 0;  // the inode number, which is never 0
  // Tells apart the files that have had one number. Whoever knows a FileId needs no right to search
  // the directories above the file, so make it random if those are to keep anyone out.
  uint64_t generation = 0;

  friend auto operator<=>(const FileId&, const FileId&) = default;
};

// The kinds of file.
enum class FileType : uint8_t {
  kRegular = 1,      // holds bytes
  kDirectory,        // holds names
  kBlockDevice,      // the client opens a device of its own
  kCharacterDevice,  // likewise
  kSymlink,          // holds a path, which only the client follows
  kSocket,           // connects the client's own programs
  kPipe,             // likewise
};

// The numbers of a device.
struct DeviceNumbers {
  uint32_t major_number = 0;  // the driver
  uint32_t minor_number = 0;  // the unit
};

// What stat(2) says of a file.
struct FileStat {
  FileId id{};                         // required
  FileType type = FileType::kRegular;  // never changes
  uint64_t size = 0;                   // in bytes
  uint32_t mode = 0555;                // the permission, set-ID and sticky bits
  uint32_t owner = 0;                  // a user id
  uint32_t group = 0;                  // a group id
  uint32_t links = 1;                  // how many names it has
  timespec accessed{};                 // atime
  timespec modified{};                 // mtime
  timespec changed{};                  // ctime
  // Must differ after every change to the file, and only then: clients keep their caches by it. If
  // it is 0, `changed` stands in. Without either, all files seem to change when a client changes
  // one.
  uint64_t version = 0;
  std::optional<uint64_t> space_used{};  // in bytes; by default the size
  DeviceNumbers device{};                // of a device
};

// What FileSystem::Create() is to make. Its times are the present, and it is empty.
struct NewFile {
  FileType type = FileType::kRegular;  // any
  uint32_t mode = 0;                   // as in FileStat
  uint32_t owner = 0;                  // the caller
  uint32_t group = 0;                  // the caller's, or that of a set-group-ID directory
  std::string_view link_text{};        // of a symbolic link: 1 to 4095 bytes, with no NUL
  DeviceNumbers device{};              // of a device
};

// What FileSystem::SetStat() is to change. What is absent stays.
struct StatChanges {
  std::optional<uint32_t> owner{};     // a user id
  std::optional<uint32_t> group{};     // a group id
  std::optional<uint32_t> mode{};      // as in FileStat
  std::optional<uint64_t> size{};      // of a regular file; it moves `modified` too
  std::optional<timespec> accessed{};  // atime
  std::optional<timespec> modified{};  // mtime
  bool times_are_now = false;          // whether those are only the server's clock
};

// What a FileSystem says of itself, once.
struct FileSystemTraits {
  FileId root = {1, 0};    // the top directory
  bool read_only = false;  // whether to refuse all changes, whatever methods there are
  // Set it if a kernel's file system lies underneath, which by itself refuses to remove a directory
  // that has entries or to move one into itself, and drops set-ID bits when a file is written. The
  // library then lets changes to names run side by side.
  bool enforces_posix = false;
  bool has_xattrs = true;       // false if GetXattr() is there, but can only fail
  bool lends = false;           // whether to call Lend()
  timespec time_step = {0, 1};  // the resolution of the files' times
  std::string error{};          // if it is not empty, no server starts, and this is why
  LayoutKind layouts = LayoutKind::kFlexibleFiles;  // what Locate() gives
  // How long Watch() can hold a change back. Under 15 s, there are no delegations.
  std::chrono::seconds max_hold = std::chrono::hours(24);
};

// What statvfs(3) says.
struct StorageSpace {
  uint64_t total_bytes = 0;      // the capacity
  uint64_t free_bytes = 0;       // of that, unused
  uint64_t available_bytes = 0;  // of that, for users other than root
  uint64_t total_files = 0;      // the same three for inodes
  uint64_t free_files = 0;       // unused
  uint64_t available_files = 0;  // for users other than root
};

// The rights of FileSystem::Access(), which are bits of a mode.
inline constexpr uint32_t kMayRead = 4;
// To write a file. With kMayExecute, to change a directory.
inline constexpr uint32_t kMayWrite = 2;
// To run a file, or to search a directory.
inline constexpr uint32_t kMayExecute = 1;

// One of the ranges of FileSystem::ReadPieces().
struct ReadPiece {
  uint64_t offset = 0;          // in the file
  std::span<std::byte> into{};  // pages of the reply
  size_t filled = 0;            // set it: less than into.size() means that the file ends
};

// Takes the entries of a directory, without "." and "..".
class Listing {
 public:
  // List the entries that follow this position; 0 is the start.
  uint64_t after() const { return after_; }
  // Whether the `generation` of each FileId is needed.
  bool wants_generations() const { return wants_generations_; }

  // Copies an entry. Returns false when there is no room: then stop. `position` is what after()
  // will be to go on behind it: from 1 to 2^63 - 5, and best one that stays right when others are
  // removed. If an entry cannot be examined, give its id and type, and an errno.
  virtual bool Add(std::string_view name, uint64_t position, const FileStat& stat,
                   int error = 0) = 0;

 protected:
  Listing(uint64_t after, bool wants_generations)
      : after_(after), wants_generations_(wants_generations) {}
  ~Listing() = default;

 private:
  uint64_t after_;
  bool wants_generations_;
};

// Takes the holes of a range of a file.
class HoleList {
 public:
  // The library makes these.
  HoleList(FileRange range, std::span<FileRange> room, bool is_for_seek)
      : range_(range), room_(room), is_for_seek_(is_for_seek) {}

  // Where to look. A hole may start before it, and end after it.
  FileRange range() const { return range_; }
  // False if the rest is going to be read and searched for zeros, so that short holes do not
  // matter.
  bool is_for_seek() const { return is_for_seek_; }

  // Adds a range that is sure to read as zeros; give them in ascending order. Returns false when no
  // more are wanted.
  bool Add(FileRange hole) {
    if (hole.offset >= range_.end() || count_ == room_.size()) return false;
    if (hole.length != 0 && hole.end() > range_.offset) room_[count_++] = hole;
    return hole.end() < range_.end() && count_ < room_.size();
  }
  // Those that were added.
  std::span<const FileRange> holes() const { return room_.first(count_); }

 private:
  FileRange range_;
  std::span<FileRange> room_;
  size_t count_ = 0;
  bool is_for_seek_;
};

// What FileSystem::SetXattr() demands of the key.
enum class XattrMode : uint8_t {
  kEither,   // nothing
  kCreate,   // that it is new, or else EEXIST
  kReplace,  // that it is there, or else ENODATA
};

}  // namespace nfsxdr

#endif  // NFSXDR_SERVER_FILE_TYPES_H_
