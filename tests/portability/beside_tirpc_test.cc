// The core, libtirpc's headers and rpcgen's in one file. Theirs come first, since macros such as
// TRUE, AUTH_SYS and NFS4_FHSIZE can only damage what follows them.

#include <rpc/rpc.h>
#include <rpc/xdr.h>

#include "tests/reference/reference.h"

// Kept apart, so that the formatter leaves the order alone.
#include "gtest/gtest.h"
#include "nfsxdr/c/nfsxdr.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/pnfs/pnfs.h"
#include "nfsxdr/posix/errno_status.h"
#include "nfsxdr/posix/file_source.h"
#include "nfsxdr/posix/payload_io.h"
#include "nfsxdr/xdr/text.h"

namespace {

TEST(BesideTirpc, OneDecodesWhatTheOtherEncodes) {
  READ_PLUS4args theirs{};
  theirs.rpa_offset = 0x123456789;
  theirs.rpa_count = 4096;
  char bytes[64];
  XDR stream;
  xdrmem_create(&stream, bytes, sizeof bytes, XDR_ENCODE);
  ASSERT_TRUE(xdr_READ_PLUS4args(&stream, &theirs));

  nfsxdr::Decoder decoder(nfsxdr::Bytes(bytes, xdr_getpos(&stream)));
  nfsxdr::ReadPlus4Args ours;
  ASSERT_TRUE(decoder.Get(ours) && decoder.Finish());
  EXPECT_EQ(ours, (nfsxdr::ReadPlus4Args{.offset = 0x123456789, .count = 4096}));
}

TEST(BesideTirpc, TheCApiHasTheSameOpcodes) {
  const int pairs[][2] = {{NFSXDR_OP_ALLOCATE, OP_ALLOCATE},
                          {NFSXDR_OP_COMMIT, OP_COMMIT},
                          {NFSXDR_OP_DEALLOCATE, OP_DEALLOCATE},
                          {NFSXDR_OP_PUTFH, OP_PUTFH},
                          {NFSXDR_OP_READ, OP_READ},
                          {NFSXDR_OP_READ_PLUS, OP_READ_PLUS},
                          {NFSXDR_OP_SEEK, OP_SEEK},
                          {NFSXDR_OP_SEQUENCE, OP_SEQUENCE},
                          {NFSXDR_OP_WRITE, OP_WRITE}};
  for (const auto& [ours, theirs] : pairs) EXPECT_EQ(ours, theirs);
}

}  // namespace
