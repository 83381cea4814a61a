// Prints the messages of record-marked streams.

#ifndef NFSXDR_CLI_RPC_PRINTER_H_
#define NFSXDR_CLI_RPC_PRINTER_H_

#include <cstddef>
#include <functional>
#include <span>

#include "nfsxdr/print/internal/walker.h"

namespace nfsxdr::cli {

// Shows `visitor` one object for each call and its reply. After each message, gives `report` its
// stream (0 or 1) and its problems, with offsets in that stream. A bad message stops nothing.
void PrintConversation(std::span<const std::byte> from_client,
                       std::span<const std::byte> from_server, internal::Visitor& visitor,
                       const std::function<void(int, const internal::WalkResult&)>& report);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_RPC_PRINTER_H_
