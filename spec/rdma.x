/*
 * The transport header of RPC-over-RDMA version 1 (RFC 8166 section 4.1.2).
 *
 * The wire format is the RFC's. Its types that only wrap another are left out.
 */

const RDMA_VERSION = 1;

/* Memory that the requester has registered. */
struct rdma_segment {
  uint32_t handle;
  uint32_t length;
  uint64_t offset;
};

typedef rdma_segment rdma_segments<>;

/* Neighbours with the same position, an offset from the xid, make up one Read chunk. */
struct rdma_read_segment {
  uint32_t position;
  rdma_segment target;
  rdma_read_segment *next;
};

struct rdma_write_chunk {
  rdma_segments segments;
  rdma_write_chunk *next;
};

struct rdma_chunks {
  rdma_read_segment *reads;
  rdma_write_chunk *writes;
  rdma_segments *reply;
};

struct rdma_padded_chunks {
  uint32_t align;
  uint32_t thresh;
  rdma_chunks chunks;
};

enum rdma_errcode {
  ERR_VERS = 1,
  ERR_CHUNK = 2
};

struct rdma_versions {
  uint32_t low;
  uint32_t high;
};

union rdma_error switch (rdma_errcode err) {
  case ERR_VERS:
    rdma_versions range;
  case ERR_CHUNK:
    void;
};

/* RDMA_MSGP and RDMA_DONE are no longer to be sent. */
enum rdma_proc {
  RDMA_MSG = 0,
  RDMA_NOMSG = 1,
  RDMA_MSGP = 2,
  RDMA_DONE = 3,
  RDMA_ERROR = 4
};

union rdma_body switch (rdma_proc proc) {
  case RDMA_MSG:
  case RDMA_NOMSG:
    rdma_chunks chunks;
  case RDMA_MSGP:
    rdma_padded_chunks padded;
  case RDMA_DONE:
    void;
  case RDMA_ERROR:
    rdma_error error;
};

/* After RDMA_MSG, the RPC message follows, less what the chunks hold. */
struct rdma_header {
  uint32_t xid;
  uint32_t vers;
  uint32_t credit;
  rdma_body body;
};
