// The operations that change a directory. Regular files are made by OPEN. The session layer has
// checked the names.
#include <fcntl.h>

#include <climits>
#include <cstdio>
#include <string>

#include "examples/server/handler.h"

namespace nfsxdr::server {
namespace {

Nfsstat4 MakeSymlink(const Node& directory, const std::string& name, const Bytes& link_text) {
  if (link_text.size() >= PATH_MAX) return Nfsstat4::kNametoolong;
  const std::string text = ToStdString(link_text);
  return StatusOf(symlinkat(text.c_str(), directory.fd.get(), name.c_str()));
}

Nfsstat4 Unlink(const Node& directory, const std::string& name) {
  const int result = unlinkat(directory.fd.get(), name.c_str(), 0);
  return StatusOf(result == 0 || errno != EISDIR
                      ? result
                      : unlinkat(directory.fd.get(), name.c_str(), AT_REMOVEDIR));
}

// Makes a call that takes `name` from the file that has it, if one has.
template <class Function>
Nfsstat4 Unname(Service& service, const Node& directory, const std::string& name, Function call) {
  Node named;
  const bool exists = OpenChild(directory, name.c_str(), named) == Nfsstat4::kOk;
  RETURN_IF_FAILED(call());
  if (exists) {
    service.changes.Note(named);
    service.tree.RememberIfGone(named);
  }
  return Nfsstat4::kOk;
}

}  // namespace

Create4Res Handler::On(const Create4Args& args) {
  const std::string name = ToStdString(args.objname);
  AttributeChanges changes;
  RETURN_IF_FAILED(changes.Parse(args.createattrs, minor_version()));
  if (changes.size) return Create4Res(Nfsstat4::kInval);

  Create4Resok result;
  ServedFile created;
  RETURN_IF_FAILED(Change(node(), result.cinfo, [&]() -> Nfsstat4 {
    if (const Bytes* link_text = args.objtype.if_linkdata()) {
      RETURN_IF_FAILED(MakeSymlink(node(), name, *link_text));
    } else if (args.objtype.type() == NfsFtype4::kDir) {
      RETURN_IF_FAILED(
          StatusOf(mkdirat(node().fd.get(), name.c_str(), changes.CreationMode(ACCESSPERMS))));
    } else {
      return Nfsstat4::kBadtype;
    }
    Nfsstat4 status = Lookup(current(), name, created);
    if (status == Nfsstat4::kOk) status = changes.ApplyToNew(NodeOf(created), result.attrset);
    if (status != Nfsstat4::kOk) Unlink(node(), name);
    return status;
  }));
  SetCurrent(std::move(created));
  return Create4Res::Ok(result);
}

// What is followed is the link in /proc, and never a symbolic link that it names.
Link4Res Handler::On(const Link4Args& args) {
  const std::string name = ToStdString(args.newname);
  const Node& file = NodeOf(saved());
  Link4Resok result;
  RETURN_IF_FAILED(Change(node(), result.cinfo, [&] {
    return StatusOf(linkat(AT_FDCWD, ProcPath(file.fd).c_str(), node().fd.get(), name.c_str(),
                           AT_SYMLINK_FOLLOW));
  }));
  service_.changes.Note(file);
  service_.tree.Remember(file.id, node(), name);
  return Link4Res::Ok(result);
}

Remove4Res Handler::On(const Remove4Args& args) {
  const std::string name = ToStdString(args.target);
  Remove4Resok result;
  RETURN_IF_FAILED(Change(node(), result.cinfo, [&] {
    return Unname(service_, node(), name, [&] { return Unlink(node(), name); });
  }));
  return Remove4Res::Ok(result);
}

Rename4Res Handler::On(const Rename4Args& args) {
  const Node& from = NodeOf(saved());
  const Node& to = node();
  const std::string old_name = ToStdString(args.oldname);
  const std::string new_name = ToStdString(args.newname);
  const auto move = [&] {
    if (renameat(from.fd.get(), old_name.c_str(), to.fd.get(), new_name.c_str()) == 0)
      return Nfsstat4::kOk;
    // The target is of the other kind, or not empty (RFC 5661 §18.26.3).
    const bool in_the_way = errno == EISDIR || errno == ENOTDIR || errno == ENOTEMPTY;
    return in_the_way ? Nfsstat4::kExist : StatusOfErrno(errno);
  };
  Rename4Resok result;
  RETURN_IF_FAILED(Change(to, result.target_cinfo, [&] {
    const auto replace = [&] { return Unname(service_, to, new_name, move); };
    return from.id == to.id ? replace() : Change(from, result.source_cinfo, replace);
  }));
  if (from.id == to.id) result.source_cinfo = result.target_cinfo;
  if (NodePtr moved; service_.tree.Lookup(to, new_name, moved) == Nfsstat4::kOk)
    service_.changes.Note(*moved);
  return Rename4Res::Ok(result);
}

}  // namespace nfsxdr::server
