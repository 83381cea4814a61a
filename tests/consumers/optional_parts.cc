// Calls into the libraries that are apart from the core.

#include "nfsxdr/interop/status.h"
#include "nfsxdr/print/print.h"
#include "nfsxdr/testing/arbitrary.h"

int main() {
  nfsxdr::testing::Entropy entropy(1);
  const nfsxdr::testing::Arbitrary<nfsxdr::Read4Args> read(entropy);
  const bool printed = nfsxdr::Print(*read).find("offset") != std::string::npos;
  return printed && absl::IsNotFound(nfsxdr::ToStatus(nfsxdr::Nfsstat4::kNoent)) ? 0 : 1;
}
