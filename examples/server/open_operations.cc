// OPEN and CLOSE, and the stateids that pass between them.
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "examples/server/file_attributes.h"
#include "examples/server/operations.h"

namespace nfsxdr::server {
namespace {

// The special stateids (RFC 5661 §8.2.3).
constexpr Stateid4 kAnonymous = {};
constexpr Stateid4 kCurrent = {.seqid = 1};
constexpr Stateid4 kInvalid = {.seqid = UINT32_MAX};

bool IsReadBypass(const Stateid4& stateid) {
  return stateid.seqid == UINT32_MAX &&
         std::all_of(stateid.other.begin(), stateid.other.end(),
                     [](std::byte byte) { return byte == std::byte{0xff}; });
}

Stateid4 Meant(const Request& request, const Stateid4& stateid) {
  return stateid == kCurrent ? request.current.stateid.value_or(kInvalid) : stateid;
}

// The type is known first, since merely opening a device or a pipe has effects.
Nfsstat4 HeldOrReopened(Request& request, const Node& node, bool to_write, OpenFilePtr& file,
                        bool& is_new) {
  RETURN_IF_FAILED(RequireRegular(node));
  file = request.client().HeldFile(node.id);
  is_new = file == nullptr || (to_write && !file->writable());
  if (!is_new) return Nfsstat4::kOk;
  Descriptor fd(open(ProcPath(node.fd).c_str(), (to_write ? O_RDWR : O_RDONLY) | O_CLOEXEC));
  RETURN_IF_FAILED(StatusOf(fd.get()));
  file = std::make_shared<OpenFile>(Node{std::move(fd), node.id, node.type}, to_write,
                                    request.service.open_files);
  return Nfsstat4::kOk;
}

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

// One OPEN: finds or creates the file.
class Opener {
 public:
  Opener(Request& request, bool to_write) : request_(request), to_write_(to_write) {}

  Nfsstat4 Existing(const Node& node) {
    bool is_new = false;
    return HeldOrReopened(request_, node, to_write_, file, is_new);
  }

  Nfsstat4 ByName(const Bytes& component, const Createhow4* how) {
    RETURN_IF_FAILED(NameInCurrent(request_, component, name_));
    result.cinfo.before = ChangeOf(request_.node());
    RETURN_IF_FAILED(how != nullptr ? Creating(*how) : Named());
    result.cinfo.after = how != nullptr ? ChangeOf(request_.node()) : result.cinfo.before;
    result.cinfo.atomic = how == nullptr;
    return Nfsstat4::kOk;
  }

  OpenFilePtr file;
  Open4Resok result = {.delegation = OpenDelegation4(OpenDelegationType4::kNone)};

 private:
  Nfsstat4 Named(const Verifier4* verifier = nullptr) {
    NodePtr node;
    RETURN_IF_FAILED(request_.service.tree.Lookup(request_.node(), name_, node));
    return verifier == nullptr || HoldsVerifier(*node, *verifier) ? Existing(*node)
                                                                  : Nfsstat4::kExist;
  }

  Nfsstat4 Creating(const Createhow4& how) {
    const Creatverfattr* both = how.if_createboth();
    const Fattr4* fattr = both != nullptr ? &both->attrs : how.if_createattrs();
    const Verifier4* verifier = both != nullptr ? &both->verf : how.if_createverf();
    AttributeChanges changes;
    if (fattr != nullptr)
      RETURN_IF_FAILED(changes.Parse(*fattr, request_.compound.minor_version()));
    result.attrset = changes.mask;
    if (verifier != nullptr) {
      if (!(changes.mask - kExclusiveCreateAttributes).empty()) return Nfsstat4::kInval;
      changes.times[0] = {TimesOf(*verifier)[0], 0};
      changes.times[1] = {TimesOf(*verifier)[1], 0};
      result.attrset = changes.mask | Bitmap{Attr::kTimeAccess, Attr::kTimeModify};
    }

    const Nfsstat4 status = CreateNew(changes);
    if (status != Nfsstat4::kExist || how.mode() == Createmode4::kGuarded) return status;
    RETURN_IF_FAILED(Named(verifier));
    if (verifier != nullptr) return Nfsstat4::kOk;
    // Of a file that exists, only a size of zero is set.
    result.attrset = {};
    if (changes.size != 0) return Nfsstat4::kOk;
    result.attrset = {Attr::kSize};
    return to_write_ ? StatusOf(ftruncate(file->fd(), 0)) : Nfsstat4::kInval;
  }

  // O_EXCL follows no symbolic link.
  Nfsstat4 CreateNew(const AttributeChanges& changes) {
    const Node& directory = request_.node();
    Node node;
    RETURN_IF_FAILED(MakeNode(
        Descriptor(openat(directory.fd.get(), name_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC,
                          changes.mode.value_or(DEFFILEMODE) & ACCESSPERMS)),
        node));
    Nfsstat4 status =
        changes.size ? StatusOf(ftruncate(node.fd.get(), *changes.size)) : Nfsstat4::kOk;
    if (status == Nfsstat4::kOk) status = changes.ApplyTo(node);
    if (status != Nfsstat4::kOk) {
      unlinkat(directory.fd.get(), name_.c_str(), 0);
      return status;
    }
    request_.service.tree.Remember(node.id, directory, name_);
    file =
        std::make_shared<OpenFile>(std::move(node), /*writable=*/true, request_.service.open_files);
    return Nfsstat4::kOk;
  }

  Request& request_;
  bool to_write_;
  std::string name_;
};

}  // namespace

Nfsstat4 Open(Request& request, const Open4Args& args) {
  const uint32_t access = args.share_access & kOpen4ShareAccessBoth;
  const bool to_write = (access & kOpen4ShareAccessWrite) != 0;
  const Createhow4* how = args.openhow.if_how();
  if (access == 0 || args.share_deny > kOpen4ShareDenyBoth) return Nfsstat4::kInval;
  // To deny others, clients would have to share a lock.
  if (args.share_deny != kOpen4ShareDenyNone) return Nfsstat4::kNotsupp;
  if ((to_write || how != nullptr) && !request.service.options.writable) return Nfsstat4::kRofs;
  if (!request.client().CanOpenMore()) return Nfsstat4::kNospc;
  if (request.service.open_files >= request.service.options.max_open_files) return Nfsstat4::kDelay;

  Opener opener(request, to_write);
  const OpenClaimType4 claim = args.claim.claim();
  if (const Bytes* name = args.claim.if_file()) {
    RETURN_IF_FAILED(opener.ByName(*name, how));
  } else if (claim == OpenClaimType4::kFh || claim == OpenClaimType4::kPrevious) {
    // No open can conflict with another, so a reclaim needs no grace period.
    RETURN_IF_FAILED(how == nullptr ? opener.Existing(request.node()) : Nfsstat4::kInval);
  } else {
    return Nfsstat4::kNotsupp;
  }
  opener.result.stateid = request.client().Open(opener.file, ToStdString(args.owner.owner), access);
  request.current = {NodeOf(opener.file), opener.result.stateid};
  return Succeed(request, opener.result);
}

Nfsstat4 OpenDowngrade(Request& request, const OpenDowngrade4Args& args) {
  if (args.share_deny != kOpen4ShareDenyNone) return Nfsstat4::kInval;
  Stateid4 stateid = Meant(request, args.open_stateid);
  RETURN_IF_FAILED(request.client().Downgrade(request.node().id, stateid,
                                              args.share_access & kOpen4ShareAccessBoth));
  request.current.stateid = stateid;
  return Succeed(request, stateid);
}

Nfsstat4 Close(Request& request, const Close4Args& args) {
  RETURN_IF_FAILED(request.client().Close(request.node().id, Meant(request, args.open_stateid)));
  request.current.stateid.reset();
  return Succeed(request, kInvalid);
}

Nfsstat4 TestStateid(Request& request, const TestStateid4Args& args) {
  if (args.stateids.size() > kMaxOpensPerClient) return Nfsstat4::kRepTooBig;
  request.out.Put(static_cast<uint32_t>(args.stateids.size()));
  for (const Stateid4& stateid : args.stateids) request.out.Put(request.client().Test(stateid));
  return Nfsstat4::kOk;
}

Nfsstat4 CheckStateid(Request& request, const Stateid4& stateid, bool to_write) {
  RETURN_IF_FAILED(RequireRegular(request.node()));
  if (stateid == kAnonymous || IsReadBypass(stateid)) return Nfsstat4::kOk;
  // A data server cannot check what another instance issued, and anyone may read without a stateid.
  if (request.service.options.is_data_server && !to_write) return Nfsstat4::kOk;
  return request.client().Check(request.node().id, Meant(request, stateid),
                                to_write ? kOpen4ShareAccessWrite : 0);
}

Nfsstat4 FileForIo(Request& request, const Stateid4& stateid, bool to_write, OpenFilePtr& file) {
  RETURN_IF_FAILED(CheckStateid(request, stateid, to_write));
  bool is_new = false;
  RETURN_IF_FAILED(HeldOrReopened(request, request.node(), to_write, file, is_new));
  if (is_new && request.service.open_files <= request.service.options.max_open_files)
    request.client().Hold(file);
  return Nfsstat4::kOk;
}

}  // namespace nfsxdr::server
