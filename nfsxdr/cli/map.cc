// nfsxdr map

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "nfsxdr/capture/input/input.h"
#include "nfsxdr/cli/command.h"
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
absl::StatusOr<capture::Input> ReadValue(const std::string& path, capture::InputFormat format,
                                         const char* type, T& value) {
  absl::StatusOr<capture::Input> input = capture::ReadInput(path, format);
  if (!input.ok()) return input;
  Decoder decoder(input->bytes);
  if (decoder.Get(value) && decoder.Finish()) return input;
  const std::string_view hint = capture::HintAbout(input->bytes);
  return Invalid(input->name, absl::StrFormat("not a %s: %s%s%s", type, ToString(decoder.error()),
                                              hint.empty() ? "" : "; ", hint));
}

class MapCommand {
 public:
  explicit MapCommand(MapOptions options) : options_(std::move(options)) {
    options_.volume_sizes.resize(options_.devices.size());
  }

  absl::Status Run() {
    absl::Status status = ReadFiles();
    if (!status.ok()) return status;
    if (layout_.content.type == Layouttype4::kFiles)
      return PrintPlan(FilesMap::Create(layout_, devices_));
    if (layout_.content.type == Layouttype4::kFlexFiles)
      return PrintPlan(FlexMap::Create(layout_, devices_));
    return PrintPlan(BlockMap::Create(layout_, devices_, Geometry()));
  }

 private:
  // A SCSI layout's alignment is that of its disks' blocks.
  BlockGeometry Geometry() const {
    const BlockGeometry usual;
    const bool is_scsi = layout_.content.type == Layouttype4::kScsi;
    const uint32_t sector = options_.sector_size.value_or(
        is_scsi ? options_.block_size.value_or(usual.sector_size) : usual.sector_size);
    return {.block_size = options_.block_size.value_or(std::max(usual.block_size, sector)),
            .sector_size = sector};
  }

  absl::Status ReadFiles() {
    absl::StatusOr<capture::Input> input =
        ReadValue(options_.layout, options_.input_format(), "layout4", layout_);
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
      input = ReadValue(options_.devices[index], options_.input_format(), "device_addr4",
                        device.address);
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
    return Print(options_.write ? map->PlanWrite(*options_.write) : map->PlanRead(*options_.read),
                 style);
  }

  absl::Status PrintPlan(const LayoutOr<BlockMap>& map) const {
    if (!map.ok()) return Blame(map.error());
    const WriteTracker tracker(*map);
    const FileView file{.size = options_.file_size};
    return options_.write ? Print(tracker.PlanWrite(*options_.write, file), Style())
                          : Print(tracker.PlanRead(*options_.read, file), Style());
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
  capture::Input layout_input_;
  std::vector<capture::Input> device_inputs_;
  Layout4 layout_;
  std::vector<Device> devices_;
};

}  // namespace

int Map(const MapOptions& options) {
  if (options.layout.empty() || options.devices.empty()) {
    return UsageError("map takes its files as --layout=FILE and --device=FILE");
  }
  if (options.read.has_value() == options.write.has_value()) {
    return UsageError("map takes either --read=OFFSET:LENGTH or --write=OFFSET:LENGTH");
  }
  if (std::ranges::count(options.devices, "-") + (options.layout == "-" ? 1 : 0) > 1) {
    return UsageError("only one file may be \"-\"");
  }
  if (!options.volume_sizes.empty() && options.volume_sizes.size() != options.devices.size()) {
    return UsageError("--volume-sizes takes a list for each device, with / between them");
  }
  if (options.block_size && options.sector_size > options.block_size) {
    return UsageError("--sector-size exceeds --block-size");
  }
  const absl::Status status = MapCommand(options).Run();
  return status.ok() ? kExitOk : BadInput(status);
}

}  // namespace nfsxdr::cli
