// FunctionRef: a borrowed callable. std::function may allocate, and this part does without Abseil.
#ifndef NFSXDR_RDMA_INTERNAL_FUNCTION_REF_H_
#define NFSXDR_RDMA_INTERNAL_FUNCTION_REF_H_

#include <type_traits>

namespace nfsxdr::internal {

template <class Result, class... Args>
class FunctionRef {
 public:
  template <class Lambda>
    requires std::is_invocable_r_v<Result, const Lambda&, Args...> && std::is_class_v<Lambda>
  FunctionRef(const Lambda& lambda)  // NOLINT(*-explicit-*)
      : lambda_(&lambda), call_([](const void* erased, Args... args) -> Result {
          return (*static_cast<const Lambda*>(erased))(args...);
        }) {}

  Result operator()(Args... args) const { return call_(lambda_, args...); }

 private:
  const void* lambda_;
  Result (*call_)(const void*, Args...);
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_RDMA_INTERNAL_FUNCTION_REF_H_
