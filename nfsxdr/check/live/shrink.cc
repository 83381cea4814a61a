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
    [](Step& step) {
      return step.verb == Step::Verb::kWrite && std::exchange(step.variant, 0) != 0;
    },
    [](Step& step) { return std::exchange(step.range.offset, 0) != 0; },
    [](Step& step) { return step.range.length > 1 && std::exchange(step.range.length, 1) != 0; },
    [](Step& step) {
      return step.verb == Step::Verb::kCopy && std::exchange(step.to_offset, 0) != 0;
    },
};

// Plain names need no folder; and where two files become one, a rename between them can go.
void UsePlainNames(std::vector<Step>& steps, const StillFails& still_fails) {
  for (size_t i = 0; i < 2 * steps.size(); ++i) {
    const Step& user = steps[i / 2];
    const Path old = i % 2 == 0 ? user.path : user.source;
    if (old.name.empty() || user.verb == Step::Verb::kBadName) continue;
    for (const Path& plain : {Path{"", "a"}, Path{"", "b"}, Path{"", old.name}}) {
      if (plain == old) break;
      std::vector<Step> plainer = steps;
      for (Step& step : plainer) {
        if (step.path == old) step.path = plain;
        if (step.source == old) step.source = plain;
      }
      if (!still_fails(plainer)) continue;
      steps = std::move(plainer);
      break;
    }
  }
}

// The harm may have been done well before the step that showed it.
void AuditEarlier(std::vector<Step>& steps, const StillFails& still_fails) {
  const Step::Verb last = steps.back().verb;
  const bool reads = last == Step::Verb::kRead || last == Step::Verb::kReadPlus;
  for (size_t count = 1; count + (reads ? 1 : 0) < steps.size(); ++count) {
    std::vector<Step> start(steps.begin(), steps.begin() + static_cast<ptrdiff_t>(count));
    start.push_back({.verb = Step::Verb::kAudit});
    if (still_fails(start)) steps = std::move(start);
  }
}

}  // namespace

void Shrink(std::vector<Step> steps, const StillFails& still_fails) {
  for (size_t width = steps.size() / 2; width > 1; width /= 2) LeaveOut(width, steps, still_fails);
  while (LeaveOut(1, steps, still_fails)) continue;
  do {
    AuditEarlier(steps, still_fails);
    UsePlainNames(steps, still_fails);
    for (size_t i = 0; i < steps.size(); ++i) {
      for (const auto simplify : kSimplifications) {
        std::vector<Step> plainer = steps;
        if (simplify(plainer[i]) && still_fails(plainer)) steps = std::move(plainer);
      }
    }
  } while (LeaveOut(1, steps, still_fails));
}

}  // namespace nfsxdr::check
