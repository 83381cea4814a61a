// The oracle: judges the bytes that any encoder made for READ_PLUS or READ, and names the rule that
// they break. It shares no code with the library's encoders and decoders, and uses no heap.
#ifndef NFSXDR_TESTING_ORACLE_H_
#define NFSXDR_TESTING_ORACLE_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace nfsxdr::testing {

// A run of a file's data.
struct FileExtent {
  uint64_t offset = 0;                 // Where it starts in the file.
  std::span<const std::byte> bytes{};  // Its content, borrowed.
};

// A file's content, borrowed: `start`, then `extents`, and zeros wherever neither says otherwise.
struct FileImage {
  // Returns the image of a file that holds just these bytes, which it borrows.
  static FileImage Of(std::span<const std::byte> whole) { return {whole.size(), whole}; }

  uint64_t size = 0;                      // The file's size.
  std::span<const std::byte> start{};     // The bytes from offset 0 on.
  std::span<const FileExtent> extents{};  // Later data, ascending and disjoint.
};

// What the server was asked, and what it had. By default all that the RFCs allow is accepted, which
// includes any error and a reply of no bytes. To test an encoder, set both `allow_` members false.
struct ReadFacts {
  FileImage file{};     // The file's content.
  uint64_t offset = 0;  // Where the request starts.
  uint32_t count = 0;   // The number of bytes requested.
  // The most bytes that the result may take, from its status on.
  size_t budget = SIZE_MAX;
  // If the file changed meanwhile: each byte, and eof, may come from either state.
  std::optional<FileImage> changed_file{};
  // If the owner's lock covers the request, its range is from `lock_begin` up to `lock_end`. A hole
  // must stay inside it.
  uint64_t lock_begin = 0;
  uint64_t lock_end = UINT64_MAX;
  // If false, nothing was wrong, so the only error accepted is NFS4ERR_NOTSUPP.
  bool allow_error = true;
  // If false, the oracle rejects a success that has neither a byte nor eof, which a client would
  // ask for again for ever, and an empty segment among others.
  bool allow_empty = true;
};

// The ways in which a result can be wrong. The numbers never change.
enum class Rule : uint8_t {
  kNone,                // No rule is broken.
  kTruncated,           // The bytes end inside an item or its padding.
  kTrailingBytes,       // Bytes are left over after the result.
  kBadBool,             // eof is neither 0 nor 1.
  kBadPadding,          // Padding is not zero.
  kUnknownSegment,      // A segment is neither data nor a hole.
  kWrongStart,          // The segments do not start at the requested offset.
  kGap,                 // A segment starts after the end of the one before.
  kOverlap,             // A segment starts before the end of the one before.
  kOverflow,            // A segment ends beyond 64 bits.
  kDataOutsideRequest,  // Data passes the requested range.
  kPastEndOfFile,       // A segment passes the end of the file.
  kWrongData,           // Data differs from the file's bytes.
  kHoleOverData,        // A hole covers a byte that is not zero.
  kHoleOutsideLock,     // A hole passes the owner's locked range.
  kEarlyEof,            // eof is true before the end of the file.
  kMissingEof,          // eof is false at the end of the file.
  kOverBudget,          // The result is longer than the budget.
  kNeedlessError,       // It is an error, and `allow_error` is false.
  kNoProgress,          // It is empty or has an empty segment, and `allow_empty` is false.
  kWrongTag,            // The reply does not repeat the request's tag.
  kWrongCompound,       // The results or the status do not fit the COMPOUND.
  kWrongLanding,        // A client delivered other bytes, or another eof, than the reply has.
  kUnknownStatus,       // NFSv4 does not define the status.
};

// Returns the rule in words, with its RFC section, as a static string.
const char* Explain(Rule rule);

// The first fault that the oracle found, or what an accepted reply said. It borrows nothing.
struct Verdict {
  // Whether no rule is broken.
  bool ok() const { return rule == Rule::kNone; }

  Rule rule = Rule::kNone;   // The rule that is broken.
  size_t wire_offset = 0;    // Where the fault is in the bytes judged.
  uint64_t file_offset = 0;  // Where the fault is in the file.

  uint32_t status = 0;         // The nfsstat4 of an accepted reply.
  bool eof = false;            // Its eof flag.
  uint32_t bytes = 0;          // How many of the requested bytes it covers.
  uint32_t data_segments = 0;  // How many data segments it has.
  uint32_t hole_segments = 0;  // How many holes it has.
};

// Writes the fault's place and rule as one line. As snprintf() does, it cuts the text to fit, ends
// it with a NUL, and returns the whole length.
size_t Describe(const Verdict& verdict, std::span<char> text);

// Encoded bytes, in one piece or many. Borrows them.
class Wire {
 public:
  // Borrows the list of pieces and their bytes, or one flat piece.
  Wire(std::span<const iovec> fragments) : fragments_(fragments) {}  // NOLINT(*-explicit-*)
  Wire(const void* data, size_t size) : flat_{const_cast<void*>(data), size} {}

  // The pieces. The list lasts no longer than this object.
  std::span<const iovec> fragments() const {
    return fragments_.empty() ? std::span(&flat_, 1) : fragments_;
  }

 private:
  iovec flat_{};
  std::span<const iovec> fragments_;
};

// Judges a whole READ_PLUS4res: the status and, after NFS4_OK, the body. Any bytes are safe to
// give.
Verdict JudgeReadPlus(const Wire& result, const ReadFacts& facts);
// Judges a whole READ4res in the same way.
Verdict JudgeRead(const Wire& result, const ReadFacts& facts);

// Judges a COMPOUND4res that answers a request with this tag and one READ_PLUS or READ. The other
// operations may be SEQUENCE, PUTFH, PUTPUBFH, PUTROOTFH, LOOKUP, GETFH and GETATTR.
Verdict JudgeCompound(const Wire& reply, std::span<const std::byte> tag, const ReadFacts& facts);

// Judges what a client made of `result`, a READ_PLUS4res: the bytes that it gave its caller, and
// its eof.
Verdict JudgeLanding(const Wire& result, const ReadFacts& facts, std::span<const std::byte> landed,
                     bool eof);

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_ORACLE_H_
