#include "nfsxdr/remote/remote_client.h"

#include <algorithm>
#include <bit>
#include <unordered_set>
#include <vector>

#include "nfsxdr/remote/internal/link.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr {
namespace {

struct DirectoryAndName {
  NfsFh4 directory;
  std::string name;
};

ClientOr<DirectoryAndName> FindDirectoryOf(RemoteClient& client, std::string_view path) {
  const std::string whole = internal::ResolvePath(client.path(), path);
  if (whole.empty()) return ClientError{ClientError::Kind::kMisuse, "the root has no name"};
  const size_t name = whole.rfind('/') + 1;
  const ClientOr<NfsFh4> directory = client.Find(whole.substr(0, name));
  if (!directory.ok()) return directory.error();
  return DirectoryAndName{*directory, whole.substr(name)};
}

}  // namespace

ClientOr<RemoteClient> RemoteClient::Connect(std::string_view url, const RemoteOptions& options) {
  ClientOr<internal::NfsUrl> server = internal::ParseNfsUrl(url);
  if (!server.ok()) return server.error();
  if ((server->uid || server->gid) && options.session.credential.flavor != AuthFlavor::kNone) {
    return ClientError{ClientError::Kind::kMisuse, "the URL has a uid or gid beside a credential"};
  }
  RemoteClient client(std::make_shared<internal::RemoteLink>(*std::move(server), options));
  const auto reply = client.Exchange(ClientCall::Effect::kNone, [](ClientRequest&) {});
  if (!reply.ok()) return reply.error();
  return client;
}

ClientOr<RemoteFile> RemoteClient::Open(std::string_view path, const OpenMode& mode) {
  RemoteFile file(*this);
  file.file_->Open(internal::ResolvePath(this->path(), path), mode);
  if (ClientError error = link_->Finish(*file.file_); !error.ok()) return error;
  return file;
}

ClientOr<FileInfo> RemoteClient::Stat(std::string_view path) {
  ClientFile file(link_->session);
  file.Find(internal::ResolvePath(this->path(), path));
  if (ClientError error = link_->Finish(file); !error.ok()) return error;
  return file.info();
}

ClientOr<NfsFh4> RemoteClient::Find(std::string_view path) {
  ClientFile file(link_->session);
  file.Find(internal::ResolvePath(this->path(), path));
  if (ClientError error = link_->Finish(file); !error.ok()) return error;
  return file.handle();
}

ClientError RemoteClient::List(std::string_view path,
                               const std::function<bool(const RemoteEntry&)>& visit) {
  const ClientOr<NfsFh4> directory = Find(path);
  if (!directory.ok()) return directory.error();
  const uint32_t reply_size = std::clamp<uint32_t>(session().io_size(), 512, 64 << 10);
  Readdir4Args request = {.dircount = reply_size, .maxcount = reply_size};
  // Cookies that go round in a circle come back to this one, which moves ever more rarely.
  NfsCookie4 landmark = request.cookie;
  std::vector<RemoteEntry> entries;
  // If the server drops its cookies, the listing starts again, less what has been shown.
  constexpr int kMaxRestarts = 8;
  int restarts = 0;
  std::unordered_set<std::string> shown;
  for (uint64_t pages = 1; !link_->interrupted(); ++pages) {
    request.attr_request = FileInfo::kAttributes | Bitmap{Attr::kRdattrError};
    auto results = Call(Putfh4Args{*directory}, request);
    if (const Nfsstat4 status = results.error().status;
        (status == Nfsstat4::kNotSame || status == Nfsstat4::kBadCookie) &&
        ++restarts <= kMaxRestarts) {
      request.cookie = landmark = 0;
      request.cookieverf = {};
      continue;
    }
    // Some servers fail the whole page over the attributes of one entry. The names may still come.
    const ClientError without_attributes = results.error();
    if (without_attributes.status != Nfsstat4::kOk &&
        without_attributes.status != Nfsstat4::kDelay) {
      request.attr_request = {};
      results = Call(Putfh4Args{*directory}, request);
    }
    if (!results.ok()) return results.error();

    const Readdir4Resok& page = std::get<1>(*results);
    entries.clear();
    for (const Entry4& entry : page.reply.entries) {
      const ClientOr<FileInfo> info =
          without_attributes.ok() ? FileInfo::From(entry.attrs) : without_attributes;
      entries.push_back({ToString(entry.name), info.ok() ? *info : FileInfo(), info.error()});
      request.cookie = entry.cookie;
    }
    request.cookieverf = page.cookieverf;
    const bool at_end = page.reply.eof;
    if (!at_end && (entries.empty() || request.cookie == landmark)) {
      return {ClientError::Kind::kBadReply, "READDIR: the server makes no progress"};
    }
    if (std::has_single_bit(pages)) landmark = request.cookie;
    std::erase_if(entries, [&](const RemoteEntry& one) { return !shown.insert(one.name).second; });
    if (!std::ranges::all_of(entries, std::cref(visit))) {
      return {ClientError::Kind::kCancelled, "stopped by the caller"};
    }
    if (at_end) return {};
  }
  return internal::RemoteLink::Interruption();
}

ClientError RemoteClient::Rename(std::string_view from, std::string_view to) {
  const auto source = FindDirectoryOf(*this, from);
  if (!source.ok()) return source.error();
  const auto target = FindDirectoryOf(*this, to);
  if (!target.ok()) return target.error();
  return Call(Putfh4Args{source->directory}, Savefh4Args{}, Putfh4Args{target->directory},
              Rename4Args{source->name, target->name})
      .error();
}

ClientError RemoteClient::Remove(std::string_view path) {
  const auto place = FindDirectoryOf(*this, path);
  if (!place.ok()) return place.error();
  return Call(Putfh4Args{place->directory}, Remove4Args{place->name}).error();
}

ClientOr<Bytes> RemoteClient::Exchange(ClientCall::Effect effect, const Encode& encode) {
  return link_->Exchange(effect, encode);
}

const std::string& RemoteClient::path() const { return link_->url.path; }
const ClientSession& RemoteClient::session() const { return link_->session; }
bool RemoteClient::connected() const { return link_->connected(); }

ClientError RemoteClient::FailureOf(NfsOpnum4 operation, const OpStatus& result) const {
  const std::string_view name = Name(operation).substr(std::string_view("OP_").size());
  return link_->Explain(ClientError::Of(result).Within(name));
}

}  // namespace nfsxdr
