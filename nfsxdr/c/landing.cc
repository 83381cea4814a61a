#include "nfsxdr/c/landing.h"

#include <cstddef>
#include <span>
#include <type_traits>

#include "nfsxdr/c/internal/bridge.h"
#include "nfsxdr/nfs4/reads/landing.h"

namespace nfsxdr::internal {
namespace {

// Returns the number of holes that it listed in `hole_count`.
ReadOutcome LandIn(const nfsxdr_landing& landing, const ReadPlusRes4& result, size_t& hole_count) {
  return Land(result, {landing.offset, landing.count},
              {landing.destination, landing.destination_count},
              [&](Destination& to, const Segment& hole) {
                if (hole_count == landing.hole_capacity) return to.Zero(hole.length);
                landing.holes[hole_count++] = {.offset = hole.offset, .length = hole.length};
                to.Skip(hole.length);
              });
}

ReadOutcome LandIn(const nfsxdr_landing& landing, const Read4Resok& result, size_t&) {
  return LandRead(result, {landing.offset, landing.count},
                  {landing.destination, landing.destination_count});
}

template <class Result>
nfsxdr_code DecodeAndLand(const Bytes& reply, size_t start, const nfsxdr_landing& landing,
                          nfsxdr_landed& landed, nfsxdr_error* error) {
  landed = {};
  Decoder decoder(reply.Slice(start), {.keep_unknown_enums = true});
  Result result;
  if (!decoder.Get(result)) return Report(decoder.error(), error);
  const ReadOutcome outcome = LandIn(landing, result, landed.hole_count);
  if (!outcome.ok()) {
    // The XDR is known to be valid by now.
    if (Report(outcome.error, error) == NFSXDR_NO_ROOM) return NFSXDR_NO_ROOM;
    if (error != nullptr) error->code = NFSXDR_BAD_REPLY;
    return NFSXDR_BAD_REPLY;
  }
  landed.bytes = outcome.bytes;
  landed.use_read = std::is_same_v<Result, ReadPlusRes4> &&
                    !IsBelievable(outcome, {landing.offset, landing.count}, landing.file_size);
  landed.eof = outcome.eof && !landed.use_read;
  landed.next_offset = outcome.next_offset;
  landed.end = start + decoder.offset();
  return NFSXDR_OK;
}

}  // namespace
}  // namespace nfsxdr::internal

using nfsxdr::internal::BytesOf;
using nfsxdr::internal::DecodeAndLand;

nfsxdr_code nfsxdr_land_read_plus(const iovec* reply, size_t reply_count, size_t start,
                                  const nfsxdr_landing* landing, nfsxdr_landed* landed,
                                  nfsxdr_error* error) {
  return DecodeAndLand<nfsxdr::ReadPlusRes4>(BytesOf(reply, reply_count), start, *landing, *landed,
                                             error);
}

nfsxdr_code nfsxdr_land_read(const iovec* reply, size_t reply_count, size_t start,
                             const nfsxdr_landing* landing, nfsxdr_landed* landed,
                             nfsxdr_error* error) {
  return DecodeAndLand<nfsxdr::Read4Resok>(BytesOf(reply, reply_count), start, *landing, *landed,
                                           error);
}
