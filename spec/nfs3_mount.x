/* The MOUNT protocol, which gives an NFSv3 client its first filehandle (RFC 1813 appendix I). */

const MNTPATHLEN = 1024;
const MNTNAMLEN = 255;

typedef string mountpath3<MNTPATHLEN>;
typedef string mountname3<MNTNAMLEN>;

enum mountstat3 {
  MNT3_OK = 0,
  MNT3ERR_PERM = 1,
  MNT3ERR_NOENT = 2,
  MNT3ERR_IO = 5,
  MNT3ERR_ACCES = 13,
  MNT3ERR_NOTDIR = 20,
  MNT3ERR_INVAL = 22,
  MNT3ERR_NAMETOOLONG = 63,
  MNT3ERR_NOTSUPP = 10004,
  MNT3ERR_SERVERFAULT = 10006
};

struct mountres3_ok {
  nfs_fh3 fhandle;
  int32_t auth_flavors<>;
};

union mountres3 switch (mountstat3 status) {
  case MNT3_OK:
    mountres3_ok resok;
  default:
    void;
};

struct mountbody3 {
  mountname3 hostname;
  mountpath3 directory;
  mountbody3 *next;
};

struct groupnode3 {
  mountname3 name;
  groupnode3 *next;
};

struct exportnode3 {
  mountpath3 directory;
  groupnode3 *groups;
  exportnode3 *next;
};

typedef mountbody3 *mountlist3;
typedef exportnode3 *exports3;

program MOUNT_PROGRAM {
  version MOUNT_V3 {
    void MOUNTPROC3_NULL(void) = 0;
    mountres3 MOUNTPROC3_MNT(mountpath3) = 1;
    mountlist3 MOUNTPROC3_DUMP(void) = 2;
    void MOUNTPROC3_UMNT(mountpath3) = 3;
    void MOUNTPROC3_UMNTALL(void) = 4;
    exports3 MOUNTPROC3_EXPORT(void) = 5;
  } = 3;
} = 100005;
