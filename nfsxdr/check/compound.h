// A COMPOUND's operations beside their results, as far as either decodes.

#ifndef NFSXDR_CHECK_COMPOUND_H_
#define NFSXDR_CHECK_COMPOUND_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr::check {

// The part of a message that follows its RPC header, and lies inside any RPCSEC_GSS wrapping.
struct Body {
  std::span<const std::byte> bytes{};
  size_t at = 0;  // in the message
};

struct OpResult {
  bool ok() const { return status == Nfsstat4::kOk; }
  size_t body_at() const { return at + 4; }
  size_t body_size() const { return bytes.size() - 4; }

  NfsResop4 value;
  Nfsstat4 status{};
  std::span<const std::byte> bytes;  // from the status on
  size_t at = 0;                     // of the status, in the message
};

// Borrows from both messages.
struct Compound {
  static constexpr uint32_t kMaxOperations = 1024;

  static Compound Parse(const Body& call, const Body& reply);

  // How many results, from the first on, belong to the operation at their place.
  size_t answered() const;
  // The arguments of a leading SEQUENCE, or null.
  const Sequence4Args* sequence() const;
  // For example "SEQUENCE, PUTFH, READ(offset 0, count 5)". Safe to print.
  std::string Summary() const;

  Bytes call_tag;
  uint32_t minor_version = 0;
  std::optional<uint32_t> operation_count;  // as the call claims
  std::vector<NfsArgop4> operations;
  // Of the operation that follows those, and does not decode.
  std::optional<NfsOpnum4> undecoded_operation;

  size_t reply_at = 0;
  Nfsstat4 status{};
  Bytes reply_tag;
  size_t result_count_at = 0;
  uint32_t result_count = 0;  // as the reply claims
  std::vector<OpResult> results;
  std::optional<NfsOpnum4> undecoded_result;
};

// For bytes that are in one piece, as all messages here are.
inline std::span<const std::byte> InPlace(const Bytes& bytes) {
  return bytes.empty() ? std::span<const std::byte>() : *bytes.chunks().begin();
}

// "READ" and "NFS4ERR_IO", or a number for a value that has no name.
std::string NameOf(NfsOpnum4 opcode);
std::string NameOf(Nfsstat4 status);

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_COMPOUND_H_
