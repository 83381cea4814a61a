#include "nfsxdr/nfs4/payload_locator.h"

#include "nfsxdr/rpc/credential.h"
#include "nfsxdr/rpc/header.h"

namespace nfsxdr {
namespace {

bool IsPlainCompound(const CallHeader& call) {
  if (call.prog != kNfs4Program || call.vers != kNfsV4 || call.proc != kNfsproc4Compound) {
    return false;
  }
  if (call.cred.flavor != AuthFlavor::kRpcsecGss) return true;
  RpcGssCredVers1T gss;
  return ParseCredential(call.cred, gss).ok() && gss.gss_proc == RpcGssProcT::kData &&
         gss.service == RpcGssServiceT::kNone;
}

// Reads up to the length of an operation's payload. False if it has none.
bool SeekInArguments(Decoder& in, NfsOpnum4 op) {
  if (op == NfsOpnum4::kWrite) {
    Write4Args args;
    return in.Get(args.stateid) && in.Get(args.offset) && in.Get(args.stable);
  }
  NfsFtype4 type{};
  return op == NfsOpnum4::kCreate && in.Get(type) && type == NfsFtype4::kLnk;
}

}  // namespace

PayloadLocator::PayloadLocator(const Bytes& message)
    : decoder_(message, {.keep_unknown_enums = true}) {
  // Whatever is not a reply is read as a call, which names the fault if there is one.
  const std::optional<MessageStart> start = PeekMessage(message);
  is_call_ = !start || start->type == MsgType::kCall;
  if (!(is_call_ ? OpenCall() : OpenReply())) count_ = 0;
}

bool PayloadLocator::OpenCall() {
  CallHeader call;
  Compound4Args args;
  return decoder_.Get(call) && IsPlainCompound(call) && decoder_.Get("tag", args.tag) &&
         decoder_.Get("minorversion", args.minorversion) && decoder_.Get("argarray", count_);
}

bool PayloadLocator::OpenReply() {
  ReplyHeader reply;
  Compound4Res res;
  return decoder_.Get(reply) && reply.ok() && decoder_.Get("status", res.status) &&
         decoder_.Get("tag", res.tag) && decoder_.Get("resarray", count_);
}

std::optional<PayloadPosition> PayloadLocator::Next() {
  for (; index_ < count_ && decoder_.ok(); ++index_) {
    if (!reported_) {
      if (const std::optional<PayloadPosition> payload = PeekPayload()) {
        reported_ = true;
        return payload;
      }
    }
    reported_ = false;
    if (!SkipOperation()) break;
  }
  return std::nullopt;
}

// On a fault it finds nothing, and leaves it to SkipOperation() to say what is wrong.
std::optional<PayloadPosition> PayloadLocator::PeekPayload() const {
  Decoder in(decoder_.rest(), {.keep_unknown_enums = true});
  PayloadPosition payload = {.op_index = index_};
  if (!in.Get(payload.op)) return std::nullopt;

  bool has_length = true;
  if (is_call_) {
    if (!SeekInArguments(in, payload.op)) return std::nullopt;
  } else {
    if (payload.op != NfsOpnum4::kRead && payload.op != NfsOpnum4::kReadlink) return std::nullopt;
    Nfsstat4 status{};
    if (!in.Get(status)) return std::nullopt;
    has_length = status == Nfsstat4::kOk;
    bool eof = false;
    if (has_length && payload.op == NfsOpnum4::kRead && !in.Get(eof)) return std::nullopt;
  }
  if (has_length && !in.Get(payload.length)) return std::nullopt;
  payload.offset = decoder_.offset() + in.offset();
  return payload;
}

bool PayloadLocator::SkipOperation() {
  internal::CarefulReader& in = internal::ReaderOf(decoder_);
  if (is_call_) {
    NfsArgop4 op;
    if (in.GetElement(index_, op)) return true;
  } else {
    NfsResop4 op;
    if (in.GetElement(index_, op)) return true;
  }
  in.error().Within(is_call_ ? "argarray" : "resarray");
  return false;
}

PrefixSearch FindPayloadInPrefix(const Bytes& prefix) {
  // The limit bounds the work of a caller who asks again after every few bytes.
  const Bytes searched = prefix.Slice(0, kMaxPayloadPrefix);
  PayloadLocator locator(searched);
  while (const std::optional<PayloadPosition> payload = locator.Next()) {
    if (payload->op == NfsOpnum4::kWrite || payload->op == NfsOpnum4::kRead) {
      return {.payload = payload};
    }
  }
  const Error& error = locator.error();
  if (error.code() != ErrorCode::kTruncated ||
      error.value() > kMaxPayloadPrefix - searched.size()) {
    return {};
  }
  return {.bytes_needed = static_cast<size_t>(error.value())};
}

}  // namespace nfsxdr
