// What a FileSystem does unless a method is overridden.
#include "nfsxdr/server/file_system.h"

#include <utility>

namespace nfsxdr {

// NOLINTBEGIN(readability-named-parameter)
void FileSystem::FindHoles(const Caller&, FileId, HoleList&, Done<> done) { done(); }

void FileSystem::Parent(const Caller&, FileId, Done<FileStat> done) { done.Fail(ENOTSUP); }

void FileSystem::ReadLink(const Caller&, FileId, Done<std::string> done) { done.Fail(ENOTSUP); }

void FileSystem::Space(const Caller&, Done<StorageSpace> done) { done.Fail(ENOTSUP); }

void FileSystem::Access(const Caller& caller, const FileStat& file, uint32_t wanted,
                        Done<uint32_t> done) {
  const bool may_run = file.type == FileType::kDirectory || (file.mode & 0111) != 0;
  if (caller.uid == 0) return done(wanted & (kMayRead | kMayWrite | (may_run ? kMayExecute : 0)));
  const int shift = caller.uid == file.owner ? 6 : (caller.IsIn(file.group) ? 3 : 0);
  done(wanted & file.mode >> shift);
}

void FileSystem::Write(const Caller&, FileId, uint64_t, std::span<const std::byte>,
                       Done<size_t> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::Sync(const Caller&, FileId, bool, Done<> done) { done(); }

void FileSystem::SetStat(const Caller&, FileId, const StatChanges&, Done<> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::Allocate(const Caller&, FileId, FileRange, Done<> done) { done.Fail(ENOTSUP); }

void FileSystem::Punch(const Caller&, FileId, FileRange, Done<> done) { done.Fail(ENOTSUP); }

void FileSystem::Clone(const Caller&, FileId, FileRange, FileId, uint64_t, Done<> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::Create(const Caller&, FileId, const std::string&, const NewFile&,
                        Done<FileStat> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::Link(const Caller&, FileId, FileId, const std::string&, Done<> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::Remove(const Caller&, FileId, const std::string&, Done<> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::Rename(const Caller&, FileId, const std::string&, FileId, const std::string&,
                        Done<> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::Open(const Caller&, FileId, bool, Done<std::shared_ptr<void>> done) {
  done(nullptr);
}

void FileSystem::GetXattr(const Caller&, FileId, const std::string&, Done<std::string> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::ListXattrs(const Caller&, FileId, Done<std::vector<std::string>> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::SetXattr(const Caller&, FileId, const std::string&, const std::string&, XattrMode,
                          Done<> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::RemoveXattr(const Caller&, FileId, const std::string&, Done<> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::Locate(const Caller&, FileId, const PlacementRequest&, Done<Placement> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::CommitPlaced(const Caller&, FileId, const PlacedWrites&, Done<> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::CheckPass(FileId, std::string_view, bool, Done<> done) { done.Fail(EACCES); }

void FileSystem::Watch(const Caller&, FileId, const Recall&, Done<std::shared_ptr<void>> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::StatForIo(const Caller& caller, FileId file, Done<FileStat> done) {
  Stat(caller, file, std::move(done));
}

void FileSystem::ReadPieces(const Caller&, FileId, std::span<ReadPiece>, Done<> done) {
  done.Fail(ENOTSUP);
}

void FileSystem::Lend(const Caller&, FileId, bool, Done<std::shared_ptr<ReadSource>> done) {
  done.Fail(ENOTSUP);
}
// NOLINTEND(readability-named-parameter)

}  // namespace nfsxdr
