// nfsxdr generate

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "nfsxdr/cli/command.h"
#include "nfsxdr/cli/generate_lines.h"
#include "nfsxdr/cli/type_option.h"
#include "nfsxdr/print/internal/escape.h"
#include "nfsxdr/testing/internal/arms.h"
#include "nfsxdr/testing/internal/damage.h"
#include "nfsxdr/testing/internal/runnable.h"

namespace nfsxdr::cli {
namespace {

constexpr uint32_t kUsualVectorCount = 10;
constexpr uint32_t kNotGiven = UINT32_MAX;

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

struct VectorOptions {
  explicit VectorOptions(CommandLine& line)
      : type_name(line.Value("--type")),
        only(line.Text("--only")),
        exclude(line.Text("--exclude")),
        corpus(line.Text("--corpus")),
        every_arm(line.Switch("--every-arm")),
        damaged(line.Switch("--damaged")) {
    values.max_elements = line.Number("--max-elements", values.max_elements, 0, 1024);
    values.max_bytes = line.Number("--max-bytes", values.max_bytes, 0, 1 << 20);
    values.runnable = !line.Switch("--any-compound");
    const uint32_t minor_version = line.Number("--minor-version", kNotGiven, 0, 2);
    if (minor_version != kNotGiven) values.minor_version = minor_version;
  }

  std::optional<std::string> type_name;
  std::string only;
  std::string exclude;
  std::string corpus;
  bool every_arm;
  bool damaged;
  testing::ArbitraryOptions values;
};

int GenerateVectors(VectorOptions& options, uint32_t count, testing::Entropy& entropy) {
  const schema::Type* type = TypeOption(options.type_name);
  if (type == nullptr) return kExitUsage;
  if (options.values.minor_version && options.values.runnable == false) {
    return UsageError("give --minor-version or --any-compound, not both");
  }
  if (options.values.minor_version && internal::OperationsToRun(*type, options.values) == nullptr) {
    return UsageError(
        "--minor-version is only for COMPOUND4args, COMPOUND4res and their CB_ forms");
  }
  const std::string fault =
      internal::RestrictArms(*type, options.only, options.exclude, options.values);
  if (!fault.empty()) return UsageError(absl::InvalidArgumentError(fault));
  if (!options.corpus.empty()) {
    std::error_code error;
    std::filesystem::create_directories(options.corpus, error);
    if (error) {
      return BadInput(absl::UnknownError(internal::Quote(options.corpus) + ": " + error.message()));
    }
  }

  if (count == kNotGiven) count = options.every_arm ? 1 : kUsualVectorCount;
  for (const testing::ArbitraryOptions& way : options.every_arm
                                                  ? internal::EveryWayThrough(*type, options.values)
                                                  : std::vector{options.values}) {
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

int Generate(CommandLine& line) {
  const std::string seed_text = line.Text("--seed");
  const uint32_t count = line.Number("--count", kNotGiven, 0, 1'000'000'000);
  // With --scenarios, the options of values are left for Finish() to refuse.
  std::optional<VectorOptions> options;
  if (!line.Switch("--scenarios")) options.emplace(line);
  if (const absl::Status usage = line.Finish(); !usage.ok()) {
    if (options) return UsageError(usage);
    return UsageError(std::string(usage.message()) + "; --scenarios takes only --seed and --count");
  }
  uint64_t seed = 1;
  if (!seed_text.empty() && !absl::SimpleAtoi(seed_text, &seed)) {
    return UsageError("--seed takes a number from 0 to 2^64 - 1, not " +
                      internal::QuoteStart(seed_text));
  }
  testing::Entropy entropy(seed);
  if (options) return GenerateVectors(*options, count, entropy);
  for (uint32_t left = count == kNotGiven ? kUsualVectorCount : count; left != 0; --left) {
    Write(ScenarioLine(entropy));
  }
  return kExitOk;
}

}  // namespace nfsxdr::cli
