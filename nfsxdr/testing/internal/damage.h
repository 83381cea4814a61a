// Turns a valid encoding into one that breaks exactly one rule of XDR, and says which.
#ifndef NFSXDR_TESTING_INTERNAL_DAMAGE_H_
#define NFSXDR_TESTING_INTERNAL_DAMAGE_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "nfsxdr/testing/entropy.h"
#include "nfsxdr/testing/internal/outline.h"

namespace nfsxdr::internal {

struct DamagedEncoding {
  Encoding bytes;
  std::string_view kind;  // one of the words in docs/command.md
  size_t offset = 0;
  std::string reason;  // the place and the cause, for people
};

// Each kind of damage that the value has a place for is as likely as any other. Bodies are left
// alone, since an opaque is valid XDR whatever it holds.
DamagedEncoding DamageOnce(const Outline& valid, testing::Entropy& entropy);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_TESTING_INTERNAL_DAMAGE_H_
