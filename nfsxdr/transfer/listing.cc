#include <cerrno>
#include <map>
#include <string>
#include <string_view>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "nfsxdr/transfer/steps.h"
#include "nfsxdr/xdr/printable.h"

namespace nfsxdr::transfer {
namespace {

std::string Columns(const RemoteEntry& entry) {
  if (!entry.error.ok()) return absl::StrFormat("?????????? %13s %13s %16s", "?", "?", "?");
  const FileInfo& info = entry.info;
  const std::string_view type_letters = "?-dbclsp";  // by nfs_ftype4
  const auto type = static_cast<size_t>(info.type);
  std::string mode(1, type < type_letters.size() ? type_letters[type] : '?');
  for (int bit = 8; bit >= 0; --bit) mode += (info.mode >> bit & 1) != 0 ? "xwr"[bit % 3] : '-';
  const absl::Time modified = absl::FromUnixSeconds(info.modified.seconds);
  return absl::StrFormat("%s %13d %13d %s", mode, info.size, info.space_used.value_or(0),
                         absl::FormatTime("%Y-%m-%d %H:%M", modified, absl::UTCTimeZone()));
}

}  // namespace

absl::Status PrintListing(RemoteClient& client) {
  ClientOr<FileInfo> found = client.Stat("");
  // A symbolic link that leads nowhere is listed itself.
  if (const int why = found.error().ToErrno(); why == ENOENT || why == ELOOP)
    found = client.Stat("", /*follow=*/false);
  ASSIGN_OR_RETURN(const FileInfo info, Checked(found));
  std::map<std::string, RemoteEntry> entries;
  absl::Status status;
  if (info.type == NfsFtype4::kDir || client.path().empty()) {
    status = Checked(client.List("", [&](const RemoteEntry& entry) {
      entries[entry.name] = entry;
      return true;
    }));
  } else {
    entries[client.path().substr(client.path().rfind('/') + 1)].info = info;
  }
  for (const auto& [name, entry] : entries) {
    absl::PrintF("%s %s\n", Columns(entry), Printable(name));
    status.Update(Checked(entry.error.Within(name)));
  }
  return status;
}

}  // namespace nfsxdr::transfer
