// Asks the test kit's oracle about a right and a wrong READ_PLUS4res.

#include "nfsxdr/c/oracle.h"

int main(void) {
  unsigned char result[12] = {0};  // NFS4_OK, no eof, no segments
  const struct iovec fragment = {result, sizeof result};
  const nfsxdr_facts empty_file = {.count = 10};
  if (nfsxdr_judge_read_plus(&fragment, 1, &empty_file, NULL)) return 1;
  result[7] = 1;
  return nfsxdr_judge_read_plus(&fragment, 1, &empty_file, NULL) ? 0 : 1;
}
