// A whole call or reply of any RPC program, in one step. NFSv4 has its own forms, in nfs4/.
#ifndef NFSXDR_RPC_WHOLE_MESSAGE_H_
#define NFSXDR_RPC_WHOLE_MESSAGE_H_

#include <cstdint>

#include "nfsxdr/rpc/header.h"
#include "nfsxdr/rpc/record.h"
#include "nfsxdr/xdr/internal/flat_record.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

namespace internal {

template <class Header, class Body>
NFSXDR_COLD Error EncodeRecordCarefully(XdrBuf& buf, const Header& header, const Body& body) {
  Encoder encoder(buf);
  const Slot<uint32_t> mark = BeginRecord(encoder);
  WriterOf(encoder).Put(nullptr, header);
  WriterOf(encoder).Put(nullptr, body);
  return FinishRecord(encoder, mark) ? Error() : encoder.error();
}

template <class Result>
NFSXDR_COLD Error DecodeResultCarefully(const Bytes& message, uint32_t xid, Result& result) {
  Decoder decoder(message);
  CarefulReader& in = ReaderOf(decoder);
  ReplyHeader header;
  if (!in.Get(nullptr, header)) return decoder.error();
  const auto unexpected = [](const char* field, size_t offset, auto value) {
    Error error(ErrorCode::kBadValue, offset, static_cast<uint32_t>(value));
    error.Within(field);
    return error;
  };
  if (header.xid != xid) return unexpected("xid", 0, header.xid);
  if (header.reply_stat != ReplyStat::kAccepted) return unexpected("stat", 8, header.reply_stat);
  if (!header.ok()) {
    return unexpected("accept_stat", 20 + Padded(header.verf.body.size()), header.accept_stat);
  }
  return in.Get(nullptr, result) ? Error() : decoder.error();
}

}  // namespace internal

// Encodes one whole record into `buf`, ready to send: a CallHeader and the arguments, or a
// ReplyHeader and the result. Payload fields are borrowed until it is sent. On failure it returns
// the error, and `buf` is empty.
template <class Header, class Body>
[[nodiscard]] NFSXDR_INLINE Error EncodeRecord(XdrBuf& buf, const Header& header,
                                               const Body& body) {
  internal::FlatRecord record(buf);
  internal::OutWindow window;
  const auto write = [&](internal::FlatWriter& out) NFSXDR_INLINE_LAMBDA {
    return out.PutArm(nullptr, header) && out.PutArm(nullptr, body);
  };
  if (NFSXDR_UNLIKELY(!record.Begin(internal::Output::kMaxSize, window) ||
                      !record.TryFor<Body>(window, write))) {
    return internal::FlatRecord::OnStandIn(buf, [&](XdrBuf& apart) NFSXDR_INLINE_LAMBDA {
      return internal::EncodeRecordCarefully(apart, internal::Detached(header),
                                             internal::Detached(body));
    });
  }
  record.Publish(window.pos);
  return {};
}

// Decodes the reply to call `xid` into `result`, which borrows `message`: one record without its
// marks. Returns the error if it is malformed. Another xid, or a call that RPC refused, is
// kBadValue; to learn more, read the ReplyHeader with a Decoder.
template <class Result>
[[nodiscard]] NFSXDR_INLINE Error DecodeResult(const Bytes& message, uint32_t xid, Result& result) {
  internal::FlatReader in(internal::CursorOf(message).pos, internal::CursorOf(message).end);
  ReplyHeader header;
  if (NFSXDR_LIKELY(in.GetArm(nullptr, header) && header.xid == xid && header.ok() &&
                    in.GetArm(nullptr, result))) {
    return {};
  }
  // Not on a copy: g++ would then warn callers that the result may be uninitialised.
  return internal::DecodeResultCarefully(internal::Detached(message), xid, result);
}

}  // namespace nfsxdr

#endif  // NFSXDR_RPC_WHOLE_MESSAGE_H_
