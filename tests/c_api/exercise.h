// Drives the C API with arbitrary input, for the tests and for the fuzzer.
#ifndef TESTS_C_API_EXERCISE_H_
#define TESTS_C_API_EXERCISE_H_

#include <cstddef>
#include <string>
#include <vector>

#include "nfsxdr/c/nfsxdr.h"
#include "nfsxdr/testing/entropy.h"

namespace nfsxdr::testing {

// An nfsxdr_buffer on memory that starts out dirty, each page an allocation of its own.
class CBuffer {
 public:
  struct Room {
    size_t scratch = 4096;
    size_t pages = 8;
    size_t page_size = 4096;
    size_t page_base = 0;
    size_t fragments = 256;
    size_t limit = 0;
  };

  CBuffer() : CBuffer(Room{}) {}
  explicit CBuffer(const Room& room);
  CBuffer(const CBuffer&) = delete;
  CBuffer& operator=(const CBuffer&) = delete;

  nfsxdr_buffer* get() { return &buffer_; }
  // The bytes to send, or else the error's text.
  std::string Finish();

 private:
  std::vector<char> scratch_;
  std::vector<std::vector<char>> blocks_;
  std::vector<iovec> pages_;
  std::vector<iovec> fragments_;
  nfsxdr_buffer buffer_;
};

// Each returns what went wrong, or nothing.

// Answers a request, valid or damaged, with right and wrong calls. The reply must be valid.
std::string ExerciseServer(Entropy& entropy);
// Builds a READ or READ_PLUS result through slots, for the oracle to judge.
std::string ExerciseRead(Entropy& entropy);
// Lands a READ_PLUS result, valid or damaged. A refusal must leave the destination alone.
std::string ExerciseLanding(Entropy& entropy);

}  // namespace nfsxdr::testing

#endif  // TESTS_C_API_EXERCISE_H_
