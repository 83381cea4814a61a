// Runs arbitrary Encoder operations beside a flat model. The property test and the fuzzer share it.
#ifndef TESTS_XDR_BUFFER_MODEL_H_
#define TESTS_XDR_BUFFER_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace nfsxdr::testing {

struct BufferModelOutcome {
  std::string fault;  // empty if the Encoder agreed with the model
  bool finished = false;
  size_t short_commits = 0;
  size_t truncations = 0;
};

// `script` chooses the geometry, and then the operations.
BufferModelOutcome RunBufferModel(std::span<const uint8_t> script);

}  // namespace nfsxdr::testing

#endif  // TESTS_XDR_BUFFER_MODEL_H_
