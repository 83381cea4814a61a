// The version of nfsxdr, for C and C++.

#ifndef NFSXDR_VERSION_H_
#define NFSXDR_VERSION_H_

// The first number of the version.
#define NFSXDR_VERSION_MAJOR 0
// The second number.
#define NFSXDR_VERSION_MINOR 3
// The third number.
#define NFSXDR_VERSION_PATCH 0
// All three, as text.
#define NFSXDR_VERSION_STRING "0.3.0"

// The version as one number, for #if: 1.2.3 is 10203.
#define NFSXDR_VERSION \
  (NFSXDR_VERSION_MAJOR * 10000 + NFSXDR_VERSION_MINOR * 100 + NFSXDR_VERSION_PATCH)

#endif  // NFSXDR_VERSION_H_
