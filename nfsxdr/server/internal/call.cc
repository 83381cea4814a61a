// The course of a call, who makes it, and the steps that many operations share.
#include "nfsxdr/server/internal/call.h"

#include <utility>

namespace nfsxdr::internal::serving {
namespace {

constexpr size_t kPageAlignment = 4096;

iovec AlignedPages(void* memory, size_t size) {
  size_t room = size + kPageAlignment;
  return {std::align(kPageAlignment, size, memory, room), size};
}

}  // namespace

ReplySpace::ReplySpace(size_t size)  // NOLINT(*-member-init)
    : pages(new std::byte[size + kPageAlignment]),
      page_list{AlignedPages(pages.get(), size)},
      buffer({.scratch = scratch,
              .fragments = fragments,
              .pages = page_list,
              .externals = externals}) {}

Call::Call(Service& service)
    : ReplySpace(service.options.sessions.max_message_size),
      SessionCall(service.sessions, buffer),
      service_(service),
      files_(service.can.files) {}

Strand::Pause Call::Start(CallOrigin& origin, std::shared_ptr<std::byte> memory,
                          std::span<const std::byte> request,
                          std::chrono::steady_clock::time_point now) {
  origin_ = &origin;
  request_memory_ = std::move(memory);
  had_session_ = false;
  serves_only_data_ = service_.serves_only_data;
  served_ = Serve(request, now, origin.number);
  return Continue();
}

Strand::Pause Call::Continue() {
  while (served_ == Served::kPaused) {
    if (const Pause pause = Advance(); pause != Pause::kNone) return pause;
    changes_.clear();
    EndOperation(End());
    served_ = Resume();
  }
  return Pause::kNone;
}

void Call::Clear() {
  request_memory_.reset();
  lender_.reset();
}

// To the kernel an id of all ones means "unchanged", so nobody may claim it.
void Call::OnCall(const CallHeader& /*header*/, const AuthsysParms* user) {
  const Trust trust = origin_->peer.trust;
  caller_ = {};
  if (user != nullptr && trust != Trust::kNobody) {
    const auto believed = [&](uint32_t id) {
      return id == UINT32_MAX || (id == 0 && trust != Trust::kAll) ? kNobody : id;
    };
    size_t count = 0;
    for (const uint32_t group : user->gids) groups_[count++] = believed(group);
    caller_ = {believed(user->uid), believed(user->gid), std::span(groups_).first(count)};
  }
  SetPrincipal(caller_.uid);
}

void Call::OnReply(const FinishedReply& /*reply*/) {
  if (std::exchange(outdates_changes_, false)) OutdateChanges(buffer);
  ++service_.counters.compounds;
  if (!buffer.externals().empty()) ++service_.counters.sendfiles;
  had_session_ = has_session();
}

void Call::Observe(Nfsstat4 status) {
  service_.options.observe({operation_.first, status,
                            std::chrono::steady_clock::now() - operation_.second, client_id(),
                            caller_.uid});
}

Nfsstat4 Call::Blame(const char* line) {
  Report(line);
  return Nfsstat4::kServerfault;
}

ServedFile Call::ServedFileOf(const FileStat& stat) const {
  return {MakeHandle(service_.traits.root, stat.id, stat.type), WireType(stat.type)};
}

Nfsstat4 Call::CheckId(const FileStat& stat) {
  if (stat.id.number != 0) return Nfsstat4::kOk;
  return Blame("a call gets SERVERFAULT: the FileSystem gave a FileStat no id");
}

// The session layer went by the type in the handle, which is only the client's word.
Nfsstat4 Call::CheckStat(const ServedFile& file, const FileStat& stat) {
  NFSXDR_RETURN_IF_FAILED(CheckId(stat));
  const FileId id = IdInHandle(file.handle);
  if (id == service_.traits.root && (stat.id != id || stat.type != FileType::kDirectory))
    return Blame("a call gets SERVERFAULT: Stat() of traits().root must give that directory");
  return stat.id == id && WireType(stat.type) == file.type ? Nfsstat4::kOk : Nfsstat4::kStale;
}

Task Call::Look(const ServedFile& file, FileStat& stat) {
  NFSXDR_ASK(files_.Stat(caller_, IdInHandle(file.handle), Into(stat)));
  co_return CheckStat(file, stat);
}

Task Call::Require(const FileStat& file, uint32_t rights) {
  uint32_t granted = 0;
  NFSXDR_ASK(files_.Access(caller_, file, rights, Into(granted)));
  co_return (rights & ~granted) == 0 ? Nfsstat4::kOk : Nfsstat4::kAccess;
}

// A client must read a program to run it (RFC 5661 §6.2.1.3.1).
Task Call::RequireToOpen(const FileStat& file, uint32_t access) {
  const uint32_t to_read = (access & kOpen4ShareAccessRead) != 0 ? kMayRead | kMayExecute : 0;
  const uint32_t to_write = (access & kOpen4ShareAccessWrite) != 0 ? kMayWrite : 0;
  uint32_t granted = 0;
  NFSXDR_ASK(files_.Access(caller_, file, to_read | to_write, Into(granted)));
  const bool allowed = (to_read == 0 || (granted & to_read) != 0) && (to_write & ~granted) == 0;
  co_return allowed ? Nfsstat4::kOk : Nfsstat4::kAccess;
}

// As with a descriptor, an open keeps the rights that it was made with.
Task Call::PrepareIo(const ServedFile& file, const Stateid4& stateid, uint32_t access,
                     FileStat& stat) {
  if (serves_only_data_) NFSXDR_TRY(co_await RequirePass(access == kOpen4ShareAccessWrite));
  if (access == kOpen4ShareAccessWrite) NFSXDR_TRY(RequireWritable());
  NFSXDR_ASK(files_.StatForIo(caller_, IdInHandle(file.handle), Into(stat)));
  NFSXDR_TRY(CheckStat(file, stat));
  if (!IsOpenFor(file, stateid, access)) NFSXDR_TRY(co_await RequireToOpen(stat, access));
  if (access != kOpen4ShareAccessWrite || !service_.delegates()) co_return Nfsstat4::kOk;
  // Even under an open, which may end before the write does.
  co_return co_await AwaitReturns(stat.id, KindsOf(StateKind::kDelegation));
}

Task Call::Sync(FileId file, bool data_only) {
  if (!service_.can.syncs) co_return Nfsstat4::kOk;
  const bool leads = service_.syncs.Join(file, data_only, Into());
  const Nfsstat4 status = co_await Answered();
  if (!leads) co_return status;
  co_await RestOfBatch();
  SyncRounds::Round round(service_.syncs, file);
  try {
    files_.Sync(caller_, file, round.data_only, Into());
  } catch (...) {  // NOLINT(bugprone-empty-catch): its Done has failed, which is counted below.
  }
  round.status = co_await Answered();
  // Linux reports a failed write-back once and drops the pages, so a later sync would succeed.
  if (round.status != Nfsstat4::kOk) ++service_.failed_syncs;
  co_return round.status;
}

Task Call::Settle(const FileStat& before, ChangeInfo4& info) {
  info.before = ChangeOf(service_, before);
  ++service_.changes;
  NFSXDR_TRY(co_await Sync(before.id));
  FileStat after;
  files_.Stat(caller_, before.id, Into(after));
  const Nfsstat4 status = co_await Answered();
  info.after = status == Nfsstat4::kOk ? ChangeOf(service_, after) : info.before + 1;
  co_return Nfsstat4::kOk;
}

}  // namespace nfsxdr::internal::serving
