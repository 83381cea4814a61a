#include "nfsxdr/nfs4/calling/readdir_walk.h"

#include <cstddef>

namespace nfsxdr::internal {

bool ReadEntry(CarefulReader& in, size_t index, Entry4& entry, Attributes& attributes) {
  bool more = false;
  if (in.Get(nullptr, more) && more && in.Get(nullptr, entry)) {
    const Error error = DecodeAttributes(entry.attrs, attributes, in.options());
    if (error.ok()) return true;
    const size_t values_at = in.offset() - Padded(entry.attrs.attr_vals.size());
    in.Fail(error.code(), values_at + error.offset(), error.value());
    for (size_t depth = error.path().size(); depth != 0; --depth) {
      const PathStep& step = error.path()[depth - 1];
      step.name != nullptr ? in.error().Within(step.name) : in.error().WithinElement(step.index);
    }
    in.error().Within("attrs");
  }
  in.error().WithinElement(index);
  in.error().Within("entries");
  return false;
}

}  // namespace nfsxdr::internal
