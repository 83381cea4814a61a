#include "nfsxdr/pnfs/device_info.h"

#include <type_traits>

#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/pnfs/internal/counted_body.h"
#include "nfsxdr/pnfs/internal/stripe_rules.h"
#include "nfsxdr/pnfs/internal/volume_rules.h"

namespace nfsxdr {

namespace {

template <class Address>
void PutDeviceInfo(internal::Hold& hold, const Getdeviceinfo4Args& request, const Address& address,
                   const Bitmap4& notifications, DeviceInfoDetails& details) {
  Encoder& encoder = hold.encoder();
  const Layouttype4 type = request.layout_type;
  if constexpr (std::is_same_v<Address, Bytes>) {
    if (internal::IsTyped(type)) details.error = internal::WrongType(type);
  } else {
    if (type != internal::BodyTraits<Address>::kType)
      return hold.Fail(Nfsstat4::kUnknownLayouttype);
    details.error = internal::CheckDevice(address);
  }
  if (!details.error.ok()) return hold.Fail(Nfsstat4::kServerfault, internal::Cause::kBadLayout);

  const size_t start = encoder.size();
  encoder.Put(type);
  if (request.maxcount == 0) {
    internal::PutBody(encoder, Bytes());  // the client only changes its notifications
  } else {
    internal::PutBody(encoder, address);
  }
  encoder.Put(notifications & request.notify_types);
  details.needed = static_cast<uint32_t>(encoder.size() - start);

  if (!encoder.ok()) {
    // A larger maxcount would not help.
    if (!internal::IsLackOfRoom(encoder.error()))
      details.error = internal::FromXdrError(type, encoder.error());
  } else if (request.maxcount != 0 && details.needed > request.maxcount) {
    hold.Fail(Nfsstat4::kToosmall);
  }
}

}  // namespace

template <class Address>
Nfsstat4 EncodeDeviceInfo(Encoder& encoder, const Getdeviceinfo4Args& request,
                          const Address& address, const Bitmap4& notifications,
                          DeviceInfoDetails& details) {
  details = {};
  internal::Hold hold(encoder, internal::ResultFor(NfsOpnum4::kGetdeviceinfo));
  if (hold.Enter()) PutDeviceInfo(hold, request, address, notifications, details);
  return hold.End();
}

template Nfsstat4 EncodeDeviceInfo(Encoder&, const Getdeviceinfo4Args&,
                                   const Nfsv41FileLayoutDsAddr4&, const Bitmap4&,
                                   DeviceInfoDetails&);
template Nfsstat4 EncodeDeviceInfo(Encoder&, const Getdeviceinfo4Args&, const FfDeviceAddr4&,
                                   const Bitmap4&, DeviceInfoDetails&);
template Nfsstat4 EncodeDeviceInfo(Encoder&, const Getdeviceinfo4Args&, const PnfsBlockDeviceaddr4&,
                                   const Bitmap4&, DeviceInfoDetails&);
template Nfsstat4 EncodeDeviceInfo(Encoder&, const Getdeviceinfo4Args&, const PnfsScsiDeviceaddr4&,
                                   const Bitmap4&, DeviceInfoDetails&);
template Nfsstat4 EncodeDeviceInfo(Encoder&, const Getdeviceinfo4Args&, const Bytes&,
                                   const Bitmap4&, DeviceInfoDetails&);

}  // namespace nfsxdr
