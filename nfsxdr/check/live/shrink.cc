#include "nfsxdr/check/live/shrink.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace nfsxdr::check {
namespace {

using StillFails = std::function<bool(const std::vector<Step>&)>;

// The last step shows the fault, so stretches go from the front, and it goes only by itself.
bool LeaveOut(size_t width, std::vector<Step>& steps, const StillFails& still_fails) {
  const size_t before = steps.size();
  const size_t kept = width > 1 ? 1 : 0;
  for (size_t at = 0; at + kept < steps.size() && steps.size() > 1;) {
    std::vector<Step> fewer = steps;
    const auto first = fewer.begin() + static_cast<ptrdiff_t>(at);
    fewer.erase(first, first + static_cast<ptrdiff_t>(std::min(width, steps.size() - kept - at)));
    if (still_fails(fewer)) {
      steps = std::move(fewer);
    } else {
      at += width;
    }
  }
  return steps.size() < before;
}

// Each returns whether it changed the step.
constexpr bool (*kSimplifications[])(Step&) = {
    [](Step& step) {
      if (step.verb != Step::Verb::kCopy && step.verb != Step::Verb::kClone) return false;
      step.verb = Step::Verb::kWrite;
      step.range.offset = step.to_offset;
      return true;
    },
    [](Step& step) { return std::exchange(step.client, 0) != 0; },
    [](Step& step) { return std::exchange(step.range.offset, 0) != 0; },
    [](Step& step) { return step.range.length > 1 && std::exchange(step.range.length, 1) != 0; },
    [](Step& step) {
      return step.verb == Step::Verb::kCopy && std::exchange(step.to_offset, 0) != 0;
    },
};

// Plain names are easier to read, and a rename between two steps may then be needless.
void UseOneName(std::vector<Step>& steps, const StillFails& still_fails) {
  std::vector<Step> plainer = steps;
  for (Step& step : plainer) {
    if (step.verb == Step::Verb::kBadName || step.path.name.empty()) continue;
    step.path = {"", "a"};
    step.source = {"", "b"};
  }
  if (still_fails(plainer)) steps = std::move(plainer);
}

}  // namespace

void Shrink(std::vector<Step> steps, const StillFails& still_fails) {
  for (size_t width = steps.size() / 2; width > 1; width /= 2) LeaveOut(width, steps, still_fails);
  while (LeaveOut(1, steps, still_fails)) continue;
  // The last step may have shown the fault only in passing, and an audit needs no files of its own.
  std::vector<Step> audited = steps;
  audited.back() = {.verb = Step::Verb::kAudit};
  const Step::Verb last = steps.back().verb;
  const bool reads =
      last == Step::Verb::kRead || last == Step::Verb::kReadPlus || last == Step::Verb::kAudit;
  if (!reads && still_fails(audited)) steps = std::move(audited);
  UseOneName(steps, still_fails);

  for (size_t i = 0; i < steps.size(); ++i) {
    for (const auto simplify : kSimplifications) {
      std::vector<Step> plainer = steps;
      if (simplify(plainer[i]) && still_fails(plainer)) steps = std::move(plainer);
    }
  }
  while (LeaveOut(1, steps, still_fails)) continue;
}

}  // namespace nfsxdr::check
