#include "benchmarks/codec/linux_traffic.h"

namespace nfsxdr::bench {

bool ProxyCall(const Bytes& call, XdrBuf& out) {
  return RelayCall(call, out, [](auto& part) { Use(part); }).ok();
}

bool ProxyReply(const Bytes& reply, XdrBuf& out) {
  return RelayReply(reply, out, [](auto& part) { Use(part); }).ok();
}

}  // namespace nfsxdr::bench
