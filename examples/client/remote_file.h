// Names, attributes and open files on the server.
#ifndef EXAMPLES_CLIENT_REMOTE_FILE_H_
#define EXAMPLES_CLIENT_REMOTE_FILE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "examples/client/session.h"
#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::examples {

// What the server does not say keeps its default.
struct FileInfo {
  NfsFtype4 type = NfsFtype4::kReg;
  uint64_t size = 0;
  uint64_t space_used = 0;
  uint32_t mode = 0666;
  Nfstime4 modified;
  uint64_t max_read = UINT32_MAX;
  uint64_t max_write = UINT32_MAX;
};

inline constexpr Bitmap kFileInfoAttributes = {Attr::kType,      Attr::kSize, Attr::kMaxread,
                                               Attr::kMaxwrite,  Attr::kMode, Attr::kSpaceUsed,
                                               Attr::kTimeModify};

absl::StatusOr<FileInfo> DecodeFileInfo(const Fattr4& encoded);
absl::StatusOr<FileInfo> GetFileInfo(Session& session, const NfsFh4& handle);

// From the server's root. Symbolic links are not followed.
absl::StatusOr<NfsFh4> LookUp(Session& session, std::span<const std::string> path);

// Closed when it is destroyed.
class RemoteFile {
 public:
  // `access` is kOpen4ShareAccessRead or the like. The default `how` creates nothing.
  static absl::StatusOr<std::unique_ptr<RemoteFile>> Open(Session& session, const NfsFh4& directory,
                                                          const std::string& name, uint32_t access,
                                                          const Openflag4& how = {});
  RemoteFile(const RemoteFile&) = delete;
  RemoteFile& operator=(const RemoteFile&) = delete;
  ~RemoteFile();

  Session& session() const { return session_; }
  const NfsFh4& handle() const { return handle_; }
  const Stateid4& stateid() const { return stateid_; }
  // As of the OPEN.
  const FileInfo& info() const { return info_; }

  // The largest READ and WRITE that both the session and the file system allow.
  uint32_t read_size() const { return IoSize(info_.max_read); }
  uint32_t write_size() const { return IoSize(info_.max_write); }

  // Fails if the size or the modification time is no longer that of info().
  absl::Status CheckUnchanged() const;

 private:
  RemoteFile(Session& session, const NfsFh4& handle, const Stateid4& stateid)
      : session_(session), handle_(handle), stateid_(stateid) {}

  uint32_t IoSize(uint64_t file_system_limit) const;

  Session& session_;
  NfsFh4 handle_;
  Stateid4 stateid_;
  FileInfo info_;
};

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_CLIENT_REMOTE_FILE_H_
