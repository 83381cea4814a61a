// The decode target's entry points for RPC: record marks, headers and the payload locator.
#ifndef TESTS_FUZZ_RPC_ENTRY_POINTS_H_
#define TESTS_FUZZ_RPC_ENTRY_POINTS_H_

#include <vector>

#include "tests/fuzz/entry_points.h"

namespace nfsxdr::testing {

std::vector<EntryPoint> RpcEntryPoints();

}  // namespace nfsxdr::testing

#endif  // TESTS_FUZZ_RPC_ENTRY_POINTS_H_
