// Prints seeded values of every type, for encode_json. scripts/released builds it with the
// released library. Each sample is a type's name, its bytes in hex and its JSON, ended by NULs.

#include <iostream>
#include <string>
#include <vector>

#include "nfsxdr/print/internal/escape.h"
#include "nfsxdr/print/internal/json_writer.h"
#include "nfsxdr/testing/arbitrary.h"

namespace nfsxdr::testing {
namespace {

void PrintSample(const schema::Type& type, const std::vector<std::byte>& bytes) {
  std::string json;
  internal::JsonWriter writer(json);
  if (internal::WalkAll(type, {}, bytes, 0, writer).error) return;
  std::cout << type.name << '\0' << internal::ToHex(bytes) << '\0' << json << '\0';
}

void PrintSamples() {
  Entropy entropy(1);
  for (const schema::Type* type : schema::Types()) {
    for (size_t left = 20 + 4 * type->arms.size(); left != 0; --left) {
      std::vector<std::byte> bytes = ArbitraryEncoding(*type, entropy);
      PrintSample(*type, bytes);
      // Damage makes what a release prints as plain bytes, and a later one may know by name.
      bytes[entropy.UpTo(bytes.size() - 1)] ^= std::byte{1} << entropy.UpTo(7);
      PrintSample(*type, bytes);
    }
  }
}

}  // namespace
}  // namespace nfsxdr::testing

int main() { nfsxdr::testing::PrintSamples(); }
