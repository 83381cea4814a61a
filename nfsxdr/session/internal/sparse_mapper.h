// HoleMapper: asks with SEEK where a file's long holes are, one step ahead of the reads.
#ifndef NFSXDR_SESSION_INTERNAL_SPARSE_MAPPER_H_
#define NFSXDR_SESSION_INTERNAL_SPARSE_MAPPER_H_

#include <cstdint>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/session/client_file.h"

namespace nfsxdr::internal {

// Where the `what` that SEEK was asked for from `offset` starts; at most `size`.
ClientOr<uint64_t> SeekAnswer(const Result<Seek4Res>& result, uint64_t offset, uint64_t size);

class HoleMapper final : public ClientCall {
 public:
  // A hole, which may be empty, and after it what is to be read.
  struct Stretch {
    FileRange hole;
    uint64_t end = 0;
  };

  class Owner {
   public:
    virtual void CountSeek() = 0;
    virtual void Mapped(const ClientOr<Stretch>& stretch) = 0;

   protected:
    ~Owner() = default;
  };

  HoleMapper(ClientSession& session, Owner& owner) : session_(session), owner_(owner) {}

  void Reset(const ClientFile& file, uint64_t end, uint32_t min_hole);
  // Ends in one Mapped().
  void Map(uint64_t offset);

 private:
  void Encode(ClientRequest& request) override;
  void OnReply(const ClientReply& reply) override;
  void OnFailure(const ClientError& error) override;

  ClientSession& session_;
  Owner& owner_;
  const ClientFile* file_ = nullptr;
  uint64_t end_ = 0;
  uint64_t min_hole_ = 0;
  // Bytes of holes that were saved. Each search for the end of some data spends `min_hole_` of
  // them; without that much, `stride_` bytes are read unasked.
  uint64_t credit_ = 0;
  uint64_t stride_ = 0;
  FileRange hole_;
  DataContent4 wanted_ = DataContent4::kData;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_INTERNAL_SPARSE_MAPPER_H_
