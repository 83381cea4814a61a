// pNFS layouts (RFC 5661 §12, §13; RFC 8435). The storage says where a range lives, and the session
// layer keeps who holds what.
#include <utility>
#include <vector>

#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/pnfs/device_info.h"
#include "nfsxdr/pnfs/receipt.h"
#include "nfsxdr/server/internal/call.h"

namespace nfsxdr::internal::serving {
namespace {

struct HeldByLayout {
  std::shared_ptr<void> of_storage;
  std::vector<DevicePtr> devices;
};

}  // namespace

Nfsstat4 Call::CheckLayoutType(Layouttype4 type) const {
  if (service_.traits.layouts == LayoutKind::kNone) return Nfsstat4::kNotsupp;
  return type == service_.layout_type ? Nfsstat4::kOk : Nfsstat4::kUnknownLayouttype;
}

// An open keeps its rights here, but a data server knows no opens. So the caller must have those
// rights now, and a writer can read too.
Task Call::RequireForLayout(bool to_write) {
  NFSXDR_TRY(co_await Look(current(), fetched_));
  if (fetched_.links == 0 ||
      (to_write && (!service_.can.commits_placed || SetIdBitsOf(fetched_) != 0))) {
    co_return Nfsstat4::kLayoutunavailable;
  }
  const Nfsstat4 status =
      co_await RequireToOpen(fetched_, to_write ? kOpen4ShareAccessBoth : kOpen4ShareAccessRead);
  co_return status == Nfsstat4::kAccess ? Nfsstat4::kLayoutunavailable : status;
}

Task Call::Run(Layoutget4Args args, PendingAnswer<Layoutget4Res> answer) {
  NFSXDR_TRY(CheckLayoutType(args.layout_type));
  NFSXDR_TRY(CheckLayoutGet(args));
  if (current().type != NfsFtype4::kReg) co_return Nfsstat4::kWrongType;
  NFSXDR_TRY(layer().CheckGrace(/*reclaims=*/false));
  StateTable& state = service_.sessions.state();
  const StateTable::Subject subject = layer().subject();
  const bool to_write = args.iomode == Layoutiomode4::kRw;
  Stateid4 stateid = ResolveStateid(args.stateid);
  LoanPart part = {.ticket = state.MakeTicket(subject.handle, StateKind::kLayout),
                   .is_writable = to_write};
  NFSXDR_TRY(state.MayGetLayout(subject, stateid, to_write));
  NFSXDR_TRY(co_await RequireForLayout(to_write));

  const PlacementRequest request = {
      {args.offset, args.length}, to_write, state.RecallOf(part.ticket)};
  Placement placement;
  files_.Locate(caller_, fetched_.id, request, Into(placement));
  Nfsstat4 status = co_await Answered();
  NFSXDR_TRY(status == Nfsstat4::kNotsupp ? Nfsstat4::kLayoutunavailable : status);
  const LayoutKind kind = service_.traits.layouts;
  if (const char* mistake = MistakeIn(placement, request, kind)) co_return Blame(mistake);
  const std::vector<DevicePtr> devices = service_.devices.Of(placement, kind);
  if (devices.empty()) {
    Report("a LAYOUTGET gets LAYOUTUNAVAILABLE: too many devices");
    co_return Nfsstat4::kLayoutunavailable;
  }
  part.range = placement.range;
  part.object = std::make_shared<HeldByLayout>(HeldByLayout{std::move(placement.held), devices});
  NFSXDR_TRY(state.GetLayout(subject, stateid, args.layout_type, part, layer().call_name()));

  LayoutBuilder builder(answer.Begin(), args,
                        {.stateid = stateid, .return_on_close = true, .file_size = fetched_.size});
  AddPlacement(builder, placement, kind, devices, current().handle);
  status = builder.Finish();
  if (status != Nfsstat4::kOk) state.UndoLayout(subject, part, stateid);
  NFSXDR_TRY(status);
  SetCurrentStateid(stateid);
  ++service_.counters.layouts;
  answer.End(status);
  co_return status;
}

// RFC 5661 §18.42.3. After a restart a client commits what it wrote under a layout that is gone.
Task Call::Run(Layoutcommit4Args args, PendingAnswer<Layoutcommit4Res> answer) {
  NFSXDR_TRY(CheckLayoutType(args.layoutupdate.type));
  if (current().type != NfsFtype4::kReg) co_return Nfsstat4::kWrongType;
  if (!CheckLayoutCommit(args).ok()) co_return Nfsstat4::kInval;
  const Offset4* last = args.last_write_offset.if_offset();
  if (last != nullptr && *last >= INT64_MAX) co_return Nfsstat4::kFbig;
  PlacedWrites writes = {.end = last != nullptr ? *last + 1 : 0};
  if (const Nfstime4* time = args.time_modify.if_time()) {
    if (time->nseconds >= kNanosecondsPerSecond) co_return Nfsstat4::kInval;
    writes.modified = {static_cast<time_t>(time->seconds), static_cast<long>(time->nseconds)};
  }
  NFSXDR_TRY(RequireWritable());
  if (args.reclaim) {
    NFSXDR_TRY(layer().CheckGrace(/*reclaims=*/true));
    NFSXDR_TRY(co_await RequireForLayout(/*to_write=*/true));
  } else {
    NFSXDR_TRY(service_.sessions.state().CheckLayout(layer().subject(),
                                                     ResolveStateid(args.stateid), writes.end));
  }
  const FileId file = IdInHandle(current().handle);
  NFSXDR_ASK(files_.CommitPlaced(caller_, file, writes, Into()));
  ++service_.changes;
  NFSXDR_TRY(co_await Sync(file));
  NFSXDR_TRY(co_await Look(current(), fetched_));
  answer.Reply(
      Layoutcommit4Res::Ok({last != nullptr ? Newsize4::Size(fetched_.size) : Newsize4()}));
  co_return Nfsstat4::kOk;
}

void Call::NoteFailures(FileRange range, const List<DeviceError4>& errors, size_t& noted) {
  constexpr size_t kMaxFailuresInAnOperation = 1024;
  for (const DeviceError4& error : errors) {
    if (++noted > kMaxFailuresInAnOperation) return;
    if (const DevicePtr device = service_.devices.Find(error.deviceid)) {
      files_.NoteFailure(IdInHandle(current().handle),
                         {device->endpoints(), range, error.opnum, error.status});
    }
  }
}

Nfsstat4 Call::CheckLayoutStateid(const Stateid4& stateid) {
  NFSXDR_RETURN_IF_FAILED(CheckLayoutType(service_.layout_type));
  return service_.sessions.state().CheckLayout(layer().subject(), ResolveStateid(stateid), {});
}

Nfsstat4 Call::ReturnLayouts(const Layoutreturn4Args& args, std::optional<Stateid4>& left) {
  NFSXDR_RETURN_IF_FAILED(CheckLayoutType(args.layout_type));
  const LayoutreturnFile4* file = args.layoutreturn.if_layout();
  if (args.reclaim) return file != nullptr ? layer().CheckGrace(true) : Nfsstat4::kInval;
  StateTable& state = service_.sessions.state();
  if (file == nullptr) {
    state.ReturnAllLayouts(layer().subject().client, args.iomode);
    return Nfsstat4::kOk;
  }
  if (file->length != UINT64_MAX && file->length > UINT64_MAX - file->offset)
    return Nfsstat4::kInval;
  // The storage hears of a mirror that is behind while the layout is still out.
  if (FfLayoutreturn4 report;
      DecodeBody(args, report).ok() && CheckLayoutStateid(file->stateid) == Nfsstat4::kOk) {
    size_t noted = 0;
    for (const FfIoerr4& failed : report.ioerr_report)
      NoteFailures({failed.offset, failed.length}, failed.errors, noted);
  }
  left = ResolveStateid(file->stateid);
  return state.ReturnLayout(layer().subject(), {file->offset, file->length}, args.iomode, left);
}

Layoutreturn4Res Call::On(const Layoutreturn4Args& args) {
  std::optional<Stateid4> left;
  const Nfsstat4 status = ReturnLayouts(args, left);
  if (status != Nfsstat4::kOk) return Layoutreturn4Res(status);
  if (left) SetCurrentStateid(*left);
  return Layoutreturn4Res::Ok(left ? LayoutreturnStateid::Stateid(*left) : LayoutreturnStateid());
}

Nfsstat4 Call::On(const Layouterror4Args& args) {
  NFSXDR_RETURN_IF_FAILED(CheckLayoutStateid(args.stateid));
  size_t noted = 0;
  NoteFailures({args.offset, args.length}, args.errors, noted);
  return Nfsstat4::kOk;
}

// Linux keeps a device, and its connections, only if it is promised notice of changes. There are
// none to give.
Step Call::On(const Getdeviceinfo4Args& args, Answer<Getdeviceinfo4Res>& answer) {
  const Nfsstat4 status = CheckLayoutType(args.layout_type);
  if (status != Nfsstat4::kOk) return answer.Fail(status);
  const DevicePtr device = service_.devices.Find(args.device_id);
  if (device == nullptr) return answer.Fail(Nfsstat4::kNoent);
  const Bitmap notices = {static_cast<uint32_t>(NotifyDeviceidType4::kChange),
                          static_cast<uint32_t>(NotifyDeviceidType4::kDelete)};
  DeviceInfoDetails details;
  Encoder& out = answer.Begin();
  const Nfsstat4 made =
      args.layout_type == Layouttype4::kFiles
          ? EncodeDeviceInfo(out, args, device->for_files(), notices, details)
          : EncodeDeviceInfo(out, args, device->for_flexible_files(), notices, details);
  if (made == Nfsstat4::kToosmall) return answer.Reply(Getdeviceinfo4Res::Toosmall(details.needed));
  return answer.End(made);
}

// Clients quietly go back to the metadata server, so only a report shows a data server's mistake.
Nfsstat4 Call::AdmitHandleOfLayout(const NfsFh4& handle) {
  const NfsFh4 plain = Bytes(handle.span().first(sizeof(HandleWords)));
  FileType type{};
  const bool is_ours =
      CheckHandle(service_.traits.root, plain, type) == Nfsstat4::kOk && type == FileType::kRegular;
  if (!service_.options.is_data_server) {
    if (is_ours) Report("a layout's filehandle is refused: this is not a data server");
    return Nfsstat4::kBadhandle;
  }
  serves_only_data_ = true;
  if (!is_ours)
    Report("a layout's filehandle is refused: it is of other files than are served here");
  return is_ours ? Nfsstat4::kOk : Nfsstat4::kStale;
}

Task Call::RequirePass(bool to_write) {
  const NfsFh4& handle = current().handle;
  if (!HasPass(handle)) co_return Nfsstat4::kOk;
  files_.CheckPass(IdInHandle(handle), PassIn(handle), to_write, Into());
  const Nfsstat4 status = co_await Answered();
  if (status == Nfsstat4::kAccess) {
    Report("a layout's filehandle is refused: the layout has ended, or cannot be seen from here");
    co_return Nfsstat4::kPnfsNoLayout;
  }
  if (status == Nfsstat4::kOk && to_write && service_.read_only)
    Report("a write under a layout is refused: this data server is not writable");
  co_return status;
}

}  // namespace nfsxdr::internal::serving
