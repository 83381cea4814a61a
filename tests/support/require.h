// The assertions of fuzz targets.
#ifndef TESTS_SUPPORT_REQUIRE_H_
#define TESTS_SUPPORT_REQUIRE_H_

#include <cstdio>
#include <cstdlib>
#include <string>

namespace nfsxdr::testing {

[[noreturn]] inline void RequirementFailed(const char* file, int line, const char* condition) {
  std::fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
  std::abort();
}

}  // namespace nfsxdr::testing

#define NFSXDR_REQUIRE(condition) \
  ((condition) ? void() : ::nfsxdr::testing::RequirementFailed(__FILE__, __LINE__, #condition))

// For a check that returns its complaint as text.
#define NFSXDR_REQUIRE_NO_FAULT(check)                   \
  if (const std::string fault = (check); !fault.empty()) \
  ::nfsxdr::testing::RequirementFailed(__FILE__, __LINE__, fault.c_str())

#endif  // TESTS_SUPPORT_REQUIRE_H_
