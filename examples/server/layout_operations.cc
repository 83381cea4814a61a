// pNFS files layouts for reading (RFC 5661 §13). The data servers are other instances on the same
// directory, so the striping is sparse and one filehandle serves them all. Such a layout is never
// out of date, and so the server neither recalls nor records it.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "examples/server/handler.h"
#include "nfsxdr/pnfs/device_info.h"
#include "nfsxdr/pnfs/layout_builder.h"

namespace nfsxdr::server {
namespace {

// The one device: each data server in turn.
class Stripes {
 public:
  explicit Stripes(const Options& options) : indices_(options.data_servers.size()) {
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
  const uint64_t run = service.instance();
  std::memcpy(id.data(), &run, sizeof run);
  return id;
}

}  // namespace

Nfsstat4 Handler::CheckLayoutType(Layouttype4 type) const {
  if (service_.options.data_servers.empty()) return Nfsstat4::kNotsupp;
  return type == Layouttype4::kFiles ? Nfsstat4::kOk : Nfsstat4::kUnknownLayouttype;
}

Nfsstat4 Handler::EncodeLayout(const Layoutget4Args& args, Encoder& out) {
  RETURN_IF_FAILED(CheckLayoutType(args.layout_type));
  RETURN_IF_FAILED(CheckLayoutGet(args));
  if (node().type != S_IFREG) return Nfsstat4::kWrongType;
  // The client then writes through this server.
  if (args.iomode != Layoutiomode4::kRead) return Nfsstat4::kLayoutunavailable;
  const Deviceid4 device = DeviceIdOf(service_);
  Stateid4 stateid = {.seqid = 1};
  std::memcpy(stateid.other.data(), device.data(), 4);
  std::memcpy(stateid.other.data() + 4, &node().id.inode, sizeof node().id.inode);
  if (const Stateid4 given = ResolveStateid(args.stateid); given.other == stateid.other) {
    stateid.seqid = std::max(given.seqid + 1, 1U);
  } else {
    RETURN_IF_FAILED(CheckStateid(args.stateid, kOpen4ShareAccessRead));
  }

  LayoutBuilder builder(out, args, {.stateid = stateid, .return_on_close = true});
  builder.Add({0, UINT64_MAX},
              Nfsv41FileLayout4{.deviceid = device,
                                .util = service_.options.stripe_unit,
                                .fh_list = std::span(&current().handle, 1)},
              Stripes(service_.options).device());
  RETURN_IF_FAILED(builder.Finish());
  ++worker_->counters.layouts;
  return Nfsstat4::kOk;
}

Step Handler::On(const Layoutget4Args& args, Answer<Layoutget4Res>& answer) {
  return answer.End(EncodeLayout(args, answer.Begin()));
}

Layoutreturn4Res Handler::On(const Layoutreturn4Args& args) {
  RETURN_IF_FAILED(CheckLayoutType(args.layout_type));
  return Layoutreturn4Res::Ok(LayoutreturnStateid(false));
}

Step Handler::On(const Getdeviceinfo4Args& args, Answer<Getdeviceinfo4Res>& answer) {
  const Nfsstat4 status = CheckLayoutType(args.layout_type);
  if (status != Nfsstat4::kOk) return answer.Fail(status);
  if (args.device_id != DeviceIdOf(service_)) return answer.Fail(Nfsstat4::kNoent);
  DeviceInfoDetails details;
  const Nfsstat4 made =
      EncodeDeviceInfo(answer.Begin(), args, Stripes(service_.options).device(), {}, details);
  if (made == Nfsstat4::kToosmall) return answer.Reply(Getdeviceinfo4Res::Toosmall(details.needed));
  return answer.End(made);
}

}  // namespace nfsxdr::server
