/* The bodies of LAYOUT4_SCSI (RFC 8154). Offsets and lengths are in bytes. */

/* ---- da_addr_body ---- */

enum pnfs_scsi_code_set {
  PS_CODE_SET_BINARY = 1,
  PS_CODE_SET_ASCII = 2,
  PS_CODE_SET_UTF8 = 3
};

enum pnfs_scsi_designator_type {
  PS_DESIGNATOR_T10 = 1,
  PS_DESIGNATOR_EUI64 = 2,
  PS_DESIGNATOR_NAA = 3,
  PS_DESIGNATOR_NAME = 8
};

/* One logical unit, and the reservation key to register with it. */
struct pnfs_scsi_base_volume_info4 {
  pnfs_scsi_code_set sbv_code_set;
  pnfs_scsi_designator_type sbv_designator_type;
  opaque sbv_designator<>;
  uint64_t sbv_pr_key;
};

struct pnfs_scsi_slice_volume_info4 {
  offset4 ssv_start;
  length4 ssv_length;
  uint32_t ssv_volume;
};

struct pnfs_scsi_concat_volume_info4 {
  uint32_t scv_volumes<>;
};

struct pnfs_scsi_stripe_volume_info4 {
  length4 ssv_stripe_unit;
  uint32_t ssv_volumes<>;
};

enum pnfs_scsi_volume_type4 {
  PNFS_SCSI_VOLUME_SLICE = 1,
  PNFS_SCSI_VOLUME_CONCAT = 2,
  PNFS_SCSI_VOLUME_STRIPE = 3,
  PNFS_SCSI_VOLUME_BASE = 4
};

union pnfs_scsi_volume4 switch (pnfs_scsi_volume_type4 type) {
  case PNFS_SCSI_VOLUME_BASE:
    pnfs_scsi_base_volume_info4 sv_simple_info;
  case PNFS_SCSI_VOLUME_SLICE:
    pnfs_scsi_slice_volume_info4 sv_slice_info;
  case PNFS_SCSI_VOLUME_CONCAT:
    pnfs_scsi_concat_volume_info4 sv_concat_info;
  case PNFS_SCSI_VOLUME_STRIPE:
    pnfs_scsi_stripe_volume_info4 sv_stripe_info;
};

/* Ordered as in the block layout: members first, the device last. */
struct pnfs_scsi_deviceaddr4 {
  pnfs_scsi_volume4 sda_volumes<>;
};

/* ---- loc_body ---- */

enum pnfs_scsi_extent_state4 {
  PNFS_SCSI_READ_WRITE_DATA = 0,
  PNFS_SCSI_READ_DATA = 1,
  PNFS_SCSI_INVALID_DATA = 2,
  PNFS_SCSI_NONE_DATA = 3
};

struct pnfs_scsi_extent4 {
  deviceid4 se_vol_id;
  offset4 se_file_offset;
  length4 se_length;
  offset4 se_storage_offset;
  pnfs_scsi_extent_state4 se_state;
};

struct pnfs_scsi_layout4 {
  pnfs_scsi_extent4 sl_extents<>;
};

/* ---- lou_body ---- */

struct pnfs_scsi_range4 {
  offset4 sr_file_offset;
  length4 sr_length;
};

struct pnfs_scsi_layoutupdate4 {
  pnfs_scsi_range4 slu_commit_list<>;
};
