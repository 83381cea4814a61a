// Prints RPC messages.

#ifndef NFSXDR_CLI_RPC_PRINTER_H_
#define NFSXDR_CLI_RPC_PRINTER_H_

#include "absl/functional/function_ref.h"
#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/walk/walker.h"

namespace nfsxdr::cli {

// Shows `visitor` one object with the call and its reply. After each message, gives `report` its
// place and its problems, with offsets in its stream.
void PrintExchange(
    const capture::Exchange& exchange, internal::Visitor& visitor,
    absl::FunctionRef<void(const capture::Place&, const internal::WalkResult&)> report);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_RPC_PRINTER_H_
