#include "nfsxdr/check/writes/verifier_trail.h"

#include <algorithm>

#include "nfsxdr/walk/escape.h"

namespace nfsxdr::check {
namespace {

// It ends the result of WRITE and COMMIT; COPY has two more words.
size_t VerifierAt(const OpResult& result) {
  const size_t after = result.value.resop() == NfsOpnum4::kCopy ? 8 : 0;
  return result.at + result.bytes.size() - after - sizeof(Verifier4);
}

}  // namespace

VerifierTrail::News VerifierTrail::Saw(const Verifier4& verifier, const Occasion& occasion) {
  const Sighting now = {verifier, occasion.when, occasion.link};
  if (current_ && current_->verifier != verifier) {
    const bool is_back = previous_ && previous_->verifier == verifier &&
                         previous_->link == now.link && previous_->when.Precedes(current_->when) &&
                         current_->when.Precedes(now.when);
    if (is_back) {
      occasion.card->Require(false, Rule::kVerifier, VerifierAt(*occasion.result),
                             "%s: the verifier went from %s to %s and is now back, which no "
                             "restart explains",
                             NameOf(occasion.result->value.resop()), internal::ToHex(verifier),
                             internal::ToHex(current_->verifier));
    }
    previous_ = std::exchange(current_, now);
  } else if (!current_ || current_->link != now.link) {
    current_ = now;
  }
  if (!unstable_ || unstable_->last.verifier == verifier) return News::kNothing;
  occasion.card->findings().Skip(
      "unstable writes after which the verifier changed, as it does when they are lost");
  unstable_.reset();
  promise_.reset();
  return News::kMayBeLost;
}

VerifierTrail::News VerifierTrail::Changed(const Change& change,
                                           std::optional<uint64_t> change_before, uint64_t restarts,
                                           const Occasion& occasion) {
  if (change.kind == Change::Kind::kSize || change.kind == Change::Kind::kUnknown) ForgetSize();
  if (!change.verifier) return News::kNothing;
  const News news = Saw(*change.verifier, occasion);
  if (!change.is_unstable) return news;
  if (*change.verifier == Verifier4{}) {
    occasion.card->findings().Skip(
        "unstable writes with a verifier of zeros, which is right only if a restart changes it");
  }
  if (!unstable_) {
    unstable_ = {.last = {}, .begin = change.range.offset};
    promise_ = {.change_before = change_before, .restarts = restarts};
  }
  Moment when = occasion.when;
  when.answered = std::max(when.answered, unstable_->last.when.answered);
  unstable_ = {{*change.verifier, when, occasion.link},
               std::min(unstable_->begin, change.range.offset),
               std::max(unstable_->end, change.range.end())};
  if (promise_) promise_->size = unstable_->end;
  return news;
}

VerifierTrail::News VerifierTrail::Committed(const Commit4Args& asked, uint64_t restarts,
                                             const Occasion& occasion) {
  const OpResult& result = *occasion.result;
  if (!result.ok()) {
    if (result.status == Nfsstat4::kDelay || result.status == Nfsstat4::kGrace) {
      return News::kNothing;
    }
    *this = {};
    return News::kMayBeLost;
  }
  const Verifier4& verifier = result.value.if_commit()->if_resok4()->writeverf;
  const std::optional<Unstable> writes = unstable_;
  const News news = Saw(verifier, occasion);
  if (!writes || !writes->last.when.Precedes(occasion.when)) return news;
  if (news == News::kMayBeLost) {
    failed_commits_ = writes->last.link == occasion.link ? failed_commits_ + 1 : 0;
    if (failed_commits_ < kMaxFailedCommits) return news;
    occasion.card->Require(false, Rule::kVerifier, VerifierAt(result),
                           "COMMIT: the verifier is %s, but its writes had %s; that is %d times in "
                           "a row with no restart, so a client writes again without end",
                           internal::ToHex(verifier), internal::ToHex(writes->last.verifier),
                           std::exchange(failed_commits_, 0));
    return news;
  }
  failed_commits_ = 0;
  occasion.card->findings().Pass(Rule::kVerifier);
  const FileRange range = {asked.offset, asked.count != 0 ? asked.count : UINT64_MAX};
  if (range.offset > writes->begin || range.end() < writes->end) return News::kNothing;
  unstable_.reset();
  if (promise_) {
    promise_->committed = occasion.when;
    // The end of a link alone may be that of a lease. But zeros cannot tell two runs apart.
    promise_->spans_restart = promise_->restarts != restarts ||
                              (writes->last.link != occasion.link && verifier == Verifier4{});
  }
  return News::kCommitted;
}

// Someone else may have cut the file short, but that would give it a new change attribute.
void VerifierTrail::Told(uint64_t size, std::optional<uint64_t> change, const Occasion& occasion) {
  if (!promise_ || !promise_->committed || !promise_->committed->Precedes(occasion.when)) return;
  const Promise promise = *std::exchange(promise_, std::nullopt);
  if (size >= promise.size ||
      !(promise.spans_restart || (change && change == promise.change_before))) {
    return;
  }
  occasion.card->Require(false, Rule::kVerifier, occasion.result->body_at(),
                         "GETATTR: the size is %d, so writes up to %d were lost, yet COMMIT gave "
                         "their verifier (RFC 5661 §18.3.3)",
                         size, promise.size);
}

}  // namespace nfsxdr::check
