// Problem: why the library failed an operation, or sent less than was asked for.
#ifndef NFSXDR_NFS4_PROBLEM_H_
#define NFSXDR_NFS4_PROBLEM_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Trivially copyable. ToString(), in "nfsxdr/xdr/text.h", prints it.
struct Problem {
  enum class Effect : uint8_t {
    kNone,
    kIgnored,     // a call that came too late has changed nothing
    kLessSparse,  // zeros went out as data
    kShortened,   // the result is right, but ends early
    kFailed,      // SERVERFAULT for a mistake, and REP_TOO_BIG or its like for lack of room
  };

  // Later versions may add causes.
  enum class Cause : uint8_t {
    kNone,
    // What ran out.
    kSizeLimit,    // the Encoder's, or the session's
    kMemory,       // XdrMemory::scratch, and then the pages that stand in for it
    kScratch,      // XdrMemory::scratch, for the headers of more segments
    kPages,        // XdrMemory::pages
    kDescriptors,  // XdrMemory::fragments
    kExternals,    // XdrMemory::externals
    kSlots,        // the DataSlots of a ReadPlusBuilder
    kMaxSegments,  // or `single_segment`
    // What the storage did.
    kShortRead,
    kFailedRead,
    // The caller's mistakes.
    kUnanswered,
    kResultNotBegun,
    kResultNotEnded,
    kBuilderNotFinished,
    kBuilderOver,
    kEncoderHeld,
    kWrongResult,
    kNoOperation,
    kStrayBytes,
    kEmptyResult,
    kOkAsFailure,
    kSlotNotCompleted,
    kSlotOverfilled,
    kBadArgument,
    kBadValue,
    kBadLayout,
    kBadReplay,
  };

  explicit operator bool() const { return cause != Cause::kNone; }
  // Whether the cause lies in the calling code, and not in its memory, limits or storage.
  bool is_mistake() const { return cause >= Cause::kUnanswered; }

  // Writes a line such as "READ (operation 2) is short: the buffer's pages ran out" and a NUL, as
  // far as they fit, and returns the line.
  std::string_view Describe(std::span<char> text) const;

  Effect effect = Effect::kNone;
  Cause cause = Cause::kNone;
  bool is_callback = false;
  uint32_t opcode = 0;  // an NfsOpnum4 or NfsCbOpnum4; 0 for the COMPOUND as a whole
  uint32_t index = 0;   // of the operation in its COMPOUND
  // With kBadValue, the RFC's name for the field, if it is known.
  const char* field = nullptr;
};

// The latest problem that a builder or a server has met in this message. False if there was none.
Problem ProblemOf(const Encoder& encoder);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_PROBLEM_H_
