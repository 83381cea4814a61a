// The steps that `check --write` takes. Each makes what it needs, so any selection of them can run.

#ifndef NFSXDR_CHECK_LIVE_STEPS_H_
#define NFSXDR_CHECK_LIVE_STEPS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/testing/entropy.h"

namespace nfsxdr::check {

// Offsets from here on are used only where the server keeps holes.
inline constexpr uint64_t kFarOffset = 1 << 30;

struct Path {
  bool operator==(const Path&) const = default;
  // In quotes, and short.
  std::string Text() const;

  std::string folder;  // Empty for the top.
  std::string name;    // Empty for the folder itself.
};

struct Step {
  enum class Verb : uint8_t {
    kCreate,     // a file that must be new
    kOpen,       // one that may be there
    kOpenEmpty,  // the same, with a size of 0
    kWrite,
    kCommit,
    kTruncate,  // at `range.offset`
    kPunch,
    kAllocate,
    kCopy,  // `range` of `source`, to `to_offset`
    kClone,
    kRead,
    kReadPlus,
    kSeek,
    kRename,  // `source` to `path`
    kLink,
    kRemove,
    kList,
    kBadName,  // `path.name` must be refused
    kAudit,    // commits, lists and reads everything
  };

  // What a write of `range` puts there.
  std::vector<std::byte> Data() const;

  Verb verb{};
  int client = 0;
  Path path{};
  Path source{};
  FileRange range{};
  uint64_t to_offset = 0;
  StableHow4 stable = StableHow4::kFileSync;
  uint32_t variant = 0;  // chooses the data, and whatever else is open; 0 is the plainest
};

// `count` steps on a few files, and an audit. Later rounds have other names.
std::vector<Step> ChooseSteps(testing::Entropy& entropy, size_t round, size_t count);

// Steps that show whether the server keeps holes.
std::vector<Step> StepsThatLeaveAHole();

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_LIVE_STEPS_H_
