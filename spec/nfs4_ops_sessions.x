/* NFSv4.0 to 4.2: operations on client IDs and sessions (RFC 7863). */

/* ---- Client IDs in minor version 0 ---- */

struct nfs_client_id4 {
  verifier4 verifier;
  opaque id<NFS4_OPAQUE_LIMIT>;
};

struct cb_client4 {
  uint32_t cb_program;
  netaddr4 cb_location;
};

typedef netaddr4 clientaddr4;

struct SETCLIENTID4args {
  nfs_client_id4 client;
  cb_client4 callback;
  uint32_t callback_ident;
};

struct SETCLIENTID4resok {
  clientid4 clientid;
  verifier4 setclientid_confirm;
};

union SETCLIENTID4res switch (nfsstat4 status) {
  case NFS4_OK:
    SETCLIENTID4resok resok4;
  case NFS4ERR_CLID_INUSE:
    clientaddr4 client_using;
  default:
    void;
};

struct SETCLIENTID_CONFIRM4args {
  clientid4 clientid;
  verifier4 setclientid_confirm;
};

struct SETCLIENTID_CONFIRM4res {
  nfsstat4 status;
};

struct RENEW4args {
  clientid4 clientid;
};

struct RENEW4res {
  nfsstat4 status;
};

/* ---- Who may use a client's state ---- */

typedef opaque gsshandle4_t<>;

enum state_protect_how4 {
  SP4_NONE = 0,
  SP4_MACH_CRED = 1,
  SP4_SSV = 2
};

/* Both are sets of opcodes. */
struct state_protect_ops4 {
  bitmap4 spo_must_enforce;
  bitmap4 spo_must_allow;
};

struct ssv_sp_parms4 {
  state_protect_ops4 ssp_ops;
  sec_oid4 ssp_hash_algs<>;
  sec_oid4 ssp_encr_algs<>;
  uint32_t ssp_window;
  uint32_t ssp_num_gss_handles;
};

union state_protect4_a switch (state_protect_how4 spa_how) {
  case SP4_NONE:
    void;
  case SP4_MACH_CRED:
    state_protect_ops4 spa_mach_ops;
  case SP4_SSV:
    ssv_sp_parms4 spa_ssv_parms;
};

struct ssv_prot_info4 {
  state_protect_ops4 spi_ops;
  uint32_t spi_hash_alg;
  uint32_t spi_encr_alg;
  uint32_t spi_ssv_len;
  uint32_t spi_window;
  gsshandle4_t spi_handles<>;
};

union state_protect4_r switch (state_protect_how4 spr_how) {
  case SP4_NONE:
    void;
  case SP4_MACH_CRED:
    state_protect_ops4 spr_mach_ops;
  case SP4_SSV:
    ssv_prot_info4 spr_ssv_info;
};

/* ---- Client IDs from minor version 1 on ---- */

const EXCHGID4_FLAG_SUPP_MOVED_REFER = 0x00000001;
const EXCHGID4_FLAG_SUPP_MOVED_MIGR = 0x00000002;
const EXCHGID4_FLAG_SUPP_FENCE_OPS = 0x00000004;
const EXCHGID4_FLAG_BIND_PRINC_STATEID = 0x00000100;
const EXCHGID4_FLAG_USE_NON_PNFS = 0x00010000;
const EXCHGID4_FLAG_USE_PNFS_MDS = 0x00020000;
const EXCHGID4_FLAG_USE_PNFS_DS = 0x00040000;
const EXCHGID4_FLAG_MASK_PNFS = 0x00070000;
const EXCHGID4_FLAG_UPD_CONFIRMED_REC_A = 0x40000000;
const EXCHGID4_FLAG_CONFIRMED_R = 0x80000000;

struct client_owner4 {
  verifier4 co_verifier;
  opaque co_ownerid<NFS4_OPAQUE_LIMIT>;
};

struct server_owner4 {
  uint64_t so_minor_id;
  opaque so_major_id<NFS4_OPAQUE_LIMIT>;
};

struct nfs_impl_id4 {
  utf8str_cis nii_domain;
  utf8str_cs nii_name;
  nfstime4 nii_date;
};

struct EXCHANGE_ID4args {
  client_owner4 eia_clientowner;
  uint32_t eia_flags;
  state_protect4_a eia_state_protect;
  nfs_impl_id4 eia_client_impl_id<1>;
};

struct EXCHANGE_ID4resok {
  clientid4 eir_clientid;
  sequenceid4 eir_sequenceid;
  uint32_t eir_flags;
  state_protect4_r eir_state_protect;
  server_owner4 eir_server_owner;
  opaque eir_server_scope<NFS4_OPAQUE_LIMIT>;
  nfs_impl_id4 eir_server_impl_id<1>;
};

union EXCHANGE_ID4res switch (nfsstat4 eir_status) {
  case NFS4_OK:
    EXCHANGE_ID4resok eir_resok4;
  default:
    void;
};

struct DESTROY_CLIENTID4args {
  clientid4 dca_clientid;
};

struct DESTROY_CLIENTID4res {
  nfsstat4 dcr_status;
};

/* ---- Sessions and their connections ---- */

struct gss_cb_handles4 {
  rpc_gss_svc_t gcbp_service;
  gsshandle4_t gcbp_handle_from_server;
  gsshandle4_t gcbp_handle_from_client;
};

union callback_sec_parms4 switch (uint32_t cb_secflavor) {
  case AUTH_NONE:
    void;
  case AUTH_SYS:
    authsys_parms cbsp_sys_cred;
  case RPCSEC_GSS:
    gss_cb_handles4 cbsp_gss_handles;
};

/* The three message sizes include the RPC header, but not record marks. */
struct channel_attrs4 {
  count4 ca_headerpadsize;
  count4 ca_maxrequestsize;
  count4 ca_maxresponsesize;
  count4 ca_maxresponsesize_cached;
  count4 ca_maxoperations;
  count4 ca_maxrequests;
  uint32_t ca_rdma_ird<1>;
};

const CREATE_SESSION4_FLAG_PERSIST = 0x00000001;
const CREATE_SESSION4_FLAG_CONN_BACK_CHAN = 0x00000002;
const CREATE_SESSION4_FLAG_CONN_RDMA = 0x00000004;

struct CREATE_SESSION4args {
  clientid4 csa_clientid;
  sequenceid4 csa_sequence;
  uint32_t csa_flags;
  channel_attrs4 csa_fore_chan_attrs;
  channel_attrs4 csa_back_chan_attrs;
  uint32_t csa_cb_program;
  callback_sec_parms4 csa_sec_parms<>;
};

struct CREATE_SESSION4resok {
  sessionid4 csr_sessionid;
  sequenceid4 csr_sequence;
  uint32_t csr_flags;
  channel_attrs4 csr_fore_chan_attrs;
  channel_attrs4 csr_back_chan_attrs;
};

union CREATE_SESSION4res switch (nfsstat4 csr_status) {
  case NFS4_OK:
    CREATE_SESSION4resok csr_resok4;
  default:
    void;
};

struct DESTROY_SESSION4args {
  sessionid4 dsa_sessionid;
};

struct DESTROY_SESSION4res {
  nfsstat4 dsr_status;
};

struct BACKCHANNEL_CTL4args {
  uint32_t bca_cb_program;
  callback_sec_parms4 bca_sec_parms<>;
};

struct BACKCHANNEL_CTL4res {
  nfsstat4 bcr_status;
};

enum channel_dir_from_client4 {
  CDFC4_FORE = 0x1,
  CDFC4_BACK = 0x2,
  CDFC4_FORE_OR_BOTH = 0x3,
  CDFC4_BACK_OR_BOTH = 0x7
};

enum channel_dir_from_server4 {
  CDFS4_FORE = 0x1,
  CDFS4_BACK = 0x2,
  CDFS4_BOTH = 0x3
};

struct BIND_CONN_TO_SESSION4args {
  sessionid4 bctsa_sessid;
  channel_dir_from_client4 bctsa_dir;
  bool bctsa_use_conn_in_rdma_mode;
};

struct BIND_CONN_TO_SESSION4resok {
  sessionid4 bctsr_sessid;
  channel_dir_from_server4 bctsr_dir;
  bool bctsr_use_conn_in_rdma_mode;
};

union BIND_CONN_TO_SESSION4res switch (nfsstat4 bctsr_status) {
  case NFS4_OK:
    BIND_CONN_TO_SESSION4resok bctsr_resok4;
  default:
    void;
};

struct SEQUENCE4args {
  sessionid4 sa_sessionid;
  sequenceid4 sa_sequenceid;
  slotid4 sa_slotid;
  slotid4 sa_highest_slotid;
  bool sa_cachethis;
};

const SEQ4_STATUS_CB_PATH_DOWN = 0x00000001;
const SEQ4_STATUS_CB_GSS_CONTEXTS_EXPIRING = 0x00000002;
const SEQ4_STATUS_CB_GSS_CONTEXTS_EXPIRED = 0x00000004;
const SEQ4_STATUS_EXPIRED_ALL_STATE_REVOKED = 0x00000008;
const SEQ4_STATUS_EXPIRED_SOME_STATE_REVOKED = 0x00000010;
const SEQ4_STATUS_ADMIN_STATE_REVOKED = 0x00000020;
const SEQ4_STATUS_RECALLABLE_STATE_REVOKED = 0x00000040;
const SEQ4_STATUS_LEASE_MOVED = 0x00000080;
const SEQ4_STATUS_RESTART_RECLAIM_NEEDED = 0x00000100;
const SEQ4_STATUS_CB_PATH_DOWN_SESSION = 0x00000200;
const SEQ4_STATUS_BACKCHANNEL_FAULT = 0x00000400;
const SEQ4_STATUS_DEVID_CHANGED = 0x00000800;
const SEQ4_STATUS_DEVID_DELETED = 0x00001000;

struct SEQUENCE4resok {
  sessionid4 sr_sessionid;
  sequenceid4 sr_sequenceid;
  slotid4 sr_slotid;
  slotid4 sr_highest_slotid;
  slotid4 sr_target_highest_slotid;
  uint32_t sr_status_flags;
};

union SEQUENCE4res switch (nfsstat4 sr_status) {
  case NFS4_OK:
    SEQUENCE4resok sr_resok4;
  default:
    void;
};

/* ---- The secret state verifier ---- */

struct SET_SSV4args {
  opaque ssa_ssv<>;
  opaque ssa_digest<>;
};

struct SET_SSV4resok {
  opaque ssr_digest<>;
};

union SET_SSV4res switch (nfsstat4 ssr_status) {
  case NFS4_OK:
    SET_SSV4resok ssr_resok4;
  default:
    void;
};

/* The rest are inputs to digests, and GSS tokens; no operation holds them. */
struct ssa_digest_input4 {
  SEQUENCE4args sdi_seqargs;
};

struct ssr_digest_input4 {
  SEQUENCE4res sdi_seqres;
};

enum ssv_subkey4 {
  SSV4_SUBKEY_MIC_I2T = 1,
  SSV4_SUBKEY_MIC_T2I = 2,
  SSV4_SUBKEY_SEAL_I2T = 3,
  SSV4_SUBKEY_SEAL_T2I = 4
};

struct ssv_mic_plain_tkn4 {
  uint32_t smpt_ssv_seq;
  opaque smpt_orig_plain<>;
};

struct ssv_mic_tkn4 {
  uint32_t smt_ssv_seq;
  opaque smt_hmac<>;
};

struct ssv_seal_plain_tkn4 {
  opaque sspt_confounder<>;
  uint32_t sspt_ssv_seq;
  opaque sspt_orig_plain<>;
  opaque sspt_pad<>;
};

struct ssv_seal_cipher_tkn4 {
  uint32_t ssct_ssv_seq;
  opaque ssct_iv<>;
  opaque ssct_encr_data<>;
  opaque ssct_hmac<>;
};
