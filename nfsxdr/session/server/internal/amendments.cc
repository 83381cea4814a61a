#include "nfsxdr/session/server/internal/amendments.h"

#include <algorithm>
#include <cstddef>

#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::internal {
namespace {

// A place in a reply. Unlike a Decoder it can pass over an external payload, and write.
class ReplyCursor {
 public:
  explicit ReplyCursor(std::span<const iovec> fragments) : rest_(fragments) {}

  void Skip(uint64_t size) { offset_ += size; }
  // Zero past the end.
  uint64_t Read(size_t size) {
    uint64_t value = 0;
    while (size-- > 0) {
      const uint8_t* byte = Next();
      value = value << 8 | (byte != nullptr ? *byte : 0);
    }
    return value;
  }
  void Write(size_t size, uint64_t value) {
    while (size-- > 0) {
      if (uint8_t* byte = Next()) *byte = static_cast<uint8_t>(value >> 8 * size);
    }
  }
  bool is_past_end() const { return rest_.empty(); }

 private:
  uint8_t* Next() {
    for (; !rest_.empty() && offset_ >= rest_[0].iov_len; rest_ = rest_.subspan(1))
      offset_ -= rest_[0].iov_len;
    const uint64_t at = offset_++;
    if (rest_.empty() || rest_[0].iov_base == nullptr) return nullptr;
    return static_cast<uint8_t*>(rest_[0].iov_base) + at;
  }

  std::span<const iovec> rest_;
  uint64_t offset_ = 0;
};

// `at` is the start of the operation's result.
void ClipResult(ReplyCursor at, const HoleBounds& bounds) {
  if (at.Read(4) != static_cast<uint32_t>(NfsOpnum4::kReadPlus) || at.Read(4) != 0) return;
  const ReplyCursor eof = at;
  at.Skip(4);
  for (uint64_t left = at.Read(4); left != 0 && !at.is_past_end(); --left) {
    const bool is_hole = at.Read(4) == static_cast<uint32_t>(DataContent4::kHole);
    ReplyCursor hole = at;
    const uint64_t offset = at.Read(8);
    if (!is_hole) {
      at.Skip(Padded(at.Read(4)));
      continue;
    }
    const uint64_t end = FileRange{offset, at.Read(8)}.end();
    if (end <= bounds.first || offset > bounds.last) continue;
    const uint64_t first = std::max(offset, bounds.first);
    const uint64_t last = std::min(end - 1, bounds.last);
    if (first == offset && last == end - 1) continue;
    hole.Write(8, first);
    hole.Write(8, last + 1 - first);
    if (last != end - 1) ReplyCursor(eof).Write(4, 0);
  }
}

bool SkipToResults(Decoder& decoder) {
  ReplyHeader header;
  Nfsstat4 status{};
  Bytes tag;
  uint32_t count = 0;
  return decoder.GetFixedOpaque(kRecordMarkSize, tag) && decoder.Get(header) &&
         decoder.Get(status) && decoder.Get(tag) && decoder.Get(count);
}

// How far before its end a result's write verifier starts; zero if it has none.
size_t VerifierPlace(const NfsResop4& result) {
  const auto succeeded = [](const auto* any) {
    return any != nullptr && any->if_resok4() != nullptr;
  };
  if (succeeded(result.if_copy())) return sizeof(Verifier4) + kMaxEncodedSize<CopyRequirements4>;
  const bool ends_with_it = succeeded(result.if_write()) || succeeded(result.if_commit()) ||
                            succeeded(result.if_write_same());
  return ends_with_it ? sizeof(Verifier4) : 0;
}

}  // namespace

void ClipHoles(XdrBuf& reply, std::span<const HoleBounds> bounds) {
  Decoder decoder(reply.bytes());
  if (!SkipToResults(decoder)) return;
  uint32_t index = 0;
  for (const HoleBounds& each : bounds) {
    for (NfsResop4 earlier; index < each.operation; ++index) {
      if (!decoder.Get(earlier)) return;
    }
    ReplyCursor result(reply.fragments());
    result.Skip(decoder.offset());
    ClipResult(result, each);
  }
}

void FillVerifiers(XdrBuf& reply, const Verifier4& verifier) {
  Decoder decoder(reply.bytes());
  if (!SkipToResults(decoder)) return;
  for (NfsResop4 result; decoder.remaining() != 0 && decoder.Get(result);) {
    const size_t place = VerifierPlace(result);
    ReplyCursor at(reply.fragments());
    at.Skip(decoder.offset() - place);
    if (place != 0 && ReplyCursor(at).Read(8) == 0)
      at.Write(8, LoadWord<uint64_t>(verifier.data()));
  }
}

void OutdateChanges(XdrBuf& reply) {
  Decoder decoder(reply.bytes());
  if (!SkipToResults(decoder)) return;
  for (NfsResop4 result; decoder.remaining() != 0 && decoder.Get(result);) {
    const Getattr4Res* got = result.if_getattr();
    if (got == nullptr || got->if_resok4() == nullptr) continue;
    const auto& [mask, values] = got->if_resok4()->obj_attributes;
    if (!mask.Has(Attr::kChange)) continue;
    ReplyCursor at(reply.fragments());
    at.Skip(decoder.offset() - values.size());
    if (mask.Has(Attr::kSupportedAttrs)) at.Skip(4 * at.Read(4));
    if (mask.Has(Attr::kType)) at.Skip(4);
    if (mask.Has(Attr::kFhExpireType)) at.Skip(4);
    at.Write(8, ReplyCursor(at).Read(8) - 1);
  }
}

}  // namespace nfsxdr::internal
