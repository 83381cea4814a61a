// Fuzzes a READ_PLUS codec that is written in C on libtirpc. libFuzzer supplies main().

#include "harness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nfsxdr::testing::Entropy entropy(data, size);
  const bool client = entropy.OneIn(4);
  nfsxdr::testing::ReadScenario scenario(entropy);
  scenario.CheckOrDie(client ? example::JudgeClient(my_land, scenario, entropy)
                             : example::JudgeEncoder(my_encode_reply, scenario, entropy));
  return 0;
}
