// Sinks: where the segments of READ and READ_PLUS replies go.
#ifndef NFSXDR_TRANSFER_SINK_H_
#define NFSXDR_TRANSFER_SINK_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/transfer/output_file.h"
#include "nfsxdr/transfer/report.h"

namespace nfsxdr::transfer {

enum class Holes : uint8_t {
  kSkip,  // do not ask for the rest of a hole that a reply has announced, and store nothing for it
  kFill,  // ask for every range, and store its zeros
};

// This one only draws the file in the report.
class Sink {
 public:
  virtual ~Sink() = default;

  // Takes segments that lie inside the file.
  virtual absl::Status Land(std::span<const Segment> segments, Report& report);

 private:
  virtual absl::Status Store(const Segment& /*piece*/) { return absl::OkStatus(); }
};

// Blocks of zeros count as holes even if they came as data, so READ also makes a sparse file.
class FileSink final : public Sink {
 public:
  // `file` must be empty but for its size.
  FileSink(OutputFile& file, Holes holes) : file_(file), holes_(holes) {}

 private:
  absl::Status Store(const Segment& piece) override;

  OutputFile& file_;
  Holes holes_;
};

// Writes every byte in order, zeros too.
class PipeSink final : public Sink {
 public:
  // Whether `path` is a pipe, or "-" for standard output.
  static bool Takes(const std::string& path);
  static absl::StatusOr<std::unique_ptr<PipeSink>> Open(const std::string& path);

 private:
  absl::Status Store(const Segment& piece) override;

  std::string path_;
  Descriptor fd_;
};

// For measuring without a disk: copies everything into the same buffer, as if to a page cache.
class MemorySink final : public Sink {
 public:
  MemorySink(size_t read_size, Holes holes)
      : pages_((read_size + sizeof(Page) - 1) / sizeof(Page)),
        buffer_(std::as_writable_bytes(std::span(pages_))),
        holes_(holes) {}

  absl::Status Land(std::span<const Segment> segments, Report& report) override;

 private:
  // Aligned as a page cache is. On Zen 3, memcpy from the start of a page to 16 bytes past the
  // start of another, where malloc puts large blocks, is several times slower for runs under 512
  // KiB.
  struct alignas(4096) Page {
    std::byte bytes[4096];
  };

  std::vector<Page> pages_;
  std::span<std::byte> buffer_;
  Holes holes_;
};

}  // namespace nfsxdr::transfer

#endif  // NFSXDR_TRANSFER_SINK_H_
