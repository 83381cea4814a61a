// ReaddirBuilder: streams a READDIR4resok (RFC 5661 §18.23).
#ifndef NFSXDR_NFS4_READDIR_H_
#define NFSXDR_NFS4_READDIR_H_

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/internal/attribute_writer.h"
#include "nfsxdr/nfs4/internal/item_budget.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Encodes the body of a READDIR result, one entry at a time, up to maxcount bytes or the room in
// the reply. It ignores dircount, which is a hint. Nothing else may write to the Encoder until
// Finish().
class ReaddirBuilder {
 public:
  // Starts the result in `encoder`, which must outlive the builder.
  ReaddirBuilder(Encoder& encoder, const Readdir4Args& args, const Verifier4& cookieverf = {});

  // Appends a copy of an entry, with those of its attributes that were requested. `cookie` is what
  // a client sends to go on after it; 0, 1 and 2 are reserved. Returns false if the entry has no
  // room or cannot be encoded, and for every later entry.
  NFSXDR_INLINE bool Add(NfsCookie4 cookie, const Bytes& name, const Attributes& attributes) {
    // Read before the first store to the message, while the compiler still knows their values.
    const Bitmap wanted = requested_ & attributes.mask();
    const Bytes known_name = name;
    const bool written = budget_.TryFlat([&](internal::FlatWriter& out) NFSXDR_INLINE_LAMBDA {
      return StartEntry(out, cookie, known_name) &&
             internal::WriteCommonFattr4(out, attributes, wanted);
    });
    if (NFSXDR_LIKELY(written)) return true;
    internal::Rarely();
    return AddAny(cookie, Bytes(known_name), attributes);
  }

  // Ends the list, with eof if `at_end` is true and no entry was refused. Returns kOk; kToosmall if
  // maxcount had room for no entry; kRepTooBig if the reply had none; or kServerfault if one could
  // not be encoded. After a failure nothing is written.
  [[nodiscard]] Nfsstat4 Finish(bool at_end = true);

 private:
  NFSXDR_INLINE static bool StartEntry(internal::FlatWriter& out, NfsCookie4 cookie,
                                       const Bytes& name) {
    return out.Claim(kMinEncodedSize<bool> + kMinEncodedSize<NfsCookie4> +
                     kMinEncodedSize<Bytes>) &&
           out.Put(nullptr, true) && out.Put(nullptr, cookie) && out.Put(nullptr, name);
  }

  bool AddAny(NfsCookie4 cookie, const Bytes& name, const Attributes& attributes);

  // The head is the verifier. The tail ends the list, and holds eof.
  internal::ItemBudget<8, 8> budget_;
  Bitmap requested_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READDIR_H_
