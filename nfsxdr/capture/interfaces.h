// libpcap refuses a pcapng file whose interfaces differ in link type or snap length, as those of
// mergecap and of Wireshark often do. So it is shown interfaces that are all alike, and this keeps
// each packet's true link type.

#ifndef NFSXDR_CAPTURE_INTERFACES_H_
#define NFSXDR_CAPTURE_INTERFACES_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

namespace nfsxdr::capture {

class Interfaces {
 public:
  // Takes the next bytes of any capture file, and rewrites them in place. Returns how many are
  // done. The rest, fewer than 16, have to be given again with what follows them.
  size_t Disguise(std::span<std::byte> bytes);

  // That of the oldest packet that has not been asked about. Nothing if the file is no pcapng.
  std::optional<int> TakeLinkType();

 private:
  // Returns its length, or nothing if too little of it is there.
  std::optional<uint64_t> ReadBlock(std::span<std::byte> block);

  std::optional<bool> is_big_endian_;  // Known from the first section on.
  uint64_t to_next_block_ = 0;
  std::vector<uint16_t> link_types_;  // By the interface's number in its section.
  std::deque<uint16_t> packets_;
};

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_INTERFACES_H_
