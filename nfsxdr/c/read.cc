#include "nfsxdr/c/read.h"

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/c/internal/bridge.h"
#include "nfsxdr/nfs4/read_builder.h"
#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/nfs4/reads/segment_writer.h"
#include "nfsxdr/posix/errno_status.h"
#include "nfsxdr/posix/file_source.h"

namespace nfsxdr::internal {
namespace {

nfsxdr_status CStatus(Nfsstat4 status) { return static_cast<nfsxdr_status>(status); }

// The builder of either operation.
class ReadState {
 public:
  ReadState(nfsxdr_buffer* buffer, const ReadPlus4Args& request, uint64_t file_size,
            const ReadPlusPolicy& policy)
      : kind_(Kind::kReadPlus),
        read_plus_(EncoderOf(buffer), request, file_size, slot_storage_, policy) {}
  ReadState(nfsxdr_buffer* buffer, const Read4Args& request, uint64_t file_size, size_t align)
      : kind_(Kind::kRead), read_(EncoderOf(buffer), request, file_size, align) {}

  bool AddHole(FileRange hole) { return kind_ == Kind::kReadPlus && read_plus_.AddHole(hole); }

  size_t Reserve() {
    if (committed_) return 0;
    if (kind_ == Kind::kReadPlus) slots_ = read_plus_.Reserve();
    if (kind_ == Kind::kRead && read_.slot().size() != 0) slots_ = {&read_.slot(), 1};
    return slots_.size();
  }

  DataSlot* slot(size_t index) const { return index < slots_.size() ? &slots_[index] : nullptr; }

  Nfsstat4 Commit() {
    slots_ = {};
    committed_ = true;
    return kind_ == Kind::kRead ? read_.Commit() : read_plus_.Commit();
  }

 private:
  enum class Kind : uint8_t { kRead, kReadPlus };

  Kind kind_;
  bool committed_ = false;
  std::span<DataSlot> slots_;
  DataSlot slot_storage_[NFSXDR_MAX_SLOTS];
  union {
    ReadBuilder read_;
    ReadPlusBuilder read_plus_;
  };
};

}  // namespace
}  // namespace nfsxdr::internal

using nfsxdr::Bytes;
using nfsxdr::DataSlot;
using nfsxdr::FileSource;
using nfsxdr::Read4Args;
using nfsxdr::ReadPlus4Args;
using nfsxdr::internal::BytesOf;
using nfsxdr::internal::CStatus;
using nfsxdr::internal::Emplace;
using nfsxdr::internal::EncoderOf;
using nfsxdr::internal::Held;
using nfsxdr::internal::PolicyOf;
using nfsxdr::internal::ReadState;

nfsxdr_status nfsxdr_read_plus_from_fd(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                                       int fd, const nfsxdr_policy* policy) {
  const uint32_t flags = policy != nullptr ? policy->flags : 0;
  nfsxdr::FileOptions options;
  if ((flags & NFSXDR_POLICY_TRUST_SEEKS) != 0) options.trust_seeks = true;
  if ((flags & NFSXDR_POLICY_DISTRUST_SEEKS) != 0) options.trust_seeks = false;
  FileSource file(fd, options);
  return CStatus(EncodeReadPlus(EncoderOf(buffer), {.offset = offset, .count = count}, file,
                                PolicyOf(policy)));
}

nfsxdr_status nfsxdr_read_from_fd(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count, int fd) {
  FileSource file(fd);
  return CStatus(EncodeRead(EncoderOf(buffer), {.offset = offset, .count = count}, file));
}

nfsxdr_status nfsxdr_read_plus_from_memory(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                                           uint64_t file_size, const nfsxdr_segment* segments,
                                           size_t segment_count) {
  nfsxdr::SegmentWriter writer(EncoderOf(buffer), {.offset = offset, .count = count}, file_size);
  for (const nfsxdr_segment& segment : std::span(segments, segment_count)) {
    // Cut first, because a length need not fit in a size_t.
    const auto size =
        static_cast<size_t>(nfsxdr::internal::Min(segment.length, writer.remaining()));
    const bool whole = segment.data == nullptr ? writer.AppendHole(segment.length)
                                               : writer.AppendData(Bytes(segment.data, size));
    if (!whole || writer.remaining() == 0) break;
  }
  return CStatus(writer.Finish());
}

nfsxdr_status nfsxdr_read_from_memory(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                                      uint64_t file_size, const iovec* data, size_t data_count) {
  return CStatus(EncodeRead(EncoderOf(buffer), {.offset = offset, .count = count}, file_size,
                            BytesOf(data, data_count)));
}

void nfsxdr_read_plus_begin(nfsxdr_read* read, nfsxdr_buffer* buffer, uint64_t offset,
                            uint32_t count, uint64_t file_size, const nfsxdr_policy* policy) {
  Emplace<ReadState>(read, buffer, ReadPlus4Args{.offset = offset, .count = count}, file_size,
                     PolicyOf(policy));
}

void nfsxdr_read_begin(nfsxdr_read* read, nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                       uint64_t file_size, const nfsxdr_policy* policy) {
  Emplace<ReadState>(read, buffer, Read4Args{.offset = offset, .count = count}, file_size,
                     PolicyOf(policy).align);
}

bool nfsxdr_read_add_hole(nfsxdr_read* read, uint64_t offset, uint64_t length) {
  return Held<ReadState>(read).AddHole({offset, length});
}

size_t nfsxdr_read_reserve(nfsxdr_read* read) { return Held<ReadState>(read).Reserve(); }

nfsxdr_slot nfsxdr_read_slot(const nfsxdr_read* read, size_t index) {
  const DataSlot* slot = Held<const ReadState>(read).slot(index);
  if (slot == nullptr) return {};
  return {.offset = slot->offset(),
          .size = slot->size(),
          .fragments = slot->fragments().data(),
          .fragment_count = slot->fragments().size()};
}

void nfsxdr_read_done(nfsxdr_read* read, size_t index, size_t bytes) {
  if (DataSlot* slot = Held<ReadState>(read).slot(index)) slot->Done(bytes);
}

void nfsxdr_read_end_of_file(nfsxdr_read* read, size_t index, size_t bytes) {
  if (DataSlot* slot = Held<ReadState>(read).slot(index)) slot->EndOfFile(bytes);
}

void nfsxdr_read_fail(nfsxdr_read* read, size_t index, nfsxdr_status status) {
  if (DataSlot* slot = Held<ReadState>(read).slot(index)) {
    slot->Fail(static_cast<nfsxdr::Nfsstat4>(status));
  }
}

nfsxdr_status nfsxdr_read_commit(nfsxdr_read* read) {
  return CStatus(Held<ReadState>(read).Commit());
}

nfsxdr_read_memory nfsxdr_memory_for_read(uint32_t count, size_t page_size,
                                          const nfsxdr_policy* policy) {
  const nfsxdr::ReadMemory needed = nfsxdr::MemoryForRead(count, page_size, PolicyOf(policy));
  return {needed.scratch, needed.fragments, needed.pages};
}

nfsxdr_status nfsxdr_status_of_errno(int error) {
  return static_cast<nfsxdr_status>(nfsxdr::StatusOfErrno(error));
}
