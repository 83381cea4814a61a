#include "nfsxdr/check/writes/suspicions.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"

namespace nfsxdr::check {
namespace {

constexpr char kExcused[] =
    "reads and sizes that differ from what was written, as another writer or a loss may explain";

}  // namespace

void Suspicions::Add(Suspicion suspicion) {
  if (held_.size() == kMax) {
    const auto leaving = std::ranges::min_element(held_, {}, [](const Suspicion& one) {
      return one.is_proved() ? 0 : (one.is_witnessed || one.change ? 2 : 1);
    });
    if (leaving->is_proved() && !leaving->file_is_shared && !MayBeChance(*leaving)) {
      findings_.Break(std::move(leaving->finding));
    } else {
      findings_.Skip(kExcused);
    }
    held_.erase(leaving);
  }
  held_.push_back(std::move(suspicion));
}

template <class Test>
void Suspicions::Excuse(const std::string& file, Test test) {
  findings_.Skip(kExcused, std::erase_if(held_, [&](const Suspicion& one) {
                   return (file.empty() || one.file == file) && test(one);
                 }));
}

// An exchange may come long after it took place, so this can excuse one that is proved.
void Suspicions::Changed(const std::string& file, const Moment& when) {
  Excuse(file, [&](const Suspicion& one) {
    return when.serial != one.last.serial && when.sent < one.last.answered &&
           when.answered > one.since;
  });
  for (Suspicion& one : held_) {
    if (one.file == file) one.change.reset();
  }
}

void Suspicions::Told(const std::string& file, uint64_t change, bool has_moved,
                      const Moment& when) {
  if (has_moved) return Excuse(file, [](const Suspicion& one) { return !one.is_witnessed; });
  for (Suspicion& one : held_) {
    if (one.file != file || one.change != change || !one.last.Precedes(when)) continue;
    // A writer that came between an operation and its GETATTR needs time to show itself again.
    if (one.finding.fault.rule == Rule::kSize && one.last.serial == when.serial) continue;
    one.is_witnessed = true;
    one.last = when;
    one.change.reset();
  }
}

void Suspicions::Committed(const std::string& file) {
  for (Suspicion& one : held_) {
    if (one.file == file) one.awaits_commit = false;
  }
}

void Suspicions::WritesMayBeLost(const std::string& file) {
  Excuse(file, [](const Suspicion& one) { return one.awaits_commit; });
}

void Suspicions::SetShared(const std::string& file, bool is_shared) {
  for (Suspicion& one : held_) {
    if (one.file == file) one.file_is_shared = is_shared;
  }
}

bool Suspicions::MayBeChance(const Suspicion& suspicion) const {
  const Rule rule = suspicion.finding.fault.rule;
  const auto count = findings_.counts().find(rule);
  if (!may_have_strangers_ || count == findings_.counts().end() || count->second.broken != 0 ||
      count->second.judged < kManyAgree) {
    return false;
  }
  return std::ranges::none_of(held_, [&](const Suspicion& other) {
    return other.is_proved() && !other.file_is_shared && other.finding.fault.rule == rule &&
           (other.file != suspicion.file || other.since != suspicion.since);
  });
}

void Suspicions::Finish() {
  Excuse("", [](const Suspicion& one) { return one.file_is_shared; });
  for (Suspicion& one : held_) {
    if (one.is_proved() && MayBeChance(one)) one.is_witnessed = false;
  }
  const bool has_proof = std::ranges::any_of(held_, &Suspicion::is_proved);
  for (Suspicion& one : std::exchange(held_, {})) {
    if (one.is_proved()) {
      findings_.Break(std::move(one.finding));
      continue;
    }
    findings_.Skip(kExcused);
    if (has_proof) continue;
    findings_.GiveUp(absl::StrFormat(
        "a reply disagrees with what was written (%s: %s), and %s", one.finding.place,
        one.finding.fault.what,
        one.awaits_commit
            ? "no COMMIT shows whether the server lost it"
            : "nothing shows whether someone else wrote; --alone says that nobody did"));
  }
}

}  // namespace nfsxdr::check
