// Finds a short sequence of steps that shows the same fault as a long one.

#ifndef NFSXDR_CHECK_LIVE_SHRINK_H_
#define NFSXDR_CHECK_LIVE_SHRINK_H_

#include <functional>
#include <vector>

#include "nfsxdr/check/live/steps.h"

namespace nfsxdr::check {

// Calls `still_fails` with ever simpler selections of `steps`. The last that it accepts has no step
// that can be left out.
void Shrink(std::vector<Step> steps,
            const std::function<bool(const std::vector<Step>&)>& still_fails);

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_LIVE_SHRINK_H_
