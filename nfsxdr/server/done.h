// Done: how every method of a FileSystem gives its answer.
#ifndef NFSXDR_SERVER_DONE_H_
#define NFSXDR_SERVER_DONE_H_

#include <type_traits>
#include <utility>

#include "nfsxdr/posix/errno_status.h"

namespace nfsxdr {

namespace internal::serving {

// What waits for a Done.
class Completion {
 public:
  virtual void Complete(Nfsstat4 status) = 0;
  virtual void Abandon() = 0;

 protected:
  ~Completion() = default;
};

}  // namespace internal::serving

// The way to answer one request: call it with the result, or call Fail(). Do so before the method
// returns, or move it away and do so later, on any thread. Until then the method's arguments stay
// valid; after it they do not. It never blocks and never calls the FileSystem, so you may hold
// locks.
//
// The first answer stands. One that is destroyed without an answer is SERVERFAULT, and is reported.
template <class Result = void>
class Done {
 public:
  // Internal. The library makes these.
  explicit Done(internal::serving::Completion& waiter, Result* result = nullptr)
      : waiter_(&waiter), result_(result) {}
  // Takes over the duty to answer.
  Done(Done&& other) noexcept
      : waiter_(std::exchange(other.waiter_, nullptr)), result_(other.result_) {}
  Done& operator=(Done&&) = delete;
  ~Done() {
    if (waiter_ != nullptr) waiter_->Abandon();
  }

  // Succeeds, with no result.
  void operator()()
    requires std::is_void_v<Result>
  {
    Finish(Nfsstat4::kOk);
  }
  // Succeeds with `result`.
  void operator()(std::conditional_t<std::is_void_v<Result>, Done*, Result> result)
    requires(!std::is_void_v<Result>)
  {
    if (waiter_ != nullptr) *result_ = std::move(result);
    Finish(Nfsstat4::kOk);
  }
  // Fails with an errno, such as ENOENT. One that NFS has no status for is an I/O error.
  void Fail(int error) { Fail(StatusOfErrno(error)); }
  // Fails with a status that has no errno.
  void Fail(Nfsstat4 status) { Finish(status == Nfsstat4::kOk ? Nfsstat4::kIo : status); }

 private:
  void Finish(Nfsstat4 status) {
    if (waiter_ != nullptr) std::exchange(waiter_, nullptr)->Complete(status);
  }

  internal::serving::Completion* waiter_;
  Result* result_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SERVER_DONE_H_
