/* The bodies of LAYOUT4_NFSV4_1_FILES (RFC 7863; RFC 5661 section 13 gives their meaning). */

/* Six bits of flags; the rest, unshifted, is the stripe unit. */
typedef uint32_t nfl_util4;

const NFL4_UFLG_MASK = 0x0000003F;
const NFL4_UFLG_DENSE = 0x00000001;
const NFL4_UFLG_COMMIT_THRU_MDS = 0x00000002;
const NFL42_UFLG_IO_ADVISE_THRU_MDS = 0x00000004;
const NFL4_UFLG_STRIPE_UNIT_SIZE_MASK = 0xFFFFFFC0;

/* ---- da_addr_body ---- */

/* Addresses that all reach one data server. */
typedef netaddr4 multipath_list4<>;

struct nfsv4_1_file_layout_ds_addr4 {
  uint32_t nflda_stripe_indices<>;
  multipath_list4 nflda_multipath_ds_list<>;
};

/* ---- loc_body ---- */

struct nfsv4_1_file_layout4 {
  deviceid4 nfl_deviceid;
  nfl_util4 nfl_util;
  uint32_t nfl_first_stripe_index;
  offset4 nfl_pattern_offset;
  nfs_fh4 nfl_fh_list<>;
};

/* ---- loh_body ---- */

/* Bits of nflh_care. */
enum filelayout_hint_care4 {
  NFLH4_CARE_DENSE = NFL4_UFLG_DENSE,
  NFLH4_CARE_COMMIT_THRU_MDS = NFL4_UFLG_COMMIT_THRU_MDS,
  NFL42_CARE_IO_ADVISE_THRU_MDS = NFL42_UFLG_IO_ADVISE_THRU_MDS,
  NFLH4_CARE_STRIPE_UNIT_SIZE = 0x00000040,
  NFLH4_CARE_STRIPE_COUNT = 0x00000080
};

struct nfsv4_1_file_layouthint4 {
  uint32_t nflh_care;
  nfl_util4 nflh_util;
  count4 nflh_stripe_count;
};
