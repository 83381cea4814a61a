#include "examples/client/remote_file.h"

#include <algorithm>

namespace nfsxdr::examples {

absl::StatusOr<FileInfo> DecodeFileInfo(const Fattr4& encoded) {
  Attributes attributes;
  RETURN_IF_ERROR(Within("bad attributes", ToStatus(DecodeAttributes(encoded, attributes))));
  if (attributes.if_type() == nullptr || attributes.if_size() == nullptr) {
    return absl::DataLossError("the server left out a file's type or size");
  }
  if (*attributes.if_size() > INT64_MAX) return absl::OutOfRangeError("the size is 2^63 or more");
  FileInfo info;
  info.type = *attributes.if_type();
  info.size = *attributes.if_size();
  if (const auto* used = attributes.if_space_used()) info.space_used = *used;
  if (const auto* mode = attributes.if_mode()) info.mode = *mode;
  if (const auto* time = attributes.if_time_modify()) info.modified = *time;
  if (const auto* most = attributes.if_maxread(); most && *most != 0) info.max_read = *most;
  if (const auto* most = attributes.if_maxwrite(); most && *most != 0) info.max_write = *most;
  return info;
}

absl::StatusOr<FileInfo> GetFileInfo(Session& session, const NfsFh4& handle) {
  ASSIGN_OR_RETURN(
      const auto results,
      Within("GETATTR", session.Call(Putfh4Args{handle}, Getattr4Args{kFileInfoAttributes})));
  return DecodeFileInfo(std::get<Getattr4Resok>(results).obj_attributes);
}

absl::StatusOr<NfsFh4> LookUp(Session& session, std::span<const std::string> path) {
  ASSIGN_OR_RETURN(const auto root,
                   Within("PUTROOTFH", session.Call(Putrootfh4Args{}, Getfh4Args{})));
  NfsFh4 handle = std::get<Getfh4Resok>(root).object;
  for (const std::string& name : path) {
    ASSIGN_OR_RETURN(const auto found,
                     Within("LOOKUP " + name,
                            session.Call(Putfh4Args{handle}, Lookup4Args{name}, Getfh4Args{})));
    handle = std::get<Getfh4Resok>(found).object;
  }
  return handle;
}

absl::StatusOr<std::unique_ptr<RemoteFile>> RemoteFile::Open(Session& session,
                                                             const NfsFh4& directory,
                                                             const std::string& name,
                                                             uint32_t access,
                                                             const Openflag4& how) {
  const Open4Args open = {.share_access = access | kOpen4ShareAccessWantNoDeleg,
                          .share_deny = kOpen4ShareDenyNone,
                          .owner = {session.clientid(), "nfsxdr"},
                          .openhow = how,
                          .claim = OpenClaim4::Null(name)};
  ASSIGN_OR_RETURN(const auto opened,
                   Within("OPEN", session.Call(Putfh4Args{directory}, open, Getfh4Args{})));
  std::unique_ptr<RemoteFile> file(new RemoteFile(session, std::get<Getfh4Resok>(opened).object,
                                                  std::get<Open4Resok>(opened).stateid));
  ASSIGN_OR_RETURN(file->info_, GetFileInfo(session, file->handle_));
  return file;
}

RemoteFile::~RemoteFile() {
  session_.Call(Putfh4Args{handle_}, Close4Args{.open_stateid = stateid_}).IgnoreError();
}

absl::Status RemoteFile::CheckUnchanged() const {
  ASSIGN_OR_RETURN(const FileInfo now, GetFileInfo(session_, handle_));
  if (now.size == info_.size && now.modified == info_.modified) return absl::OkStatus();
  return absl::AbortedError("changed while it was being read");
}

uint32_t RemoteFile::IoSize(uint64_t file_system_limit) const {
  constexpr uint32_t kPage = 4096;
  const auto size =
      static_cast<uint32_t>(std::min<uint64_t>(session_.io_size(), file_system_limit));
  return size < kPage ? size : size / kPage * kPage;
}

}  // namespace nfsxdr::examples
