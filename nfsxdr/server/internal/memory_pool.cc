#include "nfsxdr/server/internal/memory_pool.h"

#include <new>
#include <utility>

namespace nfsxdr::internal::serving {

MemoryPool::MemoryPool(Service& service)
    : service_(service),
      sizes_{kSmallSize, service.options.sessions.max_message_size + kLookAhead},
      max_buffer_bytes_(std::max(service.options.max_memory / 2, 2 * kSmallSize)),
      max_calls_(std::max<size_t>(service.options.max_memory / 2 / (sizes_[1] + sizeof(Call)), 1)) {
}

MemoryPool::Buffer MemoryPool::TakeBuffer(size_t size, const Waker* wake) {
  const size_t kind = size > kSmallSize ? 1 : 0;
  std::unique_ptr<std::byte[]> memory;
  {
    const std::lock_guard lock(mutex_);
    if (buffer_bytes_ + sizes_[kind] <= max_buffer_bytes_) {
      memory = buffers_[kind].Take();
      auto& others = buffers_[1 - kind];
      while (memory == nullptr &&
             buffer_bytes_ + sizes_[kind] + others.items.size() * sizes_[1 - kind] >
                 max_buffer_bytes_) {
        others.Take();
      }
      if (memory == nullptr) memory.reset(new (std::nothrow) std::byte[sizes_[kind]]);
    }
    if (memory == nullptr) {
      if (wake != nullptr) waiters_.insert(wake);
      return {};
    }
    buffer_bytes_ += sizes_[kind];
  }
  const auto give_back = [this, kind](std::byte* bytes) {
    const std::lock_guard lock(mutex_);
    buffer_bytes_ -= sizes_[kind];
    buffers_[kind].items.emplace_back(bytes);
    WakeAll();
  };
  return {{memory.release(), give_back}, sizes_[kind]};
}

MemoryPool::CallPtr MemoryPool::TakeCall(bool is_drained, const Waker* wake) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Call> call;
  if (calls_in_use_ < (is_drained ? max_calls_ : max_calls_ / 2)) {
    call = calls_.Take();
    try {
      if (call == nullptr) call = std::make_unique<Call>(service_);
    } catch (const std::bad_alloc&) {
      call = nullptr;  // as if the limit were reached
    }
  }
  if (call != nullptr) ++calls_in_use_;
  // One that has output goes on when that is sent.
  if (call == nullptr && is_drained) waiters_.insert(wake);
  return {call.release(), {this}};
}

void MemoryPool::GiveBack::operator()(Call* call) const {
  call->Clear();
  const std::lock_guard lock(pool->mutex_);
  --pool->calls_in_use_;
  pool->calls_.items.emplace_back(call);
  pool->WakeAll();
}

void MemoryPool::Destroy(Call* call) {
  delete call;
  const std::lock_guard lock(mutex_);
  --calls_in_use_;
}

void MemoryPool::WakeAll() {
  if (waiters_.empty()) return;
  for (const Waker* wake : std::exchange(waiters_, {})) (*wake)();
}

void MemoryPool::Forget(const Waker* wake) {
  const std::lock_guard lock(mutex_);
  waiters_.erase(wake);
}

bool MemoryPool::has_waiters() {
  const std::lock_guard lock(mutex_);
  return !waiters_.empty();
}

void MemoryPool::Trim() {
  const std::lock_guard lock(mutex_);
  for (auto& spares : buffers_) spares.Trim();
  calls_.Trim();
  WakeAll();
}

}  // namespace nfsxdr::internal::serving
