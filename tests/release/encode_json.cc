// Reads samples, and fails unless the JSON of each encodes to its bytes. A sample is a type's name,
// its bytes in hex and its JSON, each ended by a NUL.

#include <iostream>
#include <string>

#include "nfsxdr/json/json_to_xdr.h"
#include "nfsxdr/walk/escape.h"

int main() {
  int samples = 0;
  std::string name;
  std::string hex;
  std::string json;
  while (std::getline(std::cin, name, '\0') && std::getline(std::cin, hex, '\0') &&
         std::getline(std::cin, json, '\0')) {
    const nfsxdr::schema::Type* type = nfsxdr::schema::FindType(name);
    const auto bytes = type != nullptr ? nfsxdr::internal::XdrFromJson(*type, json)
                                       : absl::NotFoundError("the type is gone");
    const std::string got =
        bytes.ok() ? nfsxdr::internal::ToHex(*bytes) : bytes.status().ToString();
    if (got != hex) {
      std::cerr << name << ' ' << json << "was " << hex << "\nand is " << got << '\n';
      return 1;
    }
    ++samples;
  }
  std::cout << samples << " samples encode to the same bytes\n";
  return samples == 0 ? 1 : 0;
}
