// Problem: why the library failed an operation, or sent less than was asked for.
#ifndef NFSXDR_NFS4_PROBLEM_H_
#define NFSXDR_NFS4_PROBLEM_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Why the library failed an operation, or sent less than was asked for. ServerCall::problem() and
// ProblemOf() give one, and ToString() in "nfsxdr/xdr/text.h" prints it. It borrows nothing.
struct Problem {
  // What the client saw of the problem.
  enum class Effect : uint8_t {
    kNone,        // there was no problem
    kIgnored,     // nothing: an answer that came too late was ignored
    kLessSparse,  // zeros went out as data
    kShortened,   // the result is right, but ends early
    kFailed,      // SERVERFAULT for a mistake, and REP_TOO_BIG or its like for lack of room
  };

  // Why it happened: something ran out, a read fell short or, from kUnanswered on, the calling code
  // made a mistake. Later versions may add causes.
  enum class Cause : uint8_t {
    kNone,                // there was no problem
    kSizeLimit,           // the message reached the Encoder's or the session's limit
    kMemory,              // XdrMemory::scratch ran out, and then the pages too
    kScratch,             // XdrMemory::scratch had no room for more segment headers
    kPages,               // XdrMemory::pages ran out
    kDescriptors,         // XdrMemory::fragments ran out
    kExternals,           // XdrMemory::externals ran out
    kSlots,               // the DataSlots of a ReadPlusBuilder ran out
    kMaxSegments,         // the ReadPlusPolicy allows no more segments
    kShortRead,           // a read was short, and did not say that the file ends
    kFailedRead,          // a read failed
    kUnanswered,          // the operation was not answered
    kResultNotBegun,      // a result was ended, but not begun
    kResultNotEnded,      // a result was begun, but not ended
    kBuilderNotFinished,  // a builder got no Commit() or Finish()
    kBuilderOver,         // a builder was used after it had finished, or its result was dropped
    kEncoderHeld,         // the Encoder was used while a builder was open
    kWrongResult,         // the result or builder is another operation's
    kNoOperation,         // an answer or a builder came when no operation waited for one
    kStrayBytes,          // other bytes were written before or after a builder's
    kEmptyResult,         // the status is kOk, but nothing was written or appended
    kOkAsFailure,         // kOk was given to Fail()
    kSlotNotCompleted,    // a DataSlot got no Done(), EndOfFile() or Fail()
    kSlotOverfilled,      // a DataSlot was said to hold more than its size
    kBadArgument,         // an argument is out of range, such as an alignment
    kBadValue,            // a value cannot be encoded; see `field`
    kBadLayout,           // a layout or device breaks a rule, which its builder names
    kBadReplay,           // a replay was not for the first operation, or not of a stored reply
  };

  // Whether there was a problem.
  explicit operator bool() const { return cause != Cause::kNone; }
  // Whether the cause lies in the calling code, and not in its memory, limits or storage.
  bool is_mistake() const { return cause >= Cause::kUnanswered; }

  // Writes a line such as "READ (operation 2) is short: the buffer's pages ran out" and a NUL into
  // `text`, cut to fit, and returns a view of the line.
  std::string_view Describe(std::span<char> text) const;

  Effect effect = Effect::kNone;  // what the client saw
  Cause cause = Cause::kNone;     // why
  bool is_callback = false;       // whether the operation is one of a CB_COMPOUND
  uint32_t opcode = 0;            // an NfsOpnum4 or NfsCbOpnum4; 0 for the COMPOUND as a whole
  uint32_t index = 0;             // of the operation in its COMPOUND
  // With kBadValue, the RFC's name for the field, if it is known.
  const char* field = nullptr;
};

// The latest problem that a builder or a server has met in this message. It tests false if there
// was none.
Problem ProblemOf(const Encoder& encoder);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_PROBLEM_H_
