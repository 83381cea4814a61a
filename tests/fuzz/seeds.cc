#include "tests/fuzz/seeds.h"

#include <cstdio>
#include <cstdlib>
#include <string>

#include "tests/support/require.h"

namespace nfsxdr::testing {

void WriteSeedsIfAsked(std::vector<std::byte> (*make)(Entropy&), size_t count) {
  const char* folder = std::getenv("NFSXDR_WRITE_SEEDS");
  for (size_t i = 0; folder != nullptr && i < count; ++i) {
    Entropy entropy(i);
    const std::vector<std::byte> seed = make(entropy);
    if (seed.empty()) continue;
    const std::string path = std::string(folder).append("/seed-").append(std::to_string(i));
    std::FILE* file = std::fopen(path.c_str(), "wb");
    NFSXDR_REQUIRE(file != nullptr);
    NFSXDR_REQUIRE(std::fwrite(seed.data(), 1, seed.size(), file) == seed.size());
    NFSXDR_REQUIRE(std::fclose(file) == 0);
  }
}

std::vector<std::byte> RandomSeed(Entropy& entropy) {
  std::vector<std::byte> seed(32 + entropy.UpTo(224));
  for (std::byte& byte : seed) byte = static_cast<std::byte>(entropy.Bits(8));
  return seed;
}

}  // namespace nfsxdr::testing
