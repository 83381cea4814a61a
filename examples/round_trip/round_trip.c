// Encodes a READ_PLUS result with the C API, and lands it.

#include <stdio.h>
#include <string.h>

#include "nfsxdr/c/nfsxdr.h"

int main(void) {
  char scratch[256];
  struct iovec fragments[8];
  const nfsxdr_memory memory = {.scratch = scratch,
                                .scratch_size = sizeof scratch,
                                .fragments = fragments,
                                .fragment_capacity = 8};
  nfsxdr_buffer buffer;
  nfsxdr_buffer_init(&buffer, &memory);
  const nfsxdr_segment file[] = {{"head", 4}, {NULL, 8192}, {"tail", 4}};
  nfsxdr_message message;
  if (nfsxdr_read_plus_from_memory(&buffer, 0, 8200, 8200, file, 3) != 0 ||
      nfsxdr_buffer_finish(&buffer, &message, NULL) != NFSXDR_OK) {
    return 1;
  }

  char copy[8200];
  memset(copy, '?', sizeof copy);
  const struct iovec destination = {copy, sizeof copy};
  const nfsxdr_landing landing = {
      .count = sizeof copy, .destination = &destination, .destination_count = 1};
  nfsxdr_landed landed;
  if (nfsxdr_land_read_plus(message.fragments, message.fragment_count, 0, &landing, &landed,
                            NULL) != NFSXDR_OK) {
    return 1;
  }
  printf("nfsxdr %s: %zu bytes on the wire, %zu landed, %s...%.4s\n", NFSXDR_VERSION_STRING,
         message.size, landed.bytes, copy, copy + 8196);
  return 0;
}
