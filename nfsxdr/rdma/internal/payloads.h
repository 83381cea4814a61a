// Finds the items of NFSv3 and NFSv4 that may travel in a chunk (RFC 8267 §4, §6.1).
#ifndef NFSXDR_RDMA_INTERNAL_PAYLOADS_H_
#define NFSXDR_RDMA_INTERNAL_PAYLOADS_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "nfsxdr/nfs4/payload_locator.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// What a call's header says of its own payloads and of its reply's.
enum class Binding : uint8_t { kNotNfs, kNone, kCompound, kWrite3, kSymlink3, kRead3, kReadlink3 };

Binding BindingOf(const Bytes& call);

struct Placeable {
  uint64_t padded_end() const { return offset + Padded(length); }

  size_t offset = 0;
  uint32_t length = 0;  // as the message claims it, without padding
};

// As PayloadLocator, it finds a payload even if the message lacks its bytes.
class PayloadWalk {
 public:
  PayloadWalk(Binding binding, const Bytes& message);

  std::optional<Placeable> Next();

 private:
  std::optional<PayloadLocator> compound_;
  std::optional<Placeable> only_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_RDMA_INTERNAL_PAYLOADS_H_
