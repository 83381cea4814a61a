// Messages as strings, for the RPC tests.
#ifndef NFSXDR_TESTS_RPC_WIRE_H_
#define NFSXDR_TESTS_RPC_WIRE_H_

#include <sys/uio.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "nfsxdr/xdr/text.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::testing {

inline std::string Words(std::initializer_list<uint32_t> words) {
  std::string wire;
  for (const uint32_t word : words) {
    for (const int shift : {24, 16, 8, 0}) wire += static_cast<char>(word >> shift);
  }
  return wire;
}

// The values one after another, or the text of the error.
template <class... Values>
std::string Encoded(const Values&... values) {
  InlineXdrBuf<16384, 32> buf;
  Encoder encoder(buf);
  (encoder.Put(values), ...);
  return encoder.Finish() ? ToString(buf.bytes()) : ToString(encoder.error());
}

// `wire` in two allocations, so that a sanitizer sees any read past the edge.
class SplitAt {
 public:
  SplitAt(const std::string& wire, size_t at)
      : first_(wire.data(), wire.data() + at),
        second_(wire.data() + at, wire.data() + wire.size()),
        fragments_{{first_.data(), first_.size()}, {second_.data(), second_.size()}} {}
  SplitAt(const SplitAt&) = delete;
  SplitAt& operator=(const SplitAt&) = delete;

  Bytes bytes() const { return fragments_; }

 private:
  std::vector<char> first_;
  std::vector<char> second_;
  iovec fragments_[2];
};

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTS_RPC_WIRE_H_
