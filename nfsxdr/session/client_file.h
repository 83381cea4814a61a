// ClientFile: a file on the server, which its ClientSession keeps open through restarts.
#ifndef NFSXDR_SESSION_CLIENT_FILE_H_
#define NFSXDR_SESSION_CLIENT_FILE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_attrs.h"
#include "nfsxdr/session/client/internal/locks.h"
#include "nfsxdr/session/client_session.h"

namespace nfsxdr {

namespace internal {
class OpenFiles;
}  // namespace internal

// The attributes of a file that a client usually needs.
struct FileInfo {
  // What to ask GETATTR for, so that From() can fill in every member.
  static constexpr Bitmap kAttributes = {
      Attr::kType,       Attr::kChange, Attr::kSize,       Attr::kMaxread,
      Attr::kMaxwrite,   Attr::kMode,   Attr::kNumlinks,   Attr::kSpaceUsed,
      Attr::kTimeModify, Attr::kFsid,   Attr::kFileid,     Attr::kOwner,
      Attr::kOwnerGroup, Attr::kRawdev, Attr::kTimeAccess, Attr::kTimeMetadata};

  // Decodes the result of a GETATTR. It fails with kBadReply if that is malformed, or lacks a type
  // or a size below 2^63, and with kRefused for an rdattr_error. Other attributes that are missing
  // keep their defaults.
  static ClientOr<FileInfo> From(const Fattr4& attributes);

  NfsFtype4 type = NfsFtype4::kReg;      // a regular file, a directory and so on
  uint64_t size = 0;                     // in bytes
  std::optional<uint64_t> space_used{};  // bytes of storage; less than `size` if the file has holes
  uint32_t mode = 0666;                  // the permission bits
  Nfstime4 modified{};                   // when the data last changed
  uint64_t change = 0;                   // differs after every change to the file or its attributes
  uint64_t max_read = UINT32_MAX;        // the file system's largest READ, in bytes
  uint64_t max_write = UINT32_MAX;       // its largest WRITE
  uint32_t links = 1;                    // how many names it has
  Nfstime4 accessed{};                   // when the data was last read
  Nfstime4 changed{};                    // when the data or an attribute last changed
  uint64_t id = 0;                       // its inode number
  Fsid4 file_system{};                   // within which `id` is unique
  Specdata4 device{};                    // the major and minor number, if it is a device
  std::string owner{};   // a number in decimal, or user@domain; escape it before you print it
  std::string group{};   // likewise
  uint32_t uid = 65534;  // `owner` if that is a number, and else nobody
  uint32_t gid = 65534;  // the same for `group`
};

namespace internal {
// FileInfo::From() for the GETATTR that is operation `index`.
ClientOr<FileInfo> InfoAt(CompoundReply& results, uint32_t index);
}  // namespace internal

// How to open a file. The default is for reading.
struct OpenMode {
  // kNever opens only a file that exists, and kIfMissing creates one if need be. kExclusive creates
  // one, and fails if it exists.
  enum class Create : uint8_t { kNever, kIfMissing, kExclusive };

  bool read = true;                // whether to allow reads
  bool write = false;              // whether to allow writes; `create` implies it
  Create create = Create::kNever;  // whether to create the file
  uint32_t permissions = 0644;     // of a file that is created
  bool follow = true;              // whether to follow a symbolic link that the path ends in
  bool truncate = false;           // whether RemoteClient empties it; ClientFile ignores this
};

// A kShared lock excludes kExclusive ones, and a kExclusive lock all others.
enum class LockKind : uint8_t { kShared, kExclusive };

// A file on the server, which its ClientSession opens again when need be. Open(), Find(),
// Refresh(), Lock(), Unlock() and Close() only start their work. Drive the session until busy() is
// false, and then look at error(); starting anything else on this file before that is kMisuse.
//
// Destroying a file that is busy aborts the session. One that is destroyed while open is closed
// with the session's next calls.
class ClientFile final : private ClientCall {
 public:
  // `session` must outlive the file.
  explicit ClientFile(ClientSession& session) : session_(session) {}
  ~ClientFile() override;

  // Starts to look up and open `path`, which is copied. It starts at the server's root, with
  // slashes between its names. It follows up to 40 symbolic links; an absolute one starts at that
  // root.
  void Open(std::string_view path, const OpenMode& mode = {});
  // Starts to get the handle() and info() of anything, a directory too, without opening it.
  // Without `follow`, a symbolic link that the path ends in is itself what is found.
  void Find(std::string_view path, bool follow = true);
  // Starts to get info() again.
  void Refresh();
  // Starts to lock `range`, in place of any lock that this open has there. It does not wait for
  // another's lock, but fails with NFS4ERR_DENIED. The session reclaims locks after a restart.
  void Lock(FileRange range, LockKind kind);
  // Starts to unlock `range`. Afterwards it does not count as locked, even if that failed.
  void Unlock(FileRange range);
  // Starts to unlock and close the file. Afterwards it is not open, even if the server refused.
  void Close();
  // Ends the work with an error. It stays busy() until a call in flight is answered.
  void Cancel(const ClientError& why);

  // Whether the work that was started is still under way.
  bool busy() const { return step_ != Step::kIdle; }
  // Why that work failed; ok() if it did not.
  const ClientError& error() const { return error_; }

  // Whether Open() has succeeded, and the file has not been closed since.
  bool is_open() const { return is_open_; }
  // The filehandle, after Open() or Find() has succeeded.
  const NfsFh4& handle() const { return handle_; }
  // Whether it has locked a range, and not unlocked it.
  bool has_locks() const { return !locks_.held.empty(); }
  // Whether such a lock could not be kept. Reads and writes then fail, until all are unlocked.
  bool has_lost_lock() const { return locks_.lost; }
  // Names the owner of its locks, for LOCKT. It borrows from the file.
  LockOwner4 lock_owner() const { return {session_.clientid(), Bytes(&owner_, sizeof owner_)}; }
  // The stateid of the open, or of its locks. It changes when the file is opened again, so read it
  // only inside ClientCall::Encode().
  const Stateid4& stateid() const {
    if (!has_locks()) return stateid_;
    return locks_.stateid && !locks_.lost ? *locks_.stateid : kLost;
  }
  // The attributes as the server last gave them. A SparseWriter adds what it has written to the
  // size. No read or write relies on them.
  const FileInfo& info() const { return info_; }
  // The same, for a caller that has learnt more by a call of its own.
  FileInfo& info() { return info_; }
  // Returns `error`, from a call on this file; or its cause, if that is that the server lost the
  // open and refuses another. Each later call tries to open the file again.
  ClientError Explain(const ClientError& error) const;

  // The largest READ that both the session and the file system allow, in bytes.
  uint32_t read_size() const { return IoSize(info_.max_read); }
  // The same for WRITE.
  uint32_t write_size() const { return IoSize(info_.max_write); }

 private:
  friend class SparseReader;
  friend class SparseWriter;
  friend class internal::OpenFiles;

  enum class Step : uint8_t {
    kIdle,
    kLookUp,
    kReadLink,
    kOpen,
    kRefresh,
    kLock,
    kUnlock,
    kUnlockToClose,
    kClose
  };

  // RFC 5661 §8.2.3's invalid stateid, since the old one may by now be another file's.
  static constexpr Stateid4 kLost = {.seqid = UINT32_MAX};

  bool is_lost() const { return stateid_ == kLost; }
  void Lose() {
    stateid_ = kLost;
    locks_.Forget();
  }

  bool Refuses(bool needs_closed);
  bool RefusesToLock(FileRange range);
  void Walk(std::string_view path, bool follow);
  void WalkFromRoot();
  size_t MaxNamesInCall(uint32_t other_operations) const;
  void Continue();
  void Start(Step step, Effect effect);
  void Forget(bool closed);
  void GiveBack(const OpenDelegation4& delegation);
  uint32_t IoSize(uint64_t file_system_limit) const;

  void AddStart(CompoundClient& compound) const;
  void AddOpen(CompoundClient& compound, const Openflag4& how, const OpenClaim4& claim) const;
  void AddLookups(CompoundClient& compound, size_t end);
  void AddLock(CompoundClient& compound, const internal::HeldLocks::Lock& lock, bool reclaim) const;
  void Encode(ClientRequest& request) override;
  void OnReply(const ClientReply& reply) override;
  void OnFailure(const ClientError& error) override;
  bool PassLookups(CompoundReply& results);
  void FailAtName(const ClientError& error, size_t suspect);
  void Follow(CompoundReply& results);
  void Locked(CompoundReply& results);
  void LookedUp(CompoundReply& results);
  void Opened(CompoundReply& results);
  void TakeInfo(CompoundReply& results, uint32_t index);

  ClientSession& session_;
  Step step_ = Step::kIdle;
  ClientError error_;

  std::vector<std::string> names_;
  size_t names_done_ = 0;
  uint32_t names_in_call_ = 0;
  std::optional<OpenMode> mode_;  // none for Find()
  bool follow_ = true;
  uint32_t links_followed_ = 0;
  size_t link_ = 0;  // the name that may be a symbolic link
  ClientError if_no_link_;

  NfsFh4 handle_;  // empty for the root, until that is known
  FileInfo info_;
  uint64_t owner_ = 0;
  Stateid4 stateid_;
  internal::HeldLocks locks_;
  internal::HeldLocks::Lock asked_lock_{};
  bool is_open_ = false;
  Nfsstat4 reopen_status_ = Nfsstat4::kOk;  // of the latest try to open it again
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_FILE_H_
