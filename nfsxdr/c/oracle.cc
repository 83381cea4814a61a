#include "nfsxdr/c/oracle.h"

#include <cstddef>
#include <span>

#include "nfsxdr/testing/oracle.h"

namespace nfsxdr::testing {
namespace {

FileImage ImageOf(const nfsxdr_file_image& file, FileExtent& storage) {
  storage = {file.offset, {static_cast<const std::byte*>(file.bytes), file.length}};
  return {.size = file.size, .extents = {&storage, file.length != 0 ? size_t{1} : 0}};
}

bool JudgeWith(Verdict (*judge)(const Wire&, const ReadFacts&), std::span<const iovec> result,
               const nfsxdr_facts& given, nfsxdr_verdict* to) {
  FileExtent extent;
  FileExtent changed_extent;
  ReadFacts facts = {.file = ImageOf(given.file, extent),
                     .offset = given.offset,
                     .count = given.count,
                     .allow_error = (given.flags & NFSXDR_FORBID_ERROR) == 0,
                     .allow_empty = (given.flags & NFSXDR_FORBID_EMPTY) == 0};
  if (given.budget != 0) facts.budget = given.budget;
  if (given.changed_file != nullptr) {
    facts.changed_file = ImageOf(*given.changed_file, changed_extent);
  }
  const Verdict verdict = judge(result, facts);
  if (to != nullptr) {
    *to = {.rule = verdict.ok() ? nullptr : Explain(verdict.rule),
           .wire_offset = verdict.wire_offset,
           .file_offset = verdict.file_offset,
           .status = verdict.status,
           .bytes = verdict.bytes,
           .data_segments = verdict.data_segments,
           .hole_segments = verdict.hole_segments,
           .eof = verdict.eof,
           .reserved = {}};
  }
  return verdict.ok();
}

}  // namespace
}  // namespace nfsxdr::testing

bool nfsxdr_judge_read_plus(const iovec* result, size_t result_count, const nfsxdr_facts* facts,
                            nfsxdr_verdict* verdict) {
  return nfsxdr::testing::JudgeWith(nfsxdr::testing::JudgeReadPlus, {result, result_count}, *facts,
                                    verdict);
}

bool nfsxdr_judge_read(const iovec* result, size_t result_count, const nfsxdr_facts* facts,
                       nfsxdr_verdict* verdict) {
  return nfsxdr::testing::JudgeWith(nfsxdr::testing::JudgeRead, {result, result_count}, *facts,
                                    verdict);
}
