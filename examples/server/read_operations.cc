// READ, READ_PLUS and SEEK.
#include <algorithm>
#include <array>
#include <cstdint>

#include "examples/server/file_attributes.h"
#include "examples/server/operations.h"
#include "nfsxdr/nfs4/read_builder.h"
#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/nfs4/segment_writer.h"
#include "nfsxdr/posix/file_source.h"

namespace nfsxdr::server {
namespace {

// For less, a copy is as fast as the extra system calls.
constexpr uint32_t kMinSendfileSize = 32 << 10;

// The part of a request that lies inside the file, as the transport would send it.
ExternalPayload PayloadOf(const OpenFile& file, uint64_t file_size, uint64_t offset,
                          uint32_t count) {
  const uint64_t left = file_size - std::min(offset, file_size);
  return {file.fd(), offset, static_cast<uint32_t>(std::min<uint64_t>(count, left))};
}

// sendfile reads after the COMPOUND is over: it would show a later operation's changes, and the
// reply cache cannot hold it.
bool CanSendfile(const Request& request, const ExternalPayload& payload) {
  return request.service.options.read == Sending::kSendfile && payload.length >= kMinSendfileSize &&
         request.at_last_operation() && !request.cache_reply;
}

void Lend(Request& request, const OpenFilePtr& file) {
  request.channel.lent_file = file;
  ++request.counters.sendfiles;
}

// Notices a long run of written zeros as soon as it starts, and not only at the next scan.
bool StartsWithZeros(const ExternalPayload& payload) {
  std::array<uint64_t, 32> start = {};
  return pread(static_cast<int>(payload.handle), start.data(), sizeof start,
               static_cast<off_t>(payload.offset)) <= 0 ||
         start == decltype(start){};
}

Nfsstat4 ReadAndScan(Request& request, const ReadPlus4Args& args, OpenFile& file,
                     FileSource& source, uint64_t file_size) {
  DataSlot slots[Ring::kMaxSlots];
  ReadPlusBuilder builder(request.out, args, file_size, slots, request.service.options.policy);
  builder.AddHolesOf(source);
  request.ring.Read(file, builder.Reserve());
  return builder.Commit();
}

}  // namespace

Nfsstat4 Read(Request& request, const Read4Args& args) {
  OpenFilePtr file;
  RETURN_IF_FAILED(FileForIo(request, args.stateid, /*to_write=*/false, file));
  const ReadSource::Size size = FileSource(file->fd()).GetSize();
  RETURN_IF_FAILED(size.status);

  const size_t start = request.out.size();
  const ExternalPayload payload = PayloadOf(*file, size.bytes, args.offset, args.count);
  if (CanSendfile(request, payload)) {
    RETURN_IF_FAILED(EncodeRead(request.out, args, size.bytes, payload));
    Lend(request, file);
  } else {
    ReadBuilder builder(request.out, args, size.bytes);
    if (builder.slot().size() != 0) request.ring.Read(*file, {&builder.slot(), 1});
    RETURN_IF_FAILED(builder.Commit());
  }
  ++request.counters.reads;
  request.counters.read_bytes += request.out.size() - start;
  return Nfsstat4::kOk;
}

// Zeros may always be sent as data, so skipping the scan of a file that seems dense is safe.
Nfsstat4 ReadPlus(Request& request, const ReadPlus4Args& args) {
  OpenFilePtr file;
  RETURN_IF_FAILED(FileForIo(request, args.stateid, /*to_write=*/false, file));
  FileSource source(file->fd());
  const ReadSource::Size size = source.GetSize();
  RETURN_IF_FAILED(size.status);

  const size_t start = request.out.size();
  const ExternalPayload payload = PayloadOf(*file, size.bytes, args.offset, args.count);
  const bool could_lend = source.fully_allocated() && CanSendfile(request, payload);
  if (could_lend && file->scan_hint().MaySkipScan(ChangeOf(file->node())) &&
      !StartsWithZeros(payload)) {
    SegmentWriter segments(request.out, args, size.bytes);
    segments.AppendData(payload);
    RETURN_IF_FAILED(segments.Finish());
    Lend(request, file);
  } else {
    // A reply that is cut short by its limit leaves no room, and one with holes leaves some.
    const size_t if_dense = std::min<size_t>(payload.length, request.out.room() & ~size_t{3});
    RETURN_IF_FAILED(ReadAndScan(request, args, *file, source, size.bytes));
    if (could_lend) file->scan_hint().RecordScan(request.out.size() - start < if_dense);
  }
  ++request.counters.read_pluses;
  request.counters.read_bytes += request.out.size() - start;
  return Nfsstat4::kOk;
}

Nfsstat4 Seek(Request& request, const Seek4Args& args) {
  OpenFilePtr file;
  RETURN_IF_FAILED(FileForIo(request, args.stateid, /*to_write=*/false, file));
  const Seek4Res result = FileSource(file->fd()).Seek(args);
  RETURN_IF_FAILED(result.status());
  return Succeed(request, *result.if_resok4());
}

}  // namespace nfsxdr::server
