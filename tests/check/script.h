// Script: the two streams of a connection, written by hand, and what `nfsxdr check` makes of them.
#ifndef TESTS_CHECK_SCRIPT_H_
#define TESTS_CHECK_SCRIPT_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "nfsxdr/check/findings.h"
#include "nfsxdr/check/local_copy.h"
#include "nfsxdr/check/writes/write_history.h"

namespace nfsxdr::testing::script {

// An operation and its result, each from its opcode on. Either may be empty.
struct Op {
  std::string call;
  std::string result;
};

std::string Hyper(uint64_t value);
std::string Opaque(const std::string& bytes);
std::string Record(const std::string& message);

// `result` follows the opcode.
Op Answered(uint32_t opcode, const std::string& arguments, const std::string& result);
Op Failed(Op op, uint32_t status);

Op Putfh(const std::string& handle = "file");
Op Getattr(uint64_t size, uint64_t change = 1);
Op Read(uint64_t offset, uint32_t count, bool eof, const std::string& data);
Op ReadPlus(uint64_t offset, uint32_t count, bool eof, std::initializer_list<std::string> segments);
std::string Data(uint64_t offset, const std::string& bytes);
std::string Hole(uint64_t offset, uint64_t length);
Op Seek(uint64_t offset, bool for_hole, bool eof, uint64_t found);
Op Write(const std::string& data, uint32_t written);
// Unstable if it has a verifier.
Op WriteAt(uint64_t offset, const std::string& data, uint64_t verifier = 0);
Op Commit(uint64_t verifier);
Op SetSize(uint64_t size);
Op Allocate(uint64_t offset, uint64_t length);
Op Deallocate(uint64_t offset, uint64_t length);
Op Getfh(const std::string& handle);
Op MakeDirectory(const std::string& name, uint64_t change_before = 1, uint64_t change_after = 2);
Op Sequence(uint32_t id, bool cache = false, uint32_t slot = 0);
// Asks for replies of 2 MiB, calls of 4096 bytes and 8 operations.
Op CreateSession(uint32_t reply_size, uint32_t cached_size);

struct Script {
  // Adds a COMPOUND, whose status is that of its last result.
  Script& Add(const std::vector<Op>& ops);
  // Adds any call to the NFS program. `results` follows an RPC header of 24 bytes.
  Script& AddBodies(const std::string& arguments, const std::string& results);

  check::Findings Check(const check::LocalCopy* copy = nullptr,
                        check::Writers writers = check::Writers::kAnyone) const;
  // The verdict if the exchanges were captured in these packets: call, reply, call, reply... A
  // message in packet 0 is missing.
  std::string Captured(const std::vector<uint64_t>& packets) const;
  // "passed", "none", or the names of the broken rules. `file` is the content of --file.
  std::string Verdict(const char* file = nullptr) const;

  // These hold for the calls that are added next.
  uint32_t version = 4;
  uint32_t procedure = 1;
  uint32_t minor_version = 2;
  std::string credential = std::string(8, '\0');
  std::string tag{};
  uint32_t xid = 0x100;

  std::string calls{};
  std::string replies{};
};

std::string VerdictText(const check::Findings& findings);

}  // namespace nfsxdr::testing::script

#endif  // TESTS_CHECK_SCRIPT_H_
