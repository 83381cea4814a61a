#include "nfsxdr/session/client/client_request.h"

#include <algorithm>

namespace nfsxdr {
namespace {

Encoder& AdvancedTo(Encoder& encoder, std::byte* pos) {
  internal::WriterOf(encoder).AdvanceTo(pos);
  return encoder;
}

}  // namespace

// The CompoundClient writes its header over the one that is there, and then takes over the rest.
ClientRequest::Careful::Careful(ClientRequest& request)
    : encoder(request.buf_),
      mark(BeginRecord(encoder)),
      compound(AdvancedTo(encoder, request.header_),
               {.minor_version = internal::LoadWord<uint32_t>(request.header_ + 4)}) {
  internal::StoreWord(request.header_ + kCompoundHeaderSize - 4, request.count_);
  AdvancedTo(encoder, request.pos_).SetLimit(request.limit_);
  request.end_ = request.pos_;
}

ClientRequest::Careful& ClientRequest::careful() {
  return careful_ ? *careful_ : careful_.emplace(*this);
}

void ClientRequest::Prepare(const CallOptions& options, const Sequence4Args* sequence) {
  limit_ = static_cast<uint32_t>(options.max_size);
  DropEncoder();
  // Any flavor is valid, and the session has cut the body to its bound.
  static_cast<void>(EncodeCall(buf_, options));
  pos_ = scratch_ + buf_.size();
  header_ = pos_ - kCompoundHeaderSize;
  if (sequence != nullptr) TryAddFlat(*sequence);
}

void ClientRequest::DropEncoder() {
  careful_.reset();
  end_ = scratch_ + kRecordMarkSize + std::min<size_t>(limit_, sizeof scratch_ - kRecordMarkSize);
}

size_t ClientRequest::FinishCarefully() {
  return FinishRecord(encoder(), careful().mark) ? buf_.size() : 0;
}

}  // namespace nfsxdr
