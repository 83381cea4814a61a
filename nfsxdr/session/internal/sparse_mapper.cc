#include "nfsxdr/session/internal/sparse_mapper.h"

#include <algorithm>
#include <string>

namespace nfsxdr::internal {

ClientOr<uint64_t> SeekAnswer(const Result<Seek4Res>& result, uint64_t offset, uint64_t size) {
  // Servers say "there is none" in both of these ways. NFS-Ganesha's eof repeats the offset.
  if (result.executed() && result.status() == Nfsstat4::kNxio) return size;
  if (!result.ok()) return ClientError::Of(result);
  if (result->eof && result->offset <= offset) return size;
  if (result->offset < offset) {
    return ClientError{ClientError::Kind::kBadReply, "the server went backwards"};
  }
  return std::min(result->offset, size);
}

void HoleMapper::Reset(const ClientFile& file, uint64_t end, uint32_t min_hole) {
  file_ = &file;
  end_ = end;
  credit_ = 0;
  stride_ = min_hole_ = std::max(min_hole, 1U);
}

void HoleMapper::Map(uint64_t offset) {
  hole_ = {offset, 0};
  wanted_ = DataContent4::kData;
  session_.Submit(*this, Effect::kNone);
}

// Without the size, a file that has been cut short would pass for one that ends in a hole.
void HoleMapper::Encode(ClientRequest& request) {
  owner_.CountSeek();
  request.Add(Putfh4Args{file_->handle()}, Getattr4Args{{Attr::kType, Attr::kSize}},
              Seek4Args{file_->stateid(), hole_.end(), wanted_});
}

void HoleMapper::OnReply(const ClientReply& reply) {
  // One SEEK among this many shortest holes' worth of reads costs nothing that shows.
  constexpr uint64_t kMaxStrideInHoles = 32;
  constexpr uint64_t kMaxCreditInHoles = 8;
  Decoder decoder(reply.body());
  CompoundReply results(decoder);
  const auto attributes = results.Get(OpHandle<Getattr4Args>{2});
  if (!attributes.ok()) return OnFailure(ClientError::Of(attributes));
  const ClientOr<FileInfo> now = FileInfo::From(attributes->obj_attributes);
  if (!now.ok()) return OnFailure(now.error());
  if (now->size < end_) {
    return OnFailure({ClientError::Kind::kChanged,
                      "the file ends after " + std::to_string(now->size) + " of its " +
                          std::to_string(file_->info().size) + " bytes"});
  }
  const auto result = results.Get(OpHandle<Seek4Args>{3});
  const ClientOr<uint64_t> found = SeekAnswer(result, hole_.end(), end_);
  if (!found.ok()) return OnFailure(found.error());

  if (wanted_ == DataContent4::kHole) {
    // Two answers may disagree if the file is being written; it must move on all the same.
    return owner_.Mapped(Stretch{hole_, std::max(*found, hole_.end() + 1)});
  }
  hole_.length = *found - hole_.offset;
  credit_ = std::min(credit_ + hole_.length, kMaxCreditInHoles * min_hole_);
  if (credit_ < min_hole_ || hole_.end() == end_) {
    stride_ = std::min(2 * stride_, kMaxStrideInHoles * min_hole_);
    return owner_.Mapped(Stretch{hole_, std::min(hole_.end() + stride_, end_)});
  }
  credit_ -= min_hole_;
  stride_ = min_hole_;
  wanted_ = DataContent4::kHole;
  session_.Submit(*this, Effect::kNone);
}

void HoleMapper::OnFailure(const ClientError& error) {
  owner_.Mapped(error.Within("SEEK from offset " + std::to_string(hole_.end())));
}

}  // namespace nfsxdr::internal
