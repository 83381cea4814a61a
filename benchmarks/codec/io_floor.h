// The floor for the I/O exchanges: hand-written, with no checks, for just these operations in just
// this order. It follows every length on the wire, and passes payloads by reference.
#ifndef BENCHMARKS_CODEC_IO_FLOOR_H_
#define BENCHMARKS_CODEC_IO_FLOOR_H_

#include "benchmarks/codec/exchange.h"

namespace nfsxdr::bench {

extern const Legs kReadPlusFloor;
extern const Legs kWriteFloor;

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_IO_FLOOR_H_
