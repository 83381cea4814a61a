/*
 * ONC RPC version 2 (RFC 5531) and the RPCSEC_GSS credential (RFC 2203, 5403 and 7861).
 *
 * Types that those documents nest without a name have one here. A procedure's arguments
 * follow call_body, and its results follow an accepted_reply of SUCCESS.
 */

/* ---- Authentication ---- */

/* Other flavours exist; their bodies pass through unread. */
enum auth_flavor {
  AUTH_NONE = 0,
  AUTH_SYS = 1,
  AUTH_SHORT = 2,
  AUTH_DH = 3,
  RPCSEC_GSS = 6,
  /* RFC 9289 */
  AUTH_TLS = 7
};

struct opaque_auth {
  auth_flavor flavor;
  opaque body<400>;
};

enum auth_stat {
  AUTH_OK = 0,
  AUTH_BADCRED = 1,
  AUTH_REJECTEDCRED = 2,
  AUTH_BADVERF = 3,
  AUTH_REJECTEDVERF = 4,
  AUTH_TOOWEAK = 5,
  AUTH_INVALIDRESP = 6,
  AUTH_FAILED = 7,
  AUTH_KERB_GENERIC = 8,
  AUTH_TIMEEXPIRE = 9,
  AUTH_TKT_FILE = 10,
  AUTH_DECODE = 11,
  AUTH_NET_ADDR = 12,
  RPCSEC_GSS_CREDPROBLEM = 13,
  RPCSEC_GSS_CTXPROBLEM = 14,
  /* RFC 7861 */
  RPCSEC_GSS_INNER_CREDPROBLEM = 15,
  RPCSEC_GSS_LABEL_PROBLEM = 16,
  RPCSEC_GSS_PRIVILEGE_PROBLEM = 17,
  RPCSEC_GSS_UNKNOWN_MESSAGE = 18
};

/* The body of an AUTH_SYS credential. */
struct authsys_parms {
  unsigned int stamp;
  string machinename<255>;
  unsigned int uid;
  unsigned int gid;
  unsigned int gids<16>;
};

const RPCSEC_GSS_VERS_1 = 1;
const RPCSEC_GSS_VERS_2 = 2;
const RPCSEC_GSS_VERS_3 = 3;

enum rpc_gss_proc_t {
  RPCSEC_GSS_DATA = 0,
  RPCSEC_GSS_INIT = 1,
  RPCSEC_GSS_CONTINUE_INIT = 2,
  RPCSEC_GSS_DESTROY = 3,
  /* Version 2 */
  RPCSEC_GSS_BIND_CHANNEL = 4,
  /* Version 3 */
  RPCSEC_GSS_CREATE = 5,
  RPCSEC_GSS_LIST = 6
};

/* A request that creates a context may hold any value (RFC 2203 section 5.2.2). */
enum rpc_gss_service_t {
  rpc_gss_svc_none = 1,
  rpc_gss_svc_integrity = 2,
  rpc_gss_svc_privacy = 3,
  /* Version 2 */
  rpc_gss_svc_channel_prot = 4
};

struct rpc_gss_cred_vers_1_t {
  rpc_gss_proc_t gss_proc;
  unsigned int seq_num;
  rpc_gss_service_t service;
  opaque handle<>;
};

/* The body of an RPCSEC_GSS credential. */
union rpc_gss_cred_t switch (unsigned int version) {
  case RPCSEC_GSS_VERS_1:
  case RPCSEC_GSS_VERS_2:
  case RPCSEC_GSS_VERS_3:
    rpc_gss_cred_vers_1_t vers_1;
};

/* ---- Calls ---- */

struct call_body {
  unsigned int rpcvers;
  unsigned int prog;
  unsigned int vers;
  unsigned int proc;
  opaque_auth cred;
  opaque_auth verf;
};

/* ---- Replies ---- */

/* The versions that the server would have taken. */
struct version_range {
  unsigned int low;
  unsigned int high;
};

enum accept_stat {
  SUCCESS = 0,
  PROG_UNAVAIL = 1,
  PROG_MISMATCH = 2,
  PROC_UNAVAIL = 3,
  GARBAGE_ARGS = 4,
  SYSTEM_ERR = 5
};

union accepted_reply_data switch (accept_stat stat) {
  case SUCCESS:
    void;
  case PROG_MISMATCH:
    version_range mismatch_info;
  default:
    void;
};

struct accepted_reply {
  opaque_auth verf;
  accepted_reply_data reply_data;
};

enum reject_stat {
  RPC_MISMATCH = 0,
  AUTH_ERROR = 1
};

/* RFC 5531 calls the second arm "stat" too; a member needs a name of its own. */
union rejected_reply switch (reject_stat stat) {
  case RPC_MISMATCH:
    version_range mismatch_info;
  case AUTH_ERROR:
    auth_stat auth_error;
};

enum reply_stat {
  MSG_ACCEPTED = 0,
  MSG_DENIED = 1
};

union reply_body switch (reply_stat stat) {
  case MSG_ACCEPTED:
    accepted_reply areply;
  case MSG_DENIED:
    rejected_reply rreply;
};

/* ---- Messages ---- */

enum msg_type {
  CALL = 0,
  REPLY = 1
};

union rpc_msg_body switch (msg_type mtype) {
  case CALL:
    call_body cbody;
  case REPLY:
    reply_body rbody;
};

struct rpc_msg {
  unsigned int xid;
  rpc_msg_body body;
};
