// nfsxdr encode

#include <unistd.h>

#include "nfsxdr/cli/command.h"
#include "nfsxdr/cli/input.h"
#include "nfsxdr/cli/type_option.h"
#include "nfsxdr/print/internal/escape.h"
#include "nfsxdr/print/internal/json_to_xdr.h"
#include "nfsxdr/print/internal/wire.h"

namespace nfsxdr::cli {

int Encode(CommandLine& line) {
  const std::optional<std::string> type_name = line.Value("--type");
  const bool hex = line.Switch("--hex");
  const std::vector<std::string> files = line.Operands();
  if (const absl::Status usage = line.Finish(); !usage.ok()) return UsageError(usage);
  const schema::Type* type = TypeOption(type_name);
  if (type == nullptr) return kExitUsage;
  if (files.size() != 1) return UsageError("encode takes one FILE, which may be -");
  if (!hex && isatty(STDOUT_FILENO) != 0) {
    return UsageError("will not write binary to a terminal; redirect the output, or add --hex");
  }

  const absl::StatusOr<Input> input = ReadInput(files[0], InputFormat::kText);
  if (!input.ok()) return BadInput(input.status());
  const auto bytes = internal::XdrFromJson(*type, internal::AsText(input->bytes));
  if (!bytes.ok()) {
    Complain(input->name + ": " + std::string(bytes.status().message()));
    return kExitBadInput;
  }
  Write(hex ? internal::ToHex(*bytes) + '\n' : internal::AsText(*bytes));
  return kExitOk;
}

}  // namespace nfsxdr::cli
