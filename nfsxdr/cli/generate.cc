// nfsxdr generate

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "nfsxdr/cli/command.h"
#include "nfsxdr/cli/generate_lines.h"
#include "nfsxdr/cli/type_option.h"
#include "nfsxdr/testing/internal/arms.h"
#include "nfsxdr/testing/internal/damage.h"
#include "nfsxdr/testing/internal/runnable.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::cli {
namespace {

constexpr uint32_t kUsualVectorCount = 10;

// FNV-1a. A file is named for its content, so a second run spoils nothing of the first.
std::string SeedFileName(const internal::Encoding& bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : bytes)
    hash = (hash ^ std::to_integer<uint64_t>(byte)) * 0x100000001b3;
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
}

bool WriteSeedFile(const std::string& folder, const internal::Encoding& bytes) {
  const std::string path = absl::StrCat(folder, "/", SeedFileName(bytes));
  std::FILE* file = std::fopen(path.c_str(), "wbx");
  if (file == nullptr && errno == EEXIST) return true;
  if (file != nullptr) {
    const bool written = bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1;
    if (std::fclose(file) == 0 && written) return true;
  }
  Complain(internal::Quote(path) + ": " + std::generic_category().message(errno));
  if (file != nullptr) std::remove(path.c_str());
  return false;
}

int GenerateVectors(const GenerateOptions& options, testing::Entropy& entropy) {
  const schema::Type* type = TypeOption(options.type);
  if (type == nullptr) return kExitUsage;
  testing::ArbitraryOptions values = options.values;
  values.runnable = !options.any_compound;
  if (values.minor_version && internal::OperationsToRun(*type, values) == nullptr) {
    return UsageError(
        "--minor-version is only for COMPOUND4args, COMPOUND4res and their CB_ forms");
  }
  const std::string fault = internal::RestrictArms(*type, options.only, options.exclude, values);
  if (!fault.empty()) return UsageError(fault);
  if (!options.corpus.empty()) {
    std::error_code error;
    std::filesystem::create_directories(options.corpus, error);
    if (error) {
      return BadInput(absl::UnknownError(internal::Quote(options.corpus) + ": " + error.message()));
    }
  }

  const uint32_t count = options.count.value_or(options.every_arm ? 1 : kUsualVectorCount);
  for (const testing::ArbitraryOptions& way :
       options.every_arm ? internal::EveryWayThrough(*type, values) : std::vector{values}) {
    for (uint32_t i = 0; i < count; ++i) {
      const internal::Encoding valid = ArbitraryEncoding(*type, entropy, way);
      std::optional<internal::DamagedEncoding> damaged;
      if (options.damaged)
        damaged = DamageOnce(internal::Outline::Of(*type, valid).value(), entropy);
      if (options.corpus.empty()) {
        Write(damaged ? DamageLine(*damaged) : ValueLine(*type, valid));
      } else if (!WriteSeedFile(options.corpus, damaged ? damaged->bytes : valid)) {
        return kExitBadInput;
      }
    }
  }
  return kExitOk;
}

}  // namespace

int Generate(const GenerateOptions& options) {
  testing::Entropy entropy(options.seed);
  if (!options.scenarios) return GenerateVectors(options, entropy);
  for (uint32_t left = options.count.value_or(kUsualVectorCount); left != 0; --left) {
    Write(ScenarioLine(entropy));
  }
  return kExitOk;
}

}  // namespace nfsxdr::cli
