#include "tests/kit/read_properties.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "nfsxdr/nfs4/read_builder.h"
#include "nfsxdr/nfs4/reads/landing.h"
#include "nfsxdr/nfs4/reads/segment_writer.h"
#include "nfsxdr/nfs4/reads/write_builder.h"
#include "tests/kit/read_trial.h"

namespace nfsxdr::testing {
namespace {

// Past this, a hole is several blocks of the zero scan.
constexpr uint32_t kLargestScanBlock = 4096;

std::vector<std::byte> BytesOf(const SparseFile& file, uint64_t offset, uint64_t length) {
  std::vector<std::byte> bytes(static_cast<size_t>(length));
  bytes.resize(file.Read(offset, bytes));
  return bytes;
}

void CheckSlot(ReadTrial& trial, const DataSlot& slot, size_t align) {
  NFSXDR_VERIFY(trial, Bytes(slot.fragments()).size() == slot.size());
  for (const iovec& fragment : slot.fragments()) {
    NFSXDR_VERIFY(trial, reinterpret_cast<uintptr_t>(fragment.iov_base) % align == 0);
  }
}

void CheckReadSlot(ReadTrial& trial, const DataSlot& slot, size_t align) {
  CheckSlot(trial, slot, align);
  if (align < 512) return;
  NFSXDR_VERIFY(trial, slot.offset() % align == 0);
  for (const iovec& fragment : slot.fragments())
    NFSXDR_VERIFY(trial, fragment.iov_len % align == 0);
}

void CheckWhole(ReadTrial& trial, const TrialSetup& setup, const Verdict& verdict) {
  if (trial.scenario().disturbed()) return;
  // Whatever falls short is explained, and nothing else is.
  const bool whole = verdict.status == 0 && verdict.bytes == trial.available();
  const Problem problem = ProblemOf(trial.encoder());
  NFSXDR_VERIFY(trial, whole == (problem.effect <= Problem::Effect::kLessSparse));
  NFSXDR_VERIFY(trial, (verdict.status != 0) == (problem.effect == Problem::Effect::kFailed));
  NFSXDR_VERIFY(trial, problem.cause <= Problem::Cause::kMaxSegments && (whole || problem));
  if (!setup.ample) return;
  NFSXDR_VERIFY(trial, verdict.status == 0 && verdict.bytes == trial.available());
}

bool HasZeroBlock(const Data4& segment, uint32_t block) {
  const std::vector<std::byte> zeros(block);
  const Bytes data(segment.data);
  for (size_t at = (block - segment.offset % block) % block; at + block <= data.size();
       at += block) {
    if (data.Slice(at, block) == Bytes(zeros)) return true;
  }
  return false;
}

void CheckPolicy(ReadTrial& trial, const TrialSetup& setup, const Verdict& verdict) {
  if (!verdict.ok() || verdict.status != 0) return;
  const ReadPlusPolicy& policy = setup.policy;
  const uint32_t segments = verdict.data_segments + verdict.hole_segments;
  const uint32_t most = policy.single_segment ? 1 : std::max(policy.max_segments, 1U);
  NFSXDR_VERIFY(trial, segments <= most && (!policy.single_segment || segments == 1));

  const bool explained = static_cast<bool>(ProblemOf(trial.encoder()));
  const bool has_room = setup.ample && !setup.tight_scratch && segments + 64 < most;
  const bool splits_freely =
      (has_room || !explained) && policy.scan_for_zeros && policy.min_hole <= kLargestScanBlock;
  Decoder decoder(Bytes(trial.result()).Slice(4));
  ReadPlusRes4 result;
  NFSXDR_VERIFY(trial, decoder.Get(result));
  for (const ReadPlusContent& content : result.contents) {
    if (const DataInfo4* hole = content.if_hole()) {
      NFSXDR_VERIFY(trial, hole->offset >= setup.plan.offset && hole->length >= policy.min_hole);
      NFSXDR_VERIFY(trial, !policy.clip_holes ||
                               hole->offset + hole->length - setup.plan.offset <= setup.plan.count);
    } else if (splits_freely) {
      NFSXDR_VERIFY(trial, !HasZeroBlock(*content.if_data(), std::max(policy.min_hole, 1U)));
    }
  }
}

// Some of the file's holes, in pieces, starting early, repeated, or empty.
void AddArbitraryHoles(ReadPlusBuilder& builder, const ScenarioPlan& plan, Entropy& entropy) {
  uint64_t at = plan.offset - std::min(plan.offset, entropy.UpTo(plan.unit));
  for (int left = 64; left != 0 && at < plan.file.size(); --left) {
    const uint64_t begin = plan.file.SeekHole(at);
    at = plan.file.SeekData(begin);
    if (entropy.OneIn(4)) at = begin + entropy.UpTo(at - begin);
    if (entropy.OneIn(8)) continue;
    const bool endless = at == plan.file.size() && entropy.OneIn(2);
    const FileRange hole = {begin, endless ? UINT64_MAX : at - begin};
    builder.AddHole(hole);
    if (entropy.OneIn(16)) builder.AddHole(hole);
  }
}

enum class Holes : uint8_t { kUnknown, kFromSource, kArbitrary };

Verdict Build(ReadTrial& trial, const TrialSetup& setup, Holes holes, Entropy& entropy) {
  ReadScenario& storage = trial.scenario();
  std::vector<DataSlot> storage_for_slots(entropy.OneIn(3) ? 1 + entropy.UpTo(3) : 64);
  ReadPlusBuilder builder(trial.encoder(), storage.args(), storage.FileSize(), storage_for_slots,
                          setup.policy);
  if (holes == Holes::kFromSource) builder.AddHolesOf(storage);
  if (holes == Holes::kArbitrary) AddArbitraryHoles(builder, setup.plan, entropy);

  std::vector<DataSlot*> pending;
  for (DataSlot& slot : builder.Reserve()) {
    NFSXDR_VERIFY(trial, slot.size() != 0);
    CheckReadSlot(trial, slot, setup.policy.align);
    pending.push_back(&slot);
  }
  for (; !pending.empty(); pending.pop_back()) {
    std::swap(pending[entropy.UpTo(pending.size() - 1)], pending.back());
    storage.Read(*pending.back());
  }
  const Verdict verdict = trial.FinishReadPlus(builder.Commit());
  CheckWhole(trial, setup, verdict);
  CheckPolicy(trial, setup, verdict);
  return verdict;
}

}  // namespace

std::string CheckReadPlusBuilder(Entropy& entropy) {
  TrialSetup setup(entropy);
  const auto holes = static_cast<Holes>(entropy.UpTo(2));
  ReadTrial trial(setup);
  if (!trial.encoder().ok()) return {};
  const Verdict verdict = Build(trial, setup, holes, entropy);
  if (holes != Holes::kUnknown || !setup.policy.scan_for_zeros) return trial.failure();
  // How many blocks its pages hold depends on their addresses, which differ between trials.
  if (setup.policy.align == 512 && !setup.ample) return trial.failure();

  // Splitting, or lack of room for it, never costs a byte of the range.
  TrialSetup plain_setup = setup;
  plain_setup.policy.scan_for_zeros = false;
  ReadTrial plain(plain_setup);
  const Verdict unsplit = Build(plain, plain_setup, holes, entropy);
  NFSXDR_VERIFY(trial, verdict.status == unsplit.status && verdict.bytes == unsplit.bytes);
  return trial.failure().append(plain.failure());
}

std::string CheckEncodeReadPlus(Entropy& entropy) {
  const TrialSetup setup(entropy);
  ReadTrial trial(setup);
  if (!trial.encoder().ok()) return {};
  const Verdict verdict = trial.FinishReadPlus(
      EncodeReadPlus(trial.encoder(), trial.scenario().args(), trial.scenario(), setup.policy));
  CheckWhole(trial, setup, verdict);
  CheckPolicy(trial, setup, verdict);
  return trial.failure();
}

std::string CheckSegmentWriter(Entropy& entropy) {
  TrialSetup setup(entropy);
  setup.ample = setup.ample && !setup.tight_scratch;
  // Small payloads are copied.
  if (setup.ample) setup.geometry.scratch += setup.plan.count;
  ReadTrial trial(setup);
  if (!trial.encoder().ok()) return {};
  const SparseFile& file = setup.plan.file;
  SegmentWriter writer(trial.encoder(), trial.scenario().args(), file.size());

  // It is offered more than the request, and more after it has refused.
  int refusals = 0;
  for (uint64_t at = setup.plan.offset; at < file.size() && refusals < 2;) {
    const uint64_t data = file.SeekData(at);
    uint64_t length = (data > at ? data : file.SeekHole(at)) - at;
    if (entropy.OneIn(4)) length = 1 + entropy.UpTo(length - 1);
    bool whole = false;
    if (data > at) {
      whole = writer.AppendHole(length);
    } else {
      const std::vector<std::byte> bytes = BytesOf(file, at, length);
      whole = entropy.OneIn(4) ? writer.AppendData(trial.LendExternally(bytes))
                               : writer.AppendData(trial.Lend(bytes, entropy));
    }
    at += length;
    NFSXDR_VERIFY(trial, whole == (writer.offset() == at));
    if (!whole) ++refusals;
  }
  CheckWhole(trial, setup, trial.FinishReadPlus(writer.Finish()));
  return trial.failure();
}

std::string CheckRead(Entropy& entropy) {
  const TrialSetup setup(entropy);
  ReadTrial trial(setup);
  if (!trial.encoder().ok()) return {};
  const ScenarioPlan& plan = setup.plan;
  const Read4Args args = {.offset = plan.offset, .count = plan.count};
  Nfsstat4 status{};
  const uint64_t form = entropy.UpTo(3);
  if (form == 0) {
    ReadBuilder builder(trial.encoder(), args, trial.scenario().FileSize(), setup.policy.align);
    CheckReadSlot(trial, builder.slot(), setup.policy.align);
    if (builder.slot().size() != 0) trial.scenario().Read(builder.slot());
    status = builder.Commit();
  } else if (form == 1) {
    status = EncodeRead(trial.encoder(), args, trial.scenario(), setup.policy.align);
  } else {
    const std::vector<std::byte> bytes =
        BytesOf(plan.file, plan.offset, plan.count + entropy.UpTo(5));
    status = form == 2
                 ? EncodeRead(trial.encoder(), args, plan.file.size(), trial.Lend(bytes, entropy))
                 : EncodeRead(trial.encoder(), args, plan.file.size(), trial.LendExternally(bytes));
  }
  CheckWhole(trial, setup, trial.FinishRead(status));
  return trial.failure();
}

std::string CheckWrite(Entropy& entropy) {
  TrialSetup setup(entropy);
  setup.ample = setup.ample && !setup.tight_scratch;
  ReadTrial trial(setup);
  if (!trial.encoder().ok()) return {};
  const ScenarioPlan& plan = setup.plan;
  const Write4Args args = {.offset = plan.offset, .stable = StableHow4::kFileSync};
  std::vector<std::byte> bytes = BytesOf(plan.file, plan.offset, plan.count);
  if (entropy.OneIn(4)) {
    EncodeWrite(trial.encoder(), args, trial.LendExternally(bytes));
  } else {
    WriteBuilder builder(trial.encoder(), args, plan.count, setup.policy.align);
    DataSlot& slot = builder.slot();
    CheckSlot(trial, slot, setup.policy.align);
    NFSXDR_VERIFY(trial, setup.ample ? slot.size() == plan.count : slot.size() <= plan.count);
    bytes.resize(std::min(bytes.size(), slot.size()));
    NFSXDR_VERIFY(trial,
                  LandRead({.data = Bytes(bytes)}, {0, bytes.size()}, slot.fragments()).ok());
    slot.Done(bytes.size());
    NFSXDR_VERIFY(trial, builder.Commit() == bytes.size());
  }
  if (!trial.encoder().ok()) {
    NFSXDR_VERIFY(trial, !setup.ample);
    return trial.failure();
  }

  const std::vector<std::byte> result = trial.Finish(Nfsstat4::kOk);
  NFSXDR_VERIFY(trial, result.size() <= plan.budget);
  Decoder decoder(Bytes(result).Slice(4), {.strict_padding = true});
  Write4Args sent;
  NFSXDR_VERIFY(trial, decoder.Get(sent) && decoder.Finish());
  NFSXDR_VERIFY(trial, sent.offset == args.offset && sent.stable == args.stable);
  NFSXDR_VERIFY(trial, Bytes(sent.data) == Bytes(bytes));
  return trial.failure();
}

}  // namespace nfsxdr::testing
