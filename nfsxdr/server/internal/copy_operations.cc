// COPY and CLONE within this server (RFC 7862 §15.2, §15.13). Both are stable before their replies.
#include <algorithm>
#include <vector>

#include "nfsxdr/server/internal/call.h"

namespace nfsxdr::internal::serving {
namespace {

constexpr size_t kCopyStep = 256 << 10;
// After so many steps a COPY says how far it came, and the client asks for the rest.
constexpr int kMaxCopySteps = 256;

}  // namespace

struct Call::Copying {
  FileStat from{};
  FileStat to{};
  FileRange range{};    // of `from`
  uint64_t offset = 0;  // in `to`
  uint64_t failures = 0;
  uint64_t copied = 0;
  std::vector<std::byte> memory{};
};

template <class Args>
Task Call::PrepareCopy(const Args& args, Copying& copying) {
  NFSXDR_TRY(co_await PrepareIo(current(), args.dst_stateid, kOpen4ShareAccessWrite, copying.to));
  NFSXDR_TRY(co_await PrepareIo(saved(), args.src_stateid, kOpen4ShareAccessRead, copying.from));
  const uint64_t size = copying.from.size;
  if (args.src_offset > size || args.count > size - args.src_offset) co_return Nfsstat4::kInval;
  copying.range = {args.src_offset, args.count != 0 ? args.count : size - args.src_offset};
  copying.offset = args.dst_offset;
  const FileRange target = {copying.offset, copying.range.length};
  if (target.end() > INT64_MAX) co_return Nfsstat4::kFbig;
  if (copying.from.id == copying.to.id && target.offset < copying.range.end() &&
      copying.range.offset < target.end()) {
    co_return Nfsstat4::kInval;
  }
  copying.failures = service_.failed_syncs;
  co_return co_await DropSetId(copying.to);
}

Task Call::WriteAll(FileId file, uint64_t offset, std::span<const std::byte> data) {
  for (size_t written = 0; !data.empty(); data = data.subspan(written), offset += written) {
    NFSXDR_ASK(files_.Write(caller_, file, offset, data, Into(written)));
    if (written == 0 || written > data.size())
      co_return Blame("a COPY gets SERVERFAULT: Write() gave a count of 0, or beyond its data");
  }
  co_return Nfsstat4::kOk;
}

// Makes `range` of the target zeros, or at least its start, and counts that as copied.
Task Call::CopyZeros(Copying& copying, FileRange range) {
  const FileId file = copying.to.id;
  const bool overwrites = range.offset < copying.to.size;
  const bool extends = range.end() > copying.to.size;
  // A new size could cut off what another has written meanwhile; a last byte cannot.
  static constexpr std::byte kZero[1] = {};
  if (extends) NFSXDR_TRY(co_await WriteAll(file, range.end() - 1, kZero));
  files_.Punch(caller_, file, range, Into());
  Nfsstat4 status = co_await Answered();
  if (status == Nfsstat4::kNotsupp && overwrites) {
    const std::span<std::byte> zeros =
        std::span(copying.memory).first(std::min<uint64_t>(range.length, kCopyStep));
    std::ranges::fill(zeros, std::byte{0});
    range.length = zeros.size();
    status = co_await WriteAll(file, range.offset, zeros);
  }
  if (status != Nfsstat4::kNotsupp) NFSXDR_TRY(status);
  copying.copied += range.length;
  co_return Nfsstat4::kOk;
}

Task Call::CopyByHand(Copying& copying) {
  copying.memory.resize(kCopyStep);
  uint64_t data_end = 0;
  std::optional<FileRange> hole;
  for (int step = 0; step < kMaxCopySteps && copying.copied < copying.range.length; ++step) {
    const FileRange rest = {copying.range.offset + copying.copied,
                            copying.range.length - copying.copied};
    FileRange target = {copying.offset + copying.copied, 0};
    if (rest.offset >= data_end) {
      NFSXDR_TRY(co_await FindFirstHole(copying.from.id, rest, hole));
      data_end = hole ? hole->offset : rest.end();
    }
    if (hole && hole->offset == rest.offset && data_end == rest.offset) {
      target.length = std::min(hole->length, rest.length);
      NFSXDR_TRY(co_await CopyZeros(copying, target));
      continue;
    }
    std::span<std::byte> data =
        std::span(copying.memory).first(std::min<uint64_t>(data_end - rest.offset, kCopyStep));
    size_t count = 0;
    NFSXDR_ASK(files_.Read(caller_, copying.from.id, rest.offset, data, Into(count)));
    if (count == 0) break;  // the source has shrunk
    data = data.first(std::min(count, data.size()));
    target.length = data.size();
    if (IsAllZero(data)) {
      NFSXDR_TRY(co_await CopyZeros(copying, target));
    } else {
      NFSXDR_TRY(co_await WriteAll(copying.to.id, target.offset, data));
      copying.copied += data.size();
    }
  }
  co_return Nfsstat4::kOk;
}

Task Call::Run(Copy4Args args, PendingAnswer<Copy4Res> answer) {
  if (!args.source_server.empty()) co_return Nfsstat4::kNotsupp;
  Copying copying;
  NFSXDR_TRY(co_await PrepareCopy(args, copying));
  if (copying.range.length != 0) {
    files_.Clone(caller_, copying.from.id, copying.range, copying.to.id, copying.offset, Into());
    Nfsstat4 status = co_await Answered();
    if (status == Nfsstat4::kOk) copying.copied = copying.range.length;
    if (status == Nfsstat4::kNotsupp || status == Nfsstat4::kXdev || status == Nfsstat4::kInval)
      status = co_await CopyByHand(copying);
    ++service_.changes;
    if (copying.copied == 0) NFSXDR_TRY(status);
    NFSXDR_TRY(co_await SyncWrites(copying.to.id, false, copying.failures));
  }
  answer.Reply(Copy4Res::Ok({.response = {.count = copying.copied,
                                          .committed = StableHow4::kFileSync,
                                          .writeverf = service_.VerifierAfter(copying.failures)},
                             .requirements = {.consecutive = true, .synchronous = true}}));
  co_return Nfsstat4::kOk;
}

Task Call::Run(Clone4Args args, PendingAnswer<Clone4Res> answer) {
  Copying copying;
  NFSXDR_TRY(co_await PrepareCopy(args, copying));
  if (copying.range.length != 0) {
    NFSXDR_ASK(files_.Clone(caller_, copying.from.id, copying.range, copying.to.id, copying.offset,
                            Into()));
    ++service_.changes;
    NFSXDR_TRY(co_await SyncWrites(copying.to.id, false, copying.failures));
  }
  answer.Reply({Nfsstat4::kOk});
  co_return Nfsstat4::kOk;
}

}  // namespace nfsxdr::internal::serving
