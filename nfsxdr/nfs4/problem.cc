#include "nfsxdr/nfs4/problem.h"

#include <cinttypes>
#include <cstddef>
#include <cstdio>

#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {
namespace {

const char* TextOf(Problem::Effect effect) {
  if (effect == Problem::Effect::kIgnored) return "keeps its first answer";
  if (effect == Problem::Effect::kLessSparse) return "sends zeros as data";
  return effect == Problem::Effect::kShortened ? "is short" : "failed";
}

const char* TextOf(Problem::Cause cause) {
  using enum Problem::Cause;
  switch (cause) {
    case kNone:
      break;
    case kSizeLimit:
      return "the message has reached its size limit";
    case kMemory:
      return "the buffer's scratch memory and pages ran out";
    case kScratch:
      return "the buffer's scratch memory ran out";
    case kPages:
      return "the buffer's pages ran out";
    case kDescriptors:
      return "the buffer's descriptors (fragments) ran out";
    case kExternals:
      return "the buffer has no room for another external payload";
    case kSlots:
      return "the builder's slots ran out";
    case kMaxSegments:
      return "the policy allows no more segments";
    case kShortRead:
      return "a read was short, and did not say that the file ends";
    case kFailedRead:
      return "a read failed";
    case kUnanswered:
      return "it was not answered";
    case kResultNotBegun:
      return "its result was ended, but not begun";
    case kResultNotEnded:
      return "its result was begun, but not ended";
    case kBuilderNotFinished:
      return "its builder got no Commit() or Finish()";
    case kBuilderOver:
      return "a builder was used after it had finished, or its result had been dropped";
    case kEncoderHeld:
      return "the encoder was used while a builder was open";
    case kWrongResult:
      return "it was given a result or a builder that is not its own";
    case kNoOperation:
      return "an answer or a builder came when no operation was open for it";
    case kStrayBytes:
      return "other bytes were written before or after its builder's";
    case kEmptyResult:
      return "it was to succeed, but nothing was written or appended";
    case kOkAsFailure:
      return "NFS4_OK was given as the status of a failure";
    case kSlotNotCompleted:
      return "a slot got no Done(), EndOfFile() or Fail()";
    case kSlotOverfilled:
      return "a slot was said to hold more than its size";
    case kBadArgument:
      return "an argument is out of range, such as no slots or an alignment that is no power of 2";
    case kBadValue:
      return "a value cannot be encoded";
    case kBadLayout:
      return "the layout or device breaks a rule, which its builder names";
    case kBadReplay:
      return "only the first operation can be replayed, and only from a stored reply";
  }
  return "no problem";
}

// Without the RFC's prefix. Empty if there is none.
std::string_view OperationName(const Problem& problem) {
  if (problem.opcode == 0) return problem.is_callback ? "CB_COMPOUND" : "COMPOUND";
  const std::string_view name = problem.is_callback ? Name(static_cast<NfsCbOpnum4>(problem.opcode))
                                                    : Name(static_cast<NfsOpnum4>(problem.opcode));
  return name.starts_with("OP_") ? std::string_view(name.data() + 3, name.size() - 3) : name;
}

}  // namespace

std::string_view Problem::Describe(std::span<char> text) const {
  if (text.empty()) return {};
  size_t size = 0;
  const auto append = [&](const char* format, auto... values) {
    const int length = std::snprintf(&text[size], text.size() - size, format, values...);
    size = internal::Min(size + static_cast<size_t>(length), text.size() - 1);
  };
  if (*this) {
    const std::string_view name = OperationName(*this);
    append("%.*s", static_cast<int>(name.size()), name.empty() ? "" : name.data());
    if (opcode != 0) append(" (operation %" PRIu32 ")", index);
    append(" %s: ", TextOf(effect));
  }
  append("%s", TextOf(cause));
  if (field != nullptr) append(": %s", field);
  return {text.data(), size};
}

Problem ProblemOf(const Encoder& encoder) {
  const internal::Note* note = internal::WriterOf(encoder).note();
  if (note == nullptr) return {};
  return {.effect = static_cast<Problem::Effect>(note->effect),
          .cause = static_cast<Problem::Cause>(note->cause),
          .is_callback = (note->operation & internal::kOfCallback) != 0,
          .opcode = internal::OpcodeIn(note->operation),
          .index = note->index,
          .field = note->field};
}

}  // namespace nfsxdr
