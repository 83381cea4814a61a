// The operations that find files and describe them.
#include <fcntl.h>

#include <climits>
#include <string>

#include "examples/server/file_attributes.h"
#include "examples/server/operations.h"
#include "nfsxdr/nfs4/readdir.h"

namespace nfsxdr::server {
namespace {

// A cookie is the file system's own position, which survives a restart. Positions 0 to 2 are
// reserved as cookies, and move to just below the top.
constexpr int64_t kFirstCookie = 3;
constexpr int64_t kMovedCookies = INT64_MAX - kFirstCookie;

NfsCookie4 CookieOf(int64_t position) {
  return static_cast<NfsCookie4>(position >= 0 && position < kFirstCookie ? kMovedCookies + position
                                                                          : position);
}

int64_t PositionOf(NfsCookie4 cookie) {
  const auto position = static_cast<int64_t>(cookie);
  return position >= kMovedCookies && position != INT64_MAX ? position - kMovedCookies : position;
}

// SECINFO uses up the current filehandle (RFC 5661 §2.6.3.1.1.8).
Nfsstat4 ListFlavors(Request& request) {
  const Secinfo4 flavors[] = {Secinfo4(static_cast<uint32_t>(AuthFlavor::kSys)),
                              Secinfo4(static_cast<uint32_t>(AuthFlavor::kNone))};
  request.current = {};
  return Succeed(request, Secinfo4Resok(flavors));
}

Nfsstat4 ChangeCurrent(Request& request, Nfsstat4 status, NodePtr& node) {
  if (status == Nfsstat4::kOk) request.current = {std::move(node)};
  return status;
}

}  // namespace

// A file that the client is reading or writing is found without the export's locks.
Nfsstat4 Putfh(Request& request, const Putfh4Args& args) {
  FileId id;
  RETURN_IF_FAILED(request.service.tree.ParseHandle(args.object, id));
  const OpenFilePtr held = request.client().HeldFile(id);
  request.current = {held != nullptr ? NodeOf(held) : nullptr};
  return held != nullptr ? Nfsstat4::kOk : request.service.tree.Find(id, request.current.node);
}

Nfsstat4 Lookup(Request& request, const Lookup4Args& args) {
  std::string name;
  RETURN_IF_FAILED(NameInCurrent(request, args.objname, name));
  NodePtr child;
  return ChangeCurrent(request, request.service.tree.Lookup(request.node(), name, child), child);
}

Nfsstat4 Lookupp(Request& request) {
  RETURN_IF_FAILED(RequireDirectory(request.node()));
  NodePtr parent;
  return ChangeCurrent(request, request.service.tree.Parent(request.node(), parent), parent);
}

Nfsstat4 Secinfo(Request& request, const Secinfo4Args& args) {
  RETURN_IF_FAILED(Lookup(request, {args.name}));
  return ListFlavors(request);
}

Nfsstat4 SecinfoNoName(Request& request, SecinfoStyle4 style) {
  if (style == SecinfoStyle4::kParent) RETURN_IF_FAILED(Lookupp(request));
  return ListFlavors(request);
}

// Every client has the rights of the user who runs the server.
Nfsstat4 Access(Request& request, const Access4Args& args) {
  constexpr uint32_t kChange = kAccess4Modify | kAccess4Extend | kAccess4Delete;
  const Node& node = request.node();
  const std::string path = ProcPath(node.fd);
  const auto allows = [&](int right) {
    return node.type == S_IFLNK || access(path.c_str(), right) == 0;
  };
  const uint32_t supported =
      args.access & (kAccess4Read | kAccess4Lookup | kAccess4Execute | kChange);
  uint32_t granted = 0;
  if (allows(R_OK)) granted |= kAccess4Read;
  if (allows(X_OK)) granted |= node.type == S_IFDIR ? kAccess4Lookup : kAccess4Execute;
  if (request.service.options.writable && allows(W_OK)) granted |= kChange;
  return Succeed(request, Access4Resok{supported, granted & supported});
}

Nfsstat4 Getattr(Request& request, const Getattr4Args& args) {
  Describer describer;
  RETURN_IF_FAILED(
      describer.Start(request.service, args.attr_request, request.compound.minor_version()));
  struct statx info = {};
  RETURN_IF_FAILED(Stat(request.node().fd, "", info));
  const NfsFh4 handle = request.service.tree.HandleOf(request.node().id);
  return EncodeAttributes(request.out, describer.Describe(info, handle), args.attr_request);
}

Nfsstat4 Readdir(Request& request, const Readdir4Args& args) {
  const Node& directory = request.node();
  Export& tree = request.service.tree;
  if (directory.type != S_IFDIR) return Nfsstat4::kNotdir;
  if (args.cookie != 0 && args.cookie < kFirstCookie) return Nfsstat4::kBadCookie;
  Describer describer;
  RETURN_IF_FAILED(
      describer.Start(request.service, args.attr_request, request.compound.minor_version()));
  Listing listing;
  RETURN_IF_FAILED(listing.Open(directory, PositionOf(args.cookie)));

  ReaddirBuilder builder(request.out, args);
  while (const dirent* entry = listing.Next()) {
    const char* name = entry->d_name;
    struct statx info = {};
    const Nfsstat4 status = Stat(directory.fd, name, info);
    if (status == Nfsstat4::kNoent || IsMountPoint(info)) continue;
    RETURN_IF_FAILED(status);
    NfsFh4 handle;
    if (args.attr_request.Has(Attr::kFilehandle)) {
      const FileId id = IdOf(directory.fd, name, info);
      handle = tree.HandleOf(id);
      tree.Remember(id, directory, name);
    }
    if (!builder.Add(CookieOf(entry->d_off), name, describer.Describe(info, handle))) break;
  }
  RETURN_IF_FAILED(listing.status());
  return builder.Finish();
}

// The client resolves the link, in its own name space. The server never does.
Nfsstat4 Readlink(Request& request) {
  if (request.node().type != S_IFLNK) return Nfsstat4::kWrongType;
  char text[PATH_MAX];
  const ssize_t size = readlinkat(request.node().fd.get(), "", text, sizeof text);
  RETURN_IF_FAILED(StatusOf(size));
  return Succeed(request, Readlink4Resok{Bytes(text, static_cast<size_t>(size))});
}

}  // namespace nfsxdr::server
