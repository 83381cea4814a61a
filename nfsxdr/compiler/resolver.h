// Binds every name in a parsed model, and evaluates constants, bounds and case labels.

#ifndef NFSXDR_COMPILER_RESOLVER_H_
#define NFSXDR_COMPILER_RESOLVER_H_

#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {

void Resolve(Model& model, Diagnostics& diagnostics);

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_RESOLVER_H_
