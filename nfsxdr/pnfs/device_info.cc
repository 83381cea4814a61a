#include "nfsxdr/pnfs/device_info.h"

#include <type_traits>

#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/pnfs/internal/counted_body.h"
#include "nfsxdr/pnfs/internal/stripe_rules.h"
#include "nfsxdr/pnfs/internal/volume_rules.h"

namespace nfsxdr {

template <class Address>
Nfsstat4 EncodeDeviceInfo(Encoder& encoder, const Getdeviceinfo4Args& request,
                          const Address& address, const Bitmap4& notifications,
                          DeviceInfoDetails& details) {
  const Layouttype4 type = request.layout_type;
  details = {};
  if constexpr (std::is_same_v<Address, Bytes>) {
    if (internal::IsTyped(type)) details.error = internal::WrongType(type);
  } else {
    if (type != internal::BodyTraits<Address>::kType) return Nfsstat4::kUnknownLayouttype;
    details.error = internal::CheckDevice(address);
  }
  if (!details.error.ok()) return Nfsstat4::kServerfault;

  const Mark start = encoder.mark();
  encoder.Put(type);
  if (request.maxcount == 0) {
    internal::PutBody(encoder, Bytes());  // the client only changes its notifications
  } else {
    internal::PutBody(encoder, address);
  }
  encoder.Put(notifications & request.notify_types);
  details.needed = static_cast<uint32_t>(encoder.size() - start.offset());

  Nfsstat4 status = Nfsstat4::kToosmall;
  if (internal::IsLackOfRoom(encoder.error())) {
    status = Nfsstat4::kRepTooBig;  // a larger maxcount would not help
  } else if (!encoder.ok()) {
    details.error = internal::FromXdrError(type, encoder.error());
    status = Nfsstat4::kServerfault;
  } else if (request.maxcount == 0 || details.needed <= request.maxcount) {
    return Nfsstat4::kOk;
  }
  encoder.Truncate(start);
  return status;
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
