// CompoundServer and CallbackServer, under arbitrary requests, answers, mistakes, limits and
// geometries. The reply must always decode, respect the limits, and have its faults explained.

#include <algorithm>
#include <functional>
#include <optional>
#include <type_traits>

#include "nfsxdr/nfs4/calling/compound_client.h"
#include "nfsxdr/nfs4/listxattrs.h"
#include "nfsxdr/nfs4/read_builder.h"
#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/nfs4/readdir.h"
#include "nfsxdr/nfs4/reads/segment_writer.h"
#include "nfsxdr/nfs4/serving/compound_server.h"
#include "nfsxdr/pnfs/layout_builder.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/testing/scenario.h"
#include "nfsxdr/walk/wire.h"
#include "tests/fuzz/entry_points.h"
#include "tests/support/require.h"

namespace nfsxdr::testing {
namespace {

constexpr size_t kUsualReplySize = 400;
constexpr Nfsstat4 kFailures[] = {
    Nfsstat4::kIo,           Nfsstat4::kOk,       Nfsstat4::kRepTooBig,      Nfsstat4::kResource,
    Nfsstat4::kDenied,       Nfsstat4::kToosmall, Nfsstat4::kLayouttrylater, Nfsstat4::kClidInuse,
    Nfsstat4::kOffloadNoReqs};
constexpr uint32_t kBlockSize = 4096;
constexpr Layoutget4Args kAskForBlocks = {.layout_type = Layouttype4::kBlockVolume,
                                          .iomode = Layoutiomode4::kRw,
                                          .length = UINT64_MAX,
                                          .minlength = kBlockSize,
                                          .maxcount = kUsualReplySize};

// What the reply must be like, as the server's caller knows it.
struct Promises {
  size_t limit = SIZE_MAX;
  std::vector<uint32_t> opcodes;  // of the operations that were handed out
  std::vector<uint32_t> kept;     // the operations that took effect, and so must show kOk
  std::vector<uint32_t> botched;  // the operations that must not
  bool replayed = false;
};

Nfsstat4 BuildListing(Encoder& encoder, const NfsArgop4& op, Entropy& choices) {
  const Arbitrary<Fattr4> fattr(choices);
  Attributes attributes;
  NFSXDR_REQUIRE(DecodeAttributes(*fattr, attributes).ok());
  if (op.if_getattr() != nullptr) return EncodeAttributes(encoder, attributes, fattr->attrmask);

  const auto maxcount = static_cast<uint32_t>(choices.UpTo(kUsualReplySize));
  const size_t start = encoder.size();
  const Bytes name = Bytes("a name of some length").Slice(static_cast<size_t>(choices.UpTo(20)));
  Nfsstat4 status{};
  if (op.if_readdir() != nullptr) {
    ReaddirBuilder builder(encoder, {.maxcount = maxcount, .attr_request = fattr->attrmask});
    for (uint64_t left = choices.UpTo(8); left != 0; --left)
      builder.Add(left + 2, name, attributes);
    status = builder.Finish(choices.OneIn(2));
  } else {
    ListxattrsBuilder builder(encoder, {.maxcount = maxcount});
    for (uint64_t left = choices.UpTo(8); left != 0; --left) builder.Add(left, name);
    status = builder.Finish(choices.OneIn(2));
  }
  NFSXDR_REQUIRE(status != Nfsstat4::kOk || encoder.size() - start <= maxcount);
  return status;
}

// What a careless caller does for one operation: any calls, with any builders, in any order.
class Blunders {
 public:
  Blunders(CompoundServer& server, Encoder& encoder, Entropy& choices)
      : server_(server), encoder_(encoder), choices_(choices) {}

  // The operation may succeed only if it was ended so, with no body or with its own builder's.
  bool MaySucceed(NfsOpnum4 opcode) {
    // The right calls, with some left out and others put between them.
    for (const Call call : {Call::kBegin, Call::kOpen, Call::kFinish, Call::kEnd}) {
      while (steps_ < 12 && choices_.UpTo(2) == 2)
        Step(static_cast<Call>(choices_.UpTo(static_cast<uint64_t>(Call::kAdd))), opcode);
      if (!choices_.OneIn(6)) Step(call, opcode);
    }
    return ended_ok_ && (built_ || !internal::AnyOperation<Program>::HasResultBody(opcode));
  }

 private:
  using Program = internal::Nfs4Program;
  enum class Call : uint8_t { kBegin, kOpen, kFinish, kEnd, kGiveUp, kAdd };
  static constexpr char kFile[] =
      "This file is long enough for its bytes to be borrowed by a reply, and not copied into it.";
  static constexpr uint32_t kSize = sizeof kFile - 1;
  static constexpr std::byte kTooLong[kNfs4Fhsize + 1] = {};

  void Step(Call call, NfsOpnum4 opcode) {
    ++steps_;
    switch (call) {
      case Call::kBegin:
        server_.BeginResult();
        return;
      case Call::kOpen:
        return Open(choices_.OneIn(4) ? choices_.Pick(kBuilt) : opcode);
      case Call::kFinish:
        if (finish_) status_ = finish_();
        built_ = built_ || (status_ == Nfsstat4::kOk && open_for_ == opcode);
        return;
      case Call::kEnd:
        if (choices_.OneIn(2)) status_ = Nfsstat4::kOk;
        ended_ok_ = ended_ok_ || status_ == Nfsstat4::kOk;
        return server_.EndResult(status_);
      case Call::kGiveUp:
        if (choices_.OneIn(8)) return server_.Replay("not a reply");
        return choices_.OneIn(2) ? server_.CancelResult() : server_.Fail(choices_.Pick(kFailures));
      case Call::kAdd:
        if (add_) add_();
        // What is written by hand is the caller's own, unless a builder is open.
        if (internal::WriterOf(encoder_).held()) NFSXDR_REQUIRE(!encoder_.Put(uint32_t{1}));
    }
  }

  void Complete(DataSlot& slot) {
    if (choices_.OneIn(8)) return;
    if (choices_.OneIn(8)) return slot.Fail(choices_.Pick(kFailures));
    Bytes rest = Bytes(kFile).Slice(static_cast<size_t>(slot.offset()));
    for (const iovec& to : slot.fragments())
      rest = rest.Slice(rest.CopyTo({static_cast<std::byte*>(to.iov_base), to.iov_len}));
    slot.Done(choices_.OneIn(8) ? slot.size() + 1 : slot.size());
  }

  void Open(NfsOpnum4 opcode) {
    open_for_ = opcode;
    add_ = nullptr;
    // Only the latest problem is kept, so an earlier builder's status might have no explanation.
    status_ = Nfsstat4::kOk;
    if (opcode == NfsOpnum4::kRead) {
      Complete(read_.emplace(encoder_, Read4Args{.count = kSize}, kSize).slot());
      finish_ = [this] { return read_->Commit(); };
    } else if (opcode == NfsOpnum4::kReadPlus && choices_.OneIn(2)) {
      read_plus_.emplace(encoder_, ReadPlus4Args{.count = kSize}, kSize,
                         std::span(&slot_, choices_.OneIn(8) ? 0 : 1));
      add_ = [this] {
        for (DataSlot& slot : read_plus_->Reserve()) Complete(slot);
      };
      finish_ = [this] { return read_plus_->Commit(); };
    } else if (opcode == NfsOpnum4::kReadPlus) {
      segments_.emplace(encoder_, ReadPlus4Args{.count = 4 * kSize}, 4 * kSize);
      add_ = [this] { segments_->AppendData(kFile); };
      finish_ = [this] { return segments_->Finish(); };
    } else if (opcode == NfsOpnum4::kReaddir) {
      readdir_.emplace(
          encoder_, Readdir4Args{.maxcount = kUsualReplySize, .attr_request = {Attr::kFilehandle}});
      add_ = [this] {
        Attributes attributes;
        attributes.set_filehandle(Bytes(kTooLong, choices_.OneIn(4) ? sizeof kTooLong : 8));
        readdir_->Add(3, "name", attributes);
      };
      finish_ = [this] { return readdir_->Finish(); };
    } else if (opcode == NfsOpnum4::kLayoutget) {
      OpenLayout();
    } else {
      open_for_ = NfsOpnum4::kListxattrs;
      xattrs_.emplace(encoder_, Listxattrs4Args{.maxcount = kUsualReplySize});
      add_ = [this] { xattrs_->Add(1, "name"); };
      finish_ = [this] { return xattrs_->Finish(); };
    }
    if (add_ && !choices_.OneIn(4)) add_();
  }

  void OpenLayout() {
    layout_end_ = 0;
    if (choices_.OneIn(2)) {
      extents_.emplace(encoder_, kAskForBlocks, LayoutGrant{}, BlockGeometry{});
      add_ = [this] {
        extents_->Add({{}, NextBlock(), kBlockSize, 0, ExtentState::kReadWriteData});
      };
      finish_ = [this] { return extents_->Finish(); };
    } else {
      Layoutget4Args request = kAskForBlocks;
      request.layout_type = Layouttype4::kOsd2Objects;
      layouts_.emplace(encoder_, request, LayoutGrant{});
      add_ = [this] { layouts_->Add({NextBlock(), kBlockSize}, Bytes("body")); };
      finish_ = [this] { return layouts_->Finish(); };
    }
  }

  // At times it leaves a gap, which no layout may have.
  uint64_t NextBlock() {
    layout_end_ += choices_.OneIn(6) ? 2 * kBlockSize : kBlockSize;
    return layout_end_ - kBlockSize;
  }

  static constexpr NfsOpnum4 kBuilt[] = {NfsOpnum4::kRead, NfsOpnum4::kReadPlus,
                                         NfsOpnum4::kReaddir, NfsOpnum4::kListxattrs,
                                         NfsOpnum4::kLayoutget};

  CompoundServer& server_;
  Encoder& encoder_;
  Entropy& choices_;
  DataSlot slot_;
  std::optional<ReadBuilder> read_;
  std::optional<ReadPlusBuilder> read_plus_;
  std::optional<SegmentWriter> segments_;
  std::optional<ReaddirBuilder> readdir_;
  std::optional<ListxattrsBuilder> xattrs_;
  std::optional<ExtentBuilder> extents_;
  std::optional<LayoutBuilder> layouts_;
  uint64_t layout_end_ = 0;
  std::function<void()> add_;
  std::function<Nfsstat4()> finish_;
  NfsOpnum4 open_for_ = NfsOpnum4::kIllegal;
  Nfsstat4 status_ = Nfsstat4::kOk;
  int steps_ = 0;
  bool built_ = false;
  bool ended_ok_ = false;
};

bool AnswerByType(CompoundServer& server, const NfsArgop4& op, Entropy& choices,
                  Promises& promises) {
  if (op.if_sequence() != nullptr) {
    server.Reply(Sequence4Res(Nfsstat4::kOk));
  } else if (op.if_write() != nullptr) {
    promises.kept.push_back(server.operation_index());
    server.Reply(Write4Res(Nfsstat4::kOk));
  } else if (op.if_rename() != nullptr) {
    promises.kept.push_back(server.operation_index());
    server.Reply(Rename4Res(Nfsstat4::kOk));
  } else if (op.if_open() != nullptr) {
    const Arbitrary<Open4Res> result(choices);
    result->status() == Nfsstat4::kServerfault ? server.Fail(Nfsstat4::kIo) : server.Reply(*result);
  } else if (op.if_read() != nullptr || op.if_read_plus() != nullptr) {
    ReadScenario storage(choices);
    const ReadPlus4Args args = storage.args();
    Encoder& encoder = server.BeginResult();
    server.EndResult(
        op.if_read() != nullptr
            ? EncodeRead(encoder, {.offset = args.offset, .count = args.count}, storage)
            : EncodeReadPlus(encoder, args, storage, {.min_hole = storage.plan().unit}));
  } else if (op.if_getattr() != nullptr || op.if_readdir() != nullptr ||
             op.if_listxattrs() != nullptr) {
    server.EndResult(BuildListing(server.BeginResult(), op, choices));
  } else if (op.if_putfh() != nullptr || choices.OneIn(32)) {
    server.Reply(Putfh4Res{Nfsstat4::kOk});
  } else {
    return false;
  }
  return true;
}

bool AnswerByType(CallbackServer& server, const NfsCbArgop4& op, Entropy&, Promises&) {
  if (op.argop() != NfsCbOpnum4::kSequence) return false;
  server.Reply(CbSequence4Res(Nfsstat4::kOk));
  return true;
}

template <class Program>
void AnswerAnyhow(internal::BasicCompoundServer<Program>& server, uint32_t opcode,
                  Entropy& choices) {
  const Encoding result = ArbitraryEncoding(schema::TypeOf<typename Program::ResOp>(), choices,
                                            {.arms = {ForceArm<typename Program::ResOp>(opcode)}});
  if (internal::WordAt(result, 4) != 0) return server.Fail(choices.Pick(kFailures));
  if (choices.OneIn(8)) {
    server.BeginResult().Put(opcode);
    server.CancelResult();
  }
  server.BeginResult().PutFixedOpaque(Bytes(result).Slice(8));
  if (!choices.OneIn(32)) server.EndResult(Nfsstat4::kOk);
}

template <class Program>
bool ApplyLimits(internal::BasicCompoundServer<Program>& server,
                 const CompoundServerOptions& options, Entropy& choices, Promises& promises) {
  const auto size = [&] {
    return static_cast<uint32_t>(choices.OneIn(3) ? choices.UpTo(kUsualReplySize) : 1 << 20);
  };
  const ChannelAttrs4 channel = {.maxrequestsize = size(),
                                 .maxresponsesize = size(),
                                 .maxresponsesize_cached = size(),
                                 .maxoperations = choices.OneIn(16) ? 2U : 100U};
  const bool cache_this = choices.OneIn(2);
  if (const Nfsstat4 status = server.ApplySessionLimits(channel, cache_this);
      status != Nfsstat4::kOk) {
    server.Fail(status);
    return false;
  }
  if (choices.OneIn(16)) {
    const Encoding stored = ArbitraryEncoding(
        *schema::FindType(Program::kHasCallbackIdent ? "CB_COMPOUND4res" : "COMPOUND4res"),
        choices);
    server.Replay(stored);
    promises.replayed = true;
    return false;
  }
  const size_t most =
      std::min(channel.maxresponsesize, cache_this ? channel.maxresponsesize_cached : UINT32_MAX);
  promises.limit = std::min(promises.limit, most - options.reply_overhead);
  return true;
}

template <class Program>
void CheckReply(const Bytes& reply, uint32_t minor_version, const Promises& promises) {
  Decoder decoder(reply, {.strict_padding = true});
  Nfsstat4 overall{};
  Bytes tag;
  uint32_t count = 0;
  NFSXDR_REQUIRE(decoder.Get(overall) && decoder.Get(tag) && decoder.Get(count));
  std::vector<Nfsstat4> statuses;
  for (uint32_t i = 0; i < count; ++i) {
    Decoder start = decoder;
    uint32_t opcode = 0;
    typename Program::ResOp result;
    NFSXDR_REQUIRE(decoder.Get(result) && start.Get(opcode) && start.Get(statuses.emplace_back()));
    if (promises.replayed) continue;
    NFSXDR_REQUIRE(i + 1 == count ? statuses[i] == overall : statuses[i] == Nfsstat4::kOk);
    NFSXDR_REQUIRE(i < promises.opcodes.size() ? opcode == promises.opcodes[i]
                                               : statuses[i] != Nfsstat4::kOk);
  }
  NFSXDR_REQUIRE(decoder.Finish());
  if (promises.replayed) return;
  NFSXDR_REQUIRE(count >= promises.opcodes.size() && count <= promises.opcodes.size() + 1);
  for (const uint32_t index : promises.kept) NFSXDR_REQUIRE(statuses[index] == Nfsstat4::kOk);
  for (const uint32_t index : promises.botched) NFSXDR_REQUIRE(statuses[index] != Nfsstat4::kOk);
  NFSXDR_REQUIRE(overall != (minor_version == 0 ? Nfsstat4::kRepTooBig : Nfsstat4::kResource));
}

template <class Program>
void Serve(const Bytes& request, Entropy& choices, Transcript& seen) {
  TestBuffer buffer(choices.OneIn(3) ? AmpleGeometry(choices, 4096, 64)
                                     : ArbitraryGeometry(choices, kUsualReplySize));
  Encoder encoder(buffer.buf());
  const size_t header_size = 4 * static_cast<size_t>(choices.UpTo(6));
  for (size_t at = 0; at < header_size; at += 4) encoder.Put(uint32_t{7});
  Promises promises;
  if (choices.OneIn(3)) promises.limit = header_size + choices.UpTo(kUsualReplySize);
  encoder.SetLimit(promises.limit);

  Decoder decoder(request);
  const CompoundServerOptions options = {.min_minor_version = choices.OneIn(16) ? 1U : 0U,
                                         .reply_overhead = choices.OneIn(4) ? 20U : 0U};
  internal::BasicCompoundServer<Program> server(decoder, encoder, options);
  while (const auto* op = server.Next()) {
    const auto opcode = static_cast<uint32_t>(op->argop());
    promises.opcodes.push_back(opcode);
    if (op->if_sequence() != nullptr && !ApplyLimits(server, options, choices, promises)) continue;
    if (choices.OneIn(64)) continue;
    if constexpr (std::is_same_v<Program, internal::Nfs4Program>) {
      if (op->if_sequence() == nullptr && choices.OneIn(3)) {
        const uint32_t index = server.operation_index();
        if (!Blunders(server, encoder, choices).MaySucceed(op->argop()))
          promises.botched.push_back(index);
        continue;
      }
    }
    if (!AnswerByType(server, *op, choices, promises)) AnswerAnyhow(server, opcode, choices);
  }
  seen.Add(decoder.error());
  if (!server.Finish()) {
    // No operation may run unless its answer can be sent.
    NFSXDR_REQUIRE(promises.opcodes.empty() && !encoder.Finish());
    return;
  }
  // The caller never thinks of this status itself.
  if (!promises.replayed && server.status() == Nfsstat4::kServerfault)
    NFSXDR_REQUIRE(server.problem().effect == Problem::Effect::kFailed);
  Encoding stored(encoder.size() - header_size);
  NFSXDR_REQUIRE(server.CopyReplyTo(stored) == stored.size());
  NFSXDR_REQUIRE(encoder.Finish() && buffer.KeptPageBase());
  NFSXDR_REQUIRE(buffer.buf().size() <= promises.limit);
  const Bytes reply = buffer.buf().bytes().Slice(header_size);
  NFSXDR_REQUIRE(reply == Bytes(stored));
  CheckReply<Program>(reply, server.minor_version(), promises);
  seen.Add(reply);
}

// An arbitrary request seldom has a known minor version, or starts with SEQUENCE and I/O.
template <class Program>
void MakeLikely(Encoding& request, Entropy& choices) {
  Decoder decoder(request);
  CompoundHeader header;
  uint32_t count = 0;
  if (!decoder.Get(header.tag) || !decoder.Get(header.minor_version) ||
      (Program::kHasCallbackIdent && !decoder.Get(header.callback_ident)) || !decoder.Get(count)) {
    return;
  }
  header.minor_version = static_cast<uint32_t>(std::min<uint64_t>(choices.UpTo(4), 2));
  TestBuffer buffer(AmpleGeometry(choices, header.tag.size() + 512, 8));
  Encoder encoder(buffer.buf());
  internal::BasicCompoundClient<Program> client(encoder, header);
  const size_t count_at = encoder.size() - 4;
  if constexpr (Program::kHasCallbackIdent) {
    if (!choices.OneIn(4)) client.Add(CbSequence4Args{});
  } else {
    if (header.minor_version != 0 && !choices.OneIn(8)) client.Add(Sequence4Args{});
    if (choices.OneIn(4)) client.Add(Putfh4Args{});
    if (choices.OneIn(4)) client.Add(ReadPlus4Args{});
    if (choices.OneIn(8)) client.Add(Read4Args{});
    if (choices.OneIn(8)) client.Add(Readdir4Args{});
    if (choices.OneIn(8)) client.Add(Write4Args{});
    if (choices.OneIn(8)) client.Add(kAskForBlocks);
  }
  NFSXDR_REQUIRE(encoder.Finish());
  Encoding likely = ToVector(buffer.buf().bytes());
  internal::SetWordAt(likely, count_at, internal::WordAt(likely, count_at) + count);
  internal::Append(likely, ToVector(decoder.rest()));
  request = likely;
}

template <class Program>
void Run(const EntryPoint&, Encoding& request, Entropy& choices) {
  if (!choices.OneIn(16)) MakeLikely<Program>(request, choices);
  CompareFlatAndSplit(request, choices, Serve<Program>);
}

}  // namespace

std::vector<EntryPoint> EntryPoints() {
  std::vector<EntryPoint> all(7, {schema::FindType("COMPOUND4args"), Run<internal::Nfs4Program>});
  all.push_back({schema::FindType("CB_COMPOUND4args"), Run<internal::CallbackProgram>});
  return all;
}

}  // namespace nfsxdr::testing
