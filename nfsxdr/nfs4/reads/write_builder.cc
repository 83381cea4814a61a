#include "nfsxdr/nfs4/reads/write_builder.h"

#include <cstddef>
#include <cstdint>

namespace nfsxdr {
namespace {

constexpr internal::Operation kWrite = internal::ArgumentsFor(NfsOpnum4::kWrite);

Slot<uint32_t> PutWriteHeader(Encoder& encoder, const Write4Args& args) {
  encoder.Put("stateid", args.stateid);
  encoder.Put("offset", args.offset);
  encoder.Put("stable", args.stable);
  return encoder.ReserveSlot<uint32_t>();
}

}  // namespace

WriteBuilder::WriteBuilder(Encoder& encoder, const Write4Args& args, uint32_t max_bytes,
                           internal::SlotShape shape)
    : hold_(encoder, kWrite) {
  if (!hold_.Enter()) return;
  length_ = PutWriteHeader(encoder, args);
  reserved_ = internal::ReserveOnlySlot(hold_, {args.offset, max_bytes}, shape);
  hold_.Leave();
}

size_t WriteBuilder::Commit() {
  size_t size = 0;
  if (hold_.Enter()) {
    size = internal::CommitOnlySlot(hold_, reserved_);
    hold_.encoder().Patch(length_, static_cast<uint32_t>(size));
  }
  status_ = hold_.EndArguments();
  eof_ = status_ == Nfsstat4::kOk && slot().size() != 0 && internal::SlotState::AtEof(slot());
  return status_ == Nfsstat4::kOk ? size : 0;
}

bool EncodeWrite(Encoder& encoder, const Write4Args& args, const ExternalPayload& data) {
  internal::Hold hold(encoder, kWrite);
  if (hold.Enter()) {
    encoder.Patch(PutWriteHeader(encoder, args), data.length);
    if (encoder.ok() && !encoder.Attach(data) && hold.out().free_externals() == 0 &&
        encoder.error().code() == ErrorCode::kNoFragments) {
      hold.FailForRoom(internal::Cause::kExternals);
    }
  }
  return hold.EndArguments() == Nfsstat4::kOk;
}

}  // namespace nfsxdr
