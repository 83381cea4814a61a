// The grammar of RFC 4506 section 6 and RFC 5531 section 12, with what rpcgen adds to it.

#ifndef NFSXDR_COMPILER_PARSER_H_
#define NFSXDR_COMPILER_PARSER_H_

#include <cstddef>
#include <vector>

#include "nfsxdr/compiler/lexer.h"
#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {

// Adds what `tokens`, which end with a kEnd, define to a module of `model`.
void Parse(const std::vector<Token>& tokens, size_t module, Model& model, Diagnostics& diagnostics);

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_PARSER_H_
