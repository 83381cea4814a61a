// nfsxdr map

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "nfsxdr/cli/command.h"
#include "nfsxdr/cli/input.h"
#include "nfsxdr/cli/map_options.h"
#include "nfsxdr/cli/plan_printer.h"
#include "nfsxdr/pnfs/pnfs.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::cli {
namespace {

constexpr size_t kMaxSteps = 1'000'000;

absl::Status Invalid(const std::string& file, const std::string& why) {
  return absl::InvalidArgumentError(file + ": " + why);
}

// `value` borrows from the result.
template <class T>
absl::StatusOr<Input> ReadValue(const std::string& path, bool hex, const char* type, T& value) {
  absl::StatusOr<Input> input = ReadInput(path, hex ? InputFormat::kHex : InputFormat::kBinary);
  if (!input.ok()) return input;
  Decoder decoder(input->bytes);
  if (decoder.Get(value) && decoder.Finish()) return input;
  const std::string_view hint = HintAbout(input->bytes);
  return Invalid(input->name, absl::StrFormat("not a %s: %s%s%s", type, ToString(decoder.error()),
                                              hint.empty() ? "" : "; ", hint));
}

class MapCommand {
 public:
  explicit MapCommand(MapOptions options) : options_(std::move(options)) {}

  absl::Status Run() {
    absl::Status status = ReadFiles();
    if (!status.ok()) return status;
    if (layout_.content.type == Layouttype4::kFiles)
      return PrintPlan(FilesMap::Create(layout_, devices_));
    if (layout_.content.type == Layouttype4::kFlexFiles)
      return PrintPlan(FlexMap::Create(layout_, devices_));
    return PrintPlan(
        BlockMap::Create(layout_, devices_, options_.GeometryFor(layout_.content.type)));
  }

 private:
  absl::Status ReadFiles() {
    absl::StatusOr<Input> input = ReadValue(options_.layout, options_.hex, "layout4", layout_);
    if (!input.ok()) return input.status();
    layout_input_ = *std::move(input);
    const LayoutOr<std::vector<Deviceid4>> ids = DevicesOf(layout_);
    if (!ids.ok()) return Blame(ids.error());

    // A flexible files plan does not depend on its devices, and a layout of holes names none.
    const size_t given = options_.devices.size();
    if (given > std::max<size_t>(ids->size(), 1) ||
        (given < ids->size() && layout_.content.type != Layouttype4::kFlexFiles)) {
      return Invalid(layout_input_.name,
                     absl::StrFormat("names %d devices, but --device gives %d; list a file for "
                                     "each, in order of appearance, with commas between",
                                     ids->size(), given));
    }
    for (size_t index = 0; index < given; ++index) {
      Device device{.id = ids->empty() ? Deviceid4{} : (*ids)[index],
                    .volume_sizes = options_.volume_sizes[index]};
      input = ReadValue(options_.devices[index], options_.hex, "device_addr4", device.address);
      if (!input.ok()) return input.status();
      if (device.address.layout_type != layout_.content.type) {
        return Invalid(input->name, absl::StrFormat("its layout type is %d, but the layout's is %d",
                                                    static_cast<int>(device.address.layout_type),
                                                    static_cast<int>(layout_.content.type)));
      }
      devices_.push_back(device);
      device_inputs_.push_back(*std::move(input));
    }
    return absl::OkStatus();
  }

  absl::Status Blame(LayoutError error) const {
    const std::optional<uint32_t> device = std::exchange(error.device, std::nullopt);
    return Invalid(
        device ? device_inputs_[*device].name : layout_input_.name,
        ToString(error) +
            (error.rule == LayoutRule::kUnknownVolumeSize ? "; use --volume-sizes" : ""));
  }

  template <class StripeMap>
  absl::Status PrintPlan(const LayoutOr<StripeMap>& map) const {
    if (!map.ok()) return Blame(map.error());
    PlanStyle style = Style();
    if constexpr (std::is_same_v<StripeMap, FlexMap>) style.mirror_width = map->width();
    return Print(options_.write ? map->PlanWrite(options_.range) : map->PlanRead(options_.range),
                 style);
  }

  absl::Status PrintPlan(const LayoutOr<BlockMap>& map) const {
    if (!map.ok()) return Blame(map.error());
    const WriteTracker tracker(*map);
    const FileView file{.size = options_.file_size};
    return options_.write ? Print(tracker.PlanWrite(options_.range, file), Style())
                          : Print(tracker.PlanRead(options_.range, file), Style());
  }

  PlanStyle Style() const {
    return {.type = layout_.content.type,
            .json = options_.json,
            .several_devices = devices_.size() > 1};
  }

  template <class Steps>
  static absl::Status Print(const Steps& plan, const PlanStyle& style) {
    std::vector<IoStep> steps;
    for (const IoStep& step : plan) {
      if (steps.size() == kMaxSteps) {
        return absl::OutOfRangeError(
            absl::StrFormat("the plan has more than %d steps; give a shorter range", kMaxSteps));
      }
      steps.push_back(step);
    }
    Write(FormatPlan(steps, style));
    return absl::OkStatus();
  }

  MapOptions options_;
  Input layout_input_;
  std::vector<Input> device_inputs_;
  Layout4 layout_;
  std::vector<Device> devices_;
};

}  // namespace

int Map(CommandLine& line) {
  absl::StatusOr<MapOptions> options = ParseMapOptions(line);
  if (!options.ok()) return UsageError(options.status());
  const absl::Status status = MapCommand(*std::move(options)).Run();
  return status.ok() ? kExitOk : BadInput(status);
}

}  // namespace nfsxdr::cli
