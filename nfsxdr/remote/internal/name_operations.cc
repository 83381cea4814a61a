// Requests on names and directories.
#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "nfsxdr/remote/internal/operations.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal::remote::op {
namespace {

struct NamePlace {
  NfsFh4 directory;
  std::string name;
};

Task<ClientOr<NamePlace>> FindPlace(Engine& engine, const std::string& path) {
  if (path.empty()) co_return ClientError{ClientError::Kind::kMisuse, "the root has no name"};
  const size_t name = path.rfind('/') + 1;
  const std::string parent = path.substr(0, name);
  const ClientOr<FoundFile> directory = co_await Find(engine, parent);
  NFSXDR_CO_TRY(directory);
  co_return NamePlace{directory->handle, path.substr(name)};
}

Task<ClientError> Create(Engine& engine, const std::string& path, const Createtype4& type,
                         uint32_t permissions) {
  const ClientOr<NamePlace> place = co_await FindPlace(engine, path);
  NFSXDR_CO_TRY(place);
  Compound create(engine.session, Compound::Effect::kOnce, [&](ClientRequest& request) {
    Attributes attributes;
    attributes.set_mode(permissions);
    std::byte scratch[16];
    request.Add(Putfh4Args{place->directory},
                Create4Args{type, place->name, MakeFattr4(attributes, scratch).value_or(Fattr4())});
  });
  co_return co_await create.Run();
}

ClientOr<std::vector<RemoteEntry>> TakePage(const Readdir4Resok& page,
                                            const ClientError& without_attributes,
                                            Listing& listing) {
  std::vector<RemoteEntry> entries;
  for (const Entry4& entry : page.reply.entries) {
    const ClientOr<FileInfo> info =
        without_attributes.ok() ? FileInfo::From(entry.attrs) : without_attributes;
    entries.push_back({ToString(entry.name), info.ok() ? *info : FileInfo(), info.error()});
    listing.cookie = entry.cookie;
  }
  listing.verifier = page.cookieverf;
  listing.at_end = page.reply.eof;
  if (!listing.at_end && (entries.empty() || listing.cookie == listing.landmark)) {
    return ClientError{ClientError::Kind::kBadReply, "READDIR: the server makes no progress"};
  }
  if (std::has_single_bit(++listing.pages)) listing.landmark = listing.cookie;
  std::erase_if(entries,
                [&](const RemoteEntry& one) { return !listing.shown.insert(one.name).second; });
  return entries;
}

}  // namespace

Task<ClientError> Ping(Engine& engine) {
  Compound nothing(engine.session, Compound::Effect::kNone, [](ClientRequest&) {});
  co_return co_await nothing.Exchange();
}

Task<ClientOr<std::vector<std::byte>>> Exchange(Engine& engine, ClientCall::Effect effect,
                                                std::function<void(ClientRequest&)> encode) {
  Compound call(engine.session, effect, std::move(encode));
  NFSXDR_CO_TRY(co_await call.Exchange());
  co_return std::move(call.body);
}

Task<ClientOr<FoundFile>> Find(Engine& engine, std::string path, bool follow) {
  NFSXDR_CO_TRY(co_await Uncancelled());
  ClientFile file(engine.session);
  file.Find(path, follow);
  co_await Drain([&] { return !file.busy(); }, [&](const ClientError& why) { file.Cancel(why); });
  NFSXDR_CO_TRY(file.error());
  co_return FoundFile{file.handle(), file.info()};
}

Task<ClientOr<std::vector<RemoteEntry>>> ListPage(Engine& engine, Listing& listing) {
  constexpr int kMaxRestarts = 8;
  if (!listing.directory) {
    const ClientOr<FoundFile> found = co_await Find(engine, listing.path);
    NFSXDR_CO_TRY(found);
    listing.directory = found->handle;
  }
  Bitmap wanted = FileInfo::kAttributes | Bitmap{Attr::kRdattrError};
  Compound read(engine.session, Compound::Effect::kNone, [&](ClientRequest& request) {
    const uint32_t size = std::clamp<uint32_t>(engine.session.io_size(), 512, 128 << 10);
    request.Add(Putfh4Args{*listing.directory},
                Readdir4Args{listing.cookie, listing.verifier, size, size, wanted});
  });
  ClientError error = co_await read.Run();
  // If the server drops its cookies, the listing starts again, less what has been shown.
  while ((error.status == Nfsstat4::kNotSame || error.status == Nfsstat4::kBadCookie) &&
         ++listing.restarts <= kMaxRestarts) {
    listing.cookie = listing.landmark = 0;
    listing.verifier = {};
    error = co_await read.Run();
  }
  if (error.status == Nfsstat4::kOk || error.status == Nfsstat4::kDelay) NFSXDR_CO_TRY(error);
  if (!error.ok()) {
    // Some servers fail the whole page over the attributes of one entry. The names may still come.
    wanted = {};
    NFSXDR_CO_TRY(co_await read.Run());
  }
  const auto page = read.Get<Readdir4Args>(2);
  NFSXDR_CO_TRY(page);
  co_return TakePage(*page, error, listing);
}

Task<ClientOr<std::vector<RemoteEntry>>> List(Engine& engine, std::string path) {
  Listing listing;
  listing.path = std::move(path);
  std::vector<RemoteEntry> entries;
  while (!listing.at_end) {
    ClientOr<std::vector<RemoteEntry>> page = co_await ListPage(engine, listing);
    NFSXDR_CO_TRY(page);
    std::ranges::move(*page, std::back_inserter(entries));
  }
  co_return entries;
}

Task<ClientError> Rename(Engine& engine, std::string from, std::string to) {
  const ClientOr<NamePlace> source = co_await FindPlace(engine, from);
  NFSXDR_CO_TRY(source);
  const ClientOr<NamePlace> target = co_await FindPlace(engine, to);
  NFSXDR_CO_TRY(target);
  Compound rename(engine.session, Compound::Effect::kOnce, [&](ClientRequest& request) {
    request.Add(Putfh4Args{source->directory}, Savefh4Args{}, Putfh4Args{target->directory},
                Rename4Args{source->name, target->name});
  });
  co_return co_await rename.Run();
}

Task<ClientError> Remove(Engine& engine, std::string path) {
  const ClientOr<NamePlace> place = co_await FindPlace(engine, path);
  NFSXDR_CO_TRY(place);
  Compound remove(engine.session, Compound::Effect::kOnce, [&](ClientRequest& request) {
    request.Add(Putfh4Args{place->directory}, Remove4Args{place->name});
  });
  co_return co_await remove.Run();
}

Task<ClientError> MakeDirectory(Engine& engine, std::string path, uint32_t permissions) {
  const Createtype4 type(NfsFtype4::kDir);
  co_return co_await Create(engine, path, type, permissions);
}

Task<ClientError> MakeSymlink(Engine& engine, std::string target, std::string path) {
  const Createtype4 type = Createtype4::Lnk(Bytes(target));
  co_return co_await Create(engine, path, type, 0777);
}

Task<ClientError> Link(Engine& engine, std::string existing, std::string path) {
  const ClientOr<FoundFile> file = co_await Find(engine, existing, /*follow=*/false);
  NFSXDR_CO_TRY(file);
  const ClientOr<NamePlace> place = co_await FindPlace(engine, path);
  NFSXDR_CO_TRY(place);
  Compound link(engine.session, Compound::Effect::kOnce, [&](ClientRequest& request) {
    request.Add(Putfh4Args{file->handle}, Savefh4Args{}, Putfh4Args{place->directory},
                Link4Args{place->name});
  });
  co_return co_await link.Run();
}

Task<ClientOr<std::string>> ReadLink(Engine& engine, std::string path) {
  const ClientOr<FoundFile> file = co_await Find(engine, path, /*follow=*/false);
  NFSXDR_CO_TRY(file);
  if (file->info.type != NfsFtype4::kLnk) {
    co_return ClientError{ClientError::Kind::kRefused, "is not a symbolic link", Nfsstat4::kInval};
  }
  Compound read(engine.session, Compound::Effect::kNone, [&](ClientRequest& request) {
    request.Add(Putfh4Args{file->handle}, Readlink4Args{});
  });
  NFSXDR_CO_TRY(co_await read.Run());
  const auto result = read.Get<Readlink4Args>(2);
  NFSXDR_CO_TRY(result);
  co_return ToString(result->link);
}

}  // namespace nfsxdr::internal::remote::op
