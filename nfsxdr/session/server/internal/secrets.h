// Secrets: the random numbers in ids. Under AUTH_SYS, to know an id is to be its client.
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_SECRETS_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_SECRETS_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace nfsxdr::internal {

// For one thread at a time.
class Secrets {
 public:
  // From the system's random source. Never zero or all ones, which ids keep for special meanings.
  uint64_t Next();

 private:
  std::array<uint64_t, 32> drawn_{};  // the most that getentropy() gives
  size_t left_ = 0;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_SECRETS_H_
