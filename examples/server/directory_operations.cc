// The operations that change a directory. Regular files are made by OPEN.
#include <fcntl.h>

#include <climits>
#include <cstdio>
#include <string>

#include "examples/server/file_attributes.h"
#include "examples/server/operations.h"

namespace nfsxdr::server {
namespace {

Nfsstat4 MakeSymlink(const Node& directory, const std::string& name, const Bytes& link_text) {
  if (link_text.size() >= PATH_MAX) return Nfsstat4::kNametoolong;
  const std::string text = ToStdString(link_text);
  if (text.empty() || text.find('\0') != text.npos) return Nfsstat4::kInval;
  return StatusOf(symlinkat(text.c_str(), directory.fd.get(), name.c_str()));
}

int Unlink(const Node& directory, const std::string& name) {
  const int result = unlinkat(directory.fd.get(), name.c_str(), 0);
  return result == 0 || errno != EISDIR ? result
                                        : unlinkat(directory.fd.get(), name.c_str(), AT_REMOVEDIR);
}

}  // namespace

Nfsstat4 Create(Request& request, const Create4Args& args) {
  const Node& directory = request.node();
  std::string name;
  RETURN_IF_FAILED(NameInCurrent(request, args.objname, name));
  AttributeChanges changes;
  RETURN_IF_FAILED(changes.Parse(args.createattrs, request.compound.minor_version()));
  if (changes.size) return Nfsstat4::kInval;

  const Changeid4 before = ChangeOf(directory);
  if (const Bytes* link_text = args.objtype.if_linkdata()) {
    RETURN_IF_FAILED(MakeSymlink(directory, name, *link_text));
  } else if (args.objtype.type() == NfsFtype4::kDir) {
    RETURN_IF_FAILED(
        StatusOf(mkdirat(directory.fd.get(), name.c_str(), changes.mode.value_or(ACCESSPERMS))));
  } else {
    return Nfsstat4::kBadtype;
  }
  NodePtr created;
  Nfsstat4 status = request.service.tree.Lookup(directory, name, created);
  if (status == Nfsstat4::kOk) status = changes.ApplyTo(*created);
  if (status != Nfsstat4::kOk) {
    Unlink(directory, name);
    return status;
  }
  const Create4Resok result = {{false, before, ChangeOf(directory)}, changes.mask};
  request.current = {created};
  return Succeed(request, result);
}

Nfsstat4 Remove(Request& request, const Remove4Args& args) {
  std::string name;
  RETURN_IF_FAILED(NameInCurrent(request, args.target, name));
  const Changeid4 before = ChangeOf(request.node());
  RETURN_IF_FAILED(StatusOf(Unlink(request.node(), name)));
  return Succeed(request, Remove4Resok{{false, before, ChangeOf(request.node())}});
}

Nfsstat4 Rename(Request& request, const Rename4Args& args) {
  if (request.saved.node == nullptr) return Nfsstat4::kNofilehandle;
  const Node& from = *request.saved.node;
  const Node& to = request.node();
  std::string old_name;
  std::string new_name;
  RETURN_IF_FAILED(RequireDirectory(from));
  RETURN_IF_FAILED(ParseName(args.oldname, old_name));
  RETURN_IF_FAILED(NameInCurrent(request, args.newname, new_name));

  Rename4Resok result = {{.before = ChangeOf(from)}, {.before = ChangeOf(to)}};
  if (renameat(from.fd.get(), old_name.c_str(), to.fd.get(), new_name.c_str()) != 0) {
    // The target is of the other kind, or not empty (RFC 5661 §18.26.3).
    const bool in_the_way = errno == EISDIR || errno == ENOTDIR || errno == ENOTEMPTY;
    return in_the_way ? Nfsstat4::kExist : StatusOfErrno(errno);
  }
  struct statx info = {};
  if (Stat(to.fd, new_name.c_str(), info) == Nfsstat4::kOk) {
    request.service.tree.Remember(IdOf(to.fd, new_name.c_str(), info), to, new_name);
  }
  result.source_cinfo.after = ChangeOf(from);
  result.target_cinfo.after = ChangeOf(to);
  return Succeed(request, result);
}

}  // namespace nfsxdr::server
