// Passing errors up, and saying where they arose.
#ifndef NFSXDR_TRANSFER_STATUS_H_
#define NFSXDR_TRANSFER_STATUS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status status_ = (expression); !status_.ok()) return status_; \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, expression) ASSIGN_ON_LINE_(__LINE__, target, expression)
#define ASSIGN_ON_LINE_(line, target, expression) ASSIGN_THROUGH_(line, target, expression)
#define ASSIGN_THROUGH_(line, target, expression)         \
  auto result_##line = (expression);                      \
  if (!result_##line.ok()) return result_##line.status(); \
  target = *std::move(result_##line)
// NOLINTEND(bugprone-macro-parentheses)

namespace nfsxdr::transfer {

// "`what`: No such file or directory", from errno.
absl::Status ErrnoError(std::string_view what);

// Puts "`where`: " before an error's message, and keeps all else.
absl::Status Within(std::string_view where, const absl::Status& status);

template <class T>
absl::StatusOr<T> Within(std::string_view where, absl::StatusOr<T> result) {
  if (!result.ok()) return Within(where, result.status());
  return result;
}

}  // namespace nfsxdr::transfer

#endif  // NFSXDR_TRANSFER_STATUS_H_
