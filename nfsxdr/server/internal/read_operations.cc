// READ, READ_PLUS and SEEK.
#include <algorithm>
#include <type_traits>

#include "nfsxdr/server/internal/call.h"

namespace nfsxdr::internal::serving {
namespace {

// To read and scan so much costs no more than to ask for holes that are unlikely to be there.
constexpr uint32_t kShortRead = 32 << 10;

template <class Res>
Nfsstat4 EndRead(Service& service, PendingAnswer<Res> answer, Nfsstat4 status, size_t size) {
  if (status != Nfsstat4::kOk) return status;
  ++(std::is_same_v<Res, Read4Res> ? service.counters.reads : service.counters.read_pluses);
  service.counters.read_bytes += size;
  answer.End(status);
  return status;
}

}  // namespace

// Lent data is read after the COMPOUND is over: it would show a later operation's changes, and the
// reply cache cannot hold it.
bool Call::MayLend() const {
  return service_.traits.lends && origin_->peer.is_slow_link && is_last_operation_ &&
         !caches_reply();
}

template <class Args, class Res>
Task Call::ReadLent(const Args& args, PendingAnswer<Res> answer) {
  NFSXDR_ASK(files_.Lend(caller_, fetched_.id, origin_->peer.is_slow_link(), Into(lender_)));
  if (lender_ == nullptr) co_return Blame("a read gets SERVERFAULT: Lend() gave no source");
  Encoder& out = answer.Begin();
  const size_t start = out.size();
  Nfsstat4 status{};
  if constexpr (std::is_same_v<Args, Read4Args>) {
    status = EncodeRead(out, args, *lender_);
  } else {
    status = EncodeReadPlus(out, args, *lender_, service_.options.read_plus);
  }
  co_return EndRead(service_, answer, status, out.size() - start);
}

// The reply's pages are one block, and so is each slot.
Task Call::Fill(FileId file, std::span<DataSlot> slots) {
  const std::span<ReadPiece> pieces = std::span(pieces_).first(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    const iovec& memory = slots[i].fragments().front();
    pieces[i] = {slots[i].offset(), {static_cast<std::byte*>(memory.iov_base), memory.iov_len}};
  }
  const bool at_once = service_.can.reads_pieces && pieces.size() > 1;
  Nfsstat4 status = Nfsstat4::kOk;
  if (at_once) {
    files_.ReadPieces(caller_, file, pieces, Into());
    status = co_await Answered();
  }
  for (size_t i = 0; i < slots.size(); ++i) {
    ReadPiece& piece = pieces[i];
    if (!at_once && status == Nfsstat4::kOk) {
      files_.Read(caller_, file, piece.offset, piece.into, Into(piece.filled));
      status = co_await Answered();
    }
    if (status == Nfsstat4::kOk && piece.filled > piece.into.size())
      status = Blame("a read gets SERVERFAULT: Read() gave a count beyond its memory");
    if (status != Nfsstat4::kOk) {
      slots[i].Fail(status);
    } else if (piece.filled < piece.into.size()) {
      slots[i].EndOfFile(piece.filled);
    } else {
      slots[i].Done(piece.filled);
    }
  }
  co_return Nfsstat4::kOk;
}

Task Call::Run(Read4Args args, PendingAnswer<Read4Res> answer) {
  NFSXDR_TRY(co_await PrepareIo(current(), args.stateid, kOpen4ShareAccessRead, fetched_));
  if (MayLend()) co_return co_await ReadLent(args, answer);
  Encoder& out = answer.Begin();
  const size_t start = out.size();
  ReadBuilder builder(out, args, fetched_.size);
  const std::span<DataSlot> slots(&builder.slot(), builder.slot().size() != 0 ? 1 : 0);
  NFSXDR_TRY(co_await Fill(fetched_.id, slots));
  const Nfsstat4 status = builder.Commit();
  co_return EndRead(service_, answer, status, out.size() - start);
}

Task Call::Run(ReadPlus4Args args, PendingAnswer<ReadPlus4Res> answer) {
  NFSXDR_TRY(co_await PrepareIo(current(), args.stateid, kOpen4ShareAccessRead, fetched_));
  if (MayLend()) co_return co_await ReadLent(args, answer);
  const uint64_t size = fetched_.size;
  const uint64_t left = size - std::min(args.offset, size);
  HoleList holes({args.offset, std::min<uint64_t>(args.count, left)}, holes_, false);
  if (holes.range().length > (fetched_.space_used >= size ? kShortRead : 0))
    NFSXDR_ASK(files_.FindHoles(caller_, fetched_.id, holes, Into()));

  Encoder& out = answer.Begin();
  const size_t start = out.size();
  ReadPlusBuilder builder(out, args, size, slots_, service_.options.read_plus);
  for (const FileRange hole : holes.holes()) {
    if (!builder.AddHole(hole)) break;
  }
  const std::span<DataSlot> slots = builder.Reserve();
  NFSXDR_TRY(co_await Fill(fetched_.id, slots));
  const Nfsstat4 status = builder.Commit();
  co_return EndRead(service_, answer, status, out.size() - start);
}

Task Call::FindFirstHole(FileId file, FileRange range, std::optional<FileRange>& hole) {
  HoleList holes(range, std::span(holes_).first(1), true);
  NFSXDR_ASK(files_.FindHoles(caller_, file, holes, Into()));
  hole.reset();
  if (holes.holes().empty()) co_return Nfsstat4::kOk;
  const uint64_t start = std::max(holes_[0].offset, range.offset);
  hole = {start, holes_[0].end() - start};
  co_return Nfsstat4::kOk;
}

// Every file ends in a hole, and finding no data is not an error (RFC 7862 §15.11.3).
Task Call::Run(Seek4Args args, PendingAnswer<Seek4Res> answer) {
  // Zeros may be called data, so a long row of holes can be left at any one.
  constexpr int kMaxHolesInARow = 1024;
  const bool to_data = args.what == DataContent4::kData;
  if (!to_data && args.what != DataContent4::kHole) co_return Nfsstat4::kUnionNotsupp;
  NFSXDR_TRY(co_await PrepareIo(current(), args.stateid, kOpen4ShareAccessRead, fetched_));
  const uint64_t size = fetched_.size;
  if (args.offset >= size) co_return Nfsstat4::kNxio;
  uint64_t found = args.offset;
  std::optional<FileRange> hole;
  for (int count = 0; count < kMaxHolesInARow && found < size; ++count) {
    const FileRange range = {found, to_data ? 1 : size - found};
    NFSXDR_TRY(co_await FindFirstHole(fetched_.id, range, hole));
    if (!to_data) found = hole ? hole->offset : size;
    if (!to_data || !hole) break;
    found = std::min(hole->end(), size);
  }
  answer.Reply(Seek4Res::Ok({.eof = found == size, .offset = found}));
  co_return Nfsstat4::kOk;
}

}  // namespace nfsxdr::internal::serving
