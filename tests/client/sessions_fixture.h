// One simulated client with an open file, and no mishap that the test does not cause.
#ifndef TESTS_CLIENT_SESSIONS_FIXTURE_H_
#define TESTS_CLIENT_SESSIONS_FIXTURE_H_

#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "tests/client/simulation.h"

namespace nfsxdr::testing {

inline constexpr uint32_t kIo = 16 << 10;
inline constexpr FileRange kWhole = {0, UINT64_MAX};
inline constexpr SparseReadOptions kScaled = {.min_seek_hole = kIo / 2};

// `count` times: data, then zeros.
inline std::string Stripes(size_t data, size_t zeros, int count) {
  std::string contents;
  while (count-- != 0)
    contents.append(data, static_cast<char>('a' + count % 26)).append(zeros, '\0');
  return contents;
}

class Sessions : public ::testing::Test {
 protected:
  void Begin(const std::string& contents, const ServerHabits& habits = {}) {
    run.emplace(entropy, habits, ClientOptions{.io_size = kIo});
    run->server.cached = run->server.durable = contents;
    ASSERT_EQ(run->Open(), "");
  }

  uint64_t WireBytes() const { return run->session.bytes_sent() + run->session.bytes_received(); }

  Entropy entropy{1};
  std::optional<Simulation> run;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_SESSIONS_FIXTURE_H_
