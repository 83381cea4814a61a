// Runs rpcgen's routines on memory, as their users do.
#ifndef BENCHMARKS_CODEC_TIRPC_H_
#define BENCHMARKS_CODEC_TIRPC_H_

#include <cstddef>
#include <span>
#include <string_view>

#include "tests/reference/reference.h"

namespace nfsxdr::bench {

class TirpcStream {
 public:
  TirpcStream(std::span<const std::byte> memory, xdr_op direction) : memory_(memory) {
    xdrmem_create(&stream_, reinterpret_cast<char*>(const_cast<std::byte*>(memory.data())),
                  static_cast<u_int>(memory.size()), direction);
  }

  XDR* get() { return &stream_; }
  std::span<const std::byte> done() { return memory_.first(xdr_getpos(&stream_)); }

 private:
  std::span<const std::byte> memory_;
  XDR stream_{};
};

// Decoding allocates, and the cost of that includes giving the memory back.
template <class T>
void TirpcFree(bool_t (*routine)(XDR*, T*), T& value) {
  XDR stream{};
  stream.x_op = XDR_FREE;
  routine(&stream, &value);
}

template <class Octet>
char* Chars(const Octet* bytes) {
  return const_cast<char*>(reinterpret_cast<const char*>(bytes));
}

// As one of rpcgen's counted opaques.
template <class Opaque>
Opaque Borrow(std::string_view text) {
  return {static_cast<u_int>(text.size()), const_cast<char*>(text.data())};
}

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_TIRPC_H_
