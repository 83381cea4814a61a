// Reads the blocks of a pcapng file. libpcap refuses many that Wireshark reads and writes: those
// whose interfaces differ in link type or snap length, or whose sections differ in byte order.

#ifndef NFSXDR_CAPTURE_PCAPNG_H_
#define NFSXDR_CAPTURE_PCAPNG_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "nfsxdr/capture/packet.h"

namespace nfsxdr::capture {

inline constexpr size_t kMaxInterfaces = 65536;  // In one section.
inline constexpr size_t kMaxBlock = 1 << 20;     // The rest of a longer one counts as cut off.

class Pcapng {
 public:
  struct Record {
    std::optional<int> link_type{};  // Nothing if it is no packet, but Wireshark numbers it as one.
    Payload frame{};                 // Valid until the next call.
    PacketTime time{};
  };

  // Borrows `file`, which must start with a section's header.
  explicit Pcapng(FILE* file) : file_(file) {}

  // Gives nothing at the end, or after an error.
  std::optional<Record> Next();
  // Empty if there is none. As libpcap's, it says "truncated" if the file ends too early.
  const std::string& error() const { return error_; }

 private:
  struct Interface {
    int link_type = 0;
    uint32_t snap_length = 0;  // 0 for none.
    uint64_t ticks_per_second = 1'000'000;
    int64_t first_second = 0;
  };

  bool ReadBlock();
  bool Read(size_t at, size_t size);
  void StartSection();
  void AddInterface();
  std::optional<Record> ReadPacket();
  uint64_t NumberAt(size_t offset, size_t size) const;
  bool Require(bool holds, const char* error);

  FILE* file_;
  bool is_big_endian_ = false;
  std::vector<Interface> interfaces_;
  std::vector<std::byte> block_;
  uint64_t type_ = 0;
  uint64_t length_ = 0;  // Of the block, less its last word.
  PacketTime time_{};    // The latest, for records that have none.
  std::string error_;
};

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_PCAPNG_H_
