// Opening and creating regular files. The session layer keeps the opens, with their descriptors.
#include <fcntl.h>

#include <array>
#include <bit>
#include <string>
#include <utility>

#include "examples/server/handler.h"

namespace nfsxdr::server {
namespace {

// An exclusive create keeps its verifier in the file's times, where a retry finds it even after a
// restart. The client then sets the real ones (RFC 5661 §18.16.4).
std::array<int64_t, 2> TimesOf(const Verifier4& verifier) {
  const auto halves = std::bit_cast<std::array<uint32_t, 2>>(verifier);
  return {halves[0] & INT32_MAX, halves[1] & INT32_MAX};
}

bool HoldsVerifier(const Node& node, const Verifier4& verifier) {
  struct statx info = {};
  return node.type == S_IFREG && Stat(node.fd, "", info) == Nfsstat4::kOk &&
         TimesOf(verifier) == std::array<int64_t, 2>{info.stx_atime.tv_sec, info.stx_mtime.tv_sec};
}

// O_EXCL follows no symbolic link.
Nfsstat4 CreateFile(const Node& directory, const std::string& name, const AttributeChanges& changes,
                    Node& node) {
  RETURN_IF_FAILED(MakeNode(
      Descriptor(openat(directory.fd.get(), name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC,
                        changes.CreationMode(DEFFILEMODE) & ACCESSPERMS)),
      node));
  Bitmap set;
  const Nfsstat4 status = changes.ApplyTo(node, set);
  if (status != Nfsstat4::kOk) unlinkat(directory.fd.get(), name.c_str(), 0);
  return status;
}

// `node` must be a regular file, since merely opening a device or a pipe has effects.
Nfsstat4 Reopen(Service& service, const Node& node, bool to_write, OpenFilePtr& file) {
  Descriptor fd(open(ProcPath(node.fd).c_str(), (to_write ? O_RDWR : O_RDONLY) | O_CLOEXEC));
  RETURN_IF_FAILED(StatusOf(fd.get()));
  file = std::make_shared<OpenFile>(Node{std::move(fd), node.id, node.type}, to_write,
                                    service.open_files);
  return Nfsstat4::kOk;
}

bool HasDescriptorToSpare(const Service& service) {
  return service.open_files < service.options.max_open_files;
}

}  // namespace

Nfsstat4 Handler::FindOrCreate(const Createhow4& how, const std::string& name, ServedFile& file,
                               Open4Resok& result) {
  const Creatverfattr* both = how.if_createboth();
  const Fattr4* fattr = both != nullptr ? &both->attrs : how.if_createattrs();
  const Verifier4* verifier = both != nullptr ? &both->verf : how.if_createverf();
  AttributeChanges changes;
  if (fattr != nullptr) RETURN_IF_FAILED(changes.Parse(*fattr, minor_version()));
  result.attrset = changes.mask;
  if (verifier != nullptr) {
    if (!(changes.mask - kExclusiveCreateAttributes).empty()) return Nfsstat4::kInval;
    changes.times[0] = {TimesOf(*verifier)[0], 0};
    changes.times[1] = {TimesOf(*verifier)[1], 0};
    result.attrset = changes.mask | Bitmap{Attr::kTimeAccess, Attr::kTimeModify};
  }

  Node made;
  const Nfsstat4 status =
      Change(node(), result.cinfo, [&] { return CreateFile(node(), name, changes, made); });
  if (status == Nfsstat4::kOk) {
    service_.tree.Remember(made.id, node(), name);
    file = ServedFileOf(std::make_shared<OpenFile>(std::move(made), true, service_.open_files));
  }
  if (status != Nfsstat4::kExist || how.mode() == Createmode4::kGuarded) return status;
  RETURN_IF_FAILED(Lookup(current(), name, file));
  if (verifier != nullptr)
    return HoldsVerifier(NodeOf(file), *verifier) ? Nfsstat4::kOk : Nfsstat4::kExist;
  // Of a file that exists, only a size of zero is set, by FinishOpen().
  truncates_ = changes.size == 0;
  result.attrset = truncates_ ? Bitmap{Attr::kSize} : Bitmap();
  return Nfsstat4::kOk;
}

Nfsstat4 Handler::Open(const Open4Args& args, const std::string& name, ServedFile& file,
                       Open4Resok& result) {
  const bool to_write = (args.share_access & kOpen4ShareAccessWrite) != 0;
  if (to_write) RETURN_IF_FAILED(RequireWritable());
  if (!HasDescriptorToSpare(service_)) {
    // Linux would try again without end after DELAY.
    service_.sessions.options().report("an OPEN gets SERVERFAULT: raise the limit on descriptors");
    return Nfsstat4::kServerfault;
  }
  truncates_ = false;
  if (const Createhow4* how = args.openhow.if_how()) {
    RETURN_IF_FAILED(FindOrCreate(*how, name, file, result));
  } else if (!name.empty()) {
    const Changeid4 change = service_.changes.Of(node());
    result.cinfo = {true, change, change};
    RETURN_IF_FAILED(Lookup(current(), name, file));
  }
  if (file.type != NfsFtype4::kReg) return Nfsstat4::kOk;  // the session layer says what it is
  if (truncates_ && !to_write) return Nfsstat4::kInval;
  if (NodeOf(file).Allows(to_write)) return Nfsstat4::kOk;
  OpenFilePtr opened = HeldFile(file.handle, NodeOf(file).id, to_write);
  if (opened == nullptr) RETURN_IF_FAILED(Reopen(service_, NodeOf(file), to_write, opened));
  file.object = NodePtr(std::move(opened));
  return Nfsstat4::kOk;
}

Nfsstat4 Handler::FinishOpen(const Open4Args& /*args*/, const ServedFile& file,
                             Open4Resok& /*result*/) {
  if (!truncates_) return Nfsstat4::kOk;
  RETURN_IF_FAILED(StatusOf(ftruncate(NodeOf(file).fd.get(), 0)));
  service_.changes.Note(NodeOf(file));
  return Nfsstat4::kOk;
}

// A data server cannot check what another instance issued, and anyone may read without a stateid.
bool Handler::AcceptsForeignStateid(const Stateid4& /*stateid*/, uint32_t access) {
  return service_.options.is_data_server && access == kOpen4ShareAccessRead;
}

OpenFilePtr Handler::HeldFile(const NfsFh4& handle, FileId id, bool to_write) const {
  NodePtr open = std::static_pointer_cast<Node>(FindOpenObject(handle));
  return open != nullptr && open->Allows(to_write)
             ? std::static_pointer_cast<OpenFile>(std::move(open))
             : static_cast<RecentFiles*>(client_data())->Find(id, to_write);
}

Nfsstat4 Handler::OpenForIo(bool to_write) {
  if (to_write) RETURN_IF_FAILED(RequireWritable());
  file_ = node().Allows(to_write)
              ? std::static_pointer_cast<OpenFile>(std::static_pointer_cast<Node>(current().object))
              : HeldFile(current().handle, node().id, to_write);
  if (file_ != nullptr) return Nfsstat4::kOk;
  RETURN_IF_FAILED(Reopen(service_, node(), to_write, file_));
  if (HasDescriptorToSpare(service_)) static_cast<RecentFiles*>(client_data())->Add(file_);
  return Nfsstat4::kOk;
}

}  // namespace nfsxdr::server
