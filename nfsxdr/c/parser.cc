#include "nfsxdr/c/parser.h"

#include <cstddef>
#include <cstring>
#include <span>

#include "nfsxdr/c/internal/bridge.h"
#include "nfsxdr/nfs4/read_parser.h"
#include "nfsxdr/nfs4/reads/landing.h"

namespace nfsxdr::internal {
namespace {

struct ParserState {
  ParserState(bool plus, const nfsxdr_landing& given)
      : parser((plus ? ReadParser::ForReadPlus : ReadParser::ForRead)({given.offset, given.count})),
        is_read_plus(plus),
        landing(given),
        rest(CursorOf(BytesOf(given.destination, given.destination_count))),
        fits(rest.size() >= given.count) {}

  void Land(const Segment& run) {
    if (run.is_hole && hole_count < landing.hole_capacity) {
      landing.holes[hole_count++] = {.offset = run.offset, .length = run.length};
      return rest.Skip(run.length);
    }
    Cursor from = CursorOf(run.data);
    rest.Consume(run.length, [&](const std::byte* to, size_t length) {
      auto* const writable = const_cast<std::byte*>(to);
      run.is_hole ? void(std::memset(writable, 0, length)) : from.CopyOut(writable, length);
    });
  }

  ReadParser parser;
  bool is_read_plus;
  nfsxdr_landing landing;
  Cursor rest;  // of the destination
  bool fits;
  size_t hole_count = 0;
  size_t consumed = 0;
};

}  // namespace
}  // namespace nfsxdr::internal

using nfsxdr::internal::Held;
using nfsxdr::internal::ParserState;

void nfsxdr_parser_init_read_plus(nfsxdr_parser* parser, const nfsxdr_landing* landing) {
  nfsxdr::internal::Emplace<ParserState>(parser, /*plus=*/true, *landing);
}

void nfsxdr_parser_init_read(nfsxdr_parser* parser, const nfsxdr_landing* landing) {
  nfsxdr::internal::Emplace<ParserState>(parser, /*plus=*/false, *landing);
}

size_t nfsxdr_parser_wanted(const nfsxdr_parser* parser) {
  const auto& state = Held<const ParserState>(parser);
  return state.fits ? state.parser.wanted() : 0;
}

size_t nfsxdr_parser_feed(nfsxdr_parser* parser, const void* bytes, size_t size) {
  auto& state = Held<ParserState>(parser);
  if (!state.fits) return 0;
  nfsxdr::Bytes input(bytes, size);
  for (nfsxdr::Segment run; (run = state.parser.Read(input)).length != 0;) state.Land(run);
  state.consumed += size - input.size();
  return size - input.size();
}

size_t nfsxdr_parser_targets(const nfsxdr_parser* parser, iovec* to, size_t capacity) {
  const auto& state = Held<const ParserState>(parser);
  const auto pending = static_cast<size_t>(state.parser.pending().length);
  return nfsxdr::Bytes(state.rest).Slice(0, pending).ToFragments({to, capacity}).size();
}

void nfsxdr_parser_received(nfsxdr_parser* parser, size_t count) {
  auto& state = Held<ParserState>(parser);
  if (count <= state.parser.pending().length) state.rest.Skip(count);
  state.parser.Received(count);
  state.consumed += count;
}

nfsxdr_code nfsxdr_parser_finish(const nfsxdr_parser* parser, nfsxdr_landed* landed,
                                 nfsxdr_error* error) {
  using nfsxdr::ErrorCode;
  using nfsxdr::internal::Report;
  const auto& state = Held<const ParserState>(parser);
  *landed = {};
  if (!state.fits) return Report({ErrorCode::kNoMemory, 0, state.landing.count}, error);
  const nfsxdr::ReadOutcome outcome = state.parser.Finish();
  if (outcome.error.code() == ErrorCode::kTooLong) {  // more than READ asked for is valid XDR
    Report(outcome.error, error);
    if (error != nullptr) error->code = NFSXDR_BAD_REPLY;
    return NFSXDR_BAD_REPLY;
  }
  if (!outcome.ok()) return Report(outcome.error, error);
  landed->bytes = outcome.bytes;
  const nfsxdr_landing& asked = state.landing;
  landed->use_read =
      state.is_read_plus &&
      !nfsxdr::internal::IsBelievable(outcome, {asked.offset, asked.count}, asked.file_size);
  landed->eof = outcome.eof && !landed->use_read;
  landed->next_offset = outcome.next_offset;
  landed->hole_count = state.hole_count;
  landed->end = state.consumed;
  return NFSXDR_OK;
}
