// A file in memory, with a script of faults, and a short way to write a READ_PLUS result.
#ifndef TESTS_NFS4_MEMORY_SOURCE_H_
#define TESTS_NFS4_MEMORY_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/xdr/text.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {

struct MemorySource : ReadSource {
  explicit MemorySource(std::string bytes)
      : contents(std::move(bytes)), claimed_size(contents.size()) {}

  Size GetSize() override { return {.bytes = claimed_size}; }

  std::optional<FileRange> FindHole(FileRange /*within*/) override {
    if (holes_told == holes.size()) return std::nullopt;
    return holes[holes_told++];
  }

  void Read(DataSlot& slot) override {
    if (slot.offset() >= fails_from) return slot.Fail(Nfsstat4::kIo);
    slot.Done(Fill(slot.fragments(),
                   Bytes(contents).Slice(static_cast<size_t>(slot.offset()), longest_read)));
  }

  std::string contents;
  uint64_t claimed_size;
  std::vector<FileRange> holes;  // told in order, whatever is asked
  size_t holes_told = 0;
  uint64_t fails_from = UINT64_MAX;
  size_t longest_read = SIZE_MAX;
};

// For example "data 0+4096 hole 4096+8192 eof". Each segment must hold what `file` does.
inline std::string Describe(const std::string& encoded, const std::string& file) {
  Decoder decoder(encoded, {.strict_padding = true});
  ReadPlusRes4 result;
  if (!decoder.Get(result) || !decoder.Finish()) return ToString(decoder.error());
  std::string text;
  for (const ReadPlusContent& content : result.contents) {
    const Data4* data = content.if_data();
    const auto offset =
        static_cast<size_t>(data != nullptr ? data->offset : content.if_hole()->offset);
    const std::string bytes = data != nullptr
                                  ? ToString(data->data)
                                  : std::string(static_cast<size_t>(content.if_hole()->length), 0);
    text += Bytes(file).Slice(offset, bytes.size()) == bytes ? "" : "WRONG ";
    text += (data != nullptr ? "data " : "hole ") + std::to_string(offset) + "+" +
            std::to_string(bytes.size()) + " ";
  }
  return text + (result.eof ? "eof" : "more");
}

// One 4 KiB block for each letter: 'd' for data, and anything else for zeros.
inline std::string Blocks(const std::string& letters) {
  std::string file;
  for (const char letter : letters)
    file += letter == 'd' ? Pattern(4096, file.size()) : std::string(4096, 0);
  return file;
}

}  // namespace nfsxdr::testing

#endif  // TESTS_NFS4_MEMORY_SOURCE_H_
