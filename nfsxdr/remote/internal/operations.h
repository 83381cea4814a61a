// The requests of a client, as tasks for its Engine. remote_client.h says what each does.
#ifndef NFSXDR_REMOTE_INTERNAL_OPERATIONS_H_
#define NFSXDR_REMOTE_INTERNAL_OPERATIONS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "nfsxdr/remote/internal/compound.h"
#include "nfsxdr/remote/internal/open_file.h"

namespace nfsxdr::internal::remote::op {

// ---- By name. A path starts at the server's root. ----

struct FoundFile {
  NfsFh4 handle;
  FileInfo info;
};

// How far a directory has been listed.
struct Listing {
  std::string path;
  std::optional<NfsFh4> directory{};
  NfsCookie4 cookie = 0;
  Verifier4 verifier{};
  // Cookies that go round in a circle come back to this one, which moves ever more rarely.
  NfsCookie4 landmark = 0;
  uint64_t pages = 0;
  int restarts = 0;
  std::unordered_set<std::string> shown{};
  bool at_end = false;
};

// Makes sure that there is a session.
Task<ClientError> Ping(Engine& engine);
Task<ClientOr<std::vector<std::byte>>> Exchange(Engine& engine, ClientCall::Effect effect,
                                                std::function<void(ClientRequest&)> encode);
Task<ClientOr<FoundFile>> Find(Engine& engine, std::string path, bool follow = true);
Task<ClientOr<FileInfo>> Stat(Engine& engine, std::string path, bool follow);
Task<ClientOr<std::vector<RemoteEntry>>> ListPage(Engine& engine, Listing& listing);
Task<ClientOr<std::vector<RemoteEntry>>> List(Engine& engine, std::string path);
Task<ClientError> Rename(Engine& engine, std::string from, std::string to);
Task<ClientError> Remove(Engine& engine, std::string path);
Task<ClientError> MakeDirectory(Engine& engine, std::string path, uint32_t permissions);
Task<ClientError> Link(Engine& engine, std::string existing, std::string path);
Task<ClientError> MakeSymlink(Engine& engine, std::string target, std::string path);
Task<ClientOr<std::string>> ReadLink(Engine& engine, std::string path);

// ---- Attributes ----

Task<ClientError> SetAttributes(Engine& engine, std::string path, FileChanges changes, bool follow);
Task<ClientError> SetAttributes(FilePtr file, FileChanges changes);
Task<ClientOr<FileInfo>> Refresh(FilePtr file);
Task<ClientOr<RemoteSpace>> Space(Engine& engine, std::string path);
Task<ClientOr<std::string>> GetXattr(Engine& engine, std::string path, std::string name);
Task<ClientError> SetXattr(Engine& engine, std::string path, std::string name, std::string value,
                           SetxattrOption4 how);
Task<ClientOr<std::vector<std::string>>> ListXattrs(Engine& engine, std::string path);
Task<ClientError> RemoveXattr(Engine& engine, std::string path, std::string name);

// ---- Opens and locks ----

Task<ClientOr<FilePtr>> Open(Engine& engine, std::string path, OpenMode mode);
// Without `asks_server`, a later call releases the open. The result is only about lost writes.
Task<ClientError> Close(FilePtr file, bool asks_server = true);
Task<ClientError> Lock(FilePtr file, FileRange range, LockKind kind);
Task<ClientError> Unlock(FilePtr file, FileRange range);
Task<ClientOr<std::optional<LockConflict>>> TestLock(FilePtr file, FileRange range, LockKind kind);

// ---- Data ----

Task<ClientOr<size_t>> Read(FilePtr file, uint64_t offset, std::span<std::byte> memory,
                            SparseReadOptions options);
Task<ClientOr<uint64_t>> Seek(FilePtr file, uint64_t offset, DataContent4 what, bool trusts);
Task<ClientOr<std::vector<RemoteExtent>>> Extents(FilePtr file, FileRange range, size_t most,
                                                  SparseReadOptions options);
// Commits what a read of many calls could otherwise miss, after a restart in its midst. Gives the
// window for a LayoutReader, or zero if there is no layout.
Task<ClientOr<size_t>> PrepareToWalk(FilePtr file, FileRange range);
// It sends copies, so that it can be cancelled at once.
Task<ClientError> Write(FilePtr file, uint64_t offset, Bytes data, bool stable);
// It sends the caller's own `data`, or else all of `source`, and so cannot.
Task<ClientError> WriteBorrowed(FilePtr file, uint64_t offset, Bytes data, ReadSource* source,
                                SparseWriteOptions options);
Task<ClientError> Flush(FilePtr file);
Task<ClientError> PunchHole(FilePtr file, FileRange range);
Task<ClientError> Allocate(FilePtr file, FileRange range);
Task<ClientOr<uint64_t>> CopyRange(FilePtr to, uint64_t offset, FilePtr from, FileRange range);
Task<ClientError> CloneRange(FilePtr to, uint64_t offset, FilePtr from, FileRange range);

// ---- Shared by those ----

// For a request that has a claim on the file already, and so goes on though Close() waits.
Task<ClientOr<FileInfo>> RefreshClaimed(FilePtr file);
Task<ClientOr<size_t>> ReadClaimed(const FilePtr& file, uint64_t offset,
                                   std::span<std::byte> memory, const SparseReadOptions& options);
Task<ClientOr<std::vector<RemoteExtent>>> ExtentsClaimed(const FilePtr& file, FileRange range,
                                                         size_t most,
                                                         const SparseReadOptions& options);
Task<ClientError> ChangeClaimed(SharedFile& file, OpenFile* open, const FileChanges& changes);
Task<ClientError> Deallocate(OpenFile& file, FileRange range);
// As ReadClaimed(), but through no layout.
Task<ClientOr<size_t>> ReadFromServer(const FilePtr& file, uint64_t offset,
                                      std::span<std::byte> memory,
                                      const SparseReadOptions& options);

// An error for a range that ends past the largest offset.
ClientError CheckEnd(FileRange range);
// An error if the server has only NFSv4.1.
ClientError CheckVersion42(const Engine& engine, NfsOpnum4 operation);
// Runs `change`, which has no verifier, and commits `range`; again if there was a restart between.
Task<ClientError> Durably(SharedFile& file, Compound& change, FileRange range);

}  // namespace nfsxdr::internal::remote::op

#endif  // NFSXDR_REMOTE_INTERNAL_OPERATIONS_H_
