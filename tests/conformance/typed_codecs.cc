#include <algorithm>
#include <cstdlib>

#include "nfsxdr/schema/type_list.h"
#include "tests/conformance/codecs.h"

namespace nfsxdr::testing {
namespace {

template <class T>
void Copy(Decoder& decoder, Encoder& encoder) {
  T value;
  if (decoder.Get(value)) encoder.Put(value);
}

#define NFSXDR_TYPED_CODEC(type, name) {name, Copy<type>},
constexpr TypedCodec kCodecs[] = {NFSXDR_FOR_EACH_STRUCT_AND_UNION(NFSXDR_TYPED_CODEC)};

// Leaves a byte between the pieces, so that code which runs over an edge meets the wrong data.
std::vector<iovec> Scatter(std::span<const std::byte> bytes, size_t size,
                           std::vector<std::byte>& memory) {
  memory.assign(2 * bytes.size(), std::byte{0xee});
  std::vector<iovec> fragments;
  for (std::byte* at = memory.data(); !bytes.empty();) {
    const size_t length = std::min(size, bytes.size());
    fragments.push_back({at, length});
    at = std::copy_n(bytes.begin(), length, at) + 1;
    bytes = bytes.subspan(length);
  }
  return fragments;
}

}  // namespace

std::span<const TypedCodec> TypedCodecs() { return kCodecs; }

const TypedCodec& TypedCodecOf(std::string_view name) {
  for (const TypedCodec& codec : kCodecs) {
    if (codec.name == name) return codec;
  }
  std::abort();
}

Recoded Recode(const TypedCodec& codec, std::span<const std::byte> input, size_t fragment_size) {
  std::vector<std::byte> input_memory;
  const std::vector<iovec> pieces =
      Scatter(input, fragment_size != 0 ? fragment_size : input.size(), input_memory);
  Decoder decoder(pieces);

  std::vector<std::byte> dirty(2 * input.size() + 64, std::byte{0xdd});
  std::vector<std::byte> page_memory;
  std::vector<iovec> pages;
  std::vector<iovec> fragments(input.size() + 8);
  if (fragment_size != 0) pages = Scatter(dirty, fragment_size, page_memory);
  XdrBuf buf({.scratch = std::span(dirty).first(pages.empty() ? dirty.size() : 0),
              .fragments = fragments,
              .pages = pages});
  Encoder encoder(buf);

  codec.copy(decoder, encoder);
  if (!decoder.ok()) return {decoder.error(), 0, {}};
  if (!encoder.Finish()) return {encoder.error(), decoder.offset(), {}};
  std::vector<std::byte> bytes(buf.size());
  buf.bytes().CopyTo(bytes);
  return {{}, decoder.offset(), bytes};
}

}  // namespace nfsxdr::testing
