// The part of the C preprocessor that .x files rely on, since rpcgen runs it on them.

#ifndef NFSXDR_COMPILER_PREPROCESSOR_H_
#define NFSXDR_COMPILER_PREPROCESSOR_H_

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "nfsxdr/compiler/expression.h"
#include "nfsxdr/compiler/lexer.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {

class Preprocessor {
 public:
  // RPC_HDR starts out defined, as it is when rpcgen writes a header.
  Preprocessor(FileReader read_file, Diagnostics& diagnostics);

  // Takes NAME or NAME=VALUE.
  void Predefine(const std::string& definition);

  // The tokens of a file and those it includes, then a kEnd. No file is read twice.
  std::vector<Token> Run(const std::string& path);

  // The `%#define` lines. rpcgen leaves them to the C compiler, so bounds may refer to them.
  const std::map<std::string, Expression>& header_macros() const { return header_macros_; }

 private:
  struct Macro {
    bool has_parameters = false;
    std::vector<Token> tokens;
    bool expanding = false;  // A macro is not expanded within itself.
  };
  struct Conditional {
    Location location;
    bool active = false;
    bool settled = false;  // No later branch can be taken.
    bool after_else = false;
  };

  // Returns false if the file cannot be read.
  bool ReadFile(const std::string& path);
  void Include(const Token& line, const std::string& name, bool required);
  bool HandleConditional(const Token& word, Lexer& rest, std::vector<Conditional>& open);
  bool Holds(const Token& word, Lexer& rest);
  void HandleDirective(const Token& word, Lexer& rest);
  void HandlePassThrough(const Token& line);
  void Define(Lexer& rest);
  bool CountToken(const Location& where);
  std::vector<Token> TokensOf(Lexer& line);
  void Expand(const Token& token, const Location& use, std::vector<Token>& out);

  FileReader read_file_;
  Diagnostics& diagnostics_;
  std::map<std::string, Macro> macros_;
  std::map<std::string, Expression> header_macros_;
  std::set<std::string> files_read_;
  std::vector<Token> output_;
  Location end_of_file_;
  size_t tokens_seen_ = 0;
  int include_depth_ = 0;
  int macro_depth_ = 0;
};

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_PREPROCESSOR_H_
