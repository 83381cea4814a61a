#include "nfsxdr/c/problem.h"

#include "nfsxdr/c/internal/bridge.h"
#include "nfsxdr/nfs4/problem.h"

using nfsxdr::Problem;

static_assert(NFSXDR_EFFECT_FAILED == static_cast<int>(Problem::Effect::kFailed));
static_assert(NFSXDR_CAUSE_DESCRIPTORS == static_cast<int>(Problem::Cause::kDescriptors));
static_assert(NFSXDR_CAUSE_MISTAKE == static_cast<int>(Problem::Cause::kUnanswered));

bool nfsxdr_buffer_problem(const nfsxdr_buffer* buffer, nfsxdr_problem* problem) {
  const Problem found = nfsxdr::ProblemOf(nfsxdr::internal::EncoderOf(buffer));
  if (problem != nullptr) {
    problem->effect = static_cast<nfsxdr_effect>(found.effect);
    problem->cause =
        found.is_mistake() ? NFSXDR_CAUSE_MISTAKE : static_cast<nfsxdr_cause>(found.cause);
    problem->opcode = found.opcode;
    problem->index = found.index;
    found.Describe(problem->text);
  }
  return static_cast<bool>(found);
}
