#include <cstddef>
#include <span>

#include "nfsxdr/c/oracle.h"
#include "nfsxdr/testing/oracle.h"

namespace nfsxdr::testing {
namespace {

FileImage ImageOf(const nfsxdr_file_image& file, FileExtent& storage) {
  storage = {file.offset, {static_cast<const std::byte*>(file.bytes), file.length}};
  return {.size = file.size, .extents = {&storage, file.length != 0 ? size_t{1} : 0}};
}

std::span<const std::byte> SpanOf(const void* bytes, size_t size) {
  return {static_cast<const std::byte*>(bytes), size};
}

bool JudgeWith(auto judge, std::span<const iovec> result, const nfsxdr_facts& given,
               nfsxdr_verdict* to) {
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
  if (const auto* files = static_cast<const ReadFacts*>(given.scenario_files)) {
    facts.file = files->file;
    facts.changed_file = files->changed_file;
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

bool nfsxdr_judge_compound(const iovec* reply, size_t reply_count, const void* tag, size_t tag_size,
                           const nfsxdr_facts* facts, nfsxdr_verdict* verdict) {
  namespace kit = nfsxdr::testing;
  const auto judge = [&](const kit::Wire& wire, const kit::ReadFacts& all) {
    return kit::JudgeCompound(wire, kit::SpanOf(tag, tag_size), all);
  };
  return kit::JudgeWith(judge, {reply, reply_count}, *facts, verdict);
}

bool nfsxdr_judge_landing(const iovec* result, size_t result_count, const void* landed,
                          size_t landed_size, bool eof, const nfsxdr_facts* facts,
                          nfsxdr_verdict* verdict) {
  namespace kit = nfsxdr::testing;
  const auto judge = [&](const kit::Wire& wire, kit::ReadFacts all) {
    all.budget = SIZE_MAX;  // It binds the server alone.
    return kit::JudgeLanding(wire, all, kit::SpanOf(landed, landed_size), eof);
  };
  return kit::JudgeWith(judge, {result, result_count}, *facts, verdict);
}
