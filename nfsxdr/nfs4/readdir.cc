#include "nfsxdr/nfs4/readdir.h"

#include "nfsxdr/nfs4/attribute_writer.h"
#include "nfsxdr/nfs4/attributes.h"

namespace nfsxdr {
namespace {

using internal::FlatWriter;

NFSXDR_INLINE bool StartEntry(FlatWriter& out, NfsCookie4 cookie, const Bytes& name) {
  return out.Claim(kMinEncodedSize<bool> + kMinEncodedSize<NfsCookie4> + kMinEncodedSize<Bytes>) &&
         out.Put(nullptr, true) && out.Put(nullptr, cookie) && out.Put(nullptr, name);
}

}  // namespace

ReaddirBuilder::ReaddirBuilder(Encoder& encoder, const Readdir4Args& args,
                               const Verifier4& cookieverf)
    : budget_(encoder, args.maxcount), requested_(args.attr_request) {
  encoder.Put("cookieverf", cookieverf);
}

bool ReaddirBuilder::Add(NfsCookie4 cookie, const Bytes& name, const Attributes& attributes) {
  const bool written = budget_.TryFlat([&](FlatWriter& out) NFSXDR_INLINE_LAMBDA {
    return StartEntry(out, cookie, name) &&
           internal::WriteCommonFattr4(out, attributes, requested_);
  });
  return NFSXDR_LIKELY(written) || AddAny(cookie, name, attributes);
}

NFSXDR_NOINLINE bool ReaddirBuilder::AddAny(NfsCookie4 cookie, const Bytes& name,
                                            const Attributes& attributes) {
  const auto flat = [&](FlatWriter& out) NFSXDR_INLINE_LAMBDA {
    return StartEntry(out, cookie, name) && internal::WriteAnyFattr4(out, attributes, requested_);
  };
  return budget_.TryFlat(flat) || budget_.Add([&] {
    Encoder& encoder = budget_.encoder();
    encoder.Put("entries", true);
    encoder.Put("cookie", cookie);
    encoder.Put("name", name);
    EncodeAttributes(encoder, attributes, requested_);
  });
}

Nfsstat4 ReaddirBuilder::Finish(bool at_end) {
  budget_.encoder().Put("entries", false);
  budget_.encoder().Put("eof", at_end && !budget_.has_refused());
  return budget_.status();
}

}  // namespace nfsxdr
