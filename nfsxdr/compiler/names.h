// Turns XDR's names into C++ names.

#ifndef NFSXDR_COMPILER_NAMES_H_
#define NFSXDR_COMPILER_NAMES_H_

#include <string>

#include "nfsxdr/compiler/model.h"

namespace nfsxdr::compiler {

// READ_PLUS4args becomes ReadPlus4Args.
std::string CamelCase(const std::string& name);

// fileHandle becomes file_handle.
std::string SnakeCase(const std::string& name);

// Well formed, and neither a keyword nor a common macro.
bool IsIdentifier(const std::string& name);

// Fills in every C++ name that annotations left open. No two in one scope are the same.
void AssignNames(Model& model);

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_NAMES_H_
