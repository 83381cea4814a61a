#include "examples/client/listing.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "examples/common/program.h"

namespace nfsxdr::examples {
namespace {

std::string ModeText(const FileInfo& info) {
  const std::string_view type_letters = "?-dbclsp";  // by nfs_ftype4
  const auto type = static_cast<size_t>(info.type);
  std::string text(1, type < type_letters.size() ? type_letters[type] : '?');
  for (int bit = 8; bit >= 0; --bit) text += (info.mode >> bit & 1) != 0 ? "xwr"[bit % 3] : '-';
  return text;
}

}  // namespace

absl::StatusOr<Listing> ListDirectory(Session& session, const NfsFh4& directory) {
  const uint32_t reply_size = std::min<uint32_t>(session.io_size(), 64 << 10);
  Readdir4Args request = {
      .dircount = reply_size, .maxcount = reply_size, .attr_request = kFileInfoAttributes};
  Listing listing;
  for (std::set<NfsCookie4> cookies_sent; cookies_sent.insert(request.cookie).second;) {
    RETURN_IF_ERROR(CheckInterrupt());
    ASSIGN_OR_RETURN(const auto results,
                     Within("READDIR", session.Call(Putfh4Args{directory}, request)));
    const Readdir4Resok& page = std::get<Readdir4Resok>(results);
    for (const Entry4& entry : page.reply.entries) {
      std::string name(entry.name.size(), '\0');
      entry.name.CopyTo(std::as_writable_bytes(std::span(name)));
      ASSIGN_OR_RETURN(listing[name], Within(name, DecodeFileInfo(entry.attrs)));
      request.cookie = entry.cookie;
    }
    if (page.reply.eof) return listing;
    request.cookieverf = page.cookieverf;
  }
  return absl::DataLossError("READDIR: the server makes no progress");
}

void PrintListing(const Listing& listing) {
  for (const auto& [name, info] : listing) {
    const absl::Time modified = absl::FromUnixSeconds(info.modified.seconds);
    absl::PrintF("%s %13d %13d %s %s\n", ModeText(info), info.size, info.space_used,
                 absl::FormatTime("%Y-%m-%d %H:%M", modified, absl::UTCTimeZone()),
                 Printable(name));
  }
}

}  // namespace nfsxdr::examples
