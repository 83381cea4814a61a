// Bytes: a borrowed run of bytes that may span fragments.
#ifndef NFSXDR_XDR_BYTES_H_
#define NFSXDR_XDR_BYTES_H_

#include <sys/uio.h>

#include <concepts>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "nfsxdr/xdr/internal/inlining.h"

namespace nfsxdr {

class Bytes;

namespace internal {

// <algorithm>, like <iterator>, would be a large part of the library's include time.
template <class T>
constexpr T Min(T a, std::type_identity_t<T> b) {
  return b < a ? b : a;
}
template <class T>
constexpr T Max(T a, std::type_identity_t<T> b) {
  return a < b ? b : a;
}

template <class Container>
using ElementOf = std::remove_cvref_t<decltype(*std::data(std::declval<Container&>()))>;

// A view does not own its elements, so it may be a temporary. Any other container may not.
template <class Container>
concept View = std::ranges::enable_borrowed_range<std::remove_cvref_t<Container>>;
template <class Container>
concept NamedOwner = std::is_lvalue_reference_v<Container> && !View<Container>;

// Either a C string or a buffer of data: nothing says which.
template <class Text>
concept WritableChars = std::same_as<std::decay_t<Text>, char*>;

template <class Text>
concept ConstChars =
    std::is_array_v<std::remove_reference_t<Text>> && std::same_as<std::decay_t<Text>, const char*>;

// It is not constexpr, so the compiler names it in the error for an array that is not plain text.
void NotAStringLiteral_WriteBytesOfPointerAndSize_OrStringView();  // NOLINT(*-identifier-naming)

// The length of a string literal. Any other array would be cut at a NUL, and does not compile.
template <size_t kSize>
consteval size_t LengthOfLiteral(const char (&text)[kSize]) {
  for (size_t i = 0; i < kSize; ++i) {
    if (!__builtin_constant_p(text[i]) || (text[i] == 0) != (i == kSize - 1))
      NotAStringLiteral_WriteBytesOfPointerAndSize_OrStringView();
  }
  return kSize - 1;
}

// The text in an array, up to its first NUL.
template <size_t kSize>
std::string_view TextIn(const char (&array)[kSize]) {
  const std::string_view all(array, kSize);
  return all.substr(0, all.find('\0'));
}

template <class Container, class Element>
concept ContiguousOf = std::same_as<ElementOf<Container>, Element>;

template <class Container>
concept ContiguousOctets =
    ContiguousOf<Container, std::byte> || ContiguousOf<Container, unsigned char> ||
    (ContiguousOf<Container, char> && !std::is_array_v<std::remove_cvref_t<Container>>);

// A position in fragmented memory: a window, and `beyond` more bytes starting at `next`.
struct Cursor {
  const std::byte* pos = nullptr;
  const std::byte* end = nullptr;
  const iovec* next = nullptr;
  size_t beyond = 0;

  size_t window() const { return static_cast<size_t>(end - pos); }
  size_t size() const { return window() + beyond; }

  // Leaves the rest of the window. There must be bytes beyond it.
  NFSXDR_INLINE void NextFragment() {
    const size_t length = Min(next->iov_len, beyond);
    pos = static_cast<const std::byte*>(next->iov_base);
    end = pos + length;
    beyond -= length;
    ++next;
  }

  // Afterwards the window is empty only if no byte is left.
  NFSXDR_INLINE void Refill() {
    while (pos == end && beyond != 0) NextFragment();
  }

  // Passes the next `count` bytes, which must exist, to `use(pointer, length)` piece by piece.
  template <class Use>
  NFSXDR_INLINE void Consume(size_t count, Use use) {
    while (count != 0) {
      Refill();
      const size_t length = Min(window(), count);
      use(pos, length);
      pos += length;
      count -= length;
    }
  }

  NFSXDR_INLINE void Skip(size_t count) {
    while (count > window()) {
      count -= window();
      NextFragment();
    }
    pos += count;
  }

  void CopyOut(std::byte* to, size_t count) {
    Consume(count, [&](const std::byte* from, size_t length) {
      std::memcpy(to, from, length);
      to += length;
    });
  }

  // Prefix(), and steps over it.
  NFSXDR_INLINE Cursor Take(size_t count) {
    Refill();
    const Cursor taken = Prefix(count);
    Skip(count);
    return taken;
  }

  // The next `count` bytes, which must exist.
  NFSXDR_INLINE Cursor Prefix(size_t count) const {
    if (count <= window()) return {pos, pos + count};
    return {pos, end, next, count - window()};
  }
};

NFSXDR_INLINE Cursor CursorOf(const Bytes& bytes);

}  // namespace internal

// A view of bytes that may lie in several pieces of memory: an XDR opaque or string, or a whole
// message. It owns nothing. The memory must outlive it and its copies, and so must the iovec array
// if it was made from one. It has no data(): use chunks(), CopyTo() or Flatten().
class Bytes {
 public:
  class Chunks;

  constexpr Bytes() = default;
  // Views `size` bytes at `data`.
  Bytes(const void* data NFSXDR_BORROWED, size_t size)
      : pos_(data), end_(static_cast<const std::byte*>(data) + size) {}

  // Views a string literal, without its NUL. Any other array of char may hold data, and does not
  // compile: write Bytes(array, size) for data, or std::string_view(array) for a C string.
  template <size_t kSize>
  consteval Bytes(const char (&literal)[kSize])  // NOLINT(*-explicit-*)
      : pos_(literal), end_(literal + internal::LengthOfLiteral(literal)) {}
  // Views the C string that a `const char*` points to, without its NUL.
  template <std::same_as<const char*> Text>
  Bytes(const Text& text) : Bytes(std::string_view(text)) {}  // NOLINT(*-explicit-*)
  // Internal. It turns a `char*` into a compiler error that says what to write.
  template <internal::WritableChars Text>
  Bytes(Text&&) {  // NOLINT
    static_assert(!internal::WritableChars<Text>,
                  "This would stop at the first NUL: write Bytes(pointer, size) for data, or "
                  "std::string_view(pointer) for a C string");
  }

  // Views a span, array, vector or string of bytes or characters. A temporary that owns its bytes
  // does not compile.
  template <internal::ContiguousOctets Container>
    requires internal::NamedOwner<Container>
  Bytes(Container&& octets NFSXDR_BORROWED)  // NOLINT
      : Bytes(std::data(octets), std::size(octets)) {}
  template <internal::ContiguousOctets Container>
    requires internal::View<Container>
  Bytes(Container&& octets) : Bytes(std::data(octets), std::size(octets)) {}  // NOLINT

  // Views the bytes of a span, array or vector of iovecs, which may have any lengths, zero too. It
  // borrows the iovecs as well as their bytes.
  template <internal::ContiguousOf<iovec> Container>
    requires(internal::NamedOwner<Container> || internal::View<Container>)
  Bytes(Container&& fragments) {  // NOLINT
    internal::Cursor all = {.next = std::data(fragments)};
    for (const iovec& fragment : fragments) all.beyond += fragment.iov_len;
    all.Refill();
    *this = Bytes(all);
  }

  // Internal.
  NFSXDR_INLINE explicit Bytes(const internal::Cursor& cursor)
      : pos_(cursor.pos), end_(cursor.end), next_(cursor.next), beyond_(cursor.beyond) {}

  // The number of bytes, in all pieces together.
  NFSXDR_INLINE size_t size() const { return cursor().size(); }
  // Whether there are no bytes.
  bool empty() const { return size() == 0; }

  // The contiguous pieces, for a range-for. Each is a std::span<const std::byte>, and none is
  // empty.
  Chunks chunks() const;

  // A view of at most `count` bytes from `offset` on. Empty if `offset` is past the end.
  Bytes Slice(size_t offset, size_t count = std::dynamic_extent) const {
    internal::Cursor rest = cursor();
    rest.Skip(internal::Min(offset, size()));
    rest.Refill();
    return Bytes(rest.Prefix(internal::Min(count, rest.size())));
  }

  // Copies as many bytes as fit in `destination`, and returns how many that was.
  size_t CopyTo(std::span<std::byte> destination) const {
    const size_t count = internal::Min(size(), destination.size());
    cursor().CopyOut(destination.data(), count);
    return count;
  }

  // Writes one iovec for each piece into `storage`, for writev and the like, and returns those that
  // it wrote. If `storage` is too short, they cover only the first pieces.
  std::span<iovec> ToFragments(std::span<iovec> storage) const {
    size_t count = 0;
    for (internal::Cursor rest = cursor(); rest.size() != 0 && count < storage.size(); ++count) {
      rest.Refill();
      storage[count] = {const_cast<std::byte*>(rest.pos), rest.window()};
      rest.pos = rest.end;
    }
    return storage.first(count);
  }

  // Returns the bytes as one span: where they are if they are in one piece, and else copied into
  // `scratch`. Returns nullopt if they are longer than `scratch`, even in one piece, so that the
  // result never depends on how a message was split.
  std::optional<std::span<const std::byte>> Flatten(std::span<std::byte> scratch) const {
    if (size() > scratch.size()) return std::nullopt;
    if (cursor().beyond == 0) return std::span(cursor().pos, cursor().window());
    return scratch.first(CopyTo(scratch));
  }

  // The same, as text.
  std::optional<std::string_view> Flatten(std::span<char> scratch) const {
    const auto flat = Flatten(std::as_writable_bytes(scratch));
    if (!flat) return std::nullopt;
    return std::string_view(reinterpret_cast<const char*>(flat->data()), flat->size());
  }

  // Compares the contents, however each side is split.
  friend bool operator==(const Bytes& a, const Bytes& b) {
    if (a.size() != b.size()) return false;
    bool equal = true;
    internal::Cursor other = b.cursor();
    a.cursor().Consume(a.size(), [&](const std::byte* mine, size_t length) {
      other.Consume(length, [&](const std::byte* theirs, size_t common) {
        equal = equal && std::memcmp(mine, theirs, common) == 0;
        mine += common;
      });
    });
    return equal;
  }

  // Compares with a C string in an array, such as a literal that a test's macro has passed on.
  template <size_t kSize>
  friend bool operator==(const Bytes& bytes, const char (&text)[kSize]) {
    return bytes == Bytes(internal::TextIn(text));
  }

  // For Abseil's hash tables. Equal bytes hash alike, however they are split.
  template <class State>
  friend State AbslHashValue(State state, const Bytes& bytes) {
    std::byte block[256];
    for (internal::Cursor rest = bytes.cursor(); rest.size() != 0;) {
      const size_t length = internal::Min(rest.size(), sizeof block);
      rest.CopyOut(block, length);
      state = State::combine_contiguous(std::move(state),
                                        reinterpret_cast<const unsigned char*>(block), length);
    }
    return State::combine(std::move(state), bytes.size());
  }

 private:
  friend internal::Cursor internal::CursorOf(const Bytes& bytes);

  NFSXDR_INLINE internal::Cursor cursor() const {
    return {static_cast<const std::byte*>(pos_), static_cast<const std::byte*>(end_), next_,
            beyond_};
  }

  // A Cursor, but with pointers that a constant expression can make from a literal.
  const void* pos_ = nullptr;
  const void* end_ = nullptr;
  const iovec* next_ = nullptr;
  size_t beyond_ = 0;
};

// What Bytes::chunks() returns: a range that is its own iterator. It borrows what the Bytes does.
class Bytes::Chunks {
 public:
  // The type of end().
  struct End {};

  // Internal.
  explicit Chunks(const internal::Cursor& cursor) : rest_(cursor) { rest_.Refill(); }

  // begin() and end() are for a range-for.
  Chunks begin() const { return *this; }
  static End end() { return {}; }
  // The current piece.
  std::span<const std::byte> operator*() const { return {rest_.pos, rest_.window()}; }
  // Whether no piece is left.
  bool operator==(End) const { return rest_.window() == 0; }
  // Goes on to the next piece.
  Chunks& operator++() {
    rest_.pos = rest_.end;
    rest_.Refill();
    return *this;
  }

 private:
  internal::Cursor rest_;
};

inline Bytes::Chunks Bytes::chunks() const { return Chunks(cursor()); }

NFSXDR_INLINE internal::Cursor internal::CursorOf(const Bytes& bytes) { return bytes.cursor(); }

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_BYTES_H_
