// Checks of what sparse_copy and the client print.
#ifndef TESTS_SUPPORT_EXAMPLE_OUTPUT_H_
#define TESTS_SUPPORT_EXAMPLE_OUTPUT_H_

#include <algorithm>
#include <cstdint>
#include <string>

#include "gtest/gtest.h"
#include "tests/support/subprocess.h"

namespace nfsxdr::testing {

// A member of the flat JSON object that the program printed, without its quotes.
inline std::string Reported(const ProgramResult& result, const std::string& member) {
  const std::string key = '"' + member + "\":";
  const size_t found = result.out.find(key);
  if (found == std::string::npos) return "no " + member + " in " + result.out + result.err;
  const size_t begin = found + key.size();
  std::string value = result.out.substr(begin, result.out.find_first_of(",}", begin) - begin);
  std::erase(value, '"');
  return value;
}

inline uint64_t ReportedNumber(const ProgramResult& result, const std::string& member) {
  const std::string value = Reported(result, member);
  if (!value.starts_with("no ")) return std::stoull(value);
  ADD_FAILURE() << value;
  return 0;
}

inline ::testing::AssertionResult Succeeded(const ProgramResult& result) {
  if (result.exit_code == 0 && result.err.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "exit " << result.exit_code << ": " << result.err;
}

// Exit status 1, nothing on standard output, and one line of error that holds `words`.
inline ::testing::AssertionResult FailedWith(const ProgramResult& result,
                                             const std::string& words) {
  if (result.exit_code == 1 && result.out.empty() && result.err.find(words) != std::string::npos &&
      std::count(result.err.begin(), result.err.end(), '\n') == 1) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "wanted \"" << words << "\"; exit " << result.exit_code
                                       << ": " << result.out << result.err;
}

}  // namespace nfsxdr::testing

#endif  // TESTS_SUPPORT_EXAMPLE_OUTPUT_H_
