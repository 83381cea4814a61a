// Requests that read a file's data, or find its holes.
#include <algorithm>

#include "nfsxdr/remote/internal/operations.h"
#include "nfsxdr/remote/internal/pnfs/layout_io.h"
#include "nfsxdr/session/sparse/internal/seek.h"

namespace nfsxdr::internal::remote::op {
namespace {

class Seeker final : public ProvenSeek {
 public:
  Seeker(const OpenFile& file, FileRange range, bool trusts)
      : ProvenSeek(file.engine.session), engine_(file.engine) {
    Prepare(file.state, {std::min<uint64_t>(range.offset, INT64_MAX), range.length}, trusts);
  }

  Task<ClientOr<Place>> Next(DataContent4 what, uint64_t from) {
    NFSXDR_CO_TRY(co_await Uncancelled());
    place_.reset();
    Find(what, from);
    co_await Drain([&] { return place_.has_value(); }, [&](const ClientError&) { Withdraw(); });
    if (place_->ok()) {
      engine_.read_stats = {.method = ReadMethod::kSeekAndRead,
                            .seek_calls = calls_,
                            .unproved = (*place_)->unproved};
    }
    co_return *place_;
  }

 private:
  void CountSeek() override { ++calls_; }
  void Found(const ClientOr<Place>& found) override { place_ = found; }

  Engine& engine_;
  uint64_t calls_ = 0;
  std::optional<ClientOr<Place>> place_;
};

Task<ClientOr<size_t>> ReadOnce(OpenFile& file, uint64_t offset, std::span<std::byte> memory,
                                const SparseReadOptions& options) {
  NFSXDR_CO_TRY(co_await Uncancelled());
  Engine& engine = file.engine;
  const Lease<SparseReader> reader(engine.readers, engine.session, /*has_buffers=*/false);
  static_cast<void>(reader->Start(file.state, offset, memory, options));  // it is idle
  co_await Drain([&] { return !reader->busy(); },
                 [&](const ClientError& why) { reader->Cancel(why); });
  engine.read_stats = reader->stats();
  NFSXDR_CO_TRY(reader->error());
  co_return static_cast<size_t>(reader->range().length);
}

Task<ClientOr<uint64_t>> SeekOnce(OpenFile& file, uint64_t offset, DataContent4 what, bool trusts) {
  Seeker seeker(file, {offset, UINT64_MAX}, trusts);
  const ClientOr<Seeker::Place> place = co_await seeker.Next(what, offset);
  NFSXDR_CO_TRY(place);
  co_return place->offset;
}

// Without SEEK, all is data.
Task<ClientOr<std::vector<RemoteExtent>>> OneExtent(FilePtr file, FileRange range) {
  const ClientOr<FileInfo> info = co_await RefreshClaimed(file);
  NFSXDR_CO_TRY(info);
  std::vector<RemoteExtent> extents;
  const uint64_t end = std::min(range.end(), info->size);
  if (range.offset < end) extents.push_back({{range.offset, end - range.offset}, false});
  co_return extents;
}

Task<ClientOr<std::vector<RemoteExtent>>> ExtentsOnce(FilePtr file, FileRange range, size_t most,
                                                      const SparseReadOptions& options) {
  if (!options.seek || file->engine.session.minor_version() < 2)
    co_return co_await OneExtent(file, range);
  Seeker seeker(*file, range, options.trust_seeks);
  std::vector<RemoteExtent> extents;
  uint64_t offset = range.offset;
  for (bool in_hole = true; offset < range.end() && extents.size() < most; in_hole = !in_hole) {
    const ClientOr<Seeker::Place> place =
        co_await seeker.Next(in_hole ? DataContent4::kData : DataContent4::kHole, offset);
    if (place.error().ToErrno() == ENOTSUP) co_return co_await OneExtent(file, range);
    NFSXDR_CO_TRY(place);
    if (offset >= place->file_size) break;
    uint64_t end = place->offset;
    // The two answers disagree if the file is being written. Data is the safe one to believe.
    if (!in_hole && end <= offset) end = std::min(offset + (1 << 20), place->file_size);
    end = std::min(end, range.end());
    if (!extents.empty() && extents.back().is_hole == in_hole) {
      extents.back().range.length += end - offset;
    } else if (end != offset) {
      extents.push_back({{offset, end - offset}, in_hole});
    }
    if (end == place->file_size) break;
    offset = end;
  }
  co_return extents;
}

Task<ClientOr<size_t>> ReadAnywhere(FilePtr file, uint64_t offset, std::span<std::byte> memory,
                                    const SparseReadOptions& options) {
  const FileRange range = {offset, memory.size()};
  const ClientOr<size_t> window = co_await LayoutWindow(file, StepKind::kRead, range);
  NFSXDR_CO_TRY(window);
  if (*window == 0) co_return co_await ReadFromServer(file, offset, memory, options);
  LayoutReader reader(file, range, memory.data(), options, *window);
  const ClientError error = co_await reader.Run();
  file->engine.read_stats = reader.stats();
  NFSXDR_CO_TRY(error);
  co_return static_cast<size_t>(reader.range().length);
}

// A read at the file's end, or past it, needs no layout.
bool MayReadLayout(const OpenFile& file, FileRange range) {
  return file.engine.layouts.MayUse(file, StepKind::kRead, range.end()) && range.length != 0 &&
         range.offset < file.state.info().size;
}

}  // namespace

Task<ClientOr<size_t>> ReadClaimed(const FilePtr& file, uint64_t offset,
                                   std::span<std::byte> memory, const SparseReadOptions& options) {
  return MayReadLayout(*file, {offset, memory.size()})
             ? ReadAnywhere(file, offset, memory, options)
             : ReadFromServer(file, offset, memory, options);
}

Task<ClientOr<size_t>> ReadFromServer(const FilePtr& file, uint64_t offset,
                                      std::span<std::byte> memory,
                                      const SparseReadOptions& options) {
  return WithOwnWrites<ClientOr<size_t>>(file->shared, [&file, offset, memory, &options] {
    return ReadOnce(*file, offset, memory, options);
  });
}

Task<ClientOr<std::vector<RemoteExtent>>> ExtentsClaimed(const FilePtr& file, FileRange range,
                                                         size_t most,
                                                         const SparseReadOptions& options) {
  return WithOwnWrites<ClientOr<std::vector<RemoteExtent>>>(
      file->shared,
      [&file, range, most, &options] { return ExtentsOnce(file, range, most, options); });
}

Task<ClientOr<size_t>> Read(FilePtr file, uint64_t offset, std::span<std::byte> memory,
                            SparseReadOptions options) {
  const Claim claim(*file);
  NFSXDR_CO_TRY(claim.Check());
  co_return co_await ReadClaimed(file, offset, memory, options);
}

Task<ClientOr<uint64_t>> Seek(FilePtr file, uint64_t offset, DataContent4 what, bool trusts) {
  const Claim claim(*file);
  NFSXDR_CO_TRY(claim.Check());
  co_return co_await WithOwnWrites<ClientOr<uint64_t>>(
      file->shared, [&] { return SeekOnce(*file, offset, what, trusts); });
}

Task<ClientOr<std::vector<RemoteExtent>>> Extents(FilePtr file, FileRange range, size_t most,
                                                  SparseReadOptions options) {
  const Claim claim(*file);
  NFSXDR_CO_TRY(claim.Check());
  co_return co_await ExtentsClaimed(file, range, most, options);
}

Task<ClientOr<size_t>> PrepareToWalk(FilePtr file, FileRange range) {
  const Claim claim(*file);
  NFSXDR_CO_TRY(claim.Check());
  NFSXDR_CO_TRY(co_await CommitJournal(file->shared));
  if (!MayReadLayout(*file, range)) co_return size_t{0};
  co_return co_await LayoutWindow(file, StepKind::kRead, range);
}

}  // namespace nfsxdr::internal::remote::op
