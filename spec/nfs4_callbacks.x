/* NFSv4.0 to 4.2: the operations that a server sends to a client (RFC 7863). */

enum nfs_cb_opnum4 {
  OP_CB_GETATTR = 3,
  OP_CB_RECALL = 4,
  /* Minor version 1 */
  OP_CB_LAYOUTRECALL = 5,
  OP_CB_NOTIFY = 6,
  OP_CB_PUSH_DELEG = 7,
  OP_CB_RECALL_ANY = 8,
  OP_CB_RECALLABLE_OBJ_AVAIL = 9,
  OP_CB_RECALL_SLOT = 10,
  OP_CB_SEQUENCE = 11,
  OP_CB_WANTS_CANCELLED = 12,
  OP_CB_NOTIFY_LOCK = 13,
  OP_CB_NOTIFY_DEVICEID = 14,
  /* Minor version 2 */
  OP_CB_OFFLOAD = 15,
  /* Stands in for any other number */
  OP_CB_ILLEGAL = 10044
};

/* ---- Sessions ---- */

struct referring_call4 {
  sequenceid4 rc_sequenceid;
  slotid4 rc_slotid;
};

struct referring_call_list4 {
  sessionid4 rcl_sessionid;
  referring_call4 rcl_referring_calls<>;
};

struct CB_SEQUENCE4args {
  sessionid4 csa_sessionid;
  sequenceid4 csa_sequenceid;
  slotid4 csa_slotid;
  slotid4 csa_highest_slotid;
  bool csa_cachethis;
  referring_call_list4 csa_referring_call_lists<>;
};

struct CB_SEQUENCE4resok {
  sessionid4 csr_sessionid;
  sequenceid4 csr_sequenceid;
  slotid4 csr_slotid;
  slotid4 csr_highest_slotid;
  slotid4 csr_target_highest_slotid;
};

union CB_SEQUENCE4res switch (nfsstat4 csr_status) {
  case NFS4_OK:
    CB_SEQUENCE4resok csr_resok4;
  default:
    void;
};

struct CB_RECALL_SLOT4args {
  slotid4 rsa_target_highest_slotid;
};

struct CB_RECALL_SLOT4res {
  nfsstat4 rsr_status;
};

/* ---- Delegations and locks ---- */

struct CB_GETATTR4args {
  nfs_fh4 fh;
  bitmap4 attr_request;
};

struct CB_GETATTR4resok {
  fattr4 obj_attributes;
};

union CB_GETATTR4res switch (nfsstat4 status) {
  case NFS4_OK:
    CB_GETATTR4resok resok4;
  default:
    void;
};

struct CB_RECALL4args {
  stateid4 stateid;
  bool truncate;
  nfs_fh4 fh;
};

struct CB_RECALL4res {
  nfsstat4 status;
};

struct CB_PUSH_DELEG4args {
  nfs_fh4 cpda_fh;
  open_delegation4 cpda_delegation;
};

struct CB_PUSH_DELEG4res {
  nfsstat4 cpdr_status;
};

struct CB_WANTS_CANCELLED4args {
  bool cwca_contended_wants_cancelled;
  bool cwca_resourced_wants_cancelled;
};

struct CB_WANTS_CANCELLED4res {
  nfsstat4 cwcr_status;
};

struct CB_NOTIFY_LOCK4args {
  nfs_fh4 cnla_fh;
  lock_owner4 cnla_lock_owner;
};

struct CB_NOTIFY_LOCK4res {
  nfsstat4 cnlr_status;
};

/* ---- Recalling layouts, or whatever the client can spare ---- */

enum layoutrecall_type4 {
  LAYOUTRECALL4_FILE = LAYOUT4_RET_REC_FILE,
  LAYOUTRECALL4_FSID = LAYOUT4_RET_REC_FSID,
  LAYOUTRECALL4_ALL = LAYOUT4_RET_REC_ALL
};

struct layoutrecall_file4 {
  nfs_fh4 lor_fh;
  offset4 lor_offset;
  length4 lor_length;
  stateid4 lor_stateid;
};

union layoutrecall4 switch (layoutrecall_type4 lor_recalltype) {
  case LAYOUTRECALL4_FILE:
    layoutrecall_file4 lor_layout;
  case LAYOUTRECALL4_FSID:
    fsid4 lor_fsid;
  case LAYOUTRECALL4_ALL:
    void;
};

struct CB_LAYOUTRECALL4args {
  layouttype4 clora_type;
  layoutiomode4 clora_iomode;
  bool clora_changed;
  layoutrecall4 clora_recall;
};

struct CB_LAYOUTRECALL4res {
  nfsstat4 clorr_status;
};

/* Bit numbers in craa_type_mask. */
const RCA4_TYPE_MASK_RDATA_DLG = 0;
const RCA4_TYPE_MASK_WDATA_DLG = 1;
const RCA4_TYPE_MASK_DIR_DLG = 2;
const RCA4_TYPE_MASK_FILE_LAYOUT = 3;
const RCA4_TYPE_MASK_BLK_LAYOUT = 4;
const RCA4_TYPE_MASK_OBJ_LAYOUT_MIN = 8;
const RCA4_TYPE_MASK_OBJ_LAYOUT_MAX = 9;
const RCA4_TYPE_MASK_OTHER_LAYOUT_MIN = 12;
const RCA4_TYPE_MASK_OTHER_LAYOUT_MAX = 15;

struct CB_RECALL_ANY4args {
  uint32_t craa_objects_to_keep;
  bitmap4 craa_type_mask;
};

struct CB_RECALL_ANY4res {
  nfsstat4 crar_status;
};

typedef CB_RECALL_ANY4args CB_RECALLABLE_OBJ_AVAIL4args;

struct CB_RECALLABLE_OBJ_AVAIL4res {
  nfsstat4 croa_status;
};

/* ---- Changes to directories and devices ---- */

typedef opaque notifylist4<>;

/* Built like fattr4. The operation says which enum numbers the bits. */
struct notify4 {
  bitmap4 notify_mask;
  notifylist4 notify_vals;
};

/* These two names let nfs.annotations give each operation its own values. */
typedef notify4 notify_directory4;
typedef notify4 notify_device4;

enum notify_type4 {
  NOTIFY4_CHANGE_CHILD_ATTRS = 0,
  NOTIFY4_CHANGE_DIR_ATTRS = 1,
  NOTIFY4_REMOVE_ENTRY = 2,
  NOTIFY4_ADD_ENTRY = 3,
  NOTIFY4_RENAME_ENTRY = 4,
  NOTIFY4_CHANGE_COOKIE_VERIFIER = 5
};

struct notify_entry4 {
  component4 ne_file;
  fattr4 ne_attrs;
};

struct prev_entry4 {
  notify_entry4 pe_prev_entry;
  nfs_cookie4 pe_prev_entry_cookie;
};

struct notify_attr4 {
  notify_entry4 na_changed_entry;
};

struct notify_remove4 {
  notify_entry4 nrm_old_entry;
  nfs_cookie4 nrm_old_entry_cookie;
};

struct notify_add4 {
  notify_remove4 nad_old_entry<1>;
  notify_entry4 nad_new_entry;
  nfs_cookie4 nad_new_entry_cookie<1>;
  prev_entry4 nad_prev_entry<1>;
  bool nad_last_entry;
};

struct notify_rename4 {
  notify_remove4 nrn_old_entry;
  notify_add4 nrn_new_entry;
};

struct notify_verifier4 {
  verifier4 nv_old_cookieverf;
  verifier4 nv_new_cookieverf;
};

struct CB_NOTIFY4args {
  stateid4 cna_stateid;
  nfs_fh4 cna_fh;
  notify_directory4 cna_changes<>;
};

struct CB_NOTIFY4res {
  nfsstat4 cnr_status;
};

enum notify_deviceid_type4 {
  NOTIFY_DEVICEID4_CHANGE = 1,
  NOTIFY_DEVICEID4_DELETE = 2
};

struct notify_deviceid_change4 {
  layouttype4 ndc_layouttype;
  deviceid4 ndc_deviceid;
  bool ndc_immediate;
};

struct notify_deviceid_delete4 {
  layouttype4 ndd_layouttype;
  deviceid4 ndd_deviceid;
};

struct CB_NOTIFY_DEVICEID4args {
  notify_device4 cnda_changes<>;
};

struct CB_NOTIFY_DEVICEID4res {
  nfsstat4 cndr_status;
};

/* ---- The end of a COPY or WRITE_SAME that ran in the background ---- */

union offload_info4 switch (nfsstat4 coa_status) {
  case NFS4_OK:
    write_response4 coa_resok4;
  default:
    length4 coa_bytes_copied;
};

struct CB_OFFLOAD4args {
  nfs_fh4 coa_fh;
  stateid4 coa_stateid;
  offload_info4 coa_offload_info;
};

struct CB_OFFLOAD4res {
  nfsstat4 cor_status;
};

/* ---- CB_COMPOUND ---- */

struct CB_ILLEGAL4res {
  nfsstat4 status;
};

union nfs_cb_argop4 switch (nfs_cb_opnum4 argop) {
  case OP_CB_GETATTR: CB_GETATTR4args opcbgetattr;
  case OP_CB_RECALL: CB_RECALL4args opcbrecall;
  case OP_CB_LAYOUTRECALL: CB_LAYOUTRECALL4args opcblayoutrecall;
  case OP_CB_NOTIFY: CB_NOTIFY4args opcbnotify;
  case OP_CB_PUSH_DELEG: CB_PUSH_DELEG4args opcbpush_deleg;
  case OP_CB_RECALL_ANY: CB_RECALL_ANY4args opcbrecall_any;
  case OP_CB_RECALLABLE_OBJ_AVAIL: CB_RECALLABLE_OBJ_AVAIL4args opcbrecallable_obj_avail;
  case OP_CB_RECALL_SLOT: CB_RECALL_SLOT4args opcbrecall_slot;
  case OP_CB_SEQUENCE: CB_SEQUENCE4args opcbsequence;
  case OP_CB_WANTS_CANCELLED: CB_WANTS_CANCELLED4args opcbwants_cancelled;
  case OP_CB_NOTIFY_LOCK: CB_NOTIFY_LOCK4args opcbnotify_lock;
  case OP_CB_NOTIFY_DEVICEID: CB_NOTIFY_DEVICEID4args opcbnotify_deviceid;
  case OP_CB_OFFLOAD: CB_OFFLOAD4args opcboffload;
  case OP_CB_ILLEGAL: void;
};

union nfs_cb_resop4 switch (nfs_cb_opnum4 resop) {
  case OP_CB_GETATTR: CB_GETATTR4res opcbgetattr;
  case OP_CB_RECALL: CB_RECALL4res opcbrecall;
  case OP_CB_LAYOUTRECALL: CB_LAYOUTRECALL4res opcblayoutrecall;
  case OP_CB_NOTIFY: CB_NOTIFY4res opcbnotify;
  case OP_CB_PUSH_DELEG: CB_PUSH_DELEG4res opcbpush_deleg;
  case OP_CB_RECALL_ANY: CB_RECALL_ANY4res opcbrecall_any;
  case OP_CB_RECALLABLE_OBJ_AVAIL: CB_RECALLABLE_OBJ_AVAIL4res opcbrecallable_obj_avail;
  case OP_CB_RECALL_SLOT: CB_RECALL_SLOT4res opcbrecall_slot;
  case OP_CB_SEQUENCE: CB_SEQUENCE4res opcbsequence;
  case OP_CB_WANTS_CANCELLED: CB_WANTS_CANCELLED4res opcbwants_cancelled;
  case OP_CB_NOTIFY_LOCK: CB_NOTIFY_LOCK4res opcbnotify_lock;
  case OP_CB_NOTIFY_DEVICEID: CB_NOTIFY_DEVICEID4res opcbnotify_deviceid;
  case OP_CB_OFFLOAD: CB_OFFLOAD4res opcboffload;
  case OP_CB_ILLEGAL: CB_ILLEGAL4res opcbillegal;
};

struct CB_COMPOUND4args {
  utf8str_cs tag;
  uint32_t minorversion;
  uint32_t callback_ident;
  nfs_cb_argop4 argarray<>;
};

struct CB_COMPOUND4res {
  nfsstat4 status;
  utf8str_cs tag;
  nfs_cb_resop4 resarray<>;
};

/* The client picks the real program number. */
program NFS4_CALLBACK {
  version NFS_CB {
    void CB_NULL(void) = 0;
    CB_COMPOUND4res CB_COMPOUND(CB_COMPOUND4args) = 1;
  } = 1;
} = 0x40000000;
