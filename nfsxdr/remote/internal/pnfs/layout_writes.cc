// Writing the journal's entries to data servers, and committing them (RFC 5661 §13.7, RFC 8435
// §8.2).
#include <algorithm>
#include <utility>

#include "nfsxdr/remote/internal/compound.h"
#include "nfsxdr/remote/internal/pnfs/layout_io.h"

namespace nfsxdr::internal::remote {
namespace {

using Receipt = FileLayout::Receipt;

void Add(std::vector<Receipt>& receipts, const Receipt& receipt) {
  const auto is_same = [&](const Receipt& other) {
    return other.verifier == receipt.verifier && other.file.server == receipt.file.server &&
           other.file.handle == receipt.file.handle;
  };
  if (std::ranges::none_of(receipts, is_same)) receipts.push_back(receipt);
}

void NoteWritten(FileLayout& layout, const SegmentPtr& segment, FileRange range) {
  for (auto& [each, written] : layout.written) {
    if (each != segment) continue;
    written = {std::min(written.begin, range.offset), std::max(written.end, range.end())};
    return;
  }
  layout.written.emplace_back(segment, Interval::Of(range));
}

Task<ClientError> WriteStep(OpenFile& file, const LayoutSegment& segment, const IoStep& step,
                            Bytes data, StableHow4 how, std::vector<Receipt>& receipts) {
  const DataFile to = segment.FileOf(step, step.target, file.state.handle());
  ClientError error = segment.targets[step.target].unusable;
  for (size_t done = 0; error.ok() && done != data.size();) {
    const Bytes rest = data.Slice(done);
    const ClientOr<DataWritten> written =
        co_await to.server->Write(to, file.state, step.target_offset + done, rest, how);
    error = written.error();
    if (!written.ok()) break;
    done += written->count;
    if (written->verifier)
      Add(receipts, {segment.commits_through_metadata ? DataFile() : to, *written->verifier});
  }
  if (!error.ok())
    file.engine.layouts.Failed(file.shared, to, NfsOpnum4::kWrite, step.range, error);
  co_return error;
}

// Writes a first part of `entry`, and takes that off it if every mirror has it.
Task<ClientError> WriteSteps(OpenFile& file, SegmentPtr segment, Journal::Entry& entry,
                             StableHow4 how) {
  SharedFile& shared = *file.shared;
  FileLayout& layout = shared.layout;
  const FileLayout::Use use(layout);
  const std::vector<IoStep> steps = segment->Plan(StepKind::kWrite, entry.range());
  std::vector<Receipt> receipts;
  const std::function<Task<ClientError>(size_t)> write = [&](size_t index) {
    const FileRange range = steps[index].range;
    return WriteStep(file, *segment, steps[index], entry.Part(range.offset, range.end()).data, how,
                     receipts);
  };
  const ClientError error = co_await InParallel(steps.size(), steps.size(), write);
  // Not before now: the commit that takes a receipt answers for its entry.
  for (const Receipt& receipt : receipts) Add(layout.receipts, receipt);
  NFSXDR_CO_TRY(error);
  const Journal::Entry done = entry.Part(entry.offset, steps.back().range.end());
  shared.has_written_layouts = true;
  shared.journal.Remove(done.range());
  layout.journal.Add(done, 0);
  NoteWritten(layout, segment, done.range());
  file.state.info().size = std::max(file.state.info().size, done.end());
  entry = entry.Part(done.end(), entry.end());
  co_return ClientError();
}

Task<ClientError> CommitReceipt(std::shared_ptr<SharedFile> file, const Receipt& receipt) {
  Engine& engine = file->engine;
  const DataFile& on = receipt.file;
  // It would keep the writes that are to replace its own waiting for a second timeout.
  if (on.server != nullptr && engine.now < on.server->down_until) {
    ClientError down = on.server->why_down;
    engine.layouts.Failed(file, on, NfsOpnum4::kCommit, kWholeFile, down);
    co_return down;
  }
  Task<ClientOr<Verifier4>> commit =
      on.server != nullptr ? on.server->Commit(on) : CommitFile(engine.session, file->handle);
  const ClientOr<Verifier4> verifier = co_await commit;
  ClientError error = verifier.error();
  if (error.ok() && *verifier != receipt.verifier) {
    // A mirror that has lost data differs from the others, so the metadata server must know.
    error = {ClientError::Kind::kRefused, "COMMIT: the server has restarted", Nfsstat4::kIo};
  }
  if (!error.ok() && on.server != nullptr)
    engine.layouts.Failed(file, on, NfsOpnum4::kCommit, kWholeFile, error);
  co_return error;
}

Task<ClientError> SendLayoutCommit(SharedFile& file, Interval written) {
  ClientSession& session = file.engine.session;
  Compound commit(session, Compound::Effect::kRepeatable, [&](ClientRequest& request) {
    request.compound().Add(Putfh4Args{file.handle});
    request.compound().Add(
        Layoutcommit4Args{.offset = written.begin,
                          .length = written.end - written.begin,
                          .stateid = file.layout.StateidIn(session),
                          .last_write_offset = Newoffset4::Offset(written.end - 1),
                          .layoutupdate = {file.layout.type}});
  });
  co_return co_await commit.Run();
}

Task<ClientError> Commit(std::shared_ptr<SharedFile> file) {
  FileLayout& layout = file->layout;
  const uint64_t last = layout.journal.last_serial();
  const std::vector<Receipt> receipts = std::exchange(layout.receipts, {});
  const auto written = std::exchange(layout.written, {});
  const std::function<Task<ClientError>(size_t)> commit = [&](size_t index) {
    return CommitReceipt(file, receipts[index]);
  };
  ClientError error = co_await InParallel(receipts.size(), receipts.size(), commit);
  for (const auto& each : written) {
    if (error.ok() && each.first->needs_layoutcommit)
      error = co_await SendLayoutCommit(*file, each.second);
  }
  layout.journal.RemoveIf([&](Journal::Entry entry) {
    if (entry.serial > last) return false;
    entry.verifier.reset();
    if (!error.ok()) file->journal.Add(std::move(entry), 0);
    return true;
  });
  if (error.ok()) {
    layout.setbacks = 0;
  } else {
    // A metadata server that cannot be reached is waited for again only to report a failure.
    file->engine.layouts.GiveUp(
        file, error.kind != ClientError::Kind::kConnection || !layout.failures.empty());
  }
  co_return ClientError();
}

}  // namespace

Task<ClientError> SendThroughLayout(FilePtr file, Journal::Entry& entry, StableHow4 how) {
  SharedFile& shared = *file->shared;
  // Two servers must not both have unstable data for the same bytes: either could be stored last.
  if (const uint64_t failed = shared.failed_writes; failed != shared.failed_writes_committed) {
    NFSXDR_CO_TRY(co_await CommitFile(file->engine.session, shared.handle));
    shared.failed_writes_committed = std::max(shared.failed_writes_committed, failed);
  }
  while (!entry.data.empty() && !shared.journal.Overlaps(entry.range())) {
    const FileRange range = entry.range();
    const ClientOr<SegmentPtr> segment =
        co_await file->engine.layouts.FindSegment(file, StepKind::kWrite, range);
    NFSXDR_CO_TRY(segment);
    if (*segment == nullptr || shared.journal.Overlaps(range)) break;
    // If cancelling could stop it halfway, the mirrors would differ.
    Task<ClientError> write = WriteSteps(*file, *segment, entry, how);
    const ClientError error = co_await Uncancellable(write, Stake::kChange);
    if (!error.ok()) break;
  }
  if (!shared.layout.journal.Overlaps(entry.range())) co_return ClientError();
  co_return co_await CommitLayoutWrites(file->shared);
}

Task<ClientError> CommitLayoutWrites(std::shared_ptr<SharedFile> file) {
  FileLayout& layout = file->layout;
  NFSXDR_CO_TRY(co_await Until([&] { return !layout.committing; }));
  if (layout.receipts.empty() && layout.written.empty()) co_return ClientError();
  layout.committing = true;
  Task<ClientError> commit = Commit(file);
  co_await Uncancellable(commit, Stake::kNothing);
  layout.committing = false;
  co_return ClientError();
}

}  // namespace nfsxdr::internal::remote
