// The client's half of sparse_copy: reads a file through RPC messages, one chunk at a time.
#ifndef EXAMPLES_SPARSE_COPY_COPY_H_
#define EXAMPLES_SPARSE_COPY_COPY_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "examples/common/program.h"
#include "nfsxdr/transfer/input_file.h"
#include "nfsxdr/transfer/output_file.h"
#include "nfsxdr/transfer/read_op.h"
#include "nfsxdr/transfer/report.h"
#include "nfsxdr/transfer/sink.h"

namespace nfsxdr::examples {

struct CopyOptions {
  std::optional<bool> trust_seeks;  // as in FileOptions
  ReadOp op = ReadOp::kReadPlus;
  uint32_t read_size = kDefaultReadSize;
  // If set, these receive the two directions of the conversation.
  OutputFile* calls = nullptr;
  OutputFile* replies = nullptr;
};

absl::Status Copy(const InputFile& source, const CopyOptions& options, Sink& sink, Report& report);

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_SPARSE_COPY_COPY_H_
