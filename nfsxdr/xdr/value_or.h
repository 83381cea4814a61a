// ValueOr: what a function returns that makes a value, or says why it could not.
#ifndef NFSXDR_XDR_VALUE_OR_H_
#define NFSXDR_XDR_VALUE_OR_H_

#include <optional>
#include <utility>

namespace nfsxdr {

// A T, or the Failure that kept one from being made. Name it as LayoutOr or ClientOr.
template <class T, class Failure>
class [[nodiscard]] ValueOr {
 public:
  // Holds a value.
  ValueOr(T value) : value_(std::move(value)) {}  // NOLINT(*-explicit-*)
  // Holds an error, and no value.
  ValueOr(Failure error) : error_(std::move(error)) {}  // NOLINT(*-explicit-*)

  // Whether there is a value.
  bool ok() const { return value_.has_value(); }
  // Why there is no value; ok() if there is one.
  const Failure& error() const { return error_; }

  // The value. Call it only if ok().
  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T operator*() && { return *std::move(value_); }
  // The same, as a pointer.
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  std::optional<T> value_;
  Failure error_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_VALUE_OR_H_
