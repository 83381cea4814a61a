#include "nfsxdr/compiler/emit.h"

namespace nfsxdr::compiler {
void EmitAttributes(const Model&, Files&) {}
}  // namespace nfsxdr::compiler
