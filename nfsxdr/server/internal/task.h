// Task and Strand: an operation is a coroutine that returns a status, so that it reads the same
// whether the storage answers now or later.
#ifndef NFSXDR_SERVER_INTERNAL_TASK_H_
#define NFSXDR_SERVER_INTERNAL_TASK_H_

#include <atomic>
#include <coroutine>
#include <cstdint>
#include <new>
#include <utility>

#include "nfsxdr/server/done.h"

namespace nfsxdr::internal::serving {

// Ends the task unless `expression`, which may be a co_await, is kOk.
#define NFSXDR_TRY(expression)                             \
  do {                                                     \
    const ::nfsxdr::Nfsstat4 tried = (expression);         \
    if (tried != ::nfsxdr::Nfsstat4::kOk) co_return tried; \
  } while (false)

// Makes a request whose Done is from Into(), waits for it, and ends the task if it fails.
#define NFSXDR_ASK(request)          \
  do {                               \
    request;                         \
    NFSXDR_TRY(co_await Answered()); \
  } while (false)

// NOLINTBEGIN(readability-identifier-naming,readability-convert-member-functions-to-static)

// Starts when it is awaited. Tasks never resume each other: each names the next, and a Strand's
// loop resumes that, so the stack does not grow even where the compiler makes no tail calls.
class [[nodiscard]] Task {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct promise_type {
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept {
      *next = parent;
      return {};
    }
    void return_value(Nfsstat4 result) { status = result; }
    // The storage threw, or memory ran out.
    void unhandled_exception() { status = Nfsstat4::kServerfault; }

    std::coroutine_handle<>* next = nullptr;
    std::coroutine_handle<> parent{};
    Nfsstat4 status = Nfsstat4::kOk;
  };

  Task() = default;
  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  void Schedule(std::coroutine_handle<>& next) {
    handle_.promise().next = &next;
    next = handle_;
  }
  bool await_ready() const { return false; }
  void await_suspend(Handle parent) {
    handle_.promise().parent = parent;
    Schedule(*parent.promise().next);
  }
  Nfsstat4 await_resume() const { return handle_.promise().status; }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_{};
};

// Runs one task and those that it awaits, and waits for one Done at a time.
class Strand : private Completion {
 public:
  enum class Pause : uint8_t {
    kNone,
    kForStorage,  // Wake() will be called, perhaps already: another thread may have it
    kForBatch,    // go on once the calls that arrived with this one have run
  };

 protected:
  ~Strand() = default;

  void Begin(Task task) {
    task_ = std::move(task);
    task_.Schedule(next_);
  }
  // With kNone the task is over.
  Pause Advance() {
    while (next_) {
      std::exchange(next_, {}).resume();
      const Pause pause = std::exchange(pause_, Pause::kNone);
      if (pause == Pause::kForBatch) return pause;
      if (pause == Pause::kForStorage && state_.exchange(State::kParked) != State::kAnswered)
        return pause;
    }
    return Pause::kNone;
  }
  Nfsstat4 End() { return std::exchange(task_, {}).await_resume(); }

  template <class Result>
  Done<Result> Into(Result& result) {
    state_.store(State::kAsked, std::memory_order_relaxed);
    return Done<Result>(*this, &result);
  }
  Done<> Into() {
    state_.store(State::kAsked, std::memory_order_relaxed);
    return Done<>(*this);
  }

  struct Wait {
    bool await_ready() const {
      return pause == Pause::kForStorage &&
             strand.state_.load(std::memory_order_acquire) == State::kAnswered;
    }
    void await_suspend(std::coroutine_handle<> waiter) const {
      strand.next_ = waiter;
      strand.pause_ = pause;
    }
    Nfsstat4 await_resume() const { return strand.answer_; }

    Strand& strand;
    Pause pause;
  };
  Wait Answered() { return {*this, Pause::kForStorage}; }
  Wait RestOfBatch() { return {*this, Pause::kForBatch}; }

  virtual void Wake() = 0;
  // Reports a mistake of the storage, and returns kServerfault.
  virtual Nfsstat4 Blame(const char* line) = 0;

 private:
  enum class State : uint8_t { kAsked, kParked, kAnswered };

  void Complete(Nfsstat4 status) final {
    answer_ = status;
    if (state_.exchange(State::kAnswered) == State::kParked) Wake();
  }
  void Abandon() final {
    Complete(
        Blame("a call gets SERVERFAULT: a method of the FileSystem threw, or dropped its Done"));
  }

  Task task_;
  std::coroutine_handle<> next_{};
  Pause pause_ = Pause::kNone;
  std::atomic<State> state_ = State::kAnswered;
  Nfsstat4 answer_ = Nfsstat4::kOk;
};

// NOLINTEND(readability-identifier-naming,readability-convert-member-functions-to-static)

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_TASK_H_
