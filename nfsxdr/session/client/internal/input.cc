#include "nfsxdr/session/client/internal/input.h"

#include <algorithm>
#include <utility>

#include "nfsxdr/nfs4/calling/compound_reply.h"
#include "nfsxdr/rpc/header.h"

namespace nfsxdr::internal {
namespace {

// The headers of RPC and COMPOUND with no verifier or tag, SEQUENCE, PUTFH, and the opcode and
// status of a read. A reply of any other form is gathered whole.
constexpr size_t kBeforeReadResult = 24 + 12 + 44 + 8 + 8;

// What is staged costs a copy, and what lands in place costs a system call for each segment.
constexpr size_t kLongRun = 24 << 10;
constexpr size_t kStagedAfterLongRun = 256;

std::optional<uint32_t> XidOfSuccessfulRead(const Bytes& head) {
  Decoder decoder(head);
  ReplyHeader header;
  if (!decoder.Get(header) || !header.ok()) return std::nullopt;
  CompoundReply results(decoder);
  NfsOpnum4 operation{};
  Nfsstat4 status{};
  if (results.status() != Nfsstat4::kOk || !results.Get(OpHandle<Sequence4Args>{0}).ok() ||
      !results.Get(OpHandle<Putfh4Args>{1}).ok() || !decoder.Get(operation) ||
      !decoder.Get(status) || status != Nfsstat4::kOk) {
    return std::nullopt;
  }
  return header.xid;
}

}  // namespace

ClientInput::ClientInput(size_t max_message, Streams& streams)
    : max_message_(max_message),
      streams_(streams),
      staging_(new Staging),
      message_(new std::byte[max_message]) {
  Reset();
}

void ClientInput::Reset() {
  records_ = RecordReader({.max_size = max_message_});
  ended_in_place_ = false;
  AwaitRecord();
}

void ClientInput::AwaitRecord() {
  between_records_ = true;
  gathered_ = 0;
  stream_ = nullptr;
  buffers_[0] = {};
  buffers_[1] = {staging_->bytes, kStagedAtStart};
}

std::span<const iovec> ClientInput::BuffersWithinRecord() {
  const bool in_fragment = records_.mark_buffer().empty();
  const std::span<std::byte> target =
      stream_ != nullptr && in_fragment ? stream_->Target() : std::span<std::byte>();
  buffers_[0] = {target.data(), std::min(target.size(), records_.wanted())};
  buffers_[1] = {staging_->bytes, sizeof(Staging)};
  if (buffers_[0].iov_len >= kLongRun) {
    buffers_[1].iov_len = kStagedAfterLongRun;
  } else if (gathered_ < kBeforeReadResult) {
    buffers_[1].iov_len = kStagedAtStart;
  }
  return std::span(buffers_).last(buffers_[0].iov_len != 0 ? 2 : 1);
}

Bytes ClientInput::Filled(size_t count) {
  const size_t landed = std::min(count, std::exchange(buffers_[0].iov_len, 0));
  if (landed != 0) {
    stream_->Landed(landed);
    ended_in_place_ = records_.Received(landed);
  }
  return {buffers_[1].iov_base, std::min(count - landed, buffers_[1].iov_len)};
}

std::optional<std::span<const std::byte>> ClientInput::Next(Bytes& input) {
  for (bool ended = std::exchange(ended_in_place_, false); !ended;) {
    if (input.empty()) return std::nullopt;
    const RecordPiece piece = records_.Read(input);
    if (piece.ends_record && gathered_ == 0) {
      AwaitRecord();
      return *piece.body.chunks();  // the staging memory is one piece
    }
    between_records_ = false;
    Gather(piece.body);
    ended = piece.ends_record;
  }
  const std::span<const std::byte> message(message_.get(), gathered_);
  AwaitRecord();
  return message;
}

void ClientInput::Gather(Bytes piece) {
  if (gathered_ < kBeforeReadResult) {
    const size_t taken = piece.CopyTo({message_.get() + gathered_, kBeforeReadResult - gathered_});
    piece = piece.Slice(taken);
    gathered_ += taken;
    if (gathered_ < kBeforeReadResult) return;
    if (const auto xid = XidOfSuccessfulRead({message_.get(), gathered_})) {
      stream_ = streams_.StreamOf(*xid);
      if (stream_ != nullptr) stream_->Begin();
    }
  }
  if (stream_ != nullptr) return stream_->Take(piece);
  gathered_ += piece.CopyTo({message_.get() + gathered_, max_message_ - gathered_});
}

}  // namespace nfsxdr::internal
