#include "nfsxdr/nfs4/readdir.h"

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/internal/attribute_writer.h"

namespace nfsxdr {

ReaddirBuilder::ReaddirBuilder(Encoder& encoder, const Readdir4Args& args,
                               const Verifier4& cookieverf)
    : budget_(encoder, NfsOpnum4::kReaddir, args.maxcount,
              [&] { encoder.Put("cookieverf", cookieverf); }),
      requested_(args.attr_request) {}

bool ReaddirBuilder::AddAny(NfsCookie4 cookie, const Bytes& name, const Attributes& attributes) {
  const auto flat = [&](internal::FlatWriter& out) NFSXDR_INLINE_LAMBDA {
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
  return budget_.Finish([&] {
    budget_.encoder().Put("entries", false);
    budget_.encoder().Put("eof", at_end && !budget_.has_refused());
  });
}

}  // namespace nfsxdr
