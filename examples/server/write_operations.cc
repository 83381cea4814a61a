// The operations that change a file.
#include <fcntl.h>

#include "examples/server/handler.h"
#include "nfsxdr/posix/payload_io.h"

namespace nfsxdr::server {

// Linux reports a failed write-back once and drops the pages, so a later sync would succeed.
Nfsstat4 Handler::Sync(StableHow4 how) {
  if (how == StableHow4::kUnstable) return Nfsstat4::kOk;
  const int fd = file_->fd.get();
  const Nfsstat4 status = StatusOf(how == StableHow4::kDataSync ? fdatasync(fd) : fsync(fd));
  if (status != Nfsstat4::kOk) ++service_.lost_writes;
  return status;
}

// The verifier is taken before the write, and in COMMIT after the sync, so that a loss between the
// two always shows.
Write4Res Handler::On(const Write4Args& args) {
  RETURN_IF_FAILED(OpenForIo(/*to_write=*/true));
  const Verifier4 verifier = service_.write_verifier();
  const WriteOutcome written = WriteAt(file_->fd.get(), args.offset, args.data);
  if (written.bytes == 0) {
    RETURN_IF_FAILED(StatusOfErrno(written.error));
  } else {
    service_.changes.Note(*file_);
  }
  RETURN_IF_FAILED(Sync(args.stable));
  worker_->counters.written_bytes += written.bytes;
  return Write4Res::Ok({static_cast<Count4>(written.bytes), args.stable, verifier});
}

Commit4Res Handler::On(const Commit4Args& args) {
  RETURN_IF_FAILED(RequireWritable());
  if (args.offset > UINT64_MAX - args.count) return Commit4Res(Nfsstat4::kInval);
  RETURN_IF_FAILED(OpenForIo(/*to_write=*/false));
  RETURN_IF_FAILED(Sync());
  return Commit4Res::Ok({service_.write_verifier()});
}

// The result names what was set, even if the rest then failed (RFC 5661 §18.30.3).
Setattr4Res Handler::On(const Setattr4Args& args) {
  RETURN_IF_FAILED(RequireWritable());
  AttributeChanges changes;
  RETURN_IF_FAILED(changes.Parse(args.obj_attributes, minor_version()));
  if (changes.size) RETURN_IF_FAILED(OpenForIo(/*to_write=*/true));
  Setattr4Res result;
  result.status = changes.ApplyTo(changes.size ? *file_ : node(), result.attrsset);
  if (!result.attrsset.empty()) service_.changes.Note(node());
  if (changes.size && result.status == Nfsstat4::kOk) result.status = Sync();
  return result;
}

// No COMMIT follows these, so they are stable at once. One that fails may have done a part.
Nfsstat4 Handler::Fallocate(int mode, uint64_t offset, uint64_t length) {
  RETURN_IF_FAILED(OpenForIo(/*to_write=*/true));
  if (offset > INT64_MAX || length > INT64_MAX - offset) return Nfsstat4::kFbig;
  const Nfsstat4 status = StatusOf(
      fallocate(file_->fd.get(), mode, static_cast<off_t>(offset), static_cast<off_t>(length)));
  service_.changes.Note(*file_);
  return status == Nfsstat4::kOk ? Sync() : status;
}

Nfsstat4 Handler::On(const Allocate4Args& args) { return Fallocate(0, args.offset, args.length); }

Nfsstat4 Handler::On(const Deallocate4Args& args) {
  return Fallocate(FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, args.offset, args.length);
}

}  // namespace nfsxdr::server
