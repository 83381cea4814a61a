#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/c/internal/bridge.h"
#include "nfsxdr/c/testing.h"
#include "nfsxdr/testing/internal/arms.h"
#include "nfsxdr/testing/round_trip.h"
#include "nfsxdr/testing/scenario.h"

struct nfsxdr_scenario {  // NOLINT(readability-identifier-naming): a C name
  nfsxdr::testing::ReadScenario storage;
  nfsxdr::testing::ReadFacts facts{};
  std::vector<std::byte> result{};
};

namespace nfsxdr::testing {
namespace {

Entropy& EntropyOf(nfsxdr_entropy* entropy) { return internal::Held<Entropy>(entropy); }

nfsxdr_entropy Exported(const Entropy& entropy) {
  nfsxdr_entropy storage{};
  internal::Emplace<Entropy>(&storage, entropy);
  return storage;
}

// Returns what is wrong, or an empty string.
std::string ImportValues(const char* name, const nfsxdr_values* given, ArbitraryOptions& options) {
  if (name == nullptr) return "the type's name is NULL";
  std::string fault = internal::FaultOfTypeName(name);
  if (!fault.empty()) return fault;
  const schema::Type& type = *schema::FindType(name);
  const nfsxdr_values values = given != nullptr ? *given : nfsxdr_values{};
  if (std::popcount(values.flags) > 1 || values.flags > NFSXDR_MINOR_VERSION_2) {
    return "flags must hold at most one of NFSXDR_ANY_COMPOUND and NFSXDR_MINOR_VERSION_*";
  }
  if (values.max_elements != 0) options.max_elements = values.max_elements;
  if (values.max_bytes != 0) options.max_bytes = values.max_bytes;
  options.runnable = values.flags != NFSXDR_ANY_COMPOUND;
  if (values.flags >= NFSXDR_MINOR_VERSION_0) {
    options.minor_version = std::countr_zero(values.flags / NFSXDR_MINOR_VERSION_0);
  }
  return internal::RestrictArms(type, values.only != nullptr ? values.only : "",
                                values.exclude != nullptr ? values.exclude : "", options);
}

size_t NoValue(nfsxdr_code code, const std::string& text, nfsxdr_error* error) {
  if (error == nullptr) return 0;
  error->code = code;
  error->offset = 0;
  std::snprintf(error->text, sizeof error->text, "%s", text.c_str());
  return 0;
}

}  // namespace
}  // namespace nfsxdr::testing

namespace kit = nfsxdr::testing;

nfsxdr_entropy nfsxdr_entropy_from_seed(uint64_t seed) { return kit::Exported(kit::Entropy(seed)); }

nfsxdr_entropy nfsxdr_entropy_from_input(const uint8_t* data, size_t size) {
  return kit::Exported(kit::Entropy(data, size));
}

size_t nfsxdr_generate(const char* type, nfsxdr_entropy* entropy, const nfsxdr_values* values,
                       void* to, size_t capacity, nfsxdr_error* error) {
  kit::ArbitraryOptions options;
  const std::string fault = kit::ImportValues(type, values, options);
  if (!fault.empty()) return kit::NoValue(NFSXDR_MISUSE, fault, error);
  const std::vector<std::byte> value =
      kit::ArbitraryEncoding(*nfsxdr::schema::FindType(type), kit::EntropyOf(entropy), options);
  if (value.size() > capacity) {
    return kit::NoValue(NFSXDR_NO_ROOM,
                        std::to_string(value.size()).insert(0, "the value takes ").append(" bytes"),
                        error);
  }
  std::ranges::copy(value, static_cast<std::byte*>(to));
  return value.size();
}

bool nfsxdr_check_round_trip(const char* type, nfsxdr_recoder* recode, void* context, uint64_t seed,
                             const nfsxdr_values* values) {
  kit::RoundTripOptions options = {.seed = seed};
  if (const std::string fault = kit::ImportValues(type, values, options.values); !fault.empty()) {
    std::fprintf(stderr, "Nothing was checked: %s.\n", fault.c_str());
    return false;
  }
  const auto call = [&](std::span<const std::byte> in, std::span<std::byte> out) {
    return recode(context, in.data(), in.size(), out.data(), out.size());
  };
  return kit::CheckRoundTrip(type, call, options).ok();
}

nfsxdr_scenario* nfsxdr_scenario_new(nfsxdr_entropy* entropy, uint32_t flags) {
  return new nfsxdr_scenario{kit::ReadScenario(
      kit::EntropyOf(entropy), {.tight_budgets = (flags & NFSXDR_NO_TIGHT_BUDGETS) == 0,
                                .short_reads = (flags & NFSXDR_NO_SHORT_READS) == 0,
                                .errors = (flags & NFSXDR_NO_ERRORS) == 0,
                                .changes = (flags & NFSXDR_NO_CHANGES) == 0})};
}

void nfsxdr_scenario_free(nfsxdr_scenario* scenario) { delete scenario; }

nfsxdr_scenario_request nfsxdr_scenario_get_request(const nfsxdr_scenario* scenario) {
  const kit::ScenarioPlan& plan = scenario->storage.plan();
  return {plan.offset, plan.count, static_cast<uint32_t>(plan.budget)};
}

uint64_t nfsxdr_scenario_size(nfsxdr_scenario* scenario) { return scenario->storage.FileSize(); }

uint64_t nfsxdr_scenario_seek_data(nfsxdr_scenario* scenario, uint64_t offset) {
  return scenario->storage.SeekData(offset);
}

uint64_t nfsxdr_scenario_seek_hole(nfsxdr_scenario* scenario, uint64_t offset) {
  return scenario->storage.SeekHole(offset);
}

int64_t nfsxdr_scenario_pread(nfsxdr_scenario* scenario, void* to, size_t count, uint64_t offset) {
  const std::optional<size_t> got =
      scenario->storage.Pread(offset, {static_cast<std::byte*>(to), count});
  return got ? static_cast<int64_t>(*got) : -1;
}

iovec nfsxdr_scenario_result(nfsxdr_scenario* scenario, nfsxdr_entropy* entropy) {
  scenario->result =
      kit::ArbitraryReadPlusResult(kit::EntropyOf(entropy), scenario->storage.plan());
  return {scenario->result.data(), scenario->result.size()};
}

nfsxdr_facts nfsxdr_scenario_facts(nfsxdr_scenario* scenario) {
  const kit::ReadFacts& known = scenario->facts = scenario->storage.facts();
  nfsxdr_facts facts{};
  facts.offset = known.offset;
  facts.count = known.count;
  facts.flags = NFSXDR_FORBID_EMPTY | (known.allow_error ? 0 : NFSXDR_FORBID_ERROR);
  facts.budget = known.budget;
  facts.scenario_files = &known;
  return facts;
}

void nfsxdr_scenario_check_or_die(const nfsxdr_scenario* scenario, const nfsxdr_verdict* verdict) {
  if (verdict->rule == nullptr) return;
  std::fprintf(stderr, "Rule broken at byte %zu, file offset %" PRIu64 ": %s\n%s",
               verdict->wire_offset, verdict->file_offset, verdict->rule,
               scenario->storage.ToString().c_str());
  std::abort();
}
