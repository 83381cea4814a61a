// Requests that change a file's data.
#include <algorithm>
#include <cerrno>
#include <utility>

#include "nfsxdr/remote/internal/operations.h"
#include "nfsxdr/remote/internal/pnfs/layout_io.h"

namespace nfsxdr::internal::remote::op {
namespace {

// The rest of this file's helpers need a claim whose way is clear.
Task<ClientError> RunWriter(OpenFile& file, uint64_t offset, Bytes data, ReadSource* source,
                            const SparseWriteOptions& options, Stake stake) {
  NFSXDR_CO_TRY(co_await Uncancelled());
  FileRange range = {offset, data.size()};
  if (source != nullptr && file.engine.layouts.may_apply()) range.length = source->GetSize().bytes;
  if (range.length != 0 && range.end() <= INT64_MAX &&
      file.engine.layouts.MayUse(file, StepKind::kWrite, range.end())) {
    const FilePtr open = file.shared_from_this();
    const ClientOr<size_t> window = co_await LayoutWindow(open, StepKind::kWrite, range);
    NFSXDR_CO_TRY(window);
    NFSXDR_CO_TRY(co_await Uncancelled());
    if (*window != 0)
      co_return co_await CopyThroughLayout(open, offset, data, source, options, *window);
  }
  if (file.shared->layout.owes_return())
    NFSXDR_CO_TRY(co_await file.engine.layouts.FinishReturn(file.shared));
  const Lease<SparseWriter> writer(file.engine.writers, file.engine.session);
  // It is idle, and so starts.
  static_cast<void>(source != nullptr ? writer->Start(file.state, *source, options)
                                      : writer->Start(file.state, offset, data, options));
  co_await Drain([&] { return !writer->busy(); },
                 [&](const ClientError& why) { writer->Cancel(why); }, stake);
  file.engine.write_stats = writer->stats();
  if (!writer->error().ok()) ++file.shared->failed_writes;
  co_return writer->error();
}

template <class Args>
Task<ClientError> ChangeSpace(OpenFile& file, FileRange range) {
  NFSXDR_CO_TRY(CheckVersion42(file.engine, OpTraits<Args>::kOpcode));
  if (range.length == 0) co_return ClientError();
  Compound change(
      file.engine.session, Compound::Effect::kRepeatable,
      [&](ClientRequest& request) {
        request.Add(Putfh4Args{file.state.handle()},
                    Args{file.state.stateid(), range.offset, range.length});
      },
      &file.state);
  co_return co_await Durably(*file.shared, change, range);
}

ClientError OfAnotherClient() {
  return {ClientError::Kind::kMisuse, "the two files are of different clients", Nfsstat4::kXdev};
}

ClientError CheckCopy(const OpenFile& to, uint64_t offset, const OpenFile& from, FileRange range) {
  if (to.shared == from.shared && offset < range.end() &&
      range.offset < FileRange{offset, range.length}.end()) {
    return {ClientError::Kind::kMisuse, "the two ranges overlap"};
  }
  if (from.state.has_lost_lock()) return LostLock();
  return CheckEnd({offset, range.length});
}

// Brings the source up to date, and cuts `range` to its size.
Task<ClientOr<FileRange>> PrepareSource(const Claim& claim, FilePtr from, FileRange range) {
  NFSXDR_CO_TRY(co_await ClearTheWay(claim, from->shared, range));
  const ClientOr<FileInfo> info = co_await RefreshClaimed(from);
  NFSXDR_CO_TRY(info);
  co_return FileRange{range.offset,
                      std::max(std::min(range.end(), info->size), range.offset) - range.offset};
}

// Returns how much of `range` the server has copied.
Task<ClientOr<uint64_t>> CopyOnServer(OpenFile& to, uint64_t offset, OpenFile& from,
                                      FileRange range) {
  // So that each call is answered well within the time-out.
  constexpr uint64_t kMaxCopy = 64 << 20;
  NFSXDR_CO_TRY(CheckVersion42(to.engine, NfsOpnum4::kCopy));
  const uint64_t count = std::min(range.length, kMaxCopy);
  Compound copy(
      to.engine.session, Compound::Effect::kRepeatable,
      [&](ClientRequest& request) {
        request.Add(Putfh4Args{from.state.handle()}, Savefh4Args{}, Putfh4Args{to.state.handle()},
                    Copy4Args{from.state.stateid(), to.state.stateid(), range.offset, offset, count,
                              /*consecutive=*/true, /*synchronous=*/true});
      },
      &to.state);
  const FileRange written = {offset, count};
  NFSXDR_CO_TRY(co_await Durably(*to.shared, copy, written));
  const auto result = copy.Get<Copy4Args>(4);
  NFSXDR_CO_TRY(result);
  if (result->response.callback_id || result->response.count > count) {
    co_return ClientError{ClientError::Kind::kBadReply,
                          "COPY: the server does not copy as it was asked to"};
  }
  co_return result->response.count;
}

// The same through this client, one hole or one buffer at a time.
Task<ClientOr<uint64_t>> CopyHere(OpenFile& to, uint64_t offset, FilePtr from, FileRange range,
                                  std::vector<std::byte>& buffer) {
  constexpr uint64_t kBuffer = 8 << 20;
  const SparseReadOptions reading;
  if (range.length > kBuffer) {
    // The last byte is written, since a hole does not extend the file.
    const FileRange but_last = {range.offset, range.length - 1};
    const ClientOr<std::vector<RemoteExtent>> first =
        co_await ExtentsClaimed(from, but_last, 1, reading);
    NFSXDR_CO_TRY(first);
    if (!first->empty() && first->front().is_hole && first->front().range.length >= kBuffer) {
      const FileRange hole = {offset, first->front().range.length};
      ClientError error = co_await ChangeSpace<Deallocate4Args>(to, hole);
      if (error.ok()) co_return hole.length;
      if (error.ToErrno() != ENOTSUP) co_return error;
    }
  }
  buffer.resize(static_cast<size_t>(std::min(range.length, kBuffer)));
  const ClientOr<size_t> count = co_await ReadClaimed(from, range.offset, buffer, reading);
  NFSXDR_CO_TRY(count);
  SparseWriteOptions writing;
  writing.holes = true;
  const Bytes data(buffer.data(), *count);
  NFSXDR_CO_TRY(co_await RunWriter(to, offset, data, nullptr, writing, Stake::kChange));
  co_return *count;
}

}  // namespace

ClientError CheckEnd(FileRange range) {
  if (range.end() <= INT64_MAX) return {};
  return {ClientError::Kind::kMisuse, "the range ends past 2^63 - 1"};
}

ClientError CheckVersion42(const Engine& engine, NfsOpnum4 operation) {
  if (engine.session.minor_version() >= 2) return {};
  return WithinOperation(
      operation, {ClientError::Kind::kRefused, "the server has only NFSv4.1", Nfsstat4::kNotsupp});
}

Task<ClientError> Deallocate(OpenFile& file, FileRange range) {
  return ChangeSpace<Deallocate4Args>(file, range);
}

Task<ClientError> Durably(SharedFile& file, Compound& change, FileRange range) {
  constexpr int kMaxTries = 16;
  Compound commit(file.engine.session, Compound::Effect::kNone, [&](ClientRequest& request) {
    // A count of zero reaches to the end of the file.
    request.Add(Putfh4Args{file.handle},
                Commit4Args{range.offset,
                            range.length > UINT32_MAX ? 0 : static_cast<Count4>(range.length)});
  });
  if (file.layout.owes_return()) {
    const std::shared_ptr<SharedFile> shared = SharedFile::Of(file.engine, file.handle);
    NFSXDR_CO_TRY(co_await file.engine.layouts.FinishReturn(shared));
  }
  for (int tries = 0; tries < kMaxTries; ++tries) {
    NFSXDR_CO_TRY(co_await change.Run());
    NFSXDR_CO_TRY(co_await commit.Run());
    if (commit.session_number == change.session_number) co_return ClientError();
  }
  co_return ClientError{ClientError::Kind::kUncertain, "the server restarts again and again"};
}

Task<ClientError> Write(FilePtr file, uint64_t offset, Bytes data, bool stable) {
  const FileRange range = {offset, data.size()};
  const Claim claim(*file, range);
  NFSXDR_CO_TRY(claim.Check());
  NFSXDR_CO_TRY(CheckEnd(range));
  NFSXDR_CO_TRY(co_await Until([&] { return claim.FollowsChangesTo(range); }));
  const uint64_t losses = file->shared->losses;
  const size_t piece = file->state.write_size();
  if (data.size() > piece) {
    const std::function<Task<ClientError>(size_t)> step = [&](size_t index) {
      return WritePiece(file, offset + index * piece, data.Slice(index * piece, piece),
                        StableHow4::kUnstable);
    };
    size_t width = file->engine.session.transfer_depth();
    if (file->engine.layouts.MayUse(*file, StepKind::kWrite, range.end())) {
      const ClientOr<size_t> window = co_await LayoutWindow(file, StepKind::kWrite, range);
      NFSXDR_CO_TRY(window);
      width = std::max(width, *window);
    }
    NFSXDR_CO_TRY(co_await InParallel((data.size() + piece - 1) / piece, width, step));
  } else if (!data.empty()) {
    NFSXDR_CO_TRY(co_await WritePiece(file, offset, data,
                                      stable ? StableHow4::kFileSync : StableHow4::kUnstable));
  }
  if (!stable) co_return ClientError();
  NFSXDR_CO_TRY(co_await ClearTheWay(claim, file->shared, range));
  co_return file->shared->losses != losses ? file->shared->latest_loss : ClientError();
}

Task<ClientError> WriteBorrowed(FilePtr file, uint64_t offset, Bytes data, ReadSource* source,
                                SparseWriteOptions options) {
  const FileRange range = source != nullptr ? kWholeFile : FileRange{offset, data.size()};
  const Claim claim(*file, range);
  NFSXDR_CO_TRY(co_await ClearTheWay(claim, file->shared, range));
  co_return co_await RunWriter(*file, offset, data, source, options, Stake::kBorrowedMemory);
}

Task<ClientError> Flush(FilePtr file) {
  const Claim claim(*file);
  NFSXDR_CO_TRY(claim.Check());
  NFSXDR_CO_TRY(co_await Until([&] { return claim.FollowsChangesTo(kWholeFile); }));
  ClientError error = co_await CommitJournal(file->shared);
  co_return file->loss().ok() ? error : file->loss();
}

Task<ClientError> PunchHole(FilePtr file, FileRange range) {
  range.length =
      std::max<uint64_t>(std::min<uint64_t>(range.end(), INT64_MAX), range.offset) - range.offset;
  const Claim claim(*file, range);
  NFSXDR_CO_TRY(co_await ClearTheWay(claim, file->shared, range));
  ClientError error = co_await ChangeSpace<Deallocate4Args>(*file, range);
  if (error.status != Nfsstat4::kFbig) co_return error;
  // The range reaches past the file system's largest file, as one "to the end" does.
  const ClientOr<FileInfo> info = co_await RefreshClaimed(file);
  NFSXDR_CO_TRY(info);
  range.length = std::clamp(info->size, range.offset, range.end()) - range.offset;
  co_return co_await ChangeSpace<Deallocate4Args>(*file, range);
}

Task<ClientError> Allocate(FilePtr file, FileRange range) {
  const Claim claim(*file, range);
  NFSXDR_CO_TRY(claim.Check());
  NFSXDR_CO_TRY(CheckEnd(range));
  NFSXDR_CO_TRY(co_await Until([&] { return claim.FollowsChangesTo(range); }));
  NFSXDR_CO_TRY(co_await ChangeSpace<Allocate4Args>(*file, range));
  if (range.length != 0) file->state.info().size = std::max(file->state.info().size, range.end());
  co_return ClientError();
}

Task<ClientOr<uint64_t>> CopyRange(FilePtr to, uint64_t offset, FilePtr from, FileRange range) {
  if (from == nullptr) co_return OfAnotherClient();
  const Claim reading(*from);
  const Claim writing(*to, {offset, range.length});
  const ClientOr<FileRange> source = co_await PrepareSource(reading, from, range);
  NFSXDR_CO_TRY(source);
  NFSXDR_CO_TRY(CheckCopy(*to, offset, *from, *source));
  const FileRange target = {offset, source->length};
  NFSXDR_CO_TRY(co_await ClearTheWay(writing, to->shared, target));
  std::vector<std::byte> buffer;
  bool server_copies = true;
  uint64_t done = 0;
  while (done < source->length) {
    const FileRange rest = {source->offset + done, source->length - done};
    Task<ClientOr<uint64_t>> step = server_copies
                                        ? CopyOnServer(*to, offset + done, *from, rest)
                                        : CopyHere(*to, offset + done, from, rest, buffer);
    const ClientOr<uint64_t> count = co_await step;
    const int number = count.error().ToErrno();
    if (server_copies &&
        (number == ENOTSUP || number == EXDEV || count.error().status == Nfsstat4::kOffloadNoReqs ||
         (count.ok() && *count == 0))) {
      server_copies = false;
      continue;
    }
    NFSXDR_CO_TRY(count);
    if (*count == 0) break;  // the source has become shorter
    done += *count;
    to->state.info().size = std::max(to->state.info().size, offset + done);
  }
  co_return done;
}

Task<ClientError> CloneRange(FilePtr to, uint64_t offset, FilePtr from, FileRange range) {
  if (from == nullptr) co_return OfAnotherClient();
  const Claim reading(*from);
  const Claim writing(*to, {offset, range.length});
  NFSXDR_CO_TRY(CheckVersion42(to->engine, NfsOpnum4::kClone));
  const ClientOr<FileRange> source = co_await PrepareSource(reading, from, range);
  NFSXDR_CO_TRY(source);
  NFSXDR_CO_TRY(CheckCopy(*to, offset, *from, *source));
  const FileRange target = {offset, source->length};
  NFSXDR_CO_TRY(co_await ClearTheWay(writing, to->shared, target));
  if (target.length == 0) co_return ClientError();  // the server would take that for all
  Compound clone(
      to->engine.session, Compound::Effect::kRepeatable,
      [&](ClientRequest& request) {
        request.Add(Putfh4Args{from->state.handle()}, Savefh4Args{}, Putfh4Args{to->state.handle()},
                    Clone4Args{from->state.stateid(), to->state.stateid(), source->offset, offset,
                               target.length});
      },
      &to->state);
  NFSXDR_CO_TRY(co_await Durably(*to->shared, clone, target));
  to->state.info().size = std::max(to->state.info().size, target.end());
  co_return ClientError();
}

}  // namespace nfsxdr::internal::remote::op
