#include "nfsxdr/session/sparse/internal/seek.h"

#include <algorithm>
#include <string>

namespace nfsxdr::internal {
namespace {

// Where the thing that SEEK was asked for from `offset` starts; `size` if there is none.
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

}  // namespace

void ProvenSeek::Prepare(const ClientFile& file, FileRange range, bool trusts) {
  file_ = &file;
  range_ = range;
  trusts_ = trusts;
  commit_ = trusts ? Commit::kDone : Commit::kDue;
}

void ProvenSeek::Find(DataContent4 wanted, uint64_t from) {
  wanted_ = wanted;
  from_ = from;
  confirming_end_ = false;
  session_.Submit(*this, Effect::kNone, file_);
}

void ProvenSeek::Encode(ClientRequest& request) {
  CountSeek();
  request.Add(Putfh4Args{file_->handle()});
  if (commit_ == Commit::kDue) {
    // A count of zero reaches to the end of the file.
    request.Add(Commit4Args{range_.offset,
                            range_.length > UINT32_MAX ? 0 : static_cast<Count4>(range_.length)});
  }
  request.Add(Getattr4Args{{Attr::kType, Attr::kSize}},
              Seek4Args{file_->stateid(), from_, confirming_end_ ? DataContent4::kHole : wanted_});
}

void ProvenSeek::OnReply(const ClientReply& reply) {
  Decoder decoder(reply.body());
  CompoundReply results(decoder);
  uint32_t index = 2;
  if (commit_ == Commit::kDue) {
    const auto committed = results.Get(OpHandle<Commit4Args>{index++});
    if (!committed.executed()) return OnFailure(ClientError::Of(committed));
    commit_ = committed.ok() ? Commit::kDone : Commit::kRefused;
    // There may be no hole to prove, or no SEEK.
    if (!committed.ok()) return session_.Submit(*this, Effect::kNone, file_);
  }
  const ClientOr<FileInfo> info = InfoAt(results, index);
  if (!info.ok()) return OnFailure(info.error());
  const ClientOr<uint64_t> found =
      SeekAnswer(results.Get(OpHandle<Seek4Args>{index + 1}), from_, info->size);
  found.ok() ? Judge(*found, info->size) : OnFailure(found.error());
}

void ProvenSeek::Judge(uint64_t found, uint64_t size) {
  if (from_ >= size) return Found(Place{size, size});
  if (confirming_end_) {
    return Found(found == from_ ? Place{size, size}
                                : Place{from_, size, "the server's SEEK contradicts itself"});
  }
  const uint64_t if_all_is_data = wanted_ == DataContent4::kData ? from_ : size;
  if (found == if_all_is_data) return Found(Place{found, size});
  if (commit_ == Commit::kRefused) {
    return Found(Place{if_all_is_data, size,
                       "the server refuses COMMIT, without which its SEEK may miss data"});
  }
  confirming_end_ = found == size && !trusts_;
  confirming_end_ ? session_.Submit(*this, Effect::kNone, file_) : Found(Place{found, size});
}

void ProvenSeek::OnFailure(const ClientError& error) {
  Found(file_->Explain(error).Within("SEEK from offset " + std::to_string(from_)));
}

}  // namespace nfsxdr::internal
