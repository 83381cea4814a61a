// The C API, for C99 and later. The test oracle is apart, in "nfsxdr/c/oracle.h".
#ifndef NFSXDR_C_NFSXDR_H_
#define NFSXDR_C_NFSXDR_H_

// IWYU pragma: begin_exports
#include "nfsxdr/c/base.h"
#include "nfsxdr/c/buffer.h"
#include "nfsxdr/c/landing.h"
#include "nfsxdr/c/operations.h"
#include "nfsxdr/c/parser.h"
#include "nfsxdr/c/problem.h"
#include "nfsxdr/c/read.h"
#include "nfsxdr/c/server.h"
#include "nfsxdr/c/zeros.h"
#include "nfsxdr/version.h"
// IWYU pragma: end_exports

#endif  // NFSXDR_C_NFSXDR_H_
