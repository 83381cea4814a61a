// The twelve attributes that `ls -l` needs, for both codecs. Both start from a FileInfo.
#ifndef BENCHMARKS_CODEC_FILE_ATTRIBUTES_H_
#define BENCHMARKS_CODEC_FILE_ATTRIBUTES_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "benchmarks/codec/exchange.h"
#include "benchmarks/codec/tirpc.h"
#include "nfsxdr/nfs4/attributes.h"

namespace nfsxdr::bench {

struct FileInfo {
  uint64_t id = 0;
  uint64_t change = 0;
  uint64_t size = 0;
  uint32_t type = 1;
  uint32_t mode = 0644;
  uint32_t links = 1;
  int64_t seconds = 1700000000;
  uint32_t nanoseconds = 123456789;
  std::string_view owner = "1000";
  std::string_view group = "100";
};

inline constexpr Bitmap kListed = {Attr::kType,       Attr::kChange,       Attr::kSize,
                                   Attr::kFileid,     Attr::kMode,         Attr::kNumlinks,
                                   Attr::kOwner,      Attr::kOwnerGroup,   Attr::kSpaceUsed,
                                   Attr::kTimeAccess, Attr::kTimeMetadata, Attr::kTimeModify};

inline void Describe(const FileInfo& file, Attributes& attributes) {
  attributes.set_type(static_cast<NfsFtype4>(file.type));
  attributes.set_change(file.change);
  attributes.set_size(file.size);
  attributes.set_fileid(file.id);
  attributes.set_mode(file.mode);
  attributes.set_numlinks(file.links);
  attributes.set_owner(file.owner);
  attributes.set_owner_group(file.group);
  attributes.set_space_used(file.size);
  attributes.set_time_access({file.seconds, file.nanoseconds});
  attributes.set_time_metadata({file.seconds, file.nanoseconds});
  attributes.set_time_modify({file.seconds, file.nanoseconds});
}

template <class Time>
uint64_t SumOfTime(const Time& time) {
  return static_cast<uint64_t>(time.seconds) + time.nseconds;
}

inline uint64_t Sum(const Attributes& got) {
  if (got.mask() != kListed) return 0;
  return static_cast<uint64_t>(*got.if_type()) + *got.if_change() + *got.if_size() +
         *got.if_fileid() + *got.if_mode() + *got.if_numlinks() + Glance(*got.if_owner()) +
         Glance(*got.if_owner_group()) + *got.if_space_used() + SumOfTime(*got.if_time_access()) +
         SumOfTime(*got.if_time_metadata()) + SumOfTime(*got.if_time_modify());
}

inline uint64_t Sum(const Fattr4& fattr) {
  Attributes got;
  return DecodeAttributes(fattr, got).ok() ? Sum(got) : 0;
}

// rpcgen sees attribute values as an opaque, so its users run its routines over them by hand.
struct TirpcFattr {
  const fattr4& Encode(const FileInfo& file);

  uint32_t mask[2];
  std::byte values[128];
  fattr4 fattr;
};

uint64_t Sum(const fattr4& fattr);

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_FILE_ATTRIBUTES_H_
