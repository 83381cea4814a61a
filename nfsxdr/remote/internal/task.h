// Task: a coroutine that is a request, or a step of one. Until() and Drain() are how it waits.
#ifndef NFSXDR_REMOTE_INTERNAL_TASK_H_
#define NFSXDR_REMOTE_INTERNAL_TASK_H_

// g++ 12 mishandles temporaries with destructors in a co_await expression, and a co_await within a
// condition. So what is awaited takes named arguments, and lambdas that capture by reference.

#include <coroutine>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "nfsxdr/session/client/client_error.h"

// g++ takes the frame of a coroutine that holds a lambda for a type that other files may share.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

namespace nfsxdr::internal::remote {

// Ends the coroutine if `expression`, a ClientError or a ClientOr, is an error.
#define NFSXDR_CO_TRY(...)                                                   \
  do {                                                                       \
    ClientError failure_ = ::nfsxdr::internal::remote::ErrorOf(__VA_ARGS__); \
    if (!failure_.ok()) co_return failure_;                                  \
  } while (false)

// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a temporary is copied at once
inline const ClientError& ErrorOf(const ClientError& error) { return error; }
template <class T>
const ClientError& ErrorOf(const ClientOr<T>& result) {
  return result.error();
}

// What a request has under way while it waits, which decides what cancelling it takes.
enum class Stake : uint8_t {
  kNothing,
  kChange,          // a call with an effect: later requests must wait for its end
  kBorrowedMemory,  // the same, and it reads the caller's memory: so must the callback
};

struct Wait;

// What all the tasks of one request share.
struct TaskContext {
  std::vector<Wait*>* waits = nullptr;  // the engine's, which resumes them
  ClientError cancelled{};
};

struct Wait {
  virtual bool IsOver() = 0;
  virtual void Interrupt() = 0;

  TaskContext* context = nullptr;
  std::coroutine_handle<> waiter;
  Stake stake = Stake::kNothing;

 protected:
  ~Wait() = default;
};

// It does nothing until it is awaited, or begun. T is a ClientError or a ClientOr.
template <class T>
class [[nodiscard]] Task {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the language names these.
  struct promise_type {
    struct ResumeParent : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> ended) noexcept {
        return ended.promise().parent;
      }
    };

    Task get_return_object() {
      return Task(std::coroutine_handle<promise_type>::from_promise(*this));
    }
    std::suspend_always initial_suspend() { return {}; }
    ResumeParent final_suspend() noexcept { return {}; }
    void return_value(T value) { result.emplace(std::move(value)); }
    void unhandled_exception() {
      result.emplace(ClientError{ClientError::Kind::kNoMemory, "out of memory"});
    }

    TaskContext* context = nullptr;
    std::coroutine_handle<> parent = std::noop_coroutine();
    std::optional<T> result;
  };

  bool await_ready() const { return false; }
  template <class Promise>
  std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> parent) {
    handle_.promise().context = parent.promise().context;
    handle_.promise().parent = parent;
    return handle_;
  }
  T await_resume() { return TakeResult(); }
  // NOLINTEND(readability-identifier-naming)

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  ~Task() {
    if (handle_) handle_.destroy();
  }

  void Begin(TaskContext& context) {
    handle_.promise().context = &context;
    handle_.resume();
  }
  bool done() const { return handle_.done(); }
  T TakeResult() { return *std::move(handle_.promise().result); }

 private:
  explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

// NOLINTBEGIN(readability-identifier-naming)
template <class Over, class OnCancel, bool kEndsOnCancel>
struct Awaiter final : Wait {
  Awaiter(Over over, OnCancel on_cancel, Stake at_stake) : over(over), on_cancel(on_cancel) {
    stake = at_stake;
  }
  bool IsOver() override { return (kEndsOnCancel && !context->cancelled.ok()) || over(); }
  void Interrupt() override { on_cancel(context->cancelled); }

  bool await_ready() const { return false; }
  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> handle) {
    context = handle.promise().context;
    waiter = handle;
    if (IsOver()) return false;
    context->waits->push_back(this);
    return true;
  }
  const ClientError& await_resume() const { return context->cancelled; }

  Over over;
  OnCancel on_cancel;
};

// Awaiting it gives the task's context.
struct OwnContext : std::suspend_always {
  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> handle) {
    context = handle.promise().context;
    return false;
  }
  TaskContext* await_resume() const { return context; }

  TaskContext* context = nullptr;
};
// NOLINTEND(readability-identifier-naming)

struct IgnoreCancel {
  void operator()(const ClientError& /*why*/) const {}
};

// Waits until `over()`, or the request is cancelled. Gives the reason for that, or ok().
template <class Over>
Awaiter<Over, IgnoreCancel, true> Until(Over over) {
  return {over, {}, Stake::kNothing};
}

// Gives the reason if the request is cancelled, after which it must send nothing.
inline auto Uncancelled() {
  return Until([] { return true; });
}

// Waits until `over()` in any case. Cancelling calls `on_cancel`, which may make that come sooner.
template <class Over, class OnCancel = IgnoreCancel>
Awaiter<Over, OnCancel, false> Drain(Over over, OnCancel on_cancel = {},
                                     Stake stake = Stake::kNothing) {
  return {over, on_cancel, stake};
}

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_TASK_H_
