// copy_range FROM TO: copies a file with copy_file_range(2), for the Linux guest.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int from = open(argv[1], O_RDONLY);
  const int to = open(argv[2], O_WRONLY);
  ssize_t count = 1;
  while (count > 0) count = copy_file_range(from, nullptr, to, nullptr, 1 << 30, 0);
  if (count == 0 && close(to) == 0) return 0;
  std::perror("copy_range");
  return 1;
}
