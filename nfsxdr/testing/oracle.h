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

struct FileExtent {
  uint64_t offset = 0;
  std::span<const std::byte> bytes{};
};

// A file's content, borrowed: `start`, then `extents`, and zeros wherever neither says otherwise.
struct FileImage {
  static FileImage Of(std::span<const std::byte> whole) { return {whole.size(), whole}; }

  uint64_t size = 0;
  std::span<const std::byte> start{};
  std::span<const FileExtent> extents{};  // ascending, and disjoint
};

// What the server was asked, and what it had. By default all that the RFCs allow is accepted, which
// includes any error and a reply of no bytes. To test an encoder, set both `allow_` members false.
struct ReadFacts {
  FileImage file{};
  uint64_t offset = 0;
  uint32_t count = 0;
  // The most bytes that the result may take, from its status on.
  size_t budget = SIZE_MAX;
  // If the file changed meanwhile: each byte, and eof, may come from either state.
  std::optional<FileImage> changed_file{};
  // The owner's lock, if one covers the request.
  uint64_t lock_begin = 0;
  uint64_t lock_end = UINT64_MAX;
  // False: nothing was wrong, so the only error accepted is NFS4ERR_NOTSUPP.
  bool allow_error = true;
  // False: rejects a success that has neither a byte nor eof, which a client would ask for again
  // for ever, and an empty segment among others.
  bool allow_empty = true;
};

// The numbers never change.
enum class Rule : uint8_t {
  kNone,
  kTruncated,
  kTrailingBytes,
  kBadBool,
  kBadPadding,
  kUnknownSegment,
  kWrongStart,
  kGap,
  kOverlap,
  kOverflow,
  kDataOutsideRequest,
  kPastEndOfFile,
  kWrongData,
  kHoleOverData,
  kHoleOutsideLock,
  kEarlyEof,
  kMissingEof,
  kOverBudget,
  kNeedlessError,
  kNoProgress,
  kWrongTag,
  kWrongCompound,
  kWrongLanding,
  kUnknownStatus,
};

// The rule in words, with its RFC section. A static string.
const char* Explain(Rule rule);

struct Verdict {
  bool ok() const { return rule == Rule::kNone; }

  Rule rule = Rule::kNone;
  // Where the fault is, in the bytes judged and in the file.
  size_t wire_offset = 0;
  uint64_t file_offset = 0;

  // What an accepted reply said.
  uint32_t status = 0;
  bool eof = false;
  uint32_t bytes = 0;  // of the request
  uint32_t data_segments = 0;
  uint32_t hole_segments = 0;
};

// Writes one line, as snprintf does, and returns its whole length.
size_t Describe(const Verdict& verdict, std::span<char> text);

// Encoded bytes, in one piece or many. Borrows them.
class Wire {
 public:
  Wire(std::span<const iovec> fragments) : fragments_(fragments) {}  // NOLINT(*-explicit-*)
  Wire(const void* data, size_t size) : flat_{const_cast<void*>(data), size} {}

  std::span<const iovec> fragments() const {
    return fragments_.empty() ? std::span(&flat_, 1) : fragments_;
  }

 private:
  iovec flat_{};
  std::span<const iovec> fragments_;
};

// A READ_PLUS4res, or a READ4res: the status and, after NFS4_OK, the body.
Verdict JudgeReadPlus(const Wire& result, const ReadFacts& facts);
Verdict JudgeRead(const Wire& result, const ReadFacts& facts);

// A COMPOUND4res that answers a request with this tag and one READ_PLUS or READ. The other
// operations may be SEQUENCE, PUTFH, PUTPUBFH, PUTROOTFH, LOOKUP, GETFH and GETATTR.
Verdict JudgeCompound(const Wire& reply, std::span<const std::byte> tag, const ReadFacts& facts);

// What a client made of `result`, a READ_PLUS4res: the bytes that it gave its caller, and its eof.
Verdict JudgeLanding(const Wire& result, const ReadFacts& facts, std::span<const std::byte> landed,
                     bool eof);

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_ORACLE_H_
