#include <algorithm>
#include <vector>

#include "nfsxdr/transfer/read_op.h"
#include "nfsxdr/transfer/steps.h"

namespace nfsxdr::transfer {

absl::Status Download(RemoteFile& file, const FileInfo& before, const SparseReadOptions& how,
                      Sink& sink, Report& report) {
  const RemoteStats at_start = file.client().stats();
  const uint32_t read_size = file.state().read_size();
  absl::Status landed;
  const auto land = [&](const Segment& run) {
    landed = sink.Land({&run, 1}, report);
    report.ShowProgress();
    return landed.ok();
  };
  const ClientError error = file.ForEachRun(land, {0, before.size}, how);
  RETURN_IF_ERROR(landed);
  RETURN_IF_ERROR(Checked(error));

  const ReadStats& stats = file.read_stats();
  const RemoteStats at_end = file.client().stats();
  const uint64_t sent = at_end.bytes_sent - at_start.bytes_sent;
  Traffic& traffic = report.traffic();
  traffic = {.op = stats.method == ReadMethod::kReadPlus ? "READ_PLUS" : "READ",
             .calls = stats.read_plus_calls + stats.seek_calls + stats.read_calls,
             .data_segments = stats.data_segments,
             .hole_segments = stats.hole_segments,
             .calls_by_op = {{"READ_PLUS", stats.read_plus_calls},
                             {"SEEK", stats.seek_calls},
                             {"READ", stats.read_calls}},
             .method = Name(stats.method),
             .fallback = how.read_plus ? stats.reason : "",
             .unproved = stats.unproved};
  CountServers(at_start, at_end, traffic);
  if (traffic.calls != 0) {
    traffic.read_wire_bytes = WireBytesOfRead(before.size, read_size, sent / traffic.calls);
  }
  return CheckUnchanged(file, before);
}

absl::StatusOr<bool> MapBySeeking(RemoteFile& file, const FileInfo& before,
                                  const SparseReadOptions& how, Report& report) {
  const ClientSession& session = file.client().session();
  if (session.minor_version() < 2) return false;
  const uint64_t wire_before = session.bytes_sent() + session.bytes_received();
  // Where each run ends. The first is a hole, which may be empty, and they alternate.
  std::vector<uint64_t> ends;
  uint64_t calls = 0;
  for (uint64_t offset = 0; offset < before.size; offset = ends.back()) {
    RETURN_IF_ERROR(CheckInterrupt());
    const auto end =
        file.Seek(offset, ends.size() % 2 == 0 ? DataContent4::kData : DataContent4::kHole, how);
    const Nfsstat4 status = end.error().status;
    if (status == Nfsstat4::kNotsupp || status == Nfsstat4::kOpIllegal) return false;
    RETURN_IF_ERROR(Checked(end.error()));
    if (!file.read_stats().unproved.empty()) return false;
    if (!ends.empty() && *end <= offset) {
      RETURN_IF_ERROR(CheckUnchanged(file, before));
      return absl::DataLossError("SEEK: the server makes no progress");
    }
    calls += file.read_stats().seek_calls;
    ends.push_back(std::min(*end, before.size));
  }
  Traffic& traffic = report.traffic();
  traffic = {.op = "SEEK",
             .calls = calls,
             .wire_bytes = session.bytes_sent() + session.bytes_received() - wire_before};
  uint64_t offset = 0;
  for (bool is_hole = true; const uint64_t end : ends) {
    if (const FileRange run = {offset, end - offset}; run.length != 0) {
      is_hole ? report.AddHole(run) : report.AddData(run);
      ++(is_hole ? traffic.hole_segments : traffic.data_segments);
    }
    offset = end;
    is_hole = !is_hole;
  }
  RETURN_IF_ERROR(CheckUnchanged(file, before));
  return true;
}

}  // namespace nfsxdr::transfer
