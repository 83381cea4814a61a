// Reads a gzipped file, as Wireshark saves captures.

#ifndef NFSXDR_CAPTURE_INPUT_GZIP_H_
#define NFSXDR_CAPTURE_INPUT_GZIP_H_

#include <memory>

#include "nfsxdr/capture/input/source.h"

namespace nfsxdr::capture {

std::unique_ptr<Source> Gunzip(std::unique_ptr<Source> compressed);

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_INPUT_GZIP_H_
