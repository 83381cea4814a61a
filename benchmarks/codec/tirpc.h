// Runs rpcgen's routines on memory, as their users do.
#ifndef BENCHMARKS_CODEC_TIRPC_H_
#define BENCHMARKS_CODEC_TIRPC_H_

#include <arpa/inet.h>
#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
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

// An accepted reply whose results are `compound`.
inline rpc_msg ReplyAround(COMPOUND4res& compound) {
  rpc_msg reply{};
  reply.rm_direction = REPLY;
  reply.acpted_rply.ar_results.where = Chars(&compound);
  reply.acpted_rply.ar_results.proc =
      reinterpret_cast<xdrproc_t>(reinterpret_cast<void (*)()>(xdr_COMPOUND4res));
  return reply;
}

// Puts the mark in the 4 bytes before a message of `size`.
inline iovec MarkedRecord(std::byte* record, size_t size) {
  const uint32_t mark = htonl(0x80000000 | static_cast<uint32_t>(size));
  std::memcpy(record, &mark, sizeof mark);
  return {record, sizeof mark + size};
}

// AUTH_SYS, in memory of its own as libtirpc's servers have it.
struct TirpcUser {
  bool Parse(const opaque_auth& cred) {
    parms.aup_machname = name;
    parms.aup_gids = groups;
    TirpcStream body(std::as_bytes(std::span(cred.oa_base, cred.oa_length)), XDR_DECODE);
    return cred.oa_flavor != AUTH_SYS || xdr_authunix_parms(body.get(), &parms) != 0;
  }

  authunix_parms parms;
  char name[MAX_MACHINE_NAME + 1];
  gid_t groups[NGRPS];
};

// As one of rpcgen's counted opaques.
template <class Opaque>
Opaque Borrow(std::string_view text) {
  return {static_cast<u_int>(text.size()), const_cast<char*>(text.data())};
}

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_TIRPC_H_
