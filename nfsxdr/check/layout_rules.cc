#include "nfsxdr/check/layout_rules.h"

#include <optional>

#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/pnfs/internal/segment_rules.h"
#include "nfsxdr/pnfs/internal/stripe_rules.h"
#include "nfsxdr/pnfs/internal/volume_rules.h"
#include "nfsxdr/pnfs/receipt.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::check {
namespace {

// The traffic need not show the file system's block size, so only whole sectors are asked for.
constexpr BlockGeometry kAnyGeometry = {.block_size = 512, .sector_size = 512};

void RecordLayoutError(Rule rule, const LayoutError& error, size_t at, const Scorecard& card) {
  switch (error.rule) {
    case LayoutRule::kXdr:  // The rule `xdr` reports it.
      return;
    case LayoutRule::kTooManyVolumes:
    case LayoutRule::kVolumeDepth:
    case LayoutRule::kUnknownVolumeSize:
    case LayoutRule::kTooManyPaths:
      return card.findings().Skip("layouts and devices that pass a limit of this program");
    default:
      card.Require(error.ok(), rule, at, "%s", ToString(error));
  }
}

template <class Device>
LayoutError DecodeAndCheck(const DeviceAddr4& address) {
  Device device;
  const LayoutError error = DecodeBody(address, device);
  return error.ok() ? internal::CheckDevice(device) : error;
}

}  // namespace

void LayoutRules::Judge(const std::string& server, const NfsArgop4& operation,
                        const OpResult& result, const Scorecard& card) {
  if (const auto* asked = operation.if_layoutget(); asked != nullptr && result.ok()) {
    JudgeLayout(server, *asked, result, card);
  }
  if (const auto* asked = operation.if_getdeviceinfo()) JudgeDevice(server, *asked, result, card);
}

void LayoutRules::JudgeLayout(const std::string& server, const Layoutget4Args& asked,
                              const OpResult& result, const Scorecard& card) {
  const Layoutget4Resok& got = *result.value.if_layoutget()->if_resok4();
  // The RFC counts "the layout structure", so this leaves out all that might not be part of it.
  const size_t size = result.body_size() - kMinEncodedSize<Layoutget4Resok>;
  card.Require(size <= asked.maxcount, Rule::kMaxcount, result.body_at(),
               "the layout takes %d bytes, but maxcount is %d (RFC 5661 §18.43.3)", size,
               asked.maxcount);

  LayoutError error = CheckLayoutGetResult(asked, got, /*file_size=*/0, kAnyGeometry);
  // That check is for clients, and forgives Linux a layout that ends short of the minimum.
  internal::SegmentSequence segments(asked);
  for (const Layout4& segment : got.layout) {
    if (error.ok()) error = segments.Add(segment);
  }
  if (error.ok()) error = segments.Finish(/*file_size=*/0);
  // With no minimum, the RFC's table 13 takes any length.
  if (asked.minlength == 0 && error.rule == LayoutRule::kShorterThanMinimum) error = {};
  for (const Layout4& segment : got.layout) {
    if (error.ok()) error = CheckStripes(server, segment.content);
  }
  RecordLayoutError(Rule::kLayout, error, result.body_at() + kMinEncodedSize<Layoutget4Resok>,
                    card);
}

LayoutError LayoutRules::CheckStripes(const std::string& server, const LayoutContent4& content) {
  if (FfLayout4 flex; DecodeBody(content, flex).ok()) {
    size_t width = 0;
    return internal::CheckMirrors(flex, width);
  }
  if (Nfsv41FileLayout4 files; DecodeBody(content, files).ok()) {
    if (waiting_bytes_ > kMaxWaitingBytes) waiting_.clear();
    if (waiting_.empty()) waiting_bytes_ = 0;
    std::string& body = waiting_[{server, files.deviceid}];
    waiting_bytes_ += content.body.size() - body.size();
    body = ToString(content.body);
  }
  return {};
}

void LayoutRules::JudgeDevice(const std::string& server, const Getdeviceinfo4Args& asked,
                              const OpResult& result, const Scorecard& card) {
  const Getdeviceinfo4Resok* got = result.value.if_getdeviceinfo()->if_resok4();
  if (asked.maxcount == 0) {
    card.Require(
        got != nullptr ? got->device_addr.addr_body.empty() : result.status != Nfsstat4::kToosmall,
        Rule::kMaxcount, result.at,
        "GETDEVICEINFO with a maxcount of 0 must give an empty address "
        "(RFC 5661 §18.40.3)");
    return;
  }
  if (got == nullptr) return;
  card.Require(result.body_size() <= asked.maxcount, Rule::kMaxcount, result.body_at(),
               "the result of GETDEVICEINFO takes %d bytes, but maxcount is %d (RFC 5661 §18.40.3)",
               result.body_size(), asked.maxcount);
  const DeviceAddr4& address = got->device_addr;
  RecordLayoutError(Rule::kDevice,
                    address.layout_type != asked.layout_type
                        ? internal::WrongType(address.layout_type)
                        : CheckAddress({server, asked.device_id}, address),
                    result.body_at(), card);
}

LayoutError LayoutRules::CheckAddress(const DeviceKey& device, const DeviceAddr4& address) {
  switch (address.layout_type) {
    case Layouttype4::kBlockVolume:
      return DecodeAndCheck<PnfsBlockDeviceaddr4>(address);
    case Layouttype4::kScsi:
      return DecodeAndCheck<PnfsScsiDeviceaddr4>(address);
    case Layouttype4::kFlexFiles:
      return DecodeAndCheck<FfDeviceAddr4>(address);
    case Layouttype4::kFiles:
      break;
    default:
      return {};
  }
  const auto waiting = waiting_.extract(device);
  if (waiting.empty()) return DecodeAndCheck<Nfsv41FileLayoutDsAddr4>(address);
  waiting_bytes_ -= waiting.mapped().size();
  Nfsv41FileLayout4 layout;
  Nfsv41FileLayoutDsAddr4 servers;
  LayoutError error = DecodeBody(LayoutContent4{Layouttype4::kFiles, waiting.mapped()}, layout);
  if (error.ok()) error = DecodeBody(address, servers);
  return error.ok() ? internal::CheckFilesLayout(layout, servers) : error;
}

}  // namespace nfsxdr::check
