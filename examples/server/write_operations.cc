// The operations that change a file.
#include <fcntl.h>

#include "examples/server/file_attributes.h"
#include "examples/server/operations.h"
#include "nfsxdr/posix/payload_io.h"

namespace nfsxdr::server {
namespace {

// Linux reports a failed write-back once and drops the pages, so a later sync would succeed.
Nfsstat4 Sync(Request& request, const OpenFile& file, StableHow4 how = StableHow4::kFileSync) {
  if (how == StableHow4::kUnstable) return Nfsstat4::kOk;
  const Nfsstat4 status =
      StatusOf(how == StableHow4::kDataSync ? fdatasync(file.fd()) : fsync(file.fd()));
  if (status != Nfsstat4::kOk) ++request.service.write_epoch;
  return status;
}

// No COMMIT follows these, so they are stable at once.
template <class Args>
Nfsstat4 Fallocate(Request& request, const Args& args, int mode) {
  OpenFilePtr file;
  RETURN_IF_FAILED(FileForIo(request, args.stateid, /*to_write=*/true, file));
  if (args.offset > INT64_MAX || args.length > INT64_MAX - args.offset) return Nfsstat4::kFbig;
  RETURN_IF_FAILED(StatusOf(fallocate(file->fd(), mode, static_cast<off_t>(args.offset),
                                      static_cast<off_t>(args.length))));
  return Sync(request, *file);
}

}  // namespace

// The verifier is taken before the write, and in COMMIT after the sync, so that a loss between the
// two always shows.
Nfsstat4 Write(Request& request, const Write4Args& args) {
  OpenFilePtr file;
  RETURN_IF_FAILED(FileForIo(request, args.stateid, /*to_write=*/true, file));
  const Verifier4 verifier = request.service.write_verifier();
  const WriteOutcome written = WriteAt(file->fd(), args.offset, args.data);
  if (written.bytes == 0) RETURN_IF_FAILED(StatusOfErrno(written.error));
  RETURN_IF_FAILED(Sync(request, *file, args.stable));
  request.counters.written_bytes += written.bytes;
  return Succeed(request, Write4Resok{static_cast<Count4>(written.bytes), args.stable, verifier});
}

Nfsstat4 Commit(Request& request, const Commit4Args& args) {
  if (args.offset > UINT64_MAX - args.count) return Nfsstat4::kInval;
  OpenFilePtr file;
  RETURN_IF_FAILED(FileForIo(request, Stateid4{}, /*to_write=*/false, file));
  RETURN_IF_FAILED(Sync(request, *file));
  return Succeed(request, Commit4Resok{request.service.write_verifier()});
}

Nfsstat4 Setattr(Request& request, const Setattr4Args& args) {
  AttributeChanges changes;
  RETURN_IF_FAILED(changes.Parse(args.obj_attributes, request.compound.minor_version()));
  if (changes.size) {
    OpenFilePtr file;
    RETURN_IF_FAILED(FileForIo(request, args.stateid, /*to_write=*/true, file));
    RETURN_IF_FAILED(StatusOf(ftruncate(file->fd(), *changes.size)));
    RETURN_IF_FAILED(Sync(request, *file));
  }
  RETURN_IF_FAILED(changes.ApplyTo(request.node()));
  return Succeed(request, changes.mask);
}

Nfsstat4 Allocate(Request& request, const Allocate4Args& args) {
  return Fallocate(request, args, 0);
}

Nfsstat4 Deallocate(Request& request, const Deallocate4Args& args) {
  return Fallocate(request, args, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE);
}

}  // namespace nfsxdr::server
