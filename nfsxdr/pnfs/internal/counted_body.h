// An opaque body whose length word is filled in from what was written.
#ifndef NFSXDR_PNFS_INTERNAL_COUNTED_BODY_H_
#define NFSXDR_PNFS_INTERNAL_COUNTED_BODY_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

class CountedBody {
 public:
  CountedBody() = default;
  explicit CountedBody(Encoder& encoder)
      : length_(encoder.ReserveSlot<uint32_t>()), start_(encoder.size()) {}

  void Close(Encoder& encoder) const {
    encoder.Patch(length_, static_cast<uint32_t>(encoder.size() - start_));
  }

 private:
  Slot<uint32_t> length_;
  size_t start_ = 0;
};

template <class Body>
void PutBody(Encoder& encoder, const Body& body) {
  const CountedBody counted(encoder);
  encoder.Put(body);
  counted.Close(encoder);
}
inline void PutBody(Encoder& encoder, const Bytes& body) { encoder.Put(body); }

}  // namespace nfsxdr::internal

#endif  // NFSXDR_PNFS_INTERNAL_COUNTED_BODY_H_
