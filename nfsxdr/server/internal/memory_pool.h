// MemoryPool: the buffers and calls that all connections of a server share, within max_memory.
#ifndef NFSXDR_SERVER_INTERNAL_MEMORY_POOL_H_
#define NFSXDR_SERVER_INTERNAL_MEMORY_POOL_H_

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "nfsxdr/server/internal/call.h"

namespace nfsxdr::internal::serving {

// Thread-safe. If it has nothing to give, it calls `wake` once it may have.
class MemoryPool {
 public:
  using Waker = std::function<void()>;
  struct Buffer {
    std::shared_ptr<std::byte> memory;
    size_t size = 0;
  };
  struct GiveBack {
    void operator()(Call* call) const;
    MemoryPool* pool;
  };
  using CallPtr = std::unique_ptr<Call, GiveBack>;

  // Holds a batch of small requests, or of their replies.
  static constexpr size_t kSmallSize = 256 << 10;
  // How much is received beyond the end of a large request.
  static constexpr size_t kLookAhead = 512;

  explicit MemoryPool(Service& service);

  // Of kSmallSize if `size` allows, or else for the largest request. `wake` may be null.
  Buffer TakeBuffer(size_t size, const Waker* wake);
  // The last half of the calls go only to connections that `is_drained`: so those that do not read
  // their replies cannot take all.
  CallPtr TakeCall(bool is_drained, const Waker* wake);
  // For a call that was left in the middle, and cannot be used again.
  void Destroy(Call* call);
  void Forget(const Waker* wake);
  bool has_waiters();
  // Frees what has not been used since the last time.
  void Trim();

 private:
  template <class Pointer>
  struct Spares {
    Pointer Take() {
      if (items.empty()) return nullptr;
      Pointer item = std::move(items.back());
      items.pop_back();
      unused = std::min(unused, items.size());
      return item;
    }
    void Trim() {
      items.erase(items.begin(), items.begin() + static_cast<ptrdiff_t>(unused));
      unused = items.size();
    }

    std::vector<Pointer> items;
    size_t unused = 0;
  };

  void WakeAll();

  Service& service_;
  const size_t sizes_[2];
  const size_t max_buffer_bytes_;
  const size_t max_calls_;
  std::mutex mutex_;
  Spares<std::unique_ptr<std::byte[]>> buffers_[2];
  Spares<std::unique_ptr<Call>> calls_;
  size_t buffer_bytes_ = 0;  // in use
  size_t calls_in_use_ = 0;
  std::set<const Waker*> waiters_;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_MEMORY_POOL_H_
