// ReaddirBuilder: streams a READDIR4resok (RFC 5661 §18.23).
#ifndef NFSXDR_NFS4_READDIR_H_
#define NFSXDR_NFS4_READDIR_H_

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/internal/attribute_writer.h"
#include "nfsxdr/nfs4/internal/item_budget.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Fills up to maxcount bytes, or the encoder's room if that is less. dircount, a hint, is ignored.
// It holds the encoder until Finish().
class ReaddirBuilder {
 public:
  ReaddirBuilder(Encoder& encoder, const Readdir4Args& args, const Verifier4& cookieverf = {});

  // Copies in an entry, with those of its attributes that were requested. `cookie` resumes after
  // it; 0, 1 and 2 are reserved. Returns false if the entry did not go in, and from then on.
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

  // eof is sent if `at_end` is true and no entry was refused. Returns kOk; kToosmall if maxcount,
  // or kRepTooBig if the encoder, had room for no entry; or kServerfault if one could not be
  // encoded. A failure leaves no byte.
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
