// Which file each operation of a COMPOUND works on, and which operations may change it.

#ifndef NFSXDR_CHECK_FILE_TRAIL_H_
#define NFSXDR_CHECK_FILE_TRAIL_H_

#include <string>
#include <vector>

#include "nfsxdr/check/compound.h"

namespace nfsxdr::check {

struct FileKey {
  friend bool operator<(const FileKey& a, const FileKey& b) { return a.id < b.id; }

  // A filehandle, a space, the server, and any names that lead on from there. Empty if the traffic
  // does not show the file.
  std::string id{};
  bool is_path = false;
  std::string name{};  // by which this COMPOUND reached it, if any
};

// The current file after each operation, and after the one that did not decode.
std::vector<FileKey> FollowFiles(const std::string& server, const Compound& compound);

enum class Effect { kNone, kOnNames, kOnContent };

// `operation` is null if its arguments are not known.
Effect EffectOf(NfsOpnum4 opcode, const NfsArgop4* operation);

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_FILE_TRAIL_H_
