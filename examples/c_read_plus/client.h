// A client made of libtirpc and rpcgen's routines alone.
#ifndef EXAMPLES_C_READ_PLUS_CLIENT_H_
#define EXAMPLES_C_READ_PLUS_CLIENT_H_

#include <stdbool.h>

// Copies the server's file with READ_PLUS, and prints each segment. Says why if it fails.
bool copy_from_server(int connection, int copy);

#endif  // EXAMPLES_C_READ_PLUS_CLIENT_H_
