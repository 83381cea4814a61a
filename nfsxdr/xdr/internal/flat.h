// The flat tier (see codec.h). A false result means only "let the careful tier do it".
#ifndef NFSXDR_XDR_INTERNAL_FLAT_H_
#define NFSXDR_XDR_INTERNAL_FLAT_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/codec.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/internal/inlining.h"
#include "nfsxdr/xdr/internal/words.h"

namespace nfsxdr::internal {

// A payload up to this size is copied: that is cheaper than two more descriptors.
inline constexpr size_t kMaxCopiedPayload = 64;

// A payload that belongs at `at`, in the middle of what a FlatWriter wrote.
struct Splice {
  std::byte* at = nullptr;
  const std::byte* payload = nullptr;
  size_t size = 0;
};

template <class Byte>
class FlatWindow {
 public:
  static constexpr bool kIsFlat = true;

  FlatWindow(Byte* pos, Byte* end) : pos_(pos), unclaimed_(static_cast<size_t>(end - pos)) {}

  Byte* pos() const { return pos_; }
  size_t unclaimed() const { return unclaimed_; }

  NFSXDR_INLINE bool Claim(uint64_t size) {
    if (NFSXDR_UNLIKELY(size > unclaimed_)) return false;
    unclaimed_ -= static_cast<size_t>(size);
    return true;
  }

  // Steps over claimed bytes, and returns where they start.
  NFSXDR_INLINE Byte* Advance(uint64_t size) {
    Byte* start = pos_;
    pos_ += size;
    return start;
  }

  static bool Reject(ErrorCode, uint64_t) { return false; }
  template <class Discriminant>
  static bool NoArm(const char*, Discriminant) {
    return false;
  }

 private:
  Byte* pos_;
  size_t unclaimed_;
};

class FlatReader : public FlatWindow<const std::byte> {
 public:
  using FlatWindow::FlatWindow;

  // For a value whose least size is claimed already, as a struct's members are.
  template <class T>
  NFSXDR_INLINE bool Get(const char*, T& value) {
    return Codec<T>::Read(*this, value);
  }
  template <class T>
  NFSXDR_INLINE bool GetElement(size_t, T& value) {
    return Codec<T>::Read(*this, value);
  }

  // For a value that may be absent, and so is not claimed yet.
  template <class T>
  NFSXDR_INLINE bool GetArm(const char*, T& value) {
    return Claim(Codec<T>::kMinSize) && Codec<T>::Read(*this, value);
  }

  template <class W>
  NFSXDR_INLINE bool Word(W& word) {
    word = LoadWord<W>(Advance(sizeof word));
    return true;
  }

  template <size_t kSize>
  NFSXDR_INLINE bool FixedOpaque(std::byte* to) {
    if constexpr (kSize != 0) std::memcpy(to, Advance(Padded(kSize)), kSize);
    return true;
  }

  // The bytes and padding that follow a length word.
  NFSXDR_INLINE bool OpaqueBody(uint32_t size, Bytes& body) {
    if (!Claim(Padded(size))) return false;
    body = Bytes(Advance(Padded(size)), size);
    return true;
  }

  static bool keeps_unknown_enums() { return false; }
};

class FlatWriter : public FlatWindow<std::byte> {
 public:
  // With `splice`, it leaves out one large payload and describes it there.
  FlatWriter(std::byte* pos, std::byte* end, Splice* splice = nullptr)
      : FlatWindow(pos, end), splice_(splice) {}

  template <class T>
  NFSXDR_INLINE bool Put(const char*, const T& value) {
    return Codec<T>::Write(*this, value);
  }
  template <class T>
  NFSXDR_INLINE bool PutElement(size_t, const T& value) {
    return Codec<T>::Write(*this, value);
  }
  template <class T>
  NFSXDR_INLINE bool PutArm(const char*, const T& value) {
    return Claim(Codec<T>::kMinSize) && Codec<T>::Write(*this, value);
  }

  template <class W>
  NFSXDR_INLINE bool Word(W word) {
    StoreWord(Advance(sizeof word), word);
    return true;
  }

  template <size_t kSize>
  NFSXDR_INLINE bool FixedOpaque(const std::byte* from) {
    if constexpr (kSize != 0) {
      std::byte* to = Advance(Padded(kSize));
      std::memcpy(to, from, kSize);
      if constexpr (kSize % 4 != 0) std::memset(to + kSize, 0, PaddingAfter(kSize));
    }
    return true;
  }

  NFSXDR_INLINE bool OpaqueBody(const Bytes& body) {
    const Cursor& from = CursorOf(body);
    const size_t size = from.window();
    if (NFSXDR_UNLIKELY(from.beyond != 0) || !Claim(Padded(size))) return false;
    CopyPadded(Advance(Padded(size)), from.pos, size);
    return true;
  }

  NFSXDR_INLINE bool PayloadBody(const Bytes& body) {
    const Cursor& from = CursorOf(body);
    const size_t size = from.window();
    if (size <= kMaxCopiedPayload) return OpaqueBody(body);
    if (splice_ == nullptr || splice_->size != 0 || from.beyond != 0 || !Claim(4)) return false;
    *splice_ = {pos(), from.pos, size};
    std::memset(Advance(PaddingAfter(size)), 0, 4);
    return true;
  }

 private:
  Splice* splice_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_FLAT_H_
