// The cluster's sessions and I/O. Its layouts and callbacks are in simulated_layouts.cc.
#include "tests/client/simulated_cluster.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "nfsxdr/pnfs/receipt.h"
#include "nfsxdr/proto/nfs3.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::testing {
namespace {

// A garbled reply may make the client ask for anything.
constexpr uint64_t kLargestFile = 1 << 20;
constexpr size_t kHoleBlock = 512;
constexpr std::array<std::byte, 28> kNothing = {};

bool HasHoleAt(const std::string& bytes, uint64_t offset) {
  return IsAllZero(Bytes(bytes).Slice(offset / kHoleBlock * kHoleBlock, kHoleBlock));
}

// Where the data or the hole at `offset` ends.
uint64_t EndOfRun(const std::string& bytes, uint64_t offset) {
  uint64_t end = offset;
  while (end < bytes.size() && HasHoleAt(bytes, end) == HasHoleAt(bytes, offset))
    end = (end / kHoleBlock + 1) * kHoleBlock;
  return std::min<uint64_t>(end, bytes.size());
}

}  // namespace

SimulatedCluster::SimulatedCluster(Entropy& entropy, const ClusterHabits& habits,
                                   ClusterTally& tally)
    : entropy_(entropy), habits_(habits), tally_(tally), nodes_(1 + habits.width * habits.mirrors) {
  storage.width = habits.width;
  storage.unit = habits.unit;
  storage.dense = habits.dense;
  storage.disks.resize(nodes_.size() - 1);
  for (Node& node : nodes_) node.verifier = ++last_number_;
}

void SimulatedCluster::Fault(const std::string& what) {
  if (fault.empty()) fault = what;
}

size_t SimulatedCluster::Shortened(size_t count) {
  return count != 0 && Sometimes() ? count - entropy_.UpTo(count - 1) : count;
}

Stateid4 SimulatedCluster::NewStateid() {
  Stateid4 stateid = {.seqid = 1};
  std::memcpy(stateid.other.data(), &++last_number_, sizeof last_number_);
  return stateid;
}

Verifier4 SimulatedCluster::VerifierOf(size_t server) const {
  return std::bit_cast<Verifier4>(
      nodes_[habits_.commits_through_metadata ? kMetadata : server].verifier);
}

void SimulatedCluster::Restart(size_t server) {
  nodes_[server] = {.verifier = ++last_number_, .sessions = {}};
  if (habits_.commits_through_metadata) nodes_[kMetadata].verifier = ++last_number_;
  if (server != kMetadata) return storage.disks[server - 1].cache.clear();
  metadata_cache_.cache.clear();
  ExpireLease();
}

std::string SimulatedCluster::Serve(size_t server, const Bytes& message, uint64_t connection,
                                    bool is_late) {
  Decoder in(message);
  CallHeader header;
  if (!in.Get(header)) {
    if (!is_late) TakeCallbackReply(message);
    return "";
  }
  Call call = {server, connection, is_late};
  static_cast<void>(ParseCredential(header.cred, call.user));
  InlineXdrBuf<32 << 10, 256> buf;
  Encoder out(buf);
  const auto mark = BeginRecord(out);
  out.Put(ReplyHeader{.xid = header.xid});
  if ((header.vers == 3) != (server != kMetadata && (habits_.nfs3 >> (server - 1) & 1) != 0))
    Fault("a call is of the wrong version");
  header.vers == 3 ? AnswerNfs3(call, header.proc, in, out) : AnswerCompound(call, in, out);
  return FinishRecord(out, mark) ? ToString(buf.bytes()) : "";
}

void SimulatedCluster::AnswerCompound(Call& call, Decoder& in, Encoder& out) {
  CompoundServer compound(in, out);
  while (const NfsArgop4* op = compound.Next()) {
    if (AnswerSession(call, *op, compound) || AnswerIo(call, *op, compound)) continue;
    Encoder& result = compound.BeginResult();
    compound.EndResult(call.server == kMetadata ? AnswerMetadata(call, *op, result)
                                                : Nfsstat4::kNotsupp);
  }
  if (!compound.Finish() || call.slot == nullptr) return;
  std::string& kept = call.slot->reply;
  kept.resize(out.size());
  kept.resize(compound.CopyReplyTo(std::as_writable_bytes(std::span(kept))).value_or(0));
}

bool SimulatedCluster::AnswerSession(Call& call, const NfsArgop4& op, CompoundServer& compound) {
  Node& node = nodes_[call.server];
  const bool is_metadata = call.server == kMetadata;
  if (const auto* sequence = op.if_sequence()) {
    AnswerSequence(call, *sequence, compound);
  } else if (op.if_exchange_id() != nullptr) {
    if (node.client == 0) node.client = ++last_number_;
    compound.Reply(ExchangeId4Res::Ok(
        {.clientid = node.client,
         .flags = (is_metadata ? kExchgid4FlagUsePnfsMds : kExchgid4FlagUsePnfsDs) |
                  (node.is_confirmed ? kExchgid4FlagConfirmedR : 0)}));
  } else if (const auto* create = op.if_create_session()) {
    if (create->clientid != node.client || call.is_late) {
      compound.Fail(Nfsstat4::kStaleClientid);
      return true;
    }
    Sessionid4 id{};
    std::memcpy(id.data(), &++last_number_, sizeof last_number_);
    node.is_confirmed = true;
    node.sessions[id].resize(create->fore_chan_attrs.maxrequests);
    if ((create->flags & kCreateSession4FlagConnBackChan) != 0) {
      ++sessions_made;
      back_session_ = id;
      back_connection_ = call.connection;
      back_sequenceid_ = 0;
      last_callback_.clear();
      if (!callbacks_.empty()) callbacks_.front() = {callbacks_.front().operation};
    }
    compound.Reply(CreateSession4Res::Ok(
        {id, create->sequence, create->flags, create->fore_chan_attrs, create->back_chan_attrs}));
  } else if (const auto* bind = op.if_bind_conn_to_session()) {
    if (!node.sessions.contains(bind->sessid) || call.is_late) {
      compound.Fail(Nfsstat4::kBadsession);
      return true;
    }
    ++tally_.binds;
    back_connection_ = call.connection;
    compound.Reply(BindConnToSession4Res::Ok({bind->sessid, ChannelDirFromServer4::kBoth}));
  } else if (const auto* destroy = op.if_destroy_session()) {
    node.sessions.erase(destroy->sessionid);
    compound.Reply(DestroySession4Res{});
  } else if (const auto* putfh = op.if_putfh()) {
    call.current = putfh->object;
    compound.Reply(Putfh4Res{});
  } else {
    return false;
  }
  return true;
}

void SimulatedCluster::AnswerSequence(Call& call, const Sequence4Args& args,
                                      CompoundServer& compound) {
  auto& sessions = nodes_[call.server].sessions;
  const auto session = sessions.find(args.sessionid);
  if (session == sessions.end()) return compound.Fail(Nfsstat4::kBadsession);
  if (args.slotid >= session->second.size()) return compound.Fail(Nfsstat4::kBadslot);
  Slot& slot = session->second[args.slotid];
  if (args.sequenceid == slot.sequenceid) return compound.Replay(slot.reply);
  if (args.sequenceid != slot.sequenceid + 1) return compound.Fail(Nfsstat4::kSeqMisordered);
  ++slot.sequenceid;
  call.slot = &slot;
  const auto highest = static_cast<Slotid4>(session->second.size() - 1);
  const uint32_t flags = status_flags | (back_connection_ == 0 ? kSeq4StatusCbPathDown : 0) |
                         (revoked_ ? kSeq4StatusRecallableStateRevoked : 0);
  compound.Reply(Sequence4Res::Ok({args.sessionid, args.sequenceid, args.slotid, highest, highest,
                                   call.server == kMetadata ? flags : 0}));
}

// Whether a server lets this call read or write.
Nfsstat4 SimulatedCluster::Admit(const Call& call, const Stateid4* stateid, bool writes) {
  if (stateid != nullptr && Sometimes()) return Nfsstat4::kDelay;
  const bool is_open = stateid == nullptr || opens_.contains(stateid->other);
  if (call.server == kMetadata) return is_open ? Nfsstat4::kOk : Nfsstat4::kBadStateid;
  const std::string handle = ToString(Bytes(call.current.span()));
  const uint64_t generation = std::strtoull(handle.c_str(), nullptr, 10);
  if (handle != std::to_string(generation) + "@" + std::to_string(call.server))
    Fault("a data server is given another's filehandle");
  if (returned_generations_.contains(generation) && !call.is_late)
    Fault("a layout is used after its return");
  if (fences && (generation != generation_ || !layout_)) {
    if (writes && call.is_late) ++tally_.late_writes_fenced;
    return Nfsstat4::kAccess;
  }
  if (writes && layout_ && !layout_->is_writable) Fault("a layout for reading is written through");
  if (habits_.type == Layouttype4::kFlexFiles) {
    if (call.user.uid != 7 || call.user.gid != 8) Fault("a call is not of the layout's user");
    if (stateid != nullptr && *stateid != Stateid4()) Fault("the stateid is not the layout's");
    return Nfsstat4::kOk;
  }
  if (stateid != nullptr && stateid->seqid != 0) Fault("a data server is given a seqid");
  return is_open || !fences ? Nfsstat4::kOk : Nfsstat4::kBadStateid;
}

// No server sees what another has only in its cache.
std::string SimulatedCluster::View(size_t server) const {
  if (server == kMetadata) return metadata_cache_.WithCache(storage.Contents());
  return storage.disks[server - 1].WithCache(storage.disks[server - 1].stable);
}

Read4Resok SimulatedCluster::Read(size_t server, uint64_t offset, uint32_t count) {
  bytes_read_ = View(server);
  const Bytes data = Bytes(bytes_read_).Slice(offset, Shortened(count));
  (server == kMetadata ? tally_.through_metadata : tally_.through_data_servers) += data.size();
  return {offset + data.size() >= bytes_read_.size(), data};
}

Write4Resok SimulatedCluster::Write(size_t server, uint64_t offset, const Bytes& data,
                                    StableHow4 how) {
  const auto count = static_cast<uint32_t>(Shortened(data.size()));
  (server == kMetadata ? tally_.through_metadata : tally_.through_data_servers) += count;
  StripedStorage::Disk& disk = server == kMetadata ? metadata_cache_ : storage.disks[server - 1];
  if (offset < kLargestFile) disk.cache.emplace_back(offset, ToString(data.Slice(0, count)));
  if (how != StableHow4::kUnstable) Commit(server);
  return {count, how, VerifierOf(server)};
}

void SimulatedCluster::Commit(size_t server) {
  if (server != kMetadata) {
    StripedStorage::Disk& disk = storage.disks[server - 1];
    disk.Commit();
    if (habits_.no_layoutcommit)
      storage.size = std::max<uint64_t>(storage.size, disk.stable.size());
    return;
  }
  for (const auto& [offset, data] : std::exchange(metadata_cache_.cache, {}))
    storage.Write(offset, data);
}

bool SimulatedCluster::AnswerIo(Call& call, const NfsArgop4& op, CompoundServer& compound) {
  const auto admits = [&](const Stateid4* stateid, bool writes) {
    const Nfsstat4 status = Admit(call, stateid, writes);
    if (status != Nfsstat4::kOk) compound.Fail(status);
    return status == Nfsstat4::kOk;
  };
  if (const auto* read = op.if_read()) {
    if (admits(&read->stateid, false))
      compound.Reply(Read4Res::Ok(Read(call.server, read->offset, read->count)));
  } else if (const auto* read_plus = op.if_read_plus()) {
    if (admits(&read_plus->stateid, false)) AnswerReadPlus(call, *read_plus, compound);
  } else if (const auto* write = op.if_write()) {
    if (admits(&write->stateid, true))
      compound.Reply(Write4Res::Ok(Write(call.server, write->offset, write->data, write->stable)));
  } else if (op.if_commit() != nullptr) {
    if (!admits(nullptr, false)) return true;
    if (habits_.commits_through_metadata && call.server != kMetadata)
      Fault("COMMIT goes to a data server");
    for (size_t server = 0; server < nodes_.size(); ++server) {
      if (server == call.server || habits_.commits_through_metadata) Commit(server);
    }
    compound.Reply(Commit4Res::Ok({VerifierOf(call.server)}));
  } else if (const auto* seek = op.if_seek(); seek != nullptr && habits_.seek) {
    if (!admits(&seek->stateid, false)) return true;
    const std::string bytes = View(call.server);
    const bool is_there = HasHoleAt(bytes, seek->offset) == (seek->what == DataContent4::kHole);
    const uint64_t found = is_there ? seek->offset : EndOfRun(bytes, seek->offset);
    compound.Reply(Seek4Res::Ok({found >= bytes.size(), found}));
  } else {
    return false;
  }
  return true;
}

void SimulatedCluster::AnswerReadPlus(const Call& call, const ReadPlus4Args& args,
                                      CompoundServer& compound) {
  using enum ServerHabits::ReadPlus;
  const ServerHabits::ReadPlus habit = call.server == kMetadata ? kWithHoles : habits_.read_plus;
  if (habit == kNotSupported) return compound.Fail(Nfsstat4::kNotsupp);
  if (habit == kEmpty) return compound.Reply(ReadPlus4Res::Ok({.eof = true}));
  bytes_read_ = View(call.server);
  const uint64_t end = std::min<uint64_t>(args.offset + Shortened(args.count), bytes_read_.size());
  std::vector<ReadPlusContent> contents;
  for (uint64_t offset = args.offset, next = 0; offset < end; offset = next) {
    next = habit == kWithHoles ? EndOfRun(bytes_read_, offset) : end;
    if (habit == kWithHoles && HasHoleAt(bytes_read_, offset)) {
      contents.push_back(ReadPlusContent::Hole({offset, next - offset}));
      continue;
    }
    const Bytes data = Bytes(bytes_read_).Slice(offset, std::min(next, end) - offset);
    (call.server == kMetadata ? tally_.through_metadata : tally_.through_data_servers) +=
        data.size();
    contents.push_back(ReadPlusContent::Data({offset, data}));
  }
  compound.Reply(ReadPlus4Res::Ok({.eof = end == bytes_read_.size(), .contents = contents}));
}

void SimulatedCluster::AnswerNfs3(Call& call, uint32_t procedure, Decoder& in, Encoder& out) {
  // The arguments of all three start alike.
  Write3Args args;
  if (!in.Get(args.file) || !in.Get(args.offset) || !in.Get(args.count)) return;
  call.current = args.file.span();
  const bool is_admitted = Admit(call, nullptr, procedure == kNfsproc3Write) == Nfsstat4::kOk;
  out.Put(is_admitted ? Nfsstat3::kOk : Nfsstat3::kAcces);
  // No attributes from before the call, or after it.
  if (procedure != kNfsproc3Read) out.Put(false);
  out.Put(false);
  if (!is_admitted) return;
  if (procedure == kNfsproc3Read) {
    const Read4Resok got = Read(call.server, args.offset, args.count);
    out.Put(static_cast<uint32_t>(got.data.size()));
    out.Put(got);
  } else if (procedure == kNfsproc3Commit) {
    Commit(call.server);
    out.Put(VerifierOf(call.server));
  } else if (in.Get(args.stable) && in.Get(args.data)) {
    out.Put(Write(call.server, args.offset, args.data, static_cast<StableHow4>(args.stable)));
  }
}

Nfsstat4 SimulatedCluster::AnswerMetadata(Call& call, const NfsArgop4& op, Encoder& out) {
  using enum Nfsstat4;
  if (const auto* open = op.if_open()) {
    if (open->claim.claim() == OpenClaimType4::kPrevious) return kNoGrace;
    const Stateid4 opened = NewStateid();
    opens_.insert(opened.other);
    out.Put(opened);
    out.PutFixedOpaque(Bytes(kNothing));  // the change, the flags and the attributes
    out.Put(habits_.delegates ? OpenDelegationType4::kRead : OpenDelegationType4::kNone);
    if (!habits_.delegates) return kOk;
    const Stateid4 stateid = NewStateid();
    delegations_.insert(stateid.other);
    out.Put(OpenReadDelegation4{stateid});
    if (entropy_.OneIn(2)) callbacks_.push_back({NfsCbArgop4::Recall({stateid, false, "file"})});
  } else if (const auto* close = op.if_close()) {
    if (opens_.erase(close->open_stateid.other) == 0) return kBadStateid;
    if (opens_.empty() && layout_) EndLayout();
    out.Put(Stateid4());
  } else if (const auto* give = op.if_delegreturn()) {
    if (delegations_.erase(give->deleg_stateid.other) == 0) return kBadStateid;
    ++tally_.delegations_returned;
  } else if (const auto* test = op.if_test_stateid()) {
    out.Put(static_cast<uint32_t>(test->stateids.size()));
    for (const Stateid4& each : test->stateids)
      out.Put(opens_.contains(each.other) ? kOk : kBadStateid);
  } else if (const auto* free = op.if_free_stateid()) {
    if (!revoked_ || revoked_->other != free->stateid.other) return kBadStateid;
    revoked_.reset();
  } else if (op.argop() == NfsOpnum4::kGetfh) {
    out.Put(NfsFh4("file"));
  } else if (const auto* getattr = op.if_getattr()) {
    const std::string bytes = View(kMetadata);
    uint64_t used = 0;
    for (size_t offset = 0; offset < bytes.size(); offset += kHoleBlock)
      used += HasHoleAt(bytes, offset) ? 0 : kHoleBlock;
    Attributes attributes;
    attributes.set_type(NfsFtype4::kReg);
    attributes.set_size(bytes.size());
    attributes.set_space_used(used);
    attributes.set_lease_time(kLease.count());
    attributes.set_fs_layout_types(std::span(&habits_.type, 1));
    return EncodeAttributes(out, attributes, attributes.mask() & getattr->attr_request);
  } else if (const auto* setattr = op.if_setattr()) {
    Attributes attributes;
    if (const Nfsstat4 status = Admit(call, &setattr->stateid, true); status != kOk) return status;
    if (!DecodeAttributes(setattr->obj_attributes, attributes).ok() ||
        attributes.if_size() == nullptr || *attributes.if_size() > kLargestFile) {
      return kInval;
    }
    if (layout_) {
      Recall();
      return kDelay;
    }
    Commit(kMetadata);
    std::string contents = storage.Contents();
    contents.resize(*attributes.if_size());
    storage.Store(contents);
    out.Put(attributes.mask());
  } else if (const auto* hole = op.if_deallocate()) {
    if (!habits_.deallocate) return kNotsupp;
    if (const Nfsstat4 status = Admit(call, &hole->stateid, true); status != kOk) return status;
    Commit(kMetadata);
    // The data servers may be further than the size says, so the hole is made there too.
    const uint64_t size = storage.size;
    uint64_t reach = size;
    for (const StripedStorage::Disk& disk : storage.disks)
      reach = std::max<uint64_t>(reach, disk.stable.size() * (storage.dense ? storage.width : 1));
    if (hole->offset < reach)
      storage.Write(hole->offset, std::string(std::min(hole->length, reach - hole->offset), '\0'));
    storage.size = size;
  } else if (const auto* get = op.if_layoutget()) {
    return GetLayout(*get, out);
  } else if (const auto* device = op.if_getdeviceinfo()) {
    return DescribeDevice(*device, out);
  } else if (const auto* commit = op.if_layoutcommit()) {
    if (const Nfsstat4 status = CheckLayout(commit->stateid); status != kOk) return status;
    if (!CheckLayoutCommit(*commit).ok() || !layout_->is_writable || habits_.no_layoutcommit)
      Fault("a LAYOUTCOMMIT is wrong");
    const Newsize4 size = SizeAfterCommit(*commit, storage.size);
    if (size.if_size() != nullptr) storage.size = std::min(*size.if_size(), kLargestFile);
    out.Put(size);
  } else if (const auto* error = op.if_layouterror()) {
    if (const Nfsstat4 status = CheckLayout(error->stateid); status != kOk) return status;
    ++tally_.errors_reported;
    // A flexible files layout has room for them in its return.
    if (habits_.type == Layouttype4::kFiles) layout_->has_errors = true;
  } else if (const auto* give_back = op.if_layoutreturn()) {
    return ReturnLayout(*give_back, out);
  } else if (op.if_seek() != nullptr) {
    return kNotsupp;
  }
  // Any other has no body in its result.
  return kOk;
}

}  // namespace nfsxdr::testing
