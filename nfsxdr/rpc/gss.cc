#include "nfsxdr/rpc/gss.h"

namespace nfsxdr {
namespace {

using internal::Codec;
using internal::WriterOf;

template <class Header>
std::span<std::byte> PutThroughVerifier(Encoder& encoder, const Header& header, size_t size) {
  if (size == 0) WriterOf(encoder).Fail(ErrorCode::kMisuse, size);
  if (size > kMaxAuthBodySize) WriterOf(encoder).Fail(ErrorCode::kTooLong, size);
  Codec<Header>::WriteBeforeVerifier(WriterOf(encoder), header);
  encoder.Put("verf", AuthFlavor::kRpcsecGss);
  encoder.Put("verf", static_cast<uint32_t>(size));
  return encoder.ReserveSpace(size);
}

}  // namespace

std::span<std::byte> PutWithLateVerifier(Encoder& encoder, const CallHeader& call, size_t size) {
  return PutThroughVerifier(encoder, call, size);
}

std::span<std::byte> PutWithLateVerifier(Encoder& encoder, const ReplyHeader& reply, size_t size) {
  if (reply.reply_stat != ReplyStat::kAccepted) WriterOf(encoder).Fail(ErrorCode::kMisuse, 0);
  const std::span<std::byte> verifier = PutThroughVerifier(encoder, reply, size);
  if (!Codec<ReplyHeader>::WriteAfterVerifier(WriterOf(encoder), reply)) return {};
  return verifier;
}

GssBodyWriter::GssBodyWriter(Encoder& encoder, uint32_t seq_num)
    : encoder_(&encoder), start_(encoder.mark()), length_(encoder.ReserveSlot<uint32_t>()) {
  encoder.Put("seq_num", seq_num);
}

std::optional<Bytes> GssBodyWriter::Close(const XdrBuf& buf) {
  if (!encoder_->Finish()) return std::nullopt;
  const Bytes message = buf.bytes();
  const size_t sent_size = buf.size();
  // The body must not go out unprotected if the caller stops here.
  WriterOf(*encoder_).Unpublish();

  const size_t body_offset = start_.offset() + 4;
  const size_t size = encoder_->size();
  if (message.size() != sent_size || sent_size < size || size < body_offset + 4) {
    WriterOf(*encoder_).Fail(ErrorCode::kMisuse, 0);
    return std::nullopt;
  }
  encoder_->Patch(length_, static_cast<uint32_t>(size - body_offset));
  end_offset_ = size;
  const size_t framing = sent_size - size;
  return message.Slice(framing + body_offset);
}

bool GssBodyWriter::AppendChecksum(const Bytes& checksum) {
  return BeginLastStep() && encoder_->Put("checksum", checksum);
}

bool GssBodyWriter::ReplaceWithToken(const Payload& token) {
  if (!BeginLastStep()) return false;
  encoder_->Truncate(start_);
  return encoder_->Put("databody_priv", token);
}

bool GssBodyWriter::BeginLastStep() {
  const bool due = end_offset_ != 0 && end_offset_ == encoder_->size();
  end_offset_ = 0;
  return due ? encoder_->ok() : WriterOf(*encoder_).Fail(ErrorCode::kMisuse, 0);
}

bool ExpectGssSequence(Decoder& body, uint32_t seq_num) {
  uint32_t found = 0;
  if (!body.Get("seq_num", found)) return false;
  if (found == seq_num) return true;
  internal::ReaderOf(body).Reject(ErrorCode::kBadValue, found);
  internal::ReaderOf(body).error().Within("seq_num");
  return false;
}

}  // namespace nfsxdr
