// The loop of RelayCall() and RelayReply().
#ifndef NFSXDR_NFS4_CALLING_INTERNAL_RELAY_MESSAGE_H_
#define NFSXDR_NFS4_CALLING_INTERNAL_RELAY_MESSAGE_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "nfsxdr/nfs4/internal/record_writer.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// What stands between the RPC header and the operations.
struct CompoundStart {
  Bytes tag;
  uint32_t word = 0;  // a call's minor version, or a reply's status
  uint32_t count = 0;
};

struct RelayedCall {
  using Header = CallHeader;
  using Operation = NfsArgop4;
  static constexpr const char* kArray = "argarray";

  static Header Blank() { return CallHeaderOf(0, 0, 0, 0, OpaqueAuth()); }
  // In one word, since g++ would join two comparisons through memory.
  NFSXDR_INLINE static bool IsCompound(const CallHeader& call, size_t /*bytes_left*/) {
    return ((call.prog ^ kNfs4Program) | (call.vers ^ kNfsV4) | (call.proc ^ kNfsproc4Compound)) ==
           0;
  }
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, CompoundStart& start) {
    return in.GetArm("tag", start.tag) && in.GetArm("minorversion", start.word) &&
           in.GetArm(kArray, start.count);
  }
  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const CompoundStart& start) {
    return out.Claim(12) && out.Put("tag", start.tag) && out.Word(start.word) &&
           out.Word(start.count);
  }
};

struct RelayedReply {
  using Header = ReplyHeader;
  using Operation = NfsResop4;
  static constexpr const char* kArray = "resarray";

  NFSXDR_INLINE static Header Blank() { return {}; }
  // The reply to NULL is a header alone.
  static bool IsCompound(const ReplyHeader& reply, size_t bytes_left) {
    return reply.ok() && bytes_left != 0;
  }
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, CompoundStart& start) {
    return in.GetArm("status", start.word) && in.GetArm("tag", start.tag) &&
           in.GetArm(kArray, start.count);
  }
  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const CompoundStart& start) {
    return out.Claim(12) && out.Word(start.word) && out.Put("tag", start.tag) &&
           out.Word(start.count);
  }
};

// The codec of all operations is out of line. These three make up most of any client's traffic.
template <class Operation>
NFSXDR_INLINE bool ReadCommonOperation(FlatReader& in, Operation& operation) {
  NfsOpnum4 opcode{};
  if (!in.GetArm(nullptr, opcode)) return false;
  if (opcode == NfsOpnum4::kSequence) return in.GetArm(nullptr, operation.emplace_sequence());
  if (opcode == NfsOpnum4::kPutfh) return in.GetArm(nullptr, operation.emplace_putfh());
  return opcode == NfsOpnum4::kGetattr && in.GetArm(nullptr, operation.emplace_getattr());
}

template <class Operation>
NFSXDR_INLINE bool WriteOperation(FlatRecord& record, OutWindow& window,
                                  const Operation& operation) {
  const auto common = [&]<class Arm>(NfsOpnum4 opcode, const Arm& arm) NFSXDR_INLINE_LAMBDA {
    return record.TryFor<Arm>(window, [&](FlatWriter& out) NFSXDR_INLINE_LAMBDA {
      return out.Claim(4 + kMinEncodedSize<Arm>) && out.Put(nullptr, opcode) &&
             out.Put(nullptr, arm);
    });
  };
  if (const auto* arm = operation.if_sequence()) return common(NfsOpnum4::kSequence, *arm);
  if (const auto* arm = operation.if_putfh()) return common(NfsOpnum4::kPutfh, *arm);
  if (const auto* arm = operation.if_getattr()) return common(NfsOpnum4::kGetattr, *arm);
  return record.TryFor<Operation>(
      window, [&](FlatWriter& out) NFSXDR_INLINE_LAMBDA { return out.PutArm(nullptr, operation); });
}

// Leaves `buf` empty, and returns `error` as that of operation `index`, if there is an `array`.
NFSXDR_COLD inline Error RelayFailure(XdrBuf& buf, Error error, const char* array = nullptr,
                                      uint32_t index = 0) {
  const Encoder emptied(buf);
  if (array != nullptr) error.WithinElement(index);
  error.Within(array);
  return error;
}

template <class Kind, class Edit>
Error Relay(const Bytes& message, XdrBuf& buf, Edit& edit) {
  using Header = typename Kind::Header;
  CarefulReader in(CursorOf(message), {.keep_unknown_enums = true});
  Header header = Kind::Blank();
  CompoundStart start;
  bool is_compound = true;
  if (NFSXDR_UNLIKELY(!in.TryFlat([&](FlatReader& flat) NFSXDR_INLINE_LAMBDA {
        return flat.GetArm(nullptr, header) && Kind::IsCompound(header, flat.unclaimed()) &&
               Kind::Read(flat, start);
      }))) {
    Rarely();
    if (!OnCopy(header, [&](Header& apart) { return in.Get(nullptr, apart); }))
      return RelayFailure(buf, in.error());
    is_compound = Kind::IsCompound(header, in.remaining());
    if (!OnCopy(start, [&](CompoundStart& apart) { return !is_compound || Kind::Read(in, apart); }))
      return RelayFailure(buf, in.error());
  }
  if constexpr (std::is_invocable_v<Edit&, Header&>) edit(header);

  RecordWriter out(buf);
  OutWindow window;
  const auto write_headers = [&](auto& to) NFSXDR_INLINE_LAMBDA {
    return to.PutArm(nullptr, Detached(header)) &&
           (!is_compound || Kind::Write(to, Detached(start)));
  };
  if (NFSXDR_UNLIKELY(!out.Begin(Output::kMaxSize, window) ||
                      !out.TryFor<Header>(window, write_headers))) {
    Rarely();
    if (!write_headers(WriterOf(out.BeginCarefully(Output::kMaxSize))))
      return RelayFailure(buf, out.encoder.error());
    window = out.TakeBack();
  }

  typename Kind::Operation operation;
  for (uint32_t index = 0, count = start.count; index != count; ++index) {
    if (!in.TryFlat([&](FlatReader& flat)
                        NFSXDR_INLINE_LAMBDA { return ReadCommonOperation(flat, operation); }) &&
        !in.GetInline(nullptr, operation)) {
      return RelayFailure(buf, in.error(), Kind::kArray, index);
    }
    edit(operation);
    if (NFSXDR_LIKELY(WriteOperation(out, window, operation))) continue;
    if (!WriterOf(out.HandOver(window.pos)).Put(nullptr, operation))
      return RelayFailure(buf, out.encoder.error(), Kind::kArray, index);
    window = out.TakeBack();
  }
  if (NFSXDR_UNLIKELY(in.remaining() != 0))
    return RelayFailure(buf, Error(ErrorCode::kTrailingBytes, in.offset(), in.remaining()));
  if (!out.has_encoder) {
    out.Publish(window.pos);
    return {};
  }
  out.HandOver(window.pos);
  return out.FinishCarefully() ? Error() : out.encoder.error();
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_CALLING_INTERNAL_RELAY_MESSAGE_H_
