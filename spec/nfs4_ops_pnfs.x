/* NFSv4.1 and 4.2: operations on layouts and devices (RFC 7863). */

/* ---- Devices ---- */

struct GETDEVICEINFO4args {
  deviceid4 gdia_device_id;
  layouttype4 gdia_layout_type;
  count4 gdia_maxcount;
  bitmap4 gdia_notify_types;
};

struct GETDEVICEINFO4resok {
  device_addr4 gdir_device_addr;
  bitmap4 gdir_notification;
};

union GETDEVICEINFO4res switch (nfsstat4 gdir_status) {
  case NFS4_OK:
    GETDEVICEINFO4resok gdir_resok4;
  case NFS4ERR_TOOSMALL:
    count4 gdir_mincount;
  default:
    void;
};

struct GETDEVICELIST4args {
  layouttype4 gdla_layout_type;
  count4 gdla_maxdevices;
  nfs_cookie4 gdla_cookie;
  verifier4 gdla_cookieverf;
};

struct GETDEVICELIST4resok {
  nfs_cookie4 gdlr_cookie;
  verifier4 gdlr_cookieverf;
  deviceid4 gdlr_deviceid_list<>;
  bool gdlr_eof;
};

union GETDEVICELIST4res switch (nfsstat4 gdlr_status) {
  case NFS4_OK:
    GETDEVICELIST4resok gdlr_resok4;
  default:
    void;
};

/* ---- Getting, committing and returning layouts ---- */

struct LAYOUTGET4args {
  bool loga_signal_layout_avail;
  layouttype4 loga_layout_type;
  layoutiomode4 loga_iomode;
  offset4 loga_offset;
  length4 loga_length;
  length4 loga_minlength;
  stateid4 loga_stateid;
  count4 loga_maxcount;
};

struct LAYOUTGET4resok {
  bool logr_return_on_close;
  stateid4 logr_stateid;
  layout4 logr_layout<>;
};

union LAYOUTGET4res switch (nfsstat4 logr_status) {
  case NFS4_OK:
    LAYOUTGET4resok logr_resok4;
  case NFS4ERR_LAYOUTTRYLATER:
    bool logr_will_signal_layout_avail;
  default:
    void;
};

union newtime4 switch (bool nt_timechanged) {
  case TRUE:
    nfstime4 nt_time;
  case FALSE:
    void;
};

union newoffset4 switch (bool no_newoffset) {
  case TRUE:
    offset4 no_offset;
  case FALSE:
    void;
};

union newsize4 switch (bool ns_sizechanged) {
  case TRUE:
    length4 ns_size;
  case FALSE:
    void;
};

/* loca_last_write_offset is that of a byte, so one less than a size. */
struct LAYOUTCOMMIT4args {
  offset4 loca_offset;
  length4 loca_length;
  bool loca_reclaim;
  stateid4 loca_stateid;
  newoffset4 loca_last_write_offset;
  newtime4 loca_time_modify;
  layoutupdate4 loca_layoutupdate;
};

struct LAYOUTCOMMIT4resok {
  newsize4 locr_newsize;
};

union LAYOUTCOMMIT4res switch (nfsstat4 locr_status) {
  case NFS4_OK:
    LAYOUTCOMMIT4resok locr_resok4;
  default:
    void;
};

enum layoutreturn_type4 {
  LAYOUTRETURN4_FILE = LAYOUT4_RET_REC_FILE,
  LAYOUTRETURN4_FSID = LAYOUT4_RET_REC_FSID,
  LAYOUTRETURN4_ALL = LAYOUT4_RET_REC_ALL
};

/* lora_layout_type, two levels up, says what lrf_body holds. */
struct layoutreturn_file4 {
  offset4 lrf_offset;
  length4 lrf_length;
  stateid4 lrf_stateid;
  opaque lrf_body<>;
};

union layoutreturn4 switch (layoutreturn_type4 lr_returntype) {
  case LAYOUTRETURN4_FILE:
    layoutreturn_file4 lr_layout;
  default:
    void;
};

struct LAYOUTRETURN4args {
  bool lora_reclaim;
  layouttype4 lora_layout_type;
  layoutiomode4 lora_iomode;
  layoutreturn4 lora_layoutreturn;
};

union layoutreturn_stateid switch (bool lrs_present) {
  case TRUE:
    stateid4 lrs_stateid;
  case FALSE:
    void;
};

union LAYOUTRETURN4res switch (nfsstat4 lorr_status) {
  case NFS4_OK:
    layoutreturn_stateid lorr_stateid;
  default:
    void;
};

/* ---- Reports from the client ---- */

struct device_error4 {
  deviceid4 de_deviceid;
  nfsstat4 de_status;
  nfs_opnum4 de_opnum;
};

struct LAYOUTERROR4args {
  offset4 lea_offset;
  length4 lea_length;
  stateid4 lea_stateid;
  device_error4 lea_errors<>;
};

struct LAYOUTERROR4res {
  nfsstat4 ler_status;
};

struct io_info4 {
  uint64_t ii_count;
  uint64_t ii_bytes;
};

struct LAYOUTSTATS4args {
  offset4 lsa_offset;
  length4 lsa_length;
  stateid4 lsa_stateid;
  io_info4 lsa_read;
  io_info4 lsa_write;
  deviceid4 lsa_deviceid;
  layoutupdate4 lsa_layoutupdate;
};

struct LAYOUTSTATS4res {
  nfsstat4 lsr_status;
};

/* Passes on the attributes that data servers returned, so that the server need not ask (RFC 9766). */
struct LAYOUT_WCC4args {
  stateid4 lowa_stateid;
  layouttype4 lowa_type;
  opaque lowa_body<>;
};

struct LAYOUT_WCC4res {
  nfsstat4 lowr_status;
};
