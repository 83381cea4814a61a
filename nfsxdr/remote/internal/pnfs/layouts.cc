#include "nfsxdr/remote/internal/pnfs/layouts.h"

#include <algorithm>
#include <deque>

#include "nfsxdr/pnfs/receipt.h"
#include "nfsxdr/remote/internal/operations.h"
#include "nfsxdr/remote/internal/pnfs/layout_io.h"
#include "nfsxdr/session/client/internal/opens.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal::remote {
namespace {

using std::chrono::milliseconds;
using Kind = ClientError::Kind;

constexpr milliseconds kRestAfterConflict(100);
constexpr milliseconds kRestAfterFailure(1000);

bool IsSpoken(Layouttype4 type) {
  return type == Layouttype4::kFiles || type == Layouttype4::kFlexFiles;
}

// Whether a data server's refusal says that the layout, or the open, is no longer good.
bool MeansFenced(Nfsstat4 status) {
  return MeansLostOpen(status) || status == Nfsstat4::kAccess || status == Nfsstat4::kPerm ||
         status == Nfsstat4::kStale || status == Nfsstat4::kBadhandle ||
         status == Nfsstat4::kFhexpired || status == Nfsstat4::kPnfsNoLayout;
}

// For a layout or a device, within what any reply may take.
Count4 MaxCount(const ClientSession& session) {
  return std::clamp<Count4>(session.io_size(), 4096, 60 << 10);
}

SegmentPtr SegmentFor(const FileLayout& layout, StepKind kind, uint64_t offset) {
  const auto found = std::find_if(layout.segments.rbegin(), layout.segments.rend(),
                                  [&](const SegmentPtr& each) { return each->Maps(kind, offset); });
  return found != layout.segments.rend() ? *found : nullptr;
}

}  // namespace

void FileLayout::Saw(const Stateid4& given) {
  if (!stateid || stateid->other != given.other ||
      static_cast<int32_t>(given.seqid - stateid->seqid) > 0) {
    stateid = given;
  }
}

Stateid4 FileLayout::StateidIn(const ClientSession& session) const {
  return stateid && clientid == session.clientid() ? *stateid : Stateid4{.seqid = UINT32_MAX};
}

std::vector<std::shared_ptr<SharedFile>> Layouts::FilesWithLayouts() const {
  std::vector<std::shared_ptr<SharedFile>> files;
  for (const auto& [handle, known] : engine_.files) {
    if (auto file = known.lock(); file->layout.is_held()) files.push_back(std::move(file));
  }
  return files;
}

bool Layouts::holds_any() const { return granted != 0 && !FilesWithLayouts().empty(); }

void Layouts::Rest(FileLayout& layout, milliseconds first) const {
  const milliseconds rest =
      std::min<milliseconds>(first * (1 << std::min(layout.setbacks++, 10U)), kDownTime);
  for (ClientTime& until : layout.rests_until) until = std::max(until, engine_.now + rest);
}

void Layouts::Note(const ClientError& failure) {
  ++failures;
  latest_failure = failure.message;
  if (latest_failure.ends_with(Name(AuthStat::kTooweak)))
    latest_failure += " (the data server may require TLS, or a port below 1024)";
}

// ---- Getting ----

bool Layouts::MayAsk(const OpenFile& file, StepKind kind, uint64_t end) const {
  // While one of these is up, the client would not hear that a new layout is taken away.
  constexpr uint32_t kDeaf =
      kSeq4StatusCbPathDown | kSeq4StatusCbPathDownSession | kSeq4StatusRecallableStateRevoked;
  const uint64_t size = std::max(file.state.info().size, kind == StepKind::kWrite ? end : 0);
  return size > options_.small_file && engine_.now >= file.shared->layout.rest_until(kind) &&
         (session_.status_flags() & kDeaf) == 0 && !returns_in_bulk_;
}

// What an open may not do is left to the metadata server to refuse.
bool Layouts::MayUse(const OpenFile& file, StepKind kind, uint64_t end) const {
  return may_apply() && (kind == StepKind::kWrite ? file.writes_layouts : file.reads_layouts) &&
         !file.state.has_lost_lock() && (file.shared->layout.is_held() || MayAsk(file, kind, end));
}

Task<ClientOr<SegmentPtr>> Layouts::FindSegment(FilePtr file, StepKind kind, FileRange range) {
  constexpr int kMaxSteps = 6;
  FileLayout& layout = file->shared->layout;
  for (int steps = 0; steps < kMaxSteps; ++steps) {
    NFSXDR_CO_TRY(co_await Until([&] {
      return !layout.returning && (!layout.getting || SegmentFor(layout, kind, range.offset));
    }));
    if (!MayUse(*file, kind, range.end()) || layout.owes_return()) break;
    file->has_used_layouts = true;
    if (SegmentPtr segment = SegmentFor(layout, kind, range.offset)) {
      if (session_.has_fresh_lease(engine_.now)) co_return segment;
      NFSXDR_CO_TRY(co_await op::Ping(engine_));
      continue;
    }
    if (!MayAsk(*file, kind, range.end())) break;
    engine_.Spawn(Get(file, kind, range.offset));
    NFSXDR_CO_TRY(co_await Until([&] { return !layout.getting; }));
    if (layout.get_error.kind == Kind::kConnection) co_return layout.get_error;
  }
  co_return SegmentPtr();
}

// A request of its own, since others wait for it too.
Task<ClientError> Layouts::Get(FilePtr file, StepKind kind, uint64_t offset) {
  FileLayout& layout = file->shared->layout;
  layout.getting = true;
  layout.file_system = file->state.info().file_system;
  layout.get_error = co_await AddSegments(*file, kind, offset);
  layout.getting = false;
  const ClientError& error = layout.get_error;
  if (error.ok()) co_return ClientError();
  if (error.kind == Kind::kBadReply) Note(error);
  const bool is_lost = MeansLostOpen(error.status);
  if (is_lost || error.kind == Kind::kCancelled || error.status == Nfsstat4::kLayouttrylater ||
      error.status == Nfsstat4::kRecallconflict) {
    Rest(layout, kRestAfterConflict);
  } else {
    layout.rest_until(kind) = engine_.now + kDownTime;
  }
  if (is_lost || error.kind != Kind::kRefused) GiveBack(file->shared);
  co_return ClientError();
}

Task<ClientOr<Layouttype4>> Layouts::TypeFor(const OpenFile& file) {
  const Fsid4& id = file.state.info().file_system;
  const std::pair key = {id.major, id.minor};
  if (const auto found = types_.find(key); found != types_.end()) co_return found->second;
  Compound get(engine_.session, Compound::Effect::kNone, [&](ClientRequest& request) {
    request.Add(Putfh4Args{file.state.handle()}, Getattr4Args{{Attr::kFsLayoutTypes}});
  });
  NFSXDR_CO_TRY(co_await get.Run());
  const auto result = get.Get<Getattr4Args>(2);
  NFSXDR_CO_TRY(result);
  Attributes got;
  Layouttype4 chosen{};
  if (DecodeAttributes(result->obj_attributes, got, {.keep_unknown_enums = true}).ok() &&
      got.if_fs_layout_types() != nullptr) {
    for (const Layouttype4 type : *got.if_fs_layout_types()) {
      if (IsSpoken(type) && !IsSpoken(chosen)) chosen = type;
    }
  }
  types_[key] = chosen;
  co_return chosen;
}

Task<ClientError> Layouts::AddSegments(OpenFile& file, StepKind kind, uint64_t offset) {
  constexpr size_t kMaxSegments = 64;
  FileLayout& layout = file.shared->layout;
  const ClientOr<Layouttype4> type = co_await TypeFor(file);
  NFSXDR_CO_TRY(type);
  if (!IsSpoken(*type)) co_return ClientError::Of(Nfsstat4::kLayoutunavailable);
  if (layout.returning) co_return ClientError{Kind::kCancelled};

  Layoutget4Args args;
  args.layout_type = layout.type = *type;
  args.iomode = kind == StepKind::kWrite ? Layoutiomode4::kRw : Layoutiomode4::kRead;
  // The first request is for all of the file, which most servers grant.
  args.offset = layout.segments.empty() ? 0 : offset;
  args.length = UINT64_MAX;
  args.minlength = 1;
  args.maxcount = MaxCount(session_);
  Compound get(
      engine_.session, Compound::Effect::kRepeatable,
      [&](ClientRequest& request) {
        args.stateid = layout.stateid ? layout.StateidIn(session_) : file.state.stateid();
        request.Add(Putfh4Args{file.state.handle()}, args);
      },
      &file.state);
  layout.layoutget = &get;
  const ClientError error = co_await get.Run();
  layout.layoutget = nullptr;
  NFSXDR_CO_TRY(error);
  const auto result = get.Get<Layoutget4Args>(2);
  NFSXDR_CO_TRY(result);
  layout.clientid = session_.clientid();
  layout.Saw(result->stateid);
  ++granted;
  if (const LayoutError wrong = CheckLayoutGetResult(args, *result, 0); !wrong.ok())
    co_return BadLayout(wrong);

  const std::vector<Layout4> segments(result->layout.begin(), result->layout.end());
  for (size_t index = 0; index < std::min(segments.size(), kMaxSegments); ++index) {
    if (layout.returning) co_return ClientError{Kind::kCancelled};
    const ClientOr<SegmentPtr> segment = co_await MakeSegment(segments[index]);
    NFSXDR_CO_TRY(segment);
    // While the client holds a layout for writing, a late WRITE on a failed server is not fenced.
    for (const LayoutSegment::Target& target : (*segment)->targets) {
      if (kind != StepKind::kWrite) break;
      if (!target.unusable.ok()) co_return ClientError{Kind::kBadReply, target.unusable.message};
      if (!target.IsUp(engine_.now)) co_return ClientError{Kind::kUncertain};
    }
    if (layout.segments.size() == kMaxSegments) layout.segments.erase(layout.segments.begin());
    layout.segments.push_back(*segment);
  }
  if (SegmentFor(layout, kind, offset) == nullptr && args.offset == offset)
    co_return ClientError::Of(Nfsstat4::kLayoutunavailable);
  co_return ClientError();
}

// A device's address is sure to hold only while a layout names it, so it is asked for each time.
Task<ClientOr<SegmentPtr>> Layouts::MakeSegment(const Layout4& granted_segment) {
  const LayoutOr<std::vector<Deviceid4>> ids = DevicesOf(granted_segment);
  if (!ids.ok()) co_return BadLayout(ids.error());
  if (ids->size() > ServerPool::kMaxServers)
    co_return ClientError{Kind::kBadReply, "the layout has too many devices"};
  std::deque<Compound> calls;
  for (const Deviceid4& id : *ids) {
    const Getdeviceinfo4Args args = {id, granted_segment.content.type, MaxCount(session_)};
    calls.emplace_back(engine_.session, Compound::Effect::kNone,
                       [args](ClientRequest& request) { request.Add(args); });
  }
  const std::function<Task<ClientError>(size_t)> step = [&](size_t index) {
    return calls[index].Run();
  };
  ClientError error = co_await InParallel(calls.size(), session_.transfer_depth(), step);
  if (error.kind == Kind::kRefused) error.kind = Kind::kBadReply;
  NFSXDR_CO_TRY(error);
  std::vector<Device> devices;
  for (const Compound& call : calls) {
    const auto result = call.Get<Getdeviceinfo4Args>(1);
    NFSXDR_CO_TRY(result);
    devices.push_back({(*ids)[devices.size()], result->device_addr});
  }
  co_return LayoutSegment::Create(granted_segment, devices, servers);
}

// ---- Failures ----

void Layouts::Failed(const std::shared_ptr<SharedFile>& file, const DataFile& failed,
                     NfsOpnum4 operation, FileRange range, const ClientError& why) {
  constexpr size_t kMaxReported = 16;
  FileLayout& layout = file->layout;
  const bool is_down = why.kind != Kind::kRefused || why.status == Nfsstat4::kOk ||
                       why.status == Nfsstat4::kDelay || why.status == Nfsstat4::kGrace;
  if (is_down && failed.server != nullptr) {
    failed.server->down_until = engine_.now + kDownTime;
    failed.server->why_down = why;
  }
  const FileLayout::Failure failure = {
      range,
      {failed.device, why.status != Nfsstat4::kOk ? why.status : Nfsstat4::kNxio, operation}};
  const auto is_same = [&](const FileLayout::Failure& other) {
    return other.error == failure.error;
  };
  // A read can go on without one data server.
  const bool is_kept = operation == NfsOpnum4::kRead && !MeansFenced(why.status);
  const auto earlier = std::ranges::find_if(layout.failures, is_same);
  if (earlier != layout.failures.end()) {
    const uint64_t offset = std::min(earlier->range.offset, range.offset);
    earlier->range = {offset, std::max(earlier->range.end(), range.end()) - offset};
  } else {
    Note(failed.server != nullptr ? why.Within(failed.server->name()) : why);
    if (layout.failures.size() < kMaxReported) layout.failures.push_back(failure);
    // Only a flexible files layout has room for errors in its LAYOUTRETURN.
    if (session_.minor_version() >= 2 && (is_kept || layout.type == Layouttype4::kFiles))
      engine_.Spawn(Report(file, failure));
  }
  if (!is_kept) GiveUp(file);
}

void Layouts::GiveUp(const std::shared_ptr<SharedFile>& file, bool tells_server) {
  if (!file->layout.returning) Rest(file->layout, kRestAfterFailure);
  GiveBack(file, tells_server);
}

Task<ClientError> Layouts::Report(std::shared_ptr<SharedFile> file, FileLayout::Failure failure) {
  const FileLayout::Use use(file->layout);
  Compound report(engine_.session, Compound::Effect::kRepeatable, [&](ClientRequest& request) {
    request.compound().Add(Putfh4Args{file->handle});
    request.compound().Add(Layouterror4Args{failure.range.offset, failure.range.length,
                                            file->layout.StateidIn(session_),
                                            std::span(&failure.error, 1)});
  });
  co_return co_await report.Exchange();
}

// ---- Returning ----

void Layouts::GiveBack(const std::shared_ptr<SharedFile>& file, bool tells_server) {
  FileLayout& layout = file->layout;
  if (layout.returning || !layout.is_held()) return;
  layout.returning = true;
  // The server may be putting it off until this return.
  if (layout.layoutget != nullptr) layout.layoutget->Withdraw();
  engine_.Spawn(Return(file, tells_server));
}

Task<ClientError> Layouts::Return(std::shared_ptr<SharedFile> file, bool tells_server) {
  FileLayout& layout = file->layout;
  ++returns_;
  const auto is_unused = [&] { return !layout.getting && layout.users == 0; };
  co_await Drain(is_unused);
  layout.segments.clear();
  co_await CommitLayoutWrites(file);
  co_await Drain(is_unused);
  ClientError error;
  if (layout.stateid && tells_server) error = co_await SendReturn(*file);
  const bool is_unreachable = error.kind == Kind::kConnection;
  // With no failure to report, it is enough that a recall is told that there is no layout.
  layout.return_error = is_unreachable && !layout.failures.empty() ? error : ClientError();
  if (layout.return_error.ok()) {
    layout.stateid.reset();
    layout.failures.clear();
  }
  layout.returning = false;
  --returns_;
  // Whoever the layout was recalled for should not have to wait for a flush to see the data.
  if (tells_server && !is_unreachable && file->journal.IsSuspect(session_.sessions_made()))
    co_await CommitJournal(file);
  co_return ClientError();
}

Task<ClientError> Layouts::FinishReturn(std::shared_ptr<SharedFile> file) {
  GiveBack(file);
  NFSXDR_CO_TRY(co_await Until([&] { return !file->layout.returning; }));
  co_return file->layout.return_error;
}

Task<ClientError> Layouts::SendReturn(SharedFile& file) {
  constexpr int kMaxTries = 8;
  FileLayout& layout = file.layout;
  if (layout.clientid != session_.clientid()) co_return ClientError();
  Stateid4 sent;
  Compound give(engine_.session, Compound::Effect::kRepeatable, [&](ClientRequest& request) {
    sent = layout.StateidIn(session_);
    Layoutreturn4Args args = {false, layout.type, Layoutiomode4::kAny,
                              Layoutreturn4::File({0, UINT64_MAX, sent})};
    std::vector<FfIoerr4> errors;
    errors.reserve(layout.failures.size());
    for (const auto& [range, error] : layout.failures)
      errors.push_back({range.offset, range.length, sent, std::span(&error, 1)});
    std::byte body[2048];
    if (layout.type == Layouttype4::kFlexFiles)
      static_cast<void>(EncodeBody(FfLayoutreturn4{errors}, body, args));  // it has room for all
    request.compound().Add(Putfh4Args{file.handle});
    request.compound().Add(args);
  });
  ClientError error;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    error = co_await give.Run();
    if (error.status != Nfsstat4::kOldStateid) break;
    // A recall has raised the seqid. It may have been lost on its way.
    if (layout.stateid == sent) ++layout.stateid->seqid;
  }
  if (!MeansRevoked(error.status)) co_return error;
  Compound free(engine_.session, Compound::Effect::kRepeatable, [&](ClientRequest& request) {
    request.compound().Add(FreeStateid4Args{layout.StateidIn(session_)});
  });
  co_return co_await free.Run();
}

// The server waits for this, even once each file's layout is back (RFC 5661 §12.5.5.1).
Task<ClientError> Layouts::ReturnInBulk(CbLayoutrecall4Args recall, NfsFh4 within) {
  returns_in_bulk_ = true;
  co_await Drain([&] { return returns_ == 0; });
  ++returns_;
  const bool is_all = recall.recall.if_fsid() == nullptr;
  Compound give(engine_.session, Compound::Effect::kRepeatable, [&](ClientRequest& request) {
    if (!is_all) request.compound().Add(Putfh4Args{within});
    request.compound().Add(Layoutreturn4Args{
        false, recall.type, recall.iomode,
        Layoutreturn4(is_all ? LayoutreturnType4::kAll : LayoutreturnType4::kFsid)});
  });
  co_await give.Exchange();
  --returns_;
  returns_in_bulk_ = false;
  co_return ClientError();
}

// A recall that crosses a LAYOUTGET needs no DELAY: what that brings goes back unused.
Nfsstat4 Layouts::Recall(const CbLayoutrecall4Args& recall) {
  // It is a layout of the program's own, which this client cannot say is no longer in use.
  if (!IsSpoken(recall.type)) return Nfsstat4::kUnknownLayouttype;
  const LayoutrecallFile4* const one = recall.recall.if_layout();
  const Fsid4* const file_system = recall.recall.if_fsid();
  if (one == nullptr && returns_in_bulk_) return Nfsstat4::kDelay;
  std::optional<NfsFh4> found;
  for (const std::shared_ptr<SharedFile>& file : FilesWithLayouts()) {
    FileLayout& layout = file->layout;
    if ((one != nullptr && one->fh != file->handle) ||
        (file_system != nullptr && *file_system != layout.file_system)) {
      continue;
    }
    if (one != nullptr && !layout.stateid) {
      layout.type = recall.type;
      layout.clientid = session_.clientid();
    }
    if (one != nullptr && (!layout.stateid || layout.stateid->other == one->stateid.other))
      layout.Saw(one->stateid);
    found = file->handle;
    Rest(layout, kRestAfterConflict);
    GiveBack(file);
  }
  if (!found) return Nfsstat4::kNomatchingLayout;
  ++recalls;
  if (one == nullptr) engine_.Spawn(ReturnInBulk(recall, *found));
  return Nfsstat4::kOk;
}

Nfsstat4 Layouts::OnCallback(const NfsCbArgop4& callback) {
  switch (callback.argop()) {
    case NfsCbOpnum4::kLayoutrecall:
      return Recall(*callback.if_layoutrecall());
    case NfsCbOpnum4::kRecallAny:
    case NfsCbOpnum4::kNotifyDeviceid:
      LoseAll();
      return Nfsstat4::kOk;
    case NfsCbOpnum4::kNotify:
    case NfsCbOpnum4::kOffload:
      return Nfsstat4::kBadStateid;  // no directory is delegated, and no copy left running
    default:
      return Nfsstat4::kOk;  // news of what the client does not wait for
  }
}

void Layouts::LoseAll() {
  losses_ = session_.state_losses();
  types_.clear();
  for (const std::shared_ptr<SharedFile>& file : FilesWithLayouts()) GiveBack(file);
}

}  // namespace nfsxdr::internal::remote
