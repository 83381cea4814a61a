// BasicList: the members of List and Chain, whose elements are either the caller's or still
// encoded.
#ifndef NFSXDR_XDR_INTERNAL_BASIC_LIST_H_
#define NFSXDR_XDR_INTERNAL_BASIC_LIST_H_

#include <cstddef>
#include <span>  // also for the iterator tags, at a third of the cost of <iterator>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/codec.h"
#include "nfsxdr/xdr/internal/careful_reader.h"
#include "nfsxdr/xdr/internal/flat.h"
#include "nfsxdr/xdr/internal/inlining.h"

namespace nfsxdr::internal {

struct SequenceAccess;

// A read-only sequence of T that owns nothing: the base of List and Chain, which are the types to
// name. It views either the caller's elements or a decoded message, and is valid while that memory
// is. `kPrefix` bytes precede each encoded element: none in a List, and the link in a Chain.
template <class T, size_t kPrefix>
class BasicList {
 public:
  class iterator;                   // NOLINT(readability-identifier-naming)
  using const_iterator = iterator;  // elements cannot be changed
  using value_type = T;             // the type of an element

  constexpr BasicList() = default;

  // Views the elements of a span, array or vector, which must outlive the list and its copies. A
  // temporary array or vector does not compile.
  template <ContiguousOf<T> Container>
    requires NamedOwner<Container>
  BasicList(Container&& items NFSXDR_BORROWED)  // NOLINT
      : items_(std::data(items)), size_(std::size(items)) {}
  template <ContiguousOf<T> Container>
    requires View<Container>
  BasicList(Container&& items) : items_(std::data(items)), size_(std::size(items)) {}  // NOLINT

  // The number of elements.
  size_t size() const { return size_; }
  // Whether there are no elements.
  bool empty() const { return size_ == 0; }
  // begin() and end() are for a range-for. Each pass decodes the elements again, into the
  // iterator, so a reference to one is valid only until the next increment.
  iterator begin() const { return iterator(*this); }
  iterator end() const { return iterator(); }

 private:
  friend struct SequenceAccess;

  Cursor encoded_;
  const T* items_ = nullptr;
  size_t size_ = 0;
};

// An input iterator. It holds a copy of the current element, so a reference to that is valid only
// until the next increment. If the message's memory has changed since it was decoded, and an
// element is no longer valid XDR, the sequence ends there.
template <class T, size_t kPrefix>
class BasicList<T, kPrefix>::iterator {
 public:
  // What std::iterator_traits reads: iterator_category, value_type, difference_type, pointer and
  // reference.
  using iterator_category = std::input_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using pointer = const T*;
  using reference = const T&;

  iterator() = default;
  // Points to the first element of `view`. It borrows the elements, but not `view` itself.
  NFSXDR_INLINE explicit iterator(const BasicList& view)
      : rest_(view.encoded_), item_(view.items_), left_(view.size_) {
    if (left_ != 0) Load();
  }

  // The current element, valid until the next increment.
  const T& operator*() const& { return value_; }
  // A copy of the element, so that `*list.begin()` may be kept after the iterator is gone.
  T operator*() const&& { return value_; }
  // The current element, valid until the next increment.
  const T* operator->() const NFSXDR_BORROWED { return &value_; }
  // Compares two positions in the same list.
  bool operator==(const iterator& other) const { return left_ == other.left_; }
  // Goes on to the next element. The iterator must not be at the end.
  NFSXDR_INLINE iterator& operator++() {
    if (--left_ != 0) Load();
    return *this;
  }
  iterator operator++(int) {
    iterator before = *this;
    ++*this;
    return before;
  }

 private:
  NFSXDR_INLINE void Load() {
    // The caller's elements have no encoding, so they too fail the flat attempt.
    FlatReader flat(rest_.pos, rest_.end);
    if (NFSXDR_LIKELY(flat.Claim(kPrefix + Codec<T>::kMinSize))) {
      flat.Advance(kPrefix);
      if (NFSXDR_LIKELY(Codec<T>::Read(flat, value_))) {
        rest_.pos = flat.pos();
        return;
      }
    }
    if (item_ != nullptr) {
      value_ = *item_++;
      return;
    }
    // Through copies, so that the members can live in registers.
    Cursor rest = rest_;
    T value;
    if (!LoadCarefully(rest, value)) left_ = 0;
    rest_ = rest;
    value_ = value;
  }

  NFSXDR_NOINLINE static bool LoadCarefully(Cursor& rest, T& value) {
    if (rest.size() < kPrefix) return false;
    rest.Skip(kPrefix);
    rest.Refill();
    CarefulReader reader(rest, {.keep_unknown_enums = true});
    const bool loaded = Codec<T>::Read(reader, value);  // as a whole it has failed the flat tier
    rest = reader.cursor();
    return loaded;
  }

  Cursor rest_;
  const T* item_ = nullptr;
  size_t left_ = 0;
  T value_{};
};

struct SequenceAccess {
  // Null if the elements are encoded.
  template <class T, size_t kPrefix>
  static const T* Items(const BasicList<T, kPrefix>& view) {
    return view.items_;
  }
  template <class T, size_t kPrefix>
  NFSXDR_INLINE static const Cursor& Encoded(const BasicList<T, kPrefix>& view) {
    return view.encoded_;
  }

  template <class T, size_t kPrefix>
  NFSXDR_INLINE static void SetEncoded(BasicList<T, kPrefix>& view, const Cursor& encoded,
                                       size_t size) {
    view.encoded_ = encoded;
    view.items_ = nullptr;
    view.size_ = size;
  }

  // Calls `use(index, element)` until it returns false. The caller's elements are not copied.
  template <class T, size_t kPrefix, class Out, class Use>
  NFSXDR_INLINE static bool WriteEach(Out& out, const BasicList<T, kPrefix>& view, Use use) {
    const size_t size = view.size_;
    if (const T* items = view.items_) {
      for (size_t index = 0; index < size; ++index) {
        if (NFSXDR_UNLIKELY(!use(out, index, items[index]))) return false;
      }
      return true;
    }
    if (size == 0) return true;
    if constexpr (Out::kIsFlat) {
      Out apart = out;  // so that `out` can live in registers
      const bool written =
          WriteEncoded<T, kPrefix>(apart, view.encoded_.pos, view.encoded_.end, size, use);
      out = apart;
      return written;
    } else {
      size_t index = 0;
      for (const T& element : view) {
        if (!use(out, index++, element)) return false;
      }
      return index == size || out.Reject(ErrorCode::kBadValue, index);
    }
  }

 private:
  template <class T, size_t kPrefix, class Use>
  NFSXDR_NOINLINE static bool WriteEncoded(FlatWriter& out, const std::byte* pos,
                                           const std::byte* end, size_t size, Use use) {
    FlatReader in(pos, end);
    T element;
    for (size_t index = 0; index < size; ++index) {
      if (!in.Claim(kPrefix + Codec<T>::kMinSize)) return false;
      in.Advance(kPrefix);
      if (!Codec<T>::Read(in, element) || !use(out, index, element)) return false;
    }
    return true;
  }
};

// Where a reader is, and the bytes that it has read since.
NFSXDR_INLINE Cursor PositionOf(const FlatReader& in) { return {in.pos(), in.pos()}; }
NFSXDR_INLINE Cursor PositionOf(const CarefulReader& in) { return in.cursor(); }
NFSXDR_INLINE Cursor ReadSince(const FlatReader& in, const Cursor& start) {
  return {start.pos, in.pos()};
}
NFSXDR_INLINE Cursor ReadSince(const CarefulReader& in, const Cursor& start) {
  return start.Prefix(start.size() - in.remaining());
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_BASIC_LIST_H_
