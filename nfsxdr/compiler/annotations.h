// The side file that says what XDR cannot: see docs/compiler.md for its directives.

#ifndef NFSXDR_COMPILER_ANNOTATIONS_H_
#define NFSXDR_COMPILER_ANNOTATIONS_H_

#include <string>
#include <vector>

#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {

struct Word {
  std::string text;
  Location location;
};

struct Directive {
  Word name;
  std::vector<Word> arguments;
};

// A directive starts in the first column and runs on over indented lines. '#' starts a comment.
std::vector<Directive> ParseAnnotations(const std::string& path, const std::string& text,
                                        Diagnostics& diagnostics);

// Applies the directives that say what to read: `namespace` and `module`.
void ApplyInputAnnotations(const std::vector<Directive>& directives, Model& model,
                           Diagnostics& diagnostics);

// Applies all others, to a resolved model.
void ApplyTypeAnnotations(const std::vector<Directive>& directives, Model& model,
                          Diagnostics& diagnostics);

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_ANNOTATIONS_H_
