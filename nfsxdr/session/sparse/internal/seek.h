// ProvenSeek: SEEK, with the proofs that a hole needs before its bytes may be taken for zeros.
//
// A server's SEEK may miss data that it has only in memory, as Linux's does on FUSE, so a COMMIT
// goes first. And some servers say "no more data" to every SEEK, so that answer counts only if the
// server also finds a hole right there.
#ifndef NFSXDR_SESSION_SPARSE_INTERNAL_SEEK_H_
#define NFSXDR_SESSION_SPARSE_INTERNAL_SEEK_H_

#include <cstdint>
#include <string_view>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/session/client_file.h"

namespace nfsxdr::internal {

class ProvenSeek : private ClientCall {
 public:
  struct Place {
    // Of what was wanted; `file_size` if there is none. Without proof, all is taken for data.
    uint64_t offset = 0;
    uint64_t file_size = 0;
    std::string_view unproved{};  // why a hole was not believed, if so
  };

  explicit ProvenSeek(ClientSession& session) : session_(session) {}

  // For searches in `range`, which see at least what was written before this call.
  void Prepare(const ClientFile& file, FileRange range, bool trusts);
  // Ends in one Found().
  void Find(DataContent4 wanted, uint64_t from);
  // Makes that come sooner, perhaps with an error.
  void Withdraw() { session_.Withdraw(*this); }

 protected:
  const ClientFile& file() const { return *file_; }
  DataContent4 wanted() const { return wanted_; }

 private:
  enum class Commit : uint8_t { kDue, kDone, kRefused };

  virtual void CountSeek() = 0;
  virtual void Found(const ClientOr<Place>& place) = 0;

  void Encode(ClientRequest& request) override;
  void OnReply(const ClientReply& reply) override;
  void OnFailure(const ClientError& error) override;
  void Judge(uint64_t found, uint64_t size);

  ClientSession& session_;
  const ClientFile* file_ = nullptr;
  FileRange range_;
  bool trusts_ = false;
  Commit commit_ = Commit::kDue;
  DataContent4 wanted_ = DataContent4::kData;
  uint64_t from_ = 0;
  bool confirming_end_ = false;  // the server has found no data, and is asked for a hole
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SPARSE_INTERNAL_SEEK_H_
