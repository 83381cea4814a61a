// FileSystem: the storage of an NfsServer.
#ifndef NFSXDR_SERVER_FILE_SYSTEM_H_
#define NFSXDR_SERVER_FILE_SYSTEM_H_

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "nfsxdr/server/done.h"        // IWYU pragma: export
#include "nfsxdr/server/file_types.h"  // IWYU pragma: export

namespace nfsxdr {

// Files, names and ranges; the library does the protocol. Stat(), Lookup(), List() and Read() make
// a read-only server. Whatever else you do not override is not advertised.
//
// Any threads call the methods, at once. Each answers through its Done, now or later, and may
// block. Before a call, the library has checked the caller's rights, the types of the files, and
// that each name is one component of 1 to 255 bytes, and not "." or "..". Offsets stay below 2^63.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Describes a file, or fails with ESTALE.
  virtual void Stat(const Caller& caller, FileId file, Done<FileStat> done) = 0;
  // Describes the entry `name`, or fails with ENOENT.
  virtual void Lookup(const Caller& caller, FileId directory, const std::string& name,
                      Done<FileStat> done) = 0;
  // Adds entries to `listing` until it is full or they end.
  virtual void List(const Caller& caller, FileId directory, Listing& listing, Done<> done) = 0;
  // Fills `into`, which is pages of the reply, and gives the count. Less means that the file ends.
  virtual void Read(const Caller& caller, FileId file, uint64_t offset, std::span<std::byte> into,
                    Done<size_t> done) = 0;

  // Is called once, before all else.
  virtual FileSystemTraits traits() const { return {}; }
  // Adds the holes that you know of, so that they are not read, and SEEK and COPY find them.
  virtual void FindHoles(const Caller& caller, FileId file, HoleList& holes, Done<> done);
  // Describes the directory above one that is not the root. Moving a directory needs it.
  virtual void Parent(const Caller& caller, FileId directory, Done<FileStat> done);
  // Gives the text of a symbolic link.
  virtual void ReadLink(const Caller& caller, FileId link, Done<std::string> done);
  // Says how much room there is.
  virtual void Space(const Caller& caller, Done<StorageSpace> done);
  // Gives those of `wanted`, such as kMayRead, that the caller has. The default goes by the mode.
  virtual void Access(const Caller& caller, const FileStat& file, uint32_t wanted,
                      Done<uint32_t> done);

  // Writes `data`, which is pages of the request, and gives how much of it was written.
  virtual void Write(const Caller& caller, FileId file, uint64_t offset,
                     std::span<const std::byte> data, Done<size_t> done);
  // Puts all finished changes to a file or directory on stable storage; with `data_only`, as
  // fdatasync(2) does. Without this method, each change must be stable when it is done.
  virtual void Sync(const Caller& caller, FileId file, bool data_only, Done<> done);
  // Changes attributes.
  virtual void SetStat(const Caller& caller, FileId file, const StatChanges& changes, Done<> done);
  // Reserves space, and makes the file longer if the range ends after it.
  virtual void Allocate(const Caller& caller, FileId file, FileRange range, Done<> done);
  // Makes a range read as zeros, and keeps the size.
  virtual void Punch(const Caller& caller, FileId file, FileRange range, Done<> done);
  // Makes `to` hold at `offset` what `from` holds in `range`, all or nothing. COPY tries it, and
  // after ENOTSUP, EXDEV or EINVAL reads and writes.
  virtual void Clone(const Caller& caller, FileId from, FileRange range, FileId to, uint64_t offset,
                     Done<> done);

  // Makes a file of any type and describes it, or fails with EEXIST. This and the next three run
  // one at a time, unless FileSystemTraits::enforces_posix is set.
  virtual void Create(const Caller& caller, FileId directory, const std::string& name,
                      const NewFile& file, Done<FileStat> done);
  // Gives `file`, which is no directory, a further name, or fails with EEXIST.
  virtual void Link(const Caller& caller, FileId file, FileId directory, const std::string& name,
                    Done<> done);
  // Takes a name from a file or from an empty directory.
  virtual void Remove(const Caller& caller, FileId directory, const std::string& name, Done<> done);
  // Moves an entry, in one step with the removal of any that has the new name.
  virtual void Rename(const Caller& caller, FileId from, const std::string& old_name, FileId to,
                      const std::string& new_name, Done<> done);
  // Says that a file has no name left, and that no client has it open: free it. After a crash, free
  // the files that have no name yourself. It must not throw, and nor may Tick().
  virtual void Forget(FileId /*file*/) {}
  // Is called for each OPEN that has been allowed. What you give is destroyed when that open ends.
  virtual void Open(const Caller& caller, FileId file, bool to_write,
                    Done<std::shared_ptr<void>> done);

  // Gives an extended attribute, or fails with ENODATA. Keys lack the "user." that Linux shows.
  virtual void GetXattr(const Caller& caller, FileId file, const std::string& key,
                        Done<std::string> done);
  // Gives all keys, in an order that stays the same.
  virtual void ListXattrs(const Caller& caller, FileId file, Done<std::vector<std::string>> done);
  // Sets an extended attribute.
  virtual void SetXattr(const Caller& caller, FileId file, const std::string& key,
                        const std::string& value, XattrMode mode, Done<> done);
  // Removes one, or fails with ENODATA.
  virtual void RemoveXattr(const Caller& caller, FileId file, const std::string& key, Done<> done);

  // Says where a range lives, so that a client that has the file open can go there itself.
  // FileSystemTraits::layouts says what kind of layout it gets. After ENOTSUP the client uses this
  // server.
  virtual void Locate(const Caller& caller, FileId file, const PlacementRequest& request,
                      Done<Placement> done);
  // Brings a file's size, times and version up to date with what a client has written to data
  // servers. Without this method, layouts are only for reading.
  virtual void CommitPlaced(const Caller& caller, FileId file, const PlacedWrites& writes,
                            Done<> done);
  // Passes on a client's report, which is only its word. It must not throw.
  virtual void NoteFailure(FileId /*file*/, const DataServerFailure& /*failure*/) {}
  // In a data server, before each use of a file: succeeds only if `pass` is that of a Placement
  // of `file` that is still held, and was for writing if `to_write`. Else fail with EACCES.
  virtual void CheckPass(FileId file, std::string_view pass, bool to_write, Done<> done);
  // Promises to call `recall` when anything but this server is about to change a file's bytes,
  // attributes or names. A client then gets a read delegation, and does not see the change until
  // what you give is destroyed, so hold the change back until then. Fail if you cannot promise it.
  virtual void Watch(const Caller& caller, FileId file, const Recall& recall,
                     Done<std::shared_ptr<void>> done);

  // For speed: as Stat(), before a read or write, which needs neither times nor `version`.
  virtual void StatForIo(const Caller& caller, FileId file, Done<FileStat> done);
  // For speed: reads all the ranges between the holes of one reply. By default Read() gets each.
  virtual void ReadPieces(const Caller& caller, FileId file, std::span<ReadPiece> pieces,
                          Done<> done);
  // For speed: gives a source that lends a descriptor, as a FileSource with `zero_copy` does, to
  // answer one read from. It is kept until the reply is sent.
  virtual void Lend(const Caller& caller, FileId file, bool slow_link,
                    Done<std::shared_ptr<ReadSource>> done);
  // Is called about once a second, to let go of what is not in use.
  virtual void Tick() {}
};

// A FileSystem, and which of its methods are overridden. It converts from your own class.
struct FileSystemRef {
// An override that is private cannot be named, and is one all the same.
#define NFSXDR_OVERRIDES(method) \
  !requires { requires std::is_same_v<decltype(&Derived::method), decltype(&FileSystem::method)>; }
  // Borrows `files`.
  template <class Derived>
    requires std::is_base_of_v<FileSystem, Derived>
  FileSystemRef(Derived& files)  // NOLINT(*-explicit-*)
      : files(files),
        writes(NFSXDR_OVERRIDES(Write)),
        syncs(NFSXDR_OVERRIDES(Sync)),
        sets_stat(NFSXDR_OVERRIDES(SetStat)),
        adds_names(NFSXDR_OVERRIDES(Create) || NFSXDR_OVERRIDES(Rename)),
        removes_names(NFSXDR_OVERRIDES(Remove)),
        links(NFSXDR_OVERRIDES(Link)),
        reads_links(NFSXDR_OVERRIDES(ReadLink)),
        has_xattrs(NFSXDR_OVERRIDES(GetXattr)),
        has_space(NFSXDR_OVERRIDES(Space)),
        reads_pieces(NFSXDR_OVERRIDES(ReadPieces)),
        locates(NFSXDR_OVERRIDES(Locate)),
        commits_placed(NFSXDR_OVERRIDES(CommitPlaced)),
        watches(NFSXDR_OVERRIDES(Watch)) {
    static_assert(!std::is_abstract_v<Derived>,
                  "Give the server your file system as its own class, and not as a FileSystem&: "
                  "its type tells which methods it has");
  }
#undef NFSXDR_OVERRIDES

  FileSystem& files;    // the storage
  bool writes;          // Write()
  bool syncs;           // Sync()
  bool sets_stat;       // SetStat()
  bool adds_names;      // Create() or Rename()
  bool removes_names;   // Remove()
  bool links;           // Link()
  bool reads_links;     // ReadLink()
  bool has_xattrs;      // GetXattr()
  bool has_space;       // Space()
  bool reads_pieces;    // ReadPieces()
  bool locates;         // Locate()
  bool commits_placed;  // CommitPlaced()
  bool watches;         // Watch()
};

}  // namespace nfsxdr

#endif  // NFSXDR_SERVER_FILE_SYSTEM_H_
