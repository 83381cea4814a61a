/*
 * NFS version 3 (RFC 1813).
 *
 * The wire format is the RFC's, in fewer types: its unions over a bool are optional data here, a
 * failure's one member is the arm itself, and results of the same shape are one type.
 */

const NFS3_FHSIZE = 64;
const NFS3_COOKIEVERFSIZE = 8;
const NFS3_CREATEVERFSIZE = 8;
const NFS3_WRITEVERFSIZE = 8;

typedef opaque nfs_fh3<NFS3_FHSIZE>;
typedef opaque cookieverf3[NFS3_COOKIEVERFSIZE];
typedef opaque createverf3[NFS3_CREATEVERFSIZE];
typedef opaque writeverf3[NFS3_WRITEVERFSIZE];
typedef string filename3<>;
typedef string nfspath3<>;
typedef uint32_t mode3;

enum nfsstat3 {
  NFS3_OK = 0,
  NFS3ERR_PERM = 1,
  NFS3ERR_NOENT = 2,
  NFS3ERR_IO = 5,
  NFS3ERR_NXIO = 6,
  NFS3ERR_ACCES = 13,
  NFS3ERR_EXIST = 17,
  NFS3ERR_XDEV = 18,
  NFS3ERR_NODEV = 19,
  NFS3ERR_NOTDIR = 20,
  NFS3ERR_ISDIR = 21,
  NFS3ERR_INVAL = 22,
  NFS3ERR_FBIG = 27,
  NFS3ERR_NOSPC = 28,
  NFS3ERR_ROFS = 30,
  NFS3ERR_MLINK = 31,
  NFS3ERR_NAMETOOLONG = 63,
  NFS3ERR_NOTEMPTY = 66,
  NFS3ERR_DQUOT = 69,
  NFS3ERR_STALE = 70,
  NFS3ERR_REMOTE = 71,
  NFS3ERR_BADHANDLE = 10001,
  NFS3ERR_NOT_SYNC = 10002,
  NFS3ERR_BAD_COOKIE = 10003,
  NFS3ERR_NOTSUPP = 10004,
  NFS3ERR_TOOSMALL = 10005,
  NFS3ERR_SERVERFAULT = 10006,
  NFS3ERR_BADTYPE = 10007,
  NFS3ERR_JUKEBOX = 10008
};

/* ---- Attributes ---- */

enum ftype3 {
  NF3REG = 1,
  NF3DIR = 2,
  NF3BLK = 3,
  NF3CHR = 4,
  NF3LNK = 5,
  NF3SOCK = 6,
  NF3FIFO = 7
};

/* A device's major and minor number. */
struct specdata3 {
  uint32_t specdata1;
  uint32_t specdata2;
};

struct nfstime3 {
  uint32_t seconds;
  uint32_t nseconds;
};

struct fattr3 {
  ftype3 type;
  mode3 mode;
  uint32_t nlink;
  uint32_t uid;
  uint32_t gid;
  uint64_t size;
  uint64_t used;
  specdata3 rdev;
  uint64_t fsid;
  uint64_t fileid;
  nfstime3 atime;
  nfstime3 mtime;
  nfstime3 ctime;
};

struct wcc_attr {
  uint64_t size;
  nfstime3 mtime;
  nfstime3 ctime;
};

typedef wcc_attr *pre_op_attr;
typedef fattr3 *post_op_attr;

/* A client's cache is still good if `before` matches it. */
struct wcc_data {
  pre_op_attr before;
  post_op_attr after;
};

enum time_how {
  DONT_CHANGE = 0,
  SET_TO_SERVER_TIME = 1,
  SET_TO_CLIENT_TIME = 2
};

union set_time3 switch (time_how set_it) {
  case SET_TO_CLIENT_TIME:
    nfstime3 time;
  default:
    void;
};

/* What is absent stays as it is. */
struct sattr3 {
  mode3 *mode;
  uint32_t *uid;
  uint32_t *gid;
  uint64_t *size;
  set_time3 atime;
  set_time3 mtime;
};

struct GETATTR3args {
  nfs_fh3 object;
};

struct GETATTR3resok {
  fattr3 obj_attributes;
};

union GETATTR3res switch (nfsstat3 status) {
  case NFS3_OK:
    GETATTR3resok resok;
  default:
    void;
};

/* With a guard, it fails unless that is the object's ctime. */
struct SETATTR3args {
  nfs_fh3 object;
  sattr3 new_attributes;
  nfstime3 *guard;
};

struct SETATTR3res {
  nfsstat3 status;
  wcc_data obj_wcc;
};

const ACCESS3_READ = 0x0001;
const ACCESS3_LOOKUP = 0x0002;
const ACCESS3_MODIFY = 0x0004;
const ACCESS3_EXTEND = 0x0008;
const ACCESS3_DELETE = 0x0010;
const ACCESS3_EXECUTE = 0x0020;

struct ACCESS3args {
  nfs_fh3 object;
  uint32_t access;
};

struct ACCESS3resok {
  post_op_attr obj_attributes;
  uint32_t access;
};

union ACCESS3res switch (nfsstat3 status) {
  case NFS3_OK:
    ACCESS3resok resok;
  default:
    post_op_attr resfail;
};

/* ---- File data ---- */

struct READ3args {
  nfs_fh3 file;
  uint64_t offset;
  uint32_t count;
};

/* Here and in WRITE3args, `count` repeats the length of `data`. */
struct READ3resok {
  post_op_attr file_attributes;
  uint32_t count;
  bool eof;
  opaque data<>;
};

union READ3res switch (nfsstat3 status) {
  case NFS3_OK:
    READ3resok resok;
  default:
    post_op_attr resfail;
};

enum stable_how {
  UNSTABLE = 0,
  DATA_SYNC = 1,
  FILE_SYNC = 2
};

struct WRITE3args {
  nfs_fh3 file;
  uint64_t offset;
  uint32_t count;
  stable_how stable;
  opaque data<>;
};

struct WRITE3resok {
  wcc_data file_wcc;
  uint32_t count;
  stable_how committed;
  writeverf3 verf;
};

union WRITE3res switch (nfsstat3 status) {
  case NFS3_OK:
    WRITE3resok resok;
  default:
    wcc_data resfail;
};

struct COMMIT3args {
  nfs_fh3 file;
  uint64_t offset;
  uint32_t count;
};

struct COMMIT3resok {
  wcc_data file_wcc;
  writeverf3 verf;
};

union COMMIT3res switch (nfsstat3 status) {
  case NFS3_OK:
    COMMIT3resok resok;
  default:
    wcc_data resfail;
};

/* ---- Names ---- */

struct diropargs3 {
  nfs_fh3 dir;
  filename3 name;
};

struct LOOKUP3args {
  diropargs3 what;
};

struct LOOKUP3resok {
  nfs_fh3 object;
  post_op_attr obj_attributes;
  post_op_attr dir_attributes;
};

union LOOKUP3res switch (nfsstat3 status) {
  case NFS3_OK:
    LOOKUP3resok resok;
  default:
    post_op_attr resfail;
};

struct READLINK3args {
  nfs_fh3 symlink;
};

struct READLINK3resok {
  post_op_attr symlink_attributes;
  nfspath3 data;
};

union READLINK3res switch (nfsstat3 status) {
  case NFS3_OK:
    READLINK3resok resok;
  default:
    post_op_attr resfail;
};

enum createmode3 {
  UNCHECKED = 0,
  GUARDED = 1,
  EXCLUSIVE = 2
};

union createhow3 switch (createmode3 mode) {
  case UNCHECKED:
  case GUARDED:
    sattr3 obj_attributes;
  case EXCLUSIVE:
    createverf3 verf;
};

struct CREATE3args {
  diropargs3 where;
  createhow3 how;
};

struct CREATE3resok {
  nfs_fh3 *obj;
  post_op_attr obj_attributes;
  wcc_data dir_wcc;
};

union CREATE3res switch (nfsstat3 status) {
  case NFS3_OK:
    CREATE3resok resok;
  default:
    wcc_data resfail;
};

struct MKDIR3args {
  diropargs3 where;
  sattr3 attributes;
};

typedef CREATE3res MKDIR3res;

struct SYMLINK3args {
  diropargs3 where;
  sattr3 symlink_attributes;
  nfspath3 symlink_data;
};

typedef CREATE3res SYMLINK3res;

struct devicedata3 {
  sattr3 dev_attributes;
  specdata3 spec;
};

union mknoddata3 switch (ftype3 type) {
  case NF3CHR:
  case NF3BLK:
    devicedata3 device;
  case NF3SOCK:
  case NF3FIFO:
    sattr3 pipe_attributes;
  default:
    void;
};

struct MKNOD3args {
  diropargs3 where;
  mknoddata3 what;
};

typedef CREATE3res MKNOD3res;

struct REMOVE3args {
  diropargs3 object;
};

struct REMOVE3res {
  nfsstat3 status;
  wcc_data dir_wcc;
};

typedef REMOVE3args RMDIR3args;
typedef REMOVE3res RMDIR3res;

struct RENAME3args {
  diropargs3 from;
  diropargs3 to;
};

struct RENAME3res {
  nfsstat3 status;
  wcc_data fromdir_wcc;
  wcc_data todir_wcc;
};

struct LINK3args {
  nfs_fh3 file;
  diropargs3 link;
};

struct LINK3res {
  nfsstat3 status;
  post_op_attr file_attributes;
  wcc_data linkdir_wcc;
};

/* ---- Listings ---- */

struct READDIR3args {
  nfs_fh3 dir;
  uint64_t cookie;
  cookieverf3 cookieverf;
  uint32_t count;
};

struct entry3 {
  uint64_t fileid;
  filename3 name;
  uint64_t cookie;
  entry3 *nextentry;
};

struct READDIR3resok {
  post_op_attr dir_attributes;
  cookieverf3 cookieverf;
  entry3 *entries;
  bool eof;
};

union READDIR3res switch (nfsstat3 status) {
  case NFS3_OK:
    READDIR3resok resok;
  default:
    post_op_attr resfail;
};

struct READDIRPLUS3args {
  nfs_fh3 dir;
  uint64_t cookie;
  cookieverf3 cookieverf;
  uint32_t dircount;
  uint32_t maxcount;
};

struct entryplus3 {
  uint64_t fileid;
  filename3 name;
  uint64_t cookie;
  post_op_attr name_attributes;
  nfs_fh3 *name_handle;
  entryplus3 *nextentry;
};

struct READDIRPLUS3resok {
  post_op_attr dir_attributes;
  cookieverf3 cookieverf;
  entryplus3 *entries;
  bool eof;
};

union READDIRPLUS3res switch (nfsstat3 status) {
  case NFS3_OK:
    READDIRPLUS3resok resok;
  default:
    post_op_attr resfail;
};

/* ---- File systems ---- */

struct FSSTAT3args {
  nfs_fh3 fsroot;
};

/* Bytes and files: in total, free, and available to this user. */
struct FSSTAT3resok {
  post_op_attr obj_attributes;
  uint64_t tbytes;
  uint64_t fbytes;
  uint64_t abytes;
  uint64_t tfiles;
  uint64_t ffiles;
  uint64_t afiles;
  uint32_t invarsec;
};

union FSSTAT3res switch (nfsstat3 status) {
  case NFS3_OK:
    FSSTAT3resok resok;
  default:
    post_op_attr resfail;
};

typedef FSSTAT3args FSINFO3args;

/* Bits of `properties`. */
const FSF3_LINK = 0x0001;
const FSF3_SYMLINK = 0x0002;
const FSF3_HOMOGENEOUS = 0x0008;
const FSF3_CANSETTIME = 0x0010;

struct FSINFO3resok {
  post_op_attr obj_attributes;
  uint32_t rtmax;
  uint32_t rtpref;
  uint32_t rtmult;
  uint32_t wtmax;
  uint32_t wtpref;
  uint32_t wtmult;
  uint32_t dtpref;
  uint64_t maxfilesize;
  nfstime3 time_delta;
  uint32_t properties;
};

union FSINFO3res switch (nfsstat3 status) {
  case NFS3_OK:
    FSINFO3resok resok;
  default:
    post_op_attr resfail;
};

typedef GETATTR3args PATHCONF3args;

struct PATHCONF3resok {
  post_op_attr obj_attributes;
  uint32_t linkmax;
  uint32_t name_max;
  bool no_trunc;
  bool chown_restricted;
  bool case_insensitive;
  bool case_preserving;
};

union PATHCONF3res switch (nfsstat3 status) {
  case NFS3_OK:
    PATHCONF3resok resok;
  default:
    post_op_attr resfail;
};

program NFS3_PROGRAM {
  version NFS_V3 {
    void NFSPROC3_NULL(void) = 0;
    GETATTR3res NFSPROC3_GETATTR(GETATTR3args) = 1;
    SETATTR3res NFSPROC3_SETATTR(SETATTR3args) = 2;
    LOOKUP3res NFSPROC3_LOOKUP(LOOKUP3args) = 3;
    ACCESS3res NFSPROC3_ACCESS(ACCESS3args) = 4;
    READLINK3res NFSPROC3_READLINK(READLINK3args) = 5;
    READ3res NFSPROC3_READ(READ3args) = 6;
    WRITE3res NFSPROC3_WRITE(WRITE3args) = 7;
    CREATE3res NFSPROC3_CREATE(CREATE3args) = 8;
    MKDIR3res NFSPROC3_MKDIR(MKDIR3args) = 9;
    SYMLINK3res NFSPROC3_SYMLINK(SYMLINK3args) = 10;
    MKNOD3res NFSPROC3_MKNOD(MKNOD3args) = 11;
    REMOVE3res NFSPROC3_REMOVE(REMOVE3args) = 12;
    RMDIR3res NFSPROC3_RMDIR(RMDIR3args) = 13;
    RENAME3res NFSPROC3_RENAME(RENAME3args) = 14;
    LINK3res NFSPROC3_LINK(LINK3args) = 15;
    READDIR3res NFSPROC3_READDIR(READDIR3args) = 16;
    READDIRPLUS3res NFSPROC3_READDIRPLUS(READDIRPLUS3args) = 17;
    FSSTAT3res NFSPROC3_FSSTAT(FSSTAT3args) = 18;
    FSINFO3res NFSPROC3_FSINFO(FSINFO3args) = 19;
    PATHCONF3res NFSPROC3_PATHCONF(PATHCONF3args) = 20;
    COMMIT3res NFSPROC3_COMMIT(COMMIT3args) = 21;
  } = 3;
} = 100003;
