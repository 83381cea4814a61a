#define _DEFAULT_SOURCE  // POSIX, and the BSD types of libtirpc

#include "examples/c_read_plus/client.h"

#include <inttypes.h>
#include <rpc/rpc.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/reference/reference.h"  // what rpcgen makes of the protocol

struct Progress {
  uint64_t offset;
  uint32_t calls;
  bool eof;
};

static bool store(const read_plus_res4* result, int copy, struct Progress* progress) {
  for (u_int index = 0; index < result->rpr_contents.rpr_contents_len; ++index) {
    const read_plus_content* segment = &result->rpr_contents.rpr_contents_val[index];
    if (segment->rpc_content == NFS4_CONTENT_HOLE) {
      const data_info4* hole = &segment->read_plus_content_u.rpc_hole;
      printf("hole %" PRIu64 " +%" PRIu64 "\n", hole->di_offset, hole->di_length);
      progress->offset = hole->di_offset + hole->di_length;
    } else {
      const data4* data = &segment->read_plus_content_u.rpc_data;
      const u_int length = data->d_data.d_data_len;
      printf("data %" PRIu64 " +%u\n", data->d_offset, length);
      if (pwrite(copy, data->d_data.d_data_val, length, (off_t)data->d_offset) != (ssize_t)length) {
        return false;
      }
      progress->offset = data->d_offset + length;
    }
  }
  progress->eof = result->rpr_eof;
  return ftruncate(copy, (off_t)progress->offset) == 0;
}

static bool copy_some(CLIENT* client, int copy, struct Progress* progress) {
  nfs_argop4 ops[] = {
      {.argop = OP_SEQUENCE, .nfs_argop4_u.opsequence = {.sa_sequenceid = ++progress->calls}},
      {.argop = OP_PUTROOTFH},
      {.argop = OP_READ_PLUS,
       .nfs_argop4_u.opread_plus = {.rpa_offset = progress->offset, .rpa_count = 1024 * 1024}}};
  COMPOUND4args request = {.minorversion = 2, .argarray = {3, ops}};
  COMPOUND4res reply = {0};
  const struct timeval timeout = {.tv_sec = 30};
  bool stored = false;
  if (clnt_call(client, NFSPROC4_COMPOUND, (xdrproc_t)xdr_COMPOUND4args, &request,
                (xdrproc_t)xdr_COMPOUND4res, &reply, timeout) != RPC_SUCCESS) {
    clnt_perror(client, "COMPOUND");
  } else if (reply.status != NFS4_OK || reply.resarray.resarray_len != 3) {
    fprintf(stderr, "COMPOUND: NFS status %d\n", (int)reply.status);
  } else {
    const READ_PLUS4res* result = &reply.resarray.resarray_val[2].nfs_resop4_u.opread_plus;
    stored = store(&result->READ_PLUS4res_u.rp_resok4, copy, progress);
    if (!stored) perror("writing the copy");
  }
  xdr_free((xdrproc_t)xdr_COMPOUND4res, &reply);
  return stored;
}

bool copy_from_server(int connection, int copy) {
  struct sockaddr_un unnamed = {.sun_family = AF_UNIX};
  const struct netbuf address = {sizeof unnamed, sizeof unnamed, &unnamed};
  CLIENT* client = clnt_vc_create(connection, &address, NFS4_PROGRAM, NFS_V4, 0, 0);
  if (client == NULL) {
    clnt_pcreateerror("connecting");
    return false;
  }
  struct Progress progress = {0};
  bool ok = true;
  while (ok && !progress.eof) ok = copy_some(client, copy, &progress);
  clnt_destroy(client);
  return ok;
}
