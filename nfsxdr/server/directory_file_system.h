// DirectoryFileSystem: a directory of this machine, as a FileSystem.
#ifndef NFSXDR_SERVER_DIRECTORY_FILE_SYSTEM_H_
#define NFSXDR_SERVER_DIRECTORY_FILE_SYSTEM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nfsxdr/server/file_system.h"  // IWYU pragma: export

namespace nfsxdr {

namespace internal::serving {
struct DirectoryState;
}  // namespace internal::serving

// Settings for a DirectoryFileSystem.
struct DirectoryOptions {
  bool writable = false;  // whether clients may change it
  bool use_uring = true;  // for a reply with data between several holes, if the kernel allows it
  // Sends with sendfile. A truncation can then zero bytes that are already queued.
  bool zero_copy = false;
  std::optional<bool> trust_seeks{};  // as in FileOptions
  // Past it, or past a third of the limit on descriptors, OPEN gets SERVERFAULT.
  size_t max_open_files = 1 << 20;
  // Gives files layouts over up to 256 data servers of this same directory, such as
  // "10.0.0.1:2049", as clients see them.
  std::vector<std::string> stripe_over{};
  uint32_t stripe_unit = 1 << 20;  // a multiple of 4096
  // Data servers learn which layouts are out from fcntl(2) locks on the directory. Where their
  // machines do not share those, give all the servers one file whose locks they do share.
  std::string layout_locks{};
};

// Serves one directory, and never leaves it: it reaches a file only by walking down from the root,
// follows no symbolic link, and enters no other mount. It needs Linux 5.8 and /proc.
//
// In a process of root, each thread takes on its caller's identity, so the kernel checks rights as
// it does for local programs. In any other, files belong to that process's user.
//
// For delegations it takes leases on files, and starts a thread that alone gets their signal.
//
// A program that sets a limit on the size of files must ignore SIGXFSZ.
class DirectoryFileSystem final : public FileSystem {
 public:
  // Opens `path`. If it cannot, a server of it does not start, and says why.
  explicit DirectoryFileSystem(const std::string& path, const DirectoryOptions& options = {});
  ~DirectoryFileSystem() override;

  // How many descriptors it holds for reading and writing.
  size_t open_files() const;
  // How often it has walked the tree for a file that it had lost sight of.
  uint64_t searches() const;

  // The methods of FileSystem.
  FileSystemTraits traits() const override;
  void Stat(const Caller& caller, FileId file, Done<FileStat> done) override;
  void Lookup(const Caller& caller, FileId directory, const std::string& name,
              Done<FileStat> done) override;
  void List(const Caller& caller, FileId directory, Listing& listing, Done<> done) override;
  void Read(const Caller& caller, FileId file, uint64_t offset, std::span<std::byte> into,
            Done<size_t> done) override;
  void FindHoles(const Caller& caller, FileId file, HoleList& holes, Done<> done) override;
  void Parent(const Caller& caller, FileId directory, Done<FileStat> done) override;
  void ReadLink(const Caller& caller, FileId link, Done<std::string> done) override;
  void Space(const Caller& caller, Done<StorageSpace> done) override;
  void Access(const Caller& caller, const FileStat& file, uint32_t wanted,
              Done<uint32_t> done) override;
  void Write(const Caller& caller, FileId file, uint64_t offset, std::span<const std::byte> data,
             Done<size_t> done) override;
  void Sync(const Caller& caller, FileId file, bool data_only, Done<> done) override;
  void SetStat(const Caller& caller, FileId file, const StatChanges& changes, Done<> done) override;
  void Allocate(const Caller& caller, FileId file, FileRange range, Done<> done) override;
  void Punch(const Caller& caller, FileId file, FileRange range, Done<> done) override;
  void Clone(const Caller& caller, FileId from, FileRange range, FileId to, uint64_t offset,
             Done<> done) override;
  void Create(const Caller& caller, FileId directory, const std::string& name, const NewFile& file,
              Done<FileStat> done) override;
  void Link(const Caller& caller, FileId file, FileId directory, const std::string& name,
            Done<> done) override;
  void Remove(const Caller& caller, FileId directory, const std::string& name,
              Done<> done) override;
  void Rename(const Caller& caller, FileId from, const std::string& old_name, FileId to,
              const std::string& new_name, Done<> done) override;
  void Open(const Caller& caller, FileId file, bool to_write,
            Done<std::shared_ptr<void>> done) override;
  void GetXattr(const Caller& caller, FileId file, const std::string& key,
                Done<std::string> done) override;
  void ListXattrs(const Caller& caller, FileId file, Done<std::vector<std::string>> done) override;
  void SetXattr(const Caller& caller, FileId file, const std::string& key, const std::string& value,
                XattrMode mode, Done<> done) override;
  void RemoveXattr(const Caller& caller, FileId file, const std::string& key, Done<> done) override;
  void Locate(const Caller& caller, FileId file, const PlacementRequest& request,
              Done<Placement> done) override;
  void CommitPlaced(const Caller& caller, FileId file, const PlacedWrites& writes,
                    Done<> done) override;
  void CheckPass(FileId file, std::string_view pass, bool to_write, Done<> done) override;
  void Watch(const Caller& caller, FileId file, const Recall& recall,
             Done<std::shared_ptr<void>> done) override;
  void StatForIo(const Caller& caller, FileId file, Done<FileStat> done) override;
  void ReadPieces(const Caller& caller, FileId file, std::span<ReadPiece> pieces,
                  Done<> done) override;
  void Lend(const Caller& caller, FileId file, bool slow_link,
            Done<std::shared_ptr<ReadSource>> done) override;
  void Tick() override;

 private:
  std::unique_ptr<internal::serving::DirectoryState> state_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SERVER_DIRECTORY_FILE_SYSTEM_H_
