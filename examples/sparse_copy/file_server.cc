#include "examples/sparse_copy/file_server.h"

#include "nfsxdr/interop/status.h"
#include "nfsxdr/posix/file_source.h"

namespace nfsxdr::examples {

FileServer::FileServer(int fd, uint32_t max_read) : fd_(fd), page_(max_read) {}

absl::StatusOr<Bytes> FileServer::Answer(const Bytes& message) {
  constexpr RpcService kNfs = {
      .program = kNfs4Program, .versions = {kNfsV4, kNfsV4}, .last_procedure = kNfsproc4Compound};
  Decoder decoder(message);
  CallHeader call;
  ReplyHeader header;
  if (ScreenCall(decoder, kNfs, call, header) == CallVerdict::kDrop) {
    return absl::InvalidArgumentError("not an RPC call");
  }

  const iovec pages[] = {{page_.data(), page_.size()}};
  XdrBuf buf({.scratch = scratch_, .fragments = fragments_, .pages = pages});
  Encoder encoder(buf);
  const auto mark = BeginRecord(encoder);
  encoder.Put(header);
  if (header.ok() && call.proc == kNfsproc4Compound) RunCompound(decoder, encoder);
  if (!FinishRecord(encoder, mark)) return ToStatus(encoder.error());
  return buf.bytes();
}

// With one client and one file, there is no slot to check and no filehandle to look up.
void FileServer::RunCompound(Decoder& request, Encoder& reply) const {
  FileSource source(fd_);
  CompoundServer compound(request, reply);
  while (const NfsArgop4* op = compound.Next()) {
    if (const auto* sequence = op->if_sequence()) {
      compound.Reply(Sequence4Res::Ok({.sessionid = sequence->sessionid,
                                       .sequenceid = sequence->sequenceid,
                                       .slotid = sequence->slotid}));
    } else if (op->if_putfh() != nullptr) {
      compound.Reply(Putfh4Res{Nfsstat4::kOk});
    } else if (const auto* read_plus = op->if_read_plus()) {
      compound.EndResult(EncodeReadPlus(compound.BeginResult(), *read_plus, source));
    } else if (const auto* read = op->if_read()) {
      compound.EndResult(EncodeRead(compound.BeginResult(), *read, source));
    } else {
      compound.Fail(Nfsstat4::kNotsupp);
    }
  }
  compound.Finish();
}

}  // namespace nfsxdr::examples
