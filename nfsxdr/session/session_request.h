// SessionRequest: what a server's own operations see of the COMPOUND that is running, and what the
// session layer asks of the server's files. Derive from SessionCall, which derives from this.
#ifndef NFSXDR_SESSION_SESSION_REQUEST_H_
#define NFSXDR_SESSION_SESSION_REQUEST_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/session/server/internal/amendments.h"
#include "nfsxdr/session/session_server.h"

namespace nfsxdr {

// A file, directory or other object of the server, as the session layer knows it.
struct ServedFile {
  NfsFh4 handle{};  // an object must have only one: opens and locks know it by that
  NfsFtype4 type = NfsFtype4::kReg;  // operations are checked against it
  // Anything of the server's own, such as a descriptor; it may be null. It is kept while the file
  // is current, saved or open. Its destructor must not call the SessionServer.
  std::shared_ptr<void> object{};
};

// Checks one component of a path, and copies it into `name`. Returns kOk; kInval if it is empty;
// kNametoolong if it is over 255 bytes; kBadname for "." and ".."; or kBadchar for a slash or a
// NUL. A SessionCall has done so for every name that reaches an On().
Nfsstat4 ParseFileName(const Bytes& component, std::string& name);

// The base of SessionCall. Its public methods are for the server's own operations, also while the
// call is paused. Its virtual methods are what the library asks about the server's files. Any
// status but kOk that one of those returns is the operation's answer.
class SessionRequest {
 public:
  SessionRequest(const SessionRequest&) = delete;
  SessionRequest& operator=(const SessionRequest&) = delete;
  // If the call is paused, its slot is freed, and a retry gets RETRY_UNCACHED_REP.
  virtual ~SessionRequest();

  // The current file. An operation that needs one reaches On() only if there is one, of the right
  // type.
  const ServedFile& current() const { return current_.file; }
  // The same for the file that SAVEFH saved.
  const ServedFile& saved() const { return saved_.file; }
  // Makes `file` the current file, and clears the current stateid. Call it in CREATE, and in a
  // PUTFH, LOOKUP or OPEN of your own: without it, the next operation gets SERVERFAULT.
  void SetCurrent(ServedFile file);
  // Sets the current stateid. Call it in an operation that returns a stateid, such as LAYOUTGET.
  void SetCurrentStateid(const Stateid4& stateid) { current_.stateid = stateid; }
  // Returns `stateid`; but for the special one that means "the current stateid", returns that, with
  // a seqid of zero.
  Stateid4 ResolveStateid(const Stateid4& stateid) const;
  // Checks that `stateid` allows `access`, such as kOpen4ShareAccessRead, to the current file.
  // Returns kOk, or the status to fail with. The library has done so already for the operations
  // that read, write, copy, allocate or truncate.
  Nfsstat4 CheckStateid(const Stateid4& stateid, uint32_t access);
  // Whether `stateid` stands for an open of `file` that asked for `access`, or for a lock under
  // one. Permissions were then checked at the OPEN. For any other stateid, check them now.
  bool IsOpenFor(const ServedFile& file, const Stateid4& stateid, uint32_t access) const;

  // Fills `attributes` as GETATTR would, for the entries of a READDIR: with the defaults, and then
  // Describe(), less what the minor version lacks. They borrow what Describe() set. Returns kOk,
  // the status of Describe(), or kServerfault if a regular file lacks a size that is wanted.
  Nfsstat4 GetAttributes(const ServedFile& file, const Bitmap& wanted, Attributes& attributes);

  // Returns the ServedFile::object of an open that this client has of the file, or null. One that
  // was opened for writing is preferred. It takes no lock that clients share, so Find() should try
  // it first.
  std::shared_ptr<void> FindOpenObject(const NfsFh4& handle) const;
  // The COMPOUND's minor version.
  uint32_t minor_version() const { return minor_version_; }
  // The client that calls; 0 unless has_session().
  Clientid4 client_id() const { return has_session() ? session_->client->id : 0; }
  // What SessionServerOptions::make_client_data made for this client; null unless has_session().
  // Several calls of one client may use it at once.
  void* client_data() const { return has_session() ? session_->client->data.get() : nullptr; }

  // Whether the reply will be copied to the reply cache; then it may hold no external payload.
  bool caches_reply() const { return caches_reply_; }
  // Whether SEQUENCE has succeeded, as it has before any operation on a file.
  bool has_session() const { return slot_ != nullptr; }

 protected:
  // In OnCall(): says who calls, if that is not who the credential claims. Only the user who set a
  // client up can replace it.
  void SetPrincipal(uint32_t uid) { origin_.principal = uid; }

  // Sets `root` to the root directory, for PUTROOTFH and PUTPUBFH. Its type is kDir already.
  virtual Nfsstat4 FindRoot(ServedFile& root) = 0;
  // Finds the file for a PUTFH. `file.handle` is what the client sent: check it, and fill in the
  // rest.
  virtual Nfsstat4 Find(ServedFile& file) = 0;
  // Sets `found` to the entry `name` of `directory`, for LOOKUP, OPEN, RENAME and SECINFO. `name`
  // has passed ParseFileName().
  virtual Nfsstat4 Lookup(const ServedFile& directory, const std::string& name,
                          ServedFile& found) = 0;
  // Sets a file's attributes, for GETATTR, VERIFY and NVERIFY. `attributes` holds the defaults. Set
  // at least those of `wanted` that you support; a regular file must have a size. What they borrow
  // must last until the next Describe().
  virtual Nfsstat4 Describe(const ServedFile& file, const Bitmap& wanted,
                            Attributes& attributes) = 0;

  // Sets `parent` to the directory above `directory`, for LOOKUPP. By default the root has no
  // parent, and any other directory is SERVERFAULT.
  virtual Nfsstat4 FindParent(const ServedFile& directory, ServedFile& parent);
  // Finds or creates the file for an OPEN, whose flags, claim and limits have been checked, and
  // sets `result.cinfo` and `result.attrset`. `name` is in the current directory; if it is empty,
  // `file` is the current file already. Change no existing file here: the open may yet be denied.
  // The default calls Lookup(), and is ROFS if the file would have to be created.
  virtual Nfsstat4 Open(const Open4Args& args, const std::string& name, ServedFile& file,
                        Open4Resok& result);
  // Is called once the open has been granted, and so is the place to truncate. A failure undoes the
  // open. The default is SERVERFAULT if the default Open() left a file to be truncated.
  virtual Nfsstat4 FinishOpen(const Open4Args& args, const ServedFile& file, Open4Resok& result);
  // Whether a stateid that the library did not issue allows `access`, which is
  // kOpen4ShareAccessRead or kOpen4ShareAccessWrite. A pNFS data server overrides it. The default
  // is false.
  virtual bool AcceptsForeignStateid(const Stateid4& stateid, uint32_t access);

 private:
  template <class Server>
  friend class SessionCall;
  friend class internal::SessionOperations;

  // Which operations the server has, as far as that decides a default.
  struct Abilities {
    bool write = false;  // WRITE, or another that changes a file's bytes
    bool add_names = false;
    bool remove_names = false;
    bool link = false;
    bool readlink = false;
    bool setattr = false;
    bool get_xattr = false;
    bool list_xattrs = false;
    bool change_xattr = false;
  };
  // Why no further operation may run.
  enum class Obstacle : uint8_t { kNone, kRetry, kNoNewCurrent };
  // RFC 5661 §16.2.3.1.
  struct Position {
    ServedFile file;
    Stateid4 stateid{};
    bool is_set = false;

    NFSXDR_INLINE void Clear() {
      if (file.object != nullptr) file.object.reset();
      is_set = false;
    }
  };

  SessionRequest(SessionServer& server, XdrBuf& reply, Abilities abilities)
      : server_(server), reply_buffer_(reply), abilities_(abilities) {}

  // Reports `line`, and returns kServerfault.
  Nfsstat4 Mistake(const char* line) const;
  Nfsstat4 CheckStateidAt(const Position& at, const Stateid4& stateid, uint32_t access);

  NFSXDR_INLINE void EndRequest() {
    current_.Clear();
    saved_.Clear();
    if (slot_ != nullptr) slot_->Release();
    slot_ = nullptr;
    caches_reply_ = may_lack_verifier_ = false;
    obstacle_ = Obstacle::kNone;
    hole_bounds_.clear();
  }

  SessionServer& server_;
  XdrBuf& reply_buffer_;
  const Abilities abilities_;
  internal::RequestOrigin origin_;
  // Held from SEQUENCE to the reply, which keeps the session and its client in being.
  internal::ServerSlot* slot_ = nullptr;
  internal::ServerSession* session_ = nullptr;
  uint32_t minor_version_ = 0;
  bool caches_reply_ = false;
  bool may_lack_verifier_ = false;
  Obstacle obstacle_ = Obstacle::kNone;
  bool must_truncate_ = false;             // from the default Open() to FinishOpen()
  internal::StateTable::Granted granted_;  // by the latest OPEN
  Position current_;
  Position saved_;
  std::vector<internal::HoleBounds> hole_bounds_;
  std::string denied_owner_;  // what a LOCK4denied borrows
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_SESSION_REQUEST_H_
