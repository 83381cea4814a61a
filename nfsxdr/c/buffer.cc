#include "nfsxdr/c/buffer.h"

#include <cstddef>
#include <cstdint>

#include "nfsxdr/c/internal/bridge.h"

using nfsxdr::Bytes;
using nfsxdr::Encoder;
using nfsxdr::Mark;
using nfsxdr::Reservation;
using nfsxdr::internal::BufferState;
using nfsxdr::internal::BytesOf;
using nfsxdr::internal::Emplace;
using nfsxdr::internal::EncoderOf;
using nfsxdr::internal::Held;
using nfsxdr::internal::Report;

void nfsxdr_buffer_init(nfsxdr_buffer* buffer, const nfsxdr_memory* memory) {
  BufferState& state = Emplace<BufferState>(
      buffer,
      nfsxdr::XdrMemory{.scratch = {static_cast<std::byte*>(memory->scratch), memory->scratch_size},
                        .fragments = {memory->fragments, memory->fragment_capacity},
                        .pages = {memory->pages, memory->page_count},
                        .page_base = memory->page_base});
  if (memory->limit != 0) state.encoder.SetLimit(memory->limit);
}

size_t nfsxdr_buffer_size(const nfsxdr_buffer* buffer) { return EncoderOf(buffer).size(); }

bool nfsxdr_buffer_put_u32(nfsxdr_buffer* buffer, uint32_t value) {
  return EncoderOf(buffer).Put(value);
}

bool nfsxdr_buffer_put_u64(nfsxdr_buffer* buffer, uint64_t value) {
  return EncoderOf(buffer).Put(value);
}

bool nfsxdr_buffer_put_bytes(nfsxdr_buffer* buffer, const void* bytes, size_t size) {
  return EncoderOf(buffer).PutFixedOpaque(Bytes(bytes, size));
}

bool nfsxdr_buffer_attach(nfsxdr_buffer* buffer, const iovec* fragments, size_t count) {
  return EncoderOf(buffer).Attach(BytesOf(fragments, count));
}

void* nfsxdr_buffer_reserve_space(nfsxdr_buffer* buffer, size_t size) {
  return EncoderOf(buffer).ReserveSpace(size).data();
}

bool nfsxdr_buffer_reserve_space_vec(nfsxdr_buffer* buffer, size_t size, size_t align,
                                     nfsxdr_reservation* reservation) {
  Encoder& encoder = EncoderOf(buffer);
  const Reservation& made =
      Emplace<Reservation>(reservation, encoder.ReserveSpaceVec(size, align != 0 ? align : 1));
  reservation->fragments = made.fragments().data();
  reservation->fragment_count = made.fragments().size();
  return encoder.ok();
}

bool nfsxdr_buffer_commit(nfsxdr_buffer* buffer, const nfsxdr_reservation* reservation,
                          size_t used) {
  return EncoderOf(buffer).Commit(Held<const Reservation>(reservation), used);
}

void nfsxdr_buffer_mark(const nfsxdr_buffer* buffer, nfsxdr_mark* mark) {
  Emplace<Mark>(mark, EncoderOf(buffer).mark());
}

void nfsxdr_buffer_truncate(nfsxdr_buffer* buffer, const nfsxdr_mark* mark) {
  EncoderOf(buffer).Truncate(Held<const Mark>(mark));
}

nfsxdr_code nfsxdr_buffer_finish(nfsxdr_buffer* buffer, nfsxdr_message* message,
                                 nfsxdr_error* error) {
  BufferState& state = Held<BufferState>(buffer);
  *message = {};
  if (!state.encoder.Finish()) return Report(state.encoder.error(), error);
  message->fragments = state.buf.fragments().data();
  message->fragment_count = state.buf.fragments().size();
  message->size = state.buf.size();
  return NFSXDR_OK;
}
