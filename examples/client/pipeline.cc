#include "examples/client/pipeline.h"

#include <deque>
#include <optional>
#include <vector>

#include "examples/client/backoff.h"
#include "examples/common/program.h"

namespace nfsxdr::examples {
namespace {

class Pipeline {
 public:
  Pipeline(const RemoteFile& file, Transfer& transfer, Report& report)
      : file_(file),
        session_(file.session()),
        transfer_(transfer),
        report_(report),
        range_in_slot_(session_.slot_count()),
        backoff_(session_.patience()) {}

  absl::Status Run() {
    while (true) {
      RETURN_IF_ERROR(CheckInterrupt());
      // A busy server gets one pause, after all its answers are in, and not one for each.
      if (busy_ && session_.in_flight() == 0) {
        RETURN_IF_ERROR(backoff_.Wait(*busy_));
        busy_.reset();
      }
      if (!busy_) RETURN_IF_ERROR(FillSlots());
      if (session_.in_flight() == 0) return absl::OkStatus();
      RETURN_IF_ERROR(TakeReply());
      report_.ShowProgress();
    }
  }

 private:
  absl::StatusOr<FileRange> NextRange() {
    if (unfinished_.empty()) return transfer_.NextRange();
    const FileRange range = unfinished_.front();
    unfinished_.pop_front();
    return range;
  }

  absl::Status FillSlots() {
    while (const std::optional<uint32_t> slot = session_.FreeSlot()) {
      ASSIGN_OR_RETURN(const FileRange range, NextRange());
      if (range.length == 0) break;
      range_in_slot_[*slot] = range;
      ++report_.traffic().calls;
      RETURN_IF_ERROR(session_.Send(*slot, [&](CompoundClient& compound, Encoder& encoder) {
        compound.Add(Putfh4Args{file_.handle()});
        return transfer_.Ask(*slot, range, compound, encoder);
      }));
    }
    return absl::OkStatus();
  }

  absl::Status TakeReply() {
    ASSIGN_OR_RETURN(Reply* const reply, session_.Receive());
    const FileRange range = range_in_slot_[reply->slot];
    uint64_t done = 0;
    if (MeansTryLater(reply->compound.status())) {
      busy_ = reply->compound.status();
    } else {
      ASSIGN_OR_RETURN(done, transfer_.Take(range, *reply));
      backoff_.Reset();
    }
    if (done < range.length) unfinished_.push_back({range.offset + done, range.length - done});
    return absl::OkStatus();
  }

  const RemoteFile& file_;
  Session& session_;
  Transfer& transfer_;
  Report& report_;
  std::vector<FileRange> range_in_slot_;
  std::deque<FileRange> unfinished_;
  std::optional<Nfsstat4> busy_;
  Backoff backoff_;
};

}  // namespace

absl::Status RunPipeline(const RemoteFile& file, Transfer& transfer, Report& report) {
  const uint64_t before = file.session().connection().wire_bytes();
  RETURN_IF_ERROR(Pipeline(file, transfer, report).Run());
  report.traffic().wire_bytes += file.session().connection().wire_bytes() - before;
  return absl::OkStatus();
}

}  // namespace nfsxdr::examples
