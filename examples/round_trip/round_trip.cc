// Encodes a READ_PLUS result with the C++ API, and lands it.

#include <cstdio>
#include <string>

#include "nfsxdr/nfsxdr.h"

int main() {
  nfsxdr::InlineXdrBuf<256> message;
  nfsxdr::Encoder encoder(message);
  nfsxdr::SegmentWriter segments(encoder, {.count = 8200}, 8200);
  segments.AppendData("head");
  segments.AppendHole(8192);
  segments.AppendData("tail");
  if (segments.Finish() != nfsxdr::Nfsstat4::kOk || !encoder.Finish()) return 1;

  nfsxdr::Decoder decoder(message.bytes());
  nfsxdr::ReadPlusRes4 result;
  if (!decoder.Get(result)) return 1;
  std::string copy(8200, '?');
  const iovec destination[] = {{copy.data(), copy.size()}};
  const nfsxdr::ReadOutcome landed = nfsxdr::LandReadPlus(result, {0, 8200}, destination);
  std::printf("nfsxdr %s: %zu bytes on the wire, %zu landed, %s...%s\n", NFSXDR_VERSION_STRING,
              message.size(), landed.bytes, copy.c_str(), copy.c_str() + 8196);
}
