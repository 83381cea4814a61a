// LayoutRules: holds LAYOUTGET and GETDEVICEINFO results to the checks of nfsxdr/pnfs.

#ifndef NFSXDR_CHECK_LAYOUT_RULES_H_
#define NFSXDR_CHECK_LAYOUT_RULES_H_

#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include "nfsxdr/check/compound.h"
#include "nfsxdr/check/scorecard.h"
#include "nfsxdr/pnfs/layout_error.h"

namespace nfsxdr::check {

class LayoutRules {
 public:
  // Of files layouts that wait for their device. Beyond it, all are forgotten.
  static constexpr size_t kMaxWaitingBytes = 4 << 20;

  // Passes over other operations. `server` tells one server from another.
  void Judge(const std::string& server, const NfsArgop4& operation, const OpResult& result,
             const Scorecard& card);

 private:
  using DeviceKey = std::pair<std::string, Deviceid4>;

  LayoutError CheckStripes(const std::string& server, const LayoutContent4& content);
  LayoutError CheckAddress(const DeviceKey& device, const DeviceAddr4& address);
  void JudgeLayout(const std::string& server, const Layoutget4Args& asked, const OpResult& result,
                   const Scorecard& card);
  void JudgeDevice(const std::string& server, const Getdeviceinfo4Args& asked,
                   const OpResult& result, const Scorecard& card);

  // A device may change, so a layout is held only against the answer that follows it.
  std::map<DeviceKey, std::string> waiting_;
  size_t waiting_bytes_ = 0;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_LAYOUT_RULES_H_
