#include "examples/client/upload.h"

#include <algorithm>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "examples/client/pipeline.h"
#include "examples/common/output_file.h"
#include "examples/common/program.h"
#include "nfsxdr/posix/file_source.h"

namespace nfsxdr::examples {
namespace {

class Writes final : public Transfer {
 public:
  Writes(const InputFile& source, const RemoteFile& file, Report& report)
      : source_(source), reader_(source.fd()), file_(file), report_(report) {}

  absl::StatusOr<FileRange> NextRange() override {
    if (next_ == data_end_ && next_ < source_.size()) FindData();
    const FileRange range = {next_, std::min<uint64_t>(file_.write_size(), data_end_ - next_)};
    next_ = range.end();
    return range;
  }

  // The file is read straight into the request's pages.
  absl::Status Ask(uint32_t, FileRange range, CompoundClient& compound, Encoder& encoder) override {
    write_ = compound.Begin<Write4Args>();
    WriteBuilder builder(
        encoder,
        {.stateid = file_.stateid(), .offset = range.offset, .stable = StableHow4::kUnstable},
        static_cast<uint32_t>(range.length));
    reader_.Read(builder.slot());
    const size_t size = builder.Commit();
    RETURN_IF_ERROR(source_.CheckUnchanged());
    if (size == range.length) return absl::OkStatus();
    return absl::DataLossError(
        absl::StrFormat("%s: cannot be read at offset %d", source_.path(), range.offset + size));
  }

  absl::StatusOr<uint64_t> Take(FileRange range, Reply& reply) override {
    const Result<Write4Res> result = reply.compound.Get(write_);
    absl::Status status = ToStatus(result);
    if (status.ok() && (result->count == 0 || result->count > range.length)) {
      status = absl::DataLossError(
          absl::StrFormat("the server wrote %d of %d bytes", result->count, range.length));
    }
    if (!status.ok()) return Within(absl::StrFormat("WRITE at offset %d", range.offset), status);
    RETURN_IF_ERROR(CheckVerifier(result->writeverf));
    report_.AddData({range.offset, result->count});
    ++report_.traffic().data_segments;
    return result->count;
  }

  absl::Status CheckVerifier(const Verifier4& verifier) {
    if (!verifier_) verifier_ = verifier;
    if (verifier == *verifier_) return absl::OkStatus();
    return absl::DataLossError("the server's write verifier changed, so it may have lost data");
  }

 private:
  // Where the next `what` starts, or the file's size if there is none.
  uint64_t Seek(uint64_t offset, DataContent4 what, uint64_t if_unknown) {
    const Seek4Res found = reader_.Seek({.offset = offset, .what = what});
    return found.if_resok4() != nullptr ? std::min(found.if_resok4()->offset, source_.size())
                                        : if_unknown;
  }

  void FindData() {
    const uint64_t begin = Seek(next_, DataContent4::kData, next_);
    const uint64_t end = Seek(begin, DataContent4::kHole, source_.size());
    if (const FileRange hole = {next_, begin - next_}; hole.length != 0) {
      report_.AddHole(hole);
      ++report_.traffic().hole_segments;
    }
    next_ = begin;
    data_end_ = end > begin ? end : source_.size();
  }

  const InputFile& source_;
  FileSource reader_;
  const RemoteFile& file_;
  Report& report_;
  uint64_t next_ = 0;
  uint64_t data_end_ = 0;
  OpHandle<Write4Args> write_;
  std::optional<Verifier4> verifier_;
};

// Those of the file that is to be replaced, or else `if_new`.
absl::StatusOr<uint32_t> ChoosePermissions(Session& session, const NfsFh4& directory,
                                           const std::string& name, uint32_t if_new) {
  const auto found =
      session.Call(Putfh4Args{directory}, Lookup4Args{name}, Getattr4Args{kFileInfoAttributes});
  if (Nfsstat4Of(found.status()) == Nfsstat4::kNoent) return if_new;
  RETURN_IF_ERROR(Within("LOOKUP " + name, found.status()));
  ASSIGN_OR_RETURN(const FileInfo old,
                   DecodeFileInfo(std::get<Getattr4Resok>(*found).obj_attributes));
  if (old.type == NfsFtype4::kDir) return absl::InvalidArgumentError("is a directory");
  if (old.type != NfsFtype4::kReg) return absl::InvalidArgumentError("is not a regular file");
  return old.mode & 0777;
}

absl::Status Fill(const InputFile& source, const RemoteFile& file, uint32_t permissions,
                  Report& report) {
  Writes writes(source, file, report);
  RETURN_IF_ERROR(RunPipeline(file, writes, report));
  RETURN_IF_ERROR(source.CheckUnchanged());

  Attributes attributes;
  attributes.set_size(source.size());  // for a hole at the end
  attributes.set_mode(permissions);
  std::byte scratch[16];
  const Putfh4Args putfh = {file.handle()};
  const Setattr4Args setattr = {file.stateid(), *MakeFattr4(attributes, scratch)};
  ASSIGN_OR_RETURN(const auto committed,
                   Within("COMMIT", file.session().Call(putfh, Commit4Args{})));
  RETURN_IF_ERROR(writes.CheckVerifier(std::get<Commit4Resok>(committed).writeverf));
  return Within("SETATTR", file.session().Call(putfh, setattr).status());
}

}  // namespace

absl::Status Upload(const InputFile& source, Session& session, const NfsFh4& directory,
                    const std::string& name, Report& report) {
  report.traffic().op = "WRITE";
  ASSIGN_OR_RETURN(const uint32_t permissions,
                   ChoosePermissions(session, directory, name, source.permissions()));

  Attributes while_writing;
  while_writing.set_mode(0600);
  std::byte scratch[16];
  const std::string temporary = TemporaryName();
  const auto create = Openflag4::Create(Createhow4::Guarded(*MakeFattr4(while_writing, scratch)));
  absl::Cleanup remove = [&] {
    session.Call(Putfh4Args{directory}, Remove4Args{temporary}).IgnoreError();
  };
  {
    ASSIGN_OR_RETURN(const auto file, RemoteFile::Open(session, directory, temporary,
                                                       kOpen4ShareAccessWrite, create));
    RETURN_IF_ERROR(Fill(source, *file, permissions, report));
  }
  RETURN_IF_ERROR(CheckInterrupt());
  RETURN_IF_ERROR(Within(
      "RENAME",
      session.Call(Putfh4Args{directory}, Savefh4Args{}, Rename4Args{temporary, name}).status()));
  std::move(remove).Cancel();
  return absl::OkStatus();
}

}  // namespace nfsxdr::examples
