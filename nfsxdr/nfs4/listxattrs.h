// ListxattrsBuilder: streams a LISTXATTRS4resok (RFC 8276 §8.4.3).
#ifndef NFSXDR_NFS4_LISTXATTRS_H_
#define NFSXDR_NFS4_LISTXATTRS_H_

#include <cstdint>

#include "nfsxdr/nfs4/internal/item_budget.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Encodes the body of a LISTXATTRS result, one name at a time, up to maxcount bytes or the room in
// the reply. Nothing else may write to the Encoder until Finish().
class ListxattrsBuilder {
 public:
  // Starts the result in `encoder`, which must outlive the builder.
  ListxattrsBuilder(Encoder& encoder, const Listxattrs4Args& args)
      : cookie_(args.cookie), budget_(encoder, NfsOpnum4::kListxattrs, args.maxcount, [&] {
          cookie_slot_ = encoder.ReserveSlot<NfsCookie4>();
          count_slot_ = encoder.ReserveSlot<uint32_t>();
        }) {}

  // Appends a copy of `name`. `cookie` is what a client sends to go on after it. Returns false if
  // the name has no room, and for every later name.
  bool Add(NfsCookie4 cookie, const Bytes& name) {
    if (!budget_.TryFlat([&](internal::FlatWriter& out) { return out.PutArm(nullptr, name); }) &&
        !budget_.Add([&] { budget_.encoder().Put("lxr_names", name); })) {
      return false;
    }
    cookie_ = cookie;
    return true;
  }

  // Ends the list, with eof if `at_end` is true and no name was refused. Returns kOk; kToosmall if
  // maxcount had room for no name; or kRepTooBig if the reply had none. After a failure nothing is
  // written.
  [[nodiscard]] Nfsstat4 Finish(bool at_end = true) {
    return budget_.Finish([&] {
      Encoder& encoder = budget_.encoder();
      encoder.Patch(cookie_slot_, cookie_);
      encoder.Patch(count_slot_, budget_.count());
      encoder.Put("lxr_eof", at_end && !budget_.has_refused());
    });
  }

 private:
  NfsCookie4 cookie_;
  Slot<NfsCookie4> cookie_slot_;
  Slot<uint32_t> count_slot_;
  // The head is the cookie and the count. The tail is eof.
  internal::ItemBudget<12, 4> budget_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_LISTXATTRS_H_
