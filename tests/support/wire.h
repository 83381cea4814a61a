// Wire bytes for tests to write by hand, and memory for an Encoder that starts out dirty.
#ifndef TESTS_SUPPORT_WIRE_H_
#define TESTS_SUPPORT_WIRE_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/xdr/text.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::testing {

inline std::string Words(std::initializer_list<uint32_t> words) {
  std::string bytes;
  for (const uint32_t word : words) {
    for (const int shift : {24, 16, 8, 0}) bytes.push_back(static_cast<char>(word >> shift));
  }
  return bytes;
}

// No byte of it is zero, and no stretch repeats soon.
inline std::string Pattern(size_t size, size_t first = 0) {
  std::string bytes(size, 0);
  for (size_t index = 0; index < size; ++index)
    bytes[index] = static_cast<char>(1 + (first + index) % 251);
  return bytes;
}

// Copies `bytes` into fragments.
inline size_t Fill(std::span<const iovec> fragments, Bytes bytes) {
  const size_t size = bytes.size();
  for (const iovec& fragment : fragments) {
    bytes =
        bytes.Slice(bytes.CopyTo({static_cast<std::byte*>(fragment.iov_base), fragment.iov_len}));
  }
  return size - bytes.size();
}

struct Room {
  size_t scratch = 16384;
  size_t pages = 16;
  size_t page_size = 4096;
  size_t page_base = 0;
  size_t fragments = 1024;
};

// An Encoder whose memory is all 0xff, each page an allocation of its own.
class DirtyMessage {
 public:
  explicit DirtyMessage(const Room& room = {})
      : scratch_(room.scratch, std::byte{0xff}),
        blocks_(room.pages, std::vector(room.page_size, std::byte{0xff})),
        pages_(room.pages),
        fragments_(room.fragments),
        buf({.scratch = scratch_,
             .fragments = fragments_,
             .pages = pages_,
             .page_base = room.page_base,
             .externals = externals_}),
        encoder(buf) {
    for (size_t index = 0; index < room.pages; ++index)
      pages_[index] = {blocks_[index].data(), room.page_size};
  }

  std::span<const iovec> pages() const { return pages_; }
  // The bytes to send, or else the error.
  std::string Finish() {
    return encoder.Finish() ? ToString(buf.bytes()) : ToString(encoder.error());
  }

 private:
  std::vector<std::byte> scratch_;
  std::vector<std::vector<std::byte>> blocks_;
  std::vector<iovec> pages_;
  std::vector<iovec> fragments_;
  ExternalPayload externals_[4];

 public:
  XdrBuf buf;
  Encoder encoder;
};

// The values one after another, or the text of the error.
template <class... Values>
std::string Encoded(const Values&... values) {
  for (size_t scratch = 256;; scratch *= 16) {
    DirtyMessage message({.scratch = scratch, .pages = 0, .fragments = 32});
    (message.encoder.Put(values), ...);
    if (message.encoder.error().code() != ErrorCode::kNoMemory) return message.Finish();
  }
}

// The same bytes in pieces of `piece_size`, after a first one of `first_size`.
class Pieces {
 public:
  Pieces(const std::string& bytes, size_t first_size, size_t piece_size = SIZE_MAX) {
    for (size_t offset = 0, size = first_size; fragments_.empty() || offset < bytes.size();
         size = piece_size) {
      const std::string piece = bytes.substr(offset, size);
      std::vector<char>& block = blocks_.emplace_back(piece.begin(), piece.end());
      fragments_.push_back({block.data(), block.size()});
      fragments_.push_back({nullptr, 0});
      offset += piece.size();
    }
  }

  Bytes bytes() const { return fragments_; }

 private:
  std::vector<std::vector<char>> blocks_;
  std::vector<iovec> fragments_;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_SUPPORT_WIRE_H_
