#include "nfsxdr/rdma/requester.h"

#include "nfsxdr/rdma/internal/chunks.h"
#include "nfsxdr/rpc/header.h"

namespace nfsxdr {
namespace {

using internal::ChunkError;
using internal::Placeable;
using ExposeFunction = internal::FunctionRef<RdmaSegment, const Bytes&>;

// All that a server must accept (RFC 8267 §6.4.2).
constexpr size_t kMostReadSegments = 16;

Error OfferChunks(const RdmaRequesterOptions& options, std::span<RdmaWriteChunk> storage,
                  RdmaChunks& chunks) {
  const auto is_covered = [](const RdmaBuffer& buffer) {
    return internal::LengthOf(buffer.segments) <= buffer.memory.size();
  };
  const size_t count = options.write_chunks.size();
  if (count > storage.size()) return ChunkError("write_chunks", ErrorCode::kTooLong, count);
  for (size_t index = 0; index < count; ++index) {
    const RdmaBuffer& buffer = options.write_chunks[index];
    if (!is_covered(buffer)) {
      return ChunkError("write_chunks", index, ErrorCode::kNoMemory,
                        internal::LengthOf(buffer.segments));
    }
    storage[index] = {buffer.segments};
  }
  chunks.writes = storage.first(count);
  if (!options.reply_chunk) return {};
  chunks.reply = options.reply_chunk->segments;
  if (is_covered(*options.reply_chunk)) return {};
  return ChunkError("reply_chunk", ErrorCode::kNoMemory, internal::LengthOf(*chunks.reply));
}

std::optional<Placeable> LargestPayload(internal::Binding binding, const Bytes& call) {
  internal::PayloadWalk walk(binding, call);
  std::optional<Placeable> largest;
  while (const std::optional<Placeable> payload = walk.Next()) {
    if (payload->padded_end() > call.size()) break;
    if (!largest || payload->length > largest->length) largest = payload;
  }
  return largest;
}

Error ExposeChunk(size_t position, Bytes bytes, ExposeFunction expose,
                  std::span<RdmaReadSegment> storage, RdmaChunks& chunks) {
  size_t count = 0;
  for (; !bytes.empty(); ++count) {
    if (count == storage.size()) return ChunkError("reads", ErrorCode::kNoFragments, bytes.size());
    const RdmaSegment segment = expose(bytes);
    if (segment.length == 0 || segment.length > bytes.size()) {
      return ChunkError("reads", count, ErrorCode::kBadValue, segment.length);
    }
    storage[count] = {static_cast<uint32_t>(position), segment};
    bytes = bytes.Slice(segment.length);
  }
  chunks.reads = storage.first(count);
  return {};
}

// The bytes that were written to a buffer, or nothing unless `returned` fills its segments in
// order.
std::optional<Bytes> WrittenTo(const RdmaBuffer& buffer, const RdmaSegments& returned) {
  if (returned.size() > buffer.segments.size()) return std::nullopt;
  size_t length = 0;
  bool has_ended = false;
  const RdmaSegment* offered = buffer.segments.data();
  for (const RdmaSegment& segment : returned) {
    if (segment.length != 0 &&
        (has_ended || segment.handle != offered->handle || segment.offset != offered->offset ||
         segment.length > offered->length)) {
      return std::nullopt;
    }
    has_ended |= segment.length < offered->length;
    length += segment.length;
    ++offered;
  }
  return buffer.memory.Slice(0, length);
}

}  // namespace

bool RdmaRequester::EncodeCall(const Bytes& call, Encoder& send, ExposeFunction expose) {
  RdmaWriteChunk writes[kMaxRdmaWriteChunks];
  RdmaReadSegment reads[kMostReadSegments];
  RdmaChunks chunks;
  Decoder decoder(call);
  CallHeader header;
  error_ = decoder.Get(header) ? OfferChunks(options_, writes, chunks) : decoder.error();
  if (!error_.ok()) return false;
  xid_ = header.xid;
  binding_ = internal::BindingOf(call);

  Bytes pieces[2] = {call, {}};
  bool is_long = false;
  if (internal::HeaderSizeOf(chunks) + call.size() > options_.inline_threshold) {
    // The form must be settled before the number of segments is known.
    chunks.reads = reads;
    const std::optional<Placeable> payload = LargestPayload(*binding_, call);
    is_long = !payload ||
              internal::HeaderSizeOf(chunks) + call.size() - internal::Padded(payload->length) >
                  options_.inline_threshold;
    const size_t position = is_long ? 0 : payload->offset;
    pieces[0] = call.Slice(0, position);
    if (!is_long) pieces[1] = call.Slice(static_cast<size_t>(payload->padded_end()));
    error_ = ExposeChunk(position, is_long ? call : call.Slice(position, payload->length), expose,
                         reads, chunks);
  }
  if (error_.ok()) error_ = internal::CheckChunkBounds(chunks);
  if (error_.ok() && internal::HeaderSizeOf(chunks) > options_.inline_threshold) {
    error_ = ChunkError("segments", ErrorCode::kOverLimit, internal::HeaderSizeOf(chunks));
  }
  if (!error_.ok()) return false;
  const RdmaBody body = is_long ? RdmaBody::Nomsg(chunks) : RdmaBody::Msg(chunks);
  error_ = internal::FinishSend(send, {xid_, kRdmaVersion, options_.credit, body}, pieces);
  return error_.ok();
}

std::optional<Bytes> RdmaRequester::AssembleReply(const Bytes& received, std::span<iovec> storage) {
  Bytes reply;
  error_ = Assemble(received, storage, reply);
  return error_.ok() ? std::optional(reply) : std::nullopt;
}

Error RdmaRequester::ReadReplyHeader(Decoder& decoder) {
  if (!binding_) return {ErrorCode::kMisuse, 0};
  if (!decoder.Get(reply_header_)) {
    reply_header_ = {};
    return decoder.error();
  }
  const auto& [xid, vers, credit, body] = reply_header_;
  if (xid != xid_) return ChunkError("xid", ErrorCode::kBadValue, xid);
  if (const RdmaError* refusal = body.if_error()) {
    return ChunkError("err", ErrorCode::kBadValue, static_cast<uint32_t>(refusal->err()));
  }
  if (vers != kRdmaVersion) return ChunkError("vers", ErrorCode::kBadValue, vers);
  const RdmaChunks* chunks = body.if_chunks();
  if (chunks == nullptr) {
    return ChunkError("proc", ErrorCode::kBadValue, static_cast<uint32_t>(body.proc()));
  }
  if (!chunks->reads.empty()) return ChunkError("reads", ErrorCode::kTooLong, chunks->reads.size());
  if (chunks->writes.size() > options_.write_chunks.size()) {
    return ChunkError("writes", ErrorCode::kTooLong, chunks->writes.size());
  }
  return {};
}

Error RdmaRequester::Assemble(const Bytes& received, std::span<iovec> storage, Bytes& reply) {
  Decoder decoder(received);
  if (const Error error = ReadReplyHeader(decoder); !error.ok()) return error;
  const RdmaChunks& chunks = *reply_header_.body.if_chunks();
  const bool is_long = reply_header_.body.proc() == RdmaProc::kNomsg;
  const RdmaSegments reply_segments = chunks.reply.value_or(RdmaSegments());
  const std::optional<Bytes> in_reply_chunk =
      WrittenTo(options_.reply_chunk.value_or(RdmaBuffer()), reply_segments);
  if (!in_reply_chunk || in_reply_chunk->empty() == is_long) {
    return ChunkError("reply", ErrorCode::kBadValue, internal::LengthOf(reply_segments));
  }

  internal::MessageJoiner joiner(is_long ? *in_reply_chunk : decoder.rest(), storage);
  auto returned = chunks.writes.begin();
  for (size_t index = 0; index < options_.write_chunks.size(); ++index) {
    RdmaSegments segments;
    if (returned != chunks.writes.end()) {
      segments = returned->segments;
      ++returned;
    }
    // Only with the earlier payloads in place can the reply be read as far as this one.
    internal::PayloadWalk walk(*binding_, joiner.Whole());
    if (!joiner.error().ok()) return joiner.error();
    std::optional<Placeable> payload;
    for (size_t left = index + 1; left != 0; --left) payload = walk.Next();

    const RdmaBuffer& buffer = options_.write_chunks[index];
    const std::optional<Bytes> written = WrittenTo(buffer, segments);
    const size_t stated = payload && !buffer.segments.empty() ? payload->length : 0;
    // Under RFC 5666, which came before, a responder could count the padding.
    if (!written || (written->size() != stated && written->size() != internal::Padded(stated)) ||
        (stated != 0 && !joiner.Insert(payload->offset, written->Slice(0, stated)))) {
      return ChunkError("writes", index, ErrorCode::kBadValue, internal::LengthOf(segments));
    }
  }
  reply = joiner.Whole();
  if (!joiner.error().ok()) return joiner.error();
  uint32_t xid = 0;
  return Decoder(reply).Get(xid) && xid == xid_ ? Error()
                                                : ChunkError("xid", ErrorCode::kBadValue, xid);
}

}  // namespace nfsxdr
