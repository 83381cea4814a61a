// The operations that change a file.
#include <sys/stat.h>

#include "nfsxdr/server/internal/call.h"

namespace nfsxdr::internal::serving {

// Comes before the change, so that no program with new bytes ever has the old rights.
Task Call::DropSetId(FileStat& file, bool even_for_root) {
  if (SetIdBitsOf(file) == 0 || service_.traits.enforces_posix ||
      (caller_.uid == 0 && !even_for_root)) {
    co_return Nfsstat4::kOk;
  }
  file.mode &= ALLPERMS & ~SetIdBitsOf(file);
  const StatChanges changes = {.mode = file.mode};
  files_.SetStat(caller_, file.id, changes, Into());
  co_return co_await Answered();
}

// A failure that another call's sync met may have been that of these writes.
Task Call::SyncWrites(FileId file, bool data_only, uint64_t failures) {
  NFSXDR_TRY(co_await Sync(file, data_only));
  co_return service_.failed_syncs == failures ? Nfsstat4::kOk : Nfsstat4::kDelay;
}

// The verifier is taken before the write, and in COMMIT after the sync, so that a loss between the
// two always shows.
Task Call::Run(Write4Args args, PendingAnswer<Write4Res> answer) {
  NFSXDR_TRY(co_await PrepareIo(current(), args.stateid, kOpen4ShareAccessWrite, fetched_));
  if (FileRange{args.offset, args.data.size()}.end() > INT64_MAX) co_return Nfsstat4::kFbig;
  const uint64_t failures = service_.failed_syncs;
  size_t written = 0;
  if (!args.data.empty()) {
    if (SetIdBitsOf(fetched_) != 0) NFSXDR_TRY(co_await DropSetId(fetched_));
    // A request is one block of memory.
    const std::span<const std::byte> data = *args.data.chunks().begin();
    NFSXDR_ASK(files_.Write(caller_, fetched_.id, args.offset, data, Into(written)));
    if (written == 0 || written > data.size())
      co_return Blame("a WRITE gets SERVERFAULT: Write() gave a count of 0, or beyond its data");
    ++service_.changes;
  }
  if (args.stable != StableHow4::kUnstable)
    NFSXDR_TRY(co_await SyncWrites(fetched_.id, args.stable == StableHow4::kDataSync, failures));
  service_.counters.written_bytes += written;
  answer.Reply(Write4Res::Ok({static_cast<Count4>(written),
                              service_.can.syncs ? args.stable : StableHow4::kFileSync,
                              service_.VerifierAfter(failures)}));
  co_return Nfsstat4::kOk;
}

// Where nothing can be written, nothing is left to commit.
Task Call::Run(Commit4Args args, PendingAnswer<Commit4Res> answer) {
  if (args.offset > UINT64_MAX - args.count) co_return Nfsstat4::kInval;
  if (serves_only_data_) NFSXDR_TRY(co_await RequirePass(/*to_write=*/false));
  NFSXDR_ASK(files_.StatForIo(caller_, IdInHandle(current().handle), Into(fetched_)));
  NFSXDR_TRY(CheckStat(current(), fetched_));
  if (!service_.read_only) NFSXDR_TRY(co_await Sync(fetched_.id));
  answer.Reply(Commit4Res::Ok({service_.VerifierAfter(service_.failed_syncs)}));
  co_return Nfsstat4::kOk;
}

// Adds each attribute that it sets to `set`. The owner, the likeliest to be refused, goes first.
Task Call::Apply(FileStat& file, const WantedChanges& wanted, Bitmap& set) {
  StatChanges step;
  if (wanted.owner || wanted.group) {
    NFSXDR_TRY(co_await DropSetId(file, /*even_for_root=*/true));
    step = {.owner = wanted.owner, .group = wanted.group};
    NFSXDR_ASK(files_.SetStat(caller_, file.id, step, Into()));
    set = set | (wanted.mask & Bitmap{Attr::kOwner, Attr::kOwnerGroup});
  }
  if (wanted.mode) {
    step = {.mode = wanted.mode};
    if (file.type != FileType::kSymlink) NFSXDR_ASK(files_.SetStat(caller_, file.id, step, Into()));
    file.mode = *wanted.mode;
    set = set | Bitmap{Attr::kMode};
  }
  if (wanted.size) {
    NFSXDR_TRY(co_await DropSetId(file));
    step = {.size = wanted.size};
    NFSXDR_ASK(files_.SetStat(caller_, file.id, step, Into()));
    set = set | Bitmap{Attr::kSize};
  }
  // A new size has moved the time already, which someone who is not the owner could not.
  if (wanted.accessed || (wanted.modified && !(wanted.size && wanted.times_are_now))) {
    step = {.accessed = wanted.accessed,
            .modified = wanted.modified,
            .times_are_now = wanted.times_are_now};
    NFSXDR_ASK(files_.SetStat(caller_, file.id, step, Into()));
  }
  set = set | (wanted.mask & Bitmap{Attr::kTimeAccessSet, Attr::kTimeModifySet});
  ++service_.changes;
  co_return Nfsstat4::kOk;
}

// The result names what was set, even if the rest then failed (RFC 5661 §18.30.3).
Task Call::Run(Setattr4Args args, PendingAnswer<Setattr4Res> answer) {
  NFSXDR_TRY(RequireWritable());
  WantedChanges wanted;
  NFSXDR_TRY(wanted.Parse(args.obj_attributes, minor_version()));
  FileStat file;
  if (wanted.size) {
    NFSXDR_TRY(co_await PrepareIo(current(), args.stateid, kOpen4ShareAccessWrite, file));
  } else {
    NFSXDR_TRY(co_await Look(current(), file));
  }
  NFSXDR_TRY(wanted.Permit(caller_, file));
  if (!wanted.size && (wanted.accessed || wanted.modified) && caller_.uid != file.owner) {
    // A client sets the times of a file that it has just made, which may have got another owner.
    const auto open = std::static_pointer_cast<OpenCounts::Hold>(FindOpenObject(current().handle));
    if (open == nullptr || open->writer != caller_.uid)
      NFSXDR_TRY(co_await Require(file, kMayWrite));
  }
  NFSXDR_TRY(co_await MakeWay(file, /*ends_layouts=*/wanted.size.has_value()));
  Setattr4Res result;
  result.status = co_await Apply(file, wanted, result.attrsset);
  if (!result.attrsset.empty()) {
    const Nfsstat4 synced = co_await Sync(file.id);
    if (result.status == Nfsstat4::kOk) result.status = synced;
  }
  answer.Reply(result);
  co_return result.status;
}

// No COMMIT follows these, so they are stable at once.
Task Call::ChangeSpace(Stateid4 stateid, FileRange range, bool punches) {
  NFSXDR_TRY(co_await PrepareIo(current(), stateid, kOpen4ShareAccessWrite, fetched_));
  if (range.end() > INT64_MAX) co_return Nfsstat4::kFbig;
  if (range.length == 0) co_return Nfsstat4::kInval;
  NFSXDR_TRY(co_await DropSetId(fetched_));
  const uint64_t failures = service_.failed_syncs;
  NFSXDR_ASK((files_.*(punches ? &FileSystem::Punch : &FileSystem::Allocate))(caller_, fetched_.id,
                                                                              range, Into()));
  ++service_.changes;
  co_return co_await SyncWrites(fetched_.id, false, failures);
}

Task Call::Run(Allocate4Args args, PendingAnswer<Allocate4Res> answer) {
  const FileRange range = {args.offset, args.length};
  NFSXDR_TRY(co_await ChangeSpace(args.stateid, range, /*punches=*/false));
  answer.Reply({Nfsstat4::kOk});
  co_return Nfsstat4::kOk;
}

Task Call::Run(Deallocate4Args args, PendingAnswer<Deallocate4Res> answer) {
  const FileRange range = {args.offset, args.length};
  NFSXDR_TRY(co_await ChangeSpace(args.stateid, range, /*punches=*/true));
  answer.Reply({Nfsstat4::kOk});
  co_return Nfsstat4::kOk;
}

}  // namespace nfsxdr::internal::serving
