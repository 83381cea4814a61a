#include "nfsxdr/server/internal/file_attributes.h"

#include <sys/stat.h>

#include <charconv>
#include <string_view>

#include "nfsxdr/server/internal/handles.h"
#include "nfsxdr/server/internal/service.h"

namespace nfsxdr::internal::serving {
namespace {

constexpr Bitmap kSettable =
    kExclusiveCreateAttributes | Bitmap{Attr::kTimeAccessSet, Attr::kTimeModifySet};

Nfstime4 WireTime(timespec time) { return {time.tv_sec, static_cast<uint32_t>(time.tv_nsec)}; }

// Owners travel as decimal numbers, as with AUTH_SYS they may (RFC 5661 §5.9).
Bytes FormatId(uint32_t id, std::span<char, 10> text) {
  const char* end = std::to_chars(text.data(), text.data() + text.size(), id).ptr;
  return {text.data(), static_cast<size_t>(end - text.data())};
}

Nfsstat4 ParseId(const Bytes* name, std::optional<uint32_t>& id) {
  if (name == nullptr) return Nfsstat4::kOk;
  char scratch[10];
  const std::string_view text = name->Flatten(scratch).value_or("");
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id.emplace());
  return error == std::errc() && end == text.data() + text.size() && id != UINT32_MAX
             ? Nfsstat4::kOk
             : Nfsstat4::kBadowner;
}

Nfsstat4 ParseTime(const Settime4* setting, std::optional<timespec>& time, bool& all_are_now) {
  if (setting == nullptr) return Nfsstat4::kOk;
  const Nfstime4* given = setting->if_time();
  if (given == nullptr) {
    clock_gettime(CLOCK_REALTIME, &time.emplace());
    return Nfsstat4::kOk;
  }
  if (given->nseconds >= kNanosecondsPerSecond) return Nfsstat4::kInval;
  time = {static_cast<time_t>(given->seconds), static_cast<long>(given->nseconds)};
  all_are_now = false;
  return Nfsstat4::kOk;
}

}  // namespace

// Linux leaves out of a SETATTR what is not supported and reports success, so all that can be set
// is named even where SETATTR fails.
Bitmap SupportedAttributes(const FileSystemRef& can) {
  using enum Attr;
  constexpr Bitmap kOfServer = {
      kSupportedAttrs, kFhExpireType, kLinkSupport,   kSymlinkSupport,    kNamedAttr,   kFsid,
      kUniqueHandles,  kLeaseTime,    kRdattrError,   kMaxfilesize,       kMaxname,     kMaxread,
      kMaxwrite,       kTimeDelta,    kFsLayoutTypes, kSuppattrExclcreat, kXattrSupport};
  constexpr Bitmap kOfFile = {kType,         kChange,     kFilehandle,     kFileid,
                              kNumlinks,     kRawdev,     kSpaceUsed,      kTimeAccess,
                              kTimeMetadata, kTimeModify, kMountedOnFileid};
  return kSettable | kOfServer | kOfFile | (can.has_space ? kSpaceAttributes : Bitmap());
}

Changeid4 ChangeOf(const Service& service, const FileStat& stat) {
  if (stat.version != 0) return stat.version;
  const uint64_t time = stat.changed.tv_sec * kNanosecondsPerSecond + stat.changed.tv_nsec;
  return time != 0 ? time : (service.run >> 2) + service.changes;
}

uint32_t SetIdBitsOf(const FileStat& file) {
  if (file.type == FileType::kDirectory) return 0;
  return file.mode & (S_ISUID | ((file.mode & S_IXGRP) != 0 ? S_ISGID : 0));
}

void DescribeService(const Service& service, const StorageSpace& space, Attributes& attributes) {
  attributes.set_supported_attrs(service.supported_attributes);
  attributes.set_suppattr_exclcreat(kExclusiveCreateAttributes);
  attributes.set_fsid({service.traits.root.number, service.traits.root.generation});
  attributes.set_fs_layout_types(
      std::span(&service.layout_type, service.traits.layouts != LayoutKind::kNone ? 1 : 0));
  attributes.set_lease_time(static_cast<uint32_t>(service.recall_times.lease.count()));
  attributes.set_link_support(service.can.links);
  attributes.set_symlink_support(service.can.reads_links);
  attributes.set_xattr_support(service.can.has_xattrs && service.traits.has_xattrs);
  attributes.set_time_delta(WireTime(service.traits.time_step));
  if (!service.can.has_space) return;
  attributes.set_files_avail(space.available_files);
  attributes.set_files_free(space.free_files);
  attributes.set_files_total(space.total_files);
  attributes.set_space_avail(space.available_bytes);
  attributes.set_space_free(space.free_bytes);
  attributes.set_space_total(space.total_bytes);
}

void Describer::Describe(const Service& service, const FileStat& stat, Attributes& attributes) {
  attributes.set_type(WireType(stat.type));
  attributes.set_change(ChangeOf(service, stat));
  attributes.set_size(stat.size);
  attributes.set_fileid(stat.id.number);
  attributes.set_mounted_on_fileid(stat.id.number);
  attributes.set_mode(stat.mode & ALLPERMS);
  attributes.set_numlinks(stat.links);
  attributes.set_owner(FormatId(stat.owner, owner_));
  attributes.set_owner_group(FormatId(stat.group, group_));
  attributes.set_rawdev({stat.device.major_number, stat.device.minor_number});
  attributes.set_space_used(stat.space_used.value_or(stat.size));
  attributes.set_time_access(WireTime(stat.accessed));
  attributes.set_time_metadata(WireTime(stat.changed));
  attributes.set_time_modify(WireTime(stat.modified));
}

Nfsstat4 WantedChanges::Parse(const Fattr4& fattr, uint32_t minor_version) {
  NFSXDR_RETURN_IF_FAILED(CheckAttributesToSet(fattr.attrmask, kSettable, minor_version));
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
  NFSXDR_RETURN_IF_FAILED(ParseId(given.if_owner(), owner));
  NFSXDR_RETURN_IF_FAILED(ParseId(given.if_owner_group(), group));
  times_are_now = true;
  NFSXDR_RETURN_IF_FAILED(ParseTime(given.if_time_access_set(), accessed, times_are_now));
  return ParseTime(given.if_time_modify_set(), modified, times_are_now);
}

Nfsstat4 WantedChanges::Permit(const Caller& caller, const FileStat& file) {
  if (caller.uid == 0) return Nfsstat4::kOk;
  const bool sets_times = (accessed || modified) && !times_are_now;
  if (caller.uid != file.owner && (owner || group || mode || sets_times)) return Nfsstat4::kPerm;
  if (owner && owner != file.owner) return Nfsstat4::kPerm;
  if (group && group != file.group && !caller.IsIn(*group)) return Nfsstat4::kPerm;
  if (mode && !caller.IsIn(group.value_or(file.group))) *mode &= ~S_ISGID;
  return Nfsstat4::kOk;
}

}  // namespace nfsxdr::internal::serving
