#include "examples/server/file_attributes.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <charconv>
#include <string_view>

namespace nfsxdr::server {
namespace {

using enum Attr;

constexpr Bitmap kSettable = kExclusiveCreateAttributes | Bitmap{kTimeAccessSet, kTimeModifySet};
constexpr Bitmap kOfVolume = {kFilesAvail, kFilesFree, kFilesTotal,
                              kSpaceAvail, kSpaceFree, kSpaceTotal};
constexpr Bitmap kOfServer = {
    kSupportedAttrs, kFhExpireType, kLinkSupport,   kSymlinkSupport,    kNamedAttr,   kFsid,
    kUniqueHandles,  kLeaseTime,    kRdattrError,   kMaxfilesize,       kMaxname,     kMaxread,
    kMaxwrite,       kTimeDelta,    kFsLayoutTypes, kSuppattrExclcreat, kXattrSupport};
constexpr Bitmap kOfFile = {kType,         kChange,     kFilehandle,     kFileid,
                            kNumlinks,     kRawdev,     kSpaceUsed,      kTimeAccess,
                            kTimeMetadata, kTimeModify, kMountedOnFileid};

constexpr Layouttype4 kLayoutTypesOffered[] = {Layouttype4::kFiles};

Nfstime4 TimeOf(statx_timestamp time) { return {time.tv_sec, time.tv_nsec}; }

// Owners travel as decimal numbers, as with AUTH_SYS they may (RFC 5661 §5.9).
Bytes FormatId(uint32_t id, std::span<char, 10> text) {
  const char* end = std::to_chars(text.data(), text.data() + text.size(), id).ptr;
  return {text.data(), static_cast<size_t>(end - text.data())};
}

Nfsstat4 ParseId(const Bytes* name, uint32_t& id) {
  if (name == nullptr) return Nfsstat4::kOk;
  char scratch[10];
  const std::string_view text = name->Flatten(scratch).value_or("");
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  return error == std::errc() && end == text.data() + text.size() ? Nfsstat4::kOk
                                                                  : Nfsstat4::kBadowner;
}

Nfsstat4 ParseTime(const Settime4* setting, timespec& time) {
  if (setting == nullptr) return Nfsstat4::kOk;
  const Nfstime4* given = setting->if_time();
  if (given != nullptr && given->nseconds >= kNanosecondsPerSecond) return Nfsstat4::kInval;
  time = given != nullptr ? timespec{given->seconds, given->nseconds} : timespec{0, UTIME_NOW};
  return Nfsstat4::kOk;
}

}  // namespace

const Bitmap kSupportedAttributes = kSettable | kOfVolume | kOfServer | kOfFile;

NfsFtype4 TypeOf(mode_t mode) {
  switch (mode & S_IFMT) {
    case S_IFREG:
      return NfsFtype4::kReg;
    case S_IFDIR:
      return NfsFtype4::kDir;
    case S_IFLNK:
      return NfsFtype4::kLnk;
    case S_IFBLK:
      return NfsFtype4::kBlk;
    case S_IFCHR:
      return NfsFtype4::kChr;
    case S_IFSOCK:
      return NfsFtype4::kSock;
    default:
      return NfsFtype4::kFifo;
  }
}

Nfsstat4 DescribeExport(const Service& service, const Bitmap& wanted, Attributes& attributes) {
  const Node& root = *service.tree.root();
  attributes.set_supported_attrs(kSupportedAttributes);
  attributes.set_suppattr_exclcreat(kExclusiveCreateAttributes);
  attributes.set_fsid({root.id.inode, root.id.birth});
  attributes.set_fs_layout_types(
      std::span(kLayoutTypesOffered, service.options.data_servers.empty() ? 0 : 1));
  if (wanted.Has(kXattrSupport)) {
    attributes.set_xattr_support(fgetxattr(root.fd.get(), "user.any", nullptr, 0) >= 0 ||
                                 errno != EOPNOTSUPP);
  }
  if (struct statx info = {}; wanted.Has(kTimeDelta)) {
    RETURN_IF_FAILED(Stat(root.fd, "", info));
    attributes.set_time_delta({static_cast<int64_t>(TickOf(info) / kNanosecondsPerSecond),
                               static_cast<uint32_t>(TickOf(info) % kNanosecondsPerSecond)});
  }
  if ((wanted & kOfVolume).empty()) return Nfsstat4::kOk;

  struct statvfs volume = {};
  RETURN_IF_FAILED(StatusOf(fstatvfs(root.fd.get(), &volume)));
  attributes.set_files_avail(volume.f_favail);
  attributes.set_files_free(volume.f_ffree);
  attributes.set_files_total(volume.f_files);
  attributes.set_space_avail(volume.f_bavail * volume.f_frsize);
  attributes.set_space_free(volume.f_bfree * volume.f_frsize);
  attributes.set_space_total(volume.f_blocks * volume.f_frsize);
  return Nfsstat4::kOk;
}

Nfsstat4 Describer::Describe(Changes& changes, const Descriptor& fd, const char* name,
                             struct statx& info, Attributes& attributes) {
  Changeid4 change = 0;
  RETURN_IF_FAILED(changes.Look(fd, name, info, change));
  attributes.set_type(TypeOf(info.stx_mode));
  attributes.set_change(change);
  attributes.set_size(info.stx_size);
  attributes.set_fileid(info.stx_ino);
  attributes.set_mounted_on_fileid(info.stx_ino);
  attributes.set_mode(info.stx_mode & ALLPERMS);
  attributes.set_numlinks(info.stx_nlink);
  attributes.set_owner(FormatId(info.stx_uid, owner_));
  attributes.set_owner_group(FormatId(info.stx_gid, group_));
  attributes.set_rawdev({info.stx_rdev_major, info.stx_rdev_minor});
  attributes.set_space_used(info.stx_blocks * S_BLKSIZE);
  attributes.set_time_access(TimeOf(info.stx_atime));
  attributes.set_time_metadata(TimeOf(info.stx_ctime));
  attributes.set_time_modify(TimeOf(info.stx_mtime));
  return Nfsstat4::kOk;
}

Nfsstat4 AttributeChanges::Parse(const Fattr4& fattr, uint32_t minor_version) {
  RETURN_IF_FAILED(CheckAttributesToSet(fattr.attrmask, kSettable, minor_version));
  Attributes given;
  if (!DecodeAttributes(fattr, given).ok()) return Nfsstat4::kBadxdr;
  mask = given.mask();
  if (const uint64_t* bytes = given.if_size()) {
    if (*bytes > INT64_MAX) return Nfsstat4::kFbig;
    size = *bytes;
  }
  if (const Mode4* bits = given.if_mode()) {
    if (*bits > ALLPERMS) return Nfsstat4::kInval;
    mode = *bits;
  }
  RETURN_IF_FAILED(ParseId(given.if_owner(), owner));
  RETURN_IF_FAILED(ParseId(given.if_owner_group(), group));
  RETURN_IF_FAILED(ParseTime(given.if_time_access_set(), times[0]));
  return ParseTime(given.if_time_modify_set(), times[1]);
}

// The owner, which is the likeliest to be refused, goes first.
Nfsstat4 AttributeChanges::ApplyTo(const Node& node, Bitmap& set) const {
  const auto record = [&](const Bitmap& attributes, int result) {
    if (result == 0) set = set | (mask & attributes);
    return StatusOf(result);
  };
  const int fd = node.fd.get();
  if (mask.Has(kOwner) || mask.Has(kOwnerGroup))
    RETURN_IF_FAILED(record({kOwner, kOwnerGroup}, fchownat(fd, "", owner, group, AT_EMPTY_PATH)));
  if (mode) {
    // Nobody is authenticated, so nobody may plant a program that runs as the server's user.
    const mode_t forbidden = node.type == S_IFDIR ? 0 : S_ISUID | S_ISGID;
    RETURN_IF_FAILED(record(
        {kMode}, node.type == S_IFLNK ? 0 : chmod(ProcPath(node.fd).c_str(), *mode & ~forbidden)));
  }
  if (size) RETURN_IF_FAILED(record({kSize}, ftruncate(fd, *size)));
  if (times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_OMIT) return Nfsstat4::kOk;
  return record({kTimeAccessSet, kTimeModifySet},
                utimensat(fd, "", times, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW));
}

// A chmod by a user outside the directory's group would drop the bit, so none is made in vain.
Nfsstat4 AttributeChanges::ApplyToNew(const Node& node, Bitmap& set) const {
  struct statx info = {};
  RETURN_IF_FAILED(Stat(node.fd, "", info));
  AttributeChanges rest = *this;
  if (mode) rest.mode = *mode | (info.stx_mode & S_ISGID);
  if (rest.mode == (info.stx_mode & ALLPERMS)) {
    rest.mode.reset();
    set = {kMode};
  }
  return rest.ApplyTo(node, set);
}

// A client has applied its own umask, so the process goes without.
mode_t AttributeChanges::CreationMode(mode_t widest) const {
  static const mode_t user_umask = umask(0);
  return mode.value_or(widest & ~user_umask);
}

}  // namespace nfsxdr::server
