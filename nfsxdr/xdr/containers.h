// XDR's arrays, optional data and linked lists (RFC 4506 §4.12, §4.13, §4.19), and their codecs.
#ifndef NFSXDR_XDR_CONTAINERS_H_
#define NFSXDR_XDR_CONTAINERS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "nfsxdr/xdr/codec.h"
#include "nfsxdr/xdr/internal/basic_list.h"
#include "nfsxdr/xdr/internal/inlining.h"
#include "nfsxdr/xdr/opaque.h"
#include "nfsxdr/xdr/scalars.h"

namespace nfsxdr {

// An XDR array of at most `kBound` elements. To encode one, make it from a span, array or vector,
// which it borrows; more than `kBound` elements fail with kTooLong. A decoded one borrows the
// message: every element has been checked, and iterating decodes them one by one.
template <class T, uint32_t kBound = kUnbounded>
class List : public internal::BasicList<T, 0> {
 public:
  using internal::BasicList<T, 0>::BasicList;
};

// An XDR linked list (`T *next`), which is made and read like a List. T is the node without its
// link. It is not walked by recursion, so a long one cannot overflow the stack.
template <class T>
class Chain : public internal::BasicList<T, 4> {
 public:
  using internal::BasicList<T, 4>::BasicList;
};

namespace internal {

// The count of an array, once it is known that the bytes left could hold that many elements.
template <class T, uint32_t kBound, class In>
NFSXDR_INLINE bool ReadCount(In& in, uint32_t& count) {
  static_assert(Codec<T>::kMinSize <= UINT32_MAX);
  return ReadLength<kBound>(in, count) && in.Claim(count * Codec<T>::kMinSize);
}

template <class T, uint32_t kBound>
struct Codec<List<T, kBound>>
    : Layout<4, SizeOfRun(4, kBound, Codec<T>::kMaxSize), Codec<T>::kFlags & kHasPayload> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, List<T, kBound>& list) {
    uint32_t count = 0;
    if (!ReadCount<T, kBound>(in, count)) return false;
    const Cursor start = PositionOf(in);
    if (!CheckElements(in, count)) return false;
    SequenceAccess::SetEncoded(list, ReadSince(in, start), count);
    return true;
  }

  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const List<T, kBound>& list) {
    return WriteLength<kBound>(out, list.size()) && out.Claim(list.size() * Codec<T>::kMinSize) &&
           SequenceAccess::WriteEach(
               out, list, [](Out& to, size_t index, const T& element) NFSXDR_INLINE_LAMBDA {
                 return to.PutElement(index, element);
               });
  }

 private:
  template <class In>
  NFSXDR_INLINE static bool CheckElements(In& in, uint32_t count) {
    if constexpr ((Codec<T>::kFlags & kAnyBitsValid) != 0 || Codec<T>::kMaxSize == 0) {
      in.Advance(count * Codec<T>::kMinSize);
      return true;
    } else if constexpr (In::kIsFlat) {
      for (; count != 0; --count) {
        T element;
        if (NFSXDR_UNLIKELY(!Codec<T>::Read(in, element))) return false;
      }
      return true;
    } else {
      return in.template SkipElements<T>(count);
    }
  }
};

template <class T>
struct Codec<Chain<T>> : Layout<4, kUnboundedSize, Codec<T>::kFlags & kHasPayload> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, Chain<T>& chain) {
    const Cursor start = PositionOf(in);
    size_t count = 0;
    if (!CheckLinks(in, count)) return false;
    SequenceAccess::SetEncoded(chain, ReadSince(in, start), count);
    return true;
  }

  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const Chain<T>& chain) {
    return out.Claim(chain.size() * (4 + Codec<T>::kMinSize)) &&
           SequenceAccess::WriteEach(
               out, chain,
               [](Out& to, size_t index, const T& element) NFSXDR_INLINE_LAMBDA {
                 return to.PutElement(index, true) && to.PutElement(index, element);
               }) &&
           out.Put(nullptr, false);
  }

 private:
  NFSXDR_INLINE static bool CheckLinks(FlatReader& in, size_t& count) {
    for (bool more = false;; ++count) {
      if (NFSXDR_UNLIKELY(!in.Get(nullptr, more))) return false;
      if (!more) return true;
      T element;
      if (NFSXDR_UNLIKELY(!in.Claim(Codec<T>::kMinSize + 4) || !in.Get(nullptr, element)))
        return false;
    }
  }

  static bool CheckLinks(CarefulReader& in, size_t& count) {
    for (bool more = false;; ++count) {
      while (in.TryFlat([](FlatReader& flat) NFSXDR_INLINE_LAMBDA {
        uint32_t link = 0;
        T element;
        return flat.Claim(4 + Codec<T>::kMinSize) && flat.Word(link) && link == 1 &&
               flat.Get(nullptr, element);
      })) {
        ++count;
      }
      if (!in.GetElement(count, more)) return false;
      if (!more) return true;
      T element;
      if (!in.GetElement(count, element)) return false;
    }
  }
};

template <class T>
struct Codec<std::optional<T>>
    : Layout<4, SizeOfRun(4, 1, Codec<T>::kMaxSize), Codec<T>::kFlags & kHasPayload> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, std::optional<T>& value) {
    bool present = false;
    if (!Codec<bool>::Read(in, present)) return false;
    value = present ? std::optional<T>(T{}) : std::nullopt;
    return !value.has_value() || in.GetArm(nullptr, *value);
  }
  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const std::optional<T>& value) {
    return Codec<bool>::Write(out, value.has_value()) &&
           (!value.has_value() || out.PutArm(nullptr, *value));
  }
};

template <class T, size_t kSize>
struct Codec<std::array<T, kSize>>
    : Layout<kSize * Codec<T>::kMinSize, SizeOfRun(0, kSize, Codec<T>::kMaxSize),
             Codec<T>::kFlags> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, std::array<T, kSize>& items) {
    for (size_t index = 0; index != kSize; ++index) {
      if (!in.GetElement(index, items[index])) return false;
    }
    return true;
  }
  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const std::array<T, kSize>& items) {
    for (size_t index = 0; index != kSize; ++index) {
      if (!out.PutElement(index, items[index])) return false;
    }
    return true;
  }
};

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_XDR_CONTAINERS_H_
