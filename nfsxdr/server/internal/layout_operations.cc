// pNFS files layouts for reading (RFC 5661 §13). The data servers are other instances on the same
// files, so the striping is sparse and one filehandle serves them all. Such a layout is never
// out of date, and so the server neither recalls nor records it.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "nfsxdr/pnfs/device_info.h"
#include "nfsxdr/pnfs/layout_builder.h"
#include "nfsxdr/server/internal/call.h"

namespace nfsxdr::internal::serving {
namespace {

// The one device: each data server in turn.
class StripeDevice {
 public:
  explicit StripeDevice(const StripeOptions& options) : indices_(options.data_servers.size()) {
    std::iota(indices_.begin(), indices_.end(), 0);
    for (const std::string& address : options.data_servers) addresses_.push_back({"tcp", address});
    for (const Netaddr4& address : addresses_) paths_.emplace_back(std::span(&address, 1));
  }

  Nfsv41FileLayoutDsAddr4 device() const { return {indices_, paths_}; }

 private:
  std::vector<uint32_t> indices_;
  std::vector<Netaddr4> addresses_;
  std::vector<MultipathList4> paths_;
};

// It differs from run to run, as the data servers may.
Deviceid4 DeviceIdOf(const Service& service) {
  Deviceid4 id = {};
  const uint64_t run = service.run;
  std::memcpy(id.data(), &run, sizeof run);
  return id;
}

}  // namespace

Nfsstat4 Call::CheckLayoutType(Layouttype4 type) const {
  if (service_.options.stripes.data_servers.empty()) return Nfsstat4::kNotsupp;
  return type == Layouttype4::kFiles ? Nfsstat4::kOk : Nfsstat4::kUnknownLayouttype;
}

Nfsstat4 Call::EncodeLayout(const Layoutget4Args& args, Encoder& out) {
  NFSXDR_RETURN_IF_FAILED(CheckLayoutType(args.layout_type));
  NFSXDR_RETURN_IF_FAILED(CheckLayoutGet(args));
  if (current().type != NfsFtype4::kReg) return Nfsstat4::kWrongType;
  // The client then writes through this server.
  if (args.iomode != Layoutiomode4::kRead) return Nfsstat4::kLayoutunavailable;
  const Deviceid4 device = DeviceIdOf(service_);
  Stateid4 stateid = {.seqid = 1};
  std::memcpy(stateid.other.data(), device.data(), 4);
  const uint64_t number = IdInHandle(current().handle).number;
  std::memcpy(stateid.other.data() + 4, &number, sizeof number);
  if (const Stateid4 given = ResolveStateid(args.stateid); given.other == stateid.other) {
    stateid.seqid = std::max(given.seqid + 1, 1U);
  } else {
    NFSXDR_RETURN_IF_FAILED(CheckStateid(args.stateid, kOpen4ShareAccessRead));
  }

  LayoutBuilder builder(out, args, {.stateid = stateid, .return_on_close = true});
  builder.Add({0, UINT64_MAX},
              Nfsv41FileLayout4{.deviceid = device,
                                .util = service_.options.stripes.unit,
                                .fh_list = std::span(&current().handle, 1)},
              StripeDevice(service_.options.stripes).device());
  NFSXDR_RETURN_IF_FAILED(builder.Finish());
  ++service_.counters.layouts;
  return Nfsstat4::kOk;
}

Step Call::On(const Layoutget4Args& args, Answer<Layoutget4Res>& answer) {
  return answer.End(EncodeLayout(args, answer.Begin()));
}

Layoutreturn4Res Call::On(const Layoutreturn4Args& args) {
  const Nfsstat4 status = CheckLayoutType(args.layout_type);
  if (status != Nfsstat4::kOk) return Layoutreturn4Res(status);
  return Layoutreturn4Res::Ok(LayoutreturnStateid(false));
}

Step Call::On(const Getdeviceinfo4Args& args, Answer<Getdeviceinfo4Res>& answer) {
  const Nfsstat4 status = CheckLayoutType(args.layout_type);
  if (status != Nfsstat4::kOk) return answer.Fail(status);
  if (args.device_id != DeviceIdOf(service_)) return answer.Fail(Nfsstat4::kNoent);
  DeviceInfoDetails details;
  const Nfsstat4 made = EncodeDeviceInfo(
      answer.Begin(), args, StripeDevice(service_.options.stripes).device(), {}, details);
  if (made == Nfsstat4::kToosmall) return answer.Reply(Getdeviceinfo4Res::Toosmall(details.needed));
  return answer.End(made);
}

}  // namespace nfsxdr::internal::serving
