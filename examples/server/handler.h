// Handler: turns a connection's RPC messages into replies. No socket is involved. The library's
// SessionCall answers for sessions, opens and locks, and checks filehandles, types and stateids.
#ifndef EXAMPLES_SERVER_HANDLER_H_
#define EXAMPLES_SERVER_HANDLER_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "examples/server/file_attributes.h"
#include "examples/server/ring.h"
#include "examples/server/service.h"
#include "nfsxdr/session/session_call.h"

namespace nfsxdr::server {

struct Counters {
  uint64_t compounds = 0;
  uint64_t reads = 0;
  uint64_t read_pluses = 0;
  uint64_t read_bytes = 0;  // the size of READ and READ_PLUS results
  uint64_t sendfiles = 0;
  uint64_t written_bytes = 0;
  uint64_t layouts = 0;

  Counters& operator+=(const Counters& other);
};

// What a thread brings to each connection that it serves.
struct Worker {
  Ring ring;
  Counters counters{};
};

struct ReplySpace {
  // Left uninitialised, so that only what is used takes memory.
  struct Memory {
    alignas(4096) std::byte pages[kMaxMessageSize];
    std::byte scratch[16 << 10];
    iovec fragments[UIO_MAXIOV];
    iovec page_list[1];
    ExternalPayload externals[32];
  };

  ReplySpace();

  std::unique_ptr<Memory> memory;
  XdrBuf buffer;
};

class Handler final : private ReplySpace, public SessionCall<Handler> {
 public:
  explicit Handler(Service& service) : SessionCall(service.sessions, buffer), service_(service) {}

  // Fills reply() with a whole record. False if `message` is not one that can be answered.
  bool Handle(const Bytes& message, Worker& worker, bool slow_link = false);
  const XdrBuf& reply() const { return buffer; }
  // Until then the descriptor that the reply's external payloads name stays open.
  void ReplySent() { file_.reset(); }

  bool lends() const { return service_.options.read == Sending::kSendfile; }
  bool had_session() const { return had_session_; }
  void OnReply(const FinishedReply& reply);

  // lookup_operations.cc
  Access4Res On(const Access4Args& args);
  Step On(const Readdir4Args& args, Answer<Readdir4Res>& answer);
  Step On(const Readlink4Args& args, Answer<Readlink4Res>& answer);
  // directory_operations.cc
  Create4Res On(const Create4Args& args);
  Link4Res On(const Link4Args& args);
  Remove4Res On(const Remove4Args& args);
  Rename4Res On(const Rename4Args& args);
  // read_operations.cc
  Step On(const Read4Args& args, Answer<Read4Res>& answer);
  Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer);
  Seek4Res On(const Seek4Args& args);
  // write_operations.cc
  Write4Res On(const Write4Args& args);
  Commit4Res On(const Commit4Args& args);
  Setattr4Res On(const Setattr4Args& args);
  Nfsstat4 On(const Allocate4Args& args);
  Nfsstat4 On(const Deallocate4Args& args);
  // xattr_operations.cc
  Step On(const Getxattr4Args& args, Answer<Getxattr4Res>& answer);
  Step On(const Listxattrs4Args& args, Answer<Listxattrs4Res>& answer);
  Setxattr4Res On(const Setxattr4Args& args);
  Removexattr4Res On(const Removexattr4Args& args);
  // layout_operations.cc
  Step On(const Layoutget4Args& args, Answer<Layoutget4Res>& answer);
  Layoutreturn4Res On(const Layoutreturn4Args& args);
  Step On(const Getdeviceinfo4Args& args, Answer<Getdeviceinfo4Res>& answer);

 private:
  // lookup_operations.cc
  Nfsstat4 FindRoot(ServedFile& root) override;
  Nfsstat4 Find(ServedFile& file) override;
  Nfsstat4 FindParent(const ServedFile& directory, ServedFile& parent) override;
  Nfsstat4 Lookup(const ServedFile& directory, const std::string& name, ServedFile& found) override;
  Nfsstat4 Describe(const ServedFile& file, const Bitmap& wanted, Attributes& attributes) override;
  Nfsstat4 List(Readdir4Args args, Encoder& out);
  ServedFile ServedFileOf(NodePtr node) const;

  // open_operations.cc
  Nfsstat4 Open(const Open4Args& args, const std::string& name, ServedFile& file,
                Open4Resok& result) override;
  Nfsstat4 FinishOpen(const Open4Args& args, const ServedFile& file, Open4Resok& result) override;
  bool AcceptsForeignStateid(const Stateid4& stateid, uint32_t access) override;
  Nfsstat4 FindOrCreate(const Createhow4& how, const std::string& name, ServedFile& file,
                        Open4Resok& result);
  // Null unless this client holds a descriptor that will do.
  OpenFilePtr HeldFile(const NfsFh4& handle, FileId id, bool to_write) const;
  // Sets file_ to a descriptor for the current file.
  Nfsstat4 OpenForIo(bool to_write);

  template <class Args, class Res>
  Step Read(const Args& args, Answer<Res>& answer, uint64_t& counter);
  Nfsstat4 Fallocate(int mode, uint64_t offset, uint64_t length);
  Nfsstat4 Sync(StableHow4 how = StableHow4::kFileSync);
  Nfsstat4 EncodeLayout(const Layoutget4Args& args, Encoder& out);
  Nfsstat4 CheckLayoutType(Layouttype4 type) const;

  Nfsstat4 RequireWritable() const {
    return service_.options.writable ? Nfsstat4::kOk : Nfsstat4::kRofs;
  }
  // Runs `change`, which changes `node` and returns a status, and says what came of it in `info`.
  template <class Function>
  Nfsstat4 Change(const Node& node, ChangeInfo4& info, Function change) {
    RETURN_IF_FAILED(RequireWritable());
    info.before = info.after = service_.changes.Of(node);
    RETURN_IF_FAILED(change());
    service_.changes.Note(node);
    info.after = service_.changes.Of(node);
    return Nfsstat4::kOk;
  }

  static const Node& NodeOf(const ServedFile& file) {
    return *static_cast<const Node*>(file.object.get());
  }
  const Node& node() const { return NodeOf(current()); }

  Service& service_;
  const uint64_t connection_ = ++service_.connections_made;
  Worker* worker_ = nullptr;
  OpenFilePtr file_;
  Describer describer_;
  bool slow_link_ = false;
  bool truncates_ = false;  // from Open() to FinishOpen()
  bool had_session_ = false;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_HANDLER_H_
