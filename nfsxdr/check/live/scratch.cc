#include "nfsxdr/check/live/scratch.h"

#include <algorithm>
#include <utility>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::check {

ClientOr<Listing> List(RecordedClients& clients, int client, const NfsFh4& directory) {
  constexpr size_t kMost = 256;
  // Two entries with the longest name do not fit.
  Readdir4Args asked = {.dircount = 560, .maxcount = 560, .attr_request = {Attr::kType}};
  Listing listing;
  for (size_t calls = 0; calls < kMost && listing.names.size() < kMost; ++calls) {
    ClientOr<Reply> reply =
        clients.Ask(client, {NfsArgop4::Putfh({directory}), NfsArgop4::Readdir(asked)});
    if (!reply.ok()) return reply.error();
    const Reply& last = listing.reply.emplace(*std::move(reply));
    // A server may reckon the room more coarsely.
    if (last.status() == Nfsstat4::kToosmall && asked.maxcount < 8192) {
      asked.dircount = asked.maxcount *= 2;
      continue;
    }
    if (!last.ok()) break;
    const Readdir4Resok& got = *last.last().value.if_readdir()->if_resok4();
    for (const Entry4& entry : got.reply.entries) {
      std::string name = ToString(entry.name);
      if (name != "." && name != "..") listing.names.push_back(std::move(name));
      asked.cookie = entry.cookie;
    }
    asked.cookieverf = got.cookieverf;
    if (got.reply.eof) break;
  }
  std::ranges::sort(listing.names);
  return listing;
}

Scratch::Folder* Scratch::Find(const NfsFh4& handle) {
  const auto folder = std::ranges::find(folders_, handle, &Folder::handle);
  return folder != folders_.end() ? &*folder : nullptr;
}

bool Scratch::Knows(const NfsFh4& handle) const {
  return std::ranges::count(folders_, handle, &Folder::handle) != 0;
}

void Scratch::Drop(const NfsFh4& folder) {
  std::erase_if(folders_, [&](const Folder& known) { return known.handle == folder; });
}

void Scratch::Moved(const NfsFh4& from, const NfsFh4& to) {
  if (Folder* folder = Find(from)) folder->handle = to;
}

void Scratch::Expect(const NfsFh4& folder, const std::string& name) {
  if (Folder* known = Find(folder)) known->names.insert(name);
}

void Scratch::Disown(const NfsFh4& folder, const std::string& name) {
  if (Folder* known = Find(folder)) known->names.erase(name);
}

// Names that could not be removed stay. The error is that of one of them.
ClientError Scratch::RemoveNames(Folder& folder) {
  ClientError error;
  for (const std::string& name : std::set(folder.names)) {
    const ClientOr<Reply> reply =
        clients_.Ask(0, {NfsArgop4::Putfh({folder.handle}), NfsArgop4::Remove({name})});
    if (!reply.ok()) return reply.error();
    if (reply->ok() || reply->status() == Nfsstat4::kNoent) {
      folder.names.erase(name);
    } else {
      error = ClientError::Of(reply->status()).Within("REMOVE");
    }
  }
  return error;
}

ClientError Scratch::Clear(size_t kept) {
  kept = std::min(kept, folders_.size());
  const auto is_silent = [](const ClientError& error) {
    return error.kind == ClientError::Kind::kConnection ||
           error.kind == ClientError::Kind::kCancelled;
  };
  // Folders are never moved into later ones, so the newest goes first.
  for (; folders_.size() > kept; folders_.pop_back()) {
    Folder& folder = folders_.back();
    if (ClientError error = RemoveNames(folder); is_silent(error)) return error;
    // The server may have stored a name in another form.
    const ClientOr<Listing> rest = List(clients_, 0, folder.handle);
    if (!rest.ok() && is_silent(rest.error())) return rest.error();
    if (!rest.ok()) continue;
    folder.names.clear();
    for (const std::string& name : rest->names) {
      if (name.find('/') == std::string::npos) folder.names.insert(name);
    }
    if (ClientError error = RemoveNames(folder); is_silent(error)) return error;
  }
  return RemoveNames(folders_.back());
}

}  // namespace nfsxdr::check
