// The layouts and callbacks of a SimulatedCluster.
#include <algorithm>
#include <utility>

#include "nfsxdr/pnfs/pnfs.h"
#include "nfsxdr/xdr/text.h"
#include "tests/client/simulated_cluster.h"

namespace nfsxdr::testing {

Nfsstat4 SimulatedCluster::CheckLayout(const Stateid4& stateid) const {
  if (revoked_ && revoked_->other == stateid.other) return Nfsstat4::kDelegRevoked;
  return layout_ && layout_->stateid.other == stateid.other &&
                 stateid.seqid <= layout_->stateid.seqid
             ? Nfsstat4::kOk
             : Nfsstat4::kBadStateid;
}

Nfsstat4 SimulatedCluster::GetLayout(const Layoutget4Args& args, Encoder& out) {
  if (!opens_.contains(args.stateid.other)) {
    if (const Nfsstat4 status = CheckLayout(args.stateid); status != Nfsstat4::kOk) return status;
  }
  if (recalled_at_) {
    ++tally_.recalls_crossed;
    return entropy_.OneIn(2) ? Nfsstat4::kRecallconflict : Nfsstat4::kDelay;
  }
  if (Sometimes()) return Nfsstat4::kLayouttrylater;
  if (args.layout_type != habits_.type) return Nfsstat4::kUnknownLayouttype;
  ++tally_.layouts;
  if (layout_) {
    ++layout_->stateid.seqid;
  } else {
    layout_ = {NewStateid()};
  }
  layout_->is_writable = layout_->is_writable || args.iomode == Layoutiomode4::kRw;

  Layout4 layout = {.length = UINT64_MAX, .iomode = args.iomode};
  if (habits_.segment != 0) {
    layout.offset = args.offset / habits_.segment * habits_.segment;
    layout.length = habits_.segment;
  }
  std::vector<NfsFh4> handles;
  for (size_t server = 1; server < nodes_.size(); ++server)
    handles.emplace_back(std::to_string(generation_) + "@" + std::to_string(server));
  std::byte body[2048];
  const auto unit = static_cast<uint32_t>(storage.unit);
  if (habits_.type == Layouttype4::kFiles) {
    const Nfsv41FileLayout4 files = {
        .util = unit | (habits_.dense ? kNfl4UflgDense : 0) |
                (habits_.commits_through_metadata ? kNfl4UflgCommitThruMds : 0),
        .first_stripe_index = static_cast<uint32_t>(storage.first_stripe),
        .fh_list = handles};
    static_cast<void>(EncodeBody(files, body, layout.content));
  } else {
    std::vector<FfDataServer4> servers;
    for (const NfsFh4& handle : handles) {
      const Deviceid4 device = {static_cast<std::byte>(servers.size() + 1)};
      const auto efficiency = static_cast<uint32_t>(entropy_.UpTo(1));
      servers.push_back({device, efficiency, {}, std::span(&handle, 1), "7", "8"});
    }
    std::vector<FfMirror4> mirrors;
    for (size_t first = 0; first < servers.size(); first += habits_.width)
      mirrors.push_back({std::span(servers).subspan(first, habits_.width)});
    const FfLayout4 flex = {habits_.width == 1 ? 0 : unit, mirrors,
                            (habits_.no_layoutcommit ? kFfFlagsNoLayoutcommit : 0) |
                                (habits_.no_read_io ? kFfFlagsNoReadIo : 0)};
    static_cast<void>(EncodeBody(flex, body, layout.content));
  }
  out.Put(Layoutget4Resok{true, layout_->stateid, std::span(&layout, 1)});
  // The callback may overtake this reply.
  if (Sometimes()) {
    ++tally_.recalls_crossed;
    Recall();
  }
  return Nfsstat4::kOk;
}

// The addresses are of a network that is kept for examples, and nothing connects to them.
Nfsstat4 SimulatedCluster::DescribeDevice(const Getdeviceinfo4Args& args, Encoder& out) const {
  std::vector<std::string> texts;
  std::vector<Netaddr4> addresses;
  std::vector<MultipathList4> paths;
  std::vector<uint32_t> indices;
  texts.reserve(nodes_.size());
  addresses.reserve(nodes_.size());
  for (uint32_t server = 1; server < nodes_.size(); ++server) {
    addresses.push_back({"tcp", texts.emplace_back("192.0.2.1.0." + std::to_string(server))});
    paths.emplace_back(std::span(&addresses.back(), 1));
    indices.push_back(server - 1);
  }
  Getdeviceinfo4Resok result;
  std::byte body[1024];
  const auto index = static_cast<size_t>(args.device_id[0]) - 1;
  if (habits_.type == Layouttype4::kFiles) {
    static_cast<void>(
        EncodeBody(Nfsv41FileLayoutDsAddr4{indices, paths}, body, result.device_addr));
  } else if (index < paths.size()) {
    const bool is_nfs3 = (habits_.nfs3 >> index & 1) != 0;
    const FfDeviceVersions4 version = {is_nfs3 ? 3U : 4U, is_nfs3 ? 0U : 2U, 3000, 2500};
    static_cast<void>(
        EncodeBody(FfDeviceAddr4{paths[index], std::span(&version, 1)}, body, result.device_addr));
  } else {
    return Nfsstat4::kNoent;
  }
  out.Put(result);
  return Nfsstat4::kOk;
}

Nfsstat4 SimulatedCluster::ReturnLayout(const Layoutreturn4Args& args, Encoder& out) {
  const LayoutreturnFile4* const file = args.layoutreturn.if_layout();
  if (file == nullptr) {
    if (std::exchange(awaits_bulk_return_, false)) recalled_at_.reset();
  } else {
    if (const Nfsstat4 status = CheckLayout(file->stateid); status != Nfsstat4::kOk) return status;
    if (file->stateid.seqid != layout_->stateid.seqid) return Nfsstat4::kOldStateid;
    if (!CheckLayoutReturn(args).ok()) Fault("a LAYOUTRETURN is wrong");
    if (FfLayoutreturn4 report; DecodeBody(args, report).ok() && !report.ioerr_report.empty()) {
      ++tally_.errors_reported;
      layout_->has_errors = true;
    }
    if (!layout_->has_errors && !habits_.commits_through_metadata && !storage.MirrorsAgree())
      Fault("a layout is returned with no error, but with data that is unstable or on one mirror");
    if (!layout_->has_errors) returned_generations_.insert(generation_);
    if (recalled_at_) ++tally_.recalls_answered;
  }
  if (layout_) EndLayout();
  out.Put(LayoutreturnStateid(false));
  return Nfsstat4::kOk;
}

// Fences the data servers, and makes the mirrors alike.
void SimulatedCluster::EndLayout() {
  layout_.reset();
  ++generation_;
  for (size_t server = 1; server < nodes_.size(); ++server) {
    if (entropy_.OneIn(2)) Commit(server);
    storage.disks[server - 1].cache.clear();
  }
  const std::string contents = storage.Contents();
  if (recalled_at_ && fences) {
    storage.unit = habits_.unit << entropy_.UpTo(1);
    if (habits_.type == Layouttype4::kFiles)
      storage.first_stripe = entropy_.UpTo(habits_.width - 1);
  }
  storage.Store(contents);
  if (!awaits_bulk_return_) recalled_at_.reset();
}

void SimulatedCluster::Recall(LayoutrecallType4 scope) {
  if (!layout_ || recalled_at_) return;
  recalled_at_ = now;
  awaits_bulk_return_ = scope != LayoutrecallType4::kFile;
  Layoutrecall4 what(scope);
  if (!awaits_bulk_return_) {
    ++layout_->stateid.seqid;
    what = Layoutrecall4::File({"file", 0, UINT64_MAX, layout_->stateid});
  }
  callbacks_.push_back(
      {NfsCbArgop4::Layoutrecall({habits_.type, Layoutiomode4::kAny, true, what})});
}

void SimulatedCluster::Revoke() {
  awaits_bulk_return_ = false;
  if (layout_) {
    ++tally_.revocations;
    revoked_ = layout_->stateid;
    EndLayout();
  }
  recalled_at_.reset();
}

void SimulatedCluster::Tick() {
  if (now < wake_time()) return;
  if (!loses_callbacks) Fault("a recall is not answered");
  Revoke();
  // It sends the callback that it may have lost again, since its slot is of no use until then.
  if (!callbacks_.empty()) callbacks_.front().is_sent = false;
}

void SimulatedCluster::ExpireLease() {
  Revoke();
  revoked_.reset();
  nodes_[kMetadata] = {.verifier = nodes_[kMetadata].verifier, .sessions = {}};
  opens_.clear();
  delegations_.clear();
  callbacks_.clear();
  last_callback_.clear();
  back_connection_ = 0;
}

void SimulatedCluster::Disconnected(uint64_t connection) {
  if (connection != back_connection_) return;
  back_connection_ = 0;
  if (!callbacks_.empty()) callbacks_.front().is_sent = false;
}

void SimulatedCluster::ReplayCallback() { replays_ = true; }

std::string SimulatedCluster::TakeCallback(uint64_t connection) {
  if (connection != back_connection_) return "";
  if (std::exchange(replays_, false) && !last_callback_.empty()) return last_callback_;
  if (callbacks_.empty() || std::exchange(callbacks_.front().is_sent, true)) return "";
  Callback& callback = callbacks_.front();
  if (!callback.record.empty()) return callback.record;
  InlineXdrBuf<1024> buf;
  Encoder out(buf);
  const auto mark = BeginRecord(out);
  out.Put(CallHeader{static_cast<uint32_t>(++last_number_), kNfs4Callback, kNfsCb, kCbCompound});
  const NfsCbArgop4 operations[] = {NfsCbArgop4::Sequence({back_session_, back_sequenceid_ + 1}),
                                    callback.operation};
  out.Put(CbCompound4Args{.minorversion = 2, .argarray = operations});
  return callback.record = FinishRecord(out, mark) ? ToString(buf.bytes()) : "";
}

void SimulatedCluster::TakeCallbackReply(const Bytes& message) {
  const auto answers = [&](const std::string& record) {
    return Bytes(record).Slice(kRecordMarkSize, 4) == message.Slice(0, 4);
  };
  Decoder in(message);
  ReplyHeader header;
  CbCompound4Res reply;
  if (!in.Get(header) || !header.ok() || !in.Get(reply)) return Fault("a callback is refused");
  if (answers(last_callback_)) {
    // Once the next has run, it is too old for a replay.
    if (reply.status == Nfsstat4::kSeqMisordered || reply.status == Nfsstat4::kDelay) return;
    ++tally_.replays;
    if (message != Bytes(last_callback_reply_)) Fault("a callback's replay gets another answer");
    return;
  }
  if (callbacks_.empty() || !answers(callbacks_.front().record)) return;
  Callback& callback = callbacks_.front();
  if (reply.resarray.size() < 2) {
    if (reply.status != Nfsstat4::kDelay) return Fault("CB_SEQUENCE fails");
    callback = {callback.operation};
    return;
  }
  ++back_sequenceid_;
  last_callback_ = callback.record;
  last_callback_reply_ = ToString(message);
  const NfsCbArgop4 operation = callback.operation;
  callbacks_.pop_front();
  const CbLayoutrecall4Args* const recall = operation.if_layoutrecall();
  if (reply.status == Nfsstat4::kDelay) {
    callbacks_.push_back({operation});
  } else if (reply.status == Nfsstat4::kNomatchingLayout && recall != nullptr) {
    const LayoutrecallFile4* const file = recall->recall.if_layout();
    if (file != nullptr ? CheckLayout(file->stateid) != Nfsstat4::kOk : !awaits_bulk_return_)
      return;
    awaits_bulk_return_ = false;
    if (layout_) {
      returned_generations_.insert(generation_);
      EndLayout();
    }
    recalled_at_.reset();
  } else if (reply.status != Nfsstat4::kOk) {
    Fault("a callback fails");
  }
}

}  // namespace nfsxdr::testing
