// FlatRecord: the flat tier for a whole RPC record. It writes straight into an XdrBuf's scratch
// memory, with no Encoder, and borrows at most one payload. An Encoder can take over at any point.
#ifndef NFSXDR_XDR_INTERNAL_FLAT_RECORD_H_
#define NFSXDR_XDR_INTERNAL_FLAT_RECORD_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>

#include "nfsxdr/xdr/codec.h"
#include "nfsxdr/xdr/encoder.h"
#include "nfsxdr/xdr/internal/flat.h"
#include "nfsxdr/xdr/internal/inlining.h"
#include "nfsxdr/xdr/internal/output.h"
#include "nfsxdr/xdr/internal/words.h"
#include "nfsxdr/xdr/xdr_buf.h"

namespace nfsxdr::internal {

// Where the next bytes go: within both the scratch memory and the limit. It is apart from the
// record, so that it can live in registers when the record cannot.
struct OutWindow {
  std::byte* pos = nullptr;
  std::byte* end = nullptr;

  size_t size() const { return static_cast<size_t>(end - pos); }
};

class FlatRecord {
 public:
  static constexpr size_t kMarkSize = 4;

  explicit FlatRecord(XdrBuf& buf) : buf_(buf) {}  // NOLINT: Begin() sets the rest

  // Starts a record of at most `limit` bytes, not counting its mark. That is at most
  // Output::kMaxSize.
  NFSXDR_INLINE bool Begin(size_t limit, OutWindow& window) {
    const XdrMemory& memory = buf_.memory_;
    if (NFSXDR_UNLIKELY(memory.scratch.size() < kMarkSize || memory.fragments.empty()))
      return false;
    limit_ = limit;
    splice_.size = 0;
    window = {body(), body() + Min(memory.scratch.size() - kMarkSize, limit_)};
    return true;
  }

  XdrBuf& buf() const { return buf_; }
  std::byte* body() const { return buf_.memory_.scratch.data() + kMarkSize; }
  size_t limit() const { return limit_; }

  NFSXDR_INLINE void LowerLimit(size_t limit, OutWindow& window) {
    limit_ = limit;
    if (NFSXDR_LIKELY(SizeAt(window.end) <= limit)) return;
    window.end = window.pos + (limit - Min(limit, SizeAt(window.pos)));
  }

  // Runs `write(FlatWriter&)`, which writes a T, and keeps its work if it returns true.
  template <class T, class Write>
  NFSXDR_INLINE bool TryFor(OutWindow& window, Write write) {
    Splice splice;
    constexpr bool kMayBorrow = (Codec<T>::kFlags & kHasPayload) != 0;
    FlatWriter flat(window.pos, window.end, kMayBorrow ? &splice : nullptr);
    if (NFSXDR_UNLIKELY(!write(flat))) return false;
    if (kMayBorrow && splice.size != 0) {
      if (NFSXDR_UNLIKELY(splice_.size != 0 || buf_.memory_.fragments.size() < kLeastToBorrow))
        return false;
      // What the limit leaves beyond the end of the window.
      const size_t spare = limit_ - static_cast<size_t>(window.end - body());
      if (splice.size > spare) {
        if (NFSXDR_UNLIKELY(!flat.Claim(splice.size - spare))) return false;
        window.end -= splice.size - spare;
      }
      splice_ = splice;
    }
    window.pos = flat.pos();
    return true;
  }

  // Fills in the mark, and shows the record that ends at `pos` in the XdrBuf.
  NFSXDR_INLINE void Publish(std::byte* pos) {
    XdrBuf& buf = buf_;
    std::byte* const start = buf.memory_.scratch.data();
    iovec* const fragments = buf.memory_.fragments.data();
    const size_t borrowed = splice_.size;
    const size_t size = static_cast<size_t>(pos - start) + borrowed;
    if (borrowed == 0) {
      fragments[0] = {start, size};
      buf.message_ = {.size = size, .fragments = 1, .pages_begin = 1, .pages_end = 1};
    } else {
      std::byte* const at = splice_.at;
      fragments[1] = {const_cast<std::byte*>(splice_.payload), borrowed};
      fragments[0] = {start, static_cast<size_t>(at - start)};
      fragments[2] = {at, static_cast<size_t>(pos - at)};
      buf.message_ = {
          .size = size, .fragments = pos == at ? 2U : 3U, .pages_begin = 1, .pages_end = 2};
    }
    StoreWord(start, kLastFragment | static_cast<uint32_t>(size - kMarkSize));
  }

  // Runs `encode(XdrBuf&)`, which is out of line, on a stand-in for the XdrBuf. One that is a local
  // variable can then live in registers.
  template <class Encode>
  NFSXDR_INLINE static Error OnStandIn(XdrBuf& buf, Encode encode) {
    XdrBuf stand_in(buf.memory_);
    const Error error = encode(stand_in);
    buf.message_ = stand_in.message_;
    return error;
  }

  // Brings a new Encoder, which has reserved the mark, to `pos`.
  NFSXDR_INLINE void ContinueIn(Encoder& encoder, std::byte* pos) const {
    Output& out = WriterOf(encoder);
    if (splice_.size != 0) out.TryBorrowAt(splice_.at, splice_.payload, splice_.size, 0);
    out.AdvanceTo(pos);
    out.SetLimit(limit_);
  }

  // After ContinueIn(), TryFor() may still write in the Encoder's window, but not a large payload.
  void StopBorrowing() { splice_.size = SIZE_MAX; }

 private:
  // Three descriptors, and the one that the careful tier would keep in reserve.
  static constexpr size_t kLeastToBorrow = 4;
  static constexpr uint32_t kLastFragment = 0x80000000;

  size_t SizeAt(const std::byte* pos) const {
    return static_cast<size_t>(pos - body()) + splice_.size;
  }

  XdrBuf& buf_;
  size_t limit_;
  union {
    Splice splice_;
  };
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_FLAT_RECORD_H_
