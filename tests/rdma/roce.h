// Reliable connections of RoCE version 2, in pcap files of Ethernet frames.
#ifndef TESTS_RDMA_ROCE_H_
#define TESTS_RDMA_ROCE_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace nfsxdr::testing {

// What moved by RDMA Read or Write, by handle and address.
using RemoteBytes = std::map<std::pair<uint32_t, uint64_t>, char>;

struct RoceSend {
  std::string bytes;
  RemoteBytes moved;  // since the Send before it
};

// The file must be little-endian, as must this machine.
std::vector<RoceSend> ReadRoceCapture(const std::string& pcap);

// One packet for each Send.
std::string MakeRoceCapture(const std::vector<std::string>& sends);

}  // namespace nfsxdr::testing

#endif  // TESTS_RDMA_ROCE_H_
