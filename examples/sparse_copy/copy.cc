#include "examples/sparse_copy/copy.h"

#include <vector>

#include "absl/strings/str_format.h"
#include "examples/common/program.h"
#include "examples/common/status.h"
#include "examples/sparse_copy/file_server.h"
#include "nfsxdr/interop/status.h"
#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::examples {
namespace {

absl::StatusOr<PendingRead> EncodeCall(XdrBuf& buf, uint32_t serial, ReadOp op, FileRange range) {
  Encoder encoder(buf);
  const auto mark = BeginRecord(encoder);
  encoder.Put(
      CallHeader{.xid = serial, .prog = kNfs4Program, .vers = kNfsV4, .proc = kNfsproc4Compound});
  CompoundClient compound(encoder);
  compound.Add(Sequence4Args{.sequenceid = serial});
  compound.Add(Putfh4Args{"the file"});
  const PendingRead read = AddRead(compound, op, /*stateid=*/{}, range);
  if (!FinishRecord(encoder, mark)) return ToStatus(encoder.error());
  return read;
}

absl::StatusOr<ReadOutcome> DecodeReply(const Bytes& message, const PendingRead& read,
                                        std::vector<Segment>& segments) {
  Decoder decoder(message);
  ReplyHeader header;
  if (!decoder.Get(header)) return ToStatus(decoder.error());
  RETURN_IF_ERROR(ToStatus(header));
  CompoundReply reply(decoder);
  return TakeRead(read, reply, decoder, segments);
}

// Stands in for the network: counts a record, saves it if asked to, and hands over its message.
absl::StatusOr<Bytes> Carry(const Bytes& record, OutputFile* saved, Traffic& traffic) {
  traffic.wire_bytes += record.size();
  if (saved != nullptr) RETURN_IF_ERROR(saved->Append(record));
  return record.Slice(kRecordMarkSize);
}

}  // namespace

absl::Status Copy(const InputFile& source, const CopyOptions& options, Sink& sink, Report& report) {
  FileServer server(FileSource(source.fd(), {.trust_seeks = options.trust_seeks}),
                    options.read_size);
  Traffic& traffic = report.traffic();
  traffic.op = NameOf(options.op);
  InlineXdrBuf<256> call;
  std::vector<Segment> segments;
  uint64_t offset = 0;
  do {
    RETURN_IF_ERROR(CheckInterrupt());
    ASSIGN_OR_RETURN(const PendingRead read,
                     EncodeCall(call, static_cast<uint32_t>(++traffic.calls), options.op,
                                {offset, options.read_size}));
    ASSIGN_OR_RETURN(const Bytes request, Carry(call.bytes(), options.calls, traffic));
    ASSIGN_OR_RETURN(const Bytes answer, server.Respond(request));
    ASSIGN_OR_RETURN(const Bytes reply, Carry(answer, options.replies, traffic));
    ASSIGN_OR_RETURN(const ReadOutcome outcome,
                     Within(source.path(), DecodeReply(reply, read, segments)));

    RETURN_IF_ERROR(source.CheckUnchanged());
    if ((outcome.bytes == 0 && offset < source.size()) || outcome.next_offset > source.size()) {
      return absl::DataLossError(absl::StrFormat(
          "%s: does not hold the %d bytes that its size says", source.path(), source.size()));
    }
    CountSegments(segments, traffic);
    RETURN_IF_ERROR(sink.Land(segments, report));
    // A hole may reach far past the request, and none of it needs asking for.
    const uint64_t landed = offset + outcome.bytes;
    offset = outcome.next_offset;
    report.AddHole({landed, offset - landed});
    report.ShowProgress();
  } while (offset < source.size());
  traffic.read_wire_bytes = WireBytesOfRead(source.size(), options.read_size, call.size());
  return absl::OkStatus();
}

}  // namespace nfsxdr::examples
