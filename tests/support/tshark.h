// Asks Wireshark's dissector, which shares nothing with spec/, what it makes of RPC messages.

#ifndef NFSXDR_TESTS_SUPPORT_TSHARK_H_
#define NFSXDR_TESTS_SUPPORT_TSHARK_H_

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace nfsxdr::testing {

struct DissectedMessage {
  bool is_reply = false;
  // Each occurrence of each field that was asked for, as `tshark -T fields` prints it.
  std::map<std::string, std::vector<std::string>> fields;
};

struct Dissection {
  std::string error;  // Empty if tshark ran.
  // Each call, followed by its reply.
  std::vector<DissectedMessage> messages;
  // One line for each message that tshark found malformed, or did not take for RPC.
  std::vector<std::string> malformed;
};

// A test should skip itself if this is false.
bool HaveTshark();

// Writes the two record-marked streams of a connection to a pcap file, and has tshark read it for
// `fields` such as "nfs.opcode". A run takes about a second, so give it many messages at once.
Dissection Dissect(std::span<const std::byte> from_client, std::span<const std::byte> from_server,
                   const std::vector<std::string>& fields);

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTS_SUPPORT_TSHARK_H_
