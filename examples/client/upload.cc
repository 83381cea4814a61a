#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "examples/client/commands.h"
#include "examples/common/output_file.h"

namespace nfsxdr::examples {
namespace {

absl::Status Fill(const InputFile& source, const UploadOptions& options, RemoteFile& file,
                  Report& report) {
  const ClientSession& session = file.client().session();
  const uint64_t wire_before = session.bytes_sent() + session.bytes_received();
  Traffic& traffic = report.traffic();
  bool in_zeros = false;
  const auto draw = [&](FileRange run, bool is_zeros) {
    if (run.end() > source.size()) return;  // it has grown, which is an error below
    is_zeros ? report.AddHole(run) : report.AddData(run);
    if (is_zeros && !in_zeros) ++traffic.hole_segments;
    in_zeros = is_zeros;
    report.ShowProgress();
  };
  FileSource reader(source.fd(), options.reading);
  const ClientError error =
      file.CopyFrom(reader, {.pack_writes = options.pack_writes, .on_run = draw});
  RETURN_IF_ERROR(source.CheckUnchanged());
  traffic.op = "WRITE";
  traffic.sessions = session.sessions_made();
  traffic.calls = file.write_stats().calls;
  traffic.data_segments = file.write_stats().writes;
  traffic.wire_bytes = session.bytes_sent() + session.bytes_received() - wire_before;
  return Checked(error.kind == ClientError::Kind::kSource ? error.Within(source.path()) : error);
}

}  // namespace

absl::Status Upload(const InputFile& source, const UploadOptions& options, RemoteClient& client,
                    Report& report) {
  const bool in_place = options.in_place;
  const ClientOr<FileInfo> old = client.Stat("");
  if (old.error().status != Nfsstat4::kNoent) {
    RETURN_IF_ERROR(Checked(old.error()));
    if (old->type == NfsFtype4::kDir) return absl::InvalidArgumentError("is a directory");
    if (old->type != NfsFtype4::kReg) return absl::InvalidArgumentError("is not a regular file");
  }
  const uint32_t permissions = old.ok() ? old->mode & 0777 : source.permissions();
  const std::string path = in_place ? "" : "../" + TemporaryName();
  const auto create = in_place ? OpenMode::Create::kIfMissing : OpenMode::Create::kExclusive;
  absl::Cleanup remove = [&] {
    if (!in_place && client.connected()) static_cast<void>(client.Remove(path));
  };
  {
    ASSIGN_OR_RETURN(
        RemoteFile file,
        Checked(client.Open(path, {.read = false, .create = create, .permissions = 0600})));
    RETURN_IF_ERROR(Fill(source, options, file, report));
    if (!in_place || !old.ok()) RETURN_IF_ERROR(Checked(file.SetPermissions(permissions)));
  }
  if (in_place) return absl::OkStatus();
  RETURN_IF_ERROR(CheckInterrupt());
  RETURN_IF_ERROR(Checked(client.Rename(path, "")));
  std::move(remove).Cancel();
  return absl::OkStatus();
}

}  // namespace nfsxdr::examples
