// DirectoryFileSystem: the bytes of regular files.
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "nfsxdr/posix/file_source.h"
#include "nfsxdr/posix/payload_io.h"
#include "nfsxdr/server/directory/internal/ring.h"
#include "nfsxdr/server/directory/internal/state.h"

namespace nfsxdr {

using namespace internal::serving;  // NOLINT(google-build-using-namespace)

namespace {

Nfsstat4 ReadRest(int fd, ReadPiece& piece) {
  while (piece.filled < piece.into.size()) {
    const std::span<std::byte> rest = piece.into.subspan(piece.filled);
    const ssize_t count =
        pread(fd, rest.data(), rest.size(), static_cast<off_t>(piece.offset + piece.filled));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return StatusOfErrno(errno);
    piece.filled += std::max<ssize_t>(count, 0);
  }
  return Nfsstat4::kOk;
}

// When a local program truncates a file, Linux zeroes the cached bytes past the new end, and a read
// that is under way copies those zeros. So if the file may have changed since `start`, zeros are
// read again until two reads agree.
Nfsstat4 ConfirmZeros(int fd, timespec start, std::span<ReadPiece> pieces) {
  constexpr int kMaxRereads = 8;
  struct stat info = {};
  NFSXDR_RETURN_IF_FAILED(StatusOfCall(fstat(fd, &info)));
  // A file system that keeps only seconds rounds down, by up to two.
  const bool is_recent = info.st_ctim.tv_nsec == 0
                             ? info.st_ctim.tv_sec + 2 > start.tv_sec
                             : std::tie(info.st_ctim.tv_sec, info.st_ctim.tv_nsec) >=
                                   std::tie(start.tv_sec, start.tv_nsec);
  std::vector<std::byte> again;
  for (ReadPiece& piece : pieces) {
    if (!is_recent && piece.offset + piece.filled <= static_cast<uint64_t>(info.st_size)) continue;
    for (int count = 0; count < kMaxRereads; ++count) {
      if (std::memchr(piece.into.data(), 0, piece.filled) == nullptr) break;
      again.resize(piece.filled);
      ReadPiece second = {piece.offset, again};
      NFSXDR_RETURN_IF_FAILED(ReadRest(fd, second));
      if (second.filled == piece.filled &&
          std::memcmp(again.data(), piece.into.data(), piece.filled) == 0) {
        break;
      }
      std::memcpy(piece.into.data(), again.data(), piece.filled = second.filled);
    }
  }
  return Nfsstat4::kOk;
}

void FindExactHoles(FileSource& source, HoleList& holes) {
  const auto seek = [&](uint64_t offset, DataContent4 what) {
    const Seek4Res found = source.Seek({.offset = offset, .what = what});
    return found.if_resok4() != nullptr ? found.if_resok4()->offset : offset;
  };
  // SEEK_HOLE walks every extent before the hole, so it is asked only if the range goes on.
  uint64_t start = holes.range().offset;
  uint64_t end = seek(start, DataContent4::kData);
  if (end == start && holes.range().length > 1) {
    start = seek(start, DataContent4::kHole);
    end = seek(start, DataContent4::kData);
  }
  holes.Add({start, end - start});
}

struct Lender {
  Lender(OpenFilePtr open, const FileOptions& options)
      : file(std::move(open)), source(file->fd.get(), options) {}

  OpenFilePtr file;
  FileSource source;
};

}  // namespace

void DirectoryFileSystem::Open(const Caller& /*caller*/, FileId file, bool to_write,
                               Done<std::shared_ptr<void>> done) {
  AnswerWith(done, [&](std::shared_ptr<void>& held) {
    OpenFilePtr opened = state_->open_files.Find(file, to_write);
    // Linux would try again without end after DELAY.
    if (opened == nullptr && !state_->open_files.MakeRoom()) return Nfsstat4::kServerfault;
    NFSXDR_RETURN_IF_FAILED(state_->FindForIo(file, to_write, opened, /*lingers=*/false));
    state_->open_files.StopLingering(file);
    held = std::move(opened);
    return Nfsstat4::kOk;
  });
}

void DirectoryFileSystem::Read(const Caller& /*caller*/, FileId file, uint64_t offset,
                               std::span<std::byte> into, Done<size_t> done) {
  ReadPiece piece = {offset, into};
  const Nfsstat4 status = state_->Read(file, {&piece, 1});
  status == Nfsstat4::kOk ? done(piece.filled) : done.Fail(status);
}

void DirectoryFileSystem::ReadPieces(const Caller& /*caller*/, FileId file,
                                     std::span<ReadPiece> pieces, Done<> done) {
  AnswerWith(done, [&] { return state_->Read(file, pieces); });
}

Nfsstat4 DirectoryState::Read(FileId id, std::span<ReadPiece> pieces) {
  OpenFilePtr file;
  NFSXDR_RETURN_IF_FAILED(FindForIo(id, /*to_write=*/false, file));
  const int fd = file->fd.get();
  const std::shared_lock lock(TruncationOf(id));
  timespec start = {};
  clock_gettime(CLOCK_REALTIME_COARSE, &start);
  if (pieces.size() > 1 && options.use_uring && file->SuitsUring()) {
    thread_local Ring ring;
    ring.Read(fd, pieces);
  }
  for (ReadPiece& piece : pieces) NFSXDR_RETURN_IF_FAILED(ReadRest(fd, piece));
  return ConfirmZeros(fd, start, pieces);
}

void DirectoryFileSystem::FindHoles(const Caller& /*caller*/, FileId file, HoleList& holes,
                                    Done<> done) {
  AnswerWith(done, [&] {
    OpenFilePtr opened;
    NFSXDR_RETURN_IF_FAILED(state_->FindForIo(file, /*to_write=*/false, opened));
    const std::shared_lock lock(state_->TruncationOf(file));
    FileSource source(opened->fd.get(), {.trust_seeks = state_->options.trust_seeks});
    if (holes.is_for_seek()) {
      FindExactHoles(source, holes);
      return Nfsstat4::kOk;
    }
    NFSXDR_RETURN_IF_FAILED(source.GetSize().status);
    const uint64_t end = holes.range().end();
    for (uint64_t from = holes.range().offset; from < end;) {
      const std::optional<FileRange> hole = source.FindHole({from, end - from});
      if (!hole || !holes.Add(*hole)) break;
      from = hole->end();
    }
    return Nfsstat4::kOk;
  });
}

void DirectoryFileSystem::Lend(const Caller& /*caller*/, FileId file, bool slow_link,
                               Done<std::shared_ptr<ReadSource>> done) {
  AnswerWith(done, [&](std::shared_ptr<ReadSource>& source) {
    OpenFilePtr opened;
    NFSXDR_RETURN_IF_FAILED(state_->FindForIo(file, /*to_write=*/false, opened));
    const auto lender = std::make_shared<Lender>(
        std::move(opened),
        FileOptions{
            .trust_seeks = state_->options.trust_seeks, .zero_copy = true, .slow_link = slow_link});
    source = {lender, &lender->source};
    return Nfsstat4::kOk;
  });
}

// As the caller, so that quotas hold and set-ID bits go.
void DirectoryFileSystem::Write(const Caller& caller, FileId file, uint64_t offset,
                                std::span<const std::byte> data, Done<size_t> done) {
  AnswerWith(done, [&](size_t& written) {
    OpenFilePtr opened;
    NFSXDR_RETURN_IF_FAILED(state_->FindForIo(file, /*to_write=*/true, opened));
    return state_->ChangeAs(caller, *opened, [&] {
      const WriteOutcome outcome = WriteAt(opened->fd.get(), offset, data);
      if (!opened->is_unsynced) opened->is_unsynced = true;
      written = outcome.bytes;
      errno = outcome.error;
      return written != 0 ? 0 : -1;
    });
  });
}

void DirectoryFileSystem::Sync(const Caller& /*caller*/, FileId file, bool data_only, Done<> done) {
  AnswerWith(done, [&] {
    const auto sync = [&](int fd) { return StatusOfCall(data_only ? fdatasync(fd) : fsync(fd)); };
    for (const bool to_write : {true, false}) {
      const OpenFilePtr opened = state_->open_files.Find(file, to_write);
      if (opened == nullptr) continue;
      opened->is_unsynced = false;
      return sync(opened->fd.get());
    }
    NodePtr node;
    NFSXDR_RETURN_IF_FAILED(state_->Find(file, node));
    // Other kinds cannot be opened, and reach the disk with their directory.
    if (node->type != S_IFREG && node->type != S_IFDIR) return Nfsstat4::kOk;
    const OwnedFd fd(open(ProcPath(node->fd).c_str(), O_RDONLY | O_CLOEXEC));
    return fd.valid() ? sync(fd.get()) : StatusOfCall(syncfs(state_->tree.root()->fd.get()));
  });
}

Nfsstat4 DirectoryState::Fallocate(const Caller& caller, FileId id, int mode, FileRange range) {
  OpenFilePtr file;
  NFSXDR_RETURN_IF_FAILED(FindForIo(id, /*to_write=*/true, file));
  return ChangeAs(caller, *file, [&] {
    return fallocate(file->fd.get(), mode, static_cast<off_t>(range.offset),
                     static_cast<off_t>(range.length));
  });
}

void DirectoryFileSystem::Allocate(const Caller& caller, FileId file, FileRange range,
                                   Done<> done) {
  AnswerWith(done, [&] { return state_->Fallocate(caller, file, 0, range); });
}

void DirectoryFileSystem::Punch(const Caller& caller, FileId file, FileRange range, Done<> done) {
  AnswerWith(done, [&] {
    return state_->Fallocate(caller, file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, range);
  });
}

void DirectoryFileSystem::Clone(const Caller& caller, FileId from, FileRange range, FileId to,
                                uint64_t offset, Done<> done) {
  AnswerWith(done, [&] {
    OpenFilePtr source;
    OpenFilePtr target;
    NFSXDR_RETURN_IF_FAILED(state_->FindForIo(from, /*to_write=*/false, source));
    NFSXDR_RETURN_IF_FAILED(state_->FindForIo(to, /*to_write=*/true, target));
    const file_clone_range request = {source->fd.get(), range.offset, range.length, offset};
    return state_->ChangeAs(caller, *target, [&] {
      const int result = ioctl(target->fd.get(), FICLONERANGE, &request);
      if (result != 0 && errno == ENOTTY) errno = ENOTSUP;
      return result;
    });
  });
}

}  // namespace nfsxdr
