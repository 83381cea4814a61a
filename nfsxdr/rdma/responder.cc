#include "nfsxdr/rdma/responder.h"

#include "nfsxdr/rdma/internal/chunks.h"

namespace nfsxdr {
namespace {

using internal::ChunkError;
using internal::LengthOf;
using internal::Min;
using WriteFunction = internal::FunctionRef<void, const RdmaSegment&, const Bytes&>;

// Calls `use(index of its first segment, position, length)` for each Read chunk, until one fails.
template <class Use>
Error ForEachReadChunk(const Chain<RdmaReadSegment>& reads, Use use) {
  size_t index = 0;
  for (auto read = reads.begin(); read != reads.end();) {
    const size_t first = index;
    const uint32_t position = read->position;
    uint64_t length = 0;
    for (; read != reads.end() && read->position == position; ++read, ++index) {
      length += read->target.length;
    }
    if (const Error error = use(first, position, length); !error.ok()) return error;
  }
  return {};
}

// The requester's chunks as they go back, each segment with the length that was written to it.
class ReturnedChunks {
 public:
  void AddWriteChunk(const RdmaSegments& offered, uint64_t length) {
    writes_[write_count_++] = {Fill(offered, length)};
  }
  void SetReplyChunk(const RdmaSegments& offered, uint64_t length) {
    reply_ = Fill(offered, length);
  }

  const RdmaSegments& write_chunk(size_t index) const { return writes_[index].segments; }
  RdmaChunks chunks() const {
    return {.writes = std::span(writes_, write_count_), .reply = reply_};
  }

 private:
  RdmaSegments Fill(const RdmaSegments& offered, uint64_t length) {
    const size_t first = segment_count_;
    for (RdmaSegment segment : offered) {
      if (segment_count_ == kMaxRdmaSegments) break;  // only if the received header has changed
      segment.length = static_cast<uint32_t>(Min(length, segment.length));
      length -= segment.length;
      segments_[segment_count_++] = segment;
    }
    return std::span<const RdmaSegment>(segments_ + first, segment_count_ - first);
  }

  RdmaSegment segments_[kMaxRdmaSegments];
  RdmaWriteChunk writes_[kMaxRdmaWriteChunks];
  std::optional<RdmaSegments> reply_;
  size_t segment_count_ = 0;
  size_t write_count_ = 0;
};

// `pieces` hold as many bytes as `segments`.
void WriteAcross(std::span<const Bytes> pieces, const RdmaSegments& segments, WriteFunction write) {
  Bytes piece;
  for (RdmaSegment left : segments) {
    while (left.length != 0) {
      for (; piece.empty(); pieces = pieces.subspan(1)) piece = pieces.front();
      const auto length = static_cast<uint32_t>(Min(piece.size(), left.length));
      write({left.handle, length, left.offset}, piece.Slice(0, length));
      piece = piece.Slice(length);
      left = {left.handle, left.length - length, left.offset + length};
    }
  }
}

// A reply with its payloads taken out: payloads[i] lay between pieces[i] and pieces[i + 1].
struct ReducedReply {
  Error Reduce(const Bytes& reply, internal::Binding binding,
               const Chain<RdmaWriteChunk>& offered) {
    internal::PayloadWalk walk(binding, reply);
    size_t done = 0;
    for (const RdmaWriteChunk& chunk : offered) {
      const std::optional<internal::Placeable> payload = walk.Next();
      // A chunk without segments asks for its payload inline.
      if (payload && !chunk.segments.empty()) {
        if (payload->padded_end() > reply.size()) {
          return {ErrorCode::kTruncated, payload->offset, payload->padded_end() - reply.size()};
        }
        if (payload->length > LengthOf(chunk.segments)) {
          return ChunkError("writes", count, ErrorCode::kOverLimit, payload->length);
        }
        pieces[count] = reply.Slice(done, payload->offset - done);
        payloads[count] = reply.Slice(payload->offset, payload->length);
        done = static_cast<size_t>(payload->padded_end());
      }
      returned.AddWriteChunk(chunk.segments, payloads[count].size());
      size += pieces[count++].size();
    }
    pieces[count] = reply.Slice(done);
    size += pieces[count].size();
    return {};
  }

  Bytes payloads[kMaxRdmaWriteChunks];
  Bytes pieces[kMaxRdmaWriteChunks + 1];
  size_t count = 0;
  size_t size = 0;  // of the pieces
  ReturnedChunks returned;
};

}  // namespace

RdmaResponder::RdmaResponder(const Bytes& received, const RdmaResponderOptions& options)
    : options_(options) {
  const size_t least = internal::HeaderSizeOf({});
  Decoder decoder(received);
  RdmaProc proc{};
  Decoder start(received, {.keep_unknown_enums = true});
  if (received.size() < least) {
    error_ = {ErrorCode::kTruncated, 0, least - received.size()};
    verdict_ = CallVerdict::kDrop;
  } else if (start.Get(header_.xid) && start.Get(header_.vers) && header_.vers != kRdmaVersion) {
    RefuseUnlessOk(ChunkError("vers", ErrorCode::kBadValue, header_.vers));
  } else if (start.Get(header_.credit) && start.Get(proc) && proc != RdmaProc::kMsg &&
             proc != RdmaProc::kNomsg) {
    RefuseUnlessOk(ChunkError("proc", ErrorCode::kBadValue, static_cast<uint32_t>(proc)));
    // RFC 8166 §4.2.4 and §4.6.2.
    if (proc == RdmaProc::kError || proc == RdmaProc::kDone) verdict_ = CallVerdict::kDrop;
  } else if (RdmaHeader whole; !decoder.Get(whole)) {
    RefuseUnlessOk(decoder.error());
  } else {
    header_ = whole;
    inline_bytes_ = decoder.rest();
    if (RefuseUnlessOk(internal::CheckChunkBounds(chunks()))) RefuseUnlessOk(CheckReads());
  }
}

// All that can be known before anything is fetched.
Error RdmaResponder::CheckReads() {
  const bool is_long = header_.body.proc() == RdmaProc::kNomsg;
  if (is_long && chunks().reads.empty()) return ChunkError("reads", ErrorCode::kBadValue, 0);
  uint64_t least = 0;                                  // that the next position may be
  uint64_t size = is_long ? 0 : inline_bytes_.size();  // of the message, with the chunks so far
  return ForEachReadChunk(chunks().reads, [&](size_t index, uint32_t position, uint64_t length) {
    if ((position == 0) != (is_long && index == 0) || position % 4 != 0 || position < least ||
        position > size) {
      return ChunkError("reads", index, ErrorCode::kBadValue, position);
    }
    if (length > options_.max_read_size - read_size_) {
      return ChunkError("reads", index, ErrorCode::kTooLong, length);
    }
    read_size_ += static_cast<size_t>(length);
    size += position == 0 ? length : internal::Padded(length);
    least = position == 0 ? 0 : position + internal::Padded(length);
    return Error();
  });
}

std::optional<Bytes> RdmaResponder::AssembleCall(const Bytes& fetched, std::span<iovec> storage) {
  if (!serving()) return std::nullopt;
  if (fetched.size() != read_size_) {
    RefuseUnlessOk(ChunkError("fetched", ErrorCode::kMisuse, fetched.size()));
    return std::nullopt;
  }
  internal::MessageJoiner joiner(inline_bytes_, storage);
  Bytes rest = fetched;
  const Error error =
      ForEachReadChunk(chunks().reads, [&](size_t index, uint32_t position, uint64_t length) {
        const Bytes chunk = rest.Slice(0, static_cast<size_t>(length));
        rest = rest.Slice(chunk.size());
        if (position == 0) joiner = {chunk, storage};
        const bool fits = position == 0 || joiner.Insert(position, chunk);
        return fits ? Error() : ChunkError("reads", index, ErrorCode::kBadValue, position);
      });
  const Bytes call = joiner.Whole();
  if (!RefuseUnlessOk(error) || !RefuseUnlessOk(joiner.error())) return std::nullopt;
  if (uint32_t xid = 0; !Decoder(call).Get(xid) || xid != header_.xid) {
    RefuseUnlessOk(ChunkError("xid", ErrorCode::kBadValue, xid));
    return std::nullopt;
  }
  binding_ = internal::BindingOf(call);
  is_garbage_ = !RefuseUnlessOk(MatchPayloads(call));
  return is_garbage_ ? std::nullopt : std::optional(call);
}

Error RdmaResponder::MatchPayloads(const Bytes& call) const {
  // The RPC layer has the answer for another program or version.
  if (binding_ == internal::Binding::kNotNfs) return {};
  internal::PayloadWalk walk(*binding_, call);
  return ForEachReadChunk(chunks().reads, [&](size_t index, uint32_t position, uint64_t length) {
    if (position == 0) return Error();
    std::optional<internal::Placeable> payload = walk.Next();
    while (payload && payload->offset < position) payload = walk.Next();
    if (!payload || payload->offset != position) {
      return ChunkError("reads", index, ErrorCode::kBadValue, position);
    }
    // RFC 8166 §3.4.5.2 lets the chunk hold the padding.
    const bool matches = length == payload->length || length == internal::Padded(payload->length);
    return matches ? Error() : ChunkError("reads", index, ErrorCode::kBadValue, length);
  });
}

bool RdmaResponder::EncodeReply(const Bytes& reply, Encoder& send, WriteFunction write) {
  if (!serving()) return false;
  if (uint32_t xid = 0; !binding_ || !Decoder(reply).Get(xid) || xid != header_.xid) {
    return RefuseUnlessOk(ChunkError("xid", ErrorCode::kBadValue, xid));
  }
  ReducedReply reduced;
  if (!RefuseUnlessOk(reduced.Reduce(reply, *binding_, chunks().writes))) return false;

  // As Linux does, it uses a Reply chunk whenever the reply fits there.
  const bool is_long = chunks().reply && reduced.size <= LengthOf(*chunks().reply);
  if (chunks().reply) reduced.returned.SetReplyChunk(*chunks().reply, is_long ? reduced.size : 0);
  const RdmaChunks returned = reduced.returned.chunks();
  const size_t send_size = internal::HeaderSizeOf(returned) + (is_long ? 0 : reduced.size);
  if (send_size > options_.inline_threshold) {
    return RefuseUnlessOk(ChunkError("reply", ErrorCode::kOverLimit, send_size));
  }
  const auto pieces = std::span<const Bytes>(reduced.pieces, reduced.count + 1);
  const RdmaBody body = is_long ? RdmaBody::Nomsg(returned) : RdmaBody::Msg(returned);
  const Mark start = send.mark();
  if (!RefuseUnlessOk(
          internal::FinishSend(send, HeaderWith(body), is_long ? pieces.first(0) : pieces))) {
    send.Truncate(start);
    return false;
  }
  for (size_t index = 0; index < reduced.count; ++index) {
    WriteAcross({&reduced.payloads[index], 1}, reduced.returned.write_chunk(index), write);
  }
  if (is_long) WriteAcross(pieces, *returned.reply, write);
  return true;
}

bool RdmaResponder::EncodeRefusal(Encoder& send) const {
  if (verdict_ != CallVerdict::kRefuse) return false;
  if (is_garbage_) {
    ReturnedChunks unused;
    for (const RdmaWriteChunk& chunk : chunks().writes) unused.AddWriteChunk(chunk.segments, 0);
    if (chunks().reply) unused.SetReplyChunk(*chunks().reply, 0);
    const ReplyHeader garbage = {.xid = header_.xid, .accept_stat = AcceptStat::kGarbageArgs};
    if (internal::HeaderSizeOf(unused.chunks()) + 24 <= options_.inline_threshold) {
      send.Put(HeaderWith(RdmaBody::Msg(unused.chunks())));
      send.Put(garbage);
      return send.Finish();
    }
  }
  const RdmaError error = header_.vers == kRdmaVersion
                              ? RdmaError(RdmaErrcode::kChunk)
                              : RdmaError::Vers({kRdmaVersion, kRdmaVersion});
  send.Put(HeaderWith(RdmaBody::Error(error)));
  return send.Finish();
}

bool RdmaResponder::RefuseUnlessOk(const Error& error) {
  if (error.ok()) return true;
  error_ = error;
  verdict_ = CallVerdict::kRefuse;
  return false;
}

// A grant of 0 would stop the requester for good (RFC 8166 §3.3.1).
RdmaHeader RdmaResponder::HeaderWith(const RdmaBody& body) const {
  return {header_.xid, header_.vers, internal::Max(options_.credit, 1), body};
}

}  // namespace nfsxdr
