#include "nfsxdr/remote/remote_client.h"

#include <poll.h>

#include <algorithm>

#include "nfsxdr/remote/internal/link.h"
#include "nfsxdr/remote/internal/operations.h"

namespace nfsxdr {

namespace remote = internal::remote;
namespace op = remote::op;

ClientOr<RemoteClient> RemoteClient::Create(std::string_view url, const RemoteOptions& options) {
  auto link = remote::RemoteLink::Create(url, options);
  if (!link.ok()) return link.error();
  return RemoteClient(*std::move(link));
}

ClientOr<RemoteClient> RemoteClient::Connect(std::string_view url, const RemoteOptions& options) {
  ClientOr<RemoteClient> client = Create(url, options);
  if (!client.ok()) return client;
  if (ClientError error = client->link_->Run(op::Ping(client->link_->engine)); !error.ok())
    return error;
  return client;
}

int RemoteClient::fd() const { return link_->fd(); }
// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
short RemoteClient::events() const { return POLLIN; }
int RemoteClient::timeout() const { return link_->timeout(); }
void RemoteClient::Service() { link_->Service(); }

void RemoteClient::Cancel(RequestId request) {
  const auto lock = link_->Acquire();
  link_->engine.Cancel(request, {ClientError::Kind::kCancelled, "cancelled"});
  link_->Changed();
}

void RemoteClient::SetDeadline(RequestId request, std::chrono::milliseconds within) {
  const auto lock = link_->Acquire();
  within = std::clamp<std::chrono::milliseconds>(within, {}, std::chrono::years(10));
  link_->engine.SetDeadline(request, std::chrono::steady_clock::now() + within);
  link_->Changed();
}

ClientOr<RemoteFile> RemoteClient::Open(std::string_view path, const OpenMode& mode) {
  ClientOr<remote::FilePtr> file = link_->Run(op::Open(link_->engine, Whole(path), mode));
  if (!file.ok()) return file.error();
  return RemoteFile(*this, *std::move(file));
}

// The request does not keep the client alive, or one that is never serviced would never end.
RequestId RemoteClient::StartOpen(std::string_view path, const OpenMode& mode,
                                  OnDone<ClientOr<RemoteFile>> done) {
  return link_->Start<ClientOr<remote::FilePtr>>(
      op::Open(link_->engine, Whole(path), mode),
      [weak = std::weak_ptr(link_), done = std::move(done)](ClientOr<remote::FilePtr> file) {
        const std::shared_ptr<remote::RemoteLink> link = weak.lock();
        const auto result = [&]() -> ClientOr<RemoteFile> {
          if (!file.ok()) return file.error();
          if (link == nullptr)
            return ClientError{ClientError::Kind::kCancelled, "the client has ended"};
          return RemoteFile(RemoteClient(link), *std::move(file));
        };
        done ? done(result()) : static_cast<void>(result());
      });
}

ClientError RemoteClient::List(std::string_view path,
                               const std::function<bool(const RemoteEntry&)>& visit) {
  for (op::Listing listing = {Whole(path)}; !listing.at_end;) {
    if (link_->interrupted()) return remote::Interruption();
    const auto page = link_->Run(op::ListPage(link_->engine, listing));
    if (!page.ok()) return page.error();
    if (!std::ranges::all_of(*page, std::cref(visit))) {
      return {ClientError::Kind::kCancelled, "stopped by the caller"};
    }
  }
  return {};
}

RequestId RemoteClient::StartList(std::string_view path,
                                  OnDone<ClientOr<std::vector<RemoteEntry>>> done) {
  return link_->Start(op::List(link_->engine, Whole(path)), std::move(done));
}

ClientOr<FileInfo> RemoteClient::Stat(std::string_view path, bool follow) {
  return link_->Run(op::Stat(link_->engine, Whole(path), follow));
}
RequestId RemoteClient::StartStat(std::string_view path, bool follow,
                                  OnDone<ClientOr<FileInfo>> done) {
  return link_->Start(op::Stat(link_->engine, Whole(path), follow), std::move(done));
}

ClientError RemoteClient::SetAttributes(std::string_view path, const FileChanges& changes,
                                        bool follow) {
  return link_->Run(op::SetAttributes(link_->engine, Whole(path), changes, follow));
}
RequestId RemoteClient::StartSetAttributes(std::string_view path, const FileChanges& changes,
                                           bool follow, OnDone<> done) {
  return link_->Start(op::SetAttributes(link_->engine, Whole(path), changes, follow),
                      std::move(done));
}

ClientOr<RemoteSpace> RemoteClient::Space(std::string_view path) {
  return link_->Run(op::Space(link_->engine, Whole(path)));
}
RequestId RemoteClient::StartSpace(std::string_view path, OnDone<ClientOr<RemoteSpace>> done) {
  return link_->Start(op::Space(link_->engine, Whole(path)), std::move(done));
}

ClientError RemoteClient::MakeDirectory(std::string_view path, uint32_t permissions) {
  return link_->Run(op::MakeDirectory(link_->engine, Whole(path), permissions));
}
RequestId RemoteClient::StartMakeDirectory(std::string_view path, uint32_t permissions,
                                           OnDone<> done) {
  return link_->Start(op::MakeDirectory(link_->engine, Whole(path), permissions), std::move(done));
}

ClientError RemoteClient::Rename(std::string_view from, std::string_view to) {
  return link_->Run(op::Rename(link_->engine, Whole(from), Whole(to)));
}
RequestId RemoteClient::StartRename(std::string_view from, std::string_view to, OnDone<> done) {
  return link_->Start(op::Rename(link_->engine, Whole(from), Whole(to)), std::move(done));
}

ClientError RemoteClient::Remove(std::string_view path) {
  return link_->Run(op::Remove(link_->engine, Whole(path)));
}
RequestId RemoteClient::StartRemove(std::string_view path, OnDone<> done) {
  return link_->Start(op::Remove(link_->engine, Whole(path)), std::move(done));
}

ClientError RemoteClient::Link(std::string_view existing, std::string_view path) {
  return link_->Run(op::Link(link_->engine, Whole(existing), Whole(path)));
}
RequestId RemoteClient::StartLink(std::string_view existing, std::string_view path, OnDone<> done) {
  return link_->Start(op::Link(link_->engine, Whole(existing), Whole(path)), std::move(done));
}

ClientError RemoteClient::MakeSymlink(std::string_view target, std::string_view path) {
  return link_->Run(op::MakeSymlink(link_->engine, std::string(target), Whole(path)));
}
RequestId RemoteClient::StartMakeSymlink(std::string_view target, std::string_view path,
                                         OnDone<> done) {
  return link_->Start(op::MakeSymlink(link_->engine, std::string(target), Whole(path)),
                      std::move(done));
}

ClientOr<std::string> RemoteClient::ReadLink(std::string_view path) {
  return link_->Run(op::ReadLink(link_->engine, Whole(path)));
}
RequestId RemoteClient::StartReadLink(std::string_view path, OnDone<ClientOr<std::string>> done) {
  return link_->Start(op::ReadLink(link_->engine, Whole(path)), std::move(done));
}

ClientOr<std::string> RemoteClient::GetXattr(std::string_view path, std::string_view name) {
  return link_->Run(op::GetXattr(link_->engine, Whole(path), std::string(name)));
}
RequestId RemoteClient::StartGetXattr(std::string_view path, std::string_view name,
                                      OnDone<ClientOr<std::string>> done) {
  return link_->Start(op::GetXattr(link_->engine, Whole(path), std::string(name)), std::move(done));
}

ClientError RemoteClient::SetXattr(std::string_view path, std::string_view name,
                                   std::string_view value, SetxattrOption4 how) {
  return link_->Run(
      op::SetXattr(link_->engine, Whole(path), std::string(name), std::string(value), how));
}
RequestId RemoteClient::StartSetXattr(std::string_view path, std::string_view name,
                                      std::string_view value, SetxattrOption4 how, OnDone<> done) {
  return link_->Start(
      op::SetXattr(link_->engine, Whole(path), std::string(name), std::string(value), how),
      std::move(done));
}

ClientOr<std::vector<std::string>> RemoteClient::ListXattrs(std::string_view path) {
  return link_->Run(op::ListXattrs(link_->engine, Whole(path)));
}
RequestId RemoteClient::StartListXattrs(std::string_view path,
                                        OnDone<ClientOr<std::vector<std::string>>> done) {
  return link_->Start(op::ListXattrs(link_->engine, Whole(path)), std::move(done));
}

ClientError RemoteClient::RemoveXattr(std::string_view path, std::string_view name) {
  return link_->Run(op::RemoveXattr(link_->engine, Whole(path), std::string(name)));
}
RequestId RemoteClient::StartRemoveXattr(std::string_view path, std::string_view name,
                                         OnDone<> done) {
  return link_->Start(op::RemoveXattr(link_->engine, Whole(path), std::string(name)),
                      std::move(done));
}

ClientOr<NfsFh4> RemoteClient::Find(std::string_view path) {
  const ClientOr<op::FoundFile> found = link_->Run(op::Find(link_->engine, Whole(path)));
  if (!found.ok()) return found.error();
  return found->handle;
}

ClientOr<Bytes> RemoteClient::Exchange(ClientCall::Effect effect, const Encode& encode) {
  auto reply = link_->Run(op::Exchange(link_->engine, effect, std::cref(encode)));
  if (!reply.ok()) return reply.error();
  return link_->KeepReply(*std::move(reply));
}

const std::string& RemoteClient::path() const { return link_->url.path; }
const ClientSession& RemoteClient::session() const { return link_->engine.session; }

RemoteStats RemoteClient::stats() const {
  const auto lock = link_->Acquire();
  const remote::Layouts& layouts = link_->engine.layouts;
  return {.bytes_sent = session().bytes_sent() + layouts.servers.bytes_sent(),
          .bytes_received = session().bytes_received() + layouts.servers.bytes_received(),
          .sessions = session().sessions_made(),
          .layouts = layouts.granted,
          .recalls = layouts.recalls,
          .data_servers = layouts.servers.made(),
          .layout_failures = layouts.failures,
          .latest_failure = layouts.latest_failure};
}

bool RemoteClient::connected() const {
  const auto lock = link_->Acquire();
  return link_->transport.connected();
}

std::string RemoteClient::Whole(std::string_view path) const {
  return remote::ResolvePath(this->path(), path);
}

ClientError RemoteClient::FailureOf(NfsOpnum4 operation, const OpStatus& result) const {
  const auto lock = link_->Acquire();
  return link_->transport.Explain(remote::WithinOperation(operation, ClientError::Of(result)));
}

}  // namespace nfsxdr
