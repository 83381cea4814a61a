#include "examples/client/seek_map.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "examples/common/program.h"

namespace nfsxdr::examples {
namespace {

// Where the next `what` starts, or the file's size if there is none.
absl::StatusOr<uint64_t> Seek(const RemoteFile& file, uint64_t offset, DataContent4 what) {
  const uint64_t size = file.info().size;
  const auto results =
      file.session().Call(Putfh4Args{file.handle()}, Seek4Args{file.stateid(), offset, what});
  // Servers say "no more data" in both of these ways.
  if (Nfsstat4Of(results.status()) == Nfsstat4::kNxio) return size;
  if (!results.ok()) return results.status();
  const SeekRes4& found = std::get<SeekRes4>(*results);
  if (found.eof) return size;
  if (found.offset < offset) return absl::DataLossError("the server went backwards");
  return std::min(found.offset, size);
}

}  // namespace

absl::StatusOr<bool> MapBySeeking(const RemoteFile& file, Report& report) {
  if (file.session().minor_version() < 2) return false;
  const uint64_t wire_before = file.session().connection().wire_bytes();
  Traffic& traffic = report.traffic();
  bool in_hole = true;
  for (uint64_t offset = 0; offset < file.info().size; in_hole = !in_hole) {
    RETURN_IF_ERROR(CheckInterrupt());
    auto end = Seek(file, offset, in_hole ? DataContent4::kData : DataContent4::kHole);
    const bool first = traffic.calls == 0;
    const auto status = Nfsstat4Of(end.status());
    if (first && (status == Nfsstat4::kNotsupp || status == Nfsstat4::kOpIllegal)) return false;
    if (!first && end.ok() && *end == offset) {
      end = absl::DataLossError("the server makes no progress");
    }
    if (!end.ok()) return Within(absl::StrFormat("SEEK from offset %d", offset), end.status());

    ++traffic.calls;
    if (const FileRange extent = {offset, *end - offset}; extent.length != 0) {
      in_hole ? report.AddHole(extent) : report.AddData(extent);
      ++(in_hole ? traffic.hole_segments : traffic.data_segments);
    }
    offset = *end;
    report.ShowProgress();
  }
  traffic.op = "SEEK";
  traffic.wire_bytes = file.session().connection().wire_bytes() - wire_before;
  // "No more data" is also the answer past the end of a file that has been truncated.
  RETURN_IF_ERROR(file.CheckUnchanged());
  return true;
}

}  // namespace nfsxdr::examples
