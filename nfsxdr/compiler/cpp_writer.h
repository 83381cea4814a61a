// Builds one C++ file, wrapped at 100 columns, and spells the model's types and values for it.

#ifndef NFSXDR_COMPILER_CPP_WRITER_H_
#define NFSXDR_COMPILER_CPP_WRITER_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "nfsxdr/compiler/model.h"

namespace nfsxdr::compiler {

// Path to content.
using Files = std::map<std::string, std::string>;
using Strings = std::vector<std::string>;

class CppWriter {
 public:
  // Starts with the notice, the guard of a header, and the groups of includes.
  CppWriter(std::string path, const std::string& about, const std::vector<Strings>& includes);

  // A line that is too long is broken at a space, by preference between clauses or arguments.
  template <class... Parts>
  void Line(const Parts&... parts) {
    AddLine(absl::StrCat(parts...));
  }
  // At most one in a row, and none at the edge of a block.
  void Blank() { wants_blank_ = true; }

  // Writes a line and indents those that follow.
  template <class... Parts>
  void Open(const Parts&... parts) {
    Line(parts...);
    indent_ += 2;
  }
  void Close(const std::string& line = "}");
  void Outdent() { indent_ -= 2; }
  // "public:" or "private:".
  void Access(const std::string& label);

  // `head`, the items with `separator` after all but the last, and `tail`: on one line if they
  // fit, or else with one item on each.
  void List(const std::string& head, const Strings& items, const std::string& separator,
            const std::string& tail);
  void Function(const std::string& signature, const std::string& statement);

  // Ends the current namespace, if any, and starts another.
  void Namespace(const std::string& name);
  void Finish(Files& files);

 private:
  bool Fits(const std::string& line) const;
  void AddLine(std::string line);
  void Append(int indent, const std::string& line);

  std::string path_;
  std::string guard_;
  std::string text_;
  std::string namespace_;
  int indent_ = 0;
  bool wants_blank_ = false;
};

// Spells names as a given place in the output must.
class Speller {
 public:
  // Within the model's namespace. `qualified` is for a class whose members hide types.
  static Speller Local(const Model& model, bool qualified = false);
  // Within nfsxdr::internal.
  static Speller Internal(const Model& model);

  std::string Type(const Definition& type) const { return own_ + type.cpp_name; }
  std::string Type(const Declaration& declaration) const;
  std::string Own(const std::string& name) const { return own_ + name; }
  std::string Runtime(const std::string& name) const { return runtime_ + name; }
  // An expression that starts a zeroed value of a declaration's type at `place`.
  std::string New(const Declaration& declaration, const std::string& place) const;
  // A value of the discriminant of `type`, which is a union.
  std::string Discriminant(const Definition& type, uint32_t value) const;
  std::string Case(const Definition& type, const Label& label) const;
  // What to switch on, given the discriminant.
  static std::string Switchable(const Definition& type, const std::string& discriminant);

 private:
  Speller(std::string own, std::string runtime)
      : own_(std::move(own)), runtime_(std::move(runtime)) {}

  std::string own_;
  std::string runtime_;
};

inline std::string Quoted(const std::string& name) { return "\"" + name + "\""; }

// The generated header that makes all of `types` visible, in quotes.
std::string HeaderFor(const Model& model, const std::vector<const Definition*>& types);

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_CPP_WRITER_H_
