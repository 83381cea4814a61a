// ReaddirWalk: takes a READDIR result in one pass, and decodes each entry's attributes on the way.
// Give it to DecodeReply() or CompoundReply::Get(), in the place of that result.
#ifndef NFSXDR_NFS4_CALLING_READDIR_WALK_H_
#define NFSXDR_NFS4_CALLING_READDIR_WALK_H_

#include <cstddef>
#include <cstdint>
#include <new>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/internal/result_reader.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

namespace internal {

// Reads values whose least sizes have all been claimed.
struct ClaimedReader {
  template <class T>
  NFSXDR_INLINE bool GetArm(const char* name, T& value) {
    return flat.Get(name, value);
  }

  FlatReader flat;
};

// The usual entry, with its link: in one fragment, and with only the common attributes.
NFSXDR_INLINE bool TryPlainEntry(FlatReader& in, Entry4& entry, Attributes& attributes) {
  uint32_t link = 0;
  if (!in.Claim(4 + kMinEncodedSize<Entry4>) || !in.Word(link) || link != 1 ||
      !in.Get(nullptr, entry)) {
    return false;
  }
  const Bitmap mask = entry.attrs.attrmask & AttributeCodec::kCommon;
  // In place: g++ would assign it through memory, in pieces that stall the next load.
  ::new (&AttributeCodec::MaskOf(attributes))
      Bitmap(entry.attrs.attrmask & AttributeCodec::kCommon);
  // One check for all values: they are read against the end of the fragment, and must then prove
  // to end where the entry does.
  ClaimedReader values{{CursorOf(entry.attrs.attr_vals).pos, in.pos() + in.unclaimed()}};
  return mask == entry.attrs.attrmask && values.flat.Claim(AttributeCodec::kCommonMinSize) &&
         AttributeCodec::ReadCommon(values, mask, attributes) &&
         values.flat.pos() == CursorOf(entry.attrs.attr_vals).end;
}

// Any entry. False at the end of the list, and after an error, which goes to `in`.
bool ReadEntry(CarefulReader& in, size_t index, Entry4& entry, Attributes& attributes);

}  // namespace internal

// Calls `visit(const Entry4&, const Attributes&)` for each entry of a READDIR result. Give it to
// DecodeReply() or CompoundReply::Get() in place of that result. The two arguments are valid during
// the visit, and the names in them borrow the reply. If the reply proves malformed, the entries
// before the fault have been visited.
template <class Visit>
class ReaddirWalk {
 public:
  using Args = Readdir4Args;  // the operation whose result it reads

  // Keeps a copy of `visit`.
  explicit ReaddirWalk(Visit visit) : visit_(visit) {}

  // Whether the directory has no more entries. False after a failure.
  bool eof() const { return eof_; }
  // The verifier to send, with the last entry's cookie, to ask for more.
  const Verifier4& cookieverf() const { return cookieverf_; }

 private:
  friend struct internal::ReplyAccess;
  friend class internal::BasicCompoundReply<internal::Nfs4Program>;

  // A listing is long, so the time to start on the careful tier does not count.
  static bool TryFlat(internal::SizedCursor& /*body*/) { return false; }
  void Failed(Nfsstat4 /*status*/, bool /*own*/) { eof_ = false; }

  NFSXDR_NOINLINE Nfsstat4 Read(Decoder& decoder) {
    internal::CarefulReader& in = internal::ReaderOf(decoder);
    if (!in.Get("cookieverf", cookieverf_)) return Nfsstat4::kBadxdr;
    internal::FlatReader flat = in.Flat();
    Entry4 entry;
    for (size_t index = 0;; ++index) {
      const std::byte* const start = flat.pos();
      Attributes attributes;
      if (NFSXDR_UNLIKELY(!internal::TryPlainEntry(flat, entry, attributes))) {
        in.AdvanceTo(start);
        Entry4 apart;  // so that `entry` can live in registers
        if (!internal::ReadEntry(in, index, apart, attributes)) break;
        entry = apart;
        flat = in.Flat();
      }
      visit_(static_cast<const Entry4&>(entry), static_cast<const Attributes&>(attributes));
    }
    return in.Get("eof", eof_) ? Nfsstat4::kOk : Nfsstat4::kBadxdr;
  }

  Visit visit_;
  Verifier4 cookieverf_{};
  bool eof_ = false;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_CALLING_READDIR_WALK_H_
