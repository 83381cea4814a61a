// READ results and WRITE arguments whose data goes straight into reserved pages.
#ifndef NFSXDR_NFS4_READ_BUILDER_H_
#define NFSXDR_NFS4_READ_BUILDER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/internal/read_encoding.h"
#include "nfsxdr/nfs4/read_source.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

namespace internal {

// A payload in pages, as large as the buffer allows. The Encoder is blocked until Commit().
class PagedPayload {
 public:
  PagedPayload(Output& out, uint64_t offset, size_t wanted, size_t align);

  DataSlot& slot() { return slot_; }
  // Keeps what the slot says was filled, and returns its size.
  size_t Commit();

 private:
  Output& out_;
  OutputState start_;
  size_t align_;
  DataSlot slot_;
  bool open_ = false;
};

}  // namespace internal

// Encodes a READ4resok. The read shrinks to what the limit, pages and descriptors allow.
class ReadBuilder {
 public:
  // Each fragment starts at a multiple of `align`, a power of two.
  ReadBuilder(Encoder& encoder, const Read4Args& request, uint64_t file_size, size_t align = 1);

  // What to read. If its size is 0 there is nothing to do but Commit().
  DataSlot& slot() { return payload_.slot(); }

  // Call it once, when the read is over. Unless it returns kOk, discard what was written, as
  // CompoundServer::EndResult() does. kRepTooBig means that not one byte had room.
  [[nodiscard]] Nfsstat4 Commit();

 private:
  internal::ReadWindow window_;
  std::byte* header_;
  internal::PagedPayload payload_;
};

// Encodes a READ4resok from blocking storage.
[[nodiscard]] Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, ReadSource& source);

// Encodes a READ4resok from data that starts at the request's offset, and that is borrowed or sent
// by the transport. It is cut to the request, the file and the room.
[[nodiscard]] Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                                  const Bytes& data);
[[nodiscard]] Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                                  const ExternalPayload& data);

// Encodes a WRITE4args, after CompoundClient::Begin<Write4Args>(). `args.data` is not used.
class WriteBuilder {
 public:
  WriteBuilder(Encoder& encoder, const Write4Args& args, uint32_t max_bytes, size_t align = 1);

  // Where to put the data; smaller than `max_bytes` if the buffer allows no more.
  DataSlot& slot() { return payload_.slot(); }

  // Call it once, when the slot is complete. Returns the size of the WRITE.
  size_t Commit();

 private:
  Encoder& encoder_;
  Slot<uint32_t> length_;
  internal::PagedPayload payload_;
};

// Encodes a WRITE4args whose data the transport sends. `args.data` is not used.
bool EncodeWrite(Encoder& encoder, const Write4Args& args, const ExternalPayload& data);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READ_BUILDER_H_
