#include "examples/sparse_copy/copy.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "examples/common/program.h"
#include "examples/sparse_copy/file_server.h"
#include "nfsxdr/interop/status.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/transfer/status.h"

namespace nfsxdr::examples {
namespace {

Error AskFor(XdrBuf& buf, uint32_t xid, ReadOp op, uint64_t offset, uint32_t count) {
  const auto ask = [&](const auto& read) {
    return EncodeCall(buf, {.xid = xid}, Sequence4Args{.sequenceid = xid}, Putfh4Args{"the file"},
                      read);
  };
  return op == ReadOp::kRead ? ask(Read4Args{.offset = offset, .count = count})
                             : ask(ReadPlus4Args{.offset = offset, .count = count});
}

// Replaces `segments` with those of the reply, which they borrow, and returns where to read next.
absl::StatusOr<uint64_t> Take(const Bytes& reply, uint32_t xid, ReadOp op, FileRange range,
                              std::vector<Segment>& segments) {
  segments.clear();
  if (op == ReadOp::kReadPlus) {
    // The caller judges an empty reply against the file's size itself.
    ReadPlusWalk read(range, /*file_size=*/0,
                      [&](const Segment& segment) { segments.push_back(segment); });
    RETURN_IF_ERROR(ToStatus(DecodeReply(reply, xid, Sequence4Res(), Putfh4Res(), read)));
    return read.next_offset();
  }
  Read4Res read;
  RETURN_IF_ERROR(ToStatus(DecodeReply(reply, xid, Sequence4Res(), Putfh4Res(), read)));
  const Bytes data = read.if_resok4()->data.Slice(0, range.length);
  if (!data.empty()) segments.push_back({range.offset, data.size(), /*is_hole=*/false, data});
  return range.offset + data.size();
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
    const auto xid = static_cast<uint32_t>(++traffic.calls);
    RETURN_IF_ERROR(ToStatus(AskFor(call, xid, options.op, offset, options.read_size)));
    ASSIGN_OR_RETURN(const Bytes request, Carry(call.bytes(), options.calls, traffic));
    ASSIGN_OR_RETURN(const Bytes answer, server.Respond(request));
    ASSIGN_OR_RETURN(const Bytes reply, Carry(answer, options.replies, traffic));
    ASSIGN_OR_RETURN(
        const uint64_t next,
        Within(source.path(), Take(reply, xid, options.op, {offset, options.read_size}, segments)));

    RETURN_IF_ERROR(source.CheckUnchanged());
    if ((next == offset && offset < source.size()) || next > source.size()) {
      return absl::DataLossError(absl::StrFormat(
          "%s: does not hold the %d bytes that its size says", source.path(), source.size()));
    }
    CountSegments(segments, traffic);
    RETURN_IF_ERROR(sink.Land(segments, report));
    // A hole may reach far past the request, and none of it needs asking for.
    const uint64_t landed = std::min(next, offset + options.read_size);
    offset = next;
    report.AddHole({landed, offset - landed});
    report.ShowProgress();
  } while (offset < source.size());
  traffic.read_wire_bytes = WireBytesOfRead(source.size(), options.read_size, call.size());
  return absl::OkStatus();
}

}  // namespace nfsxdr::examples
