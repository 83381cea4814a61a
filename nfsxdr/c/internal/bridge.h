// Keeps C++ objects in the C API's opaque storage, and converts what crosses over.
#ifndef NFSXDR_C_INTERNAL_BRIDGE_H_
#define NFSXDR_C_INTERNAL_BRIDGE_H_

#include <cstddef>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "nfsxdr/c/base.h"
#include "nfsxdr/c/buffer.h"
#include "nfsxdr/c/read.h"
#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

template <class T, class Storage, class... Args>
T& Emplace(Storage* storage, Args&&... args) {
  static_assert(sizeof(T) <= sizeof storage->opaque, "the size of the storage is part of the ABI");
  static_assert(alignof(T) <= alignof(decltype(storage->opaque)));
  static_assert(std::is_trivially_destructible_v<T>, "C callers clean nothing up");
  return *::new (storage->opaque.bytes) T(std::forward<Args>(args)...);
}

// What Emplace<T>() put there; T is const if the storage is.
template <class T, class Storage>
T& Held(Storage* storage) {
  return *std::launder(reinterpret_cast<T*>(storage->opaque.bytes));
}

struct BufferState {
  explicit BufferState(const XdrMemory& memory) : buf(memory), encoder(buf) {}

  XdrBuf buf;
  Encoder encoder;
};

inline Encoder& EncoderOf(nfsxdr_buffer* buffer) { return Held<BufferState>(buffer).encoder; }
inline const Encoder& EncoderOf(const nfsxdr_buffer* buffer) {
  return Held<const BufferState>(buffer).encoder;
}

inline Bytes BytesOf(const iovec* fragments, size_t count) { return std::span(fragments, count); }

inline void Export(const Bytes& bytes, nfsxdr_bytes& to) {
  to.size = bytes.size();
  Emplace<Bytes>(&to, bytes);
}

// The defaults, if `given` is null.
inline ReadPlusPolicy PolicyOf(const nfsxdr_policy* given) {
  ReadPlusPolicy policy;
  if (given == nullptr) return policy;
  if (given->min_hole != 0) policy.min_hole = given->min_hole;
  if (given->max_segments != 0) policy.max_segments = given->max_segments;
  if (given->align != 0) policy.align = given->align;
  policy.single_segment = (given->flags & NFSXDR_POLICY_SINGLE_SEGMENT) != 0;
  policy.scan_for_zeros = (given->flags & NFSXDR_POLICY_NO_ZERO_SCAN) == 0;
  policy.clip_holes = (given->flags & NFSXDR_POLICY_CLIP_HOLES) != 0;
  return policy;
}

// Describes a failure in `to`, unless that is null.
nfsxdr_code Report(const Error& error, nfsxdr_error* to);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_C_INTERNAL_BRIDGE_H_
