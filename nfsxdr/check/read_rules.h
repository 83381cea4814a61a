// The rules of READ, READ_PLUS and SEEK. Those of the two reads are the test kit's oracle's.

#ifndef NFSXDR_CHECK_READ_RULES_H_
#define NFSXDR_CHECK_READ_RULES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "nfsxdr/check/compound.h"
#include "nfsxdr/check/scorecard.h"
#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/testing/oracle.h"

namespace nfsxdr::check {

// What one READ, READ_PLUS or SEEK says of its file. It borrows the result.
class Claim {
 public:
  // Nothing for other operations, and for errors that say nothing of the file.
  static std::optional<Claim> Of(const NfsArgop4& operation, const OpResult& result);

  // Judges what needs no knowledge of the file. `spare_room` is how much longer the reply could
  // have been, if that is known. The methods below are for a claim that passes.
  bool JudgeForm(std::optional<size_t> spare_room, const Scorecard& card);

  std::optional<Fault> AgainstSize(uint64_t size) const;
  // The rule that the claim obeys if its form has no fault.
  Rule size_rule() const { return is_seek() ? Rule::kSeek : Rule::kReadEof; }
  // Judges the size too.
  std::optional<Fault> AgainstContent(const testing::FileImage& file) const;
  // Counts the rules that were obeyed, given the fault that was found, if any.
  void CountPasses(const std::optional<Fault>& fault, Findings& findings) const;

  // The fault of giving a byte that was not written. `given` is among data(), or null for a hole.
  Fault WrongByte(const std::byte* given, const std::string& text) const;

  bool is_seek() const { return opcode_ == NfsOpnum4::kSeek; }
  bool eof() const { return eof_; }
  // The bytes that it gives, and the ranges that it calls zeros, in a file of that size.
  const std::vector<testing::FileExtent>& data() const { return data_; }
  std::vector<FileRange> Zeros(uint64_t size) const;
  uint64_t offset() const { return offset_; }
  // Where a read's segments end, or what SEEK found.
  uint64_t end() const { return end_; }

 private:
  Claim(NfsOpnum4 opcode, const OpResult& result, uint64_t offset)
      : opcode_(opcode), result_(&result), offset_(offset), end_(offset) {}

  void TakeSegments(const ReadPlusRes4& result);
  std::optional<Fault> AskOracle(testing::ReadFacts facts) const;
  std::optional<Fault> AgainstSteady(const testing::FileImage& file) const;
  std::optional<Fault> SeekAgainstSize(uint64_t size) const;
  Fault Worded(Rule rule, size_t at, const std::string& text) const;

  NfsOpnum4 opcode_;
  const OpResult* result_;
  uint64_t offset_;
  uint32_t count_ = 0;
  bool seeks_data_ = false;
  bool eof_ = false;
  uint64_t end_;
  std::vector<testing::FileExtent> data_;
  std::vector<FileRange> holes_;
  bool has_idle_segment_ = false;
  bool gets_nowhere_ = false;
};

// Where in `range` the file first has a byte that is not zero.
std::optional<uint64_t> FirstNonzero(const testing::FileImage& file, FileRange range);

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_READ_RULES_H_
