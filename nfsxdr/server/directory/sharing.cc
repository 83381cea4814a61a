// DirectoryFileSystem: files that are shared with data servers, or with clients' caches.
#include <endian.h>

#include <array>
#include <cstring>

#include "nfsxdr/server/directory/internal/state.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr {

using namespace internal::serving;  // NOLINT(google-build-using-namespace)

namespace {

// The secret, and the inode of the file's directory, which spares a data server a search.
using PassWords = std::array<uint64_t, 2>;

}  // namespace

// Each data server has the whole file, so one pass serves them all.
void DirectoryFileSystem::Locate(const Caller& /*caller*/, FileId file,
                                 const PlacementRequest& request, Done<Placement> done) {
  AnswerWith(done, [&](Placement& placement) {
    NodePtr node;
    struct statx info = {};
    // Only this server can reach an open file that has left the tree.
    if (state_->tree.Find(file, node, info) != Nfsstat4::kOk) return Nfsstat4::kNotsupp;
    const bool to_write = request.to_write;
    const std::optional<uint64_t> secret = state_->passes.Issue(file, to_write);
    if (!secret) return Nfsstat4::kNotsupp;
    if (to_write) state_->versions.Share(file, info);
    placement.held = {state_.get(), [file, to_write, secret = *secret](DirectoryState* state) {
                        state->passes.End(file, secret);
                        if (to_write) state->versions.Unshare(file);
                      }};
    const PassWords words = {htobe64(*secret), htobe64(state_->tree.DirectoryOf(file))};
    placement.pass = ToString(Bytes(words.data(), sizeof words));
    placement.stripe_unit = state_->options.stripe_unit;
    std::vector<DataFile>& stripes = placement.mirrors.emplace_back();
    for (const std::string& address : state_->options.stripe_over)
      stripes.push_back({.server = {.addresses = {address}}});
    return Nfsstat4::kOk;
  });
}

// The data servers wrote to the file itself, so its size and times are right already.
void DirectoryFileSystem::CommitPlaced(const Caller& /*caller*/, FileId /*file*/,
                                       const PlacedWrites& /*writes*/, Done<> done) {
  done();
}

void DirectoryFileSystem::CheckPass(FileId file, std::string_view pass, bool to_write,
                                    Done<> done) {
  AnswerWith(done, [&] {
    PassWords words = {};
    if (pass.size() != sizeof words) return Nfsstat4::kAccess;
    std::memcpy(words.data(), pass.data(), sizeof words);
    if (!state_->passes.Allows(file, be64toh(words[0]), to_write)) return Nfsstat4::kAccess;
    if (state_->open_files.Find(file, /*to_write=*/false) != nullptr) return Nfsstat4::kOk;
    return state_->tree.Expect(file, be64toh(words[1]));
  });
}

void DirectoryFileSystem::Watch(const Caller& /*caller*/, FileId file, const Recall& recall,
                                Done<std::shared_ptr<void>> done) {
  AnswerWith(done, [&](std::shared_ptr<void>& watch) {
    OpenFilePtr opened;
    NFSXDR_RETURN_IF_FAILED(state_->FindForIo(file, /*to_write=*/false, opened, /*lingers=*/false));
    watch = state_->watches.Add(std::move(opened), recall);
    return watch != nullptr ? Nfsstat4::kOk : Nfsstat4::kNotsupp;
  });
}

}  // namespace nfsxdr
