// The steps of a pNFS plan, as lines of text or as JSON.
#ifndef NFSXDR_CLI_PLAN_PRINTER_H_
#define NFSXDR_CLI_PLAN_PRINTER_H_

#include <cstddef>
#include <span>
#include <string>

#include "nfsxdr/pnfs/plan.h"

namespace nfsxdr::cli {

struct PlanStyle {
  Layouttype4 type{};
  bool json = false;
  bool several_devices = false;
  size_t mirror_width = 0;  // of a flexible files layout
};

std::string FormatPlan(std::span<const IoStep> steps, const PlanStyle& style);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_PLAN_PRINTER_H_
