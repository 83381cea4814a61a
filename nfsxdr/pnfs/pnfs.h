// All of pNFS: typed bodies, builders, checks, maps and plans.
#ifndef NFSXDR_PNFS_PNFS_H_
#define NFSXDR_PNFS_PNFS_H_

// IWYU pragma: begin_exports
#include "nfsxdr/pnfs/block_map.h"
#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/pnfs/device_info.h"
#include "nfsxdr/pnfs/extents.h"
#include "nfsxdr/pnfs/files_map.h"
#include "nfsxdr/pnfs/flex_map.h"
#include "nfsxdr/pnfs/flex_route.h"
#include "nfsxdr/pnfs/layout_builder.h"
#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/pnfs/plan.h"
#include "nfsxdr/pnfs/receipt.h"
#include "nfsxdr/pnfs/write_tracker.h"
// IWYU pragma: end_exports

#endif  // NFSXDR_PNFS_PNFS_H_
