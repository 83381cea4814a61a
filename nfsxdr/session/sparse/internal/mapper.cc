#include "nfsxdr/session/sparse/internal/mapper.h"

#include <algorithm>
#include <string>

namespace nfsxdr::internal {

void HoleMapper::Reset(const ClientFile& file, FileRange range, const SparseReadOptions& options) {
  Prepare(file, range, options.trust_seeks);
  end_ = range.end();
  credit_ = 0;
  stride_ = min_hole_ = std::max(options.min_seek_hole, 1U);
}

void HoleMapper::Map(uint64_t offset) {
  hole_ = {offset, 0};
  Find(DataContent4::kData, offset);
}

void HoleMapper::Found(const ClientOr<Place>& place) {
  // One SEEK among this many shortest holes' worth of reads costs nothing that shows.
  constexpr uint64_t kMaxStrideInHoles = 32;
  constexpr uint64_t kMaxCreditInHoles = 8;
  if (!place.ok()) return owner_.Mapped(place.error());
  // A file that has been cut short must not pass for one that ends in a hole.
  if (place->file_size < end_) {
    return owner_.Mapped(ClientError{ClientError::Kind::kChanged,
                                     "the file ends after " + std::to_string(place->file_size) +
                                         " of its " + std::to_string(file().info().size) +
                                         " bytes"});
  }
  if (!place->unproved.empty()) return owner_.Mapped(Stretch{.unproved = place->unproved});
  const uint64_t found = std::min(place->offset, end_);
  if (wanted() == DataContent4::kHole) {
    // Two answers may disagree if the file is being written; it must move on all the same.
    return owner_.Mapped(Stretch{hole_, std::max(found, hole_.end() + 1)});
  }
  hole_.length = found - hole_.offset;
  credit_ = std::min(credit_ + hole_.length, kMaxCreditInHoles * min_hole_);
  if (credit_ < min_hole_ || hole_.end() == end_) {
    stride_ = std::min(2 * stride_, kMaxStrideInHoles * min_hole_);
    return owner_.Mapped(Stretch{hole_, std::min(hole_.end() + stride_, end_)});
  }
  credit_ -= min_hole_;
  stride_ = min_hole_;
  Find(DataContent4::kHole, hole_.end());
}

}  // namespace nfsxdr::internal
