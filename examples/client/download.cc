#include "examples/client/commands.h"
#include "examples/common/read_op.h"

namespace nfsxdr::examples {

absl::Status Download(RemoteFile& file, const SparseReadOptions& how, Sink& sink, Report& report) {
  const ClientSession& session = file.client().session();
  const uint64_t sent_before = session.bytes_sent();
  const uint64_t received_before = session.bytes_received();
  absl::Status landed;
  const auto land = [&](const Segment& run) {
    landed = sink.Land({&run, 1}, report);
    report.ShowProgress();
    return landed.ok();
  };
  const ClientError error = file.ForEachRun(land, {0, file.info().size}, how);
  RETURN_IF_ERROR(landed);
  RETURN_IF_ERROR(Checked(error));

  const ReadStats& stats = file.read_stats();
  const uint64_t sent = session.bytes_sent() - sent_before;
  Traffic& traffic = report.traffic();
  traffic = {.op = stats.method == ReadMethod::kReadPlus ? "READ_PLUS" : "READ",
             .calls = stats.read_plus_calls + stats.seek_calls + stats.read_calls,
             .wire_bytes = sent + session.bytes_received() - received_before,
             .data_segments = stats.data_segments,
             .hole_segments = stats.hole_segments,
             .calls_by_op = {{"READ_PLUS", stats.read_plus_calls},
                             {"SEEK", stats.seek_calls},
                             {"READ", stats.read_calls}},
             .method = Name(stats.method),
             .fallback = how.read_plus ? stats.reason : "",
             .sessions = session.sessions_made()};
  if (traffic.calls != 0) {
    traffic.read_wire_bytes =
        WireBytesOfRead(file.info().size, file.state().read_size(), sent / traffic.calls);
  }
  return CheckUnchanged(file);
}

absl::StatusOr<bool> MapBySeeking(RemoteFile& file, Report& report) {
  const ClientSession& session = file.client().session();
  if (session.minor_version() < 2) return false;
  const uint64_t wire_before = session.bytes_sent() + session.bytes_received();
  Traffic& traffic = report.traffic();
  bool in_hole = true;
  for (uint64_t offset = 0; offset < file.info().size; in_hole = !in_hole) {
    RETURN_IF_ERROR(CheckInterrupt());
    const auto end = file.Seek(offset, in_hole ? DataContent4::kData : DataContent4::kHole);
    const bool first = traffic.calls == 0;
    const Nfsstat4 status = end.error().status;
    if (first && (status == Nfsstat4::kNotsupp || status == Nfsstat4::kOpIllegal)) return false;
    RETURN_IF_ERROR(Checked(end.error()));
    if (!first && *end == offset) return absl::DataLossError("SEEK: the server makes no progress");

    ++traffic.calls;
    if (const FileRange extent = {offset, *end - offset}; extent.length != 0) {
      in_hole ? report.AddHole(extent) : report.AddData(extent);
      ++(in_hole ? traffic.hole_segments : traffic.data_segments);
    }
    offset = *end;
    report.ShowProgress();
  }
  traffic.op = "SEEK";
  traffic.wire_bytes = session.bytes_sent() + session.bytes_received() - wire_before;
  // "No more data" is also the answer past the end of a file that has been truncated.
  RETURN_IF_ERROR(CheckUnchanged(file));
  return true;
}

}  // namespace nfsxdr::examples
