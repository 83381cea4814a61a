#include "nfsxdr/compiler/compiler.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "nfsxdr/compiler/analyzer.h"
#include "nfsxdr/compiler/annotations.h"
#include "nfsxdr/compiler/cpp_writer.h"
#include "nfsxdr/compiler/emit.h"
#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/names.h"
#include "nfsxdr/compiler/parser.h"
#include "nfsxdr/compiler/preprocessor.h"
#include "nfsxdr/compiler/resolver.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {
namespace {

std::vector<Directive> ReadAnnotations(const std::string& path, const FileReader& read_file,
                                       Diagnostics& diagnostics) {
  if (path.empty()) return {};
  const std::optional<std::string> text = read_file(path);
  if (text && text->size() <= kMaxFileSize) return ParseAnnotations(path, *text, diagnostics);
  diagnostics.ErrorWithoutLocation(
      text ? absl::StrCat(path, ": larger than ", kMaxFileSize, " bytes")
           : path + ": cannot read this file");
  return {};
}

void ApplyOptions(const Options& options, Model& model, Diagnostics& diagnostics) {
  if (!options.inputs.empty()) {
    const std::string name = BaseName(options.inputs.back());
    model.modules.push_back({.output = options.output.empty()
                                           ? name.substr(0, name.rfind('.')) + "_xdr"
                                           : options.output,
                             .inputs = options.inputs});
  }
  if (model.modules.empty()) return diagnostics.ErrorWithoutLocation("no input file");
  if (!options.cpp_namespace.empty()) model.cpp_namespace = options.cpp_namespace;
  if (model.cpp_namespace.empty()) {
    std::string name = BaseName(model.modules.back().output);
    std::replace_if(name.begin(), name.end(), [](char c) { return !absl::ascii_isalnum(c); }, '_');
    model.cpp_namespace = IsIdentifier(name) ? name : "xdr_" + name;
  }
  for (const auto part : absl::StrSplit(model.cpp_namespace, "::")) {
    if (IsIdentifier(std::string(part))) continue;
    diagnostics.ErrorWithoutLocation("'" + absl::CEscape(model.cpp_namespace) +
                                     "' cannot be the name of a namespace");
  }
}

void ParseModules(const Options& options, const FileReader& read_file, Model& model,
                  Diagnostics& diagnostics, std::vector<std::string>* warnings) {
  Preprocessor preprocessor(read_file, diagnostics);
  for (const std::string& definition : options.defines) preprocessor.Predefine(definition);
  for (size_t module = 0; module < model.modules.size(); ++module) {
    for (const std::string& input : model.modules[module].inputs) {
      Parse(preprocessor.Run(input), module, model, diagnostics);
    }
    const auto has_any = [&](const auto& items) {
      return !items.empty() && items.back().module == module;
    };
    if (warnings != nullptr && diagnostics.ok() && !has_any(model.definitions) &&
        !has_any(model.constants)) {
      warnings->push_back(model.modules[module].inputs.back() +
                          ": warning: no type or constant is defined, so the output is empty");
    }
  }
  model.header_macros = preprocessor.header_macros();
}

// The headers of other modules, and of the runtime.
Strings IncludesOf(const Model& model, size_t module) {
  Strings includes;
  // An ordinary module brings all that are before it.
  for (size_t other = module; !model.modules[module].is_separate && other-- > 0;) {
    includes.push_back(Quoted(model.modules[other].output + ".h"));
    if (!model.modules[other].is_separate) break;
  }
  includes.push_back(Quoted("nfsxdr/version.h"));
  if (std::any_of(model.types.begin(), model.types.end(),
                  [](const Definition* type) { return type->has_members_after_link(); })) {
    includes.push_back(Quoted("nfsxdr/xdr/reversed_chain.h"));
  }
  includes.push_back(Quoted("nfsxdr/xdr/xdr.h"));
  return includes;
}

void EmitVersionCheck(CppWriter& header) {
  // Raise it when generated code comes to need something new of the runtime.
  constexpr int kMajor = 0;
  constexpr int kMinor = 2;
  header.Line("#if NFSXDR_VERSION < ", kMajor * 10000 + kMinor * 100);
  header.Line("#error \"This generated code needs the headers of nfsxdr ", kMajor, ".", kMinor,
              ".0 or later.\"");
  header.Line("#endif");
}

void EmitModule(const Model& model, size_t module, Files& files) {
  const std::string& output = model.modules[module].output;
  const std::vector<std::string>& inputs = model.modules[module].inputs;
  const std::string about =
      absl::StrCat("Types and codecs for ", absl::CEscape(BaseName(inputs[0])),
                   inputs.size() > 1 ? " to " + absl::CEscape(BaseName(inputs.back())) : "", ".");
  CppWriter header(output + ".h", about,
                   {{"<array>", "<cstddef>", "<cstdint>", "<new>", "<optional>", "<string_view>"},
                    IncludesOf(model, module)});
  EmitVersionCheck(header);
  CppWriter source(output + ".cc", about, {{Quoted(output + ".h")}});
  EmitTypes(model, module, header, source);
  EmitCodecs(model, module, header, source);
  header.Finish(files);
  source.Finish(files);
}

}  // namespace

absl::StatusOr<Files> Compile(const Options& options, const FileReader& read_file,
                              std::vector<std::string>* warnings) {
  Diagnostics diagnostics;
  Model model;
  const std::vector<Directive> directives =
      ReadAnnotations(options.annotations, read_file, diagnostics);
  ApplyInputAnnotations(directives, model, diagnostics);
  ApplyOptions(options, model, diagnostics);
  if (diagnostics.ok()) ParseModules(options, read_file, model, diagnostics, warnings);
  if (diagnostics.ok()) Resolve(model, diagnostics);
  if (diagnostics.ok()) ApplyTypeAnnotations(directives, model, diagnostics);
  if (diagnostics.ok()) Analyze(model, diagnostics);
  if (!diagnostics.ok()) return absl::InvalidArgumentError(diagnostics.message());

  AssignNames(model);
  Files files;
  for (size_t module = 0; module < model.modules.size(); ++module) EmitModule(model, module, files);
  if (!model.operations_output.empty()) EmitOperations(model, files, diagnostics);
  if (!model.bodies_output.empty()) EmitBodies(model, files, diagnostics);
  if (!model.attributes_output.empty()) EmitAttributes(model, files);
  if (!model.schema_output.empty()) EmitSchema(model, files);
  if (!diagnostics.ok()) return absl::InvalidArgumentError(diagnostics.message());
  return files;
}

}  // namespace nfsxdr::compiler
