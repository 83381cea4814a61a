// Finds linked lists, orders the types, rejects other recursion, checks unions and works out sizes.

#ifndef NFSXDR_COMPILER_ANALYZER_H_
#define NFSXDR_COMPILER_ANALYZER_H_

#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {

// Runs after the annotations, since they bear on sizes and on which values are valid.
void Analyze(Model& model, Diagnostics& diagnostics);

// The type that `declaration` names, if any, must have its layout already.
Layout LayoutOf(const Declaration& declaration);

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_ANALYZER_H_
