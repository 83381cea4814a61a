#include "nfsxdr/nfs4/reads/filled_buffers.h"

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/nfs4/reads/internal/ledger.h"
#include "nfsxdr/nfs4/reads/internal/read_encoding.h"
#include "nfsxdr/nfs4/reads/internal/segment_splitter.h"

namespace nfsxdr {
namespace internal {
namespace {

// Charges for as much of `data` as has room as one segment, and cuts it to that. Returns why that
// is not all of it.
Cause ChargeForData(Ledger& ledger, Cursor& data) {
  const Ledger header = {
      .segments = 1, .bytes = kDataHeaderSize, .header_bytes = kDataHeaderSize + 4};
  Cause shortage = ledger.Lacks(header);
  if (shortage != Cause::kNone) {
    data = {};
    return shortage;
  }
  ledger.Spend(header);
  size_t size = Min(data.size(), static_cast<size_t>(ledger.bytes) & ~size_t{3});
  if (size != data.size()) shortage = Cause::kSizeLimit;

  // Empty buffers count too, because the splitter gives descriptors back by their distance.
  size_t covered = 0;
  const iovec* next = data.next;
  for (; covered < size && ledger.fragments > 0; --ledger.fragments)
    covered += covered == 0 && data.window() != 0 ? data.window() : next++->iov_len;
  if (covered < size) {
    size = covered;
    shortage = Cause::kDescriptors;
  }
  ledger.Spend({.bytes = static_cast<int64_t>(Padded(size))});
  data = data.Prefix(size);
  return shortage;
}

void WriteFilled(Hold& hold, const ReadWindow& window, Cursor data, const ReadPlusPolicy& policy) {
  if (data.size() == 0 && !window.empty())
    return hold.Fail(Nfsstat4::kServerfault, Cause::kEmptyResult);
  const bool has_segment = !window.empty() || policy.single_segment;
  if (has_segment) hold.out().TryExtendChunk(kReadHeaderSize + kHoleSize);
  std::byte* header = TakeReadHeader(hold);
  if (header == nullptr) return;

  Ledger ledger = Ledger::Open(hold.out(), MostSegments(policy));
  if (const Cause shortage = has_segment ? ChargeForData(ledger, data) : Cause::kNone;
      shortage != Cause::kNone) {
    if (data.size() == 0) return hold.FailForRoom(shortage);
    hold.Remark(Effect::kShortened, shortage);
  }
  KeepScratchForLaterResults(ledger);
  SegmentSplitter segments(hold, window.begin, policy, ledger);
  segments.AddInWholeWords(data);
  if (segments.count() == 0 && policy.single_segment) segments.AddEmptyData();
  StoreReadHeader(header, window.IsEof(segments.offset()), segments.count());
}

}  // namespace
}  // namespace internal

Nfsstat4 EncodeReadPlus(Encoder& encoder, const ReadPlus4Args& request,
                        const FilledBuffers& buffers, const ReadPlusPolicy& policy) {
  const FileRange filled = {request.offset, buffers.data.size()};
  const internal::ReadWindow window({request.offset, request.count},
                                    buffers.eof ? filled.end() : UINT64_MAX);
  const Bytes inside = buffers.data.Slice(0, window.size());
  internal::Hold hold(encoder, internal::ResultFor(NfsOpnum4::kReadPlus));
  if (hold.Enter()) internal::WriteFilled(hold, window, internal::CursorOf(inside), policy);
  return hold.End();
}

}  // namespace nfsxdr
