// HoleMapper: asks with SEEK where a file's long holes are, one step ahead of the reads.
#ifndef NFSXDR_SESSION_SPARSE_INTERNAL_MAPPER_H_
#define NFSXDR_SESSION_SPARSE_INTERNAL_MAPPER_H_

#include <cstdint>
#include <string_view>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/session/sparse/internal/seek.h"
#include "nfsxdr/session/sparse_reader.h"

namespace nfsxdr::internal {

class HoleMapper final : private ProvenSeek {
 public:
  // A hole, which may be empty, and after it what is to be read.
  struct Stretch {
    FileRange hole{};
    uint64_t end = 0;
    std::string_view unproved{};  // unless it is empty, there is no map from here on
  };

  class Owner {
   public:
    virtual void CountSeek() = 0;
    virtual void Mapped(const ClientOr<Stretch>& stretch) = 0;

   protected:
    ~Owner() = default;
  };

  HoleMapper(ClientSession& session, Owner& owner) : ProvenSeek(session), owner_(owner) {}

  void Reset(const ClientFile& file, FileRange range, const SparseReadOptions& options);
  // Ends in one Mapped().
  void Map(uint64_t offset);
  using ProvenSeek::Withdraw;

 private:
  void CountSeek() override { owner_.CountSeek(); }
  void Found(const ClientOr<Place>& place) override;

  Owner& owner_;
  uint64_t end_ = 0;
  uint64_t min_hole_ = 0;
  // Bytes of holes that were saved. Each search for the end of some data spends `min_hole_` of
  // them; without that much, `stride_` bytes are read unasked.
  uint64_t credit_ = 0;
  uint64_t stride_ = 0;
  FileRange hole_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SPARSE_INTERNAL_MAPPER_H_
