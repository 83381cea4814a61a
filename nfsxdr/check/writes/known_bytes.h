// KnownBytes: the parts of a file whose bytes are known.

#ifndef NFSXDR_CHECK_WRITES_KNOWN_BYTES_H_
#define NFSXDR_CHECK_WRITES_KNOWN_BYTES_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nfsxdr/check/read_rules.h"
#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::check {

// Each byte has the `version` of the file in which it was put. Methods that take `since` pass over
// the bytes of earlier versions.
class KnownBytes {
 public:
  struct Difference {
    // For example "gives 0x00 at file offset 5, where 0x61 was written".
    std::string Text() const;

    uint64_t offset = 0;
    std::byte known{};
    const std::byte* given = nullptr;  // null for a hole
  };
  struct Comparison {
    bool has_known_bytes = false;
    std::optional<Difference> first{};
  };

  // Copies `bytes`.
  void Put(uint64_t offset, internal::ByteSpan bytes, uint64_t version = 0);
  void PutZeros(FileRange range, uint64_t version = 0);
  void Forget(FileRange range);

  // Nothing unless all are known.
  std::optional<std::vector<std::byte>> Get(FileRange range, uint64_t since = 0) const;
  // With `given`, which has the range's length; or with zeros, if that is null.
  Comparison Compare(FileRange range, const std::byte* given, uint64_t since = 0) const;
  // With what a read or SEEK says of a file of that size.
  Comparison Compare(const Claim& claim, uint64_t size, uint64_t since = 0) const;

  size_t runs() const { return runs_.size(); }
  size_t memory() const { return stored_ + runs_.size() * kRunOverhead; }

 private:
  static constexpr size_t kRunOverhead = 128;
  // So that cutting a run copies little.
  static constexpr size_t kMaxDataRun = 16 << 10;

  struct Run {
    uint64_t end = 0;
    uint64_t version = 0;
    std::vector<std::byte> bytes{};  // none for zeros
  };
  using Runs = std::map<uint64_t, Run>;

  Runs::const_iterator FirstThatEndsAfter(uint64_t offset) const;
  void CutAt(uint64_t offset);

  Runs runs_;
  size_t stored_ = 0;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_WRITES_KNOWN_BYTES_H_
