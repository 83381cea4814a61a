#define _DEFAULT_SOURCE  // POSIX, and the BSD types of libtirpc

#include "examples/c_read_plus/server.h"

#include <rpc/rpc.h>
#include <string.h>

#include "nfsxdr/c/nfsxdr.h"
#include "tests/reference/reference.h"  // what rpcgen makes of the protocol

#define MAX_OPS 8
#define MAX_READ (1024 * 1024)

// The memory of one READ_PLUS result.
struct ReadPlusBody {
  unsigned char scratch[8192];
  struct iovec fragments[512];
  unsigned char data[MAX_READ];
  nfsxdr_message message;
};

// libtirpc passes no context to a dispatch routine, and runs one at a time.
static int served_file;
static nfs_resop4 results[MAX_OPS];
static struct ReadPlusBody bodies[MAX_OPS];

// The first of the two places that use nfsxdr: it reads the file, finds its holes, and encodes.
static nfsstat4 read_plus(const READ_PLUS4args* args, struct ReadPlusBody* body) {
  const struct iovec page = {body->data, sizeof body->data};
  const nfsxdr_memory memory = {.scratch = body->scratch,
                                .scratch_size = sizeof body->scratch,
                                .fragments = body->fragments,
                                .fragment_capacity = sizeof body->fragments / sizeof(struct iovec),
                                .pages = &page,
                                .page_count = 1};
  nfsxdr_buffer buffer;
  nfsxdr_buffer_init(&buffer, &memory);
  const nfsxdr_status status =
      nfsxdr_read_plus_from_fd(&buffer, args->rpa_offset, args->rpa_count, served_file, NULL);
  if (status != NFS4_OK) return (nfsstat4)status;
  return nfsxdr_buffer_finish(&buffer, &body->message, NULL) == NFSXDR_OK ? NFS4_OK
                                                                          : NFS4ERR_SERVERFAULT;
}

// The second: those bytes stand in for xdr_read_plus_res4().
static bool_t put_result(XDR* xdrs, nfs_resop4* result, const nfsxdr_message* body) {
  nfsstat4* status = &result->nfs_resop4_u.opread_plus.rp_status;
  if (result->resop != OP_READ_PLUS || *status != NFS4_OK) return xdr_nfs_resop4(xdrs, result);
  if (!xdr_nfs_opnum4(xdrs, &result->resop) || !xdr_nfsstat4(xdrs, status)) return FALSE;
  for (size_t index = 0; index < body->fragment_count; ++index) {
    const struct iovec* fragment = &body->fragments[index];
    if (!XDR_PUTBYTES(xdrs, fragment->iov_base, fragment->iov_len)) return FALSE;
  }
  return TRUE;
}

static bool_t put_reply(XDR* xdrs, COMPOUND4res* reply) {
  if (!xdr_nfsstat4(xdrs, &reply->status) || !xdr_utf8str_cs(xdrs, &reply->tag) ||
      !xdr_u_int(xdrs, &reply->resarray.resarray_len)) {
    return FALSE;
  }
  for (u_int index = 0; index < reply->resarray.resarray_len; ++index) {
    if (!put_result(xdrs, &results[index], &bodies[index].message)) return FALSE;
  }
  return TRUE;
}

// A real server has its sessions, its filehandles and its other operations here.
static nfsstat4 run(const nfs_argop4* op, nfs_resop4* result, struct ReadPlusBody* body) {
  memset(result, 0, sizeof *result);
  result->resop = op->argop;
  switch (op->argop) {
    case OP_SEQUENCE: {
      SEQUENCE4resok* resok = &result->nfs_resop4_u.opsequence.SEQUENCE4res_u.sr_resok4;
      memcpy(resok->sr_sessionid, op->nfs_argop4_u.opsequence.sa_sessionid, sizeof(sessionid4));
      resok->sr_sequenceid = op->nfs_argop4_u.opsequence.sa_sequenceid;
      return NFS4_OK;
    }
    case OP_PUTROOTFH:
      return NFS4_OK;
    case OP_READ_PLUS:
      return result->nfs_resop4_u.opread_plus.rp_status =
                 read_plus(&op->nfs_argop4_u.opread_plus, body);
    default:
      // Every result starts with its status.
      return result->nfs_resop4_u.opillegal.status = NFS4ERR_NOTSUPP;
  }
}

static void dispatch(struct svc_req* call, SVCXPRT* transport) {
  COMPOUND4args request = {0};
  if (call->rq_proc != NFSPROC4_COMPOUND) {
    svcerr_noproc(transport);
  } else if (!svc_getargs(transport, (xdrproc_t)xdr_COMPOUND4args, &request)) {
    svcerr_decode(transport);
  } else {
    const u_int count = request.argarray.argarray_len;
    COMPOUND4res reply = {.status = count <= MAX_OPS ? NFS4_OK : NFS4ERR_TOO_MANY_OPS,
                          .tag = request.tag};
    for (u_int index = 0; index < count && reply.status == NFS4_OK; ++index) {
      reply.status = run(&request.argarray.argarray_val[index], &results[index], &bodies[index]);
      ++reply.resarray.resarray_len;
    }
    svc_sendreply(transport, (xdrproc_t)put_reply, &reply);
  }
  svc_freeargs(transport, (xdrproc_t)xdr_COMPOUND4args, &request);
}

void serve(int connection, int file) {
  served_file = file;
  SVCXPRT* transport = svc_fd_create(connection, 0, 0);
  // With no netconfig, rpcbind is not told.
  if (transport != NULL && svc_reg(transport, NFS4_PROGRAM, NFS_V4, dispatch, NULL)) svc_run();
}
