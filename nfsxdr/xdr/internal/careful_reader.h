// The careful tier of decoding (see codec.h), and all of a Decoder's state.
#ifndef NFSXDR_XDR_INTERNAL_CAREFUL_READER_H_
#define NFSXDR_XDR_INTERNAL_CAREFUL_READER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/codec.h"
#include "nfsxdr/xdr/decode_options.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/internal/flat.h"
#include "nfsxdr/xdr/internal/inlining.h"
#include "nfsxdr/xdr/internal/words.h"

namespace nfsxdr::internal {

class CarefulReader {
 public:
  static constexpr bool kIsFlat = false;

  NFSXDR_INLINE CarefulReader(const Cursor& input, DecodeOptions options, size_t first_offset = 0)
      : cursor_(input), size_(first_offset + input.size()), options_(options) {}

  size_t offset() const { return size_ - cursor_.size(); }
  void set_offset(size_t offset) { size_ = offset + cursor_.size(); }
  size_t remaining() const { return cursor_.size(); }
  NFSXDR_INLINE const Cursor& cursor() const { return cursor_; }
  Error& error() { return error_; }
  const Error& error() const { return error_; }
  DecodeOptions& options() { return options_; }
  bool keeps_unknown_enums() const { return options_.keep_unknown_enums; }

  // The flat tier does not look at padding, so strict decoding gives it nothing to read.
  NFSXDR_INLINE FlatReader Flat() const {
    return {cursor_.pos, options_.strict_padding ? cursor_.pos : cursor_.end};
  }
  // Keeps the progress of a reader from Flat().
  void AdvanceTo(const std::byte* pos) { cursor_.pos = pos; }
  // Keeps the progress of a copy of cursor().
  NFSXDR_INLINE void AdvanceTo(const Cursor& rest) { cursor_ = rest; }

  // Runs `read(FlatReader&)` on the current window, and keeps its progress if it returns true.
  template <class Read>
  NFSXDR_INLINE bool TryFlat(Read read) {
    FlatReader flat = Flat();
    if (NFSXDR_UNLIKELY(!read(flat))) return false;
    cursor_.pos = flat.pos();
    return true;
  }

  // Get(), with the flat attempt inlined into the caller.
  template <class T>
  NFSXDR_INLINE bool GetInline(const char* name, T& value) {
    if (NFSXDR_LIKELY(TryFlatValue(value))) return true;
    Rarely();
    return GetCarefully(name, value);
  }

  template <class T>
  NFSXDR_NOINLINE bool Get(const char* name, T& value) {
    return TryFlatValue(value) || GetCarefully(name, value);
  }
  template <class T>
  bool GetArm(const char* name, T& value) {
    return Get(name, value);
  }

  template <class T>
  NFSXDR_NOINLINE bool GetElement(size_t index, T& value) {
    if (Get(nullptr, value)) return true;
    error_.WithinElement(index);
    return false;
  }

  // Checks `count` values, and steps over them. Only one that crosses an edge leaves the flat tier.
  template <class T>
  NFSXDR_INLINE bool SkipElements(size_t count) {
    FlatReader flat = Flat();
    for (size_t index = 0; index < count; ++index) {
      const std::byte* start = flat.pos();
      if (T value; NFSXDR_LIKELY(flat.GetArm(nullptr, value))) continue;
      cursor_.pos = start;
      if (T crossing; !GetElement(index, crossing)) return false;
      flat = Flat();
    }
    cursor_.pos = flat.pos();
    return true;
  }

  template <class W>
  bool Word(W& word) {
    if (cursor_.window() >= sizeof word) {
      word = LoadWord<W>(cursor_.pos);
      cursor_.pos += sizeof word;
      return true;
    }
    std::byte raw[sizeof word];
    if (!FixedOpaque<sizeof word>(raw)) return false;
    word = LoadWord<W>(raw);
    return true;
  }

  template <size_t kSize>
  bool FixedOpaque(std::byte* to) {
    return CopyOut(to, kSize);
  }

  // Both follow a length or count word, at which they report an error.
  bool Claim(uint64_t size) {
    return size <= remaining() || Reject(ErrorCode::kTruncated, size - remaining());
  }
  bool OpaqueBody(uint32_t size, Bytes& body) {
    if (!Claim(Padded(size))) return false;
    body = Bytes(cursor_.Take(size));
    return SkipPadding(size);
  }

  // Steps over bytes that Claim() found present.
  void Advance(uint64_t size) { cursor_.Skip(static_cast<size_t>(size)); }

  // Blames the word just read.
  bool Reject(ErrorCode code, uint64_t value) { return Fail(code, offset() - 4, value); }

  template <class Discriminant>
  bool NoArm(const char* name, Discriminant which) {
    Reject(ErrorCode::kNoArm, static_cast<uint32_t>(which));
    error_.Within(name);
    return false;
  }

  // Keeps the first error, and empties the input so that the flat tier needs no test for one.
  NFSXDR_COLD bool Fail(ErrorCode code, size_t at, uint64_t value) {
    if (error_.ok()) error_.Set(code, at, value);
    size_ = offset();
    cursor_ = {};
    return false;
  }

 private:
  template <class T>
  NFSXDR_INLINE bool TryFlatValue(T& value) {
    if constexpr (Codec<T>::kMaxSize == 0) return error_.ok();
    return TryFlat([&](FlatReader& flat)
                       NFSXDR_INLINE_LAMBDA { return flat.GetArm(nullptr, value); });
  }

  template <class T>
  NFSXDR_NOINLINE bool GetCarefully(const char* name, T& value) {
    if (!error_.ok()) return false;
    cursor_.Refill();
    if (Codec<T>::Read(*this, value)) return true;
    error_.Within(name);
    return false;
  }

  NFSXDR_NOINLINE bool CopyOut(std::byte* to, size_t size) {
    if (Padded(size) > remaining()) {
      return Fail(ErrorCode::kTruncated, offset(), Padded(size) - remaining());
    }
    cursor_.CopyOut(to, size);
    return SkipPadding(size);
  }

  bool SkipPadding(size_t size) {
    for (size_t left = PaddingAfter(size); left != 0; --left) {
      cursor_.Refill();
      if (options_.strict_padding && *cursor_.pos != std::byte{0}) {
        return Fail(ErrorCode::kBadPadding, offset(), static_cast<uint64_t>(*cursor_.pos));
      }
      ++cursor_.pos;
    }
    cursor_.Refill();
    return true;
  }

  Cursor cursor_;
  size_t size_;
  DecodeOptions options_;
  Error error_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_CAREFUL_READER_H_
