#include "nfsxdr/interop/cord.h"

#include <cstddef>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace nfsxdr {

CordBytes::CordBytes(absl::Cord cord) : cord_(std::move(cord)) {
  for (const absl::string_view chunk : cord_.Chunks()) {
    fragments_.push_back({const_cast<char*>(chunk.data()), chunk.size()});
  }
}

absl::Cord ToCord(const Bytes& bytes, const std::shared_ptr<const void>& owner) {
  absl::Cord cord;
  for (const std::span<const std::byte> chunk : bytes.chunks()) {
    const absl::string_view view(reinterpret_cast<const char*>(chunk.data()), chunk.size());
    cord.Append(absl::MakeCordFromExternal(view, [owner] {}));
  }
  return cord;
}

absl::StatusOr<absl::Cord> ToCord(const XdrBuf& message, const std::shared_ptr<const void>& owner) {
  if (message.size() == 0) return absl::FailedPreconditionError("the buffer holds no message");
  if (!message.externals().empty()) {
    return absl::FailedPreconditionError("the message has a payload that is not in memory");
  }
  return ToCord(message.bytes(), owner);
}

}  // namespace nfsxdr
