// A connection whose true messages are known, what can happen to its packets, and a judge of what
// the capture reader then finds.

#ifndef NFSXDR_TESTS_CLI_CAPTURE_TRIAL_H_
#define NFSXDR_TESTS_CLI_CAPTURE_TRIAL_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "nfsxdr/capture/capture.h"
#include "nfsxdr/testing/entropy.h"
#include "tests/support/capture_writer.h"

namespace nfsxdr::testing {

struct SentRecord {
  int sender = 0;
  std::string wire;
};

// A WRITE and its reply, and a READ's reply, as records of NFSv4.2.
std::string WriteCall(uint32_t xid, std::string_view data);
std::string WriteReply(uint32_t xid);
std::string ReadReply(uint32_t xid, std::string_view data);

// What one side sends without a pause is packed into full segments, as TCP does.
std::vector<Packet> PacketsOf(const std::vector<SentRecord>& records, size_t segment_size,
                              Route route = {}, uint32_t first_sequence = 1000);

// Each happens to about one packet in `rarity`.
void Reorder(std::vector<Packet>& packets, int rarity, Entropy& entropy);
void Repeat(std::vector<Packet>& packets, int rarity, Entropy& entropy);
void Lose(std::vector<Packet>& packets, int rarity, Entropy& entropy);

// All that a reader gave its sink.
struct Findings {
  absl::Status status;
  std::vector<capture::Message> messages;
  std::vector<capture::Gap> gaps;
  std::map<std::string, uint64_t> unread;  // The packets of each kind.
  size_t pairs = 0;
  size_t closed = 0;
};
Findings ReadFindings(std::string_view capture, const capture::CaptureLimits& limits = {});

// Empty if each record that is whole in `packets` was found whole, once; if all else that was found
// is the start of a real record, and is marked as damaged; and if a loss was named. `packets` are
// some of those of PacketsOf(), and the capture has the first `kept` bytes of each payload.
std::string Judge(const std::vector<SentRecord>& records, const std::vector<Packet>& packets,
                  const Findings& findings, uint32_t first_sequence = 1000, size_t kept = SIZE_MAX);

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTS_CLI_CAPTURE_TRIAL_H_
