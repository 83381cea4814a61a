#include <sys/stat.h>

#include <cstdio>
#include <memory>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "nfsxdr/transfer/output_file.h"
#include "nfsxdr/transfer/steps.h"
#include "nfsxdr/xdr/printable.h"

namespace nfsxdr::transfer {
namespace {

void Count(const WriteStats& stats, Traffic& traffic) {
  traffic.calls += stats.calls;
  traffic.data_segments += stats.writes;
}

absl::Status FillFromPipe(const InputFile& source, SparseWriteOptions writing, RemoteFile& file,
                          Report& report) {
  // Each is committed, so they are large.
  constexpr size_t kPiece = 32 << 20;
  const auto buffer = std::make_unique_for_overwrite<std::byte[]>(kPiece);
  writing.holes = true;
  if (file.info().size != 0) RETURN_IF_ERROR(Checked(file.SetSize(0)));
  for (uint64_t offset = 0;; offset += kPiece) {
    ASSIGN_OR_RETURN(const size_t count, source.Fill({buffer.get(), kPiece}));
    report.GrowTo(offset + count);
    RETURN_IF_ERROR(Checked(file.Write(offset, Bytes(buffer.get(), count), writing)));
    Count(file.write_stats(), report.traffic());
    if (count < kPiece) return absl::OkStatus();
  }
}

absl::Status FillFromFile(const InputFile& source, const FileOptions& reading,
                          const SparseWriteOptions& writing, RemoteFile& file, Report& report) {
  FileSource reader(source.fd(), reading);
  const ClientError error = file.CopyFrom(reader, writing);
  RETURN_IF_ERROR(source.CheckUnchanged());
  Count(file.write_stats(), report.traffic());
  return Checked(error.kind == ClientError::Kind::kSource ? error.Within(source.path()) : error);
}

absl::Status Fill(const InputFile& source, const UploadOptions& options, RemoteFile& file,
                  Report& report) {
  const RemoteStats at_start = file.client().stats();
  Traffic& traffic = report.traffic();
  bool in_zeros = false;
  SparseWriteOptions writing = options.writing;
  writing.on_run = [&](FileRange run, bool is_zeros) {
    if (!source.is_pipe() && run.end() > source.size())
      return;  // it has grown, which is an error below
    is_zeros ? report.AddHole(run) : report.AddData(run);
    if (is_zeros && !in_zeros) ++traffic.hole_segments;
    in_zeros = is_zeros;
    report.ShowProgress();
  };
  RETURN_IF_ERROR(source.is_pipe() ? FillFromPipe(source, writing, file, report)
                                   : FillFromFile(source, options.reading, writing, file, report));
  traffic.op = "WRITE";
  CountServers(at_start, file.client().stats(), traffic);
  return absl::OkStatus();
}

uint32_t LessUmask(uint32_t permissions) {
  const mode_t mask = umask(0);
  umask(mask);
  return permissions & ~mask;
}

// The owner keeps access until the data is there, so that the file can be opened after a restart.
absl::Status FillNew(const InputFile& source, const UploadOptions& options, RemoteClient& client,
                     const std::string& path, Report& report) {
  const uint32_t wanted = LessUmask(source.permissions());
  const OpenMode mode = {
      .read = false, .create = OpenMode::Create::kExclusive, .permissions = wanted | 0600};
  ASSIGN_OR_RETURN(RemoteFile file, Checked(client.Open(path, mode)));
  // Where it has fewer than were asked for, the directory's default ACL has had its say.
  const uint32_t given = file.info().mode & 0777;
  RETURN_IF_ERROR(Fill(source, options, file, report));
  if ((given & ~wanted) == 0) return absl::OkStatus();
  const ClientError error = file.SetPermissions(wanted);
  if (error.kind != ClientError::Kind::kRefused) return Checked(error);
  report.EraseProgress();
  absl::FPrintF(stderr, "nfsxdr: warning: %s has the permissions %04o and not %04o: %s\n",
                Printable(client.path()), given, wanted, error.message);
  return absl::OkStatus();
}

// The new file is private until it has the old one's owner and group. A server that refuses every
// change of mode may still take one for a file that it creates.
absl::Status FillReplacement(const InputFile& source, const UploadOptions& options,
                             RemoteClient& client, const std::string& path, uint32_t old_mode,
                             Report& report) {
  ASSIGN_OR_RETURN(const NfsFh4 old, Checked(client.Find("")));
  OpenMode mode = {.read = false, .create = OpenMode::Create::kExclusive, .permissions = 0600};
  for (;; mode.permissions = old_mode) {
    {
      ASSIGN_OR_RETURN(RemoteFile file, Checked(client.Open(path, mode)));
      bool same_owner = false;
      absl::Status copied = CopyAccess(old, file, same_owner);
      if (copied.ok()) return Fill(source, options, file, report);
      if (!same_owner || mode.permissions == old_mode) return copied;
    }
    RETURN_IF_ERROR(Checked(client.Remove(path)));
  }
}

}  // namespace

absl::Status Upload(const InputFile& source, const UploadOptions& options, RemoteClient& client,
                    Report& report) {
  const ClientOr<FileInfo> old = client.Stat("", /*follow=*/options.in_place);
  if (old.error().status != Nfsstat4::kNoent) {
    RETURN_IF_ERROR(Checked(old.error()));
    if (old->type == NfsFtype4::kDir) return absl::InvalidArgumentError("is a directory");
    if (old->type == NfsFtype4::kLnk) return CannotReplace("it is a symbolic link");
    if (old->type != NfsFtype4::kReg) return absl::InvalidArgumentError("is not a regular file");
  }
  if (options.in_place && !old.ok()) return FillNew(source, options, client, "", report);
  if (options.in_place) {
    ASSIGN_OR_RETURN(RemoteFile file, Checked(client.Open("", {.read = false, .write = true})));
    return Fill(source, options, file, report);
  }
  if (old.ok() && old->links > 1) return CannotReplace("it has other names");

  const std::string path = "../" + TemporaryName();
  absl::Cleanup remove = [&] {
    if (client.connected()) static_cast<void>(client.Remove(path));
  };
  RETURN_IF_ERROR(old.ok()
                      ? FillReplacement(source, options, client, path, old->mode & 0777, report)
                      : FillNew(source, options, client, path, report));
  RETURN_IF_ERROR(CheckInterrupt());
  RETURN_IF_ERROR(Checked(client.Rename(path, "")));
  std::move(remove).Cancel();
  return absl::OkStatus();
}

}  // namespace nfsxdr::transfer
