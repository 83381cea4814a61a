// SessionRequest: what a server's own operations see of the COMPOUND that is running, and what the
// session layer asks of the server's files. Derive from SessionCall, which derives from this.
#ifndef NFSXDR_SESSION_SESSION_REQUEST_H_
#define NFSXDR_SESSION_SESSION_REQUEST_H_

#include <cstdint>
#include <memory>
#include <string>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/session/session_server.h"

namespace nfsxdr {

// A file, directory or other object. Each has one handle, by which opens and locks know it.
struct ServedFile {
  NfsFh4 handle{};
  NfsFtype4 type = NfsFtype4::kReg;
  // The server's own, such as a descriptor; it may be null. It is kept while the file is current,
  // saved or open. Its destructor must not call the SessionServer.
  std::shared_ptr<void> object{};
};

// Copies one component of a path into `name`. Empty is kInval; over 255 bytes is kNametoolong;
// "." and ".." are kBadname; a slash or a NUL is kBadchar.
Nfsstat4 ParseFileName(const Bytes& component, std::string& name);

class SessionRequest {
 public:
  SessionRequest(const SessionRequest&) = delete;
  SessionRequest& operator=(const SessionRequest&) = delete;
  // If the call is paused, its slot is freed, and a retry gets RETRY_UNCACHED_REP.
  virtual ~SessionRequest();

  // ---- For the server's own operations. They may be called while the call is paused, too.

  // An operation that needs either is not handed out unless it is there, and of the right type.
  const ServedFile& current() const { return current_.file; }
  const ServedFile& saved() const { return saved_.file; }
  // For CREATE, and a PUTFH or LOOKUP of the server's own. It clears the current stateid.
  void SetCurrent(ServedFile file);
  // For an operation that returns a stateid, such as LAYOUTGET.
  void SetCurrentStateid(const Stateid4& stateid) { current_.stateid = stateid; }
  // `stateid`, or the current stateid with a seqid of zero if it stands for that.
  Stateid4 ResolveStateid(const Stateid4& stateid) const;
  // Whether `stateid` allows `access` to the current file. It is done already for the operations
  // that read, write, copy, allocate or truncate.
  Nfsstat4 CheckStateid(const Stateid4& stateid, uint32_t access);

  // The defaults and then Describe(), less what the minor version lacks: for READDIR's entries.
  Nfsstat4 GetAttributes(const ServedFile& file, const Bitmap& wanted, Attributes& attributes);

  // The object of an open that this client has of the file, or null. One that was opened for
  // writing is preferred. It takes no lock that clients share, so Find() should try it first.
  std::shared_ptr<void> FindOpenObject(const NfsFh4& handle) const;
  uint32_t minor_version() const { return minor_version_; }
  Clientid4 client_id() const { return has_session() ? session_->client->id : 0; }
  // What SessionServerOptions::make_client_data gave for this client. Its calls run concurrently.
  void* client_data() const { return has_session() ? session_->client->data.get() : nullptr; }

  // Whether the reply will be copied to the reply cache; then it may hold no external payload.
  bool caches_reply() const { return caches_reply_; }
  // Whether SEQUENCE has succeeded, as it has before any operation on a file.
  bool has_session() const { return slot_ != nullptr; }

 protected:
  // ---- What every server supplies. A status other than kOk is the operation's.

  // For PUTROOTFH and PUTPUBFH. `root.type` is kDir already.
  virtual Nfsstat4 FindRoot(ServedFile& root) = 0;
  // For PUTFH. `file.handle` is what the client sent: check it, and fill in the rest.
  virtual Nfsstat4 Find(ServedFile& file) = 0;
  // For LOOKUP, OPEN and SECINFO. `name` has passed ParseFileName().
  virtual Nfsstat4 Lookup(const ServedFile& directory, const std::string& name,
                          ServedFile& found) = 0;
  // For GETATTR, VERIFY and NVERIFY. `attributes` holds the defaults. Set at least those of
  // `wanted` that you support; a regular file must have a size. What they borrow must last until
  // the next Describe().
  virtual Nfsstat4 Describe(const ServedFile& file, const Bitmap& wanted,
                            Attributes& attributes) = 0;

  // ---- What a server may replace.

  // For LOOKUPP. By default the root has no parent, and is that of every other directory.
  virtual Nfsstat4 FindParent(const ServedFile& directory, ServedFile& parent);
  // For OPEN, once its flags, its claim and the limits have been checked: finds or creates the
  // file, and sets `result.cinfo` and `result.attrset`. `name` is in the current directory; if it
  // is empty, `file` is the current file already. Change no existing file here: the open may yet
  // be denied. The default creates nothing (ROFS), and calls Lookup().
  virtual Nfsstat4 Open(const Open4Args& args, const std::string& name, ServedFile& file,
                        Open4Resok& result);
  // After the share reservation has been granted: the place to truncate. A failure undoes the open.
  virtual Nfsstat4 FinishOpen(const Open4Args& args, const ServedFile& file, Open4Resok& result);
  // Whether a stateid that this layer did not issue allows `access`, which is
  // kOpen4ShareAccessRead or kOpen4ShareAccessWrite. For data servers. The default is false.
  virtual bool AcceptsForeignStateid(const Stateid4& stateid, uint32_t access);

 private:
  template <class Server>
  friend class SessionCall;
  friend class internal::SessionOperations;

  // Which operations the server has, as far as that decides a default.
  struct Abilities {
    bool write = false;
    bool remove = false;
    bool link = false;
    bool readlink = false;
  };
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

  SessionRequest(SessionServer& server, Abilities abilities)
      : server_(server), abilities_(abilities) {}

  Nfsstat4 CheckStateidAt(const Position& at, const Stateid4& stateid, uint32_t access);

  NFSXDR_INLINE void EndRequest() {
    current_.Clear();
    saved_.Clear();
    if (slot_ != nullptr) slot_->Release();
    slot_ = nullptr;
    caches_reply_ = is_retry_ = false;
  }

  SessionServer& server_;
  const Abilities abilities_;
  internal::RequestOrigin origin_;
  // Held from SEQUENCE to the reply, which keeps the session and its client in being.
  internal::ServerSlot* slot_ = nullptr;
  internal::ServerSession* session_ = nullptr;
  uint32_t minor_version_ = 0;
  bool caches_reply_ = false;
  bool is_retry_ = false;
  Position current_;
  Position saved_;
  std::string denied_owner_;  // what a LOCK4denied borrows
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_SESSION_REQUEST_H_
