// Filehandles. One holds a FileId, the file's type, and a check that ties it to the root, so that a
// foreign or damaged one never reaches the storage. The check is no secret, and no safety rests on
// it. One for a data server goes on with its layout's pass.
#ifndef NFSXDR_SERVER_INTERNAL_HANDLES_H_
#define NFSXDR_SERVER_INTERNAL_HANDLES_H_

#include <endian.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "nfsxdr/server/file_types.h"

namespace nfsxdr::internal::serving {

using HandleWords = std::array<uint64_t, 3>;

inline NfsFh4 MakeHandle(FileId root, FileId id, FileType type) {
  uint64_t check = static_cast<uint64_t>(type);
  for (const uint64_t word : {root.number, root.generation, id.number, id.generation}) {
    check = (check ^ word) * 0x9e3779b97f4a7c15;
    check ^= check >> 29;
  }
  const HandleWords words = {htobe64(id.number), htobe64(id.generation),
                             htobe64(check << 8 | static_cast<uint8_t>(type))};
  return Bytes(words.data(), sizeof words);
}

inline constexpr size_t kMaxPassSize = 64;

inline bool HasPass(const NfsFh4& handle) { return handle.size() > sizeof(HandleWords); }

inline std::string_view PassIn(const NfsFh4& handle) {
  const std::span<const std::byte> pass = handle.span().subspan(sizeof(HandleWords));
  return {reinterpret_cast<const char*>(pass.data()), pass.size()};
}

inline NfsFh4 WithPass(const NfsFh4& handle, const std::string& pass) {
  const std::string both =
      std::string(reinterpret_cast<const char*>(handle.span().data()), handle.size()) + pass;
  return Bytes(both);
}

// `handle` must have at least the size of one.
inline FileId IdInHandle(const NfsFh4& handle) {
  HandleWords words;
  std::memcpy(words.data(), handle.span().data(), sizeof words);
  return {be64toh(words[0]), be64toh(words[1])};
}

inline Nfsstat4 CheckHandle(FileId root, const NfsFh4& handle, FileType& type) {
  if (handle.size() != sizeof(HandleWords)) return Nfsstat4::kBadhandle;
  type = static_cast<FileType>(handle.span().back());
  return type >= FileType::kRegular && type <= FileType::kPipe &&
                 MakeHandle(root, IdInHandle(handle), type) == handle
             ? Nfsstat4::kOk
             : Nfsstat4::kStale;
}

// FileType has the protocol's numbers.
inline NfsFtype4 WireType(FileType type) { return static_cast<NfsFtype4>(type); }

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_HANDLES_H_
