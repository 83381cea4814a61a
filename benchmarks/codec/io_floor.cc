#include "benchmarks/codec/io_floor.h"

#include <cstdint>
#include <cstring>

#include "nfsxdr/testing/segment_floor.h"
#include "nfsxdr/xdr/internal/words.h"

namespace nfsxdr::bench {
namespace {

using internal::LoadWord;
using internal::Padded;

struct Out {
  template <class... Words>
  [[gnu::always_inline]] void Put(Words... words) {
    ((internal::StoreWord(at, words), at += sizeof words), ...);
  }
  template <size_t kSize>
  [[gnu::always_inline]] void Fixed(const std::byte* from) {
    std::memcpy(at, from, kSize);
    at += kSize;
  }
  [[gnu::always_inline]] void Opaque(const std::byte* from, size_t size) {
    Put(static_cast<uint32_t>(size));
    internal::CopyPadded(at, from, size);
    at += Padded(size);
  }
  [[gnu::always_inline]] Message Finish(Workspace& space, uint32_t borrowed = 0) const {
    const auto size = static_cast<uint32_t>(at - space.scratch);
    internal::StoreWord(space.scratch, 0x80000000 | (size - 4 + borrowed));
    space.fragments[0] = {space.scratch, size};
    return {space.fragments, 1};
  }
  // The payload here is whole words.
  [[gnu::always_inline]] Message FinishWith(Workspace& space, const std::byte* payload,
                                            uint32_t size) {
    Put(size);
    Finish(space, size);
    space.fragments[1] = {const_cast<std::byte*>(payload), size};
    return {space.fragments, 2};
  }

  std::byte* at;
};

struct In {
  [[gnu::always_inline]] const std::byte* Skip(uint64_t size) {
    return std::exchange(at, at + size);
  }
  [[gnu::always_inline]] uint32_t Word() { return LoadWord<uint32_t>(Skip(4)); }
  [[gnu::always_inline]] uint64_t Hyper() { return LoadWord<uint64_t>(Skip(8)); }
  [[gnu::always_inline]] std::span<const std::byte> Opaque() {
    const uint32_t size = Word();
    return {Skip(Padded(size)), size};
  }
  [[gnu::always_inline]] uint64_t GlanceAtOpaque() {
    const auto opaque = Opaque();
    return Glance(opaque.data(), opaque.size());
  }

  const std::byte* at;
};

template <bool kWrite>
Message Call(const Scene& scene, Workspace& space) {
  Out out{space.scratch + 4};
  out.Put(scene.xid, 0U, 2U, 100003U, 4U, 1U, static_cast<uint32_t>(scene.credential.flavor));
  out.Opaque(scene.credential_storage.data(), scene.credential_size);
  out.Put(0U, 0U, 0U, 2U, 3U, 53U);
  out.Fixed<16>(scene.sequence.sessionid.data());
  out.Put(scene.sequence.sequenceid, scene.sequence.slotid, scene.sequence.highest_slotid,
          static_cast<uint32_t>(scene.sequence.cachethis), 22U);
  out.Opaque(scene.handle.span().data(), scene.handle.size());
  out.Put(kWrite ? 38U : 68U, scene.stateid.seqid);
  out.Fixed<12>(scene.stateid.other.data());
  const auto size = static_cast<uint32_t>(scene.payload.size());
  out.Put(scene.offset, kWrite ? 0U : size);
  return kWrite ? out.FinishWith(space, scene.payload.data(), size) : out.Finish(space);
}

template <bool kWrite>
Message Serve(const Scene& scene, std::span<const std::byte> call, Workspace& space) {
  In in{call.data()};
  Out out{space.scratch + 4};
  out.Put(in.Word(), 1U, 0U, 0U, 0U, 0U, 0U);
  in.Skip(24);
  In user{in.Opaque().data() + 4};
  uint64_t sum = user.GlanceAtOpaque();
  for (int field = 0; field < 3; ++field) sum += user.Word();
  in.Skip(4);
  in.Opaque();
  const auto tag = in.Opaque();
  out.Opaque(tag.data(), tag.size());
  in.Skip(12);
  out.Put(3U, 53U, 0U);
  out.Fixed<24>(in.Skip(24));
  const uint32_t highest_slot = in.Word();
  out.Put(highest_slot, highest_slot, 0U, 22U, 0U, kWrite ? 38U : 68U, 0U);
  in.Skip(8);
  sum += in.GlanceAtOpaque();
  in.Skip(4);
  sum += in.Word();
  sum += Ends(in.Skip(12), 12);
  const uint64_t offset = in.Hyper();
  const uint32_t count_or_stable = in.Word();
  if constexpr (kWrite) {
    const auto data = in.Opaque();
    space.sum = sum + offset + Glance(data.data(), data.size());
    out.Put(static_cast<uint32_t>(data.size()), count_or_stable);
    out.Fixed<8>(scene.stateid.other.data());
    return out.Finish(space);
  }
  space.sum = sum;
  out.Put(static_cast<uint32_t>(offset + count_or_stable >= scene.file_size), 1U, 0U, offset);
  return out.FinishWith(space, scene.payload.data(), count_or_stable);
}

template <bool kWrite>
uint64_t ReadReply(const Scene& /*scene*/, std::span<const std::byte> reply) {
  In in{reply.data()};
  uint64_t sum = in.Word();
  in.Skip(12);
  in.Opaque();
  in.Skip(8);
  in.Opaque();
  in.Skip(12);
  sum += Ends(in.Skip(16), 16);
  for (int field = 0; field < 5; ++field) sum += in.Word();
  in.Skip(16);
  if constexpr (kWrite) {
    sum += in.Word();
    sum += in.Word();
    return sum + Ends(in.at, 8);
  }
  const bool eof = testing::FloorDecodeSegments(
      in.at, [&](uint64_t offset, uint64_t length, const std::byte* data) {
        sum += offset + (data != nullptr ? Glance(data, length) : length);
      });
  return sum + (eof ? 1 : 0);
}

}  // namespace

const Legs kReadPlusFloor = {Call<false>, Serve<false>, ReadReply<false>};
const Legs kWriteFloor = {Call<true>, Serve<true>, ReadReply<true>};

}  // namespace nfsxdr::bench
