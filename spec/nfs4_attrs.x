/* NFSv4.0 to 4.2: attributes (RFC 7863, with one each from RFC 8275 and RFC 8276). */

typedef opaque attrlist4<>;

/* attr_vals holds one value for each bit of attrmask, lowest number first. */
struct fattr4 {
  bitmap4 attrmask;
  attrlist4 attr_vals;
};

/* ---- Permissions ---- */

const MODE4_SUID = 0x800;
const MODE4_SGID = 0x400;
const MODE4_SVTX = 0x200;
const MODE4_RUSR = 0x100;
const MODE4_WUSR = 0x080;
const MODE4_XUSR = 0x040;
const MODE4_RGRP = 0x020;
const MODE4_WGRP = 0x010;
const MODE4_XGRP = 0x008;
const MODE4_ROTH = 0x004;
const MODE4_WOTH = 0x002;
const MODE4_XOTH = 0x001;

struct mode_masked4 {
  mode4 mm_value_to_set;
  mode4 mm_mask_bits;
};

/* Bits of fattr4_aclsupport. */
const ACL4_SUPPORT_ALLOW_ACL = 0x00000001;
const ACL4_SUPPORT_DENY_ACL = 0x00000002;
const ACL4_SUPPORT_AUDIT_ACL = 0x00000004;
const ACL4_SUPPORT_ALARM_ACL = 0x00000008;

typedef uint32_t acetype4;

const ACE4_ACCESS_ALLOWED_ACE_TYPE = 0x00000000;
const ACE4_ACCESS_DENIED_ACE_TYPE = 0x00000001;
const ACE4_SYSTEM_AUDIT_ACE_TYPE = 0x00000002;
const ACE4_SYSTEM_ALARM_ACE_TYPE = 0x00000003;

typedef uint32_t aceflag4;

const ACE4_FILE_INHERIT_ACE = 0x00000001;
const ACE4_DIRECTORY_INHERIT_ACE = 0x00000002;
const ACE4_NO_PROPAGATE_INHERIT_ACE = 0x00000004;
const ACE4_INHERIT_ONLY_ACE = 0x00000008;
const ACE4_SUCCESSFUL_ACCESS_ACE_FLAG = 0x00000010;
const ACE4_FAILED_ACCESS_ACE_FLAG = 0x00000020;
const ACE4_IDENTIFIER_GROUP = 0x00000040;
const ACE4_INHERITED_ACE = 0x00000080;

typedef uint32_t acemask4;

const ACE4_READ_DATA = 0x00000001;
const ACE4_WRITE_DATA = 0x00000002;
const ACE4_APPEND_DATA = 0x00000004;
const ACE4_READ_NAMED_ATTRS = 0x00000008;
const ACE4_WRITE_NAMED_ATTRS = 0x00000010;
const ACE4_EXECUTE = 0x00000020;
const ACE4_DELETE_CHILD = 0x00000040;
const ACE4_READ_ATTRIBUTES = 0x00000080;
const ACE4_WRITE_ATTRIBUTES = 0x00000100;
const ACE4_WRITE_RETENTION = 0x00000200;
const ACE4_WRITE_RETENTION_HOLD = 0x00000400;
const ACE4_DELETE = 0x00010000;
const ACE4_READ_ACL = 0x00020000;
const ACE4_WRITE_ACL = 0x00040000;
const ACE4_WRITE_OWNER = 0x00080000;
const ACE4_SYNCHRONIZE = 0x00100000;

/* What the lowest three bits are called on a directory. */
const ACE4_LIST_DIRECTORY = 0x00000001;
const ACE4_ADD_FILE = 0x00000002;
const ACE4_ADD_SUBDIRECTORY = 0x00000004;

const ACE4_GENERIC_READ = 0x00120081;
const ACE4_GENERIC_WRITE = 0x00160106;
const ACE4_GENERIC_EXECUTE = 0x001200A0;

struct nfsace4 {
  acetype4 type;
  aceflag4 flag;
  acemask4 access_mask;
  utf8str_mixed who;
};

typedef uint32_t aclflag4;

const ACL4_AUTO_INHERIT = 0x00000001;
const ACL4_PROTECTED = 0x00000002;
const ACL4_DEFAULTED = 0x00000004;

struct nfsacl41 {
  aclflag4 na41_flag;
  nfsace4 na41_aces<>;
};

typedef uint32_t policy4;

struct labelformat_spec4 {
  policy4 lfs_lfs;
  policy4 lfs_pi;
};

struct sec_label4 {
  labelformat_spec4 slai_lfs;
  opaque slai_data<>;
};

/* ---- Time and change ---- */

typedef uint32_t nfs_lease4;

enum time_how4 {
  SET_TO_SERVER_TIME4 = 0,
  SET_TO_CLIENT_TIME4 = 1
};

union settime4 switch (time_how4 set_it) {
  case SET_TO_CLIENT_TIME4:
    nfstime4 time;
  default:
    void;
};

struct change_policy4 {
  uint64_t cp_major;
  uint64_t cp_minor;
};

enum change_attr_type4 {
  NFS4_CHANGE_TYPE_IS_MONOTONIC_INCR = 0,
  NFS4_CHANGE_TYPE_IS_VERSION_COUNTER = 1,
  NFS4_CHANGE_TYPE_IS_VERSION_COUNTER_NOPNFS = 2,
  NFS4_CHANGE_TYPE_IS_TIME_METADATA = 3,
  NFS4_CHANGE_TYPE_IS_UNDEFINED = 4
};

const RET4_DURATION_INFINITE = 0xffffffffffffffff;

struct retention_get4 {
  uint64_t rg_duration;
  nfstime4 rg_begin_time<1>;
};

struct retention_set4 {
  bool rs_enable;
  uint64_t rs_duration<1>;
};

/* ---- The file system ---- */

/* Bits of fattr4_fh_expire_type. */
const FH4_PERSISTENT = 0x00000000;
const FH4_NOEXPIRE_WITH_OPEN = 0x00000001;
const FH4_VOLATILE_ANY = 0x00000002;
const FH4_VOL_MIGRATION = 0x00000004;
const FH4_VOL_RENAME = 0x00000008;

typedef uint32_t fs_charset_cap4;

const FSCHARSET_CAP4_CONTAINS_NON_UTF8 = 0x1;
const FSCHARSET_CAP4_ALLOWS_ONLY_UTF8 = 0x2;

enum fs4_status_type {
  STATUS4_FIXED = 1,
  STATUS4_UPDATED = 2,
  STATUS4_VERSIONED = 3,
  STATUS4_WRITABLE = 4,
  STATUS4_REFERRAL = 5
};

struct fs4_status {
  bool fss_absent;
  fs4_status_type fss_type;
  utf8str_cs fss_source;
  utf8str_cs fss_current;
  int32_t fss_age;
  nfstime4 fss_version;
};

/* ---- Replicas and referrals ---- */

struct fs_location4 {
  utf8str_cis server<>;
  pathname4 rootpath;
};

struct fs_locations4 {
  pathname4 fs_root;
  fs_location4 locations<>;
};

/* Positions in fls_info. */
const FSLI4BX_GFLAGS = 0;
const FSLI4BX_TFLAGS = 1;
const FSLI4BX_CLSIMUL = 2;
const FSLI4BX_CLHANDLE = 3;
const FSLI4BX_CLFILEID = 4;
const FSLI4BX_CLWRITEVER = 5;
const FSLI4BX_CLCHANGE = 6;
const FSLI4BX_CLREADDIR = 7;
const FSLI4BX_READRANK = 8;
const FSLI4BX_WRITERANK = 9;
const FSLI4BX_READORDER = 10;
const FSLI4BX_WRITEORDER = 11;

/* Bits of the bytes at FSLI4BX_GFLAGS and FSLI4BX_TFLAGS. */
const FSLI4GF_WRITABLE = 0x01;
const FSLI4GF_CUR_REQ = 0x02;
const FSLI4GF_ABSENT = 0x04;
const FSLI4GF_GOING = 0x08;
const FSLI4GF_SPLIT = 0x10;
const FSLI4TF_RDMA = 0x01;

struct fs_locations_server4 {
  int32_t fls_currency;
  opaque fls_info<>;
  utf8str_cis fls_server;
};

struct fs_locations_item4 {
  fs_locations_server4 fli_entries<>;
  pathname4 fli_rootpath;
};

/* A bit of fli_flags. */
const FSLI4IF_VAR_SUB = 0x00000001;

struct fs_locations_info4 {
  uint32_t fli_flags;
  int32_t fli_valid_for;
  pathname4 fli_fs_root;
  fs_locations_item4 fli_items<>;
};

/* ---- When I/O is too small for a layout ---- */

/* Bits of thi_hintset, and the values that they put in thi_hintlist. */
const TH4_READ_SIZE = 0;
const TH4_WRITE_SIZE = 1;
const TH4_READ_IOSIZE = 2;
const TH4_WRITE_IOSIZE = 3;

typedef length4 threshold4_read_size;
typedef length4 threshold4_write_size;
typedef length4 threshold4_read_iosize;
typedef length4 threshold4_write_iosize;

struct threshold_item4 {
  layouttype4 thi_layout_type;
  bitmap4 thi_hintset;
  opaque thi_hintlist<>;
};

struct mdsthreshold4 {
  threshold_item4 mth_hints<>;
};

/* ---- Each attribute's number and type: minor version 0 ---- */

const FATTR4_SUPPORTED_ATTRS = 0;
typedef bitmap4 fattr4_supported_attrs;

const FATTR4_TYPE = 1;
typedef nfs_ftype4 fattr4_type;

const FATTR4_FH_EXPIRE_TYPE = 2;
typedef uint32_t fattr4_fh_expire_type;

const FATTR4_CHANGE = 3;
typedef changeid4 fattr4_change;

const FATTR4_SIZE = 4;
typedef uint64_t fattr4_size;

const FATTR4_LINK_SUPPORT = 5;
typedef bool fattr4_link_support;

const FATTR4_SYMLINK_SUPPORT = 6;
typedef bool fattr4_symlink_support;

const FATTR4_NAMED_ATTR = 7;
typedef bool fattr4_named_attr;

const FATTR4_FSID = 8;
typedef fsid4 fattr4_fsid;

const FATTR4_UNIQUE_HANDLES = 9;
typedef bool fattr4_unique_handles;

const FATTR4_LEASE_TIME = 10;
typedef nfs_lease4 fattr4_lease_time;

const FATTR4_RDATTR_ERROR = 11;
typedef nfsstat4 fattr4_rdattr_error;

const FATTR4_ACL = 12;
typedef nfsace4 fattr4_acl<>;

const FATTR4_ACLSUPPORT = 13;
typedef uint32_t fattr4_aclsupport;

const FATTR4_ARCHIVE = 14;
typedef bool fattr4_archive;

const FATTR4_CANSETTIME = 15;
typedef bool fattr4_cansettime;

const FATTR4_CASE_INSENSITIVE = 16;
typedef bool fattr4_case_insensitive;

const FATTR4_CASE_PRESERVING = 17;
typedef bool fattr4_case_preserving;

const FATTR4_CHOWN_RESTRICTED = 18;
typedef bool fattr4_chown_restricted;

const FATTR4_FILEHANDLE = 19;
typedef nfs_fh4 fattr4_filehandle;

const FATTR4_FILEID = 20;
typedef uint64_t fattr4_fileid;

const FATTR4_FILES_AVAIL = 21;
typedef uint64_t fattr4_files_avail;

const FATTR4_FILES_FREE = 22;
typedef uint64_t fattr4_files_free;

const FATTR4_FILES_TOTAL = 23;
typedef uint64_t fattr4_files_total;

const FATTR4_FS_LOCATIONS = 24;
typedef fs_locations4 fattr4_fs_locations;

const FATTR4_HIDDEN = 25;
typedef bool fattr4_hidden;

const FATTR4_HOMOGENEOUS = 26;
typedef bool fattr4_homogeneous;

const FATTR4_MAXFILESIZE = 27;
typedef uint64_t fattr4_maxfilesize;

const FATTR4_MAXLINK = 28;
typedef uint32_t fattr4_maxlink;

const FATTR4_MAXNAME = 29;
typedef uint32_t fattr4_maxname;

const FATTR4_MAXREAD = 30;
typedef uint64_t fattr4_maxread;

const FATTR4_MAXWRITE = 31;
typedef uint64_t fattr4_maxwrite;

const FATTR4_MIMETYPE = 32;
typedef ascii_REQUIRED4 fattr4_mimetype;

const FATTR4_MODE = 33;
typedef mode4 fattr4_mode;

const FATTR4_NO_TRUNC = 34;
typedef bool fattr4_no_trunc;

const FATTR4_NUMLINKS = 35;
typedef uint32_t fattr4_numlinks;

const FATTR4_OWNER = 36;
typedef utf8str_mixed fattr4_owner;

const FATTR4_OWNER_GROUP = 37;
typedef utf8str_mixed fattr4_owner_group;

const FATTR4_QUOTA_AVAIL_HARD = 38;
typedef uint64_t fattr4_quota_avail_hard;

const FATTR4_QUOTA_AVAIL_SOFT = 39;
typedef uint64_t fattr4_quota_avail_soft;

const FATTR4_QUOTA_USED = 40;
typedef uint64_t fattr4_quota_used;

const FATTR4_RAWDEV = 41;
typedef specdata4 fattr4_rawdev;

const FATTR4_SPACE_AVAIL = 42;
typedef uint64_t fattr4_space_avail;

const FATTR4_SPACE_FREE = 43;
typedef length4 fattr4_space_free;

const FATTR4_SPACE_TOTAL = 44;
typedef uint64_t fattr4_space_total;

const FATTR4_SPACE_USED = 45;
typedef uint64_t fattr4_space_used;

const FATTR4_SYSTEM = 46;
typedef bool fattr4_system;

const FATTR4_TIME_ACCESS = 47;
typedef nfstime4 fattr4_time_access;

const FATTR4_TIME_ACCESS_SET = 48;
typedef settime4 fattr4_time_access_set;

const FATTR4_TIME_BACKUP = 49;
typedef nfstime4 fattr4_time_backup;

const FATTR4_TIME_CREATE = 50;
typedef nfstime4 fattr4_time_create;

const FATTR4_TIME_DELTA = 51;
typedef nfstime4 fattr4_time_delta;

const FATTR4_TIME_METADATA = 52;
typedef nfstime4 fattr4_time_metadata;

const FATTR4_TIME_MODIFY = 53;
typedef nfstime4 fattr4_time_modify;

const FATTR4_TIME_MODIFY_SET = 54;
typedef settime4 fattr4_time_modify_set;

const FATTR4_MOUNTED_ON_FILEID = 55;
typedef uint64_t fattr4_mounted_on_fileid;

/* ---- Minor version 1 ---- */

const FATTR4_DIR_NOTIF_DELAY = 56;
typedef nfstime4 fattr4_dir_notif_delay;

const FATTR4_DIRENT_NOTIF_DELAY = 57;
typedef nfstime4 fattr4_dirent_notif_delay;

const FATTR4_DACL = 58;
typedef nfsacl41 fattr4_dacl;

const FATTR4_SACL = 59;
typedef nfsacl41 fattr4_sacl;

const FATTR4_CHANGE_POLICY = 60;
typedef change_policy4 fattr4_change_policy;

const FATTR4_FS_STATUS = 61;
typedef fs4_status fattr4_fs_status;

const FATTR4_FS_LAYOUT_TYPES = 62;
typedef layouttype4 fattr4_fs_layout_types<>;

const FATTR4_LAYOUT_HINT = 63;
typedef layouthint4 fattr4_layout_hint;

const FATTR4_LAYOUT_TYPES = 64;
typedef layouttype4 fattr4_layout_types<>;

const FATTR4_LAYOUT_BLKSIZE = 65;
typedef uint32_t fattr4_layout_blksize;

const FATTR4_LAYOUT_ALIGNMENT = 66;
typedef uint32_t fattr4_layout_alignment;

const FATTR4_FS_LOCATIONS_INFO = 67;
typedef fs_locations_info4 fattr4_fs_locations_info;

const FATTR4_MDSTHRESHOLD = 68;
typedef mdsthreshold4 fattr4_mdsthreshold;

const FATTR4_RETENTION_GET = 69;
typedef retention_get4 fattr4_retention_get;

const FATTR4_RETENTION_SET = 70;
typedef retention_set4 fattr4_retention_set;

const FATTR4_RETENTEVT_GET = 71;
typedef retention_get4 fattr4_retentevt_get;

const FATTR4_RETENTEVT_SET = 72;
typedef retention_set4 fattr4_retentevt_set;

const FATTR4_RETENTION_HOLD = 73;
typedef uint64_t fattr4_retention_hold;

const FATTR4_MODE_SET_MASKED = 74;
typedef mode_masked4 fattr4_mode_set_masked;

const FATTR4_SUPPATTR_EXCLCREAT = 75;
typedef bitmap4 fattr4_suppattr_exclcreat;

const FATTR4_FS_CHARSET_CAP = 76;
typedef fs_charset_cap4 fattr4_fs_charset_cap;

/* ---- Minor version 2 ---- */

const FATTR4_CLONE_BLKSIZE = 77;
typedef uint32_t fattr4_clone_blksize;

const FATTR4_SPACE_FREED = 78;
typedef uint64_t fattr4_space_freed;

const FATTR4_CHANGE_ATTR_TYPE = 79;
typedef change_attr_type4 fattr4_change_attr_type;

const FATTR4_SEC_LABEL = 80;
typedef sec_label4 fattr4_sec_label;

/* ---- RFC 8275 and RFC 8276 ---- */

/* Linux's client sends this in place of mode when it creates a file. */
struct mode_umask4 {
  mode4 mu_mode;
  mode4 mu_umask;
};

const FATTR4_MODE_UMASK = 81;
typedef mode_umask4 fattr4_mode_umask;

const FATTR4_XATTR_SUPPORT = 82;
typedef bool fattr4_xattr_support;

/* ---- RFC 9754 ---- */

const FATTR4_OFFLINE = 83;
typedef bool fattr4_offline;

/* The times that the holder of a delegation keeps. It sends them in SETATTR and for CB_GETATTR. */
const FATTR4_TIME_DELEG_ACCESS = 84;
typedef nfstime4 fattr4_time_deleg_access;

const FATTR4_TIME_DELEG_MODIFY = 85;
typedef nfstime4 fattr4_time_deleg_modify;

/* What OPEN supports. The five enums number the bits of the five members. */
struct open_arguments4 {
  bitmap4 oa_share_access;
  bitmap4 oa_share_deny;
  bitmap4 oa_share_access_want;
  bitmap4 oa_open_claim;
  bitmap4 oa_create_mode;
};

enum open_args_share_access4 {
  OPEN_ARGS_SHARE_ACCESS_READ = 1,
  OPEN_ARGS_SHARE_ACCESS_WRITE = 2,
  OPEN_ARGS_SHARE_ACCESS_BOTH = 3
};

enum open_args_share_deny4 {
  OPEN_ARGS_SHARE_DENY_NONE = 0,
  OPEN_ARGS_SHARE_DENY_READ = 1,
  OPEN_ARGS_SHARE_DENY_WRITE = 2,
  OPEN_ARGS_SHARE_DENY_BOTH = 3
};

enum open_args_share_access_want4 {
  OPEN_ARGS_SHARE_ACCESS_WANT_ANY_DELEG = 3,
  OPEN_ARGS_SHARE_ACCESS_WANT_NO_DELEG = 4,
  OPEN_ARGS_SHARE_ACCESS_WANT_CANCEL = 5,
  OPEN_ARGS_SHARE_ACCESS_WANT_SIGNAL_DELEG_WHEN_RESRC_AVAIL = 17,
  OPEN_ARGS_SHARE_ACCESS_WANT_PUSH_DELEG_WHEN_UNCONTENDED = 18,
  OPEN_ARGS_SHARE_ACCESS_WANT_DELEG_TIMESTAMPS = 20,
  OPEN_ARGS_SHARE_ACCESS_WANT_OPEN_XOR_DELEGATION = 21
};

enum open_args_open_claim4 {
  OPEN_ARGS_OPEN_CLAIM_NULL = 0,
  OPEN_ARGS_OPEN_CLAIM_PREVIOUS = 1,
  OPEN_ARGS_OPEN_CLAIM_DELEGATE_CUR = 2,
  OPEN_ARGS_OPEN_CLAIM_DELEGATE_PREV = 3,
  OPEN_ARGS_OPEN_CLAIM_FH = 4,
  OPEN_ARGS_OPEN_CLAIM_DELEG_CUR_FH = 5,
  OPEN_ARGS_OPEN_CLAIM_DELEG_PREV_FH = 6
};

enum open_args_createmode4 {
  OPEN_ARGS_CREATEMODE_UNCHECKED4 = 0,
  OPEN_ARGS_CREATE_MODE_GUARDED = 1,
  OPEN_ARGS_CREATEMODE_EXCLUSIVE4 = 2,
  OPEN_ARGS_CREATE_MODE_EXCLUSIVE4_1 = 3
};

const FATTR4_OPEN_ARGUMENTS = 86;
typedef open_arguments4 fattr4_open_arguments;
