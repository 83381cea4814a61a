#include "nfsxdr/nfs4/internal/op_rules.h"

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace nfsxdr::internal {
namespace {

// The bodies claim as little as they can; a server that knows more passes its own to Reply().
template <class Res>
Res LeastFailure(Nfsstat4 status) {
  Res result = ResultWith<Res>(status);
  // Zero is no lock type.
  if constexpr (std::is_same_v<Res, Lock4Res> || std::is_same_v<Res, Lockt4Res>) {
    if (Lock4Denied* denied = result.if_denied()) {
      *denied = {.length = UINT64_MAX, .locktype = NfsLockType4::kWrite};
    }
  }
  return result;
}

}  // namespace

template <class Program>
const OpFacts& AnyOperation<Program>::Facts(Opcode opcode) {
  static constexpr OpFacts kUnknown;
  return *VisitOpcode(
      opcode, []<class Args>(OpTag<Args>) { return &OpTraits<Args>::kFacts; },
      [] { return &kUnknown; });
}

template <class Program>
Nfsstat4 AnyOperation<Program>::Screen(const typename Program::ArgOp& op, const OpFacts& facts,
                                       OpPosition at) {
  if constexpr (std::is_same_v<Program, Nfs4Program>) {
    const Open4Args* open = op.if_open();
    if (open != nullptr && !FitsMinorVersion(*open, at.minor_version)) return Nfsstat4::kBadxdr;
  }
  return ScreenPlace(facts, at);
}

template <class Program>
size_t AnyOperation<Program>::FailureSize(Opcode opcode) {
  return VisitOpcode(
      opcode,
      []<class Args>(OpTag<Args>) {
        constexpr size_t kSize = 4 + kMinEncodedSize<typename OpTraits<Args>::Res>;
        static_assert(kSize <= kMaxFailureSize);
        return kSize;
      },
      [] { return kFailureSize; });
}

template <class Program>
bool AnyOperation<Program>::HasResultBody(Opcode opcode) {
  return VisitOpcode(
      opcode,
      []<class Args>(OpTag<Args>) {
        using Res = typename OpTraits<Args>::Res;
        return kMinEncodedSize<Res> > 4 || !std::is_same_v<typename ResultTraits<Res>::Ok, Res>;
      },
      [] { return false; });
}

template <class Program>
void AnyOperation<Program>::PutFailure(Encoder& encoder, Opcode opcode, Nfsstat4 status) {
  CarefulWriter& out = WriterOf(encoder);
  VisitOpcode(
      opcode,
      [&]<class Args>(OpTag<Args>) {
        using Res = typename OpTraits<Args>::Res;
        if constexpr (kMaxEncodedSize<Res> == 4) {
          return out.Put(nullptr, status);
        } else {
          return Codec<Res>::Write(out, LeastFailure<Res>(status));
        }
      },
      [&] { return out.Put(nullptr, status); });
}

template struct AnyOperation<Nfs4Program>;
template struct AnyOperation<CallbackProgram>;

}  // namespace nfsxdr::internal
