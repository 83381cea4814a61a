// The two tiers of RelayCall() and RelayReply(). The flat one hands its place to the careful one,
// so that the editor sees nothing twice.
#ifndef NFSXDR_NFS4_INTERNAL_RELAY_MESSAGE_H_
#define NFSXDR_NFS4_INTERNAL_RELAY_MESSAGE_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/rpc/record.h"
#include "nfsxdr/xdr/internal/flat_record.h"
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

  NFSXDR_INLINE static Header Blank() { return CallHeaderOf(0, 0, 0, 0, OpaqueAuth()); }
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
  NFSXDR_INLINE static bool IsCompound(const ReplyHeader& reply, size_t bytes_left) {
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

template <class Kind, class Edit>
class MessageRelay {
 public:
  NFSXDR_INLINE MessageRelay(const Bytes& message, XdrBuf& buf, Edit& edit)
      : message_(message), record_(buf), edit_(edit) {}

  NFSXDR_INLINE Error Run() {
    const std::byte* const end = CursorOf(message_).end;
    FlatReader in(CursorOf(message_).pos, end);
    Header header = Kind::Blank();
    CompoundStart start;
    OutWindow out;
    if (NFSXDR_UNLIKELY(!in.GetArm(nullptr, header) || !Kind::IsCompound(header, in.unclaimed()) ||
                        !Kind::Read(in, start))) {
      return FromTheStart();
    }
    EditHeader(header);
    if (NFSXDR_UNLIKELY(!record_.Begin(Output::kMaxSize, out) ||
                        !record_.TryFor<Header>(out, [&](FlatWriter& flat) NFSXDR_INLINE_LAMBDA {
                          return flat.PutArm(nullptr, header) && Kind::Write(flat, start);
                        }))) {
      return FromTheHeader(in.pos(), Detached(header), Detached(start));
    }
    const uint32_t count = start.count;
    Operation operation;
    FlatReader rest = in;  // apart, since the codec of an operation is out of line
    for (uint32_t index = 0; index != count; ++index) {
      const std::byte* const before = rest.pos();
      if (NFSXDR_UNLIKELY(!rest.GetArm(nullptr, operation)))
        return FromOperation(before, out.pos, nullptr, index, count);
      edit_(operation);
      if (NFSXDR_UNLIKELY(!record_.TryFor<Operation>(
              out, [&](FlatWriter& flat)
                       NFSXDR_INLINE_LAMBDA { return flat.PutArm(nullptr, operation); }))) {
        return FromOperation(rest.pos(), out.pos, &operation, index, count);
      }
    }
    if (NFSXDR_UNLIKELY(rest.pos() != end || CursorOf(message_).beyond != 0))
      return FromOperation(rest.pos(), out.pos, nullptr, count, count);
    record_.Publish(out.pos);
    return {};
  }

 private:
  using Header = typename Kind::Header;
  using Operation = typename Kind::Operation;

  struct Careful {
    NFSXDR_NOINLINE Careful(const Bytes& message, XdrBuf& buf)
        : in(message, {.keep_unknown_enums = true}), out(buf), mark(BeginRecord(out)) {}

    Decoder in;
    Encoder out;
    Slot<uint32_t> mark;
  };

  NFSXDR_INLINE void EditHeader(Header& header) {
    if constexpr (std::is_invocable_v<Edit&, Header&>) edit_(header);
  }

  NFSXDR_NOINLINE Error FromTheStart() {
    Careful careful(message_, record_.buf());
    Header header;
    CompoundStart start;
    if (!ReaderOf(careful.in).Get(nullptr, header)) return careful.in.error();
    const bool is_compound = Kind::IsCompound(header, careful.in.remaining());
    if (is_compound && !Kind::Read(ReaderOf(careful.in), start)) return careful.in.error();
    EditHeader(header);
    WriterOf(careful.out).Put(nullptr, header);
    if (is_compound) Kind::Write(WriterOf(careful.out), start);
    return Finish(careful, nullptr, 0, start.count);
  }

  NFSXDR_NOINLINE Error FromTheHeader(const std::byte* in, const Header& header,
                                      const CompoundStart& start) {
    Careful careful(message_, record_.buf());
    ReaderOf(careful.in).AdvanceTo(in);
    WriterOf(careful.out).Put(nullptr, header);
    Kind::Write(WriterOf(careful.out), start);
    return Finish(careful, nullptr, 0, start.count);
  }

  // `edited` is operation `index`, if that has been read but not written.
  NFSXDR_NOINLINE Error FromOperation(const std::byte* in, std::byte* out, const Operation* edited,
                                      uint32_t index, uint32_t count) {
    Careful careful(message_, record_.buf());
    ReaderOf(careful.in).AdvanceTo(in);
    record_.ContinueIn(careful.out, out);
    return Finish(careful, edited, index, count);
  }

  NFSXDR_NOINLINE Error Finish(Careful& careful, const Operation* edited, uint32_t index,
                               uint32_t count) {
    auto& [in, out, mark] = careful;
    for (Operation operation; index != count && out.ok(); ++index, edited = nullptr) {
      if (edited == nullptr && in.Get(operation)) {
        edit_(operation);
        edited = &operation;
      }
      if (edited == nullptr || !out.Put(*edited)) {
        Error error = in.ok() ? out.error() : in.error();
        error.WithinElement(index);
        error.Within(Kind::kArray);
        return error;
      }
    }
    if (out.ok() && !in.Finish()) return in.error();
    return FinishRecord(out, mark) ? Error() : out.error();
  }

  const Bytes& message_;
  FlatRecord record_;
  Edit& edit_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_RELAY_MESSAGE_H_
