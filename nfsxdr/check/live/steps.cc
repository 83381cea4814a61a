#include "nfsxdr/check/live/steps.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::check {
namespace {

using Verb = Step::Verb;

// Neighbours are names that a careless server takes for the same.
std::vector<std::string> AwkwardNames() {
  return {"a",
          "A",
          "a ",
          "a.b",
          std::string(254, 'n') + "1",
          std::string(254, 'n') + "2",
          "%",
          "%25",
          "...",
          ".hidden",
          "it's \"a\\b\"*",
          "na\xc3\xafve \xe6\x96\x87\xe4\xbb\xb6"};
}

class StepChooser {
 public:
  StepChooser(testing::Entropy& entropy, size_t round) : entropy_(entropy) {
    const std::vector<std::string> all = AwkwardNames();
    for (size_t i = 0; i < 4; ++i) names_.push_back(all[(2 * round + i) % all.size()]);
  }

  Step Next() {
    Step step = {.verb = AnyVerb()};
    step.client = static_cast<int>(entropy_.UpTo(1));
    step.variant = static_cast<uint32_t>(entropy_.Bits(32));
    step.stable = static_cast<StableHow4>(entropy_.OneIn(2) ? 0 : entropy_.UpTo(2));
    step.range.offset = AnyOffset();
    step.range.length = AnyLength();
    step.to_offset = AnyOffset();
    step.source = last_path_;
    step.path = AnyPath();
    const bool has_source = step.verb == Verb::kCopy || step.verb == Verb::kClone ||
                            step.verb == Verb::kRename || step.verb == Verb::kLink;
    if (!has_source && !last_path_.name.empty() && !entropy_.OneIn(4)) step.path = last_path_;
    last_path_ = step.path;
    Adapt(step);
    return step;
  }

 private:
  Verb AnyVerb() {
    constexpr std::pair<Verb, uint64_t> kPercent[] = {
        {Verb::kWrite, 27}, {Verb::kRead, 10},  {Verb::kReadPlus, 8},  {Verb::kTruncate, 9},
        {Verb::kPunch, 7},  {Verb::kCopy, 6},   {Verb::kCommit, 5},    {Verb::kRename, 6},
        {Verb::kSeek, 3},   {Verb::kRemove, 4}, {Verb::kAllocate, 4},  {Verb::kClone, 2},
        {Verb::kCreate, 2}, {Verb::kOpen, 1},   {Verb::kOpenEmpty, 1}, {Verb::kLink, 2},
        {Verb::kList, 1},   {Verb::kBadName, 2}};
    uint64_t left = entropy_.UpTo(99);
    for (const auto& [verb, percent] : kPercent) {
      if (left < percent) return verb;
      left -= percent;
    }
    return Verb::kWrite;
  }

  std::string AnyFolder() { return entropy_.OneIn(2) ? "d" : "d 2"; }

  Path AnyPath() {
    std::string folder = entropy_.OneIn(4) ? AnyFolder() : "";
    return {std::move(folder), entropy_.Pick(names_)};
  }

  uint64_t Beside(uint64_t edge) {
    constexpr uint64_t kShifts[] = {0, 1, 1, 1, 2};
    return std::max<uint64_t>(edge + entropy_.Pick(kShifts), 1) - 1;
  }

  uint64_t AnyOffset() {
    constexpr uint64_t kEdges[] = {0, 0, 0, 512, 4096, 4096, 8192, 16 << 10, 32 << 10, 64 << 10};
    if (entropy_.OneIn(30)) {
      const uint64_t edge = uint64_t{1} << (entropy_.OneIn(3) ? 31 : 32);
      return entropy_.OneIn(2) ? Beside(edge) : edge - entropy_.UpTo(4096);
    }
    if (entropy_.OneIn(3))
      return Beside(entropy_.OneIn(2) ? last_range_.offset : last_range_.end());
    return entropy_.OneIn(4) ? entropy_.UpTo(20000) : Beside(entropy_.Pick(kEdges));
  }

  uint64_t AnyLength() {
    constexpr uint64_t kSizes[] = {2, 4, 512, 4096, 4096, 8192, 16 << 10, 32 << 10};
    if (entropy_.OneIn(25)) return Beside(entropy_.OneIn(6) ? 1 << 20 : 128 << 10);
    return entropy_.OneIn(3) ? 1 + entropy_.UpTo(9999) : Beside(entropy_.Pick(kSizes));
  }

  void Adapt(Step& step) {
    constexpr uint64_t kBlock = 4096;
    constexpr const char* kBadNames[] = {"", ".", "..", "a/b"};
    switch (step.verb) {
      case Verb::kWrite:
        if (entropy_.OneIn(40)) step.range.length = 0;
        last_range_ = step.range;
        break;
      case Verb::kTruncate:
        last_range_ = {step.range.offset, 0};
        break;
      case Verb::kClone:
        step.range = {step.range.offset / kBlock * kBlock,
                      (step.range.length / kBlock + 1) * kBlock};
        step.to_offset -= step.to_offset % kBlock;
        break;
      case Verb::kRename:
      case Verb::kRemove:
        if (!entropy_.OneIn(5)) break;
        step.path = {AnyFolder(), ""};
        step.source = {AnyFolder(), ""};
        break;
      case Verb::kBadName:
        step.path = {"", entropy_.Pick(kBadNames)};
        last_path_ = step.source;
        break;
      default:
        break;
    }
  }

  testing::Entropy& entropy_;
  std::vector<std::string> names_;
  Path last_path_ = {"", "a.b"};
  FileRange last_range_;
};

}  // namespace

std::string Path::Text() const {
  constexpr size_t kLongName = 40;
  const std::string start = folder.empty() || name.empty() ? folder : folder + "/";
  if (name.size() < kLongName) return internal::Quote(start + name);
  return absl::StrFormat("%s (a name of %d bytes)",
                         internal::Quote(start + name.substr(0, 3) + "..." + name.back()),
                         name.size());
}

// Mostly bytes that are not zero; but some writes are all zeros, or have a stretch of them.
std::vector<std::byte> Step::Data() const {
  testing::Entropy entropy(variant);
  const uint64_t style = entropy.UpTo(9);
  std::vector<std::byte> data(range.length);
  if (style == 0) return data;
  // A prime, so that no block size maps the pattern onto itself.
  constexpr size_t kPeriod = 4093;
  for (size_t i = 0; i < std::min(kPeriod, data.size()); ++i) {
    data[i] = static_cast<std::byte>(1 + entropy.UpTo(254));
  }
  for (size_t at = kPeriod; at < data.size(); at += kPeriod) {
    std::copy_n(data.data(), std::min(kPeriod, data.size() - at), &data[at]);
  }
  if (style <= 2) {
    const uint64_t from = entropy.UpTo(data.size());
    const uint64_t count = style == 1 ? data.size() - from : entropy.UpTo(data.size() - from);
    std::fill_n(data.data() + from, count, std::byte{0});
  }
  return data;
}

std::vector<Step> ChooseSteps(testing::Entropy& entropy, size_t round, size_t count) {
  StepChooser chooser(entropy, round);
  std::vector<Step> steps;
  while (steps.size() < count) steps.push_back(chooser.Next());
  steps.push_back({.verb = Verb::kAudit, .client = static_cast<int>(round % 2)});
  return steps;
}

std::vector<Step> StepsThatLeaveAHole() {
  const Path path = {"", "a"};
  return {{.verb = Verb::kWrite, .path = path, .range = {4 << 20, 1}, .variant = 1},
          {.verb = Verb::kSeek, .path = path}};
}

}  // namespace nfsxdr::check
