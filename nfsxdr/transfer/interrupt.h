// Lets a program clean up after SIGINT, SIGTERM or SIGHUP.
#ifndef NFSXDR_TRANSFER_INTERRUPT_H_
#define NFSXDR_TRANSFER_INTERRUPT_H_

#include "absl/status/status.h"

namespace nfsxdr::transfer {

void CatchInterrupts();

// An error once such a signal has arrived. Long loops poll it.
absl::Status CheckInterrupt();

// Dies of the signal, if one has arrived.
void DieIfInterrupted();

}  // namespace nfsxdr::transfer

#endif  // NFSXDR_TRANSFER_INTERRUPT_H_
