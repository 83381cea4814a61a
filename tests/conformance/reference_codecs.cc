#include <algorithm>

#include "tests/conformance/codecs.h"
#include "tests/reference/reference.h"

namespace nfsxdr::testing {
namespace {

struct Routine {
  std::string_view name;
  bool_t (*run)(XDR*, void*);
  size_t size;
};

bool_t NoResults(XDR* /*xdr*/, ...) { return 1; }

// libtirpc has one routine for calls and one for replies, and wants one for the results.
bool_t CallOrReply(XDR* xdr, rpc_msg* message) {
  if (xdr->x_op == XDR_DECODE) {
    uint32_t xid = 0;
    uint32_t direction = 0;
    if (!xdr_uint32_t(xdr, &xid) || !xdr_uint32_t(xdr, &direction) || !xdr_setpos(xdr, 0)) return 0;
    message->rm_direction = static_cast<msg_type>(direction);
    if (direction == REPLY) message->acpted_rply.ar_results.proc = NoResults;
  }
  return message->rm_direction == CALL ? xdr_callmsg(xdr, message) : xdr_replymsg(xdr, message);
}

template <class Value>
Value* ArgumentOf(bool_t (*routine)(XDR*, Value*));

template <auto kRoutine>
bool_t Run(XDR* xdr, void* value) {
  return kRoutine(xdr, static_cast<decltype(ArgumentOf(kRoutine))>(value));
}

#define NFSXDR_ROUTINE_AS(name, routine, type) {name, Run<routine>, sizeof(type)},
#define NFSXDR_ROUTINE(type) NFSXDR_ROUTINE_AS(#type, xdr_##type, type)

const Routine* FindRoutine(std::string_view name) {
  static const Routine routines[] = {
      NFSXDR_ROUTINE_AS("rpc_msg", CallOrReply, rpc_msg)                      //
      NFSXDR_ROUTINE_AS("authsys_parms", xdr_authunix_parms, authunix_parms)  //
      NFSXDR_ROUTINE(opaque_auth) RPCGEN_FOR_EACH_TYPE(NFSXDR_ROUTINE)};
  const auto* found = std::find_if(std::begin(routines), std::end(routines),
                                   [&](const Routine& routine) { return routine.name == name; });
  return found != std::end(routines) ? found : nullptr;
}

}  // namespace

bool ReferenceHas(std::string_view name) { return FindRoutine(name) != nullptr; }

std::optional<std::vector<std::byte>> RecodeByReference(std::string_view name,
                                                        std::span<const std::byte> input) {
  const Routine& routine = *FindRoutine(name);
  std::vector<uint64_t> value(routine.size / 8 + 1);
  const auto run = [&](std::vector<std::byte>& bytes, xdr_op operation) {
    XDR xdr;
    xdrmem_create(&xdr, reinterpret_cast<char*>(bytes.data()), bytes.size(), operation);
    return routine.run(&xdr, value.data()) != 0 && xdr_getpos(&xdr) == bytes.size();
  };
  std::vector<std::byte> copy(input.begin(), input.end());
  std::vector<std::byte> output(input.size());
  const bool ok = run(copy, XDR_DECODE) && run(output, XDR_ENCODE);
  XDR freeing = {};
  freeing.x_op = XDR_FREE;
  routine.run(&freeing, value.data());
  if (!ok) return std::nullopt;
  return output;
}

}  // namespace nfsxdr::testing
