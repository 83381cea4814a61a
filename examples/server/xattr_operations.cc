// Extended attributes (RFC 8276). Clients reach only Linux's "user." names, without that prefix.
#include <linux/limits.h>
#include <sys/xattr.h>

#include <string>
#include <string_view>

#include "examples/server/handler.h"
#include "nfsxdr/nfs4/listxattrs.h"

namespace nfsxdr::server {
namespace {

constexpr std::string_view kPrefix = "user.";

Nfsstat4 ParseKey(const Bytes& key, std::string& name) {
  if (key.size() > XATTR_NAME_MAX - kPrefix.size()) return Nfsstat4::kNametoolong;
  name = std::string(kPrefix) + ToStdString(key);
  return Nfsstat4::kOk;
}

// A cookie counts the names before it.
Nfsstat4 ListXattrs(const Node& node, const Listxattrs4Args& args, Encoder& out) {
  char names[XATTR_LIST_MAX];
  const ssize_t size = listxattr(ProcPath(node.fd).c_str(), names, sizeof names);
  RETURN_IF_FAILED(StatusOf(size));
  ListxattrsBuilder builder(out, args);
  NfsCookie4 cookie = 0;
  for (const char* next = names; next < names + size;) {
    const std::string_view name = next;
    next += name.size() + 1;
    if (!name.starts_with(kPrefix) || ++cookie <= args.cookie) continue;
    if (!builder.Add(cookie, name.substr(kPrefix.size()))) break;
  }
  return builder.Finish();
}

}  // namespace

Step Handler::On(const Getxattr4Args& args, Answer<Getxattr4Res>& answer) {
  std::string name;
  if (const Nfsstat4 status = ParseKey(args.name, name); status != Nfsstat4::kOk)
    return answer.Fail(status);
  char value[XATTR_SIZE_MAX];
  const ssize_t size = getxattr(ProcPath(node().fd).c_str(), name.c_str(), value, sizeof value);
  if (size < 0) return answer.Fail(StatusOfErrno(errno));
  return answer.Reply(Getxattr4Res::Ok(Bytes(value, static_cast<size_t>(size))));
}

Step Handler::On(const Listxattrs4Args& args, Answer<Listxattrs4Res>& answer) {
  return answer.End(ListXattrs(node(), args, answer.Begin()));
}

Setxattr4Res Handler::On(const Setxattr4Args& args) {
  std::string name;
  RETURN_IF_FAILED(ParseKey(args.key, name));
  const std::string value = ToStdString(args.value);
  const int flags = (args.option == SetxattrOption4::kCreate ? XATTR_CREATE : 0) |
                    (args.option == SetxattrOption4::kReplace ? XATTR_REPLACE : 0);
  ChangeInfo4 info = {};
  RETURN_IF_FAILED(Change(node(), info, [&] {
    return StatusOf(
        setxattr(ProcPath(node().fd).c_str(), name.c_str(), value.data(), value.size(), flags));
  }));
  return Setxattr4Res::Ok(info);
}

Removexattr4Res Handler::On(const Removexattr4Args& args) {
  std::string name;
  RETURN_IF_FAILED(ParseKey(args.name, name));
  ChangeInfo4 info = {};
  RETURN_IF_FAILED(Change(node(), info, [&] {
    return StatusOf(removexattr(ProcPath(node().fd).c_str(), name.c_str()));
  }));
  return Removexattr4Res::Ok(info);
}

}  // namespace nfsxdr::server
