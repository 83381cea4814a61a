// Reserve, attach, commit and truncate, against a flat model.

#include "tests/fuzz/seeds.h"
#include "tests/support/require.h"
#include "tests/xdr/buffer_model.h"

NFSXDR_FUZZ_SEEDS(nfsxdr::testing::RandomSeed)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  NFSXDR_REQUIRE_NO_FAULT(nfsxdr::testing::RunBufferModel({data, size}).fault);
  return 0;
}
