// Occasion: the circumstances of one operation, as the rules of the write path need them.

#ifndef NFSXDR_CHECK_WRITES_OCCASION_H_
#define NFSXDR_CHECK_WRITES_OCCASION_H_

#include <cstdint>

#include "nfsxdr/check/compound.h"
#include "nfsxdr/check/file_history.h"
#include "nfsxdr/check/scorecard.h"

namespace nfsxdr::check {

struct Occasion {
  Moment when;
  // Stands for the session, or else the connection. The server has not restarted between two
  // operations that share it.
  uint64_t link = 0;
  // Both are null if there is no result to go by.
  const OpResult* result = nullptr;
  const Scorecard* card = nullptr;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_WRITES_OCCASION_H_
