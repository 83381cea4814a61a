#include "nfsxdr/nfs4/reads/landing.h"

#include <cstddef>

namespace nfsxdr {
namespace {

void ZeroHole(internal::Destination& to, const Segment& hole) { to.Zero(hole.length); }

}  // namespace

namespace internal {

void Destination::CopyPieces(Cursor from) {
  rest_.Consume(from.size(), [&](const std::byte* to, size_t length) {
    from.CopyOut(const_cast<std::byte*>(to), length);
  });
}

ReadOutcome DestinationTooSmall(uint64_t needed) {
  ReadOutcome outcome;
  outcome.error = Error(ErrorCode::kNoMemory, 0, needed);
  return outcome;
}

ReadOutcome LandAtOnce(Decoder& decoder, FileRange request, Destination to) {
  if (to.size() < request.length) {
    ReaderOf(decoder).Fail(ErrorCode::kNoMemory, decoder.offset(), request.length);
    return {.error = decoder.error()};
  }
  return WalkOnce(decoder, request,
                  [&](const Segment& segment) NFSXDR_INLINE_LAMBDA { to.Take(segment); });
}

}  // namespace internal

ReadOutcome LandReadPlus(const ReadPlusRes4& result, FileRange request,
                         std::span<const iovec> destination) {
  return internal::Land(result, request, destination, ZeroHole);
}

ReadOutcome LandReadPlus(Decoder& decoder, FileRange request, std::span<const iovec> destination) {
  return internal::Land(decoder, request, destination, ZeroHole);
}

ReadOutcome LandRead(const Read4Resok& result, FileRange request,
                     std::span<const iovec> destination) {
  internal::Destination to(destination);
  if (to.size() < request.length) return internal::DestinationTooSmall(request.length);
  ReadOutcome outcome;
  if (result.data.size() > request.end() - request.offset) {
    outcome.error = Error(ErrorCode::kTooLong, 4, result.data.size());
    outcome.error.Within("data");
    return outcome;
  }
  to.Copy(result.data);
  outcome.bytes = result.data.size();
  outcome.eof = result.eof;
  outcome.next_offset = request.offset + outcome.bytes;
  return outcome;
}

}  // namespace nfsxdr
