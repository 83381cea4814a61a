/* The bodies of LAYOUT4_FLEX_FILES (RFC 8435). multipath_list4 is in layout_files.x. */

/* ---- da_addr_body ---- */

struct ff_device_versions4 {
  uint32_t ffdv_version;
  uint32_t ffdv_minorversion;
  uint32_t ffdv_rsize;
  uint32_t ffdv_wsize;
  bool ffdv_tightly_coupled;
};

struct ff_device_addr4 {
  multipath_list4 ffda_netaddrs;
  ff_device_versions4 ffda_versions<>;
};

/* ---- loc_body ---- */

typedef uint32_t ff_flags4;

const FF_FLAGS_NO_LAYOUTCOMMIT = 0x00000001;
const FF_FLAGS_NO_IO_THRU_MDS = 0x00000002;
const FF_FLAGS_NO_READ_IO = 0x00000004;
const FF_FLAGS_WRITE_ONE_MIRROR = 0x00000008;

/* ffds_fh_vers runs parallel to the device's ffda_versions. */
struct ff_data_server4 {
  deviceid4 ffds_deviceid;
  uint32_t ffds_efficiency;
  stateid4 ffds_stateid;
  nfs_fh4 ffds_fh_vers<>;
  fattr4_owner ffds_user;
  fattr4_owner_group ffds_group;
};

struct ff_mirror4 {
  ff_data_server4 ffm_data_servers<>;
};

struct ff_layout4 {
  length4 ffl_stripe_unit;
  ff_mirror4 ffl_mirrors<>;
  ff_flags4 ffl_flags;
  uint32_t ffl_stats_collect_hint;
};

/* ---- lou_body, in LAYOUTSTATS only ---- */

struct ff_io_latency4 {
  uint64_t ffil_ops_requested;
  uint64_t ffil_bytes_requested;
  uint64_t ffil_ops_completed;
  uint64_t ffil_bytes_completed;
  uint64_t ffil_bytes_not_delivered;
  nfstime4 ffil_total_busy_time;
  nfstime4 ffil_aggregate_completion_time;
};

struct ff_layoutupdate4 {
  netaddr4 ffl_addr;
  nfs_fh4 ffl_fhandle;
  ff_io_latency4 ffl_read;
  ff_io_latency4 ffl_write;
  nfstime4 ffl_duration;
  bool ffl_local;
};

/* ---- lrf_body ---- */

struct ff_ioerr4 {
  offset4 ffie_offset;
  length4 ffie_length;
  stateid4 ffie_stateid;
  device_error4 ffie_errors<>;
};

struct ff_iostats4 {
  offset4 ffis_offset;
  length4 ffis_length;
  stateid4 ffis_stateid;
  io_info4 ffis_read;
  io_info4 ffis_write;
  deviceid4 ffis_deviceid;
  ff_layoutupdate4 ffis_layoutupdate;
};

struct ff_layoutreturn4 {
  ff_ioerr4 fflr_ioerr_report<>;
  ff_iostats4 fflr_iostats_report<>;
};

/* ---- lowa_body (RFC 9766) ---- */

struct ff_data_server_wcc4 {
  deviceid4 ffdsw_deviceid;
  stateid4 ffdsw_stateid;
  nfs_fh4 ffdsw_fh_vers<>;
  fattr4 ffdsw_attributes;
};

struct ff_mirror_wcc4 {
  ff_data_server_wcc4 ffmw_data_servers<>;
};

struct ff_layout_wcc4 {
  ff_mirror_wcc4 fflw_mirrors<>;
};

/* ---- loh_body ---- */

union ff_mirrors_hint switch (bool ffmc_valid) {
  case TRUE:
    uint32_t ffmc_mirrors;
  case FALSE:
    void;
};

struct ff_layouthint4 {
  ff_mirrors_hint fflh_mirrors_hint;
};

/* ---- Bit numbers in CB_RECALL_ANY's craa_type_mask ---- */

const RCA4_TYPE_MASK_FF_LAYOUT_MIN = 16;
const RCA4_TYPE_MASK_FF_LAYOUT_MAX = 17;

enum ff_cb_recall_any_mask {
  PNFS_FF_RCA4_TYPE_MASK_READ = 16,
  PNFS_FF_RCA4_TYPE_MASK_RW = 17
};
