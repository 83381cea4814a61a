// The operations that find files and describe them.
#include <fcntl.h>

#include <climits>
#include <string>
#include <utility>

#include "examples/server/handler.h"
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

// What the directory itself says of an entry that cannot be examined. If that is not all that was
// asked for, the entry's rdattr_error says why, or else the listing fails (RFC 5661 §18.23.3).
Nfsstat4 DescribeName(const dirent& entry, Nfsstat4 error, const Bitmap& wanted,
                      Attributes& known) {
  known.set_fileid(entry.d_ino);
  known.set_mounted_on_fileid(entry.d_ino);
  if (entry.d_type != DT_UNKNOWN) known.set_type(TypeOf(DTTOIF(entry.d_type)));
  known.set_rdattr_error(Nfsstat4::kOk);
  if ((wanted - known.mask()).empty()) return Nfsstat4::kOk;
  known.set_rdattr_error(error);
  return wanted.Has(Attr::kRdattrError) ? Nfsstat4::kOk : error;
}

}  // namespace

ServedFile Handler::ServedFileOf(NodePtr node) const {
  return {service_.tree.HandleOf(node->id), TypeOf(node->type), std::move(node)};
}

Nfsstat4 Handler::FindRoot(ServedFile& root) {
  root = ServedFileOf(service_.tree.root());
  return Nfsstat4::kOk;
}

// A file that the client is reading or writing is found without the export's locks.
Nfsstat4 Handler::Find(ServedFile& file) {
  FileId id;
  RETURN_IF_FAILED(service_.tree.ParseHandle(file.handle, id));
  NodePtr found = HeldFile(file.handle, id, /*to_write=*/false);
  if (found == nullptr) RETURN_IF_FAILED(service_.tree.Find(id, found));
  file.type = TypeOf(found->type);
  file.object = std::move(found);
  return Nfsstat4::kOk;
}

Nfsstat4 Handler::FindParent(const ServedFile& directory, ServedFile& parent) {
  NodePtr above;
  RETURN_IF_FAILED(service_.tree.Parent(NodeOf(directory), above));
  parent = ServedFileOf(std::move(above));
  return Nfsstat4::kOk;
}

Nfsstat4 Handler::Lookup(const ServedFile& directory, const std::string& name, ServedFile& found) {
  NodePtr child;
  RETURN_IF_FAILED(service_.tree.Lookup(NodeOf(directory), name, child));
  found = ServedFileOf(std::move(child));
  return Nfsstat4::kOk;
}

Nfsstat4 Handler::Describe(const ServedFile& file, const Bitmap& wanted, Attributes& attributes) {
  RETURN_IF_FAILED(DescribeExport(service_, wanted, attributes));
  struct statx info = {};
  return describer_.Describe(service_.changes, NodeOf(file).fd, "", info, attributes);
}

// Every client has the rights of the user who runs the server.
Access4Res Handler::On(const Access4Args& args) {
  constexpr uint32_t kRead = kAccess4Read | kAccess4Xaread | kAccess4Xalist;
  constexpr uint32_t kChange = kAccess4Modify | kAccess4Extend | kAccess4Delete | kAccess4Xawrite;
  const std::string path = ProcPath(node().fd);
  const auto allows = [&](int right) {
    return node().type == S_IFLNK || access(path.c_str(), right) == 0;
  };
  const uint32_t supported = args.access & (kRead | kAccess4Lookup | kAccess4Execute | kChange);
  uint32_t granted = 0;
  if (allows(R_OK)) granted |= kRead;
  if (allows(X_OK)) granted |= node().type == S_IFDIR ? kAccess4Lookup : kAccess4Execute;
  if (service_.options.writable && allows(W_OK)) granted |= kChange;
  return Access4Res::Ok({supported, granted & supported});
}

Step Handler::On(const Readdir4Args& args, Answer<Readdir4Res>& answer) {
  return answer.End(List(args, answer.Begin()));
}

Nfsstat4 Handler::List(Readdir4Args args, Encoder& out) {
  if (args.cookie != 0 && args.cookie < kFirstCookie) return Nfsstat4::kBadCookie;
  RETURN_IF_FAILED(CheckAttributesToGet(args.attr_request, minor_version()));
  Bitmap& wanted = args.attr_request;
  wanted = wanted & kSupportedAttributes & AttributesOfMinorVersion(minor_version());
  Attributes attributes;  // each entry keeps those that all files share
  RETURN_IF_FAILED(GetAttributes(current(), wanted, attributes));
  Listing listing;
  RETURN_IF_FAILED(listing.Open(node(), PositionOf(args.cookie)));

  ReaddirBuilder builder(out, args);
  while (const dirent* entry = listing.Next()) {
    const char* name = entry->d_name;
    struct statx info = {};
    const Nfsstat4 status =
        describer_.Describe(service_.changes, node().fd, name, info, attributes);
    if (status == Nfsstat4::kNoent || IsMountPoint(info)) continue;
    if (status != Nfsstat4::kOk) {
      Attributes known;
      RETURN_IF_FAILED(DescribeName(*entry, status, wanted, known));
      if (builder.Add(CookieOf(entry->d_off), name, known)) continue;
      break;
    }
    if (wanted.Has(Attr::kFilehandle)) {
      const FileId id = IdOf(node().fd, name, info);
      attributes.set_filehandle(service_.tree.HandleOf(id));
      service_.tree.Remember(id, node(), name);
    }
    if (!builder.Add(CookieOf(entry->d_off), name, attributes)) break;
  }
  RETURN_IF_FAILED(listing.status());
  return builder.Finish();
}

// The client resolves the link, in its own name space. The server never does.
Step Handler::On(const Readlink4Args& /*args*/, Answer<Readlink4Res>& answer) {
  char text[PATH_MAX];
  const ssize_t size = readlinkat(node().fd.get(), "", text, sizeof text);
  if (size < 0) return answer.Fail(StatusOfErrno(errno));
  return answer.Reply(Readlink4Res::Ok({Bytes(text, static_cast<size_t>(size))}));
}

}  // namespace nfsxdr::server
