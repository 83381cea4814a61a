// ClientRequest: a COMPOUND that a ClientSession has begun, and that a ClientCall fills.
#ifndef NFSXDR_SESSION_CLIENT_CLIENT_REQUEST_H_
#define NFSXDR_SESSION_CLIENT_CLIENT_REQUEST_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "nfsxdr/nfs4/calling/compound_client.h"
#include "nfsxdr/nfs4/calling/encode_call.h"
#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/rpc/record.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// The COMPOUND that ClientCall::Encode() fills, and may use until it returns. It holds SEQUENCE
// already, which is operation 0. If an operation is invalid or does not fit, nothing is sent and
// the call fails with kMisuse.
class ClientRequest {
 public:
  ClientRequest(const ClientRequest&) = delete;
  ClientRequest& operator=(const ClientRequest&) = delete;

  // Appends operations, given as for EncodeCall(). WRITE's data is borrowed until the call ends.
  template <class... Args>
  NFSXDR_INLINE void Add(const Args&... operations) {
    constexpr bool kAreArguments = sizeof...(Args) != 0 && (... && internal::IsArguments<Args>);
    static_assert(kAreArguments,
                  "Add() takes the arguments of operations, such as Putfh4Args{handle}");
    if constexpr (kAreArguments) {
      if (NFSXDR_UNLIKELY(!TryAddFlat(operations...))) {
        AddCarefully(internal::Detached(operations)...);
      }
    }
  }

  // compound() and encoder() are for TryAdd(), builders and operations whose type is known only at
  // run time. Both go on after what has been added, and may be mixed with Add().
  CompoundClient& compound() { return careful().compound; }
  Encoder& encoder() { return careful().encoder; }

 private:
  friend class ClientSession;

  // The Encoder is made only for a call that needs one.
  struct Careful {
    explicit Careful(ClientRequest& request);

    Encoder encoder;
    Slot<uint32_t> mark;
    CompoundClient compound;
  };

  // The tag, which is empty, the minor version and the count.
  static constexpr size_t kCompoundHeaderSize = 12;
  static constexpr size_t kSequenceSize = 4 + kMinEncodedSize<Sequence4Args>;

  // One serves a slot for good. The arrays stay untouched, so an unused slot takes little memory.
  ClientRequest() {}  // NOLINT

  // Writes the headers, for which `options.max_size` has room, and SEQUENCE unless it is null. They
  // stay from call to call: Begin() and SetSequence() change only the words that differ.
  void Prepare(const CallOptions& options, const Sequence4Args* sequence);

  NFSXDR_INLINE void Begin(uint32_t xid, bool has_sequence) {
    if (NFSXDR_UNLIKELY(careful_.has_value())) DropEncoder();
    pos_ = header_ + kCompoundHeaderSize + (has_sequence ? kSequenceSize : 0);
    count_ = has_sequence ? 1 : 0;
    internal::StoreWord(scratch_ + kRecordMarkSize, xid);
  }
  // SEQUENCE ends with these and the slot's number, one word each.
  NFSXDR_INLINE void SetSequence(Sequenceid4 sequenceid, Slotid4 highest_slotid, bool cachethis) {
    std::byte* const end = header_ + kCompoundHeaderSize + kSequenceSize;
    internal::StoreWord(end - 16, sequenceid);
    internal::StoreWord(end - 8, uint64_t{highest_slotid} << 32 | (cachethis ? 1 : 0));
  }

  // A payload that is to be borrowed needs the Encoder.
  template <class... Args>
  NFSXDR_INLINE bool TryAddFlat(const Args&... operations) {
    internal::FlatWriter out(pos_, end_);
    if (!out.Claim((... + (4 + kMinEncodedSize<Args>))) ||
        !(... &&
          (out.Put(nullptr, internal::OpTraits<Args>::kOpcode) && out.Put(nullptr, operations)))) {
      return false;
    }
    pos_ = out.pos();
    count_ += sizeof...(Args);
    return true;
  }

  template <class... Args>
  NFSXDR_COLD void AddCarefully(const Args&... operations) {
    (compound().Add(operations), ...);
  }

  Careful& careful();

  void DropEncoder();

  // Returns the record's size; or zero, and then encoder() has the error.
  NFSXDR_INLINE size_t Finish() {
    if (NFSXDR_UNLIKELY(careful_.has_value())) return FinishCarefully();
    const auto size = static_cast<size_t>(pos_ - scratch_);
    internal::StoreWord(header_ + kCompoundHeaderSize - 4, count_);
    internal::StoreWord(scratch_,
                        internal::kLastFragmentBit | static_cast<uint32_t>(size - kRecordMarkSize));
    return size;
  }
  size_t FinishCarefully();

  // The finished record.
  NFSXDR_INLINE bool is_flat() const { return !careful_.has_value(); }
  NFSXDR_INLINE Bytes flat_record() const { return Bytes(internal::Cursor{scratch_, pos_}); }
  NFSXDR_INLINE size_t size() const { return is_flat() ? flat_record().size() : buf_.size(); }
  Bytes record() const { return is_flat() ? flat_record() : buf_.bytes(); }

  std::byte* header_ = nullptr;  // the COMPOUND's
  std::byte* pos_ = nullptr;
  std::byte* end_ = nullptr;  // the same as `pos_` while there is an Encoder
  uint32_t count_ = 0;
  uint32_t limit_ = 0;
  std::optional<Careful> careful_;
  XdrBuf buf_{{.scratch = scratch_, .fragments = fragments_}};
  // All of a request but its payloads, and two descriptors for each of its 64 operations.
  alignas(64) std::byte scratch_[16 << 10];
  iovec fragments_[2 * 64 + 8];
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_CLIENT_REQUEST_H_
