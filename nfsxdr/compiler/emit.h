// The emitters. Each reads a model that is analyzed and named.

#ifndef NFSXDR_COMPILER_EMIT_H_
#define NFSXDR_COMPILER_EMIT_H_

#include <cstddef>

#include "nfsxdr/compiler/cpp_writer.h"
#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {

// The two halves of a module's header and source file.
void EmitTypes(const Model& model, size_t module, CppWriter& header, CppWriter& source);
void EmitCodecs(const Model& model, size_t module, CppWriter& header, CppWriter& source);

void EmitOperations(const Model& model, Files& files, Diagnostics& diagnostics);
void EmitBodies(const Model& model, Files& files, Diagnostics& diagnostics);
void EmitAttributes(const Model& model, Files& files);
void EmitSchema(const Model& model, Files& files);

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_EMIT_H_
