#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "tests/c_api/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr std::string (*kExercises[])(nfsxdr::testing::Entropy&) = {
      nfsxdr::testing::ExerciseServer, nfsxdr::testing::ExerciseRead,
      nfsxdr::testing::ExerciseLanding};
  nfsxdr::testing::Entropy entropy(data, size);
  const std::string fault = entropy.Pick(kExercises)(entropy);
  if (fault.empty()) return 0;
  std::fprintf(stderr, "%s\n", fault.c_str());
  std::abort();
}
