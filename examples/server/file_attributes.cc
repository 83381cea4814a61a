#include "examples/server/file_attributes.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <charconv>
#include <climits>
#include <string_view>

namespace nfsxdr::server {
namespace {

using enum Attr;

constexpr Bitmap kSettable = kExclusiveCreateAttributes | Bitmap{kTimeAccessSet, kTimeModifySet};
constexpr Bitmap kOfVolume = {kFilesAvail, kFilesFree, kFilesTotal,
                              kSpaceAvail, kSpaceFree, kSpaceTotal};
constexpr Bitmap kOfServer = {kSupportedAttrs, kFhExpireType, kLinkSupport,   kSymlinkSupport,
                              kNamedAttr,      kFsid,         kUniqueHandles, kLeaseTime,
                              kRdattrError,    kMaxfilesize,  kMaxname,       kMaxread,
                              kMaxwrite,       kTimeDelta,    kFsLayoutTypes, kSuppattrExclcreat};
constexpr Bitmap kOfFile = {kType,         kChange,     kFilehandle,     kFileid,
                            kNumlinks,     kRawdev,     kSpaceUsed,      kTimeAccess,
                            kTimeMetadata, kTimeModify, kMountedOnFileid};
constexpr Bitmap kSupported = kSettable | kOfVolume | kOfServer | kOfFile;

constexpr Layouttype4 kLayoutTypesOffered[] = {Layouttype4::kFiles};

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

Changeid4 ChangeOf(const struct statx& info) { return CtimeOf(info); }

Changeid4 ChangeOf(const Node& node) {
  struct statx info = {};
  return Stat(node.fd, "", info) == Nfsstat4::kOk ? ChangeOf(info) : 0;
}

Nfsstat4 Describer::Start(const Service& service, const Bitmap& requested, uint32_t minor_version) {
  RETURN_IF_FAILED(CheckAttributesToGet(requested, minor_version));
  const Node& root = *service.tree.root();
  attributes_.set_supported_attrs(kSupported);
  attributes_.set_suppattr_exclcreat(kExclusiveCreateAttributes);
  attributes_.set_fh_expire_type(kFh4Persistent);
  attributes_.set_link_support(false);
  attributes_.set_symlink_support(true);
  attributes_.set_named_attr(false);
  attributes_.set_fsid({root.id.inode, root.id.birth});
  attributes_.set_unique_handles(true);
  attributes_.set_lease_time(kLeaseSeconds);
  attributes_.set_rdattr_error(Nfsstat4::kOk);
  attributes_.set_maxfilesize(INT64_MAX);
  attributes_.set_maxname(NAME_MAX);
  attributes_.set_maxread(kMaxIoSize);
  attributes_.set_maxwrite(kMaxIoSize);
  attributes_.set_time_delta({0, 1});
  attributes_.set_fs_layout_types(
      std::span(kLayoutTypesOffered, service.options.data_servers.empty() ? 0 : 1));
  if ((requested & kOfVolume).empty()) return Nfsstat4::kOk;

  struct statvfs volume = {};
  RETURN_IF_FAILED(StatusOf(fstatvfs(root.fd.get(), &volume)));
  attributes_.set_files_avail(volume.f_favail);
  attributes_.set_files_free(volume.f_ffree);
  attributes_.set_files_total(volume.f_files);
  attributes_.set_space_avail(volume.f_bavail * volume.f_frsize);
  attributes_.set_space_free(volume.f_bfree * volume.f_frsize);
  attributes_.set_space_total(volume.f_blocks * volume.f_frsize);
  return Nfsstat4::kOk;
}

const Attributes& Describer::Describe(const struct statx& info, const NfsFh4& handle) {
  attributes_.set_type(TypeOf(info.stx_mode));
  attributes_.set_change(ChangeOf(info));
  attributes_.set_size(info.stx_size);
  attributes_.set_filehandle(handle);
  attributes_.set_fileid(info.stx_ino);
  attributes_.set_mounted_on_fileid(info.stx_ino);
  attributes_.set_mode(info.stx_mode & ALLPERMS);
  attributes_.set_numlinks(info.stx_nlink);
  attributes_.set_owner(FormatId(info.stx_uid, owner_));
  attributes_.set_owner_group(FormatId(info.stx_gid, group_));
  attributes_.set_rawdev({info.stx_rdev_major, info.stx_rdev_minor});
  attributes_.set_space_used(info.stx_blocks * S_BLKSIZE);
  attributes_.set_time_access(TimeOf(info.stx_atime));
  attributes_.set_time_metadata(TimeOf(info.stx_ctime));
  attributes_.set_time_modify(TimeOf(info.stx_mtime));
  return attributes_;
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

Nfsstat4 AttributeChanges::ApplyTo(const Node& node) const {
  if (mask.Has(kOwner) || mask.Has(kOwnerGroup)) {
    RETURN_IF_FAILED(StatusOf(fchownat(node.fd.get(), "", owner, group, AT_EMPTY_PATH)));
  }
  if (mode && node.type != S_IFLNK) {
    // Nobody is authenticated, so nobody may plant a program that runs as the server's user.
    const mode_t forbidden = node.type == S_IFDIR ? 0 : S_ISUID | S_ISGID;
    RETURN_IF_FAILED(StatusOf(chmod(ProcPath(node.fd).c_str(), *mode & ~forbidden)));
  }
  if (times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_OMIT) return Nfsstat4::kOk;
  return StatusOf(utimensat(node.fd.get(), "", times, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW));
}

}  // namespace nfsxdr::server
