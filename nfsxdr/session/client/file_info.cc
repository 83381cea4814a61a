#include <charconv>
#include <string>
#include <utility>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/session/client_file.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr {
namespace {

void TakeIfNumber(const std::string& name, uint32_t& id) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (error == std::errc() && end == name.data() + name.size()) id = number;
}

}  // namespace

ClientOr<FileInfo> FileInfo::From(const Fattr4& attributes) {
  const auto bad = [](std::string why) {
    return ClientError{ClientError::Kind::kBadReply, std::move(why)};
  };
  Attributes got;
  if (const Error error = DecodeAttributes(attributes, got, {.keep_unknown_enums = true});
      !error.ok()) {
    return bad("bad attributes: " + ToString(error));
  }
  if (const auto* status = got.if_rdattr_error(); status != nullptr && *status != Nfsstat4::kOk) {
    return ClientError::Of(*status);
  }
  if (got.if_type() == nullptr || got.if_size() == nullptr) {
    return bad("the server left out a file's type or size");
  }
  if (*got.if_size() > INT64_MAX) return bad("the size is 2^63 or more");
  FileInfo info = {.type = *got.if_type(), .size = *got.if_size()};
  if (const auto* used = got.if_space_used()) info.space_used = *used;
  if (const auto* mode = got.if_mode()) info.mode = *mode;
  if (const auto* links = got.if_numlinks()) info.links = *links;
  if (const auto* time = got.if_time_modify()) info.modified = *time;
  if (const auto* change = got.if_change()) info.change = *change;
  if (const auto* most = got.if_maxread(); most && *most != 0) info.max_read = *most;
  if (const auto* most = got.if_maxwrite(); most && *most != 0) info.max_write = *most;
  if (const auto* time = got.if_time_access()) info.accessed = *time;
  if (const auto* time = got.if_time_metadata()) info.changed = *time;
  if (const auto* id = got.if_fileid()) info.id = *id;
  if (const auto* id = got.if_fsid()) info.file_system = *id;
  if (const auto* device = got.if_rawdev()) info.device = *device;
  if (const auto* name = got.if_owner()) TakeIfNumber(info.owner = ToString(*name), info.uid);
  if (const auto* name = got.if_owner_group()) TakeIfNumber(info.group = ToString(*name), info.gid);
  return info;
}

ClientOr<FileInfo> internal::InfoAt(CompoundReply& results, uint32_t index) {
  const auto got = results.Get(OpHandle<Getattr4Args>{index});
  if (!got.ok()) return ClientError::Of(got).Within("GETATTR");
  return FileInfo::From(got->obj_attributes);
}

}  // namespace nfsxdr
