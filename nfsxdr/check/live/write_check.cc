#include "nfsxdr/check/live/write_check.h"

#include <algorithm>
#include <map>
#include <optional>
#include <random>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "nfsxdr/check/live/round.h"
#include "nfsxdr/check/live/shrink.h"

namespace nfsxdr::check {
namespace {

// How many folders Scratch::Clear() keeps: the user's directory, and ours in it.
constexpr size_t kKeepTheUsers = 1;
constexpr size_t kKeepOurs = 2;

std::string WhyNoFolder(const ClientError& error, const std::string& directory) {
  switch (error.status) {
    case Nfsstat4::kNoent:
    case Nfsstat4::kNotdir:
      return absl::StrFormat("the server has no directory %s (%s); --write makes its folder in one",
                             directory, NameOf(error.status));
    case Nfsstat4::kRofs:
    case Nfsstat4::kNotsupp:
      return absl::StrFormat(
          "the server makes no folder in %s, so it is read-only (%s); without --write, check "
          "reads a file",
          directory, error.message);
    case Nfsstat4::kAccess:
    case Nfsstat4::kPerm:
      return absl::StrFormat(
          "this user may not make a folder in %s (%s); the URL can name another, with "
          "?uid=N&gid=N",
          directory, error.message);
    default:
      return error.message;
  }
}

// The rounds in one folder, and the search for short sequences.
class Rounds {
 public:
  Rounds(Setting& setting, const NfsFh4& folder, const WriteCheck& what)
      : setting_(setting), findings_(setting.findings), folder_(folder), what_(what) {}

  void Run() {
    testing::Entropy entropy(what_.seed);
    bool goes_on = RunAndNote(StepsThatLeaveAHole());
    for (size_t done = 0; goes_on && done < what_.steps; done += WriteCheck::kStepsInARound) {
      goes_on = RunAndNote(ChooseSteps(entropy, done / WriteCheck::kStepsInARound,
                                       std::min(WriteCheck::kStepsInARound, what_.steps - done)));
    }
    deadline_ = std::chrono::steady_clock::now() + what_.shrink_time;
    for (const auto& [rule, failure] : failures_) Shorten(rule, failure);
  }

 private:
  struct Failure {
    std::vector<Step> steps;  // up to the one that broke the rule
    std::vector<std::string> log;
  };
  struct Outcome {
    Round::End end{};
    ClientError error;
    std::map<Rule, Failure> failures;
  };

  Outcome RunOne(const std::vector<Step>& steps) {
    Round round(setting_);
    Outcome outcome;
    const Findings before = findings_;
    const auto note = [&](size_t taken) {
      setting_.clients.Settle();
      for (const auto& [rule, count] : findings_.counts()) {
        if (count.broken == before.broken(rule) || outcome.failures.contains(rule)) continue;
        outcome.failures[rule] = {{steps.begin(), steps.begin() + static_cast<ptrdiff_t>(taken)},
                                  round.log()};
      }
    };
    // A folder that an earlier round could not remove keeps its name.
    round.Begin(folder_, std::to_string(++count_));
    for (size_t i = 0; i < steps.size() && round.end() == Round::End::kNotYet; ++i) {
      round.Take(steps[i]);
      note(i + 1);
    }
    round.CloseFiles();
    note(steps.size());
    outcome.end = round.end();
    outcome.error = round.error();
    const bool may_answer = outcome.error.kind != ClientError::Kind::kConnection;
    if (may_answer && !setting_.interrupted()) setting_.scratch.Clear(kKeepOurs);
    setting_.clients.Settle();
    return outcome;
  }

  // Returns whether to go on.
  bool RunAndNote(const std::vector<Step>& steps) {
    Outcome outcome = RunOne(steps);
    bool is_failed = false;
    for (auto& [rule, failure] : outcome.failures) {
      if (std::ranges::count(what_.ignored, rule) != 0) continue;
      failures_.try_emplace(rule, std::move(failure));
      is_failed = true;
    }
    if (outcome.end == Round::End::kNotYet) return true;
    if (outcome.end == Round::End::kStopped) {
      findings_.GiveUp(outcome.error.message);
      is_stopped_ = true;
      return false;
    }
    findings_.SkipAll("the steps that were to follow a fault");
    return !is_failed;
  }

  // The tries count for nothing, but the findings that are shown are those of the last that fails.
  void Shorten(Rule rule, const Failure& failure) {
    Findings total = std::exchange(findings_, {});
    Sequence sequence = {rule, failure.log};
    Findings shown;
    const auto still_fails = [&](const std::vector<Step>& steps) {
      if (is_stopped_ || (sequence.repeats && std::chrono::steady_clock::now() >= deadline_))
        return false;
      findings_ = {};
      Outcome outcome = RunOne(steps);
      is_stopped_ =
          outcome.end == Round::End::kStopped &&
          (outcome.error.kind == ClientError::Kind::kConnection || setting_.interrupted());
      if (!outcome.failures.contains(rule)) return false;
      if (sequence.repeats && outcome.failures[rule].log.size() > sequence.steps.size())
        return false;
      sequence = {rule, std::move(outcome.failures[rule].log), /*repeats=*/true};
      shown = findings_;
      return true;
    };
    // A fault that depends on timing may need another try.
    for (int tries = 0; tries < 2 && !sequence.repeats; ++tries) still_fails(failure.steps);
    if (sequence.repeats) Shrink(failure.steps, still_fails);
    findings_ = std::move(total);
    findings_.AddSequence(std::move(sequence), shown);
  }

  Setting& setting_;
  Findings& findings_;
  const NfsFh4 folder_;
  const WriteCheck& what_;
  std::map<Rule, Failure> failures_;
  uint64_t count_ = 0;
  bool is_stopped_ = false;
  std::chrono::steady_clock::time_point deadline_;
};

ClientError LearnLimits(Setting& setting) {
  const ClientOr<Reply> reply = setting.clients.Ask(
      0, {NfsArgop4::Putfh({setting.scratch.outside()}),
          NfsArgop4::Getattr(
              {{Attr::kType, Attr::kCaseInsensitive, Attr::kMaxread, Attr::kMaxwrite}})});
  if (!reply.ok()) return reply.error();
  if (!reply->ok()) return ClientError::Of(reply->status()).Within("GETATTR");
  const Attributes values = reply->attributes(1);
  if (values.if_type() != nullptr && *values.if_type() != NfsFtype4::kDir) {
    return ClientError::Of(Nfsstat4::kNotdir);
  }
  const uint64_t granted = std::min(setting.clients.client(0).session().io_size(),
                                    setting.clients.client(1).session().io_size());
  const auto within = [&](const uint64_t* limit) {
    return limit != nullptr && *limit != 0 ? std::min(*limit, granted) : granted;
  };
  setting.max_read = within(values.if_maxread());
  setting.max_write = within(values.if_maxwrite());
  setting.folds_case = values.if_case_insensitive() != nullptr && *values.if_case_insensitive();
  return {};
}

}  // namespace

void CheckWrites(const std::string& url, RemoteOptions options, const WriteCheck& what,
                 Findings& findings) {
  // Removing the folder is not interrupted, so that a slow server gets its time.
  bool is_ending = false;
  const std::function<bool()> interrupted = [&is_ending, asked = options.interrupted] {
    return !is_ending && asked && asked();
  };
  options.interrupted = interrupted;
  RecordedClients clients(findings);
  // A table of the few calls that were needed to get so far would only hide the reason.
  const auto give_up = [&](const std::string& why) {
    clients.Settle();
    if (findings.broken() == 0) findings = {};
    findings.GiveUp(why);
  };
  if (const ClientError error = clients.Connect(url, options); !error.ok()) {
    return give_up(error.message);
  }
  const std::string directory = clients.client(0).path() + "/";
  const ClientOr<NfsFh4> outside = clients.client(0).Find("");
  if (!outside.ok()) return give_up(WhyNoFolder(outside.error(), directory));
  Scratch scratch(clients, *outside);
  Setting setting = {clients, scratch, findings, interrupted};
  if (const ClientError error = LearnLimits(setting); !error.ok()) {
    return give_up(WhyNoFolder(error, directory));
  }

  std::random_device device;
  const std::string name = absl::StrFormat("nfsxdr-check-%08x%08x", device(), device());
  const absl::Cleanup remove_folder = [&] {
    is_ending = true;
    if (const ClientError error = scratch.Clear(kKeepTheUsers); !error.ok()) {
      findings.GiveUpToo(absl::StrFormat("the folder %s%s may be left on the server (%s)",
                                         directory, name, error.message));
    }
  };
  Round start(setting);
  const std::optional<NfsFh4> folder = start.Begin(*outside, name);
  if (start.end() == Round::End::kStopped) return give_up(WhyNoFolder(start.error(), directory));
  findings.SetSeed(what.seed);
  findings.SkipAll(
      "calls in flight together, exclusive creation, pNFS data servers, and what a restart does");
  if (folder) return Rounds(setting, *folder, what).Run();
  clients.Settle();
  findings.GiveUp("no folder could be made to work in");
  for (const auto& [rule, count] : findings.counts()) {
    if (count.broken != 0) findings.AddSequence({rule, start.log()}, {});
  }
}

}  // namespace nfsxdr::check
