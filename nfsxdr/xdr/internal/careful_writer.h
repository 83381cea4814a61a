// The careful tier of encoding (see codec.h).
#ifndef NFSXDR_XDR_INTERNAL_CAREFUL_WRITER_H_
#define NFSXDR_XDR_INTERNAL_CAREFUL_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/codec.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/internal/flat.h"
#include "nfsxdr/xdr/internal/inlining.h"
#include "nfsxdr/xdr/internal/output.h"
#include "nfsxdr/xdr/internal/words.h"

namespace nfsxdr::internal {

// What to pass to a rare call: a copy, so that the common path need not build `value` in memory.
template <class T>
NFSXDR_INLINE std::conditional_t<sizeof(T) <= 256, T, const T&> Detached(const T& value) {
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the same call
}

// Likewise for a `decode(T&)` that is out of line, and sets all of the value.
template <class T, class Decode>
NFSXDR_INLINE auto OnCopy(T& value, Decode decode) {
  if constexpr (std::is_reference_v<decltype(Detached(value))>) {
    return decode(value);
  } else {
    T apart{};
    const auto result = decode(apart);
    value = apart;
    return result;
  }
}

// Under AddressSanitizer a short payload is borrowed like a long one, so that a small test shows
// memory that is freed before it is sent.
NFSXDR_INLINE bool BorrowsShortPayload(const Output& out, const Bytes& body) {
  if constexpr (!kAddressSanitizer) return false;
  size_t needed = 2;  // for the runs before and after
  for (auto chunks = body.chunks(); chunks != chunks.end(); ++chunks) ++needed;
  return !body.empty() && needed <= out.free_fragments();
}

class CarefulWriter : public Output {
 public:
  static constexpr bool kIsFlat = false;

  using Output::Output;

  // Runs `write(FlatWriter&)` on the current window, and keeps what it wrote if it returns true.
  template <class Write>
  NFSXDR_INLINE bool TryFlat(Write write) {
    FlatWriter flat(pos(), end());
    if (NFSXDR_UNLIKELY(!write(flat))) return false;
    AdvanceTo(flat.pos());
    return true;
  }

  // Put(), with the flat attempt inlined into the caller.
  template <class T>
  NFSXDR_INLINE bool PutInline(const char* name, const T& value) {
    if (NFSXDR_LIKELY(TryFlatValue(value))) return true;
    Rarely();
    return PutCarefully(name, Detached(value));
  }

  template <class T>
  NFSXDR_NOINLINE bool Put(const char* name, const T& value) {
    return TryFlatValue(value) || PutCarefully(name, value);
  }
  template <class T>
  bool PutArm(const char* name, const T& value) {
    return Put(name, value);
  }

  template <class T>
  NFSXDR_INLINE bool PutElement(size_t index, const T& value) {
    if (NFSXDR_LIKELY(PutInline(nullptr, value))) return true;
    error().WithinElement(index);
    return false;
  }

  template <class W>
  bool Word(W word) {
    std::byte raw[sizeof word];
    StoreWord(raw, word);
    return Copy({raw, raw + sizeof raw});
  }

  template <size_t kSize>
  bool FixedOpaque(const std::byte* from) {
    return OpaqueBody(Bytes(from, kSize));
  }

  bool OpaqueBody(const Bytes& body) { return Copy(CursorOf(body)) && PadAfter(body.size()); }

  // Borrows the payload. What is small, or finds no descriptor, is copied.
  bool PayloadBody(const Bytes& body) {
    const size_t size = body.size();
    if (size <= kMaxCopiedPayload && Padded(size) <= window() && !BorrowsShortPayload(*this, body))
      return OpaqueBody(body);
    if (!Admit(Padded(size))) return false;
    const size_t borrowed = Borrow(CursorOf(body), /*spare=*/1);
    return (borrowed == size || Copy(CursorOf(body.Slice(borrowed)))) && PadAfter(size);
  }

  // The word that counts what is being appended, if there is one. Truncation restores it.
  std::byte* count_at() const { return count_at_; }
  void set_count_at(std::byte* word) { count_at_ = word; }

  // Every write checks for itself.
  static bool Claim(uint64_t) { return true; }

  bool Reject(ErrorCode code, uint64_t value) { return Fail(code, value); }

  template <class Discriminant>
  bool NoArm(const char* name, Discriminant which) {
    Fail(ErrorCode::kNoArm, static_cast<uint32_t>(which));
    error().Within(name);
    return false;
  }

 private:
  template <class T>
  NFSXDR_INLINE bool TryFlatValue(const T& value) {
    if constexpr (Codec<T>::kMaxSize == 0) return error().ok();
    Splice splice;  // one large payload is borrowed
    constexpr bool kMayBorrow = (Codec<T>::kFlags & kHasPayload) != 0;
    FlatWriter flat(pos(), end(), kMayBorrow ? &splice : nullptr);
    if (NFSXDR_UNLIKELY(!flat.PutArm(nullptr, value))) return false;
    if (kMayBorrow && splice.size != 0 &&
        !TryBorrowAt(splice.at, splice.payload, splice.size,
                     static_cast<size_t>(end() - splice.at) - flat.unclaimed())) {
      return false;
    }
    AdvanceTo(flat.pos());
    return true;
  }

  template <class T>
  NFSXDR_NOINLINE bool PutCarefully(const char* name, const T& value) {
    if (!Usable()) return false;
    if (Codec<T>::Write(*this, value)) return true;
    error().Within(name);
    return false;
  }

  std::byte* count_at_ = nullptr;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_CAREFUL_WRITER_H_
