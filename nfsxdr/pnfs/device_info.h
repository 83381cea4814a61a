// Encodes the result of GETDEVICEINFO (RFC 5661 §18.40), from an address that it checks first.
#ifndef NFSXDR_PNFS_DEVICE_INFO_H_
#define NFSXDR_PNFS_DEVICE_INFO_H_

#include <cstdint>

#include "nfsxdr/nfs4/serving/compound_server.h"
#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/proto/layouts.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// What EncodeDeviceInfo() has to say besides its status.
struct DeviceInfoDetails {
  // With kToosmall: the size of the GETDEVICEINFO4resok, for gdir_mincount.
  uint32_t needed = 0;
  // With kServerfault: the rule that the address breaks.
  LayoutError error;
};

// Checks `address`, and encodes the body of a GETDEVICEINFO result with a copy of it. `Address` is
// Nfsv41FileLayoutDsAddr4, FfDeviceAddr4, PnfsBlockDeviceaddr4 or PnfsScsiDeviceaddr4 (of at most
// 1024 volumes), or Bytes for any other layout type. Of the `notifications` that the server can
// send, the result names those that were asked for.
//
// Returns kOk; kUnknownLayouttype if the request is for another type than the address's; kToosmall
// if the result passes maxcount; kRepTooBig if the reply has no room; or kServerfault if the
// address breaks a rule. After a failure nothing is written.
template <class Address>
[[nodiscard]] Nfsstat4 EncodeDeviceInfo(Encoder& encoder, const Getdeviceinfo4Args& request,
                                        const Address& address, const Bitmap4& notifications,
                                        DeviceInfoDetails& details);

// Answers the current operation of `compound` with EncodeDeviceInfo(), or with its error. TOOSMALL
// carries the size needed.
template <class Address>
DeviceInfoDetails ReplyDeviceInfo(CompoundServer& compound, const Getdeviceinfo4Args& request,
                                  const Address& address, const Bitmap4& notifications = {}) {
  DeviceInfoDetails details;
  const Nfsstat4 status =
      EncodeDeviceInfo(compound.BeginResult(), request, address, notifications, details);
  if (status == Nfsstat4::kToosmall) {
    compound.CancelResult();
    compound.Reply(Getdeviceinfo4Res::Toosmall(details.needed));
  } else {
    compound.EndResult(status);
  }
  return details;
}

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_DEVICE_INFO_H_
