#include "tests/client/parser_check.h"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <vector>

#include "nfsxdr/c/parser.h"

namespace nfsxdr::testing {
namespace {

std::string MakeResult(Entropy& entropy, bool plus, uint64_t offset, uint32_t count) {
  std::string wire;
  const auto put = [&](uint64_t value, int bytes) {
    while (bytes-- != 0) wire += static_cast<char>(value >> 8 * bytes);
  };
  const auto put_data = [&](uint32_t length) {
    put(length, 4);
    for (uint32_t i = 0; i < length; ++i) put(1 + (wire.size() * 7) % 255, 1);
    put(0, static_cast<int>((0 - length) % 4));
  };
  put(entropy.UpTo(1), 4);
  const uint64_t segments = plus ? entropy.UpTo(5) : 0;
  plus ? put(segments, 4) : put_data(entropy.UpTo(count + 1));
  for (uint64_t index = 0; index < segments; ++index) {
    const bool hole = entropy.OneIn(2);
    const uint64_t early = hole && index == 0 ? entropy.UpTo(offset) : 0;
    const uint64_t length = entropy.UpTo(count / 3);
    put(hole ? 1 : 0, 4);
    put(offset - early, 8);
    hole ? put(early + length, 8) : put_data(length);
    offset += length;
  }
  wire += "next";
  if (entropy.OneIn(4))
    wire[entropy.UpTo(wire.size() - 1)] ^= static_cast<char>(1 << entropy.UpTo(7));
  if (entropy.OneIn(8)) wire.resize(entropy.UpTo(wire.size()));
  return wire;
}

// Two fragments, and room to list two holes.
struct Landed {
  Landed(uint64_t offset, uint32_t count, size_t size, size_t hole_capacity)
      : memory(size, '?'),
        fragments{{memory.data(), size / 2}, {memory.data() + size / 2, size - size / 2}} {
    landing.offset = offset;
    landing.count = count;
    landing.file_size = 50;
    landing.destination = fragments;
    landing.destination_count = 2;
    landing.holes = holes;
    landing.hole_capacity = hole_capacity;
  }

  auto Summary() const {
    return std::tie(memory, outcome.bytes, outcome.eof, outcome.use_read, outcome.next_offset,
                    outcome.hole_count, outcome.end, holes[0].offset, holes[0].length,
                    holes[1].offset, holes[1].length);
  }

  std::vector<char> memory;
  iovec fragments[2];
  nfsxdr_range holes[2] = {};
  nfsxdr_landing landing = {};
  nfsxdr_landed outcome = {};
};

}  // namespace

std::string CheckParser(Entropy& entropy, bool* valid) {
  const bool plus = !entropy.OneIn(4);
  const uint64_t offset = entropy.OneIn(8) ? UINT64_MAX - entropy.UpTo(99) : entropy.UpTo(99);
  const auto count = static_cast<uint32_t>(entropy.UpTo(99));
  const size_t size = entropy.OneIn(30) ? count / 2 : count;
  const size_t hole_capacity = entropy.UpTo(2);
  std::string wire = MakeResult(entropy, plus, offset, count);

  Landed whole(offset, count, size, hole_capacity);
  const iovec reply = {wire.data(), wire.size()};
  const bool accepted = (plus ? nfsxdr_land_read_plus : nfsxdr_land_read)(
                            &reply, 1, 0, &whole.landing, &whole.outcome, nullptr) == NFSXDR_OK;
  if (valid != nullptr) *valid = accepted;

  Landed parsed(offset, count, size, hole_capacity);
  nfsxdr_parser parser;
  (plus ? nfsxdr_parser_init_read_plus : nfsxdr_parser_init_read)(&parser, &parsed.landing);
  for (size_t at = 0; at < wire.size() && nfsxdr_parser_wanted(&parser) != 0;) {
    if (accepted && at + nfsxdr_parser_wanted(&parser) > whole.outcome.end) return "wants too much";
    size_t piece = std::min<size_t>(1 + entropy.UpTo(40), wire.size() - at);
    if (iovec target; entropy.OneIn(2) && nfsxdr_parser_targets(&parser, &target, 1) == 1) {
      piece = std::min(piece, target.iov_len);
      std::memcpy(target.iov_base, &wire[at], piece);
      nfsxdr_parser_received(&parser, piece);
      at += piece;
    } else {
      at += nfsxdr_parser_feed(&parser, &wire[at], piece);
    }
  }
  nfsxdr_error error;
  if (nfsxdr_parser_finish(&parser, &parsed.outcome, &error) != NFSXDR_OK) {
    return accepted ? std::string("refuses a valid result: ") + error.text : "";
  }
  if (!accepted) return "accepts a faulty result";
  return parsed.Summary() == whole.Summary() ? "" : "lands something else";
}

}  // namespace nfsxdr::testing
