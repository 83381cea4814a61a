// Plain models of block layouts, for tests and the fuzzer. Each aborts if the library differs.
#ifndef TESTS_PNFS_MODELS_H_
#define TESTS_PNFS_MODELS_H_

#include "nfsxdr/testing/entropy.h"

namespace nfsxdr::testing {

// Carries out reads, writes and commits under a random layout and topology, on disks in memory, and
// compares them with an array of bytes.
void RunDiskModel(Entropy& entropy);

// Judges a random list of extents sector by sector, and has the walk and the builder agree. Returns
// whether it was valid.
bool RunExtentModel(Entropy& entropy);

}  // namespace nfsxdr::testing

#endif  // TESTS_PNFS_MODELS_H_
