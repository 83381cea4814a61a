// A libtirpc server of one file, which hands only its READ_PLUS results to nfsxdr.
#ifndef EXAMPLES_C_READ_PLUS_SERVER_H_
#define EXAMPLES_C_READ_PLUS_SERVER_H_

// Answers COMPOUND calls on a connected socket until the process is ended. Returns if it cannot.
void serve(int connection, int file);

#endif  // EXAMPLES_C_READ_PLUS_SERVER_H_
