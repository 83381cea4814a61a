// READ, READ_PLUS and SEEK.
#include "examples/server/operations.h"
#include "nfsxdr/nfs4/read_builder.h"
#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/posix/file_source.h"

namespace nfsxdr::server {
namespace {

// Lent data is read after the COMPOUND is over: it would show a later operation's changes, and the
// reply cache cannot hold it.
bool MayLend(const Request& request) {
  return request.service.options.read == Sending::kSendfile && request.at_last_operation() &&
         !request.cache_reply;
}

FileSource SourceOf(const Request& request, const OpenFile& file) {
  return FileSource(file.fd(), {.trust_seeks = request.service.options.trust_seeks,
                                .zero_copy = MayLend(request),
                                .slow_link = request.channel.slow_link});
}

Nfsstat4 Encode(Request& request, const Read4Args& args, OpenFile& file) {
  FileSource source = SourceOf(request, file);
  if (MayLend(request)) return EncodeRead(request.out, args, source);
  const ReadSource::Size size = source.GetSize();
  RETURN_IF_FAILED(size.status);
  ReadBuilder builder(request.out, args, size.bytes);
  if (builder.slot().size() != 0) request.ring.Read(file, {&builder.slot(), 1});
  return builder.Commit();
}

Nfsstat4 Encode(Request& request, const ReadPlus4Args& args, OpenFile& file) {
  const ReadPlusPolicy& policy = request.service.options.policy;
  FileSource source = SourceOf(request, file);
  if (MayLend(request)) return EncodeReadPlus(request.out, args, source, policy);
  const ReadSource::Size size = source.GetSize();
  RETURN_IF_FAILED(size.status);
  DataSlot slots[Ring::kMaxSlots];
  ReadPlusBuilder builder(request.out, args, size.bytes, slots, policy);
  builder.AddHolesOf(source);
  request.ring.Read(file, builder.Reserve());
  return builder.Commit();
}

template <class Args>
Nfsstat4 Answer(Request& request, const Args& args, uint64_t& counter) {
  OpenFilePtr file;
  RETURN_IF_FAILED(FileForIo(request, args.stateid, /*to_write=*/false, file));
  const size_t start = request.out.size();
  RETURN_IF_FAILED(Encode(request, args, *file));
  if (MayLend(request)) request.channel.lent_file = file;
  ++counter;
  request.counters.read_bytes += request.out.size() - start;
  return Nfsstat4::kOk;
}

}  // namespace

Nfsstat4 Read(Request& request, const Read4Args& args) {
  return Answer(request, args, request.counters.reads);
}

Nfsstat4 ReadPlus(Request& request, const ReadPlus4Args& args) {
  return Answer(request, args, request.counters.read_pluses);
}

Nfsstat4 Seek(Request& request, const Seek4Args& args) {
  OpenFilePtr file;
  RETURN_IF_FAILED(FileForIo(request, args.stateid, /*to_write=*/false, file));
  const Seek4Res result = SourceOf(request, *file).Seek(args);
  RETURN_IF_FAILED(result.status());
  return Succeed(request, *result.if_resok4());
}

}  // namespace nfsxdr::server
