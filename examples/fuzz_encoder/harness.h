// Joins the C codec to the kit: all that you write to fuzz your own.
#ifndef EXAMPLES_FUZZ_ENCODER_HARNESS_H_
#define EXAMPLES_FUZZ_ENCODER_HARNESS_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "my_codec.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/testing/oracle.h"
#include "nfsxdr/testing/scenario.h"

namespace example {

namespace kit = nfsxdr::testing;

inline my_file FileOf(kit::ReadScenario& scenario) {
  static constexpr auto kStorage = [](void* it) { return static_cast<kit::ReadScenario*>(it); };
  static constexpr auto kView = [](bool with_unflushed) {
    return with_unflushed ? kit::SeekView::kCurrent : kit::SeekView::kOnDisk;
  };
  return {.context = &scenario,
          .size = [](void* it) { return kStorage(it)->FileSize(); },
          .seek_data = [](void* it, uint64_t at,
                          bool all) { return kStorage(it)->SeekData(at, kView(all)); },
          .seek_hole = [](void* it, uint64_t at,
                          bool all) { return kStorage(it)->SeekHole(at, kView(all)); },
          .pread =
              [](void* it, uint64_t at, char* to, uint32_t count) {
                const auto got =
                    kStorage(it)->Pread(at, std::as_writable_bytes(std::span(to, count)));
                return got ? static_cast<int64_t>(*got) : -1;
              }};
}

inline kit::Verdict JudgeEncoder(decltype(my_encode_reply)* encode, kit::ReadScenario& scenario,
                                 kit::Entropy& entropy) {
  const std::string_view tag = std::string_view("create_session").substr(entropy.UpTo(14));
  const my_file file = FileOf(scenario);
  const my_request request = {tag.data(), static_cast<uint32_t>(tag.size()), scenario.plan().offset,
                              scenario.plan().count, static_cast<uint32_t>(scenario.budget())};
  // Poisoned, so that bytes which the encoder does not write show.
  std::vector<std::byte> out(MY_REPLY_OVERHEAD + tag.size() + request.budget, kit::kPoison);
  const size_t size = encode(&file, &request, reinterpret_cast<char*>(out.data()), out.size());
  return kit::JudgeCompound({out.data(), size}, std::as_bytes(std::span(tag)), scenario.facts());
}

inline kit::Verdict JudgeClient(decltype(my_land)* land, kit::ReadScenario& scenario,
                                kit::Entropy& entropy) {
  std::vector<std::byte> result = kit::ArbitraryReadPlusResult(entropy, scenario.plan());
  const my_request request = {"", 0, scenario.plan().offset, scenario.plan().count, 0};
  std::vector<std::byte> landed(request.count + 1, kit::kPoison);
  bool eof = false;
  const int64_t size = land(reinterpret_cast<char*>(result.data()), result.size(), &request,
                            reinterpret_cast<char*>(landed.data()), &eof);
  if (size < 0) return {.rule = kit::Rule::kWrongLanding};
  landed.resize(static_cast<size_t>(size));
  kit::ReadFacts facts = scenario.facts();
  facts.budget = SIZE_MAX;
  return kit::JudgeLanding({result.data(), result.size()}, facts, landed, eof);
}

}  // namespace example

#endif  // EXAMPLES_FUZZ_ENCODER_HARNESS_H_
