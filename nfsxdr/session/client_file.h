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
#include "nfsxdr/session/client_session.h"

namespace nfsxdr {

struct FileInfo {
  static constexpr Bitmap kAttributes = {Attr::kType,      Attr::kChange,    Attr::kSize,
                                         Attr::kMaxread,   Attr::kMaxwrite,  Attr::kMode,
                                         Attr::kSpaceUsed, Attr::kTimeModify};

  // Fails without a type and a size below 2^63. What else is left out keeps its default.
  static ClientOr<FileInfo> From(const Fattr4& attributes);

  NfsFtype4 type = NfsFtype4::kReg;
  uint64_t size = 0;
  std::optional<uint64_t> space_used{};
  uint32_t mode = 0666;
  Nfstime4 modified{};
  uint64_t change = 0;  // differs after every change to the file or its attributes
  uint64_t max_read = UINT32_MAX;
  uint64_t max_write = UINT32_MAX;
};

struct OpenMode {
  enum class Create : uint8_t { kNever, kIfMissing, kExclusive };

  bool read = true;
  bool write = false;  // `create` implies it
  Create create = Create::kNever;
  uint32_t permissions = 0644;  // of a file that is created
};

// Each method but the accessors starts something. Drive the session until busy() is false, and then
// look at error(); start nothing else on this file before that. Destroying a file that is busy
// aborts the session. One that is destroyed while open stays open on the server until the lease
// ends.
class ClientFile final : private ClientCall {
 public:
  explicit ClientFile(ClientSession& session) : session_(session) {}
  ~ClientFile() override;

  // `path` starts at the server's root; slashes part its names. Symbolic links are not followed.
  void Open(std::string_view path, const OpenMode& mode = {});
  // Gets the handle() and info() of anything, a directory too, and opens nothing.
  void Find(std::string_view path);
  // Gets info() anew.
  void Refresh();
  // Afterwards the file is not open, even if the server refused.
  void Close();

  bool busy() const { return step_ != Step::kIdle; }
  const ClientError& error() const { return error_; }

  bool is_open() const { return is_open_; }
  const NfsFh4& handle() const { return handle_; }
  // It changes when the file is opened again, so use it only inside ClientCall::Encode().
  const Stateid4& stateid() const { return stateid_; }
  // As of the last Open(), Find() or Refresh(). A SparseWriter keeps the size up to date.
  const FileInfo& info() const { return info_; }

  // The largest READ and WRITE that both the session and the file system allow.
  uint32_t read_size() const { return IoSize(info_.max_read); }
  uint32_t write_size() const { return IoSize(info_.max_write); }

 private:
  friend class SparseWriter;
  friend class internal::ClientSetup;

  enum class Step : uint8_t { kIdle, kLookUp, kOpen, kRefresh, kClose };

  bool Refuses(bool needs_closed);
  void Walk(std::string_view path);
  void Continue();
  void Start(Step step, Effect effect);
  void Forget();
  uint32_t IoSize(uint64_t file_system_limit) const;

  void AddStart(CompoundClient& compound) const;
  void AddOpen(CompoundClient& compound, const Openflag4& how, const OpenClaim4& claim) const;
  void AddOpenAgain(CompoundClient& compound, const OpenClaim4& claim) const;
  void Encode(CompoundClient& compound, Encoder& encoder) override;
  void OnReply(ClientReply& reply) override;
  void OnFailure(const ClientError& error) override;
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

  NfsFh4 handle_;  // empty for the root, until that is known
  FileInfo info_;
  uint64_t owner_ = 0;
  Stateid4 stateid_;
  bool is_open_ = false;
  bool lost_ = false;  // the server no longer knows the stateid
  ClientFile* previous_open_ = nullptr;
  ClientFile* next_open_ = nullptr;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_FILE_H_
