// nfsxdr encode

#include <unistd.h>

#include "nfsxdr/capture/input/input.h"
#include "nfsxdr/cli/command.h"
#include "nfsxdr/cli/type_option.h"
#include "nfsxdr/json/json_to_xdr.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::cli {

int Encode(const EncodeOptions& options) {
  const schema::Type* type = TypeOption(options.type);
  if (type == nullptr) return kExitUsage;
  if (options.file.empty()) return UsageError("encode takes one FILE, which may be -");
  if (!options.hex && isatty(STDOUT_FILENO) != 0) {
    return UsageError("will not write binary to a terminal; redirect the output, or add --hex");
  }

  const absl::StatusOr<capture::Input> input =
      capture::ReadInput(options.file, capture::InputFormat::kText);
  if (!input.ok()) return BadInput(input.status());
  const auto bytes = internal::XdrFromJson(*type, internal::AsText(input->bytes));
  if (!bytes.ok()) {
    Complain(input->name + ": " + std::string(bytes.status().message()));
    return kExitBadInput;
  }
  Write(options.hex ? internal::ToHex(*bytes) + '\n' : internal::AsText(*bytes));
  return kExitOk;
}

}  // namespace nfsxdr::cli
