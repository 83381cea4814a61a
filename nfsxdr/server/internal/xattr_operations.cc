// Extended attributes (RFC 8276), by the rules of Linux's "user." ones.
#include <sys/stat.h>

#include <string>
#include <vector>

#include "nfsxdr/server/internal/call.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal::serving {

Task Call::PrepareXattr(uint32_t right, const Bytes& key, FileStat& file) {
  constexpr size_t kMaxKeySize = 250;
  if (!service_.can.has_xattrs) co_return Nfsstat4::kNotsupp;
  if (key.size() > kMaxKeySize) co_return Nfsstat4::kNametoolong;
  if (right == kMayWrite) NFSXDR_TRY(RequireWritable());
  NFSXDR_TRY(co_await Look(current(), file));
  if (right == kMayWrite && file.type != FileType::kRegular) {
    const bool is_guarded =
        (file.mode & S_ISVTX) != 0 && caller_.uid != 0 && caller_.uid != file.owner;
    if (file.type != FileType::kDirectory || is_guarded) co_return Nfsstat4::kPerm;
  }
  NFSXDR_TRY(co_await Require(file, right));
  if (right == kMayWrite) NFSXDR_TRY(co_await MakeWay(file));
  co_return Nfsstat4::kOk;
}

Task Call::Run(Getxattr4Args args, PendingAnswer<Getxattr4Res> answer) {
  NFSXDR_TRY(co_await PrepareXattr(kMayRead, args.name, fetched_));
  const std::string key = ToString(args.name);
  std::string value;
  NFSXDR_ASK(files_.GetXattr(caller_, fetched_.id, key, Into(value)));
  answer.Reply(Getxattr4Res::Ok(Bytes(value)));
  co_return Nfsstat4::kOk;
}

// A cookie counts the keys before it.
Task Call::Run(Listxattrs4Args args, PendingAnswer<Listxattrs4Res> answer) {
  const Bytes no_key;
  NFSXDR_TRY(co_await PrepareXattr(kMayRead, no_key, fetched_));
  std::vector<std::string> keys;
  NFSXDR_ASK(files_.ListXattrs(caller_, fetched_.id, Into(keys)));
  ListxattrsBuilder builder(answer.Begin(), args);
  for (NfsCookie4 next = args.cookie; next < keys.size(); ++next) {
    if (!builder.Add(next + 1, keys[next])) break;
  }
  NFSXDR_TRY(builder.Finish());
  answer.End(Nfsstat4::kOk);
  co_return Nfsstat4::kOk;
}

// XattrMode has the protocol's numbers.
Task Call::Run(Setxattr4Args args, PendingAnswer<Setxattr4Res> answer) {
  constexpr size_t kMaxValueSize = 64 << 10;
  NFSXDR_TRY(co_await PrepareXattr(kMayWrite, args.key, fetched_));
  if (args.value.size() > kMaxValueSize) co_return Nfsstat4::kXattr2big;
  const std::string key = ToString(args.key);
  const std::string value = ToString(args.value);
  NFSXDR_ASK(files_.SetXattr(caller_, fetched_.id, key, value, static_cast<XattrMode>(args.option),
                             Into()));
  ChangeInfo4 info = {};
  NFSXDR_TRY(co_await Settle(fetched_, info));
  answer.Reply(Setxattr4Res::Ok(info));
  co_return Nfsstat4::kOk;
}

Task Call::Run(Removexattr4Args args, PendingAnswer<Removexattr4Res> answer) {
  NFSXDR_TRY(co_await PrepareXattr(kMayWrite, args.name, fetched_));
  const std::string key = ToString(args.name);
  NFSXDR_ASK(files_.RemoveXattr(caller_, fetched_.id, key, Into()));
  ChangeInfo4 info = {};
  NFSXDR_TRY(co_await Settle(fetched_, info));
  answer.Reply(Removexattr4Res::Ok(info));
  co_return Nfsstat4::kOk;
}

}  // namespace nfsxdr::internal::serving
