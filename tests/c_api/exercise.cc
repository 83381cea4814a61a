#include "tests/c_api/exercise.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/testing/scenario.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr uint32_t kIo = 5;

CBuffer::Room ArbitraryRoom(Entropy& entropy) {
  return {.scratch = 64 + static_cast<size_t>(entropy.UpTo(1000)),
          .pages = 2 + static_cast<size_t>(entropy.UpTo(30)),
          .page_size = 16 + static_cast<size_t>(entropy.UpTo(5000)),
          .page_base = static_cast<size_t>(entropy.UpTo(8)),
          .fragments = 4 + static_cast<size_t>(entropy.UpTo(100))};
}

std::string MaybeDamaged(std::span<const std::byte> valid, Entropy& entropy) {
  std::string bytes = nfsxdr::ToString(valid);
  if (entropy.OneIn(4) && !bytes.empty()) {
    bytes[static_cast<size_t>(entropy.UpTo(bytes.size() - 1))] = static_cast<char>(entropy.Bits(8));
  }
  if (entropy.OneIn(8)) bytes.resize(static_cast<size_t>(entropy.UpTo(bytes.size())));
  return bytes;
}

std::vector<iovec> InTwo(std::string& bytes, Entropy& entropy) {
  const auto first = static_cast<size_t>(entropy.UpTo(bytes.size()));
  return {{bytes.data(), first}, {bytes.data() + first, bytes.size() - first}};
}

void Answer(nfsxdr_server* server, const nfsxdr_op& op, Entropy& entropy) {
  const unsigned char verifier[8] = {};
  const nfsxdr_sequence_result sequence = {};
  if (op.code == NFSXDR_OP_READ_PLUS) {
    const nfsxdr_segment hole = {nullptr, UINT64_MAX};
    return nfsxdr_server_end_result(
        server,
        nfsxdr_read_plus_from_memory(nfsxdr_server_begin_result(server), op.args.read.offset,
                                     op.args.read.count, entropy.Number(64), &hole, 1));
  }
  switch (entropy.UpTo(15)) {
    case 1:
      return nfsxdr_server_reply_status(server, entropy.OneIn(2) ? kIo : 0);
    case 2:
      return nfsxdr_server_reply_sequence(server, &sequence);
    case 3:
      return nfsxdr_server_reply_write(server, 1, entropy.UpTo(3), verifier);
    case 4:
      return nfsxdr_server_reply_commit(server, verifier);
    case 5:
      return nfsxdr_server_reply_seek(server, true, 1);
    case 6:
      return;
    default:
      const Arbitrary<NfsResop4> result(entropy, {.arms = {ForceArm<NfsResop4>(op.code)}});
      const std::string bytes = MaybeDamaged(result.bytes(), entropy);
      nfsxdr_server_reply_raw(server, bytes.data(), bytes.size(), nullptr);
  }
}

// Returns whether the slot is full.
bool FillSlot(nfsxdr_read* read, size_t index, ReadScenario& scenario) {
  const nfsxdr_slot slot = nfsxdr_read_slot(read, index);
  std::vector<std::byte> bytes(slot.size);
  const auto size = scenario.Pread(slot.offset, bytes);
  if (size) {
    Fill({slot.fragments, slot.fragment_count}, Bytes(bytes.data(), *size));
    nfsxdr_read_done(read, index, *size);
  } else {
    nfsxdr_read_fail(read, index, kIo);
  }
  return size == slot.size;
}

}  // namespace

CBuffer::CBuffer(const Room& room)
    : scratch_(room.scratch, '\xff'),
      blocks_(room.pages, std::vector(room.page_size, '\xff')),
      fragments_(room.fragments) {
  for (std::vector<char>& block : blocks_) pages_.push_back({block.data(), block.size()});
  const nfsxdr_memory memory = {.scratch = scratch_.data(),
                                .scratch_size = scratch_.size(),
                                .fragments = fragments_.data(),
                                .fragment_capacity = fragments_.size(),
                                .pages = pages_.data(),
                                .page_count = pages_.size(),
                                .page_base = room.page_base,
                                .limit = room.limit,
                                .reserved = {}};
  nfsxdr_buffer_init(&buffer_, &memory);
}

std::string CBuffer::Finish() {
  nfsxdr_message message;
  nfsxdr_error error;
  if (nfsxdr_buffer_finish(&buffer_, &message, &error) != NFSXDR_OK) return error.text;
  const std::string bytes = nfsxdr::ToString(std::span(message.fragments, message.fragment_count));
  return bytes.size() == message.size ? bytes : "the message has the wrong size";
}

std::string ExerciseServer(Entropy& entropy) {
  const auto minor_version = static_cast<uint32_t>(entropy.UpTo(2));
  const auto count = static_cast<uint32_t>(1 + entropy.UpTo(4));
  std::string valid = Words({0, minor_version, count});
  for (uint32_t index = 0; index < count; ++index) {
    ArbitraryOptions options;
    if (index == 0 && minor_version != 0) options.arms = {ForceArm<NfsArgop4>(NFSXDR_OP_SEQUENCE)};
    valid += nfsxdr::ToString(Arbitrary<NfsArgop4>(entropy, options).bytes());
  }
  std::string bytes = MaybeDamaged(std::as_bytes(std::span(valid)), entropy);
  const std::vector<iovec> fragments = InTwo(bytes, entropy);
  nfsxdr_request request = {};
  request.fragments = fragments.data();
  request.fragment_count = fragments.size();
  request.max_minor_version = 2;
  CBuffer::Room room = ArbitraryRoom(entropy);
  room.limit = 24 + static_cast<size_t>(entropy.UpTo(1000));
  CBuffer buffer(room);

  nfsxdr_server server;
  nfsxdr_server_init(&server, &request, buffer.get());
  while (const nfsxdr_op* op = nfsxdr_server_next(&server)) {
    std::vector<std::byte> raw(op->raw.size);
    nfsxdr_bytes_copy(&op->raw, raw.data(), raw.size());
    Decoder decoder(raw);
    NfsArgop4 decoded;
    if (!decoder.Get(decoded) || !decoder.Finish() ||
        static_cast<uint32_t>(decoded.argop()) != op->code) {
      return "the raw bytes are not the operation";
    }
    Answer(&server, *op, entropy);
  }
  const nfsxdr_status status = nfsxdr_server_finish(&server);

  const std::string reply = buffer.Finish();
  Decoder decoder(reply, {.keep_unknown_enums = true, .strict_padding = true});
  Compound4Res decoded;
  if (!decoder.Get(decoded) || !decoder.Finish()) return ToString(decoder.error()) + ": " + reply;
  if (reply.size() > room.limit) return "the reply passes its limit";
  return static_cast<uint32_t>(decoded.status) == status ? "" : "the statuses differ";
}

std::string ExerciseRead(Entropy& entropy) {
  const bool plus = !entropy.OneIn(4);
  CBuffer::Room room = ArbitraryRoom(entropy);
  ReadScenario scenario(entropy);
  const ScenarioPlan& plan = scenario.plan();
  room.limit = plan.budget;
  CBuffer buffer(room);
  nfsxdr_policy policy = {};
  policy.min_hole = plan.unit;
  policy.max_segments = static_cast<uint32_t>(entropy.UpTo(8));
  policy.flags = static_cast<uint32_t>(entropy.UpTo(3));

  nfsxdr_buffer_put_u32(buffer.get(), 0);
  nfsxdr_read read;
  const uint64_t size = scenario.FileSize();
  (plus ? nfsxdr_read_plus_begin : nfsxdr_read_begin)(&read, buffer.get(), plan.offset, plan.count,
                                                      size, &policy);
  for (uint64_t from = plan.offset; from < size;) {
    const auto hole = scenario.FindHole({from, size - from});
    if (!hole || hole->end() <= from || !nfsxdr_read_add_hole(&read, hole->offset, hole->length)) {
      break;
    }
    from = hole->end();
  }
  const size_t slots = nfsxdr_read_reserve(&read);
  for (size_t index = 0; index < slots && FillSlot(&read, index, scenario);) ++index;
  const nfsxdr_status status = nfsxdr_read_commit(&read);

  std::string result = buffer.Finish();
  if (status != 0) {
    if (result != Words({0})) return "a failed read left bytes behind";
    result = Words({status});
  }
  const Verdict verdict =
      (plus ? JudgeReadPlus : JudgeRead)({result.data(), result.size()}, scenario.facts());
  return verdict.ok() ? "" : ToString(verdict) + "; " + scenario.ToString();
}

std::string ExerciseLanding(Entropy& entropy) {
  const ReadScenario scenario(
      entropy, {.tight_budgets = false, .short_reads = false, .errors = false, .changes = false});
  const std::vector<std::byte> valid = ArbitraryReadPlusResult(entropy, scenario.plan());
  std::string result = MaybeDamaged(valid, entropy);
  const std::vector<iovec> fragments = InTwo(result, entropy);
  const std::string dirty(scenario.plan().count, '\xff');
  std::string memory = dirty;
  const std::vector<iovec> destination = InTwo(memory, entropy);
  std::vector<nfsxdr_range> holes(static_cast<size_t>(entropy.UpTo(3)));
  const nfsxdr_landing landing = {.offset = scenario.plan().offset,
                                  .count = scenario.plan().count,
                                  .destination = destination.data(),
                                  .destination_count = destination.size(),
                                  .holes = holes.data(),
                                  .hole_capacity = holes.size(),
                                  .file_size = 0,
                                  .reserved = {}};
  nfsxdr_landed landed;
  nfsxdr_error error;
  const bool intact = Bytes(result) == Bytes(valid);
  if (nfsxdr_land_read_plus(fragments.data(), fragments.size(), 4, &landing, &landed, &error) !=
      NFSXDR_OK) {
    if (intact) return error.text;
    return memory == dirty && landed.hole_count == 0 ? "" : "a refusal touched the destination";
  }
  if (!intact) return landed.bytes <= landing.count ? "" : "more landed than was asked for";

  for (const nfsxdr_range& hole : std::span(holes).first(landed.hole_count)) {
    char* start = memory.data() + (hole.offset - landing.offset);
    const auto length = static_cast<size_t>(hole.length);
    if (dirty.compare(0, length, start, length) != 0) return "a listed hole was written to";
    std::fill_n(start, length, 0);
  }
  const Verdict verdict =
      JudgeLanding({result.data(), result.size()}, scenario.facts(),
                   std::as_bytes(std::span(memory)).first(landed.bytes), landed.eof);
  if (!verdict.ok()) return ToString(verdict);
  return landed.end == result.size() ? "" : "the result ends elsewhere";
}

}  // namespace nfsxdr::testing
