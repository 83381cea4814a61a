/*
 * NFSv4.0 to 4.2: operations on filehandles, names and attributes (RFC 7863), and on
 * extended attributes (RFC 8276).
 */

/* ---- The current and saved filehandles ---- */

struct PUTFH4args {
  nfs_fh4 object;
};

struct PUTFH4res {
  nfsstat4 status;
};

struct PUTPUBFH4res {
  nfsstat4 status;
};

struct PUTROOTFH4res {
  nfsstat4 status;
};

struct SAVEFH4res {
  nfsstat4 status;
};

struct RESTOREFH4res {
  nfsstat4 status;
};

struct GETFH4resok {
  nfs_fh4 object;
};

union GETFH4res switch (nfsstat4 status) {
  case NFS4_OK:
    GETFH4resok resok4;
  default:
    void;
};

/* ---- Reading directories and links ---- */

struct LOOKUP4args {
  component4 objname;
};

struct LOOKUP4res {
  nfsstat4 status;
};

struct LOOKUPP4res {
  nfsstat4 status;
};

struct READDIR4args {
  nfs_cookie4 cookie;
  verifier4 cookieverf;
  count4 dircount;
  count4 maxcount;
  bitmap4 attr_request;
};

/* The only recursive type in the protocol. */
struct entry4 {
  nfs_cookie4 cookie;
  component4 name;
  fattr4 attrs;
  entry4 *nextentry;
};

struct dirlist4 {
  entry4 *entries;
  bool eof;
};

struct READDIR4resok {
  verifier4 cookieverf;
  dirlist4 reply;
};

union READDIR4res switch (nfsstat4 status) {
  case NFS4_OK:
    READDIR4resok resok4;
  default:
    void;
};

struct READLINK4resok {
  linktext4 link;
};

union READLINK4res switch (nfsstat4 status) {
  case NFS4_OK:
    READLINK4resok resok4;
  default:
    void;
};

struct OPENATTR4args {
  bool createdir;
};

struct OPENATTR4res {
  nfsstat4 status;
};

/* ---- Changing directories ---- */

/* OPEN, not CREATE, makes regular files. */
union createtype4 switch (nfs_ftype4 type) {
  case NF4LNK:
    linktext4 linkdata;
  case NF4BLK:
  case NF4CHR:
    specdata4 devdata;
  case NF4SOCK:
  case NF4FIFO:
  case NF4DIR:
    void;
  default:
    void;
};

struct CREATE4args {
  createtype4 objtype;
  component4 objname;
  fattr4 createattrs;
};

struct CREATE4resok {
  change_info4 cinfo;
  bitmap4 attrset;
};

union CREATE4res switch (nfsstat4 status) {
  case NFS4_OK:
    CREATE4resok resok4;
  default:
    void;
};

struct LINK4args {
  component4 newname;
};

struct LINK4resok {
  change_info4 cinfo;
};

union LINK4res switch (nfsstat4 status) {
  case NFS4_OK:
    LINK4resok resok4;
  default:
    void;
};

struct REMOVE4args {
  component4 target;
};

struct REMOVE4resok {
  change_info4 cinfo;
};

union REMOVE4res switch (nfsstat4 status) {
  case NFS4_OK:
    REMOVE4resok resok4;
  default:
    void;
};

struct RENAME4args {
  component4 oldname;
  component4 newname;
};

struct RENAME4resok {
  change_info4 source_cinfo;
  change_info4 target_cinfo;
};

union RENAME4res switch (nfsstat4 status) {
  case NFS4_OK:
    RENAME4resok resok4;
  default:
    void;
};

/* ---- Attributes ---- */

struct GETATTR4args {
  bitmap4 attr_request;
};

struct GETATTR4resok {
  fattr4 obj_attributes;
};

union GETATTR4res switch (nfsstat4 status) {
  case NFS4_OK:
    GETATTR4resok resok4;
  default:
    void;
};

struct SETATTR4args {
  stateid4 stateid;
  fattr4 obj_attributes;
};

/* The bitmap is sent on failure too. */
struct SETATTR4res {
  nfsstat4 status;
  bitmap4 attrsset;
};

struct VERIFY4args {
  fattr4 obj_attributes;
};

struct VERIFY4res {
  nfsstat4 status;
};

struct NVERIFY4args {
  fattr4 obj_attributes;
};

struct NVERIFY4res {
  nfsstat4 status;
};

/* ---- Extended attributes ---- */

typedef component4 xattrkey4;
typedef opaque xattrvalue4<>;

struct GETXATTR4args {
  xattrkey4 gxa_name;
};

union GETXATTR4res switch (nfsstat4 gxr_status) {
  case NFS4_OK:
    xattrvalue4 gxr_value;
  default:
    void;
};

enum setxattr_option4 {
  SETXATTR4_EITHER = 0,
  SETXATTR4_CREATE = 1,
  SETXATTR4_REPLACE = 2
};

struct SETXATTR4args {
  setxattr_option4 sxa_option;
  xattrkey4 sxa_key;
  xattrvalue4 sxa_value;
};

union SETXATTR4res switch (nfsstat4 sxr_status) {
  case NFS4_OK:
    change_info4 sxr_info;
  default:
    void;
};

struct LISTXATTRS4args {
  nfs_cookie4 lxa_cookie;
  count4 lxa_maxcount;
};

struct LISTXATTRS4resok {
  nfs_cookie4 lxr_cookie;
  xattrkey4 lxr_names<>;
  bool lxr_eof;
};

union LISTXATTRS4res switch (nfsstat4 lxr_status) {
  case NFS4_OK:
    LISTXATTRS4resok lxr_value;
  default:
    void;
};

struct REMOVEXATTR4args {
  xattrkey4 rxa_name;
};

union REMOVEXATTR4res switch (nfsstat4 rxr_status) {
  case NFS4_OK:
    change_info4 rxr_info;
  default:
    void;
};

/* ---- What the caller may do, and under which security ---- */

const ACCESS4_READ = 0x00000001;
const ACCESS4_LOOKUP = 0x00000002;
const ACCESS4_MODIFY = 0x00000004;
const ACCESS4_EXTEND = 0x00000008;
const ACCESS4_DELETE = 0x00000010;
const ACCESS4_EXECUTE = 0x00000020;
const ACCESS4_XAREAD = 0x00000040;
const ACCESS4_XAWRITE = 0x00000080;
const ACCESS4_XALIST = 0x00000100;

struct ACCESS4args {
  uint32_t access;
};

struct ACCESS4resok {
  uint32_t supported;
  uint32_t access;
};

union ACCESS4res switch (nfsstat4 status) {
  case NFS4_OK:
    ACCESS4resok resok4;
  default:
    void;
};

typedef opaque sec_oid4<>;
typedef uint32_t qop4;

enum rpc_gss_svc_t {
  RPC_GSS_SVC_NONE = 1,
  RPC_GSS_SVC_INTEGRITY = 2,
  RPC_GSS_SVC_PRIVACY = 3
};

struct rpcsec_gss_info {
  sec_oid4 oid;
  qop4 qop;
  rpc_gss_svc_t service;
};

union secinfo4 switch (uint32_t flavor) {
  case RPCSEC_GSS:
    rpcsec_gss_info flavor_info;
  default:
    void;
};

struct SECINFO4args {
  component4 name;
};

typedef secinfo4 SECINFO4resok<>;

union SECINFO4res switch (nfsstat4 status) {
  case NFS4_OK:
    SECINFO4resok resok4;
  default:
    void;
};

enum secinfo_style4 {
  SECINFO_STYLE4_CURRENT_FH = 0,
  SECINFO_STYLE4_PARENT = 1
};

typedef secinfo_style4 SECINFO_NO_NAME4args;
typedef SECINFO4res SECINFO_NO_NAME4res;
