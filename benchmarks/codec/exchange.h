// One RPC call and its reply, in three legs, and the rows that compare ways of doing them.
#ifndef BENCHMARKS_CODEC_EXCHANGE_H_
#define BENCHMARKS_CODEC_EXCHANGE_H_

#include <sys/uio.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "benchmarks/codec/rows.h"
#include "benchmarks/support/comparison.h"
#include "benchmarks/support/paged.h"
#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::bench {

// What every contender encodes. It is in memory, so nothing is a constant to the compiler.
struct Scene {
  Scene() {
    sequence.sessionid.fill(std::byte{7});
    stateid.other.fill(std::byte{9});
    const uint32_t groups[] = {4, 24, 27};
    (void)MakeCredential(
        AuthsysParms{.machinename = "client", .uid = 1000, .gid = 1000, .gids = groups},
        credential_storage, credential);
    credential_size = credential.body.size();
  }
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  uint32_t xid = 0x12345678;
  CredentialStorage credential_storage{};
  size_t credential_size = 0;
  OpaqueAuth credential{};
  Sequence4Args sequence = {.sequenceid = 41, .slotid = 3, .highest_slotid = 15};
  ChannelAttrs4 channel = {.maxrequestsize = 1 << 20,
                           .maxresponsesize = 1 << 20,
                           .maxresponsesize_cached = 8192,
                           .maxoperations = 16};
  NfsFh4 handle{"0123456789abcdef0123456789ab"};
  Stateid4 stateid = {.seqid = 1};
  uint64_t offset = 1 << 20;
  uint64_t file_size = 1 << 30;
  std::vector<std::byte> payload = std::vector(4096, std::byte{'p'});
};

// Where a leg puts its message, and the sum of the fields that it decoded.
struct Workspace {
  alignas(64) std::byte scratch[8192];
  iovec fragments[8];
  uint64_t sum = 0;
};

using Message = std::span<const iovec>;

// Stands in for using a fixed-length opaque of 8 bytes or more.
inline uint64_t Ends(const void* start, size_t size) {
  uint64_t first = 0;
  uint64_t last = 0;
  std::memcpy(&first, start, 8);
  std::memcpy(&last, static_cast<const std::byte*>(start) + size - 8, 8);
  return first + last;
}

// Stands in for using a variable-length one.
inline uint64_t Glance(const void* start, size_t size) {
  return size == 0 ? 0 : size + *static_cast<const uint8_t*>(start);
}
inline uint64_t Glance(const Bytes& bytes) {
  return Glance((*bytes.chunks()).data(), bytes.size());
}

// A way of doing the exchange. It encodes a record with its mark, and the server parses AUTH_SYS.
// What it decodes is in one piece of memory, after the mark.
struct Legs {
  Message (*call)(const Scene&, Workspace&);
  Message (*serve)(const Scene&, std::span<const std::byte> call, Workspace&);
  uint64_t (*read_reply)(const Scene&, std::span<const std::byte> reply);
};

struct Exchange {
  std::string name;
  Legs ours;
  Legs tirpc;
  Legs floor;  // all null if there is none
  // Ours again, for fragmented input.
  Message (*serve_any)(const Scene&, const Bytes& call, Workspace&);
  uint64_t (*read_any_reply)(const Scene&, const Bytes& reply);
};

void AddExchangeRows(const Exchange& exchange);

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_EXCHANGE_H_
