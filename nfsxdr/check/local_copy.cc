#include "nfsxdr/check/local_copy.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "nfsxdr/capture/input/input.h"

namespace nfsxdr::check {

absl::StatusOr<LocalCopy> LocalCopy::Load(const std::string& path) {
  const absl::StatusOr<capture::Input> input =
      capture::ReadInput(path, capture::InputFormat::kBinary);
  if (!input.ok()) return input.status();
  LocalCopy copy = {
      path.substr(path.rfind('/') + 1), "--file", input->bytes.size(), {}, input->owner};
  // What cannot seek, such as a pipe, is all data.
  const int fd = path == "-" ? -1 : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  for (uint64_t at = 0; at < copy.size;) {
    const off_t data = lseek(fd, static_cast<off_t>(at), SEEK_DATA);
    if (data < 0 && errno == ENXIO) break;
    const uint64_t begin = data < 0 ? at : std::min<uint64_t>(data, copy.size);
    const off_t hole = data < 0 ? data : lseek(fd, data, SEEK_HOLE);
    at = hole <= data ? copy.size : std::min<uint64_t>(hole, copy.size);
    copy.extents.push_back({begin, input->bytes.subspan(begin, at - begin)});
  }
  if (fd >= 0) close(fd);
  return copy;
}

}  // namespace nfsxdr::check
