#include "nfsxdr/check/live/steps.h"

#include <algorithm>
#include <optional>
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
    if (sequel_) return *std::exchange(sequel_, std::nullopt);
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
    if (!has_source) step.source = {};
    if (entropy_.OneIn(2)) ChooseSequel(step);
    return step;
  }

 private:
  Verb AnyVerb() {
    constexpr std::pair<Verb, uint64_t> kPercent[] = {
        {Verb::kWrite, 32}, {Verb::kRead, 4},   {Verb::kReadPlus, 4},  {Verb::kTruncate, 8},
        {Verb::kPunch, 8},  {Verb::kCopy, 6},   {Verb::kCommit, 5},    {Verb::kRename, 7},
        {Verb::kSeek, 3},   {Verb::kRemove, 4}, {Verb::kAllocate, 4},  {Verb::kClone, 2},
        {Verb::kCreate, 2}, {Verb::kOpen, 1},   {Verb::kOpenEmpty, 2}, {Verb::kLink, 3},
        {Verb::kList, 2},   {Verb::kBadName, 3}};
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
    if (entropy_.OneIn(16)) {
      const uint64_t edge = uint64_t{1} << (entropy_.OneIn(3) ? 31 : 32);
      return entropy_.OneIn(2) ? Beside(edge) : edge - entropy_.UpTo(4096);
    }
    if (entropy_.OneIn(3))
      return Beside(entropy_.OneIn(2) ? last_write_.offset : last_write_.end());
    return entropy_.OneIn(4) ? entropy_.UpTo(20000) : Beside(entropy_.Pick(kEdges));
  }

  uint64_t AnyLength() {
    constexpr uint64_t kSizes[] = {2, 4, 512, 4096, 4096, 8192, 16 << 10, 32 << 10};
    if (entropy_.OneIn(20)) return Beside(entropy_.OneIn(6) ? 1 << 20 : 128 << 10);
    return entropy_.OneIn(3) ? 1 + entropy_.UpTo(9999) : Beside(entropy_.Pick(kSizes));
  }

  // Most mistakes show only where there is data on both sides.
  void AimAtLastWrite(Step& step) {
    (step.verb == Verb::kCopy ? step.source : step.path) = last_path_ = last_written_;
    step.range.offset = last_write_.offset + entropy_.UpTo(last_write_.length / 2);
    step.range.length = 1 + entropy_.UpTo(last_write_.length / 2);
  }

  // The other client looks at a change before a later one can hide it.
  void ChooseSequel(const Step& step) {
    constexpr uint64_t kMargin = 4099;
    FileRange range = step.range;
    if (step.verb == Verb::kCopy || step.verb == Verb::kClone) {
      range.offset = step.to_offset;
    } else if (step.verb == Verb::kTruncate) {
      sequel_ = step;
      sequel_->verb = entropy_.OneIn(2) ? Verb::kTruncate : Verb::kWrite;
      sequel_->range = {step.range.offset + kMargin, 1};
      return;
    } else if (step.verb != Verb::kWrite && step.verb != Verb::kPunch &&
               step.verb != Verb::kAllocate) {
      return;
    }
    const uint64_t start = range.offset - std::min(range.offset, kMargin);
    sequel_ = {.verb = entropy_.OneIn(2) ? Verb::kRead : Verb::kReadPlus,
               .client = 1 - step.client,
               .path = step.path,
               .range = {start, range.end() + kMargin - start}};
  }

  void Adapt(Step& step) {
    constexpr uint64_t kBlock = 4096;
    constexpr const char* kBadNames[] = {"", ".", "..", "a/b"};
    switch (step.verb) {
      case Verb::kWrite:
        if (entropy_.OneIn(40)) step.range.length = 0;
        if (entropy_.OneIn(4)) AimAtLastWrite(step);
        if (step.range.length < 100) break;
        last_write_ = step.range;
        last_written_ = step.path;
        break;
      case Verb::kTruncate:
      case Verb::kPunch:
      case Verb::kAllocate:
      case Verb::kCopy:
        if (entropy_.OneIn(2)) AimAtLastWrite(step);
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
  Path last_written_ = last_path_;
  FileRange last_write_;
  std::optional<Step> sequel_;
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
  const uint64_t style = variant % 8;
  std::vector<std::byte> data(range.length);
  if (style == 3) return data;
  // A prime, so that no block size maps the pattern onto itself.
  constexpr size_t kPeriod = 4093;
  for (size_t i = 0; i < std::min(kPeriod, data.size()); ++i) {
    data[i] = static_cast<std::byte>(1 + entropy.UpTo(254));
  }
  for (size_t at = kPeriod; at < data.size(); at += kPeriod) {
    std::copy_n(data.data(), std::min(kPeriod, data.size() - at), &data[at]);
  }
  if (style == 1 || style == 2) {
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
  return {{.verb = Verb::kWrite, .path = path, .range = {4 << 20, 1}},
          {.verb = Verb::kSeek, .path = path}};
}

}  // namespace nfsxdr::check
