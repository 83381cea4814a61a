#include "nfsxdr/capture/input/gzip.h"

#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace nfsxdr::capture {
namespace {

class GzipSource final : public Source {
 public:
  explicit GzipSource(std::unique_ptr<Source> compressed)
      : Source(compressed->name()), compressed_(std::move(compressed)) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, kGzipOnly + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~GzipSource() override { inflateEnd(&stream_); }

  bool MayWait() const override { return compressed_->MayWait(); }

 private:
  absl::StatusOr<size_t> Fetch(std::span<std::byte> to) override {
    const auto room = static_cast<uInt>(std::min<size_t>(to.size(), UINT_MAX));
    stream_.next_out = reinterpret_cast<Bytef*>(to.data());
    stream_.avail_out = room;
    while (true) {
      const int outcome = inflate(&stream_, Z_NO_FLUSH);
      // Another gzip file may follow, as `cat` joins them.
      if (outcome == Z_STREAM_END) inflateReset(&stream_);
      // After an error, inflate() gives it again.
      if (stream_.avail_out != room) return room - stream_.avail_out;
      if (outcome == Z_STREAM_END) continue;
      if (outcome != Z_OK && outcome != Z_BUF_ERROR) {
        return absl::DataLossError(
            absl::StrCat("its gzip data is corrupt (",
                         stream_.msg != nullptr ? stream_.msg : zError(outcome), ")"));
      }
      const absl::StatusOr<size_t> count = compressed_->Read(buffer_);
      if (!count.ok()) return count.status();
      if (*count == 0 && stream_.total_in != 0)
        return absl::DataLossError("its gzip data is cut off");
      if (*count == 0) return 0;
      stream_.next_in = reinterpret_cast<Bytef*>(buffer_.data());
      stream_.avail_in = static_cast<uInt>(*count);
    }
  }

  std::unique_ptr<Source> compressed_;
  std::vector<std::byte> buffer_ = std::vector<std::byte>(size_t{64} << 10);
  z_stream stream_ = {};
};

}  // namespace

std::unique_ptr<Source> Gunzip(std::unique_ptr<Source> compressed) {
  return std::make_unique<GzipSource>(std::move(compressed));
}

}  // namespace nfsxdr::capture
