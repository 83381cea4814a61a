/* NFSv4.0 to 4.2: operations on a file's data (RFC 7863). */

/* ---- Reading ---- */

struct READ4args {
  stateid4 stateid;
  offset4 offset;
  count4 count;
};

struct READ4resok {
  bool eof;
  opaque data<>;
};

union READ4res switch (nfsstat4 status) {
  case NFS4_OK:
    READ4resok resok4;
  default:
    void;
};

enum data_content4 {
  NFS4_CONTENT_DATA = 0,
  NFS4_CONTENT_HOLE = 1
};

struct data4 {
  offset4 d_offset;
  opaque d_data<>;
};

struct data_info4 {
  offset4 di_offset;
  length4 di_length;
};

struct READ_PLUS4args {
  stateid4 rpa_stateid;
  offset4 rpa_offset;
  count4 rpa_count;
};

/* The default arm decodes, but says nothing about the file. */
union read_plus_content switch (data_content4 rpc_content) {
  case NFS4_CONTENT_DATA:
    data4 rpc_data;
  case NFS4_CONTENT_HOLE:
    data_info4 rpc_hole;
  default:
    void;
};

struct read_plus_res4 {
  bool rpr_eof;
  read_plus_content rpr_contents<>;
};

union READ_PLUS4res switch (nfsstat4 rp_status) {
  case NFS4_OK:
    read_plus_res4 rp_resok4;
  default:
    void;
};

struct SEEK4args {
  stateid4 sa_stateid;
  offset4 sa_offset;
  data_content4 sa_what;
};

struct seek_res4 {
  bool sr_eof;
  offset4 sr_offset;
};

union SEEK4res switch (nfsstat4 sa_status) {
  case NFS4_OK:
    seek_res4 resok4;
  default:
    void;
};

/* ---- Writing ---- */

enum stable_how4 {
  UNSTABLE4 = 0,
  DATA_SYNC4 = 1,
  FILE_SYNC4 = 2
};

struct WRITE4args {
  stateid4 stateid;
  offset4 offset;
  stable_how4 stable;
  opaque data<>;
};

struct WRITE4resok {
  count4 count;
  stable_how4 committed;
  verifier4 writeverf;
};

union WRITE4res switch (nfsstat4 status) {
  case NFS4_OK:
    WRITE4resok resok4;
  default:
    void;
};

struct COMMIT4args {
  offset4 offset;
  count4 count;
};

struct COMMIT4resok {
  verifier4 writeverf;
};

union COMMIT4res switch (nfsstat4 status) {
  case NFS4_OK:
    COMMIT4resok resok4;
  default:
    void;
};

/* A callback ID means that the work goes on, and CB_OFFLOAD will report its end. */
struct write_response4 {
  stateid4 wr_callback_id<1>;
  length4 wr_count;
  stable_how4 wr_committed;
  verifier4 wr_writeverf;
};

struct app_data_block4 {
  offset4 adb_offset;
  length4 adb_block_size;
  length4 adb_block_count;
  length4 adb_reloff_blocknum;
  count4 adb_block_num;
  length4 adb_reloff_pattern;
  opaque adb_pattern<>;
};

struct WRITE_SAME4args {
  stateid4 wsa_stateid;
  stable_how4 wsa_stable;
  app_data_block4 wsa_adb;
};

union WRITE_SAME4res switch (nfsstat4 wsr_status) {
  case NFS4_OK:
    write_response4 resok4;
  default:
    void;
};

/* ---- Space and access patterns ---- */

struct ALLOCATE4args {
  stateid4 aa_stateid;
  offset4 aa_offset;
  length4 aa_length;
};

struct ALLOCATE4res {
  nfsstat4 ar_status;
};

struct DEALLOCATE4args {
  stateid4 da_stateid;
  offset4 da_offset;
  length4 da_length;
};

struct DEALLOCATE4res {
  nfsstat4 dr_status;
};

/* Bit numbers in iaa_hints and ior_hints. */
enum IO_ADVISE_type4 {
  IO_ADVISE4_NORMAL = 0,
  IO_ADVISE4_SEQUENTIAL = 1,
  IO_ADVISE4_SEQUENTIAL_BACKWARDS = 2,
  IO_ADVISE4_RANDOM = 3,
  IO_ADVISE4_WILLNEED = 4,
  IO_ADVISE4_WILLNEED_OPPORTUNISTIC = 5,
  IO_ADVISE4_DONTNEED = 6,
  IO_ADVISE4_NOREUSE = 7,
  IO_ADVISE4_READ = 8,
  IO_ADVISE4_WRITE = 9,
  IO_ADVISE4_INIT_PROXIMITY = 10
};

struct IO_ADVISE4args {
  stateid4 iaa_stateid;
  offset4 iaa_offset;
  length4 iaa_count;
  bitmap4 iaa_hints;
};

struct IO_ADVISE4resok {
  bitmap4 ior_hints;
};

union IO_ADVISE4res switch (nfsstat4 ior_status) {
  case NFS4_OK:
    IO_ADVISE4resok resok4;
  default:
    void;
};

/* ---- Copying on the server ---- */

struct CLONE4args {
  stateid4 cl_src_stateid;
  stateid4 cl_dst_stateid;
  offset4 cl_src_offset;
  offset4 cl_dst_offset;
  length4 cl_count;
};

struct CLONE4res {
  nfsstat4 cl_status;
};

enum netloc_type4 {
  NL4_NAME = 1,
  NL4_URL = 2,
  NL4_NETADDR = 3
};

union netloc4 switch (netloc_type4 nl_type) {
  case NL4_NAME:
    utf8str_cis nl_name;
  case NL4_URL:
    utf8str_cis nl_url;
  case NL4_NETADDR:
    netaddr4 nl_addr;
};

struct COPY4args {
  stateid4 ca_src_stateid;
  stateid4 ca_dst_stateid;
  offset4 ca_src_offset;
  offset4 ca_dst_offset;
  length4 ca_count;
  bool ca_consecutive;
  bool ca_synchronous;
  netloc4 ca_source_server<>;
};

struct copy_requirements4 {
  bool cr_consecutive;
  bool cr_synchronous;
};

struct COPY4resok {
  write_response4 cr_response;
  copy_requirements4 cr_requirements;
};

union COPY4res switch (nfsstat4 cr_status) {
  case NFS4_OK:
    COPY4resok cr_resok4;
  case NFS4ERR_OFFLOAD_NO_REQS:
    copy_requirements4 cr_requirements;
  default:
    void;
};

struct COPY_NOTIFY4args {
  stateid4 cna_src_stateid;
  netloc4 cna_destination_server;
};

struct COPY_NOTIFY4resok {
  nfstime4 cnr_lease_time;
  stateid4 cnr_stateid;
  netloc4 cnr_source_server<>;
};

union COPY_NOTIFY4res switch (nfsstat4 cnr_status) {
  case NFS4_OK:
    COPY_NOTIFY4resok resok4;
  default:
    void;
};

struct OFFLOAD_CANCEL4args {
  stateid4 oca_stateid;
};

struct OFFLOAD_CANCEL4res {
  nfsstat4 ocr_status;
};

struct OFFLOAD_STATUS4args {
  stateid4 osa_stateid;
};

struct OFFLOAD_STATUS4resok {
  length4 osr_count;
  nfsstat4 osr_complete<1>;
};

union OFFLOAD_STATUS4res switch (nfsstat4 osr_status) {
  case NFS4_OK:
    OFFLOAD_STATUS4resok osr_resok4;
  default:
    void;
};

/* ---- RPCSEC_GSS privileges for a copy between servers; no operation holds them ---- */

typedef string secret4<>;

struct copy_from_auth_priv {
  secret4 cfap_shared_secret;
  netloc4 cfap_destination;
  utf8str_mixed cfap_username;
};

struct copy_to_auth_priv {
  secret4 ctap_shared_secret;
  netloc4 ctap_source<>;
  utf8str_mixed ctap_username;
};

struct copy_confirm_auth_priv {
  opaque ccap_shared_secret_mic<>;
  utf8str_mixed ccap_username;
};
