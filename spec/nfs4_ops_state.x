/* NFSv4.0 to 4.2: operations on opens, delegations and locks (RFC 7863 and 9754). */

struct state_owner4 {
  clientid4 clientid;
  opaque owner<NFS4_OPAQUE_LIMIT>;
};

typedef state_owner4 open_owner4;
typedef state_owner4 lock_owner4;

/* ---- Delegations as granted ---- */

enum open_delegation_type4 {
  OPEN_DELEGATE_NONE = 0,
  OPEN_DELEGATE_READ = 1,
  OPEN_DELEGATE_WRITE = 2,
  OPEN_DELEGATE_NONE_EXT = 3,
  /* RFC 9754: the client also keeps the file's times */
  OPEN_DELEGATE_READ_ATTRS_DELEG = 4,
  OPEN_DELEGATE_WRITE_ATTRS_DELEG = 5
};

enum limit_by4 {
  NFS_LIMIT_SIZE = 1,
  NFS_LIMIT_BLOCKS = 2
};

struct nfs_modified_limit4 {
  uint32_t num_blocks;
  uint32_t bytes_per_block;
};

union nfs_space_limit4 switch (limit_by4 limitby) {
  case NFS_LIMIT_SIZE:
    uint64_t filesize;
  case NFS_LIMIT_BLOCKS:
    nfs_modified_limit4 mod_blocks;
};

struct open_read_delegation4 {
  stateid4 stateid;
  bool recall;
  nfsace4 permissions;
};

struct open_write_delegation4 {
  stateid4 stateid;
  bool recall;
  nfs_space_limit4 space_limit;
  nfsace4 permissions;
};

enum why_no_delegation4 {
  WND4_NOT_WANTED = 0,
  WND4_CONTENTION = 1,
  WND4_RESOURCE = 2,
  WND4_NOT_SUPP_FTYPE = 3,
  WND4_WRITE_DELEG_NOT_SUPP_FTYPE = 4,
  WND4_NOT_SUPP_UPGRADE = 5,
  WND4_NOT_SUPP_DOWNGRADE = 6,
  WND4_CANCELLED = 7,
  WND4_IS_DIR = 8
};

union open_none_delegation4 switch (why_no_delegation4 ond_why) {
  case WND4_CONTENTION:
    bool ond_server_will_push_deleg;
  case WND4_RESOURCE:
    bool ond_server_will_signal_avail;
  default:
    void;
};

union open_delegation4 switch (open_delegation_type4 delegation_type) {
  case OPEN_DELEGATE_NONE:
    void;
  case OPEN_DELEGATE_READ:
  case OPEN_DELEGATE_READ_ATTRS_DELEG:
    open_read_delegation4 read;
  case OPEN_DELEGATE_WRITE:
  case OPEN_DELEGATE_WRITE_ATTRS_DELEG:
    open_write_delegation4 write;
  case OPEN_DELEGATE_NONE_EXT:
    open_none_delegation4 od_whynone;
};

/* ---- Opening and closing ---- */

const OPEN4_SHARE_ACCESS_READ = 0x00000001;
const OPEN4_SHARE_ACCESS_WRITE = 0x00000002;
const OPEN4_SHARE_ACCESS_BOTH = 0x00000003;
const OPEN4_SHARE_DENY_NONE = 0x00000000;
const OPEN4_SHARE_DENY_READ = 0x00000001;
const OPEN4_SHARE_DENY_WRITE = 0x00000002;
const OPEN4_SHARE_DENY_BOTH = 0x00000003;

/* The upper bits of share_access ask for a delegation. */
const OPEN4_SHARE_ACCESS_WANT_DELEG_MASK = 0xFF00;
const OPEN4_SHARE_ACCESS_WANT_NO_PREFERENCE = 0x0000;
const OPEN4_SHARE_ACCESS_WANT_READ_DELEG = 0x0100;
const OPEN4_SHARE_ACCESS_WANT_WRITE_DELEG = 0x0200;
const OPEN4_SHARE_ACCESS_WANT_ANY_DELEG = 0x0300;
const OPEN4_SHARE_ACCESS_WANT_NO_DELEG = 0x0400;
const OPEN4_SHARE_ACCESS_WANT_CANCEL = 0x0500;
const OPEN4_SHARE_ACCESS_WANT_SIGNAL_DELEG_WHEN_RESRC_AVAIL = 0x10000;
const OPEN4_SHARE_ACCESS_WANT_PUSH_DELEG_WHEN_UNCONTENDED = 0x20000;
const OPEN4_SHARE_ACCESS_WANT_DELEG_TIMESTAMPS = 0x100000;
const OPEN4_SHARE_ACCESS_WANT_OPEN_XOR_DELEGATION = 0x200000;

enum createmode4 {
  UNCHECKED4 = 0,
  GUARDED4 = 1,
  EXCLUSIVE4 = 2,
  EXCLUSIVE4_1 = 3
};

struct creatverfattr {
  verifier4 cva_verf;
  fattr4 cva_attrs;
};

union createhow4 switch (createmode4 mode) {
  case UNCHECKED4:
  case GUARDED4:
    fattr4 createattrs;
  case EXCLUSIVE4:
    verifier4 createverf;
  case EXCLUSIVE4_1:
    creatverfattr ch_createboth;
};

enum opentype4 {
  OPEN4_NOCREATE = 0,
  OPEN4_CREATE = 1
};

union openflag4 switch (opentype4 opentype) {
  case OPEN4_CREATE:
    createhow4 how;
  default:
    void;
};

enum open_claim_type4 {
  CLAIM_NULL = 0,
  CLAIM_PREVIOUS = 1,
  CLAIM_DELEGATE_CUR = 2,
  CLAIM_DELEGATE_PREV = 3,
  /* Minor version 1 */
  CLAIM_FH = 4,
  CLAIM_DELEG_CUR_FH = 5,
  CLAIM_DELEG_PREV_FH = 6
};

struct open_claim_delegate_cur4 {
  stateid4 delegate_stateid;
  component4 file;
};

union open_claim4 switch (open_claim_type4 claim) {
  case CLAIM_NULL:
    component4 file;
  case CLAIM_PREVIOUS:
    open_delegation_type4 delegate_type;
  case CLAIM_DELEGATE_CUR:
    open_claim_delegate_cur4 delegate_cur_info;
  case CLAIM_DELEGATE_PREV:
    component4 file_delegate_prev;
  case CLAIM_FH:
    void;
  case CLAIM_DELEG_PREV_FH:
    void;
  case CLAIM_DELEG_CUR_FH:
    stateid4 oc_delegate_stateid;
};

struct OPEN4args {
  seqid4 seqid;
  uint32_t share_access;
  uint32_t share_deny;
  open_owner4 owner;
  openflag4 openhow;
  open_claim4 claim;
};

/* Bits of rflags. */
const OPEN4_RESULT_CONFIRM = 0x00000002;
const OPEN4_RESULT_LOCKTYPE_POSIX = 0x00000004;
const OPEN4_RESULT_PRESERVE_UNLINKED = 0x00000008;
const OPEN4_RESULT_NO_OPEN_STATEID = 0x00000010;
const OPEN4_RESULT_MAY_NOTIFY_LOCK = 0x00000020;

struct OPEN4resok {
  stateid4 stateid;
  change_info4 cinfo;
  uint32_t rflags;
  bitmap4 attrset;
  open_delegation4 delegation;
};

union OPEN4res switch (nfsstat4 status) {
  case NFS4_OK:
    OPEN4resok resok4;
  default:
    void;
};

struct OPEN_CONFIRM4args {
  stateid4 open_stateid;
  seqid4 seqid;
};

struct OPEN_CONFIRM4resok {
  stateid4 open_stateid;
};

union OPEN_CONFIRM4res switch (nfsstat4 status) {
  case NFS4_OK:
    OPEN_CONFIRM4resok resok4;
  default:
    void;
};

struct OPEN_DOWNGRADE4args {
  stateid4 open_stateid;
  seqid4 seqid;
  uint32_t share_access;
  uint32_t share_deny;
};

struct OPEN_DOWNGRADE4resok {
  stateid4 open_stateid;
};

union OPEN_DOWNGRADE4res switch (nfsstat4 status) {
  case NFS4_OK:
    OPEN_DOWNGRADE4resok resok4;
  default:
    void;
};

struct CLOSE4args {
  seqid4 seqid;
  stateid4 open_stateid;
};

union CLOSE4res switch (nfsstat4 status) {
  case NFS4_OK:
    stateid4 open_stateid;
  default:
    void;
};

/* ---- Asking for delegations and giving them back ---- */

union deleg_claim4 switch (open_claim_type4 dc_claim) {
  case CLAIM_FH:
    void;
  case CLAIM_DELEG_PREV_FH:
    void;
  case CLAIM_PREVIOUS:
    open_delegation_type4 dc_delegate_type;
};

struct WANT_DELEGATION4args {
  uint32_t wda_want;
  deleg_claim4 wda_claim;
};

union WANT_DELEGATION4res switch (nfsstat4 wdr_status) {
  case NFS4_OK:
    open_delegation4 wdr_resok4;
  default:
    void;
};

typedef nfstime4 attr_notice4;

struct GET_DIR_DELEGATION4args {
  bool gdda_signal_deleg_avail;
  bitmap4 gdda_notification_types;
  attr_notice4 gdda_child_attr_delay;
  attr_notice4 gdda_dir_attr_delay;
  bitmap4 gdda_child_attributes;
  bitmap4 gdda_dir_attributes;
};

struct GET_DIR_DELEGATION4resok {
  verifier4 gddr_cookieverf;
  stateid4 gddr_stateid;
  bitmap4 gddr_notification;
  bitmap4 gddr_child_attributes;
  bitmap4 gddr_dir_attributes;
};

enum gddrnf4_status {
  GDD4_OK = 0,
  GDD4_UNAVAIL = 1
};

/* A refusal here does not end the COMPOUND. */
union GET_DIR_DELEGATION4res_non_fatal switch (gddrnf4_status gddrnf_status) {
  case GDD4_OK:
    GET_DIR_DELEGATION4resok gddrnf_resok4;
  case GDD4_UNAVAIL:
    bool gddrnf_will_signal_deleg_avail;
};

union GET_DIR_DELEGATION4res switch (nfsstat4 gddr_status) {
  case NFS4_OK:
    GET_DIR_DELEGATION4res_non_fatal gddr_res_non_fatal4;
  default:
    void;
};

struct DELEGRETURN4args {
  stateid4 deleg_stateid;
};

struct DELEGRETURN4res {
  nfsstat4 status;
};

struct DELEGPURGE4args {
  clientid4 clientid;
};

struct DELEGPURGE4res {
  nfsstat4 status;
};

/* ---- Byte-range locks ---- */

enum nfs_lock_type4 {
  READ_LT = 1,
  WRITE_LT = 2,
  READW_LT = 3,
  WRITEW_LT = 4
};

struct open_to_lock_owner4 {
  seqid4 open_seqid;
  stateid4 open_stateid;
  seqid4 lock_seqid;
  lock_owner4 lock_owner;
};

struct exist_lock_owner4 {
  stateid4 lock_stateid;
  seqid4 lock_seqid;
};

union locker4 switch (bool new_lock_owner) {
  case TRUE:
    open_to_lock_owner4 open_owner;
  case FALSE:
    exist_lock_owner4 lock_owner;
};

struct LOCK4args {
  nfs_lock_type4 locktype;
  bool reclaim;
  offset4 offset;
  length4 length;
  locker4 locker;
};

/* The lock that is in the way. */
struct LOCK4denied {
  offset4 offset;
  length4 length;
  nfs_lock_type4 locktype;
  lock_owner4 owner;
};

struct LOCK4resok {
  stateid4 lock_stateid;
};

union LOCK4res switch (nfsstat4 status) {
  case NFS4_OK:
    LOCK4resok resok4;
  case NFS4ERR_DENIED:
    LOCK4denied denied;
  default:
    void;
};

struct LOCKT4args {
  nfs_lock_type4 locktype;
  offset4 offset;
  length4 length;
  lock_owner4 owner;
};

union LOCKT4res switch (nfsstat4 status) {
  case NFS4ERR_DENIED:
    LOCK4denied denied;
  case NFS4_OK:
    void;
  default:
    void;
};

struct LOCKU4args {
  nfs_lock_type4 locktype;
  seqid4 seqid;
  stateid4 lock_stateid;
  offset4 offset;
  length4 length;
};

union LOCKU4res switch (nfsstat4 status) {
  case NFS4_OK:
    stateid4 lock_stateid;
  default:
    void;
};

struct RELEASE_LOCKOWNER4args {
  lock_owner4 lock_owner;
};

struct RELEASE_LOCKOWNER4res {
  nfsstat4 status;
};

/* ---- Recovery ---- */

struct TEST_STATEID4args {
  stateid4 ts_stateids<>;
};

struct TEST_STATEID4resok {
  nfsstat4 tsr_status_codes<>;
};

union TEST_STATEID4res switch (nfsstat4 tsr_status) {
  case NFS4_OK:
    TEST_STATEID4resok tsr_resok4;
  default:
    void;
};

struct FREE_STATEID4args {
  stateid4 fsa_stateid;
};

struct FREE_STATEID4res {
  nfsstat4 fsr_status;
};

struct RECLAIM_COMPLETE4args {
  bool rca_one_fs;
};

struct RECLAIM_COMPLETE4res {
  nfsstat4 rcr_status;
};
