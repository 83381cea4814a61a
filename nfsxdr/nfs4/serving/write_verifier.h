// WriteVerifier: tells a client whether the server has restarted since a WRITE (RFC 5661 §18.32.3).
#ifndef NFSXDR_NFS4_SERVING_WRITE_VERIFIER_H_
#define NFSXDR_NFS4_SERVING_WRITE_VERIFIER_H_

#include <bit>
#include <cstdint>
#include <type_traits>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// The verifier that the library puts in a result of WRITE, COMMIT, COPY or WRITE_SAME whose own is
// all zeros. There is one for the process. Make your own, for ServeOptions, only for a server that
// can restart while its process lives. Threads may share one.
class WriteVerifier {
 public:
  // Its value comes from the clock when it is first needed, and so differs after every restart.
  constexpr WriteVerifier() = default;
  // Starts with `first`, unless that is all zeros.
  explicit WriteVerifier(const Verifier4& first) : value_(std::bit_cast<uint64_t>(first)) {}
  WriteVerifier(const WriteVerifier&) = delete;
  WriteVerifier& operator=(const WriteVerifier&) = delete;

  // The present value, which is never all zeros.
  Verifier4 value() { return ValueFor({}); }

  // What to send for a result that holds `given`. One that is not all zeros is kept and becomes
  // value(), so that a WRITE that has its own verifier and a COMMIT that has none agree.
  Verifier4 ValueFor(const Verifier4& given) {
    const auto wanted = std::bit_cast<uint64_t>(given);
    const uint64_t known = __atomic_load_n(&value_, __ATOMIC_RELAXED);
    return std::bit_cast<Verifier4>(known != 0 && (wanted == 0 || wanted == known) ? known
                                                                                   : Set(wanted));
  }

 private:
  NFSXDR_COLD uint64_t Set(uint64_t wanted);

  // Not a std::atomic, whose header is slow to compile.
  alignas(8) uint64_t value_ = 0;
};

namespace internal {

extern WriteVerifier process_write_verifier;

inline Verifier4& VerifierIn(Write4Resok& body) { return body.writeverf; }
inline Verifier4& VerifierIn(Commit4Resok& body) { return body.writeverf; }
inline Verifier4& VerifierIn(WriteResponse4& body) { return body.writeverf; }
inline Verifier4& VerifierIn(Copy4Resok& body) { return body.response.writeverf; }

// The result to send in place of `result`. A null `verifier` stands for the process's.
template <class Res>
NFSXDR_INLINE decltype(auto) WithVerifier(const Res& result, WriteVerifier* verifier) {
  if constexpr (requires(Res& any) { VerifierIn(*any.if_resok4()); }) {
    Res filled = result;
    if (auto* body = filled.if_resok4()) {
      if (verifier == nullptr) verifier = &process_write_verifier;
      VerifierIn(*body) = verifier->ValueFor(VerifierIn(*body));
    }
    return filled;
  } else {
    return result;
  }
}

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SERVING_WRITE_VERIFIER_H_
