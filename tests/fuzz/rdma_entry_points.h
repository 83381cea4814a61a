// The decode target's entry points for RPC-over-RDMA and universal addresses.
#ifndef TESTS_FUZZ_RDMA_ENTRY_POINTS_H_
#define TESTS_FUZZ_RDMA_ENTRY_POINTS_H_

#include <vector>

#include "tests/fuzz/entry_points.h"

namespace nfsxdr::testing {

std::vector<EntryPoint> RdmaEntryPoints();

}  // namespace nfsxdr::testing

#endif  // TESTS_FUZZ_RDMA_ENTRY_POINTS_H_
