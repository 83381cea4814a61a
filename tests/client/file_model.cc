#include "tests/client/file_model.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace nfsxdr::testing {

FileModel::FileModel(std::string contents) {
  Write& first = Begin(0, std::move(contents));
  first.ended = Now();
  first.acknowledged = true;
}

FileModel::Write& FileModel::Begin(uint64_t offset, std::string data) {
  return writes_.emplace_back(Write{.offset = offset, .data = std::move(data), .began = Now()});
}

std::string FileModel::CheckRead(FileRange range, std::string_view got, uint64_t began) const {
  const uint64_t end = range.offset + got.size();
  uint64_t longest = range.offset;
  std::set<uint64_t> edges = {end};
  for (const Write& write : writes_) {
    if (write.data.empty()) continue;
    if (write.acknowledged && write.ended < began && end < std::min(write.end(), range.end())) {
      return "the file ends before an acknowledged write";
    }
    longest = std::max(longest, write.end());
    edges.insert({write.offset, write.end()});
  }
  if (end > longest) return "the file goes on past every write";
  for (uint64_t offset = range.offset; offset < end;) {
    const uint64_t next = *edges.upper_bound(offset);
    if (!MayHold(offset, got.substr(offset - range.offset, next - offset), began)) {
      return "wrong bytes between " + std::to_string(offset) + " and " + std::to_string(next);
    }
    offset = next;
  }
  return "";
}

// No write starts or ends inside `got`. Each byte must be that of a write which was not over before
// an acknowledged one began, that in turn was over before the read began.
bool FileModel::MayHold(uint64_t offset, std::string_view got, uint64_t began) const {
  const auto covers = [&](const Write& write) {
    return write.offset <= offset && offset < write.end();
  };
  uint64_t overwritten_at = 0;
  for (const Write& write : writes_) {
    if (covers(write) && write.acknowledged && write.ended < began) overwritten_at = write.began;
  }
  const std::string zeros(got.size(), '\0');
  std::vector<const char*> versions;
  if (overwritten_at == 0) versions.push_back(zeros.data());
  for (const Write& write : writes_) {
    if (covers(write) && write.ended > overwritten_at) {
      versions.push_back(write.data.data() + (offset - write.offset));
    }
  }
  // Each step takes the longest stretch that one version explains.
  for (size_t done = 0; done < got.size();) {
    size_t reach = done;
    for (const char* version : versions) {
      if (got.substr(done) == std::string_view(version + done, got.size() - done)) return true;
      const char* const differs =
          std::mismatch(&got[done], got.data() + got.size(), version + done).first;
      reach = std::max(reach, static_cast<size_t>(differs - got.data()));
    }
    if (reach == done) return false;
    done = reach;
  }
  return true;
}

}  // namespace nfsxdr::testing
