/* The bodies of LAYOUT4_BLOCK_VOLUME (RFC 5663). Offsets and lengths are in bytes. */

/* ---- da_addr_body ---- */

const PNFS_BLOCK_MAX_SIG_COMP = 16;

/* Bytes by which to know a disk. A negative offset counts from its end. */
struct pnfs_block_sig_component4 {
  int64_t bsc_sig_offset;
  opaque bsc_contents<>;
};

struct pnfs_block_simple_volume_info4 {
  pnfs_block_sig_component4 bsv_ds<PNFS_BLOCK_MAX_SIG_COMP>;
};

struct pnfs_block_slice_volume_info4 {
  offset4 bsv_start;
  length4 bsv_length;
  uint32_t bsv_volume;
};

struct pnfs_block_concat_volume_info4 {
  uint32_t bcv_volumes<>;
};

struct pnfs_block_stripe_volume_info4 {
  length4 bsv_stripe_unit;
  uint32_t bsv_volumes<>;
};

enum pnfs_block_volume_type4 {
  PNFS_BLOCK_VOLUME_SIMPLE = 0,
  PNFS_BLOCK_VOLUME_SLICE = 1,
  PNFS_BLOCK_VOLUME_CONCAT = 2,
  PNFS_BLOCK_VOLUME_STRIPE = 3
};

union pnfs_block_volume4 switch (pnfs_block_volume_type4 type) {
  case PNFS_BLOCK_VOLUME_SIMPLE:
    pnfs_block_simple_volume_info4 bv_simple_info;
  case PNFS_BLOCK_VOLUME_SLICE:
    pnfs_block_slice_volume_info4 bv_slice_info;
  case PNFS_BLOCK_VOLUME_CONCAT:
    pnfs_block_concat_volume_info4 bv_concat_info;
  case PNFS_BLOCK_VOLUME_STRIPE:
    pnfs_block_stripe_volume_info4 bv_stripe_info;
};

/* Each volume is built from earlier ones, by index; the last is the device. */
struct pnfs_block_deviceaddr4 {
  pnfs_block_volume4 bda_volumes<>;
};

/* ---- loc_body ---- */

enum pnfs_block_extent_state4 {
  PNFS_BLOCK_READ_WRITE_DATA = 0,
  PNFS_BLOCK_READ_DATA = 1,
  PNFS_BLOCK_INVALID_DATA = 2,
  PNFS_BLOCK_NONE_DATA = 3
};

struct pnfs_block_extent4 {
  deviceid4 bex_vol_id;
  offset4 bex_file_offset;
  length4 bex_length;
  offset4 bex_storage_offset;
  pnfs_block_extent_state4 bex_state;
};

struct pnfs_block_layout4 {
  pnfs_block_extent4 blo_extents<>;
};

/* ---- lou_body ---- */

struct pnfs_block_layoutupdate4 {
  pnfs_block_extent4 blu_commit_list<>;
};

/* ---- loh_body ---- */

struct pnfs_block_layouthint4 {
  uint64_t blh_maximum_io_time;
};
