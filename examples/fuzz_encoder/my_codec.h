// A READ_PLUS codec in C on libtirpc, as an existing server and client might have one. It knows
// nothing of nfsxdr, and stands for the code that you want to fuzz.
#ifndef EXAMPLES_FUZZ_ENCODER_MY_CODEC_H_
#define EXAMPLES_FUZZ_ENCODER_MY_CODEC_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(readability-identifier-naming): C names

struct my_file {
  void* context;
  uint64_t (*size)(void* context);
  // With `with_unflushed` false, they know only the blocks on disk.
  uint64_t (*seek_data)(void* context, uint64_t offset, bool with_unflushed);
  uint64_t (*seek_hole)(void* context, uint64_t offset, bool with_unflushed);
  // Negative for an error.
  int64_t (*pread)(void* context, uint64_t offset, char* to, uint32_t count);
};

struct my_request {
  const char* tag;
  uint32_t tag_size;
  uint64_t offset;
  uint32_t count;
  uint32_t budget;  // for the READ_PLUS4res; at least 12
};

// NOLINTEND(readability-identifier-naming)

// What a reply takes besides its tag and its READ_PLUS4res.
#define MY_REPLY_OVERHEAD 64

// Encodes the COMPOUND4res for PUTFH, READ_PLUS and GETATTR, and returns its size.
size_t my_encode_reply(const struct my_file* file, const struct my_request* request, char* out,
                       uint32_t capacity);

// Puts what a READ_PLUS4res holds of the request in `to`. Returns how much, or -1.
int64_t my_land(char* result, uint32_t size, const struct my_request* request, char* to, bool* eof);

#ifdef __cplusplus
}
#endif

#endif  // EXAMPLES_FUZZ_ENCODER_MY_CODEC_H_
