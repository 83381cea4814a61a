#include "examples/client/download.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "examples/client/pipeline.h"

namespace nfsxdr::examples {
namespace {

class Reads final : public Transfer {
 public:
  Reads(const RemoteFile& file, ReadOp op, Holes holes, Sink& sink, Report& report)
      : file_(file),
        size_(file.info().size),
        op_(file.session().minor_version() < 2 ? ReadOp::kRead : op),
        holes_(holes),
        sink_(sink),
        report_(report),
        read_in_slot_(file.session().slot_count()) {}

  ReadOp op() const { return op_; }

  absl::StatusOr<FileRange> NextRange() override {
    const FileRange range = {next_, std::min<uint64_t>(file_.read_size(), size_ - next_)};
    next_ = range.end();
    return range;
  }

  absl::Status Ask(uint32_t slot, FileRange range, CompoundClient& compound, Encoder&) override {
    read_in_slot_[slot] = AddRead(compound, op_, file_.stateid(), range);
    return absl::OkStatus();
  }

  absl::StatusOr<uint64_t> Take(FileRange range, Reply& reply) override {
    // What counts is how this range was asked for, since `op_` may have changed since.
    const PendingRead& read = read_in_slot_[reply.slot];
    const bool plus = read.op == ReadOp::kReadPlus;
    const auto failure = [&](const absl::Status& why) {
      return Within(absl::StrFormat("%s at offset %d", NameOf(read.op), range.offset), why);
    };
    const Nfsstat4 status = reply.compound.status();
    if (plus && (status == Nfsstat4::kNotsupp || status == Nfsstat4::kOpIllegal)) return UseRead();
    const auto outcome = TakeRead(read, reply.compound, reply.decoder, segments_);
    if (!outcome.ok()) return failure(outcome.status());

    const uint64_t end = range.offset + outcome->bytes;
    if (plus && (outcome->bytes == 0 || outcome->eof != (end == size_))) return UseRead();
    // Some servers set READ's eof only past the end, so it may be missing but not early.
    if (outcome->eof && end < size_) {
      return failure(absl::AbortedError(
          absl::StrFormat("the file ends after %d of its %d bytes", end, size_)));
    }
    if (outcome->bytes == 0) return failure(absl::DataLossError("the server makes no progress"));

    CountSegments(segments_, report_.traffic());
    RETURN_IF_ERROR(sink_.Land(segments_, report_));
    if (holes_ == Holes::kSkip) SkipHoleUpTo(std::min(outcome->next_offset, size_));
    return outcome->bytes;
  }

 private:
  // Nothing of the range counts as done, so it is asked for again.
  uint64_t UseRead() {
    op_ = ReadOp::kRead;
    return 0;
  }

  // The hole starts before `next_`. Requests in flight bring their own part of it.
  void SkipHoleUpTo(uint64_t end) {
    if (end <= next_) return;
    report_.AddHole({next_, end - next_});
    next_ = end;
  }

  const RemoteFile& file_;
  uint64_t size_;
  ReadOp op_;
  Holes holes_;
  Sink& sink_;
  Report& report_;
  uint64_t next_ = 0;
  std::vector<PendingRead> read_in_slot_;
  std::vector<Segment> segments_;
};

}  // namespace

absl::Status Download(const RemoteFile& file, ReadOp op, Holes holes, Sink& sink, Report& report) {
  const Connection& connection = file.session().connection();
  const uint64_t sent_before = connection.bytes_sent();
  Reads reads(file, op, holes, sink, report);
  RETURN_IF_ERROR(RunPipeline(file, reads, report));
  Traffic& traffic = report.traffic();
  traffic.op = NameOf(reads.op());
  if (traffic.calls != 0) {
    const uint64_t call_bytes = (connection.bytes_sent() - sent_before) / traffic.calls;
    traffic.read_wire_bytes = WireBytesOfRead(file.info().size, file.read_size(), call_bytes);
  }
  return file.CheckUnchanged();
}

}  // namespace nfsxdr::examples
