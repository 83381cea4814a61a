// Copies a file over a socket pair, from a libtirpc server to a libtirpc client. The server's
// READ_PLUS results come from nfsxdr; see server.c.

#define _DEFAULT_SOURCE  // POSIX

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "examples/c_read_plus/client.h"
#include "examples/c_read_plus/server.h"

static int fail(const char* what) {
  perror(what);
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "Usage: c_read_plus FILE NEW_FILE\n");
    return 2;
  }
  const int file = open(argv[1], O_RDONLY);
  if (file < 0) return fail(argv[1]);
  const int copy = open(argv[2], O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (copy < 0) return fail(argv[2]);

  int ends[2];
  const pid_t server = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork() : -1;
  if (server == 0) {
    close(ends[0]);
    serve(ends[1], file);
    _exit(1);
  }
  bool copied = false;
  if (server < 0) {
    perror("starting the server");
  } else {
    close(ends[1]);
    copied = copy_from_server(ends[0], copy);
    kill(server, SIGTERM);
    waitpid(server, NULL, 0);
  }
  if (!copied) unlink(argv[2]);
  return copied ? 0 : 1;
}
