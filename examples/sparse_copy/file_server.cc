#include "examples/sparse_copy/file_server.h"

#include <utility>

namespace nfsxdr::examples {

FileServer::FileServer(FileSource file, uint32_t max_read)
    : file_(std::move(file)), page_(max_read) {}

absl::StatusOr<Bytes> FileServer::Respond(const Bytes& message) {
  const iovec pages[] = {{page_.data(), page_.size()}};
  XdrBuf reply({.scratch = scratch_, .fragments = fragments_, .pages = pages});
  if (ServerCall(reply).Serve(message, *this) != Served::kReply)
    return absl::InvalidArgumentError("not an RPC call");
  return reply.bytes();
}

Sequence4Res FileServer::On(const Sequence4Args& args) {
  return Sequence4Res::Ok(
      {.sessionid = args.sessionid, .sequenceid = args.sequenceid, .slotid = args.slotid});
}

}  // namespace nfsxdr::examples
