// What the compiler's `operations` directive says about each operation of a protocol.
#ifndef NFSXDR_XDR_INTERNAL_OP_TRAITS_H_
#define NFSXDR_XDR_INTERNAL_OP_TRAITS_H_

#include <cstdint>

namespace nfsxdr::internal {

// docs/compiler.md explains each fact. The defaults are those of an opcode that is not defined.
struct OpFacts {
  uint32_t minor_version = UINT32_MAX;
  uint32_t room_to_run = 0;  // the size of its success if it has side effects, or else zero
  bool starts_compound = false;
  bool needs_no_session = false;
  bool stands_alone = false;
  bool replaced_by_sessions = false;
  bool makes_filehandle = false;
};

// Has kOpcode, kFacts and the type Res of the result. kArguments and kResult are the getters of its
// arms in the two unions; void arguments have none.
template <class Args>
struct OpTraits;

// Ok is the arm for success, or else Res itself. Call Body only after a success.
template <class Res>
struct ResultTraits;

template <class Args>
struct OpTag {};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_OP_TRAITS_H_
