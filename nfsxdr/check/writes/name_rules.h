// NameRules: the rules of the operations that make and remove names.

#ifndef NFSXDR_CHECK_WRITES_NAME_RULES_H_
#define NFSXDR_CHECK_WRITES_NAME_RULES_H_

#include <cstddef>
#include <vector>

#include "nfsxdr/check/compound.h"
#include "nfsxdr/check/file_trail.h"
#include "nfsxdr/check/scorecard.h"

namespace nfsxdr::check {

class NameRules {
 public:
  // Judges operation `index`, which has been answered. `trail` is from FollowFiles().
  void Judge(const Compound& compound, size_t index, const std::vector<FileKey>& trail,
             const Scorecard& card);

 private:
  // The names of named attributes need not be those of a POSIX file.
  bool has_named_attributes_ = false;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_WRITES_NAME_RULES_H_
